//! The features of one file.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalogue::Family;
use super::fingerprint::Fingerprint;
use super::rows::{Named, Track};
use crate::features::catalogue;

/// What one file gave.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub seconds: f64,
    pub tracks: IndexMap<String, Track>,
    /// Doubts about the tempo, which do not matter where a beat file replaces it.
    pub tempo_warning: Option<String>,
    /// The tracked beats, if the tempo was asked for.
    pub beats: Vec<f64>,
    pub fingerprint: Option<Fingerprint>,
}

impl Measured {
    pub fn has(&self, family: Family) -> bool {
        if family == Family::Fingerprint {
            return self.fingerprint.is_some();
        }
        catalogue::of_family(family).all(|feature| self.tracks.contains_key(&feature.name))
    }

    /// Adds other families of the same file.
    pub fn join(&mut self, other: Self) {
        if other.has(Family::Tempo) {
            (self.beats, self.tempo_warning) = (other.beats, other.tempo_warning);
        }
        self.fingerprint = other.fingerprint.or(self.fingerprint.take());
        self.tracks.extend(other.tracks);
    }

    pub(super) fn add(&mut self, family: Family, tracks: Named) {
        self.tracks.extend(tracks);
        assert!(
            self.has(family),
            "{family:?} did not measure all that it declares"
        );
    }
}
