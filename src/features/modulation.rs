//! Spectro-temporal modulation: how the power of the log-mel spectrogram's two-dimensional transform is spread over
//! rates, which are changes in time, and over scales, which are ripples across the bands.

use std::collections::VecDeque;
use std::f32::consts::PI;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::declared::{Declared, declare};
use super::mel::{BANDS, COSINES};
use super::pulse::FRAMES_PER_SECOND;
use super::rows::{Named, sampled};
use super::{Clock, vector};

/// Frames: four seconds, which hold one cycle of the slowest rate.
const WINDOW: usize = 400;
const HOP: usize = 50;
/// The edges of the octaves of rate, in cycles per window.
const RATES: [usize; 9] = [1, 2, 4, 8, 16, 32, 64, 128, WINDOW / 2];
/// The edges of the octaves of scale, in half cycles across the bands.
const SCALES: [usize; 7] = [0, 1, 2, 4, 8, 16, BANDS];
const FEATURES: usize = RATES.len() - 1 + SCALES.len() - 1;
/// The power, in dB², that a feature is measured from, so that silence and a steady sound have 0.
const FLOOR: f64 = 1e-3;
/// In dB: what rounding leaves of a constant once its mean is removed.
const ROUNDING: f64 = 1e-6;

pub(super) fn declared() -> Vec<Declared> {
    let hertz = |cycles: usize| cycles as f64 * FRAMES_PER_SECOND / WINDOW as f64;
    let rates = (1..).zip(RATES.windows(2)).map(|(octave, edges)| {
        let (low, high) = (hertz(edges[0]), hertz(edges[1]));
        let meaning = format!("how much the mel bands' levels move at {low} to {high} Hz");
        declare(format!("modulation_rate{octave}"), "dB", meaning)
    });
    let scales = (1..).zip(SCALES.windows(2)).map(|(octave, edges)| {
        let meaning = match (edges[0], edges[1] - 1) {
            (0, _) => "how much the level of all mel bands together moves".to_owned(),
            (1, _) => "how much the tilt of the mel bands moves".to_owned(),
            (low, high) => {
                format!("how much ripples of {low} to {high} half cycles across the mel bands move")
            }
        };
        declare(format!("modulation_scale{octave}"), "dB", meaning)
    });
    rates.chain(scales).collect()
}

pub struct ModulationRows {
    fft: Arc<dyn RealToComplex<f32>>,
    /// The cosine transforms of the latest frames' levels.
    recent: VecDeque<[f32; BANDS]>,
    /// The features of each window.
    windows: Vec<[f64; FEATURES]>,
}

impl Default for ModulationRows {
    fn default() -> Self {
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(WINDOW),
            recent: VecDeque::with_capacity(WINDOW),
            windows: Vec::new(),
        }
    }
}

impl ModulationRows {
    pub fn add(&mut self, levels: &[f32; BANDS]) {
        self.recent
            .push_back(COSINES.each_ref().map(|cosine| vector::dot(cosine, levels)));
        if self.recent.len() == WINDOW {
            self.transform();
            self.recent.drain(..HOP);
        }
    }

    /// Of the recent frames, less their mean and under Hann's window.
    fn transform(&mut self) {
        let frames = self.recent.len() as f32;
        let window: Vec<f32> = (0..self.recent.len())
            .map(|frame| (PI * (frame as f32 + 0.5) / frames).sin().powi(2))
            .collect();
        // By Parseval's theorem, all rates then add up to the bands' mean variance.
        let scale = 2.0 / f64::from((WINDOW * BANDS) as f32 * vector::dot(&window, &window));
        let (mut signal, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut powers = [FLOOR; FEATURES];
        for ripple in 0..BANDS {
            signal.clear();
            signal.extend(self.recent.iter().map(|frame| frame[ripple]));
            let mean = vector::sum(&signal) / frames;
            for (value, weight) in signal.iter_mut().zip(&window) {
                *value = (*value - mean) * weight;
            }
            signal.resize(WINDOW, 0.0);
            self.fft
                .process(&mut signal, &mut spectrum)
                .expect("the plan made these buffers");
            let of_scale = RATES.len() - 2 + SCALES.partition_point(|&edge| edge <= ripple);
            for (of_rate, edges) in RATES.windows(2).enumerate() {
                let power: f32 = spectrum[edges[0]..edges[1]]
                    .iter()
                    .map(|bin| bin.norm_sqr())
                    .sum();
                powers[of_rate] += scale * f64::from(power);
                powers[of_scale] += scale * f64::from(power);
            }
        }
        let levels = powers.map(|power| 10.0 * (power / FLOOR).log10());
        self.windows
            .push(levels.map(|level| if level < ROUNDING { 0.0 } else { level }));
    }

    pub fn finish(mut self, clock: Clock) -> Named {
        if self.windows.is_empty() {
            self.transform();
        }
        let (per_second, middle) = (
            FRAMES_PER_SECOND / HOP as f64,
            WINDOW as f64 / 2.0 / FRAMES_PER_SECOND,
        );
        let declared = declared();
        let names: [&String; FEATURES] = std::array::from_fn(|feature| &declared[feature].name);
        clock.tracks(0.0, names, |span| {
            let windows = sampled(
                &self.windows,
                per_second,
                &(span.start - middle..span.end - middle),
            );
            std::array::from_fn(|feature| {
                windows.iter().map(|window| window[feature]).sum::<f64>() / windows.len() as f64
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tremolo_shows_at_its_rate_with_its_variance() {
        let mut modulation = ModulationRows::default();
        for frame in 0..1000 {
            modulation.add(&[60.0 + 10.0 * (2.0 * PI * 6.0 * frame as f32 / 100.0).sin(); BANDS]);
        }
        for (name, track) in modulation.finish(Clock {
            rate: 1.0,
            seconds: 10.0,
        }) {
            let is_moved = ["modulation_rate5", "modulation_scale1"].contains(&name.as_str());
            let expected = if is_moved {
                10.0 * (50.0 / FLOOR).log10()
            } else {
                0.0
            };
            assert!(
                track
                    .rows
                    .iter()
                    .all(|value| (value - expected).abs() < 0.1),
                "{name}: {track:?}"
            );
        }
    }
}
