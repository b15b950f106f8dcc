//! The result of a refit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::analysis::NamedModel;
use crate::validate::{Criteria, Evaluation, Interval, Score};

/// An evaluation with the figures that are drawn from it.
#[derive(Debug)]
pub struct Outcome {
    pub model: NamedModel,
    pub evaluation: Evaluation,
    /// Held out, by output.
    pub scores: Vec<(Score, Option<Interval>)>,
    pub no_inputs: Vec<Option<f64>>,
    /// Held out, by output and song of the data set.
    pub song_r2: Vec<Vec<Option<f64>>>,
    pub criteria: Criteria,
    /// Since the structure before, where both scored the same thing.
    pub r2_changes: Vec<Option<f64>>,
    /// Over that of the structure before, on common rows.
    pub fpe_ratio: Option<f64>,
    pub time: Duration,
}

impl Outcome {
    pub(super) fn new(
        evaluation: Evaluation,
        model: NamedModel,
        before: Option<&Evaluation>,
        started: Instant,
    ) -> Self {
        let outputs = 0..evaluation.folded.data.outputs.len();
        let held_out = evaluation.held_out_sums();
        let by_song = evaluation
            .held_out
            .as_ref()
            .ok()
            .map(|simulated| simulated.by_song());
        let before = before.filter(|before| Arc::ptr_eq(&before.folded, &evaluation.folded));
        // A nested score and a plain one do not measure the same thing.
        let alike =
            before.filter(|before| before.choices.is_some() == evaluation.choices.is_some());
        let change = |output| Some(held_out?.gain_over(alike?.held_out_sums()?, output)?.0);
        let common = |before: &Evaluation| {
            Some(
                evaluation.residuals.criteria(before.model.skip()).fpe?
                    / before.residuals.criteria(evaluation.model.skip()).fpe?,
            )
        };
        Self {
            scores: outputs
                .clone()
                .map(|output| {
                    held_out
                        .map(|sums| (sums.score(output), sums.interval(output).ok()))
                        .unwrap_or_default()
                })
                .collect(),
            no_inputs: evaluation
                .no_inputs()
                .map(|sums| sums.all_r2())
                .unwrap_or(vec![None; outputs.len()]),
            song_r2: outputs
                .clone()
                .map(|output| by_song.map(|sums| sums.song_r2(output)).unwrap_or_default())
                .collect(),
            criteria: evaluation.residuals.criteria(0),
            r2_changes: outputs.map(change).collect(),
            fpe_ratio: before.and_then(common).filter(|ratio| ratio.is_finite()),
            time: started.elapsed(),
            evaluation,
            model,
        }
    }
}
