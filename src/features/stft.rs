//! Short-time spectra of streamed samples, calibrated so that the bins' intensities add up to the level in SPL.

use std::f64::consts::TAU;
use std::sync::Arc;

use multiversion::multiversion;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::vector;
use crate::read::audio::SAMPLE_RATE;

/// The intensity of 10 dB SPL, under which a frame is silent.
pub const SILENCE: f32 = 10.0;

/// The frames of one transform.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub size: usize,
    pub hop: usize,
    /// The window is a − (1 − a)·cos: 0.5 is Hann's and 0.54 Hamming's.
    window: f64,
}

/// For pitch and loudness.
pub const LONG: Shape = Shape {
    size: 4096,
    hop: 1024,
    window: 0.5,
};
/// For the features after MARSYAS.
pub const SHORT: Shape = Shape {
    size: 512,
    hop: 512,
    window: 0.54,
};
/// For onsets and timbre, 100 frames per second.
pub const FAST: Shape = Shape {
    size: 2048,
    hop: 441,
    window: 0.5,
};
/// For fingerprints, on decimated samples.
pub const COARSE: Shape = Shape {
    size: 512,
    hop: 128,
    window: 0.5,
};

impl Shape {
    pub const fn bins(self) -> usize {
        self.size / 2
    }

    pub const fn bin_width(self) -> f64 {
        SAMPLE_RATE as f64 / self.size as f64
    }

    pub const fn frames_per_second(self) -> f64 {
        SAMPLE_RATE as f64 / self.hop as f64
    }

    pub fn frequencies(self) -> Vec<f32> {
        (0..self.bins())
            .map(|bin| (bin as f64 * self.bin_width()) as f32)
            .collect()
    }
}

pub struct Frame<'a> {
    /// Of the frame's centre.
    pub time: f64,
    /// The hop's worth of samples from the centre on, so that the frames together cover the song once.
    pub samples: &'a [f32],
    /// The real and the imaginary parts.
    pub spectrum: [&'a [f32]; 2],
    /// By bin; bin 0 holds 0.
    pub intensity: &'a [f32],
    pub total: f32,
    /// Intensity over |X|².
    pub scale: f32,
}

impl Frame<'_> {
    pub fn is_audible(&self) -> bool {
        self.total >= SILENCE
    }
}

/// Even and odd samples go through one complex transform of half the size. realfft does the same, but parts them
/// again without vector instructions, which took a fifth of the time of the thesis's features.
pub struct Stft {
    shape: Shape,
    fft: Arc<dyn Fft<f32>>,
    /// (1 − i·exp(−2πik/size))/2, as real and imaginary parts.
    twiddles: [Vec<f32>; 2],
    window: Vec<f32>,
    scale: f32,
    /// Samples from the start of the next frame on.
    waiting: Vec<f32>,
    frames: usize,
    samples: usize,
    windowed: Vec<Complex32>,
    packed: Vec<Complex32>,
    spectrum: [Vec<f32>; 2],
    scratch: Vec<Complex32>,
    intensity: Vec<f32>,
}

impl Stft {
    pub fn new(shape: Shape, full_scale_db: f64) -> Self {
        let (fft, bins) = (
            FftPlanner::new().plan_fft_forward(shape.bins()),
            shape.bins(),
        );
        let twiddles = |part: fn(f64) -> f64| {
            (0..bins)
                .map(|bin| part(TAU * bin as f64 / shape.size as f64) as f32)
                .collect()
        };
        let weight = |n: usize| {
            shape.window - (1.0 - shape.window) * (TAU * n as f64 / shape.size as f64).cos()
        };
        let window: Vec<f32> = (0..shape.size).map(|n| weight(n) as f32).collect();
        let energy: f64 = window.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        Self {
            scale: (10f64.powf(full_scale_db / 10.0) * 4.0 / (shape.size as f64 * energy)) as f32,
            waiting: vec![0.0; shape.size / 2],
            twiddles: [
                twiddles(|angle| (1.0 - angle.sin()) / 2.0),
                twiddles(|angle| -angle.cos() / 2.0),
            ],
            windowed: vec![Complex32::ZERO; bins],
            packed: vec![Complex32::ZERO; bins + 1],
            spectrum: [vec![0.0; bins], vec![0.0; bins]],
            scratch: vec![Complex32::ZERO; fft.get_outofplace_scratch_len()],
            intensity: vec![0.0; bins],
            frames: 0,
            samples: 0,
            shape,
            fft,
            window,
        }
    }

