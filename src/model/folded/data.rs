//! The songs in their folds, and the size of each signal there.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::model::inputs::Source;
use crate::model::signals::ROUNDING;
use crate::series::linalg::sum_of;
use crate::series::stats::Span;
use crate::series::{Dataset, FoldSet, Folds, MEGABYTE, Memo, Recording, in_blocks};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Signal {
    Input(Source),
    Output(usize),
}

/// Of a signal over the rows used in some songs.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Statistics {
    rows: f64,
    pub mean: f64,
    /// Σ (x − mean)².
    squares: f64,
    /// The same about each song's own mean, and its degrees of freedom.
    within: (f64, f64),
    pub span: Span,
    /// The widest range within one song.
    pub swing: f64,
}

impl Statistics {
    fn of(column: &[f64], song: &Recording) -> Self {
        if column.is_empty() {
            return Self::default();
        }
        let (mean, span) = (song.mean_of(column), song.span_of(column));
        let squares = song
            .segments
            .iter()
            .map(|rows| sum_of(&column[rows.clone()], |x| (x - mean) * (x - mean)))
            .sum();
        Self {
            rows: song.rows_used() as f64,
            mean,
            squares,
            within: (squares, song.rows_used() as f64 - 1.0),
            span,
            swing: span.width(),
        }
    }

    fn join(self, other: Self) -> Self {
        if other.rows == 0.0 {
            return self;
        }
        let rows = self.rows + other.rows;
        let (share, apart) = (other.rows / rows, other.mean - self.mean);
        Self {
            rows,
            mean: self.mean + share * apart,
            squares: self.squares + other.squares + self.rows * share * apart * apart,
            within: (
                self.within.0 + other.within.0,
                self.within.1 + other.within.1,
            ),
            span: self.span.join(other.span),
            swing: self.swing.max(other.swing),
        }
    }

    /// 0 for a signal that is constant but for rounding.
    pub fn sd(self) -> f64 {
        let sd = (self.squares / self.rows).sqrt();
        if sd > ROUNDING * self.mean.abs() {
            sd
        } else {
            0.0
        }
    }
}

pub struct FoldedData {
    pub data: Arc<Dataset>,
    pub folds: Folds,
    blocks: OnceLock<Option<Arc<Self>>>,
    /// By fold.
    statistics: Memo<Signal, Arc<[Statistics]>>,
    /// One of each type, so that a family can keep its own.
    caches: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl fmt::Debug for FoldedData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folds.fmt(f)
    }
}

impl FoldedData {
    pub fn new(data: Dataset) -> Arc<Self> {
        let statistics = Memo::new(16 * MEGABYTE, |by_fold: &Arc<[Statistics]>| {
            size_of_val(&**by_fold)
        });
        Arc::new(Self {
            folds: Folds::deal(&data),
            data: data.into(),
            statistics,
            blocks: OnceLock::new(),
            caches: Mutex::default(),
        })
    }

    /// The same data in blocks of time, if its songs are too few to hold out.
    pub fn blocks(&self) -> Option<&Self> {
        self.blocks
            .get_or_init(|| in_blocks(&self.data).map(Self::new))
            .as_deref()
    }

    /// What scores are cross-validated on.
    pub fn validation(&self) -> &Self {
        self.blocks().unwrap_or(self)
    }

    pub fn songs(&self, set: FoldSet) -> impl Iterator<Item = &Arc<Recording>> + Clone {
        self.folds.songs(set).map(|song| &self.data.songs[song])
    }

    /// The standard deviation of an input within songs, as effects are given in.
    pub fn within_sd(&self, source: Source) -> f64 {
        let (squares, freedom) = self
            .statistics(Signal::Input(source), self.folds.all())
            .within;
        (squares / freedom.max(1.0)).sqrt()
    }

    pub(super) fn statistics(&self, signal: Signal, set: FoldSet) -> Statistics {
        let of_song = |song: &Arc<Recording>| match signal {
            Signal::Input(source) => Statistics::of(&source.of(&song.music, self.data.rate), song),
            Signal::Output(output) => Statistics::of(&song.outputs[output], song),
        };
        let of_fold = |fold| {
            self.songs(FoldSet::only(fold))
                .map(of_song)
                .fold(Statistics::default(), Statistics::join)
        };
        let by_fold = self
            .statistics
            .get(signal, || (0..self.folds.count()).map(of_fold).collect());
        set.iter()
            .map(|fold| by_fold[fold])
            .fold(Statistics::default(), Statistics::join)
    }

    pub(super) fn cache<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = caches
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()));
        Arc::clone(cache)
            .downcast()
            .expect("a cache is filed under its own type")
    }
}
