//! Every structure that has been tried.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::analysis::{NamedModel, Tried};
use crate::study::{Selection, Study};
use crate::workspace::ModelSpec;

/// Beyond this, the oldest entries that are neither pinned nor named make room.
const MAX_ENTRIES: usize = 5000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub model: ModelSpec,
    pub selection: Selection,
    pub name: Option<String>,
    /// The name of the model that it was last a step of.
    pub tried_as: Option<String>,
    /// How it differed from the structure that was fitted just before it first was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
    pub pinned: bool,
    #[serde(default)]
    pub is_flattered: bool,
    pub parameters: usize,
    /// Held out, by output, when it was last fitted.
    r2: Vec<Option<f64>>,
    /// The digest of the data that it was then fitted to.
    data: Option<String>,
}

/// Oldest first. Entries are shared, so that a copy for saving costs little.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Board {
    pub entries: Vec<Arc<Entry>>,
}

impl Entry {
    pub fn new(model: ModelSpec, selection: Selection) -> Self {
        Self {
            model,
            selection,
            name: None,
            tried_as: None,
            change: None,
            pinned: false,
            is_flattered: false,
            parameters: 0,
            r2: Vec::new(),
            data: None,
        }
    }

    pub fn of(model: &NamedModel, selection: Selection) -> Self {
        let is_flattered = model.is_flattered();
        let (tried_as, parameters) = (Some(model.name.clone()), model.structure.parameters());
        Self {
            tried_as,
            is_flattered,
            parameters,
            ..Self::new(model.spec(), selection)
        }
    }

    pub fn set_scores(&mut self, r2: Vec<Option<f64>>, data: Option<&String>) {
        (self.r2, self.data) = (r2, data.cloned());
    }

    /// The held-out R² by output; none unless it is of the data with this digest.
    pub fn scores(&self, data: Option<&String>) -> Option<&[Option<f64>]> {
        (data.is_some() && self.data.as_ref() == data).then_some(&self.r2)
    }
}

impl Board {
    /// The place of this structure, which is added if it is new.
    pub fn place(&mut self, entry: &Entry) -> usize {
        self.entries
            .iter()
            .position(|known| known.model == entry.model && known.selection == entry.selection)
            .unwrap_or_else(|| {
                let spare = self
                    .entries
                    .iter()
                    .position(|entry| !entry.pinned && entry.name.is_none());
                spare
                    .filter(|_| self.entries.len() >= MAX_ENTRIES)
                    .map(|oldest| self.entries.remove(oldest));
                self.entries.push(entry.clone().into());
                self.entries.len() - 1
            })
    }

    pub fn tried(&self, study: &Study) -> Tried {
        Tried::of(study, self.entries.iter().map(|entry| &entry.model))
    }

    pub fn entry_mut(&mut self, place: usize) -> &mut Entry {
        Arc::make_mut(&mut self.entries[place])
    }

    /// What an entry is called: its name, or its number.
    pub fn label(&self, place: usize) -> String {
        self.entries[place]
            .name
            .clone()
            .unwrap_or_else(|| format!("#{}", place + 1))
    }
}
