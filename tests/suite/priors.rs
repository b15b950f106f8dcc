//! The general model, and priors: what they add, and that they add nothing which the songs do not bear out.

use affectid::internals::cancel::Cancel;
use affectid::internals::model::Structure;
use affectid::internals::series::stats::{Paired, gaussian, mean};
use affectid::internals::series::{Dataset, Prior};
use affectid::internals::validate::{evaluate, held_out_r2};

use crate::support::systems::{OUTPUTS, altered, filter, folded, plain, simulate, structure};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near, column};

/// Ratings that no input explains, and a prior whose curves hold `gain` times them, with errors of their own.
fn study(seed: u64, songs: usize, gain: f64) -> Dataset {
    let mut rng = fastrand::Rng::with_seed(seed + 1000);
    let mut curve = |rows: usize, size: f64| {
        let (level, steps) = (
            gaussian(&mut rng),
            Vec::from_iter((0..rows).map(|_| gaussian(&mut rng))),
        );
        Vec::from_iter(
            filter(&[0.2], &[0.9], &steps)
                .iter()
                .map(|change| size * (level + change)),
        )
    };
    let mut data = altered(
        &simulate(seed, songs, 60, |_, noise| noise.clone()),
        |_, song| {
            for output in 0..2 {
                let (heard, rows) = (curve(song.music.rows, 0.18), song.music.rows);
                for ((rating, heard), own) in song.outputs[output]
                    .iter_mut()
                    .zip(&heard)
                    .zip(curve(rows, 0.15))
                {
                    *rating = 0.1 * *rating + gain * heard + own;
                }
                song.music.inputs.push(heard);
            }
        },
    );
    let (outputs, widths) = (
        OUTPUTS.map(str::to_owned).to_vec(),
        vec![Some(2.0.into()); 2],
    );
    data.priors.push(Prior {
        name: "earlier".to_owned(),
        outputs,
        widths,
    });
    data
}

fn score(data: &Dataset, has_prior: bool) -> f64 {
    let prior = has_prior.then(|| data.priors[0].clone());
    let model = Structure {
        prior,
        ..structure("family = 'lags'; taus = [3, 10]")
    };
    let r2 = held_out_r2(&folded(data), &model, &Cancel::default()).unwrap();
    r2[0].unwrap().midpoint(r2[1].unwrap())
}

fn mean_score(songs: usize, gain: f64, has_prior: bool) -> f64 {
    mean(&Vec::from_iter(
        (0..20).map(|seed| score(&study(seed, songs, gain), has_prior)),
    ))
}

#[test]
fn a_prior_lets_six_songs_predict() {
    let [with, without] = [true, false].map(|has_prior| mean_score(6, 1.0, has_prior));
    assert!(with > 0.2 && without < 0.0, "{with}, {without}");
}

#[test]
fn a_prior_gives_no_skill_on_unrelated_ratings() {
    for songs in [3, 6, 12, 40] {
        let score = mean_score(songs, 0.0, true);
        assert!(score < 0.0, "{songs} songs: {score}");
    }
}

#[test]
fn many_songs_overrule_a_prior_that_is_backwards() {
    let [backwards, right] = [-1.0, 1.0].map(|gain| score(&study(1, 150, gain), true));
    assert!(
        right > 0.45 && backwards > right - 0.08,
        "{backwards}, {right}"
    );
}

#[test]
fn a_dozen_songs_show_that_a_scale_is_reversed() {
    let [reversed, right] = [-1.0, 1.0].map(|gain| mean_score(12, gain, true));
    assert!(reversed > right - 0.2, "{reversed}, {right}");
}

#[test]
fn a_model_of_one_song_keeps_the_prior_s_order_of_other_songs() {
    let data = study(3, 30, 1.0);
    let model = Structure {
        prior: Some(data.priors[0].clone()),
        ..structure("family = 'lags'; taus = [3, 10]")
    };
    let one = folded(&data.with_songs(data.songs[..1].to_vec()));
    let model = evaluate(&one, &model, &Cancel::default()).unwrap().model;
    let levels = data.songs.iter().map(|song| {
        (
            mean(&model.predict(&song.music)[0]),
            mean(&song.music.inputs[3]),
        )
    });
    assert!(Paired::of(levels).r().unwrap() > 0.7);
}

