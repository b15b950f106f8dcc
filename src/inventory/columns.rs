//! Gives each song the user's own columns of features.

use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::SongFiles;
use super::files::{Inventory, twice};
use super::readings::first_doubt;
use crate::error::{Error, Result, contain};
use crate::read::{self, Codes, Labels, Naming, feature_table};
use crate::series::Name;
use crate::series::grid::MAX_BRIDGED_GAP;

impl Inventory {
    pub(super) fn add_tables(
        &mut self,
        files: &[(PathBuf, Labels)],
        naming: &Naming,
        rate: f64,
    ) -> Result<()> {
        let read_file = |(path, labels): &(PathBuf, Labels)| {
            contain(|| feature_table::read(path, labels, naming, rate))
        };
        let contents: Vec<_> = files.par_iter().map(read_file).collect();
        first_doubt(&contents)?;
        let (mut spellings, mut codes) = (IndexMap::new(), Codes::default());
        for ((path, labels), content) in files.iter().zip(contents) {
            let label = labels.song.as_ref().map(|song| self.id_of(song));
            let several = || {
                Error::in_file(
                    path,
                    "holds several songs; name it without {song} in the workspace",
                )
            };
            let content = content.and_then(|file| {
                if label.is_some() && file.tables.len() > 1 {
                    Err(several())
                } else {
                    Ok(file)
                }
            });
            let file = match (content, &label) {
                (Ok(file), _) => file,
                (Err(error), None) => return Err(error),
                (Err(error), Some(song)) => {
                    self.song(song).fault = Some(error);
                    continue;
                }
            };
            self.readings.add(naming.section, path, file.readings);
            codes.join(file.codes);
            for mut table in file.tables {
                for (name, _) in &mut table.columns {
                    *name = String::clone(
                        spellings
                            .entry(Name::new(name))
                            .or_insert_with(|| name.clone()),
                    );
                }
                let song = self.song(
                    &label
                        .clone()
                        .or(table.song)
                        .unwrap_or_else(|| read::stem(path)),
                );
                song.table_start = table.first_row;
                for (column, (_, values)) in table.columns.iter().enumerate() {
                    song.gaps.extend(
                        long_gaps(values, table.first_row, rate)
                            .into_iter()
                            .map(|rows| (column, rows)),
                    );
                }
                if !std::mem::replace(&mut song.table, table.columns).is_empty() {
                    song.gaps.clear();
                    song.fault = Some(twice(path, "another table"));
                }
            }
        }
        self.columns = spellings.into_values().collect();
        codes.check(naming, false)?;
        files
            .first()
            .filter(|_| naming.clock.is_none())
            .map_or(Ok(()), |(path, _)| self.check_clock(path, naming))
    }

    /// Refuses tables that follow each other on one clock.
    fn check_clock(&self, path: &Path, naming: &Naming) -> Result<()> {
        let rows = |song: &SongFiles| {
            Some(song.table_start..song.table.first()?.1.len()).filter(|rows| rows.len() > 1)
        };
        let mut spans: Vec<Range<usize>> = self.songs.values().filter_map(rows).collect();
        spans.sort_by_key(|rows| rows.start);
        if spans.len() > 1
            && spans
                .windows(2)
                .all(|pair| pair[1].start + 1 >= pair[0].end)
        {
            let cause = "each song's features begin where another's end, so one clock seems to run across the songs";
            return Err(naming
                .doubt(Error::in_file(path, cause), "clock", "session")
                .otherwise("`clock = \"song\"`"));
        }
        Ok(())
    }
}

/// None in a column without any value, which the song simply lacks.
fn long_gaps(values: &[f64], first_row: usize, rate: f64) -> Vec<Range<usize>> {
    let (mut gaps, mut start) = (Vec::new(), first_row);
    for run in values
        .get(first_row..)
        .unwrap_or_default()
        .chunk_by(|a, b| a.is_nan() == b.is_nan())
    {
        let is_long = run.len() as f64 > MAX_BRIDGED_GAP * rate + 1e-9;
        gaps.extend(
            (run[0].is_nan() && is_long && run.len() < values.len() - first_row)
                .then(|| start..start + run.len()),
        );
        start += run.len();
    }
    gaps
}
