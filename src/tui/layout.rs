//! Which panes each page has, and where they go.
//!
//! ```text
//!  title · songs · rate                     pages       From 120×36 a page shows its main panes, and
//! ╭ Songs ──────╮╭ Fit ────────────────────────╮        more on a tall screen. Below that the editor
//! ╰─────────────╯│                             │        and the scores stay. The rest take turns in
//! ╭ Model ──────╮╰─────────────────────────────╯        one place, which names those that wait.
//! │             │╭ Music ───── tab: Step, … ───╮
//! │             │╰─────────────────────────────╯
//! │             │╭ Scores ─────────────────────╮
//! ╰─────────────╯╰─────────────────────────────╯
//!  what the cursor is on, in plain words
//!  keys
//! ```

use ratatui::layout::{Constraint, Layout, Rect};

use crate::report::Plot;

pub const MIN_SIZE: (u16, u16) = (40, 12);
const ROOMY: (u16, u16) = (120, 36);
/// An editor narrower than this has no room for the columns of the outputs.
const SLIM: u16 = 28;
/// From this height on, a page has room for one more row of panes.
const TALL: u16 = 46;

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

impl Pane {
    /// Above the rows of a list.
    pub fn header_rows(self, area: Rect) -> u16 {
        match self {
            Self::Model if area.width < SLIM => 0,
            Self::Model => 2,
            _ => 1,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plot(plot) => plot.title(),
            Self::Model => "Model",
            Self::Songs => "Songs",
            Self::Scores | Self::RegressionScores => "Scores",
            Self::Equations => "Equations",
            Self::Raters => "Raters",
            Self::Agreement => "Agreement",
            Self::Moments => "Moments",
            Self::Board => "Board",
            Self::Findings => "Search",
            Self::Predictors => "Predictors",
            Self::Predicted => "Predicted",
            Self::Correlations => "Correlations",
            Self::Verdict => "Verdict",
            Self::Sentences => "Findings",
        }
    }
}

/// Panes side by side.
#[derive(Clone, Copy)]
struct Row {
    /// Of the height.
    share: u16,
    /// On a lower screen, its panes take turns with those of the last row.
    min_height: u16,
    panes: &'static [Pane],
}

