//! The ridge regression of the changes, on rows that are centred within each song.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::form::{Kind, LagsModel};
use super::prior::{CHANGE_SONGS, usual_change_gain};
use super::ridge::{best_ridge, unusualness};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::folded::{BySong, Column, FoldedGram, Gram, Preparation, Training};
use crate::model::inputs::{Centre, Source};
use crate::model::keys::Number;
use crate::series::linalg::Cholesky;
use crate::series::{FoldSet, MEGABYTE, Memo, Recording};

/// To choose the ridge, folds are joined into this many blocks and each block inside the training set is held out
/// in turn. Different training sets then ask for the same few fits.
const BLOCKS: usize = 5;
/// One song cannot be held out from itself, so it gets this light ridge. A convention, not tuned.
const RIDGE_FOR_ONE_SONG: f64 = 0.01;
// The next four were tuned on draws of 2 to 40 songs from VGMIDI and DEAM.
/// The usual ridge, times the songs and over the lagged columns: for inputs by themselves, and beside a prior.
const USUAL_RIDGE: f64 = 0.08;
const USUAL_RIDGE_BESIDE_PRIOR: f64 = 0.55;
/// How many independent errors a held-out song counts as, against what is usual.
const ERRORS_PER_SONG: f64 = 5.0;
/// Each song shows the start once, so its coefficients are shrunk as if this many more had shown none.
const START_SONGS: f64 = 10.0;
/// To a start term, an unrated row counts as this share of a row at which the term is 0. That keeps its size where
/// nobody rated within 1/(2√0.1) = 1.6 times what it explains where they did.
const UNRATED_WEIGHT: f64 = 0.1;

/// By output, then by column.
type Weights = Vec<Vec<f64>>;

/// The normal equations of one training set.
struct Normal {
    gram: Gram,
    /// By column: what is added to its diagonal whatever the ridge, and what one unit of ridge adds.
    fixed_penalties: Vec<f64>,
    unit_penalties: Vec<f64>,
    songs: f64,
}

pub(super) struct Changes {
    /// The outputs themselves come first.
    pub columns: Vec<Column>,
    /// By output, the column of each coefficient of the changes. A time constant that is listed twice has one column,
    /// which goes to the first.
    pub column_of: Vec<Vec<Option<usize>>>,
    /// By output: the prior's curve of the same thing, and that curve's column.
    pub own_curves: Vec<Option<usize>>,
    curve_columns: Vec<usize>,
    /// By column: a start term's sum of squares over the unrated rows.
    unrated: Vec<Option<BySong<f64>>>,
    gram: FoldedGram,
    blocks: Vec<FoldSet>,
    normals: Memo<FoldSet, Arc<Normal>>,
    /// By training set, ridge and the first of the outputs that have the same columns.
    solutions: Memo<(FoldSet, Number, usize), Arc<Weights>>,
}

/// Σ exp(−t/τ)² over the rows that are not used.
fn unrated_squares(tau: f64, song: &Recording, rate: f64) -> f64 {
    let from = |row: usize| {
        (-2.0 * song.music.time(row + 1, rate) / tau).exp() / -(-2.0 / (tau * rate)).exp_m1()
    };
    let starts = [0]
        .into_iter()
        .chain(song.segments.iter().map(|segment| segment.end));
    let ends = song
        .segments
        .iter()
        .map(|segment| segment.start)
        .chain([song.music.rows]);
    starts
        .zip(ends)
        .filter(|(start, end)| start < end)
        .map(|(start, end)| from(start) - from(end))
        .sum()
}

impl Changes {
    /// An input that is not `kept` gets no columns.
    pub fn new(
        form: &LagsModel,
        sources: &[Source],
        kept: &[bool],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut columns: IndexSet<Column> = (0..form.kinds.len())
            .map(|output| Column::Output { output, lag: 0 })
            .collect();
        let mut column_of = vec![Vec::new(); form.kinds.len()];
        for (kinds, own) in form.kinds.iter().zip(&mut column_of) {
            let mut taken = HashSet::new();
            for &kind in kinds {
                let column = match kind {
                    Kind::Lagged { input, .. } if !kept[input] => {
                        own.push(None);
                        continue;
                    }
                    Kind::Lagged { input, delay, tau } => Column::Smoothed {
                        source: sources[input],
                        delay,
                        tau: form.taus[tau],
                    },
                    Kind::Start { tau, level_of } => Column::Decay {
                        tau: form.taus[tau],
                        level_of,
                    },
                    Kind::PriorChange { input } => Column::Input {
                        source: sources[input],
                        lag: 0,
                    },
                    Kind::Carry | Kind::PriorLevel { .. } | Kind::Impression { .. } => break,
                };
                let place = columns.insert_full(column).0;
                own.push(taken.insert(place).then_some(place));
            }
        }
        let columns: Vec<Column> = columns.into_iter().collect();
        let unrated = |column: &Column| {
            let Column::Decay { tau, level_of } = *column else {
                return None;
            };
            Some(data.by_song(|song| {
                let level = level_of.map_or(1.0, |output| song.mean_of(&song.outputs[output]));
                level * level * unrated_squares(*tau, song, form.rate)
            }))
        };
        let block = |block: usize| {
            data.folds()
                .iter()
                .filter(|fold| fold % BLOCKS == block)
                .collect()
        };
        let is_curve = |&column: &usize| matches!(columns[column], Column::Input { .. });
        Ok(Self {
            own_curves: data
                .outputs()
                .iter()
                .map(|output| form.prior.as_ref()?.curve_of(output))
                .collect(),
            curve_columns: (0..columns.len()).filter(is_curve).collect(),
            gram: data.gram(&columns, Centre::Song, 0, cancel)?,
            unrated: columns.iter().map(unrated).collect(),
            blocks: (0..BLOCKS.min(data.folds().count())).map(block).collect(),
            normals: Memo::new(64 * MEGABYTE, |normal| normal.gram.bytes()),
            solutions: Memo::new(16 * MEGABYTE, |weights| {
                weights.iter().map(|own| size_of_val(&**own)).sum()
            }),
            columns,
            column_of,
        })
    }

