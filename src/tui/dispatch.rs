//! What each action does to the state.

use super::app::{App, Request};
use super::editor::{Row, Stroke};
use super::overlay::{Overlay, Purpose};
use super::{Action, Page, Pane, panes};
use crate::error::{Error, Result};
use crate::listen::Player;
use crate::model::{Edit, Setting};
use crate::report::Plot;
use crate::report::words::signed;

/// A step that reaches either end of any list.
const FAR: isize = isize::MAX / 2;

impl App {
    pub fn act(&mut self, action: Action) -> Request {
        self.session.message = None;
        let is_repeated = self.last_action.replace(action) == Some(action);
        match action {
            Action::Quit => return Request::Quit,
            Action::Suspend => return Request::Suspend,
            Action::Worst => self.jump_to_worst(is_repeated),
            _ => {
                let is_handled =
                    self.navigate(action) || self.view(action) || (self.page == Page::Regress && self.regress(action));
                if !is_handled && let Err(error) = self.work(action) {
                    self.session.complain(error);
                }
            }
        }
        Request::Draw
    }

    /// Whether the pane in focus is a plot along the song's time.
    fn is_on_time(&self) -> bool {
        matches!(self.focus, Pane::Plot(Plot::Fit | Plot::Feature | Plot::Raters | Plot::Plane | Plot::Contributions))
    }

    /// Moves the cursor that belongs to a pane: its own, or that of the list which decides what it shows.
    pub(super) fn step_in(&mut self, pane: Pane, rows: isize) {
        match pane {
            Pane::Songs | Pane::Plot(Plot::Fit | Plot::Raters | Plot::Plane | Plot::Contributions) => {
                self.songs.step(rows)
            }
            Pane::Plot(Plot::Board) => self.scroll_mut(Pane::Board).step(rows),
            Pane::Predicted | Pane::Correlations => self.scroll_mut(Pane::Predictors).step(rows),
            Pane::Model | Pane::Plot(_) if pane != Pane::Plot(Plot::Scan) => {
                self.editor.scroll.step(rows);
                self.editor.note_input(&self.session.draft.structure);
            }
            _ => self.scroll_mut(pane).step(rows),
        }
    }

    fn navigate(&mut self, action: Action) -> bool {
        let screenful = self.scroll(self.focus).height.max(4) as isize;
        let sign =
            if matches!(action, Action::Left | Action::Back | Action::Less | Action::ZoomOut | Action::PreviousPane) {
                -1
            } else {
                1
            };
        match action {
            Action::First | Action::Last if self.is_on_time() => {
                self.timeline.move_to(if action == Action::First { 0.0 } else { f64::MAX / 1e3 })
            }
            Action::Up => self.step_in(self.focus, -1),
            Action::Down => self.step_in(self.focus, 1),
            Action::PageUp => self.step_in(self.focus, -screenful),
            Action::PageDown => self.step_in(self.focus, screenful),
            Action::First => self.step_in(self.focus, -FAR),
            Action::Last => self.step_in(self.focus, FAR),
            Action::NextSong => self.songs.step(1),
            Action::PreviousSong => self.songs.step(-1),
            Action::Left | Action::Right if self.focus == Pane::Plot(Plot::Scan) => self.step_in(self.focus, sign),
            Action::Left | Action::Right if !self.is_on_time() && self.focus != Pane::Songs => {
                self.editor.step_column(sign, self.session.study.outputs.len())
            }
            Action::Left | Action::Right | Action::Back | Action::Forward => {
                self.player = None;
                self.timeline.step(sign as f64);
            }
            Action::More | Action::Less if self.is_on_time() => self.timeline.zoom(sign as i32),
            Action::ZoomIn | Action::ZoomOut => self.timeline.zoom(sign as i32),
            Action::NextPane | Action::PreviousPane => {
                let panes = self.page.panes();
                let place = panes.iter().position(|pane| *pane == self.focus).unwrap_or(0) as isize;
                self.set_focus(panes[(place + sign).rem_euclid(panes.len() as isize) as usize]);
            }
            _ => {
                let pages = [
                    Action::PageModel,
                    Action::PageExplain,
                    Action::PageRatings,
                    Action::PageSteps,
                    Action::PageDiagnose,
                    Action::PageBoard,
                    Action::PageRegress,
                ];
                return pages
                    .iter()
                    .position(|page| *page == action)
                    .map(|page| self.open_page(Page::ALL[page]))
                    .is_some();
            }
        }
        true
    }

