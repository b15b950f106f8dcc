//! The three outlier rules of Korhonen (2004), section 4.3.3.

use std::collections::BTreeSet;

use super::Panel;
use crate::series::stats::{mean, mean_of_known, variance};

/// What cleaning took from one song.
#[derive(Debug, Clone, Default)]
pub struct Removed {
    /// Samples that Rule 1 removed, and the raters whom they came from.
    pub samples: usize,
    pub raters: BTreeSet<String>,
    /// `(rule, rater, output)` of each curve that Rule 2 or 3 removed whole.
    pub curves: Vec<(u8, String, usize)>,
}

/// Turns outliers into gaps. Rule 1's "region" is a run of at least `region_rows`.
pub fn remove_outliers(panel: &mut Panel, region_rows: usize) -> Removed {
    let mut removed = Removed::default();
    for output in 0..panel.raters.first().map_or(0, |rater| rater.curves.len()) {
        let limits = panel.per_row(output, usual_range);
        let duration = panel
            .per_row(output, |values| !values.is_empty())
            .into_iter()
            .filter(|&is_rated| is_rated)
            .count();
        for rater in &mut panel.raters {
            let values = &mut rater.curves[output].values;
            let is_far: Vec<bool> = values
                .iter()
                .zip(&limits)
                .map(|(value, (centre, reach))| (value - centre).abs() > *reach)
                .collect();
            let (mut row, mut count) = (0, 0);
            for run in is_far.chunk_by(|a, b| a == b) {
                if run[0] && run.len() >= region_rows {
                    values[row..row + run.len()].fill(f64::NAN);
                    count += run.len();
                }
                row += run.len();
            }
            removed.samples += count;
            if count > 0 {
                removed.raters.insert(rater.name.clone());
            }
            if count as f64 > 0.3 * duration as f64 {
                values.fill(f64::NAN);
                removed.curves.push((2, rater.name.clone(), output));
            }
        }
        remove_first_hearings(panel, output, &mut removed);
    }
    removed
}

/// The mean and two standard deviations; no limit when a tenth of the raters or more are beyond that.
fn usual_range(values: &mut [f64]) -> (f64, f64) {
    let (centre, reach) = (mean(values), 2.0 * variance(values).sqrt());
    let beyond = values
        .iter()
        .filter(|&&value| (value - centre).abs() > reach)
        .count();
    (
        centre,
        if 10 * beyond < values.len() {
            reach
        } else {
            f64::INFINITY
        },
    )
}

/// Rule 3: those who heard this song first go if the variance then falls by 5%.
fn remove_first_hearings(panel: &mut Panel, output: usize, removed: &mut Removed) {
    if !panel.raters.iter().any(|rater| rater.heard_first) {
        return;
    }
    let spread = |panel: &Panel| mean_of_known(panel.per_row(output, |values| variance(values)));
    let practised = Panel {
        raters: panel
            .raters
            .iter()
            .filter(|rater| !rater.heard_first)
            .cloned()
            .collect(),
    };
    if spread(&practised)
        .zip(spread(panel))
        .is_some_and(|(without, with)| with > 0.0 && without <= 0.95 * with)
    {
        for rater in panel.raters.iter_mut().filter(|rater| rater.heard_first) {
            rater.curves[output].values.fill(f64::NAN);
            removed.curves.push((3, rater.name.clone(), output));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ratings::panel_of;

    /// Twenty raters near 0, of whom the first strays to 50 for `stray` rows of 100.
    fn with_stray(stray: usize) -> Panel {
        panel_of((0..20).map(|i| {
            (0..100)
                .map(|row| {
                    if i == 0 && row < stray {
                        50.0
                    } else {
                        f64::from(i % 3)
                    }
                })
                .collect()
        }))
    }

    #[test]
    fn rule_one_needs_a_whole_region_and_rule_two_takes_the_curve() {
        assert_eq!(remove_outliers(&mut with_stray(19), 20).samples, 0);
        let mut panel = with_stray(30);
        let removed = remove_outliers(&mut panel, 20);
        assert_eq!((removed.samples, removed.curves.len()), (30, 0));
        assert!(
            panel.raters[0].curves[0].at(29).is_nan() && panel.raters[0].curves[0].at(30) == 0.0
        );
        assert_eq!(
            remove_outliers(&mut with_stray(31), 20).curves,
            [(2, "r00".to_owned(), 0)]
        );
    }

    #[test]
    fn rule_three_removes_first_hearings_only_when_they_add_variance() {
        for (first, removed) in [(0, 1), (1, 0)] {
            let mut panel = with_stray(10);
            panel.raters[first].heard_first = true;
            assert_eq!(remove_outliers(&mut panel, 20).curves.len(), removed);
        }
    }
}
