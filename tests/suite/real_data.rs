//! Published answers on other people's data, which is not part of the project. With `AFFECTID_DATA` naming the
//! folder that `docs/figures.md` describes, `cargo test real_data -- --ignored` runs these.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Sandbox, assert_near, column};

fn data(name: &str) -> String {
    let folder =
        PathBuf::from(std::env::var_os("AFFECTID_DATA").expect("AFFECTID_DATA is not set"));
    folder
        .join(name)
        .canonicalize()
        .unwrap()
        .display()
        .to_string()
}

fn held_out(result: &Value, output: &str) -> f64 {
    result["scores"]["held_out"][output]["r2"].as_f64().unwrap()
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_hair_dryer() {
    let fit = Sandbox::new().json(&format!("fit {}", data("benchmarks/dryer")));
    let expected = [
        (1.273739, 0.0209),
        (-0.393546, 0.0191),
        (0.066618, 0.00214),
        (0.044482, 0.00332),
    ];
    // The textbook's deviations are widened by t/z at 98%. The slowest pole, 0.7467, leaves
    // 292 · 0.2533 / 1.7467 = 42.35 independent rows.
    let widening = 2.4177 / 2.3263;
    for (index, (value, sd)) in expected.into_iter().enumerate() {
        let sd = widening * sd;
        assert_near(&fit["model"]["coefficients"][index]["value"], value, 1e-6);
        assert_near(&fit["model"]["coefficients"][index]["sd"], sd, 0.003 * sd);
    }
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_thesis_s_ratings() {
    let run =
        |options: &str| Sandbox::new().json(&format!("ratings {} {options}", data("korhonen")));
    let mean_sd = |result: &Value| {
        ["valence", "arousal"]
            .map(|output| result["outputs"][output]["sd"].as_f64().unwrap() / 2.0)
            .iter()
            .sum::<f64>()
    };
    let (kept, cleaned) = (run(""), run("--outliers korhonen"));
    for (output, alpha, r) in [("valence", 0.9695, 0.498), ("arousal", 0.9781, 0.569)] {
        assert_near(&kept["outputs"][output]["alpha"], alpha, 5e-5);
        assert_near(&kept["outputs"][output]["mean_r"], r, 5e-4);
    }
    // The thesis rounds this to 31.6.
    assert_near(mean_sd(&kept), 31.546, 0.001);
    assert_near(mean_sd(&cleaned), 30.6, 0.05);
    let removed = &cleaned["removed"];
    assert_eq!(
        (
            &removed["samples"],
            &removed["raters"],
            removed["curves"].as_array().unwrap().len()
        ),
        (&697.into(), &13.into(), 3)
    );
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_soundtracks() {
    let inputs = "--inputs RMS,sp_centr,spec_bw,spec_zcr,MFCC1,MFCC2";
    let result = Sandbox::new().json(&format!(
        "regress {} --target Energy {inputs}",
        data("soundtracks/emotions.csv")
    ));
    assert_near(&result["r2"], 0.52548, 5e-6);
    assert_near(&result["adjusted_r2"], 0.49784, 5e-6);
    assert_near(&result["terms"][4]["beta"], 0.4118, 5e-5);
    assert_near(&result["terms"][4]["p"], 0.0139, 5e-5);
    assert_eq!(
        Sandbox::new().json(&format!("ratings {}", data("soundtracks/raters.csv")))["outputs"]["Energy"]
            ["raters"],
        116
    );
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn vgmidi() {
    let (sandbox, workspace) = (Sandbox::new(), data("vgmidi"));
    let proxies = sandbox.run(&format!("features {workspace} --set all --per-song"));
    for (name, least) in [
        ("speed", 0.85),
        ("pitch", 0.85),
        ("modality", 0.75),
        ("articulation", 0.6),
    ] {
        let r = affectid::internals::series::stats::Paired::of_slices(
            &column(&proxies, name),
            &column(&proxies, &format!("midi_{name}")),
        )
        .r()
        .unwrap();
        assert!(r >= least, "{name}: {r}");
    }
    let fit = sandbox.json(&format!("fit {workspace}"));
    assert!(
        fit["songs"] == 140 && held_out(&fit, "arousal") >= 0.15,
        "{}",
        fit["scores"]
    );
    assert_near(&fit["context"]["arousal"]["ceiling"], 0.68, 0.03);
    let found = sandbox.json(&format!("search {workspace} --inputs audio --no-save"));
    assert!(
        held_out(&found, "valence") >= 0.30 && held_out(&found, "arousal") >= 0.65,
        "{}",
        found["scores"]
    );
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn deam() {
    let (sandbox, workspace) = (Sandbox::new(), data("deam"));
    assert_eq!(sandbox.json(&format!("fit {workspace}"))["songs"], 451);
    let found = sandbox.json(&format!("search {workspace} --no-save"));
    // What openSMILE's ComParE statistics with ridge regression score on these folds.
    assert!(
        held_out(&found, "valence") > 0.35 && held_out(&found, "arousal") > 0.63,
        "{}",
        found["scores"]
    );
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn deam_as_it_is_distributed() {
    let (sandbox, workspace) = (Sandbox::new(), data("deam-45s"));
    for command in ["fit", "search --no-save"] {
        let result = sandbox.json(&format!("{command} {workspace}"));
        assert!(
            ["valence", "arousal"]
                .iter()
                .all(|output| held_out(&result, output) > -0.7),
            "{}",
            result["scores"]
        );
    }
    // Each clip holds one of the ten-second excerpts.
    let mut paired = 0;
    for entry in std::fs::read_dir(data("deam-45s/audio")).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        sandbox.write(
            &format!("{name}-clip.mp3"),
            std::fs::read(entry.path()).unwrap(),
        );
        sandbox.write(
            &format!("{name}-cut.mp3"),
            std::fs::read(data(&format!("deam/audio/{name}"))).unwrap(),
        );
    }
    let manifest = sandbox.write("workspace.toml", "[songs]\naudio = '{song}.mp3'");
    let mut study = affectid::internals::study::Study::open(
        affectid::internals::workspace::Workspace::open(&manifest).unwrap(),
    )
    .unwrap();
    study.want(&[]).unwrap();
    study.load(&Default::default(), || ()).unwrap();
    for pair in study.songs.chunks(2) {
        paired += usize::from(
            pair.iter()
                .all(|song| song.group.as_deref() == Some(pair[0].name())),
        );
    }
    assert_eq!(paired, 12);
}

/// Each clip of `deam-45s` holds ten seconds that the general model learnt from, under another name here.
#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_general_model_knows_its_songs_and_no_others() {
    let sandbox = Sandbox::new();
    let warnings = sandbox.warnings(&format!("predict general {}", data("deam-45s/audio")));
    assert!(
        warnings.contains("and 8 more: `general` learnt from this music"),
        "{warnings}"
    );
    assert!(
        !sandbox
            .warnings(&format!("predict general {}", data("gtzan")))
            .contains("learnt")
    );
    let fit = sandbox.json(&format!("fit {}", data("deam-45s")));
    assert!(
        fit["model"]["prior"] == "general" && held_out(&fit, "arousal") > 0.3,
        "{}",
        fit["scores"]
    );
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_sample_audio_files() {
    let sandbox = Sandbox::new();
    let command = |name: &str| {
        format!(
            "features {} --set rms --rate 100",
            data(&format!("formats/audio/{name}"))
        )
    };
    // Hundredths of a second, and the root mean square of the mono mix, as ffmpeg decodes them.
    let music = [
        (
            "audacity24bit_level5.flac",
            300,
            std::f64::consts::FRAC_1_SQRT_2,
        ),
        ("lmms24bit.wav", 172, std::f64::consts::FRAC_1_SQRT_2),
        ("audacity32bit_int.wav", 52, 0.6996),
        ("beep3.ogg", 1000, 0.5703),
        ("music.flac", 1016, 0.0575),
        ("music.mp3", 1016, 0.0575),
        ("music.opus", 1016, 0.0576),
        // Its edit list ends at 10.189 s, before the encoder's padding.
        ("music.m4a", 1019, 0.0574),
    ];
    for (name, rows, rms) in music {
        assert_eq!(
            column(&sandbox.run(&command(name)), "rms").len(),
            rows,
            "{name}"
        );
        assert_near(
            column(
                &sandbox.run(&format!("{} --per-song", command(name))),
                "rms",
            )[0],
            rms,
            0.003 * rms,
        );
    }

    // The header variants hold four samples each. Those at 44,100 Hz come through unchanged.
    let mut variants = 0;
    for entry in std::fs::read_dir(data("formats/audio"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().contains("waveformat"))
    {
        let name = entry.file_name().into_string().unwrap();
        let mut stream = affectid::internals::read::audio::AudioStream::open(
            &entry.path(),
            affectid::internals::read::audio::Mix::Mono,
        )
        .unwrap();
        let samples = stream.next_block().unwrap().unwrap().to_vec();
        match () {
            () if name.contains("16bit") => assert_eq!(
                samples,
                [2.0, -3.0, 5.0, -7.0].map(|sample| sample / 32_768.0)
            ),
            () if name.contains("-8bit") => {
                assert_eq!(
                    samples,
                    [19.0, -53.0, 89.0, -127.0].map(|sample| sample / 128.0)
                )
            }
            () if name.contains("float") => assert_eq!(samples, [2.0, 3.0, -16_411.0, 1019.0]),
            () => assert_eq!(
                samples.len(),
                if name.contains("192kHz") { 1 } else { 2 },
                "{name}"
            ),
        }
        variants += 1;
    }
    assert_eq!(variants, 9);
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_sample_tables() {
    let sandbox = Sandbox::new();
    let consensus = |name: &str, more: &str, output: &str| {
        sandbox.write(
            "workspace.toml",
            format!(
                "[songs]\nratings = '{}/{name}'\n{more}",
                data("formats/ratings")
            ),
        );
        column(&sandbox.run("ratings --consensus"), output)
    };
    let carma = consensus("carma-{rater}.csv", "", "rating");
    assert_eq!(carma.len(), 42);
    assert_near(carma[0], (7.8010475 + 4.9476425) / 2.0, 1e-9);
    assert_near(
        consensus("pmemo-layout.csv", "", "valence")[16],
        (0.8021 + 0.8001) / 2.0,
        1e-9,
    );
    assert_near(
        consensus(
            "headerless-log.csv",
            "[ratings]\ncolumns = ['time', 'arousal']",
            "arousal",
        )[3],
        -0.5597,
        1e-9,
    );
    assert_eq!(consensus("pagan.csv", "", "value").len(), 92);
    // Two of the eleven participants left at 0 s.
    assert_eq!(sandbox.json("ratings")["outputs"]["value"]["raters"], 9);
    for (name, first_interval) in [
        ("audacity-labels.txt", 2.731034 - 1.215277),
        ("sonic-visualiser.csv", 0.993877551 - 0.548571428),
    ] {
        let beats =
            affectid::internals::read::beats::read(data(&format!("formats/beats/{name}")).as_ref())
                .unwrap();
        assert_near(beats[1] - beats[0], first_interval, 1e-9);
    }
}

#[test]
#[ignore = "needs AFFECTID_DATA"]
fn the_shared_rise_in_morning() {
    let result = Sandbox::new().json(&format!("listeners {}", data("korhonen")));
    let is_it = |moment: &&Value| {
        moment["song"]
            .as_str()
            .unwrap()
            .eq_ignore_ascii_case("morning")
            && moment["output"] == "arousal"
            && (49.0..=51.0).contains(&moment["peak"].as_f64().unwrap())
    };
    let moment = result["moments"]
        .as_array()
        .unwrap()
        .iter()
        .find(is_it)
        .unwrap();
    assert_eq!(moment["direction"], "rise");
    assert_near(&moment["share"], 0.86, 0.005);
}
