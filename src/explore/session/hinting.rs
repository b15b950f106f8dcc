//! Works out hints in idle time, from the cursor outwards and within a budget.

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::state::Session;
use crate::explore::Priority;
use crate::explore::effort::effort;
use crate::explore::hints::edits;
use crate::explore::jobs::Worker;
use crate::series::{MEGABYTE, Memo};
use crate::validate::{ScoreSums, held_out_r2};
use crate::workspace::digest;

/// The effort that is spent after an edit, and again each time that the cursor has moved this many rows.
const BUDGET: f64 = 6000.0;
const ROWS_MOVED: usize = 3;
/// However slow they are: those of the cursor's own row.
const FEWEST: usize = 8;

impl Session {
    /// The cursor is on this input.
    pub fn look_at(&mut self, input: usize) {
        self.hints.near = input;
        if self.hints.is_partial && input.abs_diff(self.hints.begun_near) >= ROWS_MOVED {
            self.start_hints();
        }
    }

    pub(super) fn start_hints(&mut self) {
        let Some(evaluation) = self.outcome.as_ref().map(|outcome| &outcome.evaluation) else {
            return;
        };
        let (structure, folded) = (
            self.draft.model.structure.clone(),
            evaluation.folded.clone(),
        );
        if folded.validation().folds.count() < 2 {
            return;
        }
        let hints = &mut self.hints;
        let mut edits = edits(&structure, hints.near);
        edits.retain(|edit| !hints.scores.contains_key(edit) && !hints.void.contains(edit));
        let affordable = FEWEST.max((BUDGET / effort(&structure, &folded)) as usize);
        (hints.is_partial, hints.begun_near) = (edits.len() > affordable, hints.near);
        edits.truncate(affordable);
        hints.total = hints.scores.len() + edits.len();
        hints.now = evaluation
            .own_sums
            .as_ref()
            .map_or(vec![None; structure.outputs], ScoreSums::all_r2);
        let work = move |worker: &Worker<Self>| {
            // Several edits lead to one structure, such as switching off and lowering an order of 1.
            let scores = Memo::new(MEGABYTE, |r2: &Vec<Option<f64>>| size_of_val(&**r2));
            edits.into_iter().par_bridge().try_for_each(|edit| {
                worker.cancel.check()?;
                let Some(next) = structure.edited(edit) else {
                    worker.progress(move |session| {
                        session.hints.void.insert(edit);
                        session.hints.total -= 1;
                    });
                    return Ok(());
                };
                let r2 = scores.try_get(digest(&next), || {
                    held_out_r2(&folded, &next, &worker.cancel)
                })?;
                worker.progress(move |session| drop(session.hints.scores.insert(edit, r2)));
                Ok(())
            })
        };
        self.start(
            |session| &mut session.hints.job,
            Priority::Background,
            work,
            |_, _| (),
        );
    }
}
