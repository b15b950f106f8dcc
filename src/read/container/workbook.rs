//! The visible sheets of a spreadsheet.

use std::path::Path;

use calamine::{Data, Range, Reader, SheetType, SheetVisible};

use crate::error::{Error, InFile, Result};
use crate::read::cells::Cells;
use crate::read::{Naming, check_size, number};
use crate::series::Name;

pub fn read(path: &Path, naming: &Naming) -> Result<Vec<Cells>> {
    check_size(path)?;
    let mut book = calamine::open_workbook_auto(path).in_file(path)?;
    let (mut sheets, mut notes, mut unused) = (Vec::new(), Vec::new(), Vec::new());
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || Name::new(&sheet.name).is_among(&naming.unused) {
            unused.push(sheet.name);
            continue;
        }
        if sheet.visible != SheetVisible::Visible {
            notes.push(format!("the hidden sheet `{}` is not read", sheet.name));
            continue;
        }
        let values = book.worksheet_range(&sheet.name).in_file(path)?;
        check_formulas(
            path,
            &values,
            &book.worksheet_formula(&sheet.name).in_file(path)?,
        )?;
        let mut cells = Cells::default();
        for (line, row) in
            (values.start().map_or(0, |(row, _)| row as usize) + 1..).zip(values.rows())
        {
            cells.push(line, row.iter().map(text));
        }
        cells.sheet = Some(sheet.name);
        sheets.extend((cells.rows() > 0).then_some(cells));
    }
    let has_numbers =
        |cells: &Cells| (0..cells.rows()).any(|row| cells.row(row).any(number::looks_numeric));
    if sheets.iter().any(has_numbers) {
        let worded = sheets
            .extract_if(.., |cells| !has_numbers(cells))
            .filter_map(|cells| cells.sheet);
        notes.extend(
            worded.map(|name| format!("the sheet `{name}` holds no numbers, and is not read")),
        );
    }
    let is_alone = sheets.len() == 1;
    let first = sheets
        .first_mut()
        .ok_or_else(|| Error::in_file(path, "has no visible sheet with data"))?;
    (first.notes, first.unused_sheets) = (notes, unused);
    first.sheet.take_if(|_| is_alone);
    Ok(sheets)
}

fn text(cell: &Data) -> String {
    match cell {
        // A time of day is stored as a share of one day.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            format!("0:{:.4}", time.as_f64() * 86_400.0)
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        // OpenDocument writes a time as `PT00H01M05S`.
        Data::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(time) => format!("0:{:.4}", time.as_secs_f64()),
            Err(_) => text.clone(),
        },
        other => other.to_string(),
    }
}

/// A program that writes formulas need not work them out, and the cells would pass for gaps.
fn check_formulas(path: &Path, values: &Range<Data>, formulas: &Range<String>) -> Result<()> {
    let (top, left) = formulas.start().unwrap_or_default();
    for (row, column, formula) in formulas.used_cells() {
        let place = (top + row as u32, left + column as u32);
        if matches!(values.get_value(place), None | Some(Data::Empty)) {
            let cause = format!(
                "the formula `={formula}` has no stored value; open the file in a spreadsheet and save it"
            );
            return Err(Error::at_line(path, place.0 as usize + 1, cause));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use calamine::Cell;

    use super::*;

    #[test]
    fn an_open_document_s_time_is_a_clock() {
        assert_eq!(
            text(&Data::DurationIso("PT00H01M05.5S".into())),
            "0:65.5000"
        );
    }

    #[test]
    fn a_formula_needs_its_stored_value() {
        let formulas = Range::from_sparse(vec![Cell::new((2, 1), "B2*2".to_owned())]).unwrap();
        let check = |row| {
            let values = Range::from_sparse(vec![Cell::new((row, 1), Data::Float(1.0))]).unwrap();
            check_formulas(Path::new("a.xlsx"), &values, &formulas)
        };
        assert_eq!(check(2), Ok(()));
        assert!(
            check(1)
                .unwrap_err()
                .to_string()
                .contains("line 3: the formula `=B2*2`")
        );
    }
}
