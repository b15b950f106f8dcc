//! ARX, ARMAX, output-error, Box-Jenkins and Schubert's model: five choices of orders for one form,
//! A y = (B/F) u + (C/D) e.

mod estimator;
mod filters;
mod form;
mod least_squares;
mod predictor;

use std::sync::Arc;

use self::estimator::PolynomialEstimator;
pub use self::form::own_feedback;
use self::form::{Orders, Polynomial};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::limits;
use crate::model::family::{Estimator, Model, Spec, Traits};
use crate::model::folded::Preparation;
use crate::model::inputs::{Link, Source, Wiring};
use crate::model::keys::{Key, Number, Value};

const ITERATIVE: Traits = Traits {
    meaning: "",
    formula: "A y = (B/F) u + (C/D) e",
    default_link: Link {
        on: true,
        nb: 1,
        nk: 1,
    },
    max_nb: limits::ORDER,
    shares_links: false,
    centres_inputs_by_song: false,
    is_closed_form: false,
    reduces_inputs: false,
    opens_search: false,
    has_free_filter: true,
    whitening_advice: Some("raise the noise order"),
};

/// One of the six. Second-order dynamics are the default because the thesis's best model has them.
trait Choice {
    const TRAITS: Traits;
    fn new(outputs: usize) -> Self;
    fn own_keys(&mut self) -> Vec<Key<'_>>;
    fn orders(&self) -> Orders;

    /// The ridge of a fit by least squares; none for a fit by iteration.
    fn ridge(&self) -> Option<f64> {
        None
    }
}

impl<T: Choice> Spec for T {
    fn defaults(outputs: usize) -> Self {
        T::new(outputs)
    }

    fn traits(&self) -> Traits {
        T::TRAITS
    }

    fn keys(&mut self) -> Vec<Key<'_>> {
        self.own_keys()
    }

    fn model(&self, wiring: Wiring) -> Arc<dyn Model> {
        Arc::new(Polynomial::new(self.orders(), wiring))
    }

    fn estimator(
        &self,
        wiring: Wiring,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(PolynomialEstimator::new(
            self.orders(),
            self.ridge(),
            wiring,
            sources,
            data,
            cancel,
        )?))
    }
}

fn na(rows: &mut Vec<Vec<usize>>) -> Key<'_> {
    Key {
        name: "na",
        title: "past ratings",
        meaning: "how many past values of this output feed each output",
        value: Value::Feedback(rows),
    }
}

fn nf(order: &mut usize) -> Key<'_> {
    Key::order(
        "nf",
        "input filter",
        "the order of the filter that the inputs pass through",
        order,
    )
}

fn nd(order: &mut usize) -> Key<'_> {
    Key::order(
        "nd",
        "past noise",
        "how many past values of the noise feed it",
        order,
    )
}

fn nc(order: &mut usize) -> Key<'_> {
    Key::order(
        "nc",
        "past shocks",
        "how many past surprises linger in the noise",
        order,
    )
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Arx {
    /// Row = output, column = output fed back.
    pub na: Vec<Vec<usize>>,
    pub ridge: Number,
}

impl Choice for Arx {
    const TRAITS: Traits = Traits {
        meaning: "the next rating follows from past ratings and inputs",
        formula: "y[t] = Σ value · term[t - lag] + e[t], on centred signals",
        is_closed_form: true,
        has_free_filter: false,
        whitening_advice: Some("raise na or try armax"),
        ..ITERATIVE
    };

    fn new(outputs: usize) -> Self {
        Self {
            na: vec![vec![2; outputs]; outputs],
            ridge: 0.0.into(),
        }
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        let meaning = "how strongly the inputs' coefficients are shrunk";
        vec![
            na(&mut self.na),
            Key {
                name: "ridge",
                title: "ridge",
                meaning,
                value: Value::Penalty(&mut self.ridge),
            },
        ]
    }

    fn orders(&self) -> Orders {
        Orders {
            na: Some(self.na.clone()),
            ..Orders::default()
        }
    }

    fn ridge(&self) -> Option<f64> {
        Some(*self.ridge)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Armax {
    na: Vec<Vec<usize>>,
    nc: usize,
}

impl Choice for Armax {
    const TRAITS: Traits = Traits {
        meaning: "ARX with moving-average noise",
        formula: "A y = B u + C e",
        ..ITERATIVE
    };

    fn new(outputs: usize) -> Self {
        Self {
            na: vec![vec![2; outputs]; outputs],
            nc: 1,
        }
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        vec![na(&mut self.na), nc(&mut self.nc)]
    }

    fn orders(&self) -> Orders {
        Orders {
            na: Some(self.na.clone()),
            nc: self.nc,
            ..Orders::default()
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OutputError {
    nf: usize,
}

impl Choice for OutputError {
    const TRAITS: Traits = Traits {
        meaning: "output error: filtered inputs plus white noise",
        formula: "y = (B/F) u + e",
        whitening_advice: None,
        opens_search: true,
        ..ITERATIVE
    };

    fn new(_: usize) -> Self {
        Self { nf: 2 }
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        vec![nf(&mut self.nf)]
    }

    fn orders(&self) -> Orders {
        Orders {
            nf: self.nf,
            ..Orders::default()
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BoxJenkins {
    nf: usize,
    nc: usize,
    nd: usize,
}

impl Choice for BoxJenkins {
    const TRAITS: Traits = Traits {
        meaning: "Box-Jenkins: separate filters for inputs and noise",
        formula: "y = (B/F) u + (C/D) e",
        ..ITERATIVE
    };

    fn new(_: usize) -> Self {
        Self {
            nf: 2,
            nc: 1,
            nd: 1,
        }
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        vec![nf(&mut self.nf), nc(&mut self.nc), nd(&mut self.nd)]
    }

    fn orders(&self) -> Orders {
        Orders {
            nf: self.nf,
            nc: self.nc,
            nd: self.nd,
            ..Orders::default()
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Arimax {
    nc: usize,
    nd: usize,
}

impl Choice for Arimax {
    const TRAITS: Traits = Traits {
        meaning: "a regression of differences, with ARIMA(nd, 1, nc) noise",
        formula: "Δy = B Δu + (C/D) e",
        has_free_filter: false,
        ..ITERATIVE
    };

    fn new(_: usize) -> Self {
        Self { nc: 1, nd: 1 }
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        vec![nc(&mut self.nc), nd(&mut self.nd)]
    }

    fn orders(&self) -> Orders {
        Orders {
            nc: self.nc,
            nd: self.nd,
            is_differenced: true,
            ..Orders::default()
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Schubert;

impl Choice for Schubert {
    const TRAITS: Traits = Traits {
        meaning: "Schubert's regression of differences, with AR(1) noise",
        formula: "Δy = B Δu + (1/D) e",
        // Lags of 0 to 4 rows, as in Schubert (2004).
        default_link: Link {
            on: true,
            nb: 5,
            nk: 0,
        },
        has_free_filter: false,
        whitening_advice: Some("try arimax, whose noise has orders to raise"),
        ..ITERATIVE
    };

    fn new(_: usize) -> Self {
        Self
    }

    fn own_keys(&mut self) -> Vec<Key<'_>> {
        Vec::new()
    }

    fn orders(&self) -> Orders {
        Orders {
            nd: 1,
            is_differenced: true,
            ..Orders::default()
        }
    }
}
