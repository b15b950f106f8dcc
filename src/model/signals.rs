//! One song as a model sees it: its inputs transformed, and everything centred.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Bounds, Centre, Family, Source, Structure, level};
use crate::series::Recording;
use crate::series::stats::{Span, mean};

const SMOOTHING_SECONDS: f64 = 5.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transform {
    #[default]
    None,
    /// u[t] − u[t−1], and 0 in the first row.
    Difference,
    /// ln(1 + |u|) with the sign of u, which is defined for silence and for negative values.
    Log,
    /// The mean of the last five seconds.
    Smooth,
}

impl Transform {
    pub const ALL: [Self; 4] = [Self::None, Self::Difference, Self::Log, Self::Smooth];

    pub fn name(self) -> &'static str {
        ["none", "difference", "log", "smooth"][self as usize]
    }

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    pub fn apply(self, column: &[f64], rate: f64) -> Cow<'_, [f64]> {
        let rows = 0..column.len();
        match self {
            Self::None => Cow::Borrowed(column),
            Self::Difference => rows.map(|row| column[row] - column[row.saturating_sub(1)]).collect(),
            Self::Log => column.iter().map(|value| value.abs().ln_1p().copysign(*value)).collect(),
            Self::Smooth => {
                let width = ((SMOOTHING_SECONDS * rate).round() as usize).max(2);
                rows.map(|row| mean(&column[(row + 1).saturating_sub(width)..=row])).collect()
            }
        }
    }
}

/// What a model learnt of its inputs' and outputs' sizes from the training songs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scaling {
    pub input_means: Vec<f64>,
    pub input_sds: Vec<f64>,
    pub output_means: Vec<f64>,
    /// None in a model file of format 1.
    pub bounds: Option<Bounds>,
}

/// What is left of a constant is rounding, which must not pass for a signal.
fn deviation(value: f64, centre: f64) -> f64 {
    let deviation = value - centre;
    if deviation.abs() <= 1e-13 * centre.abs() { 0.0 } else { deviation }
}

/// Writes the deviations of `values` from `centre` into `target`.
pub(super) fn subtract(target: &mut [f64], values: &[f64], centre: f64) {
    for (target, &value) in target.iter_mut().zip(values) {
        *target = deviation(value, centre);
    }
}

pub(super) struct Signals<'a> {
    pub song: &'a Recording,
    pub rate: f64,
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    /// What was subtracted from each output.
    pub offsets: Vec<f64>,
    /// For `lags`: each input's [`level::Summary`].
    pub summaries: Vec<level::Summary>,
}

impl<'a> Signals<'a> {
    /// The music alone, within the model's bounds. An input without a source, or one that the song lacks, stays at
    /// its mean.
    pub fn of_music(
        song: &'a Recording,
        sources: &[Option<Source>],
        structure: &Structure,
        scaling: &Scaling,
        rate: f64,
    ) -> Self {
        let is_lags = structure.family == Family::Lags;
        let mut signals = Self {
            song,
            rate,
            inputs: vec![0.0; sources.len() * song.rows],
            outputs: Vec::new(),
            offsets: scaling.output_means.clone(),
            summaries: Vec::new(),
        };
        if structure.centre == Centre::Song {
            signals.offsets.fill(0.0);
        }
        for (i, source) in sources.iter().enumerate() {
            let values = source.map(|source| source.of(song, rate)).unwrap_or_default();
            let bounds = scaling.bounds.as_ref().map(|bounds| &bounds.inputs[i]);
            let target = &mut signals.inputs[i * song.rows..][..song.rows];
            if is_lags {
                signals.summaries.push(level::Summary::of(&values, song, scaling, i));
            }
            if is_lags || structure.centre == Centre::Song {
                let values = bounds.map_or(Cow::Borrowed(&*values), |bounds| bounds.limit_swing(&values));
                subtract(target, &values, mean(&values[..song.music_rows.min(values.len())]));
            } else {
                let centre = scaling.input_means[i];
                subtract(target, &values, centre);
                if let Some(bounds) = bounds {
                    let allowed = Span { low: bounds.values.low - centre, high: bounds.values.high - centre };
                    target.iter_mut().for_each(|value| *value = allowed.clamp(*value));
                }
            }
        }
        signals
    }

    /// For estimation and residuals. Under song centring, inputs and ratings are centred on the same rows.
    pub fn with_ratings(mut self, structure: &Structure) -> Self {
        let (song, rows) = (self.song, self.song.rows);
        self.outputs = vec![f64::NAN; structure.outputs() * rows];
        if song.segments.is_empty() {
            return self;
        }
        if structure.centre == Centre::Song {
            self.offsets = song.outputs.iter().map(|ratings| song.mean_of(ratings)).collect();
            for input in self.inputs.chunks_mut(rows).filter(|_| song.rows_used() != song.music_rows) {
                let centre = song.mean_of(input);
                input.iter_mut().for_each(|value| *value = deviation(*value, centre));
            }
        }
        for (o, ratings) in song.outputs.iter().enumerate() {
            subtract(&mut self.outputs[o * rows..][..rows], ratings, self.offsets[o]);
        }
        self
    }

    /// All inputs at rest except one, which is 1 throughout.
    pub fn step(song: &'a Recording, inputs: usize, stepped: usize, rate: f64) -> Self {
        let inputs = (0..inputs * song.rows).map(|place| f64::from(place / song.rows == stepped)).collect();
        Self { song, rate, inputs, outputs: Vec::new(), offsets: Vec::new(), summaries: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.song.rows
    }

    pub fn input(&self, index: usize) -> &[f64] {
        &self.inputs[index * self.rows()..][..self.rows()]
    }

    /// NaN where there is no rating.
    pub fn output(&self, index: usize) -> &[f64] {
        &self.outputs[index * self.rows()..][..self.rows()]
    }
}
