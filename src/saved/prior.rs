//! A model that others start from, and which version of it may be applied to a song.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::general;
use super::known::Identity;
use super::model::SavedModel;
use crate::error::Result;
use crate::features::catalogue;
use crate::series::Prior;
use crate::workspace::GENERAL;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PriorModel {
    pub name: String,
    /// They have the same outputs. The general model has a second one, for songs without audio.
    pub models: Vec<Arc<SavedModel>>,
}

/// What a prior offers for one song.
pub enum Offer {
    Whole(Arc<SavedModel>),
    /// It learnt from the song, and this version did not.
    Blind(Arc<SavedModel>),
    /// It learnt from the song, and has no such version.
    Withheld,
}

impl PriorModel {
    /// `name` is `general`, or a path from `root`.
    pub fn open(name: &str, root: &Path) -> Result<Self> {
        let models = match name {
            GENERAL => general::models()?,
            _ => vec![SavedModel::read(&root.join(name))?.into()],
        };
        Ok(Self {
            name: name.to_owned(),
            models,
        })
    }

    pub fn curves(&self) -> Prior {
        let model = &self.models[0];
        let widths =
            (0..model.outputs.len()).map(|output| model.scale_width(output).map(Into::into));
        Prior {
            name: self.name.clone(),
            outputs: model.outputs.clone(),
            widths: widths.collect(),
        }
    }

    /// The place of the model for a song with or without audio.
    pub fn place_for(&self, has_audio: bool) -> usize {
        let is_midi =
            |name: &String| catalogue::find(name).is_some_and(|feature| feature.family.is_midi());
        let for_midi = || {
            self.models.iter().position(|model| {
                model
                    .inputs
                    .first()
                    .is_some_and(|input| is_midi(&input.name))
            })
        };
        (!has_audio).then(for_midi).flatten().unwrap_or(0)
    }

    pub fn offer(&self, place: usize, song: Identity) -> Result<Offer> {
        let whole = &self.models[place];
        if self.name != GENERAL {
            let has_learnt = whole.lineage().iter().any(|model| model.knows(song));
            return Ok(if has_learnt {
                Offer::Withheld
            } else {
                Offer::Whole(whole.clone())
            });
        }
        Ok(match general::folds_of(song)?[..] {
            [] => Offer::Whole(whole.clone()),
            [fold] => Offer::Blind(general::without_fold(place, fold)?),
            _ => Offer::Withheld,
        })
    }
}
