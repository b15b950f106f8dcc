//! Reads a song's audio, MIDI, beats and table.

use std::collections::BTreeSet;
use std::path::Path;

use super::cached::{Entry, cached};
use super::tracks::Tracks;
use crate::cancel::Cancel;
use crate::error::{InFile, Result, fail};
use crate::features::{self, Analyser, Clock, Family, Fingerprint, LevelMeter, Measured, Track};
use crate::inventory::SongFiles;
use crate::limits;
use crate::read::audio::{AudioStream, Decoder, Mix};
use crate::read::{beats, midi};
use crate::saved::Recipe;
use crate::store::Cache;

impl Recipe {
    pub(super) fn measure_files(
        &self,
        song: &SongFiles,
        families: &BTreeSet<Family>,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Tracks> {
        let mut tracks = Tracks::default();
        let mut seconds = None;
        let of_kind = |is_midi: bool| {
            families
                .iter()
                .copied()
                .filter(move |family| family.is_midi() == is_midi)
        };
        if let Some(path) = &song.audio {
            let settings = ("audio", self.rate, &self.settings);
            let entry = cached(cache, path, &settings, of_kind(false), |missing| {
                self.measure_audio(path, missing, cancel)
            })?;
            seconds = Some(entry.measured.seconds);
            tracks.warnings = entry
                .warnings
                .iter()
                .map(|warning| format!("{}: {warning}", path.display()))
                .collect();
            tracks.warnings.extend(
                entry
                    .measured
                    .tempo_warning
                    .filter(|_| families.contains(&Family::Tempo)),
            );
            (tracks.by_name, tracks.beats) = (entry.measured.tracks, entry.measured.beats);
            tracks.audio_print = entry.measured.fingerprint.unwrap_or_default();
        }
        if let Some(path) = &song.midi {
            let entry = cached(
                cache,
                path,
                &("midi", self.rate, &self.settings, seconds),
                of_kind(true),
                |missing| {
                    let score = midi::read(path)?;
                    limits::check_length(score.seconds, self.rate).in_file(path)?;
                    let clock = Clock {
                        rate: self.rate,
                        seconds: seconds.unwrap_or(score.seconds),
                    };
                    Ok(Entry {
                        measured: Measured {
                            fingerprint: Some(Fingerprint::of_score(&score)),
                            ..features::measure_score(&score, missing, clock, &self.settings)
                        },
                        warnings: Vec::new(),
                    })
                },
            )?;
            let length = *seconds.get_or_insert(entry.measured.seconds);
            if (entry.measured.seconds - length).abs() > 10.0 + 0.1 * length {
                tracks.warnings.push(
                    "the MIDI and the audio differ much in length, so they may not line up"
                        .to_owned(),
                );
            }
            tracks.by_name.extend(entry.measured.tracks);
            tracks.midi_print = entry.measured.fingerprint.unwrap_or_default();
        }
        let beats = song.beats.as_deref().map(beats::read).transpose()?;
        let table_rows = song.table.iter().map(|(_, values)| values.len()).max();
        let seconds = seconds
            .or(table_rows.map(|rows| rows as f64 / self.rate))
            .or(beats.as_ref().and_then(|beats| beats.last().copied()));
        let Some(seconds) = seconds.filter(|&seconds| seconds > 0.0) else {
            fail!("`{}` has no music", song.name)
        };
        limits::check_length(seconds, self.rate)?;
        let clock = Clock {
            rate: self.rate,
            seconds,
        };
        tracks.rows = clock.rows();
        if let Some(beats) = beats {
            let tempo = features::tempo::from_beats(&beats, clock);
            if let Some(annotated) = tracks.by_name.get_mut("ann_tempo") {
                *annotated = Track {
                    rows: tempo.rows.iter().map(|bpm| bpm / 60.0).collect(),
                    whole: tempo.whole.map(|bpm| bpm / 60.0),
                };
            }
            tracks.by_name.insert("tempo".to_owned(), tempo);
            tracks.beats = beats;
        }
        tracks.add_table(song)?;
        Ok(tracks)
    }

    fn measure_audio(
        &self,
        path: &Path,
        families: &BTreeSet<Family>,
        cancel: &Cancel,
    ) -> Result<Entry> {
        let mut stream = AudioStream::open(path, Mix::Mono)?;
        limits::check_length(stream.decoder.declared_seconds().unwrap_or(0.0), self.rate)
            .in_file(path)?;
        let mut gain = 0.0;
        if let Some(target) = self.settings.normalise.filter(|_| !families.is_empty()) {
            let (mut decoder, mut meter) = (Decoder::open(path)?, LevelMeter::default());
            while let Some(block) = decoder.next_block()? {
                cancel.check()?;
                meter.push(block).in_file(path)?;
            }
            gain = meter.gain_to(target);
        }
        let mut analyser = Analyser::new(families, self.rate, &self.settings, gain);
        while let Some(block) = stream.next_block()? {
            cancel.check()?;
            analyser.push(block);
            limits::check_length(analyser.seconds(), self.rate).in_file(path)?;
        }
        Ok(Entry {
            measured: analyser.finish(),
            warnings: stream.decoder.warnings(),
        })
    }
}
