//! Sends keys, pasted text and the mouse to whatever has the floor.

use crossterm::event::{Event, KeyCode, KeyEvent};

use super::actions::DECLARED;
use super::app::{App, Request};
use super::keys::as_typed;
use super::overlay::{Overlay, Purpose};
use super::{Action, Pane};
use crate::error::Error;
use crate::report;

impl App {
    pub fn input(&mut self, input: &Event) -> Request {
        // Keys may arrive faster than frames, so each must find the lists as they are now.
        self.refresh();
        match input {
            Event::Key(key) if self.overlay.is_some() => self.overlay_key(as_typed(*key)),
            Event::Key(key) => self
                .look
                .keys
                .action(*key)
                .map_or(Request::Nothing, |action| self.act(action)),
            Event::Paste(text) => self.paste(text),
            Event::Mouse(mouse) => self.mouse(*mouse),
            Event::Resize(..) => Request::Draw,
            _ => Request::Nothing,
        }
    }

    fn overlay_key(&mut self, key: KeyEvent) -> Request {
        let Some(mut overlay) = self.overlay.take() else {
            return Request::Nothing;
        };
        overlay.fit(self.screen);
        let is_plain = key.modifiers.is_empty();
        let (is_typing, page) = (
            overlay.purpose != Purpose::Read,
            overlay.scroll.height as isize,
        );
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
    fn paste(&mut self, text: &str) -> Request {
        let Some(overlay) = self
            .overlay
            .as_mut()
            .filter(|overlay| overlay.purpose != Purpose::Read)
        else {
            self.session.tell("pasted text is ignored here");
            return Request::Draw;
        };
        overlay
            .typed
            .extend(text.chars().take_while(|c| !c.is_control()));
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
        let (typed, chosen) = (
            overlay.typed.trim(),
            overlay.shown.get(overlay.scroll.cursor),
        );
        let session = &mut self.session;
        match (overlay.purpose, chosen) {
            (Purpose::Command, Some((place, _))) => return self.act(DECLARED[*place].action),
            (Purpose::FindColumn, Some((place, _))) => {
                self.scroll_mut(Pane::Predictors).cursor = *place
            }
            (Purpose::OneListener, Some((_, rater))) => {
                session.select(|selection| selection.only_rater = Some(rater.clone()))
            }
            (Purpose::Subset, _) => match session.study.with_raters(typed) {
                Ok(chosen) => {
                    session.select(|selection| *selection = chosen);
                    session.tell(
                        session
                            .study
                            .whose_ratings()
                            .unwrap_or_else(|| "all raters".to_owned()),
                    );
                }
                Err(error) => session.complain(error),
            },
            (Purpose::Open, Some((_, name))) => {
                let opened = session.open_model(name);
                session.conclude(opened);
            }
            (Purpose::SaveAs, _) if !typed.is_empty() => {
                let is_taken = typed != session.draft.model.name
                    && session.study.workspace.manifest.models.contains_key(typed);
                let saved = if is_taken {
                    Err(Error::new(format!(
                        "the workspace already has a model `{typed}`; choose another name"
                    )))
                } else {
                    session.save(Some(typed))
                };
                session.conclude(saved);
            }
            (Purpose::Rename(place), _) => session.annotate(place, |entry| {
                entry.name = (!typed.is_empty()).then(|| typed.to_owned())
            }),
            (Purpose::OpenSeal, _) if typed == "open" => {
                match session
                    .open_seal()
                    .map(|sealed| (sealed, session.evaluation()))
                {
                    Ok((sealed, Some(evaluation))) => {
                        let document = report::scores::sealed(
                            &sealed,
                            evaluation,
                            &session.analyses.listeners.ceilings,
                        );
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
