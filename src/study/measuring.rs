//! Measures songs and compares their fingerprints, on any thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::groups::{Twins, twins_among};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::features::Fingerprint;
use crate::inventory::SongFiles;
use crate::measure::Tracks;
use crate::saved::{Recipe, Sketch};
use crate::store::Cache;

/// Among more songs than this, one with more landmarks than this, about two minutes' worth, is compared by its sketch.
/// That takes a third of the memory, and still finds a cut of half a minute.
const MANY_SONGS: usize = 500;
const MANY_LANDMARKS: usize = 2500;

/// The measuring that a study waits for.
pub struct Measuring {
    pub songs: Vec<Arc<SongFiles>>,
    pub(super) recipe: Recipe,
    pub(super) inputs: Vec<String>,
}

impl Measuring {
    /// `deliver` must pass each song on to [`super::Study::receive`]. Returns the twins. Those of the songs so far go to
    /// `interim`, first after the `pause` and then ever more seldom, so that comparing takes a fixed share of the time.
    pub fn run(
        &self,
        cache: &Cache,
        cancel: &Cancel,
        deliver: impl Fn(String, Result<Tracks>) + Sync,
        pause: Duration,
        interim: impl Fn(Twins),
    ) -> Result<Twins> {
        let (mut waiting, mut prints, started) = (self.songs.iter(), Vec::new(), Instant::now());
        loop {
            let until = pause.max(3 * started.elapsed());
            let batch =
                std::iter::from_fn(|| (started.elapsed() < until).then(|| waiting.next())?);
            let measured = batch.par_bridge().map(|song| {
                cancel.check()?;
                let mut tracks = self.recipe.measure(song, &self.inputs, cache, cancel);
                let prints = tracks
                    .as_mut()
                    .map(|tracks| self.take_prints(tracks))
                    .unwrap_or_default();
                deliver(song.name.clone(), tracks);
                Ok((song.name.as_str(), prints))
            });
            prints.extend(measured.collect::<Result<Vec<_>>>()?);
            prints.sort_by_key(|&(name, _)| name);
            let of_kind = |kind: usize| {
                twins_among(prints.iter().map(|(name, prints)| (*name, &prints[kind])))
            };
            let twins = [of_kind(0), of_kind(1)].concat();
            if waiting.len() == 0 {
                return Ok(twins);
            }
            interim(twins);
        }
    }

    /// Those of the audio and the MIDI that are to be compared. The `tracks` keep only sketches.
    fn take_prints(&self, tracks: &mut Tracks) -> [Fingerprint; 2] {
        let Sketch([audio, midi]) = Sketch::of([&tracks.audio_print, &tracks.midi_print]);
        let mut prints = [
            std::mem::replace(&mut tracks.audio_print, audio),
            std::mem::replace(&mut tracks.midi_print, midi),
        ];
        if self.songs.len() > MANY_SONGS && prints[0].landmarks.len() > MANY_LANDMARKS {
            prints[0] = tracks.audio_print.clone();
        }
        prints
    }
}
