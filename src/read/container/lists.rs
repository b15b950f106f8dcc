//! PsychoPy keeps a whole trial in one row, with a list in each cell that was sampled over time.

use std::path::Path;

use crate::error::{Error, Result};
use crate::read::cells::Cells;
use crate::read::columns::is_timelike;

fn items(cell: &str) -> Option<Vec<&str>> {
    let inner = cell.strip_prefix('[')?.strip_suffix(']')?;
    // NumPy 2 prints its numbers as `np.float64(0.5)`.
    let listed = inner.split(',').map(|item| {
        item.trim()
            .trim_start_matches("np.float64(")
            .trim_end_matches(')')
    });
    Some(listed.filter(|item| !item.is_empty()).collect())
}

/// With a row for each item of the list of times, if there is such a list.
pub fn unfolded(path: &Path, cells: Cells) -> Result<Cells> {
    let header: Vec<&str> = if cells.rows() > 0 {
        cells.row(0).collect()
    } else {
        Vec::new()
    };
    let length = |column: usize| {
        (1..cells.rows())
            .filter_map(|row| Some(items(cells.get(row, column))?.len()))
            .sum::<usize>()
    };
    let longest = (0..header.len())
        .filter(|&column| is_timelike(header[column]))
        .max_by_key(|&column| length(column));
    let Some(time) = longest.filter(|&column| length(column) > 0) else {
        return Ok(cells);
    };
    // `mouse.x` goes with `mouse.time`; other components have clocks of their own.
    let component = |column: usize| {
        header[column]
            .rsplit_once('.')
            .map(|(component, _)| component)
    };
    let is_sampled: Vec<bool> = (0..header.len())
        .map(|column| component(column) == component(time) && length(column) > 0)
        .collect();
    let (mut rows, mut empty) = (Cells::with_header(&header), 0);
    for row in 1..cells.rows() {
        let list = |column: usize| items(cells.get(row, column)).unwrap_or_default();
        let samples: Vec<Vec<&str>> = (0..header.len()).map(list).collect();
        let count = samples[time].len();
        let fits = |column: usize| is_sampled[column] && samples[column].len() == count;
        let is_numbers = |column: usize| {
            samples[column]
                .iter()
                .any(|item| crate::read::number::looks_numeric(item))
        };
        if let Some(odd) = (0..header.len())
            .find(|&column| is_sampled[column] && !fits(column) && is_numbers(column))
        {
            let cause = format!(
                "`{}` lists {} values for {count} times",
                header[odd],
                samples[odd].len()
            );
            return Err(Error::at_line(path, cells.line(row), cause));
        }
        empty += usize::from(count == 0);
        for item in 0..count {
            let cell = |column: usize| match samples[column].is_empty() {
                true => cells.get(row, column),
                false if fits(column) => samples[column][item],
                false => "list",
            };
            rows.push(cells.line(row), (0..header.len()).map(cell));
        }
    }
    rows.notes.clone_from(&cells.notes);
    rows.notes.extend(
        (empty > 0).then(|| format!("rows with no list under `{}` are not read", header[time])),
    );
    rows.sheet.clone_from(&cells.sheet);
    rows.unused_sheets.clone_from(&cells.unused_sheets);
    Ok(rows)
}
