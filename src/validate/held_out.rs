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

fn fit_without(estimator: &Estimator, training: FoldSet, fold: usize) -> Result<Fitted> {
    estimator.fit(training).map_err(|error| match error {
        Error::Cancelled => error,
        cause => Error::new(format!("without fold {}, {cause}", fold + 1)),
    })
}

fn simulate_fold(bench: &Bench, model: &Fitted, fold: usize) -> Result<Vec<Curves>> {
    simulate(model, bench.songs(FoldSet::only(fold)), &format!("the model without fold {}", fold + 1))
}

/// The model of `training`, and its simulations of one other fold.
pub(super) fn hold_out(estimator: &Estimator, training: FoldSet, fold: usize) -> Result<(Fitted, Vec<Curves>)> {
    let model = fit_without(estimator, training, fold)?;
    let simulations = simulate_fold(estimator.bench, &model, fold)?;
    Ok((model, simulations))
}

pub(super) fn tally(bench: &Bench, fold: usize, model: &Fitted, simulations: &[Curves]) -> Tallies {
    let songs = bench.folds.members[fold].iter().map(|&song| bench.data.songs[song].clone()).collect();
    Tallies::new(songs, simulations, model.structure.centre)
}

/// The model without each fold.
pub(super) fn fit_folds(estimator: &Estimator) -> Result<Vec<Fitted>> {
    let folds = &estimator.bench.folds;
    if folds.count() < 2 {
        fail!("one song, or one group of songs, leaves nothing to hold out");
    }
    let fit = |fold| fit_without(estimator, folds.all().without(FoldSet::only(fold)), fold);
    // Collected in two steps, so that the failure reported is the first fold's and not the quickest's.
    (0..folds.count()).into_par_iter().map(fit).collect::<Vec<_>>().into_iter().collect()
}

/// Each song's simulation by the model without its fold.
pub(super) fn simulate_folds(bench: &Bench, models: &[Fitted]) -> Result<Vec<Curves>> {
    let by_fold: Vec<_> =
        models.par_iter().enumerate().map(|(fold, model)| simulate_fold(bench, model, fold)).collect();
    let mut simulations = vec![Curves::new(); bench.data.songs.len()];
    for (curves, members) in by_fold.into_iter().zip(&bench.folds.members) {
        members.iter().zip(curves?).for_each(|(&song, curves)| simulations[song] = curves);
    }
    Ok(simulations)
}

/// Only the headline score, by output. It is what [`super::evaluate`] would give, or none where that gives a reason.
pub fn held_out_r2(bench: &Bench, structure: &Structure, cancel: &Cancel) -> Result<Vec<Option<f64>>> {
    let score = || -> Result<Tallies> {
        let estimator = Estimator::new(bench, structure, cancel)?;
        if structure.family != Family::Lags {
            check_stable(&estimator.fit(bench.folds.all())?, "the model")?;
        }
        Ok(Tallies::new(bench.data.songs.clone(), &simulate_folds(bench, &fit_folds(&estimator)?)?, structure.centre))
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
