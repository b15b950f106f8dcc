//! One song of a study.

use std::sync::Arc;

use crate::error::Error;
use crate::features::Fingerprint;
use crate::inventory::SongFiles;
use crate::measure::Prediction;
use crate::ratings::{Consensus, Panel, Removed};
use crate::saved::Identity;
use crate::series::{Blur, Music, Recording};

#[derive(Debug, Clone)]
pub enum State {
    /// Not measured yet.
    Waiting,
    /// It has only ratings.
    NoMusic,
    Failed(Error),
    Ready(Arc<Recording>),
}

#[derive(Debug, Clone)]
pub struct Song {
    pub files: Arc<SongFiles>,
    /// The first song of its group, if it has company.
    pub group: Option<String>,
    /// The chosen raters, after cleaning.
    pub panel: Arc<Panel>,
    pub removed: Removed,
    pub state: State,
    /// Each input's value for the whole song.
    pub wholes: Vec<Option<f64>>,
    pub warnings: Vec<String>,
    /// In a study without ratings, what the general model makes of it.
    pub prediction: Option<Arc<Prediction>>,
    /// Sketches of its audio and its MIDI.
    pub(super) prints: [Fingerprint; 2],
    /// What a saved model knows it by: digests of its music and of its ratings.
    pub(super) digests: Vec<u64>,
}

impl Song {
    pub fn name(&self) -> &str {
        &self.files.name
    }

    pub(super) fn identity(&self) -> Identity<'_> {
        Identity {
            name: Some(self.name()),
            prints: [&self.prints[0], &self.prints[1]],
            digests: &self.digests,
        }
    }

    pub fn failure(&self) -> Option<&Error> {
        if let State::Failed(error) = &self.state {
            Some(error)
        } else {
            None
        }
    }

    /// If the ratings are one row longer than the music, its last row is repeated, as in the thesis.
    pub(super) fn set_music(
        &mut self,
        mut music: Music,
        rule: Consensus,
        outputs: usize,
        is_static: bool,
    ) {
        let panel = if is_static {
            &Panel::default()
        } else {
            &*self.panel
        };
        music.rows =
            music.heard_rows + usize::from(panel.rows() == music.first_row + music.heard_rows + 1);
        for column in music.inputs.iter_mut().filter(|column| !column.is_empty()) {
            column.resize(music.rows, column[music.heard_rows - 1]);
        }
        let ratings = |output| {
            let rated = panel
                .consensus(output, rule)
                .into_iter()
                .skip(music.first_row);
            let mut ratings: Vec<f64> = rated
                .chain(std::iter::repeat(f64::NAN))
                .take(music.rows)
                .collect();
            // Where the music is unknown, nothing is fitted or scored.
            for row in self.files.gaps.iter().flat_map(|(_, rows)| rows.clone()) {
                if let Some(rating) = row
                    .checked_sub(music.first_row)
                    .and_then(|row| ratings.get_mut(row))
                {
                    *rating = f64::NAN;
                }
            }
            ratings
        };
        let ratings = (0..outputs).map(ratings).collect();
        self.state = State::Ready(Arc::new(Recording {
            group: self.group.clone(),
            raters: panel.raters.len(),
            blur: Blur::of(panel.raters.iter().flat_map(|rater| &rater.curves)),
            ranges_rated: (0..outputs).map(|output| panel.span(output)).collect(),
            ..Recording::new(self.name(), music, ratings)
        }));
    }

    pub fn recording(&self) -> Option<&Arc<Recording>> {
        if let State::Ready(recording) = &self.state {
            Some(recording)
        } else {
            None
        }
    }
}
