//! The one table reader: finds the header and the data, and reads cells with errors that name their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::cells::Cells;
use super::columns::{Naming, Role, TimeUnit, is_summary};
use super::number::{self, Decimal};
use crate::error::{Error, Result};
use crate::series::Name;

/// Rows at the top in which the header is looked for.
const HEADER_SEARCH: usize = 60;

#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    cells: Cells,
    /// Empty names where the file has no header.
    pub header: Vec<String>,
    pub has_header: bool,
    /// Whether a line of `%%%%%%` follows the header, as CARMA and DARMA write it.
    pub has_ruled_header: bool,
    header_row: usize,
    /// The rows of `cells` that hold data.
    data: Vec<usize>,
    decimal: Decimal,
    time_unit: Option<TimeUnit>,
}

impl Table {
    pub fn read(path: &Path, naming: &Naming) -> Result<Self> {
        let cells = Cells::read(path)?;
        let is_note = |row: usize| {
            let first = cells.get(row, 0);
            let is_rule = first.starts_with("%%%") || first.starts_with("---");
            is_rule
                || (first.starts_with('#')
                    && !number::is_gap(first)
                    && !number::is_spreadsheet_error(first)
                    && !cells.row(row).skip(1).any(is_data_or_key))
        };
        let rows: Vec<usize> = (0..cells.rows()).filter(|&row| !is_note(row)).collect();
        let rule = (1..cells.rows().min(HEADER_SEARCH)).find(|&row| cells.get(row, 0).starts_with("%%%"));
        let (header_row, first_data) = rule.map_or_else(|| locate(&cells, &rows), |rule| (Some(rule - 1), rule));
        let repeats_header = |row: usize| header_row.is_some_and(|header| cells.row(row).eq(cells.row(header)));
        let data: Vec<usize> = rows.into_iter().filter(|&row| row >= first_data && !repeats_header(row)).collect();
        if data.is_empty() {
            return Err(Error::in_file(path, "holds no rows of data"));
        }
        let width = data.iter().map(|&row| cells.width(row)).max().unwrap_or(0);
        let header = match (&naming.columns, header_row) {
            (Some(names), _) => names.clone(),
            (None, Some(row)) => cells.row(row).map(|name| name.trim_start_matches("# ").to_owned()).collect(),
            (None, None) => vec![String::new(); width],
        };
        let otherwise = match cells.delimiter {
            b';' if data.iter().any(|&row| cells.row(row).any(|cell| cell.contains(','))) => Decimal::Comma,
            b';' => Decimal::UnknownAmongSemicolons,
            _ => Decimal::Unknown,
        };
        let is_value =
            |column: &usize| matches!(Role::of(&header[*column]), Role::Value | Role::Time(_) | Role::Moment(_));
        let valued: Vec<usize> = (0..header.len()).filter(|column| header_row.is_none() || is_value(column)).collect();
        let numbers = data.iter().flat_map(|&row| valued.iter().map(move |&column| (row, column)));
        let decimal = Decimal::of(numbers.map(|(row, column)| cells.get(row, column)), otherwise);
        let mut table = Self {
            path: path.to_owned(),
            has_header: header_row.is_some() || naming.columns.is_some(),
            has_ruled_header: rule.is_some(),
            header_row: header_row.unwrap_or(0),
            time_unit: naming.time_unit,
            cells,
            header,
            data,
            decimal,
        };
        table.match_header_to_rows()?;
        table.check_no_summary_row()?;
        Ok(table)
    }

    fn match_header_to_rows(&mut self) -> Result<()> {
        let named = self.header.len();
        let Some(wider) = (0..self.rows()).find(|&row| self.cells.width(self.data[row]) > named) else { return Ok(()) };
        // R writes row numbers without a name above them.
        if (0..self.rows())
            .all(|row| self.text(row, 0).parse() == Ok(row + 1) && self.cells.width(self.data[row]) == named + 1)
        {
            self.header.insert(0, String::new());
            return Ok(());
        }
        let cells = self.cells.width(self.data[wider]);
        Err(self.error(wider, format!("has {cells} cells, but the header names {named} columns")))
    }

    /// A spreadsheet's last row often sums up the others, and would pass for one more song or rater.
    fn check_no_summary_row(&self) -> Result<()> {
        let (last, label) = (self.rows() - 1, self.text(self.rows() - 1, 0));
        if last > 0 && is_summary(label) && self.text(last - 1, 0) != label {
            return Err(self.error(
                last,
                format!("`{label}` looks like a summary of the other rows; delete the row, or move it if it is data"),
            ));
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rows(&self) -> usize {
        self.data.len()
    }

    pub fn error(&self, row: usize, cause: impl Display) -> Error {
        Error::at_line(&self.path, self.cells.line(self.data[row]), cause)
    }

    pub fn header_error(&self, cause: impl Display) -> Error {
        Error::at_line(&self.path, self.cells.line(self.header_row), cause)
    }

    /// What each column holds. Two columns of one name are an error.
    pub(super) fn roles(&self) -> Result<Vec<Role>> {
        if !self.has_header {
            return Err(self.error(0, "there is no header; add one, or name the `columns` in the workspace"));
        }
        let roles: Vec<Role> = self.header.iter().map(|name| Role::of(name)).collect();
        let mut seen = std::collections::HashSet::new();
        for (name, role) in self.header.iter().zip(&roles) {
            if *role != Role::Ignored && !seen.insert(name.to_lowercase()) {
                return Err(self.header_error(format!("two columns are named `{name}`")));
            }
        }
        Ok(roles)
    }

    /// Whether a column says which song each row belongs to.
    pub fn names_songs(&self) -> bool {
        self.header.iter().any(|name| Role::of(name) == Role::Song)
    }

    /// The value of a `key,value` line above the header.
    pub fn note(&self, key: &str) -> Option<&str> {
        (0..self.header_row).find(|&row| Name::letters(self.cells.get(row, 0)) == key).map(|row| self.cells.get(row, 1))
    }

    pub fn text(&self, row: usize, column: usize) -> &str {
        self.cells.get(self.data[row], column)
    }

    /// The name of a song, rater or output.
    pub fn name(&self, row: usize, column: usize) -> Result<&str> {
        match self.text(row, column) {
            "" => Err(self.error(row, format!("the cell under `{}` is empty", self.header[column]))),
            name if name.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.error(row, format!("`{name}` is not UTF-8; save the table as CSV in UTF-8")))
            }
            name => Ok(name),
        }
    }

