//! The innovations form: x[t+1] = A x[t] + B u[t] + K e[t], y[t] = C x[t] + D u[t] + e[t].
//!
//! The states are the outputs and their predictions, (y₁[t], …, yₚ[t], y₁[t+1], …), less the direct terms.
//! That fixes the basis, and leaves n·(inputs + 2·outputs) free parameters besides D.

use multiversion::multiversion;

use super::Structure;
use super::fitted::{Curves, Term};
use super::pem::{Predictor, Rows};
use super::signals::Signals;
use super::system::{System, Tap, flush, spectral_radius};
use crate::series::linalg::{Matrix, add_scaled};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    A,
    B,
    C,
    D,
    K,
}

#[derive(Debug, Clone)]
pub(super) struct Matrices {
    pub system: System,
    pub k: Matrix,
}

impl Matrices {
    fn part(&mut self, part: Part) -> &mut Matrix {
        let System { a, b, c, d } = &mut self.system;
        [a, b, c, d, &mut self.k].into_iter().nth(part as usize).expect("there are five parts")
    }
}

#[derive(Debug, Clone)]
pub(super) struct StateSpace {
    pub order: usize,
    pub outputs: usize,
    /// `nk` of each input: 0 adds a direct term, and above 1 the input is delayed before it reaches B.
    pub delays: Vec<usize>,
    /// The part, row and column of each parameter.
    free: Vec<(Part, usize, usize)>,
}

impl StateSpace {
    pub fn new(structure: &Structure) -> Self {
        let (order, outputs) = (structure.order, structure.outputs());
        let delays: Vec<usize> = structure.inputs.iter().map(|input| input.links[0].nk).collect();
        let blocks = [
            (Part::A, order.saturating_sub(outputs)..order, order),
            (Part::B, 0..order, delays.len()),
            (Part::C, order.min(outputs)..outputs, order),
            (Part::D, 0..outputs, delays.len()),
            (Part::K, 0..order, outputs),
        ];
        let cells = blocks.into_iter().flat_map(|(part, rows, width)| {
            rows.flat_map(move |row| (0..width).map(move |column| (part, row, column)))
        });
        let free = cells.filter(|&(part, _, input)| part != Part::D || delays[input] == 0).collect();
        Self { order, outputs, delays, free }
    }

    pub fn terms(&self, inputs: &[String]) -> Vec<Term> {
        let term = |&(part, row, column): &(Part, usize, usize)| {
            let input = matches!(part, Part::B | Part::D).then_some(column);
            let name = format!(
                "{part:?}[{},{}]",
                row + 1,
                input.map_or((column + 1).to_string(), |input| inputs[input].clone())
            );
            let lag = match part {
                Part::B => self.delays[column].max(1),
                Part::A | Part::K => 1,
                Part::C | Part::D => 0,
            };
            Term { output: matches!(part, Part::C | Part::D).then_some(row), name, lag, input }
        };
        self.free.iter().map(term).collect()
    }

    /// B here takes the inputs after their extra delays.
    pub fn matrices(&self, theta: &[f64]) -> Matrices {
        let (n, p, m) = (self.order, self.outputs, self.delays.len());
        let a = Matrix::from_fn(n, n, |row, column| f64::from(column == row + p));
        let system = System { a, b: Matrix::zeros(n, m), c: Matrix::identity(p, n), d: Matrix::zeros(p, m) };
        let mut matrices = Matrices { system, k: Matrix::zeros(n, p) };
        self.free
            .iter()
            .zip(theta)
            .for_each(|(&(part, row, column), &value)| matrices.part(part)[(row, column)] = value);
        matrices
    }

    /// The parameters of a model given in any basis, made stable if it is not.
    pub fn parameters(&self, Matrices { system, k }: Matrices) -> Vec<f64> {
        let responses: Vec<Matrix> = system.free_responses().take(self.order).collect();
        let basis = Matrix::from_fn(self.order, self.order, |row, column| {
            responses[row / self.outputs][(row % self.outputs, column)]
        });
        let inverse = basis.clone().try_inverse().unwrap_or_else(|| Matrix::zeros(self.order, self.order));
        let system =
            System { a: &basis * system.a * &inverse, b: &basis * system.b, c: system.c * inverse, d: system.d };
        let mut matrices = Matrices { system, k: basis * k };
        let mut theta: Vec<f64> =
            self.free.iter().map(|&(part, row, column)| matrices.part(part)[(row, column)]).collect();
        if !theta.iter().all(|value| value.is_finite()) {
            theta.fill(0.0);
        }
        while !self.is_stable(&theta) {
            let feedback = self.free.iter().zip(&mut theta).filter(|((part, ..), _)| matches!(part, Part::A | Part::K));
            feedback.for_each(|(_, value)| *value *= 0.9);
        }
        theta
    }

