//! The search and the scan. What they choose gets a new name, so that saving it replaces no model.

use super::state::Session;
use crate::analysis::{Background, NamedModel, Scope};
use crate::error::{Error, Result};
use crate::explore::analyses::{Scanning, Searching};
use crate::explore::jobs::Worker;
use crate::explore::{Entry, Priority};
use crate::validate;
use crate::validate::{Progress, ScanGrid};
use crate::workspace::{Inputs, Provenance};

impl Session {
    pub fn start_scan(&mut self) -> Result<()> {
        let (modelling, base) = (self.whole_data()?, self.draft.model.clone());
        self.analyses.scan = Scanning {
            base: Some(base.clone()),
            ..Scanning::default()
        };
        let work = move |worker: &Worker<Self>| {
            let count = || worker.progress(|session| session.analyses.scan.done += 1);
            validate::scan(
                &modelling.folded,
                &base.structure,
                ScanGrid::default(),
                &worker.cancel,
                count,
            )
        };
        self.start(
            |session| &mut session.analyses.scan.job,
            Priority::Background,
            work,
            |session, points| match points {
                Ok(points) => {
                    session.analyses.scan.points = points;
                    session.tell(
                        "the scan is done; enter adopts the best point, with its nested score",
                    );
                }
                Err(error) => session.complain(error),
            },
        );
        Ok(())
    }

    /// Begins a scan if there is no such point.
    pub fn adopt_scanned(&mut self, point: usize) -> Result<()> {
        let Scanning { base, points, .. } = &self.analyses.scan;
        let Some(base) = base.as_ref().filter(|_| point < points.len()) else {
            return self.start_scan();
        };
        let before = Background::new(&self.study, &self.tried);
        self.turn_to(base.scanned(
            &self.study.workspace.unused_name("scanned"),
            ScanGrid::default(),
            points,
            point,
            &before,
        ));
        Ok(())
    }

    /// What it finds becomes the draft, as an edit that can be undone.
    pub fn start_search(&mut self) -> Result<()> {
        let (modelling, structure) = (self.whole_data()?, &self.draft.model.structure);
        let prior = structure.prior.as_ref().or(self.study.priors.first());
        let scope = Scope {
            inputs: Inputs::all(),
            centre: structure.centre,
            prior: prior.map(|prior| prior.name.clone()),
            max_inputs: None,
        };
        let before = Background::new(&self.study, &self.tried);
        self.analyses.search = Searching::default();
        let work = move |worker: &Worker<Self>| {
            let report = |progress: Progress| {
                worker.progress(move |session| {
                    let shown = &mut session.analyses.search.progress;
                    *shown = Progress {
                        best: progress.best.or(shown.best.take()),
                        ..progress
                    };
                });
            };
            modelling.search("found", scope, &before, &worker.cancel, &report)
        };
        self.start(
            |session| &mut session.analyses.search.job,
            Priority::Background,
            work,
            |session, found| match found {
                Ok(mut found) => {
                    found.name = session.study.workspace.unused_name(&found.name);
                    session.put_on_board(&found);
                    session.tell(format!(
                        "the search is done, and its model is in the editor as `{}`",
                        found.name
                    ));
                    session.turn_to(found);
                }
                Err(error) => session.complain(error),
            },
        );
        Ok(())
    }

    fn put_on_board(&mut self, model: &NamedModel) {
        let place = self
            .board
            .place(&Entry::of(model, self.draft.selection.clone()));
        self.annotate(place, |entry| {
            _ = entry.name.get_or_insert(model.name.clone())
        });
    }

    /// Stops a search, a scan or a slow fit, and says which.
    pub fn cancel(&mut self) {
        if self.analyses.search.job.is_running() {
            let Progress { best, tried, .. } = std::mem::take(&mut self.analyses.search).progress;
            let Some(structure) = best else {
                return self.tell("the search is cancelled");
            };
            let provenance = Provenance::unknown_search(
                tried
                    / (self
                        .whole_data()
                        .map_or(0, |data| data.folded.validation().folds.count())
                        + 1),
            );
            self.put_on_board(&NamedModel {
                name: "best so far".to_owned(),
                structure,
                provenance: Some(provenance),
            });
            self.tell("the search is cancelled; its best so far is on the board");
        } else if self.analyses.scan.job.is_running() {
            self.analyses.scan.job.stop();
            self.tell("the scan is cancelled");
        } else if self.fit.is_running() {
            self.fit.stop();
            (self.outcome, self.provisional, self.on_board) = (None, None, None);
            self.failure = Some(Error::new(
                "the fit was cancelled; edit or undo to fit again",
            ));
            self.tell("the fit is cancelled");
        } else if self.regressor.job.is_running() {
            self.regressor.job.stop();
            self.regressor.result = Some(Err(Error::new(
                "the regression was cancelled; change it to fit again",
            )));
            self.tell("the regression is cancelled");
        }
    }
}
