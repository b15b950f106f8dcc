//! Sound on macOS and Windows, whose audio interfaces are part of the system.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, OutputCallbackInfo, Stream, StreamConfig};

use crate::error::{Error, Result, fail};
use crate::read::audio::{Resampler, SAMPLE_RATE};

/// About 90 ms: enough to outlast a busy moment, and little enough to stop at once.
const QUEUED_FRAMES: usize = 4096;
/// A device that takes no sound for this long has been unplugged.
const PATIENCE: Duration = Duration::from_secs(2);

/// An open stream of interleaved stereo.
pub struct Output {
    queue: SyncSender<[f32; 2]>,
    /// The device's own rate, which it may not let a program change.
    rate: f64,
    resampler: Resampler,
    /// Seconds.
    given: f64,
    device: Arc<Progress>,
    _stream: Stream,
}

/// In frames.
#[derive(Default)]
struct Progress {
    taken: AtomicU64,
    /// Taken, but not yet heard.
    held: AtomicU64,
}

impl Output {
    pub fn open() -> Result<Self> {
        let Some(speaker) = cpal::default_host().default_output_device() else {
            fail!("there is no sound device")
        };
        let no_answer =
            |cause: &dyn std::fmt::Display| Error::new(format!("no sound device answers: {cause}"));
        let sample_rate = speaker
            .default_output_config()
            .map_err(|cause| no_answer(&cause))?
            .sample_rate();
        let (rate, resampler) = (
            f64::from(sample_rate),
            Resampler::new(SAMPLE_RATE, sample_rate as usize, 2)?,
        );
        let (queue, frames) = sync_channel(QUEUED_FRAMES);
        let device = Arc::new(Progress::default());
        let progress = device.clone();
        let fill = move |block: &mut [f32], info: &OutputCallbackInfo| {
            block.fill(0.0);
            let slots = block.as_chunks_mut::<2>().0.iter_mut();
            let taken = slots
                .zip(frames.try_iter())
                .fold(0, |taken, (slot, frame)| {
                    *slot = frame;
                    taken + 1
                });
            let ahead = info
                .timestamp()
                .playback
                .duration_since(info.timestamp().callback);
            progress.taken.fetch_add(taken, Ordering::Relaxed);
            progress.held.store(
                taken + (ahead.as_secs_f64() * rate) as u64,
                Ordering::Relaxed,
            );
        };
        let config = StreamConfig {
            channels: 2,
            sample_rate,
            buffer_size: BufferSize::Default,
        };
        let stream = speaker
            .build_output_stream(config, fill, drop, Some(PATIENCE))
            .and_then(|stream| stream.play().map(|()| stream))
            .map_err(|cause| no_answer(&cause))?;
        Ok(Self {
            queue,
            rate,
            resampler,
            given: 0.0,
            device,
            _stream: stream,
        })
    }

    /// Blocks until there is room, and returns the seconds of sound that are written but not yet heard.
    pub fn write(&mut self, samples: &[f32]) -> Result<f64> {
        self.given += samples.len() as f64 / (2 * SAMPLE_RATE) as f64;
        for &frame in self.resampler.convert(samples, false)?.as_chunks::<2>().0 {
            let since = Instant::now();
            while let Err(refusal) = self.queue.try_send(frame) {
                if matches!(refusal, TrySendError::Disconnected(_)) || since.elapsed() > PATIENCE {
                    fail!("the sound device stopped answering");
                }
                std::thread::sleep(Duration::from_millis(2));
            }
        }
        let [taken, held] =
            [&self.device.taken, &self.device.held].map(|frames| frames.load(Ordering::Relaxed));
        Ok(self.given - (taken as f64 - held as f64) / self.rate)
    }
}
