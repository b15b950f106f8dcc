//! What is in doubt stops the run, and the line that the error gives leads to the right values.

use crate::layouts::{folder, lines};
use crate::support::{Sandbox, assert_contains};

const MANIFEST: &str = "[songs]\nratings = 'r/{song}.csv'\n[ratings]\n";

/// The consensus, after the advised line has been added.
fn after_advice(sandbox: &Sandbox, words: &[&str]) -> String {
    let error = sandbox.error("ratings");
    assert_contains(&error, words);
    let advice = error.split_once("if so, add `").unwrap().1;
    let (line, place) = advice.split_once("` ").unwrap();
    let manifest = sandbox.read("workspace.toml");
    let section = place
        .strip_prefix("under ")
        .map(|place| place.split(' ').next().unwrap());
    let edited = section.map_or(format!("{line}\n{manifest}"), |section| {
        manifest.replace(section, &format!("{section}\n{line}"))
    });
    sandbox.write("workspace.toml", edited);
    sandbox.run("ratings --consensus")
}

#[test]
fn the_advised_line_gives_the_right_values() {
    for (table, words) in [
        (
            "jstime,valence\n0,1\n0.5,3\n1,4\n1.5,6\n",
            ["line 1", "`jstime`"],
        ),
        (
            "time,seconds,valence\n0,7,2\n1,8,5\n",
            ["line 1", "could be the time"],
        ),
        (
            "time,valence\n0,1\n500,3\n1000,5\n",
            ["line 4", "milliseconds"],
        ),
        (
            "time,valence\n14:00:07,2\n14:00:08,5\n",
            ["line 2", "time of day"],
        ),
        (
            "time,valence\n2024-05-01 14:00:07,2\n2024-05-01 14:00:08,5\n",
            ["line 2", "time of day"],
        ),
        (
            "time,valence\n0,2\n0.5,-999\n1,5\n",
            ["line 3", "`-999` in column `valence`"],
        ),
        (
            "time,valence\n0,1\n1,4\n0,3\n1,6\n",
            ["line 4", "a second time"],
        ),
        (
            "rater,time,valence\nmean,0,7\nmean,1,7\nx,0,2\nx,1,5\n",
            ["line 2", "sum up"],
        ),
        (
            "who,time,valence\n1,0,1\n2,0,3\n1,1,4\n2,1,6\n",
            ["line 1", "`rater = \"who\"`"],
        ),
        (
            "OriginalName,VideoTime,valence,SessionID\na,0,1,x\na,0,3,y\na,1000,4,x\na,1000,6,y\na,2000,0,x\na,2000,0,y\n",
            ["line 3", "passes"],
        ),
    ] {
        let sandbox = folder(&[("workspace.toml", MANIFEST), ("r/a.csv", table)]);
        assert_eq!(
            after_advice(&sandbox, &words),
            "song,time,valence\na,0,2\na,1,5\n",
            "{table}"
        );
    }
}

#[test]
fn doubts_about_one_table_of_all_songs() {
    let manifest = MANIFEST.replace("{song}", "all");
    for (table, word, rows) in [
        (
            "song,time,valence\na,0,2\na,1,5\nb,2,3\nb,3,4\n",
            "one clock",
            "a,0,2\na,1,5\nb,0,3\nb,1,4\n",
        ),
        (
            "song,valence\na,1\na,3\nb,4\nb,6\n",
            "listeners",
            "a,2\nb,5\n",
        ),
        ("song,1,2,3\na,1,2,3\nb,4,5,6\n", "raters", "a,2\nb,5\n"),
        (
            "OriginalName,VideoTime,Value\na,0,1\na,1000,1\na,2000,0\n",
            "BTrace",
            "a,0,1\na,1,2\n",
        ),
    ] {
        let sandbox = folder(&[("workspace.toml", &manifest), ("r/all.csv", table)]);
        assert_eq!(
            after_advice(&sandbox, &[word]).split_once('\n').unwrap().1,
            rows,
            "{table}"
        );
    }
}

/// Six songs by two raters, whose values on ±1 pass through `scaled`.
fn six_songs(scaled: impl Fn(usize, usize, f64) -> f64) -> Sandbox {
    let sandbox = folder(&[("workspace.toml", MANIFEST)]);
    for song in 0..6 {
        let line = |row: usize| {
            format!(
                "p{},{},{}",
                row / 8,
                row % 8,
                scaled(song, row / 8, 0.9 * ((row % 8 + song) as f64).sin())
            )
        };
        sandbox.write(
            &format!("r/s{song}.csv"),
            lines("rater,time,valence", 16, line),
        );
    }
    sandbox
}

