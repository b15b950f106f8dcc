//! Tonalness and multiplicity after Parncutt (1989), with the constants of Parncutt & Strasburger (1994).

use std::sync::LazyLock;

use super::peaks::threshold_in_quiet;
use super::rows::ratio;
use super::vector;

/// Ten octaves of semitones.
const PITCHES: usize = 121;
/// Semitones from a fundamental to its harmonics 1 to 11.
const HARMONICS: [usize; 11] = [0, 12, 19, 24, 28, 31, 34, 36, 38, 40, 42];
const BELOW: usize = 48;

#[derive(Debug, Clone, Copy, Default)]
pub struct Tonalness {
    pub pure: f64,
    pub complex: f64,
    pub multiplicity: f64,
    /// The MIDI pitch of the most audible complex tone, if any can be heard.
    pub pitch: Option<usize>,
}

struct Tables {
    /// 1 / the intensity at the threshold in quiet.
    sensitivity: [f32; PITCHES],
    /// Masking falls by 12 dB per critical band of pitch height.
    masking: Vec<[f32; PITCHES]>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let frequency = |pitch: usize| 440.0 * ((pitch as f64 - 69.0) / 12.0).exp2();
    let height: [f64; PITCHES] = std::array::from_fn(|p| {
        11.17 * ((frequency(p) + 312.0) / (frequency(p) + 14_675.0)).ln() + 43.0
    });
    let masking = |p: usize, q: usize| {
        if p == q {
            0.0
        } else {
            10f64.powf(-12.0 * (height[p] - height[q]).abs() / 20.0) as f32
        }
    };
    Tables {
        sensitivity: std::array::from_fn(|p| {
            10f64.powf(-threshold_in_quiet(frequency(p)) / 10.0) as f32
        }),
        masking: (0..PITCHES)
            .map(|p| std::array::from_fn(|q| masking(p, q)))
            .collect(),
    }
});

/// Of `(MIDI pitch, intensity)` tones in order of pitch.
pub fn of_tones(tones: impl Iterator<Item = (usize, f32)>) -> Tonalness {
    let tables = &*TABLES;
    let mut heard: Vec<(usize, f32)> = Vec::with_capacity(64);
    for (pitch, intensity) in tones.filter(|(pitch, _)| *pitch < PITCHES) {
        match heard.last_mut() {
            Some(last) if last.0 == pitch => last.1 += intensity,
            _ => heard.push((pitch, intensity)),
        }
    }
    // From here on an amplitude, relative to the threshold in quiet.
    for (pitch, value) in heard.iter_mut() {
        *value = (*value * tables.sensitivity[*pitch]).max(1.0).sqrt();
    }

    let mut pure = [0.0_f32; PITCHES];
    let mut template_match = [0.0_f32; BELOW + PITCHES];
    for &(pitch, amplitude) in &heard {
        let masking = 1.0
            + heard
                .iter()
                .map(|&(other, amplitude)| amplitude * tables.masking[pitch][other])
                .sum::<f32>();
        if amplitude > masking {
            // 1 − exp(−dB above the masking level / 15)
            pure[pitch] = 1.0 - (masking / amplitude).powf(20.0 / (15.0 * std::f32::consts::LN_10));
            let root = pure[pitch].sqrt();
            for (harmonic, below) in HARMONICS.iter().enumerate() {
                template_match[BELOW + pitch - below] +=
                    root * (1.0 / (harmonic + 1) as f32).sqrt();
            }
        }
    }
    let complex: [f32; PITCHES] = std::array::from_fn(|p| template_match[BELOW + p].powi(2) / 3.0);
    let either: [f32; PITCHES] = std::array::from_fn(|p| pure[p].max(complex[p]));
    let largest = |values: &[f32]| {
        f32::from_bits(
            values
                .iter()
                .map(|value| value.to_bits())
                .max()
                .unwrap_or(0),
        )
    };
    let strongest = largest(&complex);
    Tonalness {
        pure: 0.5 * f64::from(vector::dot(&pure, &pure)).sqrt(),
        complex: 0.2 * f64::from(strongest),
        multiplicity: ratio(vector::sum(&either).into(), largest(&either).into()).sqrt(),
        pitch: complex
            .iter()
            .position(|&audibility| audibility == strongest && strongest > 0.0),
    }
}
