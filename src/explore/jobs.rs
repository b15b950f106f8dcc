//! Background work. A result carries the flag of the request that it answers, and is dropped if a newer one has been made.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Session;
use crate::cancel::Cancel;
use crate::error::{Error, Result, contain};

/// A change to the session, from a background thread.
pub struct Update {
    cancel: Cancel,
    apply: Box<dyn FnOnce(&mut Session) + Send>,
    /// Progress, which need not be shown at once.
    pub is_progress: bool,
}

impl Update {
    pub(super) fn apply(self, session: &mut Session) -> bool {
        self.cancel.check().map(|()| (self.apply)(session)).is_ok()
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

type Outbox = Arc<dyn Fn(Update) + Send + Sync>;

/// What running work can do besides returning.
pub struct Worker {
    pub cancel: Cancel,
    send: Outbox,
}

impl Worker {
    pub fn progress(&self, apply: impl FnOnce(&mut Session) + Send + 'static) {
        (self.send)(Update { cancel: self.cancel.clone(), apply: Box::new(apply), is_progress: true });
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// What the user is waiting for after a key. It has threads of its own, so it never queues behind the rest.
    Refit,
    Background,
}

#[derive(Clone)]
pub struct Workers {
    refit: Arc<ThreadPool>,
    background: Arc<ThreadPool>,
    send: Outbox,
}

impl Workers {
    /// `send` must pass each update to [`Session::receive`].
    pub fn new(threads: usize, send: impl Fn(Update) + Send + Sync + 'static) -> Result<Self> {
        let pool = || ThreadPoolBuilder::new().num_threads(threads);
        let yield_to_refits = |_| {
            // On Linux this lowers the calling thread's priority alone.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(19);
        };
        let [refit, background] = [pool().build(), pool().start_handler(yield_to_refits).build()]
            .map(|pool| pool.map(Arc::new).map_err(Error::new));
        Ok(Self { refit: refit?, background: background?, send: Arc::new(send) })
    }
}

impl Session {
    /// Cancels the job's last request and runs `work`. A panic in it reaches `finish` as an error.
    pub fn start<T: Send + 'static>(
        &mut self,
        job: fn(&mut Self) -> &mut Job,
        priority: Priority,
        work: impl FnOnce(&Worker) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Self, Result<T>) + Send + 'static,
    ) {
        job(self).is_running = true;
        let worker = Worker { cancel: job(self).cancel.renew(), send: self.workers.send.clone() };
        let pool = if priority == Priority::Refit { &self.workers.refit } else { &self.workers.background };
        pool.spawn(move || {
            let result = worker.cancel.check().and_then(|()| contain(|| work(&worker)));
            let apply = move |session: &mut Self| {
                job(session).is_running = false;
                finish(session, result);
            };
            (worker.send)(Update {
                cancel: worker.cancel,
                apply: Box::new(apply),
                is_progress: priority == Priority::Background,
            });
        });
    }
}
