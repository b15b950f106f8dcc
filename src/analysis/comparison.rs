//! Several models side by side, with the measures of the thesis's Tables 5.4 to 5.6.

use std::sync::Arc;

use rayon::prelude::*;

use super::modelling::Modelling;
use super::named::NamedModel;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::Recording;
use crate::validate::{Criteria, Evaluation, Residuals, Validated, validate_on};

pub struct Compared {
    pub model: NamedModel,
    pub measures: Result<Measures>,
}

pub struct Measures {
    pub significant_share: Option<f64>,
    pub is_stable: bool,
    pub converged: bool,
    pub scores: Result<Validated>,
    /// On one song only: the widest interval of each output's simulation.
    pub widest_band: Vec<Option<f64>>,
    /// On all songs only: on the rows that all the models share.
    pub criteria: Criteria,
    residuals: Residuals,
}

/// Cross-validates each model; or, given a song, chooses and fits it on the others and validates it on that one.
pub fn compare(
    modelling: &Modelling,
    models: &[NamedModel],
    song: Option<&Arc<Recording>>,
    cancel: &Cancel,
    on_model: impl Fn() + Sync,
) -> Vec<Compared> {
    let others = song.map(|song| modelling.without(song));
    let measure = |model: &mut NamedModel| {
        if let Some(others) = &others {
            *model = others.chosen_again(model, cancel)?;
        }
        let evaluation = others
            .as_ref()
            .unwrap_or(modelling)
            .evaluate(model, cancel, &drop)?;
        Ok(Measures::new(evaluation, song))
    };
    let one = |mut model: NamedModel| Compared {
        measures: measure(&mut model),
        model,
    };
    let mut all: Vec<Compared> = models
        .par_iter()
        .cloned()
        .map(one)
        .inspect(|_| on_model())
        .collect();
    if song.is_none() {
        let skip = all
            .iter()
            .flat_map(|one| &one.measures)
            .map(|measures| measures.residuals.skip)
            .max();
        for measures in all.iter_mut().flat_map(|one| &mut one.measures) {
            measures.criteria = measures.residuals.criteria(skip.unwrap_or(0));
        }
    }
    all
}

impl Measures {
    fn new(evaluation: Evaluation, song: Option<&Arc<Recording>>) -> Self {
        let model = &evaluation.model;
        let scores = match song {
            Some(song) => validate_on(model, std::slice::from_ref(song)),
            None => evaluation.validated(),
        };
        let bands =
            song.and_then(|song| model.band(&song.music, &model.simulate(song), false).ok());
        let widest = |output: usize| {
            bands.as_ref()?[output]
                .iter()
                .map(|row| row.width())
                .reduce(f64::max)
        };
        Self {
            significant_share: model.significant_share(),
            is_stable: model.is_stable(),
            converged: model.converged,
            scores,
            widest_band: (0..model.structure.outputs).map(widest).collect(),
            criteria: Criteria::default(),
            residuals: evaluation.residuals,
        }
    }
}
