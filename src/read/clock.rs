//! A column of times in seconds. The thresholds are conventions, not tuned.

use super::table::Table;
use super::{Clock, Naming, TimeUnit, number};
use crate::error::{Error, Result};
use crate::series::stats::{argmax, extent, median};

/// A clock that is never within this many seconds of 0 does not start with the song.
pub const HOUR: f64 = 3600.0;

pub fn steps(times: &[f64]) -> Vec<f64> {
    times
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .filter(|&step| step > 0.0)
        .collect()
}

/// The workspace's unit comes before the header's, and `mm:ss` needs neither.
pub fn seconds(table: &Table, row: usize, column: usize, unit: Option<TimeUnit>) -> Result<f64> {
    let unit = table
        .naming
        .time_unit
        .or(unit)
        .filter(|_| !number::is_clock(table.text(row, column)));
    Ok(unit
        .unwrap_or(TimeUnit::Seconds)
        .to_seconds(table.stamp(row, column)?))
}

/// The column in seconds, unless its unit or its origin is in doubt.
pub fn times(table: &Table, column: usize, unit: Option<TimeUnit>) -> Result<Vec<f64>> {
    let times = (0..table.rows())
        .map(|row| seconds(table, row, column, unit))
        .collect::<Result<Vec<f64>>>()?;
    let (naming, last) = (table.naming, argmax(times.iter().copied()).unwrap_or(0));
    if unit.is_none() && !number::is_clock(table.text(last, column)) {
        check_unit(&times, naming, |cause| {
            table.cell_error(last, column, cause)
        })?;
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
    let (mut steps, span) = (
        steps(times),
        extent(times.iter().copied()).map_or(0.0, |(first, last)| last - first),
    );
    let step = if steps.is_empty() || naming.time_unit.is_some() {
        0.0
    } else {
        median(&mut steps)
    };
    if step >= 100.0 || (step >= 10.0 && span > HOUR) {
        let fault = error(&format!(
            "seems to be milliseconds, since the stamps are {step:.0} apart"
        ));
        return Err(naming
            .doubt(fault, "time_unit", "ms")
            .otherwise("`time_unit = \"s\"`")
            .likely(true));
    }
    Ok(())
}

/// What to take from each of one song's times.
pub fn origin(naming: &Naming, times: impl Iterator<Item = f64>) -> f64 {
    extent(times)
        .filter(|_| naming.clock == Some(Clock::Session))
        .map_or(0.0, |(first, _)| first)
}
