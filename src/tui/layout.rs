//! Which panes each page has, and where they go.
//!
//! ```text
//!  title · songs · rate          model · status         From 120×36 all of a page's panes show.
//! ╭ Songs ──────╮╭ Fit ────────────────────────╮        Below that the editor and the scores stay,
//! ╰─────────────╯╰─────────────────────────────╯        and the others share one place.
//! ╭ Model ──────╮╭ Feature ────────────────────╮
//! │             │╰─────────────────────────────╯
//! │             │╭ Step ───────╮╭ Residuals ───╮
//! │             │╰─────────────╯╰──────────────╯
//! │             │╭ Scores ─────────────────────╮
//! ╰─────────────╯╰─────────────────────────────╯
//!  what the cursor is on, in plain words
//!  keys
//! ```

use ratatui::layout::{Constraint, Layout, Rect};

use crate::report::Plot;

pub const MIN_SIZE: (u16, u16) = (40, 12);
const ROOMY: (u16, u16) = (120, 36);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pane {
    Model,
    Songs,
    Scores,
    Plot(Plot),
    Equations,
    Raters,
    Agreement,
    /// When the listeners of a song move together.
    Moments,
    Board,
    /// A search's progress, or a comparison.
    Findings,
    Predictors,
    Predicted,
    Correlations,
    RegressionScores,
    /// What the general model says of a song, and how far to trust it.
    Verdict,
    /// The effects in sentences.
    Sentences,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Model,
    Explain,
    Ratings,
    Steps,
    Diagnose,
    Board,
    Regress,
    Effects,
    /// The only page for music without ratings.
    Predict,
}

struct Plan {
    /// The list that stays on the left, and the table that stays at the bottom.
    main: Pane,
    summary: Pane,
    /// Rows of panes on the right, each with its share of the height. A pane with no share takes the place
    /// of the first row while it is its turn.
    rows: &'static [(u16, &'static [Pane])],
}

impl Page {
    pub const ALL: [Self; 8] = [
        Self::Model,
        Self::Explain,
        Self::Ratings,
        Self::Steps,
        Self::Diagnose,
        Self::Board,
        Self::Regress,
        Self::Effects,
    ];

