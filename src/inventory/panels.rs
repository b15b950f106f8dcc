//! Reads a workspace's rating files into one panel of raters per song.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::impossible::{self, Placed};
use super::outputs;
use super::readings::{Readings, first_doubt};
use crate::error::{Error, Result, contain};
use crate::ratings::{Panel, Rater};
use crate::read::ratings::{self, RatingFile, Samples};
use crate::read::{Codes, Labels, song_table};
use crate::series::Name;
use crate::series::grid::Curve;
use crate::workspace::Workspace;

pub(super) struct Panels {
    pub outputs: Vec<String>,
    /// By the song's name as first met, or what is wrong with one of its files.
    pub songs: Vec<(String, Result<Panel>)>,
    /// Whether every rating is one value for a whole song.
    pub is_static: bool,
    /// Names that match nothing, and ratings on another scale.
    pub errors: Vec<Error>,
}

type Raters<'a> = IndexMap<&'a String, Rater>;

fn is_single(samples: &Samples) -> bool {
    matches!(samples, Samples::Untimed(values) if values.len() == 1)
}

fn on_grid(samples: &Samples, rate: f64, audio_start: f64) -> Curve {
    let shifted = |samples: &[(f64, f64)]| {
        samples
            .iter()
            .map(|(time, value)| (time - audio_start, *value))
            .collect::<Vec<_>>()
    };
    match samples {
        Samples::Moments(samples) => Curve::from_samples(&shifted(samples), rate),
        Samples::Changes(samples) => Curve::from_changes(&shifted(samples), rate),
        Samples::Untimed(values) if is_single(samples) => Curve::measured(values.clone()),
        Samples::Untimed(values) => {
            let rows = (audio_start * rate).round() as isize;
            let before = std::iter::repeat_n(f64::NAN, (-rows).max(0) as usize);
            Curve::measured(
                before
                    .chain(values.iter().copied().skip(rows.max(0) as usize))
                    .collect(),
            )
            .bridged(rate)
        }
    }
}

pub(super) fn read(
    workspace: &Workspace,
    files: &[(PathBuf, Labels)],
    readings: &mut Readings,
) -> Result<Panels> {
    let (manifest, options) = (&workspace.manifest, workspace.manifest.rating_options());
    crate::limits::check_length(-manifest.songs.audio_start, manifest.rate)
        .map_err(|cause| workspace.file.error(&["songs", "audio_start"], cause))?;
    let is_out = |name: &String, entries: &[String]| {
        !entries.is_empty() && Name::new(name).is_among(entries)
    };
    let is_rater_out = |rater: &String| is_out(rater, &manifest.ratings.exclude);
    let is_song_out = |song: &String| is_out(song, &manifest.songs.exclude);
    let read_file = |(path, labels): &(PathBuf, Labels)| match contain(|| {
        ratings::read(path, labels, &options)
    }) {
        Err(_) if labels.rater.iter().any(is_rater_out) => Ok(RatingFile::default()),
        Err(error) if labels.song.iter().any(is_song_out) => Err(Error::new(error)),
        content => content,
    };
    let contents: Vec<Result<RatingFile>> = files.par_iter().map(read_file).collect();
    first_doubt(&contents)?;

    let (mut read, mut failed, mut codes) = (Vec::new(), Vec::new(), Codes::default());
    for ((path, labels), content) in files.iter().zip(contents) {
        match (content, &labels.song) {
            (Ok(file), _) => {
                let is_used = file
                    .traces
                    .iter()
                    .any(|trace| !is_rater_out(&trace.rater) && !is_song_out(&trace.song));
                codes.join(if is_used {
                    file.codes
                } else {
                    Codes::default()
                });
                read.push((path, file.traces, file.readings));
            }
            (Err(error), None) => return Err(error),
            (Err(error), Some(song)) => failed.push((song.clone(), Err(error))),
        }
    }
    let mut traces: Vec<Placed> = read
        .iter()
        .flat_map(|(path, traces, _)| traces.iter().map(|trace| (path.as_path(), trace)))
        .collect();
    let in_paths = files.iter().filter_map(|(_, labels)| labels.rater.as_ref());
    let raters = Vec::from_iter(
        traces
            .iter()
            .map(|(_, trace)| &trace.rater)
            .chain(in_paths)
            .collect::<IndexSet<_>>(),
    );
    let mut errors = workspace.unmatched(
        &["ratings", "exclude"],
        "rater",
        &manifest.ratings.exclude,
        &raters,
    );
    let bookkeeping = if manifest.outputs.is_empty() {
        outputs::bookkeeping(&traces)
    } else {
        Default::default()
    };
    for (path, _, own) in &read {
        readings.add(
            options.naming.section,
            path,
            own.iter()
                .map(|reading| reading.without(&bookkeeping))
                .collect(),
        );
    }
    errors.extend(readings.unmatched(workspace, &options.naming));
    traces.retain(|(_, trace)| !bookkeeping.contains(&trace.output));
    let outputs = outputs::chosen(workspace, &traces)?;
    let is_static = !traces.is_empty() && traces.iter().all(|(_, trace)| is_single(&trace.samples));
    traces.retain(|(_, trace)| !is_rater_out(&trace.rater));

    let used: Vec<Placed> = traces
        .iter()
        .copied()
        .filter(|(_, trace)| !is_song_out(&trace.song))
        .collect();
    // A lone table of whole songs holds measures too, which have no common scale.
    let is_all_ratings = !(workspace.is_table && is_static);
    codes.check(&options.naming, is_all_ratings)?;
    errors.extend(impossible::check_no_mean(&used).err());
    if options.naming.clock.is_none() {
        impossible::check_clock(&used)?;
    }
    errors.extend(match manifest.ratings.scale {
        Some(scale) => impossible::check_within(&used, scale).err(),
        None => is_all_ratings
            .then(|| impossible::check_one_scale(&used).err())
            .flatten(),
    });
    let mut songs = by_song(workspace, &traces, &outputs)?;
    songs.extend(
        failed
            .into_iter()
            .map(|(song, error)| (Name::new(&song), (song, error))),
    );
    Ok(Panels {
        outputs,
        songs: songs.into_values().collect(),
        is_static,
        errors,
    })
}

