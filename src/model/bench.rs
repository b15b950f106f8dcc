//! A data set with its folds, and everything about it that one fit can leave for the next.

use std::borrow::Cow;
use std::sync::Arc;

use super::bounds::{Bounds, InputBounds, MARGIN, OutputBounds};
use super::moments::KnownProducts;
use super::{Centre, Column, Memo, Scaling, Structure, Transform, level};
use crate::error::{Error, Result, unknown};
use crate::series::linalg::sum_of;
use crate::series::stats::Span;
use crate::series::{Dataset, FoldSet, Folds, Recording};

/// A new curve passes the most extreme of n others with a chance of 2/(n + 1), and then only for some of its rows.
/// From this many curves on, that is too rare to matter to a 98% band.
const CURVES_THAT_SHOW_THE_SCALE: usize = 50;

/// One of the data set's inputs, as a model takes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Source {
    pub input: usize,
    pub transform: Transform,
}

impl Source {
    /// Empty if the song lacks the input.
    pub fn of(self, song: &Recording, rate: f64) -> Cow<'_, [f64]> {
        self.transform.apply(&song.inputs[self.input], rate)
    }

    /// The source of each of the structure's inputs among the columns `names`.
    pub fn resolve(structure: &Structure, names: &[String]) -> Result<Vec<Self>> {
        let source = |input: &super::Input| {
            let position = names.iter().position(|name| *name == input.name);
            let position = position.ok_or_else(|| Error::new(unknown("input", &input.name, names)))?;
            Ok(Self { input: position, transform: input.transform })
        };
        structure.inputs.iter().map(source).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Signal {
    Input(Source),
    Output(usize),
}

/// The size of a column over the rows used in some songs.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Size {
    pub rows: f64,
    pub mean: f64,
    /// Σ (x − mean)².
    pub squares: f64,
    span: Span,
    /// The widest range within one song.
    swing: f64,
}

impl Size {
    fn of(column: &[f64], song: &Recording) -> Self {
        if column.is_empty() {
            return Self::default();
        }
        let mean = song.mean_of(column);
        let squares = song.segments.iter().map(|rows| sum_of(&column[rows.clone()], |x| (x - mean) * (x - mean))).sum();
        let span = song.span_of(column);
        Self { rows: song.rows_used() as f64, mean, squares, span, swing: span.width() }
    }

    fn join(self, other: Self) -> Self {
        let rows = self.rows + other.rows;
        if other.rows == 0.0 {
            return self;
        }
        let (share, apart) = (other.rows / rows, other.mean - self.mean);
        Self {
            rows,
            mean: self.mean + share * apart,
            squares: self.squares + other.squares + self.rows * share * apart * apart,
            span: self.span.join(other.span),
            swing: self.swing.max(other.swing),
        }
    }

    /// 0 for a column that is constant but for rounding.
    pub fn sd(self) -> f64 {
        Some((self.squares / self.rows).sqrt()).filter(|sd| *sd > 1e-13 * self.mean.abs()).unwrap_or(0.0)
    }
}

#[derive(Debug)]
pub struct Bench {
    pub data: Arc<Dataset>,
    pub folds: Folds,
    /// By fold.
    sizes: Memo<Signal, Arc<Vec<Size>>>,
    pub(super) products: Memo<(Centre, usize), Arc<KnownProducts>>,
    /// By song, under the scaling of a set of training folds.
    pub(super) summaries: Memo<(Source, FoldSet), Arc<Vec<level::Summary>>>,
    /// By song, a column's mean over the music and over the rows used.
    pub(super) column_means: Memo<Column, Arc<Vec<[f64; 2]>>>,
}

impl Bench {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self {
            folds: Folds::deal(&data),
            data,
            sizes: Memo::default(),
            products: Memo::default(),
            summaries: Memo::default(),
            column_means: Memo::default(),
        }
    }

    pub fn songs(&self, set: FoldSet) -> impl Iterator<Item = &Recording> + Clone {
        self.folds.songs(set).map(|song| &*self.data.songs[song])
    }

    fn size(&self, key: Signal, set: FoldSet) -> Size {
        let of_song = |song: &Recording| match key {
            Signal::Input(source) => Size::of(&source.of(song, self.data.rate), song),
            Signal::Output(output) => Size::of(&song.outputs[output], song),
        };
        let of_fold = |fold| self.songs(FoldSet::only(fold)).map(of_song).fold(Size::default(), Size::join);
        let by_fold = self.sizes.get(key, || Arc::new((0..self.folds.count()).map(of_fold).collect()));
        set.iter().map(|fold| by_fold[fold]).fold(Size::default(), Size::join)
    }

    pub(super) fn input_size(&self, source: Source, set: FoldSet) -> Size {
        self.size(Signal::Input(source), set)
    }

    pub fn output_mean(&self, output: usize, set: FoldSet) -> f64 {
        self.size(Signal::Output(output), set).mean
    }

    pub(super) fn scaling(&self, sources: &[Source], centre: Centre, training: FoldSet) -> Scaling {
        let sizes: Vec<Size> = sources.iter().map(|&source| self.input_size(source, training)).collect();
        let outputs = 0..self.data.outputs.len();
        let input_bounds = |size: &Size| InputBounds {
            values: size.span.widened(MARGIN),
            swing: size.swing,
            impressions: Span::about(0.0, 1.0),
        };
        Scaling {
            input_means: sizes.iter().map(|size| size.mean).collect(),
            input_sds: sizes.iter().map(|size| size.sd()).collect(),
            output_means: outputs.clone().map(|output| self.output_mean(output, training)).collect(),
            bounds: Some(Bounds {
                inputs: sizes.iter().map(input_bounds).collect(),
                outputs: outputs.map(|output| self.output_bounds(output, centre, training)).collect(),
            }),
        }
    }

    /// The declared scale, unless this output is plainly on another; or else the range that the training songs'
    /// raters used, which lies inside whatever their scale was.
    fn output_bounds(&self, output: usize, centre: Centre, training: FoldSet) -> OutputBounds {
        let consensus = self.size(Signal::Output(output), training);
        let declared = self.data.scale.filter(|scale| scale.widened(MARGIN).contains(consensus.span));
        let (mut used, mut curves) = (consensus.span, 0);
        for song in self.songs(training) {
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
