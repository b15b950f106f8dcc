//! Sensory dissonance after Hutchinson & Knopoff (1978) and Sethares (1993), of tones and of the compact spectrum.

use std::sync::LazyLock;

use multiversion::multiversion;

use super::peaks::{self, COMPONENTS, Tone};
use super::rows::ratio;
use super::vector;

const PADDED: usize = COMPONENTS.next_multiple_of(16);

/// Parncutt's closed form of Hutchinson & Knopoff's curve; none beyond 1.2 critical bands.
pub fn hutchinson_knopoff_curve(lower: f32, upper: f32) -> Option<f32> {
    let bands = (upper - lower) / (1.72 * ((lower + upper) / 2.0).powf(0.65));
    (bands <= 1.2).then(|| (4.0 * bands * (1.0 - 4.0 * bands).exp()).powi(2))
}

/// Sethares's curve; none once it has fallen under a thousandth of its peak.
pub fn sethares_curve(lower: f32, upper: f32) -> Option<f32> {
    let x = 0.24 * (upper - lower) / (0.0207 * lower + 18.96);
    (x <= 2.5).then(|| (-3.5 * x).exp() - (-5.75 * x).exp())
}

/// Σ wᵢ·wⱼ·curve(fᵢ, fⱼ) over the pairs of `(frequency, weight)` components, which rise in frequency.
pub fn pair_sum(components: &[(f32, f32)], curve: impl Fn(f32, f32) -> Option<f32>) -> f64 {
    let with_higher = |(i, &(lower, weight)): (usize, &(f32, f32))| {
        let higher = components[i + 1..]
            .iter()
            .map_while(|&(upper, other)| Some(other * curve(lower, upper)?));
        f64::from(weight) * f64::from(higher.sum::<f32>())
    };
    components.iter().enumerate().map(with_higher).sum()
}

/// Of `(frequency, amplitude)` components; overall gain does not matter.
pub fn hutchinson_knopoff(components: &[(f32, f32)]) -> f64 {
    let power = components
        .iter()
        .map(|&(_, amplitude)| f64::from(amplitude).powi(2))
        .sum();
    ratio(pair_sum(components, hutchinson_knopoff_curve), power)
}

/// Both measures of the tones, weighted by sensation level as PsySound does.
pub fn of_tones(tones: &[Tone]) -> [f64; 2] {
    let weighted = |weight: fn(f32) -> f32| {
        tones
            .iter()
            .map(|tone| (tone.peak.frequency, weight(tone.sensation)))
            .collect::<Vec<_>>()
    };
    let amplitudes = weighted(|level| (level * (std::f32::consts::LN_10 / 20.0)).exp());
    [
        hutchinson_knopoff(&amplitudes),
        pair_sum(&weighted(|level| level / 20.0), sethares_curve),
    ]
}

/// The compact spectrum's frequencies are fixed, so both curves are tabulated by how many components apart a pair is.
struct SpectralTables {
    /// 1 / the intensity at the threshold in quiet.
    sensitivity: [f32; PADDED],
    hutchinson_knopoff: Vec<[f32; PADDED]>,
    sethares: Vec<[f32; PADDED]>,
}

static TABLES: LazyLock<SpectralTables> = LazyLock::new(|| {
    let frequencies = peaks::component_frequencies();
    let diagonals = |curve: fn(f32, f32) -> Option<f32>| {
        let pair = |i: usize, apart: usize| {
            curve(
                *frequencies.get(i)? as f32,
                *frequencies.get(i + apart)? as f32,
            )
        };
        let diagonal = |apart| std::array::from_fn(|i| pair(i, apart).unwrap_or(0.0));
        (1..)
            .map(diagonal)
            .take_while(|weights: &[f32; PADDED]| weights.iter().any(|&weight| weight > 0.0))
            .collect()
    };
    let sensitivity = |&f: &f64| 10f64.powf(-peaks::threshold_in_quiet(f).min(200.0) / 10.0) as f32;
    SpectralTables {
        sensitivity: std::array::from_fn(|i| frequencies.get(i).map_or(0.0, sensitivity)),
        hutchinson_knopoff: diagonals(hutchinson_knopoff_curve),
        sethares: diagonals(sethares_curve),
    }
});

/// Both measures of the compact spectrum. Sethares's counts only what is 40 dB above threshold.
#[multiversion(targets("x86_64+avx2"))]
pub fn of_spectrum(components: &[f32; COMPONENTS]) -> [f64; 2] {
    let tables = &*TABLES;
    let (mut amplitudes, mut weights) = ([0.0; 2 * PADDED], [0.0; 2 * PADDED]);
    for i in 0..COMPONENTS {
        weights[i] = components[i] * tables.sensitivity[i];
        amplitudes[i] = if weights[i] > 1.0 {
            weights[i].sqrt()
        } else {
            0.0
        };
    }
    vector::to_decibels(&mut weights[..PADDED], 1.0);
    for level in weights[..PADDED].iter_mut() {
        *level = (*level - 40.0).max(0.0) / 100.0;
    }
    let power = vector::dot(&amplitudes[..PADDED], &amplitudes);
    [
        ratio(
            banded_form(&tables.hutchinson_knopoff, &amplitudes),
            power.into(),
        ),
        banded_form(&tables.sethares, &weights),
    ]
}

#[inline(always)]
fn banded_form(diagonals: &[[f32; PADDED]], weights: &[f32; 2 * PADDED]) -> f64 {
    let mut with_higher = [0.0; PADDED];
    for (apart, diagonal) in diagonals.iter().enumerate() {
        for ((total, curve), weight) in with_higher
            .iter_mut()
            .zip(diagonal)
            .zip(&weights[apart + 1..])
        {
            *total += curve * weight;
        }
    }
    vector::dot(&with_higher, weights).into()
}
