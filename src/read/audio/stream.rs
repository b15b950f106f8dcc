//! Streams a file's sound at 44,100 Hz, in mono or stereo.

use std::path::Path;

use super::decoder::Decoder;
use super::mix::{Folder, add_stereo};
use super::resample::Resampler;
use crate::error::{InFile, Result};
use crate::limits;

pub const SAMPLE_RATE: usize = 44_100;

/// About a third of a second, over which opposed channels are recognised.
const BLOCK_FRAMES: usize = 16_384;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mix {
    Mono = 1,
    /// Interleaved left and right.
    Stereo = 2,
}

pub struct AudioStream {
    pub decoder: Decoder,
    mix: Mix,
    folder: Folder,
    /// Left and right as they are gathered, at `rate`.
    sides: [Vec<f32>; 2],
    rate: u32,
    resampler: Option<Resampler>,
    mixed: Vec<f32>,
    ended: bool,
}

impl AudioStream {
    pub fn open(path: &Path, mix: Mix) -> Result<Self> {
        let decoder = Decoder::open(path)?;
        limits::check_length(decoder.declared_seconds().unwrap_or(0.0), 0.0).in_file(path)?;
        let (folder, sides, mixed) = Default::default();
        Ok(Self {
            decoder,
            mix,
            folder,
            sides,
            rate: 0,
            resampler: None,
            mixed,
            ended: false,
        })
    }

    /// The next samples, or none at the end.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        if self.ended {
            return Ok(None);
        }
        // A block at another rate waits for the next turn.
        let (rate, mut waiting) = (self.rate, <[Vec<f32>; 2]>::default());
        while self.sides[0].len() < BLOCK_FRAMES && self.rate == rate && !self.ended {
            match self.decoder.next_block()? {
                Some(block) => {
                    self.rate = block.rate;
                    add_stereo(
                        if block.rate == rate {
                            &mut self.sides
                        } else {
                            &mut waiting
                        },
                        &block.speakers,
                        &block.planes,
                    );
                }
                None => self.ended = true,
            }
        }
        self.mixed.clear();
        match self.mix {
            Mix::Mono => self.folder.fold(&self.sides, &mut self.mixed),
            Mix::Stereo => self.mixed.extend(
                self.sides[0]
                    .iter()
                    .zip(&self.sides[1])
                    .flat_map(|(&a, &b)| [a, b]),
            ),
        }
        for (side, waiting) in self.sides.iter_mut().zip(waiting) {
            side.clone_from(&waiting);
        }
        if rate == 0 {
            return self.next_block();
        }
        if rate as usize != SAMPLE_RATE {
            let mut resampler = self.resampler.take().map_or_else(
                || Resampler::new(rate as usize, SAMPLE_RATE, self.mix as usize),
                Ok,
            )?;
            self.mixed = resampler
                .convert(&self.mixed, self.ended || self.rate != rate)?
                .to_vec();
            self.resampler = (self.rate == rate).then_some(resampler);
        }
        Ok(Some(&self.mixed))
    }
}
