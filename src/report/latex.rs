//! Results as LaTeX that fits the page of an `article`, for the packages booktabs and longtable.

use unicode_width::UnicodeWidthStr;

use super::words::safe;
use super::{Block, Document, Table};

/// The text width of `article`. In points, as are all lengths here.
const PAGE: f64 = 345.0;
/// The type and the gaps that the widths below are for.
const SMALL: &str = r"\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{4pt}";
const GAP: f64 = 8.0;
/// A wider cell is broken into lines.
const MAX_CELL: f64 = 130.0;
/// A table of no more rows than these stays on one page.
const MAX_UNBROKEN: usize = 25;

const SYMBOLS: [(char, &str); 22] = [
    ('−', "-"),
    ('≤', r"\le"),
    ('≥', r"\ge"),
    ('→', r"\to"),
    ('√', r"\surd"),
    ('₀', "_0"),
    ('₁', "_1"),
    ('₂', "_2"),
    ('Δ', r"\Delta"),
    ('Λ', r"\Lambda"),
    ('Σ', r"\Sigma"),
    ('α', r"\alpha"),
    ('β', r"\beta"),
    ('γ', r"\gamma"),
    ('ε', r"\varepsilon"),
    ('θ', r"\theta"),
    ('π', r"\pi"),
    ('ρ', r"\rho"),
    ('σ', r"\sigma"),
    ('τ', r"\tau"),
    ('χ', r"\chi"),
    ('ψ', r"\psi"),
];

fn escaped(text: &str, is_number: bool) -> String {
    let (text, mut latex) = (safe(text), String::new());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        latex += &match character {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
            // After the end of a row, these would be taken for its options.
            '[' | '*' => format!("{{{character}}}"),
            '-' if is_number && next.is_ascii_digit() => "$-$".to_owned(),
            '<' | '>' | '|' => format!("${character}$"),
            '\\' => r"\textbackslash{}".to_owned(),
            '^' => r"\textasciicircum{}".to_owned(),
            '~' => r"\textasciitilde{}".to_owned(),
            '"' => r"\textquotedbl{}".to_owned(),
            '\'' => r"\textquotesingle{}".to_owned(),
            '`' => r"\textasciigrave{}".to_owned(),
            '²' => r"\textsuperscript{2}".to_owned(),
            '–' => "--".to_owned(),
            other => match SYMBOLS.iter().find(|(symbol, _)| *symbol == other) {
                Some((_, name)) => format!("${name}$"),
                None => other.to_string(),
            },
        };
        // The font would join the two into a dash or a quotation mark.
        if "-–,".contains(character) && "-–,".contains(next) {
            latex += r"\kern0pt{}";
        }
    }
    latex
}

/// An estimate for Computer Modern at 8 points, which errs on the wide side.
fn width_of(text: &str) -> f64 {
    let of_character = |character: char| match character {
        ' ' | '.' | ',' | 'i' | 'j' | 'l' | 'f' | 't' | 'r' | 's' | '(' | ')' => 3.2,
        '0'..='9' | 'a'..='z' if !"mw".contains(character) => 4.4,
        _ => 7.0 * character.to_string().width() as f64,
    };
    text.chars().map(of_character).sum()
}

fn text_at(row: &[String], column: usize) -> &str {
    row.get(column).map_or("", |cell| cell.trim())
}

fn cell(text: &str, is_number: bool) -> String {
    let latex = escaped(text, is_number);
    if width_of(text) <= MAX_CELL {
        return latex;
    }
    let breakable = latex.replace(r"\_", r"\_\allowbreak{}");
    format!(r"\parbox[t]{{{MAX_CELL}pt}}{{\raggedright\hspace{{0pt}}{breakable}\strut}}")
}

/// Some of a table's columns.
struct Part<'a> {
    table: &'a Table,
    columns: Vec<usize>,
}

impl<'a> Part<'a> {
    /// As many as it takes to fit the page. Each repeats the columns of names.
    fn all(table: &'a Table) -> Vec<Self> {
        let header = &table.header;
        let widths = Vec::from_iter((0..header.len()).map(|column| {
            let cells = table.rows.iter().chain([header]);
            let widest = cells
                .map(|row| width_of(text_at(row, column)))
                .fold(0.0, f64::max);
            widest.min(MAX_CELL) + GAP
        }));
        let width = |columns: &[usize]| columns.iter().map(|&column| widths[column]).sum::<f64>();
        // A heading that recurs, such as `95% CI`, means nothing without the column before it.
        let is_dependent = |column: usize| {
            header[column].is_empty()
                || header
                    .iter()
                    .filter(|other| **other == header[column])
                    .count()
                    > 1
        };
        let all = Vec::from_iter(0..header.len());
        let (names, numbers) = all.split_at(table.names.min(all.len()));
        let within = |room: f64| {
            let (mut parts, mut columns) = (Vec::new(), names.to_vec());
            for group in numbers.chunk_by(|_, &next| is_dependent(next)) {
                // There is no gap at the edges.
                if columns.len() > names.len() && width(&columns) + width(group) - GAP > room {
                    parts.push(std::mem::replace(&mut columns, names.to_vec()));
                }
                columns.extend(group);
            }
            parts.push(columns);
            parts
        };
        // The narrowest that needs no more parts, so that the last is not one stray column.
        let mut parts = within(PAGE);
        for room in (0..PAGE as usize).rev().step_by(5) {
            match within(room as f64) {
                narrower if narrower.len() == parts.len() => parts = narrower,
                _ => break,
            }
        }
        parts
            .into_iter()
            .map(|columns| Self { table, columns })
            .collect()
    }

