//! Listeners who respond alike. Their departures from the mean curves are reduced to principal components, and a
//! component is cut only where its gaps are clearer than an even spread would give (as in Tibshirani, Walther & Hastie
//! 2001). People who merely differ by degrees are thus one cluster.

use std::collections::HashMap;

use rayon::prelude::*;

use super::audience::{Audience, at};
use crate::series::linalg::{add_scaled, dot};
use crate::series::resampling::{DRAWS, Test};
use crate::series::stats::{finite, gaussian, mean, mean_of_known};

/// The first components are each cut in two, and in three.
const COMPONENTS: usize = 2;
const CUTS: usize = 2;
const POWER_STEPS: usize = 20;
/// The smallest cluster, as a count and as a share of those who are split; and the fewest listeners who are.
const MIN_SIZE: (usize, f64) = (4, 0.1);
const MIN_LISTENERS: usize = 10;
/// Songs count that half of the listeners rated, and listeners who rated this share of those.
const MIN_SHARED: f64 = 0.75;

#[derive(Debug, Clone)]
pub struct Clusters {
    /// Listeners' numbers, the largest cluster first. Empty unless there are several.
    pub members: Vec<Vec<usize>>,
    /// Of the first split; none if too few listeners share their songs.
    pub p: Option<f64>,
}

impl Clusters {
    pub(super) fn new(audience: &Audience, seed: u64) -> Self {
        let songs = Vec::from_iter(
            (0..audience.songs.len())
                .filter(|&song| 2 * audience.songs[song].1.raters.len() >= audience.raters.len()),
        );
        let splitter = Splitter {
            audience,
            may_ring: songs.len() <= 2,
            seed,
        };
        let (mut members, mut first_p, mut waiting) =
            (Vec::new(), None, vec![departures(audience, &songs)]);
        while let Some(group) = waiting.pop() {
            let split = splitter.split(&group);
            first_p = first_p.or(split.as_ref().map(|(p, _)| *p));
            match split.filter(|(p, _)| audience.is_significant(*p)) {
                Some((_, parts)) => waiting.extend(
                    parts
                        .iter()
                        .map(|part| Vec::from_iter(part.iter().map(|&place| group[place].clone()))),
                ),
                None => members.push(Vec::from_iter(group.iter().map(|(rater, _)| *rater))),
            }
        }
        members
            .iter_mut()
            .for_each(|cluster| cluster.sort_unstable());
        members.sort_by_key(|cluster| (std::cmp::Reverse(cluster.len()), cluster.first().copied()));
        Self {
            members: if members.len() > 1 {
                members
            } else {
                Vec::new()
            },
            p: first_p,
        }
    }

    /// From 1.
    pub fn of(&self, rater: usize) -> Option<usize> {
        self.members
            .iter()
            .position(|cluster| cluster.contains(&rater))
            .map(|place| place + 1)
    }
}

/// Each listener's curves end to end, less their own means and the mean curves, as shares of the scale. Rows that so
/// many lack that those could be a cluster are left out.
fn departures(audience: &Audience, songs: &[usize]) -> Vec<(usize, Vec<f64>)> {
    let pairs = Vec::from_iter(
        audience
            .pairs()
            .into_iter()
            .filter(|(song, _)| songs.contains(song)),
    );
    let mut heard = vec![0; audience.raters.len()];
    for (rater, _) in pairs
        .iter()
        .flat_map(|&(song, output)| audience.curves(song, output))
    {
        heard[rater] += 1;
    }
    let raters =
        Vec::from_iter((0..heard.len()).filter(|&rater| {
            f64::from(heard[rater]) >= (MIN_SHARED * pairs.len() as f64).max(1.0)
        }));
    let smallest = MIN_SIZE.0.max((MIN_SIZE.1 * raters.len() as f64) as usize);
    let mut all = Vec::from_iter(raters.iter().map(|&rater| (rater, Vec::new())));
    for (song, output) in pairs {
        let (known, unit) = (
            HashMap::<_, _>::from_iter(audience.curves(song, output)),
            audience.scales[output].width(),
        );
        let curves = Vec::from_iter(
            raters
                .iter()
                .map(|rater| known.get(rater).copied().unwrap_or_default()),
        );
        let mut rows = audience.rows(song);
        rows.retain(|&row| {
            curves
                .iter()
                .filter(|curve| at(curve, row).is_nan())
                .count()
                < smallest
        });
        let usual =
            Vec::from_iter(rows.iter().map(|&row| {
                mean_of_known(curves.iter().map(|curve| at(curve, row))).unwrap_or(0.0)
            }));
        for ((_, own), curve) in all.iter_mut().zip(curves) {
            let apart = || {
                rows.iter()
                    .zip(&usual)
                    .map(|(&row, usual)| (at(curve, row) - usual) / unit)
            };
            let level = mean_of_known(apart()).unwrap_or(0.0);
            own.extend(apart().map(|value| finite(value - level).unwrap_or(0.0)));
        }
    }
    all.retain(|(_, own)| !own.is_empty());
    all
}

