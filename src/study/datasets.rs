//! The data sets that models are fitted to and scored on.

use std::sync::Arc;

use super::song::Song;
use super::songs::Study;
use crate::error::{Error, Result, fail};
use crate::limits;
use crate::model::Fitted;
use crate::saved::{SavedModel, Sketch, Trained};
use crate::series::{Dataset, Recording};
use crate::workspace::Provenance;

impl Study {
    /// The chosen songs that have both music and ratings.
    pub fn dataset(&self) -> Result<Dataset> {
        let path = self.workspace.file.path.display();
        if self.is_static {
            fail!(
                "{path}: each song has a single rating, so there is nothing dynamic to model; use `affectid regress`"
            );
        }
        if self.outputs.len() > limits::OUTPUTS {
            fail!(
                "{path}: {} outputs are beyond the limit of {}; list those that you want under `outputs`",
                self.outputs.len(),
                limits::OUTPUTS
            );
        }
        self.check_inputs()?;
        let songs = rated(self.chosen());
        if songs.is_empty() && self.open_seal().is_ok() {
            let cause = "every rated song is sealed, itself or through its group; seal fewer";
            return Err(self.workspace.file.error(&["songs", "sealed"], cause));
        }
        if songs.is_empty() {
            return Err(self.first_failure().unwrap_or_else(|| {
                Error::new(format!(
                    "{path}: no song has both music and ratings at the same times"
                ))
            }));
        }
        Ok(Dataset {
            rate: self.rate(),
            inputs: self.inputs.clone(),
            priors: self.priors.clone(),
            outputs: self.outputs.clone(),
            scale: self.scale(),
            level: self.level,
            songs,
        })
    }

    /// Changes whenever the songs on show, their ratings or the settings that scores rest on do.
    pub fn digest(&self) -> String {
        let manifest = &self.workspace.manifest;
        let mut hasher = blake3::Hasher::new();
        let versions = (env!("CARGO_PKG_VERSION"), crate::features::VERSION);
        let ratings = (
            manifest.ratings.consensus,
            manifest.ratings.outliers,
            manifest.ratings.region,
            manifest.ratings.scale,
            manifest.ratings.skip,
        );
        hasher.update(
            format!(
                "{:?}",
                (versions, self.rate(), &self.outputs, &self.inputs, ratings)
            )
            .as_bytes(),
        );
        let mut numbers: Vec<f64> = Vec::new();
        for song in &self.songs {
            numbers.clear();
            numbers.extend(song.wholes.iter().flatten());
            let curves = song
                .recording()
                .into_iter()
                .flat_map(|song| song.music.inputs.iter().skip(self.inputs.len()));
            numbers.extend(curves.flatten());
            numbers.extend(song.files.table.iter().flat_map(|(_, values)| values));
            for rater in &song.files.panel.raters {
                hasher
                    .update(rater.name.as_bytes())
                    .update(&[rater.heard_first.into()]);
                numbers.extend(rater.curves.iter().flat_map(|curve| &curve.values));
            }
            hasher.update(format!("{:?}", (song.name(), &song.group)).as_bytes());
            hasher.update(
                &numbers
                    .iter()
                    .flat_map(|number| number.to_le_bytes())
                    .collect::<Vec<u8>>(),
            );
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// The sealed songs, for a final score.
    pub fn open_seal(&self) -> Result<Vec<Arc<Recording>>> {
        Some(rated(self.sealed.iter()))
            .filter(|songs| !songs.is_empty())
            .ok_or_else(|| {
                Error::in_file(
                    &self.workspace.file.path,
                    "no rated song is sealed; list some under `sealed` in [songs]",
                )
            })
    }

    /// Of the names of the chosen songs that are rated, and of the sealed ones.
    pub fn song_digests(&self) -> [String; 2] {
        [rated(self.chosen()), rated(self.sealed.iter())].map(|songs| {
            let names: Vec<&str> = songs.iter().map(|song| song.name.as_str()).collect();
            blake3::hash(names.join("\n").as_bytes()).to_hex()[..8].to_owned()
        })
    }

    /// What a saved model records of having been fitted to these songs.
    pub fn trained(&self, songs: Vec<String>) -> Trained<'_> {
        let (mut digests, mut sketches) = (Vec::new(), Vec::new());
        for place in songs.iter().filter_map(|song| self.song_index(song)) {
            let Song {
                prints: [audio, midi],
                ..
            } = &self.songs[place];
            digests.extend(&self.songs[place].digests);
            sketches.push(Sketch([audio.clone(), midi.clone()]));
        }
        self.recipe.trained(songs, digests, sketches)
    }

    pub fn saved_model(
        &self,
        model: &Fitted,
        chosen: Option<Provenance>,
        data: &Dataset,
    ) -> SavedModel {
        SavedModel::dynamic(
            model,
            chosen,
            data,
            self.trained(data.songs.iter().map(|song| song.name.clone()).collect()),
        )
    }
}

fn rated<'a>(songs: impl Iterator<Item = &'a Song>) -> Vec<Arc<Recording>> {
    songs
        .filter_map(Song::recording)
        .filter(|song| song.rows_used() > 0)
        .cloned()
        .collect()
}
