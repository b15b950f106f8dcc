//! What a full report holds besides the summary of its model.

use indexmap::IndexSet;

use super::comparison::{Compared, compare};
use super::listeners::Listeners;
use super::modelling::Modelling;
use super::named::NamedModel;
use super::summary::Summary;
use crate::cancel::Cancel;
use crate::effects::{Effects, StepEstimate, StepOptions, graded_steps};
use crate::error::Result;
use crate::model::{Family, Structure};
use crate::workspace::plain_inputs;

/// The presets that the thesis takes on to its Table 5.6, with the ARX models of Table 5.4.
const COMPARED_PRESETS: [&str; 9] = [
    "PSS2_1", "ARX44_2", "ARX33_2", "ARX22_2", "ARX11_2", "ARX11S_1", "ARX11S_2", "ARX21S_1",
    "ARX21S_2",
];

pub struct Dossier<'a> {
    pub summary: Summary<'a>,
    /// From the data.
    pub steps: Vec<StepEstimate>,
    /// Of the inputs that `affectid effects` takes by itself, which no rating has chosen.
    pub effects: Result<Effects>,
    /// The model, the workspace's others, and those of the thesis's that these data allow.
    pub comparison: Vec<Compared>,
    pub listeners: Listeners,
}

impl<'a> Dossier<'a> {
    pub fn new(summary: Summary<'a>, modelling: &Modelling, cancel: &Cancel) -> Result<Self> {
        let Summary { study, model, .. } = summary;
        let mut names: IndexSet<&str> = study
            .workspace
            .manifest
            .models
            .keys()
            .map(String::as_str)
            .chain(COMPARED_PRESETS)
            .collect();
        names.shift_remove(model.name.as_str());
        let others = names.into_iter().flat_map(|name| {
            study
                .model(Some(name))
                .and_then(|(name, spec)| NamedModel::of(study, &name, &spec))
        });
        let models: Vec<NamedModel> = [model.clone()].into_iter().chain(others).collect();
        let steps = graded_steps(
            &modelling.folded,
            &model.structure,
            StepOptions::default(),
            cancel,
        )
        .unwrap_or_default();
        let inputs = Structure::new(Family::Arx, &plain_inputs(&study.inputs), 1).inputs;
        let effects = Effects::new(&modelling.folded.data, &inputs, 0, cancel)
            .and_then(|effects| effects.with_gains(cancel));
        let comparison = compare(modelling, &models, None, cancel, || ());
        cancel.check()?;
        Ok(Self {
            summary,
            steps,
            effects,
            comparison,
            listeners: Listeners::of(study),
        })
    }
}
