//! Puts time-stamped samples on rows. Row r covers [r/rate, (r+1)/rate).

use std::ops::Range;

/// Seconds without a sample that are bridged by interpolation.
pub const MAX_BRIDGED_GAP: f64 = 10.0;

/// Values on consecutive rows, with NaN for a gap.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curve {
    pub values: Vec<f64>,
    /// Which rows had no sample of their own.
    pub interpolated: Vec<bool>,
}

impl Curve {
    /// Each row takes the mean of the `(seconds, value)` samples stamped inside it.
    pub fn from_samples(samples: &[(f64, f64)], rate: f64) -> Self {
        // Stamps written to the millisecond fall a little early. So do those of a log made at this
        // very rate and written to two decimals, which shows in all of them lying close to a row's start.
        let coarse = 0.0051_f64.min(0.2 / rate);
        let on_rows = samples
            .iter()
            .all(|(time, _)| (time - (time * rate).round() / rate).abs() <= coarse);
        let rounding = if on_rows { coarse } else { 0.00051 };
        let mut tallies: Vec<(f64, f64)> = Vec::new();
        for &(time, value) in samples {
            let row = ((time + rounding) * rate).floor();
            if row >= 0.0 && value.is_finite() {
                let row = row as usize;
                tallies.resize(tallies.len().max(row + 1), (0.0, 0.0));
                tallies[row] = (tallies[row].0 + value, tallies[row].1 + 1.0);
            }
        }
        Self::measured(tallies.iter().map(|(sum, count)| sum / count).collect()).bridged(rate)
    }

    /// For a log written on change: each value holds until the next stamp, and a row takes the time average.
    pub fn from_changes(samples: &[(f64, f64)], rate: f64) -> Self {
        let rows = samples
            .last()
            .map_or(0.0, |(time, _)| (time * rate).ceil().max(0.0)) as usize;
        let mut tallies = vec![(0.0, 0.0); rows];
        for pair in samples.windows(2).filter(|pair| pair[0].1.is_finite()) {
            let (from, to) = ((pair[0].0 * rate).max(0.0), (pair[1].0 * rate).max(0.0));
            for row in from as usize..to.ceil() as usize {
                let share = to.min(row as f64 + 1.0) - from.max(row as f64);
                tallies[row] = (tallies[row].0 + share * pair[0].1, tallies[row].1 + share);
            }
        }
        Self::measured(tallies.iter().map(|(sum, weight)| sum / weight).collect())
    }

    pub fn measured(values: Vec<f64>) -> Self {
        Self {
            interpolated: vec![false; values.len()],
            values,
        }
    }

    pub fn at(&self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(f64::NAN)
    }

    pub fn first_known(&self) -> usize {
        self.values
            .iter()
            .position(|value| value.is_finite())
            .unwrap_or(0)
    }

    /// With short gaps interpolated.
    pub fn bridged(mut self, rate: f64) -> Self {
        let longest = (MAX_BRIDGED_GAP * rate + 1e-9) as usize;
        let known: Vec<usize> = (0..self.values.len())
            .filter(|&row| self.values[row].is_finite())
            .collect();
        for pair in known
            .windows(2)
            .filter(|pair| pair[1] - pair[0] - 1 <= longest)
        {
            let (from, to) = (pair[0], pair[1]);
            let slope = (self.values[to] - self.values[from]) / (to - from) as f64;
            for row in from + 1..to {
                self.values[row] = self.values[from] + slope * (row - from) as f64;
                self.interpolated[row] = true;
            }
        }
        self
    }
}

/// Fills gaps with the last value, or with the first at the start. A column with no value at all becomes empty.
pub fn hold(mut column: Vec<f64>) -> Vec<f64> {
    let Some(mut last) = column.iter().copied().find(|value| value.is_finite()) else {
        return Vec::new();
    };
    for value in &mut column {
        if value.is_finite() {
            last = *value
        } else {
            *value = last
        }
    }
    column
}