    /// Calls `each` for the frames that `samples` complete. After the last samples, zeros complete the rest.
    pub fn push(&mut self, samples: &[f32], is_last: bool, mut each: impl FnMut(&Frame)) {
        let Shape { size, hop, .. } = self.shape;
        self.waiting.extend_from_slice(samples);
        self.samples += samples.len();
        if is_last {
            self.waiting.resize(self.waiting.len() + size, 0.0);
        }
        let mut start = 0;
        while start + size <= self.waiting.len() && self.frames * hop < self.samples {
            let frame = &self.waiting[start..start + size];
            apply_window(&mut self.windowed, frame, &self.window);
            self.fft.process_outofplace_with_scratch(
                &mut self.windowed,
                &mut self.packed[..size / 2],
                &mut self.scratch,
            );
            self.packed[size / 2] = self.packed[0];
            let [real, imaginary] = &mut self.spectrum;
            unpack(real, imaginary, &self.packed, &self.twiddles);
            let total = intensities(&mut self.intensity, &self.spectrum, self.scale);
            let own = hop.min(size / 2).min(self.samples - self.frames * hop);
            each(&Frame {
                time: self.frames as f64 / self.shape.frames_per_second(),
                samples: &frame[size / 2..][..own],
                spectrum: [&self.spectrum[0], &self.spectrum[1]],
                intensity: &self.intensity,
                total,
                scale: self.scale,
            });
            self.frames += 1;
            start += hop;
        }
        self.waiting.drain(..start);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn apply_window(windowed: &mut [Complex32], samples: &[f32], window: &[f32]) {
    let pairs = samples
        .as_chunks::<2>()
        .0
        .iter()
        .zip(window.as_chunks::<2>().0);
    for (windowed, (samples, weights)) in windowed.iter_mut().zip(pairs) {
        *windowed = Complex32::new(samples[0] * weights[0], samples[1] * weights[1]);
    }
}

/// X[k] = m + twiddle[k]·(Z[k] − m), where m is the conjugate of Z[bins − k].
#[multiversion(targets("x86_64+avx2"))]
fn unpack(real: &mut [f32], imaginary: &mut [f32], packed: &[Complex32], twiddles: &[Vec<f32>; 2]) {
    let bins = real.len();
    let (imaginary, twiddles) = (
        &mut imaginary[..bins],
        [&twiddles[0][..bins], &twiddles[1][..bins]],
    );
    // Loops that run only one way each are the ones that the compiler vectorises.
    for ((re, im), mirror) in real
        .iter_mut()
        .zip(&mut *imaginary)
        .zip(packed[1..=bins].iter().rev())
    {
        (*re, *im) = (mirror.re, -mirror.im);
    }
    for (k, own) in (0..bins).zip(&packed[..bins]) {
        let mirror = Complex32::new(real[k], imaginary[k]);
        let bin = mirror + Complex32::new(twiddles[0][k], twiddles[1][k]) * (own - mirror);
        (real[k], imaginary[k]) = (bin.re, bin.im);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn intensities(intensity: &mut [f32], spectrum: &[Vec<f32>; 2], scale: f32) -> f32 {
    let [real, imaginary] = spectrum;
    for ((intensity, re), im) in intensity.iter_mut().zip(real).zip(imaginary) {
        *intensity = scale * (re * re + im * im);
    }
    intensity[0] = 0.0;
    vector::sum(intensity)
}
