//! A study as one value per song, for regression.

use std::collections::{BTreeSet, HashSet};

use super::{Song, State, Study};
use crate::error::Result;
use crate::ratings::Rater;
use crate::read::song_table::SongTable;
use crate::read::table::Table;
use crate::read::{is_rating_name, words};
use crate::regress::SongValues;
use crate::series::Name;
use crate::series::stats::{extent, mean_of_known};
use crate::workspace::ModelSpec;

impl Study {
    /// One value per chosen song: each output's consensus averaged over time, then each input, then the priors' curves.
    pub fn song_values(&self) -> Result<SongValues> {
        let naming = self.workspace.manifest.rating_options().naming;
        if self.workspace.is_table
            && let [table] = &Table::sheets(&self.workspace.file.path, &naming)?[..]
        {
            let table = SongTable::of(table)?;
            if table.raters.is_none()
                && table.songs.iter().collect::<BTreeSet<_>>().len() == table.songs.len()
            {
                let (names, columns) = table.columns.into_iter().unzip();
                return Ok(SongValues {
                    songs: table.songs,
                    names,
                    columns,
                });
            }
        }
        self.check_inputs()?;
        let songs = || {
            self.chosen()
                .filter(|song| !matches!(song.state, State::Failed(_)))
        };
        let mut values = SongValues {
            songs: songs().map(|song| song.name().to_owned()).collect(),
            ..SongValues::default()
        };
        for (output, name) in self.outputs.iter().enumerate() {
            let level = |song: &Song| match song.recording() {
                _ if self.is_static => Some(song.panel.whole(output, self.consensus())),
                Some(recording) => mean_of_known(recording.outputs[output].iter().copied()),
                None => mean_of_known(song.panel.consensus(output, self.consensus())),
            };
            values.push(
                name,
                songs()
                    .map(|song| level(song).unwrap_or(f64::NAN))
                    .collect(),
            );
        }
        for (input, name) in self.inputs.iter().enumerate() {
            let column = songs()
                .map(|song| {
                    song.wholes
                        .get(input)
                        .copied()
                        .flatten()
                        .unwrap_or(f64::NAN)
                })
                .collect();
            values.push(&self.column_of_input(name), column);
        }
        for (place, name) in self.columns().iter().enumerate().skip(self.inputs.len()) {
            let level = |song: &Song| {
                song.recording()
                    .filter(|song| !song.music.inputs[place].is_empty())
                    .map_or(f64::NAN, |song| song.mean_of(&song.music.inputs[place]))
            };
            values.push(name, songs().map(level).collect());
        }
        Ok(values)
    }

    /// An input's name among the song values. Where listeners rated a quality of the same name, theirs keeps it.
    pub fn column_of_input(&self, input: &str) -> String {
        if Name::position(input, &self.outputs).is_some() {
            format!("{input}_measured")
        } else {
            input.to_owned()
        }
    }

    /// The input behind a column of the song values, whether or not it has been measured yet.
    pub fn input_of_column(&self, column: &str) -> String {
        let is_behind =
            |input: &&String| Name::new(&self.column_of_input(input)) == Name::new(column);
        self.offered
            .iter()
            .find(is_behind)
            .map_or(column, String::as_str)
            .to_owned()
    }

    /// What `regress` starts with: the set `compact`, or a lone table's columns that are not ratings.
    pub fn default_predictors(&self, values: &SongValues, targets: &[usize]) -> Vec<usize> {
        let compact = ModelSpec::compact()
            .input_names(&self.inputs)
            .unwrap_or_default();
        let measured: HashSet<String> = compact
            .iter()
            .map(|input| self.column_of_input(input))
            .collect();
        let rated = self.rated_columns();
        let is_input = |name: &String| match self.workspace.is_table {
            true => !rated.contains(name) && !words(name).iter().any(|word| is_rating_name(word)),
            false => measured.contains(name),
        };
        let is_known = |column: usize| values.columns[column].iter().any(|value| value.is_finite());
        (0..values.names.len())
            .filter(|&column| {
                is_input(&values.names[column]) && !targets.contains(&column) && is_known(column)
            })
            .collect()
    }

    /// A lone table's columns on which one song's listeners differ, as they cannot on a measure of the music.
    fn rated_columns(&self) -> HashSet<&String> {
        let differs = |output: usize, song: &Song| {
            let first = |rater: &Rater| rater.curves[output].at(0);
            extent(song.panel.raters.iter().map(first)).is_some_and(|(low, high)| high > low)
        };
        let is_rated =
            |&(output, _): &(usize, &String)| self.songs.iter().any(|song| differs(output, song));
        self.outputs
            .iter()
            .enumerate()
            .filter(is_rated)
            .map(|(_, name)| name)
            .collect()
    }

    /// The group of each of the songs in `values`.
    pub fn groups_of(&self, values: &SongValues) -> Vec<Option<String>> {
        let group = |name: &String| self.songs[self.song_index(name)?].group.clone();
        values.songs.iter().map(group).collect()
    }
}
