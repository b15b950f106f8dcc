//! Which column is the time. The thresholds are conventions, not tuned.

use std::collections::HashSet;

use super::Labels;
use super::clock::{HOUR, seconds, steps};
use super::columns::{Role, is_rating_name, is_timelike, words};
use super::table::Table;
use crate::error::Result;
use crate::series::Name;
use crate::series::stats::median;

/// Of the steps from one row to the next that must rise, since a clock starts again with each song and rater.
const RISING: f64 = 0.7;

/// Leaves one time column at most, or says what is in doubt. The `open` columns have no role yet.
pub fn choose(table: &Table, roles: &mut [Role], open: &[usize], labels: &Labels) -> Result<()> {
    check_one_clock(table, open)?;
    let is_clock = |&column: &usize| {
        is_timelike(&table.header[column])
            && !is_bound(table, column)
            && rising(table, column).is_some()
    };
    let unnamed: Vec<usize> = open.iter().copied().filter(is_clock).collect();
    let is_wall = |&column: &usize| {
        let unit = roles[column].time_unit().flatten();
        (0..table.rows())
            .all(|row| seconds(table, row, column, unit).is_ok_and(|time| time.abs() >= HOUR))
    };
    let named = (0..roles.len()).filter(|&column| roles[column].time_unit().is_some());
    let (walls, mut own): (Vec<usize>, Vec<usize>) = named.partition(is_wall);
    if own.is_empty() && !walls.is_empty() {
        own.extend(unnamed.iter().copied().filter(|column| !is_wall(column)));
    }
    match own[..] {
        [time] => {
            for wall in walls {
                roles[wall] = Role::Attribute;
            }
            roles[time] = Role::Time(roles[time].time_unit().flatten());
            Ok(())
        }
        [first, second, ..] => {
            let [first, second] = [first, second].map(|column| table.header[column].as_str());
            let cause =
                format!("both `{first}` and `{second}` could be the time, and it may be the first");
            Err(table.naming.doubt(table.header_error(cause), "time", first))
        }
        [] if !walls.is_empty()
            || table.naming.rate.is_some()
            || !has_rows_per_song(table, roles, labels) =>
        {
            Ok(())
        }
        [] => check_no_hidden_time(table, open, &unnamed),
    }
}

fn is_bound(table: &Table, column: usize) -> bool {
    matches!(Role::hinted(&table.header[column]), Role::Start | Role::End)
}

/// Refuses tables that were pasted side by side, as `time.1` and `time_p2` show.
fn check_one_clock(table: &Table, open: &[usize]) -> Result<()> {
    for &column in open {
        let name = &table.header[column];
        let is_numbered =
            name.to_lowercase().starts_with("time") && name.ends_with(|c: char| c.is_ascii_digit());
        if is_numbered && rises_at_first(table, column) {
            return Err(table.header_error(format!(
                "`{name}` seems to be the clock of some columns only; put them below each other, \
                 with a column `rater` or `song`"
            )));
        }
    }
    Ok(())
}

/// Refuses a column that rises like a time. The `clocks` are named like one too.
fn check_no_hidden_time(table: &Table, open: &[usize], clocks: &[usize]) -> Result<()> {
    let counts_frames = |&&column: &&usize| {
        let first_word = words(&table.header[column])
            .into_iter()
            .next()
            .unwrap_or_default();
        ["frame", "frames", "sample"].contains(&first_word.as_str())
            && rising(table, column).is_some()
    };
    if let Some(&column) = open
        .iter()
        .filter(|_| clocks.is_empty())
        .find(counts_frames)
    {
        return Err(table.header_error(format!(
            "`{}` counts frames of unknown length; list it under `unused`, and give the rows per second \
             as `rate`, under [{}]",
            table.header[column], table.naming.section
        )));
    }
    let is_axis = |&&column: &&usize| {
        !is_bound(table, column)
            && !is_rating_name(&Name::letters(&table.header[column]))
            && is_even(table, column)
    };
    let Some(&column) = clocks.first().or_else(|| open.iter().find(is_axis)) else {
        return Ok(());
    };
    let name = table.header[column].as_str();
    let fault = table.header_error(format!(
        "no column is named `time`, but `{name}` rises like one"
    ));
    Err(table
        .naming
        .doubt(fault, "time", name)
        .otherwise("the `rate` of its rows")
        .likely(clocks.len() == 1))
}

fn has_rows_per_song(table: &Table, roles: &[Role], labels: &Labels) -> bool {
    let repeats = |column| {
        (0..table.rows())
            .map(|row| table.text(row, column))
            .collect::<HashSet<_>>()
            .len()
            < table.rows()
    };
    let keys = [Role::Song, Role::Rater].map(|role| roles.iter().position(|other| *other == role));
    match keys {
        [None, None] => labels.song.is_some() || labels.rater.is_some(),
        _ => keys.into_iter().flatten().all(repeats),
    }
}

/// For a column that may end before the others.
fn rises_at_first(table: &Table, column: usize) -> bool {
    let stamps: Vec<f64> = (0..table.rows().min(8))
        .map_while(|row| table.stamp(row, column).ok())
        .collect();
    stamps.len() > 1 && steps(&stamps).len() == stamps.len() - 1
}

/// The steps up of a column that mostly rises.
fn rising(table: &Table, column: usize) -> Option<Vec<f64>> {
    let stamps: Vec<f64> = (0..table.rows())
        .map(|row| table.stamp(row, column).ok())
        .collect::<Option<_>>()?;
    let (steps, changes) = (
        steps(&stamps),
        stamps.windows(2).filter(|pair| pair[0] != pair[1]).count(),
    );
    (steps.len() >= 3 && steps.len() as f64 >= RISING * changes as f64).then_some(steps)
}

/// Whether a column rises in even steps. Steps of 1 are those of a row's number, which gives the same rows.
fn is_even(table: &Table, column: usize) -> bool {
    rising(table, column).is_some_and(|mut steps| {
        let usual = median(&mut steps);
        let even = steps
            .iter()
            .filter(|&&step| (step / usual - 1.0).abs() < 0.1)
            .count();
        usual != 1.0 && even >= 5 && even as f64 >= RISING * table.rows() as f64
    })
}
