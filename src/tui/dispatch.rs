//! What each action does to the state.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;

use super::app::{App, Request};
use super::editor::{Row, Stroke};
use super::overlay::{Overlay, Purpose};
use super::{Action, Page, Pane, panes};
use crate::error::{Error, Result, fail};
use crate::explore::Session;
use crate::listen::Player;
use crate::model::{Edit, Setting};
use crate::report::Plot;
use crate::report::words::signed;
use crate::workspace::presets;

/// A step that reaches either end of any list.
const FAR: isize = isize::MAX / 2;

impl App {
    pub fn act(&mut self, action: Action) -> Request {
        self.session.message = None;
        let is_repeated = self.last_action.replace(action) == Some(action);
        let request = self.perform(action, is_repeated).unwrap_or_else(|error| {
            self.session.complain(error);
            Request::Draw
        });
        self.want_diagnosis();
        request
    }

    /// One match, with no arm for "anything else", so that the compiler finds an action that does nothing.
    fn perform(&mut self, action: Action, is_repeated: bool) -> Result<Request> {
        use Action::*;
        let (focus, is_on_time, is_regressing) =
            (self.focus, self.is_on_time(), self.page == Page::Regress);
        let (screenful, column) = (
            self.scroll(focus).height.max(4) as isize,
            self.scroll(Pane::Predictors).cursor,
        );
        let is_backward = matches!(
            action,
            Up | PageUp
                | First
                | Left
                | Back
                | Less
                | Earlier
                | ZoomOut
                | PreviousPane
                | PreviousSong
                | PreviousFamily
        );
        let step = if is_backward { -1 } else { 1 };
        let entry = self
            .chosen_entry()
            .ok_or_else(|| Error::new("there is no fitted structure to do that with"));
        let (session, mut told) = (&mut self.session, None);
        match action {
            Toggle | Choose | Later | Earlier | ToggleAll | Transform | NextFamily
            | PreviousFamily | Centre | TakeBest | AdoptDelays | Save | SaveAs | Open | Search
            | Scan | LeaveOut | OneListener | Subset | NextMoment | Worst | ExportModel
                if self.page == Page::Predict =>
            {
                return Err(Error::new(
                    "that needs ratings; `affectid rate` collects them",
                ));
            }
            More | Less if self.page == Page::Predict => self.timeline.zoom(step as i32),
            Quit => return Ok(Request::Quit),
            Suspend => return Ok(Request::Suspend),

            First | Last if is_on_time => {
                self.timeline
                    .move_to(if is_backward { 0.0 } else { f64::MAX / 1e3 })
            }
            First | Last => self.step_in(focus, step * FAR),
            Up | Down => self.step_in(focus, step),
            PageUp | PageDown => self.step_in(focus, step * screenful),
            NextSong | PreviousSong => self.songs.step(step),
            Left | Right if focus == Pane::Plot(Plot::Scan) => self.step_in(focus, step),
            Left | Right if !is_on_time && focus != Pane::Songs => {
                self.editor.step_column(step, session.study.outputs.len())
            }
            Left | Right | Back | Forward => {
                self.player = None;
                self.timeline.step(step as f64);
            }
            More | Less if is_on_time => self.timeline.zoom(step as i32),
            ZoomIn | ZoomOut => self.timeline.zoom(step as i32),
            NextPane | PreviousPane => self.step_focus(step),
            PageModel => self.open_page(Page::Model),
            PageExplain => self.open_page(Page::Explain),
            PageRatings => self.open_page(Page::Ratings),
            PageSteps => self.open_page(Page::Steps),
            PageDiagnose => self.open_page(Page::Diagnose),
            PageBoard => self.open_page(Page::Board),
            PageRegress => self.open_page(Page::Regress),
            PageEffects => self.open_page(Page::Effects),
            Worst => self.jump_to_worst(is_repeated),
            Play => self.play()?,

            Zoom => self.is_zoomed ^= true,
            SortInputs => self.sort_inputs()?,
            Bands => self.show_bands ^= true,
            SongResiduals => self.residuals_of_song ^= true,
            NextHints => self.editor.hinted = self.editor.hinted.next(),
            Glyphs => self.look.glyphs = self.look.glyphs.next(),
            Theme => {
                self.look.next_theme();
                told = Some(format!("theme: {}", self.look.theme().name));
            }
            Sort if focus == Pane::Board => self.board_by_score ^= true,
            Sort if self.page == Page::Ratings && focus != Pane::Songs => {
                told = Some(self.sort_raters())
            }
            Sort => self.songs.next_sort(session.study.outputs.len()),
            Help => self.overlay = Some(Overlay::help(&self.look.keys)),
            Palette => self.overlay = Some(Overlay::palette(&self.look.keys)),
            Notices => self.overlay = Some(Overlay::text("Notices", panes::notices(session))),
            Filter => self.overlay = Some(self.filter_prompt()),
            Cancel if self.is_zoomed => self.is_zoomed = false,
            Cancel if self.editor.filter.is_empty() && self.songs.filter.is_empty() => {
                session.cancel()
            }
            Cancel => (self.editor.filter, self.songs.filter) = Default::default(),

            Toggle if is_regressing => session.regress(|regressor| regressor.toggle(column)),
            ToggleAll if is_regressing => session.regress(|regressor| regressor.toggle_all()),
            Choose if is_regressing => session.regress(|regressor| regressor.set_target(column)),
            NextFamily | PreviousFamily if is_regressing => {
                session.regress(|regressor| regressor.step_method(step))
            }
            More | Less if is_regressing => {
                session.regress(|regressor| regressor.step_components(step))
            }
            // The dynamic model is not on that page, so its keys must not change it unseen.
            Later | Earlier | Transform | Centre | TakeBest | AdoptDelays if is_regressing => {}

            Toggle if matches!(focus, Pane::Songs | Pane::Raters) => told = Some(self.leave_out()),
            LeaveOut => told = Some(self.leave_out()),
            OneListener => self.one_listener(),
            Subset => self.overlay = Some(Overlay::prompt(Purpose::Subset, "")),
            NextMoment => self.next_moment(is_repeated)?,
            Choose if matches!(focus, Pane::Board | Pane::Plot(Plot::Board)) => {
                told = Some(session.restore(entry?)?)
            }
            Choose if focus == Pane::Plot(Plot::Scan) => {
                self.session.adopt_scanned(self.scroll(focus).cursor)?
            }
            Choose if focus != Pane::Model => {}
            Toggle | Choose => self.stroke(Stroke::Toggle),
            More | Less => self.stroke(Stroke::Order(step)),
            Later | Earlier => self.stroke(Stroke::Delay(step)),
            ToggleAll => self.toggle_listed(),
            Transform => self.transform(),
            NextFamily | PreviousFamily => session.edit(Edit::Step {
                setting: Setting::Family,
                step,
            }),
            Centre => session.edit(Edit::Step {
                setting: Setting::Centre,
                step,
            }),
            TakeBest => told = Some(self.take_best()?),
            AdoptDelays => session.adopt_delays()?,
            Undo => session.undo(),
            Redo => session.redo(),
            Search => self.begin(Session::start_search, Pane::Findings)?,
            Scan => self.begin(Session::start_scan, Pane::Plot(Plot::Scan))?,

            Save => told = Some(session.save(None)?),
            SaveAs => self.overlay = Some(Overlay::prompt(Purpose::SaveAs, "")),
            Open => {
                let own = session.study.workspace.manifest.models.keys().cloned();
                self.overlay = Some(Overlay::picker(
                    Purpose::Open,
                    own.chain(presets::names()).collect(),
                ));
            }
            OpenSeal => {
                session.study.open_seal()?;
                self.overlay = Some(Overlay::prompt(Purpose::OpenSeal, ""));
            }
            Rename => self.overlay = Some(Overlay::prompt(Purpose::Rename(entry?), "")),
            Pin => session.annotate(entry?, |entry| entry.pinned ^= true),
            Compare => session.toggle_comparison(entry?)?,
            ExportPlot => told = Some(self.export_plot()?),
            ExportModel => told = Some(self.export_model()?),
            Report => told = Some(self.write_report()?),
        }
        if let Some(text) = told {
            self.session.tell(text);
        }
        Ok(Request::Draw)
    }

