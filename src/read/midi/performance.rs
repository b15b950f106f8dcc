//! Follows MIDI events as a General MIDI, GS or XG synthesiser would.

use std::collections::HashMap;

use indexmap::IndexSet;
use midly::{MetaMessage, MidiMessage, TrackEventKind};

use super::score::{Note, Part, Score};
use crate::error::{Result, fail};
use crate::limits;

const BANK: u8 = 0;
const VOLUME: u8 = 7;
const EXPRESSION: u8 = 11;
const SUSTAIN_PEDAL: u8 = 64;
const ALL_SOUND_OFF: u8 = 120;
const RESET_CONTROLLERS: u8 = 121;
const ALL_NOTES_OFF: u8 = 123;

/// The General MIDI curve for velocity, volume and expression.
fn decibels(setting: u8) -> f64 {
    40.0 * (f64::from(setting) / 127.0).log10()
}

struct Channel {
    volume: u8,
    expression: u8,
    pedal: bool,
    /// It takes effect with the next program.
    bank: u8,
    is_drums: bool,
    /// The notes whose key is down, with their velocities, and those that only the pedal holds.
    pressed: Vec<(usize, u8)>,
    sustained: Vec<usize>,
}

impl Channel {
    fn new(number: u8) -> Self {
        let (pressed, sustained) = Default::default();
        Self {
            volume: 100,
            expression: 127,
            pedal: false,
            bank: 0,
            is_drums: number == 9,
            pressed,
            sustained,
        }
    }

    fn level(&self, velocity: u8) -> f64 {
        decibels(velocity) + decibels(self.volume) + decibels(self.expression)
    }

    fn control(&mut self, controller: u8, value: u8) {
        match controller {
            BANK => self.bank = value,
            VOLUME => self.volume = value,
            EXPRESSION => self.expression = value,
            SUSTAIN_PEDAL => self.pedal = value >= 64,
            // Volume is not among those that are reset.
            RESET_CONTROLLERS => (self.expression, self.pedal) = (127, false),
            ALL_SOUND_OFF | ALL_NOTES_OFF => self
                .sustained
                .extend(self.pressed.drain(..).map(|(note, _)| note)),
            _ => {}
        }
    }

    /// Ends the released notes of one pitch, or all of them.
    fn damp(&mut self, score: &mut Score, pitch: Option<u8>) {
        self.sustained.retain(|&note| {
            let note = &mut score.notes[note];
            let ends = pitch.is_none_or(|pitch| pitch == note.pitch);
            if ends {
                note.end = score.seconds;
            }
            !ends
        });
    }
}

pub struct Performance {
    score: Score,
    track_names: Vec<String>,
    /// By track. Each port has sixteen channels of its own.
    ports: Vec<u8>,
    /// The ports that go by names, in order of their numbers.
    devices: IndexSet<Vec<u8>>,
    /// By port and number.
    channels: HashMap<(u8, u8), Channel>,
    /// By track, channel and whether it is drums.
    parts: HashMap<(usize, u8, bool), usize>,
    /// Roland's bank 127 is melodic, where Yamaha's holds the drum kits.
    is_gs: bool,
    /// The channels that have had an event since time last moved on.
    touched: Vec<(u8, u8)>,
}

impl Performance {
    pub fn new(track_names: Vec<String>) -> Self {
        let (score, ports) = (
            Score {
                tempi: vec![(0.0, 2.0)],
                ..Score::default()
            },
            vec![0; track_names.len()],
        );
        Self {
            score,
            track_names,
            ports,
            devices: IndexSet::new(),
            channels: HashMap::new(),
            parts: HashMap::new(),
            is_gs: false,
            touched: Vec::new(),
        }
    }

    pub fn beats_per_second(&self) -> f64 {
        self.score.tempi[self.score.tempi.len() - 1].1
    }

    /// A setting is heard only once time passes under it.
    pub fn wait(&mut self, seconds: f64) {
        if seconds == 0.0 {
            return;
        }
        for channel in self.touched.drain(..).map(|key| &self.channels[&key]) {
            for &(note, velocity) in &channel.pressed {
                let (note, level) = (&mut self.score.notes[note], channel.level(velocity));
                note.level = if note.start == self.score.seconds {
                    level
                } else {
                    note.level.max(level)
                };
            }
        }
        self.score.seconds += seconds;
    }

    pub fn play(&mut self, track: usize, event: TrackEventKind) {
        match event {
            TrackEventKind::Meta(MetaMessage::Tempo(microseconds)) if microseconds > 0 => {
                self.score
                    .tempi
                    .push((self.score.seconds, 1e6 / f64::from(microseconds.as_int())));
            }
            TrackEventKind::Meta(MetaMessage::MidiPort(port)) => self.ports[track] = port.into(),
            TrackEventKind::Meta(MetaMessage::DeviceName(name)) => {
                self.ports[track] = self.devices.insert_full(name.to_vec()).0 as u8
            }
            TrackEventKind::SysEx(bytes) => self.exclusive(self.ports[track], bytes),
            TrackEventKind::Midi { channel, message } => self.send(track, channel.into(), message),
            _ => {}
        }
    }

