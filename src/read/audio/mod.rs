//! Audio and video files as samples: the whole recording, at its true time.

mod codec;
mod decoder;
mod edits;
mod mix;
mod mp3_gaps;
mod resample;
mod riff;
mod stream;

pub use codec::Block;
pub use decoder::Decoder;
pub use mix::Speaker;
#[cfg(any(target_os = "macos", windows))]
pub use resample::Resampler;
pub use stream::{AudioStream, Mix, SAMPLE_RATE};

const CONVERT: &str = "convert it with `ffmpeg -i INPUT OUTPUT.flac`";
