//! The regressors whose cross-products are kept.

use crate::model::bounds::limit_unrated;
use crate::model::inputs::Source;
use crate::model::keys::Number;
use crate::model::signals::subtract;
use crate::series::Recording;
use crate::series::filter::{add_decay, pole, smooth};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    Output {
        output: usize,
        lag: usize,
    },
    Input {
        source: Source,
        lag: usize,
    },
    /// 1 in every song, or in those that have this input.
    Presence(Option<usize>),
    /// The input's deviation from the song's mean, through a first-order lag of `tau` seconds.
    Smoothed {
        source: Source,
        delay: usize,
        tau: Number,
    },
    /// exp(−t/τ), alone or times the song's mean of an output.
    Decay {
        tau: Number,
        level_of: Option<usize>,
    },
}

impl Column {
    /// How many rows later than [`Self::write`] gives it the column is taken.
    pub(super) fn lag(self) -> usize {
        match self {
            Self::Output { lag, .. } | Self::Input { lag, .. } => lag,
            Self::Presence(_) | Self::Smoothed { .. } | Self::Decay { .. } => 0,
        }
    }

    /// Writes the column for every row of the song. An input or output is centred on `reference`, or else on the
    /// song's mean.
    pub fn write(self, target: &mut [f64], song: &Recording, rate: f64, reference: Option<f64>) {
        let music = &song.music;
        let mut centred = |values: &[f64]| {
            subtract(
                target,
                values,
                reference.unwrap_or_else(|| song.mean_of(values)),
            )
        };
        match self {
            Self::Input { source, .. } | Self::Smoothed { source, .. }
                if music.inputs[source.input].is_empty() =>
            {
                target.fill(0.0)
            }
            Self::Output { output, .. } => centred(&song.outputs[output]),
            Self::Input { source, .. } => centred(&source.of(music, rate)),
            Self::Presence(input) => target.fill(f64::from(
                input.is_none_or(|input| !music.inputs[input].is_empty()),
            )),
            Self::Smoothed { source, delay, tau } => {
                let values = limit_unrated(source.of(music, rate), song);
                let (before, after) = target.split_at_mut(delay.min(music.rows));
                before.fill(0.0);
                subtract(after, &values, music.mean_of(&values));
                smooth(after, pole(*tau, rate));
            }
            Self::Decay { tau, level_of } => {
                target.fill(0.0);
                let level = level_of.map_or(1.0, |output| song.mean_of(&song.outputs[output]));
                add_decay(target, level, *tau, music, rate);
            }
        }
    }
}
