//! A model by its name, and how its structure came about.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::model::Structure;
use crate::study::Study;
use crate::validate::{ScanGrid, ScanPoint, best_point};
use crate::workspace::{Chooser, Inputs, ModelSpec, Provenance, digest};

#[derive(Debug, Clone, PartialEq)]
pub struct NamedModel {
    pub name: String,
    pub structure: Structure,
    /// The choice that it began as. It stays through edits, which do not undo what the choice has seen.
    pub provenance: Option<Provenance>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    ByHand,
    /// Its held-out score is the nested one.
    Chosen(Chooser),
    /// No program can repeat the edits inside the folds, so its held-out score is flattered.
    EditedAfter(Chooser),
    /// It has the name that a search gives, but no record of one.
    Unrecorded,
}

impl NamedModel {
    pub fn of(study: &Study, name: &str, spec: &ModelSpec) -> Result<Self> {
        Ok(Self { name: name.to_owned(), structure: study.structure(name, spec)?, provenance: spec.chosen.clone() })
    }

    pub fn spec(&self) -> ModelSpec {
        ModelSpec::of(&self.structure).chosen_by(self.provenance.clone())
    }

    /// One of the `points` of a scan of this model. Only the best counts as the scan's own choice, and not even that
    /// if a search chose the inputs.
    pub fn scanned(&self, name: &str, grid: ScanGrid, points: &[ScanPoint], taken: usize) -> Self {
        let by_search = self.provenance.clone().filter(|provenance| provenance.by == Chooser::Search);
        let provenance = by_search.unwrap_or_else(|| Provenance {
            by: Chooser::Scan,
            tried: points.len(),
            inputs: Inputs::Many(self.structure.input_names()),
            grid: Some(grid),
            structure: digest(&points[best_point(points).unwrap_or(taken)].structure),
        });
        Self { name: name.to_owned(), structure: points[taken].structure.clone(), provenance: Some(provenance) }
    }

    pub fn origin(&self) -> Origin {
        let is_found =
            self.name.strip_prefix("found").is_some_and(|rest| rest.is_empty() || rest.parse::<i32>().is_ok());
        match &self.provenance {
            Some(provenance) if provenance.structure == digest(&self.structure) => Origin::Chosen(provenance.by),
            Some(provenance) => Origin::EditedAfter(provenance.by),
            None if is_found => Origin::Unrecorded,
            None => Origin::ByHand,
        }
    }
}

/// The structures that have been tried on a study's songs, each once.
#[derive(Debug, Clone, Default)]
pub struct Tried {
    /// Their digests.
    by_hand: HashSet<String>,
    /// What each search or scan chose, and from how many.
    choices: HashMap<String, usize>,
}

impl Tried {
    /// The workspace's models and the `others`.
    pub fn of<'a>(study: &'a Study, others: impl IntoIterator<Item = &'a ModelSpec>) -> Self {
        let mut tried = Self::default();
        for spec in study.workspace.manifest.models.values().chain(others) {
            if let Ok(structure) = spec.structure(&study.offered, study.outputs.len()) {
                tried.add(&NamedModel { name: String::new(), structure, provenance: spec.chosen.clone() });
            }
        }
        tried
    }

    pub fn add(&mut self, model: &NamedModel) {
        self.choices.extend(model.provenance.iter().map(|chosen| (chosen.structure.clone(), chosen.tried)));
        if !matches!(model.origin(), Origin::Chosen(_)) {
            self.by_hand.insert(digest(&model.structure));
        }
    }

    pub fn by_hand(&self) -> usize {
        self.by_hand.len()
    }

    /// By searches and scans.
    pub fn by_program(&self) -> usize {
        self.choices.values().sum()
    }
}
