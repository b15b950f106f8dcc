//! What `affectid search` prints.

use std::time::Duration;

use serde_json::json;

use super::scores::{Headline, by_output, scores_json};
use super::words::{count, held_out};
use super::{Document, Report, fit, origin};
use crate::analysis::Summary;
use crate::model::Structure;

pub fn size(structure: &Structure) -> String {
    let (inputs, parameters) = (structure.trimmed().inputs.len(), structure.parameters());
    format!(
        "{}{}, {}, {}",
        structure.family().name(),
        structure
            .prior
            .as_ref()
            .map_or(String::new(), |prior| format!(
                " on the prior `{}`",
                prior.name
            )),
        count(inputs, "input"),
        count(parameters, "parameter")
    )
}

/// `saved_as` is the model's name in the workspace, if it was saved.
pub fn report(summary: &Summary, saved_as: Option<&str>, time: Duration) -> Report {
    let Summary {
        study,
        model,
        evaluation,
        ..
    } = *summary;
    let (structure, outputs) = (&model.structure, &study.outputs);
    let mut document = Document::default();
    fit::write_held_out(&mut document, summary);
    document.texts(origin::warning(model).map(|warning| format!("Warning: {warning}.")));
    document.heading(format!(
        "The model found in {:.1} s: {}",
        time.as_secs_f64(),
        size(structure)
    ));
    match saved_as {
        Some(name) => document.text(format!(
            "It is saved in the workspace as `{name}`, with how it was chosen."
        )),
        None => document.code(model.spec().lines()),
    }
    let json = json!({
        "model": { "name": saved_as, "family": structure.family(), "parameters": structure.parameters(), "structure": model.spec().table() },
        "chosen": origin::chosen_json(model, Some(evaluation)),
        "validation": held_out(evaluation.is_blocked()),
        "flattered": model.is_flattered(),
        "songs": evaluation.folded.data.songs.len(),
        "tried": model.provenance.as_ref().map(|provenance| provenance.tried),
        "seconds": { "search": time.as_secs_f64() },
        "scores": { "held_out": scores_json(outputs, evaluation.held_out_sums()) },
        "context": Headline::of(summary).json(outputs),
        "selection_r2": by_output(outputs, |output| evaluation.own_sums.as_ref()?.r2(output)),
    });
    Report { document, json }
}
