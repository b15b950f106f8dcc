//! A model by its name, and how its structure came about.

use std::collections::{HashMap, HashSet};

use crate::error::{Result, fail};
use crate::model::{Fitted, Structure};
use crate::saved::PriorModel;
use crate::study::Study;
use crate::validate::{ScanGrid, ScanPoint, ScoreSums, best_point, validate_on};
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
        Ok(Self {
            name: name.to_owned(),
            structure: study.structure(name, spec)?,
            provenance: spec.chosen.clone(),
        })
    }

    pub fn spec(&self) -> ModelSpec {
        ModelSpec::of(&self.structure).chosen_by(self.provenance.clone())
    }

    /// One of the `points` of a scan of this model. Only the best counts as the scan's own choice, and not even that
    /// if a search chose the inputs.
    pub fn scanned(
        &self,
        name: &str,
        grid: ScanGrid,
        points: &[ScanPoint],
        taken: usize,
        before: &Background,
    ) -> Self {
        let provenance = match &self.provenance {
            Some(provenance) if provenance.by == Chooser::Search => provenance.clone(),
            None if self.origin() == Origin::Unrecorded => Provenance::unknown_search(points.len()),
            _ => {
                let (best, inputs) = (
                    best_point(points).unwrap_or(taken),
                    Inputs::Many(self.structure.input_names()),
                );
                before.provenance(inputs, Some(grid), points.len(), &points[best].structure)
            }
        };
        Self {
            name: name.to_owned(),
            structure: points[taken].structure.clone(),
            provenance: Some(provenance),
        }
    }

    /// Whether its held-out score owes something to a choice that was made on all the songs.
    pub fn is_flattered(&self) -> bool {
        let is_nested = matches!(self.origin(), Origin::Chosen(_)) && self.picked_after().is_none();
        !is_nested && self.origin() != Origin::ByHand
    }

    pub fn picked_after(&self) -> Option<usize> {
        self.provenance.as_ref()?.picked_after
    }

    /// The `fitted` model's blind score on the sealed songs, unless they may have had a part in choosing it.
    pub fn score_on_sealed(&self, fitted: &Fitted, study: &Study) -> Result<ScoreSums> {
        let (songs, [open, sealed]) = (study.open_seal()?, study.song_digests());
        if let Some(chosen) = self
            .provenance
            .as_ref()
            .filter(|chosen| chosen.songs[0] != open && chosen.songs[1] != sealed)
        {
            let (name, by) = (&self.name, chosen.by.name());
            fail!(
                "the {by} behind `{name}` may have seen songs that are sealed now, so the seal stays shut; run it again"
            );
        }
        Ok(validate_on(fitted, &songs)?.blind)
    }

    pub fn origin(&self) -> Origin {
        let is_found = self
            .name
            .strip_prefix("found")
            .is_some_and(|rest| rest.is_empty() || rest.parse::<i32>().is_ok());
        match &self.provenance {
            Some(provenance) if provenance.structure == digest(&self.structure) => {
                Origin::Chosen(provenance.by)
            }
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
        let priors = Vec::from_iter(study.recipe.priors.iter().map(PriorModel::curves));
        for spec in study.workspace.manifest.models.values().chain(others) {
            if let Ok(structure) = spec.structure(&study.offered, study.outputs.len(), &priors) {
                tried.add(&NamedModel {
                    name: String::new(),
                    structure,
                    provenance: spec.chosen.clone(),
                });
            }
        }
        tried
    }

    pub fn add(&mut self, model: &NamedModel) {
        self.choices.extend(
            model
                .provenance
                .iter()
                .map(|chosen| (chosen.structure.clone(), chosen.tried)),
        );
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

/// What is known of a study as a search or a scan begins.
#[derive(Debug, Clone)]
pub struct Background {
    offered: Vec<String>,
    songs: [String; 2],
    tried: usize,
}

impl Background {
    pub fn new(study: &Study, tried: &Tried) -> Self {
        Self {
            offered: study.offered.clone(),
            songs: study.song_digests(),
            tried: tried.by_hand() + tried.by_program(),
        }
    }

    /// Of a scan over `grid`, or else of a search.
    pub(super) fn provenance(
        &self,
        inputs: Inputs,
        grid: Option<ScanGrid>,
        tried: usize,
        chosen: &Structure,
    ) -> Provenance {
        let by = if grid.is_some() {
            Chooser::Scan
        } else {
            Chooser::Search
        };
        let picked_after =
            (self.tried > 1 && inputs.is_picked(&self.offered)).then_some(self.tried);
        Provenance {
            by,
            tried,
            inputs,
            grid,
            prior: None,
            max_inputs: None,
            structure: digest(chosen),
            songs: self.songs.clone(),
            picked_after,
        }
    }
}
