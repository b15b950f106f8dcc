//! What a learner that chooses among structures chose: on all songs, and without each fold.

use super::cross_validate::cross_validate;
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Fitted, FoldedData, Learner, Structure, StructureLearner, Training};

/// One fold to hold out, and two to choose on.
const MIN_FOLDS: usize = 3;

#[derive(Debug, Clone)]
pub struct Choices {
    pub on_all: Structure,
    pub without_fold: Vec<Structure>,
}

impl Choices {
    pub fn of(chooser: &dyn Learner, folded: &FoldedData, cancel: &Cancel) -> Result<Self> {
        if folded.folds.count() < MIN_FOLDS {
            fail!(
                "choosing a model and scoring the choice takes three songs or groups of songs, or songs long enough for blocks of time"
            );
        }
        let structure = |model: &Fitted| model.structure.trimmed();
        let on_all = structure(&chooser.fit(folded.all(), cancel)?);
        Ok(Self {
            on_all,
            without_fold: cross_validate(chooser, folded, cancel)?
                .models
                .iter()
                .map(structure)
                .collect(),
        })
    }

    /// Each input that any fold chose, with how many folds did, the most often chosen first.
    pub fn input_counts(&self) -> Vec<(String, usize)> {
        let mut counts: indexmap::IndexMap<String, usize> = self
            .on_all
            .input_names()
            .into_iter()
            .map(|name| (name, 0))
            .collect();
        for name in self.without_fold.iter().flat_map(Structure::input_names) {
            *counts.entry(name).or_default() += 1;
        }
        counts.sorted_by(|_, a, _, b| b.cmp(a)).collect()
    }
}

/// The chooser again, from its recorded choices. Cross-validating it gives the nested score without the search.
pub(super) struct Replay<'a> {
    pub choices: &'a Choices,
    pub folded: &'a FoldedData,
}

impl Learner for Replay<'_> {
    fn fit(&self, training: Training, cancel: &Cancel) -> Result<Fitted> {
        let held_out = self
            .folded
            .folds
            .all()
            .without(training.folds())
            .iter()
            .next();
        let structure = held_out.map_or(&self.choices.on_all, |fold| {
            &self.choices.without_fold[fold]
        });
        StructureLearner::new(structure, self.folded, cancel)?.fit(training, cancel)
    }
}
