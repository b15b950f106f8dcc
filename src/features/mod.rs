//! Measures music. Each family of features has a file, and the catalogue lists them all.
//!
//! Frequencies are in Hz, levels in dB SPL and times in seconds unless a name says otherwise.

mod audio;
mod beats;
pub mod catalogue;
mod chords;
mod declared;
mod dissonance;
mod fingerprint;
mod key;
mod level;
mod loudness;
mod marsyas;
mod measured;
mod mel;
mod midi;
mod modulation;
mod notes;
mod onsets;
mod outline;
mod peaks;
mod period;
mod pulse;
mod rows;
mod score;
mod settings;
mod spectrum;
mod stft;
pub mod tempo;
mod tonalness;
mod tones;
mod twins;
mod vector;
mod voices;

#[cfg(test)]
mod checks;

pub use audio::Analyser;
pub use catalogue::Family;
pub use fingerprint::{Fingerprint, Landmark};
pub use level::LevelMeter;
pub use measured::Measured;
pub use outline::{Outline, Spectrogram};
pub use rows::{Clock, Track};
pub use score::measure_score;
pub use settings::{Field, Settings};
pub use twins::{PrintIndex, twins};
pub use voices::PartLabel;

/// Raised whenever a feature's values change, so that caches are renewed and older saved models are flagged.
pub const VERSION: u32 = 5;
