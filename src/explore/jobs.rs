//! Background work. A result carries the flag of the request that it answers, and is dropped if a newer one has been made.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cancel::Cancel;
use crate::error::{Error, Result, contain};

/// A change to the state `S`, from a background thread.
pub struct Update<S> {
    cancel: Cancel,
    apply: Box<dyn FnOnce(&mut S) + Send>,
    /// Progress, which need not be shown at once.
    pub is_progress: bool,
}

impl<S> Update<S> {
    /// Whether it was still wanted.
    pub fn apply(self, state: &mut S) -> bool {
        self.cancel.check().map(|()| (self.apply)(state)).is_ok()
    }
}

/// One kind of work, of which only the newest request counts.
#[derive(Debug, Default)]
pub struct Job {
    cancel: Cancel,
    is_running: bool,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn stop(&mut self) {
        self.cancel.cancel();
        self.is_running = false;
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

type Outbox<S> = Arc<dyn Fn(Update<S>) + Send + Sync>;

/// What running work can do besides returning.
pub struct Worker<S> {
    pub cancel: Cancel,
    send: Outbox<S>,
}

impl<S> Worker<S> {
    pub fn progress(&self, apply: impl FnOnce(&mut S) + Send + 'static) {
        self.pass_on(Box::new(apply), true);
    }

    /// As [`Self::progress`], for what is worth a frame at once.
    pub fn show(&self, apply: impl FnOnce(&mut S) + Send + 'static) {
        self.pass_on(Box::new(apply), false);
    }

    fn pass_on(&self, apply: Box<dyn FnOnce(&mut S) + Send>, is_progress: bool) {
        (self.send)(Update {
            cancel: self.cancel.clone(),
            apply,
            is_progress,
        });
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// What the user is waiting for after a key. It has threads of its own, so it never queues behind the rest.
    Refit,
    Background,
}

pub struct Workers<S> {
    refit: ThreadPool,
    background: ThreadPool,
    send: Outbox<S>,
}

impl<S: 'static> Workers<S> {
    /// `send` must pass each update to [`Update::apply`].
    pub fn new(threads: usize, send: impl Fn(Update<S>) + Send + Sync + 'static) -> Result<Self> {
        let pool = || ThreadPoolBuilder::new().num_threads(threads);
        let yield_to_refits = |_| {
            // On Linux this lowers the calling thread's priority alone.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(19);
        };
        let [refit, background] = [
            pool().build(),
            pool().start_handler(yield_to_refits).build(),
        ]
        .map(|pool| pool.map_err(Error::new));
        Ok(Self {
            refit: refit?,
            background: background?,
            send: Arc::new(send),
        })
    }

    /// Cancels the job's last request and runs `work`. A panic in it reaches `finish` as an error.
    pub fn start<T: Send + 'static>(
        &self,
        state: &mut S,
        job: fn(&mut S) -> &mut Job,
        priority: Priority,
        work: impl FnOnce(&Worker<S>) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut S, Result<T>) + Send + 'static,
    ) {
        job(state).is_running = true;
        let worker = Worker {
            cancel: job(state).cancel.renew(),
            send: self.send.clone(),
        };
        let pool = if priority == Priority::Refit {
            &self.refit
        } else {
            &self.background
        };
        pool.spawn(move || {
            let result = worker
                .cancel
                .check()
                .and_then(|()| contain(|| work(&worker)));
            let apply = Box::new(move |state: &mut S| {
                job(state).is_running = false;
                finish(state, result);
            });
            worker.pass_on(apply, priority == Priority::Background);
        });
    }
}
