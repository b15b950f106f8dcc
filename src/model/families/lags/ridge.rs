//! The choice of a ridge, and the ridge regression of songs' levels.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::prior::{CurveLevels, LEVEL_SONGS};
use crate::model::keys::{Number, Ridge};
use crate::series::linalg::{self, CHUNK_ROWS, Cholesky, Matrix, add_products, dot};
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
    /// Where it is there, its columns stand in for the impressions.
    rotation: Option<Rotation>,
}

/// Impressions that outnumber the songs span no more directions than there are songs, and a ridge does not depend on
/// how they are turned. With Z Zᵀ = UᵀU, the rows of U are such directions.
struct Rotation {
    impressions: Vec<Vec<f64>>,
    factor: Cholesky,
}

impl Rotation {
    fn new(impressions: Vec<Vec<f64>>) -> Self {
        let songs = impressions[0].len();
        let mut kernel = Matrix::zeros(songs, songs);
        for chunk in impressions.chunks(CHUNK_ROWS) {
            let of_song = |song: usize| chunk.iter().map(|input| input[song]).collect();
            let rows: Vec<Vec<f64>> = (0..songs).map(of_song).collect();
            add_products(
                &mut kernel,
                &Vec::from_iter(rows.iter().map(Vec::as_slice)),
                0,
            );
        }
        Self {
            impressions,
            factor: Cholesky::new(kernel),
        }
    }

    /// From the directions' weights to those of the impressions: Zᵀ U⁻¹ β.
    fn turn_back(&self, weights: Vec<f64>) -> impl Iterator<Item = f64> {
        let by_song = self.factor.back_substitute(weights);
        self.impressions
            .iter()
            .map(move |input| dot(input, &by_song))
    }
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
        let songs = columns.first().map_or(0, Vec::len);
        let rotation = (columns.len() - curves.len() > 2 * songs)
            .then(|| Rotation::new(columns.split_off(curves.len())));
        columns.extend(rotation.iter().flat_map(|rotation| rotation.factor.rows()));
        let factors = Memo::new(64 * MEGABYTE, |factor: &Arc<Cholesky>| factor.bytes());
        Self {
            gram: linalg::products(&columns),
            columns,
            means,
            scales,
            units,
            curves: curves.len(),
            factors,
            rotation,
        }
    }

    /// `auto` takes the most probable weight, given the marginal likelihood and what is usual.
    pub fn solve(&self, levels: &[f64], ridge: Ridge) -> LevelFit {
        let (songs, inputs, centre) = (
            levels.len() as f64,
            self.means.len() - self.curves,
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
                - (self.columns.len() - self.curves) as f64 * (ridge * songs).ln()
                + unusualness(ridge, inputs.max(1) as f64 / (usual * songs))
        };
        let ridge = match ridge {
            Ridge::Fixed(weight) => *weight,
            Ridge::Auto => best_ridge(negative_log_posterior),
        };
        let mut weights = factor(ridge).solve(&right);
        if let Some(rotation) = &self.rotation {
            let turned = weights.split_off(self.curves);
            weights.extend(rotation.turn_back(turned));
        }
        for (weight, scale) in weights.iter_mut().zip(&self.scales) {
            *weight *= scale;
        }
        LevelFit {
            intercept: centre - dot(&weights, &self.means),
            weights,
            ridge,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::stats::gaussian;

    #[test]
    fn many_impressions_meet_the_normal_equations_of_the_ridge() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut noise = || Vec::from_iter((0..7).map(|_| gaussian(&mut rng)));
        let (impressions, levels) = (Vec::from_iter((0..300).map(|_| noise())), noise());
        let regression = LevelRegression::new(&[], impressions.clone(), 7);
        assert!(regression.rotation.is_some());
        let fit = regression.solve(&levels, Ridge::Fixed(20.0.into()));
        let mut errors = Vec::from_iter(levels.iter().map(|level| level - fit.intercept));
        for (input, weight) in impressions.iter().zip(&fit.weights) {
            linalg::add_scaled(&mut errors, -weight, input);
        }
        for ((input, weight), scale) in impressions.iter().zip(&fit.weights).zip(&regression.scales)
        {
            assert!((dot(input, &errors) * scale - 20.0 * 7.0 * weight / scale).abs() < 1e-9);
        }
    }
}