    fn step_focus(&mut self, step: isize) {
        let panes = self.page.panes();
        let place = panes
            .iter()
            .position(|pane| *pane == self.focus)
            .unwrap_or(0) as isize;
        self.set_focus(panes[(place + step).rem_euclid(panes.len() as isize) as usize]);
    }

    fn filter_prompt(&self) -> Overlay {
        match self.focus {
            Pane::Songs => Overlay::prompt(Purpose::FilterSongs, &self.songs.filter),
            Pane::Predictors => Overlay::picker(
                Purpose::FindColumn,
                self.session.regressor.values.names.clone(),
            ),
            _ if self.page == Page::Predict => {
                Overlay::prompt(Purpose::FilterSongs, &self.songs.filter)
            }
            _ => Overlay::prompt(Purpose::FilterInputs, &self.editor.filter),
        }
    }

    /// Whether the pane in focus is a plot along the song's time.
    pub(super) fn is_on_time(&self) -> bool {
        matches!(
            self.focus,
            Pane::Plot(
                Plot::Fit
                    | Plot::Feature
                    | Plot::Music
                    | Plot::Raters
                    | Plot::Heat
                    | Plot::Groups
                    | Plot::Plane
                    | Plot::Contributions
                    | Plot::Drivers
            )
        )
    }

