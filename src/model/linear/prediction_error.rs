//! The prediction-error method: minimises det Λ of the one-step errors by Levenberg-Marquardt and quasi-Newton steps.

use nalgebra::DVector;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::signals::RatedSignals;
use crate::series::Curves;
use crate::series::linalg::{CHUNK_ROWS, Cholesky, Matrix, add_products, add_scaled, column, dot};

/// Far more than a fit that converges needs.
const MAX_ITERATIONS: usize = 200;
/// A step that gains less than this in −2·ln likelihood moves no parameter by 3% of its standard error.
const TOLERANCE: f64 = 1e-3;

// Marquardt's damping, as a share of the Hessian's diagonal. The schedule was tuned for speed on VGMIDI and on
// simulated systems.
const FIRST_DAMPING: f64 = 1e-4;
const MIN_DAMPING: f64 = 1e-9;
const MAX_DAMPING: f64 = 1e8;
/// Up to here a step is as good as Gauss-Newton's.
const LIGHT_DAMPING: f64 = 1e-8;
/// From here on a small step says nothing of how far the minimum is, and lighter damping has been tried.
const HEAVY_DAMPING: f64 = 1e-3;

/// After a step that gains this share of what it promised, the Hessian is updated instead of computed again. That
/// costs a fraction as much, and learns the curvature that Gauss-Newton leaves out. Trust regions use the same share.
const TRUSTED: f64 = 0.25;

/// The factor on the damping after a step that gained this share of what it promised; none is a step refused.
fn damping_factor(share_gained: Option<f64>) -> f64 {
    match share_gained {
        Some(0.5..) => 0.1,
        Some(0.1..) => 1.0,
        Some(_) => 3.0,
        None => 8.0,
    }
}

/// One-step errors by output, and their sensitivities if those columns are there, for the rows that are predicted.
pub struct Rows {
    pub errors: Vec<Vec<f64>>,
    pub sensitivities: Vec<Vec<f64>>,
}

impl Rows {
    pub fn new(outputs: usize, sensitivities: usize) -> Self {
        Self {
            errors: vec![Vec::new(); outputs],
            sensitivities: vec![Vec::new(); sensitivities],
        }
    }
}

pub trait Predictor: Sync {
    /// Rows at the start of each segment that are not predicted.
    fn skip(&self) -> usize;
    /// How many coefficients shape the autocorrelation of one output's errors, which a test of whiteness must allow for.
    fn noise_parameters(&self, output: usize) -> usize;
    /// `(parameter, output)` of each sensitivity ψ = −∂e/∂θ that is not always 0.
    fn sensitivities(&self) -> Vec<(usize, usize)>;
    /// Whether the predictor forgets its start.
    fn is_stable(&self, theta: &[f64]) -> bool;
    /// Appends one song to `rows`.
    fn predict(&self, theta: &[f64], song: &RatedSignals, rows: &mut Rows);
    /// Adds one song's Σ ψ·`weight`·e, at far less cost than that of ψ.
    fn add_descent(&self, theta: &[f64], song: &RatedSignals, weight: &Matrix, descent: &mut [f64]);
}

/// `weight`·e in every row, by output.
pub fn weighted_errors(errors: &[impl AsRef<[f64]>], weight: &Matrix) -> Curves {
    let of_output = |output: usize| {
        let mut weighted = vec![0.0; errors[output].as_ref().len()];
        for (other, errors) in errors.iter().enumerate() {
            add_scaled(&mut weighted, weight[(output, other)], errors.as_ref());
        }
        weighted
    };
    (0..errors.len()).map(of_output).collect()
}

/// Σ e eᵀ with floors just above rounding, so that an output that is fitted exactly or repeats another still has a
/// finite weight.
pub fn floored(mut squares: Matrix, rating_squares: &[f64]) -> Cholesky {
    for (output, rating) in rating_squares.iter().enumerate() {
        squares[(output, output)] =
            squares[(output, output)].max(0.0) * (1.0 + 1e-9) + 1e-15 * rating + 1e-200;
    }
    Cholesky::new(squares)
}

pub struct Solution {
    pub theta: Vec<f64>,
    /// Σ e eᵀ.
    pub squares: Matrix,
    /// Σ ψ (Σ e eᵀ)⁻¹ ψᵀ. Only that of a fit to all songs may be relied on.
    pub hessian: Matrix,
    pub converged: bool,
}

