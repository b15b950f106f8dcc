//! What `affectid scan` prints.

use serde_json::json;

use super::scores::{by_output, scores_json};
use super::words::score;
use super::{Document, Report, Table, fit, origin};
use crate::analysis::Summary;
use crate::validate::{ScanPoint, best_point};

pub fn describe_point(point: &ScanPoint) -> String {
    format!("na {}, nb {}, nk {}", point.na, point.nb, point.nk)
}

/// `saved` is the best point, if it was added to the workspace.
pub fn report(
    points: &[ScanPoint],
    outputs: &[String],
    is_blocked: bool,
    saved: Option<&Summary>,
) -> Report {
    let mut document = Document::default();
    document.texts(is_blocked.then(|| {
        "Blocks of time are held out, so the scores are of change within a piece.".to_owned()
    }));
    document.text("Held-out R² of ARX models in which each output feeds back on itself. An unstable model has none.");
    let row = |point: &ScanPoint| {
        let sizes = [point.na, point.nb, point.nk, point.structure.parameters()]
            .map(|size| size.to_string());
        sizes
            .into_iter()
            .chain(point.r2.iter().map(|&r2| score(r2)))
            .collect()
    };
    let header = ["na", "nb", "nk", "parameters"]
        .into_iter()
        .chain(outputs.iter().map(String::as_str));
    document.table(Table::new(0, header, points.iter().map(row)));
    if let Some(best) = best_point(points) {
        let honest = if saved.is_some() {
            "see the one below"
        } else {
            "`--save-as` gives one to quote"
        };
        document.text(format!(
            "The best is {}. Having been picked from many, its score flatters it; {honest}.",
            describe_point(&points[best])
        ));
    }
    let point = |point: &ScanPoint| {
        let r2 = by_output(outputs, |output| point.r2[output]);
        json!({ "na": point.na, "nb": point.nb, "nk": point.nk, "parameters": point.structure.parameters(), "r2": r2 })
    };
    let mut json = json!({ "points": points.iter().map(point).collect::<Vec<_>>() });
    if let Some(summary) = saved {
        fit::write_held_out(&mut document, summary);
        document
            .texts(origin::warning(summary.model).map(|warning| format!("Warning: {warning}.")));
        json["chosen"] = origin::chosen_json(summary.model, Some(summary.evaluation));
        json["flattered"] = summary.model.is_flattered().into();
        json["scores"] =
            json!({ "held_out": scores_json(outputs, summary.evaluation.held_out_sums()) });
    }
    Report { document, json }
}
