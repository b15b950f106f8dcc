//! A model that a search or a scan chose keeps its nested score, wherever it is shown.

use serde_json::Value;

use crate::support::systems::*;
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near};

/// Six songs and many slow inputs, none of which bears on the ratings.
fn unrelated(seed: u64) -> Sandbox {
    let slow = |noise: &Vec<f64>| filter(&[1.0], &[0.95], noise);
    let mut data = simulate(seed, 6, 40, |_, e| e.iter().map(slow).collect());
    let mut rng = fastrand::Rng::with_seed(seed);
    data.inputs.extend((0..30).map(|i| format!("noise{i}")));
    let data = altered(&data, |_, song| {
        let rows = song.music.rows;
        song.music
            .inputs
            .extend((0..30).map(|_| slow(&(0..rows).map(|_| rng.f64() - 0.5).collect())));
    });
    let sandbox = Sandbox::new();
    sandbox.write_study(&data, "");
    sandbox
}

fn r2(result: &Value) -> Vec<Option<f64>> {
    OUTPUTS
        .map(|output| result["scores"]["held_out"][output]["r2"].as_f64())
        .to_vec()
}

/// A study on which the search is fooled into taking inputs, with what it printed.
fn fooled() -> (Sandbox, Value) {
    let searched = |seed| {
        let sandbox = unrelated(seed);
        let found = sandbox.json("search");
        let flattery = found["selection_r2"]["valence"].as_f64()? - r2(&found)[0]?;
        (flattery > 0.3).then_some((sandbox, found))
    };
    (0..20).find_map(searched).unwrap()
}

#[test]
fn every_place_shows_the_search_s_nested_score() {
    let (sandbox, found) = fooled();
    for options in ["", "--no-cache"] {
        let fit = sandbox.json(&format!("fit {options}"));
        assert_eq!(
            [&fit["scores"]["held_out"], &fit["context"], &fit["chosen"]],
            [
                &found["scores"]["held_out"],
                &found["context"],
                &found["chosen"]
            ]
        );
    }
    assert_eq!(
        (
            &found["chosen"]["by"],
            &found["chosen"]["beats_no_inputs"]["valence"]
        ),
        (&"search".into(), &false.into())
    );
    assert_eq!(r2(&sandbox.json("compare")["models"][0]), r2(&found));
    sandbox.run("report -o report.html");
    let score = format!("{:.3}", r2(&found)[0].unwrap());
    for text in [sandbox.run("fit"), sandbox.read("report.html")] {
        assert_contains(
            &text,
            &[
                &score,
                "nested search",
                "does not beat a model with no inputs",
                "folds chose each input",
                "were selected",
            ],
        );
    }
    let mut workbench = Workbench::open(&sandbox);
    assert_eq!(workbench.r2(), r2(&found));
    let session = &workbench.app.session;
    assert_eq!(
        session.board.entries[0]
            .scores(session.data_digest.as_ref())
            .unwrap(),
        r2(&found)
    );
    assert_contains(&workbench.screen(120, 36), &["nested search"]);
}

#[test]
fn the_nested_score_follows_the_data() {
    let (sandbox, found) = fooled();
    let manifest = sandbox.read("workspace.toml");
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("x");
    sandbox.write(
        "workspace.toml",
        manifest.replace("[songs]", "[songs]\nexclude = ['song000']"),
    );
    let (fit, again) = (
        sandbox.json("fit"),
        sandbox.json("search --no-save --no-cache"),
    );
    assert_eq!([r2(&fit), workbench.r2()], [r2(&again), r2(&again)]);
    assert_ne!(r2(&fit), r2(&found));
    assert_eq!(
        fit["chosen"]["would_choose_again"],
        again["model"]["structure"]["chosen"]["structure"]
            == found["model"]["structure"]["chosen"]["structure"]
    );
}

#[test]
fn validating_on_one_song_chooses_without_it() {
    let (sandbox, _) = fooled();
    let validated = r2(&sandbox.json("compare --validate-on song000")["models"][0]);
    sandbox.write(
        "workspace.toml",
        sandbox
            .read("workspace.toml")
            .replace("[songs]", "[songs]\nsealed = ['song000']"),
    );
    sandbox.run("search --save-as blind");
    assert_near(
        &sandbox.json("fit --model blind --open-seal")["scores"]["sealed"]["valence"]["r2"],
        validated[0].unwrap(),
        1e-9,
    );
}

