//! Cronbach's α by analysis of variance, which also holds where raters overlap only in part.
//!
//! A rating is its row's value, plus its rater's offset, plus error. With σ² the variance of that error and k the
//! raters of a row, α = 1 − σ² · mean(1/k) / var(row values). For complete data this is Cronbach's formula, and it
//! can never exceed 1.

use std::collections::BTreeSet;

use super::Panel;
use crate::series::linalg::{add_scaled, dot};
use crate::series::stats::{finite, mean};

pub struct Alpha<'a> {
    pub all: Option<f64>,
    /// For everyone who rated this output, in order of their names. The others keep their offsets.
    pub without_rater: Vec<(&'a str, Option<f64>)>,
}

/// One row's ratings, each with its rater's number.
type Row = Vec<(usize, f64)>;

/// Sums over rows, from which one rater's share can be taken.
#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    rows: f64,
    ratings: f64,
    reciprocals: f64,
    values: f64,
    squared_values: f64,
    squared_errors: f64,
}

impl Sums {
    /// Adds a row of `raters`, or with a `sign` of −1 takes it away.
    fn add(&mut self, sign: f64, raters: f64, value: f64, squared_errors: f64) {
        self.rows += sign;
        self.ratings += sign * raters;
        self.reciprocals += sign / raters;
        self.values += sign * value;
        self.squared_values += sign * value * value;
        self.squared_errors += sign * squared_errors;
    }

    /// `raters` are those who share a row with another.
    fn alpha(&self, raters: usize) -> Option<f64> {
        let degrees_of_freedom = self.ratings - self.rows - (raters as f64 - 1.0);
        let variation = self.squared_values - self.values * self.values / self.rows;
        if raters < 2
            || degrees_of_freedom < 2.0
            || variation <= 1e-12 * (self.squared_values + self.squared_errors)
        {
            return None;
        }
        let error =
            self.squared_errors.max(0.0) / degrees_of_freedom * self.reciprocals / self.rows;
        finite(1.0 - error / (variation / (self.rows - 1.0)))
    }
}

