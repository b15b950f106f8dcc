//! ε-support vector regression, solved by sequential minimal optimisation with second-order pair selection
//! (Fan, Chen & Lin 2005), as in LIBSVM.

use multiversion::multiversion;

use super::table::Split;
use crate::series::linalg::{Matrix, add_scaled, column, dot, products};

/// The largest violation of optimality at which the solver stops; LIBSVM's default.
const TOLERANCE: f64 = 1e-3;
const MAX_STEPS_PER_SONG: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    /// exp(−γ|x − z|²)
    Rbf,
    /// (γ x·z + 1)^degree
    Polynomial(u8),
}

/// Inputs and target are standardised first, so these mean the same for any data. What is left open is tuned.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Svr {
    pub kernel: Kernel,
    pub cost: Option<f64>,
    pub gamma: Option<f64>,
    pub epsilon: f64,
}

impl Svr {
    pub fn tuned(kernel: Kernel) -> Self {
        Self {
            kernel,
            cost: None,
            gamma: None,
            epsilon: 0.1,
        }
    }

    /// The kernel of the training rows followed by the test rows, as they stand in `inner`.
    fn kernel(&self, inner: &Matrix, gamma: f64) -> Matrix {
        let mut kernel = Matrix::zeros(inner.nrows(), inner.nrows());
        for (i, j) in (0..inner.nrows()).flat_map(|j| (0..=j).map(move |i| (i, j))) {
            kernel[(i, j)] = match self.kernel {
                Kernel::Rbf => {
                    (-gamma * (inner[(i, i)] + inner[(j, j)] - 2.0 * inner[(i, j)])).exp()
                }
                Kernel::Polynomial(degree) => (gamma * inner[(i, j)] + 1.0).powi(degree.into()),
            };
        }
        kernel.fill_lower_triangle_with_upper_triangle();
        kernel
    }

    /// `(γ, C)` to choose among, with the costs of one γ together and rising.
    pub(super) fn choices(&self, inputs: usize) -> Vec<(f64, f64)> {
        let gammas = self.gamma.map_or(
            [0.0625, 0.25, 1.0]
                .map(|share| share / inputs as f64)
                .to_vec(),
            |gamma| vec![gamma],
        );
        let costs = self
            .cost
            .map_or(vec![0.25, 1.0, 4.0, 16.0], |cost| vec![cost]);
        gammas
            .iter()
            .flat_map(|&gamma| costs.iter().map(move |&cost| (gamma, cost)))
            .collect()
    }

    /// The standardised predictions for the test rows under each of `choices`.
    pub(super) fn predict(&self, split: &Split, choices: &[(f64, f64)]) -> Vec<Vec<f64>> {
        let songs = split.target.len();
        let rows_of = |inputs: &[Vec<f64>]| {
            (0..inputs[0].len())
                .map(|row| inputs.iter().map(|input| input[row]).collect::<Vec<f64>>())
                .collect::<Vec<_>>()
        };
        let inner = products(&[rows_of(&split.inputs), rows_of(&split.test_inputs)].concat());
        let mut predictions = Vec::new();
        for same_gamma in choices.chunk_by(|a, b| a.0 == b.0) {
            let kernel = self.kernel(&inner, same_gamma[0].0);
            // A higher cost only widens the box, so each solution is a feasible start for the next.
            let (mut weights, mut errors) = (vec![0.0; songs], split.target.clone());
            for &(_, cost) in same_gamma {
                let bias = optimise(&kernel, cost, self.epsilon, &mut weights, &mut errors);
                predictions.push(
                    (songs..kernel.ncols())
                        .map(|row| dot(&weights, column(&kernel, row)) + bias)
                        .collect(),
                );
            }
        }
        predictions
    }
}

/// The first index at which `values` is greatest, and that value.
#[inline(always)]
fn greatest(values: &[f64]) -> (usize, f64) {
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks.iter().fold([f64::NEG_INFINITY; 8], |lanes, chunk| {
        std::array::from_fn(|lane| larger(lanes[lane], chunk[lane]))
    });
    let most = lanes
        .iter()
        .chain(rest)
        .copied()
        .fold(f64::NEG_INFINITY, larger);
    (
        values.iter().position(|&value| value == most).unwrap_or(0),
        most,
    )
}

/// Minimises ½ βᵀKβ − yᵀβ + ε‖β‖₁ subject to Σβ = 0 and |β| ≤ C, keeping `errors` = y − Kβ. Returns the bias.
#[multiversion(targets("x86_64+avx2"))]
fn optimise(
    kernel: &Matrix,
    cost: f64,
    epsilon: f64,
    weights: &mut [f64],
    errors: &mut [f64],
) -> f64 {
    let songs = weights.len();
    let diagonal: Vec<f64> = (0..songs).map(|i| kernel[(i, i)]).collect();
    // Added to an error, these give the objective's rate of fall as a weight rises, and of rise as it falls.
    let rising = |weight: f64| {
        if weight >= cost {
            f64::NEG_INFINITY
        } else if weight < 0.0 {
            epsilon
        } else {
            -epsilon
        }
    };
    let falling = |weight: f64| -rising(-weight);
    let (mut up, mut down): (Vec<f64>, Vec<f64>) = weights
        .iter()
        .map(|&weight| (rising(weight), falling(weight)))
        .unzip();
    let (mut slopes, mut gains) = (vec![0.0; songs], vec![0.0; songs]);
    let mut bias = 0.0;
    for _ in 0..MAX_STEPS_PER_SONG * songs {
        for ((slope, error), up) in slopes.iter_mut().zip(&*errors).zip(&up) {
            *slope = error + up;
        }
        let (i, best) = greatest(&slopes);
        let with_i = &column(kernel, i)[..songs];
        for j in 0..songs {
            let slope = best - (errors[j] + down[j]);
            let hessian = diagonal[i] + diagonal[j] - 2.0 * with_i[j];
            slopes[j] = slope;
            gains[j] = if slope > 0.0 {
                slope * slope / if hessian > 1e-12 { hessian } else { 1e-12 }
            } else {
                0.0
            };
        }
        let violation = greatest(&slopes).1;
        bias = best - violation / 2.0;
        if violation < TOLERANCE {
            break;
        }
        let j = greatest(&gains).0;
        // A weight stops at the box, and at 0, where the slope of ε|β| changes.
        let room = |weight: f64| if weight < 0.0 { -weight } else { cost - weight };
        let step = (gains[j] / slopes[j])
            .min(room(weights[i]))
            .min(room(-weights[j]));
        for (index, step) in [(i, step), (j, -step)] {
            weights[index] = (weights[index] + step).clamp(-cost, cost);
            (up[index], down[index]) = (rising(weights[index]), falling(weights[index]));
            add_scaled(errors, -step, column(kernel, index));
        }
    }
    bias
}
