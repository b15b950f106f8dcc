//! What a user may choose about how music is measured.

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::voices::VoiceLabels;
use crate::error::{Error, Result};

/// The sound field in which the music is heard.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
    pub fn check(&self) -> Result<()> {
        let ranges = [
            ("full_scale_db", self.full_scale_db, 20.0..=140.0),
            ("normalise", self.normalise.unwrap_or(0.0), -70.0..=0.0),
            ("preferred_bpm", self.preferred_bpm, 30.0..=240.0),
        ];
        for (key, value, range) in ranges {
            if !range.contains(&value) {
                return Err(Error::at_key(
                    key,
                    format!(
                        "`{key}` is {value}, but must be from {} to {}",
                        range.start(),
                        range.end()
                    ),
                ));
            }
        }
        Ok(())
    }
}
