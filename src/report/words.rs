//! Numbers and names as people read them.

use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::model::Centre;
pub use crate::store::tables::safe;
use crate::validate::Interval;

pub const ABSENT: &str = "–";

/// To `digits` significant figures, with an exponent only for very large or small values.
pub fn significant(value: f64, digits: usize) -> String {
    match value.abs().log10().floor() {
        _ if !value.is_finite() => ABSENT.to_owned(),
        _ if value == 0.0 => "0".to_owned(),
        magnitude @ -3.0..6.0 => format!(
            "{value:.*}",
            (digits as f64 - 1.0 - magnitude).max(0.0) as usize
        ),
        _ => format!("{value:.*e}", digits - 1),
    }
}

pub fn number(value: impl Into<Option<f64>>) -> String {
    significant(value.into().unwrap_or(f64::NAN), 4)
}

/// An R² or a correlation, to `decimals` places.
pub fn fixed(value: impl Into<Option<f64>>, decimals: usize) -> String {
    match value.into().filter(|value| value.is_finite()) {
        None => ABSENT.to_owned(),
        Some(value) if value.abs() >= 100.0 => significant(value, 2),
        Some(value) if value.abs() < 0.5 * 0.1_f64.powi(decimals as i32) => {
            format!("{:.decimals$}", 0.0)
        }
        Some(value) => format!("{value:.decimals$}"),
    }
}

pub fn score(value: impl Into<Option<f64>>) -> String {
    fixed(value, 3)
}

pub fn signed(value: f64) -> String {
    let text = score(value);
    if text.starts_with('-') {
        text
    } else {
        format!("+{text}")
    }
}

pub fn percent(share: impl Into<Option<f64>>) -> String {
    share
        .into()
        .map_or(ABSENT.to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

/// Of an interval, as in `95%` or `99.5%`.
pub fn level(level: f64) -> String {
    format!("{}%", (1e6 * level).round() / 1e4)
}

pub fn interval(interval: Option<Interval>, decimals: usize) -> String {
    interval.map_or(ABSENT.to_owned(), |Interval { low, high }| {
        format!("{} to {}", fixed(low, decimals), fixed(high, decimals))
    })
}

pub fn p_value(p: Option<f64>) -> String {
    if p.is_some_and(|p| p < 0.0001) {
        "<0.0001".to_owned()
    } else {
        fixed(p, 4)
    }
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As `m:ss`, with tenths where there are any.
pub fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    let fraction = if tenths.is_multiple_of(10) {
        String::new()
    } else {
        format!(".{}", tenths % 10)
    };
    format!("{}:{:02}{fraction}", tenths / 600, tenths / 10 % 60)
}

/// At most `width` cells. A long name loses its middle, since related names differ at either end.
pub fn shortened(text: &str, width: usize) -> String {
    let text = safe(text);
    if text.width() <= width {
        return text;
    } else if width == 0 {
        return String::new();
    }
    let (tail, tail_width) = text.unicode_truncate_start((width - 1) / 2);
    format!("{}…{tail}", text.unicode_truncate(width - 1 - tail_width).0)
}

/// As in `a, b and c`.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    match &Vec::from_iter(names.iter().map(AsRef::as_ref))[..] {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        one => one.concat(),
    }
}

/// To the hundredth below 1 s, and otherwise the tenth, without trailing zeros.
pub fn seconds(value: f64) -> String {
    let unit = if value < 1.0 { 100.0 } else { 10.0 };
    ((value * unit).round() / unit).to_string()
}

/// What is held out.
pub fn held_out(is_blocked: bool) -> &'static str {
    if is_blocked { "blocks" } else { "songs" }
}

/// What a score under this centring is a score of.
pub fn centring(centre: Centre, is_blocked: bool) -> &'static str {
    match centre {
        _ if is_blocked => "change within a piece",
        Centre::Global => "level and change",
        Centre::Song => "change within songs",
    }
}

/// Every digit, so that reading it back gives the same number; empty for a gap.
pub fn number_cell(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => String::new(),
        size if size == 0.0 || (1e-5..1e15).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_figures() {
        assert_eq!(
            [0.0, 1.23456, -0.0012345, 98765.4, 1.5e-7, f64::NAN].map(number),
            ["0", "1.235", "-0.001234", "98765", "1.500e-7", "–"]
        );
        assert_eq!(
            [score(-0.0001), signed(0.0126), clock(125.5)],
            ["0.000", "+0.013", "2:05.5"]
        );
    }

    #[test]
    fn escapes_do_not_reach_the_terminal() {
        assert_eq!(
            safe("a\x1b[2J\u{9b}\u{202e}b"),
            "a\u{fffd}[2J\u{fffd}\u{fffd}b"
        );
    }
}
