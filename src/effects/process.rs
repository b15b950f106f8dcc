//! The process model of one output: each input has a gain, a delay and a time constant (Ljung's "P1D"), and the noise
//! is autoregressive. It is found by searching one input at a time, with the others as they stand.

use super::sample::{Dynamics, Sample, Whitening};
use crate::series::linalg::{Cholesky, add_scaled, dot, least_squares, products};
use crate::series::stats::finite;

/// Each sweep searches every input once. They seldom move after the third.
const MAX_SWEEPS: usize = 5;
/// An input gets dynamics of its own only if they explain this many variances more than the usual ones. The best of
/// a search would otherwise take some of the noise from the inputs that are judged beside it.
const WORTH_DYNAMICS: f64 = 20.0;
/// From this correlation on, two inputs can each hold the other at a wrong delay.
pub(super) const ENTANGLED: f64 = 0.6;
/// A time constant between the quick and the slow ones that are found in VGMIDI, in seconds.
const USUAL_TAU: f64 = 4.0;

impl Dynamics {
    /// For an input that shows none of its own.
    pub fn usual(taus: &[f64]) -> Self {
        Self::new(0, USUAL_TAU.min(taus[taus.len() - 1]))
    }
}

#[derive(Clone)]
pub(super) struct Process<'a> {
    pub sample: &'a Sample,
    /// The time constants that are searched.
    pub taus: &'a [f64],
    output: usize,
    whitening: Whitening,
    usual: Dynamics,
    /// By input.
    pub dynamics: Vec<Dynamics>,
    pub gains: Vec<f64>,
    pub columns: Vec<Vec<f64>>,
    /// The output's column.
    pub target: Vec<f64>,
}

impl<'a> Process<'a> {
    /// With the usual dynamics for every input.
    fn new(sample: &'a Sample, taus: &'a [f64], output: usize) -> Self {
        let usual = Dynamics::usual(taus);
        Self {
            target: Vec::new(),
            dynamics: vec![usual; sample.inputs.len()],
            gains: Vec::new(),
            columns: Vec::new(),
            whitening: Whitening::of(&sample.outputs[output], sample, 0),
            sample,
            taus,
            output,
            usual,
        }
    }

    /// Only the gains and the noise of the first output are fitted.
    pub fn with_dynamics(sample: &'a Sample, taus: &'a [f64], dynamics: Vec<Dynamics>) -> Self {
        let mut process = Self {
            dynamics,
            ..Self::new(sample, taus, 0)
        };
        process.whiten();
        process.refit();
        process
    }

    pub fn fit(sample: &'a Sample, taus: &'a [f64], output: usize) -> Self {
        let mut process = Self::new(sample, taus, output);
        process.whiten();
        for _ in 0..MAX_SWEEPS {
            let before = process.dynamics.clone();
            for a in 0..before.len() {
                for b in (0..a).filter(|&b| sample.correlations[a][b].abs() > ENTANGLED) {
                    process.move_together([a, b]);
                }
            }
            process.sweep();
            process.refit();
            if process.dynamics == before {
                break;
            }
        }
        process
    }

    /// A signal through a lag and the whitening.
    pub fn filtered(&self, signal: &[f64], tau: f64) -> Vec<f64> {
        self.whitening.apply(&self.sample.lagged(signal, tau))
    }

    pub fn column(&self, signal: &[f64], dynamics: Dynamics) -> Vec<f64> {
        let filtered = self.filtered(signal, dynamics.tau);
        let mut column = self.sample.column(&filtered, dynamics.delay);
        if dynamics.fraction > 0.0 {
            for (value, later) in column
                .iter_mut()
                .zip(self.sample.column(&filtered, dynamics.delay + 1))
            {
                *value += dynamics.fraction * (later - *value);
            }
        }
        column
    }

    pub fn residual(&self) -> Vec<f64> {
        let mut residual = self.target.clone();
        for (column, gain) in self.columns.iter().zip(&self.gains) {
            add_scaled(&mut residual, -gain, column);
        }
        residual
    }

    /// Each input has a gain, and some a delay and a time constant too.
    pub fn degrees_of_freedom(&self) -> f64 {
        let searched = self
            .dynamics
            .iter()
            .filter(|&&own| own != self.usual)
            .count();
        self.sample
            .degrees_of_freedom(self.dynamics.len() + 2 * searched)
            .max(1.0)
    }

    /// Of the whitened noise.
    pub fn variance(&self) -> f64 {
        let residual = self.residual();
        dot(&residual, &residual) / self.degrees_of_freedom()
    }

