//! A model as a workspace writes it, and the way from there to a structure and back.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use super::input_sets::{COMPACT, Inputs};
use super::provenance::Provenance;
use super::supplied::plain_inputs;
use crate::error::{Error, Result, unknown};
use crate::model::{Centre, Family, Input, Link, Structure, Transform};
use crate::series::{Name, Prior};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum PerOutput {
    All(usize),
    Each(Vec<usize>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number that is not negative, one per output, or a table of those by input"
)]
enum PerInput {
    All(PerOutput),
    Each(IndexMap<String, PerOutput>),
}

/// What is left out takes the family's default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSpec {
    pub family: Option<Family>,
    pub inputs: Option<Inputs>,
    /// The family's own.
    #[serde(flatten, deserialize_with = "without_nulls")]
    keys: toml::Table,
    nb: Option<PerInput>,
    nk: Option<PerInput>,
    transform: Option<IndexMap<String, Transform>>,
    pub centre: Option<Centre>,
    /// `general`, `none` or the path of a saved model.
    pub prior: Option<String>,
    pub chosen: Option<Provenance>,
}

/// In JSON, a key that is not given may stand as `null`.
fn without_nulls<'de, D: Deserializer<'de>>(keys: D) -> std::result::Result<toml::Table, D::Error> {
    let keys = IndexMap::<String, Option<toml::Value>>::deserialize(keys)?;
    Ok(keys
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect())
}

pub const NO_PRIOR: &str = "none";
/// The name of the built-in model.
pub const GENERAL: &str = "general";

const COMMON_KEYS: [&str; 8] = [
    "family",
    "inputs",
    "nb",
    "nk",
    "transform",
    "centre",
    "prior",
    "chosen",
];

impl ModelSpec {
    /// `lags` on the user's own columns and the sets `thesis` and `perceptual`.
    pub fn compact() -> Self {
        Self {
            family: Some(Family::Lags),
            inputs: Some(Inputs::One(COMPACT.to_owned())),
            ..Self::default()
        }
    }

    /// The default family on these inputs or sets.
    pub fn of_inputs(names: &[String]) -> Self {
        Self {
            inputs: Some(Inputs::Many(names.to_vec())),
            ..Self::default()
        }
    }

    pub fn family(&self) -> Family {
        self.family.unwrap_or(if self.prior_name().is_some() {
            Family::Lags
        } else {
            Family::Arx
        })
    }

    pub fn prior_name(&self) -> Option<&str> {
        self.prior.as_deref().filter(|name| *name != NO_PRIOR)
    }

    /// The keys that are given, as TOML.
    pub fn table(&self) -> toml::Table {
        toml::Table::try_from(self).expect("a model is a table of plain values")
    }

    /// As lines under `[models.NAME]`.
    pub fn lines(&self) -> Vec<String> {
        self.table()
            .iter()
            .map(|(key, value)| format!("{key} = {value}"))
            .collect()
    }

    pub(super) fn check_keys(&self) -> Result<()> {
        let (family, own) = (self.family(), self.family().keys());
        let Some(key) = self.keys.keys().find(|key| !own.contains(&key.as_str())) else {
            return Ok(());
        };
        let cause = if Family::ALL
            .iter()
            .any(|other| other.keys().contains(&key.as_str()))
        {
            format!(
                "{} has no `{key}`; its keys are {}",
                family.name(),
                [&own[..], &["nb", "nk"]].concat().join(", ")
            )
        } else {
            unknown("key", key, own.into_iter().chain(COMMON_KEYS))
        };
        Err(Error::at_key(key, cause))
    }

    pub fn input_names(&self, offered: &[String]) -> Result<Vec<String>> {
        if self.inputs.is_none() && self.prior_name().is_some() {
            return Ok(plain_inputs(offered));
        }
        self.inputs
            .clone()
            .unwrap_or(Inputs::all())
            .expand(offered)
            .map_err(|cause| Error::at_key("inputs", cause))
    }

    pub fn structure(
        &self,
        offered: &[String],
        outputs: usize,
        priors: &[Prior],
    ) -> Result<Structure> {
        self.check_keys()?;
        let names = self.input_names(offered)?;
        let mut structure = Structure::new(self.family(), &names, outputs);
        structure.set_keys(&self.keys)?;
        set_links(
            &mut structure,
            &names,
            "nb",
            self.nb.as_ref(),
            |link, nb| (link.on, link.nb) = (nb > 0, nb.max(1)),
        )?;
        set_links(
            &mut structure,
            &names,
            "nk",
            self.nk.as_ref(),
            |link, nk| link.nk = nk,
        )?;
        for (name, &transform) in self.transform.iter().flatten() {
            structure.inputs[input_of("transform", name, &names)?].transform = transform;
        }
        structure.centre = self.centre.unwrap_or_default();
        structure.prior = self
            .prior_name()
            .map(|name| find_prior(name, priors))
            .transpose()?;
        structure.share_links();
        structure.check()?;
        Ok(structure)
    }

