//! Cross-validation of any learner: each fold's songs are simulated blind by a model that never saw them.

use std::cell::LazyCell;
use std::sync::Arc;

use rayon::prelude::*;

use super::fitted_start;
use super::scores::ScoreSums;
use crate::cancel::Cancel;
use crate::error::{Error, Result, fail};
use crate::model::{Fitted, FoldedData, Learner, Structure, StructureLearner, Training};
use crate::series::{Curves, FoldSet, MEGABYTE, Memo, Recording};

pub(super) struct CrossValidation {
    /// The model without each fold.
    pub models: Vec<Fitted>,
    /// Each song's simulation, unless one of the models is unstable.
    pub curves: Result<Vec<Curves>>,
}

/// Simulates `songs`, unless the model is unstable.
fn simulate<'a>(
    model: &Fitted,
    songs: impl Iterator<Item = &'a Arc<Recording>>,
) -> Result<Vec<Curves>> {
    model.check_stable()?;
    Ok(songs.map(|song| model.simulate(song)).collect())
}

pub(super) fn cross_validate(
    learner: &dyn Learner,
    folded: &FoldedData,
    cancel: &Cancel,
) -> Result<CrossValidation> {
    if folded.folds.count() < 2 {
        fail!(
            "one group of songs, or one song too short for blocks of time, leaves nothing to hold out"
        );
    }
    let hold_out = |fold: usize| {
        let model = learner.fit(folded.all().without(FoldSet::only(fold)), cancel)?;
        Ok((simulate(&model, folded.songs(FoldSet::only(fold))), model))
    };
    let by_fold: Vec<Result<_>> = (0..folded.folds.count())
        .into_par_iter()
        .with_max_len(1)
        .map(hold_out)
        .collect();
    cancel.check()?;
    let (mut models, mut all, mut failure) = (
        Vec::new(),
        vec![Curves::new(); folded.data.songs.len()],
        None,
    );
    for (fold, result) in by_fold.into_iter().enumerate() {
        let in_fold = |cause| Error::WithoutFold {
            fold,
            cause: Box::new(cause),
        };
        let (simulations, model) = result.map_err(in_fold)?;
        models.push(model);
        match simulations {
            Ok(simulations) => {
                for (&song, own) in folded.folds.members[fold].iter().zip(simulations) {
                    all[song] = own;
                }
            }
            Err(cause) => failure = failure.or(Some(in_fold(cause))),
        }
    }
    Ok(CrossValidation {
        models,
        curves: failure.map_or(Ok(all), Err),
    })
}

/// Only the headline score, by output. It is what [`super::evaluate`] would give, or none where that gives a reason.
pub fn held_out_r2(
    folded: &FoldedData,
    structure: &Structure,
    cancel: &Cancel,
) -> Result<Vec<Option<f64>>> {
    let (whole, folded) = (folded, folded.validation());
    let score = || -> Result<ScoreSums> {
        let learner = StructureLearner::new(structure, folded, cancel)?;
        let CrossValidation { models, curves } = cross_validate(&learner, folded, cancel)?;
        // Only a fit to the one-step errors can be unstable.
        if models[0].predictor().is_some() {
            let of_whole = whole
                .blocks()
                .map(|_| StructureLearner::new(structure, whole, cancel))
                .transpose()?;
            of_whole
                .as_ref()
                .unwrap_or(&learner)
                .fit(whole.all(), cancel)?
                .check_stable()?;
        }
        Ok(ScoreSums::new(
            folded.data.songs.clone(),
            &curves?,
            structure.centre,
        ))
    };
    let sums = score();
    cancel.check()?;
    Ok(sums.map_or(vec![None; structure.outputs], |sums| sums.all_r2()))
}

/// The scores of songs that a model has not seen.
#[derive(Debug, Clone)]
pub struct Validated {
    pub blind: ScoreSums,
    /// None for blocks of time, which have no start of their own.
    pub fitted_start: Option<ScoreSums>,
}

pub fn validate_on(model: &Fitted, songs: &[Arc<Recording>]) -> Result<Validated> {
    let blind = simulate(model, songs.iter())?;
    let started = fitted_start::adjust(model, songs.iter().map(|song| &**song).zip(&blind));
    let [blind, fitted_start] =
        [blind, started].map(|all| ScoreSums::new(songs.to_vec(), &all, model.structure.centre));
    Ok(Validated {
        blind,
        fitted_start: Some(fitted_start),
    })
}

/// None for the folds that were trained on.
type ByFold = Arc<[Option<ScoreSums>]>;

/// Cross-validates structures inside a training set, for a learner that chooses among them. Training sets that differ
/// in one fold ask for the same fits, so each fit is scored once on every fold that it left out, and remembered.
pub(super) struct InnerValidation<'a> {
    folded: &'a FoldedData,
    /// By structure and by the folds that it was fitted to; none if it could not be fitted or is unstable.
    scored: Memo<(Arc<Structure>, FoldSet), Option<ByFold>>,
}

impl<'a> InnerValidation<'a> {
    pub fn new(folded: &'a FoldedData) -> Self {
        let bytes = |folds: &Option<ByFold>| {
            folds
                .iter()
                .flat_map(|folds| folds.iter())
                .map(|sums| size_of_val(sums) + sums.as_ref().map_or(0, ScoreSums::bytes))
                .sum()
        };
        Self {
            folded,
            scored: Memo::new(256 * MEGABYTE, bytes),
        }
    }

    /// Of the training folds alone.
    pub fn score(
        &self,
        structure: &Structure,
        training: Training,
        cancel: &Cancel,
    ) -> Option<ScoreSums> {
        let structure = Arc::new(structure.trimmed());
        let learner = LazyCell::new(|| StructureLearner::new(&structure, self.folded, cancel));
        let score_the_rest = |inner: Training| {
            let model = learner
                .as_ref()
                .ok()?
                .fit(inner, cancel)
                .ok()
                .filter(Fitted::is_stable)?;
            let of_fold = |fold: usize| {
                let songs = self.folded.songs(FoldSet::only(fold));
                let simulations: Vec<Curves> =
                    songs.clone().map(|song| model.simulate(song)).collect();
                ScoreSums::new(songs.cloned().collect(), &simulations, structure.centre)
            };
            let folds = 0..self.folded.folds.count();
            Some(
                folds
                    .map(|fold| (!inner.folds().contains(fold)).then(|| of_fold(fold)))
                    .collect(),
            )
        };
        let of_fold = |fold: usize| {
            let inner = training.without(FoldSet::only(fold));
            self.scored
                .get((structure.clone(), inner.folds()), || score_the_rest(inner))?[fold]
                .clone()
        };
        training
            .folds()
            .iter()
            .map(of_fold)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .reduce(ScoreSums::join)
    }

    pub fn fit(
        &self,
        structure: &Structure,
        training: Training,
        cancel: &Cancel,
    ) -> Result<Fitted> {
        let model = StructureLearner::new(structure, self.folded, cancel)?.fit(training, cancel)?;
        model.check_stable().map(|()| model)
    }
}
