//! How a prior enters a model. Its curves get gains, which start from what is usual and follow the study's own
//! evidence as that grows. The constants were tuned on draws of 3 to 40 songs from VGMIDI and DEAM.

use super::impression::Summary;
use crate::limits;
use crate::model::bounds::{InputBounds, OutputBounds};
use crate::series::linalg::dot;
use crate::series::stats::{Paired, Span, finite, mean};

/// The usual gain of a curve's level counts for as much as this many songs.
pub(super) const LEVEL_SONGS: f64 = 8.0;
/// That of its changes counts for this many.
pub(super) const CHANGE_SONGS: f64 = 10.0;
/// The correlation that is expected between its changes and those of the ratings.
const USUAL_CHANGE_R: f64 = 0.35;
/// The correlation that is expected between a prior's levels and those of another study.
const USUAL_R: f64 = 0.67;
/// The standard deviation of songs' levels, as a share of the width of the scale.
const USUAL_SD: f64 = 0.135;
/// That share counts for as much as this many songs.
const SCALE_SONGS: f64 = 2.0;

/// The odds that a scale runs the same way as the prior's. Some, such as the Self-Assessment Manikin's, do not.
const SAME_WAY: f64 = 50.0;
/// The independent values that one song's changes count as.
const CHANGES_PER_SONG: f64 = 3.0;

/// The expected direction of a scale, from −1 to 1, once `count` independent pairs have correlated by `r` where they
/// usually do by `usual`. Fisher's z of them is normal about ±atanh(usual), with a variance of 1/(count − 3).
fn direction(r: Option<f64>, usual: f64, count: f64) -> f64 {
    let z = r.unwrap_or(0.0).clamp(-0.99, 0.99).atanh();
    (SAME_WAY.ln() / 2.0 + usual.atanh() * z * (count - 3.0).max(0.0)).tanh()
}

/// The gain to expect of a curve's changes, from their sums of squares and products with the ratings' in some `songs`.
pub(super) fn usual_change_gain(curve: f64, ratings: f64, product: f64, songs: f64) -> f64 {
    let r = finite(product / (curve * ratings).sqrt());
    let usual = USUAL_CHANGE_R * direction(r, USUAL_CHANGE_R, CHANGES_PER_SONG * songs);
    finite(usual * (ratings / curve).sqrt()).unwrap_or(0.0)
}

/// A prior has bounds of its own. Those of a few training songs would take away what it knows of other music.
pub(super) fn unbind(bounds: &mut InputBounds) {
    (bounds.values, bounds.swing) = (Span::about(0.0, limits::MAGNITUDE), limits::MAGNITUDE);
}

/// One curve's levels in the training songs.
pub(super) struct CurveLevels {
    pub values: Vec<f64>,
    /// How far they are expected to differ.
    pub sd: f64,
}

/// Σ (x − mean)².
fn squares(values: &[f64]) -> f64 {
    let deviations: Vec<f64> = values.iter().map(|value| value - mean(values)).collect();
    dot(&deviations, &deviations)
}

impl CurveLevels {
    /// `width` is that of the prior's own scale.
    pub fn new(songs: &[Summary], width: Option<f64>) -> Self {
        let values: Vec<f64> = songs.iter().map(|song| song.offset).collect();
        let seen = || (squares(&values) / values.len() as f64).sqrt();
        Self {
            sd: width.map_or_else(seen, |width| USUAL_R * USUAL_SD * width),
            values,
        }
    }

    /// The gain to expect before it is known how closely the curve and the ratings go together: that which brings the
    /// one to the other's scale. Few songs do not show that scale, so its ends count too. Where those are only as far
    /// as the raters went, the scale is at least so wide.
    pub fn usual_gain(&self, levels: &[f64], bounds: Option<OutputBounds>) -> f64 {
        let explained = USUAL_R * USUAL_R;
        let total = squares(levels);
        let songs = explained * squares(&self.values) / self.sd.powi(2)
            + (1.0 - explained) * (levels.len() - 1) as f64;
        let variance = bounds.map_or(total / songs, |bounds| {
            let with_scale = (total + SCALE_SONGS * (USUAL_SD * bounds.scale.width()).powi(2))
                / (songs + SCALE_SONGS);
            if bounds.is_closed {
                with_scale
            } else {
                with_scale.max(total / songs)
            }
        });
        let r = Paired::of_slices(&self.values, levels).r();
        let usual = USUAL_R * direction(r, USUAL_R, levels.len() as f64);
        finite(usual * variance.sqrt() / self.sd).unwrap_or(0.0)
    }
}
