//! Says what is to be measured of a study's songs, and takes in the results.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::checks;
use super::groups::Twins;
use super::measuring::Measuring;
use super::song::{Song, State};
use super::songs::Study;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::limits;
use crate::measure::Tracks;
use crate::series::Prior;
use crate::store::Cache;
use crate::workspace::ModelSpec;

impl Study {
    /// Narrows what will be measured to the inputs and priors of these models, and those that they were chosen from.
    pub fn want(&mut self, models: &[(String, ModelSpec)]) -> Result<()> {
        let mut wanted = BTreeSet::new();
        for (name, spec) in models {
            wanted.extend(
                spec.input_names(&self.offered)
                    .map_err(|error| self.model_error(name, error))?,
            );
            wanted.extend(
                spec.chosen
                    .iter()
                    .flat_map(|chosen| chosen.inputs.expand(&self.offered))
                    .flatten(),
            );
        }
        self.inputs = self
            .offered
            .iter()
            .filter(|input| wanted.contains(*input))
            .cloned()
            .collect();
        let of_model = |spec: &ModelSpec, name: &str| {
            spec.prior_name() == Some(name)
                || spec
                    .chosen
                    .iter()
                    .any(|chosen| chosen.prior.as_deref() == Some(name))
        };
        let names = models
            .iter()
            .filter_map(|(_, spec)| spec.chosen.as_ref()?.prior.as_deref());
        for name in names {
            let _ = self.open_prior(name);
        }
        self.priors
            .retain(|prior| models.iter().any(|(_, spec)| of_model(spec, &prior.name)));
        Ok(())
    }

    /// The workbench wants every input, for its hints. In a study too large for that, it gets those of the workspace's
    /// models and of `first`.
    pub fn want_what_fits(&mut self, first: (String, ModelSpec)) -> Result<()> {
        let rows: usize = self.songs.iter().map(|song| song.files.panel.rows()).sum();
        let measured = self
            .offered
            .len()
            .saturating_sub(self.recipe.own_columns.len());
        if rows * measured <= limits::VALUES_HELD {
            return Ok(());
        }
        let mut models = Vec::from_iter(self.workspace.manifest.models.clone());
        models.retain(|(_, spec)| spec.input_names(&self.offered).is_ok());
        models.push(first);
        self.want(&models)?;
        if self.inputs.len() < self.offered.len() {
            self.file_notices.push(
                "the study is large, so only the inputs of its models are held; name others in a model to use them".to_owned(),
            );
        }
        Ok(())
    }

    /// Of the songs' music.
    pub fn columns(&self) -> Vec<String> {
        self.inputs
            .iter()
            .cloned()
            .chain(self.priors.iter().flat_map(Prior::columns))
            .collect()
    }

    /// The sealed songs come first, so that a copy of one is known for what it is as soon as it arrives.
    pub fn measuring(&self) -> Measuring {
        let waiting = self
            .sealed
            .iter()
            .chain(&self.songs)
            .filter(|song| matches!(song.state, State::Waiting));
        let songs = waiting.map(|song| song.files.clone()).collect();
        Measuring {
            songs,
            recipe: self.recipe.clone(),
            inputs: self.columns(),
        }
    }

    /// Measures all waiting songs on the current thread pool.
    pub fn load(&mut self, cache: &Cache, on_song: impl Fn() + Sync) -> Result<()> {
        let (measuring, study) = (self.measuring(), Mutex::new(&mut *self));
        let deliver = |name: String, tracks| {
            study
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .receive(&name, tracks);
            on_song();
        };
        let twins = measuring.run(cache, &Cancel::default(), deliver, Duration::MAX, drop)?;
        self.finish_loading(twins);
        Ok(())
    }

    pub fn receive(&mut self, name: &str, tracks: Result<Tracks>) {
        let (rule, rate, columns) = (self.consensus(), self.rate(), self.columns());
        let find = |songs: &[Song]| songs.binary_search_by(|song| song.name().cmp(name)).ok();
        let song = match (find(&self.songs), find(&self.sealed)) {
            (Some(place), _) => &mut self.songs[place],
            (_, Some(place)) => &mut self.sealed[place],
            (None, None) => return,
        };
        match tracks
            .and_then(|tracks| checks::time_scale(&song.files, &tracks, rate).map(|()| tracks))
        {
            Err(error) => song.state = State::Failed(error),
            Ok(mut tracks) => {
                song.digests.extend(tracks.digests(&song.files));
                song.wholes = tracks.wholes(&self.inputs);
                song.warnings = std::mem::take(&mut tracks.warnings);
                song.prints[0] = std::mem::take(&mut tracks.audio_print);
                song.prints[1] = std::mem::take(&mut tracks.midi_print);
                song.prediction = tracks.prediction.take().filter(|_| self.is_unrated);
                song.set_music(
                    tracks.into_music(&columns),
                    rule,
                    self.outputs.len(),
                    self.is_static,
                );
            }
        }
    }

    /// Once all songs are in.
    pub fn finish_loading(&mut self, twins: Twins) {
        self.regroup(twins);
        self.drop_absent_inputs();
    }

    /// An input that no song has is no longer offered.
    fn drop_absent_inputs(&mut self) {
        let recordings = || self.songs.iter().filter_map(Song::recording);
        let kept: Vec<bool> = (0..self.inputs.len())
            .map(|input| recordings().any(|song| !song.music.inputs[input].is_empty()))
            .collect();
        if kept.iter().all(|&kept| kept) {
            return;
        }
        fn keep<T>(values: &mut Vec<T>, kept: &[bool]) {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() != Some(&false));
        }
        keep(&mut self.inputs, &kept);
        for song in self.songs.iter_mut().chain(&mut self.sealed) {
            keep(&mut song.wholes, &kept);
            if let State::Ready(recording) = &mut song.state {
                keep(&mut Arc::make_mut(recording).music.inputs, &kept);
            }
        }
    }
}
