//! What opens over the panes: a question, a list to choose from, or text to read.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::actions::DECLARED;
use super::app::{App, Request};
use super::list::{Scroll, passes};
use super::panes::{self, span};
use super::{Action, KeyMap, Pane};
use crate::error::Error;
use crate::report;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Command,
    Open,
    OneListener,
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
            Self::FindColumn => "Go to a column",
            Self::FilterInputs => "filter inputs by name, set or `on`",
            Self::FilterSongs => "filter songs",
            Self::SaveAs => "save as",
            Self::Rename(_) => "name",
            Self::OpenSeal => "a score seen cannot be unseen; type `open` to score the sealed songs",
        }
    }

    fn is_choice(self) -> bool {
        matches!(self, Self::Command | Self::Open | Self::OneListener | Self::FindColumn)
    }
}

#[derive(Debug)]
pub struct Overlay {
    purpose: Purpose,
    title: String,
    typed: String,
    items: Vec<String>,
    /// The items that pass what is typed, with their places; or the lines of the text, wrapped.
    shown: Vec<(usize, String)>,
    pub scroll: Scroll,
    area: Rect,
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
        }
    }

    pub fn picker(purpose: Purpose, items: Vec<String>) -> Self {
        Self { items, ..Self::prompt(purpose, "") }
    }

    pub fn text(title: &str, lines: Vec<String>) -> Self {
        Self { title: title.to_owned(), ..Self::picker(Purpose::Read, lines) }
    }

    pub fn help(keys: &KeyMap) -> Self {
        let group = |(name, table): (&str, report::Table)| {
            let rows = table.rows.into_iter().map(|row| {
                format!("  {:10}  {}", if row[0].is_empty() { keys.key(Action::Palette) } else { &row[0] }, row[2])
            });
            [name.to_owned()].into_iter().chain(rows).chain([String::new()]).collect::<Vec<_>>()
        };
        Self::text("Keys", keys.tables().into_iter().flat_map(group).collect())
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
        (self.purpose != Purpose::Read && !self.purpose.is_choice()).then_some((&self.title, &self.typed))
    }

    pub fn fit(&mut self, screen: Rect) {
        let width = screen.width.saturating_sub(2).min(112);
        if self.purpose == Purpose::Read {
            self.shown = self
                .items
                .iter()
                .flat_map(|line| panes::wrap(line, usize::from(width.saturating_sub(4))))
                .enumerate()
                .collect();
        } else {
            self.shown = self.items.iter().cloned().enumerate().filter(|(_, item)| passes(&self.typed, item)).collect();
            self.shown.sort_by_key(|(_, item)| !item.to_lowercase().starts_with(&self.typed.to_lowercase()));
        }
        let lines = if self.purpose == Purpose::Read { self.shown.len() } else { self.items.len() + 1 };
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

    pub fn draw(&self, buffer: &mut Buffer, app: &App) {
        if self.question().is_some() {
            return;
        }
        let theme = app.look.theme();
        Clear.render(self.area, buffer);
        let footer = if self.purpose == Purpose::Read {
            "↑↓ scroll · esc close"
        } else {
            "type to search · enter choose · esc close"
        };
        let inner = panes::frame(buffer, self.area, theme, true, &self.title, Line::from(span(footer, theme.dim)));
        let line = |(row, (_, text)): (usize, &(usize, String))| match self.purpose {
            Purpose::Read if self.title == "Keys" && !text.starts_with(' ') => {
                Line::from(span(format!(" {text}"), theme.key))
            }
            Purpose::Read => Line::from(span(format!(" {text}"), Default::default())),
            _ => panes::selectable(theme, row == self.scroll.cursor, true, vec![span(text, Default::default())]),
        };
        let typed = self
            .purpose
            .is_choice()
            .then(|| Line::from(vec![span(" › ", theme.key), span(format!("{}▏", self.typed), theme.title)]));
        panes::write_lines(
            buffer,
            inner,
            typed.into_iter().chain(self.shown.iter().enumerate().skip(self.scroll.offset).map(line)),
        );
    }
}

