//! One file per pane, and the few drawing helpers that they share.

mod board;
mod explain;
mod findings;
mod model;
mod predictors;
mod raters;
mod scores;
mod songs;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use self::explain::{describe_edit, explain};
pub use self::findings::{notices, scan_status};
pub use self::model::output_at;
use super::app::{App, Content};
use super::theme::Theme;
use super::{Pane, plot};
use crate::report::equations;
use crate::report::words::{fixed, safe};

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App, pane: Pane) {
    match (app.contents.get(&pane), pane) {
        (Some(Content::Figure(figure)), _) => {
            let legend = plot::legend(figure, &app.look, area.width.saturating_sub(4).into());
            let inner = frame(buffer, area, app.look.theme(), app.focus == pane, &figure.title, legend);
            plot::draw(buffer, inner, figure, &app.look);
        }
        (Some(Content::Text(title, lines)), _) => {
            let scroll = app.scroll(pane);
            let footer =
                if scroll.length > 1 { format!("{}/{}", scroll.offset + 1, lines.len()) } else { String::new() };
            let inner = frame(
                buffer,
                area,
                app.look.theme(),
                app.focus == pane,
                title,
                span(footer, app.look.theme().dim).into(),
            );
            write_lines(buffer, inner, lines.iter().skip(scroll.offset).map(|line| span(line, Style::new()).into()));
        }
        (None, Pane::Model) => model::draw(buffer, area, app),
        (None, Pane::Songs) => songs::draw(buffer, area, app),
        (None, Pane::Scores) => scores::draw(buffer, area, app),
        (None, Pane::Raters) => raters::draw(buffer, area, app),
        (None, Pane::Board) => board::draw(buffer, area, app),
        (None, Pane::Predictors) => predictors::draw(buffer, area, app),
        (None, _) => {}
    }
}

/// The content of the panes that are text.
pub(super) fn text(app: &App, pane: Pane, width: usize) -> Option<Content> {
    let (title, lines) = match pane {
        Pane::Equations => (
            "Equations".to_owned(),
            app.session
                .evaluation()
                .map(|fit| equations::lines(&fit.model, &app.session.study.outputs))
                .unwrap_or_default(),
        ),
        Pane::Agreement => raters::agreement(app),
        Pane::Findings => findings::text(app),
        Pane::RegressionScores => predictors::scores(app),
        _ => return None,
    };
    Some(Content::Text(
        title,
        lines.iter().flat_map(|line| wrap(line, width.saturating_sub(1))).map(|line| format!(" {line}")).collect(),
    ))
}

/// All text reaches the screen through here, so that no name can hold an escape.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(safe(text.as_ref()), style)
}

/// Draws the border, which is heavy for the pane in focus, and returns the inside.
pub fn frame(buffer: &mut Buffer, area: Rect, theme: &Theme, is_focused: bool, title: &str, mut footer: Line) -> Rect {
    let (border, style) =
        if is_focused { (BorderType::Thick, theme.focus) } else { (BorderType::Rounded, theme.border) };
    if footer.width() > 0 {
        footer.spans.insert(0, " ".into());
        footer.push_span(" ");
    }
    let title =
        span(format!(" {} ", clipped(title, area.width.saturating_sub(4).into())), Style::reset().patch(theme.title));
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
    area.rows().zip(lines).for_each(|(row, line)| line.render(row, buffer));
}

/// A row of a list, with a mark before it if the cursor is on it.
pub fn selectable(theme: &Theme, has_cursor: bool, is_focused: bool, mut spans: Vec<Span<'static>>) -> Line<'static> {
    spans.insert(0, span(if has_cursor { "▸" } else { " " }, theme.focus));
    Line::from(spans).style(if has_cursor && is_focused { theme.selected } else { Style::new() })
}

/// Draws a list pane: its frame, its header, and the rows in view.
fn list(
    buffer: &mut Buffer,
    area: Rect,
    app: &App,
    pane: Pane,
    [title, header]: [&str; 2],
    row: impl Fn(usize) -> Vec<Span<'static>>,
) {
    let (theme, scroll, is_focused) = (app.look.theme(), app.scroll(pane), app.focus == pane);
    let inner = frame(buffer, area, theme, is_focused, title, span(scroll.position(), theme.dim).into());
    let rows = scroll.shown().map(|index| selectable(theme, index == scroll.cursor, is_focused, row(index)));
    write_lines(buffer, inner, [span(format!(" {header}"), theme.dim).into()].into_iter().chain(rows));
}

/// The longest start of `text` that takes at most `width` cells.
fn start(text: &str, width: usize) -> &str {
    let mut used = 0;
    let end = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(1);
        used > width
    });
    end.map_or(text, |(end, _)| &text[..end])
}

pub fn clipped(text: &str, width: usize) -> String {
    if start(text, width) == text { text.to_owned() } else { format!("{}…", start(text, width.saturating_sub(1))) }
}

/// Exactly `width` cells. A long name loses its middle, since related names differ at either end.
pub fn padded(text: &str, width: usize) -> String {
    let text = safe(text);
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let tail = reversed(start(&reversed(&text), width.saturating_sub(1) / 2));
    let text = if text.width() <= width { text } else { clipped(&text, width - tail.width()) + &tail };
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks at spaces, and indents what follows to where the line's text began after its first gap.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut rest, width) = (text.trim_end(), width.max(8));
    let hang = if text.starts_with("  ") {
        text.trim_start().find("  ").map_or(2, |gap| text.len() - text.trim_start()[gap..].trim_start().len())
    } else {
        0
    };
    let mut lines: Vec<String> = Vec::new();
    loop {
        let indent = if lines.is_empty() { 0 } else { hang.min(width / 2) };
        let head = start(rest, width - indent);
        let end = if head == rest || rest[head.len()..].starts_with(' ') {
            head.len()
        } else {
            head.rfind(' ').filter(|&space| space > 0).unwrap_or(head.len())
        };
        lines.push(format!("{}{}", " ".repeat(indent), &rest[..end]));
        rest = rest[end..].trim_start();
        if rest.is_empty() {
            return lines;
        }
    }
}

/// A score without its leading zero, as in `-.08`.
pub fn brief(value: Option<f64>, decimals: usize) -> String {
    match value {
        Some(value) if value <= -9.5 => "<-9".to_owned(),
        Some(value) if value <= -0.995 => fixed(value, decimals - 1),
        _ => fixed(value, decimals).replacen("0.", ".", usize::from(value.is_some_and(|value| value.abs() < 1.0))),
    }
}

/// A change with its sign, as in `+.012`.
pub fn brief_change(change: f64) -> String {
    let text = brief(Some(change), if change >= 0.9995 { 2 } else { 3 });
    if change >= 0.0005 { format!("+{text}") } else { text }
}
