//! The columns of a regression over songs, and its scores.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::listing::list;
use crate::analysis::OverSongs;
use crate::regress::significance_marks;
use crate::report::words::{count, score, signed};
use crate::tui::text::{brief, padded, span};
use crate::tui::{App, Pane};

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (regressor, theme) = (&app.session.regressor, app.look.theme());
    let (values, name_width) = (
        &regressor.values,
        usize::from(area.width.saturating_sub(26)),
    );
    let terms = regressor
        .found()
        .map_or(&[][..], |found| &found.regression.terms);
    let title = format!(
        "Predictors of {}",
        values
            .names
            .get(regressor.target)
            .map_or("…", String::as_str)
    );
    list(
        buffer,
        area,
        app,
        Pane::Predictors,
        [&title, &format!("  {:name_width$}     r     β    sr", "")],
        |column| {
            let name = &values.names[column];
            if column == regressor.target {
                return vec![
                    span("◆ ", theme.data),
                    span(padded(name, name_width), theme.title),
                    span("  the target", theme.dim),
                ];
            }
            let is_on = regressor.predictors.contains(&column);
            let r = app.correlations.between(column, regressor.target).r();
            let term = terms.iter().find(|term| term.name == *name && is_on);
            let statistics = term.map_or(String::new(), |term| {
                format!(
                    "{:>6}{:>6}{}",
                    brief(term.beta, 2),
                    brief(term.sr, 2),
                    significance_marks(term.p)
                )
            });
            let (mark, style) = if is_on {
                (span("■ ", theme.model), Style::new())
            } else {
                (span("□ ", theme.dim), theme.dim)
            };
            vec![
                mark,
                span(
                    format!("{}{:>6}{statistics}", padded(name, name_width), brief(r, 2)),
                    style,
                ),
            ]
        },
    );
}

pub fn scores(app: &App) -> (String, Vec<String>) {
    let regressor = &app.session.regressor;
    let title = format!(
        "Scores · {}{}",
        regressor.method().name(),
        if regressor.job.is_running() {
            " · STALE, fitting…"
        } else {
            ""
        }
    );
    let lines = match &regressor.result {
        None => vec![
            if app.session.songs_waiting() > 0 {
                "waiting for the songs…"
            } else {
                "fitting…"
            }
            .to_owned(),
        ],
        Some(Err(error)) => vec![error.to_string()],
        Some(Ok(OverSongs {
            asked,
            design,
            regression,
        })) => {
            let repeats = asked.resampling.repeats;
            let change = regression
                .cv_r2
                .zip(regressor.earlier_r2)
                .map_or(String::new(), |(now, then)| {
                    format!(" ({})", signed(now - then))
                });
            let left_out = regressor.values.songs.len() - design.songs.len();
            vec![
                format!(
                    "held-out R² {}{change}, from 10 folds × {repeats}",
                    score(regression.cv_r2)
                ),
                format!(
                    "training R² {}{}   {}",
                    score(regression.r2),
                    regression
                        .adjusted_r2
                        .map_or(String::new(), |r2| format!(", adjusted {}", score(r2))),
                    regression.settings
                ),
                format!(
                    "{}, {}; {left_out} left out for a missing value",
                    count(design.inputs.len(), "predictor"),
                    count(design.songs.len(), "song")
                ),
            ]
        }
    };
    (title, lines)
}
