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

    /// The `size` in cells limits how much it holds.
    pub(super) fn figure(&self, pane: Pane, size: [usize; 2]) -> Option<Figure> {
        let (regressor, analyses) = (&self.session.regressor, &self.session.analyses);
        // Less an axis and a note.
        let height = size[1].saturating_sub(2);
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
                // A taller pane gives each response more rows, as well as showing more of them.
                if plot == report::Plot::StepGrid {
                    scene.max_inputs = scene.max_inputs.min((height / 2).isqrt());
                }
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
                    // With no listeners to compare, the ratings themselves are still worth seeing.
                    report::Plot::Groups if matches!(analyses.together.result, Some(Err(_))) => {
                        report::Plot::Raters.figure(&scene)
                    }
                    report::Plot::Effects
                        if analyses.effects.job.is_running() && !figure.panels.is_empty() =>
                    {
                        Figure {
                            title: "Effects · STALE, estimating…".to_owned(),
                            ..figure
                        }
                    }
                    _ => figure,
                }
            }
            Pane::Predicted => match &regressor.result {
                Some(Ok(found)) => report::regress::scatter(found),
                Some(Err(_)) => {
                    Figure::empty("Predicted against rated", "nothing has been predicted")
                }
                None => Figure::empty("Predicted against rated", ""),
            },
            Pane::Correlations => self.correlations.figure(&self.session, size),
            _ => return None,
        })
    }

    /// Does all the computing that a frame needs, so that drawing needs none.
    fn prepare(&mut self, screen: Rect) {
        self.refresh();
        let [_, mut body, explanation, _] = layout::strips(screen);
        self.explanation = chrome::explanation(self, explanation);
        body.height = body
            .height
            .saturating_sub((self.explanation.len() as u16).saturating_sub(explanation.height));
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
                .figure(pane, [width, height])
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
            self.look.theme(),
        );
    }
}
