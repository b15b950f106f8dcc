//! Text in character cells: spans, frames, clipping and wrapping.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::layout::MIN_SIZE;
use crate::report::words::{fixed, safe, shortened};
use crate::tui::theme::Theme;

/// All text reaches the screen through here, so that no name can hold an escape.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(safe(text.as_ref()), style)
}

/// Draws the border, which is heavy for the pane in focus, and returns the inside.
pub fn frame(
    buffer: &mut Buffer,
    area: Rect,
    theme: &Theme,
    is_focused: bool,
    title: &str,
    mut footer: Line,
) -> Rect {
    let (border, style) = if is_focused {
        (BorderType::Thick, theme.focus)
    } else {
        (BorderType::Rounded, theme.border)
    };
    if footer.width() > 0 {
        footer.spans.insert(0, " ".into());
        footer.push_span(" ");
    }
    let title = span(
        format!(" {} ", clipped(title, area.width.saturating_sub(4).into())),
        Style::reset().patch(theme.title),
    );
    let block = Block::bordered()
        .border_type(border)
        .border_style(style)
        .title(title)
        .title_bottom(footer.style(Style::reset()).right_aligned());
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

pub fn write_lines<'a>(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        line.render(row, buffer);
    }
}

/// A row of a list, with a mark before it if the cursor is on it.
pub fn selectable(
    theme: &Theme,
    has_cursor: bool,
    is_focused: bool,
    mut spans: Vec<Span<'static>>,
) -> Line<'static> {
    spans.insert(0, span(if has_cursor { "▸" } else { " " }, theme.focus));
    Line::from(spans).style(if has_cursor && is_focused {
        theme.selected
    } else {
        Style::new()
    })
}

/// A score without its leading zero, as in `-.08`.
pub fn brief(value: Option<f64>, decimals: usize) -> String {
    match value {
        Some(value) if value <= -9.5 => "<-9".to_owned(),
        Some(value) if value <= -0.995 => fixed(value, decimals - 1),
        _ => fixed(value, decimals).replacen(
            "0.",
            ".",
            usize::from(value.is_some_and(|value| value.abs() < 1.0)),
        ),
    }
}

/// A change with its sign, as in `+.012`.
pub fn brief_change(change: f64) -> String {
    let text = brief(Some(change), if change >= 0.9995 { 2 } else { 3 });
    if change >= 0.0005 {
        format!("+{text}")
    } else {
        text
    }
}

pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
    }
}

/// The start of an output's name, for over a column of scores.
pub fn heading(name: &str) -> &str {
    if name.width() <= 4 {
        name
    } else {
        name.unicode_truncate(3).0
    }
}

/// Exactly `width` cells.
pub fn padded(text: &str, width: usize) -> String {
    let text = shortened(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks at spaces. What follows an indented line's first gap hangs there, as in a table of two columns.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let (width, body) = (width.max(8), text.trim_start());
    let hang = match body.split_once("  ") {
        _ if !text.starts_with("  ") => 0,
        Some((_, second_column)) => text.width() - second_column.trim_start().width(),
        None => 2,
    };
    let indent = " ".repeat(hang.min(width / 2));
    let options = textwrap::Options::new(width)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
        .into_iter()
        .map(String::from)
        .collect()
}

pub fn too_small(buffer: &mut Buffer) {
    let lines = [
        "too small".to_owned(),
        format!("needs {}x{}", MIN_SIZE.0, MIN_SIZE.1),
    ];
    write_lines(buffer, buffer.area, lines.into_iter().map(Line::from));
}