#[test]
fn a_song_or_a_rater_on_another_scale_stops_the_run() {
    let song = six_songs(|song, _, value| if song == 3 { 100.0 * value } else { value });
    assert!(!after_advice(&song, &["s3.csv, line", "another scale"]).contains("s3,"));
    let clean = six_songs(|_, _, value| value).run("ratings --consensus");
    for scale in [|value: f64| (value + 1.0) / 2.0, |value| 5.0 + 4.0 * value] {
        let rater = six_songs(|_, rater, value| if rater == 1 { scale(value) } else { value });
        assert_eq!(after_advice(&rater, &["`p1`", "another scale"]), clean);
    }
    let stated = six_songs(|_, _, value| 2.0 * value);
    stated.write("workspace.toml", format!("{MANIFEST}scale = [-1, 1]"));
    assert_contains(
        &stated.error("ratings"),
        &["s0.csv", "outside the workspace's scale"],
    );
    // A slider may reach 99.
    six_songs(|song, _, value| if song == 0 { 99.0 } else { 50.0 + 20.0 * value }).run("ratings");
}

#[test]
fn codes_are_found_on_wide_and_on_stepped_scales() {
    for (code, steps) in [(-99.0, 50.0), (-1.0, 50.0), (-1.0, 4.0), (9.0, 2.0)] {
        let on_scale = |value: f64| (steps + 1.0 + steps * value / 0.9).round();
        let sandbox = six_songs(|song, rater, value| {
            if (song, rater) == (2, 1) {
                code
            } else {
                on_scale(value)
            }
        });
        let clean = six_songs(|_, _, value| on_scale(value)).run("ratings --consensus");
        assert_eq!(
            after_advice(&sandbox, &["s2.csv, line 10", "mean a gap"]),
            clean
        );
    }
}

#[test]
fn stray_outputs_and_unknown_axes_are_named() {
    let sandbox = six_songs(|_, _, value| value);
    sandbox.write(
        "r/s1.csv",
        "rater,time,valence,tension\np0,0,-0.5,1\np0,1,0.5,0\n",
    );
    assert!(after_advice(&sandbox, &["`tension`", "s1"]).starts_with("song,time,valence\n"));
    let darma = "Second,Joy,Energy,B\n%%%%%%,%%%%%%,%%%%%%,%%%%%%\n1,2,3,0\n2,4,5,0\n";
    let sandbox = folder(&[
        (
            "workspace.toml",
            &format!("outputs = ['valence']\n{MANIFEST}"),
        ),
        ("r/a.csv", darma),
    ]);
    assert_contains(
        &sandbox.error("ratings"),
        &["`outputs = [\"Joy\", \"Energy\"]`"],
    );
}

#[test]
fn what_has_no_remedy_gives_its_cause() {
    let sandbox = folder(&[
        ("words.csv", "start,end,arousal\n0,1,HIGH\n1,2,LOW\n"),
        ("open.csv", "time,a,note\n0,1,\"so\n1,2,\n2,3,\n"),
    ]);
    sandbox.write("latin.csv", b"time,St\xe4rke\n0,1\n");
    for (file, cause) in [
        ("words.csv", "`HIGH`"),
        ("open.csv", "left open"),
        ("latin.csv", "not UTF-8"),
    ] {
        assert_contains(
            &sandbox.error(&format!("ratings {file}")),
            &[file, "line", cause],
        );
    }
    sandbox.write(
        "long.csv",
        lines("opus,a,b,y", 20, |row| {
            format!("w{},{},{},{row}", row / 4, row / 4, row / 8)
        }),
    );
    assert_contains(
        &sandbox.error("regress long.csv --target y"),
        &["`song = \"opus\"`"],
    );
    assert_contains(
        &folder(&[("oven.dat", "1 0.5 2\n2 0.25 3\n3 1 1\n")]).run("init"),
        &["`columns = "],
    );
    for (table, cause) in [
        ("time,a,time.1,a.1\n0,1,0,1\n1,2,0.5,2\n", "`time.1`"),
        (
            "song,frame,a\nx,0,1\nx,25,3\nx,50,2\nx,75,1\n",
            "counts frames",
        ),
        (
            "song,rater,mode,time,a\nx,p,felt,0,1\nx,p,felt,1,2\nx,p,heard,0,3\nx,p,heard,1,4\n",
            "every `mode`",
        ),
    ] {
        assert_contains(
            &folder(&[("a.csv", table)]).error("ratings a.csv"),
            &[cause],
        );
    }
    let in_a_row = folder(&[("f.csv", "song,time,x\na,0,1\na,1,2\nb,2,1\nb,3,2\n")]);
    assert_contains(
        &in_a_row.error("features f.csv"),
        &["`clock = \"session\"` under [feature_tables]"],
    );
    let typo = folder(&[
        ("workspace.toml", &format!("{MANIFEST}rater = 'who'")),
        ("r/a.csv", "time,a\n0,1\n"),
    ]);
    assert_contains(&typo.error("check"), &["line 4", "unknown column `who`"]);
}
