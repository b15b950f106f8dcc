//! Each kind of file that holds tables, as cells.

mod arff;
mod bids;
mod delimited;
mod lists;
mod npy;
mod workbook;

use std::io::Read;
use std::path::Path;

use super::Naming;
use super::cells::Cells;
use crate::error::{InFile, Result};
use crate::limits;

pub const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

/// One table, or a workbook's sheets.
pub fn read(path: &Path, naming: &Naming) -> Result<Vec<Cells>> {
    let tables = match super::extension(path).as_str() {
        kind if WORKBOOKS.contains(&kind) => workbook::read(path, naming)?,
        "npy" => vec![npy::read(path, naming)?],
        "gz" => vec![bids::read(path, &inflated(path)?)?],
        "tsv" if bids::may_have_sidecar(path) => vec![bids::read(path, &super::text(path)?)?],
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

fn inflated(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = flate2::read::MultiGzDecoder::new(std::fs::File::open(path).in_file(path)?);
    let size = file.take(limits::FILE_BYTES).read_to_end(&mut bytes);
    if size.in_file(path)? as u64 == limits::FILE_BYTES {
        return Err(super::too_large(path));
    }
    Ok(super::decoded(&bytes))
}