struct Problem<'a> {
    predictor: &'a dyn Predictor,
    songs: &'a [RatedSignals<'a>],
    columns: Vec<(usize, usize)>,
    rating_squares: Vec<f64>,
    cancel: &'a Cancel,
}

impl Problem<'_> {
    /// Visits all rows in chunks that fit the cache: the first `columns` sensitivities, followed by the errors.
    fn for_chunks(
        &self,
        theta: &[f64],
        columns: usize,
        mut visit: impl FnMut(&[&[f64]]),
    ) -> Result<()> {
        let mut rows = Rows::new(self.rating_squares.len(), columns);
        for (index, song) in self.songs.iter().enumerate() {
            self.predictor.predict(theta, song, &mut rows);
            let count = rows.errors[0].len();
            if 2 * count >= CHUNK_ROWS || index + 1 == self.songs.len() {
                for start in (0..count).step_by(CHUNK_ROWS) {
                    self.cancel.check()?;
                    let all = rows.sensitivities.iter().chain(&rows.errors);
                    visit(
                        &all.map(|column| &column[start..count.min(start + CHUNK_ROWS)])
                            .collect::<Vec<_>>(),
                    );
                }
                rows.errors
                    .iter_mut()
                    .chain(&mut rows.sensitivities)
                    .for_each(Vec::clear);
            }
        }
        Ok(())
    }

    fn gram(&self, theta: &[f64], columns: usize) -> Result<Matrix> {
        let size = columns + self.rating_squares.len();
        let mut gram = Matrix::zeros(size, size);
        self.for_chunks(theta, columns, |chunk| add_products(&mut gram, chunk, 0))?;
        gram.fill_lower_triangle_with_upper_triangle();
        Ok(gram)
    }

    /// ln det Σ e eᵀ.
    fn loss(&self, squares: &Matrix) -> f64 {
        if squares.iter().all(|value| value.is_finite()) {
            floored(squares.clone(), &self.rating_squares).ln_determinant()
        } else {
            f64::INFINITY
        }
    }

    /// As [`Self::linearise`], with the Hessian of the state `before` brought up to date by the rule of Broyden,
    /// Fletcher, Goldfarb and Shanno.
    fn update(
        &self,
        theta: Vec<f64>,
        squares: Matrix,
        before: Solution,
        descent_before: &[f64],
    ) -> Result<(Solution, Vec<f64>)> {
        let weight = floored(squares.clone(), &self.rating_squares).inverse();
        let mut descent = vec![0.0; theta.len()];
        for song in self.songs {
            self.cancel.check()?;
            self.predictor
                .add_descent(&theta, song, &weight, &mut descent);
        }
        let step = DVector::from_column_slice(&theta) - DVector::from_vec(before.theta);
        let seen =
            DVector::from_column_slice(descent_before) - DVector::from_column_slice(&descent);
        let (expected, mut hessian) = (&before.hessian * &step, before.hessian);
        if seen.dot(&step) > 0.0 && expected.dot(&step) > 0.0 {
            hessian.ger(1.0 / seen.dot(&step), &seen, &seen, 1.0);
            hessian.ger(-1.0 / expected.dot(&step), &expected, &expected, 1.0);
        }
        Ok((
            Solution {
                theta,
                squares,
                hessian,
                converged: false,
            },
            descent,
        ))
    }

    /// The state at `theta`, whose Σ e eᵀ is `squares`, and the direction of descent Σ ψ (Σ e eᵀ)⁻¹ e.
    fn linearise(&self, theta: Vec<f64>, squares: Matrix) -> Result<(Solution, Vec<f64>)> {
        let (noise, count) = (floored(squares.clone(), &self.rating_squares), theta.len());
        // `(place, output)` of each column of a chunk, with the errors in the place after the parameters.
        let errors = (0..squares.nrows()).map(|output| (count, output));
        let places: Vec<(usize, usize)> = self.columns.iter().copied().chain(errors).collect();
        let mut weighted = Matrix::zeros(count + 1, count + 1);
        if self.columns.len() > count {
            // Where parameters reach every output, whitening first divides the products by the number of outputs.
            let (roots, mut whitened) = (noise.inverse_roots(), vec![Vec::new(); count + 1]);
            self.for_chunks(&theta, self.columns.len(), |chunk| {
                for root in &roots {
                    for column in &mut whitened {
                        column.clear();
                        column.resize(chunk[0].len(), 0.0);
                    }
                    for (&(place, output), column) in places.iter().zip(chunk) {
                        if root[output] != 0.0 {
                            add_scaled(&mut whitened[place], root[output], column);
                        }
                    }
                    add_products(
                        &mut weighted,
                        &whitened.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                        0,
                    );
                }
            })?;
            weighted.fill_lower_triangle_with_upper_triangle();
        } else {
            let (gram, weight) = (self.gram(&theta, self.columns.len())?, noise.inverse());
            for (j, &(b, output_b)) in places.iter().enumerate() {
                for (i, &(a, output_a)) in places.iter().enumerate() {
                    weighted[(a, b)] += weight[(output_a, output_b)] * gram[(i, j)];
                }
            }
        }
        let descent = column(&weighted, count)[..count].to_vec();
        Ok((
            Solution {
                theta,
                squares,
                hessian: weighted.resize(count, count, 0.0),
                converged: false,
            },
            descent,
        ))
    }
}

