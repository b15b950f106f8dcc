//! A study as one value per song, for regression.

use std::collections::BTreeSet;

use super::{Song, State, Study};
use crate::error::Result;
use crate::read::song_table;
use crate::regress::SongValues;
use crate::series::Name;
use crate::series::stats::mean_of_known;
use crate::workspace::ModelSpec;

impl Study {
    /// One value per chosen song: each output's consensus averaged over time, then each input.
    pub fn song_values(&self) -> Result<SongValues> {
        if self.workspace.is_table {
            let table = song_table::read(&self.workspace.file.path)?;
            if table.raters.is_none() && table.songs.iter().collect::<BTreeSet<_>>().len() == table.songs.len() {
                let (names, columns) = table.columns.into_iter().unzip();
                return Ok(SongValues { songs: table.songs, names, columns });
            }
        }
        self.check_inputs()?;
        let songs = || self.chosen().filter(|song| !matches!(song.state, State::Failed(_)));
        let mut values =
            SongValues { songs: songs().map(|song| song.name().to_owned()).collect(), ..SongValues::default() };
        for (output, name) in self.outputs.iter().enumerate() {
            let level = |song: &Song| match song.recording().filter(|_| !self.is_static) {
                Some(recording) => mean_of_known(recording.outputs[output].iter().copied()),
                None => mean_of_known(song.panel.consensus(output, self.consensus())),
            };
            values.set(name, songs().map(|song| level(song).unwrap_or(f64::NAN)).collect());
        }
        for (input, name) in self.inputs.iter().enumerate() {
            let column = songs().map(|song| song.wholes.get(input).copied().flatten().unwrap_or(f64::NAN)).collect();
            values.set(&self.column_of_input(name), column);
        }
        Ok(values)
    }

    /// An input's name among the song values. Where listeners rated a quality of the same name, theirs keeps it.
    pub fn column_of_input(&self, input: &str) -> String {
        if Name::position(input, &self.outputs).is_some() { format!("{input}_measured") } else { input.to_owned() }
    }

    /// The input behind a column of the song values, whether or not it has been measured yet.
    pub fn input_of_column(&self, column: &str) -> String {
        let is_behind = |input: &&String| Name::new(&self.column_of_input(input)) == Name::new(column);
        self.offered.iter().find(is_behind).map_or(column, String::as_str).to_owned()
    }

    /// What `regress` starts with: the inputs of the supplied model, or else every other column.
    pub fn default_predictors(&self, values: &SongValues, target: usize) -> Vec<usize> {
        let compact = ModelSpec::supplied().input_names(&self.inputs).unwrap_or_default();
        let measured: Vec<usize> =
            compact.iter().filter_map(|input| values.find(&self.column_of_input(input)).ok()).collect();
        let columns = if measured.is_empty() { (0..values.names.len()).collect() } else { measured };
        columns
            .into_iter()
            .filter(|&column| column != target && values.columns[column].iter().any(|value| value.is_finite()))
            .collect()
    }

    /// The group of each of the songs in `values`.
    pub fn groups_of(&self, values: &SongValues) -> Vec<Option<String>> {
        let group = |name: &String| self.songs[self.song_index(name)?].group.clone();
        values.songs.iter().map(group).collect()
    }
}
