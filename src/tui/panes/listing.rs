//! What the panes that are lists share.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::tui::Pane;
use crate::tui::app::App;
use crate::tui::text::{frame, selectable, span, write_lines};

/// Draws a list pane: its frame, its header, and the rows in view.
pub fn list(
    buffer: &mut Buffer,
    area: Rect,
    app: &App,
    pane: Pane,
    [title, header]: [&str; 2],
    row: impl Fn(usize) -> Vec<Span<'static>>,
) {
    let (theme, scroll, is_focused) = (app.look.theme(), app.scroll(pane), app.focus == pane);
    let inner = frame(
        buffer,
        area,
        theme,
        is_focused,
        title,
        span(scroll.position(), theme.dim).into(),
    );
    let rows = scroll
        .shown()
        .map(|index| selectable(theme, index == scroll.cursor, is_focused, row(index)));
    write_lines(
        buffer,
        inner,
        [span(format!(" {header}"), theme.dim).into()]
            .into_iter()
            .chain(rows),
    );
}
