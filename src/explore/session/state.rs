//! The structure being edited, its newest evaluation, and all that is known beside them.

use std::sync::Arc;

use crate::analysis::{Modelling, NamedModel, Tried};
use crate::error::{Error, Result};
use crate::explore::analyses::Analyses;
use crate::explore::autosave::Autosave;
use crate::explore::board::Board;
use crate::explore::hints::Hints;
use crate::explore::history::History;
use crate::explore::jobs::{Job, Worker};
use crate::explore::outcome::Outcome;
use crate::explore::regressor::Regressor;
use crate::explore::{Priority, Workers};
use crate::model::Fitted;
use crate::store::Cache;
use crate::study::{Selection, Study};
use crate::validate::Evaluation;

/// All that undo takes back.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    /// Its name is what saving calls it. It lists every one of the study's inputs, on or off, in the study's order.
    pub model: NamedModel,
    pub selection: Selection,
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
    /// The draft fitted to a few songs, while a slow `fit` runs.
    pub provisional: Option<Fitted>,
    /// Why the draft has no result.
    pub failure: Option<Error>,
    pub fit: Job,
    pub hints: Hints,
    pub board: Board,
    /// The outcome's place on the board.
    pub on_board: Option<usize>,
    pub tried: Tried,
    pub analyses: Analyses,
    pub regressor: Regressor,
    pub notices: Vec<String>,
    /// The newest thing to tell the user.
    pub message: Option<Message>,
    /// For work that the screen starts, such as writing a report.
    pub export_job: Job,
    pub modelling: Option<Arc<Modelling>>,
    pub cache: Cache,
    pub(super) history: History<Draft>,
    pub(super) loading: Job,
    pub(super) songs_waiting: usize,
    pub(super) autosave: Option<Autosave>,
    pub(super) workers: Arc<Workers<Self>>,
}

impl Session {
    /// Whether any result is still to come.
    #[cfg(feature = "internals")]
    pub fn is_busy(&self) -> bool {
        let Analyses {
            listeners_job,
            steps_job,
            effects,
            diagnosis_job,
            scan,
            search,
            comparison,
            ..
        } = &self.analyses;
        let own = [
            &self.fit,
            &self.loading,
            &self.hints.job,
            &self.regressor.job,
            &self.export_job,
        ];
        let of_analyses = [
            listeners_job,
            steps_job,
            diagnosis_job,
            &effects.job,
            &self.analyses.music.job,
            &self.analyses.together.job,
            &scan.job,
            &search.job,
            &comparison.job,
        ];
        own.into_iter().chain(of_analyses).any(Job::is_running)
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.message = Some(Message {
            text: text.into(),
            is_problem: false,
        });
    }

    pub fn complain(&mut self, problem: impl ToString) {
        self.message = Some(Message {
            text: problem.to_string(),
            is_problem: true,
        });
    }

    pub fn conclude(&mut self, result: Result<String>) {
        match result {
            Ok(text) => self.tell(text),
            Err(error) => self.complain(error),
        }
    }

    pub fn evaluation(&self) -> Option<&Evaluation> {
        self.outcome.as_ref().map(|outcome| &outcome.evaluation)
    }

    pub fn songs_waiting(&self) -> usize {
        self.songs_waiting
    }

    /// The data set, once all songs are in it.
    pub fn whole_data(&self) -> Result<Arc<Modelling>> {
        let waiting = || {
            self.failure
                .clone()
                .unwrap_or_else(|| Error::new("the songs are still being measured"))
        };
        self.modelling
            .clone()
            .filter(|_| self.songs_waiting == 0)
            .ok_or_else(waiting)
    }

    /// The outcome, unless it is stale or of only some songs.
    pub fn settled_outcome(&self) -> Result<Arc<Outcome>> {
        let outcome = self
            .outcome
            .clone()
            .filter(|_| !self.fit.is_running() && self.songs_waiting == 0);
        outcome.ok_or_else(|| Error::new("the model has not been fitted to all songs yet"))
    }

    /// As [`Workers::start`].
    pub fn start<T: Send + 'static>(
        &mut self,
        job: fn(&mut Self) -> &mut Job,
        priority: Priority,
        work: impl FnOnce(&Worker<Self>) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Self, Result<T>) + Send + 'static,
    ) {
        self.workers
            .clone()
            .start(self, job, priority, work, finish);
    }

    /// The place in the study, and the time, of the worst-fitted song's largest error. With `after`, of the next worst.
    pub fn worst_moment(&self, after: Option<usize>) -> Option<(usize, f64)> {
        let outcome = self.outcome.as_ref()?;
        let (data, curves) = (
            &outcome.evaluation.folded.data,
            &outcome.evaluation.held_out.as_ref().ok()?.curves,
        );
        let misfits = outcome
            .evaluation
            .held_out
            .as_ref()
            .ok()?
            .by_song()
            .song_misfits();
        let mut order: Vec<usize> = (0..data.songs.len()).collect();
        order.sort_by(|&a, &b| misfits[b].total_cmp(&misfits[a]));
        let rank = order
            .iter()
            .position(|&song| self.study.song_index(&data.songs[song].name) == after);
        let index = order[rank.map_or(0, |rank| (rank + 1) % order.len())];
        let song = &data.songs[index];
        let miss = |row: usize| {
            (0..data.outputs.len())
                .map(|o| {
                    ((song.outputs[o][row] - curves[index][o][row])
                        / outcome.scores[o].0.rmse.unwrap_or(1.0))
                    .powi(2)
                })
                .sum::<f64>()
        };
        let row = song
            .used()
            .filter(|&row| miss(row).is_finite())
            .max_by(|&a, &b| miss(a).total_cmp(&miss(b)))?;
        Some((
            self.study.song_index(&song.name)?,
            song.music.time(row, data.rate),
        ))
    }
}
