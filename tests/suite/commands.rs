//! The batch commands, from the outside.

use affectid::internals::report::Plot;
use serde_json::Value;

use crate::support::systems::{altered, plain};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near, column};

fn study(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 6, 80), more);
    sandbox
}

#[test]
fn the_demo_goes_from_sound_to_a_score() {
    let sandbox = Sandbox::new();
    sandbox.run("demo demo");
    let fit = sandbox.json("fit demo");
    assert!(
        ["valence", "arousal"]
            .iter()
            .all(|output| fit["scores"]["held_out"][output]["r2"].as_f64().unwrap() > 0.5),
        "{fit}"
    );
    let features = sandbox.run("features demo/audio/jig.wav demo/audio/elegy.wav --rate 2");
    assert!(
        features.starts_with("song,time,loudness,centroid,loudness_max,sharpness,timbral_width,")
            && features.contains("flux_sd,tempo\njig,0,")
    );
    assert_eq!(column(&features, "time").len(), 2 * 128);
    let proxies = sandbox.run("features demo --set speed,midi_speed,modality,midi_modality");
    for name in ["speed", "modality"] {
        assert!(
            affectid::internals::series::stats::Paired::of_slices(
                &column(&proxies, name),
                &column(&proxies, &format!("midi_{name}"))
            )
            .r()
            .unwrap()
                > 0.7,
            "{name}"
        );
    }
    let compared = sandbox.json("compare demo --models ARX21S_2,PSS1_1 --validate-on jig");
    assert_eq!(
        compared["models"]
            .as_array()
            .unwrap()
            .iter()
            .map(|model| &model["parameters"])
            .collect::<Vec<_>>(),
        [36, 22]
    );
}

#[test]
fn fit_prints_the_public_json() {
    let fit =
        study("[models.m]\nna = [[1, 0], [0, 1]]\ninputs = ['loud', 'fast']\nnk = { fast = 2 }")
            .json("fit");
    assert_eq!(
        (
            &fit["model"]["name"],
            &fit["model"]["family"],
            &fit["model"]["parameters"],
            &fit["model"]["stable"]
        ),
        (&"m".into(), &"arx".into(), &6.into(), &true.into())
    );
    let last = &fit["model"]["coefficients"][5];
    assert_eq!(
        (&last["output"], &last["term"], &last["lag"]),
        (&"arousal".into(), &"fast".into(), &2.into())
    );
    assert_near(&last["value"], -0.8, 4.0 * last["sd"].as_f64().unwrap());
    for (kind, score) in ["held_out", "held_out_fitted_start", "training"]
        .into_iter()
        .flat_map(|kind| ["r2", "r2_within", "r", "ccc"].map(|score| (kind, score)))
    {
        assert_near(&fit["scores"][kind]["valence"][score], 0.9, 0.07);
    }
    assert!(
        [
            &fit["fpe"],
            &fit["samples"],
            &fit["seconds"]["validate"],
            &fit["context"]["valence"]["ceiling"]
        ]
        .iter()
        .all(|value| value.as_f64().unwrap() > 0.0)
    );
}

#[test]
fn one_short_song_has_no_held_out_score_and_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 1, 45), "");
    assert_eq!(
        sandbox.json("fit")["scores"]["held_out"]["valence"]["r2"],
        Value::Null
    );
    assert_contains(&sandbox.run("fit"), &["no held-out score", "one song"]);
}

#[test]
fn predict_equals_the_workbench_s_simulation() {
    for model in [
        "family = 'lags'\ntransform = { idle = 'smooth' }",
        "nk = 0\ncentre = 'song'",
        "family = 'ss'",
        "family = 'bj'",
        "family = 'armax'",
    ] {
        let sandbox = study(&format!("[models.m]\n{model}"));
        std::fs::remove_file(sandbox.path("ratings/song002.csv")).unwrap();
        sandbox.run("fit --save model.json");
        let mut workbench = Workbench::open(&sandbox);
        workbench.press("n n");
        assert_contains(
            &workbench.screen(160, 48),
            &["predicted", "98% band", "unrated"],
        );
        let session = &workbench.app.session;
        let expected = session
            .evaluation()
            .unwrap()
            .model
            .simulate(session.study.songs[2].recording().unwrap());
        assert_eq!(
            column(
                &sandbox.run("predict model.json features/song002.csv"),
                "arousal"
            ),
            expected[1],
            "{model}"
        );

        let all = sandbox.run("predict model.json . --bands");
        sandbox.write("ratings/song000.csv", "no longer a table");
        assert_eq!(all, sandbox.run("predict model.json . --bands"));
    }
}

#[test]
fn predict_warns_far_outside_the_training_range_and_refuses_a_broken_model() {
    let (sandbox, far) = (study(""), Sandbox::new());
    sandbox.run("fit --save model.json");
    far.write_study(
        &altered(&plain(2, 1, 40), |_, song| {
            song.music.inputs[1]
                .iter_mut()
                .for_each(|value| *value += 30.0)
        }),
        "",
    );
    let saved = sandbox.read("model.json");
    far.write("model.json", &saved);
    assert_contains(
        &far.warnings("predict model.json features/song000.csv"),
        &["song000: far outside the training range: fast"],
    );
    assert_eq!(sandbox.warnings("predict model.json ."), "");
    for (broken, cause) in [
        (saved.replace("\"format\": 2", "\"format\": 9"), "newer"),
        (
            saved.replace("\"coefficients\": [", "\"coefficients\": [1,"),
            "do not match",
        ),
        (saved[..99].to_owned(), "line"),
    ] {
        far.write("model.json", broken);
        assert_contains(&far.error("predict model.json ."), &["model.json", cause]);
    }
}

