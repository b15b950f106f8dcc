//! A linear system as matrices: x[t+1] = A x[t] + B u[t], y[t] = C x[t] + D u[t]. Every family can be written so.

use nalgebra::{Complex, Schur};

use crate::series::filter::flush;
use crate::series::linalg::Matrix;

#[derive(Debug, Clone)]
pub struct System {
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub d: Matrix,
}

/// One term of to[t] = Σ value · from[t − lag].
#[derive(Debug, Clone, Copy)]
pub struct Tap {
    pub to: usize,
    pub from: usize,
    pub lag: usize,
    pub value: f64,
}

impl Tap {
    /// Each of `outputs` signals, `lag` rows later.
    pub fn identity(outputs: usize, lag: usize) -> impl Iterator<Item = Self> {
        (0..outputs).map(move |output| Self {
            to: output,
            from: output,
            lag,
            value: 1.0,
        })
    }
}

impl System {
    /// The observer form of difference equations, with as few states per output as its own lags need.
    pub fn from_taps(outputs: usize, inputs: usize, feedback: &[Tap], forward: &[Tap]) -> Self {
        let order = |output| {
            feedback
                .iter()
                .chain(forward)
                .filter(|tap| tap.to == output)
                .map(|tap| tap.lag)
                .max()
                .unwrap_or(0)
        };
        let first: Vec<usize> = (0..=outputs)
            .map(|output| (0..output).map(order).sum())
            .collect();
        let states = first[outputs];
        let (mut shift, mut from_outputs) = (
            Matrix::zeros(states, states),
            Matrix::zeros(states, outputs),
        );
        let (mut b, mut c, mut d) = (
            Matrix::zeros(states, inputs),
            Matrix::zeros(outputs, states),
            Matrix::zeros(outputs, inputs),
        );
        for output in (0..outputs).filter(|&output| order(output) > 0) {
            c[(output, first[output])] = 1.0;
            for state in first[output] + 1..first[output + 1] {
                shift[(state - 1, state)] = 1.0;
            }
        }
        for &Tap {
            to,
            from,
            lag,
            value,
        } in feedback.iter()
        {
            from_outputs[(first[to] + lag - 1, from)] += value;
        }
        for &Tap {
            to,
            from,
            lag,
            value,
        } in forward
        {
            if lag == 0 {
                d[(to, from)] += value
            } else {
                b[(first[to] + lag - 1, from)] += value
            }
        }
        Self {
            a: shift + &from_outputs * &c,
            b: b + &from_outputs * &d,
            c,
            d,
        }
    }

    /// Adds what reaches the states from the inputs, `lag` rows later than through B.
    pub fn with_delayed(self, delayed: &[Tap]) -> Self {
        let own = self.a.nrows();
        let late = Self::from_taps(own, self.b.ncols(), &[], delayed);
        let states = own + late.a.nrows();
        let mut a = self.a.resize(states, states, 0.0);
        a.view_mut((0, own), late.c.shape()).copy_from(&late.c);
        a.view_mut((own, own), late.a.shape()).copy_from(&late.a);
        let mut b = (self.b + &late.d).resize_vertically(states, 0.0);
        b.view_mut((own, 0), late.b.shape()).copy_from(&late.b);
        Self {
            a,
            b,
            c: self.c.resize_horizontally(states, 0.0),
            d: self.d,
        }
    }

    /// C Aᵗ for t = 0, 1, …: how each initial state shows in the outputs.
    pub fn free_responses(&self) -> impl Iterator<Item = Matrix> + '_ {
        std::iter::successors(Some(self.c.clone()), |response| {
            Some((response * &self.a).map(flush))
        })
    }

    /// D, CB, CAB, …
    pub fn impulse_responses(&self) -> impl Iterator<Item = Matrix> + '_ {
        std::iter::once(self.d.clone())
            .chain(self.free_responses().map(|response| response * &self.b))
    }
}

/// None if the matrix is not finite or its Schur form cannot be found.
pub fn eigenvalues(matrix: &Matrix) -> Option<Vec<Complex<f64>>> {
    let size = matrix.nrows();
    if !matrix.iter().all(|value| value.is_finite()) {
        return None;
    }
    if matrix.iter().all(|&value| value == 0.0) {
        return Some(vec![Complex::ZERO; size]);
    }
    let of = |matrix: Matrix| {
        Some(
            Schur::try_new(matrix, f64::EPSILON, 200 * size)?
                .complex_eigenvalues()
                .iter()
                .copied()
                .collect::<Vec<_>>(),
        )
    };
    let finite = |values: &Vec<Complex<f64>>| values.iter().all(|value| value.is_finite());
    // The QR iteration can cycle on the exact symmetry of a companion matrix; a tiny uneven nudge breaks it.
    let nudged = || {
        matrix
            + Matrix::from_fn(size, size, |i, j| {
                1e-11 * ((i * size + j) as f64).powi(2).cos()
            })
    };
    of(matrix.clone())
        .filter(finite)
        .or_else(|| of(nudged()).filter(finite))
}

/// The largest modulus of an eigenvalue; infinite if there are none to be had.
pub fn spectral_radius(matrix: &Matrix) -> f64 {
    eigenvalues(matrix).map_or(f64::INFINITY, |values| {
        values.iter().map(|value| value.norm()).fold(0.0, f64::max)
    })
}
