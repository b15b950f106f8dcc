//! Several structures side by side, with the measures of the thesis's Tables 5.4 to 5.6.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Tallies, evaluate, validate_on};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Bench, Fitted, Structure};
use crate::series::Recording;

#[derive(Debug, Clone)]
pub struct Compared {
    pub significant_share: Option<f64>,
    pub is_stable: bool,
    pub converged: bool,
    /// Blind, and with a fitted start; or why there are none.
    pub tallies: Result<[Tallies; 2]>,
    /// On one song only: the widest 98% interval of each output's simulation.
    pub widest_band: Vec<Option<f64>>,
    /// On all songs only: the FPE on the rows that all the models share.
    pub fpe: Option<f64>,
}

impl Compared {
    fn of(model: &Fitted, tallies: Result<[Tallies; 2]>) -> Self {
        let widest_band = vec![None; model.structure.outputs()];
        Self {
            significant_share: model.significant_share(),
            is_stable: model.is_stable(),
            converged: model.converged,
            tallies,
            widest_band,
            fpe: None,
        }
    }
}

/// Cross-validates on `bench`; or, given a song that is not in it, fits to all of `bench` and validates on that song.
pub fn compare(
    bench: &Arc<Bench>,
    structures: &[Structure],
    song: Option<&Arc<Recording>>,
    cancel: &Cancel,
    on_model: impl Fn() + Sync,
) -> Vec<Result<Compared>> {
    let skip = structures.iter().map(Structure::skip).max().unwrap_or(0);
    let on_all = |structure: &Structure| {
        let evaluation = evaluate(bench, structure, cancel)?;
        let tallies = evaluation.held_out.clone().and_then(|blind| Ok([blind.tallies, evaluation.fitted_start()?]));
        Ok(Compared { fpe: evaluation.fpe(skip), ..Compared::of(&evaluation.model, tallies) })
    };
    let on_one = |structure: &Structure, song: &Arc<Recording>| {
        let model = evaluate(bench, structure, cancel)?.model;
        let mut compared = Compared::of(&model, validate_on(&model, std::slice::from_ref(song)));
        if let Ok(bands) = model.band(song, &model.simulate(song), false) {
            compared.widest_band =
                bands.iter().map(|band| band.iter().map(|row| row.width()).reduce(f64::max)).collect();
        }
        Ok(compared)
    };
    let one = |structure| song.map_or_else(|| on_all(structure), |song| on_one(structure, song));
    structures.par_iter().map(one).inspect(|_| on_model()).collect()
}
