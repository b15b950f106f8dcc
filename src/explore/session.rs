//! One open workspace: the structure being edited, and its newest evaluation.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::history::History;
use super::loading::Loading;
use super::stash::Stash;
use super::{Board, Entry, Hints, Inquiries, Job, Priority, Regressor, Update, Workers};
use crate::error::{Error, Result};
use crate::model::{Bench, Edit, Family, Input, Link, Structure};
use crate::validate::{Evaluation, Interval, Score, evaluate};
use crate::workspace::{Cache, ModelSpec, Selection, Study};

/// All that undo takes back.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    /// What saving calls it in the workspace.
    pub name: String,
    /// It lists every one of the study's inputs, on or off, in the study's order.
    pub structure: Structure,
    pub selection: Selection,
}

/// An evaluation with the figures that are drawn from it.
#[derive(Debug)]
pub struct Outcome {
    pub evaluation: Arc<Evaluation>,
    /// Held out, by output.
    pub scores: Vec<(Score, Option<Interval>)>,
    pub no_inputs: Vec<Option<f64>>,
    /// Held out, by output and song of the data set.
    pub song_r2: Vec<Vec<Option<f64>>>,
    pub fpe: Option<f64>,
    /// Since the structure before, where both scored the same thing.
    pub r2_changes: Vec<Option<f64>>,
    /// Over that of the structure before, on common rows.
    pub fpe_ratio: Option<f64>,
    pub time: Duration,
}

