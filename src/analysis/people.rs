//! All that is found out about the listeners.

use super::NamedModel;
use crate::cancel::Cancel;
use crate::effects::Effects;
use crate::error::Result;
use crate::listeners::{
    Comparison, Personal, Response, Together, changes_before, personal_models, responses,
};
use crate::model::FoldedData;
use crate::series::Dataset;
use crate::study::Study;

/// What needs the music.
pub struct Responses {
    pub effects: Effects,
    pub all: Vec<Response>,
}

pub struct People {
    pub together: Together,
    /// None without music.
    pub responses: Option<Result<Responses>>,
    /// For each moment, the names of the inputs that changed just before it, with their changes.
    pub causes: Vec<Vec<(String, f64)>>,
    pub comparison: Option<Comparison>,
    /// With the name of the model that was adapted.
    pub personal: Option<(String, Vec<Personal>)>,
}

impl People {
    /// `music` is the data, and a model with the inputs to look at. `by` is an attribute.
    pub fn new(
        study: &Study,
        music: Option<(&Dataset, &NamedModel)>,
        by: Option<&str>,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Self> {
        let attribute = by.map(|name| study.attributes.find(name)).transpose()?;
        let (audience, music) = (
            study.audience()?,
            music.map(|(data, model)| (data, model.structure.trimmed().inputs)),
        );
        let of_music = |(data, inputs): &(&Dataset, Vec<_>)| {
            let effects = Effects::new(data, inputs, seed, cancel)?;
            Ok(Responses {
                all: responses(&audience, data, inputs, &effects, cancel)?,
                effects,
            })
        };
        let together = Together::new(audience.clone(), seed, cancel)?;
        let responses: Option<Result<Responses>> = music.as_ref().map(of_music);
        let found = responses.iter().flatten().next();
        let causes = together.moments().map(|(piece, moment)| {
            let data = &found?.effects.data;
            let song = data
                .songs
                .iter()
                .find(|song| song.name == audience.songs[piece.song].0)?;
            Some(changes_before(
                moment,
                song,
                &data.inputs,
                &data.inputs,
                data.rate,
            ))
        });
        Ok(Self {
            causes: causes.map(Option::unwrap_or_default).collect(),
            comparison: attribute
                .map(|attribute| {
                    Comparison::new(
                        attribute,
                        &together,
                        found.map_or(&[], |found| &found.all),
                        seed,
                    )
                })
                .transpose()?,
            personal: None,
            responses,
            together,
        })
    }

    pub fn add_personal(
        &mut self,
        folded: &FoldedData,
        model: &NamedModel,
        cancel: &Cancel,
    ) -> Result<()> {
        self.personal = Some((
            model.name.clone(),
            personal_models(&self.together.audience, folded, &model.structure, cancel)?,
        ));
        Ok(())
    }
}
