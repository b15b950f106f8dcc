//! Loudness after Moore, Glasberg & Baer (1997) with the tables of ANSI S3.4-2007, and the sharpness
//! (Zwicker & Fastl 1999) and timbral width (Malloch 1997) of its specific-loudness pattern.

use std::sync::{LazyLock, OnceLock};

use multiversion::multiversion;
use wide::f32x8;

use super::declared::{Declared, declare};
use super::peaks::{self, COMPONENTS};
use super::rows::{Named, RowSums, ratio};
use super::stft::{Frame, LONG};
use super::{Clock, Field, vector};
use crate::series::grid::interpolate;

pub fn declared() -> Vec<Declared> {
    vec![
        declare("loudness", "phon", "how loud the music sounds").thesis("LN"),
        declare("loudness_max", "sone", "the loudest moment in the row").thesis("NMax"),
        declare(
            "sharpness",
            "acum",
            "how much of the loudness lies at high frequencies",
        )
        .thesis("S(Z&F)"),
        declare(
            "timbral_width",
            "",
            "how widely loudness spreads beyond its strongest band, 0 to 1",
        )
        .thesis("TW"),
    ]
}

/// Hz, then the gain in dB of the outer ear in a free and a diffuse field, and of the middle ear.
#[rustfmt::skip]
const EAR: [[f64; 40]; 4] = [
    [20., 25., 31.5, 40., 50., 63., 80., 100., 125., 160., 200., 250., 315., 400., 500., 630., 750., 800., 1000., 1250.,
     1500., 1600., 2000., 2500., 3000., 3150., 4000., 5000., 6000., 6300., 8000., 9000., 10000., 11200., 12500., 14000.,
     15000., 16000., 18000., 20000.],
    [0., 0., 0., 0., 0., 0., 0., 0., 0.1, 0.3, 0.5, 0.9, 1.4, 1.6, 1.7, 2.5, 2.7, 2.6, 2.6, 3.2, 5.2, 6.6, 12.0, 16.8,
     15.3, 15.2, 14.2, 10.7, 7.1, 6.4, 1.8, -0.9, -1.6, 1.9, 4.9, 2.0, -2.0, 2.5, 2.5, 2.5],
    [0., 0., 0., 0., 0., 0., 0., 0., 0.1, 0.3, 0.4, 0.5, 1.0, 1.6, 1.7, 2.2, 2.7, 2.9, 3.8, 5.3, 6.8, 7.2, 10.2, 14.9,
     14.5, 14.4, 12.7, 10.8, 8.9, 8.7, 8.5, 6.2, 5.0, 4.5, 4.0, 3.3, 2.6, 2.0, 2.0, 2.0],
    [-39.6, -32.0, -25.85, -21.4, -18.5, -15.9, -14.1, -12.4, -11.0, -9.6, -8.3, -7.4, -6.2, -4.8, -3.8, -3.3, -2.9, -2.6,
     -2.6, -4.5, -5.4, -6.1, -8.5, -10.4, -7.3, -7.0, -6.6, -7.0, -9.2, -10.2, -12.2, -10.8, -10.1, -12.7, -15.0, -18.2,
     -23.8, -32.3, -45.5, -50.0],
];

/// Hz, and the excitation at the threshold of hearing in dB.
const THRESHOLD: [[f64; 11]; 2] = [
    [
        50., 63., 80., 100., 125., 160., 200., 250., 315., 400., 500.,
    ],
    [
        28.18, 23.90, 19.20, 15.68, 12.67, 10.09, 8.08, 6.30, 5.30, 4.50, 3.63,
    ],
];

/// The cochlea's low-level gain in dB, and the exponent α and offset A that go with it.
const COMPRESSION: [[f64; 6]; 3] = [
    [-25., -20., -15., -10., -5., 0.],
    [0.26692, 0.25016, 0.23679, 0.22228, 0.21055, 0.2],
    [9.00, 7.72, 6.77, 5.92, 5.25, 4.72],
];

#[rustfmt::skip]
const PHON_AND_SONE: [[f64; 17]; 2] = [
    [0., 5., 10., 15., 20., 25., 30., 35., 40., 50., 60., 70., 80., 90., 100., 110., 120.],
    [0.0011, 0.0088, 0.029, 0.070, 0.142, 0.255, 0.422, 0.662, 0.997, 2.098, 4.166, 8.102, 15.98, 33.216, 70.362, 152.776,
     341.982],
];

/// Auditory filters from 1.8 Cam on. The standard's spacing of 0.1 Cam changes the result by only 0.2%.
const FILTERS: usize = 149;
const CAM_STEP: f64 = 0.25;
const PADDED: usize = FILTERS.next_multiple_of(16);
/// Filter shapes are tabulated at whole dB from 0 to 120.
const LEVELS: usize = 121;
const NEGLIGIBLE_WEIGHT: f64 = 1e-7;
const SONE_SCALE: f32 = 0.046871;

