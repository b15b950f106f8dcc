//! The line of keys: those of the pane in focus, and then those that are always there.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::Action::{self, *};
use super::editor::Row;
use super::text::span;
use super::{App, Page, Pane};
use crate::report::Plot;

type Hint = (&'static [Action], &'static str);

const ALWAYS: [Hint; 3] = [(&[NextPane], "pane"), (&[Help], "help"), (&[Quit], "quit")];

/// The most useful first.
fn hints(app: &App) -> Vec<Hint> {
    let (zoom, export): (Hint, Hint) = (
        (&[Zoom], if app.is_zoomed { "back" } else { "zoom" }),
        (&[ExportPlot], "export"),
    );
    let (play, time, song): (Hint, Hint, Hint) = (
        (&[Play], "play"),
        (&[Back, Forward], "time"),
        (&[NextSong], "next song"),
    );
    let (report, undo): (Hint, Hint) = ((&[Report], "report"), (&[Undo], "undo"));
    let (sort, moment): (Hint, Hint) = ((&[Sort], "sort"), (&[NextMoment], "moment"));
    match (app.focus, app.page) {
        (_, Page::Predict) => vec![
            play,
            time,
            song,
            zoom,
            (&[Bands], "bands"),
            sort,
            export,
            report,
        ],
        (Pane::Model, Page::Steps | Page::Effects) => vec![
            (&[Toggle], "toggle"),
            (&[AdoptDelays], "adopt delays"),
            undo,
            export,
            report,
        ],
        (Pane::Model, _) => {
            let own: &[Hint] = match app.editor.row() {
                Some(Row::Group(_)) => &[
                    (&[Toggle], "fold"),
                    (&[SortInputs], "by worth"),
                    (&[Filter], "filter"),
                ],
                Some(Row::Setting(_)) => &[(&[More, Less], "change")],
                _ => &[
                    (&[Toggle], "toggle"),
                    (&[Earlier, Later], "delay"),
                    (&[More, Less], "terms"),
                ],
            };
            let rest: [Hint; 8] = [
                (&[TakeBest], "best hint"),
                undo,
                (&[Save], "save"),
                (&[SortInputs], "by worth"),
                (&[Search], "search"),
                (&[NextFamily], "family"),
                song,
                report,
            ];
            let mut all = [own, &rest].concat();
            let mut seen = std::collections::HashSet::new();
            all.retain(|hint| seen.insert(hint.0));
            all
        }
        (Pane::Songs, _) => vec![
            play,
            sort,
            (&[Filter], "filter"),
            (&[LeaveOut], "leave out"),
            (&[Worst], "worst"),
            zoom,
        ],
        (Pane::Raters, _) => vec![
            sort,
            moment,
            (&[Subset], "subset"),
            song,
            (&[LeaveOut], "leave out"),
            (&[OneListener], "only this one"),
            report,
        ],
        (_, Page::Ratings) => vec![sort, moment, song, play, time, zoom, export],
        (Pane::Board | Pane::Plot(Plot::Board), _) => vec![
            (&[Choose], "restore"),
            (&[Compare], "compare"),
            (&[Search], "search"),
            (&[Scan], "scan"),
            (&[Pin], "pin"),
            (&[Rename], "name"),
            sort,
        ],
        (Pane::Findings, _) => vec![
            (&[Search], "search"),
            (&[Cancel], "cancel"),
            (&[Save], "save"),
            zoom,
        ],
        (Pane::Plot(Plot::Scan), _) => vec![
            (&[Scan], "scan"),
            (&[Left, Right], "choose"),
            (&[Choose], "adopt"),
            zoom,
            export,
        ],
        (Pane::Predictors, _) => vec![
            (&[Toggle], "toggle"),
            (&[Choose], "target"),
            (&[NextFamily], "method"),
            (&[ToggleAll], "all"),
            export,
            report,
        ],
        (Pane::Plot(Plot::StepGrid), _) => vec![
            (&[Down, Up], "weaker, stronger"),
            (&[AdoptDelays], "adopt delays"),
            (&[Bands], "bands"),
            zoom,
            export,
        ],
        (Pane::Plot(Plot::Effects), _) => {
            vec![(&[AdoptDelays], "adopt delays"), zoom, export, report]
        }
        (Pane::Plot(Plot::Autocorrelation), _) => {
            vec![(&[SongResiduals], "this song or all"), zoom, export]
        }
        _ if app.is_on_time() => vec![
            play,
            time,
            (&[ZoomIn, ZoomOut], "span"),
            zoom,
            song,
            (&[Bands], "bands"),
            (&[Worst], "worst"),
            export,
        ],
        (Pane::Plot(_) | Pane::Predicted | Pane::Correlations, _) => {
            vec![zoom, export, (&[Glyphs], "glyphs")]
        }
        _ => vec![(&[Down, Up], "scroll"), zoom, report],
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (theme, own) = (app.look.theme(), hints(app));
    let item = |(actions, label): &Hint| {
        let keys = Vec::from_iter(actions.iter().map(|&action| app.look.keys.key(action)));
        [
            span(keys.join("/"), theme.key),
            span(format!(" {label}  "), theme.dim),
        ]
    };
    let line = |count: usize| {
        Line::from_iter(
            [Span::raw(" ")]
                .into_iter()
                .chain(own[..count].iter().chain(&ALWAYS).flat_map(item)),
        )
    };
    let fitting = (1..=own.len())
        .rev()
        .map(line)
        .find(|line| line.width() <= usize::from(area.width) + 2);
    fitting.unwrap_or_else(|| line(0)).render(area, buffer);
}