    pub fn system(&self, theta: &[f64]) -> System {
        let mut system = self.matrices(theta).system;
        let late = |(state, input): (usize, usize)| {
            (state, input, self.delays[input].saturating_sub(1), system.b[(state, input)])
        };
        let taps: Vec<Tap> = (0..self.order)
            .flat_map(|state| (0..self.delays.len()).map(move |input| (state, input)))
            .map(late)
            .collect();
        system.b.fill(0.0);
        system.with_delayed(&taps)
    }

    pub fn noise_system(&self, theta: &[f64]) -> System {
        let Matrices { system, k } = self.matrices(theta);
        System { b: k, d: Matrix::identity(self.outputs, self.outputs), ..system }
    }

    /// `matrix` times the delayed inputs, for every row.
    fn drive(&self, matrix: &Matrix, signals: &Signals) -> Curves {
        let mut drive = vec![vec![0.0; signals.rows()]; matrix.nrows()];
        for (target, row) in drive.iter_mut().zip(matrix.row_iter()) {
            for (input, &gain) in row.iter().enumerate().filter(|(_, gain)| **gain != 0.0) {
                add_scaled(
                    &mut target[self.delays[input].saturating_sub(1).min(signals.rows())..],
                    gain,
                    signals.input(input),
                );
            }
        }
        drive
    }

    pub fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let System { a, b, c, d } = self.matrices(theta).system;
        let (pushes, mut curves) = (self.drive(&b, signals), self.drive(&d, signals));
        let (mut state, mut next) = (vec![0.0; self.order], vec![0.0; self.order]);
        for row in 0..signals.rows() {
            (0..self.outputs).for_each(|output| curves[output][row] += row_times(&c, output, &state));
            (0..self.order).for_each(|i| next[i] = flush(pushes[i][row] + row_times(&a, i, &state)));
            std::mem::swap(&mut state, &mut next);
        }
        curves
    }
}

fn row_times(matrix: &Matrix, row: usize, vector: &[f64]) -> f64 {
    vector.iter().enumerate().map(|(column, value)| matrix[(row, column)] * value).sum()
}

/// target += sign · matrix · source, where both hold one run of `width` values per row of the matrix.
#[multiversion(targets("x86_64+avx2"))]
fn add_product(target: &mut [f64], sign: f64, matrix: &Matrix, source: &[f64], width: usize) {
    for row in 0..matrix.nrows() {
        for column in (0..matrix.ncols()).filter(|&column| matrix[(row, column)] != 0.0) {
            let gain = sign * matrix[(row, column)];
            let pairs = target[row * width..][..width].iter_mut().zip(&source[column * width..]);
            pairs.for_each(|(target, source)| *target += gain * source);
        }
    }
}

/// ∂x/∂θ and ψ = ∂ŷ/∂θ as the predictor runs, each with one run over the parameters per state or output.
struct Derivatives {
    width: usize,
    /// `(place, signal)`: where a parameter enters directly, and which of `signals` it multiplies.
    into_outputs: Vec<(usize, usize)>,
    into_states: Vec<(usize, usize)>,
    /// The states, the errors and the inputs of this row.
    signals: Vec<f64>,
    moved: Vec<f64>,
    next_moved: Vec<f64>,
    psi: Vec<f64>,
    /// ψ of the rows that are predicted, one after another.
    kept: Vec<f64>,
}

impl Derivatives {
    fn new(form: &StateSpace, rows: usize) -> Self {
        let (n, p, width) = (form.order, form.outputs, form.free.len());
        let (mut into_outputs, mut into_states) = (Vec::new(), Vec::new());
        for (parameter, &(part, row, column)) in form.free.iter().enumerate() {
            let signal = match part {
                Part::A | Part::C => column,
                Part::K => n + column,
                Part::B | Part::D => n + p + column,
            };
            let entries = if matches!(part, Part::C | Part::D) { &mut into_outputs } else { &mut into_states };
            entries.push((row * width + parameter, signal));
        }
        let [signals, moved, next_moved, psi] =
            [n + p + form.delays.len(), n * width, n * width, p * width].map(|length| vec![0.0; length]);
        let kept = Vec::with_capacity(rows * psi.len());
        Self { width, into_outputs, into_states, signals, moved, next_moved, psi, kept }
    }

