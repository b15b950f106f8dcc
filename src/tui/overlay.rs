//! What opens over the panes: a question, a list to choose from, or text to read.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::actions::DECLARED;
use super::list::{Scroll, passes};
use super::text::{frame, selectable, span, wrap, write_lines};
use super::theme::Theme;
use super::{Action, KeyMap};
use crate::report;

const GUIDE: [(&str, &str); 7] = [
    (
        "Fit",
        "what listeners rated in one song, and what a model that never saw the song simulates from its music; the legend is on the border",
    ),
    (
        "Scores",
        "R² on unseen songs: 1 is perfect, and 0 is a constant. `within` counts only change inside songs.",
    ),
    (
        "Model",
        "the inputs, ■ on or □ off. Every edit refits at once, and can be undone.",
    ),
    (
        "lag,s",
        "the seconds after which an input acts on that output; * marks a significant coefficient, but the test of an input to quote is on the page of effects",
    ),
    (
        "worth",
        "what an input adds to R², or would add if it were on",
    ),
    (
        "Pages",
        "the digits open them. The pane with the heavy border has the keys of the last line.",
    ),
    (
        "Last lines",
        "what the cursor is on, in plain words, and then the keys",
    ),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Command,
    Open,
    OneListener,
    Subset,
    FindColumn,
    FilterInputs,
    FilterSongs,
    SaveAs,
    Rename(usize),
    OpenSeal,
}

impl Purpose {
    fn title(self) -> &'static str {
        match self {
            Self::Read => "",
            Self::Command => "Commands",
            Self::Open => "Open a model or preset",
            Self::OneListener => "Model one listener",
            Self::Subset => "raters, such as p01,p02 or training=yes,age<30; none for all",
            Self::FindColumn => "Go to a column",
            Self::FilterInputs => "filter inputs by name, set or `on`",
            Self::FilterSongs => "filter songs",
            Self::SaveAs => "save as",
            Self::Rename(_) => "name",
            Self::OpenSeal => {
                "a score seen cannot be unseen; type `open` to score the sealed songs"
            }
        }
    }

    fn is_choice(self) -> bool {
        matches!(
            self,
            Self::Command | Self::Open | Self::OneListener | Self::FindColumn
        )
    }
}

#[derive(Debug)]
pub struct Overlay {
    pub purpose: Purpose,
    title: String,
    pub typed: String,
    items: Vec<String>,
    /// The items that pass what is typed, with their places; or the lines of the text, wrapped.
    pub shown: Vec<(usize, String)>,
    pub scroll: Scroll,
    area: Rect,
    /// Whether lines that are not indented are headings.
    has_headings: bool,
}

impl Overlay {
    pub fn prompt(purpose: Purpose, typed: &str) -> Self {
        Self {
            purpose,
            title: purpose.title().to_owned(),
            typed: typed.to_owned(),
            items: Vec::new(),
            shown: Vec::new(),
            scroll: Scroll::default(),
            area: Rect::default(),
            has_headings: false,
        }
    }

    pub fn picker(purpose: Purpose, items: Vec<String>) -> Self {
        Self {
            items,
            ..Self::prompt(purpose, "")
        }
    }

    pub fn text(title: &str, lines: Vec<String>) -> Self {
        Self {
            title: title.to_owned(),
            ..Self::picker(Purpose::Read, lines)
        }
    }

    pub fn help(keys: &KeyMap) -> Self {
        let group = |(name, table): (&str, report::Table)| {
            let rows = table.rows.into_iter().map(|row| {
                format!(
                    "  {:10}  {}",
                    if row[0].is_empty() {
                        keys.key(Action::Palette)
                    } else {
                        &row[0]
                    },
                    row[2]
                )
            });
            [name.to_owned()]
                .into_iter()
                .chain(rows)
                .chain([String::new()])
                .collect::<Vec<_>>()
        };
        let rows = GUIDE
            .iter()
            .map(|(what, meaning)| format!("  {what:10}  {meaning}"));
        let guide = ["How to read the screen".to_owned()]
            .into_iter()
            .chain(rows)
            .chain([String::new()]);
        Self {
            has_headings: true,
            ..Self::text(
                "Help",
                guide
                    .chain(keys.tables().into_iter().flat_map(group))
                    .collect(),
            )
        }
    }

    pub fn palette(keys: &KeyMap) -> Self {
        Self::picker(
            Purpose::Command,
            DECLARED
                .iter()
                .map(|declared| {
                    format!(
                        "{:16} {:9} {}",
                        declared.name.replace('_', " "),
                        keys.keys(declared.action),
                        declared.meaning
                    )
                })
                .collect(),
        )
    }

    /// The question and the answer so far, if it takes only the line above the keys.
    pub fn question(&self) -> Option<(&str, &str)> {
        (self.purpose != Purpose::Read && !self.purpose.is_choice())
            .then_some((&self.title, &self.typed))
    }

    pub fn fit(&mut self, screen: Rect) {
        let width = screen.width.saturating_sub(2).min(112);
        if self.purpose == Purpose::Read {
            self.shown = self
                .items
                .iter()
                .flat_map(|line| wrap(line, usize::from(width.saturating_sub(4))))
                .enumerate()
                .collect();
        } else {
            self.shown = self
                .items
                .iter()
                .cloned()
                .enumerate()
                .filter(|(_, item)| passes(&self.typed, item))
                .collect();
            self.shown.sort_by_key(|(_, item)| {
                !item.to_lowercase().starts_with(&self.typed.to_lowercase())
            });
        }
        let lines = if self.purpose == Purpose::Read {
            self.shown.len()
        } else {
            self.items.len() + 1
        };
        self.area = screen.centered(
            Constraint::Length(width),
            Constraint::Length((lines + 2).min(screen.height.saturating_sub(2).into()) as u16),
        );
        let height = usize::from(self.area.height.saturating_sub(2));
        if self.purpose == Purpose::Read {
            self.scroll.fit_text(self.shown.len(), height);
        } else {
            self.scroll.set_length(self.shown.len());
            self.scroll.fit(height.saturating_sub(1));
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, theme: &Theme) {
        if self.question().is_some() {
            return;
        }
        Clear.render(self.area, buffer);
        let footer = if self.purpose == Purpose::Read {
            "↑↓ scroll · esc close"
        } else {
            "type to search · enter choose · esc close"
        };
        let inner = frame(
            buffer,
            self.area,
            theme,
            true,
            &self.title,
            Line::from(span(footer, theme.dim)),
        );
        let line = |(row, (_, text)): (usize, &(usize, String))| match self.purpose {
            Purpose::Read if self.has_headings && !text.starts_with(' ') => {
                Line::from(span(format!(" {text}"), theme.key))
            }
            Purpose::Read => Line::from(span(format!(" {text}"), Default::default())),
            _ => selectable(
                theme,
                row == self.scroll.cursor,
                true,
                vec![span(text, Default::default())],
            ),
        };
        let typed = self.purpose.is_choice().then(|| {
            Line::from(vec![
                span(" › ", theme.key),
                span(format!("{}▏", self.typed), theme.title),
            ])
        });
        write_lines(
            buffer,
            inner,
            typed.into_iter().chain(
                self.shown
                    .iter()
                    .enumerate()
                    .skip(self.scroll.offset)
                    .map(line),
            ),
        );
    }
}
