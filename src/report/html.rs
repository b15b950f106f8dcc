//! A document as one page that needs no other file and runs no script.

use std::fmt::Write;

use super::words::safe;
use super::{Block, Document, Table};
use crate::error::Result;

const STYLE: &str = "\
body { font: 16px/1.5 system-ui, sans-serif; color: #282c34; background: #fff; max-width: 900px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.9rem; margin-bottom: .3rem }
h2 { font-size: 1.25rem; margin-top: 2.4rem; border-bottom: 1px solid #d8dbe0 }
p { margin: .4rem 0 }
.wide { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; white-space: nowrap }
th { border-bottom: 2px solid #282c34 }
tr:nth-child(odd) td { background: #f4f5f7 }
.name { text-align: left }
pre { background: #f4f5f7; padding: .8rem; overflow-x: auto; font-size: .825rem }
figure { margin: 1.5rem 0 }
figcaption, summary { color: #5a6070; font-size: .9rem }
svg { max-width: 100%; height: auto }";

/// Tables and listings longer than this are folded away.
const MAX_SHOWN: usize = 45;

fn escaped(text: &str) -> String {
    html_escape::encode_text(&safe(text)).into_owned()
}

fn folded(lines: usize, html: String) -> String {
    if lines > MAX_SHOWN {
        format!("<details><summary>Show all {lines} lines</summary>{html}</details>")
    } else {
        html
    }
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: &[String]| {
        let class = |column: usize| {
            if column < table.names {
                " class=\"name\""
            } else {
                ""
            }
        };
        format!(
            "<tr>{}</tr>\n",
            cells
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("<{tag}{}>{}</{tag}>", class(column), escaped(cell)))
                .collect::<String>()
        )
    };
    let rows: String = table.rows.iter().map(|cells| row("td", cells)).collect();
    folded(
        table.rows.len(),
        format!(
            "<div class=\"wide\"><table>\n{}{rows}</table></div>",
            row("th", &table.header)
        ),
    )
}

impl Document {
    pub fn html(&self, title: &str) -> Result<String> {
        let title = escaped(title);
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{STYLE}\n</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
        );
        for block in &self.blocks {
            let html = match block {
                Block::Heading(text) => format!("<h2>{}</h2>", escaped(text)),
                Block::Text(text) => format!("<p>{}</p>", escaped(text)),
                Block::Code(lines) => folded(
                    lines.len(),
                    format!(
                        "<pre>{}</pre>",
                        lines
                            .iter()
                            .map(|line| escaped(line) + "\n")
                            .collect::<String>()
                    ),
                ),
                Block::Table(rows) => table(rows),
                Block::Figure(figure) if figure.panels.is_empty() => continue,
                Block::Figure(figure) => {
                    format!(
                        "<figure>{}<figcaption>{}</figcaption></figure>",
                        figure.svg()?,
                        escaped(&figure.note)
                    )
                }
            };
            let _ = writeln!(page, "{html}");
        }
        Ok(page + "</body>\n</html>\n")
    }
}
