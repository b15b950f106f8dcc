//! What a manifest tells the table readers.

use super::manifest::Manifest;
use crate::read::Naming;
use crate::read::ratings::Options;

impl Manifest {
    /// Whether a song's name includes its folder.
    pub fn has_folders(&self) -> bool {
        let songs = &self.songs;
        [&songs.audio, &songs.midi, &songs.features]
            .into_iter()
            .flatten()
            .any(|pattern| pattern.has("folder"))
    }

    pub fn rating_options(&self) -> Options {
        let ratings = self.ratings.clone();
        let naming = Naming {
            section: "ratings",
            columns: ratings.columns,
            time: ratings.time,
            song: ratings.song,
            rater: ratings.rater,
            outputs: self.outputs.clone(),
            unused: ratings.unused,
            missing: ratings.missing,
            time_unit: ratings.time_unit,
            clock: ratings.clock,
            rate: ratings.rate,
            transposed: false,
            has_folders: self.has_folders(),
        };
        let (stamps, rows, headers) = (ratings.stamps, ratings.rows, ratings.headers);
        Options {
            naming,
            stamps,
            rows,
            headers,
            sheets: ratings.sheets,
            passes: ratings.passes,
            rate: self.rate,
        }
    }

    pub fn feature_naming(&self) -> Naming {
        let tables = self.feature_tables.clone();
        Naming {
            section: "feature_tables",
            columns: tables.columns,
            time: tables.time,
            song: tables.song,
            unused: tables.unused,
            missing: tables.missing,
            time_unit: tables.time_unit,
            clock: tables.clock,
            rate: tables.rate,
            transposed: tables.transposed,
            has_folders: self.has_folders(),
            ..Naming::default()
        }
    }
}
