//! The prediction-error method: minimises det Λ of the one-step errors by Levenberg-Marquardt steps.

use super::signals::Signals;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::linalg::{Factor, Matrix, add_products, add_scaled, column, dot};

const MOST_ITERATIONS: usize = 200;
/// A step that gains less than this in −2·ln likelihood moves no parameter by 3% of its deviation.
const TOLERANCE: f64 = 1e-3;
const CHUNK_ROWS: usize = 256;

/// One-step errors by output, and their sensitivities if those columns are there, for the rows that are predicted.
pub(super) struct Rows {
    pub errors: Vec<Vec<f64>>,
    pub sensitivities: Vec<Vec<f64>>,
}

impl Rows {
    pub fn new(outputs: usize, sensitivities: usize) -> Self {
        Self { errors: vec![Vec::new(); outputs], sensitivities: vec![Vec::new(); sensitivities] }
    }

    pub fn clear(&mut self) {
        self.errors.iter_mut().chain(&mut self.sensitivities).for_each(Vec::clear);
    }
}

pub(super) trait Predictor: Sync {
    /// Rows at the start of each segment that are not predicted.
    fn skip(&self) -> usize;
    /// `(parameter, output)` of each sensitivity ψ = −∂e/∂θ that is not always 0.
    fn sensitivities(&self) -> Vec<(usize, usize)>;
    /// Whether the predictor forgets its start.
    fn is_stable(&self, theta: &[f64]) -> bool;
    /// Appends one song to `rows`.
    fn predict(&self, theta: &[f64], signals: &Signals, rows: &mut Rows);
}

/// Σ e eᵀ with a floor, so that an output that is fitted exactly or repeats another still has a finite weight.
pub(super) fn floored(mut squares: Matrix, rating_squares: &[f64]) -> Factor {
    for (output, rating) in rating_squares.iter().enumerate() {
        squares[(output, output)] = squares[(output, output)].max(0.0) * (1.0 + 1e-9) + 1e-15 * rating + 1e-200;
    }
    Factor::new(squares)
}

pub(super) struct Solution {
    pub theta: Vec<f64>,
    /// Σ e eᵀ.
    pub squares: Matrix,
    /// Σ ψ (Σ e eᵀ)⁻¹ ψᵀ.
    pub curvature: Matrix,
    pub converged: bool,
}

struct Problem<'a> {
    predictor: &'a dyn Predictor,
    songs: &'a [Signals<'a>],
    columns: Vec<(usize, usize)>,
    rating_squares: Vec<f64>,
    cancel: &'a Cancel,
}

impl Problem<'_> {
    /// Visits all rows in chunks that fit the cache: the first `columns` sensitivities, followed by the errors.
    fn for_chunks(&self, theta: &[f64], columns: usize, mut visit: impl FnMut(&[&[f64]])) -> Result<()> {
        let mut rows = Rows::new(self.rating_squares.len(), columns);
        for (song, signals) in self.songs.iter().enumerate() {
            self.predictor.predict(theta, signals, &mut rows);
            let count = rows.errors[0].len();
            if 2 * count >= CHUNK_ROWS || song + 1 == self.songs.len() {
                for start in (0..count).step_by(CHUNK_ROWS) {
                    self.cancel.check()?;
                    let all = rows.sensitivities.iter().chain(&rows.errors);
                    visit(&all.map(|column| &column[start..count.min(start + CHUNK_ROWS)]).collect::<Vec<_>>());
                }
                rows.clear();
            }
        }
        Ok(())
    }

    fn products(&self, theta: &[f64], columns: usize) -> Result<Matrix> {
        let size = columns + self.rating_squares.len();
        let mut products = Matrix::zeros(size, size);
        self.for_chunks(theta, columns, |chunk| add_products(&mut products, chunk, 0))?;
        products.fill_lower_triangle_with_upper_triangle();
        Ok(products)
    }

    fn loss(&self, squares: Matrix) -> f64 {
        if squares.iter().all(|value| value.is_finite()) {
            floored(squares, &self.rating_squares).ln_determinant()
        } else {
            f64::INFINITY
        }
    }

    /// The state at `theta`, whose Σ e eᵀ is `squares`, and the direction of descent Σ ψ (Σ e eᵀ)⁻¹ e.
    fn linearise(&self, theta: Vec<f64>, squares: Matrix) -> Result<(Solution, Vec<f64>)> {
        let (factor, count) = (floored(squares.clone(), &self.rating_squares), theta.len());
        // `(place, output)` of each column of a chunk, with the errors in the place after the parameters.
        let errors = (0..squares.nrows()).map(|output| (count, output));
        let places: Vec<(usize, usize)> = self.columns.iter().copied().chain(errors).collect();
        let mut weighted = Matrix::zeros(count + 1, count + 1);
        if self.columns.len() > count {
            // Where parameters reach every output, whitening first divides the products by the number of outputs.
            let (roots, mut whitened) = (factor.inverse_roots(), vec![Vec::new(); count + 1]);
            self.for_chunks(&theta, self.columns.len(), |chunk| {
                for root in &roots {
                    for column in &mut whitened {
                        column.clear();
                        column.resize(chunk[0].len(), 0.0);
                    }
                    let reached = places.iter().zip(chunk).filter(|((_, output), _)| root[*output] != 0.0);
                    reached
                        .for_each(|(&(place, output), column)| add_scaled(&mut whitened[place], root[output], column));
                    add_products(&mut weighted, &whitened.iter().map(Vec::as_slice).collect::<Vec<_>>(), 0);
                }
            })?;
            weighted.fill_lower_triangle_with_upper_triangle();
        } else {
            let (products, weight) = (self.products(&theta, self.columns.len())?, factor.inverse());
            for (j, &(b, output_b)) in places.iter().enumerate() {
                for (i, &(a, output_a)) in places.iter().enumerate() {
                    weighted[(a, b)] += weight[(output_a, output_b)] * products[(i, j)];
                }
            }
        }
        let descent = column(&weighted, count)[..count].to_vec();
        Ok((Solution { theta, squares, curvature: weighted.resize(count, count, 0.0), converged: false }, descent))
    }
}

