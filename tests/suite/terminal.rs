//! The real binary in a pseudo-terminal.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::pty::Pty;
use crate::support::sandbox::sine;
use crate::support::systems::plain;
use crate::support::{Sandbox, assert_contains, assert_near, column};

fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &plain(1, 6, 60),
        "[models.mine]\nna = 1\n[models.without]\nna = 1\ninputs = ['fast', 'idle']",
    );
    sandbox
}

fn settled(mut pty: Pty) -> Pty {
    ["to held-out R²", "fitted in"]
        .into_iter()
        .for_each(|text| pty.wait_for(text));
    pty
}

/// The held-out valence of a model, as the screen writes it.
fn score(sandbox: &Sandbox, model: &str) -> String {
    let r2 = sandbox.json(&format!("fit --model {model}"))["scores"]["held_out"]["valence"]["r2"]
        .as_f64()
        .unwrap();
    format!("valence {:>6}", format!("{r2:.3}").replace("0.", "."))
}

#[test]
fn a_toggle_gives_a_new_score_and_quitting_restores_the_terminal() {
    let sandbox = study();
    let mut pty = Pty::start(&sandbox, "");
    pty.wait_for(&score(&sandbox, "mine"));
    assert!(!pty.is_restored());
    pty.send(" ");
    pty.wait_for(&score(&sandbox, "without"));
    pty.send("q");
    assert!(pty.wait_for_exit() == 0 && pty.is_restored());
}

#[test]
fn the_terminal_is_asked_to_mark_pasted_text() {
    let sandbox = study();
    let before = sandbox.read("workspace.toml");
    let mut pty = settled(Pty::start(&sandbox, ""));
    assert!(pty.marks_pastes());
    pty.send("\x1b[200~ sq\x1b[201~");
    pty.wait_for("pasted text is ignored");
    pty.send("q");
    assert!(
        pty.wait_for_exit() == 0 && !pty.marks_pastes() && sandbox.read("workspace.toml") == before
    );
}

#[test]
fn with_no_workspace_the_demo_opens_and_says_that_it_is_synthetic() {
    let sandbox = Sandbox::new();
    let mut pty = Pty::start(&sandbox, "");
    ["demo (synthetic) · 6 songs", "fitted in"]
        .into_iter()
        .for_each(|text| pty.wait_for(text));
}

#[test]
fn a_folder_without_a_workspace_is_offered_one() {
    let sandbox = study();
    std::fs::remove_file(sandbox.path("workspace.toml")).unwrap();
    let mut pty = Pty::start(&sandbox, ".");
    pty.wait_for("[Y/n]");
    pty.send("\n");
    pty.wait_for("fitted in");
}

