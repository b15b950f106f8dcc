//! The frame features of Friberg et al.'s Table 8, as equivalents of MIRtoolbox's.

use multiversion::multiversion;
use wide::f32x8;

use super::declared::{Declared, declare};
use super::mel::{COSINES, MelBands};
use super::rows::{Named, RowSums, ratio, sampled};
use super::stft::{FAST, Frame};
use super::{Clock, vector};
use crate::read::audio::SAMPLE_RATE;

const MFCCS: usize = 13;
const BRIGHTNESS_CUTS: [usize; 3] = [1000, 1500, 3000];
const SHAPE_VALUES: usize = 13;

pub fn declared() -> Vec<Declared> {
    let mut all = vec![
        declare("zcr", "Hz", "zero crossings per second, halved"),
        declare("rms", "full scale", "the root mean square of the samples"),
        declare(
            "silence_ratio",
            "",
            "the share of frames under half the song's mean intensity",
        ),
    ];
    all.extend(BRIGHTNESS_CUTS.map(|cut| {
        declare(
            format!("brightness_{cut}"),
            "",
            format!("the share of the magnitude above {cut} Hz"),
        )
    }));
    all.extend([
        declare(
            "spectral_centroid",
            "Hz",
            "the mean of the magnitude spectrum",
        ),
        declare(
            "spectral_spread",
            "Hz",
            "the standard deviation of the magnitude spectrum",
        ),
        declare(
            "spectral_skewness",
            "",
            "the skewness of the magnitude spectrum",
        ),
        declare(
            "spectral_kurtosis",
            "",
            "the kurtosis of the magnitude spectrum",
        ),
        declare(
            "spectral_flatness",
            "",
            "geometric over arithmetic mean of the magnitudes: 0 for a tone, high for noise",
        ),
        declare(
            "rolloff_85",
            "Hz",
            "the frequency below which 85% of the magnitude lies",
        ),
        declare(
            "rolloff_95",
            "Hz",
            "the frequency below which 95% of the magnitude lies",
        ),
        declare(
            "spectral_flux",
            "",
            "the Euclidean distance between successive magnitude spectra",
        ),
        declare(
            "brightness",
            "octaves",
            "the spectral centroid, in octaves above 1 kHz",
        )
        .proxy(),
        declare(
            "dynamics",
            "dB SPL",
            "the mean level of the frames that sound",
        )
        .proxy(),
    ]);
    all.extend((1..=MFCCS).map(|j| {
        declare(
            format!("mfcc{j}"),
            "dB",
            format!("mel cepstral coefficient {j}, a trait of the timbre"),
        )
    }));
    all
}

type Magnitudes = [f32; FAST.bins()];

pub struct SpectrumRows {
    gain: f64,
    frequencies: Vec<f32>,
    previous: Option<Box<Magnitudes>>,
    last_sample: Option<f32>,
    totals: Vec<f32>,
    /// Sign changes, the sum of squares, and the count of samples.
    waveform: RowSums<3>,
    shape: RowSums<SHAPE_VALUES>,
    cepstrum: RowSums<MFCCS>,
}

impl SpectrumRows {
    pub fn new(rate: f64, gain_db: f64) -> Self {
        Self {
            gain: 10f64.powf(gain_db / 20.0),
            frequencies: FAST.frequencies(),
            previous: None,
            last_sample: None,
            totals: Vec::new(),
            waveform: RowSums::new(rate),
            shape: RowSums::new(rate),
            cepstrum: RowSums::new(rate),
        }
    }

    pub fn add(&mut self, frame: &Frame, mel: &MelBands) {
        self.totals.push(frame.total);
        let samples = frame.samples;
        let crosses = |a: f32, b: f32| f32::from((a < 0.0) != (b < 0.0));
        let at_join = self
            .last_sample
            .replace(samples[samples.len() - 1])
            .map_or(0.0, |last| crosses(last, samples[0]));
        let crossings = at_join + vector::sum_pairs(samples, &samples[1..], crosses);
        let waveform = [
            crossings,
            vector::dot(samples, samples),
            samples.len() as f32,
        ];
        self.waveform
            .add(frame.time, frame.is_audible(), waveform.map(f64::from));

        let mut shape = measure_shape(frame, &self.frequencies, &mut self.previous).map(f64::from);
        if frame.is_audible() {
            shape[10] *= self.gain;
            let levels = mel.levels();
            self.shape.add(frame.time, true, shape);
            self.cepstrum.add(
                frame.time,
                true,
                std::array::from_fn(|j| vector::dot(&COSINES[j + 1], &levels).into()),
            );
        } else {
            self.shape.add_silence(frame.time);
            self.cepstrum.add_silence(frame.time);
        }
    }

