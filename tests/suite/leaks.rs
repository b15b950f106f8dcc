//! No route takes a held-out or sealed rating into a fit, and no input means two things.

use std::f32::consts::TAU;

use affectid::internals::series::Dataset;
use affectid::internals::store::Cache;
use affectid::internals::study::Study;
use affectid::internals::workspace::Workspace;

use crate::support::sandbox::sine;
use crate::support::systems::{altered, filter, plain, simulate};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, column};

fn study(data: &Dataset, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(data, more);
    sandbox
}

fn loaded(sandbox: &Sandbox) -> Study {
    let mut study = Study::open(Workspace::open(&sandbox.path("")).unwrap()).unwrap();
    study.inputs.truncate(1);
    study.load(&Cache::default(), || ()).unwrap();
    study
}

fn names(study: &Study) -> Vec<&str> {
    study.songs.iter().map(|song| song.name()).collect()
}

#[test]
fn noise_scores_no_better_when_every_song_is_there_twice() {
    let mut once = simulate(1, 20, 40, |_, e| {
        e.iter()
            .map(|noise| filter(&[1.0], &[0.99], noise))
            .collect()
    });
    let mut rng = fastrand::Rng::with_seed(2);
    once.inputs.extend((0..15).map(|index| format!("x{index}")));
    once = altered(&once, |_, song| {
        let rows = song.music.rows;
        song.music.inputs.extend((0..15).map(|_| {
            filter(
                &[1.0],
                &[0.99],
                &(0..rows).map(|_| rng.f64() - 0.5).collect::<Vec<_>>(),
            )
        }))
    });
    let copies = altered(&once, |_, song| {
        song.name = format!("copy of {}", song.name)
    });
    let twice = study(
        &once.with_songs([once.songs.clone(), copies.songs].concat()),
        "",
    );
    assert_contains(
        &twice.warnings("fit"),
        &["the same music", "copy of song000 and song000"],
    );
    let [once, twice] =
        [study(&once, ""), twice].map(|sandbox| sandbox.json("fit")["scores"].clone());
    for output in ["valence", "arousal"] {
        let r2 =
            |scores: &serde_json::Value, kind: &str| scores[kind][output]["r2"].as_f64().unwrap();
        assert!(
            r2(&twice, "held_out") < r2(&once, "held_out").max(0.0) + 0.05,
            "{once} {twice}"
        );
        assert!(r2(&twice, "training") > 0.3, "{twice}");
    }
}

/// Plucked notes at random pitches and times.
fn tune(seed: u64, rate: u32, seconds: std::ops::Range<f32>) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut samples = vec![0.0; 25 * rate as usize];
    for _ in 0..120 {
        let (start, hertz, level) = (
            24.0 * rng.f32(),
            150.0 * 2_f32.powf(rng.u8(0..44) as f32 / 12.0),
            0.05 + 0.1 * rng.f32(),
        );
        for (n, sample) in samples
            .iter_mut()
            .skip((start * rate as f32) as usize)
            .take(rate as usize)
            .enumerate()
        {
            let time = n as f32 / rate as f32;
            *sample += level * (-6.0 * time).exp() * (TAU * hertz * time).sin();
        }
    }
    samples[(seconds.start * rate as f32) as usize..(seconds.end * rate as f32) as usize].to_vec()
}

#[test]
fn another_cut_and_encoding_of_a_recording_shares_its_fold_and_its_seal() {
    let sandbox = Sandbox::new();
    for (seed, name) in (0..).zip(["a", "b", "c", "d"]) {
        sandbox.write_wav(
            &format!("{name}.wav"),
            22_050,
            tune(seed, 22_050, 0.0..25.0),
        );
    }
    // Quieter, at another rate, and with the noise of eight bits.
    let coarse = tune(1, 8000, 11.137..21.0)
        .into_iter()
        .map(|sample| (sample * 64.0).round() / 128.0);
    sandbox.write_wav("excerpt.wav", 8000, coarse);
    sandbox.write("workspace.toml", "[songs]\naudio = '{song}.wav'");
    let groups: Vec<_> = loaded(&sandbox)
        .songs
        .iter()
        .map(|song| song.recording().unwrap().group.clone())
        .collect();
    assert_eq!(
        groups.iter().map(Option::as_deref).collect::<Vec<_>>(),
        [None, Some("b"), None, None, Some("b")]
    );
    sandbox.write(
        "workspace.toml",
        "[songs]\naudio = '{song}.wav'\nsealed = ['excerpt']",
    );
    assert_eq!(names(&loaded(&sandbox)), ["a", "c", "d"]);
    assert_eq!(
        names(&Workbench::open(&sandbox).app.session.study),
        ["a", "c", "d"]
    );
}

