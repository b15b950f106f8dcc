//! What released versions stored must open for ever. The files under `fixtures/0.1.0` were written by that release from
//! synthetic data, and are never to be written again.

use affectid::internals::workspace::digest;

use crate::support::sandbox::fixture;
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near, column};

fn copy_of(release: &str) -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), fixture(release));
    for entry in walkdir::WalkDir::new(&folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        sandbox.write(
            entry
                .path()
                .strip_prefix(&folder)
                .unwrap()
                .to_str()
                .unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    sandbox
}

#[test]
fn models_of_format_1_predict_what_they_did() {
    let sandbox = copy_of("0.1.0");
    let models = sandbox.files("models");
    assert_eq!(models.len(), 10);
    for model in models {
        let name = model.file_stem().unwrap().to_str().unwrap();
        let (now, then) = (
            sandbox.run(&format!("predict models/{name}.json new.csv --bands")),
            sandbox.read(&format!("predictions/{name}.csv")),
        );
        assert_eq!(
            (now.lines().next(), now.lines().count()),
            (then.lines().next(), then.lines().count())
        );
        for header in then.lines().next().unwrap().split(',').skip(1) {
            for (now, then) in column(&now, header).into_iter().zip(column(&then, header)) {
                assert_near(now, then, 1e-6);
            }
        }
    }
}

#[test]
fn a_workspace_of_format_1_has_the_same_models() {
    let sandbox = copy_of("0.1.0");
    let (now, then) = (
        sandbox.json("compare"),
        serde_json::from_str::<serde_json::Value>(&sandbox.read("compared.json")).unwrap(),
    );
    assert_eq!(now["models"].as_array().unwrap().len(), 9);
    for (now, then) in now["models"]
        .as_array()
        .unwrap()
        .iter()
        .zip(then.as_array().unwrap())
    {
        assert_eq!(
            ["name", "family", "centre", "parameters"].map(|key| &now[key]),
            ["name", "family", "centre", "parameters"].map(|key| &then[key])
        );
        // That release did not record its searches.
        assert_eq!(now["flattered"], now["name"] == "found");
    }
}

#[test]
fn a_board_of_format_1_comes_back_with_its_unsaved_edits() {
    let sandbox = copy_of("0.1.0");
    drop(Workbench::open(&sandbox));
    std::fs::copy(sandbox.path("board.json"), &sandbox.files(".state")[0]).unwrap();
    let mut workbench = Workbench::open(&sandbox);
    assert_contains(
        &workbench.screen(160, 48),
        &["your unsaved edits are back", "1 song out"],
    );
    workbench.press("6 home");
    assert_contains(
        &workbench.screen(160, 48),
        &["★ base arx", "#2 lags", "#3 ss"],
    );
    let entries = workbench.app.session.board.entries.len();
    assert_eq!(entries, 4);
    for place in 0..entries {
        workbench.app.session.restore(place).unwrap();
        workbench.settle();
        assert_eq!(workbench.app.session.on_board, Some(place));
    }
}

#[test]
fn a_structure_s_digest_never_changes() {
    let structure = crate::support::systems::structure(
        "family = 'lags'; taus = [1, 2.5]; nk = { fast = [0, 2] }; transform = { loud = 'log' }",
    );
    assert_eq!(digest(&structure), "834f85a0fc8c");
}

/// To change a feature, raise `features::VERSION` and store the new values under that number.
#[test]
fn features_have_the_values_stored_for_their_version() {
    let (sandbox, version) = (copy_of("features"), affectid::internals::features::VERSION);
    for (options, stored) in [("--rate 0.25", "rows"), ("--per-song", "songs")] {
        let now = sandbox.run(&format!(
            "features piece.flac piece.mid --set all {options}"
        ));
        let then = sandbox.read(&format!("{stored}-{version}.csv"));
        for name in then.lines().next().unwrap().split(',').skip(1) {
            for (now, then) in column(&now, name).into_iter().zip(column(&then, name)) {
                // Processors differ in how they round sums of single precision.
                let is_same = (now - then).abs() <= 1e-3 * then.abs() + 1e-5
                    || (now.is_nan() && then.is_nan());
                assert!(
                    is_same,
                    "{name} is {now}, and was {then} in version {version}"
                );
            }
        }
    }
}
