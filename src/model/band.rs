//! The 98% band around a simulation.

use super::fitted::Fitted;
use super::{Centre, Family};
use crate::error::{Result, fail};
use crate::series::Recording;
use crate::series::linalg::Matrix;
use crate::series::stats::{Span, Z98};

/// Rows after which a stationary noise filter is taken to have forgotten an innovation.
const NOISE_MEMORY: usize = 5000;
/// The time constant with which a band closes again after strange music: about what listeners take to settle.
const NOVELTY_SECONDS: f64 = 8.0;

impl Fitted {
    /// The band around `curves`, which are this model's for `song`, by output and row. Its width is that of the errors
    /// on held-out songs. Without any, the formula gives one, but only for a song that the model has been fitted to.
    pub fn band(&self, song: &Recording, curves: &[Vec<f64>], is_training_song: bool) -> Result<Vec<Vec<Span>>> {
        let bounds = self.scaling.bounds.as_ref();
        let halves = match (&self.held_out_band, self.withheld) {
            (Some(halves), _) => halves.iter().map(|&half| vec![half; song.rows]).collect(),
            (None, _) if !is_training_song && bounds.is_some() => {
                fail!("the model has no held-out errors to say how far it may miss another song")
            }
            (None, Some(reason)) => fail!("{reason}"),
            (None, None) => self.formula_band(song),
        };
        let novelty = self.novelty(song);
        let of_output = |output: usize| {
            let edges = |row: usize| {
                let (centre, half): (f64, f64) = (curves[output][row], halves[output][row]);
                let Some(bounds) = bounds.map(|all| all.outputs[output]) else { return Span::about(centre, half) };
                let band = Span::about(centre, half.hypot(novelty[row] * bounds.scale.width()));
                if bounds.is_closed && self.structure.centre == Centre::Global {
                    Span { low: bounds.scale.clamp(band.low), high: bounds.scale.clamp(band.high) }
                } else {
                    band
                }
            };
            (0..song.rows).map(edges).collect()
        };
        Ok((0..curves.len()).map(of_output).collect())
    }

    /// Half-widths from the coefficients' uncertainty, and from the noise through the model's noise filter.
    fn formula_band(&self, song: &Recording) -> Vec<Vec<f64>> {
        let signals = self.music(song);
        // The noise of `lags` is that of held-out simulations, so it holds the coefficients' errors already.
        let mut variances = if self.structure.family == Family::Lags {
            vec![vec![0.0; song.rows]; self.structure.outputs()]
        } else {
            self.propagate(|theta| self.run(theta, &signals))
        };
        // Schubert's noise is a random walk, with no settled size; it is given the length of the song to wander.
        let memory = if self.structure.family == Family::Schubert { song.rows } else { NOISE_MEMORY };
        let mut noise = Matrix::zeros(variances.len(), variances.len());
        for (lag, response) in self.noise_system().impulse_responses().take(memory).enumerate() {
            let added = &response * &self.noise * response.transpose();
            noise += &added;
            if lag > 2 * crate::limits::ORDER && (0..noise.nrows()).all(|o| added[(o, o)] <= 1e-9 * noise[(o, o)]) {
                break;
            }
        }
        for (output, curve) in variances.iter_mut().enumerate() {
            curve.iter_mut().for_each(|variance| *variance = Z98 * (*variance + noise[(output, output)]).sqrt());
        }
        variances
    }

    /// By row, from 0 to 1: how far the strangest input lies beyond its bounds, as a share of their width.
    /// At 1 the band takes in the whole scale.
    fn novelty(&self, song: &Recording) -> Vec<f64> {
        let mut novelty = vec![0.0_f64; song.rows];
        for (input, bounds) in self.scaling.bounds.iter().flat_map(|all| all.inputs.iter().enumerate()) {
            if self.scaling.input_sds[input] == 0.0 {
                continue;
            }
            let values = self.input(input, song);
            let (limited, width) = match self.structure.centre {
                Centre::Global => {
                    (values.iter().map(|&value| bounds.values.clamp(value)).collect(), bounds.values.width())
                }
                Centre::Song => (bounds.limit_swing(&values), 2.0 * bounds.swing),
            };
            for (row, (value, limited)) in values.iter().zip(limited.iter()).enumerate() {
                if value != limited {
                    novelty[row] = novelty[row].max(((value - limited).abs() / width).min(1.0));
                }
            }
        }
        let decay = (-1.0 / (NOVELTY_SECONDS * self.rate)).exp();
        for row in 1..song.rows {
            novelty[row] = novelty[row].max(decay * novelty[row - 1]);
        }
        novelty
    }
}
