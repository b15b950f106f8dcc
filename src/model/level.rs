//! The part of `lags` that gives a song its level, by ridge regression with one row per song.

use multiversion::multiversion;

use super::{Memo, Ridge, Scaling};
use crate::series::Recording;
use crate::series::linalg::{self, Factor, Matrix, dot};
use crate::series::stats::mean;

/// How much the last row counts towards a song's level, against the first.
/// Early music has the rest of the song to act on the ratings, and late music has not.
const LAST_WEIGHT: f64 = 0.1;

/// A row counts as z = STEEPNESS · (u − mean)/sd, and its influence z/√(1 + z²) levels off beyond z = 1.
const STEEPNESS: f64 = 1.5;

/// What one input says about one song as a whole. Both are 0 at the training mean.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Summary {
    /// The song's mean less the training mean.
    pub offset: f64,
    /// The weighted mean of z/√(1 + z²) over the rows, which no outlier can move far.
    pub impression: f64,
}

impl Summary {
    /// `values` are those of the model's input number `input`.
    pub fn of(values: &[f64], song: &Recording, scaling: &Scaling, input: usize) -> Self {
        let (centre, sd) = (scaling.input_means[input], scaling.input_sds[input]);
        if values.is_empty() || sd == 0.0 {
            return Self::default();
        }
        let values = &values[..song.music_rows];
        let impression = impression(values, centre, STEEPNESS / sd);
        let Some(bounds) = scaling.bounds.as_ref().map(|bounds| &bounds.inputs[input]) else {
            return Self { offset: mean(values) - centre, impression };
        };
        Self {
            offset: bounds.values.clamp(mean(&bounds.limit_swing(values))) - centre,
            impression: bounds.impressions.clamp(impression),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn impression(values: &[f64], centre: f64, scale: f64) -> f64 {
    let fall = (1.0 - LAST_WEIGHT) / values.len() as f64;
    let term = |row: f64, value: f64| {
        let z = (value - centre) * scale;
        (1.0 - fall * (row + 0.5)) * z / (1.0 + z * z).sqrt()
    };
    let (chunks, rest) = values.as_chunks::<4>();
    let (mut lanes, mut rows) = ([0.0; 4], [0.0, 1.0, 2.0, 3.0]);
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(rows[lane], chunk[lane]));
        rows = rows.map(|row| row + 4.0);
    }
    let total = lanes.iter().sum::<f64>() + rest.iter().zip(rows).map(|(&value, row)| term(row, value)).sum::<f64>();
    total / (values.len() as f64 * (1.0 + LAST_WEIGHT) / 2.0)
}

/// The weights that `auto` chooses among are 10^(step/2).
pub(super) fn ridge_at(step: i32) -> f64 {
    10f64.powf(f64::from(step) / 2.0)
}

/// Walks downhill from a middling weight to the step with the least `loss`.
pub(super) fn best_step(mut loss: impl FnMut(i32) -> f64) -> i32 {
    let (mut step, mut least) = (-1, loss(-1));
    for direction in [-1, 1] {
        let before = step;
        while (-16..=8).contains(&(step + direction)) {
            let next = loss(step + direction);
            if next >= least || next.is_nan() {
                break;
            }
            (step, least) = (step + direction, next);
        }
        if step != before {
            break;
        }
    }
    step
}

/// The training songs' impressions of some inputs, standardised.
pub(super) struct Regression {
    columns: Vec<Vec<f64>>,
    /// The mean and the reciprocal deviation of each column.
    scales: Vec<(f64, f64)>,
    products: Matrix,
    factors: Memo<u64, std::sync::Arc<Factor>>,
}

impl Regression {
    pub fn new(mut columns: Vec<Vec<f64>>) -> Self {
        let standardise = |column: &mut Vec<f64>| {
            let centre = mean(column);
            let sd = (linalg::sum_of(column, |x| (x - centre) * (x - centre)) / column.len() as f64).sqrt();
            let scale = if sd > 1e-9 { 1.0 / sd } else { 0.0 };
            column.iter_mut().for_each(|value| *value = (*value - centre) * scale);
            (centre, scale)
        };
        let scales = columns.iter_mut().map(standardise).collect();
        Self { products: linalg::products(&columns), columns, scales, factors: Memo::default() }
    }

    /// The intercept, the weight of each impression, and the ridge. `auto` maximises the marginal likelihood.
    pub fn solve(&self, levels: &[f64], ridge: Ridge) -> (f64, Vec<f64>, f64) {
        let (songs, centre) = (levels.len() as f64, mean(levels));
        let deviations: Vec<f64> = levels.iter().map(|level| level - centre).collect();
        let right: Vec<f64> = self.columns.iter().map(|column| dot(column, &deviations)).collect();
        let factor = |ridge: f64| {
            self.factors.get(ridge.to_bits(), || {
                let mut penalised = self.products.clone();
                (0..right.len()).for_each(|i| penalised[(i, i)] += ridge * songs);
                Factor::new(penalised).into()
            })
        };
        let surprise = |step: i32| {
            // With more inputs than songs the likelihood stays high for an exact fit, which predicts nothing.
            if right.len() as f64 + 2.0 >= songs && step < -3 {
                return f64::INFINITY;
            }
            let factor = factor(ridge_at(step));
            let unexplained = dot(&deviations, &deviations) - dot(&factor.solve(&right), &right);
            (songs - 1.0) * unexplained.ln() + factor.ln_determinant()
                - right.len() as f64 * (ridge_at(step) * songs).ln()
        };
        let ridge = match ridge {
            Ridge::Fixed(weight) => weight,
            Ridge::Auto => ridge_at(best_step(surprise)),
        };
        let weights: Vec<f64> =
            factor(ridge).solve(&right).iter().zip(&self.scales).map(|(weight, (_, scale))| weight * scale).collect();
        (
            centre - weights.iter().zip(&self.scales).map(|(weight, (mean, _))| weight * mean).sum::<f64>(),
            weights,
            ridge,
        )
    }
}
