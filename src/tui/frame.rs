//! Prepares a frame from the state, and draws it.

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};

use super::app::{App, Content};
use super::glyphs::Glyphs;
use super::layout::{self, Page, Pane};
use super::{chrome, panes, plot};
use crate::report::{self, Figure, Scene};

impl App {
    pub fn render(&mut self, frame: &mut Frame) {
        self.prepare(frame.area());
        chrome::draw(frame.buffer_mut(), self);
    }

    /// `height` limits how many charts there are.
    pub(super) fn figure(&self, pane: Pane, height: usize) -> Option<Figure> {
        let regressor = &self.session.regressor;
        Some(match pane {
            Pane::Plot(plot) => {
                let entries = self
                    .session
                    .board
                    .entries
                    .iter()
                    .filter(|_| plot == report::Plot::Board);
                let digest = self.session.data_digest.as_ref();
                let tried: Vec<_> = entries
                    .map(|entry| {
                        (
                            entry.parameters,
                            entry.scores(digest).unwrap_or_default().to_vec(),
                        )
                    })
                    .collect();
                let mut scene = Scene {
                    max_inputs: (height / plot::MIN_CHART_ROWS).max(1),
                    ..self.scene(&tried)
                };
                // One readable chart is worth more than several slivers; the arrow keys choose which.
                if height < (plot::MIN_CHART_ROWS - 1) * scene.study.outputs.len()
                    && plot != report::Plot::Contributions
                {
                    scene.output.get_or_insert(0);
                }
                let figure = plot.figure(&scene);
                match plot {
                    report::Plot::Scan if figure.panels.is_empty() => {
                        figure.noted([panes::scan_status(self)])
                    }
                    report::Plot::Effects if self.session.analyses.effects.job.is_running() => {
                        Figure {
                            title: "Effects · STALE, estimating…".to_owned(),
                            ..figure
                        }
                    }
                    _ => figure,
                }
            }
            Pane::Predicted => regressor.found().map_or(
                Figure::empty("Predicted against rated", ""),
                report::regress::scatter,
            ),
            Pane::Correlations => {
                let target =
                    (regressor.target < regressor.values.names.len()).then_some(regressor.target);
                let columns: Vec<usize> = target
                    .into_iter()
                    .chain(regressor.predictors.iter().copied())
                    .take(height.min(200) + 1)
                    .collect();
                report::regress::heat_map(&regressor.values, &columns)
            }
            _ => return None,
        })
    }

    /// Does all the computing that a frame needs, so that drawing needs none.
    fn prepare(&mut self, screen: Rect) {
        self.refresh();
        let body = layout::strips(screen)[1];
        let summary_rows = if matches!(self.page, Page::Regress | Page::Predict) {
            5
        } else {
            3 + self.session.study.outputs.len().clamp(1, 8) as u16
        };
        let song_rows = 3 + self.session.study.songs.len().min(1000) as u16;
        self.screen = screen;
        self.areas = if self.is_zoomed {
            vec![(self.focus, body)]
        } else {
            self.page
                .arrange(screen, body, self.shared, [song_rows, summary_rows])
        };
        if self
            .areas
            .iter()
            .any(|(pane, _)| *pane == Pane::Plot(report::Plot::Music))
        {
            self.session.want_outline(self.songs.chosen);
        }
        self.contents.clear();
        for (pane, area) in self.areas.clone() {
            let (width, height) = (
                usize::from(area.width.saturating_sub(2)),
                usize::from(area.height.saturating_sub(2)),
            );
            let content = self
                .figure(pane, height.saturating_sub(2))
                .map(Content::Figure)
                .or_else(|| panes::text(self, pane, width));
            match &content {
                Some(Content::Text(_, lines)) => {
                    self.scroll_mut(pane).fit_text(lines.len(), height)
                }
                Some(Content::Figure(figure)) if pane == Pane::Plot(report::Plot::StepGrid) => {
                    let inputs = self.session.draft.model.structure.input_names().len();
                    self.scroll_mut(pane)
                        .fit_text(inputs, figure.panels.len() / figure.columns.max(1));
                }
                _ => self
                    .scroll_mut(pane)
                    .fit(height.saturating_sub(pane.header_rows(area).into())),
            }
            self.contents.extend(content.map(|content| (pane, content)));
        }
        if let Some(overlay) = &mut self.overlay {
            overlay.fit(screen);
        }
        // A picture costs too many bytes to follow playback, and would lie over an overlay.
        let is_wanted = self.is_zoomed
            && self.overlay.is_none()
            && !self.is_playing()
            && self.look.glyphs == Glyphs::Braille;
        let figure = match self.contents.get(&self.focus) {
            Some(Content::Figure(figure)) if is_wanted && !figure.panels.is_empty() => Some(figure),
            _ => None,
        };
        self.pictures.prepare(
            figure,
            body.inner(Margin::new(1, 1)).as_size(),
            self.look.graphics,
        );
    }
}