fn damped_step(hessian: &Matrix, descent: &[f64], damping: f64) -> Vec<f64> {
    let mut damped = hessian.clone();
    for i in 0..descent.len() {
        damped[(i, i)] *= 1.0 + damping;
    }
    Cholesky::new(damped).solve(descent)
}

/// Refines `start`, whose predictor must be stable. Gains are counted in −2·ln likelihood. Unless the caller
/// `wants_hessian`, that of the solution is only approximate.
pub fn minimise(
    predictor: &dyn Predictor,
    songs: &[RatedSignals],
    start: Vec<f64>,
    wants_hessian: bool,
    cancel: &Cancel,
) -> Result<Solution> {
    let outputs = songs[0].outputs.len();
    let squares_of = |output: usize| {
        songs
            .iter()
            .flat_map(|rated| {
                rated
                    .song
                    .used()
                    .map(move |row| rated.outputs[output][row].powi(2))
            })
            .sum()
    };
    let rating_squares = (0..outputs).map(squares_of).collect();
    let problem = Problem {
        predictor,
        songs,
        columns: predictor.sensitivities(),
        rating_squares,
        cancel,
    };
    let rows = songs
        .iter()
        .map(|rated| rated.song.rows_after(predictor.skip()))
        .sum::<usize>() as f64;
    let squares = problem.gram(&start, 0)?;
    let (mut solution, mut descent) = problem.linearise(start, squares)?;
    let (mut damping, mut iterations, mut is_updated) = (FIRST_DAMPING, 0, false);
    while iterations < MAX_ITERATIONS {
        let loss = problem.loss(&solution.squares);
        let step = damped_step(&solution.hessian, &descent, damping);
        let promised = rows * dot(&step, &descent);
        if promised < TOLERANCE || promised.is_nan() || damping > MAX_DAMPING {
            // Damping shrinks any step, so what counts is what a full one would still promise.
            let remaining = rows * dot(&damped_step(&solution.hessian, &descent, 0.0), &descent);
            let is_near = remaining < 10.0 * TOLERANCE;
            if is_updated && (wants_hessian || !is_near) {
                (solution, descent) = problem.linearise(solution.theta, solution.squares)?;
                is_updated = false;
                continue;
            }
            let is_spent = damping <= LIGHT_DAMPING || damping > HEAVY_DAMPING;
            if is_spent || is_near || remaining.is_nan() {
                let is_exact = loss < problem.loss(&Matrix::zeros(outputs, outputs)) + 1.0;
                return Ok(Solution {
                    converged: remaining < 1.0 || is_exact,
                    ..solution
                });
            }
        }
        let mut theta = solution.theta.clone();
        add_scaled(&mut theta, 1.0, &step);
        let squares = predictor
            .is_stable(&theta)
            .then(|| problem.gram(&theta, 0))
            .transpose()?;
        let gain = squares
            .as_ref()
            .map_or(0.0, |squares| rows * (loss - problem.loss(squares)));
        let Some(squares) = squares.filter(|_| gain > 0.0) else {
            if std::mem::take(&mut is_updated) {
                (solution, descent) = problem.linearise(solution.theta, solution.squares)?;
            } else {
                damping *= damping_factor(None);
            }
            continue;
        };
        damping = (damping * damping_factor(Some(gain / promised))).max(MIN_DAMPING);
        iterations += 1;
        is_updated = gain > TRUSTED * promised && iterations < MAX_ITERATIONS;
        (solution, descent) = match is_updated {
            true => problem.update(theta, squares, solution, &descent)?,
            false => problem.linearise(theta, squares)?,
        };
        if gain < TOLERANCE && damping <= LIGHT_DAMPING && !is_updated {
            return Ok(Solution {
                converged: true,
                ..solution
            });
        }
    }
    Ok(solution)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Family, Fitted, Link, Scaling, Structure};
    use crate::series::stats::gaussian;
    use crate::series::{Music, Recording};

    fn check_gradients(structure: Structure) {
        let (mut rng, names) = (fastrand::Rng::with_seed(5), structure.input_names());
        let mut noise = |rows: usize| (0..rows).map(|_| gaussian(&mut rng)).collect::<Vec<_>>();
        let mut outputs = vec![noise(70), noise(70)];
        outputs[0][30..34].fill(f64::NAN);
        let song = Recording::new("song", Music::new(70, vec![noise(70), noise(70)]), outputs);
        let scaling = Scaling {
            input_means: vec![0.0; 2],
            input_sds: vec![1.0; 2],
            output_means: vec![0.0; 2],
            bounds: None,
        };
        let theta = noise(structure.parameters())
            .iter()
            .map(|value| 0.15 * value)
            .collect();
        let model = Fitted::new(&structure, &names, 1.0, scaling, theta).unwrap();
        let Some(predictor) = model.predictor() else {
            return;
        };
        let signals = RatedSignals::new(
            &song,
            &model.sources,
            model.structure.centre,
            &model.scaling,
            1.0,
        );
        let columns = predictor.sensitivities();
        let predict = |parameter: usize, step: f64| {
            let (mut rows, mut theta) = (Rows::new(2, columns.len()), model.theta.clone());
            theta[parameter] += step;
            predictor.predict(&theta, &signals, &mut rows);
            rows
        };
        let exact = predict(0, 0.0);
        let weight = Matrix::from_row_slice(2, 2, &[1.3, -0.4, -0.4, 0.7]);
        let mut descent = vec![0.0; model.theta.len()];
        predictor.add_descent(&model.theta, &signals, &weight, &mut descent);
        let weighted = weighted_errors(&exact.errors, &weight);
        for (&(parameter, output), psi) in columns.iter().zip(&exact.sensitivities) {
            descent[parameter] -= dot(psi, &weighted[output]);
        }
        assert!(
            descent.iter().all(|left| left.abs() < 1e-9),
            "{:?}: {descent:?}",
            model.structure.spec
        );
        for (parameter, output) in
            (0..model.theta.len()).flat_map(|parameter| [(parameter, 0), (parameter, 1)])
        {
            let [above, below] =
                [1e-6, -1e-6].map(|step| predict(parameter, step).errors.swap_remove(output));
            let column = columns
                .iter()
                .position(|column| *column == (parameter, output));
            for row in 0..above.len() {
                let analytic = column.map_or(0.0, |column| exact.sensitivities[column][row]);
                let numeric = (below[row] - above[row]) / 2e-6;
                assert!(
                    (analytic - numeric).abs() < 1e-6,
                    "{:?}, parameter {parameter}, row {row}",
                    model.structure.spec
                );
            }
        }
    }

    #[test]
    fn every_family_s_gradients_match_finite_differences() {
        for family in Family::ALL {
            for order in 1..=5 {
                let mut structure = Structure::new(family, &["a".to_owned(), "b".to_owned()], 2);
                let orders = structure
                    .keys()
                    .into_iter()
                    .filter(|(_, value)| value.is_integer());
                structure
                    .set_keys(&orders.map(|(key, _)| (key, order.into())).collect())
                    .unwrap();
                structure.inputs[0].links.fill(Link {
                    on: true,
                    nb: 1,
                    nk: 0,
                });
                structure.inputs[1].links.fill(Link {
                    on: true,
                    nb: family.traits().max_nb.min(2),
                    nk: 3,
                });
                check_gradients(structure);
            }
        }
    }
}
