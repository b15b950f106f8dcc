//! Writing CSV in which names stay text.

use std::path::Path;

use super::atomic;
use crate::error::{Error, InFile, Result};

/// Text that cannot move the cursor, change colours or reverse the writing direction.
pub fn safe(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            }
        })
        .collect()
}

/// A spreadsheet would run a cell that begins like a formula, so such a name gets a leading apostrophe.
pub fn text_cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, safe(text))
}

pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row)
            .expect("writing to memory cannot fail");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Adds rows to a table that has this very header, or begins one. The old rows stay byte for byte.
pub fn append_rows(path: &Path, header: &[String], rows: &str) -> Result<()> {
    let header = csv([header.to_vec()]);
    let old = if path.exists() {
        std::fs::read_to_string(path).in_file(path)?
    } else {
        header.clone()
    };
    if old.lines().next() != header.lines().next() {
        return Err(Error::at_line(
            path,
            1,
            format!(
                "rows can be added only under the header `{}`",
                header.trim_end()
            ),
        ));
    }
    atomic::write(
        path,
        format!("{old}{}{rows}", if old.ends_with('\n') { "" } else { "\n" }),
    )
}