#[test]
fn a_saved_model_can_be_an_input_but_not_of_its_own_ratings() {
    let sandbox = study("[models.m]\nna = 1");
    sandbox.run("fit --save first.json");
    let derived = "[derived.felt]\nmodel = 'first.json'\noutput = 'valence'\n[models.m]\ninputs = ['felt']\nna = 0\nnk = 0";
    sandbox.write_study(&plain(1, 6, 80), derived);
    assert_contains(&sandbox.error("fit"), &["line 5", "their own ratings"]);

    let other = Sandbox::new();
    other.write_study(
        &altered(&plain(2, 4, 80), |index, song| {
            song.name = format!("new{index}")
        }),
        derived,
    );
    other.write("first.json", sandbox.read("first.json"));
    assert_near(
        &other.json("fit --save second.json")["model"]["coefficients"][0]["value"],
        1.0,
        0.1,
    );
    std::fs::remove_file(other.path("first.json")).unwrap();
    assert_eq!(
        column(
            &other.run("predict second.json features/new0.csv"),
            "valence"
        )
        .len(),
        80
    );
}

#[test]
fn search_adds_its_model_and_never_replaces_one_unasked() {
    let sandbox = study("[models.found]\nna = 3");
    let found = sandbox.json("search");
    assert_eq!(found["model"]["name"], "found-2");
    assert_eq!(
        found["selection_r2"]["valence"]
            .as_f64()
            .map(|r2| r2 as f32),
        sandbox.json("fit --model found-2")["scores"]["held_out"]["valence"]["r2"]
            .as_f64()
            .map(|r2| r2 as f32)
    );
}

#[test]
fn steps_come_from_the_data_or_from_a_model() {
    let sandbox = study("[models.m]\nnk = 4");
    let [data, model] =
        ["steps", "steps --model m"].map(|command| sandbox.json(command)["steps"][0].clone());
    assert_eq!(
        (
            &data["input"],
            &data["output"],
            &data["delay"],
            &data["grade"]
        ),
        (&"loud".into(), &"valence".into(), &1.into(), &"A".into())
    );
    assert_eq!(
        (&model["delay"], &model["grade"], &model["response"][3]),
        (&4.into(), &Value::Null, &0.0.into())
    );
}

#[test]
fn names_stay_text_in_html_csv_and_the_terminal() {
    let sandbox = Sandbox::new();
    let mut data = altered(&plain(1, 4, 60), |index, song| {
        song.name = format!("=cmd{index}&\u{1b}[31m")
    });
    (data.inputs[0], data.outputs[0]) = ("<script>alert(1)</script>".to_owned(), "@<b>".to_owned());
    sandbox.write_study(&data, "[models.m]\nna = 1");
    sandbox.run("report -o report.html");
    let page = sandbox.read("report.html");
    assert_contains(
        &page,
        &["&lt;script&gt;", "<svg", "To repeat this run", "na = 1"],
    );
    assert!(
        !page.contains("<script")
            && !page.contains("<b>")
            && !page.contains(" src=")
            && !page.contains("<link")
    );
    let csv = sandbox.run("ratings --consensus");
    assert_contains(&csv, &["song,time,'@<b>", "\n'=cmd0"]);
    let screen = Workbench::open(&sandbox).screen(160, 48);
    assert!(
        [page, csv, screen, sandbox.run("compare")]
            .iter()
            .all(|text| text.contains("cmd0") && !text.contains('\u{1b}'))
    );
}

#[test]
fn every_plot_can_be_taken_away() {
    let sandbox = study("[models.m]\nna = 1");
    for plot in <Plot as strum::VariantArray>::VARIANTS
        .iter()
        .filter(|plot| **plot != Plot::Board)
    {
        sandbox.run(&format!(
            "plot . {} --time 9 -o plot.svg",
            <&str>::from(plot)
        ));
        assert!(
            sandbox.read("plot.svg").starts_with("<svg")
                && !sandbox.read("plot.svg").contains("NaN")
        );
    }
    let total = |csv: &str, series: &str| {
        csv.lines()
            .filter(|line| line.starts_with("valence") && line.contains(series))
            .map(|line| line.split(',').nth(3).unwrap().parse::<f64>().unwrap())
            .sum::<f64>()
    };
    let parts = sandbox.run("plot . contributions --time 9");
    let base: f64 = parts
        .lines()
        .nth(1)
        .unwrap()
        .split(' ')
        .nth(4)
        .unwrap()
        .parse()
        .unwrap();
    assert_near(
        base + total(&parts, ""),
        total(&sandbox.run("plot . fit"), ",simulated,9,"),
        0.001,
    );
}

#[test]
fn without_a_terminal_the_workbench_points_to_the_batch_commands() {
    let sandbox = study("");
    assert_contains(&sandbox.error("."), &["terminal", "ssh -t", "affectid fit"]);
    assert_contains(&sandbox.run("completions bash"), &["--validate-on"]);
    assert_contains(
        &sandbox.run("manual"),
        &[".TH affectid", "AFFECTID REGRESS"],
    );
}
