//! Everything that is known of one structure on one data set.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::held_out::{check_stable, cross_validate};
use super::{Tallies, fitted_start};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Bench, Curves, Estimator, Family, Fitted, Structure};
use crate::series::linalg::{Matrix, add_products};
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
    let validated = stable.clone().and_then(|_| cross_validate(&estimator));
    let validation_time = started.elapsed() - fit_time;
    cancel.check()?;

    let scored =
        |curves: Vec<Curves>| Simulated { tallies: Tallies::new(songs.clone(), &curves, structure.centre), curves };
    let training = stable.map(|_| scored(songs.par_iter().map(|song| model.simulate(song)).collect()));
    let (fold_models, held_out) = match validated {
        Ok((models, curves)) => (models, Ok(scored(curves))),
        Err(reason) => (Vec::new(), Err(reason)),
    };
    if let Ok(simulated) = held_out.as_ref().or(training.as_ref()) {
        estimator.add_uncertainty_from_folds(&mut model, &fold_models, &simulated.curves);
    }
    let residuals = songs.par_iter().map(|song| model.residuals(song)).collect();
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
        if model.structure.family != Family::Lags {
            for (term, deviation) in model.terms(&self.bench.data.outputs).iter().zip(model.deviations()) {
                term.input.into_iter().for_each(|input| is_redundant[input] |= deviation.is_none());
            }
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
