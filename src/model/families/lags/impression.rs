//! What an input says about a song as a whole.

use multiversion::multiversion;

use crate::model::bounds::Scaling;
use crate::series::Music;
use crate::series::stats::mean;

/// How much the last row counts towards a song's level, against the first.
/// Early music has the rest of the song to act on the ratings, and late music has not. Tuned on VGMIDI and DEAM.
const LAST_WEIGHT: f64 = 0.1;

/// A row counts as z = STEEPNESS · (u − mean)/sd, and its influence z/√(1 + z²) levels off beyond z = 1.
/// Tuned on VGMIDI and DEAM.
const STEEPNESS: f64 = 1.5;

/// What one input says about one song as a whole. Both are 0 at the training mean.
#[derive(Debug, Clone, Copy, Default)]
pub struct Summary {
    /// The song's mean less the training mean.
    pub offset: f64,
    /// The weighted mean of z/√(1 + z²) over the rows, which no outlier can move far.
    pub impression: f64,
}

impl Summary {
    /// `values` are those of the model's input number `input`.
    pub fn of(values: &[f64], music: &Music, scaling: &Scaling, input: usize) -> Self {
        let (centre, sd) = (scaling.input_means[input], scaling.input_sds[input]);
        if values.is_empty() || sd == 0.0 {
            return Self::default();
        }
        let values = &values[..music.heard_rows];
        let impression = impression(values, centre, STEEPNESS / sd);
        let Some(bounds) = scaling.input_bounds(input) else {
            return Self {
                offset: mean(values) - centre,
                impression,
            };
        };
        Self {
            offset: bounds.values.clamp(mean(&bounds.limit_swing(values))) - centre,
            impression: bounds.impressions.clamp(impression),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn impression(values: &[f64], centre: f64, scale: f64) -> f64 {
    let fall = (1.0 - LAST_WEIGHT) / values.len() as f64;
    let term = |row: f64, value: f64| {
        let z = (value - centre) * scale;
        (1.0 - fall * (row + 0.5)) * z / (1.0 + z * z).sqrt()
    };
    let (chunks, rest) = values.as_chunks::<4>();
    let (mut lanes, mut rows) = ([0.0; 4], [0.0, 1.0, 2.0, 3.0]);
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(rows[lane], chunk[lane]));
        rows = rows.map(|row| row + 4.0);
    }
    let total = lanes.iter().sum::<f64>()
        + rest
            .iter()
            .zip(rows)
            .map(|(&value, row)| term(row, value))
            .sum::<f64>();
    total / (values.len() as f64 * (1.0 + LAST_WEIGHT) / 2.0)
}
