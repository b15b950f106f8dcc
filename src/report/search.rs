//! What `affectid search` prints.

use std::time::Duration;

use serde_json::json;

use super::fit::{Headline, by_output, scores_json};
use super::words::{centring, count, score};
use super::{Document, Report};
use crate::model::Bench;
use crate::ratings::Ceiling;
use crate::validate::{Found, Tallies};
use crate::workspace::ModelSpec;

/// `saved_as` is the model's name in the workspace, if it was saved.
pub fn report(found: &Found, bench: &Bench, ceilings: &[Ceiling], saved_as: Option<&str>, time: Duration) -> Report {
    let (structure, outputs) = (&found.structure, &bench.data.outputs);
    let headline = Headline {
        tallies: Some(&found.nested),
        no_inputs: Some(Tallies::without_inputs(bench, structure.centre)),
        ceilings,
        centre: structure.centre,
    };
    let spec = ModelSpec::of(structure);
    let mut document = Document::default();
    document.heading(format!("Held-out songs, blind simulation of {}", centring(structure.centre)));
    document.text("The whole search was repeated inside each fold, so this score does not flatter it.");
    headline.write(&mut document, outputs);
    document.heading(format!(
        "The model found: {}, {}, {}",
        structure.family.name(),
        count(structure.inputs.len(), "input"),
        count(structure.parameters(), "parameter")
    ));
    let own: Vec<String> =
        outputs.iter().zip(&found.own_r2).map(|(output, &r2)| format!("{output} {}", score(r2))).collect();
    document.text(format!(
        "On the folds that chose it, it scores {}. `affectid fit` will show that; quote the table above.",
        own.join(", ")
    ));
    document.text(format!("{} tried in {:.1} s.", count(found.tried, "structure"), time.as_secs_f64()));
    match saved_as {
        Some(name) => document.text(format!("It is saved in the workspace as `{name}`.")),
        None => document.code(spec.lines()),
    }
    let json = json!({
        "model": { "name": saved_as, "family": structure.family, "parameters": structure.parameters(), "structure": spec.table() },
        "songs": bench.data.songs.len(),
        "tried": found.tried,
        "seconds": { "search": time.as_secs_f64() },
        "scores": { "held_out": scores_json(outputs, Some(&found.nested)) },
        "context": headline.json(outputs),
        "selection_r2": by_output(outputs, |output| found.own_r2[output]),
    });
    Report { document, json }
}
