//! Multiplies columns fold by fold, and remembers the products, so that an edit needs only those that no earlier fit
//! has left behind.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use rayon::prelude::*;

use super::columns::Column;
use super::data::{FoldedData, Signal};
use super::gram::{Gram, packed_place};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::inputs::Centre;
use crate::series::linalg::{CHUNK_ROWS, Matrix, add_products};
use crate::series::{FoldSet, MEGABYTE, Memo};

/// All that is remembered of one data set, and the most for one choice of rows, beyond which that starts afresh.
const MAX_BYTES: usize = 256 * MEGABYTE;
const MAX_BYTES_OF_CHOICE: usize = 128 * MEGABYTE;

/// Products that have been computed.
#[derive(Debug, Default)]
struct Known {
    numbers: HashMap<Column, usize>,
    /// For column i, a run of i + 1 values per fold, with NaN where unknown.
    values: Vec<Vec<f64>>,
}

/// By centring and by the rows skipped, with its bytes when it was filed.
struct KnownByRows(Memo<(Centre, usize), (SharedKnown, usize)>);

type SharedKnown = Arc<RwLock<Known>>;

impl Default for KnownByRows {
    fn default() -> Self {
        Self(Memo::new(MAX_BYTES, |(_, bytes)| *bytes))
    }
}

/// The Gram matrix in each fold, over the rows that have `skip` rows before them in their segment.
pub(super) fn by_fold(
    folded: &FoldedData,
    columns: &[Column],
    centre: Centre,
    skip: usize,
    cancel: &Cancel,
) -> Result<Vec<Gram>> {
    let by_rows = folded.cache::<KnownByRows>();
    let (known, _) = by_rows.0.get((centre, skip), Default::default);
    let (mut packed, order, first_fresh) = known
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .look_up(columns, folded.folds.count());
    if first_fresh < order.len() {
        let ordered: Vec<Column> = order.iter().map(|&index| columns[index]).collect();
        packed
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(fold, packed)| {
                let products = multiply(folded, fold, &ordered, first_fresh, centre, skip, cancel)?;
                for j in first_fresh..order.len() {
                    for i in 0..=j {
                        packed[packed_place(order[i], order[j])] = products[(i, j)];
                    }
                }
                Ok(())
            })?;
        let mut grown = known.write().unwrap_or_else(PoisonError::into_inner);
        let bytes = grown.store(columns, &packed, &order[first_fresh..]);
        by_rows.0.put((centre, skip), (known.clone(), bytes));
    }
    let rows = |fold| {
        folded
            .songs(FoldSet::only(fold))
            .map(|song| song.rows_after(skip))
            .sum()
    };
    Ok(packed
        .into_iter()
        .enumerate()
        .map(|(fold, packed)| Gram {
            packed,
            rows: rows(fold),
        })
        .collect())
}

/// What a column is measured from until a training set's mean takes its place. It only guards against cancellation.
pub(super) fn reference(folded: &FoldedData, column: Column) -> f64 {
    match column {
        Column::Input { source, .. } => {
            folded
                .statistics(Signal::Input(source), folded.folds.all())
                .mean
        }
        _ => 0.0,
    }
}

/// One fold's products of the columns from `first_fresh` on with all columns.
fn multiply(
    folded: &FoldedData,
    fold: usize,
    columns: &[Column],
    first_fresh: usize,
    centre: Centre,
    skip: usize,
    cancel: &Cancel,
) -> Result<Matrix> {
    let references: Vec<Option<f64>> = columns
        .iter()
        .map(|&column| (centre == Centre::Global).then(|| reference(folded, column)))
        .collect();
    let mut products = Matrix::zeros(columns.len(), columns.len());
    let mut gathered: Vec<Vec<f64>> = vec![Vec::new(); columns.len()];
    let mut whole = Vec::new();
    let mut songs = folded.songs(FoldSet::only(fold)).peekable();
    while let Some(song) = songs.next() {
        whole.resize(song.music.rows, 0.0);
        for ((column, gathered), &reference) in columns.iter().zip(&mut gathered).zip(&references) {
            column.write(&mut whole, song, folded.data.rate, reference);
            let is_filtered = matches!(column, Column::Smoothed { .. } | Column::Decay { .. });
            let (offset, lag) = (
                if is_filtered {
                    song.mean_of(&whole)
                } else {
                    0.0
                },
                column.lag(),
            );
            for rows in song.segments_after(skip) {
                gathered.extend(
                    whole[rows.start - lag..rows.end - lag]
                        .iter()
                        .map(|value| value - offset),
                );
            }
        }
        let rows = gathered[0].len();
        if 2 * rows >= CHUNK_ROWS || songs.peek().is_none() {
            for start in (0..rows).step_by(CHUNK_ROWS) {
                cancel.check()?;
                let chunk: Vec<&[f64]> = gathered
                    .iter()
                    .map(|column| &column[start..rows.min(start + CHUNK_ROWS)])
                    .collect();
                add_products(&mut products, &chunk, first_fresh);
            }
            gathered.iter_mut().for_each(Vec::clear);
        }
    }
    Ok(products)
}

