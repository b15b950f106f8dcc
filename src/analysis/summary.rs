//! All that is said of one fitted model.

use super::named::{NamedModel, Tried};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ratings::{self, Ceiling};
use crate::study::Study;
use crate::validate::{Criteria, Differences, Evaluation, Leftover, ScoreSums};

pub struct Summary<'a> {
    pub study: &'a Study,
    pub model: &'a NamedModel,
    pub evaluation: &'a Evaluation,
    pub tried: Tried,
    /// By output.
    pub ceilings: Vec<Ceiling>,
    pub leftovers: Vec<Option<Leftover>>,
    pub interpolated: f64,
    pub no_inputs: Option<ScoreSums>,
    pub fitted_start: Option<ScoreSums>,
    pub criteria: Criteria,
    /// By output.
    pub differences: Vec<Differences>,
    pub collinear: Vec<([String; 2], f64)>,
}

impl<'a> Summary<'a> {
    pub fn new(
        study: &'a Study,
        model: &'a NamedModel,
        evaluation: &'a Evaluation,
        tried: Tried,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (panels, outputs) = (study.panels(), study.outputs.len());
        Ok(Self {
            ceilings: ratings::ceilings(&panels, outputs, study.consensus()),
            leftovers: (0..outputs)
                .map(|output| evaluation.residuals.strongest_leftover(output))
                .collect(),
            interpolated: ratings::interpolated_share(&panels),
            no_inputs: evaluation.no_inputs(),
            fitted_start: evaluation
                .validated()
                .ok()
                .and_then(|scores| scores.fitted_start),
            criteria: evaluation.residuals.criteria(0),
            differences: (0..outputs)
                .map(|output| evaluation.differences(output))
                .collect(),
            collinear: evaluation.collinear_inputs(cancel)?,
            study,
            model,
            evaluation,
            tried,
        })
    }
}