    fn view(&mut self, action: Action) -> bool {
        match action {
            Action::Zoom => self.is_zoomed ^= true,
            Action::Bands => self.show_bands ^= true,
            Action::SongResiduals => self.residuals_of_song ^= true,
            Action::NextHints => self.editor.hinted = self.editor.hinted.next(),
            Action::Glyphs => self.look.glyphs = self.look.glyphs.next(),
            Action::Theme => {
                self.look.next_theme();
                self.session.tell(format!("theme: {}", self.look.theme().name));
            }
            Action::Sort if self.focus == Pane::Board => self.board_by_score ^= true,
            Action::Sort => self.songs.next_sort(self.session.study.outputs.len()),
            Action::Help => self.overlay = Some(Overlay::help(&self.look.keys)),
            Action::Palette => self.overlay = Some(Overlay::palette(&self.look.keys)),
            Action::Notices => self.overlay = Some(Overlay::text("Notices", panes::notices(&self.session))),
            Action::Filter if self.focus == Pane::Songs => {
                self.overlay = Some(Overlay::prompt(Purpose::FilterSongs, &self.songs.filter))
            }
            Action::Filter if self.focus == Pane::Predictors => {
                self.overlay = Some(Overlay::picker(Purpose::FindColumn, self.session.regressor.values.names.clone()))
            }
            Action::Filter => self.overlay = Some(Overlay::prompt(Purpose::FilterInputs, &self.editor.filter)),
            Action::Cancel if self.is_zoomed => self.is_zoomed = false,
            Action::Cancel if !(self.editor.filter.is_empty() && self.songs.filter.is_empty()) => {
                (self.editor.filter, self.songs.filter) = Default::default()
            }
            Action::Cancel => self.session.cancel().into_iter().for_each(|what| self.session.tell(what)),
            _ => return false,
        }
        true
    }

    fn regress(&mut self, action: Action) -> bool {
        let column = self.scroll(Pane::Predictors).cursor;
        match action {
            Action::Toggle => self.session.regress(|regressor| regressor.toggle(column)),
            Action::Choose => self.session.regress(|regressor| regressor.set_target(column)),
            Action::NextFamily => self.session.regress(|regressor| regressor.step_method(1)),
            Action::PreviousFamily => self.session.regress(|regressor| regressor.step_method(-1)),
            Action::More => self.session.regress(|regressor| regressor.step_components(1)),
            Action::Less => self.session.regress(|regressor| regressor.step_components(-1)),
            Action::ToggleAll => self.session.regress(|regressor| {
                let all = (0..regressor.values.names.len()).filter(|&column| column != regressor.target);
                regressor.predictors = if regressor.predictors.is_empty() { all.collect() } else { Default::default() };
            }),
            // The dynamic model is not on this page, so its keys must not change it unseen.
            Action::Later
            | Action::Earlier
            | Action::Transform
            | Action::Centre
            | Action::TakeBest
            | Action::AdoptDelays => {}
            _ => return false,
        }
        true
    }

    fn stroke(&mut self, stroke: Stroke) {
        let edit = self.editor.row().and_then(|row| stroke.edit(row, self.editor.output));
        edit.filter(|_| self.page != Page::Ratings).into_iter().for_each(|edit| self.session.edit(edit));
    }

    fn work(&mut self, action: Action) -> Result<()> {
        let entry = || self.chosen_entry().ok_or_else(|| Error::new("there is no fitted structure to do that with"));
        let step = |setting, step| Edit::Step { setting, step };
        let told = match action {
            Action::Toggle if matches!(self.focus, Pane::Songs | Pane::Raters) => Some(self.leave_out()),
            Action::LeaveOut => Some(self.leave_out()),
            Action::Choose if self.focus == Pane::Board || self.focus == Pane::Plot(Plot::Board) => {
                Some(self.session.restore(entry()?)?)
            }
            Action::Choose if self.focus == Pane::Plot(Plot::Scan) => {
                match self.session.inquiries.scan.get(self.scroll(self.focus).cursor) {
                    Some(point) => self.session.adopt_new("scanned", &point.structure.clone()),
                    None => self.session.start_scan()?,
                }
                None
            }
            Action::TakeBest => Some(self.take_best()?),
            Action::AdoptDelays => Some(self.session.adopt_delays()?),
            Action::Save => Some(self.session.save(None)?),
            Action::ExportPlot => Some(self.export_plot()?),
            Action::ExportModel => Some(self.export_model()?),
            Action::Report => Some(self.write_report()?),
            _ => {
                match action {
                    Action::Toggle | Action::Choose => self.stroke(Stroke::Toggle),
                    Action::More => self.stroke(Stroke::Order(1)),
                    Action::Less => self.stroke(Stroke::Order(-1)),
                    Action::Later => self.stroke(Stroke::Delay(1)),
                    Action::Earlier => self.stroke(Stroke::Delay(-1)),
                    Action::ToggleAll => self.toggle_listed(),
                    Action::Transform => self.transform(),
                    Action::NextFamily => self.session.edit(step(Setting::Family, 1)),
                    Action::PreviousFamily => self.session.edit(step(Setting::Family, -1)),
                    Action::Centre => self.session.edit(step(Setting::Centre, 1)),
                    Action::Undo | Action::Redo => self.session.travel(action == Action::Undo),
                    Action::SaveAs => self.overlay = Some(Overlay::prompt(Purpose::SaveAs, "")),
                    Action::Rename => self.overlay = Some(Overlay::prompt(Purpose::Rename(entry()?), "")),
                    Action::Pin => self.session.annotate(entry()?, |entry| entry.pinned ^= true),
                    Action::Compare => self.session.toggle_comparison(entry()?)?,
                    Action::Open => {
                        let own = self.session.study.workspace.manifest.models.keys().cloned();
                        self.overlay = Some(Overlay::picker(
                            Purpose::Open,
                            own.chain(crate::workspace::presets::names()).collect(),
                        ));
                    }
                    Action::OpenSeal => {
                        self.session.study.open_seal()?;
                        self.overlay = Some(Overlay::prompt(Purpose::OpenSeal, ""));
                    }
                    Action::OneListener => self.one_listener(),
                    Action::Play => self.play()?,
                    Action::Search => self.begin(crate::explore::Session::start_search, Pane::Findings)?,
                    Action::Scan => self.begin(crate::explore::Session::start_scan, Pane::Plot(Plot::Scan))?,
                    _ => {}
                }
                None
            }
        };
        told.into_iter().for_each(|text| self.session.tell(text));
        Ok(())
    }