impl<'a> Alpha<'a> {
    pub fn of(panels: &[&'a Panel], output: usize) -> Self {
        let raters = panels.iter().flat_map(|panel| &panel.raters);
        let rated = raters.filter(|rater| {
            rater.curves[output]
                .values
                .iter()
                .any(|value| value.is_finite())
        });
        let names: Vec<&str> = rated
            .map(|rater| rater.name.as_str())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let rows = centred_rows(panels, output, &names);
        let offsets = offsets(&rows, names.len());

        let mut all = Sums::default();
        let mut has_company = vec![false; names.len()];
        let summaries: Vec<(f64, f64)> = rows.iter().map(|row| summarise(row, &offsets)).collect();
        for (row, &(value, squared_errors)) in rows.iter().zip(&summaries) {
            all.add(1.0, row.len() as f64, value, squared_errors);
            for &(rater, _) in row.iter() {
                has_company[rater] |= row.len() > 1;
            }
        }
        let mut without = vec![all; names.len()];
        for (row, &(value, squared_errors)) in rows.iter().zip(&summaries) {
            let k = row.len() as f64;
            for &(rater, rating) in row {
                without[rater].add(-1.0, k, value, squared_errors);
                if k > 1.0 {
                    let error = rating - offsets[rater] - value;
                    let rest = squared_errors - error * error * k / (k - 1.0);
                    without[rater].add(1.0, k - 1.0, value - error / (k - 1.0), rest);
                }
            }
        }
        let raters = has_company.iter().filter(|&&has| has).count();
        let alphas = without
            .iter()
            .zip(&has_company)
            .map(|(sums, &has)| sums.alpha(raters - usize::from(has)));
        Self {
            all: all.alpha(raters),
            without_rater: names.iter().copied().zip(alphas).collect(),
        }
    }
}

/// Every row that someone rated, measured from one of the ratings so that sums of squares do not cancel.
fn centred_rows(panels: &[&Panel], output: usize, names: &[&str]) -> Vec<Row> {
    let (mut all, mut origin) = (Vec::new(), None);
    for panel in panels {
        let mut rows = vec![Row::new(); panel.rows()];
        for rater in &panel.raters {
            let Ok(number) = names.binary_search(&rater.name.as_str()) else {
                continue;
            };
            for (row, &value) in rows
                .iter_mut()
                .zip(&rater.curves[output].values)
                .filter(|(_, v)| v.is_finite())
            {
                row.push((number, value - *origin.get_or_insert(value)));
            }
        }
        all.extend(rows.into_iter().filter(|row| !row.is_empty()));
    }
    all
}

/// A row's value, and the sum of its squared errors.
fn summarise(row: &Row, offsets: &[f64]) -> (f64, f64) {
    let ratings: Vec<f64> = row
        .iter()
        .map(|&(rater, rating)| rating - offsets[rater])
        .collect();
    let value = mean(&ratings);
    (
        value,
        ratings.iter().map(|rating| (rating - value).powi(2)).sum(),
    )
}

/// The raters' least-squares offsets, by conjugate gradients on the normal equations. Starting from 0 keeps the mean
/// offset of every set of raters who share rows at 0.
fn offsets(rows: &[Row], raters: usize) -> Vec<f64> {
    // By rater: the sum of their deviations from the means of their rows.
    let deviations = |value: &dyn Fn(usize, f64) -> f64| {
        let mut sums = vec![0.0; raters];
        for row in rows {
            let centre = row
                .iter()
                .map(|&(rater, rating)| value(rater, rating))
                .sum::<f64>()
                / row.len() as f64;
            for &(rater, rating) in row.iter() {
                sums[rater] += value(rater, rating) - centre;
            }
        }
        sums
    };
    let mut offsets = vec![0.0; raters];
    let mut residual = deviations(&|_, rating| rating);
    let (mut direction, mut size) = (residual.clone(), dot(&residual, &residual));
    let squares: f64 = rows
        .iter()
        .flatten()
        .map(|(_, rating)| rating * rating)
        .sum();
    for _ in 0..raters {
        if size <= 1e-14 * squares {
            break;
        }
        let image = deviations(&|rater, _| direction[rater]);
        let step = size / dot(&direction, &image);
        add_scaled(&mut offsets, step, &direction);
        add_scaled(&mut residual, -step, &image);
        let before = std::mem::replace(&mut size, dot(&residual, &residual));
        direction = residual
            .iter()
            .zip(&direction)
            .map(|(r, d)| r + size / before * d)
            .collect();
    }
    offsets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ratings::panel_of;
    use crate::series::stats::gaussian;

    /// Raters with offsets of their own, who rate the rows that `rates` gives them with an error of 1.
    fn alpha(
        raters: usize,
        signal: impl Fn(usize) -> f64,
        rates: impl Fn(usize, usize) -> bool,
    ) -> f64 {
        let mut rng = fastrand::Rng::with_seed(4);
        let truth: Vec<f64> = (0..6000)
            .map(|row| signal(row) * gaussian(&mut rng))
            .collect();
        let curve = |rater: usize| {
            let rating = |row: usize| truth[row] + 3.0 * rater as f64 + gaussian(&mut rng);
            (0..6000)
                .map(rating)
                .zip(0..)
                .map(|(x, row)| if rates(rater, row) { x } else { f64::NAN })
                .collect()
        };
        Alpha::of(&[&panel_of((0..raters).map(curve))], 0)
            .all
            .unwrap()
    }

    #[test]
    fn alpha_is_the_share_of_signal_in_the_mean_of_those_who_rated() {
        // Four of six raters on every row: 1 / (1 + 1/4).
        let staggered = alpha(6, |_| 1.0, |rater, row| (rater + row / 1000) % 6 < 4);
        assert!((staggered - 0.8).abs() < 0.015, "{staggered}");
        // Three raters on half of the rows and one on the rest: 1 / (1 + (1/3 + 1)/2).
        let uneven = alpha(3, |_| 1.0, |rater, row| rater == 0 || row < 3000);
        assert!((uneven - 0.6).abs() < 0.025, "{uneven}");
    }

    #[test]
    fn alpha_stays_below_one_when_raters_share_only_the_liveliest_rows() {
        // The signal's variance is 0.1 · 100 + 0.9 · 1, and mean(1/k) is 0.1/3 + 0.9.
        let found = alpha(
            3,
            |row| if row < 600 { 10.0 } else { 1.0 },
            |rater, row| row < 600 || row % 3 == rater,
        );
        assert!((found - 10.9 / (10.9 + 0.9333)).abs() < 0.015, "{found}");
    }
}
