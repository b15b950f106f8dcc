//! Whether a song's several rows, with neither times nor raters, are moments or listeners.

use super::layout::Layout;
use super::options::{Options, Rows};
use crate::error::Result;
use crate::read::table::Table;
use crate::read::{Labels, Role};
use crate::series::stats::{mean_of_known, median};

/// One listener says nothing about the next, so their lag-1 autocorrelation is near 0, while ratings in time have
/// 0.8 or more at a row a second. Between these bounds, or with fewer pairs of rows, it is left to the user.
const LISTENERS_BELOW: f64 = 0.2;
const TIME_ABOVE: f64 = 0.5;
const MIN_PAIRS: usize = 20;

/// Whether each row is a listener of its own, who has no name.
pub fn is_row_per_listener(
    table: &Table,
    layout: &Layout,
    groups: &[&[usize]],
    labels: &Labels,
    options: &Options,
) -> Result<bool> {
    if layout.times.is_some() || groups.len() == table.rows() {
        return Ok(false);
    }
    let has_rater = layout.has_rater(labels);
    let has_songs = layout.roles.find(Role::Song).is_some();
    if layout.is_wide() {
        let second = groups
            .iter()
            .find_map(|rows| rows.get(1))
            .copied()
            .unwrap_or(0);
        let is_clear = !has_rater && (!has_songs || options.rows == Some(Rows::Listeners));
        return if is_clear {
            Ok(true)
        } else {
            Err(table.error(second, "repeats the song and rater of an earlier row"))
        };
    }
    let song = layout
        .roles
        .find(Role::Song)
        .filter(|_| table.naming.has_folders);
    if let Some(name) = song
        .map(|song| table.text(0, song))
        .filter(|name| !name.contains(['/', '\\']))
    {
        let cause = format!("a song's name includes its folder here, so write `FOLDER/{name}`");
        return Err(table.error(0, cause));
    }
    let rows = match options.rows {
        Some(rows) => rows,
        None if has_rater
            || table.naming.rate.is_some()
            || (!has_songs && labels.song.is_none()) =>
        {
            Rows::Time
        }
        None => rows_are(table, layout, groups, !has_songs)?,
    };
    if rows == Rows::Time {
        table.check_no_blank_line()?;
    }
    Ok(rows == Rows::Listeners)
}

/// `is_one_song` for a file of its own, which is read as time unless that is implausible.
fn rows_are(table: &Table, layout: &Layout, songs: &[&[usize]], is_one_song: bool) -> Result<Rows> {
    let pairs: usize = songs.iter().map(|rows| rows.len() - 1).sum();
    let mut correlations = Vec::new();
    for rated in &layout.rated {
        correlations.extend(autocorrelation(table, rated.columns[0], songs)?);
    }
    let r = (pairs >= MIN_PAIRS && !correlations.is_empty()).then(|| median(&mut correlations));
    match r {
        Some(r) if r < LISTENERS_BELOW && !is_one_song => Ok(Rows::Listeners),
        Some(r) if r > TIME_ABOVE || (is_one_song && r >= LISTENERS_BELOW) => Ok(Rows::Time),
        None if is_one_song => Ok(Rows::Time),
        _ => {
            let cause =
                "a song has several rows with neither times nor raters, and they may be listeners";
            let second = songs
                .iter()
                .find_map(|rows| rows.get(1))
                .copied()
                .unwrap_or(0);
            Err(table
                .naming
                .doubt(table.error(second, cause), "rows", "listeners")
                .otherwise("`rows = \"time\"` if they are moments"))
        }
    }
}

/// Pooled within the songs; none for a column that changes in no song.
fn autocorrelation(table: &Table, column: usize, songs: &[&[usize]]) -> Result<Option<f64>> {
    let (mut products, mut squares) = (0.0, 0.0);
    for rows in songs {
        let mut values = rows
            .iter()
            .map(|&row| table.number(row, column))
            .collect::<Result<Vec<f64>>>()?;
        values.retain(|value| value.is_finite());
        let Some(mean) = mean_of_known(values.iter().copied())
            .filter(|_| values.iter().any(|&v| v != values[0]))
        else {
            continue;
        };
        products += values
            .windows(2)
            .map(|pair| (pair[0] - mean) * (pair[1] - mean))
            .sum::<f64>();
        squares += values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>();
    }
    Ok((squares > 0.0).then(|| products / squares))
}
