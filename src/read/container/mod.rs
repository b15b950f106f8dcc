//! Each kind of file that holds tables, as cells.

mod arff;
mod bids;
mod delimited;
mod lists;
mod npy;
mod workbook;

use std::path::Path;

use super::Naming;
use super::cells::Cells;
use crate::error::Result;

pub const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

/// One table, or a workbook's sheets.
pub fn read(path: &Path, naming: &Naming) -> Result<Vec<Cells>> {
    let tables = match super::extension(path).as_str() {
        kind if WORKBOOKS.contains(&kind) => workbook::read(path, naming)?,
        "npy" => vec![npy::read(path, naming)?],
        "gz" => vec![bids::read(path)?],
        _ => match super::text(path)? {
            text if arff::is_arff(&text) => vec![arff::parse(path, &text)?],
            text => vec![delimited::parse(path, &text)?],
        },
    };
    tables
        .into_iter()
        .map(|cells| lists::unfolded(path, cells))
        .collect()
}
