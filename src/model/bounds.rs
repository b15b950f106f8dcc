//! What a model learns of its signals' sizes, and how far it trusts itself: the range of each input that it has seen
//! rated, and the rating scale.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::series::Recording;
use crate::series::stats::{Span, median};

/// The share of a training range by which a model may extrapolate on each side. A convention, not tuned.
pub(super) const MARGIN: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct InputBounds {
    /// The training range with its margin.
    pub values: Span,
    /// The widest range within one training song. No value counts as further than this from its song's median.
    pub swing: f64,
    /// For a family that sums up a song's input in one number: the training songs' range of that, with its margin.
    pub impressions: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OutputBounds {
    /// Where predictions must lie; under song centring, their change about the song's mean.
    pub scale: Span,
    /// Whether new ratings can be expected inside it too, so that a band may end there.
    pub is_closed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub inputs: Vec<InputBounds>,
    pub outputs: Vec<OutputBounds>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scaling {
    pub input_means: Vec<f64>,
    pub input_sds: Vec<f64>,
    pub output_means: Vec<f64>,
    /// None in a model file of format 1.
    pub bounds: Option<Bounds>,
}

impl Scaling {
    pub fn input_bounds(&self, input: usize) -> Option<&InputBounds> {
        self.bounds.as_ref().map(|bounds| &bounds.inputs[input])
    }
}

impl InputBounds {
    /// The values, with any swing beyond the training songs' cut off.
    pub(super) fn limit_swing<'a>(&self, values: &'a [f64]) -> Cow<'a, [f64]> {
        if values.is_empty() || Span::of(values).width() <= self.swing {
            return Cow::Borrowed(values);
        }
        let allowed = Span::about(median(&mut values.to_vec()), self.swing);
        values.iter().map(|&value| allowed.clamp(value)).collect()
    }
}

/// A training song's input, with its unrated rows kept near its rated ones. Those rows reach the fit only through
/// the tail of a filter, so a wild value there would leave its coefficient all but free.
pub(super) fn limit_unrated<'a>(values: Cow<'a, [f64]>, song: &Recording) -> Cow<'a, [f64]> {
    if song.rows_used() == song.music.rows {
        return values;
    }
    // Twice the rated range leaves ordinary music as it is.
    let allowed = song.span_of(&values).widened(2.0);
    values.iter().map(|&value| allowed.clamp(value)).collect()
}
