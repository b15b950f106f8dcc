//! The covariance of the coefficients, or the reason why there is none. `benches/calibration.rs` measures how often
//! the marks that follow from it are false.

use std::fmt;

use super::Family;
use super::fitted::{Curves, Fitted};
use crate::series::linalg::{self, Matrix, add_scaled};
use crate::series::stats::{Z98, student_width};

/// From this many folds on, the jackknife is used. With fewer, Student's t leaves it little power.
const JACKKNIFE_FROM: usize = 4;
/// The formula takes the one-step errors to be white. Where their long-run variance is up to this many times their
/// variance, a 2% test errs in at most 6% of cases, and that only for inputs that are far slower than the errors.
const MAX_LONG_RUN_RATIO: f64 = 1.5;
const LONG_RUN_LAGS: usize = 10;
/// Where no input acts, a filter that is fitted by iteration bends towards whatever fits by chance, and the formula
/// is too sure. It is trusted once some input's coefficient reaches this many standard errors. Tuned on unrelated
/// ratings, synthetic and VGMIDI's.
const CLEAR_INPUT: f64 = 5.0;

/// Why a model's coefficients have no standard errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Withheld {
    Unstable,
    NoFormula,
    CorrelatedErrors,
    NoClearInput,
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unstable => "the model is unstable",
            Self::NoFormula => "this family takes them from held-out songs, and has none",
            Self::CorrelatedErrors => "there are no held-out songs, and the errors are too correlated for the formula",
            Self::NoClearInput => "there are no held-out songs, and no input acts clearly enough for the formula",
        })
    }
}

/// 1 + 2 Σ (1 − k/(K + 1)) ρ(k): the long-run variance over the variance, with Bartlett's weights. NaN marks a gap.
fn long_run_ratio(residuals: &[Curves], output: usize) -> f64 {
    let product = |lag: usize| -> f64 {
        let songs = residuals.iter().map(|song| &song[output]);
        songs.flat_map(|errors| errors.iter().skip(lag).zip(errors)).map(|(a, b)| a * b).filter(|x| !x.is_nan()).sum()
    };
    let weighted = |lag: usize| (1.0 - lag as f64 / (LONG_RUN_LAGS + 1) as f64) * product(lag);
    1.0 + 2.0 * (1..=LONG_RUN_LAGS).map(weighted).sum::<f64>() / product(0)
}

impl Fitted {
    /// Keeps the formula's covariance, P = [Σ ψ Λ⁻¹ ψᵀ]⁻¹, only where songs are too few for the jackknife and its
    /// assumptions hold. `folds` are the coefficients without each fold, if they could all be fitted.
    pub fn settle_uncertainty(&mut self, folds: &[Vec<f64>], residuals: &[Curves]) {
        let objection = (folds.len() < JACKKNIFE_FROM).then(|| self.check_formula(residuals));
        match objection {
            Some(Ok(())) => {}
            Some(Err(reason)) if folds.len() < 2 => (self.spread, self.withheld) = (Vec::new(), Some(reason)),
            _ => self.spread = self.jackknife(folds),
        }
    }

    fn check_formula(&self, residuals: &[Curves]) -> Result<(), Withheld> {
        if !self.is_stable() {
            return Err(Withheld::Unstable);
        }
        if self.structure.family == Family::Lags {
            return Err(Withheld::NoFormula);
        }
        let outputs = self.structure.outputs();
        if (0..outputs).any(|output| long_run_ratio(residuals, output) > MAX_LONG_RUN_RATIO) {
            return Err(Withheld::CorrelatedErrors);
        }
        let (terms, deviations) = (self.terms(&vec![String::new(); outputs]), self.deviations());
        let is_clear = |i: usize| deviations[i].is_some_and(|sd| self.theta[i].abs() > CLEAR_INPUT * sd);
        let has_clear_input = (0..terms.len()).any(|i| terms[i].input.is_some() && is_clear(i));
        let has_free_filter = !matches!(self.structure.family, Family::Arx | Family::Schubert);
        if has_free_filter && !has_clear_input { Err(Withheld::NoClearInput) } else { Ok(()) }
    }

    /// Deviations are taken from the fit to all songs, not from the folds' mean, since the folds may all have found
    /// another local minimum. They are widened by Student's t, so that ±2.33 of them cover 98%.
    fn jackknife(&self, folds: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let count = folds.len() as f64;
        let scale = ((count - 1.0) / count).sqrt() * student_width(0.98, count - 1.0).unwrap_or(f64::NAN) / Z98;
        let deviations = |fold: &Vec<f64>| fold.iter().zip(&self.theta).map(|(a, b)| scale * (a - b)).collect();
        folds.iter().map(deviations).collect()
    }

    /// None for a coefficient that the data do not determine.
    pub fn deviations(&self) -> Vec<Option<f64>> {
        let deviation = |i: usize| {
            let sd = self.spread.iter().map(|direction| direction[i].powi(2)).sum::<f64>().sqrt();
            (sd > 0.0 && sd.is_finite() && !self.undetermined.contains(&i)).then_some(sd)
        };
        (0..self.theta.len()).map(deviation).collect()
    }

    /// Whether each coefficient's 98% interval leaves out 0; none where it has no interval.
    pub fn marks(&self) -> Vec<Option<bool>> {
        self.theta.iter().zip(self.deviations()).map(|(value, sd)| Some(value.abs() > Z98 * sd?)).collect()
    }

    pub fn significant_share(&self) -> Option<f64> {
        let significant = self.marks().into_iter().filter(|mark| *mark == Some(true)).count();
        (!self.spread.is_empty() && !self.theta.is_empty()).then(|| significant as f64 / self.theta.len() as f64)
    }

    pub fn covariance(&self) -> Option<Matrix> {
        let by_parameter: Vec<Vec<f64>> =
            (0..self.theta.len()).map(|i| self.spread.iter().map(|direction| direction[i]).collect()).collect();
        self.withheld.is_none().then(|| linalg::products(&by_parameter))
    }

    /// The variance that the coefficients' uncertainty gives to `curves`, to first order.
    pub(super) fn propagate(&self, curves: impl Fn(&[f64]) -> Curves) -> Curves {
        const STEP: f64 = 1e-4;
        let centre = curves(&self.theta);
        let mut variances: Curves = centre.iter().map(|curve| vec![0.0; curve.len()]).collect();
        for direction in &self.spread {
            let mut theta = self.theta.clone();
            add_scaled(&mut theta, STEP, direction);
            for ((variance, moved), centre) in variances.iter_mut().zip(curves(&theta)).zip(&centre) {
                (0..centre.len()).for_each(|row| variance[row] += ((moved[row] - centre[row]) / STEP).powi(2));
            }
        }
        variances
    }

    /// The standard error of [`Self::step_response`]; NaN where it is withheld.
    pub fn step_deviation(&self, input: usize, rows: usize) -> Curves {
        let deviation = |variance: f64| if self.withheld.is_some() { f64::NAN } else { variance.sqrt() };
        let variances = self.propagate(|theta| self.step_with(theta, input, rows));
        variances.into_iter().map(|curve| curve.into_iter().map(deviation).collect()).collect()
    }
}
