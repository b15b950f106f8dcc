//! The two views of the data that an estimator gets.

use std::any::Any;
use std::sync::Arc;

use super::columns::Column;
use super::data::{FoldedData, Signal, Statistics};
use super::gram::Gram;
use super::products;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::bounds::{Bounds, InputBounds, MARGIN, OutputBounds, Scaling};
use crate::model::inputs::{Centre, Source};
use crate::series::linalg::add_scaled;
use crate::series::stats::Span;
use crate::series::{FoldSet, Recording};

/// A new curve passes the most extreme of n others with a chance of 2/(n + 1), and then only for some of its rows.
/// From this many curves on, that is too rare to matter to a 98% band.
const CURVES_THAT_SHOW_THE_SCALE: usize = 50;
/// A column that centring leaves less than this share of its squares is constant: what remains is rounding.
const CONSTANT: f64 = 1e-12;

/// Computes things for all folds, which only a [`Training`] can read.
#[derive(Clone, Copy)]
pub struct Preparation<'a>(&'a FoldedData);

/// Some of the folds. It can be narrowed but never widened, so what is learnt from it is blind to the others.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    folded: &'a FoldedData,
    folds: FoldSet,
}

/// One value for every song.
#[derive(Debug, Clone)]
pub struct BySong<T>(Arc<[T]>);

/// Some sums over each fold's songs.
#[derive(Debug, Clone)]
pub struct FoldedSums(Arc<[Vec<f64>]>);

/// The Gram matrix of some columns in each fold. A training set's is their sum, and a structure's is a sub-matrix.
#[derive(Debug)]
pub struct FoldedGram {
    columns: Vec<Column>,
    /// Under global centring, the place of each requested column's [`Column::Presence`].
    presences: Vec<usize>,
    by_fold: Vec<Gram>,
}

impl FoldedData {
    pub fn preparation(&self) -> Preparation<'_> {
        Preparation(self)
    }

    pub fn all(&self) -> Training<'_> {
        Training {
            folded: self,
            folds: self.folds.all(),
        }
    }
}

impl<'a> Preparation<'a> {
    pub fn outputs(self) -> &'a [String] {
        &self.0.data.outputs
    }

    /// How many rated rows have `lag` rows before them.
    pub fn rows_after(self, lag: usize) -> usize {
        self.0.data.rows_after(lag)
    }

    pub fn folds(self) -> FoldSet {
        self.0.folds.all()
    }

    /// The one value of this type that all fits to these data share.
    pub fn cache<T: Any + Default + Send + Sync>(self) -> Arc<T> {
        self.0.cache()
    }

    pub fn by_song<T>(self, measure: impl Fn(&Recording) -> T) -> BySong<T> {
        BySong(self.0.data.songs.iter().map(|song| measure(song)).collect())
    }

    /// `add` adds one song's part to `count` sums.
    pub fn sums(self, count: usize, mut add: impl FnMut(&Recording, &mut [f64])) -> FoldedSums {
        let of_fold = |fold: usize| {
            let mut sums = vec![0.0; count];
            self.0
                .songs(FoldSet::only(fold))
                .for_each(|song| add(song, &mut sums));
            sums
        };
        FoldedSums(self.folds().iter().map(of_fold).collect())
    }

    /// Over the rows that have `skip` rows before them in their segment. The columns must differ from each other.
    pub fn gram(
        self,
        columns: &[Column],
        centre: Centre,
        skip: usize,
        cancel: &Cancel,
    ) -> Result<FoldedGram> {
        let (mut all, mut presences) = (columns.to_vec(), Vec::new());
        let is_lacked = |input: usize| {
            self.0
                .data
                .songs
                .iter()
                .any(|song| song.music.inputs[input].is_empty())
        };
        for column in columns.iter().filter(|_| centre == Centre::Global) {
            let presence = match *column {
                Column::Input { source, .. } if is_lacked(source.input) => {
                    Column::Presence(Some(source.input))
                }
                _ => Column::Presence(None),
            };
            presences.push(
                all.iter()
                    .rposition(|column| *column == presence)
                    .unwrap_or_else(|| {
                        all.push(presence);
                        all.len() - 1
                    }),
            );
        }
        Ok(FoldedGram {
            by_fold: products::by_fold(self.0, &all, centre, skip, cancel)?,
            columns: all,
            presences,
        })
    }
}

impl<'a> Training<'a> {
    pub fn folds(self) -> FoldSet {
        self.folds
    }

    pub fn without(self, folds: FoldSet) -> Self {
        Self {
            folds: self.folds.without(folds),
            ..self
        }
    }

    pub fn within(self, folds: FoldSet) -> Self {
        Self {
            folds: self.folds.within(folds),
            ..self
        }
    }

