//! One song as a model sees it: its inputs transformed, bounded and centred.

use std::borrow::Cow;

use super::bounds::Scaling;
use super::inputs::{Centre, Source};
use crate::series::stats::Span;
use crate::series::{Music, Recording};

/// A deviation below this share of the mean is rounding: about 500 units in the last place.
pub(super) const ROUNDING: f64 = 1e-13;

/// What is left of a constant must not pass for a signal.
fn deviation(value: f64, centre: f64) -> f64 {
    let deviation = value - centre;
    if deviation.abs() <= ROUNDING * centre.abs() {
        0.0
    } else {
        deviation
    }
}

/// Writes the deviations of `values` from `centre` into `target`.
pub(super) fn subtract(target: &mut [f64], values: &[f64], centre: f64) {
    for (target, &value) in target.iter_mut().zip(values) {
        *target = deviation(value, centre);
    }
}

/// The music alone. An input that the song lacks stays at its mean.
pub struct Signals<'a> {
    pub music: &'a Music,
    pub scaling: &'a Scaling,
    /// Each input after its transform, and before anything else.
    pub raw: Vec<Cow<'a, [f64]>>,
    centred: Vec<f64>,
}

impl<'a> Signals<'a> {
    /// `centre` is that of the inputs.
    pub fn new(
        music: &'a Music,
        raw: Vec<Cow<'a, [f64]>>,
        centre: Centre,
        scaling: &'a Scaling,
    ) -> Self {
        let mut centred = vec![0.0; raw.len() * music.rows];
        for (input, (values, target)) in raw
            .iter()
            .zip(centred.chunks_mut(music.rows.max(1)))
            .enumerate()
        {
            let bounds = scaling.input_bounds(input);
            if centre == Centre::Song {
                let values = bounds.map_or(Cow::Borrowed(&**values), |bounds| {
                    bounds.limit_swing(values)
                });
                subtract(target, &values, music.mean_of(&values));
                continue;
            }
            let mean = scaling.input_means[input];
            subtract(target, values, mean);
            if let Some(bounds) = bounds {
                let allowed = Span {
                    low: bounds.values.low - mean,
                    high: bounds.values.high - mean,
                };
                for value in target {
                    *value = allowed.clamp(*value);
                }
            }
        }
        Self {
            music,
            scaling,
            raw,
            centred,
        }
    }

    /// All inputs at rest except one, which is 1 throughout.
    pub fn step(music: &'a Music, scaling: &'a Scaling, stepped: usize) -> Self {
        let inputs = scaling.input_means.len();
        let centred = (0..inputs * music.rows)
            .map(|place| f64::from(place / music.rows == stepped))
            .collect();
        Self {
            music,
            scaling,
            raw: vec![Cow::default(); inputs],
            centred,
        }
    }

    pub fn rows(&self) -> usize {
        self.music.rows
    }

    pub fn input(&self, index: usize) -> &[f64] {
        &self.centred[index * self.rows()..][..self.rows()]
    }
}

/// The music with its ratings, for estimation and residuals.
pub struct RatedSignals<'a> {
    pub signals: Signals<'a>,
    pub song: &'a Recording,
    /// Centred, with NaN where there is no rating.
    pub outputs: Vec<Vec<f64>>,
}

impl<'a> RatedSignals<'a> {
    /// Under song centring, inputs and ratings are centred on the same rows.
    pub fn new(
        song: &'a Recording,
        sources: &[Source],
        centre: Centre,
        scaling: &'a Scaling,
        rate: f64,
    ) -> Self {
        let music = &song.music;
        let raw = sources
            .iter()
            .map(|source| source.of(music, rate))
            .collect();
        let mut signals = Signals::new(music, raw, centre, scaling);
        if centre == Centre::Song && song.rows_used() != music.heard_rows {
            for input in signals.centred.chunks_mut(music.rows) {
                let mean = song.mean_of(input);
                for value in input {
                    *value = deviation(*value, mean);
                }
            }
        }
        let centred = |(ratings, &mean): (&Vec<f64>, &f64)| {
            let mean = if centre == Centre::Song {
                song.mean_of(ratings)
            } else {
                mean
            };
            ratings
                .iter()
                .map(|&rating| deviation(rating, mean))
                .collect()
        };
        Self {
            signals,
            song,
            outputs: song
                .outputs
                .iter()
                .zip(&scaling.output_means)
                .map(centred)
                .collect(),
        }
    }
}
