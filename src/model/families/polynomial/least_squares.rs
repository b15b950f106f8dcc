//! ARX from its Gram matrix. Minimising det Λ is least squares when all outputs have the same regressors,
//! and iterated generalised least squares when they do not.

use indexmap::IndexSet;

use super::form::{Kind, Polynomial};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::folded::{Column, FoldedGram, Preparation, Training};
use crate::model::inputs::{Centre, Source};
use crate::model::linear::{Solution, floored};
use crate::series::linalg::{Cholesky, Matrix, add_scaled, column, dot};

/// Far more than a fit that converges needs.
const MAX_ITERATIONS: usize = 100;
/// A change in ln det Λ that is only rounding.
const TOLERANCE: f64 = 1e-11;
/// Noise-free data stops without settling, at an error below this share of the ratings' squares.
const EXACT: f64 = 1e-8;
/// Weights within about a tenth of each other share one factorised Hessian, whose cost grows with the outputs cubed.
const SAME_WEIGHT: f64 = 0.01;

#[derive(Debug, Clone, Copy)]
struct Regressor {
    output: usize,
    column: usize,
    is_input: bool,
}

pub(super) struct LeastSquares {
    /// The first columns are the outputs themselves.
    gram: FoldedGram,
    columns: usize,
    /// One per coefficient.
    regressors: Vec<Regressor>,
    outputs: usize,
    ridge: f64,
}

impl LeastSquares {
    /// `form` must have only A and B.
    pub fn new(
        form: &Polynomial,
        ridge: f64,
        sources: &[Source],
        centre: Centre,
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut columns: IndexSet<Column> = (0..form.outputs)
            .map(|output| Column::Output { output, lag: 0 })
            .collect();
        let mut regressors = Vec::new();
        for c in &form.coefficients {
            let (column, is_input) = match c.kind {
                Kind::Input(input) => (
                    Column::Input {
                        source: sources[input],
                        lag: c.lag,
                    },
                    true,
                ),
                Kind::Rating(output) => (Column::Output { output, lag: c.lag }, false),
                Kind::Response | Kind::Innovation | Kind::Disturbance => {
                    unreachable!("ARX has only A and B")
                }
            };
            regressors.push(Regressor {
                output: c.output,
                column: columns.insert_full(column).0,
                is_input,
            });
        }
        let columns: Vec<Column> = columns.into_iter().collect();
        let gram = data.gram(&columns, centre, form.skip, cancel)?;
        Ok(Self {
            gram,
            columns: columns.len(),
            regressors,
            outputs: form.outputs,
            ridge,
        })
    }

    pub fn solve(&self, training: Training, cancel: &Cancel) -> Result<Solution> {
        let gram = self
            .gram
            .of(training)
            .select(&(0..self.columns).collect::<Vec<_>>());
        let rating_squares: Vec<f64> = (0..self.outputs)
            .map(|output| gram[(output, output)])
            .collect();
        let of_output = |output| {
            self.regressors
                .iter()
                .copied()
                .filter(move |regressor| regressor.output == output)
        };
        let is_as_first = |output| {
            of_output(output)
                .map(|r| r.column)
                .eq(of_output(0).map(|r| r.column))
        };

        let (mut theta, mut shared) = (Vec::new(), None);
        for output in 0..self.outputs {
            let own: Vec<Regressor> = of_output(output).collect();
            let factorise = || Cholesky::new(self.normal_matrix(&gram, &own, |_, _| 1.0));
            let separate = (!is_as_first(output)).then(factorise);
            let factor = separate
                .as_ref()
                .unwrap_or_else(|| shared.get_or_insert_with(factorise));
            theta.extend(
                factor.solve(
                    &own.iter()
                        .map(|r| gram[(r.column, output)])
                        .collect::<Vec<_>>(),
                ),
            );
        }
        let is_ordinary = (0..self.outputs).all(is_as_first);
        let (mut last_loss, mut iterations) = (f64::INFINITY, 0);
        // The weight under which the Hessian was last factorised, with its inverse and that factor.
        let mut known: Option<(Matrix, Matrix, Cholesky)> = None;
        loop {
            let (squares, with_errors) = self.error_products(&gram, &theta);
            let noise = floored(squares.clone(), &rating_squares);
            let (weight, loss) = (noise.inverse(), noise.ln_determinant());
            let hessian = || self.normal_matrix(&gram, &self.regressors, |a, b| weight[(a, b)]);
            let converged = is_ordinary || (last_loss - loss).abs() < TOLERANCE;
            if converged || iterations == MAX_ITERATIONS {
                let is_exact =
                    (0..self.outputs).any(|o| squares[(o, o)] < EXACT * rating_squares[o]);
                return Ok(Solution {
                    theta,
                    squares,
                    hessian: if training.is_everything() {
                        hessian()
                    } else {
                        Matrix::default()
                    },
                    converged: converged || is_exact,
                });
            }
            cancel.check()?;
            // Σ (λ + 1/λ − 2) over the eigenvalues λ of the one weight against the other.
            known.take_if(|(before, inverse, _)| {
                let distance =
                    before.dot(&squares) + weight.dot(inverse) - 2.0 * self.outputs as f64;
                !(0.0..SAME_WEIGHT).contains(&distance.abs())
            });
            let (.., factor) = known
                .get_or_insert_with(|| (weight.clone(), squares.clone(), Cholesky::new(hessian())));
            let weighted = with_errors * &weight;
            let descent = Vec::from_iter(
                self.regressors
                    .iter()
                    .map(|r| weighted[(r.column, r.output)]),
            );
            add_scaled(&mut theta, 1.0, &factor.solve(&descent));
            (last_loss, iterations) = (loss, iterations + 1);
        }
    }

    /// The ridge is in proportion to each input's own sum of squares, which is what standardising it does.
    fn normal_matrix(
        &self,
        gram: &Matrix,
        regressors: &[Regressor],
        weight: impl Fn(usize, usize) -> f64,
    ) -> Matrix {
        Matrix::from_fn(regressors.len(), regressors.len(), |i, j| {
            let (a, b) = (regressors[i], regressors[j]);
            let penalty = if a.is_input && a.column == b.column {
                1.0 + self.ridge
            } else {
                1.0
            };
            weight(a.output, b.output) * gram[(a.column, b.column)] * penalty
        })
    }

    /// Σ e eᵀ, and each column's product with each error less the pull of the ridge. An error is a combination of
    /// the columns.
    fn error_products(&self, gram: &Matrix, theta: &[f64]) -> (Matrix, Matrix) {
        let mut errors = Matrix::identity(self.columns, self.outputs);
        for (regressor, value) in self.regressors.iter().zip(theta) {
            errors[(regressor.column, regressor.output)] -= value;
        }
        let mut projected = Matrix::from_fn(self.columns, self.outputs, |c, o| {
            dot(column(&errors, o), column(gram, c))
        });
        let product =
            |a: usize, b: usize| dot(column(&errors, a.min(b)), column(&projected, a.max(b)));
        let squares = Matrix::from_fn(self.outputs, self.outputs, |a, b| {
            if a == b {
                product(a, a).max(0.0)
            } else {
                product(a, b)
            }
        });
        for (r, value) in self
            .regressors
            .iter()
            .zip(theta)
            .filter(|(r, _)| r.is_input)
        {
            projected[(r.column, r.output)] -= self.ridge * gram[(r.column, r.column)] * value;
        }
        (squares, projected)
    }
}
