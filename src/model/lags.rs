//! The family `lags`: a rating is the song's level plus its changes about that level.
//!
//! - Changes: each input's deviation from its mean in the song passes through first-order lags.
//! - Start: decays exp(−t/τ), alone and times the level, so that listeners may begin anywhere between
//!   the centre and already settled.
//! - Level: a share of what the lags would settle at, plus each input's impression (see [`super::level`]).

use super::fitted::{Curves, Term};
use super::signals::Signals;
use super::system::{System, Tap, flush};
use super::{Centre, Structure};
use crate::series::Recording;
use crate::series::linalg::{Matrix, add_scaled};
use crate::series::stats::mean;

pub(super) fn pole(tau: f64, rate: f64) -> f64 {
    (-1.0 / (tau * rate)).exp()
}

/// x[t] = pole·x[t−1] + (1 − pole)·u[t], in place, from rest.
pub(super) fn smooth(signal: &mut [f64], pole: f64) {
    let mut state = 0.0;
    for value in signal.iter_mut() {
        state = pole * state + (1.0 - pole) * *value;
        *value = state;
    }
    signal.iter_mut().for_each(|value| *value = flush(*value));
}

/// Adds gain · exp(−t/τ), with t from the audio's start to the end of each row.
pub(super) fn add_decay(target: &mut [f64], gain: f64, tau: f64, song: &Recording, rate: f64) {
    let (mut decay, pole) = (gain * (-song.time(0, rate) / tau).exp(), pole(tau, rate));
    for value in target {
        decay = flush(decay * pole);
        *value += decay;
    }
}

/// Σ exp(−t/τ)² over the rows that are not used.
pub(super) fn unrated_squares(tau: f64, song: &Recording, rate: f64) -> f64 {
    let from = |row: usize| (-2.0 * song.time(row + 1, rate) / tau).exp() / -(-2.0 / (tau * rate)).exp_m1();
    let starts = [0].into_iter().chain(song.segments.iter().map(|segment| segment.end));
    let ends = song.segments.iter().map(|segment| segment.start).chain([song.rows]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| from(start) - from(end)).sum()
}

/// A time constant is an index into the structure's `taus`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Lagged {
        input: usize,
        delay: usize,
        tau: usize,
    },
    /// A decay, alone or times the level of an output.
    Start {
        tau: usize,
        level_of: Option<usize>,
    },
    /// The share of the lags' settled response that carries over into the level.
    Carry,
    Impression {
        input: usize,
    },
}

#[derive(Debug, Clone)]
pub(super) struct Lags {
    /// `(output, kind)`, output by output.
    pub coefficients: Vec<(usize, Kind)>,
    pub taus: Vec<f64>,
    pub outputs: usize,
    inputs: usize,
}

impl Lags {
    pub fn new(structure: &Structure) -> Self {
        let (outputs, taus) = (structure.outputs(), structure.taus.len());
        let has_level = structure.centre == Centre::Global;
        let of_output = |output: usize| {
            let links = || {
                structure.inputs.iter().map(move |input| input.links[output]).enumerate().filter(|(_, link)| link.on)
            };
            let lagged = links()
                .flat_map(move |(input, link)| (0..taus).map(move |tau| Kind::Lagged { input, delay: link.nk, tau }));
            let levels = std::iter::once(None).chain((0..outputs).filter(move |_| has_level).map(Some));
            let start = levels.flat_map(move |level_of| (0..taus).map(move |tau| Kind::Start { tau, level_of }));
            let level = std::iter::once(Kind::Carry).chain(links().map(|(input, _)| Kind::Impression { input }));
            lagged.chain(start).chain(level.filter(move |_| has_level)).map(move |kind| (output, kind))
        };
        Self {
            coefficients: (0..outputs).flat_map(of_output).collect(),
            taus: structure.taus.clone(),
            outputs,
            inputs: structure.inputs.len(),
        }
    }

    pub fn terms(&self, inputs: &[String], outputs: &[String]) -> Vec<Term> {
        let term = |&(output, kind): &(usize, Kind)| {
            let (name, lag, input) = match kind {
                Kind::Lagged { input, delay, tau } => {
                    (format!("{}~{}s", inputs[input], self.taus[tau]), delay, Some(input))
                }
                Kind::Start { tau, level_of: None } => (format!("start~{}s", self.taus[tau]), 0, None),
                Kind::Start { tau, level_of: Some(level) } => {
                    (format!("start~{}s*{}", self.taus[tau], outputs[level]), 0, None)
                }
                Kind::Carry => ("carry~level".to_owned(), 0, None),
                Kind::Impression { input } => (format!("{}~level", inputs[input]), 0, Some(input)),
            };
            Term { output: Some(output), name, lag, input }
        };
        self.coefficients.iter().map(term).collect()
    }

