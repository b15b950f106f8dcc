//! The one-step errors of the innovations form, and their derivatives.

use std::ops::Range;

use multiversion::multiversion;

use super::form::{Innovations, Matrices, Part};
use crate::model::linear::{Predictor, Rows, System, spectral_radius, weighted_errors};
use crate::model::signals::RatedSignals;
use crate::series::Curves;
use crate::series::filter::flush;
use crate::series::linalg::{Matrix, add_scaled, column, dot};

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

    fn predict(&self, theta: &[f64], rated: &RatedSignals, rows: &mut Rows) {
        let pass = Pass::new(self, theta, rated);
        for (column, errors) in rows.errors.iter_mut().zip(&pass.errors) {
            for predicted in rated.song.segments_after(self.skip()) {
                column.extend_from_slice(&errors[predicted]);
            }
        }
        if !rows.sensitivities.is_empty() {
            pass.derivatives().append_to(&mut rows.sensitivities);
        }
    }

    fn add_descent(
        &self,
        theta: &[f64],
        rated: &RatedSignals,
        weight: &Matrix,
        descent: &mut [f64],
    ) {
        Pass::new(self, theta, rated).add_descent(weight, descent);
    }
}

/// The predictor's run through one song, up to its last rating. It runs freely through gaps. At a segment's first
/// row, the states that are outputs take the ratings.
struct Pass<'a> {
    form: &'a Innovations,
    rated: &'a RatedSignals<'a>,
    matrices: Matrices,
    states: Curves,
    /// 0 where there is no rating.
    errors: Curves,
}

/// Σ x·y, for the few values of one row.
#[inline(always)]
fn short_dot(x: &[f64], y: &[f64]) -> f64 {
    match (x, y) {
        // The usual sizes, without a loop.
        ([a, b], [p, q, ..]) => a * p + b * q,
        ([a, b, c, d], [p, q, r, s, ..]) => (a * p + b * q) + (c * r + d * s),
        _ => x.iter().zip(y).map(|(x, y)| x * y).sum(),
    }
}

/// Each row up to the last rating, with the segment that it is in or comes before.
fn rows<'a>(rated: &'a RatedSignals) -> impl DoubleEndedIterator<Item = (usize, &'a Range<usize>)> {
    let segments = &rated.song.segments;
    segments.iter().enumerate().flat_map(|(place, segment)| {
        let first = place
            .checked_sub(1)
            .map_or(0, |before| segments[before].end);
        (first..segment.end).map(move |row| (row, segment))
    })
}

impl<'a> Pass<'a> {
    fn new(form: &'a Innovations, theta: &[f64], rated: &'a RatedSignals) -> Self {
        let (matrices, signals) = (form.matrices(theta), &rated.signals);
        let (System { a, b, c, d }, n, p) = (&matrices.system, form.order, form.outputs);
        // B u and y − D u give way, row by row, to the states and the errors.
        let (mut states, mut errors) = (form.drive(b, signals), form.drive(&-d, signals));
        for (errors, ratings) in errors.iter_mut().zip(&rated.outputs) {
            add_scaled(errors, 1.0, ratings);
        }
        let by_output = c.transpose();
        let by_state = Matrix::from_fn(n + p, n, |from, to| {
            if from < n {
                a[(to, from)]
            } else {
                matrices.k[(to, from - n)]
            }
        });
        // The states of this row, and then its errors.
        let (mut now, mut next) = (vec![0.0; n + p], vec![0.0; n + p]);
        rows(rated).for_each(|(row, segment)| {
            for output in (0..n.min(p)).filter(|_| row == segment.start) {
                now[output] = errors[output][row];
            }
            for (output, errors) in errors.iter_mut().enumerate() {
                errors[row] = if row < segment.start {
                    0.0
                } else {
                    errors[row] - short_dot(column(&by_output, output), &now)
                };
                now[n + output] = errors[row];
            }
            for (state, values) in states.iter_mut().enumerate() {
                next[state] = values[row] + short_dot(column(&by_state, state), &now);
                values[row] = now[state];
            }
            std::mem::swap(&mut now, &mut next);
        });
        let end = rated.song.segments.last().map_or(0, |last| last.end);
        for values in states.iter_mut().chain(&mut errors) {
            values.truncate(end);
        }
        Self {
            form,
            rated,
            matrices,
            states,
            errors,
        }
    }