    fn sides(&self) -> String {
        let side = |&column: &usize| if column < self.table.names { 'l' } else { 'r' };
        format!(
            "@{{}}{}@{{}}",
            String::from_iter(self.columns.iter().map(side))
        )
    }

    fn row(&self, row: &[String], has_numbers: bool) -> String {
        let cells = self.columns.iter().map(|&column| {
            cell(
                text_at(row, column),
                has_numbers && column >= self.table.names,
            )
        });
        Vec::from_iter(cells).join(" & ")
    }

    fn head(&self) -> String {
        format!(
            "\\toprule\n{} \\\\\n\\midrule\n",
            self.row(&self.table.header, false)
        )
    }

    fn body(&self, row_end: &str) -> String {
        self.table
            .rows
            .iter()
            .map(|row| format!("{} {row_end}\n", self.row(row, true)))
            .collect()
    }

    fn tabular(&self) -> String {
        let (sides, head, body) = (self.sides(), self.head(), self.body(r"\\"));
        format!(
            "{{{SMALL}\n\\begin{{tabular}}{{{sides}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}\\par}}\n"
        )
    }

    /// Without a `caption` if that is empty.
    fn longtable(&self, caption: &str) -> String {
        let (sides, head) = (self.sides(), self.head());
        let first_head = match caption {
            "" => String::new(),
            _ => {
                let caption = escaped(caption, false);
                format!(
                    "\\caption{{{caption}}} \\\\\n{head}\\endfirsthead\n\\caption[]{{{caption}, continued}} \\\\\n"
                )
            }
        };
        let body = self.body(if is_long(self.table) { r"\\" } else { r"\\*" });
        format!(
            "{{{SMALL}\n\\begin{{longtable}}{{{sides}}}\n{first_head}{head}\\endhead\n\\bottomrule\n\\endfoot\n{body}\\end{{longtable}}}}\n"
        )
    }
}

fn is_long(table: &Table) -> bool {
    table.rows.len() > MAX_UNBROKEN
}

/// One table, which if it is short can go into a float of the author's own.
pub fn table(table: &Table) -> String {
    let parts = Part::all(table).into_iter();
    let written = parts.map(|part| {
        if is_long(table) {
            part.longtable("")
        } else {
            part.tabular()
        }
    });
    Vec::from_iter(written).join("\\medskip\n")
}

fn captioned(table: &Table, title: &str) -> String {
    let parts = Part::all(table);
    let written = parts
        .iter()
        .zip(1..)
        .map(|(part, number)| match parts.len() {
            1 => part.longtable(title),
            count => part.longtable(&format!("{title} (part {number} of {count})")),
        });
    Vec::from_iter(written).join("\n")
}

/// Nothing floats, so that each note stays beside its table.
pub fn document(document: &Document) -> String {
    let (mut written, mut heading, mut is_first_table) = (Vec::new(), None, true);
    for (place, block) in document.blocks.iter().enumerate() {
        match block {
            Block::Section(text) | Block::Heading(text) => {
                (heading, is_first_table) = (Some(text.trim_end_matches('.')), true);
                if !matches!(document.blocks.get(place + 1), Some(Block::Table(_))) {
                    written.push(format!("\\subsubsection*{{{}}}\n", escaped(text, false)));
                }
            }
            Block::Text(text) => written.push(format!(
                "{{\\small\\raggedright {}\\par}}\n",
                escaped(text, false)
            )),
            Block::Table(table) => {
                let title = match (heading, text_at(&table.header, 0)) {
                    (Some(heading), subject) if is_first_table || subject.is_empty() => {
                        heading.to_owned()
                    }
                    (Some(heading), subject) => format!("{heading}: {subject}"),
                    (None, "") => String::new(),
                    (None, subject) => format!("By {subject}"),
                };
                written.push(captioned(table, &title));
                is_first_table = false;
            }
            Block::Code(_) | Block::Figure(_) | Block::Folded(..) => {}
        }
    }
    written.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_dashes_stay_as_typed() {
        assert_eq!(
            escaped(r#""a"--b's"#, true),
            r"\textquotedbl{}a\textquotedbl{}-\kern0pt{}-b\textquotesingle{}s"
        );
    }

    #[test]
    fn a_wide_table_comes_in_captioned_parts_that_keep_their_intervals() {
        let header = ["input", "a", "CI", "b", "CI", "c", "CI"];
        let mut document = Document::default();
        document.heading("Effects on valence");
        document.table(Table::new(1, header, [vec!["0".repeat(13); 7]]));
        document.text("* marks a note.");
        let latex = super::document(&document);
        for part in [
            r"\caption{Effects on valence (part 2 of 2)}",
            "\ninput & a & CI & b & CI \\\\",
            "\ninput & c & CI \\\\",
            "{*} marks a note.",
        ] {
            assert!(latex.contains(part), "{part} in {latex}");
        }
    }
}
