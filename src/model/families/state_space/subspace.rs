//! A first state-space estimate without iteration, by predictor-based subspace identification.
//!
//! A long ARX model predicts the next rows from the past; the few directions that carry those predictions
//! are the states; regressions on the states give the matrices. All of it follows from cross-products.

use nalgebra::SymmetricEigen;

use super::form::{Innovations, Matrices};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::bounds::Scaling;
use crate::model::family::{Estimate, Estimator, Tuned};
use crate::model::folded::{Column, FoldedGram, Preparation, Training};
use crate::model::inputs::{Centre, Source};
use crate::model::linear::{System, minimise};
use crate::model::signals::RatedSignals;
use crate::series::linalg::{Cholesky, Matrix, column};
use crate::series::stats::finite;

/// The horizon is up to this many rows longer than the order needs, or long enough to show this many singular
/// values, as long as there are this many rows for each regressor. Tuned on simulated systems and DaISy's furnaces.
const EXTRA_HORIZON: usize = 3;
const MIN_SINGULAR_VALUES: usize = 6;
const ROWS_PER_REGRESSOR: usize = 3;
/// Just enough to share the weight among collinear lags.
const RIDGE: f64 = 1e-8;

pub(super) struct Subspace {
    form: Innovations,
    sources: Vec<Source>,
    centre: Centre,
    /// Rows of the past that predict the future.
    horizon: usize,
    /// Of the outputs and then the inputs, at each lag from 0 to the horizon.
    gram: FoldedGram,
}

pub(super) struct Decomposition {
    gram: Matrix,
    /// In falling order.
    pub singular_values: Vec<f64>,
    /// The state that each belongs to.
    states: Combinations,
}

/// Signals as combinations of the columns, one per matrix column.
type Combinations = Matrix;

/// The weights of `regressors` for each of `targets`, one target per row.
fn regress(gram: &Matrix, targets: &Combinations, regressors: &Combinations) -> Matrix {
    let projected = (gram * regressors).transpose();
    solve_each(&projected * regressors, &(projected * targets))
}

fn solve_each(normal: Matrix, right: &Matrix) -> Matrix {
    let factor = Cholesky::new(normal);
    Matrix::from_row_iterator(
        right.ncols(),
        right.nrows(),
        (0..right.ncols()).flat_map(|target| factor.solve(column(right, target))),
    )
}

fn beside(parts: &[&Combinations]) -> Combinations {
    Matrix::from_iterator(
        parts[0].nrows(),
        parts.iter().map(|part| part.ncols()).sum(),
        parts.iter().flat_map(|part| part.iter().copied()),
    )
}

impl Subspace {
    pub fn new(
        form: Innovations,
        sources: &[Source],
        centre: Centre,
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let shortest = form.order.div_ceil(form.outputs);
        let longest = (shortest + EXTRA_HORIZON).max(MIN_SINGULAR_VALUES.div_ceil(form.outputs));
        let extra_delay = form
            .delays
            .iter()
            .map(|delay| delay.saturating_sub(1))
            .max()
            .unwrap_or(0);
        let is_affordable = |&horizon: &usize| {
            ROWS_PER_REGRESSOR * horizon * (form.outputs + sources.len())
                <= data.rows_after(horizon + extra_delay)
        };
        let horizon = (shortest..=longest)
            .rfind(is_affordable)
            .unwrap_or(shortest);
        let at_lag = |lag: usize| {
            let inputs = sources
                .iter()
                .zip(&form.delays)
                .map(move |(&source, delay)| Column::Input {
                    source,
                    lag: lag + delay.saturating_sub(1),
                });
            (0..form.outputs)
                .map(move |output| Column::Output { output, lag })
                .chain(inputs)
        };
        let columns: Vec<Column> = (0..=horizon).flat_map(at_lag).collect();
        let gram = data.gram(&columns, centre, horizon + extra_delay, cancel)?;
        Ok(Self {
            form,
            sources: sources.to_vec(),
            centre,
            horizon,
            gram,
        })
    }

    fn width(&self) -> usize {
        self.form.outputs + self.form.delays.len()
    }

