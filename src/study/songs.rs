//! A study's songs, and what has been chosen of them.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::song::{Song, State};
use crate::error::{Error, Result};
use crate::inventory::Readings;
use crate::listeners::Attributes;
use crate::model::Structure;
use crate::ratings::{Consensus, Panel, Removed, remove_outliers};
use crate::saved::Recipe;
use crate::series::{Name, Prior};
use crate::workspace::{ModelSpec, Outliers, Workspace, digest, supplied};

/// What the user has left out while exploring.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub songs_left_out: BTreeSet<String>,
    pub raters_left_out: BTreeSet<String>,
    /// The one listener who is modelled.
    pub only_rater: Option<String>,
    /// The names and conditions by which the raters were left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subset: Option<String>,
}

impl Selection {
    pub fn has_rater(&self, name: &String) -> bool {
        self.only_rater
            .as_ref()
            .map_or(!self.raters_left_out.contains(name), |only| only == name)
    }
}

#[derive(Debug, Clone)]
pub struct Study {
    pub workspace: Workspace,
    pub recipe: Recipe,
    pub outputs: Vec<String>,
    /// Every input that the files could give.
    pub offered: Vec<String>,
    /// The columns of the songs' recordings.
    pub inputs: Vec<String>,
    /// Those on offer. Their curves follow the inputs in the recordings.
    pub priors: Vec<Prior>,
    /// Whether the outputs are only the general model's predictions.
    pub is_unrated: bool,
    /// The songs on show, in byte order of their names.
    pub songs: Vec<Song>,
    /// No score rests on these but that of [`Self::open_seal`].
    pub(super) sealed: Vec<Song>,
    /// Whether each rating is one value for a whole song.
    pub is_static: bool,
    pub attributes: Arc<Attributes>,
    pub selection: Selection,
    /// Of every interval, if one was asked for.
    pub level: Option<f64>,
    pub(super) file_notices: Vec<String>,
    pub readings: Arc<Readings>,
    /// Every file that a pattern matched.
    pub(super) matched: Arc<HashSet<PathBuf>>,
    /// The songs that the workspace leaves out.
    pub excluded: Vec<String>,
    /// Songs that were found to hold the same music, and that the workspace had not grouped.
    pub twins: BTreeSet<[String; 2]>,
    /// The columns that hold ratings.
    pub(super) copies: Vec<(String, Error)>,
}

impl Study {
    pub fn rate(&self) -> f64 {
        self.recipe.rate
    }

    /// Ratings of whole songs are averaged, as in Friberg et al., unless the workspace says otherwise.
    pub fn consensus(&self) -> Consensus {
        self.workspace
            .manifest
            .ratings
            .consensus
            .unwrap_or(if self.is_static {
                Consensus::Mean
            } else {
                Consensus::Median
            })
    }

    /// The outputs that go across and up: valence and arousal if they are there, and otherwise the first two.
    pub fn plane_axes(&self) -> Option<[usize; 2]> {
        let named =
            Name::position("valence", &self.outputs).zip(Name::position("arousal", &self.outputs));
        named
            .map(Into::into)
            .or((self.outputs.len() > 1).then_some([0, 1]))
    }

    pub(super) fn clean(&self, panel: &Panel) -> (Arc<Panel>, Removed) {
        let mut panel = Panel {
            raters: panel
                .raters
                .iter()
                .filter(|rater| self.selection.has_rater(&rater.name))
                .cloned()
                .collect(),
        };
        let ratings = &self.workspace.manifest.ratings;
        // A row that begins before the skip has ended holds some of the settling.
        let skipped = if self.is_static {
            0
        } else {
            (ratings.skip * self.rate() - 1e-9).ceil() as usize
        };
        for curve in panel.raters.iter_mut().flat_map(|rater| &mut rater.curves) {
            for value in curve.values.iter_mut().take(skipped) {
                *value = f64::NAN;
            }
        }
        let region = (ratings.region_seconds() * self.rate()).round() as usize;
        let removed = if ratings.outliers == Outliers::Korhonen {
            remove_outliers(&mut panel, region)
        } else {
            Removed::default()
        };
        (panel.into(), removed)
    }

    pub(super) fn first_failure(&self) -> Option<Error> {
        self.songs.iter().find_map(Song::failure).cloned()
    }

