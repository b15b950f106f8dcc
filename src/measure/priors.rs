//! Applies priors to a song, each on the features and at the rate that it was fitted to.

use std::ops::Range;
use std::sync::Arc;

use super::tracks::Tracks;
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::features::Track;
use crate::inventory::SongFiles;
use crate::saved::{Identity, Offer, PriorModel, Recipe, SavedModel};
use crate::series::grid::resampled;
use crate::series::stats::{finite, mean};
use crate::series::{Curves, Music};
use crate::store::Cache;
use crate::workspace::GENERAL;

/// Half the length of the shortest clips that the general model learnt from.
const MIN_SECONDS: f64 = 5.0;
/// A row is silent below this share of the song's greatest amplitude, which is −60 dB.
const SILENT: f64 = 1e-3;

/// A model's curves for one song, at the model's rate.
#[derive(Debug)]
pub struct Prediction {
    pub model: Arc<SavedModel>,
    /// Its columns are the model's inputs. The general model leaves out silence at either end.
    pub music: Music,
    pub curves: Curves,
    /// Of the whole song.
    pub rows: Range<usize>,
}

/// Stimuli are often padded, and a song's level should not depend on that.
fn without_silent_ends(music: &Music, inputs: &[String]) -> Music {
    let is_amount = |name: &String| name == "rms" || name == "midi_polyphony";
    let amounts = inputs
        .iter()
        .position(is_amount)
        .map_or(&[][..], |input| &music.inputs[input]);
    let least = SILENT * amounts.iter().copied().fold(0.0, f64::max);
    let sounds = |amount: &f64| *amount > least;
    match amounts
        .iter()
        .position(sounds)
        .zip(amounts.iter().rposition(sounds))
    {
        Some((first, last)) => music.cut(first..last + 1),
        None => music.clone(),
    }
}

impl PriorModel {
    pub(super) fn is_among(&self, wanted: &[String]) -> bool {
        self.curves().columns().any(|curve| wanted.contains(&curve))
    }
}

impl Recipe {
    /// Whether the model can take its inputs from tracks that this recipe measures.
    pub(super) fn suits(&self, model: &SavedModel) -> bool {
        (self.rate, &self.settings) == (model.rate, &model.features)
    }

    /// Adds the prior's curves to the `tracks`, unless it has learnt from this song or cannot hear it.
    pub(super) fn add_prior(
        &self,
        prior: &PriorModel,
        tracks: &mut Tracks,
        song: &SongFiles,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<()> {
        let (name, digests) = (
            &prior.name,
            [tracks.digests(song), song.rating_digests()].concat(),
        );
        let identity = Identity {
            name: (!song.panel.raters.is_empty()).then_some(&song.name),
            prints: [&tracks.audio_print, &tracks.midi_print],
            digests: &digests,
        };
        let place = prior.place_for(song.audio.is_some());
        let model = match prior.offer(place, identity)? {
            Offer::Whole(model) => model,
            Offer::Blind(model) => {
                tracks.warnings.push(format!("`{name}` learnt from this music, or from a song of this name, so a version of it that did not is used"));
                model
            }
            Offer::Withheld if song.panel.raters.is_empty() && name == GENERAL => {
                tracks.warnings.push(format!("`{name}` learnt from several parts of this music, so its prediction is not blind"));
                prior.models[place].clone()
            }
            Offer::Withheld => {
                tracks.warnings.push(format!("`{name}` learnt from this music, or from a song of this name, so it is not used there"));
                return Ok(());
            }
        };
        let (recipe, inputs) = (Self::of_model(&model), model.input_names());
        let own = if self.suits(&model) {
            let mut own = tracks.clone();
            recipe.derive(&mut own, &inputs, song, cache, cancel)?;
            own
        } else if self.rate != model.rate && !song.columns().is_disjoint(&inputs.iter().collect()) {
            fail!(
                "the prior `{name}` reads tables at a `rate` of {}, not {}",
                model.rate,
                self.rate
            );
        } else {
            let files = SongFiles {
                table: if self.rate == model.rate {
                    song.table.clone()
                } else {
                    Vec::new()
                },
                ..song.clone()
            };
            if !files.has_music() {
                return Ok(());
            }
            recipe.measure(&files, &inputs, cache, cancel)?
        };
        let mut music = own.into_music(&inputs);
        let whole = music.first_row..music.first_row + music.rows;
        if music.inputs.iter().all(Vec::is_empty) {
            tracks
                .warnings
                .push(format!("none of the inputs of the prior `{name}`"));
            return Ok(());
        }
        if name == GENERAL {
            music = without_silent_ends(&music, &inputs);
            if (music.rows as f64) < MIN_SECONDS * model.rate {
                tracks.warnings.push(format!(
                    "under {MIN_SECONDS} s of sound, which is too little for `general` to go by"
                ));
            }
        }
        let curves = model.predict(&music)?;
        for (column, curve) in prior.curves().columns().zip(&curves) {
            let rows = tracks.first_row..tracks.first_row + tracks.rows;
            let rows = resampled(curve, music.first_row, [model.rate, self.rate], rows);
            tracks.by_name.insert(
                column,
                Track {
                    whole: finite(mean(curve)),
                    rows,
                },
            );
        }
        tracks.prediction = Some(Arc::new(Prediction {
            model,
            music,
            curves,
            rows: whole,
        }));
        Ok(())
    }
}
