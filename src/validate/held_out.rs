//! Cross-validation: each fold's songs are simulated blind by a model that never saw them.

use rayon::prelude::*;

use super::Tallies;
use crate::cancel::Cancel;
use crate::error::{Error, Result, fail};
use crate::model::{Bench, Curves, Estimator, Family, Fitted, Structure};
use crate::series::{FoldSet, Recording};

pub(super) fn check_stable(model: &Fitted, whose: &str) -> Result<()> {
    if !model.is_stable() {
        fail!(
            "{whose} is unstable: it has a pole of modulus {:.4}",
            model.poles().first().map_or(f64::INFINITY, |pole| pole.norm())
        );
    }
    Ok(())
}

/// Simulates `songs`, unless the model is unstable.
fn simulate<'a>(model: &Fitted, songs: impl Iterator<Item = &'a Recording>, whose: &str) -> Result<Vec<Curves>> {
    check_stable(model, whose)?;
    Ok(songs.map(|song| model.simulate(song)).collect())
}

/// The model of `training`, and its simulations of one other fold.
pub(super) fn hold_out(estimator: &Estimator, training: FoldSet, fold: usize) -> Result<(Fitted, Vec<Curves>)> {
    let model = estimator.fit(training).map_err(|error| match error {
        Error::Message(cause) => Error::new(format!("without fold {}, {cause}", fold + 1)),
        Error::Cancelled => error,
    })?;
    let simulations =
        simulate(&model, estimator.bench.songs(FoldSet::only(fold)), &format!("the model without fold {}", fold + 1))?;
    Ok((model, simulations))
}

pub(super) fn tally(bench: &Bench, fold: usize, model: &Fitted, simulations: &[Curves]) -> Tallies {
    let songs = bench.folds.members[fold].iter().map(|&song| bench.data.songs[song].clone()).collect();
    Tallies::new(songs, simulations, model.structure.centre)
}

/// Each fold's model, and each song's simulation.
pub(super) fn cross_validate(estimator: &Estimator) -> Result<(Vec<Fitted>, Vec<Curves>)> {
    let folds = &estimator.bench.folds;
    if folds.count() < 2 {
        fail!("one song, or one group of songs, leaves nothing to hold out");
    }
    let by_fold: Vec<_> = (0..folds.count())
        .into_par_iter()
        .map(|fold| hold_out(estimator, folds.all().without(FoldSet::only(fold)), fold))
        .collect();
    let mut models = Vec::new();
    let mut simulations = vec![Curves::new(); folds.of_song.len()];
    for (result, members) in by_fold.into_iter().zip(&folds.members) {
        let (model, curves) = result?;
        members.iter().zip(curves).for_each(|(&song, curves)| simulations[song] = curves);
        models.push(model);
    }
    Ok((models, simulations))
}

/// Only the headline score, by output. It is what [`super::evaluate`] would give, or none where that gives a reason.
pub fn held_out_r2(bench: &Bench, structure: &Structure, cancel: &Cancel) -> Result<Vec<Option<f64>>> {
    let score = || -> Result<Tallies> {
        let estimator = Estimator::new(bench, structure, cancel)?;
        if structure.family != Family::Lags {
            check_stable(&estimator.fit(bench.folds.all())?, "the model")?;
        }
        Ok(Tallies::new(bench.data.songs.clone(), &cross_validate(&estimator)?.1, structure.centre))
    };
    let tallies = score();
    cancel.check()?;
    Ok(tallies.map_or(vec![None; bench.data.outputs.len()], |tallies| tallies.all_r2()))
}

/// The blind and the fitted-start tallies of songs that `model` has not seen.
pub fn validate_on(model: &Fitted, songs: &[std::sync::Arc<Recording>]) -> Result<[Tallies; 2]> {
    let blind = simulate(model, songs.iter().map(|song| &**song), "the model")?;
    let started = super::fitted_start::adjust(model, songs.iter().map(|song| &**song).zip(&blind));
    Ok([blind, started].map(|simulations| Tallies::new(songs.to_vec(), &simulations, model.structure.centre)))
}
