//! ARX from cross-products. Minimising det Λ is least squares when all outputs have the same regressors,
//! and iterated generalised least squares when they do not.

use indexmap::IndexSet;

use super::moments::Products;
use super::pem::{Predictor, Solution, floored};
use super::polynomial::{Kind, Polynomial};
use super::{Bench, Centre, Column, Moments, Source};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::FoldSet;
use crate::series::linalg::{Factor, Matrix, dot};

const MOST_ITERATIONS: usize = 100;

pub(super) struct Arx {
    moments: Moments,
    /// `(output, column, is an input)` of each coefficient. The first columns are the outputs themselves.
    regressors: Vec<(usize, usize, bool)>,
    outputs: usize,
    columns: usize,
    ridge: f64,
}

impl Arx {
    /// `form` must have only A and B.
    pub fn new(
        bench: &Bench,
        form: &Polynomial,
        sources: &[Source],
        centre: Centre,
        ridge: f64,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut columns: IndexSet<Column> = (0..form.outputs).map(|output| Column::Output { output, lag: 0 }).collect();
        let mut regressors = Vec::new();
        for c in &form.coefficients {
            let column = match c.kind {
                Kind::Input(input) => Column::Input { source: sources[input], lag: c.lag },
                Kind::Rating(output) => Column::Output { output, lag: c.lag },
                _ => unreachable!("ARX has only A and B"),
            };
            regressors.push((c.output, columns.insert_full(column).0, matches!(c.kind, Kind::Input(_))));
        }
        let columns: Vec<Column> = columns.into_iter().collect();
        let moments = Moments::new(bench, &columns, centre, form.skip(), cancel)?;
        Ok(Self { moments, regressors, outputs: form.outputs, columns: columns.len(), ridge })
    }

    pub fn solve(&self, bench: &Bench, training: FoldSet, cancel: &Cancel) -> Result<Solution> {
        let products = self.moments.over(bench, training);
        let all = products.select(&(0..self.columns).collect::<Vec<_>>());
        let rating_squares: Vec<f64> = (0..self.outputs).map(|output| all[(output, output)]).collect();
        let of_output = |output| self.regressors.iter().filter(move |regressor| regressor.0 == output);
        let same_columns = |output| of_output(output).map(|r| r.1).eq(of_output(0).map(|r| r.1));

        let mut theta = Vec::new();
        let mut factor = None;
        for output in 0..self.outputs {
            let own: Vec<_> = of_output(output).copied().collect();
            let factorise = || Factor::new(self.normal_matrix(&products, &own, |_, _| 1.0));
            let separate = (!same_columns(output)).then(factorise);
            let factor = separate.as_ref().unwrap_or_else(|| factor.get_or_insert_with(factorise));
            theta.extend(factor.solve(&own.iter().map(|r| all[(r.1, output)]).collect::<Vec<_>>()));
        }
        let mut converged = (0..self.outputs).all(same_columns);
        let mut last_loss = f64::INFINITY;
        for iteration in 0.. {
            let squares = self.error_squares(&all, &theta);
            let noise = floored(squares.clone(), &rating_squares);
            let weight = noise.inverse();
            let curvature = self.normal_matrix(&products, &self.regressors, |a, b| weight[(a, b)]);
            converged |= (last_loss - noise.ln_determinant()).abs() < 1e-11;
            if converged || iteration == MOST_ITERATIONS {
                // Noise-free data stops at its rounding floor without settling.
                let is_exact = (0..self.outputs).any(|o| squares[(o, o)] < 1e-8 * rating_squares[o]);
                return Ok(Solution { theta, squares, curvature, converged: converged || is_exact });
            }
            cancel.check()?;
            last_loss = noise.ln_determinant();
            let weighted = |&(output, column, _): &(usize, usize, bool)| {
                (0..self.outputs).map(|o| weight[(output, o)] * all[(column, o)]).sum()
            };
            theta = Factor::new(curvature).solve(&self.regressors.iter().map(weighted).collect::<Vec<f64>>());
        }
        unreachable!("the last iteration returns")
    }

    /// The ridge is in proportion to each input's own sum of squares, which is what standardising it does.
    fn normal_matrix(
        &self,
        products: &Products,
        regressors: &[(usize, usize, bool)],
        weight: impl Fn(usize, usize) -> f64,
    ) -> Matrix {
        Matrix::from_fn(regressors.len(), regressors.len(), |i, j| {
            let ((output_a, a, is_input), (output_b, b, _)) = (regressors[i], regressors[j]);
            weight(output_a, output_b) * products.at(a, b) * if is_input && a == b { 1.0 + self.ridge } else { 1.0 }
        })
    }

    fn error_squares(&self, all: &Matrix, theta: &[f64]) -> Matrix {
        let mut errors: Vec<Vec<f64>> =
            (0..self.outputs).map(|output| (0..self.columns).map(|c| f64::from(c == output)).collect()).collect();
        self.regressors.iter().zip(theta).for_each(|(&(output, column, _), value)| errors[output][column] -= value);
        let times_all = |error: &Vec<f64>| {
            (0..self.columns).map(|c| dot(error, crate::series::linalg::column(all, c))).collect::<Vec<_>>()
        };
        let projected: Vec<Vec<f64>> = errors.iter().map(times_all).collect();
        let product = |a: usize, b: usize| dot(&errors[a.min(b)], &projected[a.max(b)]);
        Matrix::from_fn(self.outputs, self.outputs, |a, b| if a == b { product(a, a).max(0.0) } else { product(a, b) })
    }
}
