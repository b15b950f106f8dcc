//! A document as one page that needs no other file and runs no script.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::drawing::Size;
use super::words::safe;
use super::{Block, Document, Figure, Markup, Table};

const STYLE: &str = "\
body { font: 16px/1.55 system-ui, sans-serif; color: #22262c; background: #fff; max-width: 900px; margin: 2.5rem auto; padding: 0 1rem }
h1 { font-size: 1.9rem; line-height: 1.2; overflow-wrap: anywhere }
h2 { font-size: 1.35rem; margin-top: 2.6rem; border-bottom: 1px solid #d8dbe0 }
h3 { font-size: 1.02rem; margin: 1.5rem 0 .3rem }
p { margin: .55rem 0; overflow-wrap: anywhere }
.wide { overflow-x: auto; margin-top: .8rem }
table { border-collapse: collapse; font-size: .8rem; font-variant-numeric: tabular-nums; border-block: 1.5px solid }
th, td { padding: .15rem .4rem; text-align: right; white-space: nowrap }
th { border-bottom: 1px solid; vertical-align: bottom }
tr:nth-child(odd) td { background: #f5f6f8 }
.name { text-align: left; white-space: normal }
.files, .files a { color: #6a7080; font-size: .75rem; margin: .2rem 0 1rem }
pre { background: #f5f6f8; padding: .8rem; overflow-x: auto; font-size: .8rem }
figure { margin: 1.6rem 0; break-inside: avoid }
figure > svg { width: 100%; height: auto }
figcaption { color: #4a5060; font-size: .9rem }
details { margin: .5rem 0 }
details[open] { border-left: 2px solid #d8dbe0; padding-left: .8rem }
summary { color: #0b4f8a; cursor: pointer }
@media print { .files, details:not([open]) { display: none } table { font-size: .7rem } }";

/// Tables and listings that are longer than this are folded away.
const MAX_SHOWN: usize = 25;

fn escaped(text: &str) -> String {
    html_escape::encode_text(&safe(text)).into_owned()
}

/// A link that saves `contents` as a file.
fn download(label: &str, name: &str, contents: &str) -> String {
    format!(
        r#"<a download="{name}" href="data:application/octet-stream;base64,{}">{label}</a>"#,
        STANDARD.encode(contents)
    )
}

fn as_sentence(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or(String::new(), |first| {
        format!("{}{}. ", first.to_uppercase(), characters.as_str())
    })
}

#[derive(Default)]
struct Page {
    html: String,
    tables: usize,
    figures: usize,
}

impl Page {
    fn add(&mut self, html: &str) {
        let _ = writeln!(self.html, "{html}");
    }

    fn add_long(&mut self, lines: usize, html: &str) {
        if lines > MAX_SHOWN {
            self.add(&format!(
                "<details><summary>Show all {lines} lines</summary>{html}</details>"
            ));
        } else {
            self.add(html);
        }
    }

    fn add_table(&mut self, table: &Table) {
        self.tables += 1;
        let row = |tag: &str, cells: &[String]| {
            let cell = |(column, cell): (usize, &String)| {
                let class = if column < table.names {
                    " class=\"name\""
                } else {
                    ""
                };
                format!("<{tag}{class}>{}</{tag}>", escaped(cell))
            };
            format!(
                "<tr>{}</tr>\n",
                String::from_iter(cells.iter().enumerate().map(cell))
            )
        };
        let formats = [
            ("CSV", "csv", Markup::Csv),
            ("Markdown", "md", Markup::Markdown),
            ("LaTeX", "tex", Markup::Latex),
        ];
        let files = formats.map(|(label, extension, markup)| {
            download(
                label,
                &format!("table-{}.{extension}", self.tables),
                &table.marked_up(markup),
            )
        });
        let html = format!(
            "<div class=\"wide\"><table>\n{}{}</table></div><p class=\"files\">Save as {}</p>",
            row("th", &table.header),
            String::from_iter(table.rows.iter().map(|cells| row("td", cells))),
            files.join(" · ")
        );
        self.add_long(table.rows.len(), &html);
    }

    fn add_figure(&mut self, figure: &Figure) {
        self.figures += 1;
        let svg = Figure {
            title: String::new(),
            ..figure.clone()
        }
        .svg(Size::default());
        let caption = String::from_iter(
            [&figure.title]
                .into_iter()
                .chain(&figure.notes)
                .map(|text| as_sentence(text)),
        );
        self.add(&format!(
            "<figure>{svg}<figcaption><strong>Figure {}.</strong> {}</figcaption></figure>",
            self.figures,
            escaped(&caption)
        ));
    }

    fn add_document(&mut self, document: &Document) {
        for block in &document.blocks {
            match block {
                Block::Section(text) => self.add(&format!("<h2>{}</h2>", escaped(text))),
                Block::Heading(text) => self.add(&format!("<h3>{}</h3>", escaped(text))),
                Block::Text(text) => self.add(&format!("<p>{}</p>", escaped(text))),
                Block::Code(lines) => self.add_long(
                    lines.len(),
                    &format!(
                        "<pre>{}</pre>",
                        String::from_iter(lines.iter().map(|line| escaped(line) + "\n"))
                    ),
                ),
                Block::Table(table) => self.add_table(table),
                Block::Figure(figure) => self.add_figure(figure),
                Block::Folded(title, inner) => {
                    self.add(&format!("<details><summary>{}</summary>", escaped(title)));
                    self.add_document(inner);
                    self.add("</details>");
                }
            }
        }
    }
}

impl Document {
    pub fn html(&self, title: &str) -> String {
        let (title, mut page) = (escaped(title), Page::default());
        page.add_document(self);
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{STYLE}\n</style>\n</head>\n<body>\n<h1>{title}</h1>\n{}</body>\n</html>\n",
            page.html
        )
    }
}
