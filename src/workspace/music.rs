//! Measures one song's files, through the cache, into columns on one grid.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::cache::Entry;
use super::{Cache, SavedModel, SongFiles, Workspace};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result, contain, fail, unknown};
use crate::features::{
    self, Analyser, AudioPrinter, Clock, Family, Fingerprint, LevelMeter, Settings, Track, catalogue,
};
use crate::limits;
use crate::read::audio::{AudioStream, Mix};
use crate::read::{beats, midi};
use crate::series::grid::hold;
use crate::series::stats::{finite, mean};
use crate::series::{Recording, position_of};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DerivedInput {
    pub name: String,
    pub output: usize,
    pub model: SavedModel,
}

impl DerivedInput {
    /// A model means what it did only on the features that it was fitted to, and a dynamic one only at their rate.
    fn check(&self, recipe: &Recipe) -> Result<()> {
        let (name, model) = (&self.name, &self.model);
        if model.features != recipe.settings {
            fail!("the model behind `{name}` was fitted with other [features] settings than these");
        }
        if model.is_dynamic() && model.rate != recipe.rate {
            fail!("the model behind `{name}` runs at a `rate` of {}, not {}", model.rate, recipe.rate);
        }
        model.derived.iter().try_for_each(|inner| inner.check(recipe))
    }
}

/// How files become inputs.
#[derive(Debug, Clone)]
pub struct Recipe {
    pub rate: f64,
    pub settings: Settings,
    pub derived: Vec<DerivedInput>,
    /// The user's own columns. A song whose table lacks one lacks that input, even if a feature has its name.
    pub own_columns: Vec<String>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { rate: 1.0, settings: Settings::default(), derived: Vec::new(), own_columns: Vec::new() }
    }
}

/// One song's inputs. Its rows depend on its files only, never on which inputs were asked for.
#[derive(Debug, Clone, Default)]
pub struct Music {
    /// Counted from the audio's start.
    pub first_row: usize,
    pub rows: usize,
    pub tracks: IndexMap<String, Track>,
    /// From a beat file, or tracked.
    pub beats: Vec<f64>,
    pub warnings: Vec<String>,
    pub audio_print: Fingerprint,
    pub midi_print: Fingerprint,
}

impl Music {
    /// Removes what was measured under the name of a user's column that this song's table lacks.
    fn drop_stand_ins(&mut self, own_columns: &[String], song: &SongFiles) {
        if !own_columns.is_empty() {
            self.tracks.retain(|name, _| {
                catalogue::find(name).is_none() || !own_columns.contains(name) || song.has_column(name)
            });
        }
    }

    /// The song without ratings, with an empty column for each of `inputs` that it lacks.
    pub fn recording(&self, name: &str, inputs: &[String]) -> Recording {
        let columns =
            inputs.iter().map(|input| self.tracks.get(input).map(|track| track.rows.clone()).unwrap_or_default());
        Recording { first_row: self.first_row, ..Recording::new(name, self.rows, columns.collect(), Vec::new()) }
    }

    pub fn whole(&self, input: &str) -> Option<f64> {
        self.tracks.get(input)?.whole
    }
}

