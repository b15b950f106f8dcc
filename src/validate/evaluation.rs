//! Everything that is known of one structure on one data set.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::held_out::{check_stable, fit_folds, simulate_folds};
use super::{Tallies, fitted_start};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Bench, Curves, Estimator, Family, Fitted, Structure};
use crate::series::Recording;
use crate::series::linalg::{Matrix, add_products, products};
use crate::series::stats::finite;

/// A simulation of every song, and how well it fits.
#[derive(Debug, Clone)]
pub struct Simulated {
    pub curves: Vec<Curves>,
    pub tallies: Tallies,
}

#[derive(Debug)]
pub struct Evaluation {
    pub bench: Arc<Bench>,
    /// Fitted to all songs.
    pub model: Fitted,
    /// The model without each fold; none unless all were stable.
    pub fold_models: Vec<Fitted>,
    /// Blind simulation by the model that never saw the song, or the reason why there is none.
    pub held_out: Result<Simulated>,
    pub training: Result<Simulated>,
    /// One-step errors of the model of all songs.
    pub residuals: Vec<Curves>,
    pub fit_time: Duration,
    pub validation_time: Duration,
}

pub fn evaluate(bench: &Arc<Bench>, structure: &Structure, cancel: &Cancel) -> Result<Evaluation> {
    let started = Instant::now();
    let estimator = Estimator::new(bench, structure, cancel)?;
    let mut model = estimator.fit_all()?;
    let fit_time = started.elapsed();
    let songs = &bench.data.songs;
    let stable = check_stable(&model, "the model");
    let folds = stable.clone().and_then(|_| fit_folds(&estimator));
    let validated = folds.as_ref().map_err(Clone::clone).and_then(|models| simulate_folds(bench, models));
    let validation_time = started.elapsed() - fit_time;
    cancel.check()?;

    let scored =
        |curves: Vec<Curves>| Simulated { tallies: Tallies::new(songs.clone(), &curves, structure.centre), curves };
    let training = stable.map(|_| scored(songs.par_iter().map(|song| model.simulate(song)).collect()));
    let held_out = validated.map(scored).and_then(|Simulated { curves, tallies }| {
        Ok(Simulated { curves, tallies: tallies.cross_validated(&training.as_ref().map_err(Clone::clone)?.tallies) })
    });
    let mut fold_models = folds.unwrap_or_default();
    let residuals: Vec<Curves> = songs.par_iter().map(|song| model.residuals(song)).collect();
    model.settle_uncertainty(&estimator.jackknife_fits(&model, &fold_models)?, &residuals);
    match &held_out {
        Ok(simulated) => model.held_out_band = simulated.tallies.band(&simulated.curves),
        Err(_) => fold_models.clear(),
    }
    if let (Family::Lags, Ok(simulated)) = (structure.family, held_out.as_ref().or(training.as_ref())) {
        model.noise = error_covariance(songs, &simulated.curves);
    }
    Ok(Evaluation {
        bench: bench.clone(),
        model,
        fold_models,
        held_out,
        training,
        residuals,
        fit_time,
        validation_time,
    })
}

fn error_covariance(songs: &[Arc<Recording>], simulations: &[Curves]) -> Matrix {
    let errors = |output: usize| {
        let songs = songs.iter().zip(simulations);
        songs
            .flat_map(|(song, curves)| song.used().map(move |row| song.outputs[output][row] - curves[output][row]))
            .collect()
    };
    let errors: Vec<Vec<f64>> = (0..simulations[0].len()).map(errors).collect();
    products(&errors) / errors[0].len().max(1) as f64
}

impl Evaluation {
    /// The held-out simulations where there are any, and otherwise those of the training songs.
    pub fn shown(&self) -> Option<&Simulated> {
        self.held_out.as_ref().or(self.training.as_ref()).ok()
    }

    /// The model behind the [`Self::shown`] simulation of a song.
    pub fn model_for(&self, song: usize) -> &Fitted {
        self.fold_models.get(self.bench.folds.of_song[song]).unwrap_or(&self.model)
    }

