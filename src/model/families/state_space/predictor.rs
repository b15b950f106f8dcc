//! The one-step errors of the innovations form, and their derivatives.

use multiversion::multiversion;

use super::form::{Innovations, Matrices, Part, row_times};
use crate::model::linear::{Predictor, Rows, System, spectral_radius};
use crate::model::signals::RatedSignals;
use crate::series::filter::flush;
use crate::series::linalg::{Matrix, add_scaled};

/// target += sign · matrix · source, where both hold one run of `width` values per row of the matrix.
#[multiversion(targets("x86_64+avx2"))]
fn add_product(target: &mut [f64], sign: f64, matrix: &Matrix, source: &[f64], width: usize) {
    for row in 0..matrix.nrows() {
        for column in (0..matrix.ncols()).filter(|&column| matrix[(row, column)] != 0.0) {
            let gain = sign * matrix[(row, column)];
            let pairs = target[row * width..][..width]
                .iter_mut()
                .zip(&source[column * width..]);
            for (target, source) in pairs {
                *target += gain * source;
            }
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
    fn new(form: &Innovations, rows: usize) -> Self {
        let (n, p, width) = (form.order, form.outputs, form.free.len());
        let (mut into_outputs, mut into_states) = (Vec::new(), Vec::new());
        for (parameter, &(part, row, column)) in form.free.iter().enumerate() {
            let signal = match part {
                Part::A | Part::C => column,
                Part::K => n + column,
                Part::B | Part::D => n + p + column,
            };
            let entries = if matches!(part, Part::C | Part::D) {
                &mut into_outputs
            } else {
                &mut into_states
            };
            entries.push((row * width + parameter, signal));
        }
        let [signals, moved, next_moved, psi] =
            [n + p + form.delays.len(), n * width, n * width, p * width]
                .map(|length| vec![0.0; length]);
        let kept = Vec::with_capacity(rows * psi.len());
        Self {
            width,
            into_outputs,
            into_states,
            signals,
            moved,
            next_moved,
            psi,
            kept,
        }
    }

    fn observe(&mut self, c: &Matrix) {
        self.psi.fill(0.0);
        for &(place, signal) in &self.into_outputs {
            self.psi[place] = self.signals[signal];
        }
        add_product(&mut self.psi, 1.0, c, &self.moved, self.width);
    }

    /// `k` is given where the row is rated.
    fn advance(&mut self, a: &Matrix, k: Option<&Matrix>) {
        self.next_moved.fill(0.0);
        for &(place, signal) in &self.into_states {
            self.next_moved[place] = self.signals[signal];
        }
        add_product(&mut self.next_moved, 1.0, a, &self.moved, self.width);
        if let Some(k) = k {
            add_product(&mut self.next_moved, -1.0, k, &self.psi, self.width);
        }
        std::mem::swap(&mut self.moved, &mut self.next_moved);
    }

    fn append_to(&self, columns: &mut [Vec<f64>]) {
        for (index, column) in columns.iter_mut().enumerate() {
            column.extend(
                self.kept
                    .chunks_exact(self.psi.len())
                    .map(|row| flush(row[index])),
            );
        }
    }
}

impl Predictor for Innovations {
    fn skip(&self) -> usize {
        self.order.div_ceil(self.outputs)
    }

    fn noise_parameters(&self, _: usize) -> usize {
        2 * self.skip()
    }

    fn sensitivities(&self) -> Vec<(usize, usize)> {
        (0..self.outputs)
            .flat_map(|output| (0..self.free.len()).map(move |parameter| (parameter, output)))
            .collect()
    }

    fn is_stable(&self, theta: &[f64]) -> bool {
        let Matrices { system, k } = self.matrices(theta);
        spectral_radius(&(system.a - k * system.c)) < 1.0
    }

    /// Runs freely through gaps. At a segment's first row the states that are outputs take the ratings.
    fn predict(&self, theta: &[f64], rated: &RatedSignals, rows: &mut Rows) {
        let signals = &rated.signals;
        let Matrices {
            system: System { a, b, c, d },
            k,
        } = self.matrices(theta);
        let (n, p) = (self.order, self.outputs);
        let (pushes, direct) = (self.drive(&b, signals), self.drive(&d, signals));
        let mut derivatives =
            (!rows.sensitivities.is_empty()).then(|| Derivatives::new(self, signals.rows()));
        let inputs: Vec<(&[f64], usize)> = self
            .delays
            .iter()
            .enumerate()
            .map(|(i, delay)| (signals.input(i), delay.saturating_sub(1)))
            .collect();
        let (mut state, mut next, mut error) = (vec![0.0; n], vec![0.0; n], vec![0.0; p]);
        let find_error = |error: &mut [f64], state: &[f64], row: usize| {
            for o in 0..p {
                error[o] = rated.outputs[o][row] - direct[o][row] - row_times(&c, o, state);
            }
        };
        let (skip, mut segments) = (self.skip(), rated.song.segments.iter().peekable());
        for row in 0..signals.rows() {
            segments.next_if(|segment| segment.end <= row);
            let Some(segment) = segments.peek() else {
                break;
            };
            let (is_rated, is_predicted) = (row >= segment.start, row >= segment.start + skip);
            if let Some(derivatives) = &mut derivatives {
                let values = inputs
                    .iter()
                    .map(|&(input, delay)| row.checked_sub(delay).map_or(0.0, |row| input[row]));
                for (slot, value) in derivatives.signals[n + p..].iter_mut().zip(values) {
                    *slot = value;
                }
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
                for (column, &value) in rows.errors.iter_mut().zip(&error) {
                    column.push(value);
                }
            }
            if let Some(derivatives) = &mut derivatives {
                for (slot, &value) in derivatives
                    .signals
                    .iter_mut()
                    .zip(state.iter().chain(&error))
                {
                    *slot = value;
                }
                derivatives.observe(&c);
                if is_predicted {
                    derivatives.kept.extend_from_slice(&derivatives.psi);
                }
                derivatives.advance(&a, is_rated.then_some(&k));
            }
            for i in 0..n {
                next[i] = pushes[i][row] + row_times(&a, i, &state) + row_times(&k, i, &error);
            }
            std::mem::swap(&mut state, &mut next);
        }
        if let Some(derivatives) = derivatives {
            derivatives.append_to(&mut rows.sensitivities);
        }
    }
}