    fn sweep(&mut self) {
        let (mut residual, variance) = (self.residual(), self.variance());
        for input in 0..self.columns.len() {
            add_scaled(&mut residual, self.gains[input], &self.columns[input]);
            let [usual, best] =
                [self.usual, self.best_dynamics(input, &residual)].map(|dynamics| {
                    let column = self.column(&self.sample.inputs[input], dynamics);
                    let gain = least_squares(&[&column], &residual)[0];
                    (gain * dot(&column, &residual), dynamics, gain, column)
                });
            let chosen = if best.0 - usual.0 > WORTH_DYNAMICS * variance {
                best
            } else {
                usual
            };
            (
                _,
                self.dynamics[input],
                self.gains[input],
                self.columns[input],
            ) = chosen;
            add_scaled(&mut residual, -self.gains[input], &self.columns[input]);
        }
    }

    /// Gives two inputs the same dynamics if that fits clearly better. Opposed effects nearly cancel, so neither shows
    /// its delay while the other stands still.
    fn move_together(&mut self, pair: [usize; 2]) {
        let (sample, variance, mut rest) = (self.sample, self.variance(), self.residual());
        let now = dot(&rest, &rest);
        for input in pair {
            add_scaled(&mut rest, self.gains[input], &self.columns[input]);
        }
        let (mut most, mut best) = (dot(&rest, &rest) - now + WORTH_DYNAMICS * variance, None);
        let rest = sample.as_signal(&rest);
        for &tau in self.taus {
            let signals = pair.map(|input| self.filtered(&sample.inputs[input], tau));
            let middles = signals
                .each_ref()
                .map(|signal| sample.column(signal, sample.max_delay / 2));
            let factor = Cholesky::new(products(&middles));
            for delay in 0..=sample.max_delay {
                let right = signals.each_ref().map(|signal| dot(&rest[delay..], signal));
                let explained = dot(&factor.solve(&right), &right);
                if explained > most {
                    (most, best) = (explained, Some(Dynamics::new(delay, tau)));
                }
            }
        }
        let Some(best) = best else { return };
        // The columns' sizes were only approximate.
        let mut moved = self.clone();
        for input in pair {
            moved.set_dynamics(input, best);
        }
        moved.gains = least_squares(&moved.columns, &moved.target);
        if moved.variance() < variance {
            *self = moved;
        }
    }

    pub fn has_own_dynamics(&self, input: usize) -> bool {
        self.dynamics[input] != self.usual
    }

    /// By delay, the squares that an input explains of a residual signal. A column's size hardly depends on its delay,
    /// so it is found once.
    pub fn explained(&self, input: usize, tau: f64, residual: &[f64]) -> Vec<f64> {
        let (signal, max_delay) = (
            self.filtered(&self.sample.inputs[input], tau),
            self.sample.max_delay,
        );
        let middle = self.sample.column(&signal, max_delay / 2);
        let squares = dot(&middle, &middle);
        (0..=max_delay)
            .map(|delay| finite(dot(&residual[delay..], &signal).powi(2) / squares).unwrap_or(0.0))
            .collect()
    }

    /// Those that explain most of the `residual`.
    fn best_dynamics(&self, input: usize, residual: &[f64]) -> Dynamics {
        let residual = self.sample.as_signal(residual);
        let (mut best, mut most) = (Dynamics::default(), 0.0);
        for &tau in self.taus {
            for (delay, explained) in self
                .explained(input, tau, &residual)
                .into_iter()
                .enumerate()
            {
                if explained > most {
                    (best, most) = (Dynamics::new(delay, tau), explained);
                }
            }
        }
        best
    }

    /// Fits the noise to what the present gains leave, and then the gains again.
    pub fn refit(&mut self) {
        let (sample, gains) = (self.sample, least_squares(&self.columns, &self.target));
        let mut noise = sample.outputs[self.output].clone();
        for ((input, dynamics), gain) in sample.inputs.iter().zip(&self.dynamics).zip(&gains) {
            add_scaled(
                &mut noise[dynamics.delay..],
                -gain,
                &sample.lagged(input, dynamics.tau),
            );
        }
        self.whitening = Whitening::of(&noise, sample, gains.len());
        self.whiten();
    }

    /// With a whitening that lets at least this share of a constant pass.
    pub fn leaving(&self, share: f64) -> Self {
        let mut process = Self {
            whitening: self.whitening.clone().leaving(share),
            ..self.clone()
        };
        process.whiten();
        process
    }

    fn whiten(&mut self) {
        let sample = self.sample;
        self.target = sample.column(&self.whitening.apply(&sample.outputs[self.output]), 0);
        self.columns = sample
            .inputs
            .iter()
            .zip(&self.dynamics)
            .map(|(input, &own)| self.column(input, own))
            .collect();
        self.gains = least_squares(&self.columns, &self.target);
    }

    /// In standard errors, as if the input were alone and had not been searched for.
    pub fn rough_strength(&self, input: usize) -> f64 {
        self.gains[input].abs()
            * (dot(&self.columns[input], &self.columns[input]) / self.variance()).sqrt()
    }

    pub fn set_dynamics(&mut self, input: usize, dynamics: Dynamics) {
        self.dynamics[input] = dynamics;
        self.columns[input] = self.column(&self.sample.inputs[input], dynamics);
    }
}
