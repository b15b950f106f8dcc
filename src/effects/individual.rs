//! What one listener's ratings of one output say of their gains and delays.

use std::collections::BTreeMap;

use super::analysis::Effects;
use super::process::Process;
use super::sample::{Dynamics, Sample, Settling};
use crate::series::Recording;
use crate::series::linalg::{Cholesky, add_scaled, column, dot, products};

const MIN_DEGREES_OF_FREEDOM: f64 = 10.0;

/// An input's gain in one part of one song, per standard deviation of the whole study.
#[derive(Debug, Clone, Copy)]
pub struct PartGain {
    /// Among the listener's own songs.
    pub song: usize,
    pub part: usize,
    pub gain: f64,
    /// The gain's variance is that of the noise over this.
    pub squares: f64,
}

pub struct Individual<'a> {
    sample: Sample,
    effects: &'a Effects,
}

impl<'a> Individual<'a> {
    /// The `songs` have the inputs and the rate of the `effects`, and one output. None if they are too short.
    pub fn new(songs: &[&Recording], effects: &'a Effects) -> Option<Self> {
        songs.first()?;
        let sample = Sample::new(
            songs,
            effects.data.rate,
            effects.grid.max_delay,
            Settling::Noise,
        );
        (sample.degrees_of_freedom(sample.inputs.len()) >= MIN_DEGREES_OF_FREEDOM)
            .then_some(Self { sample, effects })
    }

    fn process(&self, dynamics: &[Dynamics]) -> Process<'_> {
        Process::with_dynamics(&self.sample, &self.effects.grid.taus, dynamics.to_vec())
    }

    /// For each input that is `searched`, with its time constants: the log likelihood by time constant and delay,
    /// while the other inputs keep these `dynamics`.
    pub fn likelihoods(
        &self,
        dynamics: &[Dynamics],
        searched: &[(usize, Vec<f64>)],
    ) -> Vec<Vec<Vec<f64>>> {
        let process = self.process(dynamics);
        let (residual, variance) = (process.residual(), process.variance());
        let of_input = |(input, taus): &(usize, Vec<f64>)| {
            let (own, mut rest) = (&process.columns[*input], residual.clone());
            add_scaled(&mut rest, process.gains[*input], own);
            // People move in jumps, most of all where the music does (White 1980).
            let uneven: f64 = own
                .iter()
                .zip(&residual)
                .map(|(x, error)| (x * error).powi(2))
                .sum();
            let (rest, noise) = (
                self.sample.as_signal(&rest),
                variance.max(uneven / dot(own, own)).max(f64::MIN_POSITIVE),
            );
            let of_tau = |&tau: &f64| {
                process
                    .explained(*input, tau, &rest)
                    .iter()
                    .map(|squares| squares / (2.0 * noise))
                    .collect()
            };
            taus.iter().map(of_tau).collect()
        };
        searched.iter().map(of_input).collect()
    }

    /// By input, with each song cut into `count` parts; and the variance of the noise.
    pub fn gains(&self, dynamics: &[Dynamics], count: usize) -> (Vec<Vec<PartGain>>, f64) {
        let (process, parts) = (self.process(dynamics), self.sample.parts(count));
        let (factor, residual) = (
            Cholesky::new(products(&process.columns)),
            process.residual(),
        );
        let inverse = factor.inverse();
        let of_input = |input: usize| {
            if factor.is_dependent(input) {
                return Vec::new();
            }
            // The input's column with the others taken out (Frisch & Waugh 1933).
            let mut own = vec![0.0; residual.len()];
            for (other, weight) in process.columns.iter().zip(column(&inverse, input)) {
                add_scaled(&mut own, weight / inverse[(input, input)], other);
            }
            let mut sums = BTreeMap::<_, [f64; 2]>::new();
            for (song, part, places) in &parts {
                let (own, [product, squares]) = (
                    &own[places.clone()],
                    sums.entry((*song, *part)).or_default(),
                );
                *product += dot(own, &residual[places.clone()]);
                *squares += dot(own, own);
            }
            let (scale, least) = (
                self.effects.sds[input] / self.sample.sds[input],
                1e-4 * dot(&own, &own) / sums.len() as f64,
            );
            let informative = sums.into_iter().filter(|((song, _), [_, squares])| {
                *squares > least && self.sample.changes_in(&self.sample.inputs[input], *song)
            });
            informative
                .map(|((song, part), [product, squares])| PartGain {
                    song,
                    part,
                    gain: scale * (process.gains[input] + product / squares),
                    squares: squares / (scale * scale),
                })
                .collect()
        };
        (
            (0..dynamics.len()).map(of_input).collect(),
            process.variance(),
        )
    }
}