    /// Moves the cursor that belongs to a pane: its own, or that of the list which decides what it shows.
    pub(super) fn step_in(&mut self, pane: Pane, rows: isize) {
        match pane {
            Pane::Songs
            | Pane::Plot(
                Plot::Fit
                | Plot::Raters
                | Plot::Heat
                | Plot::Groups
                | Plot::Plane
                | Plot::Contributions
                | Plot::Drivers,
            ) => self.songs.step(rows),
            Pane::Plot(Plot::Board) => self.scroll_mut(Pane::Board).step(rows),
            Pane::Predicted | Pane::Correlations => self.scroll_mut(Pane::Predictors).step(rows),
            Pane::Plot(Plot::Scan | Plot::StepGrid) => self.scroll_mut(pane).step(rows),
            Pane::Plot(Plot::Music) if self.page == Page::Predict => self.songs.step(rows),
            Pane::Model | Pane::Plot(_) => {
                self.editor.scroll.step(rows);
                self.editor.note_input(&self.session.draft.model.structure);
            }
            _ => self.scroll_mut(pane).step(rows),
        }
    }

    fn sort_inputs(&mut self) -> Result<()> {
        let (hints, structure) = (&self.session.hints, &self.session.draft.model.structure);
        if self.editor.by_worth.take().is_some() {
            return Ok(());
        } else if hints.scores.is_empty() {
            fail!(
                "worth comes with the hints, which are for arx and lags where something can be held out"
            );
        }
        let mut order = Vec::from_iter(0..structure.inputs.len());
        order.sort_by_cached_key(|&input| {
            Reverse(
                hints
                    .worth(structure, input, self.editor.output)
                    .map(OrderedFloat),
            )
        });
        let first = order.first().copied();
        self.editor.by_worth = Some(order);
        if let Some(input) = first {
            self.editor.go_to(input, structure);
        }
        Ok(())
    }

