//! The user's own features over time, openSMILE's tables included.

use std::path::Path;

use indexmap::IndexMap;

use super::columns::Role;
use super::roles::Roles;
use super::table::Table;
use super::{Codes, Labels, Naming, Reading, Use, clock};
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

/// All that one file holds.
#[derive(Debug, Default)]
pub struct FeatureFile {
    pub tables: Vec<FeatureTable>,
    pub readings: Vec<Reading>,
    pub codes: Codes,
}

pub fn read(path: &Path, labels: &Labels, naming: &Naming, rate: f64) -> Result<FeatureFile> {
    // A file of all songs may have a sheet for each.
    let sheets = if labels.song.is_some() {
        vec![Table::read(path, naming)?]
    } else {
        Table::sheets(path, naming)?
    };
    let mut file = FeatureFile::default();
    for table in &sheets {
        let roles = roles(table, labels)?;
        file.readings.push(roles.reading(table, Use::Input));
        file.add(table, &roles, rate)?;
    }
    Ok(file)
}

fn roles(table: &Table, labels: &Labels) -> Result<Roles> {
    // A file with no column of songs is one song's.
    let one_song = Labels {
        song: labels
            .song
            .clone()
            .or(table.song_column().is_none().then(String::new)),
        ..Labels::default()
    };
    let mut roles = Roles::of(table, &one_song)?;
    // openSMILE's Python package stamps its frames with both bounds, and its program calls the song `name`.
    if let (None, Some(start), Some(end)) = (
        roles.time(),
        roles.hinted(table, Role::Start),
        roles.hinted(table, Role::End),
    ) && (0..table.rows()).all(|row| {
        table
            .stamp(row, start)
            .is_ok_and(|from| table.stamp(row, end).map_or(true, |to| to >= from))
    }) {
        (roles.0[start], roles.0[end]) = (Role::Time(None), Role::Unused);
    }
    if let Some(name) = table
        .header
        .iter()
        .position(|header| header == "name")
        .filter(|&name| roles.0[name] == Role::Value)
    {
        let varies = table.first_change(name).is_some();
        let is_song = varies && labels.song.is_none() && roles.find(Role::Song).is_none();
        roles.0[name] = if is_song { Role::Song } else { Role::Unused };
    }
    for (column, role) in roles.0.iter_mut().enumerate() {
        let is_input = *role == Role::Value && table.is_numeric(column);
        if !is_input && !matches!(role, Role::Time(_) | Role::Song | Role::Unused) {
            *role = Role::Attribute;
        }
    }
    if roles.find(Role::Value).is_none() {
        return Err(table.header_error("no column holds a feature"));
    }
    Ok(roles)
}

impl FeatureFile {
    fn add(&mut self, table: &Table, roles: &Roles, rate: f64) -> Result<()> {
        let naming = table.naming;
        let stamps = roles
            .time()
            .map(|column| clock::times(table, column, roles.0[column].time_unit().flatten()))
            .transpose()?;
        if stamps.is_none() {
            table.check_no_blank_line()?;
        }
        let mut songs: IndexMap<Option<&str>, Vec<usize>> = IndexMap::new();
        let song_column = roles.find(Role::Song);
        for row in 0..table.rows() {
            songs
                .entry(
                    song_column
                        .map(|column| table.name(row, column))
                        .transpose()?,
                )
                .or_default()
                .push(row);
        }
        for (song, rows) in songs {
            let times: Vec<f64> = match &stamps {
                Some(stamps) => {
                    let origin = clock::origin(naming, rows.iter().map(|&row| stamps[row]));
                    rows.iter().map(|&row| stamps[row] - origin).collect()
                }
                None => (0..rows.len())
                    .map(|index| index as f64 / naming.rate.unwrap_or(rate))
                    .collect(),
            };
            for (&time, &row) in times.iter().zip(&rows) {
                limits::check_length(time, rate).map_err(|cause| table.error(row, cause))?;
            }
            if rows.len() > 1 && times.iter().all(|&time| time == times[0]) {
                let cause = "all rows have one time, so they seem to be different songs, named in the first column";
                return Err(naming.doubt(
                    table.error(rows[1], cause),
                    "song",
                    table.header[0].as_str(),
                ));
            }
            let stamped = Curve::from_samples(
                &times.iter().map(|&time| (time, 0.0)).collect::<Vec<_>>(),
                rate,
            );
            let mut columns = Vec::new();
            for column in roles.all(Role::Value) {
                let name = &table.header[column];
                let values =
                    self.codes
                        .numbers(name, table, rows.iter().map(|&row| (row, column)))?;
                let samples: Vec<(f64, f64)> = times.iter().copied().zip(values).collect();
                columns.push((name.clone(), on_grid(&samples, &stamped, rate)));
            }
            let song = song.or(table.sheet()).map(|song| naming.song_name(song));
            self.tables.push(FeatureTable {
                song,
                first_row: stamped.first_known(),
                columns,
            });
        }
        Ok(())
    }
}

/// A row whose sample is undefined stays a gap, so that the feature holds there instead of being interpolated.
fn on_grid(samples: &[(f64, f64)], stamped: &Curve, rate: f64) -> Vec<f64> {
    let curve = Curve::from_samples(samples, rate);
    if samples.iter().all(|(_, value)| value.is_finite()) {
        return curve.values;
    }

    let is_undefined =
        |row: usize| !stamped.interpolated[row] && curve.interpolated.get(row) == Some(&true);
    (0..stamped.values.len())
        .map(|row| {
            if is_undefined(row) {
                f64::NAN
            } else {
                curve.at(row)
            }
        })
        .collect()
}
