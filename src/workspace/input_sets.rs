//! Lists of inputs, in which a set's name stands for its members.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, fail, unknown};
use crate::features::catalogue;
use crate::series::Name;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a set's name, \"all\", or a list of inputs"
)]
pub enum Inputs {
    One(String),
    Many(Vec<String>),
}

/// The user's own columns, and the sets `thesis` and `perceptual`.
pub(super) const COMPACT: &str = "compact";

/// Names and sets, as the `offered` inputs that they stand for, in the order offered. A column comes before a set of its name.
pub fn expand_inputs(names: &[String], offered: &[String]) -> Result<Vec<String>> {
    let mut chosen = vec![false; offered.len()];
    for name in names {
        let in_set = |input: &String| match (name.as_str(), catalogue::find(input)) {
            ("all", _) | (COMPACT, None) => true,
            (COMPACT, Some(feature)) => {
                feature.is_in("thesis")
                    || feature.is_proxy
                    || !offered
                        .iter()
                        .any(|input| input == "loudness" || input == "midi_speed")
            }
            (set, feature) => feature.is_some_and(|feature| feature.is_in(set)),
        };
        if let Some(input) = Name::position(name, offered) {
            chosen[input] = true;
        } else if offered.iter().any(in_set) {
            for (chosen, input) in chosen.iter_mut().zip(offered) {
                *chosen |= in_set(input);
            }
        } else if ["all", COMPACT].contains(&name.as_str()) {
            fail!("there are no inputs; add `audio`, `midi` or `features` under [songs]");
        } else if catalogue::find(name).is_some() || catalogue::SETS.contains(&name.as_str()) {
            fail!("no song here has `{name}`");
        } else {
            return Err(Error::new(unknown(
                "input",
                name,
                offered.iter().map(String::as_str).chain(catalogue::SETS),
            )));
        }
    }
    Ok(offered
        .iter()
        .zip(chosen)
        .filter(|(_, chosen)| *chosen)
        .map(|(input, _)| input.clone())
        .collect())
}

impl Inputs {
    pub fn all() -> Self {
        Self::One("all".to_owned())
    }

    pub fn expand(&self, offered: &[String]) -> Result<Vec<String>> {
        match self {
            Self::One(name) => expand_inputs(std::slice::from_ref(name), offered),
            Self::Many(names) => expand_inputs(names, offered),
        }
    }

    /// Whether this singles inputs out, rather than taking whole sets.
    pub fn is_picked(&self, offered: &[String]) -> bool {
        let Self::Many(names) = self.clone().abbreviated(offered) else {
            return false;
        };
        let is_all = self.expand(offered).is_ok_and(|members| members == offered);
        !is_all
            && names
                .iter()
                .any(|name| Name::position(name, offered).is_some())
    }

    /// With a set's name in place of a list of just its members.
    pub fn abbreviated(self, offered: &[String]) -> Self {
        let Self::Many(names) = &self else {
            return self;
        };
        if names.len() <= 2 || names.iter().any(|name| catalogue::find(name).is_none()) {
            return self;
        }
        let mut sets = catalogue::SETS
            .into_iter()
            .chain([COMPACT])
            .map(|set| Self::One(set.to_owned()));
        sets.find(|set| set.expand(offered).is_ok_and(|members| members == *names))
            .unwrap_or(self)
    }
}
