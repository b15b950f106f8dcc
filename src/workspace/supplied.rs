//! The model of a workspace that has none. The fewer the songs, the less it has to learn from them.

use super::model_spec::{GENERAL, ModelSpec};
use crate::features::catalogue;
use crate::model::families::lags::Lags;
use crate::model::{Family, FamilySpec, Structure};

/// Up to this many songs get only the [`CUES`], and up to this many the perceptual set. Larger sets did no better on
/// draws of these sizes from VGMIDI and DEAM.
const FEWEST_SONGS: usize = 2;
const FEW_SONGS: usize = 20;
/// Twice the perceptual set.
const FEW_COLUMNS: usize = 18;
/// The cues that bear most on emotion in the literature (Gabrielsson & Lindström 2010).
const CUES: [&str; 4] = ["speed", "dynamics", "modality", "brightness"];

/// The user's own columns and the perceptual set: of the audio if there is any, or else of the MIDI.
fn perceptual_inputs(offered: &[String]) -> Vec<String> {
    let has_audio = offered
        .iter()
        .filter_map(|name| catalogue::find(name))
        .any(|feature| feature.is_proxy && !feature.family.is_midi());
    let is_taken = |name: &&String| {
        catalogue::find(name)
            .is_none_or(|feature| feature.is_proxy && feature.family.is_midi() != has_audio)
    };
    offered.iter().filter(is_taken).cloned().collect()
}

/// Those whose effects are given unless others are named: the user's own columns if they are few, or else the
/// perceptual set.
pub fn plain_inputs(offered: &[String]) -> Vec<String> {
    let (own, measured): (Vec<String>, Vec<String>) = perceptual_inputs(offered)
        .into_iter()
        .partition(|name| catalogue::find(name).is_none());
    match (own.len(), measured.len()) {
        (1..=FEW_COLUMNS, 1..) => own,
        (_, 1..) => measured,
        (_, 0) => offered.to_vec(),
    }
}

/// For this many rated `songs`. `has_music` if any has audio or MIDI, which the general model can hear.
pub fn supplied(songs: usize, offered: &[String], has_music: bool) -> ModelSpec {
    let mut spec = ModelSpec::compact();
    if songs <= FEW_SONGS {
        let mut inputs = perceptual_inputs(offered);
        let is_cue = |name: &String| {
            catalogue::find(name).is_none() || CUES.contains(&name.trim_start_matches("midi_"))
        };
        inputs.retain(|name| songs > FEWEST_SONGS || is_cue(name));
        let brief = Structure {
            spec: FamilySpec::Lags(Lags::brief()),
            ..Structure::new(Family::Lags, &inputs, 1)
        };
        if has_music {
            spec = ModelSpec::of(&brief);
        }
    }
    spec.prior = has_music.then(|| GENERAL.to_owned());
    spec
}
