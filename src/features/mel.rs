//! Levels in 40 mel bands from 30 Hz to 8 kHz, and how they rose since the frame before.

use std::f32::consts::PI;
use std::sync::LazyLock;

use multiversion::multiversion;

use super::stft::{FAST, SILENCE};
use super::vector;

/// The customary number for MFCCs, of which 13 are customarily kept.
pub const BANDS: usize = 40;

/// Triangular filters of unit peak: the first bin of each, and its weights padded to whole vectors.
static FILTERS: LazyLock<Vec<(usize, Vec<[f32; 8]>)>> = LazyLock::new(|| {
    let mel = |frequency: f64| 2595.0 * (1.0 + frequency / 700.0).log10();
    let corner = |index: usize| {
        let mel = mel(30.0) + (mel(8000.0) - mel(30.0)) * index as f64 / (BANDS + 1) as f64;
        700.0 * (10f64.powf(mel / 2595.0) - 1.0) / FAST.bin_width()
    };
    let filter = |band: usize| {
        let [low, centre, high] = [band, band + 1, band + 2].map(corner);
        let weight = |bin: f64| {
            ((bin - low) / (centre - low))
                .min((high - bin) / (high - centre))
                .max(0.0) as f32
        };
        let first = low.ceil() as usize;
        (
            first,
            (first..=high as usize)
                .step_by(8)
                .map(|bin| std::array::from_fn(|lane| weight((bin + lane) as f64)))
                .collect(),
        )
    };
    (0..BANDS).map(filter).collect()
});

/// The orthonormal cosine transform across the bands.
pub static COSINES: LazyLock<[[f32; BANDS]; BANDS]> = LazyLock::new(|| {
    let cosine = |j: usize, band: usize| (PI * j as f32 * (band as f32 + 0.5) / BANDS as f32).cos();
    let scale = |j: usize| (if j == 0 { 1.0 } else { 2.0 } / BANDS as f32).sqrt();
    std::array::from_fn(|j| std::array::from_fn(|band| scale(j) * cosine(j, band)))
});

#[derive(Default)]
pub struct MelBands {
    now: Option<[f32; BANDS]>,
    before: Option<[f32; BANDS]>,
}

impl MelBands {
    pub fn advance(&mut self, intensity: &[f32]) {
        self.before = self.now.replace(levels(intensity));
    }

    /// dB SPL, floored at 10.
    pub fn levels(&self) -> [f32; BANDS] {
        self.now.unwrap_or([0.0; BANDS])
    }

    /// The mean rise over the bands, in dB; 0 in the first frame.
    pub fn onset_strength(&self) -> f32 {
        let rises = |(now, before): ([f32; BANDS], [f32; BANDS])| {
            vector::sum_pairs(&now, &before, |a, b| (a - b).max(0.0))
        };
        self.now.zip(self.before).map_or(0.0, rises) / BANDS as f32
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn levels(intensity: &[f32]) -> [f32; BANDS] {
    let mut lanes = [[0.0; 8]; BANDS];
    for (lanes, (first, weights)) in lanes.iter_mut().zip(FILTERS.iter()) {
        for (weights, bins) in weights.iter().zip(intensity[*first..].as_chunks::<8>().0) {
            *lanes = std::array::from_fn(|lane| lanes[lane] + weights[lane] * bins[lane]);
        }
    }
    let mut bands =
        lanes.map(|x| ((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7])));
    // What lies 120 dB under the whole is the transform's rounding.
    let floor = SILENCE.max(1e-12 * vector::sum(&bands));
    vector::to_decibels(&mut bands, floor);
    bands
}
