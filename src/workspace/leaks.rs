//! Inputs through which a model could read the ratings that it is scored on.

use std::collections::HashSet;

use super::{Recipe, SongFiles, Workspace};
use crate::error::{Error, Result};
use crate::ratings::Consensus;
use crate::series::name_key;
use crate::series::stats::Paired;

/// Words that make a name a summary of ratings, as in `valence_mean`, and not something else that bears on them.
const SUMMARY_WORDS: [&str; 14] = [
    "mean",
    "median",
    "avg",
    "average",
    "consensus",
    "rating",
    "ratings",
    "rated",
    "sd",
    "std",
    "z",
    "norm",
    "target",
    "label",
];
/// The r² between a column's changes and the ratings' from which it is a copy. Ratings carry their raters' own
/// noise, which no measure of the music follows from row to row.
const COPY: f64 = 0.99;
/// The same for a column that has the output in its name, which may also be up to this many rows early or late.
const NAMED_COPY: f64 = 0.8;
const NAMED_SHIFT: isize = 3;
/// Fewer pairs of values could agree by chance, and this many songs are enough to tell.
const MIN_PAIRS: f64 = 20.0;
const MAX_SONGS: usize = 50;

/// Whether `name` is the output's, apart from case, punctuation and a word such as "mean".
fn is_name_of(name: &str, output: &str) -> bool {
    let (name, output) = (name_key(name), name_key(output));
    let rest = name.strip_prefix(&output).or(name.strip_suffix(&output));
    rest.is_some_and(|rest| rest.is_empty() || SUMMARY_WORDS.contains(&rest))
}

/// The user's columns that hold an output, each with the reason to refuse it.
pub(super) fn copied_columns(
    workspace: &Workspace,
    songs: &[SongFiles],
    columns: &[String],
    outputs: &[String],
    is_static: bool,
) -> Vec<(String, Error)> {
    let rated: Vec<&SongFiles> = songs.iter().filter(|song| !song.table.is_empty() && song.panel.rows() > 0).collect();
    let sample: Vec<&SongFiles> = rated.iter().copied().step_by(rated.len().div_ceil(MAX_SONGS).max(1)).collect();
    let mut copies = Vec::new();
    for (index, output) in outputs.iter().enumerate() {
        let consensuses = [Consensus::Mean, Consensus::Median]
            .map(|rule| sample.iter().map(|song| song.panel.consensus(index, rule)).collect::<Vec<_>>());
        for column in columns {
            // Over whole songs, a quality may be both rated and measured under one name.
            let is_measured_twin = is_static && name_key(column) == name_key(output);
            let is_named = name_key(column).contains(&name_key(output)) && !is_static;
            let (least, reach) = if is_named { (NAMED_COPY, NAMED_SHIFT) } else { (COPY, 0) };
            let follows = |ratings: &Vec<Vec<f64>>| {
                (-reach..=reach).any(|shift| r_squared(&sample, column, ratings, shift, is_static) >= least)
            };
            let evidence = if is_name_of(column, output) && !is_measured_twin {
                "is named after"
            } else if consensuses.iter().any(follows) {
                "is a copy of"
            } else {
                continue;
            };
            let line = format!("unused = [{}]", toml::Value::from(column.as_str()));
            let cause = format!(
                "the feature column `{column}` {evidence} the rated `{output}`, so a model could read its own answer; \
                 add {line} under [feature_tables]"
            );
            copies.push((column.clone(), workspace.file.error(&["songs", "features"], cause)));
        }
    }
    copies
}

/// Of the changes from row to row, or of whole songs' values; 0 where there are too few to tell.
fn r_squared(songs: &[&SongFiles], column: &str, ratings: &[Vec<f64>], shift: isize, is_static: bool) -> f64 {
    let mut pairs = Paired::default();
    for (song, ratings) in songs.iter().zip(ratings) {
        let Some((_, values)) = song.table.iter().find(|(name, _)| name == column) else { continue };
        let changes = |series: &[f64], late: isize| -> Vec<f64> {
            series.windows(2).skip(late.max(0) as usize).map(|pair| pair[1] - pair[0]).collect()
        };
        pairs.join(&if is_static {
            Paired::of_slices(values, ratings)
        } else {
            Paired::of_slices(&changes(values, shift), &changes(ratings, -shift))
        });
    }
    pairs.r().filter(|_| pairs.count >= MIN_PAIRS).map_or(0.0, |r| r * r)
}

/// Refuses a derived input if any model behind it was fitted to these songs' ratings.
pub(super) fn check_derived(workspace: &Workspace, recipe: &Recipe, songs: &[&str], outputs: &[String]) -> Result<()> {
    let songs: HashSet<String> = songs.iter().map(|song| name_key(song)).collect();
    let is_rated = |name: &String| outputs.iter().any(|output| is_name_of(name, output) || is_name_of(output, name));
    for derived in &recipe.derived {
        for model in derived.model.lineage() {
            let song = model.songs.iter().find(|song| songs.contains(&name_key(song)));
            if let Some((song, output)) = song.zip(model.outputs.iter().find(|name| is_rated(name))) {
                let cause = format!(
                    "this rests on a model that was fitted to {output} of `{song}`, \
                     so held-out scores would see their own ratings"
                );
                return Err(workspace.file.error(&["derived", &derived.name], cause));
            }
        }
    }
    Ok(())
}