impl Recipe {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let manifest = &workspace.manifest;
        let mut recipe = Self { rate: manifest.rate, settings: manifest.features.clone(), ..Self::default() };
        for (name, derived) in &manifest.derived {
            let error = |cause: String| workspace.file.error(&["derived", name], cause);
            let model = SavedModel::read(&workspace.root.join(&derived.model))?;
            let wanted = derived.output.as_ref().unwrap_or(name);
            let only = (model.outputs.len() == 1 && derived.output.is_none()).then_some(0);
            let output = position_of(wanted, &model.outputs)
                .or(only)
                .ok_or_else(|| error(unknown("output", wanted, &model.outputs)))?;
            let input = DerivedInput { name: name.clone(), output, model };
            input.check(&recipe).map_err(|cause| error(cause.to_string()))?;
            recipe.derived.push(input);
        }
        Ok(recipe)
    }

    /// Refuses a derived input that cannot be made at this rate and with these settings.
    pub fn check_derived(&self) -> Result<()> {
        self.derived.iter().try_for_each(|derived| derived.check(self))
    }

    /// A line for each derived input whose model is out of date.
    pub fn stale_inputs(&self) -> Vec<String> {
        let line =
            |derived: &DerivedInput| Some(format!("for `{}`, {}", derived.name, derived.model.version_warning()?));
        self.derived.iter().filter_map(line).collect()
    }

    /// Computes the `wanted` inputs, and no other family of features.
    pub fn measure(&self, song: &SongFiles, wanted: &[String], cache: &Cache, cancel: &Cancel) -> Result<Music> {
        contain(|| {
            let mut families = BTreeSet::new();
            add_families(&mut families, wanted, &self.derived, song);
            let mut music = self.measure_files(song, &families, cache, cancel)?;
            derive(&mut music, wanted, self, song)?;
            Ok(music)
        })
    }

    fn measure_files(
        &self,
        song: &SongFiles,
        families: &BTreeSet<Family>,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Music> {
        let mut music = Music::default();
        let mut seconds = None;
        let of_kind = |is_midi: bool| families.iter().copied().filter(move |family| family.is_midi() == is_midi);
        if let Some(path) = &song.audio {
            let settings = ("audio", self.rate, &self.settings);
            let entry =
                cached(cache, path, &settings, of_kind(false), |missing| self.measure_audio(path, missing, cancel))?;
            seconds = Some(entry.measured.seconds);
            music.warnings = entry.warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
            music.warnings.extend(entry.measured.tempo_warning.filter(|_| families.contains(&Family::Tempo)));
            (music.tracks, music.beats) = (entry.measured.tracks, entry.measured.beats);
            music.audio_print = entry.fingerprint;
        }
        if let Some(path) = &song.midi {
            let entry = cached(cache, path, &("midi", self.rate, &self.settings, seconds), of_kind(true), |missing| {
                let score = midi::read(path)?;
                limits::check_length(score.seconds, self.rate).in_file(path)?;
                let clock = Clock { rate: self.rate, seconds: seconds.unwrap_or(score.seconds) };
                Ok(Entry {
                    measured: features::measure_score(&score, missing, clock, &self.settings),
                    fingerprint: Fingerprint::of_score(&score),
                    warnings: Vec::new(),
                })
            })?;
            let length = *seconds.get_or_insert(entry.measured.seconds);
            if (entry.measured.seconds - length).abs() > 10.0 + 0.1 * length {
                music.warnings.push("the MIDI and the audio differ much in length, so they may not line up".to_owned());
            }
            music.tracks.extend(entry.measured.tracks);
            music.midi_print = entry.fingerprint;
        }
        let beats = song.beats.as_deref().map(beats::read).transpose()?;
        let table_rows = song.table.iter().map(|(_, values)| values.len()).max();
        let seconds = seconds
            .or(table_rows.map(|rows| rows as f64 / self.rate))
            .or(beats.as_ref().and_then(|beats| beats.last().copied()));
        let Some(seconds) = seconds.filter(|&seconds| seconds > 0.0) else { fail!("`{}` has no music", song.name) };
        limits::check_length(seconds, self.rate)?;
        let clock = Clock { rate: self.rate, seconds };
        music.rows = clock.rows();
        if let Some(beats) = beats {
            let tempo = features::tempo::from_beats(&beats, clock);
            if let Some(annotated) = music.tracks.get_mut("ann_tempo") {
                *annotated = Track {
                    rows: tempo.rows.iter().map(|bpm| bpm / 60.0).collect(),
                    whole: tempo.whole.map(|bpm| bpm / 60.0),
                };
            }
            music.tracks.insert("tempo".to_owned(), tempo);
            music.beats = beats;
        }
        add_table(&mut music, song)?;
        Ok(music)
    }

    fn measure_audio(&self, path: &Path, families: &BTreeSet<Family>, cancel: &Cancel) -> Result<Entry> {
        let stream = |each: &mut dyn FnMut(&[f32]) -> Result<()>| {
            let mut stream = AudioStream::open(path, Mix::Mono)?;
            limits::check_length(stream.declared_seconds().unwrap_or(0.0), self.rate).in_file(path)?;
            while let Some(block) = stream.next_block()? {
                cancel.check()?;
                each(block).in_file(path)?;
            }
            Ok::<_, Error>(stream.warnings())
        };
        let mut gain = 0.0;
        if let Some(target) = self.settings.normalise.filter(|_| !families.is_empty()) {
            let mut meter = LevelMeter::new()?;
            stream(&mut |block| meter.push(block))?;
            gain = meter.gain_to(target);
        }
        let mut analyser = Analyser::new(families, self.rate, &self.settings, gain);
        let mut printer = AudioPrinter::default();
        let warnings = stream(&mut |block| {
            analyser.push(block);
            printer.push(block);
            limits::check_length(analyser.seconds(), self.rate)
        })?;
        Ok(Entry { measured: analyser.finish(), fingerprint: printer.finish(), warnings })
    }
}

