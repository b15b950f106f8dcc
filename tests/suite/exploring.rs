//! Keys, through the session, to results.

use affectid::internals::cancel::Cancel;
use affectid::internals::model::{Edit, Family};
use affectid::internals::validate::evaluate;
use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use crate::support::systems::{folded, plain};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains};

fn open(more: &str) -> (Sandbox, Workbench) {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 6, 60), more);
    let workbench = Workbench::open(&sandbox);
    (sandbox, workbench)
}

const MODEL: &str = "[models.mine] # a comment\nna = 1\ninputs = ['loud', 'fast']\n";

#[test]
fn each_hint_equals_the_score_that_its_edit_gives() {
    for model in [
        MODEL,
        "[models.mine]\nfamily = 'lags'\ninputs = ['loud', 'fast']\ntaus = [1, 3]",
        "[models.mine]\nfamily = 'oe'\ninputs = ['loud', 'fast']",
    ] {
        let (_sandbox, mut workbench) = open(model);
        let (hints, total) = (
            workbench.app.session.hints.scores.clone(),
            workbench.app.session.hints.total,
        );
        assert!(
            hints.len() == total && total > 25,
            "{} of {total}",
            hints.len()
        );
        for (edit, hinted) in hints {
            workbench.app.session.edit(edit);
            workbench.settle();
            assert_eq!(workbench.r2(), hinted, "{edit:?}");
            workbench.press_quickly("u");
        }
    }
}

#[test]
fn hints_beyond_the_budget_wait_for_the_cursor() {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &plain(1, 10, 1500),
        "[models.mine]\nfamily = 'schubert'\nnb = 12",
    );
    let mut workbench = Workbench::open(&sandbox);
    let hints = &workbench.app.session.hints;
    let toggle = |input| Edit::Toggle {
        input,
        output: None,
    };
    assert!(hints.is_partial && hints.scores.contains_key(&toggle(0)));
    let before = hints.scores.len();
    workbench.app.session.look_at(3);
    workbench.settle();
    assert!(workbench.app.session.hints.scores.len() > before);
}

#[test]
fn escape_cancels_a_regression() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press("7");
    workbench.press_quickly("f esc");
    assert!(!workbench.app.session.regressor.job.is_running());
    assert_contains(
        &workbench.screen(120, 36),
        &["the regression was cancelled"],
    );
}

#[test]
fn one_key_takes_the_best_hint() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press("a");
    assert_eq!(
        workbench.app.session.draft.model.structure.inputs[1].links[1]
            .lags()
            .last(),
        Some(2)
    );
}

#[test]
fn the_newest_edit_wins() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press_quickly("f f f f f f f j ] + + - l space t c");
    assert_contains(&workbench.screen(120, 36), &["STALE"]);
    workbench.settle();
    let session = &workbench.app.session;
    let fresh = evaluate(
        &folded(&session.study.dataset().unwrap()),
        &session.draft.model.structure,
        &Cancel::default(),
    )
    .unwrap();
    assert_eq!(
        (workbench.r2(), session.board.entries.len()),
        (fresh.held_out_r2(), 2)
    );
}

#[test]
fn edits_are_undone_redone_and_saved() {
    let (sandbox, mut workbench) = open(MODEL);
    let before = workbench.r2();
    workbench.press("j l l ] t t t t");
    let after = workbench.r2();
    workbench.press("u u u u u");
    assert!(workbench.r2() == before && after[1] > before[1]);
    workbench.press("U s");
    assert_contains(
        &sandbox.read("workspace.toml"),
        &["# a comment", "nk = { default = 1, fast = [1, 2] }"],
    );
    assert_eq!(
        sandbox.json("fit")["scores"]["held_out"]["arousal"]["r2"].as_f64(),
        after[1]
    );
}

