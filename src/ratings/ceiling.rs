//! The reliability of the consensus, which no model can be expected to beat.

use rayon::prelude::*;

use super::{Consensus, Panel};
use crate::series::stats::{Paired, mean_of_known};

const SPLITS: u64 = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Ceiling {
    pub pooled: Option<f64>,
    /// After removing each song's mean.
    pub within: Option<f64>,
}

impl Ceiling {
    /// The one that bounds a score of levels and changes, or of changes only.
    pub fn bound(self, is_within: bool) -> Option<f64> {
        if is_within { self.within } else { self.pooled }
    }
}

/// By output.
pub fn ceilings(panels: &[std::sync::Arc<Panel>], outputs: usize, rule: Consensus) -> Vec<Ceiling> {
    let panels: Vec<&Panel> = panels.iter().map(|panel| &**panel).collect();
    (0..outputs).map(|output| ceiling(&panels, output, rule)).collect()
}

/// Correlates the consensus of two halves of the raters, averages over seeded splits, and applies 2r/(1+r).
fn ceiling(panels: &[&Panel], output: usize, rule: Consensus) -> Ceiling {
    let split = |seed: u64| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut pooled, mut within) = (Paired::default(), Paired::default());
        let mut values = Vec::new();
        for panel in panels.iter().filter(|panel| panel.raters.len() > 1) {
            let mut curves: Vec<_> =
                panel.raters.iter().map(|rater| &rater.curves[output]).filter(|c| !c.values.is_empty()).collect();
            rng.shuffle(&mut curves);
            let (first, second) = curves.split_at(curves.len() / 2);
            let halves = (0..panel.rows()).map(|row| {
                [first, second].map(|half| {
                    values.clear();
                    values.extend(half.iter().map(|curve| curve.at(row)).filter(|value| value.is_finite()));
                    rule.of(&mut values)
                })
            });
            let song = Paired::of(halves.map(Into::into));
            pooled.join(&song);
            within.join(&Paired { mean_x: 0.0, mean_y: 0.0, ..song });
        }
        [pooled.r(), within.r()]
    };
    let splits: Vec<[Option<f64>; 2]> = (0..SPLITS).into_par_iter().map(split).collect();
    let reliability = |kind: usize| {
        mean_of_known(splits.iter().filter_map(|r| r[kind])).map(|r| 2.0 * r.max(0.0) / (1.0 + r.max(0.0)))
    };
    Ceiling { pooled: reliability(0), within: reliability(1) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ratings::panel_of;
    use crate::series::stats::gaussian;

    #[test]
    fn the_ceiling_is_the_share_of_signal_in_the_mean() {
        let mut rng = fastrand::Rng::with_seed(3);
        let signal: Vec<f64> = (0..4000).map(|_| gaussian(&mut rng)).collect();
        let panel = panel_of((0..8).map(|_| signal.iter().map(|x| x + 2.0 * gaussian(&mut rng)).collect()));
        let found = ceiling(&[&panel], 0, Consensus::Mean);
        assert!((found.pooled.unwrap() - 1.0 / (1.0 + 4.0 / 8.0)).abs() < 0.02, "{found:?}");
    }
}
