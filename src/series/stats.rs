//! Descriptive statistics and the distributions behind significance.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};

use super::linalg::{sum, sum_of, sum_of_pairs};

/// The level of the thesis's intervals, which a model's coefficients and bands have unless another is asked for.
pub const THESIS_LEVEL: f64 = 0.98;
/// That of all other intervals.
pub const USUAL_LEVEL: f64 = 0.95;

/// NaN for no values.
pub fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

/// The mean of the values that are not gaps, if there are any.
pub fn mean_of_known(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let known = values.into_iter().filter(|value| value.is_finite());
    let (total, count) = known.fold((0.0, 0.0), |(total, count), value| {
        (total + value, count + 1.0)
    });
    finite(total / count)
}

/// The sample variance, which divides by n − 1; NaN for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values
        .iter()
        .map(|value| (value - centre).powi(2))
        .sum::<f64>()
        / values.len().saturating_sub(1) as f64
}

/// Reorders `values`; NaN for none.
pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// Reorders `values`, and interpolates between the two nearest; NaN for none.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return f64::NAN;
    };
    let place = share * last as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * place.fract()
}

pub fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// The least and the greatest of the values that are not gaps.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let known = values.into_iter().filter(|value| value.is_finite());
    known
        .map(|value| (value, value))
        .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

/// The numbers from `low` to `high`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Default for Span {
    /// The span of no values, which [`Self::join`] leaves any other as it is.
    fn default() -> Self {
        Self {
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
        }
    }
}

impl Span {
    /// Gaps are left out.
    pub fn of(values: &[f64]) -> Self {
        let (chunks, rest) = values.as_chunks::<4>();
        let (mut lows, mut highs) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4]);
        for chunk in chunks {
            // Written as comparisons, since `min` and `max` do not vectorise.
            for lane in 0..4 {
                lows[lane] = if chunk[lane] < lows[lane] {
                    chunk[lane]
                } else {
                    lows[lane]
                };
                highs[lane] = if chunk[lane] > highs[lane] {
                    chunk[lane]
                } else {
                    highs[lane]
                };
            }
        }
        let low = lows
            .iter()
            .chain(rest)
            .copied()
            .fold(f64::INFINITY, f64::min);
        Self {
            low,
            high: highs
                .iter()
                .chain(rest)
                .copied()
                .fold(f64::NEG_INFINITY, f64::max),
        }
    }

    pub fn about(centre: f64, half_width: f64) -> Self {
        Self {
            low: centre - half_width,
            high: centre + half_width,
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// 0 for the span of no values.
    pub fn width(self) -> f64 {
        (self.high - self.low).max(0.0)
    }

    /// With `share` of its width added on each side. The span of no values becomes the number 0.
    pub fn widened(self, share: f64) -> Self {
        if self.low > self.high {
            return Self::about(0.0, 0.0);
        }
        Self {
            low: self.low - share * self.width(),
            high: self.high + share * self.width(),
        }
    }

    pub fn clamp(self, value: f64) -> f64 {
        let value = if value < self.low { self.low } else { value };
        if value > self.high { self.high } else { value }
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }
}

/// The position of the first greatest value.
pub fn argmax(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let known = values
        .into_iter()
        .enumerate()
        .filter(|(_, value)| !value.is_nan());
    known
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(index, _)| index)
}

/// Means and centred sums of squares of paired values.
#[derive(Debug, Clone, Copy, Default)]
pub struct Paired {
    pub count: f64,
    pub mean_x: f64,
    pub mean_y: f64,
    pub xx: f64,
    pub yy: f64,
    pub xy: f64,
}

impl Paired {
    /// Pairs with a gap on either side are left out.
    pub fn of(pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut sums = Self::default();
        let mut origin = None;
        for (x, y) in pairs.filter(|(x, y)| x.is_finite() && y.is_finite()) {
            // Measuring from the first pair keeps the one-pass sums from cancelling.
            let (x0, y0) = *origin.get_or_insert((x, y));
            let (x, y) = (x - x0, y - y0);
            sums.count += 1.0;
            sums.mean_x += x;
            sums.mean_y += y;
            sums.xx += x * x;
            sums.yy += y * y;
            sums.xy += x * y;
        }
        origin.map_or(sums, |origin| sums.about_means(origin))
    }

    /// From plain sums of values less an `origin`.
    fn about_means(self, (x0, y0): (f64, f64)) -> Self {
        let (count, x, y) = (
            self.count,
            self.mean_x / self.count,
            self.mean_y / self.count,
        );
        let (xx, yy) = (
            (self.xx - count * x * x).max(0.0),
            (self.yy - count * y * y).max(0.0),
        );
        Self {
            count,
            mean_x: x + x0,
            mean_y: y + y0,
            xx,
            yy,
            xy: self.xy - count * x * y,
        }
    }

