//! Streaming rate conversion whose output is aligned with its input and equally long.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _, WindowFunction};

use crate::error::{Error, Result};

pub struct Resampler {
    converter: Fft<f32>,
    channels: usize,
    ratio: f64,
    waiting: Vec<f32>,
    output: Vec<f32>,
    /// Output samples that are only the filter's delay.
    delay_left: usize,
    frames_in: usize,
    samples_out: usize,
}

impl Resampler {
    pub fn new(from: usize, to: usize, channels: usize) -> Result<Self> {
        let converter = Fft::new_custom(
            from,
            to,
            2048,
            1,
            channels,
            WindowFunction::BlackmanHarris2,
            FixedSync::Both,
        )
        .map_err(Error::new)?;
        Ok(Self {
            delay_left: converter.output_delay() * channels,
            converter,
            channels,
            ratio: to as f64 / from as f64,
            waiting: Vec::new(),
            output: Vec::new(),
            frames_in: 0,
            samples_out: 0,
        })
    }

    pub fn convert(&mut self, interleaved: &[f32], is_last: bool) -> Result<&[f32]> {
        let (taken, given) = (
            self.converter.input_frames_next(),
            self.converter.output_frames_next(),
        );
        self.frames_in += interleaved.len() / self.channels;
        self.waiting.extend_from_slice(interleaved);
        if is_last {
            self.waiting
                .resize(self.waiting.len() + 2 * taken * self.channels, 0.0);
        }
        let chunks = self.waiting.len() / (taken * self.channels);
        self.output.resize(chunks * given * self.channels, 0.0);
        let inputs = self.waiting.chunks_exact(taken * self.channels);
        for (input, output) in inputs.zip(self.output.chunks_exact_mut(given * self.channels)) {
            let input = InterleavedSlice::new(input, self.channels, taken).map_err(Error::new)?;
            let mut output =
                InterleavedSlice::new_mut(output, self.channels, given).map_err(Error::new)?;
            self.converter
                .process_into_buffer(&input, &mut output, None)
                .map_err(Error::new)?;
        }
        self.waiting.drain(..chunks * taken * self.channels);

        let start = self.delay_left.min(self.output.len());
        self.delay_left -= start;
        let due = ((self.frames_in as f64 * self.ratio).round() as usize).max(1) * self.channels
            - self.samples_out;
        let length = due.min(self.output.len() - start);
        self.samples_out += length;
        Ok(&self.output[start..start + length])
    }
}
