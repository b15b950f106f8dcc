//! How one table of ratings is laid out.

use std::collections::HashSet;

use super::options::{Headers, Options, Stamps};
use super::rated::{self, Rated};
use crate::error::Result;
use crate::read::columns::{Role, is_timelike};
use crate::read::roles::{Roles, is_pagan};
use crate::read::table::Table;
use crate::read::{Labels, TimeUnit, clock, header, number};
use crate::series::Name;

pub struct Layout {
    pub roles: Roles,
    /// Of each row, in seconds.
    pub times: Option<Vec<f64>>,
    /// Where the rows are episodes, which begin at `times`.
    pub ends: Option<Vec<f64>>,
    pub stamps: Stamps,
    /// The columns of each trace.
    pub rated: Vec<Rated>,
}

impl Layout {
    pub fn of(table: &Table, labels: &Labels, options: &Options) -> Result<Self> {
        let mut roles = Roles::of(table, labels)?;
        if let Some(song) = roles.find(Role::Song).filter(|_| labels.song.is_some()) {
            check_one_song(table, song, labels.song.as_deref().unwrap_or_default())?;
            roles.0[song] = Role::Unused;
        }
        // After DARMA's time and two axes comes the joystick's button.
        for role in roles
            .0
            .iter_mut()
            .skip(3)
            .filter(|_| table.has_ruled_header)
        {
            *role = Role::Unused;
        }
        find_moments(table, &mut roles, labels, options)?;
        take_instants(table, &mut roles);
        let (times, ends) = match roles.time() {
            Some(column) => (
                Some(clock::times(
                    table,
                    column,
                    roles.0[column].time_unit().flatten(),
                )?),
                None,
            ),
            None => episodes(table, &mut roles)?.unzip(),
        };
        set_attributes_aside(table, &mut roles, times.is_some());
        let rated = rated::find(table, &mut roles, labels, options, times.is_some())?;
        let stamps = options
            .stamps
            .map_or_else(|| stamps(table, times.as_deref(), &rated), Ok)?;
        Ok(Self {
            roles,
            times,
            ends,
            stamps,
            rated,
        })
    }

    /// Whether the path, a column or the headers say who rated.
    pub fn has_rater(&self, labels: &Labels) -> bool {
        labels.rater.is_some()
            || self.roles.find(Role::Rater).is_some()
            || self.rated[0].rater.is_some()
    }

    pub fn is_wide(&self) -> bool {
        !self.rated[0].moments.is_empty()
    }
}

/// Refuses a file whose path names a song, while its column of songs names that one and others.
fn check_one_song(table: &Table, column: usize, song: &str) -> Result<()> {
    let is_own = |row: &usize| {
        Name::new(&table.naming.song_name(table.text(*row, column))) == Name::new(song)
    };
    let other = table.first_change(column);
    match other.filter(|_| table.naming.song.is_some() || (0..table.rows()).any(|row| is_own(&row)))
    {
        Some(row) => Err(table.error(
            row,
            "the file holds several songs; name it without {song} in the workspace",
        )),
        None => Ok(()),
    }
}

/// What the programs that write these tables mean by their stamps.
fn stamps(table: &Table, times: Option<&[f64]>, rated: &[Rated]) -> Result<Stamps> {
    let has = |name: &str| Name::position(name, &table.header).is_some();
    // PMEmo leaves out the first 15 s, and its last stamp is the clip's end.
    let is_pmemo =
        has("musicId") && has("frameTime") && times.is_some_and(|times| times[0] == 15.5);
    if !has("VideoTime") {
        let is_binned = table.has_ruled_header || has("Number of Steps") || is_pmemo;
        return Ok(if is_binned {
            Stamps::End
        } else {
            Stamps::Moment
        });
    }
    let values: HashSet<&str> = (0..table.rows())
        .map(|row| table.text(row, rated[0].columns[0]))
        .collect();
    if is_pagan(table) && values.len() > 1 && values.is_subset(&["-1", "0", "1"].into()) {
        let cause = "every value is −1, 0 or 1, so they seem to be BTrace's steps up and down";
        return Err(table
            .naming
            .doubt(table.error(0, cause), "stamps", "step")
            .otherwise("`stamps = \"change\"`"));
    }
    Ok(Stamps::Change)
}

