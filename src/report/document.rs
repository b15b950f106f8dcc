//! Headings, sentences, tables and figures, which print as plain text, as markup or as HTML.

use unicode_width::UnicodeWidthStr;

use super::Figure;
use super::words::safe;

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many columns from the left hold names; the rest hold numbers and align right.
    pub names: usize,
    /// Plain text shows no more rows than these.
    pub max_printed: Option<usize>,
}

impl Table {
    pub fn new(
        names: usize,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().collect(),
            names,
            max_printed: None,
        }
    }

    /// The header, then the rows, in aligned columns.
    pub fn lines(&self) -> Vec<String> {
        let shown = self.rows.len().min(self.max_printed.unwrap_or(usize::MAX));
        let more = (shown < self.rows.len()).then(|| {
            format!(
                "`--json` and `--format` have {} more.",
                self.rows.len() - shown
            )
        });
        let all: Vec<Vec<String>> = [&self.header]
            .into_iter()
            .chain(&self.rows[..shown])
            .map(|row| row.iter().map(|cell| safe(cell)).collect())
            .collect();
        let width = |column: usize| {
            all.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.width())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        let pad = |(column, (cell, width)): (usize, (&String, &usize))| {
            let spaces = " ".repeat(width - cell.width());
            if column < self.names {
                format!("{cell}{spaces}")
            } else {
                format!("{spaces}{cell}")
            }
        };
        all.iter()
            .map(|row| {
                row.iter()
                    .zip(&widths)
                    .enumerate()
                    .map(pad)
                    .collect::<Vec<_>>()
                    .join("  ")
                    .trim_end()
                    .to_owned()
            })
            .chain(more)
            .collect()
    }
}

#[derive(Debug, Clone)]
pub enum Block {
    /// Above headings.
    Section(String),
    Heading(String),
    Text(String),
    /// Lines whose spacing matters.
    Code(Vec<String>),
    Table(Table),
    /// Left out of plain text.
    Figure(Figure),
    /// What a page shows only on request, with its title.
    Folded(String, Document),
}

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

impl Document {
    pub fn section(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Section(text.into()));
    }

    pub fn figure(&mut self, figure: Figure) {
        self.blocks
            .extend((!figure.panels.is_empty()).then_some(Block::Figure(figure)));
    }

    pub fn fold(&mut self, title: impl Into<String>, write: impl FnOnce(&mut Self)) {
        let mut inner = Self::default();
        write(&mut inner);
        self.blocks.push(Block::Folded(title.into(), inner));
    }

    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = String>) {
        self.blocks.extend(texts.into_iter().map(Block::Text));
    }

    pub fn code(&mut self, lines: Vec<String>) {
        self.blocks.push(Block::Code(lines));
    }

    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut after_text = true;
        for block in &self.blocks {
            let is_text = matches!(block, Block::Text(_));
            let is_spaced = matches!(block, Block::Heading(_)) || !(is_text && after_text);
            lines.extend(
                (is_spaced && !lines.is_empty() && !matches!(block, Block::Figure(_)))
                    .then(String::new),
            );
            match block {
                Block::Section(text) | Block::Heading(text) | Block::Text(text) => {
                    lines.push(safe(text))
                }
                Block::Code(code) => {
                    lines.extend(code.iter().map(|line| format!("  {}", safe(line))))
                }
                Block::Table(table) => lines.extend(table.lines()),
                Block::Folded(_, inner) => lines.extend(inner.lines()),
                Block::Figure(_) => {}
            }
            after_text = is_text || matches!(block, Block::Heading(_));
        }
        lines
    }
}