    /// The lags alone, from rest. By linearity the inputs are summed first and each sum is smoothed once.
    pub fn respond(&self, theta: &[f64], signals: &Signals) -> Curves {
        let rows = signals.rows();
        let mut sums = vec![vec![0.0; rows]; self.outputs * self.taus.len()];
        for (&(output, kind), &value) in self.coefficients.iter().zip(theta) {
            if let Kind::Lagged { input, delay, tau } = kind {
                add_scaled(&mut sums[output * self.taus.len() + tau][delay.min(rows)..], value, signals.input(input));
            }
        }
        let mut curves = vec![vec![0.0; rows]; self.outputs];
        for (index, sum) in sums.iter_mut().enumerate() {
            smooth(sum, pole(self.taus[index % self.taus.len()], signals.rate));
            add_scaled(&mut curves[index / self.taus.len()], 1.0, sum);
        }
        curves
    }

    /// The deviation from `signals.offsets`, which are the levels of a song at the training means.
    pub fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let music = ..signals.song.music_rows;
        let mut curves = self.respond(theta, signals);
        let mut settled: Vec<f64> = curves.iter().map(|curve| mean(&curve[music])).collect();
        let mut levels = vec![0.0; self.outputs];
        for (&(output, kind), value) in self.coefficients.iter().zip(theta) {
            match kind {
                Kind::Lagged { input, .. } => settled[output] += value * signals.summaries[input].offset,
                Kind::Carry => levels[output] += value * settled[output],
                Kind::Impression { input } => levels[output] += value * signals.summaries[input].impression,
                Kind::Start { .. } => {}
            }
        }
        let mut starts = vec![vec![0.0; self.taus.len()]; self.outputs];
        for (&(output, kind), value) in self.coefficients.iter().zip(theta) {
            if let Kind::Start { tau, level_of } = kind {
                starts[output][tau] += value * level_of.map_or(1.0, |of| signals.offsets[of] + levels[of]);
            }
        }
        for ((curve, level), starts) in curves.iter_mut().zip(levels).zip(starts) {
            starts
                .iter()
                .zip(&self.taus)
                .for_each(|(&gain, &tau)| add_decay(curve, gain, tau, signals.song, signals.rate));
            let shift = level - mean(&curve[music]);
            curve.iter_mut().for_each(|value| *value += shift);
        }
        curves
    }

    /// A row per output. `start` has a block of one column per time constant for the plain decays, then one for each level.
    pub fn level_matrices(&self, theta: &[f64]) -> Vec<(&'static str, Matrix)> {
        let taus = self.taus.len();
        let [mut gain, mut impression, mut carry, mut start] = [self.inputs, self.inputs, 1, taus * (1 + self.outputs)]
            .map(|columns| Matrix::zeros(self.outputs, columns));
        for (&(output, kind), value) in self.coefficients.iter().zip(theta) {
            *match kind {
                Kind::Lagged { input, .. } => &mut gain[(output, input)],
                Kind::Impression { input } => &mut impression[(output, input)],
                Kind::Carry => &mut carry[(output, 0)],
                Kind::Start { tau, level_of } => {
                    &mut start[(output, tau + taus * level_of.map_or(0, |level| level + 1))]
                }
            } += value;
        }
        vec![
            ("taus", Matrix::from_column_slice(taus, 1, &self.taus)),
            ("gain", gain),
            ("impression", impression),
            ("carry", carry),
            ("start", start),
        ]
    }

    /// One state per output and time constant.
    pub fn modes(&self, rate: f64) -> System {
        let (taus, states) = (self.taus.len(), self.outputs * self.taus.len());
        let pole = |state: usize| pole(self.taus[state % taus], rate);
        System {
            a: Matrix::from_fn(states, states, |i, j| if i == j { pole(i) } else { 0.0 }),
            b: Matrix::zeros(states, self.inputs),
            c: Matrix::from_fn(self.outputs, states, |output, state| f64::from(state / taus == output)),
            d: Matrix::zeros(self.outputs, self.inputs),
        }
    }

    /// The lags alone, as [`Self::respond`] runs them.
    pub fn system(&self, theta: &[f64], rate: f64) -> System {
        let mut system = self.modes(rate);
        let mut delayed: Vec<Tap> = Vec::new();
        for (&(output, kind), &value) in self.coefficients.iter().zip(theta) {
            if let Kind::Lagged { input, delay, tau } = kind {
                let (state, pole) = (output * self.taus.len() + tau, pole(self.taus[tau], rate));
                if delay == 0 {
                    system.d[(output, input)] += value * (1.0 - pole);
                }
                delayed.push((
                    state,
                    input,
                    delay.saturating_sub(1),
                    value * (1.0 - pole) * if delay == 0 { pole } else { 1.0 },
                ));
            }
        }
        system.with_delayed(&delayed)
    }
}
