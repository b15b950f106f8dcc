//! Fits `lags` by two ridge regressions: the changes on rows centred within each song, then the songs' levels.

use std::sync::Arc;

use indexmap::IndexSet;

use super::bounds::MARGIN;
use super::lags::{Kind, Lags, unrated_squares};
use super::level::{Regression, Summary, best_step, ridge_at};
use super::moments::Products;
use super::{Bench, Centre, Column, Memo, Moments, Ridge, Scaling, Source, Structure};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::linalg::{Factor, add_scaled};
use crate::series::stats::{Paired, Span, finite, mean};
use crate::series::{FoldSet, Recording};

/// To choose the ridge, folds are joined into this many blocks and each block inside the training set is held out
/// in turn. Different training sets then ask for the same few fits.
const BLOCKS: usize = 5;
/// To a start term, an unrated row counts as this share of a row at which the term is 0. That keeps its size where
/// nobody rated within 1/(2√0.1) = 1.6 times what it explains where they did.
const UNRATED_WEIGHT: f64 = 0.1;

pub(super) struct LagsEstimator<'a> {
    bench: &'a Bench,
    form: Lags,
    sources: Vec<Source>,
    ridges: [Ridge; 2],
    /// The outputs themselves come first.
    columns: Vec<Column>,
    /// The column of each coefficient, for those that have one.
    column_of: Vec<Option<usize>>,
    /// By output: its regressors, and the first output that has the same ones.
    regressors: Vec<(Vec<usize>, usize)>,
    moments: Moments,
    /// By column and song: the mean over the music, and over the rows used.
    column_means: Vec<Arc<Vec<[f64; 2]>>>,
    /// By column and fold: a start term's sum of squares over the unrated rows.
    unrated: Vec<Vec<f64>>,
    sums: Memo<FoldSet, Arc<(Products, Vec<f64>)>>,
    /// By training set, ridge and first output of a kind.
    solutions: Memo<(FoldSet, u64, usize), Arc<Weights>>,
}

/// By output of one kind, then by column.
type Weights = Vec<Vec<f64>>;

pub(super) struct Estimate {
    pub theta: Vec<f64>,
    /// With each output's level at the training means, and the range of the impressions.
    pub scaling: Scaling,
    /// By output: the ridge of the changes, and that of the level.
    pub ridges: Vec<[f64; 2]>,
}

impl<'a> LagsEstimator<'a> {
    pub fn new(bench: &'a Bench, structure: &Structure, sources: &[Source], cancel: &Cancel) -> Result<Self> {
        let form = Lags::new(structure);
        let mut columns: IndexSet<Column> = (0..form.outputs).map(|output| Column::Output { output, lag: 0 }).collect();
        let column = |&(_, kind): &(usize, Kind)| match kind {
            Kind::Lagged { input, delay, tau } => {
                Some(Column::Lagged { source: sources[input], delay, tau: form.taus[tau].to_bits() })
            }
            Kind::Start { tau, level_of } => Some(Column::Decay { tau: form.taus[tau].to_bits(), level_of }),
            Kind::Carry | Kind::Impression { .. } => None,
        };
        let mut column_of = Vec::new();
        let mut own = vec![Vec::new(); form.outputs];
        for coefficient in &form.coefficients {
            let place = column(coefficient).map(|column| columns.insert_full(column).0);
            // A time constant that is listed twice has one column, which goes to the first.
            let place = place.filter(|place| !own[coefficient.0].contains(place));
            own[coefficient.0].extend(place);
            column_of.push(place);
        }
        let regressors =
            own.iter().map(|list| (list.clone(), own.iter().position(|other| other == list).unwrap_or(0))).collect();
        let columns: Vec<Column> = columns.into_iter().collect();
        let means = |&column: &Column| {
            let of_song = |song: &Arc<Recording>| {
                let mut values = vec![0.0; song.rows];
                column.write(&mut values, song, bench.data.rate, None);
                [mean(&values[..song.music_rows]), song.mean_of(&values)]
            };
            bench.column_means.get(column, || Arc::new(bench.data.songs.iter().map(of_song).collect()))
        };
        let unrated = |column: &Column| {
            let Column::Decay { tau, level_of } = *column else { return Vec::new() };
            let of_song = |song: &Recording| {
                let level = level_of.map_or(1.0, |output| song.mean_of(&song.outputs[output]));
                level * level * unrated_squares(f64::from_bits(tau), song, bench.data.rate)
            };
            (0..bench.folds.count()).map(|fold| bench.songs(FoldSet::only(fold)).map(of_song).sum()).collect()
        };
        Ok(Self {
            unrated: columns.iter().map(unrated).collect(),
            moments: Moments::new(bench, &columns, Centre::Song, 0, cancel)?,
            column_means: columns.iter().filter(|_| structure.centre == Centre::Global).map(means).collect(),
            ridges: [structure.ridge, structure.level_ridge],
            sources: sources.to_vec(),
            sums: Memo::default(),
            solutions: Memo::default(),
            bench,
            form,
            columns,
            column_of,
            regressors,
        })
    }

