//! ε-support vector regression, solved by sequential minimal optimisation with second-order pair selection
//! (Fan, Chen & Lin 2005), as in LIBSVM.

use multiversion::multiversion;

use super::table::Split;
use crate::series::linalg::{Matrix, add_scaled, column, dot, products};

/// The largest violation of optimality at which the solver stops; LIBSVM's default.
const TOLERANCE: f64 = 1e-3;
/// The same while only the cost and γ are being chosen. It is well inside the tube of ε.
const TUNING_TOLERANCE: f64 = 0.05;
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

    /// The kernel of the training rows followed by the test rows, as they stand in `inner`. The kernel `before`, with
    /// its γ, may save the exponentials.
    fn kernel(&self, inner: &Matrix, gamma: f64, before: Option<(f64, Matrix)>) -> Matrix {
        match (self.kernel, before) {
            (Kernel::Polynomial(degree), _) => {
                inner.map(|product| (gamma * product + 1.0).powi(degree.into()))
            }
            (Kernel::Rbf, Some((lower, mut kernel))) if gamma == 4.0 * lower => {
                kernel
                    .as_mut_slice()
                    .iter_mut()
                    .for_each(|value| *value = value.powi(4));
                kernel
            }
            (Kernel::Rbf, _) => {
                let (mut kernel, squares) = (inner.clone(), inner.diagonal());
                for (i, j) in (0..inner.nrows()).flat_map(|j| (0..=j).map(move |i| (i, j))) {
                    kernel[(i, j)] =
                        (-gamma * (squares[i] + squares[j] - 2.0 * inner[(i, j)])).exp();
                }
                kernel.fill_lower_triangle_with_upper_triangle();
                kernel
            }
        }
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
        let tolerance = if choices.len() > 1 {
            TUNING_TOLERANCE
        } else {
            TOLERANCE
        };
        let (mut predictions, mut before) = (Vec::new(), None);
        for same_gamma in choices.chunk_by(|a, b| a.0 == b.0) {
            let kernel = self.kernel(&inner, same_gamma[0].0, before.take());
            // A higher cost only widens the box, so each solution is a feasible start for the next.
            let (mut weights, mut errors) = (vec![0.0; songs], split.target.clone());
            for &(_, cost) in same_gamma {
                let bias = optimise(
                    &kernel,
                    cost,
                    self.epsilon,
                    tolerance,
                    &mut weights,
                    &mut errors,
                );
                predictions.push(
                    (songs..kernel.ncols())
                        .map(|row| dot(&weights, column(&kernel, row)) + bias)
                        .collect(),
                );
            }
            before = Some((same_gamma[0].0, kernel));
        }
        predictions
    }
}

#[inline(always)]
fn maximum(values: &[f64]) -> f64 {
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let (chunks, rest) = values.as_chunks::<16>();
    let lanes = chunks.iter().fold([f64::NEG_INFINITY; 16], |lanes, chunk| {
        std::array::from_fn(|lane| larger(lanes[lane], chunk[lane]))
    });
    // The barrier keeps the compiler from narrowing the loop above to suit the one below.
    let lanes = std::hint::black_box(lanes);
    let quarter: [f64; 4] = std::array::from_fn(|i| {
        larger(
            larger(lanes[i], lanes[i + 4]),
            larger(lanes[i + 8], lanes[i + 12]),
        )
    });
    quarter
        .iter()
        .chain(rest)
        .copied()
        .fold(f64::NEG_INFINITY, larger)
}

/// The first index at which `values` is greatest.
#[inline(always)]
fn greatest(values: &[f64]) -> usize {
    let most = maximum(values);
    let lacks_it = |chunk: &&[f64; 16]| {
        chunk
            .iter()
            .fold(true, |lacks, &value| lacks & (value != most))
    };
    let first = 16 * values.as_chunks().0.iter().take_while(lacks_it).count();
    (first..values.len())
        .find(|&index| values[index] == most)
        .unwrap_or(0)
}

/// Minimises ½ βᵀKβ − yᵀβ + ε‖β‖₁ subject to Σβ = 0 and |β| ≤ C, keeping `errors` = y − Kβ. Returns the bias.
#[multiversion(targets("x86_64+avx2"))]
fn optimise(
    kernel: &Matrix,
    cost: f64,
    epsilon: f64,
    tolerance: f64,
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
    // Slices of one known length need no checks in the loops, which lets them vectorise.
    let (slopes, gains, errors) = (
        &mut slopes[..songs],
        &mut gains[..songs],
        &mut errors[..songs],
    );
    let (up, down, diagonal) = (&mut up[..songs], &mut down[..songs], &diagonal[..songs]);
    let mut bias = 0.0;
    for _ in 0..MAX_STEPS_PER_SONG * songs {
        for ((slope, error), up) in slopes.iter_mut().zip(&*errors).zip(&*up) {
            *slope = error + up;
        }
        let i = greatest(slopes);
        let (best, own, with_i) = (slopes[i], diagonal[i], &column(kernel, i)[..songs]);
        for j in 0..songs {
            let slope = best - (errors[j] + down[j]);
            let hessian = own + diagonal[j] - 2.0 * with_i[j];
            slopes[j] = slope;
            let slope = if slope > 0.0 { slope } else { 0.0 };
            gains[j] = slope * slope / if hessian > 1e-12 { hessian } else { 1e-12 };
        }
        let violation = maximum(slopes);
        bias = best - violation / 2.0;
        if violation < tolerance {
            break;
        }
        let j = greatest(gains);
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
