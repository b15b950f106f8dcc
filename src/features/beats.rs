//! Beat tracking: an onset function, the period of its pulse, and beats placed by dynamic programming.
//!
//! "Tuned" constants were chosen on 25 clips of GTZAN and on 56 piano pieces of VGMIDI, half of them
//! with simulated rubato. None has a sharp optimum.

use multiversion::multiversion;

use super::mel::MelBands;
use super::period::{self, Pulse};
use super::pulse::{self, FRAMES_PER_SECOND, MIN_FLUX_ONSET, PERIODS};
use super::stft::Frame;
use super::vector;
use crate::series::stats::argmax;

/// The bins up to about 8 kHz, as for the mel bands.
const BINS: usize = 384;
/// Every octave counts alike above this bin (86 Hz), so that bass notes outweigh hi-hats. Tuned.
const CORNER_BIN: f32 = 4.0;
/// The frames that a bin's recent level remembers, so that slow attacks count too. Tuned.
const MEMORY: f32 = 3.0;
/// Onsets are measured against those within this many frames. Tuned.
const GAIN_REACH: usize = 150;
/// The cost of ln²(interval / local period) under a perfectly steady pulse (Ellis 2007). Tuned.
const TIGHTNESS: f32 = 30.0;
/// The cost of ln²(interval / the interval before), likewise. Tuned.
const INERTIA: f32 = 300.0;

/// Follows the frames of the `FAST` transform, and keeps two numbers for each.
#[derive(Default)]
pub(super) struct BeatTracker {
    /// The moving average of each bin's compressed magnitude.
    recent: Option<[f32; BINS]>,
    /// The onset function on which beats are placed.
    accents: Vec<f32>,
    /// The flux in dB, whose absolute scale tells whether anything happens at all.
    flux: Vec<f32>,
}

impl BeatTracker {
    /// `mel` must have advanced to `frame`.
    pub fn add(&mut self, frame: &Frame, mel: &MelBands) {
        let recent = self
            .recent
            .get_or_insert_with(|| std::array::from_fn(|bin| compress(frame.intensity[bin])));
        self.accents.push(accent(frame.intensity, recent));
        self.flux.push(mel.onset_strength());
    }

    /// The beats in seconds, and any reason to doubt them.
    pub fn finish(self, preferred_bpm: f64) -> (Vec<f64>, Option<String>) {
        let no_beat = || {
            let warning = "no beat was found, so there is no tempo";
            (Vec::new(), Some(warning.to_owned()))
        };
        let flux = pulse::limit_flux(&self.flux);
        drop(self.flux);
        let [first, _, .., _, last] = pulse::pick_onsets(&flux, MIN_FLUX_ONSET)[..] else {
            return no_beat();
        };
        let is_faint = pulse::clarity(&pulse::autocorrelation(&pulse::emphasise(&flux))) < 0.2;
        let accents = even_out(&pulse::emphasise(&self.accents));
        drop(self.accents);
        let mut frames = place_beats(&accents, &period::per_second(&accents, preferred_bpm));
        frames.retain(|&frame| {
            frame + 5 >= first && frame <= last + 5 && !is_in_silence(&flux, frame)
        });
        if frames.len() < 2 {
            return no_beat();
        }
        let time = |&frame: &usize| summit(&accents, frame) / FRAMES_PER_SECOND;
        let warning =
            is_faint.then(|| "the pulse is faint, so the tracked tempo is uncertain".to_owned());
        (frames.iter().map(time).collect(), warning)
    }
}

/// Whether the frame lies well inside a silence that is longer than two of the slowest beats.
fn is_in_silence(flux: &[f32], frame: usize) -> bool {
    let (longest, is_still) = (2 * PERIODS.end(), |rise: &&f32| **rise == 0.0);
    let before = flux[..frame]
        .iter()
        .rev()
        .take(longest)
        .take_while(is_still)
        .count();
    let after = flux[frame..]
        .iter()
        .take(longest)
        .take_while(is_still)
        .count();
    before.min(after) > 5 && before + after > longest
}

/// Intensity to the power of ¼, which is near the growth of loudness (Stevens 1957), floored at 0 dB SPL.
#[inline(always)]
fn compress(intensity: f32) -> f32 {
    intensity.max(1.0).sqrt().sqrt()
}

