//! Key, mode and harmonic change from chroma, which audio and MIDI both supply in quarter-second blocks.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::Clock;
use super::declared::{Declared, declare};
use super::peaks::Peak;
use super::rows::{Named, Span, ratio, sampled};
use super::stft::Frame;
use crate::series::stats::{argmax, mean_of_known};

/// A block is shorter than nearly any chord. A convention, not tuned.
pub const BLOCKS_PER_SECOND: f64 = 4.0;

/// Weight by pitch class, from C.
pub type Chroma = [f64; 12];

/// Krumhansl & Kessler (1982): major and minor, tonic first.
const PROFILES: [Chroma; 2] = [
    [
        6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88,
    ],
    [
        6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17,
    ],
];

const CLASSES: [&str; 12] = [
    "c", "cs", "d", "ds", "e", "f", "fs", "g", "gs", "a", "as", "b",
];

fn chroma_name(class: &str) -> String {
    format!("chroma_{class}")
}

pub fn declared_chroma() -> Vec<Declared> {
    let spelt = |class: &str| {
        format!(
            "{}{}",
            class[..1].to_uppercase(),
            if class.len() > 1 { "♯" } else { "" }
        )
    };
    CLASSES
        .map(|class| {
            declare(
                chroma_name(class),
                "",
                format!("the share of pitch class {}", spelt(class)),
            )
            .detail()
        })
        .to_vec()
}

pub fn declared() -> Vec<Declared> {
    vec![
        declare(
            "key",
            "",
            "the best-fitting key: 0 to 11 are C to B major, 12 to 23 C to B minor",
        )
        .detail(),
        declare(
            "key_clarity",
            "",
            "the correlation of the chroma with the best-fitting key's profile",
        ),
        declare(
            "mode",
            "",
            "the best major key's correlation less the best minor key's",
        ),
        declare(
            "mode_sum",
            "",
            "the correlations above 0.5 of all major keys, less those of all minor keys",
        ),
        declare(
            "harmonic_change",
            "",
            "how far the tonal centre moves per quarter second (Harte et al. 2006)",
        ),
        declare(
            "harmonic_complexity",
            "",
            "the entropy of the chroma, from 0 for one pitch class to 1 for all twelve",
        )
        .proxy(),
    ]
}

/// In nats; the weights need not add up to 1.
pub fn entropy(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights
        .iter()
        .filter(|&&weight| weight > 0.0)
        .map(|weight| weight / total * (total / weight).ln())
        .sum()
}

pub fn normalised(chroma: &Chroma) -> Chroma {
    let total = chroma.iter().sum();
    chroma.map(|weight| ratio(weight, total))
}

pub fn sum_over(blocks: &[Chroma], span: &Span) -> Chroma {
    let blocks = sampled(blocks, BLOCKS_PER_SECOND, span);
    normalised(&blocks.iter().fold([0.0; 12], |sum, block| {
        std::array::from_fn(|class| sum[class] + block[class])
    }))
}

/// Centred and of unit length, so that a dot product is a correlation.
fn standardised(chroma: &Chroma) -> Chroma {
    let mean = chroma.iter().sum::<f64>() / 12.0;
    let length = chroma
        .iter()
        .map(|weight| (weight - mean).powi(2))
        .sum::<f64>()
        .sqrt();
    chroma.map(|weight| {
        if length > 1e-12 {
            (weight - mean) / length
        } else {
            0.0
        }
    })
}

/// The correlation with each major key, and with each minor key.
pub fn key_correlations(chroma: &Chroma) -> [[f64; 12]; 2] {
    static STANDARD: LazyLock<[Chroma; 2]> =
        LazyLock::new(|| PROFILES.each_ref().map(standardised));
    let chroma = standardised(chroma);
    STANDARD.map(|profile| {
        std::array::from_fn(|tonic| {
            (0..12)
                .map(|step| profile[step] * chroma[(tonic + step) % 12])
                .sum()
        })
    })
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The chroma's place on the circles of fifths, minor thirds and major thirds; none in silence.
fn tonal_centre(chroma: &Chroma) -> Option<[f64; 6]> {
    static AXES: LazyLock<[Chroma; 6]> = LazyLock::new(|| {
        let circles = [
            (1.0, 7.0 * PI / 6.0),
            (1.0, 3.0 * PI / 2.0),
            (0.5, 2.0 * PI / 3.0),
        ];
        std::array::from_fn(|axis| {
            let (radius, step) = circles[axis / 2];
            std::array::from_fn(|class| {
                radius * (class as f64 * step - (axis % 2) as f64 * PI / 2.0).cos()
            })
        })
    });
    let chroma = normalised(chroma);
    (chroma != [0.0; 12]).then(|| {
        AXES.map(|axis| {
            axis.iter()
                .zip(chroma)
                .map(|(place, weight)| place * weight)
                .sum()
        })
    })
}

/// The features of [`declared`]. Rows without a pitched sound take `silence`.
pub fn tracks(blocks: &[Chroma], clock: Clock, silence: f64) -> Named {
    let centres: Vec<Option<[f64; 6]>> = blocks.iter().map(tonal_centre).collect();
    let change = |block: usize| {
        let (from, to) = (centres[block.checked_sub(1)?]?, centres[block]?);
        Some(
            from.iter()
                .zip(to)
                .map(|(from, to)| (to - from).powi(2))
                .sum::<f64>()
                .sqrt(),
        )
    };
    let changes: Vec<f64> = (0..blocks.len())
        .map(|block| change(block).unwrap_or(f64::NAN))
        .collect();
    let names = [
        "key",
        "key_clarity",
        "mode",
        "mode_sum",
        "harmonic_change",
        "harmonic_complexity",
    ];
    clock.tracks(0.0, names, |span| {
        let chroma = sum_over(blocks, &span);
        if chroma == [0.0; 12] {
            return [silence; 6];
        }
        let [major, minor] = key_correlations(&chroma);
        let strong = |keys: &[f64]| keys.iter().map(|r| (r - 0.5).max(0.0)).sum::<f64>();
        [
            argmax(major.into_iter().chain(minor)).unwrap_or(0) as f64,
            largest(&major).max(largest(&minor)),
            largest(&major) - largest(&minor),
            strong(&major) - strong(&minor),
            mean_of_known(sampled(&changes, BLOCKS_PER_SECOND, &span).iter().copied())
                .unwrap_or(0.0),
            entropy(&chroma) / 12f64.ln(),
        ]
    })
}

/// The block that `time` falls in, which is made if it is new.
pub fn block_at<const N: usize>(blocks: &mut Vec<[f64; N]>, time: f64) -> &mut [f64; N] {
    let block = (time * BLOCKS_PER_SECOND) as usize;
    blocks.resize(blocks.len().max(block + 1), [0.0; N]);
    &mut blocks[block]
}

/// Chroma from the amplitudes of an audio spectrum's peaks.
#[derive(Default)]
pub struct KeyRows(Vec<Chroma>);

impl KeyRows {
    pub fn add(&mut self, frame: &Frame, peaks: &[Peak]) {
        let chroma = block_at(&mut self.0, frame.time);
        for peak in peaks.iter() {
            chroma[peak.pitch() % 12] += f64::from(peak.intensity.sqrt());
        }
    }

    pub fn finish(self, clock: Clock) -> Named {
        [
            clock.tracks(0.0, CLASSES.map(chroma_name), |span| {
                sum_over(&self.0, &span)
            }),
            tracks(&self.0, clock, 0.0),
        ]
        .concat()
    }
}
