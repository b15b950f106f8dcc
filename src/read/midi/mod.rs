//! Standard MIDI files, formats 0 and 1, as notes in seconds.

mod file;
mod performance;
mod score;

#[cfg(feature = "internals")]
pub use file::parse;
pub use file::read;
pub use score::{Note, Part, Score};
