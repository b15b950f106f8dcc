//! The model editor: settings, then the inputs in their groups, with a cell per output for its lags and its worth.

use std::collections::HashSet;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use crate::model::{Cell, Input, Link, Setting, Structure};
use crate::report::words::{count, seconds, shortened};
use crate::tui::editor::{Group, Row, Stroke};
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
        let cell = if width >= 48 { 13 } else { 12 };
        let count = (width.saturating_sub(MIN_NAME_WIDTH) / cell).min(all);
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

/// What a stroke on a cell would do to the score, once that is known. For a toggle, that is the input's worth.
pub fn hint(app: &App, stroke: Stroke, row: Row, output: Option<usize>) -> Option<(String, Style)> {
    let (theme, hints, structure) = (
        app.look.theme(),
        &app.session.hints,
        &app.session.draft.model.structure,
    );
    let Some(change) = hints.change(stroke.edit(row, output)?, output)? else {
        return Some(("fails".to_owned(), theme.dim));
    };
    let shown = match (row, stroke) {
        (Row::Input(input), Stroke::Toggle) => hints.worth(structure, input, output)?,
        _ => change,
    };
    // Only an input that does harm now is worth an alarm.
    Some((
        brief_change(shown),
        if shown < 0.0 && change < 0.0 {
            theme.dim
        } else {
            theme.change(shown)
        },
    ))
}

pub fn setting_name(setting: Setting, structure: &Structure, outputs: &[String]) -> String {
    match setting {
        Setting::Family => "family".to_owned(),
        Setting::Centre => "centre".to_owned(),
        Setting::Prior => "prior".to_owned(),
        Setting::Key(name, Cell::Whole) => structure.title_of(name).to_owned(),
        Setting::Key(_, Cell::Feedback { from, .. }) => {
            format!("past {}", outputs.get(from).map_or("", String::as_str))
        }
        Setting::Key(_, Cell::TimeConstant(index)) => format!("  τ{}, s", index + 1),
    }
}

/// The seconds back that a link reaches, as in `1` or `1-3`.
pub fn lags(link: Link, rate: f64) -> String {
    let [first, last] =
        [link.nk, link.nk + link.nb.max(1) - 1].map(|rows| seconds(rows as f64 / rate));
    if first == last {
        first
    } else {
        format!("{first}-{last}")
    }
}

/// All that the rows of one frame share.
struct Rows<'a> {
    app: &'a App,
    structure: &'a Structure,
    columns: Columns,
    /// The inputs, each with an output or with all, that have a significant coefficient.
    starred: HashSet<(&'a String, Option<usize>)>,
}

impl<'a> Rows<'a> {
    fn new(app: &'a App, area: Rect) -> Self {
        let (session, mut starred) = (&app.session, HashSet::new());
        if let Some(model) = session
            .evaluation()
            .map(|evaluation| &evaluation.model)
            .filter(|_| !session.fit.is_running())
        {
            let terms = model
                .terms(&session.study.outputs)
                .into_iter()
                .zip(model.marks());
            let own = terms.filter(|(_, mark)| *mark == Some(true));
            starred.extend(own.filter_map(|(term, _)| {
                Some((&model.structure.inputs[term.input?].name, term.output))
            }));
        }
        Self {
            app,
            structure: &session.draft.model.structure,
            columns: Columns::new(app, area),
            starred,
        }
    }

    fn header(&self) -> [Line<'static>; 2] {
        let (
            app,
            theme,
            Columns {
                name,
                cell,
                outputs,
            },
        ) = (self.app, self.app.look.theme(), &self.columns);
        let hinted = match app.editor.hinted {
            _ if app.session.hints.total == 0 && !self.structure.family().is_closed_form() => {
                String::new()
            }
            Stroke::Toggle => "worth".to_owned(),
            stroke => format!("if {}", stroke_key(app, stroke)),
        };
        let output = |output: usize| {
            let style = if app.editor.output == Some(output) {
                theme.key
            } else {
                theme.title
            };
            span(
                format!(
                    "{:>cell$}",
                    shortened(&app.session.study.outputs[output], cell - 1)
                ),
                style,
            )
        };
        let parts = format!(" {:>1$}{hinted:>HINT_WIDTH$}", "lag", cell - 1 - HINT_WIDTH)
            .repeat(outputs.len());
        let order = if app.editor.by_worth.is_some() {
            "by worth"
        } else {
            "lags in s"
        };
        [
            Line::from_iter(
                [Span::raw(" ".repeat(1 + name))]
                    .into_iter()
                    .chain(outputs.clone().map(output)),
            ),
            span(
                format!("   {}{parts}", padded(order, name.saturating_sub(2))),
                theme.dim,
            )
            .into(),
        ]
    }

    /// A text, and after it the hint if there is room.
    fn cell(
        &self,
        index: usize,
        text: String,
        style: Style,
        output: Option<usize>,
        width: usize,
    ) -> [Span<'static>; 3] {
        let (app, editor) = (self.app, &self.app.editor);
        let has_cursor =
            index == editor.scroll.cursor && app.focus == Pane::Model && editor.output == output;
        // A short text stands beside its own hint, and not beside that of the column before.
        let lead = 1 + (self.columns.cell - 1 - HINT_WIDTH).saturating_sub(text.chars().count());
        let rest = width.saturating_sub(lead + text.chars().count());
        let (hint, hint_style) = hint(app, editor.hinted, editor.rows[index], output)
            .filter(|hint| hint.0.len() <= rest)
            .unwrap_or_default();
        let style = if has_cursor {
            style.add_modifier(Modifier::UNDERLINED)
        } else {
            style
        };
        [
            " ".repeat(lead).into(),
            span(clipped(&text, width.saturating_sub(1)), style),
            span(format!("{hint:>rest$}"), hint_style),
        ]
    }