    /// Names every input, so that the model stays the same when more are offered.
    pub fn of(structure: &Structure) -> Self {
        let structure = structure.trimmed();
        let (family, inputs) = (structure.family(), &structure.inputs);
        let transformed = inputs
            .iter()
            .filter(|input| input.transform != Transform::None);
        let transforms: IndexMap<_, _> = transformed
            .map(|input| (input.name.clone(), input.transform))
            .collect();
        let nb = per_input(inputs, |link| link.lags().len());
        let says_nb = family.traits().max_nb > 1 || nb != PerInput::All(PerOutput::All(1));
        Self {
            family: Some(family),
            inputs: Some(Inputs::Many(structure.input_names())),
            keys: structure.keys(),
            nb: (says_nb && !inputs.is_empty()).then_some(nb),
            nk: (!inputs.is_empty()).then(|| per_input(inputs, |link| link.nk)),
            transform: (!transforms.is_empty()).then_some(transforms),
            centre: Some(structure.centre),
            prior: structure.prior.as_ref().map(|prior| prior.name.clone()),
            chosen: None,
        }
    }

    pub fn chosen_by(self, chosen: Option<Provenance>) -> Self {
        Self { chosen, ..self }
    }

    /// With a set's name in place of a list of just its members.
    pub fn abbreviated(self, offered: &[String]) -> Self {
        let chosen = self.chosen.map(|chosen| Provenance {
            inputs: chosen.inputs.abbreviated(offered),
            ..chosen
        });
        Self {
            inputs: self.inputs.map(|inputs| inputs.abbreviated(offered)),
            chosen,
            ..self
        }
    }
}

pub fn find_prior(name: &str, priors: &[Prior]) -> Result<Prior> {
    let found = priors.iter().find(|prior| prior.name == name).cloned();
    found.ok_or_else(|| Error::at_key("prior", format!("the prior `{name}` is not at hand")))
}

fn input_of(key: &str, name: &str, names: &[String]) -> Result<usize> {
    Name::find("input", name, names).map_err(|cause| {
        Error::at_key(key, format!("in `{key}`, {cause} among the model's inputs"))
    })
}

fn set_links(
    structure: &mut Structure,
    names: &[String],
    key: &str,
    given: Option<&PerInput>,
    set: fn(&mut Link, usize),
) -> Result<()> {
    let mut by_input = vec![None; names.len()];
    match given {
        None => {}
        Some(PerInput::All(all)) => by_input.fill(Some(all)),
        Some(PerInput::Each(table)) => {
            by_input.fill(table.get("default"));
            for (name, values) in table.iter().filter(|(name, _)| *name != "default") {
                by_input[input_of(key, name, names)?] = Some(values);
            }
        }
    }
    let outputs = structure.outputs;
    for (input, values) in structure.inputs.iter_mut().zip(by_input) {
        let values = match values {
            None => continue,
            Some(PerOutput::All(value)) => vec![*value; outputs],
            Some(PerOutput::Each(values)) => values.clone(),
        };
        if values.len() != outputs {
            return Err(Error::at_key(
                key,
                format!(
                    "`{key}` gives {} values for {outputs} outputs",
                    values.len()
                ),
            ));
        }
        for (link, value) in input.links.iter_mut().zip(values) {
            set(link, value);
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
    let values: Vec<(String, PerOutput)> = inputs
        .iter()
        .map(|input| (input.name.clone(), of_input(input)))
        .collect();
    let standing = |(name, value): &&(String, PerOutput)| {
        (
            name == "default",
            values.iter().filter(|other| other.1 == *value).count(),
        )
    };
    let default = values
        .iter()
        .rev()
        .max_by_key(standing)
        .map_or(PerOutput::All(1), |commonest| commonest.1.clone());
    let others: Vec<_> = values
        .iter()
        .filter(|(_, value)| *value != default)
        .cloned()
        .collect();
    if others.is_empty() {
        PerInput::All(default)
    } else {
        PerInput::Each(
            [("default".to_owned(), default)]
                .into_iter()
                .chain(others)
                .collect(),
        )
    }
}
