//! The band around a simulation.

use super::fitted::Fitted;
use super::inputs::Centre;
use super::linear::spectral_radius;
use crate::error::{Result, fail};
use crate::series::linalg::Matrix;
use crate::series::stats::{Span, normal_width};
use crate::series::{Curves, Music};

/// Rows after which a stationary noise filter is taken to have forgotten an innovation.
const NOISE_MEMORY: usize = 5000;
/// The time constant with which a band closes again after strange music: about what listeners take to settle.
const NOVELTY_SECONDS: f64 = 8.0;

impl Fitted {
    /// The band around `curves`, which are this model's for `music`, by output and row. Its width is that of the errors
    /// on held-out songs. Without any, the formula gives one, but only for a song that the model has been fitted to.
    pub fn band(
        &self,
        music: &Music,
        curves: &[Vec<f64>],
        is_training_song: bool,
    ) -> Result<Vec<Vec<Span>>> {
        let bounds = self.scaling.bounds.as_ref();
        let halves = match (&self.held_out_band, self.withheld) {
            (Some(halves), _) => halves.iter().map(|&half| vec![half; music.rows]).collect(),
            (None, _) if !is_training_song && bounds.is_some() => {
                fail!("the model has no held-out errors to say how far it may miss another song")
            }
            (None, Some(reason)) => fail!("{reason}"),
            (None, None) => self.formula_band(music),
        };
        let novelty = self.novelty(music);
        let of_output = |output: usize| {
            let edges = |row: usize| {
                let (centre, half): (f64, f64) = (curves[output][row], halves[output][row]);
                let Some(bounds) = bounds.map(|all| all.outputs[output]) else {
                    return Span::about(centre, half);
                };
                let band = Span::about(centre, half.hypot(novelty[row] * bounds.scale.width()));
                if bounds.is_closed && self.structure.centre == Centre::Global {
                    Span {
                        low: bounds.scale.clamp(band.low),
                        high: bounds.scale.clamp(band.high),
                    }
                } else {
                    band
                }
            };
            (0..music.rows).map(edges).collect()
        };
        Ok((0..curves.len()).map(of_output).collect())
    }

    /// With its held-out band stretched as a normal interval would be.
    pub fn at_level(&self, level: f64) -> Self {
        let stretch = normal_width(level) / normal_width(self.level);
        let held_out_band = self
            .held_out_band
            .as_ref()
            .map(|halves| halves.iter().map(|half| stretch * half).collect());
        Self {
            level,
            held_out_band,
            ..self.clone()
        }
    }

    /// Half-widths from the coefficients' uncertainty, and from the noise through the model's noise filter.
    fn formula_band(&self, music: &Music) -> Curves {
        let (outputs, width) = (self.structure.outputs, normal_width(self.level));
        let Some(linear) = self.linear().filter(|linear| linear.predictor().is_some()) else {
            // This noise is that of held-out simulations, so it holds the coefficients' errors already.
            return (0..outputs)
                .map(|output| vec![width * self.noise[(output, output)].sqrt(); music.rows])
                .collect();
        };
        let signals = self.signals(music, self.inputs(music));
        let mut variances = self.propagate(|theta| self.run(theta, &signals));
        // Noise that is a random walk has no settled size; it is given the length of the song to wander.
        let filter = linear.noise_system(&self.theta);
        let memory = if spectral_radius(&filter.a) > 1.0 - 1e-9 {
            music.rows
        } else {
            NOISE_MEMORY
        };
        let mut noise = Matrix::zeros(outputs, outputs);
        for (lag, response) in filter.impulse_responses().take(memory).enumerate() {
            let added = &response * &self.noise * response.transpose();
            noise += &added;
            if lag > 2 * crate::limits::ORDER
                && (0..noise.nrows()).all(|o| added[(o, o)] <= 1e-9 * noise[(o, o)])
            {
                break;
            }
        }
        for (output, curve) in variances.iter_mut().enumerate() {
            for variance in curve.iter_mut() {
                *variance = width * (*variance + noise[(output, output)]).sqrt();
            }
        }
        variances
    }

    /// By row, from 0 to 1: how far the strangest input lies beyond its bounds, as a share of their width,
    /// and at least the share of inputs that the song lacks. At 1 the band takes in the whole scale.
    fn novelty(&self, music: &Music) -> Vec<f64> {
        let inputs = self.inputs(music);
        let missing = inputs.iter().filter(|values| values.is_empty()).count();
        let mut novelty = vec![missing as f64 / inputs.len().max(1) as f64; music.rows];
        for (input, bounds) in self
            .scaling
            .bounds
            .iter()
            .flat_map(|all| all.inputs.iter().enumerate())
        {
            if self.scaling.input_sds[input] == 0.0 {
                continue;
            }
            let values = &inputs[input];
            let (limited, width) = match self.structure.centre {
                Centre::Global => (
                    values
                        .iter()
                        .map(|&value| bounds.values.clamp(value))
                        .collect(),
                    bounds.values.width(),
                ),
                Centre::Song => (bounds.limit_swing(values), 2.0 * bounds.swing),
            };
            for (row, (value, limited)) in values.iter().zip(limited.iter()).enumerate() {
                if value != limited {
                    novelty[row] = novelty[row].max(((value - limited).abs() / width).min(1.0));
                }
            }
        }
        let decay = (-1.0 / (NOVELTY_SECONDS * self.rate)).exp();
        for row in 1..music.rows {
            novelty[row] = novelty[row].max(decay * novelty[row - 1]);
        }
        novelty
    }
}
