//! One file per pane.

mod board;
mod explain;
mod findings;
mod listing;
mod model;
mod predictors;
mod raters;
mod scores;
mod sentences;
mod songs;
mod verdict;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;

pub use self::explain::{describe_edit, explain};
pub use self::findings::{notices, scan_status};
pub use self::model::output_at;
use super::app::{App, Content};
use super::text::{frame, span, wrap, write_lines};
use super::{Pane, plot};
use crate::report::equations;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App, pane: Pane) {
    match (app.contents.get(&pane), pane) {
        (Some(Content::Figure(figure)), _) => {
            if let Some(picture) = app.pictures.shown() {
                let inner = frame(
                    buffer,
                    area,
                    app.look.theme(),
                    true,
                    &figure.title,
                    Default::default(),
                );
                return ratatui::widgets::Widget::render(
                    ratatui_image::Image::new(picture),
                    inner.centered(
                        Constraint::Length(picture.size().width),
                        Constraint::Length(picture.size().height),
                    ),
                    buffer,
                );
            }
            let legend = plot::legend(figure, &app.look, area.width.saturating_sub(4).into());
            let inner = frame(
                buffer,
                area,
                app.look.theme(),
                app.focus == pane,
                &figure.title,
                legend,
            );
            plot::draw(buffer, inner, figure, &app.look);
        }
        (Some(Content::Text(title, lines)), _) => {
            let scroll = app.scroll(pane);
            let footer = if scroll.length > 1 {
                format!("{}/{}", scroll.offset + 1, lines.len())
            } else {
                String::new()
            };
            let inner = frame(
                buffer,
                area,
                app.look.theme(),
                app.focus == pane,
                title,
                span(footer, app.look.theme().dim).into(),
            );
            write_lines(
                buffer,
                inner,
                lines
                    .iter()
                    .skip(scroll.offset)
                    .map(|line| span(line, Style::new()).into()),
            );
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
            match app.scene(&[]).evaluation() {
                Ok(fit) => equations::lines(&fit.model, &app.session.study.outputs),
                Err(reason) => vec![reason],
            },
        ),
        Pane::Agreement => raters::agreement(app),
        Pane::Moments => raters::moments(app),
        Pane::Sentences => sentences::text(app),
        Pane::Verdict => verdict::text(app),
        Pane::Findings => findings::text(app),
        Pane::RegressionScores => predictors::scores(app),
        _ => return None,
    };
    Some(Content::Text(
        title,
        lines
            .iter()
            .flat_map(|line| wrap(line, width.saturating_sub(1)))
            .map(|line| format!(" {line}"))
            .collect(),
    ))
}
