//! How well raters agree, with all songs joined. Each pair is compared on the rows that both rated.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Panel;
use super::alpha::Alpha;
use crate::series::stats::{Paired, extent, finite, mean_of_known, median, variance};

#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    pub raters: usize,
    /// Cronbach's α, for the mean of the raters that each row has.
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

/// Any two rows correlate perfectly.
const MIN_SHARED_ROWS: f64 = 3.0;

#[derive(Debug, Clone, Copy, Default)]
struct Correlations {
    sum: f64,
    pairs: usize,
}

impl Correlations {
    fn add(&mut self, r: f64) {
        self.sum += r;
        self.pairs += 1;
    }

    fn mean(self) -> Option<f64> {
        finite(self.sum / self.pairs as f64)
    }
}

fn mean_deviation(panels: &[&Panel], output: usize) -> Option<f64> {
    mean_of_known(
        panels
            .iter()
            .flat_map(|panel| panel.per_row(output, |values| variance(values).sqrt())),
    )
}

/// By output.
pub fn agreements(panels: &[std::sync::Arc<Panel>], outputs: usize) -> Vec<Agreement> {
    let panels: Vec<&Panel> = panels.iter().map(|panel| &**panel).collect();
    (0..outputs)
        .map(|output| agreement(&panels, output))
        .collect()
}

fn agreement(panels: &[&Panel], output: usize) -> Agreement {
    let mut pairs: BTreeMap<(&str, &str), Paired> = BTreeMap::new();
    for panel in panels {
        for a in &panel.raters {
            for b in panel.raters.iter().filter(|b| a.name < b.name) {
                let song = Paired::of_slices(&a.curves[output].values, &b.curves[output].values);
                pairs.entry((&a.name, &b.name)).or_default().join(&song);
            }
        }
    }
    let mut all = Correlations::default();
    let mut by_rater: BTreeMap<&str, Correlations> = BTreeMap::new();
    for (&(a, b), sums) in pairs
        .iter()
        .filter(|(_, sums)| sums.count >= MIN_SHARED_ROWS)
    {
        let Some(r) = sums.r() else { continue };
        all.add(r);
        by_rater.entry(a).or_default().add(r);
        by_rater.entry(b).or_default().add(r);
    }
    let alpha = Alpha::of(panels, output);
    let without = |(rater, alpha): (&str, Option<f64>)| {
        let own = by_rater.get(rater).copied().unwrap_or_default();
        let rest = Correlations {
            sum: all.sum - own.sum,
            pairs: all.pairs - own.pairs,
        };
        WithoutRater {
            rater: rater.to_owned(),
            r: own.mean(),
            alpha,
            mean_r: rest.mean(),
        }
    };
    Agreement {
        raters: alpha.without_rater.len(),
        alpha: alpha.all,
        mean_r: all.mean(),
        sd: mean_deviation(panels, output),
        without_rater: alpha.without_rater.into_iter().map(without).collect(),
    }
}

/// Raters who seem to use another scale than most, with their least and greatest rating: their range is
/// ten times the usual one, or lies wholly outside it by more than its width.
pub fn raters_off_scale(panels: &[&Panel]) -> Vec<(String, f64, f64)> {
    let mut ranges: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for rater in panels.iter().flat_map(|panel| &panel.raters) {
        let earlier = ranges
            .get(rater.name.as_str())
            .into_iter()
            .flat_map(|&(low, high)| [low, high]);
        let range = extent(
            rater
                .curves
                .iter()
                .flat_map(|curve| curve.values.iter().copied())
                .chain(earlier),
        );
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
    let (low, high, width) = (
        usual(|range| range.0),
        usual(|range| range.1),
        usual(|range| range.1 - range.0),
    );
    let size = |low: f64, high: f64| low.abs().max(high.abs());
    let is_off = |&(_, (least, greatest)): &(&str, (f64, f64))| {
        let ratio = size(least, greatest) / size(low, high);
        !(0.05..=4.0).contains(&ratio)
            || greatest - least > 10.0 * width
            || least > high + width
            || greatest < low - width
    };
    ranges
        .into_iter()
        .filter(is_off)
        .map(|(rater, (least, greatest))| (rater.to_owned(), least, greatest))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ratings::panel_of;

    #[test]
    fn alpha_follows_by_hand() {
        // Variances 5/3, 5/3 and 5/3; covariances 4/3, 1 and 0; so α = 3/2 · (1 − 5 / (5 + 14/3)).
        let panel = panel_of([
            vec![1.0, 2.0, 3.0, 4.0],
            vec![1.0, 3.0, 2.0, 4.0],
            vec![2.0, 1.0, 4.0, 3.0],
        ]);
        let found = agreement(&[&panel], 0);
        assert!((found.alpha.unwrap() - 21.0 / 29.0).abs() < 1e-12);
        assert!((found.mean_r.unwrap() - 1.4 / 3.0).abs() < 1e-12);
        assert!((found.without_rater[2].alpha.unwrap() - 8.0 / 9.0).abs() < 1e-12);
    }

    #[test]
    fn one_rater_has_no_agreement() {
        let found = agreement(&[&panel_of([vec![1.0, 2.0, 3.0]])], 0);
        assert_eq!(
            (found.raters, found.alpha, found.mean_r, found.sd),
            (1, None, None, None)
        );
    }

    #[test]
    fn a_rater_on_another_scale_is_named() {
        let panel = panel_of([
            vec![-0.5, 0.9],
            vec![-0.2, 0.3],
            vec![-60.0, 80.0],
            vec![-1.0, 0.7],
            vec![2.0, 8.0],
        ]);
        let named: Vec<String> = raters_off_scale(&[&panel])
            .into_iter()
            .map(|rater| rater.0)
            .collect();
        assert_eq!(named, ["r02", "r04"]);
    }
}
