//! Killing the program, or running it twice at once, never leaves a file that fails to load.

use std::process::Stdio;
use std::time::{Duration, Instant};

use affectid::internals::saved::SavedModel;
use affectid::internals::workspace::Workspace;

use crate::support::Sandbox;
use crate::support::sandbox::sine;
use crate::support::systems::plain;

fn quietly(sandbox: &Sandbox, line: &str) -> std::process::Child {
    sandbox
        .command(line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn two_hundred_kills_leave_every_file_whole() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 3, 40), "[models.m]\nna = 1");
    sandbox.write_wav("a.wav", 44_100, sine(440.0, 0.1, 44_100, 0.5));
    let commands = [
        "scan --na 1 --nb 1 --nk 1 --save-as scanned",
        "fit --save model.json",
        "features a.wav --set loudness,rms",
    ];
    let expected = sandbox.run(commands[2]);
    // Kills are spread over how long each command really takes here.
    let spans: [Duration; 3] = commands.map(|command| {
        let started = Instant::now();
        sandbox.run(&format!("{command} --no-cache"));
        started.elapsed()
    });
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(8), 0);
    for kind in (0..3).cycle() {
        if kind == 2 {
            std::fs::remove_dir_all(sandbox.path(".home")).unwrap();
        }
        let mut child = quietly(&sandbox, commands[kind]);
        std::thread::sleep(spans[kind].mul_f64(rng.f64()));
        child.kill().unwrap();
        kills += usize::from(!child.wait().unwrap().success());
        assert_eq!(
            Workspace::open(&sandbox.path(""))
                .unwrap()
                .manifest
                .models
                .len(),
            2
        );
        SavedModel::read(&sandbox.path("model.json")).unwrap();
        assert!(kind != 2 || sandbox.run(commands[2]) == expected);
        if kills == 200 {
            break;
        }
    }
}

#[test]
fn processes_can_share_a_cache_and_a_workspace() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 3, 40), "");
    sandbox.write_wav("a.wav", 44_100, sine(440.0, 0.1, 44_100, 2.0));
    let lines = (0..6).flat_map(|n| {
        [
            format!("features a.wav --set {}", ["thesis", "perceptual"][n % 2]),
            format!("scan --na 1 --nb 1 --nk 1 --save-as m{n}"),
        ]
    });
    let children: Vec<_> = lines.map(|line| quietly(&sandbox, &line)).collect();
    children
        .into_iter()
        .for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert_eq!(
        sandbox.run("features a.wav --set audio"),
        sandbox.run("features a.wav --set audio --no-cache")
    );
    assert_eq!(
        Workspace::open(&sandbox.path(""))
            .unwrap()
            .manifest
            .models
            .len(),
        6
    );
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 3, 40), "");
    sandbox.write("model.json", "the old one");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" fit --save model.json";
    let output = std::process::Command::new("sh")
        .args(["-c", script, crate::support::sandbox::BINARY])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    crate::support::assert_contains(
        &String::from_utf8_lossy(&output.stderr),
        &["model.json", "nothing was changed"],
    );
    assert_eq!(
        (output.status.code(), sandbox.read("model.json").as_str()),
        (Some(1), "the old one")
    );
}
