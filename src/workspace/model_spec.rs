//! A model as a workspace writes it, and the way from there to a structure and back.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::unknown;
use crate::features::catalogue;
use crate::model::{Centre, Family, Input, Link, Ridge, Structure, Transform};
use crate::series::position_of;

/// The key that is wrong, and why.
pub type Fault = (&'static str, String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a set's name, \"all\", or a list of inputs")]
pub enum Inputs {
    One(String),
    Many(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or a row of them for each output")]
pub enum Feedback {
    All(usize),
    Rows(Vec<Vec<usize>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PerOutput {
    All(usize),
    Each(Vec<usize>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number that is not negative, one per output, or a table of those by input"
)]
pub enum PerInput {
    All(PerOutput),
    Each(IndexMap<String, PerOutput>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or \"auto\"")]
pub enum RidgeSpec {
    Weight(f64),
    Word(String),
}

/// What is left out takes the family's default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    pub family: Option<Family>,
    pub inputs: Option<Inputs>,
    pub na: Option<Feedback>,
    pub nb: Option<PerInput>,
    pub nk: Option<PerInput>,
    pub nf: Option<usize>,
    pub nc: Option<usize>,
    pub nd: Option<usize>,
    pub order: Option<usize>,
    pub taus: Option<Vec<f64>>,
    pub ridge: Option<RidgeSpec>,
    pub level_ridge: Option<RidgeSpec>,
    pub transform: Option<IndexMap<String, Transform>>,
    pub centre: Option<Centre>,
}

/// The inputs of the supplied model: the user's own columns, and the sets `thesis` and `perceptual`.
const COMPACT: &str = "compact";

/// Names and sets, as the `offered` inputs that they stand for, in the order offered. A column comes before a set of its name.
pub fn expand_inputs(names: &[String], offered: &[String]) -> Result<Vec<String>, String> {
    let mut chosen = vec![false; offered.len()];
    for name in names {
        let in_set = |input: &String| match (name.as_str(), catalogue::find(input)) {
            ("all", _) | (COMPACT, None) => true,
            (COMPACT, Some(feature)) => {
                feature.is_in("thesis")
                    || feature.is_proxy
                    || !offered.iter().any(|input| input == "loudness" || input == "midi_speed")
            }
            (set, feature) => feature.is_some_and(|feature| feature.is_in(set)),
        };
        if let Some(input) = position_of(name, offered) {
            chosen[input] = true;
        } else if offered.iter().any(in_set) {
            chosen.iter_mut().zip(offered).for_each(|(chosen, input)| *chosen |= in_set(input));
        } else if ["all", COMPACT].contains(&name.as_str()) {
            return Err("there are no inputs; add `audio`, `midi` or `features` under [songs]".to_owned());
        } else if catalogue::find(name).is_some() || catalogue::SETS.contains(&name.as_str()) {
            return Err(format!("no song here has `{name}`"));
        } else {
            return Err(unknown("input", name, offered.iter().map(String::as_str).chain(catalogue::SETS)));
        }
    }
    Ok(offered.iter().zip(chosen).filter(|(_, chosen)| *chosen).map(|(input, _)| input.clone()).collect())
}

impl ModelSpec {
    /// For a workspace that has no model.
    pub fn supplied() -> Self {
        Self { family: Some(Family::Lags), inputs: Some(Inputs::One(COMPACT.to_owned())), ..Self::default() }
    }

    /// The default family on these inputs or sets.
    pub fn of_inputs(names: &[String]) -> Self {
        Self { inputs: Some(Inputs::Many(names.to_vec())), ..Self::default() }
    }

    pub fn family(&self) -> Family {
        self.family.unwrap_or(Family::Arx)
    }

    /// The keys that are given, as TOML.
    pub fn table(&self) -> toml::Table {
        toml::Table::try_from(self).expect("a model is a table of plain values")
    }

    /// As lines under `[models.NAME]`.
    pub fn lines(&self) -> Vec<String> {
        self.table().iter().map(|(key, value)| format!("{key} = {value}")).collect()
    }

    pub(super) fn check_keys(&self) -> Result<(), Fault> {
        let (family, given) = (self.family(), self.table());
        let mut foreign = Family::ALL
            .iter()
            .flat_map(|other| other.keys())
            .filter(|key| given.contains_key(**key) && !family.has(key));
        foreign.next().map_or(Ok(()), |key| {
            Err((*key, format!("{} has no `{key}`; its keys are {}", family.name(), family.keys().join(", "))))
        })
    }

    pub fn input_names(&self, offered: &[String]) -> Result<Vec<String>, Fault> {
        let names = match &self.inputs {
            None => vec!["all".to_owned()],
            Some(Inputs::One(name)) => vec![name.clone()],
            Some(Inputs::Many(names)) => names.clone(),
        };
        expand_inputs(&names, offered).map_err(|cause| ("inputs", cause))
    }

    pub fn structure(&self, offered: &[String], outputs: usize) -> Result<Structure, Fault> {
        self.check_keys()?;
        let names = self.input_names(offered)?;
        let mut structure = Structure::new(self.family(), &names, outputs);
        match &self.na {
            Some(Feedback::All(na)) => structure.na = vec![vec![*na; outputs]; outputs],
            Some(Feedback::Rows(rows)) if rows.len() == outputs && rows.iter().all(|row| row.len() == outputs) => {
                structure.na.clone_from(rows)
            }
            Some(_) => {
                return Err((
                    "na",
                    format!("`na` must be a number, or {outputs} rows of {outputs} for the {outputs} outputs"),
                ));
            }
            None => {}
        }
        set_links(&mut structure, &names, "nb", self.nb.as_ref(), |link, nb| (link.on, link.nb) = (nb > 0, nb.max(1)))?;
        set_links(&mut structure, &names, "nk", self.nk.as_ref(), |link, nk| link.nk = nk)?;
        for (name, &transform) in self.transform.iter().flatten() {
            structure.inputs[input_of("transform", name, &names)?].transform = transform;
        }
        for (value, given) in [
            (&mut structure.nf, self.nf),
            (&mut structure.nc, self.nc),
            (&mut structure.nd, self.nd),
            (&mut structure.order, self.order),
        ] {
            *value = given.unwrap_or(*value);
        }
        for (key, ridge, given) in [
            ("ridge", &mut structure.ridge, &self.ridge),
            ("level_ridge", &mut structure.level_ridge, &self.level_ridge),
        ] {
            match given {
                Some(RidgeSpec::Weight(weight)) => *ridge = Ridge::Fixed(*weight),
                Some(RidgeSpec::Word(word)) if word == "auto" => *ridge = Ridge::Auto,
                Some(_) => return Err((key, format!("`{key}` must be a number or \"auto\""))),
                None => {}
            }
        }
        structure.taus = self.taus.clone().unwrap_or(structure.taus);
        structure.centre = self.centre.unwrap_or_default();
        structure.share_links();
        structure.check().map_err(|error| {
            let cause = error.to_string();
            let mut keys = Family::ALL.iter().flat_map(|family| family.keys());
            (keys.find(|key| cause.starts_with(&format!("`{key}`"))).map_or("family", |key| *key), cause)
        })?;
        Ok(structure)
    }

    /// Names every input, so that the model stays the same when more are offered.
    pub fn of(structure: &Structure) -> Self {
        let structure = structure.trimmed();
        let family = structure.family;
        let ridge = |ridge| {
            if let Ridge::Fixed(weight) = ridge {
                RidgeSpec::Weight(weight)
            } else {
                RidgeSpec::Word("auto".to_owned())
            }
        };
        let transformed = structure.inputs.iter().filter(|input| input.transform != Transform::None);
        let transforms: IndexMap<String, Transform> =
            transformed.map(|input| (input.name.clone(), input.transform)).collect();
        let first = structure.na[0][0];
        let na = if structure.na.iter().flatten().all(|&na| na == first) {
            Feedback::All(first)
        } else {
            Feedback::Rows(structure.na.clone())
        };
        let nb = per_input(&structure.inputs, |link| link.lags().len());
        Self {
            family: Some(family),
            inputs: Some(Inputs::Many(structure.input_names())),
            na: family.has("na").then_some(na),
            nb: Some(nb)
                .filter(|nb| family.most_nb() > 1 || *nb != PerInput::All(PerOutput::All(1)))
                .filter(|_| !structure.inputs.is_empty()),
            nk: Some(per_input(&structure.inputs, |link| link.nk)).filter(|_| !structure.inputs.is_empty()),
            nf: family.has("nf").then_some(structure.nf),
            nc: family.has("nc").then_some(structure.nc),
            nd: family.has("nd").then_some(structure.nd),
            order: family.has("order").then_some(structure.order),
            taus: family.has("taus").then(|| structure.taus.clone()),
            ridge: (family.has("ridge") && (family == Family::Lags || structure.ridge != Ridge::Fixed(0.0)))
                .then(|| ridge(structure.ridge)),
            level_ridge: (structure.level_ridge != Ridge::Auto).then(|| ridge(structure.level_ridge)),
            transform: (!transforms.is_empty()).then_some(transforms),
            centre: Some(structure.centre),
        }
    }

    /// With a set's name in place of a list of just its members.
    pub fn abbreviated(self, offered: &[String]) -> Self {
        let Some(Inputs::Many(names)) = &self.inputs else { return self };
        let is_same = |set: &&str| {
            names.len() > 2 && expand_inputs(&[(*set).to_owned()], offered).is_ok_and(|members| members == *names)
        };
        let set = catalogue::SETS
            .into_iter()
            .chain([COMPACT])
            .filter(|_| names.iter().all(|name| catalogue::find(name).is_some()))
            .find(is_same);
        Self { inputs: set.map(|set| Inputs::One(set.to_owned())).or(self.inputs.clone()), ..self }
    }
}

fn input_of(key: &'static str, name: &str, names: &[String]) -> Result<usize, Fault> {
    position_of(name, names)
        .ok_or_else(|| (key, format!("in `{key}`, {} among the model's inputs", unknown("input", name, names))))
}

fn set_links(
    structure: &mut Structure,
    names: &[String],
    key: &'static str,
    given: Option<&PerInput>,
    set: fn(&mut Link, usize),
) -> Result<(), Fault> {
    let (default, named): (Option<&PerOutput>, Vec<_>) = match given {
        None => return Ok(()),
        Some(PerInput::All(all)) => (Some(all), Vec::new()),
        Some(PerInput::Each(table)) => {
            (table.get("default"), table.iter().filter(|(name, _)| *name != "default").collect())
        }
    };
    let defaults = (0..names.len()).filter_map(|input| Some(Ok((input, default?))));
    for setting in defaults.chain(named.into_iter().map(|(name, values)| Ok((input_of(key, name, names)?, values)))) {
        let (input, values) = setting?;
        let links = &mut structure.inputs[input].links;
        match values {
            PerOutput::All(value) => links.iter_mut().for_each(|link| set(link, *value)),
            PerOutput::Each(values) if values.len() == links.len() => {
                links.iter_mut().zip(values).for_each(|(link, &value)| set(link, value))
            }
            PerOutput::Each(values) => {
                return Err((key, format!("`{key}` gives {} values for {} outputs", values.len(), links.len())));
            }
        }
    }
    Ok(())
}

/// The commonest value is the default; an input that is itself called `default` supplies it.
fn per_input(inputs: &[Input], value: fn(&Link) -> usize) -> PerInput {
    let of_input = |input: &Input| match input.links.iter().map(value).collect::<Vec<_>>() {
        values if values.iter().all(|other| *other == values[0]) => PerOutput::All(values[0]),
        values => PerOutput::Each(values),
    };
    let values: Vec<(String, PerOutput)> = inputs.iter().map(|input| (input.name.clone(), of_input(input))).collect();
    let standing = |(name, value): &&(String, PerOutput)| {
        (name == "default", values.iter().filter(|other| other.1 == *value).count())
    };
    let default = values.iter().rev().max_by_key(standing).map_or(PerOutput::All(1), |commonest| commonest.1.clone());
    let others: Vec<_> = values.iter().filter(|(_, value)| *value != default).cloned().collect();
    if others.is_empty() {
        PerInput::All(default)
    } else {
        PerInput::Each([("default".to_owned(), default)].into_iter().chain(others).collect())
    }
}