    fn setting(&self, index: usize, setting: Setting) -> Vec<Span<'static>> {
        let (theme, columns) = (self.app.look.theme(), &self.columns);
        let name = format!(
            "  {}",
            setting_name(setting, self.structure, &self.app.session.study.outputs)
        );
        if columns.outputs.is_empty() {
            let value = self.structure.value_of(setting);
            let room = columns
                .name
                .saturating_sub(value.chars().count() + 1)
                .max(8);
            return vec![
                span(padded(&name, room), theme.dim),
                span(format!(" {value}"), theme.title),
            ];
        }
        let mut spans = vec![span(padded(&name, columns.name), theme.dim)];
        if let Setting::Key(name, Cell::Feedback { from, .. }) = setting {
            let value = |to| {
                self.structure
                    .value_of(Setting::Key(name, Cell::Feedback { to, from }))
            };
            spans.extend(
                columns.outputs.clone().flat_map(|to| {
                    self.cell(index, value(to), Style::new(), Some(to), columns.cell)
                }),
            );
        } else {
            let value = self.structure.value_of(setting);
            let cells = if value.chars().count() + HINT_WIDTH < columns.cell {
                1
            } else {
                columns.outputs.len().min(2)
            };
            spans.extend(self.cell(index, value, theme.title, None, columns.cell * cells));
        }
        spans
    }

    /// With the most that one of its inputs would add.
    fn group(&self, group: &Group) -> Vec<Span<'static>> {
        let (theme, columns, hints) = (
            self.app.look.theme(),
            &self.columns,
            &self.app.session.hints,
        );
        let off = Vec::from_iter(
            group
                .members
                .iter()
                .copied()
                .filter(|&input| !self.structure.inputs[input].is_on()),
        );
        let gains = off
            .iter()
            .filter_map(|&input| hints.worth(self.structure, input, None));
        let best = gains
            .reduce(f64::max)
            .filter(|gain| *gain >= 0.0005 && !columns.outputs.is_empty());
        let count = format!(
            " {}/{}",
            group.members.len() - off.len(),
            group.members.len()
        );
        let best = best.map_or(String::new(), |gain| {
            format!(" best {}", brief_change(gain))
        });
        let room = (columns.name + columns.cell * columns.outputs.len())
            .saturating_sub(2 + count.len() + best.len());
        let name = clipped(group.name, room);
        let gap = " ".repeat(room.saturating_sub(name.chars().count()));
        vec![
            span(
                if self.app.editor.shows_all(group) {
                    "▾ "
                } else {
                    "› "
                },
                theme.dim,
            ),
            span(name, theme.title),
            span(count + &gap, theme.dim),
            span(best, theme.good),
        ]
    }

    fn input(&self, index: usize, input: &Input) -> Vec<Span<'static>> {
        let (theme, columns) = (self.app.look.theme(), &self.columns);
        let style = |is_on: bool| if is_on { Style::new() } else { theme.dim };
        let mark = if input.is_on() {
            span("■ ", theme.model)
        } else {
            span("□ ", theme.dim)
        };
        let mut spans = vec![
            mark,
            span(
                padded(&input.label(), columns.name.saturating_sub(2)),
                style(input.is_on()),
            ),
        ];
        for output in columns.outputs.clone() {
            let link = input.links[output];
            let is_starred = [Some(output), None]
                .iter()
                .any(|of| self.starred.contains(&(&input.name, *of)));
            let text = if link.on {
                lags(link, self.app.session.study.rate()) + if is_starred { "*" } else { "" }
            } else {
                "·".to_owned()
            };
            spans.extend(self.cell(index, text, style(link.on), Some(output), columns.cell));
        }
        spans
    }

    fn line(&self, index: usize) -> Line<'static> {
        let editor = &self.app.editor;
        let spans = match editor.rows[index] {
            Row::Setting(setting) => self.setting(index, setting),
            Row::Group(group) => self.group(&editor.groups[group]),
            Row::Input(input) => self.input(index, &self.structure.inputs[input]),
        };
        selectable(
            self.app.look.theme(),
            index == editor.scroll.cursor,
            self.app.focus == Pane::Model,
            spans,
        )
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, editor, theme) = (&app.session, &app.editor, app.look.theme());
    let (model, hints) = (&session.draft.model, &session.hints);
    let name = clipped(
        &model.name,
        usize::from(area.width.saturating_sub(30)).max(7),
    ) + if session.is_modified() { "*" } else { "" };
    let title = match editor.filter.as_str() {
        "" if area.width < 36 => format!("Model · {name}"),
        "" => format!(
            "Model · {name} · {}",
            count(model.structure.parameters(), "parameter")
        ),
        filter => format!("Model · {name} · /{filter}"),
    };
    let rows = Rows::new(app, area);
    let status = match hints.total {
        total @ 1.. if hints.job.is_running() => {
            format!("hints {}%  ", 100 * hints.scores.len() / total)
        }
        _ if !rows.starred.is_empty() && !rows.columns.outputs.is_empty() => {
            "* significant  ".to_owned()
        }
        _ => String::new(),
    };
    let footer = span((status + &editor.scroll.position()).trim_end(), theme.dim).into();
    let inner = frame(
        buffer,
        area,
        theme,
        app.focus == Pane::Model,
        &title,
        footer,
    );
    write_lines(
        buffer,
        inner,
        rows.header()
            .into_iter()
            .take(Pane::Model.header_rows(area).into())
            .chain(editor.scroll.shown().map(|index| rows.line(index))),
    );
}