struct Plan {
    /// The list that stays on the left, and the table that stays at the bottom.
    main: Pane,
    summary: Pane,
    rows: Vec<Row>,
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
        let row = |share, panes| Row {
            share,
            min_height: 0,
            panes,
        };
        let if_tall = |share, panes| Row {
            share,
            min_height: TALL,
            panes,
        };
        let in_reserve = |panes| Row {
            share: 0,
            min_height: u16::MAX,
            panes,
        };
        let modelling = |rows| Plan {
            main: Pane::Model,
            summary: Pane::Scores,
            rows,
        };
        match self {
            Self::Model => modelling(vec![
                row(9, &[P(Plot::Fit)]),
                row(6, &[P(Plot::Music)]),
                if_tall(6, &[P(Plot::Step), P(Plot::Autocorrelation)]),
                in_reserve(&[P(Plot::Feature)]),
            ]),
            Self::Explain => modelling(vec![
                row(7, &[P(Plot::Drivers)]),
                row(6, &[P(Plot::Fit)]),
                if_tall(5, &[P(Plot::Contributions), Pane::Equations]),
            ]),
            Self::Effects => modelling(vec![
                row(5, &[P(Plot::Effects)]),
                row(2, &[Pane::Sentences]),
            ]),
            Self::Steps => modelling(vec![row(1, &[P(Plot::StepGrid)])]),
            Self::Diagnose => modelling(vec![
                row(4, &[P(Plot::Autocorrelation), P(Plot::CrossCorrelation)]),
                row(3, &[P(Plot::Poles), P(Plot::Frequency)]),
                in_reserve(&[P(Plot::SingularValues)]),
            ]),
            Self::Board => modelling(vec![
                row(5, &[Pane::Board]),
                row(5, &[Pane::Findings, P(Plot::Board)]),
                if_tall(5, &[P(Plot::Scan), P(Plot::Fit)]),
            ]),
            Self::Ratings => Plan {
                main: Pane::Raters,
                summary: Pane::Agreement,
                rows: vec![
                    row(7, &[P(Plot::Heat)]),
                    row(6, &[P(Plot::Groups)]),
                    if_tall(2, &[Pane::Moments]),
                    in_reserve(&[P(Plot::Raters), P(Plot::Plane)]),
                ],
            },
            Self::Predict => Plan {
                main: Pane::Songs,
                summary: Pane::Verdict,
                rows: vec![
                    row(6, &[P(Plot::Fit)]),
                    row(2, &[P(Plot::Music)]),
                    row(6, &[P(Plot::Plane), P(Plot::Contributions)]),
                    in_reserve(&[P(Plot::Drivers)]),
                ],
            },
            Self::Regress => Plan {
                main: Pane::Predictors,
                summary: Pane::RegressionScores,
                rows: vec![row(4, &[Pane::Predicted]), row(3, &[Pane::Correlations])],
            },
        }
    }

    fn has_extra_song_list(self) -> bool {
        !matches!(self, Self::Regress | Self::Predict)
    }

    /// In the order of the tab key.
    pub fn panes(self) -> Vec<Pane> {
        let Plan {
            main,
            summary,
            rows,
        } = self.plan();
        let right = rows.iter().flat_map(|row| row.panes.iter().copied());
        [main]
            .into_iter()
            .chain(self.has_extra_song_list().then_some(Pane::Songs))
            .chain(right)
            .chain([summary])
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
        self.plan().rows[0].panes[0]
    }

    /// `shared` is the pane whose turn it is. The songs and the summary get no more rows than they would like. The
    /// last pane is in the place where the hidden ones come.
    pub fn arrange(
        self,
        screen: Rect,
        body: Rect,
        shared: Pane,
        [song_rows, summary_rows]: [u16; 2],
    ) -> Vec<(Pane, Rect)> {
        let plan = self.plan();
        let is_roomy = screen.width >= ROOMY.0 && screen.height >= ROOMY.1;
        let left_width = match self {
            Self::Predict => (body.width / 3).min(36),
            Self::Ratings => (body.width / 3).min(40),
            _ if is_roomy => (body.width * 7 / 20).min(56),
            Self::Model | Self::Regress => (body.width / 2).min(44),
            // On a small screen, the other pages need the room more than the editor does.
            _ => (body.width / 3).min(24),
        };
        let columns = Layout::horizontal([Constraint::Length(left_width), Constraint::Fill(1)]);
        let above_summary = Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(summary_rows.min(body.height / 3 + 1)),
        ]);
        if !is_roomy {
            let [top, summary] = above_summary.areas(body);
            let [main, other] = columns.areas(top);
            return vec![(plan.main, main), (plan.summary, summary), (shared, other)];
        }
        let [left, right] = columns.areas(body);
        let song_rows = if self.has_extra_song_list() {
            song_rows.min(body.height * 2 / 7)
        } else {
            0
        };
        let [songs, main] =
            Layout::vertical([Constraint::Length(song_rows), Constraint::Fill(1)]).areas(left);
        let [plots, summary] = above_summary.areas(right);
        let mut placed = vec![
            (plan.main, main),
            (Pane::Songs, songs),
            (plan.summary, summary),
        ];
        let (shown, waiting): (Vec<Row>, Vec<Row>) = plan
            .rows
            .iter()
            .partition(|row| row.min_height <= screen.height);
        let (mut shares, mut rows): (Vec<u16>, Vec<Vec<Pane>>) = shown
            .iter()
            .map(|row| (row.share, row.panes.to_vec()))
            .unzip();
        if waiting.iter().any(|row| row.panes.contains(&shared)) {
            let last = rows.len() - 1;
            (rows[last], shares[last]) = (vec![shared], shares[last].max(shares[0]));
        }
        let areas = Layout::vertical(shares.into_iter().map(Constraint::Fill)).split(plots);
        for (panes, area) in rows.into_iter().zip(areas.iter()) {
            let cells = Layout::horizontal(vec![Constraint::Fill(1); panes.len()]).split(*area);
            placed.extend(panes.into_iter().zip(cells.iter().copied()));
        }
        placed.retain(|(_, area)| !area.is_empty());
        placed
    }
}

/// The header, the body, the lines that explain and the line of keys.
pub fn strips(screen: Rect) -> [Rect; 4] {
    // The pages' names need a line of their own on a narrow screen, and a sentence often needs two.
    let header = 1 + u16::from(screen.width < ROOMY.0 && screen.height >= 24);
    let explanation = 1 + u16::from(screen.width < 180 && screen.height >= 30);
    Layout::vertical([
        Constraint::Length(header),
        Constraint::Fill(1),
        Constraint::Length(explanation),
        Constraint::Length(1),
    ])
    .areas(screen)
}
