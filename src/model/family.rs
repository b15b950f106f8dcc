//! What a family has to provide: its keys, its model and its estimator.

use std::fmt::Debug;
use std::sync::Arc;

use super::bounds::Scaling;
use super::folded::{Preparation, Training};
use super::inputs::{Link, Source, Wiring};
use super::keys::Key;
use super::linear::{LinearModel, Solution};
use super::signals::Signals;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::Curves;
use crate::series::linalg::Matrix;

/// What is true of a family whatever its keys are.
#[derive(Debug)]
pub struct Traits {
    pub meaning: &'static str,
    /// The model in a line, for above its coefficients.
    pub formula: &'static str,
    pub default_link: Link,
    /// 1 where an input only enters or does not.
    pub max_nb: usize,
    /// Whether an input must have one link for all outputs.
    pub shares_links: bool,
    /// Whether inputs are taken about each song's mean under either centring.
    pub centres_inputs_by_song: bool,
    /// Whether a fit is one linear solve, and so quick enough to try many.
    pub is_closed_form: bool,
    /// Whether it takes thousands of inputs, by reducing them inside each training set.
    pub reduces_inputs: bool,
    /// Whether a search opens with its defaults, where that is affordable.
    pub opens_search: bool,
    /// Whether the fit shapes a filter that an idle input leaves undetermined.
    pub has_free_filter: bool,
    /// What to do about residuals that are correlated at short lags; none without a noise model.
    pub whitening_advice: Option<&'static str>,
}

/// A family's own keys, with their values.
pub trait Spec {
    fn defaults(outputs: usize) -> Self
    where
        Self: Sized;
    fn traits(&self) -> Traits;
    fn keys(&mut self) -> Vec<Key<'_>>;
    fn model(&self, wiring: Wiring) -> Arc<dyn Model>;
    /// Does whatever work all training sets share. `sources` are the wiring's inputs in the data.
    fn estimator(
        &self,
        wiring: Wiring,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Box<dyn Estimator>>;
}

/// A model set, in the textbook's sense: it becomes one model given its coefficients θ, which are its saved form.
pub trait Model: Debug + Send + Sync {
    fn parameters(&self) -> usize;
    /// In the order of θ.
    fn terms(&self, names: Names) -> Vec<Term>;
    /// From the music alone, about the signals' offsets.
    fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves;
    fn describe(&self, theta: &[f64], names: Names, scaling: &Scaling) -> Description;
    /// Poles, one-step errors and matrices, for a model that has them.
    fn linear(&self) -> Option<&dyn LinearModel>;

    /// The response to inputs that begin at rest, where that leaves out a part of [`Self::simulate`].
    fn respond(&self, theta: &[f64], signals: &Signals) -> Curves {
        self.simulate(theta, signals)
    }
}

pub trait Estimator: Sync {
    /// `scaling` is the training songs'. Any `tuned` values are to be taken instead of being chosen again.
    fn estimate(
        &self,
        training: Training,
        scaling: Scaling,
        tuned: &[Tuned],
        cancel: &Cancel,
    ) -> Result<Estimate>;
}

#[derive(Debug)]
pub struct Estimate {
    pub theta: Vec<f64>,
    pub scaling: Scaling,
    /// Where the one-step errors were minimised: Σ e eᵀ, and the Hessian Σ ψ (Σ e eᵀ)⁻¹ ψᵀ.
    pub errors: Option<(Matrix, Matrix)>,
    pub converged: bool,
    pub tuned: Vec<Tuned>,
}

impl Estimate {
    pub fn by_prediction_error(
        Solution {
            theta,
            squares,
            hessian,
            converged,
        }: Solution,
        scaling: Scaling,
    ) -> Self {
        Self {
            theta,
            scaling,
            errors: Some((squares, hessian)),
            converged,
            tuned: Vec::new(),
        }
    }
}

/// The value that a key took for one output, where the estimator may choose it.
#[derive(Debug, Clone, Copy)]
pub struct Tuned {
    pub output: usize,
    pub key: &'static str,
    pub value: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Names<'a> {
    /// With their transforms.
    pub inputs: &'a [String],
    pub outputs: &'a [String],
}

/// What one coefficient multiplies.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// None for a term of a state equation.
    pub output: Option<usize>,
    pub name: String,
    pub lag: usize,
    /// The structure's input that it belongs to.
    pub input: Option<usize>,
}

/// A model written out, so that no convention of signs or delays has to be guessed.
#[derive(Debug, Clone, Default)]
pub struct Description {
    /// What the symbols mean, if the family has any of its own.
    pub legend: Option<&'static str>,
    /// In paragraphs.
    pub equations: Vec<Vec<Equation>>,
    /// The parts that an export needs besides the linear system.
    pub matrices: Vec<(&'static str, Matrix)>,
}

/// left = Σ value · name + rest.
#[derive(Debug, Clone)]
pub struct Equation {
    pub left: String,
    pub terms: Vec<(f64, String)>,
    pub rest: Option<String>,
}

impl Equation {
    pub fn new(left: impl Into<String>, terms: Vec<(f64, String)>, rest: Option<&str>) -> Self {
        Self {
            left: left.into(),
            terms,
            rest: rest.map(str::to_owned),
        }
    }
}

/// A signal `lag` rows ago, as in `y[t-2]`.
pub fn at(name: &str, lag: usize) -> String {
    if lag == 0 {
        format!("{name}[t]")
    } else {
        format!("{name}[t-{lag}]")
    }
}