    /// NaN for a gap.
    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        number::parse(self.text(row, column), self.decimal).map_err(|cause| self.cell_error(row, column, cause))
    }

    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        (0..self.rows()).map(|row| self.number(row, column)).collect()
    }

    /// The column in seconds. The workspace's unit comes before the header's, and `mm:ss` needs neither.
    pub fn times(&self, column: usize, unit: Option<TimeUnit>) -> Result<Vec<f64>> {
        let unit = self.time_unit.or(unit).unwrap_or(TimeUnit::Seconds);
        let time = |row| {
            let cell = self.text(row, column);
            match number::parse_time(cell, self.decimal).map_err(|cause| self.cell_error(row, column, cause))? {
                time if time.is_nan() => Err(self.error(row, "the time is missing")),
                time if cell.contains(':') => Ok(time),
                time => Ok(unit.to_seconds(time)),
            }
        };
        (0..self.rows()).map(time).collect()
    }

    fn cell_error(&self, row: usize, column: usize, cause: &str) -> Error {
        let name = self.header.get(column).filter(|name| !name.is_empty());
        let place = name.map_or(format!("column {}", column + 1), |name| format!("column `{name}`"));
        self.error(row, format!("`{}` in {place} {cause}", self.text(row, column)))
    }

    /// Whether the column holds numbers. One of words is a remark; one that mixes both will give an error when read.
    pub fn is_numeric(&self, column: usize) -> bool {
        let cells = || (0..self.rows()).map(|row| self.text(row, column));
        cells().any(|cell| number::looks_numeric(cell.trim_end_matches('%'))) || cells().all(number::is_gap)
    }

    /// In a table without times each line is one row, so a blank line would shift all that follows.
    pub fn check_no_blank_line(&self) -> Result<()> {
        let lines_skipped = |pair: &[usize]| self.cells.line(pair[1]) - self.cells.line(pair[0]) > pair[1] - pair[0];
        match self.data.windows(2).find(|pair| lines_skipped(pair)) {
            Some(pair) => Err(Error::at_line(
                &self.path,
                self.cells.line(pair[0]) + 1,
                "a blank line in a table without a time column could be a gap or nothing; delete it, or write NA",
            )),
            None => Ok(()),
        }
    }
}

fn is_data_or_key(cell: &str) -> bool {
    number::looks_numeric(cell) || Role::of(cell).is_telling()
}

/// The header's row, if there is one, and the first row that may hold data.
fn locate(cells: &Cells, rows: &[usize]) -> (Option<usize>, usize) {
    let (top, bottom) =
        (&rows[..rows.len().min(HEADER_SEARCH)], &rows[rows.len() / 2..rows.len().min(rows.len() / 2 + 20)]);
    let width = bottom.iter().map(|&row| cells.width(row)).max().unwrap_or(0);
    let numbers_in = |row: usize| cells.row(row).filter(|cell| number::looks_numeric(cell)).count();
    let is_full = |row: usize| {
        cells.row(row).filter(|cell| !cell.is_empty()).count() + 1 >= width.max(2) + usize::from(width == 2)
    };
    let is_spanning = |row: usize| is_full(row) || cells.width(row) >= width;
    let is_telling = |row: usize| is_spanning(row) && cells.row(row).any(|cell| Role::of(cell).is_telling());
    let numeric: Vec<usize> =
        (0..width).filter(|&column| bottom.iter().any(|&row| number::looks_numeric(cells.get(row, column)))).collect();
    let is_data = |row: usize| {
        let fits = |cell: &str| number::is_gap(cell) || number::looks_numeric(cell);
        numbers_in(row) > 0 && numeric.iter().all(|&column| fits(cells.get(row, column)))
    };
    // A short line such as `Raters,30` above the header can pass for data, so only a full one ends the search.
    let first_full = top.iter().position(|&row| is_data(row) && is_full(row) && !is_telling(row));
    let above = &top[..first_full.unwrap_or(top.len())];
    let telling = above.iter().find(|&&row| is_telling(row) && numbers_in(row) == 0);
    // A mistyped first value must not pass for the header, or the header for a title: that would shift every row.
    let worded = || {
        let is_worded =
            |&&row: &&usize| is_spanning(row) && numbers_in(row) == 0 && !cells.row(row).all(number::is_gap);
        let candidates = || above.iter().filter(is_worded);
        candidates().rfind(|&&row| !cells.row(row).all(number::is_failed_number)).or_else(|| candidates().next())
    };
    let mixed = || above.iter().rfind(|&&row| is_telling(row));
    match telling.or_else(mixed).or_else(worded) {
        Some(&header) => (Some(header), header + 1),
        None => (None, top.iter().copied().find(|&row| numbers_in(row) > 0).unwrap_or(0)),
    }
}