    fn direct(&self) -> Vec<usize> {
        (0..self.form.delays.len())
            .filter(|&input| self.form.delays[input] == 0)
            .map(|input| self.form.outputs + input)
            .collect()
    }

    pub fn decompose(&self, training: Training) -> Result<Decomposition> {
        let (outputs, width) = (self.form.outputs, self.width());
        let (size, past) = ((self.horizon + 1) * width, self.horizon * width);
        let gram = self.gram.of(training);
        let regressors: Vec<usize> = (width..size).chain(self.direct()).collect();
        let mut normal = gram.select(&regressors);
        for i in 0..regressors.len() {
            normal[(i, i)] *= 1.0 + RIDGE;
        }
        let weights = solve_each(
            normal,
            &Matrix::from_fn(regressors.len(), outputs, |i, output| {
                gram.at(regressors[i], output)
            }),
        );

        // What the past alone says of each output, 0 to horizon − 1 rows ahead, in that output's own deviations.
        let mut futures = Matrix::zeros(size, self.horizon * outputs);
        for (ahead, output) in
            (0..self.horizon).flat_map(|ahead| (0..outputs).map(move |output| (ahead, output)))
        {
            let scale = finite(1.0 / gram.at(output, output).sqrt()).unwrap_or(0.0);
            for i in ahead * width..past {
                futures[(width + i - ahead * width, ahead * outputs + output)] =
                    scale * weights[(output, i)]
            }
        }
        let gram = gram.select(&(0..size).collect::<Vec<_>>());
        let covariance = futures.transpose() * (&gram * &futures);
        let Some(eigen) = SymmetricEigen::try_new(covariance, f64::EPSILON, 10_000) else {
            fail!("the subspace estimate failed on these data")
        };
        let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let singular_values = order
            .iter()
            .map(|&i| eigen.eigenvalues[i].max(0.0).sqrt())
            .collect();
        Ok(Decomposition {
            gram,
            singular_values,
            states: futures * eigen.eigenvectors.select_columns(&order),
        })
    }

    fn start(&self, training: Training) -> Result<Vec<f64>> {
        let (n, p, m, width) = (
            self.form.order,
            self.form.outputs,
            self.form.delays.len(),
            self.width(),
        );
        let Decomposition { gram, states, .. } = self.decompose(training)?;
        let size = gram.nrows();
        let states = states.columns(0, n).into_owned();
        let next_states = states
            .clone()
            .remove_rows(0, width)
            .resize_vertically(size, 0.0);
        let pick = |columns: &[usize]| {
            Matrix::from_fn(size, columns.len(), |row, j| f64::from(row == columns[j]))
        };
        let (outputs, inputs) = (
            pick(&(0..p).collect::<Vec<_>>()),
            pick(&(p..width).collect::<Vec<_>>()),
        );

        let seen = beside(&[&states, &pick(&self.direct())]);
        let output_weights = regress(&gram, &outputs, &seen);
        let innovations = outputs - seen * output_weights.transpose();
        let state_weights = regress(
            &gram,
            &next_states,
            &beside(&[&states, &inputs, &innovations]),
        );
        let mut d = Matrix::zeros(p, m);
        for (j, column) in self.direct().iter().enumerate() {
            d.set_column(column - p, &output_weights.column(n + j));
        }
        let [a, b, k] = [(0, n), (n, m), (n + m, p)]
            .map(|(first, count)| state_weights.columns(first, count).into_owned());
        Ok(self.form.theta(Matrices {
            system: System {
                a,
                b,
                c: output_weights.columns(0, n).into_owned(),
                d,
            },
            k,
        }))
    }
}

impl Estimator for Subspace {
    fn estimate(
        &self,
        training: Training,
        scaling: Scaling,
        _: &[Tuned],
        cancel: &Cancel,
    ) -> Result<Estimate> {
        let songs: Vec<RatedSignals> = training
            .songs()
            .map(|song| {
                RatedSignals::new(song, &self.sources, self.centre, &scaling, training.rate())
            })
            .collect();
        let solution = minimise(
            &self.form,
            &songs,
            self.start(training)?,
            training.is_everything(),
            cancel,
        )?;
        Ok(Estimate::by_prediction_error(solution, scaling))
    }
}
