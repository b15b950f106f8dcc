//! What the sheets of a workbook of ratings are named after.

use super::layout::Layout;
use super::options::{Options, Sheets};
use crate::error::{Error, Result};
use crate::read::Labels;
use crate::read::columns::{Role, is_rating_name, is_summary};
use crate::read::table::Table;
use crate::series::Name;

/// The role that nothing else fills; none where the rows say it all.
pub fn named_after(sheets: &[Table], labels: &Labels, options: &Options) -> Result<Option<Sheets>> {
    let (first, naming) = (&sheets[0], &options.naming);
    let names: Vec<&str> = sheets.iter().filter_map(Table::sheet).collect();
    if names.is_empty() || options.sheets.is_some() {
        return Ok(options.sheets);
    }
    let is_output = |name: &&str| {
        is_rating_name(&Name::letters(name)) || Name::position(name, &naming.outputs).is_some()
    };
    if names.iter().all(is_output) {
        return Ok(Some(Sheets::Outputs));
    }
    let is_odd = |table: &&Table| {
        table.header.first() != first.header.first() || table.sheet().is_some_and(is_summary)
    };
    let odd: Vec<&str> = sheets
        .iter()
        .filter(is_odd)
        .filter_map(Table::sheet)
        .collect();
    if !odd.is_empty() {
        let fault = Error::in_file(
            first.path(),
            format!(
                "the sheet `{}` is unlike the others, and may hold no ratings",
                odd[0]
            ),
        );
        return Err(naming.doubt(fault, "unused", odd));
    }
    let layout = Layout::of(first, labels, options)?;
    let has_song = labels.song.is_some() || layout.roles.find(Role::Song).is_some();
    let has_rater = layout.has_rater(labels);
    let is_own_rater = |table: &Table| {
        let column = layout
            .roles
            .find(Role::Rater)
            .filter(|&column| column < table.header.len());
        column.is_some_and(|column| Some(table.text(0, column)) == table.sheet())
    };
    match (has_song, has_rater) {
        (true, true) => Ok(None),
        (false, true) if sheets.iter().all(is_own_rater) => Ok(None),
        (false, true) => Ok(Some(Sheets::Songs)),
        (true, false) => Ok(Some(Sheets::Raters)),
        (false, false) => {
            let cause = "has several sheets, which may be named after raters";
            Err(naming
                .doubt(Error::in_file(first.path(), cause), "sheets", "raters")
                .otherwise("`sheets = \"songs\"` or `\"outputs\"`"))
        }
    }
}