/// Spectral flux (Dixon 2006), weighted by 1/f and taken against `recent`, which it updates.
#[multiversion(targets("x86_64+avx2"))]
fn accent(intensity: &[f32], recent: &mut [f32; BINS]) -> f32 {
    const WEIGHTS: [f32; BINS] = {
        let (mut weights, mut bin) = ([0.0; BINS], 0);
        while bin < BINS {
            weights[bin] = 1.0 / (bin as f32 + CORNER_BIN);
            bin += 1;
        }
        weights
    };
    let mut rises = [0.0; BINS];
    for ((rise, recent), &intensity) in rises.iter_mut().zip(recent).zip(intensity) {
        let change = compress(intensity) - *recent;
        *rise = change.max(0.0);
        *recent += change * (1.0 / MEMORY);
    }
    vector::dot(&rises, &WEIGHTS)
}

/// Divides by the local root mean square, so that soft passages steer the beats as loud ones do.
fn even_out(emphasised: &[f32]) -> Vec<f32> {
    /// A tenth of the song's mean square, which keeps the noise in pauses small.
    const FLOOR: f64 = 0.1;
    let square = |frame: usize| emphasised.get(frame).map_or(0.0, |&x| f64::from(x * x));
    let mut total: f64 = (0..GAIN_REACH).map(square).sum();
    let mut even = Vec::with_capacity(emphasised.len());
    for (frame, value) in emphasised.iter().enumerate() {
        total += square(frame + GAIN_REACH);
        total -= frame.checked_sub(GAIN_REACH + 1).map_or(0.0, square);
        let width =
            (frame + GAIN_REACH + 1).min(emphasised.len()) - frame.saturating_sub(GAIN_REACH);
        even.push(value / (total / width as f64 + FLOOR).sqrt() as f32);
    }
    even
}

/// The frames that best trade accents against regularity, after Ellis (2007).
///
/// Each frame also remembers the interval by which its best path arrived, and the next interval is
/// held to that more than to the local period. So the beats can bend through a ritardando.
#[multiversion(targets("x86_64+avx2"))]
fn place_beats(accents: &[f32], pulses: &[Pulse]) -> Vec<usize> {
    let longest = 2 * PERIODS.end();
    // ln of the distances from the longest down to 1, to run alongside the earlier frames.
    let ln_distance: Vec<f32> = (1..=longest)
        .rev()
        .map(|distance| (distance as f32).ln())
        .collect();
    let mut totals = accents.to_vec();
    let mut ln_arrival = vec![0.0_f32; accents.len()];
    let mut steps_back = vec![0_u16; accents.len()];
    let mut gains: Vec<u32> = Vec::with_capacity(longest);
    for frame in 0..accents.len() {
        let second = frame as f32 / FRAMES_PER_SECOND as f32;
        let [before, after] =
            [0, 1].map(|next| pulses[(second as usize + next).min(pulses.len() - 1)]);
        let period = before.period + (after.period - before.period) * second.fract();
        let ln_period = period.ln();
        ln_arrival[frame] = ln_period;
        let nearest = (period / 2.0).ceil() as usize;
        let farthest = ((2.0 * period) as usize).min(frame);
        if farthest < nearest {
            continue;
        }
        let earlier = frame - farthest..frame - nearest + 1;
        let candidates = totals[earlier.clone()]
            .iter()
            .zip(&ln_arrival[earlier])
            .zip(&ln_distance[longest - farthest..]);
        gains.clear();
        gains.extend(candidates.map(|((total, ln_before), ln)| {
            let cost = TIGHTNESS * (ln - ln_period).powi(2) + INERTIA * (ln - ln_before).powi(2);
            let gain = total - before.steadiness * cost;
            // Numbers that are not negative order as their bits do, and a maximum of integers vectorises.
            if gain > 0.0 { gain.to_bits() } else { 0 }
        }));
        let best = gains.iter().copied().fold(0, u32::max);
        if best > 0 {
            let step = farthest - gains.iter().position(|&gain| gain == best).unwrap_or(0);
            totals[frame] += f32::from_bits(best);
            ln_arrival[frame] = ln_distance[longest - step];
            steps_back[frame] = step as u16;
        }
    }
    let last = argmax(totals.iter().map(|&total| total.into()));
    let earlier =
        |&frame: &usize| (steps_back[frame] > 0).then(|| frame - usize::from(steps_back[frame]));
    let mut beats: Vec<usize> = std::iter::successors(last, earlier).collect();
    beats.reverse();
    beats
}

/// `frame`, moved by up to a frame towards the top of the parabola through it and its neighbours.
/// Whole frames would be 4% of a beat at 240 BPM.
fn summit(accents: &[f32], frame: usize) -> f64 {
    let shift = match accents.get(frame.saturating_sub(1)..frame + 2) {
        Some(&[left, top, right]) if left + right < 2.0 * top => {
            (0.5 * (right - left) / (2.0 * top - left - right)).clamp(-1.0, 1.0)
        }
        _ => 0.0,
    };
    frame as f64 + f64::from(shift)
}
