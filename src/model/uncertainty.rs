//! The covariance of the coefficients, and the 98% bands that follow from it and from the noise.

use super::fitted::{Curves, Fitted};
use super::pem::{Predictor, Rows, Solution, floored};
use super::{Bench, Family};
use crate::series::linalg::{self, Factor, Matrix, add_scaled, dot};
use crate::series::stats::{Z98, student_width};
use crate::series::{Folds, Recording};

/// From this many songs on, deviations are clustered by song.
const CLUSTERED_FROM: usize = 20;
/// Rows after which a stationary noise filter is taken to have forgotten an innovation.
const NOISE_MEMORY: usize = 5000;

/// P = [Σ ψ Λ⁻¹ ψᵀ]⁻¹, or with enough songs the sandwich P (Σ g gᵀ) P over each song's gradient g.
pub(super) fn from_curvature(
    model: &Fitted,
    predictor: &dyn Predictor,
    solution: &Solution,
    freedom: f64,
    bench: &Bench,
) -> Vec<Vec<f64>> {
    let factor = Factor::new(solution.curvature.clone());
    let units = Folds::units(bench.data.songs.iter().map(|song| song.group.as_deref()));
    let count = units.iter().max().map_or(0, |last| last + 1);
    let scaled = |vectors: Vec<Vec<f64>>, scale: f64| {
        vectors.into_iter().map(|v| v.into_iter().map(|x| x * scale).collect()).collect()
    };
    if count < CLUSTERED_FROM {
        return scaled(factor.inverse_roots(), freedom.sqrt().recip());
    }
    let outputs = solution.squares.nrows();
    let ratings: Vec<f64> = (0..outputs).map(|output| bench.output_squares(output)).collect();
    let weight = floored(solution.squares.clone(), &ratings).inverse();
    let columns = predictor.sensitivities();
    let mut gradients = vec![vec![0.0; count]; model.theta.len()];
    let mut rows = Rows::new(outputs, columns.len());
    let mut weighted = vec![Vec::new(); outputs];
    for (song, unit) in bench.data.songs.iter().zip(units) {
        rows.clear();
        predictor.predict(&model.theta, &model.signals(song), &mut rows);
        for (output, weighted) in weighted.iter_mut().enumerate() {
            weighted.clear();
            weighted.resize(rows.errors[0].len(), 0.0);
            rows.errors
                .iter()
                .enumerate()
                .for_each(|(other, errors)| add_scaled(weighted, weight[(output, other)], errors));
        }
        columns
            .iter()
            .zip(&rows.sensitivities)
            .for_each(|(&(parameter, output), psi)| gradients[parameter][unit] += dot(psi, &weighted[output]));
    }
    let roots = Factor::new(linalg::products(&gradients)).roots();
    scaled(roots.iter().map(|root| factor.solve(root)).collect(), (count as f64 / (count as f64 - 1.0)).sqrt())
}

/// The jackknife over folds of songs. It is widened by Student's t, so that ±2.33 deviations still cover 98%.
pub(super) fn from_folds(folds: &[Fitted]) -> Vec<Vec<f64>> {
    let count = folds.len() as f64;
    let Some(width) = student_width(0.98, count - 1.0) else { return Vec::new() };
    let mut centre = vec![0.0; folds[0].theta.len()];
    folds.iter().for_each(|fold| add_scaled(&mut centre, 1.0 / count, &fold.theta));
    let scale = ((count - 1.0) / count).sqrt() * width / Z98;
    folds
        .iter()
        .map(|fold| fold.theta.iter().zip(&centre).map(|(value, centre)| scale * (value - centre)).collect())
        .collect()
}

impl Fitted {
    /// None for a coefficient that the data do not determine.
    pub fn deviations(&self) -> Vec<Option<f64>> {
        let deviation = |i: usize| self.spread.iter().map(|direction| direction[i].powi(2)).sum::<f64>().sqrt();
        (0..self.theta.len()).map(deviation).map(|sd| (sd > 0.0 && sd.is_finite()).then_some(sd)).collect()
    }

    pub fn covariance(&self) -> Matrix {
        let by_parameter: Vec<Vec<f64>> =
            (0..self.theta.len()).map(|i| self.spread.iter().map(|direction| direction[i]).collect()).collect();
        linalg::products(&by_parameter)
    }

    /// The share of coefficients whose 98% interval leaves out 0.
    pub fn significant_share(&self) -> Option<f64> {
        let significant =
            self.theta.iter().zip(self.deviations()).filter(|(value, sd)| sd.is_some_and(|sd| value.abs() > Z98 * sd));
        (!self.spread.is_empty()).then(|| significant.count() as f64 / self.theta.len() as f64)
    }

    /// The variance that the coefficients' uncertainty gives to `curves`, to first order.
    fn propagate(&self, curves: impl Fn(&[f64]) -> Curves) -> Curves {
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

    /// The standard deviation of [`Self::step_response`].
    pub fn step_deviation(&self, input: usize, rows: usize) -> Curves {
        let variances = self.propagate(|theta| self.step_with(theta, input, rows));
        variances.into_iter().map(|curve| curve.into_iter().map(f64::sqrt).collect()).collect()
    }

    /// Half the width of the 98% band around a simulation: the coefficients' uncertainty, and the noise
    /// through the model's noise filter.
    pub fn band(&self, song: &Recording) -> Curves {
        let signals = self.signals(song);
        // The noise of `lags` is that of held-out simulations, so it holds the coefficients' errors already.
        let mut variances = if self.structure.family == Family::Lags {
            vec![vec![0.0; song.rows]; self.structure.outputs()]
        } else {
            self.propagate(|theta| self.run(theta, &signals))
        };
        // Schubert's noise is a random walk, with no settled size; it is given the length of the song to wander.
        let memory = if self.structure.family == Family::Schubert { song.rows } else { NOISE_MEMORY };
        let mut noise = Matrix::zeros(variances.len(), variances.len());
        for (lag, response) in self.noise_system().impulse_responses().take(memory).enumerate() {
            let added = &response * &self.noise * response.transpose();
            noise += &added;
            if lag > 2 * crate::limits::ORDER && (0..noise.nrows()).all(|o| added[(o, o)] <= 1e-9 * noise[(o, o)]) {
                break;
            }
        }
        for (output, curve) in variances.iter_mut().enumerate() {
            curve.iter_mut().for_each(|variance| *variance = Z98 * (*variance + noise[(output, output)]).sqrt());
        }
        variances
    }
}