/// Refines `start`, whose predictor must be stable.
pub(super) fn minimise(
    predictor: &dyn Predictor,
    songs: &[Signals],
    outputs: usize,
    start: Vec<f64>,
    cancel: &Cancel,
) -> Result<Solution> {
    let squares_of =
        |output| songs.iter().flat_map(|song| song.song.used().map(move |row| song.output(output)[row].powi(2))).sum();
    let rating_squares = (0..outputs).map(squares_of).collect();
    let problem = Problem { predictor, songs, columns: predictor.sensitivities(), rating_squares, cancel };
    let rows = songs.iter().map(|song| song.song.rows_after(predictor.skip())).sum::<usize>() as f64;
    let squares = problem.products(&start, 0)?;
    let (mut solution, mut descent) = problem.linearise(start, squares)?;
    let mut damping = 1e-4;
    for _ in 0..MOST_ITERATIONS {
        let loss = problem.loss(solution.squares.clone());
        let (theta, squares, gain) = loop {
            let mut damped = solution.curvature.clone();
            (0..descent.len()).for_each(|i| damped[(i, i)] *= 1.0 + damping);
            let step = Factor::new(damped).solve(&descent);
            let promised = rows * dot(&step, &descent);
            if promised < TOLERANCE || promised.is_nan() || damping > 1e8 {
                // Heavy damping shrinks any step, so what counts then is what a full one would still promise.
                let full = rows * dot(&Factor::new(solution.curvature.clone()).solve(&descent), &descent);
                if damping <= 1e-8 || damping > 1e-3 || full < 10.0 * TOLERANCE || full.is_nan() {
                    return Ok(Solution {
                        converged: full < 1.0 || loss < problem.loss(Matrix::zeros(outputs, outputs)) + 1.0,
                        ..solution
                    });
                }
            }
            let theta: Vec<f64> = solution.theta.iter().zip(&step).map(|(value, step)| value + step).collect();
            let squares = predictor.is_stable(&theta).then(|| problem.products(&theta, 0)).transpose()?;
            let gain = squares.clone().map_or(0.0, |squares| rows * (loss - problem.loss(squares)));
            if let Some(squares) = squares.filter(|_| gain > 0.0) {
                let change = match gain / promised {
                    0.5.. => 0.1,
                    0.1.. => 1.0,
                    _ => 3.0,
                };
                damping = (damping * change).max(1e-9);
                break (theta, squares, gain);
            }
            damping *= 8.0;
        };
        (solution, descent) = problem.linearise(theta, squares)?;
        if gain < TOLERANCE && damping <= 1e-8 {
            return Ok(Solution { converged: true, ..solution });
        }
    }
    Ok(solution)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::polynomial::Polynomial;
    use crate::model::state_space::StateSpace;
    use crate::model::{Family, Scaling, Source, Structure, Transform};
    use crate::series::Recording;
    use crate::series::stats::gaussian;

    fn check_gradients(structure: &Structure, predictor: &dyn Predictor) {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut noise = |rows: usize| (0..rows).map(|_| gaussian(&mut rng)).collect::<Vec<_>>();
        let mut outputs = vec![noise(70), noise(70)];
        outputs[0][30..34].fill(f64::NAN);
        let song = Recording::new("song", 70, vec![noise(70), noise(70)], outputs);
        let sources = [0, 1].map(|input| Some(Source { input, transform: Transform::None }));
        let scaling =
            Scaling { input_means: vec![0.0; 2], input_sds: vec![1.0; 2], output_means: vec![0.0; 2], bounds: None };
        let signals = Signals::of_music(&song, &sources, structure, &scaling, 1.0).with_ratings(structure);
        let theta: Vec<f64> = noise(structure.parameters()).iter().map(|value| 0.15 * value).collect();
        let columns = predictor.sensitivities();
        let predict = |theta: &[f64]| {
            let mut rows = Rows::new(2, columns.len());
            predictor.predict(theta, &signals, &mut rows);
            rows
        };
        let exact = predict(&theta);
        for (parameter, output) in (0..theta.len()).flat_map(|parameter| [(parameter, 0), (parameter, 1)]) {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = theta.clone();
                moved[parameter] += step;
                predict(&moved).errors.swap_remove(output)
            });
            let column = columns.iter().position(|column| *column == (parameter, output));
            for row in 0..above.len() {
                let analytic = column.map_or(0.0, |column| exact.sensitivities[column][row]);
                let numeric = (below[row] - above[row]) / 2e-6;
                assert!((analytic - numeric).abs() < 1e-6, "{:?}, parameter {parameter}, row {row}", structure.family);
            }
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        for family in [Family::Arx, Family::Armax, Family::Oe, Family::Bj, Family::Schubert] {
            let mut structure = Structure { nc: 2, nd: 2, ..Structure::new(family, &["a", "b"], 2) };
            structure.inputs[1].links[0] = crate::model::Link { on: true, nb: 2, nk: 3 };
            check_gradients(&structure, &Polynomial::new(&structure));
        }
        for order in 1..=5 {
            let mut structure = Structure { order, ..Structure::new(Family::Ss, &["a", "b"], 2) };
            structure
                .inputs
                .iter_mut()
                .zip([0, 3])
                .for_each(|(input, nk)| input.links.iter_mut().for_each(|link| link.nk = nk));
            check_gradients(&structure, &StateSpace::new(&structure));
        }
    }
}
