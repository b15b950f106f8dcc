//! A test that pays for the search over delays and time constants: the sign-flip score test (Hemerik, Goeman & Finos
//! 2020), on blocks of time.
//!
//! If an input has no effect, then in each block its product with the whitened ratings is as likely to be negative as
//! positive. The search is repeated with those signs drawn at random. Unlike a shifted input, this keeps a song's
//! loud start with its restless first ratings.

use std::collections::HashMap;
use std::ops::Range;

use super::profile::Partial;
use super::sample::Sample;
use crate::series::linalg::{add_scaled, dot};
use crate::series::resampling::{DRAWS, Test};
use crate::series::stats::finite;

/// More blocks add little power, and longer ones are surer to be independent.
const BLOCKS: usize = 64;
const MIN_BLOCK_SECONDS: f64 = 4.0;
/// A point of the grid counts by exp(−delay/this), since most delays are of a few seconds (Schubert 2004).
const USUAL_DELAY: f64 = 2.5;
/// Its evidence is exp(this · z²): the likelihood ratio for effects that are spread over ±2 standard errors.
const EVIDENCE: f64 = 0.4;

/// Real ratings follow the music's slow changes better than its quick ones, so the test leaves up to this share of a
/// constant in the noise, where blocks last this many seconds and so can bear it. Tuned on draws from VGMIDI.
const SLOW_SHARE: f64 = 0.16;
const LONG_BLOCK_SECONDS: f64 = 12.0;
/// With blocks this many times as long there is evidence to spare, and the share falls again.
const PLENTY: f64 = 1.5;

pub(super) struct Blocks {
    /// Places in a column, with the block that each belongs to.
    pieces: Vec<(Range<usize>, usize)>,
    pub count: usize,
    nuisance: Vec<Vec<f64>>,
    /// By block, a sign for each flip. All inputs and outputs get the same ones, so their tests can be joined.
    signs: Vec<Vec<f64>>,
}

impl Blocks {
    pub fn new(sample: &Sample, seed: u64) -> Self {
        let length = (sample.rows() as f64 / BLOCKS as f64)
            .max(MIN_BLOCK_SECONDS * sample.rate)
            .max(2.0);
        let (mut pieces, mut numbers) = (Vec::new(), HashMap::new());
        for song in sample.stretches.chunk_by(|a, b| a.song == b.song) {
            let places = song[0].places.start..song[song.len() - 1].places.end;
            let count = (places.len() as f64 / length).round().max(1.0) as usize;
            let edge = |piece: usize| places.start + piece * places.len() / count;
            for piece in 0..count {
                // Copies of a song are no new evidence, so a group's songs share their blocks.
                let next = numbers.len() % (2 * BLOCKS);
                pieces.push((
                    edge(piece)..edge(piece + 1),
                    *numbers.entry((song[0].unit, piece)).or_insert(next),
                ));
            }
        }
        let (count, mut rng) = (
            numbers.len().min(2 * BLOCKS),
            fastrand::Rng::with_seed(seed),
        );
        let mut flips = |_| {
            (0..DRAWS)
                .map(|_| if rng.bool() { 1.0 } else { -1.0 })
                .collect()
        };
        Self {
            nuisance: sample.nuisance_columns(),
            pieces,
            count,
            signs: (0..count).map(&mut flips).collect(),
        }
    }

    /// Σ x·y over each block.
    pub fn sums(&self, x: &[f64], y: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        for (places, block) in &self.pieces {
            sums[*block] += dot(&x[places.clone()], &y[places.clone()]);
        }
        sums
    }

    /// The share of the noise that is left in a column's block sums once the nuisance and the orthonormal `others` have
    /// been taken out. Slow columns lose much more than their number suggests (De Santis et al. 2025).
    pub fn retained(&self, column: &[f64], others: &[Vec<f64>]) -> f64 {
        let mut lost = 0.0;
        for direction in others.iter().chain(&self.nuisance) {
            for (places, _) in &self.pieces {
                lost += dot(&direction[places.clone()], &column[places.clone()]).powi(2);
            }
        }
        (1.0 - lost / dot(column, column)).max(0.1)
    }

    /// For the whitening of the [`Partial`] that is tested.
    pub fn slow_share(&self, sample: &Sample) -> f64 {
        let seconds = sample.rows() as f64 / self.count as f64 / sample.rate;
        let relative = seconds / LONG_BLOCK_SECONDS;
        SLOW_SHARE * relative.powi(2).min(1.0).min(PLENTY / relative) / sample.rate.max(1.0)
    }

    pub fn test(&self, partial: &Partial) -> Test {
        let mut test = Test {
            observed: 0.0,
            drawn: vec![0.0; DRAWS],
        };
        let (mut totals, mut retained) = (vec![0.0; DRAWS], 1.0);
        for (dynamics, column) in partial.grid() {
            // It hardly depends on the delay.
            if dynamics.delay == 0 {
                retained = self.retained(&column, &partial.others);
            }
            // A few eventful blocks would outvote the rest. Any odd function of a sum keeps its symmetry.
            let mut sums = self.sums(&column, &partial.rest);
            for sum in &mut sums {
                *sum = sum.abs().sqrt().copysign(*sum);
            }
            let Some(scale) = finite(dot(&sums, &sums).sqrt().recip()) else {
                continue;
            };
            let weight =
                (-(dynamics.delay as f64) / partial.process.sample.rate / USUAL_DELAY).exp();
            totals.fill(0.0);
            for (signs, sum) in self.signs.iter().zip(&sums) {
                add_scaled(&mut totals, scale * sum, signs);
            }
            let evidence = |z: f64| weight * (EVIDENCE * z * z).exp();
            test.observed +=
                evidence(retained.sqrt() * sums.iter().fold(0.0, |total, sum| total + scale * sum));
            for (sum, &total) in test.drawn.iter_mut().zip(&totals) {
                *sum += evidence(total);
            }
        }
        test
    }
}
