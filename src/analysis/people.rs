//! All that is found out about the listeners.

use super::NamedModel;
use crate::cancel::Cancel;
use crate::effects::Effects;
use crate::error::{Result, some_of};
use crate::listeners::{
    Attribute, Audience, Comparison, Personal, Response, Together, changes_before, personal_models,
    responses, songs_in_common,
};
use crate::model::{FoldedData, Input};
use crate::series::Dataset;
use crate::study::Study;

/// What needs the music.
pub struct Responses {
    pub effects: Effects,
    pub all: Vec<Response>,
}

/// The data, and the inputs to look at.
type Music<'a> = (&'a Dataset, &'a [Input]);

impl Responses {
    fn new(audience: &Audience, (data, inputs): Music, seed: u64, cancel: &Cancel) -> Result<Self> {
        let effects = Effects::new(data, inputs, seed, cancel)?;
        Ok(Self {
            all: responses(audience, data, inputs, &effects, cancel)?,
            effects,
        })
    }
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
        let inputs = music.map_or(Vec::new(), |(_, model)| model.structure.trimmed().inputs);
        let music = music.map(|(data, _)| (data, &inputs[..]));
        let together = Together::new(study.audience()?, seed, cancel)?;
        let audience = &together.audience;
        let responses = music.map(|music| Responses::new(audience, music, seed, cancel));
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
                .map(|attribute| compare(attribute, &together, music.zip(found), seed, cancel))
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

/// On the songs that all groups heard about equally often. `heard` has the responses to all songs.
fn compare(
    attribute: &Attribute,
    together: &Together,
    heard: Option<(Music, &Responses)>,
    seed: u64,
    cancel: &Cancel,
) -> Result<Comparison> {
    let audience = &together.audience;
    let common = songs_in_common(attribute, audience)?;
    if common.len() == audience.songs.len() {
        let responses = heard.map_or(&[][..], |(_, found)| &found.all);
        return Comparison::new(attribute, together, responses, seed);
    } else if common.is_empty() {
        return Ok(Comparison::impossible(attribute));
    }
    let part = Audience {
        songs: common
            .iter()
            .map(|&song| audience.songs[song].clone())
            .collect(),
        raters: audience.raters.clone(),
        scales: audience.scales.clone(),
        ..*audience
    };
    let mut responses = Vec::new();
    if let Some(((data, inputs), _)) = heard {
        let songs = data
            .songs
            .iter()
            .filter(|song| part.song(&song.name).is_some());
        let data = data.with_songs(songs.cloned().collect());
        if let Ok(found) = Responses::new(&part, (&data, inputs), seed, cancel) {
            responses = found.all;
        }
    }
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
}
