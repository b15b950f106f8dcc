//! A table's trimmed cells, whatever file they came from.

use std::ops::Range;

/// The lines that hold anything. All text shares one buffer, since tables run to millions of cells.
#[derive(Debug, Default)]
pub struct Cells {
    text: String,
    ends: Vec<usize>,
    /// The line number of each row, and its places in `ends`.
    rows: Vec<(usize, Range<usize>)>,
    pub delimiter: u8,
    /// Its name, in a workbook of several.
    pub sheet: Option<String>,
    /// Whether the first row is known to be the header.
    pub is_headed: bool,
    /// What the container says that it is of.
    pub labels: super::Labels,
    pub unused_sheets: Vec<String>,
    /// What was left out on the way.
    pub notes: Vec<String>,
}

impl Cells {
    pub fn with_header(names: &[impl AsRef<str>]) -> Self {
        let mut cells = Self {
            is_headed: true,
            ..Self::default()
        };
        cells.push(1, names.iter());
        cells
    }

    pub fn push(&mut self, line: usize, row: impl Iterator<Item = impl AsRef<str>>) {
        let (first, text_before) = (self.ends.len(), self.text.len());
        let mut filled = first;
        for cell in row {
            let cell = cell.as_ref().trim();
            self.text.push_str(
                cell.strip_prefix('"')
                    .and_then(|cell| cell.strip_suffix('"'))
                    .unwrap_or(cell),
            );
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