pub fn ear_gain(frequency: f64, field: Field) -> f64 {
    let outer = if field == Field::Free {
        &EAR[1]
    } else {
        &EAR[2]
    };
    10f64.powf(
        (interpolate(&EAR[0], outer, frequency) + interpolate(&EAR[0], &EAR[3], frequency)) / 10.0,
    )
}

pub fn phon(sone: f64) -> f64 {
    interpolate(&PHON_AND_SONE[1].map(f64::ln), &PHON_AND_SONE[0], sone.ln())
}

/// The slope p = 4f / ERB(f).
fn slope(frequency: f64) -> f64 {
    4.0 * frequency / (24.673 * (0.004368 * frequency + 1.0))
}

/// The rounded-exponential filter at relative distance `g` from its centre.
fn roex(slope: f64, g: f64) -> f64 {
    let distance = slope * g.abs();
    if g > 2.0 || distance > 30.0 {
        0.0
    } else {
        (1.0 + distance) * (-distance).exp()
    }
}

/// Weights from `first` on, with the negligible ends cut off at multiples of eight.
struct Band {
    first: usize,
    weights: Vec<f32>,
}

impl Band {
    fn of(weights: &[f64]) -> Self {
        let matters = |weight: &f64| *weight >= NEGLIGIBLE_WEIGHT;
        let first = weights.iter().position(matters).unwrap_or(0) / 8 * 8;
        let end = weights
            .iter()
            .rposition(matters)
            .map_or(0, |last| (last + 1).next_multiple_of(8));
        let kept = |index: usize| weights.get(index).copied().filter(matters).unwrap_or(0.0) as f32;
        Self {
            first,
            weights: (first..end).map(kept).collect(),
        }
    }
}

/// The loudness model for spectra whose components lie at fixed frequencies.
pub struct Cochlea {
    frequencies: Vec<f64>,
    centres: Vec<f64>,
    /// What each component adds to the level per ERB around every component.
    to_levels: Vec<Band>,
    /// What each component adds to every filter's excitation, by its level. Built when first needed.
    to_filters: Vec<OnceLock<Band>>,
    threshold: [f32; PADDED],
    gain: [f32; PADDED],
    exponent: [f32; PADDED],
    offset: [f32; PADDED],
    /// A^α.
    floor: [f32; PADDED],
    sharpness_weight: [f32; PADDED],
}

#[derive(Debug, Clone, Copy)]
pub struct Percept {
    pub sone: f64,
    pub sharpness: f64,
    pub timbral_width: f64,
}

impl Cochlea {
    pub fn new(frequencies: &[f64]) -> Self {
        let centre = |filter: usize| {
            (10f64.powf((1.8 + CAM_STEP * filter as f64) / 21.366) - 1.0) / 0.004368
        };
        let per_filter =
            |value: &dyn Fn(f64) -> f64| std::array::from_fn(|filter| value(centre(filter)) as f32);
        let threshold_db = |centre: f64| interpolate(&THRESHOLD[0], &THRESHOLD[1], centre);
        let by_gain = |table: usize, centre: f64| {
            interpolate(
                &COMPRESSION[0],
                &COMPRESSION[table],
                3.63 - threshold_db(centre),
            )
        };
        let to_level = |source: f64| {
            frequencies
                .iter()
                .map(|&f| roex(slope(f), (source - f) / f))
                .collect::<Vec<_>>()
        };
        let mut cochlea = Self {
            frequencies: frequencies.to_vec(),
            centres: (0..FILTERS).map(centre).collect(),
            to_levels: frequencies
                .iter()
                .map(|&source| Band::of(&to_level(source)))
                .collect(),
            to_filters: std::iter::repeat_with(OnceLock::new)
                .take(frequencies.len() * LEVELS)
                .collect(),
            threshold: per_filter(&|f| 10f64.powf(threshold_db(f) / 10.0)),
            gain: per_filter(&|f| 10f64.powf((3.63 - threshold_db(f)) / 10.0)),
            exponent: per_filter(&|f| by_gain(1, f)),
            offset: per_filter(&|f| by_gain(2, f)),
            floor: [0.0; PADDED],
            sharpness_weight: per_filter(&|f| {
                let bark = 13.0 * (0.00076 * f).atan() + 3.5 * (f / 7500.0).powi(2).atan();
                0.11 * (0.066 * (0.171 * bark).exp()).max(1.0) * bark
            }),
        };
        cochlea.floor =
            std::array::from_fn(|filter| cochlea.offset[filter].powf(cochlea.exponent[filter]));
        cochlea
    }

    /// A filter's lower skirt widens as the level rises.
    #[cold]
    fn spread(&self, component: usize, level: usize) -> Band {
        let widening = 1.0 - 0.35 * (level as f64 - 51.0) / slope(1000.0);
        let weight = |&centre: &f64| {
            let g = (self.frequencies[component] - centre) / centre;
            roex(
                if g < 0.0 {
                    (slope(centre) * widening).max(0.1)
                } else {
                    slope(centre)
                },
                g,
            )
        };
        Band::of(&self.centres.iter().map(weight).collect::<Vec<_>>())
    }

