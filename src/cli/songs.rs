//! The commands that read songs but no ratings.

use std::path::{Path, PathBuf};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::arguments::{FeatureSettings, Features, Predict};
use super::console::{Console, progress, warn, warn_of};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result, fail};
use crate::features::Settings;
use crate::inventory::{Inventory, SongFiles};
use crate::measure::Tracks;
use crate::model::{Centre, Fitted};
use crate::read::FileKind;
use crate::report::rows::{self, SongRows};
use crate::report::words::count;
use crate::saved::{Recipe, SavedModel};
use crate::workspace::{Workspace, expand_inputs};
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
fn workspace_of(paths: &[PathBuf]) -> Result<Option<Workspace>> {
    match paths {
        [path]
            if path.is_dir()
                || path
                    .extension()
                    .is_some_and(|extension| extension == "toml") =>
        {
            Workspace::open(path).map(Some)
        }
        _ => Ok(None),
    }
}

/// A workspace's songs come in order of their names, and loose files in the order given.
fn songs_of(mut inventory: Inventory, paths: &[PathBuf]) -> Vec<SongFiles> {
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

/// Prints what `describe` makes of each song that can be measured, and fails at the end if any could not.
fn print_songs(
    songs: &[SongFiles],
    (recipe, inputs): (&Recipe, &[String]),
    columns: &[String],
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
    for (_, result) in results {
        match result {
            Ok((rows, warnings)) => {
                warn_of(
                    warnings
                        .iter()
                        .map(|warning| format!("{}: {warning}", rows.song)),
                );
                measured.push(rows);
            }
            Err(error) => failures.push(error),
        }
    }
    match (measured.is_empty(), console.json) {
        (true, _) => {}
        (false, true) => console.json(&rows::as_json(columns, &measured))?,
        (false, false) => console.bytes(rows::as_csv(columns, &measured).as_bytes())?,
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
        || Inventory::of_files(&arguments.files, recipe.rate),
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
        &inputs,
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

pub fn predict(arguments: &Predict, console: &Console) -> Result<()> {
    let saved = SavedModel::read(&arguments.model)?;
    warn_of(saved.version_warning());
    let (recipe, inputs, dynamic) = (
        Recipe {
            identifies: arguments.bands,
            ..Recipe::of_model(&saved)
        },
        saved.input_names(),
        saved.fitted()?,
    );
    dynamic
        .iter()
        .try_for_each(Fitted::check_stable)
        .in_file(&arguments.model)?;
    if dynamic
        .as_ref()
        .is_some_and(|model| model.structure.centre == Centre::Song)
    {
        warn(
            "this model was centred by song, so it predicts change about each song's unknown mean",
        );
    }
    let inventory = workspace_of(&arguments.songs)?.map_or_else(
        || Inventory::of_files(&arguments.songs, recipe.rate),
        |workspace| Inventory::of_music(&workspace, recipe.rate),
    )?;
    let songs = songs_of(inventory, &arguments.songs);
    if songs.is_empty() {
        return Err(Error::in_file(
            &arguments.songs[0],
            "has no music to predict from",
        ));
    }
    let banded = dynamic.as_ref().filter(|_| arguments.bands);
    let ends = saved
        .outputs
        .iter()
        .filter(|_| banded.is_some())
        .flat_map(|output| [format!("{output}_low"), format!("{output}_high")]);
    let columns: Vec<String> = saved.outputs.iter().cloned().chain(ends).collect();
    print_songs(
        &songs,
        (&recipe, &inputs),
        &columns,
        console,
        |song, tracks| {
            let (name, wholes) = (&song.name, tracks.wholes(&inputs));
            let is_training_song = tracks
                .digests(song)
                .iter()
                .any(|digest| saved.digests.contains(digest));
            let music = tracks.into_music(&inputs);
            if !inputs.is_empty() && music.inputs.iter().all(Vec::is_empty) {
                fail!(
                    "`{name}` has none of the model's inputs, such as `{}`",
                    inputs[0]
                );
            }
            if let Some(value) = saved.combine(|input| wholes[input]) {
                let doubts = saved.doubts(&wholes.iter().map(Option::as_slice).collect::<Vec<_>>());
                return Ok((
                    SongRows {
                        song: name.clone(),
                        times: None,
                        columns: vec![vec![value]],
                    },
                    doubts,
                ));
            }
            let mut curves = saved.predict(&music)?;
            let mut doubts =
                saved.doubts(&music.inputs.iter().map(Vec::as_slice).collect::<Vec<_>>());
            match banded.map(|model| model.band(&music, &curves, is_training_song)) {
                Some(Ok(bands)) => {
                    for band in bands {
                        curves.push(band.iter().map(|row| row.low).collect());
                        curves.push(band.iter().map(|row| row.high).collect());
                    }
                }
                Some(Err(reason)) => {
                    curves.resize(columns.len(), Vec::new());
                    doubts.push(format!("there is no band: {reason}"));
                }
                None => {}
            }
            Ok((
                SongRows::over_time(name, &music, recipe.rate, curves),
                doubts,
            ))
        },
    )
}
