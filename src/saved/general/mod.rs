//! The built-in model of valence and arousal. `scripts/train_general.rs` writes its two files.

use std::sync::{Arc, LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::known::{Identity, KnownSongs, Sketch};
use super::model::SavedModel;
use crate::error::{Error, Result};

/// The songs that it learnt from, and versions of it that each left some out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Blind {
    pub songs: Vec<String>,
    pub sketches: Vec<Sketch>,
    pub fold_of_song: Vec<usize>,
    /// By model and by the fold that was left out.
    pub versions: Vec<Vec<Version>>,
}

/// All of a model that depends on ratings, but for its band.
#[derive(Debug, Serialize, Deserialize)]
pub struct Version {
    pub output_means: Vec<f64>,
    pub coefficients: Vec<f64>,
    #[serde(skip)]
    pub model: OnceLock<Arc<SavedModel>>,
}

/// One for audio, then one for MIDI.
static MODELS: LazyLock<Result<Vec<Arc<SavedModel>>>> =
    LazyLock::new(|| serde_json::from_str(include_str!("models.json")).map_err(Error::new));

static BLIND: LazyLock<Result<(KnownSongs, Blind)>> = LazyLock::new(|| {
    let blind: Blind = serde_json::from_str(include_str!("blind.json")).map_err(Error::new)?;
    Ok((KnownSongs::new(&blind.songs, &blind.sketches), blind))
});

pub(super) fn models() -> Result<Vec<Arc<SavedModel>>> {
    MODELS.clone()
}

/// The folds that hold this song, each once.
pub(super) fn folds_of(song: Identity) -> Result<Vec<usize>> {
    let (known, blind) = BLIND.as_ref().map_err(Clone::clone)?;
    let mut folds: Vec<usize> = known
        .find(song)
        .into_iter()
        .map(|song| blind.fold_of_song[song])
        .collect();
    folds.sort_unstable();
    folds.dedup();
    Ok(folds)
}

/// One of the [`models`], as it was fitted without a fold.
pub(super) fn without_fold(model: usize, fold: usize) -> Result<Arc<SavedModel>> {
    let (_, blind) = BLIND.as_ref().map_err(Clone::clone)?;
    let (version, whole) = (&blind.versions[model][fold], &models()?[model]);
    let refitted = || {
        whole
            .with_coefficients(&version.output_means, &version.coefficients)
            .into()
    };
    Ok(version.model.get_or_init(refitted).clone())
}
