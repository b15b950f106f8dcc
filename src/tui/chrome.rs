//! Composes a frame: the header, the panes, the line that explains, the keys, and any overlay.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::layout::{self, MIN_SIZE};
use super::text::{clipped, span, too_small, wrap, write_lines};
use super::{Action, App, Page, Pane, panes};
use crate::report::Plot;
use crate::report::words::count;

/// From this width the header names every page, and not only the open one.
const WIDE_HEADER: u16 = 150;

pub fn draw(buffer: &mut Buffer, app: &App) {
    let screen = buffer.area;
    if screen.width < MIN_SIZE.0 || screen.height < MIN_SIZE.1 {
        return too_small(buffer);
    }
    let [header, _, explanation, keys] = layout::strips(screen);
    draw_header(buffer, header, app);
    for &(pane, area) in &app.areas {
        panes::draw(buffer, area, app, pane);
    }
    draw_explanation(buffer, explanation, app);
    draw_keys(buffer, keys, app);
    if let Some(overlay) = &app.overlay {
        overlay.draw(buffer, app.look.theme());
    }
    app.look.glyphs.restrict(buffer);
}

fn tabs(app: &App) -> Vec<Span<'static>> {
    let theme = app.look.theme();
    let tab = |page: Page| match (page == app.page, app.screen.width >= WIDE_HEADER) {
        (true, _) => span(
            format!("[{} {}]", page as usize + 1, page.name()),
            theme.key,
        ),
        (false, true) => span(
            format!(" {} {} ", page as usize + 1, page.name()),
            theme.dim,
        ),
        (false, false) => span(
            format!(
                "{}{}",
                if page as usize > app.page as usize {
                    " "
                } else {
                    ""
                },
                page as usize + 1
            ) + if (page as usize) < app.page as usize {
                " "
            } else {
                ""
            },
            theme.dim,
        ),
    };
    if app.page == Page::Predict {
        Vec::new()
    } else {
        Page::ALL.map(tab).to_vec()
    }
}

/// Where the tabs begin in the header.
fn tabs_start(app: &App) -> Option<u16> {
    app.screen
        .width
        .checked_sub(Line::from(tabs(app)).width() as u16 + 1)
}

pub fn page_at(app: &App, point: Position) -> Option<Page> {
    let mut right = tabs_start(app).filter(|&start| point.y == 0 && point.x >= start)?;
    let contains = |(_, tab): &(Page, Span)| {
        right += tab.width() as u16;
        point.x < right
    };
    Page::ALL
        .into_iter()
        .zip(tabs(app))
        .find(contains)
        .map(|(page, _)| page)
}

fn draw_header(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, theme) = (&app.session, app.look.theme());
    let (study, selection) = (&session.study, &session.draft.selection);
    let mut spans = vec![
        span(" affectid ", theme.key),
        span(format!(" {}", study.workspace.title()), theme.title),
    ];
    let mut add =
        |text: String, style: Style| spans.extend([span(" · ", theme.dim), span(text, style)]);
    match session.songs_waiting() {
        0 => add(
            count(
                if app.page == Page::Regress {
                    session.regressor.values.songs.len()
                } else {
                    study.songs.len()
                },
                "song",
            ),
            Style::new(),
        ),
        waiting => {
            let total = study.songs.len() + study.sealed_count();
            let filled = 8 * (total - waiting) / total;
            add(
                format!(
                    "measuring {}{} {}/{total}",
                    "█".repeat(filled),
                    "░".repeat(8 - filled),
                    total - waiting
                ),
                theme.warning,
            );
        }
    }
    let marks = [
        (
            session.notices.len(),
            format!(
                "{} {}",
                app.look.keys.key(Action::Notices),
                count(session.notices.len(), "notice")
            ),
        ),
        (
            selection.songs_left_out.len(),
            format!("{} out", count(selection.songs_left_out.len(), "song")),
        ),
        (
            selection.raters_left_out.len(),
            selection.subset.as_ref().map_or_else(
                || format!("{} out", count(selection.raters_left_out.len(), "rater")),
                |subset| format!("only {subset}"),
            ),
        ),
        (
            selection.only_rater.iter().count(),
            format!(
                "only {}",
                selection.only_rater.as_deref().unwrap_or_default()
            ),
        ),
        (
            usize::from(session.analyses.search.job.is_running()),
            "searching".to_owned(),
        ),
        (usize::from(app.is_playing()), "playing".to_owned()),
    ];
    for (_, text) in marks.into_iter().filter(|(count, _)| *count > 0) {
        add(text, theme.warning);
    }
    (study.sealed_count() > 0)
        .then(|| add(format!("{} sealed", study.sealed_count()), Style::new()));
    (!study.is_static).then(|| add(format!("{} Hz", study.rate()), Style::new()));
    let start = tabs_start(app).unwrap_or(0);
    Line::from(spans).render(
        Rect {
            width: start.saturating_sub(1),
            ..area
        },
        buffer,
    );
    Line::from(tabs(app)).render(
        Rect {
            x: start,
            width: area.width - start,
            ..area
        },
        buffer,
    );
}