    /// `intensities` are those at the cochlea, after the ear's gain.
    pub fn hear(&self, intensities: &[f32]) -> Percept {
        let pattern = specific_loudness(self, intensities);
        let total = f64::from(vector::sum(&pattern));
        let sone = 2.0 * CAM_STEP * total;
        if sone < 0.01 {
            return Percept {
                sone,
                sharpness: 0.0,
                timbral_width: 0.0,
            };
        }
        let largest = pattern
            .iter()
            .copied()
            .fold(0.0, |a, b| if b > a { b } else { a });
        let peak = pattern
            .iter()
            .position(|&value| value == largest)
            .unwrap_or(0);
        let one_cam: f32 = pattern[peak.saturating_sub(2)..peak + 2].iter().sum();
        Percept {
            sone,
            sharpness: f64::from(vector::dot(&pattern, &self.sharpness_weight)) / total,
            timbral_width: (1.0 - f64::from(one_cam) / total).powi(2),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn specific_loudness(cochlea: &Cochlea, intensities: &[f32]) -> [f32; PADDED] {
    // Components this far under any threshold add nothing, and would only slow the sums with subnormal numbers.
    let audible = || {
        intensities
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, intensity)| *intensity > 1e-6)
    };
    let mut levels = [0.0; COMPONENTS.next_multiple_of(8)];
    for (component, intensity) in audible() {
        let band = &cochlea.to_levels[component];
        vector::add_scaled(&mut levels[band.first..], intensity, &band.weights);
    }
    vector::to_decibels(&mut levels, 1.0);
    let mut pattern = [0.0; PADDED];
    for (component, intensity) in audible() {
        let level = ((levels[component] + 0.5) as usize).min(LEVELS - 1);
        let band = cochlea.to_filters[component * LEVELS + level]
            .get_or_init(|| cochlea.spread(component, level));
        vector::add_scaled(&mut pattern[band.first..], intensity, &band.weights);
    }
    let mut compressed: [f32; PADDED] =
        std::array::from_fn(|c| cochlea.gain[c] * pattern[c] + cochlea.offset[c]);
    vector::map_wide(&mut compressed, f32x8::ln);
    for (value, exponent) in compressed.iter_mut().zip(cochlea.exponent) {
        *value *= exponent;
    }
    vector::map_wide(&mut compressed, f32x8::exp);
    let is_overloaded = pattern
        .iter()
        .fold(false, |any, &excitation| any | (excitation > 1e10));
    let mut specific: [f32; PADDED] = std::array::from_fn(|c| {
        let near_threshold = (2.0 * pattern[c] / (pattern[c] + cochlea.threshold[c])).min(1.0);
        SONE_SCALE
            * (compressed[c] - cochlea.floor[c]).max(0.0)
            * near_threshold
            * near_threshold.sqrt()
    });
    for c in (0..FILTERS).filter(|&c| is_overloaded && pattern[c] > 1e10) {
        specific[c] = SONE_SCALE * (pattern[c] / 1.0707).powf(0.2);
    }
    specific
}

pub struct LoudnessRows {
    ear_gains: Vec<f32>,
    at_cochlea: Vec<f32>,
    sums: RowSums<3>,
}

impl LoudnessRows {
    pub fn new(rate: f64, field: Field) -> Self {
        let ear_gains = LONG
            .frequencies()
            .into_iter()
            .map(|f| ear_gain(f.into(), field) as f32)
            .collect();
        Self {
            ear_gains,
            at_cochlea: Vec::new(),
            sums: RowSums::new(rate),
        }
    }

    pub fn add(&mut self, frame: &Frame) {
        static COCHLEA: LazyLock<Cochlea> =
            LazyLock::new(|| Cochlea::new(&peaks::component_frequencies()));
        self.at_cochlea.clear();
        self.at_cochlea.extend(
            frame
                .intensity
                .iter()
                .zip(&self.ear_gains)
                .map(|(intensity, gain)| intensity * gain),
        );
        let Percept {
            sone,
            sharpness,
            timbral_width,
        } = COCHLEA.hear(&peaks::compact(&self.at_cochlea));
        let audible = f64::from(frame.is_audible());
        self.sums.add(
            frame.time,
            frame.is_audible(),
            [sone, audible * sharpness, audible * timbral_width],
        );
    }

    pub fn finish(self, clock: Clock) -> Named {
        self.sums.tracks(
            clock,
            ["loudness", "loudness_max", "sharpness", "timbral_width"],
            |row| {
                let [_, sharpness, timbral_width] = row.means();
                [
                    phon(ratio(row.sums[0], row.frames)),
                    row.peak,
                    sharpness,
                    timbral_width,
                ]
            },
        )
    }
}