    pub fn finish(self, clock: Clock) -> Named {
        let waveform = self.waveform.tracks(clock, ["zcr", "rms"], |row| {
            let [crossings, squares, samples] = row.means();
            [
                ratio(crossings, samples) * SAMPLE_RATE as f64 / 2.0,
                self.gain * ratio(squares, samples).sqrt(),
            ]
        });
        let mean = self
            .totals
            .iter()
            .map(|&total| f64::from(total))
            .sum::<f64>()
            / self.totals.len() as f64;
        let silence = clock.tracks(0.0, ["silence_ratio"], |span| {
            let frames = sampled(&self.totals, FAST.frames_per_second(), &span);
            [frames
                .iter()
                .filter(|&&total| total == 0.0 || f64::from(total) < mean / 2.0)
                .count() as f64
                / frames.len() as f64]
        });
        let cepstrum = self.cepstrum.tracks(
            clock,
            std::array::from_fn(|j| format!("mfcc{}", j + 1)),
            |row| row.means(),
        );
        [
            waveform,
            silence,
            self.shape.tracks(clock, SHAPE, |row| row.means()),
            cepstrum,
        ]
        .concat()
    }
}

/// What [`measure_shape`] returns.
const SHAPE: [&str; 13] = [
    "brightness_1000",
    "brightness_1500",
    "brightness_3000",
    "spectral_centroid",
    "spectral_spread",
    "spectral_skewness",
    "spectral_kurtosis",
    "spectral_flatness",
    "rolloff_85",
    "rolloff_95",
    "spectral_flux",
    "brightness",
    "dynamics",
];

/// The values mean nothing for a silent frame, which only takes its turn as `previous`.
#[multiversion(targets("x86_64+avx2"))]
fn measure_shape(
    frame: &Frame,
    frequencies: &[f32],
    previous: &mut Option<Box<Magnitudes>>,
) -> [f32; SHAPE_VALUES] {
    let mut magnitudes: Magnitudes = [0.0; _];
    for (magnitude, intensity) in magnitudes.iter_mut().zip(frame.intensity) {
        *magnitude = intensity.max(1e-10).sqrt();
    }
    magnitudes[0] = 0.0;
    let previous = previous.get_or_insert_with(|| Box::new(magnitudes));
    let flux = (vector::sum_pairs(&magnitudes, &previous[..], |now, then| (now - then).powi(2))
        / frame.scale)
        .sqrt();
    **previous = magnitudes;

    let total = vector::sum(&magnitudes);
    let above = BRIGHTNESS_CUTS.map(|cut| {
        vector::sum(&magnitudes[(cut as f64 / FAST.bin_width()) as usize + 1..]) / total
    });
    let centroid = vector::dot(&magnitudes, frequencies) / total;
    let khz = |frequency: f32| (frequency - centroid) * 1e-3;
    let second = vector::sum_pairs(&magnitudes, frequencies, |m, f| m * khz(f) * khz(f)) / total;
    let third = vector::sum_pairs(&magnitudes, frequencies, |m, f| {
        m * khz(f) * (khz(f) * khz(f))
    }) / total;
    let fourth = vector::sum_pairs(&magnitudes, frequencies, |m, f| {
        m * (khz(f) * khz(f)) * (khz(f) * khz(f))
    }) / total;
    let rolloffs = [0.85, 0.95].map(|share| frequencies[vector::reach(&magnitudes, share * total)]);

    // The logarithm is the slow step, so it is taken of products of four magnitudes, each relative to their mean.
    const QUARTER: usize = FAST.bins() / 4;
    let count = (FAST.bins() - 1) as f32;
    magnitudes[0] = total / count;
    for magnitude in magnitudes.iter_mut() {
        *magnitude = (*magnitude * (count / total)).max(1e-9);
    }
    let mut logs = [1.0; QUARTER];
    for part in magnitudes.as_chunks::<QUARTER>().0 {
        for (product, magnitude) in logs.iter_mut().zip(part) {
            *product *= magnitude;
        }
    }
    vector::map_wide(&mut logs, f32x8::ln);
    [
        above[0],
        above[1],
        above[2],
        centroid,
        1e3 * second.sqrt(),
        third / (second * second.sqrt()),
        fourth / (second * second),
        (vector::sum(&logs) / count).exp(),
        rolloffs[0],
        rolloffs[1],
        flux,
        (centroid / 1000.0).log2(),
        10.0 * frame.total.log10(),
    ]
}