#[test]
fn a_name_that_says_the_opposite_is_another_output() {
    let prior = &study(0, 1, 1.0).priors[0];
    let found = [
        "felt_valence",
        "ArousalMean",
        "negative_valence",
        "low_arousal",
        "valence_reversed",
    ]
    .map(|name| prior.curve_of(name));
    assert_eq!(found, [Some(0), Some(1), None, None, None]);
}

#[test]
fn the_rating_scale_makes_no_difference() {
    let data = study(2, 6, 1.0);
    let percent = altered(&data, |_, song| {
        song.outputs
            .iter_mut()
            .flatten()
            .for_each(|rating| *rating = 50.0 + 50.0 * *rating);
    });
    assert_near(score(&percent, true), score(&data, true), 0.01);
}

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("demo d");
    sandbox
}

#[test]
fn the_general_model_predicts_from_audio_or_midi_at_any_rate() {
    let sandbox = demo();
    for folder in ["d/audio", "d/midi"] {
        let rows = sandbox.run(&format!("predict general {folder} --bands"));
        let [low, arousal, high] =
            ["arousal_low", "arousal", "arousal_high"].map(|name| column(&rows, name));
        assert!((0..arousal.len()).all(|row| -1.0 <= low[row]
            && low[row] < arousal[row]
            && arousal[row] < high[row]
            && high[row] <= 1.0));
        // The simulated listeners' arousal follows speed and dynamics, as people's does.
        let rated = sandbox.run("ratings d --consensus");
        let (rated, heard) = (column(&rated, "arousal"), column(&rows, "time"));
        let within = (0..heard.len()).filter(|&row| (heard[row] as usize) < rated.len() / 6);
        let r = affectid::internals::series::stats::Paired::of(
            within.map(|row| arousal[row]).zip(rated.iter().copied()),
        )
        .r();
        assert!(r.unwrap() > 0.5, "{folder}: {r:?}");
    }
    let at = |rate: f64| {
        column(
            &sandbox.run(&format!("predict general d/audio/jig.wav --rate {rate}")),
            "valence",
        )
    };
    assert_eq!(at(4.0).len(), 4 * at(1.0).len());
    assert_near(mean(&at(4.0)), mean(&at(1.0)), 1e-9);
    let mut reader = hound::WavReader::open(sandbox.path("d/audio/jig.wav")).unwrap();
    let rate = reader.spec().sample_rate;
    let music = reader
        .samples::<i16>()
        .map(|sample| f32::from(sample.unwrap()) / 32_767.0);
    sandbox.write_wav(
        "padded.wav",
        rate,
        std::iter::repeat_n(0.0, 10 * rate as usize).chain(music),
    );
    let padded = column(&sandbox.run("predict general padded.wav"), "valence");
    assert_near(mean(&padded[10..]), mean(&at(1.0)), 0.02);
    sandbox.write("a.csv", "time,x\n0,1\n1,2\n");
    assert_contains(
        &sandbox.error("predict general a.csv"),
        &["neither audio nor MIDI"],
    );
}

#[test]
fn the_default_suits_the_study_and_is_saved_with_its_prior() {
    let sandbox = demo();
    let songs = "[songs]\naudio = 'audio/{song}.wav'\nratings = 'ratings/{song}.csv'\n";
    sandbox.write("d/workspace.toml", format!("rate = 2\n{songs}"));
    let fit = sandbox.json("fit d --save model.json");
    assert_eq!(fit["model"]["prior"], "general");
    assert!(fit["scores"]["held_out"]["arousal"]["r2"].as_f64().unwrap() > 0.4);
    assert_contains(
        &sandbox.run("fit d"),
        &[
            "the prior `general`",
            "DEAM",
            "R² level rests on only 6 means",
        ],
    );
    let coefficients = fit["model"]["coefficients"].as_array().unwrap().iter();
    let is_of_prior =
        |term: &&serde_json::Value| term["term"].as_str().unwrap().starts_with("general:");
    assert_eq!(
        coefficients
            .filter(is_of_prior)
            .filter(|term| term["sd"].is_null())
            .count(),
        8
    );
    let plotted = sandbox.run("predict model.json d/audio/jig.wav");
    assert_eq!(column(&plotted, "time")[1], 0.5);
    assert!(
        column(&plotted, "arousal")
            .iter()
            .all(|value| value.abs() <= 1.0)
    );

    for file in &sandbox.files("d/ratings")[2..] {
        std::fs::remove_file(file).unwrap();
    }
    assert!(
        sandbox.json("fit d")["model"]["parameters"]
            .as_u64()
            .unwrap()
            < 50
    );
}

