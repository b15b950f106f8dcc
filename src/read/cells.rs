//! Splits delimited text or a spreadsheet into trimmed cells.

use std::ops::Range;
use std::path::Path;

use calamine::{Data, Reader};

use super::number;
use crate::error::{Error, InFile, Result};

/// The lines that hold anything. All text shares one buffer, since tables run to millions of cells.
#[derive(Debug, Default)]
pub struct Cells {
    text: String,
    ends: Vec<usize>,
    /// The line number of each row, and its places in `ends`.
    rows: Vec<(usize, Range<usize>)>,
    pub delimiter: u8,
}

impl Cells {
    pub fn read(path: &Path) -> Result<Self> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx")) {
            Self::from_spreadsheet(path)
        } else {
            Self::from_text(&super::text(path)?).in_file(path)
        }
    }

    fn from_spreadsheet(path: &Path) -> Result<Self> {
        super::check_size(path)?;
        let mut book = calamine::open_workbook_auto(path).in_file(path)?;
        let sheet = book.worksheet_range_at(0).ok_or_else(|| Error::in_file(path, "has no sheet"))?.in_file(path)?;
        let first_line = sheet.start().map_or(0, |(row, _)| row as usize) + 1;
        let text = |cell: &Data| match cell {
            // A time of day is stored as a share of one day.
            Data::DateTime(time) => format!("0:{:.4}", time.as_f64() * 86_400.0),
            other => other.to_string(),
        };
        let mut cells = Self::default();
        for (line, row) in (first_line..).zip(sheet.rows()) {
            cells.push(line, row.iter().map(text));
        }
        Ok(cells)
    }

    pub fn from_text(text: &str) -> Result<Self> {
        if text.contains('\0') {
            return Err(Error::new("is not a text table; save it as CSV in UTF-8"));
        }
        let unix_text = text.contains('\r').then(|| text.replace("\r\n", "\n").replace('\r', "\n"));
        let text = unix_text.as_deref().unwrap_or(text).trim_end_matches('\x1a');
        let mut cells = Self { delimiter: delimiter(text), ..Self::default() };
        if cells.delimiter == b' ' {
            for (line, row) in (1..).zip(text.lines()) {
                cells.push(line, row.split_whitespace());
            }
            return Ok(cells);
        }
        let mut builder = csv::ReaderBuilder::new();
        let mut reader =
            builder.has_headers(false).flexible(true).delimiter(cells.delimiter).from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(Error::new)? {
            // The reader's position is before any blank lines that it passed over.
            let (byte, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
            let blank_lines = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
            cells.push(line + blank_lines, record.iter());
        }
        Ok(cells)
    }

    fn push(&mut self, line: usize, row: impl Iterator<Item = impl AsRef<str>>) {
        let (first, text_before) = (self.ends.len(), self.text.len());
        let mut filled = first;
        for cell in row {
            let cell = cell.as_ref().trim();
            self.text.push_str(cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell));
            self.ends.push(self.text.len());
            if !cell.is_empty() {
                filled = self.ends.len();
            }
        }
        self.ends.truncate(filled);
        if self.text.len() > text_before {
            self.rows.push((line, first..filled));
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn line(&self, row: usize) -> usize {
        self.rows[row].0
    }

    /// Cells up to the last that is filled.
    pub fn width(&self, row: usize) -> usize {
        self.rows[row].1.len()
    }

    /// Empty beyond the row's end.
    pub fn get(&self, row: usize, column: usize) -> &str {
        match self.rows[row].1.clone().nth(column) {
            Some(0) => &self.text[..self.ends[0]],
            Some(place) => &self.text[self.ends[place - 1]..self.ends[place]],
            None => "",
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.width(row)).map(move |column| self.get(row, column))
    }
}

/// The separator that most lines have. A comma is tried last, because it may be a decimal mark.
fn delimiter(text: &str) -> u8 {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_content).take(200).collect();
    let unquoted = |line: &str, mark: char| line.split('"').step_by(2).any(|part| part.contains(mark));
    let most = |test: &dyn Fn(&str) -> bool| 2 * lines.iter().filter(|line| test(line)).count() > lines.len();
    if let Some(mark) = ['\t', ';', '|'].into_iter().find(|&mark| most(&|line| unquoted(line, mark))) {
        return mark as u8;
    }
    // One name above lines such as `6,41` is one column with decimal commas.
    let mut from_the_end = lines.iter().rev().skip_while(|line| number::is_plain_with_comma(line));
    let is_single = from_the_end.next().is_some_and(|name| !name.contains(',') && !number::looks_numeric(name));
    if is_single && lines.last().is_some_and(|line| number::is_plain_with_comma(line)) {
        return b';';
    }
    let spaced = |line: &str| !unquoted(line, ',') && line.split_whitespace().count() > 1;
    if most(&spaced) && most(&|line| !number::looks_numeric(line)) { b' ' } else { b',' }
}
