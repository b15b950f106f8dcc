//! What a user should hear about the files before trusting a fit.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Song, State, Study};
use crate::error::{Result, fail, some_of};
use crate::inventory::SongFiles;
use crate::measure::Tracks;
use crate::ratings::{Rater, raters_off_scale};
use crate::series::grid::MAX_BRIDGED_GAP;

/// Ratings stamped in milliseconds but read as seconds would be fitted without complaint, to the wrong music.
pub(super) fn time_scale(song: &SongFiles, music: &Tracks, rate: f64) -> Result<()> {
    let (rated, heard) = (
        song.panel.rows() as f64 / rate,
        (music.first_row + music.rows) as f64 / rate,
    );
    if rated > 200.0 * heard && music.rows > 1 {
        fail!(
            "`{}` is rated up to {rated:.0} s but lasts {heard:.0} s; if the times are milliseconds, set `time_unit = \"ms\"` under [ratings]",
            song.name
        );
    }
    Ok(())
}

/// The columns that a song's table lacks or leaves empty, and those with long gaps.
fn column_doubts(song: &SongFiles, all: &[String]) -> Vec<String> {
    let filled: HashSet<&String> = song
        .table
        .iter()
        .filter(|(_, values)| values.iter().any(|value| value.is_finite()))
        .map(|(name, _)| name)
        .collect();
    let lacking: Vec<&String> = all
        .iter()
        .filter(|name| !song.table.is_empty() && !filled.contains(name))
        .collect();
    let mut gapped: Vec<&String> = song
        .gaps
        .iter()
        .map(|(column, _)| &song.table[*column].0)
        .collect();
    gapped.dedup();
    let doubts = [
        (!lacking.is_empty()).then(|| {
            format!(
                "no values of {}, so the training mean stands in",
                some_of(&lacking)
            )
        }),
        (!gapped.is_empty()).then(|| {
            format!(
                "a gap of over {MAX_BRIDGED_GAP} s in {}, where nothing is fitted or scored",
                some_of(&gapped)
            )
        }),
    ];
    doubts.into_iter().flatten().collect()
}

impl Study {
    /// One line for each kind of doubt, naming the songs that it concerns; failures come first, one line each.
    pub fn notices(&self) -> Vec<String> {
        let failure = |song: &Song| {
            Some(format!(
                "`{}` is left out: {}",
                song.name(),
                song.failure()?
            ))
        };
        let mut notices: Vec<String> = self
            .songs
            .iter()
            .filter_map(failure)
            .chain(self.file_notices.iter().cloned())
            .chain(self.readings.notices())
            .collect();
        let any = |test: fn(&SongFiles) -> bool| self.songs.iter().any(|song| test(&song.files));
        let expected = [
            ("no audio", any(|song| song.audio.is_some())),
            ("no MIDI", any(|song| song.midi.is_some())),
            ("no feature table", any(|song| !song.table.is_empty())),
        ];
        let (any_music, any_rated) = (
            any(SongFiles::has_music),
            any(|song| !song.panel.raters.is_empty()),
        );

        let mut songs_by_doubt: IndexMap<String, Vec<String>> = IndexMap::new();
        for song in self
            .songs
            .iter()
            .filter(|song| !matches!(song.state, State::Failed(_)))
        {
            let files = &song.files;
            let mut doubt = |text: &str, detail: String| {
                songs_by_doubt
                    .entry(text.to_owned())
                    .or_default()
                    .push(format!("{}{detail}", song.name()))
            };
            if any_music && !files.has_music() {
                doubt("ratings without music, so not used", String::new());
                continue;
            }
            if any_rated && files.panel.raters.is_empty() {
                doubt("music without ratings, so only predicted", String::new());
            }
            let lacks = [
                files.audio.is_none(),
                files.midi.is_none(),
                files.table.is_empty(),
            ];
            for ((what, _), _) in expected
                .iter()
                .zip(lacks)
                .filter(|((_, is_expected), lacks)| *is_expected && *lacks)
            {
                doubt(
                    &format!("{what}, so those inputs take their training means"),
                    String::new(),
                );
            }
            for text in column_doubts(files, &self.recipe.own_columns) {
                doubt(&text, String::new());
            }
            let rows = files.panel.rows();
            let is_brief = |rater: &&Rater| {
                rater
                    .curves
                    .iter()
                    .all(|curve| 10 * curve.values.len() < rows)
            };
            for rater in files.panel.raters.iter().filter(is_brief) {
                doubt(
                    "raters who stop within a tenth of the others' time, as if in another unit",
                    format!(" ({})", rater.name),
                );
            }
            for warning in &song.warnings {
                doubt(warning, String::new());
            }
            if let Some((text, detail)) = self.length_doubt(song) {
                doubt(text, detail);
            }
        }
        notices.extend(
            songs_by_doubt
                .into_iter()
                .map(|(doubt, songs)| format!("{doubt}: {}", some_of(&songs))),
        );
        if !self.twins.is_empty() {
            let pairs: Vec<String> = self
                .twins
                .iter()
                .map(|[a, b]| format!("{a} and {b}"))
                .collect();
            notices.push(format!(
                "the same music, so kept in one fold and sealed together (`fit --json` lists all): {}",
                some_of(&pairs)
            ));
        }
        notices.extend(self.recipe.stale_inputs());
        notices.extend(self.scale_notice());
        notices
    }

    fn length_doubt(&self, song: &Song) -> Option<(&'static str, String)> {
        let recording = song
            .recording()
            .filter(|_| !self.is_static && !song.files.panel.raters.is_empty())?;
        let (rated, heard) = (
            song.files.panel.rows() as f64 / self.rate(),
            recording
                .music
                .time(recording.music.heard_rows, self.rate()),
        );
        let text = match () {
            () if recording.rows_used() == 0 && !song.panel.raters.is_empty() => {
                "no row has both the music and every output's rating"
            }
            () if rated > 1.15 * heard + 3.0 => "ratings much longer than the music, and cut to it",
            () if rated < 0.8 * heard - 3.0 => "ratings much shorter than the music",
            () => return None,
        };
        Some((
            text,
            format!(" (rated to {rated:.0} s, music {heard:.0} s)"),
        ))
    }

    fn scale_notice(&self) -> Option<String> {
        let panels: Vec<_> = self.songs.iter().map(|song| &song.files.panel).collect();
        let off = raters_off_scale(&panels)
            .into_iter()
            .map(|(rater, low, high)| format!("{rater} ({low:.3} to {high:.3})"));
        let off: Vec<String> = off.collect();
        (!off.is_empty()).then(|| {
            format!(
                "raters who seem to use a different scale from the others: {}",
                some_of(&off)
            )
        })
    }
}
