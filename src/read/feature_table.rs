//! The user's own features over time, openSMILE's tables included.

use std::path::Path;

use indexmap::IndexMap;

use super::Naming;
use super::columns::Role;
use super::table::Table;
use crate::error::Result;
use crate::limits;
use crate::series::grid::Curve;

/// One song's columns on the grid, with NaN where a row has no value.
#[derive(Debug, Clone)]
pub struct FeatureTable {
    /// From the table's song column, if it has one.
    pub song: Option<String>,
    /// The row of the first time stamp.
    pub first_row: usize,
    pub columns: Vec<(String, Vec<f64>)>,
}

pub fn read(path: &Path, naming: &Naming, rate: f64) -> Result<Vec<FeatureTable>> {
    let table = Table::read(path, naming)?;
    let mut roles = table.roles()?;
    let times = match roles.iter().enumerate().find_map(|(column, role)| role.time_unit().map(|unit| (column, unit))) {
        Some((column, unit)) => table.times(column, unit).map(Some)?,
        None => python_opensmile_times(&table, &mut roles)?,
    };
    if times.is_none() {
        table.check_no_blank_line()?;
    }
    let features: Vec<usize> = (0..roles.len()).filter(|&c| roles[c] == Role::Value && table.is_numeric(c)).collect();
    if features.is_empty() {
        return Err(table.header_error("no column holds a feature"));
    }
    let song_column = roles.iter().position(|role| *role == Role::Song);
    let mut songs: IndexMap<Option<&str>, Vec<usize>> = IndexMap::new();
    for row in 0..table.rows() {
        songs.entry(song_column.map(|column| table.name(row, column)).transpose()?).or_default().push(row);
    }
    let assemble = |(song, rows): (Option<&str>, Vec<usize>)| {
        let time = |index: usize| times.as_ref().map_or(index as f64 / rate, |times| times[rows[index]]);
        for index in 0..rows.len() {
            limits::check_length(time(index), rate).map_err(|cause| table.error(rows[index], cause))?;
        }
        let column = |&column: &usize| {
            let values = rows.iter().map(|&row| table.number(row, column)).collect::<Result<Vec<f64>>>()?;
            let values = match times {
                Some(_) => on_grid(
                    &values.into_iter().enumerate().map(|(i, value)| (time(i), value)).collect::<Vec<_>>(),
                    rate,
                ),
                None => values,
            };
            Ok((table.header[column].clone(), values))
        };
        Ok(FeatureTable {
            song: song.map(super::song_name),
            first_row: Curve::from_samples(&(0..rows.len()).map(|i| (time(i), 0.0)).collect::<Vec<_>>(), rate)
                .first_known(),
            columns: features.iter().map(column).collect::<Result<_>>()?,
        })
    };
    songs.into_iter().map(assemble).collect()
}

/// A row whose sample is undefined stays a gap, so that the feature holds there instead of being interpolated.
fn on_grid(samples: &[(f64, f64)], rate: f64) -> Vec<f64> {
    let curve = Curve::from_samples(samples, rate);
    if samples.iter().all(|(_, value)| value.is_finite()) {
        return curve.values;
    }
    let stamped = Curve::from_samples(&samples.iter().map(|&(time, _)| (time, 0.0)).collect::<Vec<_>>(), rate);
    let is_undefined = |row: usize| !stamped.interpolated[row] && curve.interpolated.get(row) == Some(&true);
    (0..stamped.values.len()).map(|row| if is_undefined(row) { f64::NAN } else { curve.at(row) }).collect()
}

/// openSMILE's Python package stamps frames with `start` and `end`, written as `0 days 00:00:01.500000`.
fn python_opensmile_times(table: &Table, roles: &mut [Role]) -> Result<Option<Vec<f64>>> {
    let column = |name: &str| table.header.iter().position(|header| header.eq_ignore_ascii_case(name));
    let (Some(start), Some(end)) = (column("start"), column("end")) else { return Ok(None) };
    (roles[start], roles[end]) = (Role::Ignored, Role::Ignored);
    table.times(start, None).map(Some)
}
