//! The panels that are rows of names: bars, a forest plot and a heat map.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::report::axis::ticks;
use crate::report::words::significant;
use crate::report::{ForestRow, Ink};
use crate::series::stats::Span;
use crate::tui::text::{brief, padded, span, write_lines};
use crate::tui::theme::Theme;

/// Remarks give way to leave the intervals this many.
const MIN_FOREST_CELLS: usize = 17;

pub fn bars(buffer: &mut Buffer, area: Rect, label: &str, bars: &[(String, f64)], theme: &Theme) {
    let width = usize::from(area.width.saturating_sub(11));
    let name_width = (width / 2).min(28);
    let (half, largest) = (
        (width - name_width) / 2,
        bars.iter()
            .map(|bar| bar.1.abs())
            .fold(f64::MIN_POSITIVE, f64::max),
    );
    let row = |(name, value): &(String, f64)| {
        let bar = "█".repeat((value.abs() / largest * half as f64).round() as usize);
        let (left, right) = if *value < 0.0 {
            (bar.as_str(), "")
        } else {
            ("", bar.as_str())
        };
        let text = format!(
            " {}{:>8} ",
            padded(name, name_width),
            significant(*value, 2)
        );
        Line::from(vec![
            span(text, Style::new()),
            span(format!("{left:>half$}"), theme.model),
            span("│", theme.border),
            span(right, theme.model),
        ])
    };
    write_lines(
        buffer,
        area,
        [span(format!(" {label}"), theme.title).into()]
            .into_iter()
            .chain(bars.iter().map(row)),
    );
}

pub fn forest(buffer: &mut Buffer, area: Rect, label: &str, rows: &[ForestRow], theme: &Theme) {
    let width = usize::from(area.width.saturating_sub(3));
    let names = rows.iter().map(|row| row.name.chars().count());
    let name_width = names.fold(label.chars().count(), usize::max).min(width / 3);
    let remark =
        |row: &ForestRow, count: usize| row.remarks[..count.min(row.remarks.len())].join(", ");
    let widest = |count: usize| {
        rows.iter()
            .map(|row| remark(row, count).chars().count())
            .max()
            .unwrap_or(0)
    };
    let most = rows.iter().map(|row| row.remarks.len()).max().unwrap_or(0);
    let remarks = (1..=most)
        .rfind(|&count| name_width + widest(count) + MIN_FOREST_CELLS <= width)
        .unwrap_or(0);
    let (cells, (low, high)) = (
        (width - name_width - widest(remarks)).max(3),
        ForestRow::bounds(rows),
    );
    let place = |value: f64| {
        (((value - low) / (high - low)).clamp(0.0, 1.0) * (cells - 1) as f64).round() as usize
    };
    // There is a cell on each side of 0 that has values.
    let zero = place(0.0).clamp(usize::from(low < 0.0), cells - 1 - usize::from(high > 0.0));
    let cell = |value: f64| if value == 0.0 { zero } else { place(value) };
    let row = |row: &ForestRow| {
        // An interval touches the line of 0 only if it holds 0.
        let cell = |value: f64| match row.interval {
            Span { low, .. } if low > 0.0 => cell(value).max(zero + 1),
            Span { high, .. } if high < 0.0 => cell(value).min(zero.saturating_sub(1)),
            _ => cell(value),
        };
        let mut reach = cell(row.interval.low)..=cell(row.interval.high);
        if row.interval.low <= 0.0 && row.interval.high >= 0.0 {
            reach = zero.min(*reach.start())..=zero.max(*reach.end());
        }
        let (style, ink) = match row.ink {
            Ink::Faint => (theme.dim, theme.dim),
            ink => (Style::new(), theme.ink(ink)),
        };
        let glyph = |x: usize| match () {
            () if x == cell(row.value) => span(if row.is_firm { "●" } else { "○" }, ink),
            () if reach.contains(&x) => span(if x == zero { "┼" } else { "─" }, ink),
            () => span(if x == zero { "│" } else { " " }, theme.border),
        };
        Line::from_iter(
            [span(format!(" {} ", padded(&row.name, name_width)), style)]
                .into_iter()
                .chain((0..cells).map(glyph))
                .chain([span(format!(" {}", remark(row, remarks)), style)]),
        )
    };
    let mut axis = String::new();
    for (value, text) in ticks((low, high), cells / 9) {
        let start = cell(value).saturating_sub(text.len() / 2);
        if start > axis.len() || axis.is_empty() {
            axis = format!("{axis:start$}{text}");
        }
    }
    let head = Line::from(vec![
        span(format!(" {} ", padded(label, name_width)), theme.title),
        span(axis, theme.dim),
    ]);
    let room = usize::from(area.height).saturating_sub(1);
    let shown = if rows.len() > room {
        room.saturating_sub(1)
    } else {
        rows.len()
    };
    let more = (shown < rows.len()).then(|| {
        span(
            format!(" and {} more, in order of p", rows.len() - shown),
            theme.dim,
        )
        .into()
    });
    write_lines(
        buffer,
        area,
        [head]
            .into_iter()
            .chain(rows[..shown].iter().map(row))
            .chain(more),
    );
}

