//! Inputs through which a model could read the ratings that it is scored on.

use std::collections::HashMap;

use super::song::Song;
use super::songs::Study;
use crate::error::{Error, Result};
use crate::inventory::SongFiles;
use crate::ratings::Consensus;
use crate::series::Name;
use crate::series::stats::Paired;
use crate::workspace::Workspace;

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
    // pandas and R number a repeated header, as in `valence.1`.
    let name = name
        .rsplit_once('.')
        .filter(|(_, end)| end.parse::<u8>().is_ok())
        .map_or(name, |(start, _)| start);
    let (name, output) = (Name::letters(name), Name::letters(output));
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
    let rated: Vec<&SongFiles> = songs
        .iter()
        .filter(|song| !song.table.is_empty() && song.panel.rows() > 0)
        .collect();
    let sample: Vec<&SongFiles> = rated
        .iter()
        .copied()
        .step_by(rated.len().div_ceil(MAX_SONGS).max(1))
        .collect();
    let tables: Vec<HashMap<&String, &[f64]>> = sample
        .iter()
        .map(|song| {
            song.table
                .iter()
                .map(|(name, values)| (name, &values[..]))
                .collect()
        })
        .collect();
    let mut copies = Vec::new();
    for (index, output) in outputs.iter().enumerate() {
        let consensuses = [Consensus::Mean, Consensus::Median].map(|rule| {
            sample
                .iter()
                .map(|song| song.panel.consensus(index, rule))
                .collect::<Vec<_>>()
        });
        for column in columns {
            let values: Vec<&[f64]> = tables
                .iter()
                .map(|table| table.get(column).copied().unwrap_or_default())
                .collect();
            // Over whole songs, a quality may be both rated and measured under one name.
            let is_measured_twin = is_static && Name::letters(column) == Name::letters(output);
            let is_named = Name::letters(column).contains(&Name::letters(output)) && !is_static;
            let (least, reach) = if is_named {
                (NAMED_COPY, NAMED_SHIFT)
            } else {
                (COPY, 0)
            };
            let follows = |ratings: &Vec<Vec<f64>>| {
                (-reach..=reach).any(|shift| r_squared(&values, ratings, shift, is_static) >= least)
            };
            let copies_in_songs = (0..sample.len()).filter(|&song| {
                is_copy_in(
                    sample[song],
                    values[song],
                    index,
                    consensuses.each_ref().map(|all| &all[song]),
                )
            });
            let evidence = if is_name_of(column, output) && !is_measured_twin {
                "is named after"
            } else if consensuses.iter().any(follows) || copies_in_songs.count() > sample.len() / 4
            {
                "is a copy of"
            } else {
                continue;
            };
            let line = format!("unused = [{}]", toml::Value::from(column.as_str()));
            let cause = format!(
                "the feature column `{column}` {evidence} the rated `{output}`, so a model could read its own answer; \
                 add {line} under [feature_tables]"
            );
            copies.push((
                column.clone(),
                workspace.file.error(&["songs", "features"], cause),
            ));
        }
    }
    copies
}

/// Whether one song's column is its consensus on another scale, or holds the very values of that or of a rater,
/// though rounded or a few rows off. A delayed copy on another scale cannot be told from an input with a clear effect.
fn is_copy_in(
    song: &SongFiles,
    values: &[f64],
    output: usize,
    consensuses: [&Vec<f64>; 2],
) -> bool {
    let is_rounding = |value: f64, rating: f64| {
        (1..=6).map(|decimals| 10_f64.powi(decimals)).any(|unit| {
            ((value * unit).round() - value * unit).abs() < 1e-6
                && (value - rating).abs() * unit <= 0.500_001
        })
    };
    let holds = |ratings: &[f64], shift: isize| {
        let pairs = values
            .iter()
            .skip(shift.max(0) as usize)
            .zip(ratings.iter().skip((-shift).max(0) as usize));
        let pairs = pairs
            .map(|(&value, &rating)| (value, rating))
            .filter(|pair| (pair.0 + pair.1).is_finite());
        pairs
            .clone()
            .all(|(value, rating)| (value - rating).abs() < 1e-6 || is_rounding(value, rating))
            && pairs.clone().count() as f64 >= MIN_PAIRS
            && Paired::of(pairs).r().is_some_and(|r| r * r > NAMED_COPY)
    };
    let raters = song
        .panel
        .raters
        .iter()
        .map(|rater| &rater.curves[output].values);
    consensuses
        .into_iter()
        .any(|ratings| r_squared(&[values], std::slice::from_ref(ratings), 0, false) >= COPY)
        || consensuses
            .into_iter()
            .chain(raters)
            .any(|ratings| (-NAMED_SHIFT..=NAMED_SHIFT).any(|shift| holds(ratings, shift)))
}

/// Of the changes from row to row, or of whole songs' values; 0 where there are too few to tell.
fn r_squared(columns: &[&[f64]], ratings: &[Vec<f64>], shift: isize, is_static: bool) -> f64 {
    let mut pairs = Paired::default();
    for (values, ratings) in columns.iter().zip(ratings) {
        let changes = |series: &[f64], late: isize| -> Vec<f64> {
            series
                .windows(2)
                .skip(late.max(0) as usize)
                .map(|pair| pair[1] - pair[0])
                .collect()
        };
        pairs.join(&if is_static {
            Paired::of_slices(values, ratings)
        } else {
            Paired::of_slices(&changes(values, shift), &changes(ratings, -shift))
        });
    }
    pairs
        .r()
        .filter(|_| pairs.count >= MIN_PAIRS)
        .map_or(0.0, |r| r * r)
}

impl Study {
    /// Refuses any input through which a model could read its own answer.
    pub(super) fn check_inputs(&self) -> Result<()> {
        let used = self
            .copies
            .iter()
            .filter(|(column, _)| self.inputs.contains(column));
        Error::gather(used.map(|(_, error)| error.clone()))?;
        self.check_derived()
    }

    /// Refuses a derived input if any model behind it was fitted to these songs: by name, by music or by ratings.
    pub(super) fn check_derived(&self) -> Result<()> {
        let is_rated = |name: &&String| {
            self.outputs
                .iter()
                .any(|output| is_name_of(name, output) || is_name_of(output, name))
        };
        for derived in &self.recipe.derived {
            for model in derived.model.lineage() {
                let Some(output) = model.outputs.iter().find(is_rated) else {
                    continue;
                };
                let is_known = |song: &&Song| model.knows(song.identity());
                if let Some(song) = self.songs.iter().chain(&self.sealed).find(is_known) {
                    let cause = format!(
                        "this rests on a model that was fitted to {output} of `{}`, so held-out scores would see their own ratings",
                        song.name()
                    );
                    return Err(self
                        .workspace
                        .file
                        .error(&["derived", &derived.name], cause));
                }
            }
        }
        Ok(())
    }
}