    /// For work that depends on what this set has shown. Its results too can be read only through a [`Training`].
    pub fn preparation(self) -> Preparation<'a> {
        self.folded.preparation()
    }

    pub fn is_everything(self) -> bool {
        self.folds == self.folded.folds.all()
    }

    pub fn rate(self) -> f64 {
        self.folded.data.rate
    }

    pub fn songs(self) -> impl Iterator<Item = &'a Arc<Recording>> + Clone {
        self.folded.songs(self.folds)
    }

    pub fn input_sd(self, source: Source) -> f64 {
        self.statistics(Signal::Input(source)).sd()
    }

    pub fn output_mean(self, output: usize) -> f64 {
        self.statistics(Signal::Output(output)).mean
    }

    fn statistics(self, signal: Signal) -> Statistics {
        self.folded.statistics(signal, self.folds)
    }

    pub fn scaling(self, sources: &[Source], centre: Centre) -> Scaling {
        let inputs: Vec<Statistics> = sources
            .iter()
            .map(|&source| self.statistics(Signal::Input(source)))
            .collect();
        let outputs = 0..self.folded.data.outputs.len();
        let input_bounds = |input: &Statistics| InputBounds {
            values: input.span.widened(MARGIN),
            swing: input.swing,
            impressions: Span::about(0.0, 1.0),
        };
        Scaling {
            input_means: inputs.iter().map(|input| input.mean).collect(),
            input_sds: inputs.iter().map(|input| input.sd()).collect(),
            output_means: outputs
                .clone()
                .map(|output| self.output_mean(output))
                .collect(),
            bounds: Some(Bounds {
                inputs: inputs.iter().map(input_bounds).collect(),
                outputs: outputs
                    .map(|output| self.output_bounds(output, centre))
                    .collect(),
            }),
        }
    }

    /// The declared scale, unless this output is plainly on another; or else the range that the training songs'
    /// raters used, which lies inside whatever their scale was.
    fn output_bounds(self, output: usize, centre: Centre) -> OutputBounds {
        let consensus = self.statistics(Signal::Output(output));
        let declared = self
            .folded
            .data
            .scale
            .filter(|scale| scale.widened(MARGIN).contains(consensus.span));
        let (mut used, mut curves) = (consensus.span, 0);
        for song in self.songs() {
            used = used.join(song.ranges_rated.get(output).copied().unwrap_or_default());
            curves += song.raters.max(1);
        }
        let is_closed = declared.is_some() || curves >= CURVES_THAT_SHOW_THE_SCALE;
        let scale = declared.unwrap_or(used);
        let scale = match centre {
            Centre::Global => scale,
            Centre::Song if is_closed => Span::about(0.0, scale.width() / 2.0),
            Centre::Song => Span::about(0.0, consensus.swing),
        };
        OutputBounds { scale, is_closed }
    }
}

impl<T> BySong<T> {
    /// In the order of [`Training::songs`].
    pub fn of<'a>(&'a self, training: Training<'a>) -> impl Iterator<Item = &'a T> {
        training
            .folded
            .folds
            .songs(training.folds)
            .map(|song| &self.0[song])
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl FoldedSums {
    pub fn of(&self, training: Training, index: usize) -> f64 {
        training.folds.iter().map(|fold| self.0[fold][index]).sum()
    }

    pub fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|sums| size_of_val(sums) + size_of_val(&**sums))
            .sum()
    }
}

impl FoldedGram {
    /// Σ (Σ w·column)² over the training rows, for columns that are centred by song.
    pub fn squares(&self, training: Training, weights: &[f64]) -> f64 {
        training
            .folds
            .iter()
            .map(|fold| self.by_fold[fold].quadratic_form(weights))
            .sum()
    }

    /// The Gram matrix of the training rows, centred on their own means.
    ///
    /// The folds are added up, not taken from a total, so that no rounding carries a trace of the others.
    pub fn of(&self, training: Training) -> Gram {
        let mut total = Gram {
            packed: vec![0.0; self.by_fold[0].packed.len()],
            rows: 0,
        };
        for fold in training.folds.iter().map(|fold| &self.by_fold[fold]) {
            add_scaled(&mut total.packed, 1.0, &fold.packed);
            total.rows += fold.rows;
        }
        if self.presences.is_empty() {
            return total;
        }
        let shift = |&column: &Column| match column {
            Column::Input { source, .. } => {
                training.statistics(Signal::Input(source)).mean
                    - products::reference(training.folded, column)
            }
            Column::Output { output, .. } => training.output_mean(output),
            _ => 0.0,
        };
        let (shifts, presence): (Vec<f64>, _) =
            (self.columns.iter().map(shift).collect(), &self.presences);
        let centred = |a: usize, b: usize| {
            total.at(a, b)
                - shifts[a] * total.at(presence[a], b)
                - shifts[b] * total.at(a, presence[b])
                + shifts[a] * shifts[b] * total.at(presence[a], presence[b])
        };
        let varies: Vec<bool> = (0..presence.len())
            .map(|a| centred(a, a) > CONSTANT * total.at(a, a))
            .collect();
        let pairs = (0..presence.len()).flat_map(|b| (0..=b).map(move |a| (a, b)));
        let packed = pairs
            .map(|(a, b)| {
                if varies[a] && varies[b] {
                    centred(a, b)
                } else {
                    0.0
                }
            })
            .collect();
        Gram {
            packed,
            rows: total.rows,
        }
    }
}
