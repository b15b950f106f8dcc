//! What the linear families share: matrices, poles and the prediction-error method.

mod prediction_error;
mod system;

pub use prediction_error::{Predictor, Rows, Solution, floored, minimise, weighted_errors};
pub use system::{System, Tap, eigenvalues, spectral_radius};

pub trait LinearModel {
    /// The feedback alone: its A holds the poles, and its free responses are what an initial state can add.
    fn modes(&self, theta: &[f64]) -> System;
    /// From centred inputs to centred outputs, delays included.
    fn system(&self, theta: &[f64]) -> System;
    /// From the one-step errors to the outputs.
    fn noise_system(&self, theta: &[f64]) -> System;
    /// None for a model that predicts by simulating.
    fn predictor(&self) -> Option<&dyn Predictor>;
}
