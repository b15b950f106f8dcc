//! Playing songs, and recording a listener's ratings of them.

mod player;
mod recorder;
mod sitting;
#[cfg_attr(any(target_os = "macos", windows), path = "sound_native.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "sound_unix.rs")]
mod sound;

pub use player::{Player, check_sound};
pub use recorder::Recorder;
pub use sitting::Sitting;
