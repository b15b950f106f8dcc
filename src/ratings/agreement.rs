//! How well raters agree, with all songs joined. Each pair is compared on the rows that both rated.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Panel;
use crate::series::stats::{Paired, extent, finite, mean_of_known, median, variance};

#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    pub raters: usize,
    /// Cronbach's α, for a consensus of as many raters as a row has on average.
    pub alpha: Option<f64>,
    pub mean_r: Option<f64>,
    /// The standard deviation among raters, averaged over rows.
    pub sd: Option<f64>,
    pub without_rater: Vec<WithoutRater>,
}

#[derive(Debug, Clone, Serialize)]
pub struct WithoutRater {
    pub rater: String,
    /// This rater's mean correlation with the others.
    pub r: Option<f64>,
    pub alpha: Option<f64>,
    pub mean_r: Option<f64>,
}

/// Sums from which α and the mean r follow, and from which one rater's share can be taken.
#[derive(Debug, Clone, Copy, Default)]
struct Totals {
    ratings: f64,
    variance: (f64, f64),
    covariance: (f64, f64),
    r: (f64, f64),
}

impl Totals {
    fn add(&mut self, other: &Self, sign: f64) {
        self.ratings += sign * other.ratings;
        for (total, part) in
            [(&mut self.variance, other.variance), (&mut self.covariance, other.covariance), (&mut self.r, other.r)]
        {
            *total = (total.0 + sign * part.0, total.1 + sign * part.1);
        }
    }

    fn alpha(&self, rows: f64) -> Option<f64> {
        let (raters, covariance) = (self.ratings / rows, self.covariance.0 / self.covariance.1);
        finite(raters * covariance / (self.variance.0 / self.variance.1 + (raters - 1.0) * covariance))
    }

    fn mean_r(&self) -> Option<f64> {
        finite(self.r.0 / self.r.1)
    }
}

fn mean_deviation(panels: &[&Panel], output: usize) -> Option<f64> {
    mean_of_known(panels.iter().flat_map(|panel| panel.per_row(output, |values| variance(values).sqrt())))
}

/// By output.
pub fn agreements(panels: &[std::sync::Arc<Panel>], outputs: usize) -> Vec<Agreement> {
    let panels: Vec<&Panel> = panels.iter().map(|panel| &**panel).collect();
    (0..outputs).map(|output| agreement(&panels, output)).collect()
}

fn agreement(panels: &[&Panel], output: usize) -> Agreement {
    let mut pairs: BTreeMap<(&str, &str), Paired> = BTreeMap::new();
    for panel in panels {
        for a in &panel.raters {
            for b in panel.raters.iter().filter(|b| a.name <= b.name) {
                let song = Paired::of_slices(&a.curves[output].values, &b.curves[output].values);
                pairs.entry((&a.name, &b.name)).or_default().join(&song);
            }
        }
    }
    let mut all = Totals::default();
    let mut shares: BTreeMap<&str, Totals> = BTreeMap::new();
    for (&(a, b), sums) in pairs.iter().filter(|(_, sums)| sums.count > 0.0) {
        let covariance = if sums.count >= 3.0 { (sums.xy / (sums.count - 1.0), 1.0) } else { (0.0, 0.0) };
        let r = sums.r().filter(|_| sums.count >= 3.0).map_or((0.0, 0.0), |r| (r, 1.0));
        let share = if a == b {
            Totals { ratings: sums.count, variance: covariance, ..Totals::default() }
        } else {
            shares.entry(b).or_default().add(&Totals { covariance, r, ..Totals::default() }, 1.0);
            Totals { covariance, r, ..Totals::default() }
        };
        shares.entry(a).or_default().add(&share, 1.0);
        all.add(&share, 1.0);
    }
    let rows = panels.iter().flat_map(|panel| panel.per_row(output, |values| f64::from(!values.is_empty()))).sum();
    let without = |(rater, share): (&&str, &Totals)| {
        let mut rest = all;
        rest.add(share, -1.0);
        WithoutRater { rater: (*rater).to_owned(), r: share.mean_r(), alpha: rest.alpha(rows), mean_r: rest.mean_r() }
    };
    Agreement {
        raters: shares.len(),
        alpha: all.alpha(rows),
        mean_r: all.mean_r(),
        sd: mean_deviation(panels, output),
        without_rater: shares.iter().map(without).collect(),
    }
}

/// Raters who seem to use another scale than most, with their least and greatest rating: their range is
/// ten times the usual one, or lies wholly outside it by more than its width.
pub fn raters_off_scale(panels: &[&Panel]) -> Vec<(String, f64, f64)> {
    let mut ranges: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for rater in panels.iter().flat_map(|panel| &panel.raters) {
        let earlier = ranges.get(rater.name.as_str()).into_iter().flat_map(|&(low, high)| [low, high]);
        let range = extent(rater.curves.iter().flat_map(|curve| curve.values.iter().copied()).chain(earlier));
        ranges.extend(range.map(|range| (rater.name.as_str(), range)));
    }
    ranges.retain(|_, (low, high)| high > low);
    let usual = |measure: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<f64> = ranges.values().map(measure).collect();
        values.sort_by(f64::total_cmp);
        // With an even count, the median must be one rater's own value and not lie between two scales.
        let odd = values.len() - usize::from(values.len().is_multiple_of(2) && !values.is_empty());
        median(&mut values[..odd])
    };
    let (low, high, width) = (usual(|range| range.0), usual(|range| range.1), usual(|range| range.1 - range.0));
    let size = |low: f64, high: f64| low.abs().max(high.abs());
    let is_off = |&(_, (least, greatest)): &(&str, (f64, f64))| {
        let ratio = size(least, greatest) / size(low, high);
        !(0.05..=4.0).contains(&ratio)
            || greatest - least > 10.0 * width
            || least > high + width
            || greatest < low - width
    };
    ranges.into_iter().filter(is_off).map(|(rater, (least, greatest))| (rater.to_owned(), least, greatest)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ratings::panel_of;

    #[test]
    fn alpha_follows_by_hand() {
        // Variances 5/3, 5/3 and 5/3; covariances 4/3, 1 and 0; so α = 3/2 · (1 − 5 / (5 + 14/3)).
        let panel = panel_of([vec![1.0, 2.0, 3.0, 4.0], vec![1.0, 3.0, 2.0, 4.0], vec![2.0, 1.0, 4.0, 3.0]]);
        let found = agreement(&[&panel], 0);
        assert!((found.alpha.unwrap() - 21.0 / 29.0).abs() < 1e-12);
        assert!((found.mean_r.unwrap() - 1.4 / 3.0).abs() < 1e-12);
        assert!((found.without_rater[2].alpha.unwrap() - 8.0 / 9.0).abs() < 1e-12);
    }

    #[test]
    fn one_rater_has_no_agreement() {
        let found = agreement(&[&panel_of([vec![1.0, 2.0, 3.0]])], 0);
        assert_eq!((found.raters, found.alpha, found.mean_r, found.sd), (1, None, None, None));
    }

    #[test]
    fn a_rater_on_another_scale_is_named() {
        let panel = panel_of([vec![-0.5, 0.9], vec![-0.2, 0.3], vec![-60.0, 80.0], vec![-1.0, 0.7], vec![2.0, 8.0]]);
        let named: Vec<String> = raters_off_scale(&[&panel]).into_iter().map(|rater| rater.0).collect();
        assert_eq!(named, ["r02", "r04"]);
    }
}