#[test]
fn a_cut_of_a_table_is_its_twin_but_a_shared_design_is_not() {
    let sandbox = study(&plain(1, 3, 60), "sealed = ['song001']");
    let table = sandbox.read("features/song001.csv");
    let rows = table
        .lines()
        .skip(21)
        .take(30)
        .zip(0..)
        .map(|(line, time)| format!("{time},{}\n", line.split_once(',').unwrap().1));
    sandbox.write(
        "features/cut.csv",
        format!("time,loud,fast,idle\n{}", rows.collect::<String>()),
    );
    assert_eq!(names(&loaded(&sandbox)), ["song000", "song002"]);
    let stepped = altered(&plain(1, 3, 60), |_, song| {
        song.music.inputs = vec![(0..song.music.rows).map(|row| f64::from(row > 9)).collect(); 3]
    });
    assert!(
        loaded(&study(&stepped, ""))
            .songs
            .iter()
            .all(|song| song.group.is_none())
    );
}

#[test]
fn an_input_that_holds_an_output_is_refused_under_any_name() {
    type Make = fn(&affectid::internals::series::Recording, usize) -> f64;
    let copy: Make = |song, row| song.outputs[0][row];
    let cases: [(&str, Make, bool); 9] = [
        ("valence.1", |song, row| song.music.inputs[2][row], true),
        (
            "rounded",
            |song, row| (10.0 * song.outputs[0][row]).round() / 10.0,
            true,
        ),
        (
            "late",
            |song, row| song.outputs[0][row.saturating_sub(1)],
            true,
        ),
        ("Valence", copy, true),
        ("valence_mean", |song, row| song.music.inputs[2][row], true),
        (
            "x7",
            |song, row| (1000.0 - 30.0 * song.outputs[0][row]).round(),
            true,
        ),
        (
            "last valence",
            |song, row| song.outputs[0][row.saturating_sub(1)],
            true,
        ),
        (
            "valence_of_lyrics",
            |song, row| song.music.inputs[2][row],
            false,
        ),
        (
            "x8",
            |song, row| song.music.inputs[0][row.saturating_sub(1)],
            false,
        ),
    ];
    for (name, make, is_refused) in cases {
        // The first song has no gap in its ratings.
        let mut data = altered(&plain(1, 1, 80), |_, song| {
            song.music.inputs[2] = (0..song.music.rows).map(|row| make(song, row)).collect()
        });
        data.inputs[2] = name.to_owned();
        let sandbox = study(&data, "");
        if is_refused {
            let line = format!("unused = [\"{name}\"]");
            assert_contains(&sandbox.error("fit"), &["read its own answer", &line]);
            sandbox.write_study(&data, &format!("[feature_tables]\n{line}"));
        }
        assert_eq!(
            sandbox.run("fit").contains(&format!("{name}~")),
            !is_refused
        );
    }
}

#[test]
fn a_model_of_these_ratings_is_refused_when_wrapped_or_spelt_otherwise() {
    let own = study(&plain(1, 4, 60), "");
    own.run("fit --save inner.json");
    let mut others = altered(&plain(2, 4, 60), |index, song| {
        song.name = format!("other{index}")
    });
    others.outputs = vec!["tension".into(), "awe".into()];
    let wrapper = study(
        &others,
        "[derived.felt]\nmodel = 'inner.json'\noutput = 'valence'\n[models.m]\ninputs = ['felt']",
    );
    wrapper.write("inner.json", own.read("inner.json"));
    wrapper.run("fit --save outer.json");
    let recased = own
        .read("inner.json")
        .replace("song0", "SONG0")
        .replace("\"valence\"", "\"Valence\"");
    for (model, output) in [
        (wrapper.read("outer.json"), "tension"),
        (recased, "valence"),
    ] {
        own.write("model.json", model);
        own.write_study(
            &plain(1, 4, 60),
            &format!("[derived.x]\nmodel = 'model.json'\noutput = '{output}'"),
        );
        assert_contains(&own.error("fit"), &["their own ratings"]);
    }
}