/// The user's own column, or a beat file, comes before a measured feature of the same name.
fn add_families(families: &mut BTreeSet<Family>, wanted: &[String], derived: &[DerivedInput], song: &SongFiles) {
    for name in wanted {
        if let Some(DerivedInput { model, .. }) = derived.iter().find(|derived| derived.name == *name) {
            add_families(families, &model.input_names(), &model.derived, song);
        } else if !(song.has_column(name) || name == "tempo" && song.beats.is_some()) {
            families.extend(catalogue::find(name).map(|feature| feature.family));
        }
    }
}

/// The file's entry with all the `wanted` families, of which `measure` is asked for those that the cache lacks.
fn cached(
    cache: &Cache,
    path: &Path,
    settings: &impl Serialize,
    wanted: impl Iterator<Item = Family>,
    measure: impl FnOnce(&BTreeSet<Family>) -> Result<Entry>,
) -> Result<Entry> {
    cache.entry(path, settings, |known| {
        let missing: BTreeSet<Family> =
            wanted.filter(|&family| !known.as_ref().is_some_and(|entry| entry.measured.has(family))).collect();
        match known {
            Some(entry) if missing.is_empty() => Ok((entry, false)),
            Some(mut entry) => {
                entry.measured.join(measure(&missing)?.measured);
                Ok((entry, true))
            }
            None => Ok((measure(&missing)?, true)),
        }
    })
}

/// Adds the user's columns, and keeps the rows that they share with the rest. A table of one row holds throughout.
fn add_table(music: &mut Music, song: &SongFiles) -> Result<()> {
    let Some(length) = song.table.iter().map(|(_, values)| values.len()).max() else { return Ok(()) };
    let start = song.table_start;
    let end = if length == 1 || length + 1 >= music.rows { music.rows } else { length };
    if start >= end {
        fail!("the feature table of `{}` begins after its music has ended", song.name);
    }
    if length > 1 && length.abs_diff(music.rows) > 3 + music.rows / 10 {
        music.warnings.push(
            "the feature table and the music differ much in length; only the rows that they share are used".to_owned(),
        );
    }
    for (name, values) in &song.table {
        let whole = crate::series::stats::mean_of_known(values.iter().copied());
        let rows = (0..music.rows).map(|row| values.get(row).copied().unwrap_or(f64::NAN)).collect();
        music.tracks.insert(name.clone(), Track { rows: hold(rows), whole });
    }
    for track in music.tracks.values_mut().filter(|track| !track.rows.is_empty()) {
        track.rows.truncate(end);
        track.rows.drain(..start);
    }
    (music.first_row, music.rows) = (start, end - start);
    Ok(())
}

fn derive(music: &mut Music, wanted: &[String], recipe: &Recipe, song: &SongFiles) -> Result<()> {
    // A derived input may take the name of a feature that another is made from, so all are made before any is added.
    let mut made = Vec::new();
    for DerivedInput { name, output, model } in recipe.derived.iter().filter(|derived| wanted.contains(&derived.name)) {
        let (inputs, mut own) = (model.input_names(), music.clone());
        derive(&mut own, &inputs, &model.recipe(), song)?;
        if !inputs.is_empty() && inputs.iter().all(|input| own.whole(input).is_none()) {
            fail!("the model behind `{name}` needs {}, which this song lacks", super::checks::some_of(&inputs));
        }
        let rows = model.simulate(&own.recording(name, &inputs))?.swap_remove(*output);
        let whole = model.combine(|input| own.whole(&inputs[input])).or(finite(mean(&rows)));
        made.push((name.clone(), Track { rows, whole }));
    }
    music.drop_stand_ins(&recipe.own_columns, song);
    music.tracks.extend(made);
    Ok(())
}
