//! Measures the songs in the background, and refits as they arrive.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::session::widened;
use super::{Job, Priority, Session};
use crate::error::Result;
use crate::model::Bench;
use crate::workspace::{Cache, Music};

/// While songs arrive, the data set is assembled at most this often.
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(super) struct Loading {
    pub job: Job,
    waiting: usize,
    last_assembled: Option<Instant>,
}

impl Session {
    pub fn songs_waiting(&self) -> usize {
        self.loading.waiting
    }

    pub(super) fn load(&mut self, cache: Cache) {
        let (songs, recipe, inputs) = (self.study.waiting(), self.study.recipe.clone(), self.study.inputs.clone());
        (self.loading.waiting, self.loading.last_assembled) = (songs.len(), Some(Instant::now()));
        self.inquire_agreement();
        let measure = move |worker: &super::jobs::Worker| {
            songs.into_iter().par_bridge().try_for_each(|song| {
                worker.cancel.check()?;
                let music = recipe.measure(&song, &inputs, &cache, &worker.cancel);
                worker.progress(move |session| session.take_song(&song.name, music));
                Ok(())
            })
        };
        self.start(
            |session| &mut session.loading.job,
            Priority::Background,
            measure,
            |session, _| session.finish_loading(),
        );
    }

    fn take_song(&mut self, name: &str, music: Result<Music>) {
        self.study.receive(name, music);
        self.loading.waiting -= 1;
        if self.loading.waiting > 0
            && !self.fit.is_running()
            && self.loading.last_assembled.is_none_or(|last| last.elapsed() > PAUSE)
        {
            self.study.regroup();
            self.reassemble();
        }
    }

    fn finish_loading(&mut self) {
        self.study.finish_loading();
        self.data_digest = Some(self.study.digest());
        self.draft.structure = widened(&self.draft.structure, &self.study.inputs);
        self.notices = self.study.notices();
        self.reassemble();
    }

    /// Makes the data set anew, after songs have arrived or been left out.
    pub(super) fn reassemble(&mut self) {
        self.loading.last_assembled = Some(Instant::now());
        let data = self.study.dataset();
        self.failure = data.as_ref().err().cloned().filter(|_| self.loading.waiting == 0);
        self.bench = data.ok().map(|data| Arc::new(Bench::new(data.into())));
        if self.bench.is_none() {
            (self.outcome, self.on_board) = (None, None);
        }
        self.refit();
        if self.loading.waiting == 0 {
            self.forget_inquiries();
            self.refresh_regressor();
        }
    }
}
