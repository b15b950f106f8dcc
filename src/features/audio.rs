//! Sends streamed samples through only the transforms and families that were asked for.

use std::collections::BTreeSet;

use super::beats::BeatTracker;
use super::fingerprint::AudioPrinter;
use super::key::KeyRows;
use super::loudness::LoudnessRows;
use super::marsyas::MarsyasRows;
use super::mel::MelBands;
use super::modulation::ModulationRows;
use super::notes::NoteRows;
use super::onsets::OnsetFunctions;
use super::spectrum::SpectrumRows;
use super::stft::{FAST, Frame, LONG, SHORT, Stft};
use super::tones::ToneRows;
use super::{Clock, Family, Measured, Settings, catalogue, peaks, tempo};
use crate::read::audio::SAMPLE_RATE;

/// Measures one song. It holds the rows and a few numbers per frame, never the audio.
pub struct Analyser {
    rate: f64,
    preferred_bpm: f64,
    samples: usize,
    long: Option<(Stft, LongFamilies)>,
    short: Option<(Stft, MarsyasRows)>,
    fast: Option<(Stft, FastFamilies)>,
    printer: Option<AudioPrinter>,
}

struct LongFamilies {
    loudness: Option<LoudnessRows>,
    tones: Option<ToneRows>,
    key: Option<KeyRows>,
    notes: Option<NoteRows>,
    peaks: Vec<peaks::Peak>,
}

impl LongFamilies {
    fn add(&mut self, frame: &Frame) {
        if let Some(rows) = &mut self.loudness {
            rows.add(frame);
        }
        if let Some(rows) = &mut self.tones {
            rows.add(frame);
        }
        if self.key.is_some() || self.notes.is_some() {
            let bass = peaks::find_prominent(frame.intensity, &mut self.peaks);
            if let Some(rows) = &mut self.key {
                rows.add(frame, &self.peaks[bass..]);
            }
            if let Some(rows) = &mut self.notes {
                rows.add(frame, &self.peaks);
            }
        }
    }
}

struct FastFamilies {
    mel: MelBands,
    /// The flux onset function.
    flux: Vec<f32>,
    spectrum: Option<SpectrumRows>,
    onsets: Option<OnsetFunctions>,
    beats: Option<BeatTracker>,
    modulation: Option<ModulationRows>,
}

impl FastFamilies {
    fn add(&mut self, frame: &Frame) {
        self.mel.advance(frame.intensity);
        self.flux.push(self.mel.onset_strength());
        if let Some(rows) = &mut self.spectrum {
            rows.add(frame, &self.mel);
        }
        if let Some(functions) = &mut self.onsets {
            functions.add(frame);
        }
        if let Some(tracker) = &mut self.beats {
            tracker.add(frame, &self.mel);
        }
        if let Some(modulation) = &mut self.modulation {
            modulation.add(&self.mel.levels());
        }
    }
}

impl Analyser {
    /// `gain_db` is applied to the music before it is measured.
    pub fn new(families: &BTreeSet<Family>, rate: f64, settings: &Settings, gain_db: f64) -> Self {
        use Family::*;
        let wants = |family| families.contains(&family);
        let stft = |shape| Stft::new(shape, settings.full_scale_db + gain_db);
        let long = || LongFamilies {
            loudness: wants(Loudness).then(|| LoudnessRows::new(rate, settings.field)),
            tones: wants(Tones).then(|| ToneRows::new(rate)),
            key: wants(Key).then(KeyRows::default),
            notes: wants(Notes).then(|| NoteRows::new(rate)),
            peaks: Vec::new(),
        };
        let fast = || FastFamilies {
            mel: MelBands::default(),
            flux: Vec::new(),
            spectrum: wants(Spectrum).then(|| SpectrumRows::new(rate, gain_db)),
            onsets: wants(Onsets).then(OnsetFunctions::default),
            beats: wants(Tempo).then(BeatTracker::default),
            modulation: wants(Modulation).then(ModulationRows::default),
        };
        Self {
            rate,
            preferred_bpm: settings.preferred_bpm,
            samples: 0,
            printer: wants(Fingerprint).then(AudioPrinter::default),
            long: [Loudness, Tones, Key, Notes]
                .into_iter()
                .any(wants)
                .then(|| (stft(LONG), long())),
            short: wants(Marsyas).then(|| (stft(SHORT), MarsyasRows::new(rate))),
            fast: [Tempo, Spectrum, Onsets, Modulation]
                .into_iter()
                .any(wants)
                .then(|| (stft(FAST), fast())),
        }
    }

    /// Takes mono samples at 44,100 Hz.
    pub fn push(&mut self, samples: &[f32]) {
        self.feed(samples, false);
        if let Some(printer) = &mut self.printer {
            printer.push(samples);
        }
    }

    pub fn seconds(&self) -> f64 {
        self.samples as f64 / SAMPLE_RATE as f64
    }

    fn feed(&mut self, samples: &[f32], is_last: bool) {
        self.samples += samples.len();
        let (long, short, fast) = (&mut self.long, &mut self.short, &mut self.fast);
        rayon::join(
            || {
                for (stft, families) in long.iter_mut() {
                    stft.push(samples, is_last, |frame| families.add(frame));
                }
            },
            || {
                for (stft, rows) in short.iter_mut() {
                    stft.push(samples, is_last, |frame| rows.add(frame));
                }
                for (stft, families) in fast.iter_mut() {
                    stft.push(samples, is_last, |frame| families.add(frame));
                }
            },
        );
    }

    pub fn finish(mut self) -> Measured {
        self.feed(&[], true);
        let clock = Clock {
            rate: self.rate,
            seconds: self.seconds(),
        };
        let mut measured = Measured {
            seconds: clock.seconds,
            fingerprint: self.printer.map(AudioPrinter::finish),
            ..Measured::default()
        };
        let mut results = vec![(
            Family::Marsyas,
            self.short.map(|(_, rows)| rows.finish(clock)),
        )];
        if let Some((_, long)) = self.long {
            results.push((
                Family::Loudness,
                long.loudness.map(|rows| rows.finish(clock)),
            ));
            results.push((Family::Tones, long.tones.map(|rows| rows.finish(clock))));
            results.push((Family::Key, long.key.map(|rows| rows.finish(clock))));
            results.push((Family::Notes, long.notes.map(|rows| rows.finish(clock))));
        }
        if let Some((_, fast)) = self.fast {
            results.push((
                Family::Modulation,
                fast.modulation.map(|all| all.finish(clock)),
            ));
            if let Some(tracker) = fast.beats {
                (measured.beats, measured.tempo_warning) = tracker.finish(self.preferred_bpm);
                results.push((Family::Tempo, Some(tempo::tracked(&measured.beats, clock))));
            }
            results.push((
                Family::Spectrum,
                fast.spectrum.map(|rows| rows.finish(clock)),
            ));
            results.push((
                Family::Onsets,
                fast.onsets
                    .map(|all| all.finish(&fast.flux, clock, self.preferred_bpm)),
            ));
        }
        for (family, tracks) in results {
            if let Some(tracks) = tracks {
                measured.add(family, tracks);
            }
        }
        // What silence leaves undefined throughout is 0, which is the least of most features. A tempo has no least.
        for (name, track) in &mut measured.tracks {
            if track.rows.is_empty()
                && catalogue::find(name).is_some_and(|feature| feature.unit != "BPM")
            {
                track.rows = vec![0.0; clock.rows()];
            }
            track.whole = track.whole.or((!track.rows.is_empty()).then_some(0.0));
        }
        measured
    }
}
