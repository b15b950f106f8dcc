//! Cross-products of lagged columns, per fold. A training set is a sum of folds, and a structure is a
//! sub-matrix, so an edit needs only the products that no earlier fit has left behind.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use rayon::prelude::*;

use super::bounds::limit_unrated;
use super::signals::subtract;
use super::{Bench, Centre, Source, lags};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::series::linalg::{Matrix, add_products, add_scaled};
use crate::series::stats::mean;
use crate::series::{FoldSet, Recording};

/// Rows that are multiplied at once; small enough for the processor's cache.
const CHUNK_ROWS: usize = 256;
/// Columns remembered before the oldest work is dropped, which bounds the memory at about 100 MB.
const MOST_REMEMBERED: usize = 1500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    Output {
        output: usize,
        lag: usize,
    },
    Input {
        source: Source,
        lag: usize,
    },
    /// 1 in every song, or in those that have this input.
    Presence(Option<usize>),
    /// The input's deviation from the song's mean, through a first-order lag. `tau` holds the bits of its seconds.
    Lagged {
        source: Source,
        delay: usize,
        tau: u64,
    },
    /// exp(−t/τ), alone or times the song's mean of an output.
    Decay {
        tau: u64,
        level_of: Option<usize>,
    },
}

impl Column {
    /// Writes the column for every row of the song, before any lag, and returns its lag.
    /// Inputs are centred on the song's mean, or on `reference` if there is one.
    pub(super) fn write(self, target: &mut [f64], song: &Recording, rate: f64, reference: Option<f64>) -> usize {
        match self {
            Self::Output { output, lag } => {
                subtract(
                    target,
                    &song.outputs[output],
                    reference.unwrap_or_else(|| song.mean_of(&song.outputs[output])),
                );
                return lag;
            }
            Self::Input { source, .. } | Self::Lagged { source, .. } if song.inputs[source.input].is_empty() => {
                target.fill(0.0)
            }
            Self::Input { source, lag } => {
                let values = source.of(song, rate);
                subtract(target, &values, reference.unwrap_or_else(|| song.mean_of(&values)));
                return lag;
            }
            Self::Presence(input) => target.fill(f64::from(input.is_none_or(|input| !song.inputs[input].is_empty()))),
            Self::Lagged { source, delay, tau } => {
                let values = limit_unrated(source.of(song, rate), song);
                let (before, after) = target.split_at_mut(delay.min(song.rows));
                before.fill(0.0);
                subtract(after, &values, mean(&values[..song.music_rows]));
                lags::smooth(after, lags::pole(f64::from_bits(tau), rate));
            }
            Self::Decay { tau, level_of } => {
                target.fill(0.0);
                lags::add_decay(
                    target,
                    level_of.map_or(1.0, |o| song.mean_of(&song.outputs[o])),
                    f64::from_bits(tau),
                    song,
                    rate,
                );
            }
        }
        0
    }
}

/// Products that have been computed: for column i, a run of i + 1 values per fold, with NaN where unknown.
#[derive(Debug, Default)]
pub(super) struct KnownProducts(RwLock<(ColumnNumbers, Vec<Vec<f64>>)>);

type ColumnNumbers = HashMap<Column, usize>;

fn known_place(a: usize, b: usize, fold: usize) -> (usize, usize) {
    (a.max(b), fold * (a.max(b) + 1) + a.min(b))
}

