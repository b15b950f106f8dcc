//! What a model is before it has seen data: its family, inputs, orders and delays.

use serde::{Deserialize, Serialize};

use super::Transform;
use crate::error::{Result, fail};
use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Arx,
    Lags,
    Ss,
    Oe,
    Armax,
    Bj,
    Schubert,
}

impl Family {
    pub const ALL: [Self; 7] = [Self::Arx, Self::Lags, Self::Ss, Self::Oe, Self::Armax, Self::Bj, Self::Schubert];

    /// The name, the meaning, and the keys that it takes besides those that every family has.
    fn declared(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::Arx => ("arx", "the next rating follows from past ratings and inputs", &["na", "nb", "nk", "ridge"]),
            Self::Lags => (
                "lags",
                "a level per song plus smoothed inputs, fitted for simulation",
                &["taus", "nb", "nk", "ridge", "level_ridge"],
            ),
            Self::Ss => ("ss", "state space: a few hidden states carry the dynamics", &["order", "nk"]),
            Self::Oe => ("oe", "output error: filtered inputs plus white noise", &["nf", "nb", "nk"]),
            Self::Armax => ("armax", "ARX with moving-average noise", &["na", "nb", "nk", "nc"]),
            Self::Bj => ("bj", "Box-Jenkins: separate filters for inputs and noise", &["nf", "nb", "nk", "nc", "nd"]),
            Self::Schubert => ("schubert", "Schubert's regression of differences, with AR(1) noise", &["nb", "nk"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.declared().0
    }

    pub fn meaning(self) -> &'static str {
        self.declared().1
    }

    pub fn keys(self) -> &'static [&'static str] {
        self.declared().2
    }

    pub fn has(self, key: &str) -> bool {
        self.keys().contains(&key)
    }

    /// Whether a fit is one linear solve, and so quick enough to try many.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Arx | Self::Lags)
    }

    pub fn default_link(self) -> Link {
        let (nb, nk) = match self {
            Self::Schubert => (5, 0),
            Self::Lags => (1, 0),
            _ => (1, 1),
        };
        Link { on: true, nb, nk }
    }

    /// The greatest `nb`. In `lags` and `ss` an input only enters or does not.
    pub fn most_nb(self) -> usize {
        if matches!(self, Self::Lags | Self::Ss) { 1 } else { limits::ORDER }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Centre {
    /// Subtract the training songs' means, so that a song's level is modelled too.
    #[default]
    Global,
    /// Subtract each song's own means, so that only change within a song is modelled.
    Song,
}

impl Centre {
    pub fn name(self) -> &'static str {
        if self == Self::Global { "global" } else { "song" }
    }
}

/// The penalty per row on the squared coefficients of standardised inputs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ridge {
    /// Chosen from the training songs.
    Auto,
    Fixed(f64),
}

impl std::fmt::Display for Ridge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Fixed(weight) => weight.fmt(f),
        }
    }
}

/// How one input enters one output: `nb` coefficients, the first of them on u[t − nk].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[derive(Debug, Clone, PartialEq)]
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

/// Fields that the family has no key for are ignored.
#[derive(Debug, Clone, PartialEq)]
pub struct Structure {
    pub family: Family,
    pub centre: Centre,
    pub inputs: Vec<Input>,
    /// Row = output, column = output fed back.
    pub na: Vec<Vec<usize>>,
    pub nf: usize,
    pub nc: usize,
    pub nd: usize,
    pub order: usize,
    /// Seconds.
    pub taus: Vec<f64>,
    pub ridge: Ridge,
    pub level_ridge: Ridge,
}

impl Structure {
    /// The family's defaults, with every one of `inputs` on.
    pub fn new(family: Family, inputs: &[impl AsRef<str>], outputs: usize) -> Self {
        let links = vec![family.default_link(); outputs];
        let input = |name: &str| Input { name: name.to_owned(), transform: Transform::None, links: links.clone() };
        Self {
            family,
            centre: Centre::Global,
            inputs: inputs.iter().map(|name| input(name.as_ref())).collect(),
            na: vec![vec![2; outputs]; outputs],
            nf: 2,
            nc: 1,
            nd: 1,
            order: 2,
            taus: vec![1.0, 3.0, 10.0, 30.0],
            ridge: if family == Family::Lags { Ridge::Auto } else { Ridge::Fixed(0.0) },
            level_ridge: Ridge::Auto,
        }
    }

