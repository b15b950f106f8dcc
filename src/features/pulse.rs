//! Onset picking and periodicity, on onset functions of 100 frames per second. Audio and MIDI share it.

use std::f32::consts::PI;
use std::ops::RangeInclusive;

use multiversion::multiversion;

use super::rows::{Span, sampled};
use super::stft::FAST;
use super::vector;
use crate::series::stats::{median, quantile};

pub const FRAMES_PER_SECOND: f64 = FAST.frames_per_second();
/// Beat periods in frames: 240 to 30 BPM.
pub const PERIODS: RangeInclusive<usize> = 25..=200;
/// Seconds of music in which a local pulse is looked for.
pub const CONTEXT: f64 = 8.0;

/// ρ by lag in frames, with ρ(0) = 1.
pub type Autocorrelation = [f32; *PERIODS.end() + 1];

/// The least rise in dB that makes a flux onset.
pub const MIN_FLUX_ONSET: f32 = 0.5;
/// An onset must stand out by this share of the function's maximum.
const SHARE_OF_MAXIMUM: f32 = 0.07;

/// The flux without its outliers. A rise out of silence has no bound in dB, and would dwarf every other onset.
pub fn limit_flux(flux: &[f32]) -> Vec<f32> {
    /// Times the upper quartile of each second's greatest rise. Ordinary onsets seldom reach it.
    const HEADROOM: f64 = 1.5;
    let greatest = |second: &[f32]| f64::from(second.iter().copied().fold(0.0, f32::max));
    let seconds = flux.chunks(FRAMES_PER_SECOND as usize).map(greatest);
    let mut sounding: Vec<f64> = seconds.filter(|&rise| rise > 0.0).collect();
    let usual = HEADROOM * quantile(&mut sounding, 0.75);
    let limit = (MIN_FLUX_ONSET / SHARE_OF_MAXIMUM).max(usual as f32);
    flux.iter().map(|rise| rise.min(limit)).collect()
}

/// The frames that are the first maximum within ±3 frames and exceed the ±10-frame mean
/// by 7% of the function's maximum, and by `least`.
pub fn pick_onsets(function: &[f32], least: f32) -> Vec<usize> {
    let margin = (SHARE_OF_MAXIMUM * function.iter().copied().fold(0.0, f32::max)).max(least);
    let is_onset = |&frame: &usize| {
        let around =
            |reach: usize| frame.saturating_sub(reach)..(frame + reach + 1).min(function.len());
        let value = function[frame];
        value > margin
            && around(3).all(|other| {
                if other < frame {
                    function[other] < value
                } else {
                    function[other] <= value
                }
            })
            && value > function[around(10)].iter().sum::<f32>() / around(10).len() as f32 + margin
    };
    (0..function.len()).filter(is_onset).collect()
}

/// The function less its 101-frame mean, smoothed with a Gaussian of 2 frames, and scaled to unit deviation.
pub fn emphasise(function: &[f32]) -> Vec<f32> {
    /// Four standard deviations of that Gaussian.
    const REACH: usize = 8;
    let count = function.len();
    let mut detrended = vec![0.0; count + 2 * REACH];
    let mut total: f64 = function
        .iter()
        .take(50)
        .map(|&value| f64::from(value))
        .sum();
    for frame in 0..count {
        total += function
            .get(frame + 50)
            .map_or(0.0, |&value| f64::from(value));
        total -= frame
            .checked_sub(51)
            .map_or(0.0, |old| f64::from(function[old]));
        let width = (frame + 51).min(count) - frame.saturating_sub(50);
        detrended[REACH + frame] = function[frame] - (total / width as f64) as f32;
    }
    let mut smooth = vec![0.0; count];
    for tap in 0..=2 * REACH {
        vector::add_scaled(
            &mut smooth,
            (-0.125 * (tap as f32 - REACH as f32).powi(2)).exp(),
            &detrended[tap..],
        );
    }
    let moment = |power: i32| {
        smooth
            .iter()
            .map(|&value| f64::from(value).powi(power))
            .sum::<f64>()
            / count as f64
    };
    let scale = super::rows::ratio(1.0, super::rows::deviation(moment(1), moment(2))) as f32;
    smooth.iter().map(|value| value * scale).collect()
}

#[multiversion(targets("x86_64+avx2"))]
pub fn autocorrelation(signal: &[f32]) -> Autocorrelation {
    let mut products = [0.0; _];
    for (lag, product) in products.iter_mut().enumerate().take(signal.len()) {
        *product = vector::dot(signal, &signal[lag..]);
    }
    let scale = if products[0] > 1e-12 {
        1.0 / products[0]
    } else {
        0.0
    };
    products.map(|product| product * scale)
}

/// Calls `each` once per second with the Hann-weighted 8 s around that second.
pub fn per_second<T>(emphasised: &[f32], mut each: impl FnMut(&[f32]) -> T) -> Vec<T> {
    let length = (CONTEXT * FRAMES_PER_SECOND) as usize;
    let window: Vec<f32> = (0..length)
        .map(|n| (PI * n as f32 / length as f32).sin().powi(2))
        .collect();
    let mut stretch = Vec::with_capacity(length);
    let around = |centre: usize| {
        let weights = &window[(length / 2).saturating_sub(centre)..];
        stretch.clear();
        stretch.extend(
            emphasised[centre.saturating_sub(length / 2)..]
                .iter()
                .zip(weights)
                .map(|(value, weight)| value * weight),
        );
        each(&stretch)
    };
    (0..emphasised.len())
        .step_by(FRAMES_PER_SECOND as usize)
        .map(around)
        .collect()
}

/// The largest ρ between 40 and 200 BPM (Lartillot et al. 2008).
pub fn clarity(rho: &Autocorrelation) -> f64 {
    rho[30..=150].iter().copied().fold(0.0, f32::max).into()
}

/// How much each of the [`PERIODS`] is preferred: a Gaussian of one octave around `preferred_bpm`.
pub fn preference(preferred_bpm: f64) -> Vec<f32> {
    let preferred = 60.0 * FRAMES_PER_SECOND / preferred_bpm;
    PERIODS
        .map(|period| (-0.5 * (period as f64 / preferred).log2().powi(2)).exp() as f32)
        .collect()
}

/// The mean, over `span`, of values that were measured once per second.
pub fn mean_over<const N: usize>(per_second: &[[f64; N]], span: &Span) -> [f64; N] {
    let seconds = sampled(per_second, 1.0, span);
    std::array::from_fn(|i| {
        seconds.iter().map(|values| values[i]).sum::<f64>() / seconds.len() as f64
    })
}

/// The entropy, in bits, of the intervals between onsets, sorted into half-octave classes around their median.
pub fn interval_entropy(onsets: &[f64]) -> f64 {
    let mut intervals: Vec<f64> = onsets.windows(2).map(|pair| pair[1] - pair[0]).collect();
    if intervals.len() < 2 {
        return 0.0;
    }
    let usual = median(&mut intervals);
    let mut counts = [0.0; 17];
    for interval in intervals.iter() {
        counts[(2.0 * (interval / usual).log2() + 8.5).clamp(0.0, 16.0) as usize] += 1.0;
    }
    super::key::entropy(&counts) / std::f64::consts::LN_2
}

/// Onsets per second on a scale on which each doubling counts alike.
pub fn speed(onsets: usize, span: &Span) -> f64 {
    (1.0 + onsets as f64 / (span.end - span.start)).log2()
}
