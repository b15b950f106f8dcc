//! Where groups' curves part in time. A row must beat the strongest row of the whole song in the permutations, which
//! holds the error over that song (Blair & Karniski 1993).

use rayon::prelude::*;

use super::audience::{Audience, at};
use super::contrasts::{Contrast, MIN_GROUP};
use crate::series::linalg::add_scaled;
use crate::series::resampling::{DRAWS, share_reaching};
use crate::series::stats::{Paired, argmax, finite, mean, variance};

#[derive(Debug, Clone)]
pub struct Parting {
    pub contrast: usize,
    pub song: usize,
    pub output: usize,
    /// In seconds.
    pub start: f64,
    pub end: f64,
    /// Where the evidence is strongest.
    pub difference: f64,
    pub p: f64,
}

pub(super) fn partings(audience: &Audience, contrasts: &[Contrast], seed: u64) -> Vec<Parting> {
    let of_contrast = |(place, contrast): (usize, &Contrast)| {
        let of_piece = |(song, output)| in_piece(audience, contrast, [place, song, output], seed);
        audience
            .pairs()
            .into_par_iter()
            .flat_map_iter(of_piece)
            .collect::<Vec<_>>()
    };
    contrasts.iter().enumerate().flat_map(of_contrast).collect()
}

fn in_piece(
    audience: &Audience,
    of: &Contrast,
    [contrast, song, output]: [usize; 3],
    seed: u64,
) -> Vec<Parting> {
    let members: std::collections::HashMap<usize, f64> = of.members.iter().copied().collect();
    let (x, curves): (Vec<f64>, Vec<&[f64]>) = audience
        .curves(song, output)
        .into_iter()
        .filter_map(|(rater, curve)| Some((*members.get(&rater)?, curve)))
        .unzip();
    if x.len() < 2 * MIN_GROUP {
        return Vec::new();
    }
    // Each row's ratings with a mean of 0 and squares of 1, so that a product with x is a correlation but for its scale.
    let (rows, mut scores) = (audience.rows(song), vec![Vec::new(); x.len()]);
    for &row in &rows {
        let known = Vec::from_iter(
            curves
                .iter()
                .map(|curve| at(curve, row))
                .filter(|value| value.is_finite()),
        );
        let (centre, size) = (
            mean(&known),
            (variance(&known) * (known.len() as f64 - 1.0)).sqrt(),
        );
        let varies = known.len() >= 2 * MIN_GROUP && size > 1e-9 * centre.abs();
        for (own, curve) in scores.iter_mut().zip(&curves) {
            own.push(
                finite((at(curve, row) - centre) / size)
                    .filter(|_| varies)
                    .unwrap_or(0.0),
            );
        }
    }
    // Each row's product is set against its own scatter (White 1980), since a small group may be the more varied one.
    let squared = Vec::from_iter(
        scores
            .iter()
            .map(|own| Vec::from_iter(own.iter().map(|score| score * score))),
    );
    let middle = mean(&x);
    let strengths = |x: &[f64]| {
        let (mut sums, mut squares) = (vec![0.0; rows.len()], vec![f64::MIN_POSITIVE; rows.len()]);
        for (listener, x) in x.iter().map(|x| x - middle).enumerate() {
            add_scaled(&mut sums, x, &scores[listener]);
            add_scaled(&mut squares, x * x, &squared[listener]);
        }
        Vec::from_iter(
            sums.iter()
                .zip(squares)
                .map(|(sum, squares)| sum / squares.sqrt()),
        )
    };
    let (mut rng, mut shuffled) = (fastrand::Rng::with_seed(seed), x.clone());
    let draw = |_| {
        rng.shuffle(&mut shuffled);
        strengths(&shuffled)
            .iter()
            .fold(0.0, |most: f64, sum| most.max(sum.abs()))
    };
    let (peaks, observed) = (Vec::from_iter((0..DRAWS).map(draw)), strengths(&x));
    let p = |place: usize| share_reaching(&peaks, observed[place].abs() * (1.0 - 1e-9));
    let significant =
        Vec::from_iter((0..rows.len()).filter(|&place| audience.is_significant(p(place))));
    let parting = |run: &[usize]| {
        let peak = run[argmax(run.iter().map(|&place| observed[place].abs()))?];
        let sums = Paired::of(
            x.iter()
                .zip(&curves)
                .map(|(&x, curve)| (x, at(curve, rows[peak])))
                .filter(|pair| pair.1.is_finite()),
        );
        let [start, end] =
            [rows[run[0]], rows[run[run.len() - 1]] + 1].map(|row| row as f64 / audience.rate);
        Some(Parting {
            contrast,
            song,
            output,
            start,
            end,
            difference: finite(sums.xy / sums.xx)?,
            p: p(peak),
        })
    };
    significant
        .chunk_by(|&a, &b| b == a + 1 && observed[a] * observed[b] > 0.0)
        .filter_map(parting)
        .collect()
}
