//! The beat period through a song, and how steady it is. `beats` says what "tuned" refers to.

use std::sync::Arc;

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::pulse::{self, CONTEXT, FRAMES_PER_SECOND, PERIODS};
use super::vector;
use crate::series::stats::argmax;

/// The frames in which a local pulse is looked for.
const WINDOW: usize = (CONTEXT * FRAMES_PER_SECOND) as usize;
/// The multiples of a period that vote for it (Davies & Plumbley 2007).
const TEETH: usize = 4;
/// What a change of tempo by one octave costs, against a second of perfect pulse. Tuned.
const OCTAVE_COST: f32 = 3.0;
/// Steadiness is judged over about this many seconds, the length of the clips used for tuning.
const PASSAGE: usize = 30;
/// A guard, not tuned: at 0, an irregular interval would cost nothing.
const MIN_STEADINESS: f32 = 0.05;

#[derive(Debug, Clone, Copy)]
pub(super) struct Pulse {
    /// In frames.
    pub period: f32,
    /// The clarity of the passage's mean autocorrelation, whose peaks rubato smears; up to 1.
    pub steadiness: f32,
}

/// One pulse per second of an onset function without trend, by Viterbi's algorithm.
pub(super) fn per_second(accents: &[f32], preferred_bpm: f64) -> Vec<Pulse> {
    let correlator = Correlator::new();
    // Dividing by what the window alone gives (Boersma 1993) makes a perfect pulse 1 at any period,
    // which leaves the choice between half and double to the preference.
    let window = pulse::per_second(&[1.0; WINDOW], <[f32]>::to_vec);
    let taper = correlator.autocorrelation(&window[window.len() / 2]);
    let weights: Vec<f32> = PERIODS
        .zip(pulse::preference(preferred_bpm))
        .map(|(period, preference)| preference / comb(&taper, period))
        .collect();
    let step_costs: Vec<f32> = PERIODS
        .map(|period| OCTAVE_COST * (1.0 + 1.0 / period as f32).log2())
        .collect();

    let seconds = accents.len().div_ceil(FRAMES_PER_SECOND as usize);
    let passages = ((seconds + PASSAGE / 2) / PASSAGE).max(1);
    let passage = |second: usize| second * passages / seconds;
    let mut mean_rho: Vec<pulse::Autocorrelation> = vec![[0.0; _]; passages];
    let mut totals = vec![0.0_f32; weights.len()];
    let mut second = 0;
    let predecessors = pulse::per_second(accents, |stretch| {
        let from = change_period(&mut totals, &step_costs);
        let rho = correlator.autocorrelation(stretch);
        for (i, period) in PERIODS.enumerate() {
            totals[i] += weights[i] * comb(&rho, period);
        }
        let share = passages as f32 / seconds as f32;
        vector::add_scaled(&mut mean_rho[passage(second)], share, &rho);
        second += 1;
        from
    });

    let mut state = argmax(totals.iter().map(|&total| total.into())).unwrap_or(0);
    let mut pulses = Vec::with_capacity(seconds);
    for (second, from) in predecessors.iter().enumerate().rev() {
        pulses.push(Pulse {
            period: (PERIODS.start() + state) as f32,
            steadiness: (pulse::clarity(&mean_rho[passage(second)]) as f32).max(MIN_STEADINESS),
        });
        state = from[state].into();
    }
    pulses.reverse();
    pulses
}

/// How strongly ρ recurs at the period's multiples, as it does for a beat and not for a syncopation.
///
/// Odd and even multiples are joined by a geometric mean, because the even ones alone would also
/// vote for twice the tempo of a pulse with nothing between its beats.
fn comb(rho: &[f32], period: usize) -> f32 {
    let mut sums = [0.0_f32; 2];
    for tooth in 1..=TEETH {
        // The true period may be half a frame off, and its multiples by as many halves.
        let lags = tooth * period - tooth / 2..=tooth * period + tooth / 2;
        sums[tooth % 2] += rho[lags].iter().copied().fold(-1.0, f32::max);
    }
    (sums[0].max(0.0) * sums[1].max(0.0)).sqrt()
}

/// Lets each period take over the best total that can reach it, and returns where each came from.
fn change_period(totals: &mut [f32], step_costs: &[f32]) -> Vec<u8> {
    let count = totals.len();
    let mut from: Vec<u8> = (0..count as u8).collect();
    // The cost adds up along the periods, so a sweep each way finds every best predecessor.
    let upwards = (1..count).map(|i| (i, i - 1));
    for (to, neighbour) in upwards.chain((1..count).rev().map(|i| (i - 1, i))) {
        let arriving = totals[neighbour] - step_costs[to.min(neighbour)];
        if arriving > totals[to] {
            (totals[to], from[to]) = (arriving, from[neighbour]);
        }
    }
    from
}

/// Autocorrelation as the transform of the power spectrum, which is quicker for the comb's long lags.
struct Correlator {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl Correlator {
    fn new() -> Self {
        // Long enough that no lag of the comb wraps around.
        let size = (WINDOW + TEETH * PERIODS.end()).next_power_of_two();
        let mut planner = RealFftPlanner::new();
        Self {
            forward: planner.plan_fft_forward(size),
            inverse: planner.plan_fft_inverse(size),
        }
    }

    /// ρ by lag in frames, with ρ(0) = 1; all 0 for silence.
    fn autocorrelation(&self, stretch: &[f32]) -> Vec<f32> {
        let mut signal = self.forward.make_input_vec();
        let mut spectrum = self.forward.make_output_vec();
        signal[..stretch.len()].copy_from_slice(stretch);
        self.forward
            .process(&mut signal, &mut spectrum)
            .expect("the plan made these buffers");
        for bin in &mut spectrum {
            *bin = bin.norm_sqr().into();
        }
        self.inverse
            .process(&mut spectrum, &mut signal)
            .expect("the plan made these buffers, and a power spectrum is real");
        let scale = if signal[0] > 1e-6 {
            1.0 / signal[0]
        } else {
            0.0
        };
        signal.iter().map(|product| product * scale).collect()
    }
}
