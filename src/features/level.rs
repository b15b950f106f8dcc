//! Programme loudness after ITU-R BS.1770, for bringing songs to one level.

use ebur128::{EbuR128, Mode};

use crate::error::{Error, Result};
use crate::read::audio::SAMPLE_RATE;

/// Meters the mono mix, since that is what the features measure.
pub struct LevelMeter(EbuR128);

impl LevelMeter {
    pub fn new() -> Result<Self> {
        EbuR128::new(1, SAMPLE_RATE as u32, Mode::I).map(Self).map_err(Error::new)
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.0.add_frames_f32(samples).map_err(Error::new)
    }

    /// The gain in dB that brings the song to `target` LUFS; 0 for one too quiet or short to meter.
    pub fn gain_to(&self, target: f64) -> f64 {
        self.0.loudness_global().ok().filter(|level| level.is_finite()).map_or(0.0, |level| target - level)
    }
}
