//! Beat times: plain lists, Audacity labels and Sonic Visualiser layers all keep them in the first column.

use std::path::Path;

use super::columns::Role;
use super::table::Table;
use super::{Naming, clock};
use crate::error::{Error, Result};

/// Strictly increasing seconds, at least two.
pub fn read(path: &Path) -> Result<Vec<f64>> {
    let naming = Naming::default();
    let table = Table::read(path, &naming)?;
    let named = table
        .header
        .iter()
        .enumerate()
        .find_map(|(column, name)| Some((column, Role::of(name).time_unit()?)));
    let after_index = usize::from(table.has_header && table.header[0].is_empty());
    let (column, unit) = named.unwrap_or((after_index, None));
    let beats = match clock::times(&table, column, unit) {
        Err(error) if !error.is_doubt() => return Err(error),
        Ok(beats) if !table.header[column].eq_ignore_ascii_case("frame") => beats,
        _ => {
            return Err(table.error(
                0,
                "the beats seem to be in sample frames or milliseconds; export them in seconds",
            ));
        }
    };
    if let Some(row) = (1..beats.len()).find(|&row| beats[row] <= beats[row - 1]) {
        return Err(table.error(
            row,
            format!(
                "the beat at {} s is not after the one at {} s",
                beats[row],
                beats[row - 1]
            ),
        ));
    }
    if beats.len() < 2 {
        return Err(Error::in_file(path, "a tempo needs at least two beats"));
    }
    Ok(beats)
}
