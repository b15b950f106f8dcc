//! The structures that have been tried.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::listing::list;
use crate::study::Selection;
use crate::tui::text::{brief, heading, padded, span};
use crate::tui::{App, Pane};

const WIDTH: usize = 6;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, theme) = (&app.session, app.look.theme());
    let width = usize::from(area.width.saturating_sub(7));
    let outputs = &session.study.outputs[..session
        .study
        .outputs
        .len()
        .min(width.saturating_sub(16) / WIDTH)];
    let name_width = width.saturating_sub(WIDTH * outputs.len() + 5);
    let names: String = outputs
        .iter()
        .map(|name| format!("{:>WIDTH$}", heading(name)))
        .collect();
    let title = format!(
        "Board · {} first",
        if app.board_by_score { "best" } else { "newest" }
    );
    list(
        buffer,
        area,
        app,
        Pane::Board,
        [
            &title,
            &format!("   {} size{names}", padded("what changed", name_width)),
        ],
        |row| {
            let (place, board) = (app.board_order[row], &session.board);
            let (entry, label) = (&board.entries[place], board.label(place));
            let is_compared = session
                .analyses
                .comparison
                .with
                .as_ref()
                .is_some_and(|model| model.name == label);
            let role = if session.on_board == Some(place) {
                "●"
            } else if is_compared {
                "○"
            } else {
                " "
            };
            // Scores under song centring, or on part of the data, cannot be set against the others.
            let by_song = entry.model.centre == Some(crate::model::Centre::Song);
            let whole = || {
                [
                    entry.tried_as.as_deref().filter(|name| *name != label),
                    Some(entry.model.family().name()),
                ]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(", ")
            };
            let kind = format!(
                "{}{}{}",
                entry.change.clone().unwrap_or_else(whole),
                if by_song { " · song" } else { "" },
                if entry.selection == Selection::default() {
                    ""
                } else {
                    " · part"
                }
            );
            let scores: String = match entry.scores(session.data_digest.as_ref()) {
                Some(r2) => r2
                    .iter()
                    .take(outputs.len())
                    .map(|&r2| format!("{:>WIDTH$}", brief(r2, 3)))
                    .collect(),
                None => format!("{:>1$}", "refit", WIDTH * outputs.len()),
            };
            vec![
                span(role, theme.model),
                span(if entry.pinned { "★" } else { " " }, theme.warning),
                span(if entry.is_flattered { "!" } else { " " }, theme.warning),
                span(padded(&format!("{label} {kind}"), name_width), Style::new()),
                span(format!("{:>5}{scores}", entry.parameters), Style::new()),
            ]
        },
    );
}
