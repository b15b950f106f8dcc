//! The panels that are rows of names: bars, a forest plot and a heat map.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::report::axis::ticks;
use crate::report::words::significant;
use crate::report::{ForestRow, Ink};
use crate::tui::text::{brief, padded, span, write_lines};
use crate::tui::theme::Theme;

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
    let longest = |text: fn(&ForestRow) -> &String| {
        rows.iter()
            .map(|row| text(row).chars().count())
            .max()
            .unwrap_or(0)
    };
    let name_width = longest(|row| &row.name)
        .max(label.chars().count())
        .min(width / 3);
    let remark_width = Some(longest(|row| &row.remark))
        .filter(|remark| name_width + remark + 17 <= width)
        .unwrap_or(0);
    let (cells, (low, high)) = (
        (width - name_width - remark_width).max(1),
        ForestRow::bounds(rows),
    );
    let cell = |value: f64| {
        (((value - low) / (high - low)).clamp(0.0, 1.0) * (cells - 1) as f64).round() as usize
    };
    let row = |row: &ForestRow| {
        let glyph = |x: usize| match () {
            () if x == cell(row.value) => {
                span(if row.is_firm { "●" } else { "○" }, theme.ink(row.ink))
            }
            () if (cell(row.interval.low)..=cell(row.interval.high)).contains(&x) => {
                span(if x == cell(0.0) { "┼" } else { "─" }, theme.ink(row.ink))
            }
            () => span(if x == cell(0.0) { "│" } else { " " }, theme.border),
        };
        let style = if row.ink == Ink::Faint {
            theme.dim
        } else {
            Style::new()
        };
        let remark = span(
            format!(" {}", if remark_width > 0 { &row.remark } else { "" }),
            style,
        );
        Line::from_iter(
            [span(format!(" {} ", padded(&row.name, name_width)), style)]
                .into_iter()
                .chain((0..cells).map(glyph))
                .chain([remark]),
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
    let more = (shown < rows.len())
        .then(|| span(format!(" and {} weaker", rows.len() - shown), theme.dim).into());
    write_lines(
        buffer,
        area,
        [head]
            .into_iter()
            .chain(rows[..shown].iter().map(row))
            .chain(more),
    );
}

pub fn heat(
    buffer: &mut Buffer,
    area: Rect,
    names: &[String],
    cells: &[Vec<(Option<f64>, &str)>],
    theme: &Theme,
) {
    let name_width = usize::from(area.width / 5).clamp(6, 20);
    let room = usize::from(area.width).saturating_sub(name_width + 4) / names.len().max(1);
    let (width, has_marks) = (if room >= 8 { 8 } else { room.clamp(3, 5) }, room >= 8);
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
