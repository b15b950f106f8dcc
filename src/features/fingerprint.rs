//! What identifies a piece of music whatever its file is called, and however it was cut or encoded.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::stft::{COARSE, Stft};
use crate::read::midi::Score;

// The sizes for audio were tuned on 35 ten-second cuts of DEAM, GTZAN and VGMIDI, re-encoded at down to 48 kbit/s.
// Each kept at least a third of its landmarks.

/// Samples averaged into one, which leaves 5,512 a second.
const DECIMATION: usize = 8;
/// From 86 Hz to 2.5 kHz.
const BINS: std::ops::Range<usize> = 8..232;
/// A peak is the greatest within this many frames, and this many bins, on each side.
const PEAK_FRAMES: usize = 12;
const PEAK_BINS: usize = 40;
/// A peak's least intensity against the strongest near it in time: −40 dB.
const PEAK_FLOOR: f32 = 1e-4;
/// A peak makes a landmark with each pair among the next three that are at least three frames later.
const PARTNERS: usize = 3;
const PARTNER_GAP: u32 = 3;
/// Frames that count as one step of a landmark's intervals, so that a peak may slip by one.
const INTERVAL_STEP: u32 = 6;
/// The notes, or the rows of a table, that make one landmark.
const RUN: usize = 8;
/// A table with fewer different values holds a design, such as a condition that is on or off, rather than music.
const MIN_TABLE_VALUES: usize = 5;

/// The landmarks that a sketch keeps of even a short song.
const MIN_SKETCH: usize = 100;

/// A short pattern, and the frame or row at which it begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    pub hash: u32,
    pub time: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Of the whole content, for copies too short or too plain to have landmarks; 0 for no content.
    pub digest: u64,
    /// In order of time.
    pub landmarks: Vec<Landmark>,
}

