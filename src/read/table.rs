//! The one table reader: finds the header and the data, and reads cells with errors that name their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::cells::Cells;
use super::columns::{Role, is_summary};
use super::header::{HEADER_SEARCH, is_note, locate};
use super::number::{self, Decimal};
use super::{Labels, Naming, Reading, container};
use crate::error::{Error, Result};
use crate::series::Name;

#[derive(Debug)]
pub struct Table<'a> {
    pub naming: &'a Naming,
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
    /// What follows each number of a column, such as `dB`.
    units: Vec<Option<&'static str>>,
}

impl<'a> Table<'a> {
    /// The file's one table.
    pub fn read(path: &Path, naming: &'a Naming) -> Result<Self> {
        let mut sheets = container::read(path, naming)?;
        if sheets.len() > 1 {
            let others: Vec<String> = sheets.drain(1..).filter_map(|cells| cells.sheet).collect();
            let fault = Error::in_file(
                path,
                "has several sheets, of which the first may be the table",
            );
            return Err(naming.doubt(fault, "unused", others));
        }
        Self::of(path, sheets.remove(0), naming)
    }

    pub fn sheets(path: &Path, naming: &'a Naming) -> Result<Vec<Self>> {
        container::read(path, naming)?
            .into_iter()
            .map(|cells| Self::of(path, cells, naming))
            .collect()
    }

    fn of(path: &Path, cells: Cells, naming: &'a Naming) -> Result<Self> {
        let rows: Vec<usize> = (0..cells.rows())
            .filter(|&row| !is_note(&cells, row))
            .collect();
        let rule =
            (1..cells.rows().min(HEADER_SEARCH)).find(|&row| cells.get(row, 0).starts_with("%%%"));
        let (header_row, first_data) =
            rule.map_or_else(|| locate(&cells, &rows), |rule| (Some(rule - 1), rule));
        let repeats_header =
            |row: usize| header_row.is_some_and(|header| cells.row(row).eq(cells.row(header)));
        let data: Vec<usize> = rows
            .into_iter()
            .filter(|&row| row >= first_data && !repeats_header(row))
            .collect();
        if data.is_empty() {
            return Err(Error::in_file(path, "holds no rows of data"));
        }
        let width = data.iter().map(|&row| cells.width(row)).max().unwrap_or(0);
        let header = match (&naming.columns, header_row) {
            (Some(names), _) => names.clone(),
            (None, Some(row)) => cells
                .row(row)
                .map(|name| name.trim_start_matches("# ").to_owned())
                .collect(),
            (None, None) => vec![String::new(); width],
        };
        let otherwise = match cells.delimiter {
            b';' if data
                .iter()
                .any(|&row| cells.row(row).any(|cell| cell.contains(','))) =>
            {
                Decimal::Comma
            }
            b';' => Decimal::UnknownAmongSemicolons,
            _ => Decimal::Unknown,
        };
        let is_value = |column: &usize| {
            matches!(
                Role::of(&header[*column]),
                Role::Value | Role::Time(_) | Role::Moment(_)
            )
        };
        let valued: Vec<usize> = (0..header.len())
            .filter(|column| header_row.is_none() || is_value(column))
            .collect();
        let first_filled = |column| {
            data.iter()
                .map(|&row| cells.get(row, column))
                .find(|cell| !number::is_gap(cell))
        };
        let unit = |column| first_filled(column).and_then(number::unit_of);
        let units: Vec<Option<&str>> = (0..width.max(header.len()) + 1).map(unit).collect();
        let numbers = data
            .iter()
            .flat_map(|&row| valued.iter().map(move |&column| (row, column)));
        let decimal = Decimal::of(
            numbers.map(|(row, column)| without(units[column], cells.get(row, column))),
            otherwise,
        );
        let mut table = Self {
            path: path.to_owned(),
            has_header: header_row.is_some() || naming.columns.is_some(),
            has_ruled_header: rule.is_some(),
            header_row: header_row.unwrap_or(0),
            naming,
            units,
            cells,
            header,
            data,
            decimal,
        };
        if let Some(name) = table
            .header
            .iter()
            .find(|name| name.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(table.header_error(not_text(name)));
        }
        table.match_header_to_rows()?;
        table.check_no_summary_row()?;
        Ok(table)
    }

