//! Composes a frame: the header, the panes, the lines that explain, the keys, and any overlay.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::app::Content;
use super::layout::{self, MIN_SIZE};
use super::text::{clipped, span, too_small, wrap, write_lines};
use super::{Action, App, footer, header, panes};

pub fn draw(buffer: &mut Buffer, app: &App) {
    let screen = buffer.area;
    if screen.width < MIN_SIZE.0 || screen.height < MIN_SIZE.1 {
        return too_small(buffer);
    }
    let [top, _, explanation, keys] = layout::strips(screen);
    header::draw(buffer, top, app);
    for &(pane, area) in &app.areas {
        panes::draw(buffer, area, app, pane);
    }
    draw_hidden(buffer, app);
    draw_explanation(buffer, explanation, app);
    footer::draw(buffer, keys, app);
    if let Some(overlay) = &app.overlay {
        overlay.draw(buffer, app.look.theme());
    }
    app.look.glyphs.restrict(buffer);
}

/// Names the page's panes that are out of sight, on the border of the pane whose place they take.
fn draw_hidden(buffer: &mut Buffer, app: &App) {
    let Some(&(pane, area)) = app.areas.last().filter(|_| !app.is_zoomed) else {
        return;
    };
    let hidden = app
        .page
        .panes()
        .into_iter()
        .filter(|pane| app.areas.iter().all(|(shown, _)| shown != pane));
    let (names, key) = (
        Vec::from_iter(hidden.map(|pane| pane.name())),
        app.look.keys.key(Action::NextPane),
    );
    if names.is_empty() {
        return;
    }
    let title = match app.contents.get(&pane) {
        Some(Content::Figure(figure)) => figure.title.chars().count(),
        Some(Content::Text(title, _)) => title.chars().count(),
        None => 20,
    };
    let signs = [
        format!(" {key}: {} ", names.join(", ")),
        format!(" {key}: {} more ", names.len()),
        format!(" +{} ", names.len()),
    ];
    let fits = |sign: &&String| title + sign.len() + 5 <= area.width.into();
    let sign = signs.iter().find(fits).unwrap_or(&signs[2]);
    let width = (sign.len() as u16).min(area.width - 2);
    let place = Rect::new(area.right() - 1 - width, area.y, width, 1);
    let is_title = |place: Position| !" ─━".contains(buffer[place].symbol());
    if place.x > area.x + 1 && place.positions().any(is_title) {
        buffer[(place.x - 1, place.y)].set_char('…');
    }
    Clear.render(place, buffer);
    span(sign, app.look.theme().dim).render(place, buffer);
}

fn draw_explanation(buffer: &mut Buffer, area: Rect, app: &App) {
    /// A long message grows upwards to this many lines, so that its cause is never cut off.
    const MAX_ROWS: u16 = 4;
    let (theme, width) = (app.look.theme(), usize::from(area.width) - 2);
    let (lines, style) = match (
        app.overlay.as_ref().and_then(|overlay| overlay.question()),
        &app.session.message,
    ) {
        (Some((question, typed)), _) => {
            return Line::from(vec![
                span(format!(" {question}: "), theme.key),
                span(format!("{typed}▏"), theme.title),
            ])
            .render(area, buffer);
        }
        (None, Some(message)) if message.is_problem => {
            (wrap(&format!("✗ {}", message.text), width), theme.bad)
        }
        (None, Some(message)) => (wrap(&message.text, width), theme.good),
        (None, None) => (app.explanation.clone(), theme.dim),
    };
    let rows = (lines.len() as u16).clamp(area.height, MAX_ROWS);
    let area = Rect {
        y: area.bottom() - rows,
        height: rows,
        ..area
    };
    Clear.render(area, buffer);
    write_lines(
        buffer,
        area,
        lines
            .into_iter()
            .map(|line| Line::from(span(format!(" {line}"), style))),
    );
}

/// As many parts of the explanation as fit in `area`, from the first. That one may take a line more.
pub fn explanation(app: &App, area: Rect) -> Vec<String> {
    let (parts, width, rows) = (
        panes::explain(app),
        usize::from(area.width.saturating_sub(2)),
        usize::from(area.height),
    );
    let mut wrapped = (2..=parts.len())
        .rev()
        .map(|count| wrap(&parts[..count].join("; "), width));
    wrapped
        .find(|lines| lines.len() <= rows)
        .unwrap_or_else(|| {
            let mut lines = wrap(parts.first().map_or("", String::as_str), width);
            if lines.len() > rows + 1 {
                let rest = lines.split_off(rows).join(" ");
                lines.push(clipped(&rest, width));
            }
            lines
        })
}