    /// An `na` in which each output feeds back only on itself.
    pub fn own_feedback(outputs: usize, order: usize) -> Vec<Vec<usize>> {
        (0..outputs).map(|to| (0..outputs).map(|from| order * usize::from(to == from)).collect()).collect()
    }

    pub fn outputs(&self) -> usize {
        self.na.len()
    }

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().filter(|input| input.is_on()).map(|input| input.name.clone()).collect()
    }

    /// Without whatever has no effect, so that two structures that give one model are equal.
    pub fn trimmed(&self) -> Self {
        let mut trimmed = Self { centre: self.centre, ..Self::new(self.family, &[""; 0], self.outputs()) };
        trimmed.inputs = self.inputs.iter().filter(|input| input.is_on()).cloned().collect();
        for link in trimmed.inputs.iter_mut().flat_map(|input| &mut input.links).filter(|link| !link.on) {
            *link = Link { on: false, ..self.family.default_link() };
        }
        for key in self.family.keys() {
            match *key {
                "na" => trimmed.na.clone_from(&self.na),
                "nf" => trimmed.nf = self.nf,
                "nc" => trimmed.nc = self.nc,
                "nd" => trimmed.nd = self.nd,
                "order" => trimmed.order = self.order,
                "taus" => trimmed.taus.clone_from(&self.taus),
                "ridge" => trimmed.ridge = self.ridge,
                "level_ridge" => trimmed.level_ridge = self.level_ridge,
                _ => {}
            }
        }
        trimmed
    }

    /// The free dynamic coefficients, counted as the thesis does: no means.
    pub fn parameters(&self) -> usize {
        let outputs = self.outputs();
        let links: usize = self.inputs.iter().flat_map(|input| &input.links).map(|link| link.lags().len()).sum();
        let feedback: usize = self.na.iter().flatten().sum();
        match self.family {
            Family::Arx => links + feedback,
            Family::Armax => links + feedback + outputs * self.nc,
            Family::Oe => links + outputs * self.nf,
            Family::Bj => links + outputs * (self.nf + self.nc + self.nd),
            Family::Schubert => links + outputs,
            Family::Ss => {
                let inputs = || self.inputs.iter().filter(|input| input.is_on());
                self.order * (inputs().count() + 2 * outputs)
                    + outputs * inputs().filter(|input| input.links[0].nk == 0).count()
            }
            Family::Lags if self.centre == Centre::Song => (links + outputs) * self.taus.len(),
            Family::Lags => (links + outputs * (1 + outputs)) * self.taus.len() + links + outputs,
        }
    }

    /// Refuses what is beyond the stated limits or has no meaning.
    pub fn check(&self) -> Result<()> {
        let links = || self.inputs.iter().flat_map(|input| &input.links);
        let orders = [
            ("na", self.na.iter().flatten().copied().max().unwrap_or(0), limits::ORDER),
            ("nb", links().map(|link| link.nb).max().unwrap_or(0), self.family.most_nb()),
            ("nk", links().map(|link| link.nk).max().unwrap_or(0), limits::DELAY),
            ("nf", self.nf, limits::ORDER),
            ("nc", self.nc, limits::ORDER),
            ("nd", self.nd, limits::ORDER),
            ("order", self.order, limits::ORDER),
            ("taus", self.taus.len(), limits::ORDER),
        ];
        if let Some((key, value, limit)) = orders.into_iter().find(|(_, value, limit)| value > limit) {
            fail!("`{key}` is {value}, beyond the limit of {limit} for {}", self.family.name());
        }
        if self.order == 0 {
            fail!("`order` must be at least 1");
        }
        if self.taus.is_empty() || self.taus.iter().any(|tau| !(0.001..=limits::SONG_SECONDS).contains(tau)) {
            fail!("`taus` must list at least one time constant, each from 0.001 to {} s", limits::SONG_SECONDS);
        }
        for (key, ridge) in [("ridge", self.ridge), ("level_ridge", self.level_ridge)] {
            if matches!(ridge, Ridge::Fixed(weight) if !(0.0..=1e9).contains(&weight)) {
                fail!("`{key}` must be from 0 to 1e9");
            }
        }
        if self.family == Family::Arx && self.ridge == Ridge::Auto {
            fail!("`ridge` must be a number for arx; only lags chooses its own");
        }
        if self.parameters() > limits::PARAMETERS {
            fail!("{} parameters are beyond the limit of {}", self.parameters(), limits::PARAMETERS);
        }
        Ok(())
    }
}
