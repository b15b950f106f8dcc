//! What `affectid listeners` prints.

mod groups;
mod individuals;
mod moments;

use serde_json::{Value, json};

pub use self::moments::sentence;
use super::words::count;
use super::{Document, Report};
use crate::analysis::People;
use crate::study::Study;

/// Adds a table, which plain text cuts short if it is long.
fn add_table(document: &mut Document, table: super::Table) {
    document.table(super::Table {
        max_printed: Some(80),
        ..table
    });
}

/// The comparison of groups, the individuals, and the moments.
pub fn parts(study: &Study, people: &People, json: &mut Value) -> [Document; 3] {
    [groups::write, individuals::write, moments::write].map(|write| {
        let mut document = Document::default();
        write(&mut document, json, study, people);
        document
    })
}

pub fn report(study: &Study, people: &People) -> Report {
    let (mut document, audience) = (Document::default(), &people.together.audience);
    document.text(format!(
        "{} on {}. Raters of one name are taken to be one person.",
        count(audience.raters.len(), "listener"),
        count(audience.songs.len(), "song")
    ));
    let mut json = json!({ "level": audience.level });
    for part in parts(study, people, &mut json) {
        document.append(part);
    }
    Report { document, json }
}
