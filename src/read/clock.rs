//! Which column is the time, and what it is in seconds. The thresholds are conventions, not tuned.

use std::collections::HashSet;

use super::columns::{Role, is_rating_name, is_timelike, words};
use super::roles::Roles;
use super::table::Table;
use super::{Clock, Labels, Naming, TimeUnit, number};
use crate::error::{Error, Result};
use crate::series::Name;
use crate::series::stats::{argmax, extent, median};

/// A clock that is never within this many seconds of 0 does not start with the song.
const HOUR: f64 = 3600.0;
/// Of the steps from one row to the next that must rise, since a clock starts again with each song and rater.
const RISING: f64 = 0.7;

/// Leaves one time column at most, or says what is in doubt. The `open` columns have no role yet.
pub fn choose(table: &Table, roles: &mut Roles, open: &[usize], labels: &Labels) -> Result<()> {
    let named: Vec<usize> = (0..roles.0.len()).filter(|&column| roles.0[column].time_unit().is_some()).collect();
    let is_numbered_clock = |&column: &usize| {
        let name = &table.header[column];
        name.to_lowercase().starts_with("time") && name.ends_with(|c: char| c.is_ascii_digit()) && is_timelike(name)
    };
    if let Some(column) = open.iter().copied().find(is_numbered_clock).filter(|&column| rises_at_first(table, column)) {
        let name = &table.header[column];
        return Err(table.header_error(format!(
            "`{name}` seems to be the clock of some columns only; put them below each other, with a column `rater` or `song`"
        )));
    }
    let is_bound = |column: usize| matches!(Role::hinted(&table.header[column]), Role::Start | Role::End);
    let is_clock =
        |&column: &usize| is_timelike(&table.header[column]) && !is_bound(column) && rising(table, column).is_some();
    let unnamed: Vec<usize> = open.iter().copied().filter(is_clock).collect();
    let is_wall = |column: usize| {
        let unit = roles.0[column].time_unit().flatten();
        (0..table.rows()).all(|row| seconds(table, row, column, unit).is_ok_and(|time| time.abs() >= HOUR))
    };
    let (walls, others): (Vec<usize>, Vec<usize>) = named.iter().partition(|&&column| is_wall(column));
    let doubt = |column: usize, cause: String| {
        table.naming.doubt(table.header_error(cause), "time", table.header[column].as_str())
    };
    let own: Vec<usize> = if others.is_empty() && !walls.is_empty() {
        unnamed.iter().copied().filter(|&column| !is_wall(column)).collect()
    } else {
        others
    };
    match own[..] {
        [time] => {
            for wall in walls {
                roles.0[wall] = Role::Attribute;
            }
            roles.0[time] = Role::Time(roles.0[time].time_unit().flatten());
            Ok(())
        }
        [first, second, ..] => {
            let [first_name, second_name] = [first, second].map(|column| &table.header[column]);
            Err(doubt(
                first,
                format!("both `{first_name}` and `{second_name}` could be the time, and it may be the first"),
            ))
        }
        [] if !walls.is_empty() || table.naming.rate.is_some() || !has_rows_per_song(table, roles, labels) => Ok(()),
        [] => {
            let is_axis = |&column: &usize| {
                !is_bound(column) && !is_rating_name(&Name::letters(&table.header[column])) && is_even(table, column)
            };
            let counts_frames = |&&column: &&usize| {
                let words = words(&table.header[column]);
                ["frame", "frames", "sample"].iter().any(|word| words.first().is_some_and(|first| first == word))
                    && rising(table, column).is_some()
            };
            if let Some(&column) = open.iter().filter(|_| unnamed.is_empty()).find(counts_frames) {
                let name = &table.header[column];
                return Err(table.header_error(format!(
                    "`{name}` counts frames of unknown length; list it under `unused`, and give the rows per second as `rate`, under [{}]",
                    table.naming.section
                )));
            }
            let Some(column) = unnamed.first().copied().or_else(|| open.iter().copied().find(is_axis)) else {
                return Ok(());
            };
            let cause = format!("no column is named `time`, but `{}` rises like one", table.header[column]);
            Err(doubt(column, cause).otherwise("the `rate` of its rows").likely(unnamed.len() == 1))
        }
    }
}