fn draw_explanation(buffer: &mut Buffer, area: Rect, app: &App) {
    let theme = app.look.theme();
    let question = app.overlay.as_ref().and_then(|overlay| overlay.question());
    let line = match (question, &app.session.message) {
        (Some((question, typed)), _) => Line::from(vec![
            span(format!(" {question}: "), theme.key),
            span(format!("{typed}▏"), theme.title),
        ]),
        (None, Some(message)) => {
            // A long message grows upwards, so that its cause is never cut off.
            let lines = wrap(
                &format!(
                    "{}{}",
                    if message.is_problem { "✗ " } else { "" },
                    message.text
                ),
                usize::from(area.width) - 2,
            );
            let rows = (lines.len() as u16).min(4);
            let area = Rect {
                y: area.y + 1 - rows,
                height: rows,
                ..area
            };
            ratatui::widgets::Clear.render(area, buffer);
            let style = if message.is_problem {
                theme.bad
            } else {
                theme.good
            };
            return write_lines(
                buffer,
                area,
                lines
                    .into_iter()
                    .map(|line| Line::from(span(format!(" {line}"), style))),
            );
        }
        (None, None) => Line::from(span(
            format!(
                " {}",
                clipped(&panes::explain(app), usize::from(area.width) - 1)
            ),
            theme.dim,
        )),
    };
    line.render(area, buffer);
}

/// The keys that are always there, then as many of the pane's own as there is room for.
fn draw_keys(buffer: &mut Buffer, area: Rect, app: &App) {
    use Action::*;
    let fixed: [(&[Action], &str); 9] = [
        (&[Toggle], "toggle"),
        (&[More, Less], "order"),
        (&[Earlier, Later], "delay"),
        (&[NextPane], "pane"),
        (&[Zoom], "zoom"),
        (&[Undo], "undo"),
        (&[Save], "save"),
        (&[Help], "help"),
        (&[Quit], "quit"),
    ];
    let listening: [(&[Action], &str); 9] = [
        (&[Play], "play"),
        (&[Back, Forward], "time"),
        (&[NextSong], "next song"),
        (&[NextPane], "pane"),
        (&[Zoom], "zoom"),
        (&[Bands], "bands"),
        (&[Sort], "sort"),
        (&[Help], "help"),
        (&[Quit], "quit"),
    ];
    let comparing: [(&[Action], &str); 9] = [
        (&[Sort], "sort"),
        (&[NextMoment], "moment"),
        (&[Subset], "subset"),
        (&[NextSong], "song"),
        (&[NextPane], "pane"),
        (&[Zoom], "zoom"),
        (&[Undo], "undo"),
        (&[Help], "help"),
        (&[Quit], "quit"),
    ];
    let fixed = match app.page {
        Page::Predict => listening,
        Page::Ratings => comparing,
        _ => fixed,
    };
    let own: &[(&[Action], &str)] = match app.focus {
        _ if app.page == Page::Predict => &[(&[ExportPlot], "export")],
        Pane::Songs => &[
            (&[Sort], "sort"),
            (&[Filter], "filter"),
            (&[LeaveOut], "leave out"),
            (&[Worst], "worst"),
            (&[Play], "play"),
        ],
        Pane::Board | Pane::Plot(Plot::Board) => &[
            (&[Choose], "restore"),
            (&[Compare], "compare"),
            (&[Pin], "pin"),
            (&[Rename], "name"),
            (&[Sort], "sort"),
        ],
        Pane::Raters => &[
            (&[LeaveOut], "leave out"),
            (&[OneListener], "only this one"),
        ],
        Pane::Predictors => &[
            (&[Choose], "target"),
            (&[NextFamily], "method"),
            (&[ToggleAll], "all"),
        ],
        Pane::Plot(Plot::Scan) => &[(&[Scan], "scan"), (&[Choose], "adopt")],
        Pane::Plot(_) => &[
            (&[ExportPlot], "export"),
            (&[Bands], "bands"),
            (&[Play], "play"),
            (&[Glyphs], "glyphs"),
        ],
        _ if matches!(app.page, Page::Steps | Page::Effects) => &[
            (&[AdoptDelays], "adopt delays"),
            (&[Bands], "bands"),
            (&[NextFamily], "family"),
        ],
        _ => &[
            (&[Search], "search"),
            (&[TakeBest], "best hint"),
            (&[NextFamily], "family"),
            (&[NextSong], "next song"),
            (&[Palette], "commands"),
        ],
    };
    let theme = app.look.theme();
    let item = |gap: &str, (actions, label): &(&[Action], &str)| {
        let keys: Vec<&str> = actions
            .iter()
            .map(|&action| app.look.keys.key(action))
            .collect();
        [
            span(keys.join("/"), theme.key),
            span(format!(" {label}{gap}"), theme.dim),
        ]
    };
    let line = |gap: &str, items: &[&(&[Action], &str)]| {
        Line::from_iter(
            [Span::raw(" ")]
                .into_iter()
                .chain(items.iter().flat_map(|one| item(gap, one))),
        )
    };
    let fits = |line: &Line| line.width() <= usize::from(area.width) + 1;
    let with_own = (0..=own.len())
        .rev()
        .map(|count| line("  ", &fixed.iter().chain(&own[..count]).collect::<Vec<_>>()));
    // On a narrow screen the gaps shrink, and then the keys before help and quit give way.
    let narrowed = (0..=7).rev().map(|count| {
        line(
            " ",
            &fixed[..count].iter().chain(&fixed[7..]).collect::<Vec<_>>(),
        )
    });
    with_own
        .chain(narrowed)
        .find(fits)
        .unwrap_or_default()
        .render(area, buffer);
}