#[test]
fn an_idle_screen_writes_nothing_and_uses_no_processor() {
    let sandbox = study();
    let mut pty = settled(Pty::start(&sandbox, ""));
    pty.wait_until(|pty| {
        let before = pty.bytes_read;
        pty.watch(Duration::from_millis(700));
        pty.bytes_read == before
    });
    // A thread that wakes is switched in, and Linux counts that.
    let wakings = |pid: u32| {
        let threads = std::fs::read_dir(format!("/proc/{pid}/task"))
            .into_iter()
            .flatten()
            .flatten();
        let statuses: String = threads
            .filter_map(|thread| std::fs::read_to_string(thread.path().join("status")).ok())
            .collect();
        statuses
            .lines()
            .filter(|line| line.contains("ctxt_switches"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    pty.wait_until(|pty| {
        let before = (pty.bytes_read, wakings(pty.pid()));
        pty.watch(Duration::from_millis(1500));
        assert_eq!(pty.bytes_read, before.0);
        wakings(pty.pid()) == before.1
    });
}

#[test]
fn a_held_key_builds_no_backlog() {
    let sandbox = study();
    let mut pty = settled(Pty::start(&sandbox, ""));
    let one_screen = pty.bytes_read;
    pty.send(&format!("{}q", " ".repeat(1001)));
    assert_eq!(pty.wait_for_exit(), 0);
    assert!(pty.bytes_read < 50 * one_screen, "{} bytes", pty.bytes_read);
    Pty::start(&sandbox, "").wait_for(&score(&sandbox, "without"));
}

#[test]
fn any_resize_is_survived() {
    let sandbox = study();
    let mut pty = settled(Pty::start(&sandbox, ""));
    pty.resize(20, 5);
    pty.wait_for("too small");
    for (columns, rows) in [(0, 0), (1, 1), (160, 48)] {
        pty.resize(columns, rows);
        pty.watch(Duration::from_millis(100));
    }
    pty.wait_for("2 explain");
}

#[test]
fn signals_restore_the_terminal_and_suspending_can_be_resumed() {
    let sandbox = study();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut pty = settled(Pty::start(&sandbox, ""));
        pty.send("\x1a");
        pty.wait_until(|pty| pty.is_restored());
        pty.wait_until(|pty| {
            pty.signal(Signal::CONT);
            pty.watch(Duration::from_millis(200));
            pty.screen().contains("Scores")
        });
        pty.signal(signal);
        pty.wait_for_exit();
        assert!(pty.is_restored());
    }
}

#[test]
fn unsaved_work_survives_a_hang_up_and_a_crash() {
    for ending in ["hang-up", "hang-up ignored", "crash"] {
        let sandbox = study();
        let mut pty = settled(Pty::shell(
            &sandbox,
            if ending == "hang-up ignored" {
                "trap '' HUP; exec \"$0\""
            } else {
                "exec \"$0\""
            },
        ));
        pty.send(" ");
        pty.wait_for(&score(&sandbox, "without"));
        if ending == "crash" {
            let is_kept = |path: &std::path::PathBuf| {
                path.extension().is_some()
                    && std::fs::read_to_string(path)
                        .unwrap()
                        .contains("\"unsaved\":{")
            };
            pty.wait_until(|_| sandbox.files(".home").iter().any(is_kept));
            pty.signal(Signal::KILL);
        } else {
            pty.hang_up();
        }
        pty.wait_for_exit();
        let mut pty = Pty::start(&sandbox, "");
        ["unsaved edits are back", &score(&sandbox, "without")]
            .into_iter()
            .for_each(|text| pty.wait_for(text));
    }
}

#[test]
fn no_color_is_honoured() {
    let sandbox = study();
    let pty = settled(Pty::shell(&sandbox, "NO_COLOR=1 exec \"$0\""));
    let cells = || {
        (0..36)
            .flat_map(|row| (0..120).map(move |column| (row, column)))
            .filter_map(|(row, column)| pty.emulator.screen().cell(row, column))
    };
    assert!(
        cells().all(|cell| cell.fgcolor() == vt100::Color::Default
            && cell.bgcolor() == vt100::Color::Default)
            && cells().any(vt100::Cell::inverse)
    );
}

fn songs_to_rate(seconds: f32, pattern: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    ["a", "b"].into_iter().for_each(|song| {
        _ = sandbox.write_wav(
            &format!("{song}.wav"),
            8000,
            sine(440.0, 0.1, 8000, seconds),
        )
    });
    sandbox.write(
        "workspace.toml",
        format!("[songs]\naudio = '{{song}}.wav'\nratings = '{pattern}'"),
    );
    sandbox
}

#[test]
fn a_rated_curve_is_read_back_within_one_row() {
    let sandbox = songs_to_rate(8.0, "ratings/{song}/{rater}.csv");
    let mut pty = Pty::start(&sandbox, "rate --rater p1 --mute");
    pty.wait_for("tutorial 1 of 3");
    pty.send("   ");
    pty.wait_for("song 1 of 2");
    // The pointer goes to the top right corner, and later by five keys to half way down.
    pty.send(" ");
    pty.wait_for("0:02 /");
    pty.send("\x1b[<35;120;1M");
    pty.wait_for("0:04 /");
    pty.send(" ");
    pty.wait_for("Paused");
    pty.watch(Duration::from_millis(1500));
    pty.send(" ");
    pty.wait_for("0:05 /");
    pty.send(&"\x1b[B".repeat(15));
    pty.wait_for("song 2 of 2");
    pty.send("q");
    assert!(pty.wait_for_exit() == 0 && pty.is_restored());
    let csv = sandbox.run("ratings --consensus");
    let (valence, arousal) = (column(&csv, "valence"), column(&csv, "arousal"));
    assert_eq!(valence.len(), 8);
    for (row, expected) in [
        (0, [0.0, 0.0]),
        (1, [0.0, 0.0]),
        (3, [1.0, 1.0]),
        (4, [1.0, 1.0]),
        (6, [1.0, -0.5]),
        (7, [1.0, -0.5]),
    ] {
        [valence[row], arousal[row]]
            .into_iter()
            .zip(expected)
            .for_each(|(value, expected)| assert_near(value, expected, 1e-9));
    }
    Pty::start(&sandbox, "rate --rater p1 --mute --no-tutorial").wait_for("song 2 of 2");
}

#[test]
fn a_kill_in_mid_song_leaves_a_readable_file_that_is_not_taken_for_a_whole_one() {
    let sandbox = songs_to_rate(60.0, "ratings/{song}/{rater}.csv");
    let mut pty = Pty::start(&sandbox, "rate --rater p1 --mute --no-tutorial");
    pty.wait_for("song 1 of 2");
    pty.send("\x1b[C ");
    pty.wait_for("0:02 /");
    drop(pty);
    let partial = std::fs::read_to_string(&sandbox.files("ratings")[0]).unwrap();
    assert!(
        column(&partial, "time").last().unwrap() >= &1.9
            && column(&partial, "valence")
                .iter()
                .all(|&value| value == 0.1)
    );
    assert_contains(&sandbox.error("ratings"), &["no file matches"]);
    assert_contains(
        &sandbox.read("listening-order.csv"),
        &["rater,song,position\np1,", ",1\n"],
    );
    Pty::start(&sandbox, "rate --rater p1 --mute --no-tutorial").wait_for("song 1 of 2");
}

#[test]
fn raters_can_share_a_file_and_nothing_is_overwritten() {
    let sandbox = songs_to_rate(0.3, "all.csv");
    for rater in ["p1", "p2"] {
        let before = std::fs::read_to_string(sandbox.path("all.csv")).unwrap_or_default();
        let mut pty = Pty::start(
            &sandbox,
            &format!("rate --rater {rater} --mute --no-tutorial --axes tension"),
        );
        for (waited, keys) in [
            ("song 1 of 2", " "),
            ("song 2 of 2", " "),
            ("last song", "q"),
        ] {
            pty.wait_for(waited);
            pty.send(keys);
        }
        assert!(pty.wait_for_exit() == 0 && sandbox.read("all.csv").starts_with(&before));
    }
    assert_eq!(sandbox.json("ratings")["outputs"]["tension"]["raters"], 2);
    Pty::start(&sandbox, "rate --rater P1 --mute").wait_for("already rated every song");
}

#[test]
fn over_ssh_sound_is_declined_and_the_rest_works() {
    let sandbox = songs_to_rate(1.0, "ratings/{song}.csv");
    Pty::shell(&sandbox, "SSH_CONNECTION=x exec \"$0\" rate --rater p1").wait_for("--mute");
    let mut pty = Pty::shell(&sandbox, "SSH_CONNECTION=x exec \"$0\"");
    pty.wait_for("2 songs");
    pty.send("p");
    pty.wait_for("no sound over SSH");
    pty.send("q");
    assert_eq!(pty.wait_for_exit(), 0);
}
