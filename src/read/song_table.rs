//! Tables with one row per song, or per song and rater.

use std::collections::HashMap;
use std::path::Path;

use super::columns::Role;
use super::roles::Roles;
use super::table::Table;
use super::{FileKind, Labels, Naming};
use crate::error::{Error, Result};
use crate::series::Name;

#[derive(Debug, Clone)]
pub struct SongTable {
    /// The song of each row; rows are numbered where the table names none.
    pub songs: Vec<String>,
    pub raters: Option<Vec<String>>,
    /// The numeric columns, with NaN for a missing value.
    pub columns: Vec<(String, Vec<f64>)>,
}

impl SongTable {
    /// Only the naming's `outputs` are read, if it lists any.
    pub fn of(table: &Table) -> Result<Self> {
        let roles = Roles::of(table, &Labels::default())?;
        let names = |role: Role| {
            let name = |row, column| {
                table
                    .name(row, column)
                    .map(|cell| table.naming.song_name(cell))
            };
            roles
                .find(role)
                .map(|column| (0..table.rows()).map(|row| name(row, column)).collect())
                .transpose()
        };
        let wanted = &table.naming.outputs;
        let is_measured = |&column: &usize| {
            let is_wanted = wanted.is_empty() || wanted.contains(&table.header[column]);
            (roles.0[column].time_unit().is_some() || (roles.0[column] == Role::Value && is_wanted))
                && table.is_numeric(column)
        };
        let measured: Vec<usize> = (0..roles.0.len()).filter(is_measured).collect();
        if roles.find(Role::Song).is_none() {
            check_no_hidden_songs(table, &measured)?;
        }
        let columns = measured
            .iter()
            .map(|&column| Ok((table.header[column].clone(), table.numbers(column)?)));
        Ok(Self {
            songs: names(Role::Song)?
                .unwrap_or_else(|| (1..=table.rows()).map(|row| row.to_string()).collect()),
            raters: names(Role::Rater)?,
            columns: columns.collect::<Result<_>>()?,
        })
    }
}

/// Rows of one song that passed for different songs would land on both sides of a fold. They show as a column in
/// whose groups half of the measures or more never change.
fn check_no_hidden_songs(table: &Table, measured: &[usize]) -> Result<()> {
    /// A number that names a song is looked for among the first columns.
    const FIRST: usize = 3;
    for key in (0..table.header.len()).filter(|&column| column < FIRST || !table.is_numeric(column))
    {
        let mut groups = HashMap::new();
        let firsts: Vec<usize> = (0..table.rows())
            .map(|row| *groups.entry(table.text(row, key)).or_insert(row))
            .collect();
        if groups.len() < 3 || 3 * groups.len() > 2 * table.rows() {
            continue;
        }
        let is_same = |column, row, other| table.text(row, column) == table.text(other, column);
        let is_fixed = |&&column: &&usize| {
            column != key
                && (0..table.rows()).all(|row| is_same(column, row, firsts[row]))
                && (0..table.rows()).any(|row| !is_same(column, row, 0))
        };
        let fixed = measured.iter().filter(is_fixed).count();
        if fixed > 0 && 2 * fixed >= measured.iter().filter(|&&column| column != key).count() {
            let name = table.header[key].as_str();
            let cause = format!(
                "rows with the same `{name}` repeat each other's measures, so it seems to name the song"
            );
            return Err(table
                .header_error(cause)
                .doubt("ratings", "song", name)
                .otherwise("simply rename the column `song`"));
        }
    }
    Ok(())
}

/// `(song, group)` from a table of songs and one other column, such as their albums.
pub fn groups(path: &Path, has_folders: bool) -> Result<Vec<(String, String)>> {
    let naming = Naming {
        has_folders,
        rate: Some(1.0),
        ..Naming::default()
    };
    let table = Table::read(path, &naming)?;
    let roles = Roles::of(&table, &Labels::default())?;
    let others: Vec<usize> = (0..roles.0.len())
        .filter(|&column| !matches!(roles.0[column], Role::Song | Role::Unused))
        .collect();
    let named = others
        .iter()
        .copied()
        .find(|&column| table.header[column].eq_ignore_ascii_case("group"));
    let (Some(song), Some(group)) = (
        roles.find(Role::Song),
        named.or((others.len() == 1).then(|| others[0])),
    ) else {
        return Err(table.header_error("a table of groups needs the columns `song` and `group`"));
    };
    let grouped = (0..table.rows()).filter(|&row| !table.text(row, group).is_empty());
    if grouped.clone().next().is_none() {
        return Err(table.header_error("no song has a group"));
    }
    grouped
        .map(|row| {
            Ok((
                naming.song_name(table.name(row, song)?),
                table.name(row, group)?.to_owned(),
            ))
        })
        .collect()
}

/// `(file, id)` from a table that says which song each music file is. A file is named as its song otherwise would be.
pub fn ids(path: &Path, has_folders: bool) -> Result<Vec<(String, String)>> {
    let naming = Naming {
        has_folders,
        ..Naming::default()
    };
    let table = Table::read(path, &naming)?;
    let columns =
        || (0..table.header.len()).map(|column| (column, Name::letters(&table.header[column])));
    let holds_files = |column| FileKind::of(Path::new(table.text(0, column))).is_some();
    let is_named_file = |name: &str| name.contains("file") || name.contains("path");
    let file = columns()
        .find(|(column, _)| holds_files(*column))
        .or_else(|| columns().find(|(_, name)| is_named_file(name)));
    let file = file.map(|(column, _)| column);
    let others = || columns().filter(|(column, _)| Some(*column) != file);
    let is_id =
        |name: &str| name == "id" || (name.ends_with("id") && Role::hinted(name) == Role::Song);
    let id = others()
        .find(|(_, name)| is_id(name))
        .or_else(|| others().find(|(_, name)| Role::hinted(name) == Role::Song));
    let (Some(file), Some((id, _))) = (file, id) else {
        return Err(table.header_error("a table of ids needs the columns `file` and `id`"));
    };
    let (mut pairs, mut known) = (Vec::new(), HashMap::new());
    for row in 0..table.rows() {
        let cell = table.name(row, file)?;
        let (name, id) = (
            match FileKind::of(Path::new(cell)) {
                Some(_) => naming.file_name(cell),
                None => naming.song_name(cell),
            },
            naming.song_name(table.name(row, id)?),
        );
        if let Some(other) = known
            .insert(Name::new(&name), id.clone())
            .filter(|other| *other != id)
        {
            let cause = format!(
                "`{name}` is both `{other}` and `{id}`; if the files are in two folders, put {{folder}} in the pattern"
            );
            return Err(table.error(row, cause));
        }
        pairs.push((name, id));
    }
    Ok(pairs)
}

/// `(rater, song)` in the order heard: that of a `position` column, or else that of the rows.
pub fn listening_order(path: &Path) -> Result<Vec<(String, String)>> {
    let naming = Naming {
        rate: Some(1.0),
        ..Naming::default()
    };
    let SongTable {
        songs,
        raters: Some(raters),
        columns,
    } = SongTable::of(&Table::read(path, &naming)?)?
    else {
        return Err(Error::in_file(
            path,
            "a listening order needs the columns `rater` and `song`",
        ));
    };
    let mut rows: Vec<usize> = (0..songs.len()).collect();
    if let Some((_, positions)) = columns.first() {
        rows.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
    }
    Ok(rows
        .into_iter()
        .map(|row| (raters[row].clone(), songs[row].clone()))
        .collect())
}
