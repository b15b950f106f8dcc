//! How a model was chosen, so that its score can allow for the choosing.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::input_sets::Inputs;
use crate::model::Structure;
use crate::validate::ScanGrid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Chooser {
    Search,
    Scan,
}

impl Chooser {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A model's `chosen` key: all that is needed to make the choice again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provenance {
    pub by: Chooser,
    /// How many structures it was chosen from.
    pub tried: usize,
    /// Those that were on offer.
    pub inputs: Inputs,
    pub grid: Option<ScanGrid>,
    /// The prior that a search could use, and the most inputs that it could take.
    pub prior: Option<String>,
    pub max_inputs: Option<usize>,
    /// The [`digest`] of what was chosen. A model that no longer has it has been edited by hand.
    pub structure: String,
    /// Digests of the names of the songs that it saw, and of those that were sealed from it.
    #[serde(default)]
    pub songs: [String; 2],
    /// If the inputs on offer were picked by hand: how many structures had been tried on those songs before.
    pub picked_after: Option<usize>,
}

impl Provenance {
    /// Of a search that did not finish or was not recorded. No model has its digest, so none gets a nested score.
    pub fn unknown_search(tried: usize) -> Self {
        let (structure, songs) = Default::default();
        Self {
            by: Chooser::Search,
            tried,
            inputs: Inputs::all(),
            grid: None,
            prior: None,
            max_inputs: None,
            structure,
            songs,
            picked_after: None,
        }
    }
}

/// Equal for structures that give one model. Workspaces store it, so it must never change: that is why it leaves out
/// keys at their defaults, which a family may gain.
pub fn digest(structure: &Structure) -> String {
    let defaults = Structure::new(structure.family(), &[], structure.outputs).keys();
    let mut parts = vec![format!(
        "{} {}",
        structure.family().name(),
        structure.centre.name()
    )];
    for (key, value) in structure
        .keys()
        .iter()
        .filter(|(key, value)| defaults.get(*key) != Some(value))
    {
        parts.push(format!("{key} {}", serde_json::json!(value)));
    }
    parts.extend(
        structure
            .prior
            .iter()
            .map(|prior| format!("prior {}", prior.name)),
    );
    for input in &structure.trimmed().inputs {
        for (output, link) in input.links.iter().enumerate().filter(|(_, link)| link.on) {
            parts.push(format!(
                "{} {output} {} {}",
                input.label(),
                link.nb,
                link.nk
            ));
        }
    }
    parts.sort();
    blake3::hash(parts.join("\n").as_bytes()).to_hex()[..12].to_owned()
}
