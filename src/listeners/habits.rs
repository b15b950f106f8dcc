//! How each listener uses the scale, and how late they are. None of it needs the music.

use super::audience::{Audience, at};
use super::crossed::{Cell, Crossed, Songs, deviations};
use crate::series::linalg::{add_scaled, dot};
use crate::series::stats::{Span, argmax, finite, mean_of_known, variance};

/// In seconds: a lag is sought this far each way, between changes that take this long.
const MAX_LAG: f64 = 6.0;
const CHANGE_SECONDS: f64 = 2.0;
/// A listener whose changes correlate less with the others' has no lag to speak of. Chance gives about half as much
/// in a few minutes of ratings.
const MIN_CORRELATION: f64 = 0.15;

/// Of one output. Its lists are by listener.
#[derive(Debug, Clone)]
pub struct Habits {
    /// The mean rating less the average listener's on the same songs; NaN where unknown.
    pub offsets: Vec<f64>,
    /// The standard deviation within songs, over the average listener's on the same songs.
    pub movements: Vec<Option<f64>>,
    pub ranges: Vec<Span>,
    /// Of the mean ratings: between listeners, between songs, and what is left.
    pub sds: Option<[f64; 3]>,
}

impl Habits {
    pub(super) fn new(audience: &Audience, output: usize) -> Self {
        let raters = audience.raters.len();
        let (mut cells, mut sds, mut ranges) = (
            Vec::new(),
            vec![[0.0; 2]; raters],
            vec![Span::default(); raters],
        );
        for song in 0..audience.songs.len() {
            let (curves, consensus) = (
                audience.curves(song, output),
                audience.songs[song]
                    .1
                    .consensus(output, crate::ratings::Consensus::Mean),
            );
            let sd = |curve: &[f64]| {
                finite(
                    variance(&Vec::from_iter(
                        curve.iter().copied().filter(|value| value.is_finite()),
                    ))
                    .sqrt(),
                )
                .unwrap_or(0.0)
            };
            let (usual, level) = (
                mean_of_known(curves.iter().map(|(_, curve)| sd(curve))).unwrap_or(0.0),
                mean_of_known(consensus.iter().copied()).unwrap_or(0.0),
            );
            for (rater, curve) in curves {
                // One who rated only the sad half of a song is not sadder for it.
                let offset =
                    mean_of_known(curve.iter().zip(&consensus).map(|(own, all)| own - all));
                cells.extend(offset.map(|offset| Cell {
                    rater,
                    song,
                    value: level + offset,
                    weight: 1.0,
                }));
                add_scaled(&mut sds[rater], 1.0, &[sd(curve), usual]);
                ranges[rater] = ranges[rater].join(Span::of(curve));
            }
        }
        Self {
            offsets: deviations(&cells, raters),
            movements: sds.iter().map(|[own, usual]| finite(own / usual)).collect(),
            ranges,
            sds: Crossed::fit(&cells, raters, Songs::Random)
                .map(|fit| fit.variances.map(f64::sqrt)),
        }
    }
}

/// By listener, the seconds by which their changes follow those of the others: the peak of the cross-correlation.
pub(super) fn lags(audience: &Audience) -> Vec<Option<f64>> {
    let (reach, window) = (audience.rows_in(MAX_LAG), audience.rows_in(CHANGE_SECONDS));
    let mut products = vec![vec![0.0; 2 * reach + 1]; audience.raters.len()];
    let mut squares = vec![[0.0; 2]; audience.raters.len()];
    for (song, output) in audience.pairs() {
        let (rows, unit) = (
            audience.songs[song].1.rows(),
            audience.scales[output].width(),
        );
        let changes = |curve: &[f64]| {
            Vec::from_iter((0..rows).map(|row| {
                finite((at(curve, row + window) - at(curve, row)) / unit).unwrap_or(0.0)
            }))
        };
        let all = Vec::from_iter(
            audience
                .curves(song, output)
                .into_iter()
                .map(|(rater, curve)| (rater, changes(curve))),
        );
        let mut total = vec![0.0; rows];
        all.iter()
            .for_each(|(_, own)| add_scaled(&mut total, 1.0, own));
        for (rater, own) in all.iter().filter(|_| all.len() > 1 && rows > reach) {
            let others = Vec::from_iter(
                total
                    .iter()
                    .zip(own)
                    .map(|(total, own)| (total - own) / (all.len() - 1) as f64),
            );
            for (place, product) in products[*rater].iter_mut().enumerate() {
                let shared = rows - place.abs_diff(reach);
                *product += dot(
                    &own[place.saturating_sub(reach)..][..shared],
                    &others[reach.saturating_sub(place)..],
                );
            }
            add_scaled(
                &mut squares[*rater],
                1.0,
                &[dot(own, own), dot(&others, &others)],
            );
        }
    }
    let lag = |(products, [own, others]): (&Vec<f64>, &[f64; 2])| {
        let peak = argmax(products.iter().copied())
            .filter(|&peak| products[peak] > MIN_CORRELATION * (own * others).sqrt())?;
        let (before, after) = (products[peak.checked_sub(1)?], products.get(peak + 1)?);
        let vertex = 0.5 * (before - after) / (before - 2.0 * products[peak] + after);
        finite((peak as f64 + vertex - reach as f64) / audience.rate)
    };
    products.iter().zip(&squares).map(lag).collect()
}
