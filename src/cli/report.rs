//! `affectid report`.

use super::arguments::ReportArguments;
use super::console::Console;
use super::loaded::{Opened, check_destinations};
use crate::analysis::{Dossier, OverSongs, Questions};
use crate::cancel::Cancel;
use crate::error::{InFile, Result};
use crate::report::paper;
use crate::store;
use crate::workspace::ModelSpec;

pub fn report(arguments: &ReportArguments, console: &Console) -> Result<()> {
    let (choice, cancel) = (&arguments.model, Cancel::default());
    check_destinations(&choice.workspace, [&arguments.output])?;
    let mut opened = Opened::or_unrated(&choice.workspace, choice.rater.as_ref(), console)?;
    let questions = Questions {
        inputs: arguments.inputs.clone(),
        by: arguments.by.clone(),
    };
    opened
        .check_attribute(questions.by.as_deref())
        .in_file(&choice.workspace)?;
    let (asked, study) = (opened.of_inputs(&questions.inputs), &mut opened.study);
    if study.is_unrated || study.is_static || study.offered.is_empty() {
        let mut regressions = Vec::new();
        if study.is_static && !study.offered.is_empty() {
            study.want(&[asked])?;
            console.load(study)?;
            regressions = OverSongs::of_outputs(study, &cancel).in_file(&choice.workspace)?;
        } else if !study.is_unrated && study.panels().is_empty() {
            return Err(study.why_unrated());
        }
        let dossier =
            Dossier::plain(study, questions, &console.cache, &cancel).in_file(&choice.workspace)?;
        return store::write(&arguments.output, paper::html(&dossier, &regressions));
    }
    let mut others = Vec::from_iter(study.workspace.manifest.models.clone());
    others.push((
        "thesis".to_owned(),
        ModelSpec::of_inputs(&["thesis".to_owned()]),
    ));
    let models = [opened.model(choice.model.as_deref())?, asked];
    let loaded = opened.load(&models, others, console)?;
    let evaluation = loaded.evaluate(&loaded.models[0])?;
    let summary = loaded.summary(&loaded.models[0], &evaluation)?;
    let dossier = Dossier::of_model(
        summary,
        &loaded.modelling,
        questions,
        &console.cache,
        &cancel,
    )
    .in_file(&choice.workspace)?;
    store::write(&arguments.output, paper::html(&dossier, &[]))
}
