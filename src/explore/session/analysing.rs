//! Answers the slower questions in the background, as the data and the model change.

use super::state::Session;
use crate::analysis::{Listeners, NamedModel};
use crate::effects::{StepOptions, estimate_steps};
use crate::error::Result;
use crate::explore::Priority;
use crate::explore::analyses::{Analyses, Comparison};
use crate::explore::jobs::Worker;
use crate::listeners::Together;
use crate::measure;
use crate::model::{Input, Structure};
use crate::validate::{Evaluation, ScoreSums};

impl Session {
    /// After the data have changed. The old agreement stays on show until the new one is in.
    pub(super) fn forget_analyses(&mut self) {
        let Analyses {
            wants_diagnosis,
            comparison,
            listeners,
            effects,
            together,
            correlated,
            ..
        } = std::mem::take(&mut self.analyses);
        self.analyses = Analyses {
            wants_diagnosis,
            correlated,
            listeners,
            ..Analyses::default()
        };
        self.analyses.effects.is_wanted = effects.is_wanted;
        self.follow_inputs();
        self.want_together(together.is_wanted);
        self.start_agreement();
        self.compare_with(comparison.with);
    }

    pub(super) fn start_agreement(&mut self) {
        let (panels, outputs, rule) = (
            self.study.panels(),
            self.study.outputs.len(),
            self.study.consensus(),
        );
        self.start(
            |session| &mut session.analyses.listeners_job,
            Priority::Background,
            move |_| Ok(Listeners::new(&panels, outputs, rule)),
            |session, listeners| session.analyses.listeners = listeners.unwrap_or_default(),
        );
    }

    /// A file that cannot be read has no picture; the song's own state says why.
    pub fn want_outline(&mut self, song: usize) {
        let Some(files) = self.study.songs.get(song).map(|song| song.files.clone()) else {
            return;
        };
        if self.analyses.music.song.replace(song) != Some(song) {
            self.analyses.music.outline = None;
            self.start(
                |session| &mut session.analyses.music.job,
                Priority::Refit,
                move |worker| measure::outline(&files, &worker.cancel),
                |session, result| {
                    session.analyses.music.outline = result.ok().flatten().map(Into::into)
                },
            );
        }
    }

    pub fn want_together(&mut self, is_wanted: bool) {
        let own = &mut self.analyses.together;
        own.is_wanted = is_wanted;
        if is_wanted && own.result.is_none() && !own.job.is_running() {
            let audience = self.study.audience();
            self.start(
                |session| &mut session.analyses.together.job,
                Priority::Refit,
                move |worker| Together::new(audience?, 0, &worker.cancel),
                |session, result| session.analyses.together.result = Some(result),
            );
        }
    }

    /// After a new fit. The data's step responses are kept until an input is switched on that they lack.
    pub(super) fn follow_outcome(&mut self) {
        self.analyses.saved.take();
        self.analyses.leftovers.clear();
        self.diagnose();
        self.follow_inputs();
        let (Some(modelling), mut wanted) =
            (self.modelling.clone(), self.draft.model.structure.clone())
        else {
            return;
        };
        let stepped = self.analyses.stepped.as_ref();
        for (input, earlier) in wanted
            .inputs
            .iter_mut()
            .zip(stepped.iter().flat_map(|stepped| &stepped.inputs))
        {
            input.links[0].on |= earlier.is_on();
        }
        let labels = |structure: &Structure| {
            structure
                .trimmed()
                .inputs
                .iter()
                .map(Input::label)
                .collect::<Vec<_>>()
        };
        if stepped.map(labels) == Some(labels(&wanted)) {
            return;
        }
        self.analyses.stepped = Some(wanted.clone());
        self.start(
            |session| &mut session.analyses.steps_job,
            Priority::Background,
            move |worker| {
                estimate_steps(
                    &modelling.folded,
                    &wanted,
                    StepOptions::default(),
                    &worker.cancel,
                )
            },
            |session, steps| {
                session.analyses.steps = steps.unwrap_or_default();
                session.grade_steps();
            },
        );
    }

    /// `input` is the one to correlate the residuals with.
    pub fn want_diagnosis(&mut self, is_wanted: bool, input: Option<&str>) {
        let (own, input) = (&mut self.analyses, input.filter(|_| is_wanted));
        if (own.wants_diagnosis, own.correlated.as_deref()) != (is_wanted, input) {
            (own.wants_diagnosis, own.correlated) = (is_wanted, input.map(str::to_owned));
            self.diagnose();
        }
    }

    /// What takes a pass over all songs, so that no frame has to. Several pages draw the autocorrelations.
    fn diagnose(&mut self) {
        let Some(outcome) = self.outcome.clone() else {
            return self.analyses.diagnosis_job.stop();
        };
        let input = self.analyses.correlated.clone();
        let is_whole = self.analyses.wants_diagnosis && self.analyses.leftovers.is_empty();
        // A move of the cursor should not wait behind the hints.
        let priority = if input.is_some() && !is_whole {
            Priority::Refit
        } else {
            Priority::Background
        };
        let work = move |worker: &Worker<Self>| {
            let Evaluation {
                model,
                folded,
                residuals,
                ..
            } = &outcome.evaluation;
            let outputs = || 0..model.structure.outputs;
            for output in outputs() {
                residuals.autocorrelation(output);
            }
            if let Some(place) = folded
                .data
                .inputs
                .iter()
                .position(|name| Some(name) == input.as_ref())
            {
                let found = outputs().map(|output| residuals.cross_correlation(output, place));
                let named = (folded.data.inputs[place].clone(), found.collect());
                worker.progress(|session| session.analyses.cross_correlation = named);
            }
            if !is_whole {
                return Ok(None);
            }
            let values = model
                .structure
                .singular_values(folded, &worker.cancel)
                .unwrap_or_default();
            worker.cancel.check()?;
            Ok(Some((
                values,
                outputs()
                    .map(|output| residuals.strongest_leftover(output))
                    .collect(),
            )))
        };
        self.start(
            |session| &mut session.analyses.diagnosis_job,
            priority,
            work,
            |session, result| {
                if let Some(whole) = result.unwrap_or_else(|_| Some(Default::default())) {
                    (session.analyses.singular_values, session.analyses.leftovers) = whole;
                }
            },
        );
    }

    /// Sets an entry of the board beside the draft, or takes it away again.
    pub fn toggle_comparison(&mut self, place: usize) -> Result<()> {
        let with = self.model_of(&self.board.label(place), &self.board.entries[place].model)?;
        self.compare_with(
            Some(with).filter(|with| self.analyses.comparison.with.as_ref() != Some(with)),
        );
        Ok(())
    }

    fn compare_with(&mut self, with: Option<NamedModel>) {
        self.analyses.comparison = Comparison {
            with: with.clone(),
            ..Comparison::default()
        };
        let Some((model, modelling)) = with.zip(self.modelling.clone()) else {
            return;
        };
        self.start(
            |session| &mut session.analyses.comparison.job,
            Priority::Refit,
            move |worker| modelling.evaluate(&model, &worker.cancel, &drop),
            |session, result| match result {
                Ok(evaluation) => session.analyses.comparison.evaluation = Some(evaluation),
                Err(error) => session.complain(error),
            },
        );
    }

    /// The draft's blind score on the sealed songs.
    pub fn open_seal(&self) -> Result<ScoreSums> {
        self.draft
            .model
            .score_on_sealed(&self.settled_outcome()?.evaluation.model, &self.study)
    }
}
