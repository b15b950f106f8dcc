//! The model editor: settings, then a row per input and a cell per output, each with its hint.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use crate::model::{Cell, Setting};
use crate::tui::editor::{Row, Stroke};
use crate::tui::text::{brief_change, clipped, frame, padded, selectable, span, write_lines};
use crate::tui::{Action, App, Pane};

const MIN_NAME_WIDTH: usize = 13;
const HINT_WIDTH: usize = 6;

/// The widths of the names and of a cell, and the outputs that there is room for.
struct Columns {
    name: usize,
    cell: usize,
    outputs: Range<usize>,
}

impl Columns {
    fn new(app: &App, area: Rect) -> Self {
        let (width, all) = (
            usize::from(area.width.saturating_sub(3)),
            app.session.study.outputs.len(),
        );
        let cell = if width >= 48 { 13 } else { 11 };
        let count = (width.saturating_sub(MIN_NAME_WIDTH) / cell)
            .max(1)
            .min(all);
        let first = app
            .editor
            .output
            .map_or(0, |output| (output + 1).saturating_sub(count));
        Self {
            name: width.saturating_sub(count * cell).min(36),
            cell,
            outputs: first..first + count,
        }
    }
}

/// The output whose column is at `x`; none for the names.
pub fn output_at(app: &App, area: Rect, x: u16) -> Option<usize> {
    let columns = Columns::new(app, area);
    let past_names = usize::from(x - area.x).checked_sub(2 + columns.name)?;
    columns.outputs.clone().nth(past_names / columns.cell)
}

pub fn stroke_key(app: &App, stroke: Stroke) -> &str {
    app.look.keys.key(match stroke {
        Stroke::Toggle => Action::Toggle,
        Stroke::Order(step) => {
            if step > 0 {
                Action::More
            } else {
                Action::Less
            }
        }
        Stroke::Delay(step) => {
            if step > 0 {
                Action::Later
            } else {
                Action::Earlier
            }
        }
    })
}

/// What a stroke on a cell would do to the score, once that is known.
pub fn hint(app: &App, stroke: Stroke, row: Row, output: Option<usize>) -> Option<(String, Style)> {
    let theme = app.look.theme();
    let change = app
        .session
        .hints
        .change(stroke.edit(row, output)?, output)?;
    Some(change.map_or(("fails".to_owned(), theme.dim), |change| {
        (brief_change(change), theme.change(change))
    }))
}

