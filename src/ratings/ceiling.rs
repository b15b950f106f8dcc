//! The reliability of the consensus, which no model can be expected to beat.

use rayon::prelude::*;

use super::{Consensus, Panel};
use crate::series::stats::{Paired, finite, mean, mean_of_known};

/// Small studies need more splits to settle the second decimal, and can afford them: as many as handle this many ratings.
const SPLITS: [usize; 2] = [20, 400];
const RATINGS_SPLIT: usize = 4_000_000;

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
    (0..outputs)
        .map(|output| ceiling(&panels, output, rule))
        .collect()
}

/// One song's ratings of one output. Each row is sorted once, so that no split has to search for its medians.
struct Sorted {
    raters: usize,
    /// Each rating with its rater, rising.
    rows: Vec<Vec<(f64, usize)>>,
}

impl Sorted {
    fn new(panel: &Panel, output: usize) -> Self {
        let curves = panel.raters.iter().map(|rater| &rater.curves[output]);
        let curves: Vec<_> = curves.filter(|curve| !curve.values.is_empty()).collect();
        let of_row = |row: usize| {
            let ratings = curves.iter().map(|curve| curve.at(row)).zip(0..);
            let mut ratings: Vec<(f64, usize)> =
                ratings.filter(|(value, _)| value.is_finite()).collect();
            ratings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            ratings
        };
        Self {
            raters: curves.len(),
            rows: (0..panel.rows()).map(of_row).collect(),
        }
    }

    /// For each row, the size and the consensus of two random halves.
    fn split(
        &self,
        rule: Consensus,
        rng: &mut fastrand::Rng,
    ) -> impl Iterator<Item = [(f64, f64); 2]> {
        let mut order: Vec<usize> = (0..self.raters).collect();
        rng.shuffle(&mut order);
        let mut half_of = vec![0; self.raters];
        for &rater in &order[self.raters / 2..] {
            half_of[rater] = 1;
        }
        let mut halves = [vec![0.0; self.raters], vec![0.0; self.raters]];
        self.rows.iter().map(move |ratings| {
            // Writing to both halves and counting in one needs no branch.
            let mut counts = (0, 0);
            for &(value, rater) in ratings {
                (halves[0][counts.0], halves[1][counts.1]) = (value, value);
                counts = (counts.0 + 1 - half_of[rater], counts.1 + half_of[rater]);
            }
            [&halves[0][..counts.0], &halves[1][..counts.1]].map(|half| {
                let middle = half.len().saturating_sub(1) / 2..half.len().min(half.len() / 2 + 1);
                (
                    half.len() as f64,
                    mean(if rule == Consensus::Median {
                        &half[middle]
                    } else {
                        half
                    }),
                )
            })
        })
    }
}

/// The split-half reliability in Rulon's form, 1 − var(error)/var(consensus), averaged over seeded splits. Halves of a
/// and b raters that differ by d put the error's variance at d²·ab/(a + b)², so songs may have any number of raters.
/// Where there is only one, the error is what one rater's is elsewhere.
fn ceiling(panels: &[&Panel], output: usize, rule: Consensus) -> Ceiling {
    if panels.iter().all(|panel| panel.raters.len() < 2) {
        return Ceiling::default();
    }
    let sorted: Vec<Sorted> = panels
        .par_iter()
        .map(|panel| Sorted::new(panel, output))
        .collect();
    let split = |seed: u64| {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Pooled and within songs: the consensus against its error, and one rater's error.
        let mut sums = [[Paired::default(); 2]; 2];
        let mut rows = Vec::new();
        for song in &sorted {
            rows.clear();
            for [(a, x), (b, y)] in song.split(rule, &mut rng) {
                let one_rater = (x - y) * (a * b / (a + b)).sqrt();
                rows.push(match a * b > 0.0 {
                    true => [
                        (a * x + b * y) / (a + b),
                        one_rater / (a + b).sqrt(),
                        one_rater,
                    ],
                    false => [if a > 0.0 { x } else { y }, f64::NAN, f64::NAN],
                });
            }
            let consensus = Paired::of(rows.iter().map(|row| (row[0], 0.0)));
            let errors = Paired::of(rows.iter().map(|row| (row[1], row[2])));
            for (kind, song) in [consensus, errors].into_iter().enumerate() {
                sums[0][kind].join(&song);
                sums[1][kind].join(&Paired {
                    mean_x: 0.0,
                    mean_y: 0.0,
                    ..song
                });
            }
        }
        sums.map(|[consensus, errors]| {
            let of_lone_raters = (consensus.count - errors.count) * errors.yy / errors.count;
            finite(1.0 - (errors.xx + of_lone_raters) / consensus.xx)
        })
    };
    let ratings: usize = panels
        .iter()
        .map(|panel| panel.raters.len() * panel.rows())
        .sum();
    let count = (RATINGS_SPLIT / ratings.max(1)).clamp(SPLITS[0], SPLITS[1]);
    let splits: Vec<[Option<f64>; 2]> = (0..count as u64).into_par_iter().map(split).collect();
    let reliability = |kind: usize| {
        mean_of_known(splits.iter().filter_map(|split| split[kind])).map(|r| r.max(0.0))
    };
    Ceiling {
        pooled: reliability(0),
        within: reliability(1),
    }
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
        let panel = panel_of((0..8).map(|_| {
            signal
                .iter()
                .map(|x| x + 2.0 * gaussian(&mut rng))
                .collect()
        }));
        let found = ceiling(&[&panel], 0, Consensus::Mean);
        assert!(
            (found.pooled.unwrap() - 1.0 / (1.0 + 4.0 / 8.0)).abs() < 0.02,
            "{found:?}"
        );

        // With three more songs of one rater each, the errors' variance is (4/8 + 3·4)/4.
        let alone = [(); 3].map(|()| {
            panel_of([signal
                .iter()
                .map(|x| x + 2.0 * gaussian(&mut rng))
                .collect()])
        });
        let found = ceiling(
            &[&panel, &alone[0], &alone[1], &alone[2]],
            0,
            Consensus::Mean,
        );
        assert!(
            (found.pooled.unwrap() - 1.0 / (1.0 + 12.5 / 4.0)).abs() < 0.03,
            "{found:?}"
        );
    }
}
