//! One song's inputs by name.

use std::sync::Arc;

use indexmap::IndexMap;

use super::priors::Prediction;
use crate::error::{Result, fail};
use crate::features::{Fingerprint, Track};
use crate::inventory::SongFiles;
use crate::series::Music;
use crate::series::grid::hold;

/// Its rows depend on the song's files only, never on which inputs were asked for.
#[derive(Debug, Clone, Default)]
pub struct Tracks {
    /// Counted from the audio's start.
    pub first_row: usize,
    pub rows: usize,
    pub by_name: IndexMap<String, Track>,
    /// Measured features whose names the user's columns have taken.
    pub(super) shadowed: IndexMap<String, Track>,
    /// From a beat file, or tracked.
    pub beats: Vec<f64>,
    pub warnings: Vec<String>,
    pub audio_print: Fingerprint,
    pub midi_print: Fingerprint,
    /// What is behind the curves of the last prior.
    pub prediction: Option<Arc<Prediction>>,
}

impl Tracks {
    /// With an empty column for each of `inputs` that the song lacks.
    pub fn into_music(mut self, inputs: &[String]) -> Music {
        let columns = inputs
            .iter()
            .map(|input| self.by_name.swap_remove(input).unwrap_or_default().rows)
            .collect();
        Music {
            first_row: self.first_row,
            ..Music::new(self.rows, columns)
        }
    }

    pub fn wholes(&self, inputs: &[String]) -> Vec<Option<f64>> {
        inputs
            .iter()
            .map(|input| self.by_name.get(input)?.whole)
            .collect()
    }

    /// Of the audio and the MIDI, or else of the table.
    pub fn digests(&self, song: &SongFiles) -> Vec<u64> {
        [
            self.audio_print.digest,
            self.midi_print.digest,
            song.table_print().digest,
        ]
        .into_iter()
        .filter(|&digest| digest != 0)
        .collect()
    }

    /// Adds the user's columns, and keeps the rows that they share with the rest. A table of one row holds throughout.
    pub(super) fn add_table(&mut self, song: &SongFiles) -> Result<()> {
        let Some(length) = song.table.iter().map(|(_, values)| values.len()).max() else {
            return Ok(());
        };
        let start = song.table_start;
        let end = if length == 1 || length + 1 >= self.rows {
            self.rows
        } else {
            length
        };
        if start >= end {
            fail!(
                "the feature table of `{}` begins after its music has ended",
                song.name
            );
        }
        if length > 1 && length.abs_diff(self.rows) > 3 + self.rows / 10 {
            self.warnings.push(
                "the feature table and the music differ much in length; only the rows that they share are used"
                    .to_owned(),
            );
        }
        for (name, values) in &song.table {
            let whole = crate::series::stats::mean_of_known(values.iter().copied());
            let rows = (0..self.rows)
                .map(|row| values.get(row).copied().unwrap_or(f64::NAN))
                .collect();
            let measured = self.by_name.insert(
                name.clone(),
                Track {
                    rows: hold(rows),
                    whole,
                },
            );
            self.shadowed
                .extend(measured.map(|track| (name.clone(), track)));
        }
        for track in self
            .by_name
            .values_mut()
            .chain(self.shadowed.values_mut())
            .filter(|track| !track.rows.is_empty())
        {
            track.rows.truncate(end);
            track.rows.drain(..start);
        }
        (self.first_row, self.rows) = (start, end - start);
        Ok(())
    }
}