    fn match_header_to_rows(&mut self) -> Result<()> {
        let named = self.header.len();
        let Some(wider) = (0..self.rows()).find(|&row| self.cells.width(self.data[row]) > named)
        else {
            return Ok(());
        };
        // R writes row numbers without a name above them.
        if (0..self.rows()).all(|row| {
            self.text(row, 0).parse() == Ok(row + 1)
                && self.cells.width(self.data[row]) == named + 1
        }) {
            self.header.insert(0, String::new());
            return Ok(());
        }
        let cells = self.cells.width(self.data[wider]);
        Err(self.error(
            wider,
            format!("has {cells} cells, but the header names {named} columns"),
        ))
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

    pub fn sheet(&self) -> Option<&str> {
        self.cells.sheet.as_deref()
    }

    pub fn labels(&self) -> &Labels {
        &self.cells.labels
    }

    /// The account of what the container left out.
    pub fn reading(&self) -> Reading {
        Reading {
            notes: self.cells.notes.clone(),
            unused_sheets: self.cells.unused_sheets.clone(),
            ..Reading::default()
        }
    }

    pub fn line(&self, row: usize) -> usize {
        self.cells.line(self.data[row])
    }

    pub fn error(&self, row: usize, cause: impl Display) -> Error {
        self.error_at(self.line(row), cause)
    }

    fn error_at(&self, line: usize, cause: impl Display) -> Error {
        match self.sheet() {
            Some(sheet) => {
                Error::at_line(&self.path, line, format!("in the sheet `{sheet}`, {cause}"))
            }
            None => Error::at_line(&self.path, line, cause),
        }
    }

    pub fn header_error(&self, cause: impl Display) -> Error {
        self.error_at(self.cells.line(self.header_row), cause)
    }

    /// The column whose header says that it names each row's song.
    pub fn song_column(&self) -> Option<usize> {
        let find = |role_of: fn(&str) -> Role| {
            self.header
                .iter()
                .position(|name| role_of(name) == Role::Song)
        };
        find(Role::of).or_else(|| find(Role::hinted))
    }

    /// The value of a `key,value` line above the header.
    pub fn note(&self, key: &str) -> Option<&str> {
        (0..self.header_row)
            .find(|&row| Name::letters(self.cells.get(row, 0)) == key)
            .map(|row| self.cells.get(row, 1))
    }

    pub fn text(&self, row: usize, column: usize) -> &str {
        self.cells.get(self.data[row], column)
    }

    /// The first row whose cell differs from the top one.
    pub fn first_change(&self, column: usize) -> Option<usize> {
        (1..self.rows()).find(|&row| self.text(row, column) != self.text(0, column))
    }

    /// The name of a song, rater or output.
    pub fn name(&self, row: usize, column: usize) -> Result<&str> {
        match self.text(row, column) {
            "" => Err(self.error(
                row,
                format!("the cell under `{}` is empty", self.header[column]),
            )),
            name if name.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.error(row, not_text(name)))
            }
            name => Ok(name),
        }
    }

    /// NaN for a gap, and for the workspace's codes for one.
    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        let cell = without(self.units[column], self.text(row, column));
        let value = number::parse(cell, self.decimal)
            .map_err(|cause| self.cell_error(row, column, cause))?;
        Ok(
            if self
                .naming
                .missing
                .iter()
                .flatten()
                .any(|&code| code == value)
            {
                f64::NAN
            } else {
                value
            },
        )
    }

    /// A plain number as it is, and any other time in seconds.
    pub fn stamp(&self, row: usize, column: usize) -> Result<f64> {
        let cell = self.text(row, column);
        match number::parse_time(cell, self.decimal)
            .or_else(|cause| number::parse_date_time(cell).ok_or(cause))
        {
            Ok(time) if time.is_nan() => Err(self.error(
                row,
                format!("the time is missing under `{}`", self.header[column]),
            )),
            time => time.map_err(|cause| self.cell_error(row, column, cause)),
        }
    }

    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        (0..self.rows())
            .map(|row| self.number(row, column))
            .collect()
    }

    pub fn cell_error(&self, row: usize, column: usize, cause: &str) -> Error {
        let name = self.header.get(column).filter(|name| !name.is_empty());
        let place = name.map_or(format!("column {}", column + 1), |name| {
            format!("column `{name}`")
        });
        self.error(
            row,
            format!("`{}` in {place} {cause}", self.text(row, column)),
        )
    }

    /// Whether the column holds numbers. One of words is a remark; one that mixes both will give an error when read.
    pub fn is_numeric(&self, column: usize) -> bool {
        let cells = || (0..self.rows()).map(|row| self.text(row, column));
        self.units[column].is_some()
            || cells().any(|cell| number::looks_numeric(cell.trim_end_matches('%')))
            || cells().all(number::is_gap)
    }

    /// In a table without times each line is one row, so a blank line would shift all that follows.
    pub fn check_no_blank_line(&self) -> Result<()> {
        let lines_skipped = |pair: &[usize]| {
            self.cells.line(pair[1]) > self.cells.line(pair[0]) + pair[1] - pair[0]
        };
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

fn without<'a>(unit: Option<&str>, cell: &'a str) -> &'a str {
    unit.and_then(|unit| cell.strip_suffix(unit))
        .map_or(cell, str::trim_end)
}

fn not_text(name: &str) -> String {
    format!("`{name}` is not UTF-8; save the table as CSV in UTF-8")
}