    /// An input as B and D take it: its values, and by how many rows they come late.
    fn input(&self, input: usize) -> (&[f64], usize) {
        (
            self.rated.signals.input(input),
            self.form.delays[input].saturating_sub(1),
        )
    }

    fn derivatives(&self) -> Derivatives {
        let Matrices {
            system: System { a, c, .. },
            k,
        } = &self.matrices;
        let own = self
            .states
            .iter()
            .chain(&self.errors)
            .map(|values| (&**values, 0));
        let signals: Vec<(&[f64], usize)> = own
            .chain((0..self.form.delays.len()).map(|input| self.input(input)))
            .collect();
        let (mut derivatives, skip) = (
            Derivatives::new(self.form, self.rated.signals.rows()),
            self.form.skip(),
        );
        for (row, segment) in rows(self.rated) {
            for (slot, &(values, delay)) in derivatives.signals.iter_mut().zip(&signals) {
                *slot = row.checked_sub(delay).map_or(0.0, |row| values[row]);
            }
            if row == segment.start {
                derivatives.observe(c);
                add_scaled(&mut derivatives.moved, -1.0, &derivatives.psi);
            }
            derivatives.observe(c);
            if row >= segment.start + skip {
                derivatives.kept.extend_from_slice(&derivatives.psi);
            }
            derivatives.advance(a, (row >= segment.start).then_some(k));
        }
        derivatives
    }

    /// Adds Σ ψ·`weight`·e by running backwards, once for all parameters.
    fn add_descent(&self, weight: &Matrix, descent: &mut [f64]) {
        let Matrices {
            system: System { a, c, .. },
            k,
        } = &self.matrices;
        let (n, p, skip) = (self.form.order, self.form.outputs, self.form.skip());
        // The adjoints of each row's predictions, and of the states that follow it.
        let mut of_outputs = weighted_errors(&self.errors, weight);
        let mut of_states = vec![vec![0.0; self.errors[0].len()]; n];
        let (mut later, mut earlier, mut now) = (vec![0.0; n], vec![0.0; n], vec![0.0; p]);
        rows(self.rated).rev().for_each(|(row, segment)| {
            for (output, values) in of_outputs.iter_mut().enumerate() {
                let own = if row >= segment.start + skip {
                    values[row]
                } else {
                    0.0
                };
                let fed_back = if row >= segment.start {
                    short_dot(column(k, output), &later)
                } else {
                    0.0
                };
                (values[row], now[output]) = (own - fed_back, own - fed_back);
            }
            for (state, values) in of_states.iter_mut().enumerate() {
                values[row] = later[state];
                earlier[state] =
                    short_dot(column(a, state), &later) + short_dot(column(c, state), &now);
            }
            for output in (0..n.min(p)).filter(|_| row == segment.start) {
                of_outputs[output][row] -= std::mem::take(&mut earlier[output]);
            }
            std::mem::swap(&mut later, &mut earlier);
        });
        for (descent, &(part, to, from)) in descent.iter_mut().zip(&self.form.free) {
            let adjoint = if matches!(part, Part::C | Part::D) {
                &of_outputs[to]
            } else {
                &of_states[to]
            };
            let (signal, delay) = match part {
                Part::A | Part::C => (&*self.states[from], 0),
                Part::K => (&*self.errors[from], 0),
                Part::B | Part::D => self.input(from),
            };
            *descent += dot(&adjoint[delay.min(adjoint.len())..], signal);
        }
    }
}
