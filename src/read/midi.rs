//! Standard MIDI files, formats 0 and 1, as notes in seconds.

use std::collections::HashMap;
use std::path::Path;

use midly::{Format, MetaMessage, MidiMessage, Timing, TrackEventKind};

use crate::error::{Error, InFile, Result, fail};
use crate::limits;

const VOLUME: u8 = 7;
const SUSTAIN_PEDAL: u8 = 64;
const ALL_SOUND_OFF: u8 = 120;
const ALL_NOTES_OFF: u8 = 123;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Note {
    /// Index into [`Score::parts`].
    pub part: usize,
    pub pitch: u8,
    /// dB below velocity 127 at full channel volume.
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
    /// Counted from 1; channel 10 is drums.
    pub channel: u8,
    pub name: String,
}

#[derive(Debug, Clone, Default)]
pub struct Score {
    pub parts: Vec<Part>,
    /// In order of their starts.
    pub notes: Vec<Note>,
    /// `(seconds, beats per second)` from that time on, starting at 0 s.
    pub tempi: Vec<(f64, f64)>,
    pub seconds: f64,
}

pub fn read(path: &Path) -> Result<Score> {
    parse(&super::bytes(path)?).in_file(path)
}

pub fn parse(bytes: &[u8]) -> Result<Score> {
    let (header, tracks) = midly::parse(bytes).map_err(|cause| Error::new(format!("is not a MIDI file ({cause})")))?;
    if header.format == Format::Sequential {
        fail!("is MIDI format 2, a set of separate patterns; save it as format 0 or 1");
    }
    let mut events = Vec::new();
    let mut names = Vec::new();
    for (track, reader) in tracks.enumerate() {
        let mut reader = reader.map_err(|cause| Error::new(format!("track {} is damaged ({cause})", track + 1)))?;
        let (mut tick, mut name) = (0, None);
        while let unread @ 1.. = reader.unread().len() {
            let Some(Ok(event)) = reader.next() else {
                fail!(
                    "track {} cannot be read past tick {tick}, {unread} bytes before its end; export it again",
                    track + 1
                )
            };
            tick += u64::from(event.delta.as_int());
            events.push((tick, track, event.kind));
            match event.kind {
                TrackEventKind::Meta(MetaMessage::TrackName(text)) => name = name.or(Some(text)),
                TrackEventKind::Meta(MetaMessage::EndOfTrack) => break,
                _ => {}
            }
        }
        names.push(String::from_utf8_lossy(name.unwrap_or_default()).trim().to_owned());
    }
    check_complete(bytes, names.len())?;
    events.sort_by_key(|(tick, ..)| *tick);

    let mut performance = Performance::new(names);
    let mut last_tick = 0;
    for (tick, track, event) in events {
        let ticks_per_second = match header.timing {
            Timing::Metrical(ticks_per_beat) => f64::from(ticks_per_beat.as_int()) * performance.beats_per_second(),
            Timing::Timecode(frames, ticks_per_frame) => f64::from(frames.as_f32()) * f64::from(ticks_per_frame),
        };
        if ticks_per_second == 0.0 {
            fail!("its header gives a time division of zero");
        }
        performance.score.seconds += (tick - last_tick) as f64 / ticks_per_second;
        last_tick = tick;
        performance.play(track, event);
    }
    performance.finish()
}

/// The parser ends quietly where a file is cut off, so the chunks' stated sizes are checked here.
fn check_complete(bytes: &[u8], tracks_read: usize) -> Result<()> {
    if !bytes.starts_with(b"MThd") {
        return Ok(());
    }
    let declared = usize::from(u16::from_be_bytes([bytes[10], bytes[11]]));
    let mut end = 0;
    for _ in 0..=declared {
        let size = bytes.get(end + 4..).and_then(<[u8]>::first_chunk).map_or(0, |size| u32::from_be_bytes(*size));
        end = end.saturating_add(8 + size as usize);
    }
    if tracks_read < declared || end > bytes.len() {
        fail!("is cut short: it ends inside or before track {} of {declared}", tracks_read.max(1));
    }
    Ok(())
}

