//! Tables as CSV, Markdown and LaTeX, in which names stay text.

use super::words::{ABSENT, safe};
use super::{Block, Document, Table, latex};
use crate::error::{Result, fail};
use crate::store::tables::{csv, text_cell};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Markup {
    /// One table, as it is printed
    Csv,
    /// The whole result
    Markdown,
    /// The whole result, for the packages booktabs and longtable
    Latex,
}

fn markdown(text: &str) -> String {
    let (text, mut escaped) = (Vec::from_iter(safe(text).chars()), String::new());
    for (place, &character) in text.iter().enumerate() {
        let is_letter = |place: usize| text.get(place).is_some_and(|other| other.is_alphanumeric());
        let is_inside_word = is_letter(place.wrapping_sub(1)) && is_letter(place + 1);
        if r"\`*[]<>|&~$#".contains(character) || character == '_' && !is_inside_word {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

impl Table {
    /// Every row as wide as the header.
    fn cells<'a>(&'a self, row: &'a [String]) -> impl Iterator<Item = (bool, &'a str)> {
        (0..self.header.len()).map(|column| {
            (
                column >= self.names,
                row.get(column).map_or("", |cell| cell.trim()),
            )
        })
    }

    fn csv(&self) -> String {
        let cell = |(is_number, text): (bool, &str)| match text.strip_prefix('-') {
            _ if is_number && text == ABSENT => String::new(),
            Some(size) if is_number && size.parse::<f64>().is_ok() => text.to_owned(),
            // A spreadsheet would take an interval that begins with a hyphen for a formula.
            Some(_) if is_number => safe(&text.replace('-', "−")),
            _ => text_cell(text),
        };
        let header = self.header.iter().map(|name| text_cell(name)).collect();
        csv([header].into_iter().chain(
            self.rows
                .iter()
                .map(|row| self.cells(row).map(cell).collect()),
        ))
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let row =
            |row: &Vec<String>| line(self.cells(row).map(|(_, text)| markdown(text)).collect());
        let sides = self
            .cells(&[])
            .map(|(is_number, _)| if is_number { "---:" } else { "---" }.to_owned());
        [row(&self.header), line(sides.collect())]
            .into_iter()
            .chain(self.rows.iter().map(row))
            .collect()
    }

    pub fn marked_up(&self, markup: Markup) -> String {
        match markup {
            Markup::Csv => self.csv(),
            Markup::Markdown => self.markdown(),
            Markup::Latex => latex::table(self),
        }
    }
}

impl Document {
    /// Each with the heading above it and its first column.
    fn tables(&self) -> Vec<(String, &Table)> {
        let (mut tables, mut heading) = (Vec::new(), None);
        for block in &self.blocks {
            match block {
                Block::Heading(text) => heading = Some(text),
                Block::Table(table) => {
                    let words = heading
                        .into_iter()
                        .chain(table.header.first())
                        .filter(|words| !words.is_empty());
                    tables.push((safe(&Vec::from_iter(words.cloned()).join(": ")), table));
                }
                _ => {}
            }
        }
        tables
    }

    /// With a `number`, only that table, counted from 1.
    pub fn marked_up(&self, markup: Markup, number: Option<usize>) -> Result<String> {
        let tables = self.tables();
        let only = number.or((markup == Markup::Csv && tables.len() == 1).then_some(1));
        if let Some((_, table)) = only.and_then(|number| tables.get(number - 1)) {
            return Ok(table.marked_up(markup));
        }
        let of_block = |block: &Block| match block {
            Block::Section(text) | Block::Heading(text) => format!("## {}\n", markdown(text)),
            Block::Text(text) => format!("{}\n", markdown(text)),
            Block::Code(lines) => lines
                .iter()
                .map(|line| format!("    {}\n", safe(line)))
                .collect(),
            Block::Table(table) => table.markdown(),
            Block::Figure(_) | Block::Folded(..) => String::new(),
        };
        let numbered = tables.iter().zip(1..);
        match (markup, number) {
            (Markup::Markdown, None) => {
                Ok(Vec::from_iter(self.blocks.iter().map(of_block)).join("\n"))
            }
            _ if tables.is_empty() => fail!("this result has no table"),
            (Markup::Latex, None) => Ok(latex::document(self)),
            _ => fail!(
                "choose a table with `--table`: {}",
                Vec::from_iter(numbered.map(|((title, _), number)| format!("{number} ({title})")))
                    .join(", ")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_numbers_stay_numbers() {
        let row = ["=a|b_c \\x{50%}", "-0.5", "-1 to 2", ABSENT]
            .map(str::to_owned)
            .to_vec();
        let table = Table::new(1, ["song", "R²", "CI", "p"], [row]);
        assert_eq!(
            table.csv(),
            "song,R²,CI,p\n'=a|b_c \\x{50%},-0.5,−1 to 2,\n"
        );
        assert!(table.markdown().ends_with(
            "| --- | ---: | ---: | ---: |\n| =a\\|b_c \\\\x{50%} | -0.5 | -1 to 2 | – |\n"
        ));
        assert!(
            table
                .marked_up(Markup::Latex)
                .contains(r"=a$|$b\_c \textbackslash{}x\{50\%\} & $-$0.5 & $-$1 to 2 & -- \\")
        );
    }
}
