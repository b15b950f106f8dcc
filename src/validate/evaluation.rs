//! Everything that is known of one structure on one data set.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::choice::{Choices, Replay};
use super::cross_validate::{CrossValidation, Validated, cross_validate};
use super::fitted_start;
use super::residuals::Residuals;
use super::scores::ScoreSums;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::model::{
    Centre, Column, Fitted, FoldedData, Learner, Source, Structure, StructureLearner,
};
use crate::series::linalg::products;
use crate::series::{Curves, FoldSet, Recording};

/// Inputs that correlate beyond this have standard errors five times those of unrelated ones.
const COLLINEAR: f64 = 0.98;

/// A simulation of every song, and how well it fits.
#[derive(Debug, Clone)]
pub struct Simulated {
    pub curves: Vec<Curves>,
    /// By song, or by block of time.
    pub sums: ScoreSums,
    by_piece: Option<ScoreSums>,
}

impl Simulated {
    pub fn by_song(&self) -> &ScoreSums {
        self.by_piece.as_ref().unwrap_or(&self.sums)
    }
}

#[derive(Debug)]
pub struct Evaluation {
    pub folded: Arc<FoldedData>,
    /// Fitted to all songs.
    pub model: Fitted,
    /// The models behind `held_out`, by fold.
    pub fold_models: Vec<Fitted>,
    /// Blind simulation by a model that never saw the song, or the reason why there is none. For a structure that a
    /// search or a scan chose, that model was also chosen without the song.
    pub held_out: Result<Simulated>,
    /// Held out from the fit but not from any choice, so good only for comparing one structure with the next.
    pub own_sums: Option<ScoreSums>,
    pub choices: Option<Choices>,
    pub training: Result<Simulated>,
    pub residuals: Residuals,
    pub fit_time: Duration,
    pub validation_time: Duration,
}

pub fn evaluate(
    folded: &Arc<FoldedData>,
    structure: &Structure,
    cancel: &Cancel,
) -> Result<Evaluation> {
    let started = Instant::now();
    let learner = StructureLearner::new(structure, folded, cancel)?;
    let ((model, fit_time), validation) = rayon::join(
        || (learner.fit(folded.all(), cancel), started.elapsed()),
        || cross_validate(&learner, folded, cancel),
    );
    let mut model = model?;
    let validation = model.check_stable().and(validation);
    let validation_time = started.elapsed() - fit_time;
    cancel.check()?;

    // A change of ridge moves every coefficient by far more than its standard error, so the jackknife holds it fixed.
    let without_fold = |(fold, known): (usize, &Fitted)| match model.tuned.is_empty() {
        true => Ok(known.theta.clone()),
        false => Ok(learner
            .fit_with(
                folded.all().without(FoldSet::only(fold)),
                &model.tuned,
                cancel,
            )?
            .theta),
    };
    let fold_models = validation
        .as_ref()
        .map_or(&[][..], |validation| &validation.models);
    let jackknife: Vec<Vec<f64>> = fold_models
        .par_iter()
        .enumerate()
        .map(without_fold)
        .collect::<Result<_>>()?;
    let songs = &folded.data.songs;
    let curves: Vec<Curves> = songs.par_iter().map(|song| model.simulate(song)).collect();
    let residuals = Residuals::new(&model, folded.data.clone(), &curves);
    model.settle_uncertainty(&jackknife, &residuals.by_song);
    let training = model.check_stable().map(|()| Simulated {
        sums: ScoreSums::new(songs.clone(), &curves, structure.centre),
        curves,
        by_piece: None,
    });
    let mut evaluation = Evaluation {
        folded: folded.clone(),
        model,
        fold_models: Vec::new(),
        held_out: Err(Error::Cancelled),
        own_sums: None,
        choices: None,
        training,
        residuals,
        fit_time,
        validation_time,
    };
    evaluation.take_held_out(validation);
    if let Some(blocks) = folded.blocks() {
        let validation = evaluation
            .model
            .check_stable()
            .and_then(|()| StructureLearner::new(structure, blocks, cancel))
            .and_then(|learner| cross_validate(&learner, blocks, cancel));
        cancel.check()?;
        evaluation.take_blocks(blocks, validation);
    }
    evaluation.own_sums = evaluation
        .held_out
        .as_ref()
        .ok()
        .map(|simulated| simulated.sums.clone());
    Ok(evaluation)
}

impl Evaluation {
    fn take_held_out(&mut self, validation: Result<CrossValidation>) {
        let songs = &self.folded.data.songs;
        self.fold_models.clear();
        self.held_out = validation.and_then(|CrossValidation { models, curves }| {
            let (curves, training) = (curves?, self.training.as_ref().map_err(Clone::clone)?);
            self.fold_models = models;
            let sums = ScoreSums::new(songs.clone(), &curves, self.model.structure.centre);
            Ok(Simulated {
                sums: sums
                    .cross_validated(&training.sums)
                    .at_level(self.folded.data.level),
                by_piece: None,
                curves,
            })
        });
        self.model.held_out_band = self
            .held_out
            .as_ref()
            .ok()
            .and_then(|held_out| held_out.sums.band(&held_out.curves, self.model.level));
        if let Some(shown) = self.shown().filter(|_| self.model.predictor().is_none()) {
            let mut errors = vec![Vec::new(); self.model.structure.outputs];
            for (song, curves) in songs.iter().zip(&shown.curves) {
                for (all, own) in errors.iter_mut().zip(song.errors(curves)) {
                    all.extend(own);
                }
            }
            self.model.noise = products(&errors) / errors[0].len().max(1) as f64;
        }
    }