    fn normal(&self, training: Training) -> Normal {
        let (gram, songs) = (self.gram.of(training), training.songs().count() as f64);
        let fixed_penalty = |(column, unrated): (usize, &Option<BySong<f64>>)| match unrated {
            Some(unrated) => {
                gram.at(column, column) / (songs * songs)
                    + UNRATED_WEIGHT * unrated.of(training).sum::<f64>()
            }
            None => 0.0,
        };
        let unit_penalty = |column: &Column| match *column {
            Column::Smoothed { source, .. } => gram.rows as f64 * training.input_sd(source).powi(2),
            _ => 0.0,
        };
        Normal {
            fixed_penalties: self.unrated.iter().enumerate().map(fixed_penalty).collect(),
            unit_penalties: self.columns.iter().map(unit_penalty).collect(),
            gram,
            songs,
        }
    }

    /// What is added to a column's diagonal. Where the ridge is light the songs are clear, so the start and the prior's
    /// gains are let go too.
    fn penalty(&self, normal: &Normal, column: usize, ridge: f64) -> f64 {
        let pseudo_songs = match self.columns[column] {
            Column::Decay { .. } => START_SONGS,
            Column::Input { .. } => CHANGE_SONGS,
            _ => 0.0,
        };
        normal.fixed_penalties[column]
            + ridge * normal.unit_penalties[column]
            + pseudo_songs * ridge.min(1.0 / normal.songs) * normal.gram.at(column, column)
    }

    /// What a column's weight is shrunk toward: 0, but for the prior's curve of this very output.
    fn usual_weight(&self, normal: &Normal, column: usize, output: usize) -> f64 {
        let is_own =
            self.own_curves[output].is_some_and(|curve| self.curve_columns[curve] == column);
        if !is_own {
            return 0.0;
        }
        let Normal { gram, songs, .. } = normal;
        usual_change_gain(
            gram.at(column, column),
            gram.at(output, output),
            gram.at(column, output),
            *songs,
        )
    }

    /// The weight of every column in one output's changes.
    pub fn solve(&self, training: Training, ridge: f64, output: usize) -> Vec<f64> {
        let own = &self.column_of[output];
        let first = self
            .column_of
            .iter()
            .position(|other| other == own)
            .unwrap_or(output);
        let solve_alike = || {
            let normal = self
                .normals
                .get(training.folds(), || self.normal(training).into());
            let regressors: Vec<usize> = own.iter().flatten().copied().collect();
            let mut penalised = normal.gram.upper(&regressors);
            for (i, &column) in regressors.iter().enumerate() {
                penalised[(i, i)] += self.penalty(&normal, column, ridge);
            }
            let factor = Cholesky::new(penalised);
            let mut weights = vec![vec![0.0; self.columns.len()]; self.column_of.len()];
            for output in (first..weights.len()).filter(|&output| self.column_of[output] == *own) {
                let right: Vec<f64> = regressors
                    .iter()
                    .map(|&column| {
                        normal.gram.at(column, output)
                            + self.penalty(&normal, column, ridge)
                                * self.usual_weight(&normal, column, output)
                    })
                    .collect();
                for (&column, weight) in regressors.iter().zip(factor.solve(&right)) {
                    weights[output][column] = weight;
                }
            }
            Arc::new(weights)
        };
        self.solutions
            .get((training.folds(), ridge.into(), first), solve_alike)[output]
            .clone()
    }

    /// By cross-validation inside the training set, which few songs leave near what is usual.
    pub fn choose_ridge(&self, training: Training, output: usize, cancel: &Cancel) -> f64 {
        let folds = training.folds();
        let mut blocks: Vec<FoldSet> = self
            .blocks
            .iter()
            .copied()
            .filter(|block| block.within(folds) == *block)
            .collect();
        if blocks.len() < 2 {
            blocks = folds.iter().map(FoldSet::only).collect();
        }
        let songs = training.songs().count() as f64;
        let is_lagged = |column: &&usize| matches!(self.columns[**column], Column::Smoothed { .. });
        let lagged = self.column_of[output]
            .iter()
            .flatten()
            .filter(is_lagged)
            .count()
            .max(2);
        let has_prior = !self.curve_columns.is_empty();
        let usual = lagged as f64 / songs
            * if has_prior {
                USUAL_RIDGE_BESIDE_PRIOR
            } else {
                USUAL_RIDGE
            };
        if blocks.len() < 2 {
            return if has_prior { usual } else { RIDGE_FOR_ONE_SONG };
        }
        let inside = training.within(blocks.iter().flat_map(|block| block.iter()).collect());
        let held_out_squares = |ridge: f64, block: FoldSet| {
            let mut weights = self.solve(inside.without(block), ridge, output);
            weights[output] = -1.0;
            self.gram.squares(inside.within(block), &weights)
        };
        let best = best_ridge(|ridge| match cancel.check() {
            Ok(()) => {
                let squares: f64 = blocks
                    .iter()
                    .map(|&block| held_out_squares(ridge, block))
                    .sum();
                ERRORS_PER_SONG * songs * squares.max(f64::MIN_POSITIVE).ln()
                    + unusualness(ridge, usual)
            }
            Err(_) => f64::NAN,
        });
        // The same penalty is spread over more rows once the held-out block is back.
        best * (inside.folds().count() * (blocks.len() - 1)) as f64
            / (blocks.len() * folds.count()) as f64
    }
}