/// Follows the events as a synthesiser would.
struct Performance {
    score: Score,
    track_names: Vec<String>,
    parts: HashMap<(usize, u8), usize>,
    volume: [u8; 16],
    pedal: [bool; 16],
    /// Per channel, the notes whose key is down and those that only the pedal holds.
    pressed: [Vec<usize>; 16],
    sustained: [Vec<usize>; 16],
}

impl Performance {
    fn new(track_names: Vec<String>) -> Self {
        Self {
            score: Score { tempi: vec![(0.0, 2.0)], ..Score::default() },
            track_names,
            parts: HashMap::new(),
            volume: [100; 16],
            pedal: [false; 16],
            pressed: Default::default(),
            sustained: Default::default(),
        }
    }

    fn beats_per_second(&self) -> f64 {
        self.score.tempi[self.score.tempi.len() - 1].1
    }

    fn play(&mut self, track: usize, event: TrackEventKind) {
        match event {
            TrackEventKind::Meta(MetaMessage::Tempo(microseconds)) if microseconds > 0 => {
                self.score.tempi.push((self.score.seconds, 1e6 / f64::from(microseconds.as_int())));
            }
            TrackEventKind::Midi { channel, message } => {
                let channel = usize::from(channel.as_int());
                match message {
                    MidiMessage::NoteOn { key, vel } if vel > 0 => self.press(track, channel, key.into(), vel.into()),
                    MidiMessage::NoteOn { key, .. } | MidiMessage::NoteOff { key, .. } => {
                        self.release(track, channel, key.into());
                    }
                    MidiMessage::Controller { controller, value } => {
                        self.control(channel, controller.into(), value.into())
                    }
                    _ => {}
                }
                if !self.pedal[channel] {
                    self.damp(channel, None);
                }
            }
            _ => {}
        }
    }

    fn press(&mut self, track: usize, channel: usize, pitch: u8, velocity: u8) {
        self.damp(channel, Some(pitch));
        let part = *self.parts.entry((track, channel as u8)).or_insert_with(|| {
            self.score.parts.push(Part {
                track: track + 1,
                channel: channel as u8 + 1,
                name: self.track_names[track].clone(),
            });
            self.score.parts.len() - 1
        });
        let decibels = |setting: u8| 40.0 * (f64::from(setting) / 127.0).log10();
        let level = decibels(velocity) + decibels(self.volume[channel]);
        self.pressed[channel].push(self.score.notes.len());
        self.score.notes.push(Note { part, pitch, level, start: self.score.seconds, end: f64::INFINITY });
    }

    fn release(&mut self, track: usize, channel: usize, pitch: u8) {
        let is_it = |&note: &usize| {
            let note = self.score.notes[note];
            note.pitch == pitch && self.score.parts[note.part].track == track + 1
        };
        if let Some(oldest) = self.pressed[channel].iter().position(is_it) {
            self.sustained[channel].push(self.pressed[channel].remove(oldest));
        }
    }

    fn control(&mut self, channel: usize, controller: u8, value: u8) {
        match controller {
            VOLUME => self.volume[channel] = value,
            SUSTAIN_PEDAL => self.pedal[channel] = value >= 64,
            ALL_SOUND_OFF | ALL_NOTES_OFF => self.sustained[channel].append(&mut self.pressed[channel]),
            _ => {}
        }
    }

    /// Ends the released notes of one pitch, or all of them.
    fn damp(&mut self, channel: usize, pitch: Option<u8>) {
        self.sustained[channel].retain(|&note| {
            let note = &mut self.score.notes[note];
            let ends = pitch.is_none_or(|pitch| pitch == note.pitch);
            if ends {
                note.end = self.score.seconds;
            }
            !ends
        });
    }

    fn finish(self) -> Result<Score> {
        let mut score = self.score;
        score.notes.retain(|note| note.level.is_finite());
        if score.notes.is_empty() || score.seconds == 0.0 {
            fail!("holds no notes");
        }
        limits::check_length(score.seconds, 0.0)?;
        for note in &mut score.notes {
            note.end = note.end.min(score.seconds);
        }
        Ok(score)
    }
}
