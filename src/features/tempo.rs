//! Tempo from beats, and beat tracking after Ellis (2007) with a tempo that may drift.

use multiversion::multiversion;

use super::declared::{Declared, declare};
use super::pulse::{self, FRAMES_PER_SECOND, PERIODS};
use super::rows::Named;
use super::{Clock, Track};
use crate::series::grid::interpolate;
use crate::series::stats::{argmax, median};

pub(super) fn declared() -> Vec<Declared> {
    vec![
        declare(
            "tempo",
            "BPM",
            "beats per minute, tracked or from a beat file; per song, the median",
        )
        .thesis("BPM"),
    ]
}

/// The least rise in dB that makes a flux onset.
pub(super) const MIN_FLUX_ONSET: f32 = 0.5;
/// What a change of tempo by one octave costs, against a second of perfect pulse.
const OCTAVE_COST: f32 = 2.0;
/// How strictly beats keep to the local period.
const TIGHTNESS: f32 = 100.0;

/// The tempo that a beat file gives.
pub fn from_beats(beats: &[f64], clock: Clock) -> Track {
    from_intervals(beats, &intervals(beats), clock)
}

/// As from a beat file, but with a median over five beats against single slips.
pub(super) fn tracked(beats: &[f64], clock: Clock) -> Named {
    let raw = intervals(beats);
    let filtered = |i: usize| {
        median(&mut [0, 1, 2, 3, 4].map(|k| raw[(i + k).saturating_sub(2).min(raw.len() - 1)]))
    };
    vec![(
        "tempo".to_owned(),
        from_intervals(
            beats,
            &(0..raw.len()).map(filtered).collect::<Vec<_>>(),
            clock,
        ),
    )]
}

fn intervals(beats: &[f64]) -> Vec<f64> {
    beats.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn from_intervals(beats: &[f64], intervals: &[f64], clock: Clock) -> Track {
    if intervals.is_empty() {
        return Track::default();
    }
    let midpoints: Vec<f64> = beats
        .windows(2)
        .map(|pair| pair[0].midpoint(pair[1]))
        .collect();
    let mut tempi: Vec<f64> = intervals.iter().map(|interval| 60.0 / interval).collect();
    let rows = (0..clock.rows())
        .map(|row| interpolate(&midpoints, &tempi, (row as f64 + 0.5) / clock.rate))
        .collect();
    Track {
        rows,
        whole: Some(median(&mut tempi)),
    }
}

/// The beats in seconds, and any reason to doubt them.
pub(super) fn track(flux: &[f32], preferred_bpm: f64) -> (Vec<f64>, Option<String>) {
    let onsets = pulse::pick_onsets(flux, MIN_FLUX_ONSET);
    let no_beat = || {
        (
            Vec::new(),
            Some("no beat was found, so there is no tempo".to_owned()),
        )
    };
    let [first, _, .., _, last] = onsets[..] else {
        return no_beat();
    };
    let emphasised = pulse::emphasise(flux);
    let mut frames = place_beats(&emphasised, &local_periods(&emphasised, preferred_bpm));
    frames.retain(|&frame| frame + 5 >= first && frame <= last + 5);
    if frames.len() < 2 {
        return no_beat();
    }
    let is_faint = pulse::clarity(&pulse::autocorrelation(&emphasised)) < 0.2;
    let warning =
        is_faint.then(|| "the pulse is faint, so the tracked tempo is uncertain".to_owned());
    (
        frames
            .into_iter()
            .map(|frame| frame as f64 / FRAMES_PER_SECOND)
            .collect(),
        warning,
    )
}

/// One beat period per second, by Viterbi's algorithm.
fn local_periods(emphasised: &[f32], preferred_bpm: f64) -> Vec<f32> {
    let preference = pulse::preference(preferred_bpm);
    let count = preference.len();
    let step_cost: Vec<f32> = PERIODS
        .map(|period| OCTAVE_COST * (1.0 + 1.0 / period as f32).log2())
        .collect();
    let mut totals = vec![0.0_f32; count];
    let predecessors = pulse::per_second(emphasised, |stretch| {
        // The cost adds up along the periods, so a sweep each way finds every best predecessor.
        let mut from: Vec<u8> = (0..count as u8).collect();
        let upwards = (1..count).map(|i| (i, i - 1));
        for (to, neighbour) in upwards.chain((1..count).rev().map(|i| (i - 1, i))) {
            let arriving = totals[neighbour] - step_cost[to.min(neighbour)];
            if arriving > totals[to] {
                (totals[to], from[to]) = (arriving, from[neighbour]);
            }
        }
        let rho = pulse::autocorrelation(stretch);
        for i in 0..count {
            totals[i] += rho[PERIODS.start() + i] * preference[i];
        }
        from
    });
    let mut state = argmax(totals.iter().map(|&total| total.into())).unwrap_or(0);
    let mut periods = vec![0.0; predecessors.len()];
    for (period, from) in periods.iter_mut().zip(&predecessors).rev() {
        *period = (PERIODS.start() + state) as f32;
        state = from[state].into();
    }
    periods
}

/// The frames that best trade onset strength against keeping to the local period.
#[multiversion(targets("x86_64+avx2"))]
fn place_beats(emphasised: &[f32], periods: &[f32]) -> Vec<usize> {
    let longest = 2 * PERIODS.end();
    // ln of the distances from the longest down to 1, to run alongside the earlier frames.
    let ln_distance: Vec<f32> = (1..=longest)
        .rev()
        .map(|distance| (distance as f32).ln())
        .collect();
    let mut totals = vec![0.0_f32; emphasised.len()];
    let mut steps_back = vec![0_u16; emphasised.len()];
    let mut gains: Vec<u32> = Vec::with_capacity(longest);
    for frame in 0..emphasised.len() {
        let second = frame as f32 / FRAMES_PER_SECOND as f32;
        let [before, after] =
            [0, 1].map(|next| periods[(second as usize + next).min(periods.len() - 1)]);
        let period = before + (after - before) * second.fract();
        let (nearest, farthest) = (
            (period / 2.0).ceil() as usize,
            ((2.0 * period) as usize).min(frame),
        );
        totals[frame] = emphasised[frame];
        if farthest < nearest {
            continue;
        }
        let ln_period = period.ln();
        let candidates = totals[frame - farthest..=frame - nearest]
            .iter()
            .zip(&ln_distance[longest - farthest..]);
        gains.clear();
        // Numbers that are not negative order as their bits do, and a maximum of integers vectorises.
        gains.extend(
            candidates
                .map(|(total, ln)| total - TIGHTNESS * (ln - ln_period).powi(2))
                .map(|x| if x > 0.0 { x.to_bits() } else { 0 }),
        );
        let best = gains.iter().copied().fold(0, u32::max);
        if best > 0 {
            totals[frame] += f32::from_bits(best);
            steps_back[frame] =
                (farthest - gains.iter().position(|&gain| gain == best).unwrap_or(0)) as u16;
        }
    }
    let last = argmax(totals.iter().map(|&total| total.into()));
    let earlier =
        |&frame: &usize| (steps_back[frame] > 0).then(|| frame - usize::from(steps_back[frame]));
    let mut beats: Vec<usize> = std::iter::successors(last, earlier).collect();
    beats.reverse();
    beats
}
