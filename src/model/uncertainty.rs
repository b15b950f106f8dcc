//! The covariance of the coefficients, or the reason why there is none. `benches/calibration.rs` measures how often
//! the marks that follow from it are false.

use super::fitted::{Fitted, Withheld, difference};
use crate::series::Curves;
use crate::series::linalg::{self, Cholesky, Matrix, add_scaled};
use crate::series::stats::{normal_width, student_width};

/// Errors that forget slowly leave few independent rows, but even a random walk's t statistic has tails no longer
/// than Student's with about this many degrees of freedom. Tuned on unrelated synthetic ratings.
const MIN_INDEPENDENT_ROWS: f64 = 6.0;
/// The formula takes the one-step errors to be white. Where their long-run variance is up to this many times their
/// variance, a 2% test errs in at most 6% of cases, and that only for inputs that are far slower than the errors.
const MAX_LONG_RUN_RATIO: f64 = 1.5;
/// Newey and West's rule gives 4 to 7 lags for 100 to 1,000 rows; ratings are slower than their series.
const LONG_RUN_LAGS: usize = 10;
/// Where no input acts, a filter that is fitted by iteration bends towards whatever fits by chance, and the formula
/// is too sure. It is trusted once some input's coefficient reaches this many standard errors. Tuned on unrelated
/// ratings, synthetic and VGMIDI's.
const CLEAR_INPUT: f64 = 5.0;

/// 1 + 2 Σ (1 − k/(K + 1)) ρ(k): the long-run variance over the variance, with Bartlett's weights. NaN marks a gap.
fn long_run_ratio(residuals: &[Curves], output: usize) -> f64 {
    let product = |lag: usize| -> f64 {
        let songs = residuals.iter().map(|song| &song[output]);
        songs
            .flat_map(|errors| errors.iter().skip(lag).zip(errors))
            .map(|(a, b)| a * b)
            .filter(|x| !x.is_nan())
            .sum()
    };
    let weighted = |lag: usize| (1.0 - lag as f64 / (LONG_RUN_LAGS + 1) as f64) * product(lag);
    1.0 + 2.0 * (1..=LONG_RUN_LAGS).map(weighted).sum::<f64>() / product(0)
}

impl Fitted {
    /// `folds` are the coefficients without each fold, if they could all be fitted. Given those, the jackknife is used,
    /// since only it sees how songs differ. Otherwise the formula is, P = [Σ ψ Λ⁻¹ ψᵀ]⁻¹, where its assumptions hold.
    pub fn settle_uncertainty(&mut self, folds: &[Vec<f64>], residuals: &[Curves]) {
        let information = self.information.take().map(Cholesky::new);
        if let Some(information) = &information {
            self.undetermined = (0..self.theta.len())
                .filter(|&i| information.is_dependent(i))
                .collect();
        }
        if !folds.is_empty() {
            self.covariance_factor = self.jackknife(folds);
            return;
        }
        self.covariance_factor = information
            .as_ref()
            .map(Cholesky::inverse_roots)
            .unwrap_or_default();
        if let Err(reason) = self.check_formula(residuals) {
            (self.covariance_factor, self.withheld) = (Vec::new(), Some(reason));
        }
        let widening = student_width(self.level, self.independent_rows(residuals))
            .unwrap_or(f64::NAN)
            / normal_width(self.level);
        for value in self.covariance_factor.iter_mut().flatten() {
            *value *= widening;
        }
    }

    /// N − d for one output, or N (1 − ρ)/(1 + ρ) for the slowest pole ρ if that is less.
    fn independent_rows(&self, residuals: &[Curves]) -> f64 {
        let rows = residuals
            .iter()
            .flat_map(|song| &song[0])
            .filter(|error| error.is_finite())
            .count() as f64;
        let pole = self.poles().first().map_or(0.0, |pole| pole.norm());
        let unused = rows - self.theta.len() as f64 / self.structure.outputs as f64;
        unused.min((unused * (1.0 - pole) / (1.0 + pole)).max(MIN_INDEPENDENT_ROWS))
    }

    fn check_formula(&self, residuals: &[Curves]) -> Result<(), Withheld> {
        if !self.is_stable() {
            return Err(Withheld::Unstable);
        }
        if self.predictor().is_none() {
            return Err(Withheld::NoFormula);
        }
        let outputs = self.structure.outputs;
        if (0..outputs).any(|output| long_run_ratio(residuals, output) > MAX_LONG_RUN_RATIO) {
            return Err(Withheld::CorrelatedErrors);
        }
        let (terms, deviations) = (
            self.terms(&vec![String::new(); outputs]),
            self.standard_errors(),
        );
        let is_clear =
            |i: usize| deviations[i].is_some_and(|sd| self.theta[i].abs() > CLEAR_INPUT * sd);
        let has_clear_input = (0..terms.len()).any(|i| terms[i].input.is_some() && is_clear(i));
        let has_free_filter = self.structure.family().traits().has_free_filter;
        if has_free_filter && !has_clear_input {
            Err(Withheld::NoClearInput)
        } else {
            Ok(())
        }
    }

