//! Sends a score through the families that were asked for.

use super::catalogue::Family;
use super::measured::Measured;
use super::rows::Clock;
use super::settings::Settings;
use super::{midi, voices};
use crate::read::midi::Score;

/// The clock's length is the audio's where the score stands beside audio.
pub fn measure_score(
    score: &Score,
    families: &std::collections::BTreeSet<Family>,
    clock: Clock,
    settings: &Settings,
) -> Measured {
    let notes = voices::played(score, &settings.voices);
    let mut measured = Measured {
        seconds: score.seconds,
        ..Measured::default()
    };
    if families.contains(&Family::Voices) {
        measured.add(Family::Voices, voices::tracks(score, &notes, clock));
    }
    if families.contains(&Family::Score) {
        measured.add(Family::Score, midi::tracks(&notes, clock));
    }
    measured
}