    fn stroke(&mut self, stroke: Stroke) {
        if let (Some(Row::Group(group)), Stroke::Toggle) = (self.editor.row(), stroke) {
            self.editor.fold(group);
        }
        let edit = self
            .editor
            .row()
            .and_then(|row| stroke.edit(row, self.editor.output));
        if let Some(edit) = edit.filter(|_| self.page != Page::Ratings) {
            self.session.edit(edit);
        }
    }

    fn begin(&mut self, start: fn(&mut Session) -> Result<()>, shown_in: Pane) -> Result<()> {
        start(&mut self.session)?;
        self.open_page(Page::Board);
        self.set_focus(shown_in);
        Ok(())
    }

    fn transform(&mut self) {
        if let Some(Row::Input(input)) = self.editor.row() {
            self.session.edit(Edit::Transform {
                input,
                to: self.session.draft.model.structure.inputs[input]
                    .transform
                    .next(),
            });
        }
    }

    fn toggle_listed(&mut self) {
        let mut structure = self.session.draft.model.structure.clone();
        let listed = self.editor.listed(&structure);
        let on = !listed.iter().any(|&input| structure.inputs[input].is_on());
        for input in listed {
            for link in &mut structure.inputs[input].links {
                link.on = on;
            }
        }
        self.session.adopt(structure);
    }

    fn take_best(&mut self) -> Result<String> {
        let hints = &self.session.hints;
        let (edit, gain) = hints.best().ok_or_else(|| {
            Error::new(match () {
                () if hints.job.is_running() || self.session.fit.is_running() => {
                    "no hint so far gains anything"
                }
                () if hints.total == 0 => "hints need something to hold out",
                () if hints.is_partial => "no edit near the cursor raises the held-out score",
                () => "no single edit raises the held-out score",
            })
        })?;
        let told = format!(
            "{}: {}",
            panes::describe_edit(&self.session, edit),
            signed(gain)
        );
        if let Edit::Toggle { input, .. } | Edit::Order { input, .. } | Edit::Delay { input, .. } =
            edit
        {
            self.editor
                .go_to(input, &self.session.draft.model.structure);
        }
        self.session.edit(edit);
        Ok(told)
    }

    fn leave_out(&mut self) -> String {
        let rater = self
            .chosen_rater()
            .filter(|_| self.focus == Pane::Raters)
            .cloned();
        let Some(name) = rater.clone().or_else(|| {
            Some(
                self.session
                    .study
                    .songs
                    .get(self.songs.chosen)?
                    .name()
                    .to_owned(),
            )
        }) else {
            return String::new();
        };
        let mut is_back = false;
        self.session.select(|selection| {
            let left_out = if rater.is_some() {
                selection.subset = None;
                &mut selection.raters_left_out
            } else {
                &mut selection.songs_left_out
            };
            is_back = !left_out.insert(name.clone()) && left_out.remove(&name);
        });
        format!("{name} is {}", if is_back { "back" } else { "left out" })
    }

    fn play(&mut self) -> Result<()> {
        if self.player.take().is_none() {
            let song = self
                .session
                .study
                .songs
                .get(self.songs.chosen)
                .and_then(|song| song.files.audio.as_ref());
            self.player = Some((
                Player::start(
                    song.ok_or_else(|| Error::new("this song has no audio to play"))?,
                    self.timeline.cursor,
                )?,
                self.songs.chosen,
            ));
        }
        Ok(())
    }

    fn jump_to_worst(&mut self, is_repeated: bool) {
        let Some((song, time)) = self
            .session
            .worst_moment(is_repeated.then_some(self.songs.chosen))
        else {
            return self
                .session
                .complain("there is no held-out simulation to judge by");
        };
        (self.songs.chosen, self.timeline.cursor, self.player) = (song, time, None);
        self.songs.filter.clear();
        let name = self.session.study.songs[song].name();
        self.session.tell(format!(
            "fitted badly: {name} at {}; again for the next worst",
            crate::report::words::clock(time)
        ));
    }
}
