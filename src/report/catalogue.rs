//! The catalogue of features, for `affectid features --list` and for the manual.

use serde_json::json;

use super::{Document, Report, Table};
use crate::features::catalogue::{self, Feature, SETS};

fn sets(feature: &Feature) -> Vec<&'static str> {
    SETS.into_iter().filter(|set| feature.is_in(set)).collect()
}

/// The feature's meaning, with its name in the thesis.
pub fn explain(feature: &Feature) -> String {
    feature.label.map_or(feature.meaning.clone(), |label| {
        format!("{} ({label} in the thesis)", feature.meaning)
    })
}

pub fn table() -> Table {
    let row = |feature: &&Feature| {
        vec![
            feature.name.clone(),
            feature.unit.to_owned(),
            sets(feature).join(", "),
            explain(feature),
        ]
    };
    Table::new(
        4,
        ["feature", "unit", "sets", "meaning"],
        catalogue::all().iter().map(row),
    )
}

pub fn report() -> Report {
    let mut document = Document::default();
    document.table(table());
    let entry = |feature: &&Feature| json!({ "name": feature.name, "unit": feature.unit, "sets": sets(feature), "label": feature.label, "meaning": feature.meaning });
    Report {
        document,
        json: json!({ "features": catalogue::all().iter().map(entry).collect::<Vec<_>>() }),
    }
}