    pub fn name(self) -> &'static str {
        [
            "model", "explain", "ratings", "steps", "diagnose", "board", "regress", "effects",
            "predict",
        ][self as usize]
    }

    fn plan(self) -> Plan {
        use Pane::Plot as P;
        let modelling = |rows| Plan {
            main: Pane::Model,
            summary: Pane::Scores,
            rows,
        };
        match self {
            Self::Model => modelling(&[
                (14, &[P(Plot::Fit)]),
                (6, &[P(Plot::Feature)]),
                (12, &[P(Plot::Step), P(Plot::Autocorrelation)]),
            ]),
            Self::Explain => modelling(&[
                (1, &[P(Plot::Fit)]),
                (1, &[P(Plot::Contributions), Pane::Equations]),
            ]),
            Self::Effects => modelling(&[(5, &[P(Plot::Effects)]), (2, &[Pane::Sentences])]),
            Self::Steps => modelling(&[(1, &[P(Plot::StepGrid)])]),
            Self::Diagnose => modelling(&[
                (1, &[P(Plot::Autocorrelation), P(Plot::CrossCorrelation)]),
                (
                    1,
                    &[P(Plot::Poles), P(Plot::Frequency), P(Plot::SingularValues)],
                ),
            ]),
            Self::Board => modelling(&[
                (5, &[Pane::Board, Pane::Findings]),
                (5, &[P(Plot::Board), P(Plot::Scan)]),
                (5, &[P(Plot::Fit)]),
            ]),
            Self::Ratings => Plan {
                main: Pane::Raters,
                summary: Pane::Agreement,
                rows: &[
                    (7, &[P(Plot::Heat)]),
                    (6, &[P(Plot::Groups)]),
                    (3, &[Pane::Moments]),
                    (0, &[P(Plot::Raters), P(Plot::Plane)]),
                ],
            },
            Self::Predict => Plan {
                main: Pane::Songs,
                summary: Pane::Verdict,
                rows: &[
                    (1, &[P(Plot::Fit)]),
                    (1, &[P(Plot::Plane), P(Plot::Contributions)]),
                ],
            },
            Self::Regress => Plan {
                main: Pane::Predictors,
                summary: Pane::RegressionScores,
                rows: &[(1, &[Pane::Predicted]), (1, &[Pane::Correlations])],
            },
        }
    }

    fn has_extra_song_list(self) -> bool {
        !matches!(self, Self::Regress | Self::Predict)
    }

    /// In the order of the tab key.
    pub fn panes(self) -> Vec<Pane> {
        let plan = self.plan();
        let right = plan
            .rows
            .iter()
            .flat_map(|(_, panes)| panes.iter().copied());
        [plan.main]
            .into_iter()
            .chain(self.has_extra_song_list().then_some(Pane::Songs))
            .chain(right)
            .chain([plan.summary])
            .collect()
    }

    /// The pane that has the focus when the page opens.
    pub fn first_focus(self) -> Pane {
        if self == Self::Board {
            Pane::Board
        } else {
            self.plan().main
        }
    }

    /// Whether the pane takes turns with others on a small screen.
    pub fn is_shared(self, pane: Pane) -> bool {
        pane != self.plan().main && pane != self.plan().summary
    }

    pub fn first_shared(self) -> Pane {
        self.plan().rows[0].1[0]
    }

    /// `shared` is the pane whose turn it is. The songs and the summary get no more rows than they would like.
    pub fn arrange(
        self,
        screen: Rect,
        body: Rect,
        shared: Pane,
        [song_rows, summary_rows]: [u16; 2],
    ) -> Vec<(Pane, Rect)> {
        let plan = self.plan();
        let widest = if self == Self::Predict { 32 } else { 60 };
        let summary_rows = Constraint::Length(summary_rows.min(body.height / 3 + 1));
        if screen.width < ROOMY.0 || screen.height < ROOMY.1 {
            let [top, summary] = Layout::vertical([Constraint::Fill(1), summary_rows]).areas(body);
            let [main, other] = Layout::horizontal([
                Constraint::Length((body.width / 2).min(widest.min(44))),
                Constraint::Fill(1),
            ])
            .areas(top);
            return vec![(plan.main, main), (shared, other), (plan.summary, summary)];
        }
        let [left, right] = Layout::horizontal([
            Constraint::Length((body.width * 7 / 20).min(widest)),
            Constraint::Fill(1),
        ])
        .areas(body);
        let [songs, main] = Layout::vertical([
            Constraint::Length(if self.has_extra_song_list() {
                song_rows.min(body.height / 3)
            } else {
                0
            }),
            Constraint::Fill(1),
        ])
        .areas(left);
        let [plots, summary] = Layout::vertical([Constraint::Fill(1), summary_rows]).areas(right);
        let mut placed = vec![
            (plan.main, main),
            (Pane::Songs, songs),
            (plan.summary, summary),
        ];
        let (mut shown, reserve): (Vec<_>, Vec<_>) =
            plan.rows.iter().copied().partition(|(share, _)| *share > 0);
        let turn = [shared];
        if reserve.iter().any(|(_, panes)| panes.contains(&shared)) {
            shown[0].1 = &turn;
        }
        let rows =
            Layout::vertical(shown.iter().map(|(share, _)| Constraint::Fill(*share))).split(plots);
        for ((_, panes), row) in shown.iter().zip(rows.iter()) {
            placed.extend(
                panes.iter().copied().zip(
                    Layout::horizontal(vec![Constraint::Fill(1); panes.len()])
                        .split(*row)
                        .iter()
                        .copied(),
                ),
            );
        }
        placed.retain(|(_, area)| !area.is_empty());
        placed
    }
}

/// The header, the body, the line that explains and the line of keys.
pub fn strips(screen: Rect) -> [Rect; 4] {
    Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(1),
    ])
    .areas(screen)
}