pub fn setting_name(setting: Setting, outputs: &[String]) -> String {
    match setting {
        Setting::Family => "family".to_owned(),
        Setting::Centre => "centre".to_owned(),
        Setting::Prior => "prior".to_owned(),
        Setting::Key(name, Cell::Whole) => name.replace('_', " "),
        Setting::Key(name, Cell::Feedback { from, .. }) => {
            format!("{name} of {}", outputs.get(from).map_or("", String::as_str))
        }
        Setting::Key(_, Cell::TimeConstant(index)) => format!("τ{}", index + 1),
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, editor, theme) = (&app.session, &app.editor, app.look.theme());
    let (structure, outputs, is_focused) = (
        &session.draft.model.structure,
        &session.study.outputs,
        app.focus == Pane::Model,
    );
    let modified = if session.is_modified() { "*" } else { "" };
    let title = match editor.filter.as_str() {
        "" => format!(
            "Model · {}{modified} · {} parameters",
            clipped(
                &session.draft.model.name,
                usize::from(area.width.saturating_sub(30)).max(4)
            ),
            structure.parameters()
        ),
        filter => format!("Model · {}{modified} · /{filter}", session.draft.model.name),
    };
    let hints = &session.hints;
    let footer = match hints.total {
        0 => editor.scroll.position(),
        total if hints.job.is_running() => {
            format!(
                "hints {}%  {}",
                100 * hints.scores.len() / total,
                editor.scroll.position()
            )
        }
        _ => format!(
            "ΔR² after {}  {}",
            stroke_key(app, editor.hinted),
            editor.scroll.position()
        ),
    };
    let inner = frame(
        buffer,
        area,
        theme,
        is_focused,
        &title,
        span(footer.trim_end(), theme.dim).into(),
    );
    let columns = Columns::new(app, area);
    let heading = |output: usize| {
        let style = if editor.output == Some(output) {
            theme.key
        } else {
            theme.dim
        };
        span(
            format!(" {}", padded(&outputs[output], columns.cell - 1)),
            style,
        )
    };
    let header = Line::from_iter(
        [Span::raw(" ".repeat(1 + columns.name))]
            .into_iter()
            .chain(columns.outputs.clone().map(heading)),
    );

    // The (input, output) pairs that have a coefficient significant at 98%.
    let mut significant = std::collections::HashSet::new();
    if let Some(model) = session
        .evaluation()
        .map(|evaluation| &evaluation.model)
        .filter(|_| !session.fit.is_running())
    {
        let terms = model.terms(outputs).into_iter().zip(model.marks());
        let own = terms.filter(|(_, mark)| *mark == Some(true));
        significant.extend(own.filter_map(|(term, _)| {
            Some((&model.structure.inputs[term.input?].name, term.output))
        }));
    }
    let line = |index: usize| {
        let (row, has_cursor) = (editor.rows[index], index == editor.scroll.cursor);
        let cursor_style = |column: Option<usize>| {
            if has_cursor && is_focused && editor.output == column {
                Style::new().add_modifier(Modifier::UNDERLINED)
            } else {
                Style::new()
            }
        };
        let cell = |text: String, style: Style, output: Option<usize>, width: usize| {
            let (hint, hint_style) = hint(app, editor.hinted, row, output).unwrap_or_default();
            let hint = format!(
                "{}{hint:>HINT_WIDTH$}",
                " ".repeat(4_usize.saturating_sub(text.chars().count()))
            );
            let rest = (width - 1).saturating_sub(text.chars().count());
            [
                " ".into(),
                span(text, style.patch(cursor_style(output))),
                span(format!("{hint:rest$}"), hint_style),
            ]
        };
        let mut spans = Vec::new();
        match row {
            Row::Setting(setting) => {
                let indent = if matches!(setting, Setting::Key(_, Cell::TimeConstant(_))) {
                    "    "
                } else {
                    "  "
                };
                spans.push(span(
                    padded(
                        &format!("{indent}{}", setting_name(setting, outputs)),
                        columns.name,
                    ),
                    theme.dim,
                ));
                match setting {
                    Setting::Key(name, Cell::Feedback { from, .. }) => {
                        spans.extend(columns.outputs.clone().flat_map(|to| {
                            cell(
                                structure.value_of(Setting::Key(name, Cell::Feedback { to, from })),
                                Style::new(),
                                Some(to),
                                columns.cell,
                            )
                        }));
                    }
                    _ => spans.extend(cell(
                        structure.value_of(setting),
                        theme.title,
                        None,
                        columns.cell * columns.outputs.len().clamp(1, 2),
                    )),
                }
            }
            Row::Input(input) => {
                let input = &structure.inputs[input];
                let (mark, style) = if input.is_on() {
                    ("■ ", Style::new())
                } else {
                    ("□ ", theme.dim)
                };
                spans.extend([
                    span(
                        mark,
                        if input.is_on() {
                            theme.model
                        } else {
                            theme.dim
                        },
                    ),
                    span(
                        padded(&input.label(), columns.name.saturating_sub(2)),
                        style,
                    ),
                ]);
                for output in columns.outputs.clone() {
                    let link = input.links[output];
                    let star = if [Some(output), None]
                        .iter()
                        .any(|of| significant.contains(&(&input.name, *of)))
                    {
                        "*"
                    } else {
                        ""
                    };
                    let text = match (link.on, structure.family().traits().max_nb) {
                        (false, _) => "·".to_owned(),
                        (true, 1) => format!("@{}{star}", link.nk),
                        (true, _) => format!("{}@{}{star}", link.nb, link.nk),
                    };
                    spans.extend(cell(
                        text,
                        if link.on { Style::new() } else { theme.dim },
                        Some(output),
                        columns.cell,
                    ));
                }
            }
        }
        selectable(theme, has_cursor, is_focused, spans)
    };
    write_lines(
        buffer,
        inner,
        [header].into_iter().chain(editor.scroll.shown().map(line)),
    );
}