/// One step of a multiplicative hash. Fingerprints are stored, so it must never change.
fn mix(state: u64, word: u64) -> u64 {
    (state.rotate_left(23) ^ word)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn landmark(words: impl IntoIterator<Item = u64>, time: u32) -> Landmark {
    Landmark {
        hash: (words.into_iter().fold(0, mix) >> 32) as u32,
        time,
    }
}

impl Fingerprint {
    /// One in `thinning` of its landmarks. The lowest hashes are kept, so that two sketches keep the same landmarks.
    pub fn sketch(&self, thinning: usize) -> Self {
        let mut hashes: Vec<u32> = self.landmarks.iter().map(|mark| mark.hash).collect();
        hashes.sort_unstable();
        let limit = hashes.get(MIN_SKETCH.max(hashes.len() / thinning));
        let is_kept = |mark: &&Landmark| limit.is_none_or(|&limit| mark.hash <= limit);
        Self {
            digest: self.digest,
            landmarks: self.landmarks.iter().filter(is_kept).copied().collect(),
        }
    }

    /// Runs of pitches, timed in the frames of audio.
    pub fn of_score(score: &Score) -> Self {
        let frames_per_second = COARSE.frames_per_second() / DECIMATION as f64;
        let mut notes: Vec<(u32, u64)> = score
            .notes
            .iter()
            .map(|note| ((note.start * frames_per_second) as u32, note.pitch.into()))
            .collect();
        notes.sort_unstable();
        Self {
            digest: notes.iter().fold(0, |state, &(frame, pitch)| {
                mix(mix(state, frame.into()), pitch)
            }),
            landmarks: notes
                .windows(RUN)
                .map(|run| landmark(run.iter().map(|note| note.1), run[0].0))
                .collect(),
        }
    }

    /// Runs of rows, compared to seven figures and in any order of the columns.
    pub fn of_table(columns: &[(String, Vec<f64>)]) -> Self {
        let bits = |value: f64| u64::from((value as f32 + 0.0).to_bits());
        let mut seen = BTreeSet::new();
        let mut values = columns
            .iter()
            .flat_map(|(_, values)| values)
            .filter(|value| value.is_finite());
        if !values.any(|&value| seen.insert(bits(value)) && seen.len() >= MIN_TABLE_VALUES) {
            return Self::default();
        }
        let mut rows = vec![
            0_u64;
            columns
                .iter()
                .map(|(_, values)| values.len())
                .max()
                .unwrap_or(0)
        ];
        for (name, values) in columns {
            let name = name.bytes().map(u64::from).fold(0, mix);
            for (row, &value) in rows
                .iter_mut()
                .zip(values)
                .filter(|(_, value)| value.is_finite())
            {
                *row = row.wrapping_add(mix(mix(name, bits(value)), 0));
            }
        }
        let changing = (0..)
            .zip(rows.windows(RUN))
            .filter(|(_, run)| run[0] != run[1]);
        let landmarks = changing
            .map(|(time, run)| landmark(run.iter().copied(), time))
            .collect();
        Self {
            digest: rows.into_iter().fold(0, mix),
            landmarks,
        }
    }
}

/// Takes the fingerprint of streamed audio: triples of spectral peaks, which outlast encoding and changes of level.
pub struct AudioPrinter {
    stft: Stft,
    /// Samples that do not fill a group of [`DECIMATION`] yet.
    waiting: Vec<f32>,
    digest: u64,
    peaks: Peaks,
}

#[derive(Default)]
struct Peaks {
    /// The frame under examination, with [`PEAK_FRAMES`] on each side.
    frames: VecDeque<Vec<f32>>,
    examined: u32,
    /// Frame and bin.
    found: Vec<(u32, usize)>,
}

impl Peaks {
    fn add(&mut self, intensities: &[f32]) {
        self.frames.push_back(intensities.to_vec());
        if self.frames.len() <= 2 * PEAK_FRAMES {
            return;
        }
        let mut greatest = vec![0.0; BINS.len()];
        for frame in &self.frames {
            for (greatest, &intensity) in greatest.iter_mut().zip(frame) {
                *greatest = if intensity > *greatest {
                    intensity
                } else {
                    *greatest
                };
            }
        }
        let floor = PEAK_FLOOR * greatest.iter().copied().fold(0.0, f32::max);
        for (bin, &intensity) in self.frames[PEAK_FRAMES].iter().enumerate() {
            let near =
                &greatest[bin.saturating_sub(PEAK_BINS)..BINS.len().min(bin + PEAK_BINS + 1)];
            if intensity == greatest[bin]
                && intensity > floor
                && near.iter().all(|&other| other <= intensity)
            {
                self.found.push((self.examined, bin));
            }
        }
        self.frames.pop_front();
        self.examined += 1;
    }
}

impl Default for AudioPrinter {
    fn default() -> Self {
        Self {
            stft: Stft::new(COARSE, 0.0),
            waiting: Vec::new(),
            digest: 0,
            peaks: Peaks::default(),
        }
    }
}

impl AudioPrinter {
    /// Takes mono samples at 44,100 Hz.
    pub fn push(&mut self, samples: &[f32]) {
        self.waiting.extend_from_slice(samples);
        let decimated: Vec<f32> = self
            .waiting
            .as_chunks::<DECIMATION>()
            .0
            .iter()
            .map(|group| group.iter().sum())
            .collect();
        self.waiting.drain(..decimated.len() * DECIMATION);
        self.digest = decimated.iter().fold(self.digest, |state, sample| {
            mix(state, sample.to_bits().into())
        });
        self.stft.push(&decimated, false, |frame| {
            self.peaks.add(&frame.intensity[BINS])
        });
    }

    pub fn finish(self) -> Fingerprint {
        let (peaks, mut landmarks) = (&self.peaks.found, Vec::new());
        for (index, &(time, bin)) in peaks.iter().enumerate() {
            let later = peaks[index..]
                .iter()
                .filter(|peak| peak.0 >= time + PARTNER_GAP)
                .take(PARTNERS);
            let mut partners: Vec<[u64; 2]> = later
                .map(|&(then, bin)| [bin as u64, ((then - time) / INTERVAL_STEP).into()])
                .collect();
            // Two peaks of one moment may swap places in time, but not in frequency.
            partners.sort_unstable();
            for (place, first) in partners.iter().enumerate() {
                for second in &partners[place + 1..] {
                    landmarks.push(landmark(
                        [bin as u64, first[0], first[1], second[0], second[1]],
                        time,
                    ));
                }
            }
        }
        Fingerprint {
            digest: self.digest,
            landmarks,
        }
    }
}
