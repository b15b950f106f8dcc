//! The family `ss`: the innovations form x[t+1] = A x[t] + B u[t] + K e[t], y[t] = C x[t] + D u[t] + e[t].

mod form;
mod predictor;
mod subspace;

use std::sync::Arc;

use self::form::Innovations;
use self::subspace::Subspace;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::family::{Estimator, Model, Spec, Traits};
use crate::model::folded::{FoldedData, Preparation};
use crate::model::inputs::{Link, Source, Wiring};
use crate::model::keys::{Key, Value};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StateSpace {
    pub order: usize,
}

impl Spec for StateSpace {
    /// The order of the thesis's best state-space model.
    fn defaults(_: usize) -> Self {
        Self { order: 2 }
    }

    fn traits(&self) -> Traits {
        Traits {
            meaning: "state space: a few hidden states carry the dynamics",
            formula: "x[t+1] = A x[t] + B u[t] + K e[t], y[t] = C x[t] + D u[t] + e[t]",
            default_link: Link {
                on: true,
                nb: 1,
                nk: 1,
            },
            max_nb: 1,
            shares_links: true,
            centres_inputs_by_song: false,
            is_closed_form: false,
            reduces_inputs: false,
            opens_search: true,
            has_free_filter: true,
            whitening_advice: Some("raise the order"),
        }
    }

    fn keys(&mut self) -> Vec<Key<'_>> {
        let value = Value::Order {
            order: &mut self.order,
            min: 1,
        };
        vec![Key {
            name: "order",
            title: "states",
            meaning: "how many hidden states carry the dynamics",
            value,
        }]
    }

    fn model(&self, wiring: Wiring) -> Arc<dyn Model> {
        Arc::new(Innovations::new(self.order, wiring))
    }

    fn estimator(
        &self,
        wiring: Wiring,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(Subspace::new(
            Innovations::new(self.order, wiring),
            sources,
            wiring.centre,
            data,
            cancel,
        )?))
    }
}

impl StateSpace {
    /// The singular values by which an order is chosen.
    pub fn singular_values(
        &self,
        wiring: Wiring,
        folded: &FoldedData,
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        let sources = Source::resolve(wiring.inputs, &folded.data.inputs)?;
        let form = Innovations::new(self.order, wiring);
        let subspace = Subspace::new(form, &sources, wiring.centre, folded.preparation(), cancel)?;
        Ok(subspace.decompose(folded.all())?.singular_values)
    }
}
