//! One song's files and tables.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use crate::error::Error;
use crate::features::Fingerprint;
use crate::ratings::{Consensus, Panel};

#[derive(Debug, Clone, Default)]
pub struct SongFiles {
    pub name: String,
    pub audio: Option<PathBuf>,
    pub midi: Option<PathBuf>,
    pub beats: Option<PathBuf>,
    /// The user's own columns from row 0, and the row at which their table begins.
    pub table: Vec<(String, Vec<f64>)>,
    pub table_start: usize,
    /// The rows in which a column is unknown for too long to hold its last value, by the column's place.
    pub gaps: Vec<(usize, Range<usize>)>,
    pub panel: Panel,
    /// Why the song cannot be used, as far as is known before measuring it.
    pub fault: Option<Error>,
}

impl SongFiles {
    pub fn columns(&self) -> HashSet<&String> {
        self.table.iter().map(|(column, _)| column).collect()
    }

    /// A table beside a recording may hold what many songs share, so it identifies only a song without one.
    pub fn table_print(&self) -> Fingerprint {
        let is_alone = self.audio.is_none() && self.midi.is_none();
        Fingerprint::of_table(if is_alone { &self.table } else { &[] })
    }

    /// Of each of its curves that could hardly be another song's.
    pub fn rating_digests(&self) -> Vec<u64> {
        // One value for a whole song tells it from no other.
        let first = self.panel.raters.first().filter(|_| self.panel.rows() > 1);
        let outputs = 0..first.map_or(0, |rater| rater.curves.len());
        let digest = |output| {
            Fingerprint::of_table(&[(String::new(), self.panel.consensus(output, Consensus::Mean))])
                .digest
        };
        outputs.map(digest).filter(|&digest| digest != 0).collect()
    }

    pub fn has_music(&self) -> bool {
        self.audio.is_some()
            || self.midi.is_some()
            || self.beats.is_some()
            || !self.table.is_empty()
    }
}
