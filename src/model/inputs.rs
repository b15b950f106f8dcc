//! How inputs enter a model, in the terms that all families share.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::error::{Error, Result, unknown};
use crate::series::stats::mean;
use crate::series::{Music, Prior};

/// The window of [`Transform::Smooth`]: a bar or two of most music. A convention, not tuned.
const SMOOTHING_SECONDS: f64 = 5.0;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Centre {
    /// Subtract the training songs' means, so that a song's level is modelled too
    #[default]
    Global,
    /// Subtract each song's own means, so that only change within a song is modelled
    Song,
}

impl Centre {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn next(self) -> Self {
        Self::VARIANTS[(self as usize + 1) % Self::VARIANTS.len()]
    }

    pub fn apply(self, column: &[f64], rate: f64) -> Cow<'_, [f64]> {
        let rows = 0..column.len();
        match self {
            Self::None => Cow::Borrowed(column),
            Self::Difference => rows
                .map(|row| column[row] - column[row.saturating_sub(1)])
                .collect(),
            Self::Log => column
                .iter()
                .map(|value| value.abs().ln_1p().copysign(*value))
                .collect(),
            Self::Smooth => {
                let width = ((SMOOTHING_SECONDS * rate).round() as usize).max(2);
                rows.map(|row| mean(&column[(row + 1).saturating_sub(width)..=row]))
                    .collect()
            }
        }
    }
}

/// How one input enters one output: `nb` coefficients, the first of them on u[t − nk].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    /// A link that is off keeps its order and delay for when it is switched on again.
    pub on: bool,
    pub nb: usize,
    pub nk: usize,
}

impl Link {
    pub fn lags(self) -> std::ops::Range<usize> {
        self.nk..self.nk + if self.on { self.nb } else { 0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Input {
    pub name: String,
    pub transform: Transform,
    /// One per output.
    pub links: Vec<Link>,
}

impl Input {
    pub fn is_on(&self) -> bool {
        self.links.iter().any(|link| link.on)
    }

    /// The name with its transform, as in `log(rms)`.
    pub fn label(&self) -> String {
        match self.transform {
            Transform::None => self.name.clone(),
            transform => format!("{}({})", transform.name(), self.name),
        }
    }
}

/// What a family is told of a structure besides its own keys. Every input is on.
#[derive(Debug, Clone, Copy)]
pub struct Wiring<'a> {
    pub centre: Centre,
    pub inputs: &'a [Input],
    /// Its curves are the last of the inputs.
    pub prior: Option<&'a Prior>,
    pub outputs: usize,
    /// Rows per second.
    pub rate: f64,
}

/// One of the data set's inputs, as a model takes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Source {
    pub input: usize,
    pub transform: Transform,
}

impl Source {
    /// Empty if the song lacks the input.
    pub fn of(self, music: &Music, rate: f64) -> Cow<'_, [f64]> {
        self.transform.apply(&music.inputs[self.input], rate)
    }

    /// The source of each of the `inputs` among the columns `names`.
    pub fn resolve(inputs: &[Input], names: &[String]) -> Result<Vec<Self>> {
        let positions: HashMap<&String, usize> = names
            .iter()
            .enumerate()
            .map(|(position, name)| (name, position))
            .rev()
            .collect();
        let source = |input: &Input| match positions.get(&input.name) {
            Some(&position) => Ok(Self {
                input: position,
                transform: input.transform,
            }),
            None => Err(Error::new(unknown("input", &input.name, names))),
        };
        inputs.iter().map(source).collect()
    }
}