    pub fn of_slices(x: &[f64], y: &[f64]) -> Self {
        let count = x.len().min(y.len());
        let (x, y) = (&x[..count], &y[..count]);
        // Without gaps, the sums can be taken several rows at a time.
        let whole = x.first().zip(y.first()).map(|(&x0, &y0)| {
            let sums = Self {
                count: count as f64,
                mean_x: sum_of(x, |x| x - x0),
                mean_y: sum_of(y, |y| y - y0),
                xx: sum_of(x, |x| (x - x0) * (x - x0)),
                yy: sum_of(y, |y| (y - y0) * (y - y0)),
                xy: sum_of_pairs(x, y, |x, y| (x - x0) * (y - y0)),
            };
            sums.about_means((x0, y0))
        });
        whole
            .filter(|sums| sums.xy.is_finite())
            .unwrap_or_else(|| Self::of(x.iter().copied().zip(y.iter().copied())))
    }

    /// Becomes the sums of both sets of pairs together.
    pub fn join(&mut self, other: &Self) {
        if other.count == 0.0 {
            return;
        }
        let share = other.count / (self.count + other.count);
        let (dx, dy, weight) = (
            other.mean_x - self.mean_x,
            other.mean_y - self.mean_y,
            self.count * share,
        );
        self.count += other.count;
        self.mean_x += share * dx;
        self.mean_y += share * dy;
        self.xx += other.xx + weight * dx * dx;
        self.yy += other.yy + weight * dy * dy;
        self.xy += other.xy + weight * dx * dy;
    }

    /// Pearson's correlation; none when either side is constant.
    pub fn r(&self) -> Option<f64> {
        finite(self.xy / (self.xx.sqrt() * self.yy.sqrt())).map(|r| r.clamp(-1.0, 1.0))
    }

    /// Lin's concordance correlation.
    pub fn concordance(&self) -> Option<f64> {
        finite(
            2.0 * self.xy / (self.xx + self.yy + self.count * (self.mean_x - self.mean_y).powi(2)),
        )
    }

    /// The two-sided p of the correlation.
    pub fn p(&self) -> Option<f64> {
        let (r, degrees_of_freedom) = (self.r()?, self.count - 2.0);
        student_p(
            r * (degrees_of_freedom / (1.0 - r * r)).sqrt(),
            degrees_of_freedom,
        )
    }
}

/// The two-sided p of a t statistic.
pub fn student_p(t: f64, degrees_of_freedom: f64) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, degrees_of_freedom)
        .ok()
        .filter(|_| !t.is_nan())?;
    Some(if t.is_infinite() {
        0.0
    } else {
        2.0 * distribution.sf(t.abs())
    })
}

/// The half-width, in estimated standard deviations, of an interval that covers with probability `coverage`.
pub fn student_width(coverage: f64, degrees_of_freedom: f64) -> Option<f64> {
    Some(
        StudentsT::new(0.0, 1.0, degrees_of_freedom)
            .ok()?
            .inverse_cdf(0.5 + coverage / 2.0),
    )
}

pub fn chi_squared_p(statistic: f64, degrees_of_freedom: f64) -> Option<f64> {
    Some(
        ChiSquared::new(degrees_of_freedom)
            .ok()?
            .sf(finite(statistic)?),
    )
}

/// Standard deviations on each side of a normal interval.
pub fn normal_width(level: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + level / 2.0)
}

/// A standard normal draw.
pub fn gaussian(rng: &mut fastrand::Rng) -> f64 {
    Normal::standard().inverse_cdf(rng.f64().max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(median(&mut [3.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&mut [4.0, 1.0, 2.0, 9.0]), 3.0);
    }

    #[test]
    fn correlation_and_concordance_follow_by_hand() {
        let pairs = Paired::of_slices(&[1.0, 2.0, 3.0, f64::NAN], &[2.0, 3.0, 4.0, 9.0]);
        assert!((pairs.r().unwrap() - 1.0).abs() < 1e-12);
        assert!((pairs.concordance().unwrap() - 4.0 / 7.0).abs() < 1e-12);
        assert_eq!(
            Paired::of_slices(&[0.1; 7], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0]).r(),
            None
        );
    }

    #[test]
    fn tail_probabilities_match_printed_tables() {
        assert!((student_p(2.228, 10.0).unwrap() - 0.05).abs() < 1e-4);
        assert!((chi_squared_p(18.307, 10.0).unwrap() - 0.05).abs() < 1e-4);
        assert!((normal_width(0.98) - 2.326).abs() < 1e-3);
    }
}
