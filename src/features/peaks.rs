//! Three reductions of a long frame: a compact spectrum, its tones, and its prominent peaks.

use std::sync::LazyLock;

use multiversion::multiversion;

use super::stft::{LONG, SILENCE};
use super::vector;

/// PsySound's compact spectrum: 41 single bins, then 67 semitone bands.
pub const COMPONENTS: usize = 108;
const SINGLE_BINS: usize = 41;
const FIRST_BAND: f64 = 458.502;

const LAST_PEAK_BIN: usize = (5000.0 / LONG.bin_width()) as usize;
const MAX_TONES: usize = 60;

pub fn component_frequencies() -> [f64; COMPONENTS] {
    std::array::from_fn(|i| match i.checked_sub(SINGLE_BINS) {
        None => (i + 1) as f64 * LONG.bin_width(),
        Some(band) => FIRST_BAND * (band as f64 / 12.0).exp2(),
    })
}

#[multiversion(targets("x86_64+avx2"))]
pub fn compact(intensity: &[f32]) -> [f32; COMPONENTS] {
    static EDGES: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let edge = |band: usize| {
            (FIRST_BAND * ((band as f64 - 0.5) / 12.0).exp2() / LONG.bin_width()).ceil() as usize
        };
        (0..=COMPONENTS - SINGLE_BINS)
            .map(|band| edge(band).clamp(SINGLE_BINS + 1, LONG.bins()))
            .collect()
    });
    let mut components = [0.0; COMPONENTS];
    components[..SINGLE_BINS].copy_from_slice(&intensity[1..=SINGLE_BINS]);
    for (component, edges) in components[SINGLE_BINS..].iter_mut().zip(EDGES.windows(2)) {
        let bins = &intensity[edges[0]..edges[1]];
        *component = if bins.len() < 16 {
            bins.iter().sum()
        } else {
            vector::sum(bins)
        };
    }
    components
}

/// The threshold in quiet in dB SPL (Terhardt).
pub fn threshold_in_quiet(frequency: f64) -> f64 {
    let khz = frequency / 1000.0;
    3.64 * khz.powf(-0.8) - 6.5 * (-0.6 * (khz - 3.3).powi(2)).exp() + 0.001 * khz.powi(4)
}

#[derive(Debug, Clone, Copy)]
pub struct Peak {
    pub frequency: f32,
    pub intensity: f32,
}

impl Peak {
    /// Refines the frequency with a parabola through the levels of three bins.
    fn at(bin: usize, intensity: &[f32]) -> Self {
        let [below, top, above] = [bin - 1, bin, bin + 1].map(|bin| intensity[bin].max(1e-10));
        let (fall_below, fall_above) = ((below / top).ln(), (above / top).ln());
        let shift =
            0.5 * (fall_below - fall_above) / (fall_below + fall_above).min(-f32::MIN_POSITIVE);
        Self {
            frequency: (bin as f32 + shift) * LONG.bin_width() as f32,
            intensity: below + top + above,
        }
    }

    /// The nearest MIDI pitch.
    pub fn pitch(self) -> usize {
        (69.5 + 12.0 * (self.frequency / 440.0).log2()) as usize
    }
}

/// A peak that stands clear of its neighbours and can be heard.
#[derive(Debug, Clone, Copy)]
pub struct Tone {
    pub peak: Peak,
    /// dB above the threshold in quiet.
    pub sensation: f32,
}

/// The bins from `first` up to 5 kHz that are local maxima above `floor`, and `margin` times those two and three bins away.
#[multiversion(targets("x86_64+avx2"))]
fn maxima(intensity: &[f32], first: usize, floor: f32, margin: f32, found: &mut Vec<usize>) {
    let count = LAST_PEAK_BIN + 1 - first;
    let [a, b, c, top, d, e, f] =
        std::array::from_fn(|shift| &intensity[first + shift - 3..][..count]);
    let mut is_peak = [0u8; (LAST_PEAK_BIN + 1).next_multiple_of(8)];
    let larger = |x: f32, y: f32| if x > y { x } else { y };
    for (i, is_peak) in is_peak[..count].iter_mut().enumerate() {
        let around = margin * larger(larger(a[i], b[i]), larger(e[i], f[i]));
        *is_peak = u8::from((top[i] > larger(floor, c[i])) & (top[i] >= larger(d[i], around)));
    }
    found.clear();
    for (chunk, flags) in is_peak.as_chunks::<8>().0.iter().enumerate() {
        let mut flags = u64::from_le_bytes(*flags);
        while flags != 0 {
            found.push(first + 8 * chunk + flags.trailing_zeros() as usize / 8);
            flags &= flags - 1;
        }
    }
}

/// Tonal components after Terhardt, Stoll & Seewann (1982), in order of frequency.
pub fn find_tones(intensity: &[f32]) -> Vec<Tone> {
    const SEVEN_DB: f32 = 5.011_872;
    /// The threshold at eight points per bin, which is within 0.1 dB of the formula.
    static THRESHOLDS: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (0..8 * (LAST_PEAK_BIN + 1))
            .map(|i| threshold_in_quiet((i as f64 + 0.5) / 8.0 * LONG.bin_width()) as f32)
            .collect()
    });
    let mut bins = Vec::with_capacity(MAX_TONES);
    maxima(intensity, 4, SILENCE, SEVEN_DB, &mut bins);
    let tone = |&bin: &usize| {
        let peak = Peak::at(bin, intensity);
        let threshold = THRESHOLDS[(peak.frequency * (8.0 / LONG.bin_width() as f32)) as usize];
        Tone {
            peak,
            sensation: peak.intensity.ln() * (10.0 / std::f32::consts::LN_10) - threshold,
        }
    };
    let mut tones: Vec<Tone> = bins
        .iter()
        .map(tone)
        .filter(|tone| tone.sensation > 0.0)
        .collect();
    if tones.len() > MAX_TONES {
        tones.sort_by(|a, b| b.sensation.total_cmp(&a.sensation));
        tones.truncate(MAX_TONES);
        tones.sort_by(|a, b| a.peak.frequency.total_cmp(&b.peak.frequency));
    }
    tones
}

/// Peaks within 30 dB of the strongest from bin 10 up. Unlike tones they may crowd each other, which keeps
/// the thirds below middle C. Returns how many lie in bins 5 to 9, too low for their pitch class to be sure.
pub fn find_prominent(intensity: &[f32], peaks: &mut Vec<Peak>) -> usize {
    let strongest = intensity[10..=LAST_PEAK_BIN]
        .iter()
        .copied()
        .fold(0.0, f32::max);
    let mut bins = Vec::with_capacity(128);
    maxima(
        intensity,
        5,
        SILENCE.max(strongest / 1000.0),
        0.0,
        &mut bins,
    );
    peaks.clear();
    peaks.extend(bins.iter().map(|&bin| Peak::at(bin, intensity)));
    bins.partition_point(|&bin| bin < 10)
}
