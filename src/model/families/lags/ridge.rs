//! The choice of a ridge, and the ridge regression of songs' levels.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::prior::{CurveLevels, LEVEL_SONGS};
use crate::model::keys::{Number, Ridge};
use crate::series::linalg::{self, Cholesky, Matrix, dot};
use crate::series::stats::mean;
use crate::series::{MEGABYTE, Memo};

/// `auto` chooses among the weights 10^(step/2): from as good as none to as good as infinite.
const STEPS: RangeInclusive<i32> = -16..=8;
/// Near the best on VGMIDI and DEAM, so that the walk from it is short.
const FIRST_STEP: i32 = -1;
/// With more inputs than songs the likelihood stays high for an exact fit, which predicts nothing. The weight is then
/// kept at 0.03 or more. Tuned on draws of 6 and 12 pieces from VGMIDI.
const MIN_STEP_FOR_FEW_SONGS: i32 = -3;
/// The variance of the levels that the inputs are expected to explain, over that which they leave: by themselves, and
/// beside a prior. Tuned on draws of 3 to 40 songs from VGMIDI and DEAM.
const USUAL_SIGNAL: f64 = 0.7;
const USUAL_SIGNAL_BESIDE_PRIOR: f64 = 0.1;
/// Impressions run from −1 to 1, so a smaller deviation than this is rounding.
const MIN_SD: f64 = 1e-9;

/// The weight with the least `loss`, found by walking downhill.
pub(super) fn best_ridge(mut loss: impl FnMut(f64) -> f64) -> f64 {
    let (mut step, mut least) = (FIRST_STEP, loss(ridge_at(FIRST_STEP)));
    for direction in [-1, 1] {
        while STEPS.contains(&(step + direction)) {
            let next = loss(ridge_at(step + direction));
            if next >= least || next.is_nan() {
                break;
            }
            (step, least) = (step + direction, next);
        }
        if step != FIRST_STEP {
            break;
        }
    }
    ridge_at(step)
}

/// −2 ln of the probability of a `ridge` before the ratings are seen, but for a constant. Its logarithm strays from
/// that of the `usual` one as Student's t does, whose long tails let clear evidence overrule it.
pub(super) fn unusualness(ridge: f64, usual: f64) -> f64 {
    const DEGREES_OF_FREEDOM: f64 = 4.0;
    (DEGREES_OF_FREEDOM + 1.0) * ((ridge / usual).ln().powi(2) / DEGREES_OF_FREEDOM).ln_1p()
}

fn ridge_at(step: i32) -> f64 {
    10f64.powf(f64::from(step) / 2.0)
}

/// The training songs' levels of a prior's curves, then their impressions of some inputs, standardised.
pub(super) struct LevelRegression {
    columns: Vec<Vec<f64>>,
    means: Vec<f64>,
    /// 1/sd, or 0 for a constant.
    scales: Vec<f64>,
    gram: Matrix,
    curves: usize,
    /// Songs that are independent of each other: a group counts once.
    units: usize,
    factors: Memo<Number, Arc<Cholesky>>,
}

pub(super) struct LevelFit {
    pub intercept: f64,
    pub weights: Vec<f64>,
    pub ridge: f64,
}

impl LevelRegression {
    pub fn new(curves: &[CurveLevels], impressions: Vec<Vec<f64>>, units: usize) -> Self {
        let (mut means, mut scales) = (Vec::new(), Vec::new());
        let mut columns: Vec<Vec<f64>> = curves
            .iter()
            .map(|curve| curve.values.clone())
            .chain(impressions)
            .collect();
        for (place, column) in columns.iter_mut().enumerate() {
            let centre = mean(column);
            let seen = || {
                (linalg::sum_of(column, |x| (x - centre) * (x - centre)) / column.len() as f64)
                    .sqrt()
            };
            let sd = curves.get(place).map_or_else(seen, |curve| curve.sd);
            let scale = if sd > MIN_SD { 1.0 / sd } else { 0.0 };
            for value in column {
                *value = (*value - centre) * scale;
            }
            means.push(centre);
            scales.push(scale);
        }
        let factors = Memo::new(64 * MEGABYTE, |factor: &Arc<Cholesky>| factor.bytes());
        Self {
            gram: linalg::products(&columns),
            columns,
            means,
            scales,
            units,
            curves: curves.len(),
            factors,
        }
    }

    /// `auto` takes the most probable weight, given the marginal likelihood and what is usual.
    pub fn solve(&self, levels: &[f64], ridge: Ridge) -> LevelFit {
        let (songs, inputs, centre) = (
            levels.len() as f64,
            self.columns.len() - self.curves,
            mean(levels),
        );
        let deviations: Vec<f64> = levels.iter().map(|level| level - centre).collect();
        let right: Vec<f64> = self
            .columns
            .iter()
            .map(|column| dot(column, &deviations))
            .collect();
        let factor = |ridge: f64| {
            let penalised = || {
                let mut gram = self.gram.clone();
                for i in 0..self.columns.len() {
                    gram[(i, i)] += if i < self.curves {
                        LEVEL_SONGS
                    } else {
                        ridge * songs
                    };
                }
                gram
            };
            self.factors
                .get(ridge.into(), || Cholesky::new(penalised()).into())
        };
        let usual = if self.curves == 0 {
            USUAL_SIGNAL
        } else {
            USUAL_SIGNAL_BESIDE_PRIOR
        };
        let negative_log_posterior = |ridge: f64| {
            if inputs + 2 >= self.units && ridge < ridge_at(MIN_STEP_FOR_FEW_SONGS) {
                return f64::INFINITY;
            }
            let factor = factor(ridge);
            let unexplained = dot(&deviations, &deviations) - dot(&factor.solve(&right), &right);

            (songs - 1.0) * unexplained.max(f64::MIN_POSITIVE).ln() + factor.ln_determinant()
                - inputs as f64 * (ridge * songs).ln()
                + unusualness(ridge, inputs.max(1) as f64 / (usual * songs))
        };
        let ridge = match ridge {
            Ridge::Fixed(weight) => *weight,
            Ridge::Auto => best_ridge(negative_log_posterior),
        };
        let weights: Vec<f64> = factor(ridge)
            .solve(&right)
            .iter()
            .zip(&self.scales)
            .map(|(w, scale)| w * scale)
            .collect();
        LevelFit {
            intercept: centre - dot(&weights, &self.means),
            weights,
            ridge,
        }
    }
}
