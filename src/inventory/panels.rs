//! Reads a workspace's rating files into one panel of raters per song.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use crate::error::{Error, Result, unknown};
use crate::ratings::{Panel, Rater};
use crate::read::ratings::{self, Labels, Options, Samples, Trace};
use crate::read::song_table;
use crate::series::Name;
use crate::series::grid::Curve;
use crate::workspace::Workspace;

pub(super) struct Panels {
    pub outputs: Vec<String>,
    /// By the song's name as first met, or what is wrong with one of its files.
    pub songs: Vec<(String, Result<Panel>)>,
    /// Whether every rating is one value for a whole song.
    pub is_static: bool,
    /// For the excluded raters who rated nothing.
    pub unmatched: Vec<Error>,
}

struct Gridded {
    song: String,
    rater: String,
    output: String,
    curve: Curve,
    is_single: bool,
}

fn on_grid(Trace { song, rater, output, samples }: Trace, rate: f64, audio_start: f64) -> Gridded {
    let shifted =
        |samples: &[(f64, f64)]| samples.iter().map(|(time, value)| (time - audio_start, *value)).collect::<Vec<_>>();
    let is_single = matches!(&samples, Samples::Untimed(values) if values.len() == 1);
    let curve = match samples {
        Samples::Moments(samples) => Curve::from_samples(&shifted(&samples), rate),
        Samples::Changes(samples) => Curve::from_changes(&shifted(&samples), rate),
        Samples::Untimed(values) if is_single => Curve::measured(values),
        Samples::Untimed(values) => {
            let rows = (audio_start * rate).round() as isize;
            let before = std::iter::repeat_n(f64::NAN, (-rows).max(0) as usize);
            Curve::measured(before.chain(values.into_iter().skip(rows.max(0) as usize)).collect()).bridged(rate)
        }
    };
    Gridded { song, rater, output, curve, is_single }
}

pub(super) fn read(workspace: &Workspace, files: &[(PathBuf, Labels)]) -> Result<Panels> {
    let manifest = &workspace.manifest;
    let options = Options {
        naming: manifest.ratings.naming(),
        outputs: manifest.outputs.clone(),
        stamps: manifest.ratings.stamps,
        rate: manifest.rate,
    };
    crate::limits::check_length(-manifest.songs.audio_start, manifest.rate)
        .map_err(|cause| workspace.file.error(&["songs", "audio_start"], cause))?;
    let read_file = |(path, labels): &(PathBuf, Labels)| -> Result<Vec<Gridded>> {
        let traces = crate::error::contain(|| ratings::read(path, labels, &options))?;
        Ok(traces.into_iter().map(|trace| on_grid(trace, manifest.rate, manifest.songs.audio_start)).collect())
    };
    let contents: Vec<Result<Vec<Gridded>>> = files.par_iter().map(read_file).collect();
    let traces = || contents.iter().flatten().flatten();
    let outputs = outputs(workspace, traces().map(|trace| trace.output.as_str()))?;
    let is_static = traces().next().is_some() && traces().all(|trace| trace.is_single);
    let first_songs = first_songs(workspace)?;
    let in_paths = files.iter().filter_map(|(_, labels)| labels.rater.as_ref());
    let raters: IndexSet<&String> = traces().map(|trace| &trace.rater).chain(in_paths).collect();
    let raters: Vec<&String> = raters.into_iter().collect();
    let unmatched = workspace.unmatched(&["ratings", "exclude"], "rater", &manifest.ratings.exclude, &raters);
    let is_excluded = |rater: &String| Name::new(rater).is_among(&manifest.ratings.exclude);

    // `P01` and `p01` are one rater, under the first spelling.
    let mut spellings = HashMap::new();
    let mut songs: IndexMap<Name, (String, Result<IndexMap<String, Rater>>)> = IndexMap::new();
    for ((path, labels), content) in files.iter().zip(contents) {
        let traces = match (content, &labels.song) {
            (Ok(traces), _) => traces,
            (Err(_), _) if labels.rater.as_ref().is_some_and(is_excluded) => continue,
            (Err(error), None) => return Err(error),
            (Err(error), Some(song)) => {
                songs.insert(Name::new(song), (song.clone(), Err(error)));
                continue;
            }
        };
        for Gridded { song, rater, output, curve, .. } in traces.into_iter().filter(|trace| !is_excluded(&trace.rater))
        {
            let (key, rater) = (Name::new(&song), spellings.entry(Name::new(&rater)).or_insert(rater).clone());
            let heard_first = first_songs.get(&Name::new(&rater)) == Some(&key);
            let (_, panel) = songs.entry(key).or_insert_with(|| (song.clone(), Ok(IndexMap::new())));
            let (Ok(raters), Some(index)) = (&mut *panel, Name::position(&output, &outputs)) else { continue };
            let new = || Rater { name: rater.clone(), curves: vec![Curve::default(); outputs.len()], heard_first };
            let place = &mut raters.entry(rater.clone()).or_insert_with(new).curves[index];
            if !std::mem::replace(place, curve).values.is_empty() {
                let cause = format!(
                    "holds {output} of `{song}` by `{rater}` a second time; if raters have a file each, put {{rater}} in the pattern"
                );
                *panel = Err(Error::in_file(path, cause));
            }
        }
    }
    let panel = |raters: IndexMap<String, Rater>| Panel {
        raters: raters.sorted_unstable_by(|a, _, b, _| a.cmp(b)).map(|(_, rater)| rater).collect(),
    };
    Ok(Panels {
        outputs,
        songs: songs.into_values().map(|(name, raters)| (name, raters.map(panel))).collect(),
        is_static,
        unmatched,
    })
}

/// The workspace's own list, or else every rated column as first met; but valence comes first, so that
/// a model means the same whichever way round a table has it and arousal.
fn outputs<'a>(workspace: &Workspace, rated: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut found: Vec<String> = Vec::new();
    for name in rated {
        if Name::position(name, &found).is_none() {
            found.push(name.to_owned());
        }
    }
    let declared = &workspace.manifest.outputs;
    if let Some(missing) = declared.iter().find(|name| !found.is_empty() && !found.contains(name)) {
        return Err(workspace
            .file
            .error(&["outputs"], format!("no rating table has it: {}", unknown("output", missing, &found))));
    }
    found.sort_by_key(|name| name != "valence");
    Ok(if declared.is_empty() { found } else { declared.clone() })
}

/// The song that each rater heard first.
fn first_songs(workspace: &Workspace) -> Result<HashMap<Name, Name>> {
    let path = workspace.order_file();
    if workspace.is_table || (workspace.manifest.ratings.order.is_none() && !path.exists()) {
        return Ok(HashMap::new());
    }
    let heard = song_table::listening_order(&path)?;
    Ok(heard.into_iter().rev().map(|(rater, song)| (Name::new(&rater), Name::new(&song))).collect())
}
