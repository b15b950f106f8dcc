//! What is found of one input and one output.

use super::sample::Dynamics;
use crate::series::stats::Span;
use crate::validate::Interval;

/// A value with its interval.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub interval: Span,
}

#[derive(Debug, Clone)]
pub struct Finding {
    /// The lasting change in the rating after a lasting rise of one within-song standard deviation.
    pub effect: Estimate,
    /// In seconds. They mean little unless the effect is significant.
    pub delay: Estimate,
    pub half_time: Estimate,
    pub dynamics: Dynamics,
    pub p: f64,
    pub p_adjusted: f64,
    /// How far the evidence lies from chance, for ranking.
    pub strength: f64,
    /// By the song's place in the data.
    pub by_song: Vec<(usize, Estimate)>,
    pub sd_between_songs: Option<f64>,
}

/// Why an input has no effect to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Undetermined {
    #[error("the input never changes within a song")]
    ConstantInput,
    #[error("the ratings never change within a song")]
    ConstantRatings,
    #[error("the input repeats others")]
    Repeats,
}

#[derive(Debug, Clone)]
pub struct Effect {
    /// One input, or a group that cannot be told apart, as their mean.
    pub inputs: Vec<usize>,
    /// Those that fall as the first rises, and so count negatively.
    pub reversed: Vec<usize>,
    pub output: usize,
    pub finding: Result<Finding, Undetermined>,
    /// What it adds to the held-out R² within songs, with an interval if there are enough folds.
    pub r2_gain: Option<(f64, Option<Interval>)>,
}
