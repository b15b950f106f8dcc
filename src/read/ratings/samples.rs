//! One trace's cells as samples in time.

use super::layout::Layout;
use super::options::{Options, Stamps};
use super::rated::Rated;
use crate::error::Result;
use crate::limits;
use crate::read::clock;
use crate::read::table::Table;
use crate::series::stats::{argmax, median};

#[derive(Debug, Clone, PartialEq)]
pub enum Samples {
    /// `(seconds, value)` in order of time.
    Moments(Vec<(f64, f64)>),
    /// As moments, but each value holds until the next.
    Changes(Vec<(f64, f64)>),
    /// One value per row of the grid, or a single one for the whole song.
    Untimed(Vec<f64>),
}

impl Samples {
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        let (timed, untimed) = match self {
            Self::Moments(samples) | Self::Changes(samples) => (&samples[..], &[][..]),
            Self::Untimed(values) => (&[][..], &values[..]),
        };
        timed
            .iter()
            .map(|(_, value)| value)
            .chain(untimed)
            .copied()
            .filter(|value| value.is_finite())
    }

    /// The first and last stamp.
    pub fn span(&self) -> Option<(f64, f64)> {
        let (Self::Moments(samples) | Self::Changes(samples)) = self else {
            return None;
        };
        Some((samples.first()?.0, samples.last()?.0))
    }

    /// `values` are those of the `rated` columns in these `rows`.
    pub(super) fn of(
        values: Vec<f64>,
        table: &Table,
        layout: &Layout,
        rated: &Rated,
        rows: &[usize],
        options: &Options,
    ) -> Result<Self> {
        let untimed = |rate: f64| (0..rows.len()).map(|index| index as f64 / rate).collect();
        let times: Vec<f64> = match &layout.times {
            _ if layout.is_wide() => rated.moments.clone(),
            Some(times) => rows.iter().map(|&row| times[row]).collect(),
            None => untimed(table.naming.rate.unwrap_or(options.rate)),
        };
        let origin = clock::origin(table.naming, times.iter().copied());
        let end = |index: usize| {
            layout
                .ends
                .as_ref()
                .map_or(times[index], |ends| ends[rows[index]])
                - origin
        };
        if let Some(index) = argmax((0..times.len()).map(end)) {
            limits::check_length(end(index), options.rate).map_err(|cause| {
                let advice =
                    "if the times are milliseconds, set `time_unit = \"ms\"` under [ratings]";
                table.error(
                    rows[index.min(rows.len() - 1)],
                    format!("{cause}; {advice}"),
                )
            })?;
        }
        if layout.times.is_none()
            && !layout.is_wide()
            && (table.naming.rate.is_none() || rows.len() == 1)
        {
            return Ok(Self::Untimed(values));
        }
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let sample = |&index: &usize| (times[index] - origin, values[index]);
        if layout.ends.is_some() {
            if let Some(pair) = order
                .windows(2)
                .find(|pair| sample(&pair[1]).0 < end(pair[0]) - 1e-6)
            {
                let cause = format!(
                    "the episode overlaps that of line {}; if they are different raters', name that column `rater`",
                    table.line(rows[pair[0]])
                );
                return Err(table.error(rows[pair[1]], cause));
            }
            return Ok(Self::Changes(
                order
                    .iter()
                    .flat_map(|index| [sample(index), (end(*index), f64::NAN)])
                    .collect(),
            ));
        }
        let samples = order.iter().map(sample).collect();
        Ok(match layout.stamps {
            Stamps::Moment => Self::Moments(samples),
            Stamps::Change => Self::Changes(samples),
            Stamps::Step => Self::Changes(summed(samples)),
            Stamps::End => Self::Moments(at_bin_centres(samples, options.rate)),
        })
    }
}

fn summed(mut steps: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    let mut level = 0.0;
    for (_, value) in &mut steps {
        level += if value.is_finite() { *value } else { 0.0 };
        *value = level;
    }
    steps
}

/// A bin longer than a row stands for each of the rows that it covers.
fn at_bin_centres(samples: Vec<(f64, f64)>, rate: f64) -> Vec<(f64, f64)> {
    let mut steps = clock::steps(&samples.iter().map(|sample| sample.0).collect::<Vec<_>>());
    let bin = if steps.is_empty() {
        1.0 / rate
    } else {
        median(&mut steps)
    };
    let parts = (bin * rate).round().max(1.0);
    let split = |(end, value): (f64, f64)| {
        (0..parts as usize).map(move |part| (end - bin + bin * (part as f64 + 0.5) / parts, value))
    };
    samples.into_iter().flat_map(split).collect()
}