    /// The products over `training`, and what one unit of ridge adds to each column's own.
    fn sums(&self, training: FoldSet) -> Arc<(Products, Vec<f64>)> {
        self.sums.get(training, || {
            let products = self.moments.over(self.bench, training);
            let penalty = |column: &Column| match *column {
                Column::Lagged { source, .. } => {
                    products.rows as f64 * self.bench.input_size(source, training).sd().powi(2)
                }
                _ => 0.0,
            };
            let penalties = self.columns.iter().map(penalty).collect();
            Arc::new((products, penalties))
        })
    }

    /// The weight of every column in one output's changes.
    fn changes(&self, training: FoldSet, ridge: f64, output: usize) -> Vec<f64> {
        let (regressors, first) = &self.regressors[output];
        let solve = || {
            let (products, penalties) = &*self.sums(training);
            let songs = self.bench.folds.songs(training).count() as f64;
            let mut normal = products.upper(regressors);
            for (i, &column) in regressors.iter().enumerate() {
                normal[(i, i)] += if matches!(self.columns[column], Column::Decay { .. }) {
                    // Each song shows the start once, so its coefficients are shrunk while songs are few.
                    let unrated: f64 = training.iter().map(|fold| self.unrated[column][fold]).sum();
                    normal[(i, i)] / (songs * songs) + UNRATED_WEIGHT * unrated
                } else {
                    ridge * penalties[column]
                };
            }
            let factor = Factor::new(normal);
            let of_output = |output: usize| {
                let mut weights = vec![0.0; self.columns.len()];
                if self.regressors[output].1 == *first {
                    let solved =
                        factor.solve(&regressors.iter().map(|&column| products.at(column, output)).collect::<Vec<_>>());
                    regressors.iter().zip(solved).for_each(|(&column, weight)| weights[column] = weight);
                }
                weights
            };
            Arc::new((0..self.form.outputs).map(of_output).collect())
        };
        self.solutions.get((training, ridge.to_bits(), *first), solve)[output].clone()
    }

    fn choose_ridge(&self, training: FoldSet, output: usize, cancel: &Cancel) -> f64 {
        let all = self.bench.folds.all();
        let block = |block: usize| all.iter().filter(|fold| fold % BLOCKS == block).collect::<FoldSet>();
        let is_inside = |block: &FoldSet| block.count() > 0 && block.without(training).count() == 0;
        let mut blocks: Vec<FoldSet> = (0..BLOCKS).map(block).filter(is_inside).collect();
        if blocks.len() < 2 {
            blocks = training.iter().map(FoldSet::only).collect();
        }
        if blocks.len() < 2 {
            // One song cannot be held out from itself.
            return 0.01;
        }
        let inside: FoldSet = blocks.iter().flat_map(|block| block.iter()).collect();
        let error = |step: i32, block: FoldSet| {
            let mut weights = self.changes(inside.without(block), ridge_at(step), output);
            weights[output] = -1.0;
            block.iter().map(|fold| self.moments.of_fold(fold).quadratic_form(&weights)).sum::<f64>()
        };
        let total = |step: i32| blocks.iter().map(|&block| error(step, block)).sum();
        let best = ridge_at(best_step(|step| if cancel.check().is_ok() { total(step) } else { f64::NAN }));
        // The same penalty is spread over more rows once the held-out block is back.
        best * (inside.count() * (blocks.len() - 1)) as f64 / (blocks.len() * training.count()) as f64
    }