#[test]
fn an_edit_after_a_search_is_called_flattered_and_undo_brings_the_honest_score_back() {
    let (sandbox, found) = fooled();
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("space");
    assert_contains(&workbench.screen(120, 36), &["FLATTERED by a search"]);
    workbench.press("S e d i t e d enter u");
    assert_eq!(workbench.r2(), r2(&found));
    let fit = sandbox.json("fit --model edited");
    assert_eq!(
        (
            &fit["chosen"],
            &fit["flattered"],
            &fit["tried"]["by_program"]
        ),
        (&Value::Null, &true.into(), &found["tried"])
    );
    assert_contains(
        &sandbox.run("compare"),
        &["edited (FLATTERED by a search)", "found (nested search)"],
    );
    sandbox.run("scan --model found --na 1 --nb 1-2 --nk 0 --save-as scanned");
    assert_eq!(sandbox.json("fit --model scanned")["flattered"], true);
}

#[test]
fn a_scanned_model_is_scored_by_scans_that_never_saw_the_song() {
    let sandbox = unrelated(1);
    sandbox.write(
        "workspace.toml",
        sandbox.read("workspace.toml") + "[models.few]\ninputs = ['loud', 'noise1']\n",
    );
    let scan = "scan --model few --na 1-2 --nb 1-2 --nk 0-4";
    let scanned = sandbox.json(&format!("{scan} --save-as scanned"));
    let fit = sandbox.json("fit --model scanned --no-cache");
    assert_eq!(
        (
            r2(&fit),
            &fit["chosen"]["tried"],
            &fit["chosen"]["would_choose_again"]
        ),
        (r2(&scanned), &20.into(), &true.into())
    );

    // The same by hand: each song is sealed in turn, and scored by the best of a scan of the others.
    let (manifest, mut squares, mut rows) = (sandbox.read("workspace.toml"), 0.0, 0.0);
    for (song, recording) in plain(1, 6, 40).songs.iter().enumerate() {
        sandbox.write(
            "workspace.toml",
            manifest.replace("[songs]", &format!("[songs]\nsealed = ['song00{song}']")),
        );
        sandbox.run(&format!("{scan} --save-as inner"));
        let rmse =
            sandbox.json("fit --model inner --open-seal")["scores"]["sealed"]["valence"]["rmse"]
                .as_f64()
                .unwrap();
        squares += rmse * rmse * recording.rows_used() as f64;
        rows += recording.rows_used() as f64;
    }
    assert_near(
        &fit["scores"]["held_out"]["valence"]["rmse"],
        (squares / rows).sqrt(),
        1e-9,
    );
}

#[test]
fn structures_tried_by_hand_are_counted_and_the_seal_is_offered() {
    let sandbox = Sandbox::new();
    for (na, tried) in [(1, 1), (2, 2), (1, 2), (3, 3)] {
        sandbox.write_study(&plain(1, 5, 60), &format!("[models.mine]\nna = {na}"));
        assert_eq!(sandbox.json("fit")["tried"]["by_hand"], tried);
    }
    assert_contains(&sandbox.run("fit"), &["3 structures by hand", "`sealed`"]);
}

#[test]
fn songs_that_a_search_has_seen_cannot_be_sealed_from_it_afterwards() {
    let sandbox = unrelated(1);
    sandbox.run("search");
    let manifest = sandbox.read("workspace.toml");
    sandbox.write(
        "workspace.toml",
        manifest.replace("[songs]", "[songs]\nsealed = ['song000']"),
    );
    assert_contains(
        &sandbox.error("fit --open-seal"),
        &["may have seen songs that are sealed now"],
    );
    // A song that is new is another matter.
    let other = unrelated(2);
    for folder in ["features", "ratings"] {
        sandbox.write(
            &format!("{folder}/new.csv"),
            other.read(&format!("{folder}/song000.csv")),
        );
    }
    sandbox.write(
        "workspace.toml",
        manifest.replace("[songs]", "[songs]\nsealed = ['new']"),
    );
    assert_contains(&sandbox.run("fit --open-seal"), &["The seal is open"]);
}

#[test]
fn a_choice_is_not_washed_clean_by_a_copy_or_a_second_choice() {
    let (sandbox, found) = fooled();
    let manifest = sandbox.read("workspace.toml");
    let table = manifest
        .split_once("[models.found]")
        .unwrap()
        .1
        .split_once("chosen =")
        .unwrap()
        .0;
    sandbox.write(
        "workspace.toml",
        format!("{manifest}[models.copy]{table}[models.mine]\ninputs = ['loud']"),
    );
    assert_eq!(r2(&sandbox.json("fit --model copy")), r2(&found));
    for command in [
        "search --inputs noise1,noise2",
        "scan --model mine --na 1 --nb 1 --nk 0-1",
    ] {
        assert_contains(
            &sandbox.run(&format!("{command} --save-as again --replace")),
            &["FLATTERED by picked inputs"],
        );
        assert_eq!(sandbox.json("fit --model again")["flattered"], true);
    }
}
