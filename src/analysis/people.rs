//! All that is found out about the listeners.

use super::NamedModel;
use crate::cancel::Cancel;
use crate::effects::Effects;
use crate::error::{Result, some_of};
use crate::listeners::{
    Audience, Comparison, Personal, Response, Together, changes_before, personal_models, responses,
    songs_in_common,
};
use crate::model::{FoldedData, Input};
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
        let of_music = |audience: &Audience, data: &Dataset, inputs: &[Input]| {
            let effects = Effects::new(data, inputs, seed, cancel)?;
            Ok(Responses {
                all: responses(audience, data, inputs, &effects, cancel)?,
                effects,
            })
        };
        let together = Together::new(audience.clone(), seed, cancel)?;
        let responses: Option<Result<Responses>> = music
            .as_ref()
            .map(|(data, inputs)| of_music(&audience, data, inputs));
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
        let compare = |attribute| {
            let common = songs_in_common(attribute, &audience)?;
            if common.len() == audience.songs.len() {
                return Comparison::new(
                    attribute,
                    &together,
                    found.map_or(&[], |found| &found.all),
                    seed,
                );
            } else if common.is_empty() {
                return Ok(Comparison::impossible(attribute));
            }
            let part = Audience {
                songs: common
                    .iter()
                    .map(|&song| audience.songs[song].clone())
                    .collect(),
                ..audience.clone()
            };
            let on_part = |(data, inputs): &(&Dataset, Vec<Input>)| {
                let songs = data
                    .songs
                    .iter()
                    .filter(|song| part.song(&song.name).is_some());
                of_music(&part, &data.with_songs(songs.cloned().collect()), inputs).ok()
            };
            let responses = music
                .as_ref()
                .filter(|_| found.is_some())
                .and_then(on_part)
                .map_or(Vec::new(), |found| found.all);
            let mut comparison = Comparison::new(
                attribute,
                &Together::new(part, seed, cancel)?,
                &responses,
                seed,
            )?;
            for parting in &mut comparison.partings {
                parting.song = common[parting.song];
            }
            let left_out = (0..audience.songs.len())
                .filter(|song| !common.contains(song))
                .map(|song| &audience.songs[song].0);
            comparison.untested.push(format!(
                "Left out, since the groups did not hear them equally often: {}.",
                some_of(&Vec::from_iter(left_out))
            ));
            Ok(comparison)
        };
        Ok(Self {
            causes: causes.map(Option::unwrap_or_default).collect(),
            comparison: attribute.map(compare).transpose()?,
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
