//! The notes of a MIDI file.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Note {
    /// Index into [`Score::parts`].
    pub part: usize,
    pub pitch: u8,
    /// dB below velocity 127 at full volume and expression, at its loudest while the key is down.
    pub level: f64,
    pub start: f64,
    /// When the sound ends: at the key's release, or the sustain pedal's if that is later.
    pub end: f64,
}

/// One channel of one track.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// Counted from 1, as sequencers show it.
    pub track: usize,
    /// Counted from 1.
    pub channel: u8,
    pub is_drums: bool,
    pub name: String,
}

#[derive(Debug, Clone, Default)]
pub struct Score {
    pub parts: Vec<Part>,
    /// In order of their starts.
    pub notes: Vec<Note>,
    /// `(seconds, beats per second)` from that time on, starting at 0 s.
    pub tempi: Vec<(f64, f64)>,
    /// Until the last note ends.
    pub seconds: f64,
}
