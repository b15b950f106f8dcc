//! What `affectid listeners` prints.

mod groups;
mod individuals;
mod moments;

use serde_json::json;

pub use self::moments::sentence;
use super::words::count;
use super::{Document, Report};
use crate::analysis::People;
use crate::study::Study;

/// Beyond these, only the JSON has a table's rows.
const MAX_ROWS: usize = 80;

/// Adds a table, cut short if it is long.
fn add_table(document: &mut Document, mut table: super::Table) {
    let more = table.rows.len().saturating_sub(MAX_ROWS);
    table.rows.truncate(MAX_ROWS);
    document.table(table);
    document.texts((more > 0).then(|| format!("`--json` has {more} more.")));
}

pub fn report(study: &Study, people: &People) -> Report {
    let (mut document, audience) = (Document::default(), &people.together.audience);
    document.text(format!(
        "{} on {}. Raters of one name are taken to be one person.",
        count(audience.raters.len(), "listener"),
        count(audience.songs.len(), "song")
    ));
    let mut json = json!({ "level": audience.level });
    groups::write(&mut document, &mut json, study, people);
    individuals::write(&mut document, &mut json, study, people);
    moments::write(&mut document, &mut json, study, people);
    Report { document, json }
}