    fn reset(&mut self, port: u8) {
        for (&(_, number), channel) in self.channels.iter_mut().filter(|(key, _)| key.0 == port) {
            channel.control(ALL_SOUND_OFF, 0);
            channel.damp(&mut self.score, None);
            *channel = Channel::new(number);
        }
    }

    /// The resets of General MIDI, Roland and Yamaha, and the last two's messages that make a part drums.
    fn exclusive(&mut self, port: u8, bytes: &[u8]) {
        let (number, mode) = match *bytes {
            [0x7e, _, 0x09, 0x01 | 0x03, ..] | [0x43, _, 0x4c, 0x00, 0x00, 0x7e, ..] => {
                return self.reset(port);
            }
            [0x41, _, 0x42, 0x12, 0x40, 0x00, 0x7f, ..] => {
                self.is_gs = true;
                return self.reset(port);
            }
            // Roland's parts come in the order 10, 1 to 9, 11 to 16.
            [0x41, _, 0x42, 0x12, 0x40, 0x10, 0x15, mode, ..] => (9, mode),
            [
                0x41,
                _,
                0x42,
                0x12,
                0x40,
                part @ 0x11..=0x1f,
                0x15,
                mode,
                ..,
            ] => (part - 0x10 - u8::from(part < 0x1a), mode),
            [0x43, _, 0x4c, 0x08, part @ 0..16, 0x07, mode, ..] => (part, mode),
            _ => return,
        };
        self.channels
            .entry((port, number))
            .or_insert_with(|| Channel::new(number))
            .is_drums = mode > 0;
    }

    fn send(&mut self, track: usize, number: u8, message: MidiMessage) {
        let (key, score) = ((self.ports[track], number), &mut self.score);
        let channel = self
            .channels
            .entry(key)
            .or_insert_with(|| Channel::new(number));
        if !self.touched.contains(&key) {
            self.touched.push(key);
        }
        match message {
            MidiMessage::NoteOn { key, vel } if vel > 0 => {
                let (pitch, is_drums) = (key.into(), channel.is_drums);
                channel.damp(score, Some(pitch));
                let part = *self
                    .parts
                    .entry((track, number, is_drums))
                    .or_insert_with(|| {
                        let name = self.track_names[track].clone();
                        score.parts.push(Part {
                            track: track + 1,
                            channel: number + 1,
                            is_drums,
                            name,
                        });
                        score.parts.len() - 1
                    });
                channel.pressed.push((score.notes.len(), vel.into()));
                score.notes.push(Note {
                    part,
                    pitch,
                    level: channel.level(vel.into()),
                    start: score.seconds,
                    end: f64::INFINITY,
                });
            }
            MidiMessage::NoteOn { key, .. } | MidiMessage::NoteOff { key, .. } => {
                // The oldest of this track's, or else of any track's.
                let notes = channel
                    .pressed
                    .iter()
                    .map(|&(note, _)| score.notes[note])
                    .enumerate();
                let released = notes
                    .filter(|(_, note)| key == note.pitch)
                    .min_by_key(|(_, note)| score.parts[note.part].track != track + 1);
                if let Some((place, _)) = released {
                    channel.sustained.push(channel.pressed.remove(place).0);
                }
            }
            MidiMessage::Controller { controller, value } => {
                channel.control(controller.into(), value.into())
            }
            // General MIDI 2's banks of kits and of melodic sounds, and Yamaha's of kits.
            MidiMessage::ProgramChange { .. } => match channel.bank {
                120 => channel.is_drums = true,
                121 => channel.is_drums = false,
                126 | 127 if !self.is_gs => channel.is_drums = true,
                _ => {}
            },
            _ => {}
        }
        if !channel.pedal {
            channel.damp(score, None);
        }
    }

    pub fn finish(self) -> Result<Score> {
        let mut score = self.score;
        score.notes.retain(|note| note.level.is_finite());
        for note in &mut score.notes {
            note.end = note.end.min(score.seconds);
        }
        // A note of no length, as drums often have, must still fall inside the song.
        let last = score
            .notes
            .iter()
            .map(|note| note.end.max(note.start + 1e-3))
            .fold(0.0, f64::max);
        score.seconds = score.seconds.min(last);
        if score.seconds == 0.0 {
            fail!("holds no notes");
        }
        limits::check_length(score.seconds, 0.0)?;
        Ok(score)
    }
}