/// Each song's panel, under the first spelling of its name.
fn by_song(
    workspace: &Workspace,
    traces: &[Placed],
    outputs: &[String],
) -> Result<IndexMap<Name, (String, Result<Panel>)>> {
    let (manifest, first_songs) = (&workspace.manifest, first_songs(workspace)?);
    let curves: Vec<Curve> = traces
        .par_iter()
        .map(|(_, trace)| on_grid(&trace.samples, manifest.rate, manifest.songs.audio_start))
        .collect();
    let places: HashMap<String, usize> = outputs
        .iter()
        .map(|output| Name::letters(output))
        .zip(0..)
        .collect();
    // `P01` and `p01` are one rater, under the first spelling.
    let mut spellings = HashMap::new();
    let mut songs: IndexMap<Name, (&String, Result<Raters>)> = IndexMap::new();
    for ((path, trace), curve) in traces.iter().zip(curves) {
        let (key, rater) = (
            Name::new(&trace.song),
            *spellings
                .entry(Name::new(&trace.rater))
                .or_insert(&trace.rater),
        );
        let heard_first = first_songs.get(&Name::new(rater)) == Some(&key);
        let (song, panel) = songs
            .entry(key)
            .or_insert_with(|| (&trace.song, Ok(IndexMap::new())));
        let (Ok(raters), Some(&index)) = (&mut *panel, places.get(&Name::letters(&trace.output)))
        else {
            continue;
        };
        let new = || Rater {
            name: rater.clone(),
            curves: vec![Curve::default(); outputs.len()],
            heard_first,
        };
        if !std::mem::replace(
            &mut raters.entry(rater).or_insert_with(new).curves[index],
            curve,
        )
        .values
        .is_empty()
        {
            let cause = format!(
                "holds {} of `{song}` by `{rater}` a second time; if raters have a file each, put {{rater}} in the pattern",
                trace.output
            );
            *panel = Err(Error::in_file(path, cause));
        }
    }
    let panel = |raters: Raters| Panel {
        raters: raters
            .sorted_unstable_by(|a, _, b, _| a.cmp(b))
            .map(|(_, rater)| rater)
            .collect(),
    };
    Ok(songs
        .into_iter()
        .map(|(key, (name, raters))| (key, (name.clone(), raters.map(panel))))
        .collect())
}

/// The song that each rater heard first.
fn first_songs(workspace: &Workspace) -> Result<HashMap<Name, Name>> {
    let path = workspace.order_file();
    if workspace.is_table || (workspace.manifest.ratings.order.is_none() && !path.exists()) {
        return Ok(HashMap::new());
    }
    let heard = song_table::listening_order(&path)?;
    Ok(heard
        .into_iter()
        .rev()
        .map(|(rater, song)| (Name::new(&rater), Name::new(&song)))
        .collect())
}
