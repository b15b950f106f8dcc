//! A table with one row per song, or per song and rater.

use std::path::Path;

use super::Naming;
use super::columns::Role;
use super::table::Table;
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct SongTable {
    /// The song of each row; rows are numbered where the table names none.
    pub songs: Vec<String>,
    pub raters: Option<Vec<String>>,
    /// The numeric columns, with NaN for a missing value.
    pub columns: Vec<(String, Vec<f64>)>,
}

pub fn read(path: &Path) -> Result<SongTable> {
    let table = Table::read(path, &Naming::default())?;
    let roles = table.roles()?;
    let names = |role: Role| {
        let cells = |column| (0..table.rows()).map(|row| table.name(row, column).map(super::song_name)).collect();
        roles.iter().position(|other| *other == role).map(cells).transpose()
    };
    let is_measured =
        |&column: &usize| matches!(roles[column], Role::Value | Role::Time(_)) && table.is_numeric(column);
    let columns =
        (0..roles.len()).filter(is_measured).map(|column| Ok((table.header[column].clone(), table.numbers(column)?)));
    Ok(SongTable {
        songs: names(Role::Song)?.unwrap_or_else(|| (1..=table.rows()).map(|row| row.to_string()).collect()),
        raters: names(Role::Rater)?,
        columns: columns.collect::<Result<_>>()?,
    })
}
