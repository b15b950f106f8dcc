//! The workbench's state.

use std::collections::HashMap;

use ratatui::layout::Rect;

use super::correlations::Correlations;
use super::editor::{Editor, Row};
use super::layout::{Page, Pane};
use super::list::Scroll;
use super::overlay::Overlay;
use super::pictures::Pictures;
use super::song_list::SongList;
use super::timeline::Timeline;
use super::{Action, Look};
use crate::demo;
use crate::explore::Session;
use crate::listen::Player;
use crate::listeners::Order;
use crate::report::{self, Figure, Scene};
use crate::validate::{best_point, mean_r2};

/// What an input asks of the loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Nothing,
    Draw,
    Suspend,
    Quit,
}

/// What a pane shows, where that takes computing.
#[derive(Debug)]
pub(super) enum Content {
    Figure(Figure),
    /// A title, and lines that are already wrapped.
    Text(String, Vec<String>),
}

pub struct App {
    pub session: Session,
    pub look: Look,
    pub(super) page: Page,
    pub(super) focus: Pane,
    /// The pane whose turn it is on a small screen, and the one that an export takes from the editor.
    pub(super) shared: Pane,
    pub(super) is_zoomed: bool,
    pub(super) editor: Editor,
    pub(super) songs: SongList,
    pub(super) timeline: Timeline,
    pub(super) raters: Vec<String>,
    pub(super) rater_order: Order,
    /// The song and the time of the moment that was last gone to.
    pub(super) last_moment: Option<(usize, f64)>,
    /// Places on the board, in the order on show.
    pub(super) board_order: Vec<usize>,
    pub(super) board_by_score: bool,
    /// Of the panes that have no state besides.
    pub(super) scrolls: HashMap<Pane, Scroll>,
    pub(super) show_bands: bool,
    pub(super) residuals_of_song: bool,
    pub(super) last_action: Option<Action>,
    pub(super) overlay: Option<Overlay>,
    /// With the song that it plays.
    pub(super) player: Option<(Player, usize)>,
    pub(super) pictures: Pictures,
    pub(super) screen: Rect,
    pub(super) areas: Vec<(Pane, Rect)>,
    pub(super) contents: HashMap<Pane, Content>,
    /// Of what the cursor is on, wrapped.
    pub(super) explanation: Vec<String>,
    pub(super) correlations: Correlations,
}

impl App {
    pub fn new(session: Session, look: Look) -> Self {
        let study = &session.study;
        let is_per_song = study.is_static
            || (study.workspace.is_table
                && study
                    .song_values()
                    .is_ok_and(|values| values.songs.len() > study.songs.len()));
        let page = if study.is_unrated {
            Page::Predict
        } else if is_per_song {
            Page::Regress
        } else if study.inputs.is_empty() {
            Page::Ratings
        } else {
            Page::Model
        };
        let mut app = Self {
            raters: study.raters(),
            rater_order: Order::first(&study.attributes),
            session,
            look,
            page,
            focus: page.first_focus(),
            shared: page.first_shared(),
            is_zoomed: false,
            editor: Editor::default(),
            songs: SongList::default(),
            timeline: Timeline::default(),
            board_order: Vec::new(),
            board_by_score: false,
            scrolls: HashMap::new(),
            show_bands: false,
            residuals_of_song: false,
            last_action: None,
            last_moment: None,
            overlay: None,
            player: None,
            pictures: Pictures::default(),
            screen: Rect::default(),
            areas: Vec::new(),
            contents: HashMap::new(),
            explanation: Vec::new(),
            correlations: Correlations::default(),
        };
        app.open_page(page);
        app.refresh();
        if demo::is_demo(&app.session.study.workspace) && app.session.message.is_none() {
            let [toggle, effects, help] = [Action::Toggle, Action::PageEffects, Action::Help]
                .map(|action| app.look.keys.key(action));
            let welcome = format!(
                "New here? Press {toggle} to switch an input off, and watch the curve and the scores follow. Then try {effects}, and {help}."
            );
            app.session.tell(welcome);
        }
        app
    }

    pub fn is_playing(&self) -> bool {
        self.player.is_some()
    }

    pub fn open_page(&mut self, page: Page) {
        if self.session.study.is_unrated && page != Page::Predict {
            return self
                .session
                .tell("the other pages need ratings; `affectid rate` collects them");
        }
        (self.page, self.focus, self.shared, self.is_zoomed) =
            (page, page.first_focus(), page.first_shared(), false);
        self.want_diagnosis();
        self.session
            .want_effects(matches!(page, Page::Effects | Page::Steps));
        self.session.want_together(page == Page::Ratings);
        if page == Page::Regress {
            self.session.want_regression();
        }
    }

    pub fn set_focus(&mut self, pane: Pane) {
        self.focus = pane;
        if self.page.is_shared(pane) {
            self.shared = pane;
        }
    }

    pub(super) fn scroll(&self, pane: Pane) -> Scroll {
        match pane {
            Pane::Model => self.editor.scroll,
            Pane::Songs => self.songs.scroll,
            _ => self.scrolls.get(&pane).copied().unwrap_or_default(),
        }
    }