/// The listeners' scores on the first components, by the power method.
fn components(group: &[(usize, Vec<f64>)], rng: &mut fastrand::Rng) -> Vec<Vec<f64>> {
    let mut found = vec![vec![(group.len() as f64).sqrt().recip(); group.len()]];
    for _ in 0..COMPONENTS {
        let mut scores = Vec::from_iter(group.iter().map(|_| gaussian(rng)));
        for step in 0..=POWER_STEPS {
            if step > 0 {
                let mut direction = vec![0.0; group[0].1.len()];
                group
                    .iter()
                    .zip(&scores)
                    .for_each(|((_, own), score)| add_scaled(&mut direction, *score, own));
                scores = group.iter().map(|(_, own)| dot(own, &direction)).collect();
            }
            for earlier in &found {
                let overlap = dot(&scores, earlier);
                add_scaled(&mut scores, -overlap, earlier);
            }
            let scale = finite(dot(&scores, &scores).sqrt().recip()).unwrap_or(0.0);
            scores.iter_mut().for_each(|score| *score *= scale);
        }
        found.push(scores);
    }
    found.split_off(1)
}

/// Cuts `sorted` values again and again where that explains most. Gives each cut with the share explained so far.
fn cuts(sorted: &[f64], min_size: usize) -> Vec<(usize, f64)> {
    let centre = mean(sorted);
    let mut sums = vec![0.0];
    sorted
        .iter()
        .for_each(|value| sums.push(sums[sums.len() - 1] + value - centre));
    let total: f64 = sorted.iter().map(|value| (value - centre).powi(2)).sum();
    let between = |from: usize, to: usize| (sums[to] - sums[from]).powi(2) / (to - from) as f64;
    let (mut edges, mut made, mut explained) = (vec![0, sorted.len()], Vec::new(), 0.0);
    for _ in 0..CUTS {
        let candidates = edges.windows(2).flat_map(|ends| {
            let (from, to) = (ends[0], ends[1]);
            (from + min_size..=to.saturating_sub(min_size)).map(move |cut| {
                (
                    cut,
                    between(from, cut) + between(cut, to) - between(from, to),
                )
            })
        });
        let Some((cut, gain)) = candidates.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        explained += finite(gain / total).unwrap_or(0.0);
        made.push((cut, explained));
        edges.insert(edges.partition_point(|&edge| edge < cut), cut);
    }
    made
}

struct Splitter<'a> {
    audience: &'a Audience,
    /// Shifted copies of one or two curves lie on a ring, which is denser at its ends when seen from the side.
    may_ring: bool,
    seed: u64,
}

impl Splitter<'_> {
    /// The clearest split, as places in the `group`, with its p among all that were tried.
    fn split(&self, group: &[(usize, Vec<f64>)]) -> Option<(f64, Vec<Vec<usize>>)> {
        group.get(MIN_LISTENERS - 1)?;
        let min_size = MIN_SIZE.0.max((MIN_SIZE.1 * group.len() as f64) as usize);
        let by_chance = |draw: usize| {
            let mut rng = fastrand::Rng::with_seed(
                self.seed ^ (draw as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            );
            let spread = |even: f64| {
                if self.may_ring {
                    (std::f64::consts::PI * even).cos()
                } else {
                    even
                }
            };
            let mut values = Vec::from_iter(group.iter().map(|_| spread(rng.f64())));
            values.sort_unstable_by(f64::total_cmp);
            cuts(&values, min_size)
        };
        let drawn: Vec<_> = (0..DRAWS).into_par_iter().map(by_chance).collect();
        let mut splits = Vec::new();
        for scores in components(group, &mut fastrand::Rng::with_seed(self.seed)) {
            let mut order = Vec::from_iter(0..group.len());
            order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            let mut edges = vec![0, group.len()];
            for (made, (cut, observed)) in cuts(
                &Vec::from_iter(order.iter().map(|&place| scores[place])),
                min_size,
            )
            .into_iter()
            .enumerate()
            {
                let test = Test {
                    observed,
                    drawn: drawn
                        .iter()
                        .map(|cuts| cuts[made.min(cuts.len() - 1)].1)
                        .collect(),
                };
                edges.insert(edges.partition_point(|&edge| edge < cut), cut);
                let p = (test.p() * (COMPONENTS * CUTS) as f64).min(1.0);
                splits.push((
                    p,
                    Vec::from_iter(
                        edges
                            .windows(2)
                            .map(|ends| order[ends[0]..ends[1]].to_vec()),
                    ),
                ));
            }
        }
        // A third part of two clusters is significant too, so the simplest significant split wins.
        let rank = |(p, parts): &(f64, Vec<Vec<usize>>)| {
            if self.audience.is_significant(*p) {
                parts.len() as f64 - 10.0 + p
            } else {
                *p
            }
        };
        splits
            .into_iter()
            .min_by(|a, b| rank(a).total_cmp(&rank(b)))
    }
}
