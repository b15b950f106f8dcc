//! A table with one row per song, or per song and rater.

use std::path::Path;

use super::Naming;
use super::columns::Role;
use super::table::Table;
use crate::error::{Error, Result};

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

/// `(song, group)` from a table of songs and one other column, such as their albums.
pub fn groups(path: &Path) -> Result<Vec<(String, String)>> {
    let table = Table::read(path, &Naming::default())?;
    let roles = table.roles()?;
    let others: Vec<usize> =
        (0..roles.len()).filter(|&column| !matches!(roles[column], Role::Song | Role::Ignored)).collect();
    let named = others.iter().copied().find(|&column| table.header[column].eq_ignore_ascii_case("group"));
    let (Some(song), Some(group)) =
        (roles.iter().position(|role| *role == Role::Song), named.or((others.len() == 1).then(|| others[0])))
    else {
        return Err(table.header_error("a table of groups needs the columns `song` and `group`"));
    };
    let grouped = (0..table.rows()).filter(|&row| !table.text(row, group).is_empty());
    grouped.map(|row| Ok((super::song_name(table.name(row, song)?), table.name(row, group)?.to_owned()))).collect()
}

/// `(rater, song)` in the order heard: that of a `position` column, or else that of the rows.
pub fn listening_order(path: &Path) -> Result<Vec<(String, String)>> {
    let SongTable { songs, raters: Some(raters), columns } = read(path)? else {
        return Err(Error::in_file(path, "a listening order needs the columns `rater` and `song`"));
    };
    let mut rows: Vec<usize> = (0..songs.len()).collect();
    if let Some((_, positions)) = columns.first() {
        rows.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
    }
    Ok(rows.into_iter().map(|row| (raters[row].clone(), songs[row].clone())).collect())
}
