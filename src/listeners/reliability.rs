//! How well the listeners agree on one song.

use super::audience::{Audience, at};
use crate::ratings::Alpha;
use crate::series::stats::{finite, mean, variance};

/// The ICC needs a full table, so it leaves out those who rated less than this share of what the most did.
const MIN_COVERAGE: f64 = 0.8;

#[derive(Debug, Clone)]
pub struct Reliability {
    pub raters: usize,
    pub alpha: Option<f64>,
    /// Shrout and Fleiss's ICC(2,1) and ICC(2,k): the absolute agreement of one listener, and of their mean.
    pub icc: Option<[f64; 2]>,
    /// By row, the standard deviation between listeners; NaN with fewer than two.
    pub spread: Vec<f64>,
}

impl Reliability {
    pub(super) fn new(audience: &Audience, song: usize, output: usize) -> Self {
        let (panel, curves) = (&*audience.songs[song].1, audience.curves(song, output));
        let known = |curve: &[f64]| curve.iter().filter(|value| value.is_finite()).count() as f64;
        let most = curves
            .iter()
            .map(|(_, curve)| known(curve))
            .fold(0.0, f64::max);
        let full = Vec::from_iter(
            curves
                .iter()
                .filter(|(_, curve)| known(curve) >= MIN_COVERAGE * most),
        );
        let rows = (0..panel.rows())
            .map(|row| Vec::from_iter(full.iter().map(|(_, curve)| at(curve, row))));
        Self {
            raters: curves.len(),
            alpha: Alpha::of(&[panel], output).all,
            icc: icc(&Vec::from_iter(
                rows.filter(|row| row.iter().all(|value| value.is_finite())),
            )),
            spread: panel.per_row(output, |values| {
                if values.len() > 1 {
                    variance(values).sqrt()
                } else {
                    f64::NAN
                }
            }),
        }
    }
}

/// From the mean squares of a two-way analysis of variance.
fn icc(rows: &[Vec<f64>]) -> Option<[f64; 2]> {
    let raters = rows.get(2)?.len();
    let (n, k) = (rows.len() as f64, raters as f64);
    let of_rows = k * variance(&Vec::from_iter(rows.iter().map(|row| mean(row))));
    let of_raters = n * variance(&Vec::from_iter(
        (0..raters).map(|rater| rows.iter().map(|row| row[rater]).sum::<f64>() / n),
    ));
    let within: f64 = rows.iter().map(|row| variance(row)).sum();
    let error = (within - of_raters) / (n - 1.0);
    let share =
        |total: f64| finite((of_rows - error) / total).filter(|_| raters > 1 && total > 0.0);
    Some([
        share(of_rows + (k - 1.0) * error + k * (of_raters - error) / n)?,
        share(of_rows + (of_raters - error) / n)?,
    ])
}