    pub fn held_out_r2(&self) -> Vec<Option<f64>> {
        self.held_out.as_ref().map_or(vec![None; self.bench.data.outputs.len()], |simulated| simulated.tallies.all_r2())
    }

    /// Held-out songs, each started from the state that best fits its own ratings.
    pub fn fitted_start(&self) -> Result<Tallies> {
        let held_out = self.held_out.as_ref().map_err(Clone::clone)?;
        let songs = &self.bench.data.songs;
        let mut curves = held_out.curves.clone();
        for (model, members) in self.fold_models.iter().zip(&self.bench.folds.members) {
            let adjusted =
                fitted_start::adjust(model, members.iter().map(|&song| (&*songs[song], &held_out.curves[song])));
            members.iter().zip(adjusted).for_each(|(&song, adjusted)| curves[song] = adjusted);
        }
        Ok(Tallies::new(songs.clone(), &curves, self.model.structure.centre))
    }

    pub fn no_inputs(&self) -> Option<Tallies> {
        (self.bench.folds.count() > 1).then(|| Tallies::without_inputs(&self.bench, self.model.structure.centre))
    }

    /// The rows that the estimate used.
    pub fn samples(&self) -> usize {
        self.bench.data.rows_after(self.model.skip())
    }

    /// Akaike's final prediction error, (N + d)/(N − d) · det Λ, leaving out at least `skip` rows of each segment.
    /// Models are comparable on the same rows only, which the largest of their skips gives.
    pub fn fpe(&self, skip: usize) -> Option<f64> {
        let (skip, outputs) = (skip.max(self.model.skip()), self.bench.data.outputs.len());
        let mut squares = Matrix::zeros(outputs, outputs);
        for (song, residuals) in self.bench.data.songs.iter().zip(&self.residuals) {
            for rows in song.segments_after(skip) {
                add_products(
                    &mut squares,
                    &residuals.iter().map(|column| &column[rows.clone()]).collect::<Vec<_>>(),
                    0,
                );
            }
        }
        squares.fill_lower_triangle_with_upper_triangle();
        let (rows, parameters) = (self.bench.data.rows_after(skip) as f64, self.model.theta.len() as f64);
        finite((rows + parameters) / (rows - parameters) * (squares / (rows - parameters)).determinant().max(0.0))
            .filter(|_| rows > parameters)
    }

    /// The inputs that are constant, or that repeat the inputs before them, so that a coefficient of theirs was left at 0.
    pub fn redundant_inputs(&self) -> Vec<String> {
        let model = &self.model;
        let mut is_redundant: Vec<bool> = model.scaling.input_sds.iter().map(|&sd| sd == 0.0).collect();
        let terms = model.terms(&self.bench.data.outputs);
        for input in model.undetermined.iter().filter_map(|&index| terms[index].input) {
            is_redundant[input] = true;
        }
        model
            .structure
            .inputs
            .iter()
            .zip(is_redundant)
            .filter(|(_, is)| *is)
            .map(|(input, _)| input.name.clone())
            .collect()
    }

    /// Pairs of inputs that nearly coincide, so that neither's coefficient means much alone.
    pub fn collinear_inputs(&self, cancel: &Cancel) -> Result<Vec<(String, String, f64)>> {
        let structure = &self.model.structure;
        let sources = crate::model::Source::resolve(structure, &self.bench.data.inputs)?;
        let columns: Vec<_> =
            sources.into_iter().map(|source| crate::model::Column::Input { source, lag: 0 }).collect();
        if columns.len() < 2 {
            return Ok(Vec::new());
        }
        let products = crate::model::Moments::new(&self.bench, &columns, structure.centre, 0, cancel)?
            .over(&self.bench, self.bench.folds.all());
        let pairs = (0..columns.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let named =
            pairs.map(|(a, b)| (a, b, products.at(a, b) / (products.at(a, a).sqrt() * products.at(b, b).sqrt())));
        Ok(named
            .filter(|pair| pair.2.abs() > 0.98)
            .map(|(a, b, r)| (structure.inputs[a].name.clone(), structure.inputs[b].name.clone(), r))
            .collect())
    }
}