impl Outcome {
    fn new(evaluation: Evaluation, before: Option<&Evaluation>, started: Instant) -> Self {
        let outputs = 0..evaluation.bench.data.outputs.len();
        let held_out = evaluation.held_out.as_ref().ok().map(|simulated| &simulated.tallies);
        let before = before.filter(|before| Arc::ptr_eq(&before.bench, &evaluation.bench));
        let change = |output| Some(held_out?.gain_over(&before?.held_out.as_ref().ok()?.tallies, output)?.0);
        let common =
            |before: &Evaluation| Some(evaluation.fpe(before.model.skip())? / before.fpe(evaluation.model.skip())?);
        Self {
            scores: outputs
                .clone()
                .map(|output| {
                    held_out.map(|tallies| (tallies.score(output), tallies.interval(output).ok())).unwrap_or_default()
                })
                .collect(),
            no_inputs: evaluation.no_inputs().map(|tallies| tallies.all_r2()).unwrap_or(vec![None; outputs.len()]),
            song_r2: outputs
                .clone()
                .map(|output| held_out.map(|tallies| tallies.song_r2(output)).unwrap_or_default())
                .collect(),
            fpe: evaluation.fpe(0),
            r2_changes: outputs.map(change).collect(),
            fpe_ratio: before.and_then(common).filter(|ratio| ratio.is_finite()),
            time: started.elapsed(),
            evaluation: evaluation.into(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub text: String,
    pub is_problem: bool,
}

pub struct Session {
    pub study: Study,
    /// Of the study, once all its songs are in.
    pub data_digest: Option<String>,
    pub draft: Draft,
    /// The last result, which is stale while `fit` runs.
    pub outcome: Option<Arc<Outcome>>,
    /// Why the draft has no result.
    pub failure: Option<Error>,
    pub fit: Job,
    pub hints: Hints,
    pub board: Board,
    /// The outcome's place on the board.
    pub on_board: Option<usize>,
    pub inquiries: Inquiries,
    pub regressor: Regressor,
    pub notices: Vec<String>,
    /// The newest thing to tell the user.
    pub message: Option<Message>,
    /// For work that the screen starts, such as writing a report.
    pub errand: Job,
    pub(super) bench: Option<Arc<Bench>>,
    pub(super) history: History<Draft>,
    pub(super) loading: Loading,
    pub(super) stash: Option<Stash>,
    pub(super) workers: Workers,
}

impl Session {
    /// Begins to measure the songs. With a `state` folder, the board and unsaved edits come back from it and are kept in it.
    pub fn open(
        study: Study,
        model: Option<&str>,
        cache: Cache,
        state: Option<&Path>,
        workers: Workers,
    ) -> Result<Self> {
        let (name, saved) = study.workspace.model(model, &study.outputs)?;
        let can_model = !study.inputs.is_empty() && !study.outputs.is_empty() && !study.is_static;
        let structure = if can_model {
            study.structure(&name, &saved)?
        } else {
            Structure::new(Family::Lags, &[""; 0], study.outputs.len().max(1))
        };
        let mut session = Self {
            draft: Draft { name, structure: widened(&structure, &study.inputs), selection: Selection::default() },
            notices: study.notices(),
            study,
            data_digest: None,
            workers,
            outcome: None,
            failure: None,
            fit: Job::default(),
            hints: Hints::default(),
            board: Board::default(),
            on_board: None,
            inquiries: Inquiries::default(),
            regressor: Regressor::default(),
            message: None,
            errand: Job::default(),
            bench: None,
            history: History::default(),
            loading: Loading::default(),
            stash: None,
        };
        state.into_iter().for_each(|folder| session.recover(folder, model.is_some()));
        session.load(cache);
        Ok(session)
    }

    /// Whether the update was still wanted.
    pub fn receive(&mut self, update: Update) -> bool {
        update.apply(self)
    }

    /// Whether any result is still to come.
    pub fn is_busy(&self) -> bool {
        [&self.fit, &self.loading.job, &self.hints.job, &self.regressor.job, &self.errand]
            .iter()
            .any(|job| job.is_running())
            || self.inquiries.is_busy()
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.message = Some(Message { text: text.into(), is_problem: false });
    }

    pub fn complain(&mut self, problem: impl ToString) {
        self.message = Some(Message { text: problem.to_string(), is_problem: true });
    }

    pub fn conclude(&mut self, result: Result<String>) {
        match result {
            Ok(text) => self.tell(text),
            Err(error) => self.complain(error),
        }
    }

    pub fn evaluation(&self) -> Option<&Evaluation> {
        self.outcome.as_ref().map(|outcome| &*outcome.evaluation)
    }

    pub fn edit(&mut self, edit: Edit) {
        if let Some(structure) = self.draft.structure.edited(edit) {
            self.adopt(&structure);
        }
    }

    /// Takes up a structure as one edit.
    pub fn adopt(&mut self, structure: &Structure) {
        self.adopt_as(self.draft.name.clone(), structure);
    }

    /// Turns to another model as one edit, so that undo brings back the name along with the structure.
    pub(super) fn adopt_as(&mut self, name: String, structure: &Structure) {
        let structure = widened(structure, &self.study.inputs);
        self.change(Draft { name, structure, selection: self.draft.selection.clone() });
    }

    /// Takes up what a search or a scan chose under a new name, so that saving it replaces no model.
    pub fn adopt_new(&mut self, stem: &str, structure: &Structure) {
        self.adopt_as(self.study.workspace.unused_name(stem), structure);
    }

    pub fn select(&mut self, change: impl FnOnce(&mut Selection)) {
        let mut draft = self.draft.clone();
        change(&mut draft.selection);
        self.change(draft);
    }

    pub(super) fn change(&mut self, draft: Draft) {
        if draft != self.draft {
            self.history.record(std::mem::replace(&mut self.draft, draft));
            self.follow_draft();
        }
    }

    /// Undoes, or redoes.
    pub fn travel(&mut self, is_back: bool) {
        if self.history.travel(&mut self.draft, is_back) {
            self.draft.structure = widened(&self.draft.structure, &self.study.inputs);
            self.follow_draft();
        } else {
            self.tell(if is_back { "nothing to undo" } else { "nothing to redo" });
        }
    }

    fn follow_draft(&mut self) {
        if self.draft.selection == self.study.selection {
            self.refit();
        } else {
            self.study.select(self.draft.selection.clone());
            self.reassemble();
        }
        self.keep();
    }

    pub(super) fn refit(&mut self) {
        self.hints.clear();
        let Some(bench) = self.bench.clone() else { return self.fit.stop() };
        let (structure, before, started) = (self.draft.structure.clone(), self.outcome.clone(), Instant::now());
        self.start(
            |session| &mut session.fit,
            Priority::Refit,
            move |worker| {
                Ok(Outcome::new(
                    evaluate(&bench, &structure, &worker.cancel)?,
                    before.as_ref().map(|before| &*before.evaluation),
                    started,
                ))
            },
            Self::take_outcome,
        );
    }

    fn take_outcome(&mut self, result: Result<Outcome>) {
        (self.failure, self.outcome, self.on_board) = (result.as_ref().err().cloned(), result.ok().map(Arc::new), None);
        let Some(outcome) = self.outcome.clone().filter(|_| self.songs_waiting() == 0) else { return };
        let place = self.board.place(&Entry::new(ModelSpec::of(&self.draft.structure), self.draft.selection.clone()));
        let entry = self.board.entry_mut(place);
        entry.parameters = outcome.evaluation.model.theta.len();
        entry.set_scores(outcome.evaluation.held_out_r2(), self.data_digest.as_ref());
        self.on_board = Some(place);
        self.keep();
        self.follow_outcome();
        self.start_hints();
    }

    /// The place in the study, and the time, of the worst-fitted song's largest error. With `after`, of the next worst.
    pub fn worst_moment(&self, after: Option<usize>) -> Option<(usize, f64)> {
        let outcome = self.outcome.as_ref()?;
        let (data, curves) = (&outcome.evaluation.bench.data, &outcome.evaluation.held_out.as_ref().ok()?.curves);
        let misfits = outcome.evaluation.held_out.as_ref().ok()?.tallies.song_misfits();
        let mut order: Vec<usize> = (0..data.songs.len()).collect();
        order.sort_by(|&a, &b| misfits[b].total_cmp(&misfits[a]));
        let rank = order.iter().position(|&song| self.study.song_index(&data.songs[song].name) == after);
        let index = order[rank.map_or(0, |rank| (rank + 1) % order.len())];
        let song = &data.songs[index];
        let miss = |row: usize| {
            (0..data.outputs.len())
                .map(|o| {
                    ((song.outputs[o][row] - curves[index][o][row]) / outcome.scores[o].0.rmse.unwrap_or(1.0)).powi(2)
                })
                .sum::<f64>()
        };
        let row = song.used().max_by(|&a, &b| miss(a).total_cmp(&miss(b)))?;
        Some((self.study.song_index(&song.name)?, song.time(row, data.rate)))
    }
}

/// The structure with an entry for each of `inputs`, in their order; those that it did not have are off.
pub(super) fn widened(structure: &Structure, inputs: &[String]) -> Structure {
    let links = vec![Link { on: false, ..structure.family.default_link() }; structure.outputs()];
    let off = |name: &String| Input { name: name.clone(), transform: Default::default(), links: links.clone() };
    let own: std::collections::HashMap<&String, &Input> =
        structure.inputs.iter().map(|input| (&input.name, input)).collect();
    Structure {
        inputs: inputs.iter().map(|name| own.get(name).map_or_else(|| off(name), |&input| input.clone())).collect(),
        ..structure.clone()
    }
}
