//! Rows that seem to be one trace, but go through the song more than once. The thresholds are conventions, not tuned.

use indexmap::IndexMap;

use super::layout::Layout;
use super::options::Passes;
use crate::error::Result;
use crate::read::columns::{Role, is_rating_name};
use crate::read::table::Table;
use crate::read::{Labels, clock};
use crate::series::Name;
use crate::series::stats::{extent, median};

/// The rows of each pass that is kept. `labels` are what the file's path says.
pub fn split(
    table: &Table,
    layout: &Layout,
    rows: Vec<usize>,
    labels: &Labels,
    rule: Option<Passes>,
) -> Result<Vec<Vec<usize>>> {
    let Some(times) = &layout.times else {
        return Ok(vec![rows]);
    };
    let by_column = layout
        .roles
        .find(Role::Pass)
        .map(|column| grouped(table, &rows, column))
        .filter(|passes| overlap(passes, times));
    let is_labelled = by_column.is_some();
    let by_time = by_column.or_else(|| restarts(&rows, times));
    let is_unexplained = if by_time.is_some() {
        !is_labelled && rule.is_none()
    } else {
        shares_stamps(&rows, times)
    };
    if is_unexplained {
        check_no_other_key(
            table,
            layout,
            &rows,
            times,
            labels,
            by_time.as_ref().map_or(rows.len() / 2, Vec::len),
        )?;
    }
    let Some(mut passes) = by_time else {
        return Ok(vec![rows]);
    };
    match rule {
        Some(Passes::Apart) => Ok(passes),
        Some(Passes::First) => Ok(vec![passes.remove(0)]),
        Some(Passes::Last) => Ok(passes.split_off(passes.len() - 1)),
        None => {
            let cause = "the time starts again, as if the song were rated a second time, and each pass may count as a rater";
            Err(table
                .naming
                .doubt(table.error(passes[1][0], cause), "passes", "apart")
                .otherwise("`passes = \"first\"` or `\"last\"` to keep one"))
        }
    }
}

fn grouped(table: &Table, rows: &[usize], column: usize) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for &row in rows {
        groups.entry(table.text(row, column)).or_default().push(row);
    }
    groups.into_values().collect()
}

/// Whether the passes cover more time between them than all together, as the parts of an interrupted one do not.
fn overlap(passes: &[Vec<usize>], times: &[f64]) -> bool {
    let length = |rows: &[usize]| {
        extent(rows.iter().map(|&row| times[row])).map_or(0.0, |(first, last)| last - first)
    };
    passes.iter().map(|rows| length(rows)).sum::<f64>() > 1.1 * length(&passes.concat())
}

/// The runs of rising time, if they are passes. Rows that are merely out of order make short runs, or fill each
/// other's gaps without making the samples any denser.
fn restarts(rows: &[usize], times: &[f64]) -> Option<Vec<Vec<usize>>> {
    if rows.is_sorted_by(|&a, &b| times[a] <= times[b]) {
        return None;
    }
    let runs: Vec<Vec<usize>> = rows
        .chunk_by(|&a, &b| times[a] <= times[b])
        .map(<[usize]>::to_vec)
        .collect();
    let mut stamps: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
    let mut own_steps = clock::steps(&stamps);
    stamps.sort_by(f64::total_cmp);
    let mut merged_steps: Vec<f64> = stamps.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let is_denser =
        !own_steps.is_empty() && median(&mut merged_steps) <= 0.75 * median(&mut own_steps);
    let repeats = runs
        .windows(2)
        .any(|pair| pair[1].len() > 1 && times[pair[0][0]] == times[pair[1][0]]);
    (overlap(&runs, times) && (repeats || (is_denser && rows.len() >= 3 * runs.len())))
        .then_some(runs)
}

/// Whether any two rows have one time.
pub fn shares_stamps(rows: &[usize], times: &[f64]) -> bool {
    if rows.is_sorted_by(|&a, &b| times[a] < times[b]) {
        return false;
    }
    let mut stamps: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
    stamps.sort_by(f64::total_cmp);
    stamps.windows(2).any(|pair| pair[0] == pair[1])
}

/// Refuses a column that divides the rows into at most `most` clean traces, since it names their rater or song.
fn check_no_other_key(
    table: &Table,
    layout: &Layout,
    rows: &[usize],
    times: &[f64],
    labels: &Labels,
    most: usize,
) -> Result<()> {
    let is_known =
        |role, label: &Option<String>| label.is_some() || layout.roles.find(role).is_some();
    let (has_song, has_rater) = (
        is_known(Role::Song, &labels.song),
        is_known(Role::Rater, &labels.rater),
    );
    let is_key = |&column: &usize| {
        let groups = grouped(table, rows, column);
        let is_trace =
            |rows: &Vec<usize>| rows.len() > 1 && rows.is_sorted_by(|&a, &b| times[a] < times[b]);
        groups.len() <= most
            && groups.iter().all(is_trace)
            && !is_rating_name(&Name::letters(&table.header[column]))
    };
    let mut columns = (0..table.header.len()).filter(|&c| {
        matches!(
            layout.roles.0[c],
            Role::Value | Role::Attribute | Role::Unused
        )
    });
    match columns.find(is_key).map(|column| table.header[column].as_str()) {
        Some(name) if !(has_song && has_rater) => {
            let role = if has_rater { "song" } else { "rater" };
            let cause = format!("each time comes once for every `{name}`, which seems to name the {role}");
            Err(table.naming.doubt(table.header_error(cause), role, name).likely(has_song || has_rater))
        }
        Some(name) => Err(table.header_error(format!(
            "each time comes once for every `{name}`; rename it `output` if it says what was rated, or `pass` if it counts repeats"
        ))),
        None => Ok(()),
    }
}