/// The `rows` of another grid, from `values` that begin at `first_row`. Longer rows take the mean of the line through
/// the values, and shorter ones lie on it.
pub fn resampled(
    values: &[f64],
    first_row: usize,
    [from_rate, to_rate]: [f64; 2],
    rows: Range<usize>,
) -> Vec<f64> {
    let (ratio, last) = (from_rate / to_rate, values.len() - 1);
    let at = |place: f64| {
        let place = (place - first_row as f64 - 0.5).clamp(0.0, last as f64);
        let before = place as usize;
        values[before] + place.fract() * (values[last.min(before + 1)] - values[before])
    };
    let mean = |row: usize| {
        let (mut start, mut width) = (row as f64 * ratio, ratio);
        // A long row may reach beyond the values, and is then the mean of those that it has.
        if ratio > 1.0 {
            let [from, to] = [start, start + ratio]
                .map(|edge| edge.clamp(first_row as f64, (first_row + last + 1) as f64));
            (start, width) = (from, to - from);
        }
        let points = width.ceil().max(1.0);
        (0..points as usize)
            .map(|point| at(start + width * (point as f64 + 0.5) / points))
            .sum::<f64>()
            / points
    };
    rows.map(mean).collect()
}

/// Linear interpolation in a table with increasing `xs`, held constant beyond its ends.
pub fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    match xs.partition_point(|&known| known <= x) {
        0 => ys[0],
        after if after == xs.len() => ys[after - 1],
        after => {
            ys[after - 1]
                + (ys[after] - ys[after - 1]) * (x - xs[after - 1]) / (xs[after] - xs[after - 1])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_take_means_and_short_gaps_are_bridged() {
        let curve = Curve::from_samples(&[(0.2, 1.0), (0.99, 3.0), (3.5, 5.0)], 1.0);
        assert_eq!(curve.values, [2.0, 3.0, 4.0, 5.0]);
        assert_eq!(curve.interpolated, [false, true, true, false]);
    }

    #[test]
    fn ten_seconds_are_bridged_and_eleven_are_not() {
        assert_eq!(
            Curve::from_samples(&[(0.0, 0.0), (11.0, 11.0)], 1.0).values[5],
            5.0
        );
        assert!(Curve::from_samples(&[(0.0, 0.0), (12.0, 12.0)], 1.0).values[5].is_nan());
    }

    #[test]
    fn rounded_stamps_stay_in_their_rows() {
        let samples = [
            (0.0, 0.0),
            (0.33, 1.0),
            (0.67, 2.0),
            (1.0, 3.0),
            (1.33, 4.0),
        ];
        assert_eq!(
            Curve::from_samples(&samples, 3.0),
            Curve::measured(vec![0.0, 1.0, 2.0, 3.0, 4.0])
        );
    }

    #[test]
    fn a_change_log_is_averaged_over_time() {
        let curve = Curve::from_changes(&[(0.0, 4.0), (20.25, 8.0), (22.0, 0.0)], 1.0);
        assert_eq!(
            (
                curve.values.len(),
                curve.values[15],
                curve.values[20],
                curve.values[21]
            ),
            (22, 4.0, 7.0, 8.0)
        );
    }

    #[test]
    fn a_curve_keeps_its_times_at_another_rate() {
        let values = [0.0, 4.0, 8.0, 4.0];
        assert_eq!(resampled(&values, 1, [1.0, 1.0], 1..5), values);
        assert_eq!(resampled(&values, 0, [1.0, 0.01], 0..1), [4.0]);
        assert_eq!(resampled(&values, 0, [1.0, 0.5], 0..2), [2.0, 6.0]);
        assert_eq!(
            resampled(&values, 0, [1.0, 2.0], 0..4),
            [0.0, 1.0, 3.0, 5.0]
        );
    }

    #[test]
    fn undefined_moments_hold() {
        assert_eq!(
            hold(vec![f64::NAN, 1.0, f64::NAN, 2.0]),
            [1.0, 1.0, 1.0, 2.0]
        );
        assert!(hold(vec![f64::NAN; 3]).is_empty());
    }
}
