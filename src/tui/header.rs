//! The top of the screen: the study, what is going on, and the pages.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::text::{clipped, span};
use super::{Action, App, Page, layout};
use crate::report::words::count;

/// What the pages' names take.
const NAMED_WIDTH: u16 = 80;
const PROGRAM: &str = " affectid ";
const MIN_TITLE_WIDTH: usize = 10;

fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// With the place that they are drawn in.
fn tabs(app: &App) -> (Vec<Span<'static>>, Rect) {
    let (theme, area) = (app.look.theme(), layout::strips(app.screen)[0]);
    let has_names = area.width
        >= if area.height > 1 {
            NAMED_WIDTH
        } else {
            NAMED_WIDTH + 40
        };
    let tab = |page: Page| {
        let (number, gap) = (
            page as usize + 1,
            if page as usize > app.page as usize {
                ["", " "]
            } else {
                [" ", ""]
            },
        );
        match (page == app.page, has_names) {
            (true, _) => span(format!("[{number} {}]", page.name()), theme.key),
            (false, true) => span(
                format!("{}{number} {}{}", gap[1], page.name(), gap[0]),
                theme.dim,
            ),
            (false, false) => span(format!("{}{number}{}", gap[1], gap[0]), theme.dim),
        }
    };
    let tabs = if app.page == Page::Predict {
        Vec::new()
    } else {
        Page::ALL.map(tab).to_vec()
    };
    let width = (width_of(&tabs) as u16).min(area.width);
    let x = if area.height > 1 {
        1
    } else {
        area.width.saturating_sub(width + 1)
    };
    (
        tabs,
        Rect::new(x, area.bottom().saturating_sub(1), width, 1),
    )
}

pub fn page_at(app: &App, point: Position) -> Option<Page> {
    let (tabs, area) = tabs(app);
    let mut right = area.contains(point).then_some(area.x)?;
    let contains = |(_, tab): &(Page, Span)| {
        right += tab.width() as u16;
        point.x < right
    };
    Page::ALL
        .into_iter()
        .zip(tabs)
        .find(contains)
        .map(|(page, _)| page)
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, theme) = (&app.session, app.look.theme());
    let (study, selection) = (&session.study, &session.draft.selection);
    let mut spans = Vec::new();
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
    if study.sealed_count() > 0 {
        add(format!("{} sealed", study.sealed_count()), Style::new());
    }
    let (tabs, place) = tabs(app);
    let room = if area.height > 1 {
        area.width
    } else {
        place.x.saturating_sub(1)
    };
    let rate = [
        span(" · ", theme.dim),
        span(format!("{} Hz", study.rate()), Style::new()),
    ];
    let title = study.workspace.title();
    let for_title = |program: &str, spans: &[Span]| {
        usize::from(room).saturating_sub(program.len() + width_of(spans))
    };
    if !study.is_static && title.chars().count() + width_of(&rate) <= for_title(PROGRAM, &spans) {
        spans.extend(rate);
    }
    // What is going on comes first. For it go the program's name, most of the title, and then the count of songs.
    let is_crowded = spans.len() > 2 && for_title(PROGRAM, &spans) < title.chars().count();
    let program = if is_crowded { " " } else { PROGRAM };
    let min_title = title.chars().count().min(MIN_TITLE_WIDTH);
    if is_crowded && session.songs_waiting() == 0 && for_title(program, &spans) < min_title {
        spans.drain(..2);
    }
    while spans.len() > 2 && for_title(program, &spans) < min_title {
        spans.truncate(spans.len() - 2);
    }
    let title = [
        span(program, theme.key),
        span(
            clipped(&title, for_title(program, &spans).max(min_title)),
            theme.title,
        ),
    ];
    Line::from_iter(title.into_iter().chain(spans)).render(
        Rect {
            width: room,
            height: 1,
            ..area
        },
        buffer,
    );
    Line::from(tabs).render(place, buffer);
}
