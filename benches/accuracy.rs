//! How well small studies and the general model predict songs that neither has seen.
//!
//! `cargo bench --bench accuracy -- DATA`. The general model recognises its own songs, and gives each the version
//! that was fitted without it.

use std::path::Path;

use affectid::internals::cancel::Cancel;
use affectid::internals::model::{FoldedData, Learner, StructureLearner};
use affectid::internals::series::Dataset;
use affectid::internals::series::stats::{Paired, mean};
use affectid::internals::store::{Cache, folders};
use affectid::internals::study::Study;
use affectid::internals::validate::{Score, validate_on};
use affectid::internals::workspace::{ModelSpec, Workspace, supplied};
use rayon::prelude::*;

const DRAWS: u64 = 200;

fn open(path: &Path, has_audio: bool) -> Study {
    let mut workspace = Workspace::open(path).unwrap();
    workspace.manifest.songs.audio.take_if(|_| !has_audio);
    let mut study = Study::open(workspace).unwrap();
    study
        .load(&Cache::at(folders::cache().unwrap()), || ())
        .unwrap();
    study
}

/// By output: the score on all other songs of the model that is fitted to a random few.
fn draw(data: &Dataset, spec: &ModelSpec, songs: usize, seed: u64) -> [Score; 2] {
    let mut drawn = data.songs.clone();
    fastrand::Rng::with_seed(seed).shuffle(&mut drawn);
    let others = drawn.split_off(songs);
    let (folded, cancel) = (FoldedData::new(data.with_songs(drawn)), Cancel::default());
    let structure = spec.structure(&data.inputs, 2, &data.priors).unwrap();
    let model = StructureLearner::new(&structure, &folded, &cancel)
        .unwrap()
        .fit(folded.all(), &cancel)
        .unwrap();
    let sums = validate_on(&model, &others).unwrap().blind;
    [0, 1].map(|output| sums.score(output))
}

/// The correlation of the general model's levels with the rated ones, over songs.
fn unrated(data: &Dataset, output: usize) -> f64 {
    let levels = data.songs.iter().map(|song| {
        (
            mean(&song.music.inputs[data.inputs.len() + output]),
            song.mean_of(&song.outputs[output]),
        )
    });
    Paired::of(levels).r().unwrap()
}

fn main() {
    let Some(folder) = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
    else {
        return println!("accuracy: name the folder that holds `vgmidi` and `deam`");
    };
    for (corpus, has_audio) in [("vgmidi", true), ("vgmidi", false), ("deam", true)] {
        let study = open(&Path::new(&folder).join(corpus), has_audio);
        let data = study.dataset().unwrap();
        let source = if has_audio { "audio" } else { "MIDI" };
        println!(
            "{corpus} from {source}: without ratings, r {:.3} / {:.3}",
            unrated(&data, 0),
            unrated(&data, 1)
        );
        for songs in [2, 6, 12, 40] {
            let mut spec = supplied(songs, &data.inputs, true);
            print!("  {songs:2} songs");
            for label in ["default", "no prior"] {
                let scores: Vec<[Score; 2]> = (0..DRAWS)
                    .into_par_iter()
                    .map(|seed| draw(&data, &spec, songs, seed))
                    .collect();
                let both = |part: fn(&Score) -> Option<f64>| {
                    let of = |output: usize| {
                        mean(&Vec::from_iter(
                            scores.iter().filter_map(|one| part(&one[output])),
                        ))
                    };
                    format!("{:5.2} / {:5.2}", of(0), of(1))
                };
                print!(
                    "   {label}: R² {}, within {}",
                    both(|score| score.r2),
                    both(|score| score.r2_within)
                );
                spec.prior = None;
            }
            println!();
        }
    }
}
