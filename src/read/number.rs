//! Numbers and times as people and spreadsheets write them.

use crate::limits;

const GAPS: [&str; 9] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "."];
const GROUP_SPACES: [char; 4] = ['\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// The decimal mark of one table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
    /// No cell shows which it is, so `1,234` could be either.
    Unknown,
    /// Nor does any here, and the semicolons between cells suggest that `1.234` may be a thousand.
    UnknownAmongSemicolons,
}

impl Decimal {
    /// The mark that the first unambiguous number uses.
    pub fn of<'a>(mut cells: impl Iterator<Item = &'a str>, otherwise: Self) -> Self {
        let shown = |cell: &str| {
            let mark = cell.chars().rev().find(|c| matches!(c, '.' | ','))?;
            let (style, other) = if mark == '.' {
                (Self::Point, ',')
            } else {
                (Self::Comma, '.')
            };
            (parse(cell, style).is_ok() && (cell.contains(other) || !is_grouped(cell, mark)))
                .then_some(style)
        };
        cells.find_map(shown).unwrap_or(otherwise)
    }
}

pub fn is_gap(cell: &str) -> bool {
    cell.len() <= 4 && GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

pub fn looks_numeric(cell: &str) -> bool {
    !is_gap(cell)
        && [Decimal::Point, Decimal::Comma]
            .iter()
            .any(|&mark| parse_time(cell.trim(), mark).is_ok())
}

/// Whether a cell that is not a number was more likely meant as one than as a name.
pub fn is_failed_number(cell: &str) -> bool {
    let is_value = |word: &str| {
        looks_numeric(word)
            || ["inf", "infinity"].contains(&word.trim_start_matches('-').to_lowercase().as_str())
    };
    !cell.is_empty()
        && (is_spreadsheet_error(cell)
            || !cell.contains(char::is_alphabetic)
            || cell.split_whitespace().any(is_value))
}

/// As in `#DIV/0!` and `#NAME?`.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ')
}

/// Whether a whole line could be one number with a decimal comma, or a gap.
pub fn is_plain_with_comma(line: &str) -> bool {
    is_gap(line.trim()) || (!line.contains('.') && parse(line.trim(), Decimal::Comma).is_ok())
}

/// Whether `mark` stands where thousands separators would, as in `12,345`.
fn is_grouped(cell: &str, mark: char) -> bool {
    let mut groups = cell.trim_start_matches(['-', '+', '−']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups.next().is_some_and(|first| {
        (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0')
    }) && groups.all(|group| group.len() == 3 && digits(group))
}

/// The cell's value, NaN for a gap, or the cause of refusal.
pub fn parse(cell: &str, decimal: Decimal) -> Result<f64, &'static str> {
    let plain = if decimal == Decimal::Comma {
        None
    } else {
        fast_float2::parse::<f64, _>(cell).ok()
    };
    let value = match plain {
        Some(value) => value,
        None if is_gap(cell) => f64::NAN,
        None => parse_styled(cell, decimal)?,
    };
    if decimal == Decimal::UnknownAmongSemicolons && cell.contains('.') && is_grouped(cell, '.') {
        return Err(
            "could have a decimal point or a thousands separator; save the table without grouping, or with commas between cells",
        );
    }
    if value.abs() > limits::MAGNITUDE {
        return Err("is beyond the limit of 1e30");
    }
    Ok(value)
}

fn parse_styled(cell: &str, decimal: Decimal) -> Result<f64, &'static str> {
    const NOT_A_NUMBER: &str = "is not a number";
    let (mark, grouping) = if decimal == Decimal::Comma {
        (',', '.')
    } else {
        ('.', ',')
    };
    let text = cell
        .replace('−', "-")
        .replace(GROUP_SPACES, &grouping.to_string())
        .replace(' ', &grouping.to_string());
    let whole = text.split(mark).next().unwrap_or_default();
    let digits = text.replace(grouping, "").replace(mark, ".");
    let value = fast_float2::parse(digits).map_err(|_| NOT_A_NUMBER)?;
    if text.contains(grouping) && !(whole.contains(grouping) && is_grouped(whole, grouping)) {
        return Err("does not have the decimal mark of the table's other numbers");
    }
    if decimal == Decimal::Unknown && cell.contains(',') && !cell.contains('.') {
        return Err(
            "could have a decimal comma or a thousands separator; write it with a decimal point",
        );
    }
    Ok(value)
}

/// Whether a time is written with its units, as `1:30` and `0 days` are.
pub fn is_clock(cell: &str) -> bool {
    cell.contains(':') || cell.ends_with(" days")
}

/// As [`parse`], and also `mm:ss`, `h:mm:ss` and pandas's `0 days 00:01:30`, which come back in seconds.
pub fn parse_time(cell: &str, decimal: Decimal) -> Result<f64, &'static str> {
    if !is_clock(cell) {
        return parse(cell, decimal);
    }
    let clock = cell.strip_prefix("0 days").map_or(cell, |rest| {
        if rest.is_empty() {
            "0"
        } else {
            rest.trim_start()
        }
    });
    let parts: Result<Vec<f64>, _> = clock
        .split(':')
        .map(|part| fast_float2::parse(part.replace(',', ".")))
        .collect();
    match parts {
        Ok(parts)
            if parts.len() <= 3
                && parts
                    .iter()
                    .all(|part| part.is_finite() && part.is_sign_positive()) =>
        {
            Ok(parts
                .iter()
                .fold(0.0, |seconds, part| seconds * 60.0 + part))
        }
        _ => Err("is not a time"),
    }
}

/// An ISO 8601 date and time, in seconds from 1970.
pub fn parse_date_time(cell: &str) -> Option<f64> {
    let in_utc = || {
        cell.parse::<jiff::civil::DateTime>()
            .and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time))
    };
    Some(
        cell.parse::<jiff::Timestamp>()
            .or_else(|_| in_utc())
            .ok()?
            .as_duration()
            .as_secs_f64(),
    )
}

/// The unit of a measurement such as `3.32 dB`.
pub fn unit_of(cell: &str) -> Option<&'static str> {
    let units = [
        "dB", "dBFS", "LUFS", "Hz", "kHz", "bpm", "BPM", "sone", "phon",
    ];
    units.into_iter().find(|unit| {
        cell.strip_suffix(unit)
            .is_some_and(|number| looks_numeric(number.trim_end()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn styled_numbers() {
        assert_eq!(parse("1,234.5", Decimal::Point), Ok(1234.5));
        assert_eq!(parse("1.234,5", Decimal::Comma), Ok(1234.5));
        assert_eq!(parse("−0,25", Decimal::Comma), Ok(-0.25));
        assert_eq!(parse("1\u{a0}234,5", Decimal::Comma), Ok(1234.5));
        assert_eq!(parse_time("1:02.5", Decimal::Point), Ok(62.5));
        assert!(parse("NA", Decimal::Point).unwrap().is_nan());
    }

    #[test]
    fn doubtful_numbers_are_refused() {
        for (cell, decimal) in [
            ("1,234", Decimal::Unknown),
            ("0.5", Decimal::Comma),
            ("0,5", Decimal::Point),
            ("inf", Decimal::Point),
        ] {
            assert!(parse(cell, decimal).is_err(), "{cell}");
        }
    }
}