fn packed_place(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// A symmetric matrix, kept as one triangle.
#[derive(Debug, Clone)]
pub struct Products {
    packed: Vec<f64>,
    pub rows: usize,
}

impl Products {
    pub fn at(&self, a: usize, b: usize) -> f64 {
        self.packed[packed_place(a, b)]
    }

    pub fn select(&self, columns: &[usize]) -> Matrix {
        let mut selected = self.upper(columns);
        selected.fill_lower_triangle_with_upper_triangle();
        selected
    }

    /// Only the upper triangle, which is all that a factorisation reads.
    pub fn upper(&self, columns: &[usize]) -> Matrix {
        let mut values = Vec::with_capacity(columns.len().pow(2));
        for (j, &b) in columns.iter().enumerate() {
            values.extend(columns[..=j].iter().map(|&a| self.at(a, b)));
            values.resize((j + 1) * columns.len(), 0.0);
        }
        Matrix::from_vec(columns.len(), columns.len(), values)
    }

    /// wᵀ P w, for a weight on every column.
    pub fn quadratic_form(&self, weights: &[f64]) -> f64 {
        let of_column = |j: usize| {
            let above = &self.packed[packed_place(0, j)..][..=j];
            weights[j] * (2.0 * crate::series::linalg::dot(above, weights) - weights[j] * above[j])
        };
        (0..weights.len()).filter(|&j| weights[j] != 0.0).map(of_column).sum()
    }
}

/// The products of some columns in each fold.
#[derive(Debug)]
pub struct Moments {
    columns: Vec<Column>,
    /// Under global centring, the place of each requested column's [`Column::Presence`].
    presences: Vec<usize>,
    by_fold: Vec<Products>,
}

impl Moments {
    /// Over the rows that have `skip` rows before them in their segment. The columns must differ from each other.
    pub fn new(bench: &Bench, columns: &[Column], centre: Centre, skip: usize, cancel: &Cancel) -> Result<Self> {
        let mut columns = columns.to_vec();
        let mut presences = Vec::new();
        for index in 0..if centre == Centre::Global { columns.len() } else { 0 } {
            let is_lacked = |input: usize| bench.data.songs.iter().any(|song| song.inputs[input].is_empty());
            let presence = match columns[index] {
                Column::Input { source, .. } if is_lacked(source.input) => Column::Presence(Some(source.input)),
                _ => Column::Presence(None),
            };
            presences.push(columns.iter().rposition(|column| *column == presence).unwrap_or_else(|| {
                columns.push(presence);
                columns.len() - 1
            }));
        }
        bench.products.bound(24);
        let known = bench.products.get((centre, skip), Arc::default);
        let (mut by_fold, order, fresh) = known.look_up(&columns, bench.folds.count());
        if fresh < order.len() {
            let ordered: Vec<Column> = order.iter().map(|&index| columns[index]).collect();
            by_fold.par_iter_mut().enumerate().try_for_each(|(fold, packed)| {
                let products = multiply(bench, fold, &ordered, fresh, centre, skip, cancel)?;
                (fresh..order.len())
                    .for_each(|j| (0..=j).for_each(|i| packed[packed_place(order[i], order[j])] = products[(i, j)]));
                Ok(())
            })?;
            known.store(&columns, &by_fold, &order[fresh..]);
        }
        let rows = |fold| bench.songs(FoldSet::only(fold)).map(|song| song.rows_after(skip)).sum();
        let by_fold =
            by_fold.into_iter().enumerate().map(|(fold, packed)| Products { packed, rows: rows(fold) }).collect();
        Ok(Self { columns, presences, by_fold })
    }

    pub fn of_fold(&self, fold: usize) -> &Products {
        &self.by_fold[fold]
    }

    /// The products over `training`, centred on that set's own means.
    ///
    /// The folds are added up, not taken from a total, so that no rounding carries a trace of the others.
    pub fn over(&self, bench: &Bench, training: FoldSet) -> Products {
        let mut total = Products { packed: vec![0.0; self.by_fold[0].packed.len()], rows: 0 };
        for fold in training.iter().map(|fold| &self.by_fold[fold]) {
            add_scaled(&mut total.packed, 1.0, &fold.packed);
            total.rows += fold.rows;
        }
        if self.presences.is_empty() {
            return total;
        }
        let shift = |column: &Column| match *column {
            Column::Input { source, .. } => bench.input_size(source, training).mean - reference(bench, *column),
            Column::Output { output, .. } => bench.output_mean(output, training),
            _ => 0.0,
        };
        let (shifts, presence): (Vec<f64>, _) = (self.columns.iter().map(shift).collect(), &self.presences);
        let centred = |a: usize, b: usize| {
            total.at(a, b) - shifts[a] * total.at(presence[a], b) - shifts[b] * total.at(a, presence[b])
                + shifts[a] * shifts[b] * total.at(presence[a], presence[b])
        };
        // Where centring leaves only rounding, the column is constant in these folds.
        let varies: Vec<bool> = (0..presence.len()).map(|a| centred(a, a) > 1e-12 * total.at(a, a)).collect();
        let pairs = (0..presence.len()).flat_map(|b| (0..=b).map(move |a| (a, b)));
        Products {
            packed: pairs.map(|(a, b)| if varies[a] && varies[b] { centred(a, b) } else { 0.0 }).collect(),
            rows: total.rows,
        }
    }
}

/// What a column is measured from until a training set's mean takes its place. It only guards against cancellation.
fn reference(bench: &Bench, column: Column) -> f64 {
    match column {
        Column::Input { source, .. } => bench.input_size(source, bench.folds.all()).mean,
        _ => 0.0,
    }
}

/// One fold's products of the columns from `fresh` on with all columns.
fn multiply(
    bench: &Bench,
    fold: usize,
    columns: &[Column],
    fresh: usize,
    centre: Centre,
    skip: usize,
    cancel: &Cancel,
) -> Result<Matrix> {
    let references: Vec<Option<f64>> =
        columns.iter().map(|&column| (centre == Centre::Global).then(|| reference(bench, column))).collect();
    let mut products = Matrix::zeros(columns.len(), columns.len());
    let mut gathered: Vec<Vec<f64>> = vec![Vec::new(); columns.len()];
    let mut whole = Vec::new();
    let mut songs = bench.songs(FoldSet::only(fold)).peekable();
    while let Some(song) = songs.next() {
        whole.resize(song.rows, 0.0);
        for ((column, gathered), &reference) in columns.iter().zip(&mut gathered).zip(&references) {
            let lag = column.write(&mut whole, song, bench.data.rate, reference);
            let is_smooth = matches!(column, Column::Lagged { .. } | Column::Decay { .. });
            let offset = if is_smooth { song.mean_of(&whole) } else { 0.0 };
            for rows in song.segments_after(skip) {
                gathered.extend(whole[rows.start - lag..rows.end - lag].iter().map(|value| value - offset));
            }
        }
        let rows = gathered[0].len();
        if 2 * rows >= CHUNK_ROWS || songs.peek().is_none() {
            for start in (0..rows).step_by(CHUNK_ROWS) {
                cancel.check()?;
                let chunk: Vec<&[f64]> =
                    gathered.iter().map(|column| &column[start..rows.min(start + CHUNK_ROWS)]).collect();
                add_products(&mut products, &chunk, fresh);
            }
            gathered.iter_mut().for_each(Vec::clear);
        }
    }
    Ok(products)
}

impl KnownProducts {
    /// Each fold's products as far as they are known, an order of the columns that has those with
    /// unknown products last, and where in that order they begin.
    fn look_up(&self, columns: &[Column], folds: usize) -> (Vec<Vec<f64>>, Vec<usize>, usize) {
        let (index, values) = &*self.0.read().unwrap_or_else(PoisonError::into_inner);
        let places: Vec<Option<usize>> = columns.iter().map(|column| index.get(column).copied()).collect();
        let value = |a: usize, b: usize, fold| {
            places[a].zip(places[b]).map_or(f64::NAN, |(a, b)| {
                let (column, place) = known_place(a, b, fold);
                values[column][place]
            })
        };
        // Columns that were met earlier have more known products, so they get to stay.
        let mut by_age: Vec<usize> = (0..columns.len()).collect();
        by_age.sort_by_key(|&column| places[column].unwrap_or(usize::MAX));
        let (mut order, mut fresh) = (Vec::new(), Vec::new());
        for column in by_age {
            let is_known = order.iter().chain([&column]).all(|&other| !value(column, other, 0).is_nan());
            if is_known { order.push(column) } else { fresh.push(column) }
        }
        let of_fold = |fold| {
            let mut packed = Vec::with_capacity(packed_place(0, columns.len()));
            (0..columns.len()).for_each(|b| packed.extend((0..=b).map(|a| value(a, b, fold))));
            packed
        };
        let known = order.len();
        order.append(&mut fresh);
        ((0..folds).map(of_fold).collect(), order, known)
    }

    fn store(&self, columns: &[Column], by_fold: &[Vec<f64>], fresh: &[usize]) {
        let (index, values) = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        if index.len() > MOST_REMEMBERED {
            (*index, *values) = Default::default();
        }
        let mut place = |column: &Column| {
            *index.entry(*column).or_insert_with(|| {
                values.push(vec![f64::NAN; (values.len() + 1) * by_fold.len()]);
                values.len() - 1
            })
        };
        let places: Vec<usize> = columns.iter().map(&mut place).collect();
        for (fold, packed) in by_fold.iter().enumerate() {
            for (&b, a) in fresh.iter().flat_map(|b| (0..columns.len()).map(move |a| (b, a))) {
                let (column, place) = known_place(places[a], places[b], fold);
                values[column][place] = packed[packed_place(a, b)];
            }
        }
    }
}
