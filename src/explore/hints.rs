//! What each possible edit would do to the held-out score, worked out in idle time.

use std::collections::{HashMap, HashSet};

use super::jobs::Job;
use crate::model::{Edit, Structure};
use crate::validate::mean_r2;

/// A gain that would show as 0.000 is not worth an edit.
const MIN_GAIN: f64 = 0.0005;

/// Other inputs' orders and delays wait for the toggles of about a screen of rows.
const FINER_AFTER: usize = 20;

#[derive(Debug, Default)]
pub struct Hints {
    pub job: Job,
    /// The input at the cursor, and that around which hints were last begun.
    pub(super) near: usize,
    pub(super) begun_near: usize,
    /// The score that each edit would give, by output.
    pub scores: HashMap<Edit, Vec<Option<f64>>>,
    /// The edits that turned out to change nothing.
    pub(super) void: HashSet<Edit>,
    /// How many scores there will be.
    pub total: usize,
    /// Whether the budget leaves some until the cursor comes near them.
    pub is_partial: bool,
    /// Of the draft itself, scored as the edits are.
    pub(super) now: Vec<Option<f64>>,
}

impl Hints {
    pub(super) fn clear(&mut self) {
        self.job.stop();
        self.scores.clear();
        self.void.clear();
        (self.total, self.is_partial) = (0, false);
    }

    /// The change in one output's R², or in the mean of all. The inner none is an edit that leaves no score.
    pub fn change(&self, edit: Edit, output: Option<usize>) -> Option<Option<f64>> {
        let of = |r2: &[Option<f64>]| output.map_or_else(|| mean_r2(r2), |output| r2[output]);
        self.scores
            .get(&edit)
            .map(|r2| Some(of(r2)? - of(&self.now).unwrap_or(0.0)))
    }

    /// What an input adds to the held-out R² if it is on, or would add if it is off.
    pub fn worth(&self, structure: &Structure, input: usize, output: Option<usize>) -> Option<f64> {
        let own = &structure.inputs[input];
        let is_on = output.map_or(own.is_on(), |output| own.links[output].on);
        self.change(Edit::Toggle { input, output }, output)?
            .map(|change| if is_on { -change } else { change })
    }

    /// The edit known so far that gains most.
    pub fn best(&self) -> Option<(Edit, f64)> {
        let gains = self
            .scores
            .keys()
            .filter_map(|&edit| Some((edit, self.change(edit, None)??)));
        // Equal gains are told apart by the edit itself, so that the choice does not depend on the order of arrival.
        gains
            .filter(|(_, gain)| *gain >= MIN_GAIN)
            .max_by(|a, b| a.1.total_cmp(&b.1).then_with(|| a.0.cmp(&b.0)))
    }
}

/// Every edit that a cell of the editor offers, those for inputs near `near` first.
pub(super) fn edits(structure: &Structure, near: usize) -> Vec<Edit> {
    let outputs = || (0..structure.outputs).map(Some).chain([None]);
    let settings = structure.settings().into_iter();
    let mut edits: Vec<(usize, Edit)> = settings
        .flat_map(|setting| [-1, 1].map(|step| (near, Edit::Step { setting, step })))
        .collect();
    // Among hundreds that are on, no single input counts.
    let inputs = if structure.is_reduced() {
        0
    } else {
        structure.inputs.len()
    };
    for (input, output) in
        (0..inputs).flat_map(|input| outputs().map(move |output| (input, output)))
    {
        let distance = input.abs_diff(near);
        edits.push((distance, Edit::Toggle { input, output }));
        let links = &structure.inputs[input].links;
        if output.map_or(structure.inputs[input].is_on(), |output| links[output].on) {
            let steps = [-1, 1].into_iter().flat_map(|step| {
                [
                    Edit::Order {
                        input,
                        output,
                        step,
                    },
                    Edit::Delay {
                        input,
                        output,
                        step,
                    },
                ]
            });
            edits.extend(steps.map(|edit| {
                (
                    if distance == 0 {
                        0
                    } else {
                        distance + FINER_AFTER
                    },
                    edit,
                )
            }));
        }
    }
    edits.sort_by_key(|(distance, _)| *distance);
    edits.into_iter().map(|(_, edit)| edit).collect()
}