/// How a matrix of correlations is laid out.
pub struct Matrix {
    /// Of its rows, and of its columns.
    pub count: usize,
    name_width: usize,
    cell_width: usize,
}

impl Matrix {
    const MIN_CELL: usize = 3;
    const MARKED_CELL: usize = 8;

    fn across(wanted: usize, width: usize) -> Self {
        let name_width = (width / 5).clamp(6, 20);
        let room = width.saturating_sub(name_width + 4);
        let count = wanted.min(room / Self::MIN_CELL);
        let cell_width = match room / count.max(1) {
            Self::MARKED_CELL.. => Self::MARKED_CELL,
            narrow => narrow.min(5),
        };
        Self {
            count,
            name_width,
            cell_width,
        }
    }

    /// The header takes a row, and so does the key to any marks.
    pub fn fitted(wanted: usize, [width, height]: [usize; 2]) -> Self {
        let plain = Self::across(wanted.min(height.saturating_sub(1)), width);
        if plain.has_marks() {
            Self::across(wanted.min(height.saturating_sub(2)), width)
        } else {
            plain
        }
    }

    pub fn has_marks(&self) -> bool {
        self.cell_width == Self::MARKED_CELL
    }
}

pub fn heat(
    buffer: &mut Buffer,
    area: Rect,
    names: &[String],
    cells: &[Vec<(Option<f64>, &str)>],
    theme: &Theme,
) {
    let matrix = Matrix::across(names.len(), area.width.into());
    let (name_width, width, has_marks) = (matrix.name_width, matrix.cell_width, matrix.has_marks());
    let cell = |&(r, marks): &(Option<f64>, &str)| {
        let style = match r.unwrap_or(0.0) {
            ..-0.6 => theme.strongly_negative,
            ..-0.3 => theme.negative,
            0.6.. => theme.strongly_positive,
            0.3.. => theme.positive,
            _ => theme.dim,
        };
        let text = match (has_marks, width) {
            (true, _) => format!("{}{marks:3}", brief(r, 2)),
            (false, 5) => brief(r, 2),
            _ => r
                .filter(|r| r.abs() >= 0.95)
                .map_or_else(|| brief(r, 1), |r| format!("{r:.0}")),
        };
        span(format!("{text:>width$}"), style)
    };
    let numbers: String = (1..=names.len())
        .map(|number| {
            if has_marks {
                format!("{number:>5}   ")
            } else {
                format!("{number:>width$}")
            }
        })
        .collect();
    let row = |(index, name): (usize, &String)| {
        Line::from_iter(
            [span(
                format!("{:>3} {}", index + 1, padded(name, name_width)),
                Style::new(),
            )]
            .into_iter()
            .chain(cells[index].iter().map(cell)),
        )
    };
    write_lines(
        buffer,
        area,
        [span(format!("    {:name_width$}{numbers}", ""), theme.dim).into()]
            .into_iter()
            .chain(names.iter().enumerate().map(row)),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_touches_zero_only_if_it_holds_it() {
        let row = |low: f64, high: f64| ForestRow {
            name: "a".to_owned(),
            value: low.midpoint(high),
            interval: Span { low, high },
            ink: Ink::Model,
            is_firm: true,
            remarks: vec!["0.1".to_owned(), "far too long to fit in here".to_owned()],
        };
        let rows = [
            row(1e-6, 1e-5),
            row(-1e-5, -1e-6),
            row(1e-6, 1.0),
            row(-1e-6, 1.0),
        ];
        let mut buffer = Buffer::empty(Rect::new(0, 0, 40, 5));
        let area = buffer.area;
        forest(&mut buffer, area, "v", &rows, &Theme::default());
        for (y, expected) in (1..).zip(["│● ", "●│ ", "│─", "┼─"]) {
            let line = String::from_iter((0..40).map(|x| buffer[(x, y)].symbol()));
            assert!(line.contains(expected) && line.contains("0.1"), "{line}");
        }
    }
}
