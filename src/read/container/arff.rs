//! Weka's ARFF, as openSMILE and the AVEC challenges write it: a line for each column's name, then CSV.

use std::path::Path;

use crate::error::{Error, InFile, Result};
use crate::read::cells::Cells;

fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start
        .eq_ignore_ascii_case(keyword)
        .then(|| rest.trim_start())
}

pub fn is_arff(text: &str) -> bool {
    content(text)
        .next()
        .is_some_and(|(_, line)| after("@relation", line).is_some())
}

pub fn parse(path: &Path, text: &str) -> Result<Cells> {
    let mut lines = content(text);
    let declarations = lines
        .by_ref()
        .map(|(_, line)| line)
        .take_while(|line| after("@data", line).is_none());
    let names: Vec<&str> = declarations
        .filter_map(|line| name_in(after("@attribute", line)?))
        .collect();
    let (numbers, rows): (Vec<usize>, Vec<&str>) = lines.unzip();
    if let Some(sparse) = rows.iter().position(|row| row.starts_with('{')) {
        return Err(Error::at_line(
            path,
            numbers[sparse],
            "is sparse ARFF; save it with every value",
        ));
    }
    let (rows, mut cells) = (rows.join("\n"), Cells::with_header(&names));
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .quote(b'\'')
        .escape(Some(b'\\'));
    for (line, record) in numbers
        .into_iter()
        .zip(builder.from_reader(rows.as_bytes()).records())
    {
        let record = record.in_file(path)?;
        if record.len() != names.len() {
            let cause = format!(
                "has {} cells, but {} attributes are declared",
                record.len(),
                names.len()
            );
            return Err(Error::at_line(path, line, cause));
        }
        cells.push(
            line,
            record
                .iter()
                .map(|cell| if cell.trim() == "?" { "NA" } else { cell }),
        );
    }
    Ok(cells)
}

/// From `'zero crossings' numeric`, or `energy numeric`.
fn name_in(declaration: &str) -> Option<&str> {
    match declaration.chars().next()? {
        quote @ ('\'' | '"') => declaration.split(quote).nth(1),
        _ => declaration.split_whitespace().next(),
    }
}