    fn begin(&mut self, start: fn(&mut crate::explore::Session) -> Result<()>, shown_in: Pane) -> Result<()> {
        start(&mut self.session)?;
        self.open_page(Page::Board);
        self.set_focus(shown_in);
        Ok(())
    }

    fn transform(&mut self) {
        if let Some(Row::Input(input)) = self.editor.row() {
            self.session
                .edit(Edit::Transform { input, to: self.session.draft.structure.inputs[input].transform.next() });
        }
    }

    fn toggle_listed(&mut self) {
        let mut structure = self.session.draft.structure.clone();
        let listed: Vec<usize> = self
            .editor
            .rows
            .iter()
            .filter_map(|row| if let Row::Input(input) = row { Some(*input) } else { None })
            .collect();
        let on = !listed.iter().any(|&input| structure.inputs[input].is_on());
        listed.into_iter().for_each(|input| structure.inputs[input].links.iter_mut().for_each(|link| link.on = on));
        self.session.adopt(&structure);
    }

    fn take_best(&mut self) -> Result<String> {
        let hints = &self.session.hints;
        let (edit, gain) = hints.best().ok_or_else(|| {
            Error::new(match () {
                () if hints.job.is_running() || self.session.fit.is_running() => "no hint so far gains anything",
                () if hints.total == 0 => "hints are for arx and lags, on two songs or more",
                () => "no single edit raises the held-out score",
            })
        })?;
        let told = format!("{}: {}", panes::describe_edit(&self.session, edit), signed(gain));
        if let Edit::Toggle { input, .. } | Edit::Order { input, .. } | Edit::Delay { input, .. } = edit {
            self.editor.scroll.cursor =
                self.editor.rows.iter().position(|row| *row == Row::Input(input)).unwrap_or(self.editor.scroll.cursor);
            self.editor.note_input(&self.session.draft.structure);
        }
        self.session.edit(edit);
        Ok(told)
    }

    fn leave_out(&mut self) -> String {
        let rater = self.chosen_rater().filter(|_| self.focus == Pane::Raters).cloned();
        let Some(name) =
            rater.clone().or_else(|| Some(self.session.study.songs.get(self.songs.chosen)?.name().to_owned()))
        else {
            return String::new();
        };
        let mut is_back = false;
        self.session.select(|selection| {
            let left_out = if rater.is_some() { &mut selection.raters_left_out } else { &mut selection.songs_left_out };
            is_back = !left_out.insert(name.clone()) && left_out.remove(&name);
        });
        format!("{name} is {}", if is_back { "back" } else { "left out" })
    }

    fn one_listener(&mut self) {
        let rater = self.chosen_rater().filter(|_| self.focus == Pane::Raters).cloned();
        match self.session.draft.selection.only_rater.clone() {
            None if rater.is_none() => self.overlay = Some(Overlay::picker(Purpose::OneListener, self.raters.clone())),
            current => self
                .session
                .select(|selection| selection.only_rater = rater.filter(|rater| Some(rater) != current.as_ref())),
        }
    }

    fn play(&mut self) -> Result<()> {
        if self.player.take().is_none() {
            let song = self.session.study.songs.get(self.songs.chosen).and_then(|song| song.files.audio.as_ref());
            self.player = Some((
                Player::start(song.ok_or_else(|| Error::new("this song has no audio to play"))?, self.timeline.cursor)?,
                self.songs.chosen,
            ));
        }
        Ok(())
    }

    fn jump_to_worst(&mut self, is_repeated: bool) {
        let Some((song, time)) = self.session.worst_moment(is_repeated.then_some(self.songs.chosen)) else {
            return self.session.complain("there is no held-out simulation to judge by");
        };
        (self.songs.chosen, self.timeline.cursor, self.player) = (song, time, None);
        self.songs.filter.clear();
        let name = self.session.study.songs[song].name();
        self.session
            .tell(format!("fitted badly: {name} at {}; again for the next worst", crate::report::words::clock(time)));
    }
}