/// The second study has the first one's music, renamed, cut and at another level.
#[test]
fn a_prior_is_kept_from_the_songs_that_it_learnt() {
    let sandbox = demo();
    for (index, file) in sandbox.files("d/audio").iter().enumerate() {
        let mut reader = hound::WavReader::open(file).unwrap();
        let rate = reader.spec().sample_rate;
        let samples = reader
            .samples::<i16>()
            .skip(3 * rate as usize + 77)
            .map(|sample| f32::from(sample.unwrap()) / 50_000.0);
        sandbox.write_wav(&format!("audio/{index}.wav"), rate, samples);
        let ratings = sandbox.read(&format!(
            "d/ratings/{}.csv",
            file.file_stem().unwrap().display()
        ));
        sandbox.write(
            &format!("ratings/{index}.csv"),
            ratings.replace("simulated-01,5,", "simulated-01,5.5,"),
        );
    }
    sandbox.write(
        "workspace.toml",
        "[songs]\naudio = 'audio/{song}.wav'\nratings = 'ratings/{song}.csv'\naudio_start = 3\n[models.next]\nprior = 'first.json'\ninputs = []\n",
    );
    assert_contains(&sandbox.error("fit"), &["workspace.toml", "first.json"]);
    sandbox.run("fit d --save first.json");
    assert_contains(
        &sandbox.warnings("fit"),
        &[
            "`first.json` learnt from this music",
            "0, 1, 2, 3 and 2 more",
        ],
    );
    let (first, next) = (sandbox.json("fit d"), sandbox.json("fit"));
    let r2 = |fit: &serde_json::Value| fit["scores"]["held_out"]["arousal"]["r2"].as_f64().unwrap();
    assert!(
        r2(&first) > 0.5 && r2(&next) < 0.05,
        "{}, {}",
        r2(&first),
        r2(&next)
    );
    assert_contains(
        &sandbox.error("fit --save first.json"),
        &["holds this study's prior"],
    );
}

#[test]
fn a_lab_builds_on_its_last_study() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 30, 80), "[models.last]\nna = 1\nnb = 2\n");
    sandbox.run("fit --save last.json");
    for folder in ["features", "ratings"] {
        std::fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
    let next = altered(&plain(2, 3, 30), |index, song| {
        song.name = format!("new{index}")
    });
    sandbox.write_study(
        &next,
        "[models.next]\nprior = 'last.json'\ninputs = []\ntaus = [3]\n",
    );
    let within = &sandbox.json("fit")["scores"]["held_out"]["valence"]["r2_within"];
    assert!(within.as_f64().unwrap() > 0.6, "{within}");
}

#[test]
fn a_search_keeps_to_its_most_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(3, 8, 100), "");
    let found = sandbox.json("search --max-inputs 2");
    assert_eq!(
        found["model"]["structure"]["inputs"],
        serde_json::json!(["loud", "fast"])
    );
    assert_eq!(
        sandbox.json("fit --model found")["scores"]["held_out"],
        found["scores"]["held_out"]
    );
    assert_eq!(
        sandbox.json("search --max-inputs 1 --no-save")["model"]["structure"]["inputs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn the_workbench_predicts_unrated_music_and_toggles_the_prior() {
    let sandbox = demo();
    sandbox.write("workspace.toml", "[songs]\nmidi = 'd/midi/{song}.mid'\n");
    let mut workbench = Workbench::open(&sandbox);
    assert_contains(
        &workbench.screen(140, 40),
        &[
            "Predicted",
            "Plane",
            "harmony",
            "nobody has rated",
            "VGMIDI",
        ],
    );
    workbench.press("G");
    assert_contains(&workbench.screen(80, 24), &["that needs ratings"]);

    sandbox.write(
        "workspace.toml",
        "[songs]\nmidi = 'd/midi/{song}.mid'\nratings = 'd/ratings/{song}.csv'\n",
    );
    let mut workbench = Workbench::open(&sandbox);
    let with_prior = workbench.r2();
    workbench.press("home down down space");
    assert!(
        workbench.app.session.draft.model.structure.prior.is_none() && workbench.r2() != with_prior
    );
    workbench.press("space");
    assert_eq!(workbench.r2(), with_prior);
}
