//! From the inputs that are wanted to the features that must be measured, and on to those that models derive.

use std::collections::BTreeSet;

use super::tracks::Tracks;
use crate::cancel::Cancel;
use crate::error::{Result, contain, fail, some_of};
use crate::features::{Family, Track, catalogue};
use crate::inventory::SongFiles;
use crate::saved::{DerivedInput, Recipe};
use crate::series::stats::{finite, mean};
use crate::store::Cache;

impl Recipe {
    /// Computes the `wanted` inputs, and no other family of features.
    pub fn measure(
        &self,
        song: &SongFiles,
        wanted: &[String],
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Tracks> {
        contain(|| {
            let mut tracks =
                self.measure_files(song, &self.families(wanted, song), cache, cancel)?;
            self.derive(&mut tracks, wanted, song, cache, cancel)?;
            Ok(tracks)
        })
    }

    /// The user's own column, or a beat file, comes before a measured feature of the same name.
    fn families(&self, wanted: &[String], song: &SongFiles) -> BTreeSet<Family> {
        let mut families = BTreeSet::from_iter(self.identifies.then_some(Family::Fingerprint));
        let columns = song.columns();
        for name in wanted {
            let is_given = columns.contains(name) && !self.measured.contains(name);
            if let Some(DerivedInput { model, .. }) =
                self.derived.iter().find(|derived| derived.name == *name)
            {
                families.extend(Self::of_model(model).families(&model.input_names(), song));
            } else if !(is_given || name == "tempo" && song.beats.is_some()) {
                families.extend(catalogue::find(name).map(|feature| feature.family));
            }
        }
        for prior in self.priors.iter().filter(|prior| prior.is_among(wanted)) {
            let model = &prior.models[prior.place_for(song.audio.is_some())];
            families.insert(Family::Fingerprint);
            if self.suits(model) {
                families.extend(Self::of_model(model).families(&model.input_names(), song));
            }
        }
        families
    }

    pub(super) fn derive(
        &self,
        tracks: &mut Tracks,
        wanted: &[String],
        song: &SongFiles,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<()> {
        for prior in self.priors.iter().filter(|prior| prior.is_among(wanted)) {
            self.add_prior(prior, tracks, song, cache, cancel)?;
        }
        // A derived input may take the name of a feature that another is made from, so all are made before any is added.
        let mut made = Vec::new();
        for DerivedInput {
            name,
            output,
            model,
        } in self
            .derived
            .iter()
            .filter(|derived| wanted.contains(&derived.name))
        {
            let (inputs, mut own) = (model.input_names(), tracks.clone());
            Self::of_model(model).derive(&mut own, &inputs, song, cache, cancel)?;
            let wholes = own.wholes(&inputs);
            if !inputs.is_empty() && wholes.iter().all(Option::is_none) {
                fail!(
                    "the model behind `{name}` needs {}, which this song lacks",
                    some_of(&inputs)
                );
            }
            tracks.warnings = std::mem::take(&mut own.warnings);
            let rows = model
                .predict(&own.into_music(&inputs))?
                .swap_remove(*output);
            let whole = model.combine(|input| wholes[input]).or(finite(mean(&rows)));
            made.push((name.clone(), Track { rows, whole }));
        }
        let columns = song.columns();
        // A column of the user's and a measured feature may share a name, and neither stands in for the other.
        for name in self
            .own_columns
            .iter()
            .filter(|name| !columns.contains(name))
        {
            tracks.by_name.swap_remove(name);
        }
        for name in self
            .measured
            .iter()
            .filter(|name| columns.contains(name) && catalogue::find(name).is_some())
        {
            match tracks.shadowed.get(name) {
                Some(measured) => drop(tracks.by_name.insert(name.clone(), measured.clone())),
                None => tracks
                    .warnings
                    .push(format!("`{name}` is taken from a table, so it must be as `affectid features` measures it")),
            }
        }
        tracks.by_name.extend(made);
        Ok(())
    }
}
