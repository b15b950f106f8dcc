//! Opens a session: measures the songs in the background, and refits as they arrive.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::state::{Draft, Session};
use crate::analysis::{Modelling, NamedModel, Tried};
use crate::error::Result;
use crate::explore::analyses::Analyses;
use crate::explore::board::Board;
use crate::explore::hints::Hints;
use crate::explore::history::History;
use crate::explore::jobs::{Job, Worker};
use crate::explore::regressor::Regressor;
use crate::explore::{Priority, Workers};
use crate::measure::Tracks;
use crate::model::{Family, Structure};
use crate::store::Cache;
use crate::study::{Study, Twins};

/// While songs arrive, the data set is first assembled after this long.
const PAUSE: Duration = Duration::from_millis(500);

impl Session {
    /// With a `state` folder, the board and unsaved edits come back from it and are kept in it.
    pub fn open(
        mut study: Study,
        model: Option<&str>,
        cache: Cache,
        state: Option<&Path>,
        workers: Workers<Self>,
    ) -> Result<Self> {
        study.predict_if_unrated();
        let (name, saved) = study.model(model)?;
        study.want_what_fits((name.clone(), saved.clone()))?;
        let can_model = !study.inputs.is_empty() && !study.outputs.is_empty() && !study.is_static;
        let structure = if can_model {
            study.structure(&name, &saved)?
        } else {
            Structure::new(Family::Lags, &[], study.outputs.len().max(1))
        };
        let first = NamedModel {
            name,
            structure: study.widened(&structure),
            provenance: saved.chosen,
        };
        let measuring = study.measuring();
        let mut session = Self {
            draft: Draft {
                model: first,
                selection: study.selection.clone(),
            },
            notices: study.notices(),
            songs_waiting: measuring.songs.len(),
            workers: workers.into(),
            study,
            cache: cache.clone(),
            data_digest: None,
            outcome: None,
            provisional: None,
            failure: None,
            fit: Job::default(),
            hints: Hints::default(),
            board: Board::default(),
            on_board: None,
            tried: Tried::default(),
            analyses: Analyses::default(),
            regressor: Regressor::default(),
            message: None,
            export_job: Job::default(),
            modelling: None,
            history: History::default(),
            loading: Job::default(),
            autosave: None,
        };
        if let Some(folder) = state {
            let asked = session.draft.selection.clone();
            session.recover(folder, model.is_some());
            // Raters who are named now come before those of the last sitting.
            if asked != Default::default() {
                session.study.select(asked.clone());
                session.draft.selection = asked;
            }
        }
        session.tried = session.board.tried(&session.study);
        session.start_agreement();
        let measure = move |worker: &Worker<Self>| {
            let deliver = |name: String, tracks| {
                worker.progress(move |session| session.take_song(&name, tracks))
            };
            let interim = |twins| worker.progress(|session| session.take_interim(twins));
            measuring.run(&cache, &worker.cancel, deliver, PAUSE, interim)
        };
        session.start(
            |session| &mut session.loading,
            Priority::Background,
            measure,
            Self::finish_loading,
        );
        Ok(session)
    }

    fn take_song(&mut self, name: &str, tracks: Result<Tracks>) {
        self.study.receive(name, tracks);
        // The last one counts once all have been compared.
        self.songs_waiting = (self.songs_waiting - 1).max(1);
    }

    fn take_interim(&mut self, twins: Twins) {
        self.study.regroup(twins);
        if !self.fit.is_running() {
            self.reassemble();
        }
    }

    fn finish_loading(&mut self, twins: Result<Twins>) {
        match twins {
            Ok(twins) => self.study.finish_loading(twins),
            Err(error) => return self.failure = Some(error),
        }
        self.songs_waiting = 0;
        self.data_digest = Some(self.study.digest());
        self.draft.model.structure = self.study.widened(&self.draft.model.structure);
        self.notices = self.study.notices();
        self.reassemble();
    }

    /// Makes the data set anew, after songs have arrived or been left out.
    pub(super) fn reassemble(&mut self) {
        let modelling = Modelling::of(&self.study, &self.cache);
        self.failure = modelling
            .as_ref()
            .err()
            .cloned()
            .filter(|_| self.songs_waiting == 0);
        self.modelling = modelling.ok().map(Arc::new);
        if self.modelling.is_none() {
            (self.outcome, self.on_board) = (None, None);
        }
        self.refit();
        if self.songs_waiting == 0 {
            self.forget_analyses();
            self.refresh_regressor();
        }
    }
}