    /// The score is then of the `blocks`. They say nothing of other songs, so the band stays as it was.
    fn take_blocks(&mut self, blocks: &FoldedData, validation: Result<CrossValidation>) {
        let (pieces, blocks) = (&self.folded.data.songs, &blocks.data.songs);
        self.fold_models.clear();
        self.held_out = validation
            .and_then(|validation| validation.curves)
            .map(|by_block| {
                let unscored = |song: &Arc<Recording>| {
                    vec![vec![f64::NAN; song.music.rows]; song.outputs.len()]
                };
                let mut curves: Vec<Curves> = pieces.iter().map(unscored).collect();
                for (block, simulated) in blocks.iter().zip(&by_block) {
                    let piece = block.piece.unwrap_or(0);
                    let first = block.music.first_row - pieces[piece].music.first_row;
                    for (output, simulated) in simulated.iter().enumerate() {
                        let shift =
                            block.mean_of(&block.outputs[output]) - block.mean_of(simulated);
                        for row in block.used() {
                            curves[piece][output][first + row] = simulated[row] + shift;
                        }
                    }
                }
                let sums = ScoreSums::new(blocks.clone(), &by_block, Centre::Song)
                    .at_level(self.folded.data.level);
                Simulated {
                    curves,
                    by_piece: Some(sums.by_piece(pieces)),
                    sums,
                }
            });
    }

    pub fn is_blocked(&self) -> bool {
        self.folded.blocks().is_some()
    }

    /// For a structure that came from these `choices`: its held-out simulations become the nested ones.
    pub fn nested(mut self, choices: Result<Choices>, cancel: &Cancel) -> Result<Self> {
        let started = Instant::now();
        let whole = self.folded.clone();
        let folded = whole.validation();
        let replay = |choices| cross_validate(&Replay { choices, folded }, folded, cancel);
        let validation = choices.as_ref().map_err(Clone::clone).and_then(replay);
        cancel.check()?;
        if self.is_blocked() {
            self.take_blocks(folded, validation)
        } else {
            self.take_held_out(validation)
        }
        self.choices = choices.ok();
        self.validation_time += started.elapsed();
        Ok(self)
    }

    /// The held-out simulations where there are any, and otherwise those of the training songs.
    pub fn shown(&self) -> Option<&Simulated> {
        self.held_out.as_ref().or(self.training.as_ref()).ok()
    }

    /// The model behind the [`Self::shown`] simulation of a song.
    pub fn model_for(&self, song: usize) -> &Fitted {
        self.fold_models
            .get(self.folded.folds.of_song[song])
            .unwrap_or(&self.model)
    }

    pub fn held_out_sums(&self) -> Option<&ScoreSums> {
        self.held_out.as_ref().ok().map(|simulated| &simulated.sums)
    }

    pub fn held_out_r2(&self) -> Vec<Option<f64>> {
        self.held_out_sums()
            .map_or(vec![None; self.model.structure.outputs], ScoreSums::all_r2)
    }

    /// Held-out songs, blind and each started from the state that best fits its own ratings.
    pub fn validated(&self) -> Result<Validated> {
        let held_out = self.held_out.as_ref().map_err(Clone::clone)?;
        let songs = &self.folded.data.songs;
        let mut curves = held_out.curves.clone();
        for (model, members) in self.fold_models.iter().zip(&self.folded.folds.members) {
            let blind = members
                .iter()
                .map(|&song| (&*songs[song], &held_out.curves[song]));
            for (&song, adjusted) in members.iter().zip(fitted_start::adjust(model, blind)) {
                curves[song] = adjusted;
            }
        }
        let fitted_start = ScoreSums::new(songs.clone(), &curves, self.model.structure.centre);
        Ok(Validated {
            blind: held_out.sums.clone(),
            fitted_start: (!self.is_blocked()).then_some(fitted_start),
        })
    }

    pub fn no_inputs(&self) -> Option<ScoreSums> {
        let folded = self.folded.validation();
        (folded.folds.count() > 1)
            .then(|| ScoreSums::without_inputs(folded, self.model.structure.centre))
    }

    /// The rows that the estimate used.
    pub fn samples(&self) -> usize {
        self.folded.data.rows_after(self.model.skip())
    }

    /// The inputs that are constant, or that repeat the inputs before them, so that a coefficient of theirs was left at 0.
    pub fn redundant_inputs(&self) -> Vec<String> {
        let (model, terms) = (&self.model, self.model.terms(&self.folded.data.outputs));
        let is_redundant = |input: usize| {
            model.scaling.input_sds[input] == 0.0
                || model
                    .undetermined
                    .iter()
                    .any(|&i| terms[i].input == Some(input))
        };
        let inputs = model.structure.inputs.iter().enumerate();
        inputs
            .filter(|(input, _)| is_redundant(*input))
            .map(|(_, input)| input.name.clone())
            .collect()
    }

    /// Pairs of inputs that nearly coincide, with their r. Neither's coefficient means much alone.
    pub fn collinear_inputs(&self, cancel: &Cancel) -> Result<Vec<([String; 2], f64)>> {
        let Structure { inputs, centre, .. } = &*self.model.structure;
        let sources = Source::resolve(inputs, &self.folded.data.columns())?;
        let columns: Vec<Column> = sources
            .into_iter()
            .map(|source| Column::Input { source, lag: 0 })
            .collect();
        let mut pairs = Vec::new();
        if columns.len() > 1 && !self.model.structure.is_reduced() {
            let gram = self
                .folded
                .preparation()
                .gram(&columns, *centre, 0, cancel)?
                .of(self.folded.all());
            for (a, b) in (0..columns.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
                let r = gram.at(a, b) / (gram.at(a, a).sqrt() * gram.at(b, b).sqrt());
                if r.abs() > COLLINEAR {
                    pairs.push(([a, b].map(|input| inputs[input].name.clone()), r));
                }
            }
        }
        Ok(pairs)
    }
}
