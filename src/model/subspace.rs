//! A first state-space estimate without iteration, by predictor-based subspace identification.
//!
//! A long ARX model predicts the next rows from the past; the few directions that carry those predictions
//! are the states; regressions on the states give the matrices. All of it follows from cross-products.

use nalgebra::SymmetricEigen;

use super::state_space::{Matrices, StateSpace};
use super::{Bench, Centre, Column, Family, Moments, Source, Structure, System};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::series::FoldSet;
use crate::series::linalg::{Factor, Matrix, column};

pub(super) struct Subspace {
    form: StateSpace,
    /// Rows of the past that predict the future.
    horizon: usize,
    /// Of the outputs and then the inputs, at each lag from 0 to the horizon.
    moments: Moments,
}

/// Signals as combinations of the columns, one per matrix column.
type Combinations = Matrix;

/// The weights of `regressors` for each of `targets`, one target per row.
fn regress(products: &Matrix, targets: &Combinations, regressors: &Combinations) -> Matrix {
    let projected = (products * regressors).transpose();
    solve_each(&projected * regressors, &(projected * targets))
}

fn solve_each(normal: Matrix, right: &Matrix) -> Matrix {
    let factor = Factor::new(normal);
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
    pub fn new(bench: &Bench, form: &StateSpace, sources: &[Source], centre: Centre, cancel: &Cancel) -> Result<Self> {
        let least = form.order.div_ceil(form.outputs);
        let extra_delay = form.delays.iter().map(|delay| delay.saturating_sub(1)).max().unwrap_or(0);
        let rows = |horizon| bench.data.rows_after(horizon + extra_delay);
        let is_affordable = |&horizon: &usize| 3 * horizon * (form.outputs + sources.len()) <= rows(horizon);
        let horizon = (least..=(least + 3).max(6_usize.div_ceil(form.outputs))).rfind(is_affordable).unwrap_or(least);
        let at_lag = |lag: usize| {
            let inputs = sources
                .iter()
                .zip(&form.delays)
                .map(move |(&source, delay)| Column::Input { source, lag: lag + delay.saturating_sub(1) });
            (0..form.outputs).map(move |output| Column::Output { output, lag }).chain(inputs)
        };
        let columns: Vec<Column> = (0..=horizon).flat_map(at_lag).collect();
        Ok(Self {
            form: form.clone(),
            horizon,
            moments: Moments::new(bench, &columns, centre, horizon + extra_delay, cancel)?,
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

    /// The cross-products, the singular values in falling order, and the state that each belongs to.
    fn decompose(&self, bench: &Bench, training: FoldSet) -> Result<(Matrix, Vec<f64>, Combinations)> {
        let (outputs, width) = (self.form.outputs, self.width());
        let (size, past) = ((self.horizon + 1) * width, self.horizon * width);
        let products = self.moments.over(bench, training);
        let regressors: Vec<usize> = (width..size).chain(self.direct()).collect();
        let mut normal = products.select(&regressors);
        (0..regressors.len()).for_each(|i| normal[(i, i)] *= 1.0 + 1e-8);
        let weights = solve_each(
            normal,
            &Matrix::from_fn(regressors.len(), outputs, |i, output| products.at(regressors[i], output)),
        );

        // What the past alone says of each output, 0 to horizon − 1 rows ahead, in that output's own deviations.
        let mut futures = Matrix::zeros(size, self.horizon * outputs);
        for (ahead, output) in (0..self.horizon).flat_map(|ahead| (0..outputs).map(move |output| (ahead, output))) {
            let scale = crate::series::stats::finite(1.0 / products.at(output, output).sqrt()).unwrap_or(0.0);
            (ahead * width..past).for_each(|i| {
                futures[(width + i - ahead * width, ahead * outputs + output)] = scale * weights[(output, i)]
            });
        }
        let products = products.select(&(0..size).collect::<Vec<_>>());
        let covariance = futures.transpose() * (&products * &futures);
        let Some(eigen) = SymmetricEigen::try_new(covariance, f64::EPSILON, 10_000) else {
            fail!("the subspace estimate failed on these data")
        };
        let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let values = order.iter().map(|&i| eigen.eigenvalues[i].max(0.0).sqrt()).collect();
        Ok((products, values, futures * eigen.eigenvectors.select_columns(&order)))
    }

    pub fn estimate(&self, bench: &Bench, training: FoldSet) -> Result<Vec<f64>> {
        let (n, p, m, width) = (self.form.order, self.form.outputs, self.form.delays.len(), self.width());
        let (products, _, states) = self.decompose(bench, training)?;
        let size = products.nrows();
        let states = states.columns(0, n).into_owned();
        let next_states = states.clone().remove_rows(0, width).resize_vertically(size, 0.0);
        let pick = |columns: &[usize]| Matrix::from_fn(size, columns.len(), |row, j| f64::from(row == columns[j]));
        let (outputs, inputs) = (pick(&(0..p).collect::<Vec<_>>()), pick(&(p..width).collect::<Vec<_>>()));

        let seen = beside(&[&states, &pick(&self.direct())]);
        let output_weights = regress(&products, &outputs, &seen);
        let innovations = outputs - seen * output_weights.transpose();
        let state_weights = regress(&products, &next_states, &beside(&[&states, &inputs, &innovations]));
        let mut d = Matrix::zeros(p, m);
        self.direct()
            .iter()
            .enumerate()
            .for_each(|(j, column)| d.set_column(column - p, &output_weights.column(n + j)));
        let [a, b, k] =
            [(0, n), (n, m), (n + m, p)].map(|(first, count)| state_weights.columns(first, count).into_owned());
        Ok(self
            .form
            .parameters(Matrices { system: System { a, b, c: output_weights.columns(0, n).into_owned(), d }, k }))
    }
}

/// The singular values by which a state-space order is chosen, for the inputs of any structure.
pub fn singular_values(bench: &Bench, structure: &Structure, cancel: &Cancel) -> Result<Vec<f64>> {
    let structure = structure.as_family(Family::Ss).trimmed();
    let sources = Source::resolve(&structure, &bench.data.inputs)?;
    let subspace = Subspace::new(bench, &StateSpace::new(&structure), &sources, structure.centre, cancel)?;
    Ok(subspace.decompose(bench, bench.folds.all())?.1)
}