#[test]
fn every_name_that_matches_nothing_is_an_error() {
    let sandbox = study(
        &plain(1, 5, 40),
        "exclude = ['song00l']\ngroups = 'g.csv'\n[ratings]\nexclude = ['an']",
    );
    sandbox.write("g.csv", "song,group\nsong000,a\nsong_001,a\nsong002,b\n");
    let error = sandbox.error("fit");
    assert_contains(
        &error,
        &[
            "line 5: unknown song `song00l`",
            "g.csv: unknown song `song_001`",
            "nearest is `ann`",
        ],
    );
    assert_eq!(error.lines().count(), 3);
    sandbox.write("g.csv", "song,group\nsong000,a\nSong001,A\nsong002,b\n");
    sandbox.write_study(
        &plain(1, 5, 40),
        "exclude = ['SONG002']\ngroups = 'g.csv'\n[ratings]\nexclude = ['Ann']",
    );
    let study = loaded(&sandbox);
    assert_eq!(
        (study.raters(), study.songs.len()),
        (vec!["bo".to_owned(), "cy".to_owned()], 4)
    );
    assert!(study.songs[0].group.is_some() && study.songs[0].group == study.songs[1].group);
}

#[test]
fn grouping_never_unseals_a_song() {
    let data = plain(1, 20, 30);
    let open =
        |more: &str| names(&loaded(&study(&data, &format!("sealed = 0.2\n{more}")))).join(" ");
    let before = open("");
    let sealed: Vec<&String> = data
        .songs
        .iter()
        .map(|song| &song.name)
        .filter(|name| !before.contains(*name))
        .collect();
    assert!((2..8).contains(&sealed.len()), "{sealed:?}");
    for (group, song) in ["album", "live", "b", "c"]
        .into_iter()
        .zip(sealed.iter().cycle())
    {
        let after = open(&format!(
            "[groups]\n{group} = ['{song}', '{}']",
            &before[..7]
        ));
        assert_eq!(after, before[8..]);
    }
}

#[test]
fn a_share_always_seals_a_song_and_more_songs_do_not_unseal_it() {
    let sandbox = study(&plain(1, 3, 30), "sealed = 0.001");
    let open = names(&loaded(&sandbox)).join(" ");
    let sealed = sandbox.read("workspace.sealed");
    assert!(open.len() == 15 && sealed.starts_with("song") && !open.contains(sealed.trim()));
    sandbox.write_study(&plain(1, 40, 30), "sealed = 0.001");
    let study = loaded(&sandbox);
    assert!(study.songs.len() == 39 && !names(&study).contains(&sealed.trim()));
}

#[test]
fn no_measured_feature_stands_in_for_a_column_of_the_user_s() {
    let mut data = plain(1, 3, 30);
    data.inputs[0] = "loudness".to_owned();
    let sandbox = study(
        &data,
        "audio = '{song}.wav'\n[models.m]\ninputs = ['loudness']\nna = 0",
    );
    sandbox.write_wav("bare.wav", 8000, sine(440.0, 0.1, 8000, 3.0));
    let csv = sandbox.run("features . --set loudness,rms");
    assert!(
        column(&csv, "loudness")[0].is_nan()
            && column(&csv, "rms")[0] > 0.0
            && column(&csv, "loudness")[3].abs() < 5.0
    );
    sandbox.run("fit --save model.json");
    assert_contains(
        &sandbox.error("predict model.json bare.wav"),
        &["none of the model's inputs"],
    );
}

#[test]
fn a_derived_model_runs_only_at_its_own_rate_and_is_flagged_when_stale() {
    let first = study(&plain(1, 3, 40), "");
    first.run("fit --save first.json");
    let others = altered(&plain(2, 3, 40), |index, song| {
        song.name = format!("other{index}")
    });
    let sandbox = study(
        &others,
        "[derived.felt]\nmodel = 'first.json'\noutput = 'valence'",
    );
    sandbox.write("first.json", first.read("first.json"));
    assert_contains(
        &sandbox.error("features . --set felt --rate 2"),
        &["`felt`", "`rate` of 1, not 2"],
    );
    sandbox.run("features . --set loud --rate 2");
    assert!(!sandbox.warnings("fit").contains("version"));

    let mut model: serde_json::Value =
        serde_json::from_str(&first.read("first.json").replace("idle", "rms")).unwrap();
    (model["feature_version"], model["inputs"][2]["own"]) = (0.into(), false.into());
    sandbox.write("first.json", model.to_string());
    for command in [
        "fit --save second.json",
        "features . --set felt",
        "predict second.json .",
    ] {
        assert_contains(
            &sandbox.warnings(command),
            &["features of version 0", "fit it again"],
        );
    }
}

