//! What interpolation between sparse ratings does to a curve, so that the same can be done to what explains it.

use super::grid::Curve;

/// The weights of the rows 0, 1, 2… to either side. Samples n rows apart spread a curve over a triangle of n rows, on
/// average over where they fall. Empty if nothing is interpolated.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Blur(Vec<f64>);

impl Blur {
    /// The mean over all rows of the `curves`.
    pub fn of<'a>(curves: impl IntoIterator<Item = &'a Curve>) -> Self {
        let (mut weights, mut rows) = (vec![0.0], 0.0);
        for curve in curves {
            let mut spacing = 1;
            for (value, &is_interpolated) in curve.values.iter().zip(&curve.interpolated) {
                if !value.is_finite() {
                    spacing = 1;
                } else if is_interpolated {
                    spacing += 1;
                } else {
                    weights.resize(weights.len().max(spacing), 0.0);
                    for offset in 0..spacing {
                        weights[offset] += 1.0 - offset as f64 / spacing as f64;
                    }
                    rows += spacing as f64;
                    spacing = 1;
                }
            }
        }
        if weights.len() == 1 {
            return Self::default();
        }
        Self(weights.iter().map(|weight| weight / rows).collect())
    }

    /// About how many rows lie between two samples.
    pub fn spacing(&self) -> f64 {
        self.0.first().map_or(1.0, |middle| middle.recip())
    }

    /// After each `factor` rows have been averaged into one.
    pub fn averaged(&self, factor: usize) -> Self {
        if factor == 1 || self.0.is_empty() {
            return self.clone();
        }
        let mut weights = vec![0.0; self.0.len() / factor + 2];
        for (offset, weight) in self.0.iter().enumerate().skip(1) {
            let (row, share) = (offset / factor, (offset % factor) as f64 / factor as f64);
            weights[row] += weight * (1.0 - share);
            weights[row + 1] += weight * share;
        }
        // The middle row takes what falls on it from both sides.
        weights[0] = 2.0 * weights[0] + self.0[0];
        Self(weights)
    }

    /// A signal is taken to hold its first and last values.
    pub fn apply(&self, signal: &mut [f64]) {
        let Some((middle, sides)) = self.0.split_first() else {
            return;
        };
        let (sharp, last) = (signal.to_vec(), signal.len().saturating_sub(1));
        for (row, value) in signal.iter_mut().enumerate() {
            *value *= middle;
            for (offset, weight) in (1..).zip(sides) {
                *value +=
                    weight * (sharp[row.saturating_sub(offset)] + sharp[last.min(row + offset)]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_in_every_second_row_gives_a_triangle_that_keeps_levels() {
        let samples = Vec::from_iter((0..2000).map(|sample| (2.0 * f64::from(sample), 1.0)));
        let blur = Blur::of([&Curve::from_samples(&samples, 1.0)]);
        let mut pulse = [0.0, 0.0, 4.0, 0.0, 0.0];
        blur.apply(&mut pulse);
        for (found, wanted) in pulse.iter().zip([0.0, 1.0, 2.0, 1.0, 0.0]) {
            assert!((found - wanted).abs() < 1e-3, "{pulse:?}");
        }
        let mut level = [3.0; 4];
        blur.averaged(3).apply(&mut level);
        assert!(level.iter().all(|value| (value - 3.0).abs() < 1e-12));
        assert_eq!(Blur::of([&Curve::measured(vec![1.0; 9])]), Blur::default());
    }
}
