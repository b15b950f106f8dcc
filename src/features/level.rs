//! Programme loudness after ITU-R BS.1770, for bringing songs to one level.

use ebur128::{Channel, EbuR128, Mode};

use crate::error::{Error, Result};
use crate::read::audio::{Block, Speaker};

/// Meters the channels themselves, whose powers add up.
#[derive(Default)]
pub struct LevelMeter {
    /// One for each stretch of the song with its own rate or layout.
    meters: Vec<(Vec<Speaker>, EbuR128)>,
}

impl LevelMeter {
    pub fn push(&mut self, block: &Block) -> Result<()> {
        if self.meters.last().is_none_or(|(speakers, meter)| {
            *speakers != block.speakers || meter.rate() != block.rate
        }) {
            let channel = |speaker: &Speaker| match speaker {
                Speaker::LeftSurround | Speaker::RightSurround => Channel::LeftSurround,
                Speaker::LowFrequency => Channel::Unused,
                Speaker::Left | Speaker::Right | Speaker::Centre | Speaker::Among(_) => {
                    Channel::Center
                }
            };
            let mut meter = EbuR128::new(block.speakers.len() as u32, block.rate, Mode::I)
                .map_err(Error::new)?;
            meter
                .set_channel_map(&block.speakers.iter().map(channel).collect::<Vec<_>>())
                .map_err(Error::new)?;
            self.meters.push((block.speakers.clone(), meter));
        }
        let planes: Vec<&[f32]> = block.planes.iter().map(Vec::as_slice).collect();
        self.meters
            .last_mut()
            .map_or(Ok(()), |(_, meter)| meter.add_frames_planar_f32(&planes))
            .map_err(Error::new)
    }

    /// The gain in dB that brings the song to `target` LUFS; 0 for one too quiet or short to meter.
    pub fn gain_to(&self, target: f64) -> f64 {
        let level = EbuR128::loudness_global_multiple(self.meters.iter().map(|(_, meter)| meter));
        level
            .ok()
            .filter(|level| level.is_finite())
            .map_or(0.0, |level| target - level)
    }
}