#[test]
fn the_board_shows_no_score_of_other_data() {
    let sandbox = study(&plain(1, 5, 40), "[models.m]\nna = 1");
    let stale_entries = |keys: &str| {
        let mut workbench = Workbench::open(&sandbox);
        workbench.press(keys);
        workbench
            .screen(160, 48)
            .lines()
            .filter(|line| line.contains('#') && line.contains("refit"))
            .count()
    };
    assert_eq!((stale_entries("space u 6"), stale_entries("6")), (0, 0));
    sandbox.write("ratings/song000.csv", sandbox.read("ratings/song002.csv"));
    assert_eq!((stale_entries("6"), stale_entries("6 home enter")), (1, 0));
}

#[test]
fn a_rater_s_curve_or_a_copy_in_most_songs_is_refused() {
    type Make = fn(usize, usize, f64) -> f64;
    let cases: [Make; 3] = [
        |_, row, rating| rating + 0.1 * (row % 7) as f64,
        |song, _, rating| (1 + song) as f64 * rating + song as f64,
        |song, row, rating| {
            if song == 0 {
                (row * row % 11) as f64
            } else {
                rating
            }
        },
    ];
    for make in cases {
        let data = altered(&plain(1, 4, 80), |index, song| {
            let value = |(row, rating): (usize, &f64)| {
                if rating.is_nan() {
                    0.0
                } else {
                    make(index, row, *rating)
                }
            };
            song.music.inputs[2] = song.outputs[0].iter().enumerate().map(value).collect();
        });
        assert_contains(
            &study(&data, "").error("fit"),
            &["`idle` is a copy of the rated `valence`"],
        );
    }
}

#[test]
fn a_model_of_these_songs_is_refused_when_they_are_renamed() {
    let (data, derived) = (
        plain(1, 4, 60),
        "[derived.x]\nmodel = 'model.json'\noutput = 'valence'",
    );
    let first = study(&data, "");
    first.run("fit --save model.json");
    let other = plain(2, 4, 60);
    for (music, ratings, is_refused) in [
        (&data, &other, true),
        (&other, &data, true),
        (&other, &other, false),
    ] {
        let renamed = altered(music, |index, song| {
            (song.name, song.outputs) =
                (format!("take{index}"), ratings.songs[index].outputs.clone())
        });
        let sandbox = study(&renamed, derived);
        sandbox.write("model.json", first.read("model.json"));
        assert_eq!(
            sandbox.attempt("fit").2.contains("their own ratings"),
            is_refused
        );
    }
}

#[test]
fn no_column_of_the_user_s_stands_in_for_a_measured_feature() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "workspace.toml",
        "[songs]\naudio = '{song}.wav'\nratings = '{song}.csv'\n[models.m]\ninputs = ['rms']\nna = 0\nnk = 0",
    );
    for (song, level) in [("a", 0.1), ("b", 0.3)] {
        sandbox.write_wav(
            &format!("{song}.wav"),
            8000,
            sine(440.0, level, 8000, 3.0).chain(sine(660.0, 0.5, 8000, 2.0)),
        );
        sandbox.write(
            &format!("{song}.csv"),
            format!("time,arousal\n0,{level}\n1,{level}\n2,{level}\n3,0.5\n4,0.5\n"),
        );
    }
    sandbox.run("fit --save model.json");
    sandbox.write("own/a.csv", "time,rms\n0,0.3\n1,0.3\n2,0.1\n3,0.1\n4,0.2\n");
    assert_eq!(
        sandbox.run("predict model.json a.wav own/a.csv"),
        sandbox.run("predict model.json a.wav")
    );
    assert_contains(
        &sandbox.warnings("predict model.json own/a.csv"),
        &["`rms` is taken from a table"],
    );
}
