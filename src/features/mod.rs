//! Measures music. Each family of features has a file, and the catalogue lists them all.
//!
//! Frequencies are in Hz, levels in dB SPL and times in seconds unless a name says otherwise.

mod audio;
pub mod catalogue;
mod chords;
mod dissonance;
mod fingerprint;
mod key;
mod level;
mod loudness;
mod marsyas;
mod mel;
mod midi;
mod notes;
mod onsets;
mod peaks;
mod pulse;
mod rows;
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

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use audio::Analyser;
pub use catalogue::{Family, Feature};
pub use fingerprint::{AudioPrinter, Fingerprint};
pub use level::LevelMeter;
pub use midi::measure_score;
pub use rows::Clock;
pub use twins::twins;
pub use voices::{PartLabel, VoiceLabels};

/// Raised whenever a feature's values change, so that caches are renewed and older saved models are flagged.
pub const VERSION: u32 = 2;

/// The sound field in which the music is heard.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    #[default]
    Diffuse,
    /// From straight ahead.
    Free,
}

/// Everything besides the file and the rate that a feature's value depends on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// dB SPL of a full-scale sine.
    pub full_scale_db: f64,
    pub field: Field,
    /// LUFS (ITU-R BS.1770) to bring each song to before measuring it.
    pub normalise: Option<f64>,
    /// The tempo that tracking leans to when half or double would fit too.
    pub preferred_bpm: f64,
    pub voices: VoiceLabels,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            full_scale_db: 94.0,
            field: Field::Diffuse,
            normalise: None,
            preferred_bpm: 120.0,
            voices: VoiceLabels::default(),
        }
    }
}

impl Settings {
    /// The first setting that is out of range, with the reason.
    pub fn fault(&self) -> Option<(&'static str, String)> {
        let ranges = [
            ("full_scale_db", self.full_scale_db, 20.0..=140.0),
            ("normalise", self.normalise.unwrap_or(0.0), -70.0..=0.0),
            ("preferred_bpm", self.preferred_bpm, 30.0..=240.0),
        ];
        let (key, value, range) = ranges.into_iter().find(|(_, value, range)| !range.contains(value))?;
        Some((key, format!("`{key}` is {value}, but must be from {} to {}", range.start(), range.end())))
    }
}

/// One feature of one song.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// A value per row, without gaps; empty if the song lacks this feature.
    pub rows: Vec<f64>,
    /// The value for the song as a whole.
    pub whole: Option<f64>,
}

/// What one file gave.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub seconds: f64,
    pub tracks: IndexMap<String, Track>,
    /// Doubts about the tempo, which do not matter where a beat file replaces it.
    pub tempo_warning: Option<String>,
    /// The tracked beats, if the tempo was asked for.
    pub beats: Vec<f64>,
}

impl Measured {
    pub fn has(&self, family: Family) -> bool {
        catalogue::of_family(family).all(|feature| self.tracks.contains_key(&feature.name))
    }

    /// Adds other families of the same file.
    pub fn join(&mut self, other: Self) {
        if other.has(Family::Tempo) {
            (self.beats, self.tempo_warning) = (other.beats, other.tempo_warning);
        }
        self.tracks.extend(other.tracks);
    }

    fn add(&mut self, family: Family, tracks: Vec<Track>) {
        let names = catalogue::of_family(family).map(|feature| feature.name.clone());
        debug_assert_eq!(names.clone().count(), tracks.len(), "{family:?}");
        self.tracks.extend(names.zip(tracks));
    }
}