    pub(super) fn scroll_mut(&mut self, pane: Pane) -> &mut Scroll {
        match pane {
            Pane::Model => &mut self.editor.scroll,
            Pane::Songs => &mut self.songs.scroll,
            _ => self.scrolls.entry(pane).or_default(),
        }
    }

    /// The board's entry under its cursor; on other pages, that of the model being edited.
    pub(super) fn chosen_entry(&self) -> Option<usize> {
        if self.page == Page::Board {
            self.board_order
                .get(self.scroll(Pane::Board).cursor)
                .copied()
        } else {
            self.session.on_board
        }
    }

    pub(super) fn chosen_rater(&self) -> Option<&String> {
        self.raters.get(self.scroll(Pane::Raters).cursor)
    }

    pub(super) fn want_diagnosis(&mut self) {
        let input = self.editor.input.as_deref();
        self.session
            .want_diagnosis(self.page == Page::Diagnose, input);
    }

    /// Brings the lists and the time cursor up to date with the session.
    pub(super) fn refresh(&mut self) {
        self.editor.refresh(&self.session.draft.model.structure);
        self.songs.refresh(&self.session);
        if let Some(Row::Input(input)) = self.editor.row() {
            self.session.look_at(input);
        }
        self.want_diagnosis();
        if self.page == Page::Regress {
            self.correlations.refresh(&self.session);
        }
        if self.page == Page::Board {
            let (entries, held) = (&self.session.board.entries, self.chosen_entry());
            let score = |place: usize| {
                if self.board_by_score {
                    entries[place]
                        .scores(self.session.data_digest.as_ref())
                        .and_then(mean_r2)
                        .unwrap_or(f64::NEG_INFINITY)
                } else {
                    place as f64
                }
            };
            let mut order: Vec<usize> = (0..entries.len()).collect();
            order.sort_by(|&a, &b| {
                entries[b]
                    .pinned
                    .cmp(&entries[a].pinned)
                    .then(score(b).total_cmp(&score(a)))
            });
            self.scroll_mut(Pane::Board).cursor = order
                .iter()
                .position(|&place| Some(place) == held)
                .unwrap_or(0);
            self.board_order = order;
        }
        let (scan, points) = (
            Pane::Plot(report::Plot::Scan),
            &self.session.analyses.scan.points,
        );
        if let (0, Some(best)) = (self.scroll(scan).length, best_point(points)) {
            self.scroll_mut(scan).cursor = best;
        }
        if let (0, Some(&first)) = (
            self.scroll(Pane::Predictors).length,
            self.session.regressor.predictors.first(),
        ) {
            let scroll = self.scroll_mut(Pane::Predictors);
            (scroll.cursor, scroll.offset) = (first, first);
        }
        let lengths = [
            (Pane::Board, self.board_order.len()),
            (Pane::Raters, self.raters.len()),
            (Pane::Predictors, self.session.regressor.values.names.len()),
            (
                Pane::Plot(report::Plot::Scan),
                self.session.analyses.scan.points.len(),
            ),
        ];
        for (pane, length) in lengths {
            self.scroll_mut(pane).set_length(length);
        }
        match self
            .player
            .as_ref()
            .filter(|(_, song)| *song == self.songs.chosen)
            .map(|(player, _)| player.position())
        {
            Some(Ok((seconds, false))) => self.timeline.cursor = seconds,
            Some(Err(error)) => {
                self.session.complain(error);
                self.player = None;
            }
            _ => self.player = None,
        }
        self.timeline
            .fit(self.scene(&[]).extent(), self.session.study.rate());
    }

    pub(super) fn scene<'a>(&'a self, tried: &'a [(usize, Vec<Option<f64>>)]) -> Scene<'a> {
        let (session, analyses) = (&self.session, &self.session.analyses);
        let comparison = &analyses.comparison;
        Scene {
            evaluation: session.evaluation(),
            provisional: session.provisional.as_ref(),
            other: comparison
                .with
                .as_ref()
                .zip(comparison.evaluation.as_ref())
                .map(|(model, evaluation)| (model.name.as_str(), evaluation)),
            song: self.songs.chosen,
            input: self.editor.input.as_deref(),
            output: self
                .editor
                .output
                .or((session.study.outputs.len() > 3).then_some(0)),
            rater: self
                .chosen_rater()
                .filter(|_| self.focus == Pane::Raters)
                .map(String::as_str),
            cursor: Some(self.timeline.cursor),
            window: Some(self.timeline.window),
            show_bands: self.show_bands,
            residuals_of_song: self.residuals_of_song,
            interpolated: analyses.listeners.interpolated,
            effects: analyses.effects.result.as_ref(),
            together: analyses.together.result.as_ref(),
            order: self.rater_order,
            cross_correlation: Some(&analyses.cross_correlation),
            saved: Some(&analyses.saved),
            steps: &analyses.steps,
            first_input: self.scroll(Pane::Plot(report::Plot::StepGrid)).cursor,
            outline: analyses.music.outline.as_ref(),
            singular_values: &analyses.singular_values,
            scan: &analyses.scan.points,
            tried,
            chosen: [
                Some(self.scroll(Pane::Plot(report::Plot::Scan)).cursor),
                self.chosen_entry(),
            ],
            ..Scene::new(&session.study)
        }
    }
}