    /// A missing input is more often due to a file that failed than to the model, so that comes first.
    pub(super) fn model_error(&self, name: &str, error: Error) -> Error {
        let any_usable = self
            .songs
            .iter()
            .any(|song| matches!(song.state, State::Waiting | State::Ready(_)));
        let of_files = self
            .first_failure()
            .or(self.file_notices.first().map(Error::new));
        of_files
            .filter(|_| !any_usable)
            .unwrap_or_else(|| self.workspace.model_error(name, error))
    }

    pub fn why_unrated(&self) -> Error {
        let unmatched = || self.file_notices.last().map(Error::new);
        self.first_failure()
            .or_else(unmatched)
            .unwrap_or_else(|| Error::in_file(&self.workspace.file.path, "no song has ratings"))
    }

    /// As [`Workspace::model`]. A copy of a model that a search or a scan chose was chosen no less.
    pub fn model(&self, name: Option<&str>) -> Result<(String, ModelSpec)> {
        let rated = self
            .songs
            .iter()
            .filter(|song| song.files.has_music() && !song.files.panel.raters.is_empty());
        let supplied = || {
            supplied(
                rated.count(),
                &self.offered,
                self.has_sound() && !self.is_static,
            )
        };
        let (name, mut spec) = self.workspace.model(name, &self.outputs, supplied)?;
        if let (None, Ok(structure)) = (
            &spec.chosen,
            spec.structure(&self.offered, self.outputs.len(), &self.priors),
        ) {
            let mut records = self
                .workspace
                .manifest
                .models
                .values()
                .flat_map(|other| &other.chosen);
            spec.chosen = records
                .find(|chosen| chosen.structure == digest(&structure))
                .cloned();
        }
        Ok((name, spec))
    }

    pub fn structure(&self, name: &str, spec: &ModelSpec) -> Result<Structure> {
        if self.outputs.is_empty() {
            return Err(self.why_unrated());
        }
        let unopened = spec
            .prior_name()
            .filter(|name| self.priors.iter().all(|prior| prior.name != *name));
        unopened
            .map(|name| self.read_prior(name))
            .transpose()
            .and_then(|_| spec.structure(&self.inputs, self.outputs.len(), &self.priors))
            .map_err(|error| self.model_error(name, error))
    }

    pub fn select(&mut self, selection: Selection) {
        let same_raters = (&selection.raters_left_out, &selection.only_rater)
            == (&self.selection.raters_left_out, &self.selection.only_rater);
        self.selection = selection;
        if same_raters {
            return;
        }
        let (mut songs, mut sealed) = (
            std::mem::take(&mut self.songs),
            std::mem::take(&mut self.sealed),
        );
        for song in songs.iter_mut().chain(&mut sealed) {
            (song.panel, song.removed) = self.clean(&song.files.panel);
            if let Some(music) = song.recording().map(|recording| recording.music.clone()) {
                song.set_music(music, self.consensus(), self.outputs.len(), self.is_static);
            }
        }
        (self.songs, self.sealed) = (songs, sealed);
    }

    pub fn song_index(&self, name: &str) -> Option<usize> {
        self.songs
            .binary_search_by(|song| song.name().cmp(name))
            .ok()
    }

    /// Everyone who rated a song on show, in order.
    pub fn raters(&self) -> Vec<String> {
        let names: BTreeSet<&String> = self
            .songs
            .iter()
            .flat_map(|song| &song.files.panel.raters)
            .map(|rater| &rater.name)
            .collect();
        names.into_iter().cloned().collect()
    }

    /// The songs that are neither sealed nor left out.
    pub fn chosen(&self) -> impl Iterator<Item = &Song> + Clone {
        self.songs
            .iter()
            .filter(|song| !self.selection.songs_left_out.contains(song.name()))
    }

    /// The raters of the chosen songs; where there is music, only of songs that a model can use.
    pub fn panels(&self) -> Vec<Arc<Panel>> {
        let is_modelled = |song: &Song| song.recording().is_some_and(|song| song.rows_used() > 0);
        let any_modelled = self.chosen().any(is_modelled);
        self.chosen()
            .filter(|song| !song.panel.raters.is_empty() && (is_modelled(song) || !any_modelled))
            .map(|song| song.panel.clone())
            .collect()
    }

    pub fn sealed_count(&self) -> usize {
        self.sealed.len()
    }
}