    /// `given` ridges, by output, take the place of the structure's.
    pub fn estimate(
        &self,
        training: FoldSet,
        scaling: &Scaling,
        given: Option<&[[f64; 2]]>,
        cancel: &Cancel,
    ) -> Result<Estimate> {
        let mut estimate = Estimate { theta: Vec::new(), scaling: scaling.clone(), ridges: Vec::new() };
        let summaries = self.summaries(training, scaling);
        let songs: Vec<usize> = self.bench.folds.songs(training).collect();
        for (bounds, summaries) in estimate.scaling.bounds.iter_mut().flat_map(|all| &mut all.inputs).zip(&summaries) {
            let impressions: Vec<f64> = songs.iter().map(|&song| summaries[song].impression).collect();
            // 0 stands for a song that lacks the input.
            bounds.impressions = Span::of(&impressions).widened(MARGIN).join(Span::about(0.0, 0.0));
        }
        let regressions: Memo<Vec<usize>, Arc<Regression>> = Memo::default();
        for output in 0..self.form.outputs {
            let ridges = given.map_or(self.ridges, |given| given[output].map(Ridge::Fixed));
            let ridge =
                if let Ridge::Fixed(weight) = ridges[0] { weight } else { self.choose_ridge(training, output, cancel) };
            cancel.check()?;
            let weights = self.changes(training, ridge, output);
            let own = || self.form.coefficients.iter().zip(&self.column_of).filter(|((to, _), _)| *to == output);
            let is_change = |kind: &Kind| matches!(kind, Kind::Lagged { .. } | Kind::Start { .. });
            estimate.theta.extend(
                own().filter(|((_, kind), _)| is_change(kind)).map(|(_, column)| column.map_or(0.0, |c| weights[c])),
            );
            if self.column_means.is_empty() {
                estimate.ridges.push([ridge, f64::NAN]);
                continue;
            }

            // A level is the mean over the whole music, so the changes account for any part that was not rated.
            let mut levels: Vec<f64> =
                self.bench.songs(training).map(|song| song.mean_of(&song.outputs[output])).collect();
            let mut settled = vec![0.0; songs.len()];
            for (&(_, kind), column) in own().filter_map(|(coefficient, column)| Some((coefficient, (*column)?))) {
                for (place, &song) in songs.iter().enumerate() {
                    let [over_music, over_used] = self.column_means[column][song];
                    levels[place] += weights[column] * (over_music - over_used);
                    if let Kind::Lagged { input, .. } = kind {
                        settled[place] += weights[column] * (over_music + summaries[input][song].offset);
                    }
                }
            }
            let carry = carry(&settled, &levels);
            add_scaled(&mut levels, -carry, &settled);
            let inputs: Vec<usize> = own()
                .filter_map(|((_, kind), _)| if let Kind::Impression { input } = kind { Some(*input) } else { None })
                .collect();
            let impressions = |&input: &usize| songs.iter().map(|&song| summaries[input][song].impression).collect();
            let regression =
                regressions.get(inputs.clone(), || Arc::new(Regression::new(inputs.iter().map(impressions).collect())));
            let (intercept, weights, level_ridge) = regression.solve(&levels, ridges[1]);
            estimate.theta.extend([carry].into_iter().chain(weights));
            estimate.scaling.output_means[output] = intercept;
            estimate.ridges.push([ridge, level_ridge]);
        }
        Ok(estimate)
    }

    /// By input and song.
    fn summaries(&self, training: FoldSet, scaling: &Scaling) -> Vec<Arc<Vec<Summary>>> {
        let data = &self.bench.data;
        self.bench.summaries.bound(10_000_000 / data.songs.len());
        let of_input = |(input, &source): (usize, &Source)| {
            let summary = |song: &Arc<_>| Summary::of(&source.of(song, data.rate), song, scaling, input);
            self.bench.summaries.get((source, training), || Arc::new(data.songs.iter().map(summary).collect()))
        };
        self.sources.iter().enumerate().filter(|_| !self.column_means.is_empty()).map(of_input).collect()
    }
}

/// How much of the settled response shows in the songs' levels, from 0 to 1. It takes over from the impressions only
/// where the levels really are the changes writ large: not at all below an r² of 0.6, and fully from 0.9.
fn carry(settled: &[f64], levels: &[f64]) -> f64 {
    let pairs = Paired::of_slices(settled, levels);
    let trust = pairs.r().map_or(0.0, |r| ((r * r - 0.6) / 0.3).clamp(0.0, 1.0));
    finite(trust * pairs.xy / pairs.xx).unwrap_or(0.0).clamp(0.0, 1.0)
}
