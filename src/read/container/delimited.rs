//! Text with commas, semicolons, tabs or spaces between its cells.

use std::path::Path;

use crate::error::{Error, InFile, Result};
use crate::read::cells::Cells;
use crate::read::number;

pub fn parse(path: &Path, text: &str) -> Result<Cells> {
    if text.contains('\0') {
        return Err(Error::in_file(
            path,
            "is not a text table; save it as CSV in UTF-8",
        ));
    }
    let unix_text = text
        .contains('\r')
        .then(|| text.replace("\r\n", "\n").replace('\r', "\n"));
    let text = unix_text
        .as_deref()
        .unwrap_or(text)
        .trim_end_matches('\x1a');
    let mut cells = Cells::default();
    cells.delimiter = delimiter(text);
    if cells.delimiter == b' ' {
        for (line, row) in (1..).zip(text.lines()) {
            cells.push(line, row.split_whitespace());
        }
        return Ok(cells);
    }
    // Audacity quotes nothing, so a label may hold any quotation mark.
    let is_labels = cells.delimiter == b'\t' && text.split('\t').take(2).all(number::looks_numeric);
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .quoting(!is_labels)
        .delimiter(cells.delimiter);
    let (mut reader, mut record) = (
        builder.from_reader(text.as_bytes()),
        csv::StringRecord::new(),
    );
    while reader.read_record(&mut record).in_file(path)? {
        // The reader's position is before any blank lines that it passed over.
        let (byte, line) = record
            .position()
            .map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
        let line = line
            + text.as_bytes()[byte..]
                .iter()
                .take_while(|&&byte| byte == b'\n')
                .count();
        let is_row = |rest: &str| {
            let parts = || rest.split(char::from(cells.delimiter));
            parts().count() >= record.len().max(2) && parts().any(number::looks_numeric)
        };
        if record.as_slice().contains('\n')
            && record.iter().any(|cell| cell.lines().skip(1).any(is_row))
        {
            return Err(Error::at_line(
                path,
                line,
                "a quotation mark is left open, and would swallow the next rows",
            ));
        }
        cells.push(line, record.iter());
    }
    Ok(cells)
}

/// The separator that most lines have. A comma is tried last, because it may be a decimal mark.
fn delimiter(text: &str) -> u8 {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_content).take(200).collect();
    let unquoted =
        |line: &str, mark: char| line.split('"').step_by(2).any(|part| part.contains(mark));
    let most = |test: &dyn Fn(&str) -> bool| {
        2 * lines.iter().filter(|line| test(line)).count() > lines.len()
    };
    if let Some(mark) = ['\t', ';', '|']
        .into_iter()
        .find(|&mark| text.contains(mark) && most(&|line| unquoted(line, mark)))
    {
        return mark as u8;
    }
    // One name above lines such as `6,41` is one column with decimal commas.
    let mut from_the_end = lines
        .iter()
        .rev()
        .skip_while(|line| number::is_plain_with_comma(line));
    let is_single = from_the_end
        .next()
        .is_some_and(|name| !name.contains(',') && !number::looks_numeric(name));
    if is_single
        && lines
            .last()
            .is_some_and(|line| number::is_plain_with_comma(line))
    {
        return b';';
    }
    let spaced = |line: &str| !unquoted(line, ',') && line.split_whitespace().count() > 1;
    if most(&spaced) && most(&|line| !number::looks_numeric(line)) {
        b' '
    } else {
        b','
    }
}
