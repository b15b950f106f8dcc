//! The slower questions about the data and the model, each answered in the background.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Entry, Job, Priority, Session};
use crate::error::{Error, Result};
use crate::features::catalogue;
use crate::model::{self, Bench, Structure};
use crate::ratings::{self, Agreement, Ceiling};
use crate::validate::{self, Evaluation, Found, Progress, ScanGrid, ScanPoint, StepEstimate, StepOptions, Tallies};
use crate::workspace::ModelSpec;

#[derive(Debug, Default)]
pub struct Searching {
    pub job: Job,
    pub progress: Progress,
    /// With the data that it was found on, and how long it took.
    pub found: Option<(Found, Arc<Bench>, Duration)>,
}

/// A structure from the board, fitted to today's data to set beside the draft.
#[derive(Debug, Default)]
pub struct Comparison {
    pub job: Job,
    pub with: Option<(String, Structure)>,
    pub evaluation: Option<Arc<Evaluation>>,
}

#[derive(Debug, Default)]
pub struct Inquiries {
    agreement_job: Job,
    pub agreements: Vec<Agreement>,
    pub ceilings: Vec<Ceiling>,
    pub interpolated: f64,
    pub steps_job: Job,
    pub steps: Vec<StepEstimate>,
    /// The inputs that `steps` is, or will be, about.
    stepped: Option<Structure>,
    diagnosis_job: Job,
    /// Whether anyone is looking at the singular values and leftovers.
    wants_diagnosis: bool,
    pub singular_values: Vec<f64>,
    /// By output: the input most clearly left in the residuals, and its lag.
    pub leftovers: Vec<Option<(usize, isize)>>,
    pub scan_job: Job,
    pub scan: Vec<ScanPoint>,
    pub scanned: usize,
    pub search: Searching,
    pub comparison: Comparison,
}

impl Inquiries {
    pub(super) fn is_busy(&self) -> bool {
        [
            &self.agreement_job,
            &self.steps_job,
            &self.diagnosis_job,
            &self.scan_job,
            &self.search.job,
            &self.comparison.job,
        ]
        .iter()
        .any(|job| job.is_running())
    }
}

impl Session {
    /// After the data have changed.
    pub(super) fn forget_inquiries(&mut self) {
        let Inquiries { wants_diagnosis, comparison, agreements, ceilings, interpolated, .. } =
            std::mem::take(&mut self.inquiries);
        // The old agreement stays on show until the new one is in.
        self.inquiries = Inquiries { wants_diagnosis, agreements, ceilings, interpolated, ..Inquiries::default() };
        self.inquire_agreement();
        self.compare_with(comparison.with);
    }

    pub(super) fn inquire_agreement(&mut self) {
        let (panels, outputs, rule) = (self.study.panels(), self.study.outputs.len(), self.study.consensus());
        self.start(
            |session| &mut session.inquiries.agreement_job,
            Priority::Background,
            move |_| {
                Ok((
                    ratings::agreements(&panels, outputs),
                    ratings::ceilings(&panels, outputs, rule),
                    ratings::interpolated_share(&panels),
                ))
            },
            |session, result| {
                (session.inquiries.agreements, session.inquiries.ceilings, session.inquiries.interpolated) =
                    result.unwrap_or_default()
            },
        );
    }

    /// After a new fit. The data's step responses are kept until an input is switched on that they lack.
    pub(super) fn follow_outcome(&mut self) {
        self.diagnose();
        let (Some(bench), mut wanted) = (self.bench.clone(), self.draft.structure.clone()) else { return };
        for (input, earlier) in
            wanted.inputs.iter_mut().zip(self.inquiries.stepped.iter().flat_map(|stepped| &stepped.inputs))
        {
            input.links[0].on |= earlier.is_on();
        }
        let labels =
            |structure: &Structure| structure.trimmed().inputs.iter().map(model::Input::label).collect::<Vec<_>>();
        if self.inquiries.stepped.as_ref().map(labels) == Some(labels(&wanted)) {
            return;
        }
        self.inquiries.stepped = Some(wanted.clone());
        self.start(
            |session| &mut session.inquiries.steps_job,
            Priority::Background,
            move |worker| validate::estimate_steps(&bench, &wanted, StepOptions::default(), &worker.cancel),
            |session, steps| session.inquiries.steps = steps.unwrap_or_default(),
        );
    }

    pub fn want_diagnosis(&mut self, is_wanted: bool) {
        if !std::mem::replace(&mut self.inquiries.wants_diagnosis, is_wanted) {
            self.diagnose();
        }
    }

    fn diagnose(&mut self) {
        self.inquiries.leftovers.clear();
        let Some(outcome) = self.outcome.clone().filter(|_| self.inquiries.wants_diagnosis) else {
            return self.inquiries.diagnosis_job.stop();
        };
        let work = move |worker: &super::jobs::Worker| {
            let evaluation = &outcome.evaluation;
            let values = model::singular_values(&evaluation.bench, &evaluation.model.structure, &worker.cancel)
                .unwrap_or_default();
            worker.cancel.check()?;
            Ok((
                values,
                (0..outcome.scores.len()).map(|output| validate::strongest_leftover(evaluation, output)).collect(),
            ))
        };
        self.start(
            |session| &mut session.inquiries.diagnosis_job,
            Priority::Background,
            work,
            |session, result| {
                (session.inquiries.singular_values, session.inquiries.leftovers) = result.unwrap_or_default();
            },
        );
    }