#[test]
fn the_board_and_unsaved_edits_come_back() {
    let (sandbox, mut workbench) = open(MODEL);
    workbench.press("P r b a s e enter space x");
    let (draft, board) = (
        workbench.app.session.draft.clone(),
        workbench.app.session.board.clone(),
    );
    drop(workbench);
    let mut workbench = Workbench::open(&sandbox);
    assert_eq!(
        (&workbench.app.session.draft, &workbench.app.session.board),
        (&draft, &board)
    );
    workbench.press("6 home");
    assert_contains(
        &workbench.screen(160, 48),
        &["★ base", "1 song out", "mine*"],
    );
    workbench.press("enter");
    assert!(!workbench.app.session.is_modified());

    workbench.press("1 space");
    drop(workbench);
    sandbox.write(
        "workspace.toml",
        sandbox.read("workspace.toml").replace("na = 1", "na = 3"),
    );
    let mut workbench = Workbench::open(&sandbox);
    assert_eq!(
        workbench.app.session.draft.model.structure.keys()["na"],
        3.into()
    );
    assert_contains(
        &workbench.screen(160, 48),
        &["unsaved edits to `mine` are on the board"],
    );
}

#[test]
fn two_structures_are_compared_with_a_paired_interval() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press("j ] 6 end v");
    assert_contains(
        &workbench.screen(200, 48),
        &[
            "Against #1",
            "a gain beyond chance",
            "within chance",
            "fast 1 s later",
        ],
    );
}

#[test]
fn songs_and_raters_can_be_left_out_and_one_listener_modelled() {
    let (sandbox, mut workbench) = open(MODEL);
    workbench.press("x");
    assert_eq!(
        workbench
            .app
            .session
            .evaluation()
            .unwrap()
            .folded
            .data
            .songs
            .len(),
        5
    );
    workbench.press("x 3 x j x");
    let only_cy = sandbox.json("fit --rater cy")["scores"]["held_out"]["valence"]["r2"].as_f64();
    assert_eq!(workbench.r2()[0], only_cy);
    workbench.press("u u j L");
    assert_eq!(workbench.r2()[0], only_cy);
}

#[test]
fn delays_scan_points_and_search_results_can_be_adopted() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press("d");
    assert_eq!(
        workbench.app.session.draft.model.structure.inputs[1].links[1].nk,
        2
    );
    workbench.press("C home l l l enter");
    assert_eq!(
        workbench.app.session.draft.model.structure.inputs[0].links[0].nk,
        3
    );
    workbench.press_quickly("G esc");
    assert!(!workbench.app.session.analyses.search.job.is_running());
    workbench.press("G");
    assert!(workbench.r2().iter().all(|r2| r2.unwrap() > 0.8));
    assert_contains(&workbench.screen(160, 48), &["nested search", "found"]);
}

#[test]
fn the_worst_moment_is_found() {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &crate::support::systems::altered(&plain(1, 6, 60), |index, song| {
            song.outputs[0][42] += 25.0 * f64::from(index == 4)
        }),
        "",
    );
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("w");
    assert_contains(
        &workbench.screen(120, 36),
        &["song004 at 0:42", "Fit · song004"],
    );
}

#[test]
fn the_palette_the_filter_and_the_mouse_work() {
    let (_sandbox, mut workbench) = open(MODEL);
    workbench.press(": n e x t space f a m enter");
    assert_eq!(
        workbench.app.session.draft.model.structure.family(),
        Family::Lags
    );
    workbench.press("/ i d enter space esc");
    assert_eq!(
        workbench.app.session.draft.model.structure.input_names(),
        ["loud", "fast", "idle"]
    );
    let row = workbench
        .screen(120, 36)
        .lines()
        .position(|line| line.contains("■ fast"))
        .unwrap() as u16;
    let click = Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: 6,
        row,
        modifiers: KeyModifiers::NONE,
    });
    (0..2).for_each(|_| _ = workbench.app.input(&click));
    assert_eq!(
        workbench.app.session.draft.model.structure.input_names(),
        ["loud", "idle"]
    );
}

#[test]
fn the_seal_hides_its_songs_until_it_is_opened() {
    let (_sandbox, mut workbench) = open(&format!("sealed = ['song005']\n{MODEL}"));
    assert!(!workbench.screen(160, 48).contains("song005"));
    workbench.press(": o p e n space s e a l enter o p e n enter");
    assert_contains(
        &workbench.screen(160, 48),
        &["The seal is open: 1 sealed song"],
    );
}
