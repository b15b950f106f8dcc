//! All that a report holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::comparison::{Compared, compare};
use super::listeners::Listeners;
use super::modelling::Modelling;
use super::named::NamedModel;
use super::people::People;
use super::summary::Summary;
use crate::cancel::Cancel;
use crate::effects::{Effects, StepEstimate, StepOptions, graded_steps};
use crate::error::Result;
use crate::measure::checksum;
use crate::store::Cache;
use crate::study::Study;
use crate::workspace::{ModelSpec, plain_inputs};

/// The presets that the thesis takes on to its Table 5.6, with the ARX models of Table 5.4.
const COMPARED_PRESETS: [&str; 9] = [
    "PSS2_1", "ARX44_2", "ARX33_2", "ARX22_2", "ARX11_2", "ARX11S_1", "ARX11S_2", "ARX21S_1",
    "ARX21S_2",
];

/// What a report is asked besides its model.
#[derive(Debug, Clone, Default)]
pub struct Questions {
    /// For the effects; by default those that `affectid effects` takes, which no rating has chosen.
    pub inputs: Vec<String>,
    /// An attribute to compare the listeners by.
    pub by: Option<String>,
}

pub struct Modelled<'a> {
    pub summary: Summary<'a>,
    /// From the data.
    pub steps: Vec<StepEstimate>,
    pub effects: Result<Effects>,
    /// The model, the workspace's others, and those of the thesis's that these data allow.
    pub comparison: Vec<Compared>,
}

pub struct Dossier<'a> {
    pub study: &'a Study,
    pub questions: Questions,
    /// None without both music and ratings over time.
    pub modelled: Option<Modelled<'a>>,
    pub listeners: Listeners,
    pub people: Result<People>,
    /// Of every file that was read, with its path from the workspace.
    pub checksums: Vec<(String, String)>,
}

impl<'a> Dossier<'a> {
    /// Without a dynamic model.
    pub fn plain(
        study: &'a Study,
        questions: Questions,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Self> {
        let people = People::new(study, None, questions.by.as_deref(), 0, cancel);
        Self::of(study, questions, None, people, cache)
    }

    pub fn of_model(
        summary: Summary<'a>,
        modelling: &Modelling,
        questions: Questions,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (Summary { study, model, .. }, folded) = (&summary, &modelling.folded);
        let own = study.workspace.manifest.models.keys().map(String::as_str);
        let mut names: IndexSet<&str> = own.chain(COMPARED_PRESETS).collect();
        names.shift_remove(model.name.as_str());
        let others = names.into_iter().flat_map(|name| {
            study
                .model(Some(name))
                .and_then(|(name, spec)| NamedModel::of(study, &name, &spec))
        });
        let models: Vec<NamedModel> = [(*model).clone()].into_iter().chain(others).collect();

        let inputs = if questions.inputs.is_empty() {
            &plain_inputs(&study.inputs)
        } else {
            &questions.inputs
        };
        let asked = NamedModel::of(study, "--inputs", &ModelSpec::of_inputs(inputs))?;
        let people = People::new(
            study,
            Some((&folded.data, &asked)),
            questions.by.as_deref(),
            0,
            cancel,
        );
        let effects = match people.as_ref().map(|people| &people.responses) {
            Ok(Some(Ok(responses))) => Ok(responses.effects.clone()),
            _ => Effects::new(&folded.data, &asked.structure.trimmed().inputs, 0, cancel),
        };
        let study = *study;
        let modelled = Modelled {
            steps: graded_steps(folded, &model.structure, StepOptions::default(), cancel)
                .unwrap_or_default(),
            effects: effects.and_then(|effects| effects.with_gains(cancel)),
            comparison: compare(modelling, &models, None, cancel, || ()),
            summary,
        };
        cancel.check()?;
        Self::of(study, questions, Some(modelled), people, cache)
    }

    fn of(
        study: &'a Study,
        questions: Questions,
        modelled: Option<Modelled<'a>>,
        people: Result<People>,
        cache: &Cache,
    ) -> Result<Self> {
        if let (Err(error), Some(_)) = (&people, &questions.by) {
            return Err(error.clone());
        }
        Ok(Self {
            checksums: checksums(study, cache)?,
            listeners: Listeners::of(study),
            study,
            questions,
            modelled,
            people,
        })
    }
}

fn checksums(study: &Study, cache: &Cache) -> Result<Vec<(String, String)>> {
    let mut paths = Vec::from_iter(study.workspace.files()?.into_iter().map(|(path, _)| path));
    for files in study.songs.iter().map(|song| &song.files) {
        paths.extend(files.audio.iter().chain(&files.midi).cloned());
    }
    let name = |path: &PathBuf| {
        path.strip_prefix(&study.workspace.root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    let named = BTreeMap::from_iter(
        paths
            .iter()
            .filter(|path| path.is_file())
            .map(|path| (name(path), path)),
    );
    named
        .into_par_iter()
        .map(|(name, path)| Ok((name, checksum(cache, path)?)))
        .collect()
}
