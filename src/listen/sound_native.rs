//! Sound on macOS and Windows, whose audio interfaces are part of the system.

use std::sync::mpsc::{SyncSender, sync_channel};

use tinyaudio::{OutputDevice, OutputDeviceParameters, run_output_device};

use crate::error::{Error, Result};
use crate::read::audio::SAMPLE_RATE;

const BLOCK_FRAMES: usize = 1024;
/// One block waits in the queue, and the device keeps two more.
const WAITING_BLOCKS: usize = 3;

/// An open stream of interleaved stereo.
pub struct Output {
    queue: SyncSender<f32>,
    _device: OutputDevice,
}

impl Output {
    pub fn open() -> Result<Self> {
        let (queue, samples) = sync_channel(2 * BLOCK_FRAMES);
        let parameters =
            OutputDeviceParameters { sample_rate: SAMPLE_RATE, channels_count: 2, channel_sample_count: BLOCK_FRAMES };
        let fill = move |block: &mut [f32]| {
            // The two samples of a frame are sent together, so the second is never long in coming.
            for frame in block.as_chunks_mut::<2>().0 {
                *frame = samples.try_recv().map_or([0.0; 2], |left| [left, samples.recv().unwrap_or(0.0)]);
            }
        };
        let device = run_output_device(parameters, fill)
            .map_err(|cause| Error::new(format!("no sound device answers: {cause}")))?;
        Ok(Self { queue, _device: device })
    }

    /// Blocks until there is room, and returns the seconds of sound that are written but not yet heard.
    pub fn write(&mut self, samples: &[f32]) -> Result<f64> {
        samples
            .iter()
            .try_for_each(|&sample| self.queue.send(sample))
            .map_err(|_| Error::new("the sound device stopped answering"))?;
        Ok((WAITING_BLOCKS * BLOCK_FRAMES) as f64 / SAMPLE_RATE as f64)
    }
}