fn has_rows_per_song(table: &Table, roles: &Roles, labels: &Labels) -> bool {
    let repeats =
        |column| (0..table.rows()).map(|row| table.text(row, column)).collect::<HashSet<_>>().len() < table.rows();
    let keys = [Role::Song, Role::Rater].map(|role| roles.find(role));
    match keys {
        [None, None] => labels.song.is_some() || labels.rater.is_some(),
        _ => keys.into_iter().flatten().all(repeats),
    }
}

/// For a column that may end before the others.
fn rises_at_first(table: &Table, column: usize) -> bool {
    let stamps: Vec<f64> = (0..table.rows().min(8)).map_while(|row| table.stamp(row, column).ok()).collect();
    stamps.len() > 1 && steps(&stamps).len() == stamps.len() - 1
}

/// The steps up of a column that mostly rises.
fn rising(table: &Table, column: usize) -> Option<Vec<f64>> {
    let stamps: Vec<f64> = (0..table.rows()).map(|row| table.stamp(row, column).ok()).collect::<Option<_>>()?;
    let (steps, changes) = (steps(&stamps), stamps.windows(2).filter(|pair| pair[0] != pair[1]).count());
    (steps.len() >= 3 && steps.len() as f64 >= RISING * changes as f64).then_some(steps)
}

/// Whether a column rises in even steps. Steps of 1 are those of a row's number, which gives the same rows.
fn is_even(table: &Table, column: usize) -> bool {
    rising(table, column).is_some_and(|mut steps| {
        let usual = median(&mut steps);
        let even = steps.iter().filter(|&&step| (step / usual - 1.0).abs() < 0.1).count();
        usual != 1.0 && even >= 5 && even as f64 >= RISING * table.rows() as f64
    })
}

pub fn steps(times: &[f64]) -> Vec<f64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0).collect()
}

/// The workspace's unit comes before the header's, and `mm:ss` needs neither.
fn seconds(table: &Table, row: usize, column: usize, unit: Option<TimeUnit>) -> Result<f64> {
    let unit = table.naming.time_unit.or(unit).filter(|_| !number::is_clock(table.text(row, column)));
    Ok(unit.unwrap_or(TimeUnit::Seconds).to_seconds(table.stamp(row, column)?))
}

/// The column in seconds, unless its unit or its origin is in doubt.
pub fn times(table: &Table, column: usize, unit: Option<TimeUnit>) -> Result<Vec<f64>> {
    let times = (0..table.rows()).map(|row| seconds(table, row, column, unit)).collect::<Result<Vec<f64>>>()?;
    let (naming, last) = (table.naming, argmax(times.iter().copied()).unwrap_or(0));
    if unit.is_none() && !number::is_clock(table.text(last, column)) {
        check_unit(&times, naming, |cause| table.cell_error(last, column, cause))?;
    }
    if naming.clock.is_none() && times.iter().all(|time| time.abs() >= HOUR) {
        let cause = "seems to be the time of day, so that each song starts at its first stamp";
        return Err(naming
            .doubt(table.cell_error(0, column, cause), "clock", "session")
            .otherwise("`clock = \"song\"`"));
    }
    Ok(times)
}

/// Nobody samples a song every 100 s, or an hour of music every 10 s. Read as seconds, such stamps would fill the memory.
pub fn check_unit(times: &[f64], naming: &Naming, error: impl Fn(&str) -> Error) -> Result<()> {
    let (mut steps, span) = (steps(times), extent(times.iter().copied()).map_or(0.0, |(first, last)| last - first));
    let step = if steps.is_empty() || naming.time_unit.is_some() { 0.0 } else { median(&mut steps) };
    if step >= 100.0 || (step >= 10.0 && span > HOUR) {
        let fault = error(&format!("seems to be milliseconds, since the stamps are {step:.0} apart"));
        return Err(naming.doubt(fault, "time_unit", "ms").otherwise("`time_unit = \"s\"`").likely(true));
    }
    Ok(())
}

/// What to take from each of one song's times.
pub fn origin(naming: &Naming, times: impl Iterator<Item = f64>) -> f64 {
    extent(times).filter(|_| naming.clock == Some(Clock::Session)).map_or(0.0, |(first, _)| first)
}
