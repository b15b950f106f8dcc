//! The commands that read songs but no ratings.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::arguments::{FeatureSettings, Features};
use super::console::{Console, progress, warn, warn_of};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result, fail, some_of};
use crate::features::Settings;
use crate::inventory::{Inventory, SongFiles};
use crate::measure::Tracks;
use crate::read::FileKind;
use crate::report::rows::SongRows;
use crate::report::words::count;
use crate::saved::Recipe;
use crate::study::files_in;
use crate::workspace::{MANIFEST, Workspace, expand_inputs};
use crate::{limits, report};

impl FeatureSettings {
    fn over(&self, base: Settings) -> Result<Settings> {
        let settings = Settings {
            full_scale_db: self.full_scale_db.unwrap_or(base.full_scale_db),
            field: self.field.unwrap_or(base.field),
            normalise: self.normalise.or(base.normalise),
            preferred_bpm: self.preferred_bpm.unwrap_or(base.preferred_bpm),
            voices: base.voices,
        };
        settings.check().map(|()| settings)
    }
}

/// The workspace, if that is what the paths are.
pub(super) fn workspace_of(paths: &[PathBuf]) -> Result<Option<Workspace>> {
    match paths {
        [path] if path.join(MANIFEST).exists() || crate::read::extension(path) == "toml" => {
            Workspace::open(path).map(Some)
        }
        _ => Ok(None),
    }
}

/// With the audio and MIDI files in each folder in its place.
pub(super) fn loose_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut inside: Vec<PathBuf> = files_in(path)?.iter().map(|file| path.join(file)).collect();
        inside.retain(|file| FileKind::of(file) != Some(FileKind::Table));
        if inside.is_empty() {
            return Err(Error::in_file(
                path,
                format!(
                    "has no {MANIFEST}, audio or MIDI; `affectid init` can write one for tables"
                ),
            ));
        }
        files.append(&mut inside);
    }
    Ok(files)
}

/// A workspace's songs come in order of their names, and loose files in the order given.
pub(super) fn songs_of(mut inventory: Inventory, paths: &[PathBuf]) -> Vec<SongFiles> {
    warn_of([inventory.notices.clone(), inventory.readings.notices()].concat());
    let places: std::collections::HashMap<&PathBuf, usize> = paths.iter().zip(0..).collect();
    let mut songs = inventory.take_songs();
    songs.sort_by_cached_key(|song| {
        song.audio
            .iter()
            .chain(&song.midi)
            .filter_map(|path| places.get(path))
            .min()
            .copied()
    });
    songs
}

/// Has `show` put out what `describe` makes of each song that can be measured, and fails at the end if any could not.
pub(super) fn print_songs(
    songs: &[SongFiles],
    (recipe, inputs): (&Recipe, &[String]),
    show: impl FnOnce(&[SongRows]) -> Result<()>,
    console: &Console,
    describe: impl Fn(&SongFiles, Tracks) -> Result<(SongRows, Vec<String>)> + Sync,
) -> Result<()> {
    let bar = progress("measuring", songs.len());
    let measure = |song: &SongFiles| {
        let tracks = song.fault.clone().map_or_else(
            || recipe.measure(song, inputs, &console.cache, &Cancel::default()),
            Err,
        )?;
        let warnings = tracks.warnings.clone();
        let (rows, doubts) = describe(song, tracks)?;
        Ok((rows, [warnings, doubts].concat()))
    };
    let mut results: Vec<(usize, Result<_>)> = songs
        .iter()
        .enumerate()
        .par_bridge()
        .map(|(index, song)| (index, measure(song)))
        .inspect(|_| bar.inc(1))
        .collect();
    drop(bar);
    results.sort_by_key(|(index, _)| *index);
    let (mut measured, mut failures) = (Vec::new(), Vec::new());
    let mut songs_by_warning: IndexMap<String, Vec<String>> = IndexMap::new();
    for (_, result) in results {
        match result {
            Ok((rows, warnings)) => {
                for warning in warnings {
                    songs_by_warning
                        .entry(warning)
                        .or_default()
                        .push(rows.song.clone());
                }
                measured.push(rows);
            }
            Err(error) => failures.push(error),
        }
    }
    for (warning, songs) in songs_by_warning {
        warn(&format!("{}: {warning}", some_of(&songs)));
    }
    if !measured.is_empty() {
        show(&measured)?;
    }
    if failures.len() > 1 {
        failures.push(Error::new(format!(
            "{} of {} could not be read",
            failures.len(),
            count(songs.len(), "song")
        )));
    }
    Error::gather(failures)
}