fn known_place(a: usize, b: usize, fold: usize) -> (usize, usize) {
    (a.max(b), fold * (a.max(b) + 1) + a.min(b))
}

impl Known {
    /// Each fold's products as far as they are known, an order of the columns that has those with
    /// unknown products last, and where in that order they begin.
    fn look_up(&self, columns: &[Column], folds: usize) -> (Vec<Vec<f64>>, Vec<usize>, usize) {
        let numbers: Vec<Option<usize>> = columns
            .iter()
            .map(|column| self.numbers.get(column).copied())
            .collect();
        let value = |a: usize, b: usize, fold| {
            let Some((a, b)) = numbers[a].zip(numbers[b]) else {
                return f64::NAN;
            };
            let (column, place) = known_place(a, b, fold);
            self.values[column][place]
        };
        // Columns that were met earlier have more known products, so they get to stay.
        let mut by_age: Vec<usize> = (0..columns.len()).collect();
        by_age.sort_by_key(|&column| numbers[column].unwrap_or(usize::MAX));
        let (mut order, mut fresh) = (Vec::new(), Vec::new());
        for column in by_age {
            let is_known = order
                .iter()
                .chain([&column])
                .all(|&other| !value(column, other, 0).is_nan());
            if is_known {
                order.push(column)
            } else {
                fresh.push(column)
            }
        }
        let of_fold = |fold| {
            let mut packed = Vec::with_capacity(packed_place(0, columns.len()));
            for b in 0..columns.len() {
                packed.extend((0..=b).map(|a| value(a, b, fold)));
            }
            packed
        };
        let first_fresh = order.len();
        order.append(&mut fresh);
        ((0..folds).map(of_fold).collect(), order, first_fresh)
    }

    /// Returns the bytes that it then holds.
    fn store(&mut self, columns: &[Column], by_fold: &[Vec<f64>], fresh: &[usize]) -> usize {
        let bytes = |columns: usize| packed_place(0, columns) * by_fold.len() * size_of::<f64>();
        if bytes(columns.len()) > MAX_BYTES_OF_CHOICE {
            return bytes(self.values.len());
        }
        if bytes(self.values.len() + fresh.len()) > MAX_BYTES_OF_CHOICE {
            *self = Self::default();
        }
        let mut number = |column: &Column| {
            *self.numbers.entry(*column).or_insert_with(|| {
                self.values
                    .push(vec![f64::NAN; (self.values.len() + 1) * by_fold.len()]);
                self.values.len() - 1
            })
        };
        let numbers: Vec<usize> = columns.iter().map(&mut number).collect();
        for (fold, packed) in by_fold.iter().enumerate() {
            for &b in fresh {
                for a in 0..columns.len() {
                    let (column, place) = known_place(numbers[a], numbers[b], fold);
                    self.values[column][place] = packed[packed_place(a, b)];
                }
            }
        }
        bytes(self.values.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::keys::Number;

    #[test]
    fn what_is_remembered_is_weighed_and_stays_within_its_bound() {
        let (mut known, folds, count) = (Known::default(), 20, 500);
        let (by_fold, fresh) = (
            vec![vec![1.0; packed_place(0, count)]; folds],
            Vec::from_iter(0..count),
        );
        for batch in 0..4 {
            let decay = |column: usize| Column::Decay {
                tau: Number::from((batch * count + column) as f64),
                level_of: None,
            };
            let bytes = known.store(&Vec::from_iter((0..count).map(decay)), &by_fold, &fresh);
            assert_eq!(
                bytes,
                known
                    .values
                    .iter()
                    .map(|values| size_of_val(&**values))
                    .sum::<usize>()
            );
            assert!(bytes <= MAX_BYTES_OF_CHOICE);
        }
    }
}
