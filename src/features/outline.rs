//! The music at a glance, to find one's place by: a spectrogram or a piano roll. No model uses it.

use super::mel::{BANDS, MelBands};
use super::stft::{FAST, Stft};
use crate::read::midi::Score;
use crate::series::stats::quantile;

/// A spectrogram shows this many dB below its loudest, which is taken at this quantile. A piano roll shows as many.
const DEPTH: f64 = 42.0;
const LOUDEST: f64 = 0.995;

#[derive(Debug, PartialEq)]
pub struct Outline {
    /// From the highest row, and from 0 s: how strongly each sounds, from 0 to 255.
    shades: Vec<Vec<u8>>,
    pub axis: &'static str,
    /// What the highest and the lowest row are.
    pub ends: [String; 2],
}

fn shade_of(decibels_below: f64) -> u8 {
    (255.0 * (1.0 - decibels_below / DEPTH)) as u8
}

impl Outline {
    /// Columns in a second.
    pub const RATE: f64 = 10.0;

    /// None without pitched notes.
    pub fn of_score(score: &Score) -> Option<Self> {
        let notes = || {
            score
                .notes
                .iter()
                .filter(|note| !score.parts[note.part].is_drums)
        };
        let (high, low) = (
            notes().map(|note| note.pitch).max()?,
            notes().map(|note| note.pitch).min()?,
        );
        let loudest = notes()
            .map(|note| note.level)
            .fold(f64::NEG_INFINITY, f64::max);
        let columns = (score.seconds * Self::RATE) as usize + 1;
        let mut shades = vec![vec![0; columns]; usize::from(high - low) + 1];
        for note in notes() {
            let [first, last] =
                [note.start, note.end].map(|time| ((time * Self::RATE) as usize).min(columns - 1));
            for shade in &mut shades[usize::from(high - note.pitch)][first..=last.max(first)] {
                *shade = shade_of(loudest - note.level).max(*shade);
            }
        }
        let name = |pitch: u8| {
            let names = [
                "C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B",
            ];
            format!(
                "{}{}",
                names[usize::from(pitch % 12)],
                i32::from(pitch / 12) - 1
            )
        };
        Some(Self {
            shades,
            axis: "pitch",
            ends: [high, low].map(name),
        })
    }

    pub fn rows(&self) -> usize {
        self.shades.len()
    }

    /// From 0 to 1, for one cell of a grid of `size` over the `window`: its strongest row, averaged over its time.
    pub fn shade(&self, [row, column]: [usize; 2], size: [usize; 2], window: (f64, f64)) -> f64 {
        let span = |first: usize, next: usize| first..next.max(first + 1);
        let time = |column: usize| {
            ((window.0 + (window.1 - window.0) * column as f64 / size[1] as f64) * Self::RATE)
                as usize
        };
        let (rows, times) = (
            span(
                row * self.rows() / size[0],
                (row + 1) * self.rows() / size[0],
            ),
            span(time(column), time(column + 1)),
        );
        let strongest = |time: usize| {
            self.shades[rows.clone()]
                .iter()
                .filter_map(|row| row.get(time).copied())
                .max()
        };
        times
            .clone()
            .filter_map(strongest)
            .map(f64::from)
            .sum::<f64>()
            / (255 * times.len()) as f64
    }
}

/// Takes a recording block by block.
pub struct Spectrogram {
    stft: Stft,
    mel: MelBands,
    /// By column, the greatest level of each band.
    levels: Vec<[f32; BANDS]>,
}

impl Default for Spectrogram {
    fn default() -> Self {
        Self {
            stft: Stft::new(FAST, super::Settings::default().full_scale_db),
            mel: MelBands::default(),
            levels: Vec::new(),
        }
    }
}

impl Spectrogram {
    pub fn push(&mut self, samples: &[f32]) {
        self.stft.push(samples, false, |frame| {
            let column = (frame.time * Outline::RATE) as usize;
            self.mel.advance(frame.intensity);
            self.levels.resize(column + 1, [0.0; BANDS]);
            for (greatest, level) in self.levels[column].iter_mut().zip(self.mel.levels()) {
                *greatest = greatest.max(level);
            }
        });
    }

    pub fn finish(self) -> Outline {
        let loudest = quantile(
            &mut Vec::from_iter(self.levels.iter().flatten().map(|&level| f64::from(level))),
            LOUDEST,
        );
        let row = |band: usize| {
            self.levels
                .iter()
                .map(|levels| shade_of(loudest.max(DEPTH + 10.0) - f64::from(levels[band])))
                .collect()
        };
        Outline {
            shades: (0..BANDS).rev().map(row).collect(),
            axis: "frequency",
            ends: ["8 kHz", "30 Hz"].map(str::to_owned),
        }
    }
}
