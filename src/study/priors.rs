//! The priors that a study's models can start from.

use super::songs::Study;
use crate::error::{Error, Result, fail};
use crate::model::Structure;
use crate::saved::PriorModel;
use crate::workspace::{GENERAL, ModelSpec};

impl Study {
    /// Whether any song has audio or MIDI.
    pub fn has_sound(&self) -> bool {
        self.songs
            .iter()
            .any(|song| song.files.audio.is_some() || song.files.midi.is_some())
    }

    /// The general model, and those that the workspace names. One that fails matters only once a model needs it.
    pub(super) fn open_priors(&mut self) {
        let named = self
            .workspace
            .manifest
            .models
            .values()
            .filter_map(ModelSpec::prior_name);
        for name in Vec::from_iter([GENERAL].into_iter().chain(named).map(str::to_owned)) {
            let _ = self.open_prior(&name);
        }
    }

    /// Puts a prior on offer. It must come before the songs are measured.
    pub fn open_prior(&mut self, name: &str) -> Result<()> {
        if self.priors.iter().all(|prior| prior.name != name) {
            let prior = self.read_prior(name)?;
            self.priors.push(prior.curves());
            self.recipe.priors.push(prior);
        }
        Ok(())
    }

    pub(super) fn read_prior(&self, name: &str) -> Result<PriorModel> {
        let read = || {
            if self.is_static {
                fail!("a prior is for ratings over time");
            }
            if name == GENERAL && !self.has_sound() {
                fail!("the general model needs audio or MIDI");
            }
            PriorModel::open(name, &self.workspace.root)
        };
        read().map_err(|cause| Error::at_key("prior", cause))
    }

    /// Whether the saved model that is this prior had the general one behind it.
    pub fn rests_on_general(&self, name: &str) -> bool {
        let named = self.recipe.priors.iter().filter(|prior| prior.name == name);
        named
            .flat_map(|prior| &prior.models)
            .flat_map(|model| model.lineage())
            .any(|model| {
                model
                    .prior
                    .as_ref()
                    .is_some_and(|prior| prior.name == GENERAL)
            })
    }

    /// For the editor: with every input and prior that the study has.
    pub fn widened(&self, structure: &Structure) -> Structure {
        Structure {
            priors_on_offer: self.priors.clone(),
            ..structure.widened(&self.inputs)
        }
    }

    /// If nobody has rated the songs, takes the general model's outputs for its own, and keeps its predictions.
    pub fn predict_if_unrated(&mut self) {
        if let (Some(general), true) = (
            self.priors.first().filter(|prior| prior.name == GENERAL),
            self.outputs.is_empty(),
        ) {
            (self.outputs, self.is_unrated) = (general.outputs.clone(), true);
            self.priors.truncate(1);
        }
    }
}