pub fn features(arguments: &Features, console: &Console) -> Result<()> {
    if arguments.list {
        return console.report(&report::catalogue::report());
    }
    let workspace = workspace_of(&arguments.files)?;
    let base = workspace
        .as_ref()
        .map_or(Ok(Recipe::default()), Recipe::of)?;
    let mut recipe = Recipe {
        rate: arguments.rate.unwrap_or(base.rate),
        settings: arguments.settings.over(base.settings)?,
        ..base
    };
    limits::check_rate(recipe.rate)?;
    let inventory = workspace.as_ref().map_or_else(
        || Inventory::of_files(&loose_files(&arguments.files)?, recipe.rate),
        |workspace| Inventory::of_music(workspace, recipe.rate),
    )?;
    let offered = inventory.offered(&recipe);
    let fault = inventory.first_fault();
    let expand = |names: &[String]| {
        expand_inputs(names, &offered).map_err(|cause| {
            fault
                .clone()
                .unwrap_or_else(|| Error::in_file(&arguments.files[0], cause))
        })
    };
    let inputs = match arguments.set.is_empty() {
        true if inventory.columns.is_empty() => {
            expand(&["thesis".to_owned()]).or_else(|_| expand(&["all".to_owned()]))?
        }
        true => inventory.columns.clone(),
        false => expand(&arguments.set)?,
    };
    recipe.own_columns.clone_from(&inventory.columns);
    recipe
        .derived
        .retain(|derived| inputs.contains(&derived.name));
    recipe.check_derived().in_file(&arguments.files[0])?;
    warn_of(recipe.stale_inputs());
    let mut songs = songs_of(inventory, &arguments.files);
    match (&arguments.beats, &mut songs[..]) {
        (Some(beats), [song]) => song.beats = Some(beats.clone()),
        (Some(_), _) => {
            fail!("`--beats` is for one song; for more, name their beat files in a workspace")
        }
        (None, _) => {}
    }
    print_songs(
        &songs,
        (&recipe, &inputs),
        |songs| console.rows(&inputs, songs),
        console,
        |song, tracks| {
            let rows = if arguments.per_song {
                let columns = tracks
                    .wholes(&inputs)
                    .into_iter()
                    .map(Vec::from_iter)
                    .collect();
                SongRows {
                    song: song.name.clone(),
                    times: None,
                    columns,
                }
            } else {
                let mut music = tracks.into_music(&inputs);
                let mut columns = std::mem::take(&mut music.inputs);
                for (column, rows) in &song.gaps {
                    let Some(input) = inputs
                        .iter()
                        .position(|input| *input == song.table[*column].0)
                    else {
                        continue;
                    };
                    columns[input]
                        .iter_mut()
                        .skip(rows.start - music.first_row)
                        .take(rows.len())
                        .for_each(|value| *value = f64::NAN);
                }
                SongRows::over_time(&song.name, &music, recipe.rate, columns)
            };
            Ok((rows, Vec::new()))
        },
    )
}

pub fn beats(file: &Path, settings: &FeatureSettings, console: &Console) -> Result<()> {
    if FileKind::of(file).is_some_and(|kind| kind != FileKind::Audio) {
        return Err(Error::in_file(file, "is not audio"));
    }
    let recipe = Recipe {
        settings: settings.over(Settings::default())?,
        ..Recipe::default()
    };
    let song = SongFiles {
        name: crate::read::stem(file),
        audio: Some(file.to_owned()),
        ..SongFiles::default()
    };
    let music = recipe.measure(
        &song,
        &["tempo".to_owned()],
        &console.cache,
        &Cancel::default(),
    )?;
    warn_of(music.warnings);
    if console.json {
        console.json(&serde_json::json!({ "beats": music.beats }))
    } else {
        console.lines(
            &music
                .beats
                .iter()
                .map(|beat| format!("{beat:.2}"))
                .collect::<Vec<_>>(),
        )
    }
}
