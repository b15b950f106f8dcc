//! The songs, each with its held-out scores.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::listing::list;
use crate::study::State;
use crate::tui::song_list::score;
use crate::tui::text::{brief, heading, padded, span};
use crate::tui::{App, Pane};

const SCORE_WIDTH: usize = 6;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, songs, theme) = (&app.session, &app.songs, app.look.theme());
    let (study, width) = (&session.study, usize::from(area.width.saturating_sub(4)));
    let outputs = study.outputs.len().min(width / 2 / SCORE_WIDTH);
    let status_width = (outputs * SCORE_WIDTH).max(10);
    let name_width = width.saturating_sub(status_width);
    let column =
        |output: usize| {
            let arrow = songs.sorted_by().filter(|sort| sort.0 == output).map_or(
                "",
                |(_, is_best_first)| if is_best_first { "↓" } else { "↑" },
            );
            format!(
                "{:>SCORE_WIDTH$}",
                format!("{arrow}{}", heading(&study.outputs[output]))
            )
        };
    let scored = if session.outcome.is_some() || study.is_unrated {
        format!(
            "{:>name_width$}{:>status_width$}",
            if study.is_unrated {
                "mean"
            } else {
                "R² within"
            },
            (0..outputs).map(column).collect::<String>()
        )
    } else {
        String::new()
    };
    let title = if songs.filter.is_empty() {
        "Songs".to_owned()
    } else {
        format!("Songs · /{}", songs.filter)
    };
    list(buffer, area, app, Pane::Songs, [&title, &scored], |row| {
        let (place, song) = (songs.order[row], &study.songs[songs.order[row]]);
        let status = |text: &str, style| span(format!("{text:>status_width$}"), style);
        let status = match &song.state {
            State::Failed(_) => status("✗ failed", theme.bad),
            _ if study.selection.songs_left_out.contains(song.name()) => {
                status("left out", theme.warning)
            }
            State::Waiting => status("…", theme.dim),
            State::NoMusic => status(
                &crate::report::words::count(song.panel.raters.len(), "rater"),
                theme.dim,
            ),
            State::Ready(recording)
                if recording.rows_used() == 0 && !study.is_static && !study.is_unrated =>
            {
                status("unrated", theme.dim)
            }
            State::Ready(_) => status(
                &(0..outputs)
                    .map(|output| {
                        format!("{:>SCORE_WIDTH$}", brief(score(session, place, output), 2))
                    })
                    .collect::<String>(),
                Style::new(),
            ),
        };
        vec![span(padded(song.name(), name_width), Style::new()), status]
    });
}
