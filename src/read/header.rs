//! Where a table's header and data begin.

use super::cells::Cells;
use super::columns::Role;
use super::number::{self, Decimal};

/// Rows at the top in which the header is looked for.
pub const HEADER_SEARCH: usize = 60;

fn is_data_or_key(cell: &str) -> bool {
    number::looks_numeric(cell) || Role::of(cell).is_telling()
}

/// The header's row, if there is one, and the first row that may hold data.
pub fn locate(cells: &Cells, rows: &[usize]) -> (Option<usize>, usize) {
    if cells.is_headed {
        return (Some(0), 1);
    }
    let (top, bottom) = (
        &rows[..rows.len().min(HEADER_SEARCH)],
        &rows[rows.len() / 2..rows.len().min(rows.len() / 2 + 20)],
    );
    let width = bottom
        .iter()
        .map(|&row| cells.width(row))
        .max()
        .unwrap_or(0);
    let numbers_in = |row: usize| {
        cells
            .row(row)
            .filter(|cell| number::looks_numeric(cell))
            .count()
    };
    let is_full = |row: usize| {
        cells.row(row).filter(|cell| !cell.is_empty()).count() + 1
            >= width.max(2) + usize::from(width == 2)
    };
    let is_spanning = |row: usize| is_full(row) || cells.width(row) >= width;
    let is_telling = |row: usize| {
        is_spanning(row)
            && (cells.row(row).any(|cell| Role::of(cell).is_telling()) || is_time_axis(cells, row))
    };
    let numeric: Vec<usize> = (0..width)
        .filter(|&column| {
            bottom
                .iter()
                .any(|&row| number::looks_numeric(cells.get(row, column)))
        })
        .collect();
    let is_data = |row: usize| {
        let fits = |cell: &str| number::is_gap(cell) || number::looks_numeric(cell);
        numbers_in(row) > 0 && numeric.iter().all(|&column| fits(cells.get(row, column)))
    };
    // A short line such as `Raters,30` above the header can pass for data, so only a full one ends the search.
    let first_full = top
        .iter()
        .position(|&row| is_data(row) && is_full(row) && !is_telling(row));
    let above = &top[..first_full.unwrap_or(top.len())];
    let telling = above
        .iter()
        .find(|&&row| is_telling(row) && numbers_in(row) == 0);
    // A mistyped first value must not pass for the header, or the header for a title: that would shift every row.
    let worded = || {
        let is_worded = |&&row: &&usize| {
            is_spanning(row) && numbers_in(row) == 0 && !cells.row(row).all(number::is_gap)
        };
        let candidates = || above.iter().filter(is_worded);
        candidates()
            .rfind(|&&row| !cells.row(row).all(number::is_failed_number))
            .or_else(|| candidates().next())
    };
    let mixed = || above.iter().rfind(|&&row| is_telling(row));
    match telling.or_else(mixed).or_else(worded) {
        Some(&header) => (Some(header), header + 1),
        None => (
            None,
            top.iter()
                .copied()
                .find(|&row| numbers_in(row) > 0)
                .unwrap_or(0),
        ),
    }
}

/// Whether a row is a comment, a rule, or the frequencies that Audacity writes under a label.
pub fn is_note(cells: &Cells, row: usize) -> bool {
    let first = cells.get(row, 0);
    let is_comment = || {
        first.starts_with('#')
            && !number::is_gap(first)
            && !number::is_spreadsheet_error(first)
            && !cells.row(row).skip(1).any(is_data_or_key)
    };
    first.starts_with("%%%") || first.starts_with("---") || first == "\\" || is_comment()
}

/// A header that is a number or a time.
pub fn stamp(header: &str) -> Option<f64> {
    let parsed = [Decimal::Point, Decimal::Comma]
        .into_iter()
        .find_map(|mark| number::parse_time(header, mark).ok());
    parsed.filter(|stamp| stamp.is_finite())
}

/// Whether the first row is a name, and then numbers that rise from 0 in even steps.
fn is_time_axis(cells: &Cells, row: usize) -> bool {
    let stamps = || cells.row(row).filter_map(stamp).collect::<Vec<f64>>();
    let is_axis = |stamps: &[f64]| {
        let is_even = |pair: &[f64]| ((pair[1] - pair[0]) / stamps[1] - 1.0).abs() < 0.05;
        stamps.len() >= 4 && stamps[0] == 0.0 && stamps[1] > 0.0 && stamps.windows(2).all(is_even)
    };
    row == 0 && stamp(cells.get(0, 0)).is_none() && is_axis(&stamps())
}
