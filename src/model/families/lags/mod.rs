//! The family `lags`: a rating is the song's level plus its changes about that level.
//!
//! - Changes: each input's deviation from its mean in the song passes through first-order lags.
//! - Start: decays exp(−t/τ), alone and times the level, so that listeners may begin anywhere between
//!   the centre and already settled.
//! - Level: a share of what the lags would settle at, plus each input's impression (see [`impression`]).
//! - A prior's curves add their changes and their levels, each times a gain (see [`prior`]).

mod changes;
mod estimator;
mod form;
mod impression;
mod prior;
mod ridge;
mod screen;

use std::sync::Arc;

use self::estimator::LagsEstimator;
use self::form::LagsModel;
#[cfg(feature = "internals")]
pub use self::impression::Summary;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::family::{Estimator, Model, Spec, Traits};
use crate::model::folded::Preparation;
use crate::model::inputs::{Link, Source, Wiring};
use crate::model::keys::{DEFAULT_TAUS, Key, Number, Ridge, Value, numbers};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lags {
    /// Seconds.
    taus: Vec<Number>,
    ridge: Ridge,
    level_ridge: Ridge,
}

impl Lags {
    /// With two time constants, which do nearly as well as the default four on VGMIDI and DEAM.
    pub fn brief() -> Self {
        Self {
            taus: numbers(&[3.0, 10.0]),
            ..Self::defaults(0)
        }
    }
}

impl Spec for Lags {
    fn defaults(_: usize) -> Self {
        Self {
            taus: numbers(DEFAULT_TAUS),
            ridge: Ridge::Auto,
            level_ridge: Ridge::Auto,
        }
    }

    fn traits(&self) -> Traits {
        Traits {
            meaning: "a level per song plus smoothed inputs, fitted for simulation",
            formula: "y[t] = level + change[t]",
            default_link: Link {
                on: true,
                nb: 1,
                nk: 0,
            },
            max_nb: 1,
            shares_links: false,
            centres_inputs_by_song: true,
            is_closed_form: true,
            reduces_inputs: true,
            opens_search: true,
            has_free_filter: false,
            whitening_advice: None,
        }
    }

    fn keys(&mut self) -> Vec<Key<'_>> {
        vec![
            Key {
                name: "taus",
                title: "smoothing",
                meaning: "the set of time constants that each input is smoothed with",
                value: Value::TimeConstants(&mut self.taus),
            },
            Key {
                name: estimator::RIDGE,
                title: "ridge",
                meaning: "how strongly the inputs' coefficients are shrunk",
                value: Value::Ridge {
                    ridge: &mut self.ridge,
                    is_of_level: false,
                },
            },
            Key {
                name: estimator::LEVEL_RIDGE,
                title: "level ridge",
                meaning: "how strongly the coefficients of a song's level are shrunk",
                value: Value::Ridge {
                    ridge: &mut self.level_ridge,
                    is_of_level: true,
                },
            },
        ]
    }

    fn model(&self, wiring: Wiring) -> Arc<dyn Model> {
        Arc::new(LagsModel::new(&self.taus, wiring))
    }

    fn estimator(
        &self,
        wiring: Wiring,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Box<dyn Estimator>> {
        let form = LagsModel::new(&self.taus, wiring);
        Ok(Box::new(LagsEstimator::new(
            form,
            self.ridge,
            self.level_ridge,
            sources,
            data,
            cancel,
        )?))
    }
}
