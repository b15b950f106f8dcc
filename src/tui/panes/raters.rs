//! The raters, and how well they agree.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::listing::list;
use crate::listeners::changes_before;
use crate::report::listeners::sentence;
use crate::report::ratings::agreement_table;
use crate::report::words::percent;
use crate::tui::text::{brief, heading, padded, span};
use crate::tui::{Action, App, Pane};
use crate::workspace::plain_inputs;

const WIDTH: usize = 6;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, theme) = (&app.session, app.look.theme());
    let (selection, width) = (
        &session.draft.selection,
        usize::from(area.width.saturating_sub(6)),
    );
    let outputs = &session.study.outputs[..session.study.outputs.len().min(width / 2 / WIDTH)];
    let name_width = width - WIDTH * outputs.len();
    let names: String = outputs
        .iter()
        .map(|name| format!("{:>WIDTH$}", heading(name)))
        .collect();
    list(
        buffer,
        area,
        app,
        Pane::Raters,
        [
            "Raters",
            &format!("  {:>name_width$}{names}", "r with others"),
        ],
        |row| {
            let name = &app.raters[row];
            let is_in = selection.has_rater(name);
            let r = |output: usize| {
                session
                    .analyses
                    .listeners
                    .agreements
                    .get(output)?
                    .without_rater
                    .iter()
                    .find(|rater| rater.rater == *name)?
                    .r
            };
            let scores: String = (0..outputs.len())
                .map(|output| format!("{:>WIDTH$}", brief(r(output), 2)))
                .collect();
            let style = if is_in { Style::new() } else { theme.dim };
            vec![
                span(
                    if is_in { "■ " } else { "□ " },
                    if is_in { theme.data } else { theme.dim },
                ),
                span(padded(name, name_width) + &scores, style),
            ]
        },
    );
}

pub fn agreement(app: &App) -> (String, Vec<String>) {
    let (study, analyses) = (&app.session.study, &app.session.analyses);
    let title = format!(
        "Agreement · {} consensus · {} of rows interpolated",
        study.consensus().name(),
        percent(analyses.listeners.interpolated)
    );
    (
        title,
        agreement_table(&study.outputs, &analyses.listeners).lines(),
    )
}

/// From the one at the time cursor on.
pub fn moments(app: &App) -> (String, Vec<String>) {
    let study = &app.session.study;
    let together = match &app.session.analyses.together.result {
        Some(Ok(together)) => together,
        Some(Err(error)) => return ("Moments".to_owned(), vec![error.to_string()]),
        None => {
            return (
                "Moments".to_owned(),
                vec!["comparing the listeners…".to_owned()],
            );
        }
    };
    let inputs = plain_inputs(&study.inputs);
    let own = app.moments(Some(app.songs.chosen));
    let line = |&(song, output, moment): &(usize, usize, &crate::listeners::Moment)| {
        let causes = study.songs[song]
            .recording()
            .map(|song| changes_before(moment, song, &study.inputs, &inputs, study.rate()));
        let mark = if moment.peak == app.timeline.cursor {
            "▸"
        } else {
            "·"
        };
        format!(
            "{mark} {}",
            sentence(moment, &study.outputs[output], &causes.unwrap_or_default())
        )
    };
    let passed = own.partition_point(|(.., moment)| moment.peak < app.timeline.cursor);
    let title = format!(
        "Moments · {} here, {} in all · {} plays the next",
        own.len(),
        together.moments().count(),
        app.look.keys.key(Action::NextMoment)
    );
    (
        title,
        own[passed.min(own.len().saturating_sub(1))..]
            .iter()
            .map(line)
            .collect(),
    )
}
