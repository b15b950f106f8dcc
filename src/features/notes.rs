//! A rough transcription: which pitches sound in each frame, once the overtones of lower ones are discounted.

use super::declared::{Declared, declare};
use super::key::{Chroma, block_at};
use super::peaks::Peak;
use super::rows::{Named, RowSums, deviation};
use super::stft::Frame;
use super::{Clock, chords};

pub fn declared() -> Vec<Declared> {
    vec![
        declare(
            "pitch",
            "MIDI pitch",
            "the mean pitch of the notes as they begin",
        )
        .proxy(),
        declare(
            "pitch_spread",
            "semitones",
            "the standard deviation of the notes' pitches",
        ),
        declare("polyphony", "notes", "how many notes sound at once"),
    ]
}

const PITCHES: usize = 112;
/// Semitones to harmonics 2 to 6, and the share of a note's amplitude that each is taken to have.
const OVERTONES: [(usize, f32); 5] = [(12, 0.6), (19, 0.5), (24, 0.4), (28, 0.3), (31, 0.3)];

pub struct NoteRows {
    blocks: Vec<Chroma>,
    /// The amplitudes of the last three frames, oldest first, relative to each frame's strongest.
    recent: [[f32; PITCHES]; 3],
    sums: RowSums<4>,
}

impl NoteRows {
    pub fn new(rate: f64) -> Self {
        Self {
            blocks: Vec::new(),
            recent: [[0.0; _]; _],
            sums: RowSums::new(rate),
        }
    }

    pub fn add(&mut self, frame: &Frame, peaks: &[Peak]) {
        let mut amplitudes = [0.0_f32; PITCHES + 32];
        for peak in peaks.iter() {
            amplitudes[peak.pitch()] += peak.intensity.sqrt();
        }
        let strongest = amplitudes.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let chroma = block_at(&mut self.blocks, frame.time);
        let mut sums = [0.0; 4];
        self.recent.rotate_left(1);
        let earlier = std::mem::replace(&mut self.recent[2], [0.0; _]);
        for pitch in 0..PITCHES {
            let amplitude = amplitudes[pitch];
            if amplitude <= 0.0 {
                continue;
            }
            for (above, share) in OVERTONES.iter() {
                amplitudes[pitch + above] -= share * amplitude;
            }
            let relative = amplitude / strongest;
            self.recent[2][pitch] = relative;
            let presence = f64::from((relative - 0.1).max(0.0)).sqrt();
            let beginning = f64::from((relative - earlier[pitch]).max(0.0)).powi(2);
            chroma[pitch % 12] += presence;
            let values = [
                beginning,
                beginning * pitch as f64,
                beginning * (pitch * pitch) as f64,
                presence,
            ];
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += value;
            }
        }
        self.sums.add(frame.time, frame.is_audible(), sums);
    }

    pub fn finish(self, clock: Clock) -> Named {
        let register = self
            .sums
            .tracks(clock, ["pitch", "pitch_spread", "polyphony"], |row| {
                let [weight, pitch, square, polyphony] = row.means();
                [
                    pitch / weight,
                    if weight > 0.0 {
                        deviation(pitch / weight, square / weight)
                    } else {
                        f64::NAN
                    },
                    polyphony,
                ]
            });
        [register, chords::tracks(&self.blocks, clock)].concat()
    }
}