/// Headers such as `0, 0.5, 1` are times, where no column is. `1, 2, 3` could as well be raters.
fn find_moments(
    table: &Table,
    roles: &mut Roles,
    labels: &Labels,
    options: &Options,
) -> Result<()> {
    let stamped = |column: usize| Some((column, header::stamp(&table.header[column])?));
    let (columns, stamps): (Vec<usize>, Vec<f64>) = roles
        .all(Role::Value)
        .into_iter()
        .filter_map(stamped)
        .unzip();
    if roles.time().is_some() || stamps.len() < 2 || options.headers == Some(Headers::Raters) {
        return Ok(());
    }
    let is_rater_known = labels.rater.is_some() || roles.find(Role::Rater).is_some();
    let could_be_raters = !is_rater_known
        && stamps[0] > 0.0
        && columns
            .iter()
            .all(|&c| table.header[c].parse::<u8>().is_ok());
    if options.headers.is_none() && (could_be_raters || !stamps.is_sorted()) {
        let fault = table.header_error("the numbered columns may be raters");
        return Err(table
            .naming
            .doubt(fault, "headers", "raters")
            .otherwise("`headers = \"time\"` if they are seconds"));
    }
    let is_clock = number::is_clock(&table.header[columns[0]]);
    if !is_clock {
        clock::check_unit(&stamps, table.naming, |cause| {
            table.header_error(format!("the header {cause}"))
        })?;
    }
    let unit = table
        .naming
        .time_unit
        .filter(|_| !is_clock)
        .unwrap_or(TimeUnit::Seconds);
    for (column, stamp) in columns.into_iter().zip(stamps) {
        roles.0[column] = Role::Moment(unit.to_seconds(stamp));
    }
    Ok(())
}

/// Events that all have no duration, as BIDS writes single samples, are moments.
fn take_instants(table: &Table, roles: &mut Roles) {
    let [start, duration] = [Role::Start, Role::Duration].map(|role| roles.hinted(table, role));
    let (None, Some(start), Some(duration)) = (roles.time(), start, duration) else {
        return;
    };
    let is_instant = |row| {
        table
            .number(row, duration)
            .is_ok_and(|length| length == 0.0 || length.is_nan())
    };
    if (0..table.rows()).all(is_instant) {
        (roles.0[start], roles.0[duration]) = (Role::Time(None), Role::Unused);
    }
}

/// The starts and ends, where a song's rows are episodes. A song's only row gives the bounds of its excerpt.
fn episodes(table: &Table, roles: &mut Roles) -> Result<Option<(Vec<f64>, Vec<f64>)>> {
    let bound = [Role::End, Role::Duration]
        .into_iter()
        .find_map(|role| Some((roles.hinted(table, role)?, role)));
    let (Some(start), Some((end, role))) = (roles.hinted(table, Role::Start), bound) else {
        return Ok(None);
    };
    let keys = [Role::Song, Role::Rater, Role::Output].map(|role| roles.find(role));
    let traces: HashSet<_> = (0..table.rows())
        .map(|row| keys.map(|key| key.map(|column| table.text(row, column))))
        .collect();
    if traces.len() == table.rows() && keys[0].is_some() {
        (roles.0[start], roles.0[end]) = (Role::Attribute, Role::Attribute);
        return Ok(None);
    }
    (roles.0[start], roles.0[end]) = (Role::Start, role);
    let (starts, mut ends) = (
        clock::times(table, start, None)?,
        clock::times(table, end, None)?,
    );
    for (row, end) in ends.iter_mut().enumerate() {
        *end += if role == Role::Duration {
            starts[row]
        } else {
            0.0
        };
        if *end < starts[row] {
            return Err(table.error(row, "the episode ends before it starts"));
        }
    }
    let instants: Vec<usize> = (0..ends.len())
        .filter(|&row| ends[row] == starts[row])
        .collect();
    if 2 * instants.len() > ends.len() {
        let cause = "this episode and most others have no length; if they are moments, name their column `time`";
        return Err(table.error(instants[0], cause));
    }
    Ok(Some((starts, ends)))
}

fn set_attributes_aside(table: &Table, roles: &mut Roles, is_timed: bool) {
    for column in roles.all(Role::Value) {
        let name = &table.header[column];
        let is_another_clock =
            (is_timed && is_timelike(name)) || number::is_clock(table.text(0, column));
        let role = match Role::hinted(name) {
            role @ (Role::Pass | Role::Attribute) => role,
            _ if is_another_clock => Role::Attribute,
            _ => continue,
        };
        if Name::position(name, &table.naming.outputs).is_none() {
            roles.0[column] = role;
        }
    }
}