impl App {
    pub(super) fn overlay_key(&mut self, key: KeyEvent) -> Request {
        let Some(mut overlay) = self.overlay.take() else { return Request::Nothing };
        overlay.fit(self.screen);
        let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
        let (is_typing, page) = (overlay.purpose != Purpose::Read, overlay.scroll.height as isize);
        match (key.code, self.look.keys.action(key)) {
            (KeyCode::Char(c), _) if is_typing && is_plain => {
                overlay.typed.push(c);
                overlay.scroll.cursor = 0;
            }
            (KeyCode::Backspace, _) if is_typing => _ = overlay.typed.pop(),
            (KeyCode::Enter, _) => return self.answer(&overlay),
            (KeyCode::Esc, _) => {
                self.filter(overlay.purpose, "");
                return Request::Draw;
            }
            (_, Some(action @ (Action::Quit | Action::Suspend))) => return self.act(action),
            (_, Some(Action::Up)) => overlay.scroll.step(-1),
            (_, Some(Action::Down)) => overlay.scroll.step(1),
            (_, Some(Action::PageUp)) => overlay.scroll.step(-page),
            (_, Some(Action::PageDown | Action::Toggle)) => overlay.scroll.step(page),
            _ if !is_typing => return Request::Draw,
            _ => {}
        }
        self.filter(overlay.purpose, &overlay.typed);
        self.overlay = Some(overlay);
        Request::Draw
    }

    /// Pasted text is never taken for keys. A question takes its first line, and does not answer itself.
    pub(super) fn paste(&mut self, text: &str) -> Request {
        let Some(overlay) = self.overlay.as_mut().filter(|overlay| overlay.purpose != Purpose::Read) else {
            self.session.tell("pasted text is ignored here");
            return Request::Draw;
        };
        overlay.typed.extend(text.chars().take_while(|c| !c.is_control()));
        overlay.scroll.cursor = 0;
        let (purpose, typed) = (overlay.purpose, overlay.typed.clone());
        self.filter(purpose, &typed);
        Request::Draw
    }

    /// A filter acts as it is typed.
    fn filter(&mut self, purpose: Purpose, typed: &str) {
        match purpose {
            Purpose::FilterInputs => typed.clone_into(&mut self.editor.filter),
            Purpose::FilterSongs => typed.clone_into(&mut self.songs.filter),
            _ => {}
        }
    }

    fn answer(&mut self, overlay: &Overlay) -> Request {
        let (typed, chosen) = (overlay.typed.trim(), overlay.shown.get(overlay.scroll.cursor));
        let session = &mut self.session;
        match (overlay.purpose, chosen) {
            (Purpose::Command, Some((place, _))) => return self.act(DECLARED[*place].action),
            (Purpose::FindColumn, Some((place, _))) => self.scroll_mut(Pane::Predictors).cursor = *place,
            (Purpose::OneListener, Some((_, rater))) => {
                session.select(|selection| selection.only_rater = Some(rater.clone()))
            }
            (Purpose::Open, Some((_, name))) => {
                let opened = session.open_model(name);
                session.conclude(opened);
            }
            (Purpose::SaveAs, _) if !typed.is_empty() => {
                let is_taken =
                    typed != session.draft.name && session.study.workspace.manifest.models.contains_key(typed);
                let saved = if is_taken {
                    Err(Error::new(format!("the workspace already has a model `{typed}`; choose another name")))
                } else {
                    session.save(Some(typed))
                };
                session.conclude(saved);
            }
            (Purpose::Rename(place), _) => {
                session.annotate(place, |entry| entry.name = (!typed.is_empty()).then(|| typed.to_owned()))
            }
            (Purpose::OpenSeal, _) if typed == "open" => {
                match session.open_seal().map(|sealed| (sealed, session.evaluation())) {
                    Ok((sealed, Some(evaluation))) => {
                        let document = report::fit::sealed(&sealed, evaluation, &session.inquiries.ceilings);
                        self.overlay = Some(Overlay::text("Final score", document.lines()));
                    }
                    Ok(_) => {}
                    Err(error) => session.complain(error),
                }
            }
            _ => {}
        }
        Request::Draw
    }
}
