//! How much work a refit is, and what can be shown sooner where it is much.
//!
//! Work is counted and not timed, so that any machine gives the same hints.

use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Fitted, FoldedData, Learner, Structure, StructureLearner};

/// About what one core does in a millisecond. It and the next two are fitted to the workbench's benchmark.
const MILLISECOND: f64 = 200_000.0;
/// An iterative fit against a closed form, and a row's use of a parameter against a step of a factorisation.
const ITERATING: f64 = 60.0;
const FACTORISING: f64 = 30.0;
/// Screened inputs take as long as a factorisation of this many columns.
const REDUCED_COLUMNS: f64 = 800.0;
/// A provisional model is fitted to about this many rows.
const PROVISIONAL_ROWS: usize = 1500;

/// Roughly the milliseconds of one core that a fit with its held-out score takes.
pub(super) fn effort(structure: &Structure, folded: &FoldedData) -> f64 {
    let (parameters, folds) = (
        structure.parameters() as f64,
        folded.validation().folds.count() as f64,
    );
    let passes = if structure.family().is_closed_form() {
        1.0
    } else {
        ITERATING
    };
    let factorised = match structure.is_reduced() {
        true => REDUCED_COLUMNS,
        false => parameters / structure.outputs as f64,
    };
    (passes * folded.data.rows_used() as f64 * parameters
        + folds * factorised.powi(3) / FACTORISING)
        / MILLISECOND
}

/// One fit, to songs from all over the study.
pub(super) fn provisional(
    structure: &Structure,
    folded: &FoldedData,
    cancel: &Cancel,
) -> Result<Fitted> {
    let (data, step) = (&folded.data, folded.data.rows_used() / PROVISIONAL_ROWS);
    let few =
        FoldedData::new(data.with_songs(data.songs.iter().step_by(step.max(1)).cloned().collect()));
    let model = StructureLearner::new(structure, &few, cancel)?.fit(few.all(), cancel)?;
    model.check_stable().map(|()| model)
}