    fn whole_bench(&self) -> Result<Arc<Bench>> {
        let waiting = || self.failure.clone().unwrap_or_else(|| Error::new("the songs are still being measured"));
        self.bench.clone().filter(|_| self.songs_waiting() == 0).ok_or_else(waiting)
    }

    pub fn adopt_delays(&mut self) -> Result<String> {
        self.whole_bench()?;
        if self.inquiries.steps_job.is_running() {
            return Err(Error::new("the data's step responses are still being estimated"));
        }
        let found = self.inquiries.steps.iter().filter(|step| step.delay.is_some()).count();
        self.adopt(&validate::adopt_delays(&self.draft.structure, &self.inquiries.steps, &self.study.outputs));
        Ok(format!("adopted the {found} delays that the data show, of {} pairs", self.inquiries.steps.len()))
    }

    pub fn start_scan(&mut self) -> Result<()> {
        let (bench, base) = (self.whole_bench()?, self.draft.structure.clone());
        self.inquiries.scanned = 0;
        self.start(
            |session| &mut session.inquiries.scan_job,
            Priority::Background,
            move |worker| {
                validate::scan(&bench, &base, &ScanGrid::default(), &worker.cancel, || {
                    worker.progress(|session| session.inquiries.scanned += 1)
                })
            },
            |session, points| {
                let told = points
                    .map(|points| session.inquiries.scan = points)
                    .map(|()| "the scan is done; choose a point, and enter adopts it".to_owned());
                session.conclude(told);
            },
        );
        Ok(())
    }

    /// What it finds becomes the draft, as an edit that can be undone.
    pub fn start_search(&mut self) -> Result<()> {
        let (bench, started) = (self.whole_bench()?, Instant::now());
        let base = self.study.search_base(self.draft.structure.centre);
        self.inquiries.search = Searching::default();
        let work = move |worker: &super::jobs::Worker| {
            let report = |progress: Progress| {
                worker.progress(move |session| {
                    let shown = &mut session.inquiries.search.progress;
                    *shown = Progress { best: progress.best.or(shown.best.take()), ..progress };
                });
            };
            Ok((
                validate::search(&bench, &base, catalogue::kind_of, &worker.cancel, &report)?,
                bench,
                started.elapsed(),
            ))
        };
        self.start(
            |session| &mut session.inquiries.search.job,
            Priority::Background,
            work,
            |session, result| match result {
                Ok(found) => {
                    session.put_on_board(&found.0.structure, "found");
                    session.adopt_new("found", &found.0.structure);
                    session.inquiries.search.found = Some(found);
                    session.tell(format!(
                        "the search is done, and its model is in the editor as `{}`",
                        session.draft.name
                    ));
                }
                Err(error) => session.complain(error),
            },
        );
        Ok(())
    }

    fn put_on_board(&mut self, structure: &Structure, name: &str) {
        let place = self.board.place(&Entry::new(ModelSpec::of(structure), self.draft.selection.clone()));
        self.board.entry_mut(place).parameters = structure.parameters();
        self.annotate(place, |entry| _ = entry.name.get_or_insert(name.to_owned()));
    }

    /// Stops a search, a scan or a slow fit, and says which; none if nothing was running.
    pub fn cancel(&mut self) -> Option<&'static str> {
        if self.inquiries.search.job.is_running() {
            self.inquiries.search.job.stop();
            let best = self.inquiries.search.progress.best.take();
            best.iter().for_each(|(structure, _)| self.put_on_board(structure, "best so far"));
            return Some(if best.is_some() {
                "the search is cancelled; its best so far is on the board"
            } else {
                "the search is cancelled"
            });
        }
        if self.inquiries.scan_job.is_running() {
            self.inquiries.scan_job.stop();
            return Some("the scan is cancelled");
        }
        self.fit.is_running().then(|| {
            self.fit.stop();
            (self.outcome, self.on_board, self.failure) =
                (None, None, Some(Error::new("the fit was cancelled; edit or undo to fit again")));
            "the fit is cancelled"
        })
    }

    /// Sets an entry of the board beside the draft, or takes it away again.
    pub fn toggle_comparison(&mut self, place: usize) -> Result<()> {
        let with = (self.board.label(place), self.structure_of(&self.board.entries[place].model)?);
        self.compare_with(Some(with).filter(|with| self.inquiries.comparison.with.as_ref() != Some(with)));
        Ok(())
    }

    fn compare_with(&mut self, with: Option<(String, Structure)>) {
        self.inquiries.comparison = Comparison { with: with.clone(), ..Comparison::default() };
        let Some(((_, structure), bench)) = with.zip(self.bench.clone()) else { return };
        self.start(
            |session| &mut session.inquiries.comparison.job,
            Priority::Refit,
            move |worker| validate::evaluate(&bench, &structure, &worker.cancel),
            |session, result| match result {
                Ok(evaluation) => session.inquiries.comparison.evaluation = Some(evaluation.into()),
                Err(error) => session.complain(error),
            },
        );
    }

    /// The draft's blind score on the sealed songs.
    pub fn open_seal(&self) -> Result<Tallies> {
        self.whole_bench()?;
        let evaluation = self
            .evaluation()
            .filter(|_| !self.fit.is_running())
            .ok_or_else(|| Error::new("the model has not been fitted"))?;
        validate::validate_on(&evaluation.model, &self.study.open_seal()?).map(|[blind, _]| blind)
    }
}