    fn observe(&mut self, c: &Matrix) {
        self.psi.fill(0.0);
        self.into_outputs.iter().for_each(|&(place, signal)| self.psi[place] = self.signals[signal]);
        add_product(&mut self.psi, 1.0, c, &self.moved, self.width);
    }

    /// `k` is given where the row is rated.
    fn advance(&mut self, a: &Matrix, k: Option<&Matrix>) {
        self.next_moved.fill(0.0);
        self.into_states.iter().for_each(|&(place, signal)| self.next_moved[place] = self.signals[signal]);
        add_product(&mut self.next_moved, 1.0, a, &self.moved, self.width);
        if let Some(k) = k {
            add_product(&mut self.next_moved, -1.0, k, &self.psi, self.width);
        }
        std::mem::swap(&mut self.moved, &mut self.next_moved);
    }

    fn append_to(&self, columns: &mut [Vec<f64>]) {
        for (index, column) in columns.iter_mut().enumerate() {
            column.extend(self.kept.chunks_exact(self.psi.len()).map(|row| flush(row[index])));
        }
    }
}

impl Predictor for StateSpace {
    fn skip(&self) -> usize {
        self.order.div_ceil(self.outputs)
    }

    fn sensitivities(&self) -> Vec<(usize, usize)> {
        (0..self.outputs).flat_map(|output| (0..self.free.len()).map(move |parameter| (parameter, output))).collect()
    }

    fn is_stable(&self, theta: &[f64]) -> bool {
        let Matrices { system, k } = self.matrices(theta);
        spectral_radius(&(system.a - k * system.c)) < 1.0
    }

    /// Runs freely through gaps. At a segment's first row the states that are outputs take the ratings.
    fn predict(&self, theta: &[f64], signals: &Signals, rows: &mut Rows) {
        let Matrices { system: System { a, b, c, d }, k } = self.matrices(theta);
        let (n, p) = (self.order, self.outputs);
        let (pushes, direct) = (self.drive(&b, signals), self.drive(&d, signals));
        let mut derivatives = (!rows.sensitivities.is_empty()).then(|| Derivatives::new(self, signals.rows()));
        let inputs: Vec<(&[f64], usize)> =
            self.delays.iter().enumerate().map(|(i, delay)| (signals.input(i), delay.saturating_sub(1))).collect();
        let (mut state, mut next, mut error) = (vec![0.0; n], vec![0.0; n], vec![0.0; p]);
        let find_error = |error: &mut [f64], state: &[f64], row: usize| {
            (0..p).for_each(|o| error[o] = signals.output(o)[row] - direct[o][row] - row_times(&c, o, state));
        };
        let (skip, mut segments) = (self.skip(), signals.song.segments.iter().peekable());
        for row in 0..signals.rows() {
            segments.next_if(|segment| segment.end <= row);
            let Some(segment) = segments.peek() else { break };
            let (is_rated, is_predicted) = (row >= segment.start, row >= segment.start + skip);
            if let Some(derivatives) = &mut derivatives {
                let values = inputs.iter().map(|&(input, delay)| row.checked_sub(delay).map_or(0.0, |row| input[row]));
                derivatives.signals[n + p..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
            }
            if row == segment.start {
                if let Some(derivatives) = &mut derivatives {
                    derivatives.signals[..n].copy_from_slice(&state);
                    derivatives.observe(&c);
                    add_scaled(&mut derivatives.moved, -1.0, &derivatives.psi);
                }
                find_error(&mut error, &state, row);
                add_scaled(&mut state, 1.0, &error);
            }
            if is_rated {
                find_error(&mut error, &state, row);
            } else {
                error.fill(0.0);
            }
            if is_predicted {
                rows.errors.iter_mut().zip(&error).for_each(|(column, &value)| column.push(value));
            }
            if let Some(derivatives) = &mut derivatives {
                derivatives.signals.iter_mut().zip(state.iter().chain(&error)).for_each(|(slot, &value)| *slot = value);
                derivatives.observe(&c);
                if is_predicted {
                    derivatives.kept.extend_from_slice(&derivatives.psi);
                }
                derivatives.advance(&a, is_rated.then_some(&k));
            }
            (0..n).for_each(|i| next[i] = pushes[i][row] + row_times(&a, i, &state) + row_times(&k, i, &error));
            std::mem::swap(&mut state, &mut next);
        }
        if let Some(derivatives) = derivatives {
            derivatives.append_to(&mut rows.sensitivities);
        }
    }
}