    /// Deviations are taken from the fit to all songs, not from the folds' mean, since the folds may all have found
    /// another local minimum. They are widened by Student's t, so that a normal interval of them has the model's level.
    fn jackknife(&self, folds: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let count = folds.len() as f64;
        let scale = ((count - 1.0) / count).sqrt()
            * student_width(self.level, count - 1.0).unwrap_or(f64::NAN)
            / normal_width(self.level);
        let deviations = |fold: &Vec<f64>| {
            fold.iter()
                .zip(&self.theta)
                .map(|(a, b)| scale * (a - b))
                .collect()
        };
        folds.iter().map(deviations).collect()
    }

    /// Whether this input is a prior's curve whose gains start from what is usual. That they differ from 0 is then no
    /// finding.
    pub fn is_anchored(&self, input: usize) -> bool {
        let curves = self
            .structure
            .prior
            .as_ref()
            .map_or(0, |prior| prior.outputs.len());
        self.predictor().is_none() && input + curves >= self.structure.inputs.len()
    }

    /// None for a coefficient that the data do not determine, that is anchored, or whose input was screened.
    pub fn standard_errors(&self) -> Vec<Option<f64>> {
        let terms = self.terms(&vec![String::new(); self.structure.outputs]);
        let is_screened = self.structure.is_reduced();
        let is_free = |i: usize| {
            terms[i]
                .input
                .is_none_or(|input| !is_screened && !self.is_anchored(input))
        };
        let deviation = |i: usize| {
            let sd = self
                .covariance_factor
                .iter()
                .map(|direction| direction[i].powi(2))
                .sum::<f64>()
                .sqrt();
            (sd > 0.0 && sd.is_finite() && is_free(i) && !self.undetermined.contains(&i))
                .then_some(sd)
        };
        (0..self.theta.len()).map(deviation).collect()
    }

    /// Whether each coefficient's interval leaves out 0; none where it has no interval.
    pub fn marks(&self) -> Vec<Option<bool>> {
        let width = normal_width(self.level);
        self.theta
            .iter()
            .zip(self.standard_errors())
            .map(|(value, sd)| Some(value.abs() > width * sd?))
            .collect()
    }

    pub fn significant_share(&self) -> Option<f64> {
        let significant = self
            .marks()
            .into_iter()
            .filter(|mark| *mark == Some(true))
            .count();
        (!self.covariance_factor.is_empty()
            && !self.theta.is_empty()
            && !self.structure.is_reduced())
        .then(|| significant as f64 / self.theta.len() as f64)
    }

    pub fn covariance(&self) -> Option<Matrix> {
        let by_parameter: Vec<Vec<f64>> = (0..self.theta.len())
            .map(|i| {
                self.covariance_factor
                    .iter()
                    .map(|direction| direction[i])
                    .collect()
            })
            .collect();
        (self.withheld.is_none() && !self.structure.is_reduced())
            .then(|| linalg::products(&by_parameter))
    }

    /// The variance that the coefficients' uncertainty gives to `curves`, to first order.
    pub(super) fn propagate(&self, curves: impl Fn(&[f64]) -> Curves) -> Curves {
        /// In standard errors: small enough to be linear, and far above rounding.
        const STEP: f64 = 1e-4;
        let centre = curves(&self.theta);
        let mut variances: Curves = centre.iter().map(|curve| vec![0.0; curve.len()]).collect();
        for direction in &self.covariance_factor {
            let mut theta = self.theta.clone();
            add_scaled(&mut theta, STEP, direction);
            let changes = difference(&curves(&theta), &centre);
            for (variance, change) in variances.iter_mut().flatten().zip(changes.iter().flatten()) {
                *variance += (change / STEP).powi(2);
            }
        }
        variances
    }

    /// The standard error of [`Self::step_response`]; NaN where it is withheld.
    pub fn step_standard_error(&self, input: usize, rows: usize) -> Curves {
        let is_withheld =
            self.withheld.is_some() || self.is_anchored(input) || self.structure.is_reduced();
        let deviation = |variance: f64| {
            if is_withheld {
                f64::NAN
            } else {
                variance.sqrt()
            }
        };
        let variances = self.propagate(|theta| self.step_with(theta, input, rows));
        variances
            .into_iter()
            .map(|curve| curve.into_iter().map(deviation).collect())
            .collect()
    }
}
