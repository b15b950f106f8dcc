//! `affectid predict`.

use std::ops::Range;
use std::path::Path;

use super::arguments::Predict;
use super::console::{Console, warn, warn_of};
use super::songs::{loose_files, print_songs, songs_of, workspace_of};
use crate::error::{Error, InFile, Result, fail};
use crate::inventory::{Inventory, SongFiles};
use crate::limits;
use crate::measure::Tracks;
use crate::model::Centre;
use crate::report::drawing::Format;
use crate::report::rows::{self, SongRows};
use crate::saved::{PriorModel, Recipe, SavedModel};
use crate::series::Music;
use crate::series::grid::resampled;
use crate::series::stats::mean;
use crate::workspace::GENERAL;

const MAX_SONGS_DRAWN: usize = 24;

pub fn predict(arguments: &Predict, console: &Console) -> Result<()> {
    if let Some(path) = &arguments.plot
        && Format::of(path)? == Format::Csv
    {
        return Err(Error::in_file(
            path,
            "`--plot` draws; without it, the predictions are printed as CSV",
        ));
    }
    arguments
        .rate
        .into_iter()
        .try_for_each(limits::check_rate)?;
    if arguments.model != Path::new(GENERAL) {
        return with_saved(arguments, console);
    }
    let general = PriorModel::open(GENERAL, Path::new(""))?;
    let curves = general.curves();
    let recipe = Recipe {
        priors: vec![general],
        ..Recipe::default()
    };
    let inputs = Vec::from_iter(curves.columns());
    print_songs(
        &songs(arguments, &recipe)?,
        (&recipe, &inputs),
        |songs| show(arguments, &curves.outputs, arguments.bands, songs, console),
        console,
        |song, tracks| {
            let Some(prediction) = tracks.prediction else {
                fail!("`{}` has neither audio nor MIDI", song.name)
            };
            over_time(
                arguments,
                console.level,
                song,
                &prediction.model,
                (&prediction.music, prediction.rows.clone()),
                false,
            )
        },
    )
}

fn with_saved(arguments: &Predict, console: &Console) -> Result<()> {
    let saved = SavedModel::read(&arguments.model)?;
    warn_of(saved.version_warning());
    if let Some(model) = saved.fitted()? {
        model.check_stable().in_file(&arguments.model)?;
        if model.structure.centre == Centre::Song {
            warn(
                "this model was centred by song, so it predicts change about each song's unknown mean",
            );
        }
    }
    let recipe = Recipe {
        identifies: arguments.bands,
        ..Recipe::of_model(&saved)
    };
    let inputs = saved.input_names();
    let describe = |song: &SongFiles, tracks: Tracks| {
        let wholes = tracks.wholes(&inputs);
        let is_training_song = tracks
            .digests(song)
            .iter()
            .any(|digest| saved.digests.contains(digest));
        let music = tracks.into_music(&inputs);
        if !inputs.is_empty() && music.inputs.iter().all(Vec::is_empty) {
            fail!(
                "`{}` has none of the model's inputs, such as `{}`",
                song.name,
                inputs[0]
            );
        }
        let Some(value) = saved.combine(|input| wholes[input]) else {
            return over_time(
                arguments,
                console.level,
                song,
                &saved,
                (&music, music.first_row..music.first_row + music.rows),
                is_training_song,
            );
        };
        Ok((
            whole(song, [value]),
            saved.doubts(&Vec::from_iter(wholes.iter().map(Option::as_slice))),
        ))
    };
    print_songs(
        &songs(arguments, &recipe)?,
        (&recipe, &inputs),
        |songs| {
            show(
                arguments,
                &saved.outputs,
                arguments.bands && saved.is_dynamic(),
                songs,
                console,
            )
        },
        console,
        describe,
    )
}

fn songs(arguments: &Predict, recipe: &Recipe) -> Result<Vec<SongFiles>> {
    let inventory = match workspace_of(&arguments.songs)? {
        Some(workspace) => Inventory::of_music(&workspace, recipe.rate)?,
        None => Inventory::of_files(&loose_files(&arguments.songs)?, recipe.rate)?,
    };
    let songs = songs_of(inventory, &arguments.songs);
    if songs.is_empty() {
        return Err(Error::in_file(
            &arguments.songs[0],
            "has no music to predict from",
        ));
    }
    Ok(songs)
}

fn show(
    arguments: &Predict,
    outputs: &[String],
    has_bands: bool,
    songs: &[SongRows],
    console: &Console,
) -> Result<()> {
    if let Some(path) = &arguments.plot {
        if songs.len() > MAX_SONGS_DRAWN && songs[0].times.is_some() {
            fail!(
                "the curves of {} songs do not fit in a figure; name up to {MAX_SONGS_DRAWN}, or add `--per-song`",
                songs.len()
            );
        }
        return arguments
            .figure
            .write(rows::as_figure(outputs, songs), path);
    }
    let ends = outputs
        .iter()
        .filter(|_| has_bands)
        .flat_map(|output| [format!("{output}_low"), format!("{output}_high")]);
    console.rows(&Vec::from_iter(outputs.iter().cloned().chain(ends)), songs)
}

fn whole(song: &SongFiles, values: impl IntoIterator<Item = f64>) -> SongRows {
    SongRows {
        song: song.name.clone(),
        times: None,
        columns: values.into_iter().map(|value| vec![value]).collect(),
    }
}

/// A dynamic model's `rows` for one song, with its doubts. Beyond the `music`, its ends hold.
fn over_time(
    arguments: &Predict,
    level: Option<f64>,
    song: &SongFiles,
    model: &SavedModel,
    (music, rows): (&Music, Range<usize>),
    is_training_song: bool,
) -> Result<(SongRows, Vec<String>)> {
    let mut curves = model.predict(music)?;
    let mut doubts = model.doubts(&Vec::from_iter(music.inputs.iter().map(Vec::as_slice)));
    if let Some(fitted) = model.fitted()?.filter(|_| arguments.bands) {
        match fitted
            .at_level(level.unwrap_or(fitted.level))
            .band(music, &curves, is_training_song)
        {
            Ok(bands) => {
                for band in bands {
                    curves.push(band.iter().map(|row| row.low).collect());
                    curves.push(band.iter().map(|row| row.high).collect());
                }
            }
            Err(reason) => {
                curves.resize(3 * curves.len(), Vec::new());
                doubts.push(format!("there is no band: {reason}"));
            }
        }
    }
    if arguments.per_song {
        return Ok((whole(song, curves.iter().map(|curve| mean(curve))), doubts));
    }
    let rate = arguments.rate.unwrap_or(model.rate);
    limits::check_length(rows.end as f64 / model.rate, rate)?;
    let [first_row, end] =
        [rows.start, rows.end].map(|row| (row as f64 / model.rate * rate - 1e-9).ceil() as usize);
    for curve in curves.iter_mut().filter(|curve| !curve.is_empty()) {
        *curve = resampled(curve, music.first_row, [model.rate, rate], first_row..end);
    }
    let grid = Music {
        first_row,
        ..Music::new(end - first_row, Vec::new())
    };
    Ok((SongRows::over_time(&song.name, &grid, rate, curves), doubts))
}
