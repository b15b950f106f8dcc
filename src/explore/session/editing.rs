//! Edits and undo, and the refit that follows each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::{Draft, Session};
use crate::analysis::{NamedModel, Origin};
use crate::error::{Error, Result};
use crate::explore::effort::{effort, provisional};
use crate::explore::jobs::Worker;
use crate::explore::outcome::Outcome;
use crate::explore::{Entry, Priority, changes};
use crate::model::{Edit, Structure};
use crate::study::Selection;
use crate::validate::{Progress, evaluate};

/// The effort from which a provisional curve comes first.
const SLOW: f64 = 120.0;
/// A wait that is better than a curve which flashes by.
const QUICK: Duration = Duration::from_millis(90);
const CHOOSING_AGAIN: &str =
    "repeating the choice of this model on these data, for its nested score…";

impl Session {
    pub fn edit(&mut self, edit: Edit) {
        if let Some(structure) = self.draft.model.structure.edited(edit) {
            self.adopt(structure);
        }
    }

    /// Takes up a structure as one edit.
    pub fn adopt(&mut self, structure: Structure) {
        self.turn_to(NamedModel {
            structure,
            ..self.draft.model.clone()
        });
    }

    /// Takes up another model as one edit, so that undo brings back the name along with the structure.
    pub(super) fn turn_to(&mut self, model: NamedModel) {
        self.change(Draft {
            model,
            selection: self.draft.selection.clone(),
        });
    }

    pub fn select(&mut self, change: impl FnOnce(&mut Selection)) {
        let mut draft = self.draft.clone();
        change(&mut draft.selection);
        self.change(draft);
    }

    pub(super) fn change(&mut self, mut draft: Draft) {
        draft.model.structure = self.study.widened(&draft.model.structure);
        if draft != self.draft {
            self.history
                .record(std::mem::replace(&mut self.draft, draft));
            self.follow_draft();
        }
    }

    pub fn undo(&mut self) {
        if self.history.undo(&mut self.draft) {
            self.follow_draft()
        } else {
            self.tell("nothing to undo")
        }
    }

    pub fn redo(&mut self) {
        if self.history.redo(&mut self.draft) {
            self.follow_draft()
        } else {
            self.tell("nothing to redo")
        }
    }

    fn follow_draft(&mut self) {
        self.draft.model.structure = self.study.widened(&self.draft.model.structure);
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
        self.provisional = None;
        let Some(modelling) = self.modelling.clone() else {
            return self.fit.stop();
        };
        let (model, before, started) = (
            self.draft.model.clone(),
            self.outcome.clone(),
            Instant::now(),
        );
        let is_chosen = matches!(model.origin(), Origin::Chosen(_));
        let waits_for_songs = self.songs_waiting > 0 && is_chosen;
        let work = move |worker: &Worker<Self>| {
            let cancel = &worker.cancel;
            let (structure, folded) = (&model.structure, &modelling.folded);
            // How long iterations take is better seen than counted.
            let was_quick = before.as_ref().is_some_and(|before| {
                let family = before.model.structure.family();
                family == structure.family() && !family.is_closed_form() && before.time < QUICK
            });
            if (is_chosen || effort(structure, folded) > SLOW && !was_quick)
                && let Ok(model) = provisional(structure, folded, cancel)
            {
                worker.show(|session| session.provisional = Some(model));
            }
            let announce = |progress: Progress| {
                if progress.tried == 0 {
                    worker.progress(|session| session.tell(CHOOSING_AGAIN));
                }
            };
            let evaluation = if waits_for_songs {
                let unknown = Err(Error::new(
                    "the choice is scored once all songs are measured",
                ));
                evaluate(&modelling.folded, &model.structure, cancel)?.nested(unknown, cancel)?
            } else {
                modelling.evaluate(&model, cancel, &announce)?
            };
            Ok(Outcome::new(
                evaluation,
                model,
                before.as_ref().map(|before| &before.evaluation),
                started,
            ))
        };
        self.start(
            |session| &mut session.fit,
            Priority::Refit,
            work,
            Self::take_outcome,
        );
    }

    /// None for another model altogether.
    fn change_since_outcome(&self) -> Option<String> {
        let (before, now) = (&self.outcome.as_ref()?.model, &self.draft.model);
        let phrases = changes(
            &self.study.widened(&before.structure),
            &now.structure,
            &self.study.outputs,
            self.study.rate(),
        );
        match &phrases[..] {
            _ if before.name != now.name => None,
            [first, _, _, ..] => Some(format!("{first}, and {} more", phrases.len() - 1)),
            _ => (!phrases.is_empty()).then(|| phrases.join(", ")),
        }
    }

    fn take_outcome(&mut self, result: Result<Outcome>) {
        self.message
            .take_if(|message| message.text == CHOOSING_AGAIN);
        let change = self.change_since_outcome();
        (self.failure, self.outcome, self.on_board) = (
            result.as_ref().err().cloned(),
            result.ok().map(Arc::new),
            None,
        );
        self.provisional = None;
        let Some(outcome) = self.outcome.clone().filter(|_| self.songs_waiting == 0) else {
            return;
        };
        let mut tried = Entry::of(&self.draft.model, self.draft.selection.clone());
        tried.change = change;
        let place = self.board.place(&tried);
        let entry = self.board.entry_mut(place);
        (entry.tried_as, entry.is_flattered, entry.parameters) =
            (tried.tried_as, tried.is_flattered, tried.parameters);
        entry.set_scores(outcome.evaluation.held_out_r2(), self.data_digest.as_ref());
        self.on_board = Some(place);
        self.tried.add(&self.draft.model);
        self.keep();
        self.follow_outcome();
        self.start_hints();
    }
}
