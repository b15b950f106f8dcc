//! The manifest, pairing, the cache, the seal and saving.

use affectid::internals::store::TomlFile;
use affectid::internals::study::TEMPLATES;
use affectid::internals::workspace::{ModelSpec, Workspace, save_model};

use crate::support::sandbox::{TABLES, sine};
use crate::support::systems::{altered, plain, structure};
use crate::support::{Sandbox, assert_contains, column};

fn study(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 6, 60), more);
    sandbox
}

#[test]
fn a_mistake_in_the_manifest_gives_its_line_and_the_nearest_name() {
    let cases = [
        ("audoi = 'x'", ["line 5", "nearest is `audio`"]),
        (
            "[models.m]\nfamly = 'arx'",
            ["line 6", "nearest is `family`"],
        ),
        ("[models.m]\nfamily = 'arks'", ["line 6", "not one of arx"]),
        (
            "[models.m]\nfamily = 'oe'\nna = 1",
            ["line 7", "oe has no `na`"],
        ),
        (
            "[models.m]\ninputs = ['lound']",
            ["line 6", "nearest is `loud`"],
        ),
        (
            "[models.m]\nnb = 1\nnk = { fasst = 2 }",
            ["line 7", "nearest is `fast`"],
        ),
        ("[models.m]\nna = [[1, 2, 3]]", ["line 6", "2 rows of 2"]),
        ("[models.m]\nna = 100000000000", ["line 6", "limit"]),
        ("[models.m]\nnk = -1", ["line 6", "not negative"]),
        ("sealed = ['song00x']", ["line 5", "nearest is `song000`"]),
        ("midi = '{sonng}.mid'", ["line 5", "nearest is `song`"]),
        (
            "[features]\nfull_scale_db = 1e9",
            ["line 6", "from 20 to 140"],
        ),
    ];
    for (more, [line, cause]) in cases {
        assert_contains(&study(more).error("fit"), &["workspace.toml", line, cause]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("workspace.toml", "format = 2\nnovelty = 1");
    assert_contains(&sandbox.error("fit"), &["newer affectid"]);
}

#[test]
fn a_song_that_cannot_be_read_is_named_and_the_others_load() {
    let sandbox = study("");
    sandbox.write("features/song002.csv", "time,loud\n0,1\n1,oops\n");
    assert_contains(
        &sandbox.warnings("fit"),
        &["`song002` is left out", "song002.csv, line 3"],
    );
    assert_eq!(sandbox.json("fit")["songs"], 5);
}

#[test]
fn mismatched_lengths_and_scales_are_pointed_out() {
    let sandbox = study("");
    let ratings = |rater: &str, rows: usize, step: usize, scale: f64| {
        (0..rows)
            .map(|row| format!("{rater},{},{1},{1}\n", row * step, scale * (row % 3) as f64))
            .collect::<String>()
    };
    for (song, rows) in [
        (0, ratings("ann", 20, 1, 1.0)),
        (1, ratings("ann", 200, 1, 1.0)),
        (2, ratings("dee", 74, 1, 0.01)),
    ] {
        sandbox.write(
            &format!("ratings/song00{song}.csv"),
            format!("rater,time,valence,arousal\n{rows}"),
        );
    }
    assert_contains(
        &sandbox.warnings("fit"),
        &[
            "much shorter than the music: song000",
            "cut to it: song001",
            "different scale from the others: dee",
        ],
    );
    sandbox.write(
        "ratings/song003.csv",
        format!(
            "rater,time,valence,arousal\n{}",
            ratings("ann", 40, 1000, 1.0)
        ),
    );
    assert_contains(
        &sandbox.error("fit"),
        &["song003.csv", "milliseconds", "`time_ms`"],
    );
}

#[test]
fn sealed_songs_change_nothing_until_the_seal_is_opened() {
    let more = "sealed = ['song005']\n[groups]\nalbum = ['song004', 'song005']\n[models.m]\nna = 1\nnk = { fast = 2 }";
    let (sandbox, changed) = (study(more), Sandbox::new());
    changed.write_study(
        &altered(&plain(1, 6, 60), |index, song| {
            song.outputs
                .iter_mut()
                .flatten()
                .filter(|_| index > 3)
                .for_each(|value| *value *= -1.0)
        }),
        more,
    );
    for command in [
        "fit",
        "ratings",
        "steps",
        "search --no-save",
        "regress . --target valence --inputs loud",
    ] {
        let [mut a, mut b] = [&sandbox, &changed].map(|sandbox| sandbox.json(command));
        (a["seconds"], b["seconds"]) = Default::default();
        assert_eq!(a, b, "{command}");
    }
    assert_eq!(sandbox.json("fit")["songs"], 4);
    let opened = |sandbox: &Sandbox| {
        sandbox.json("fit --open-seal")["scores"]["sealed"]["valence"]["r2"]
            .as_f64()
            .unwrap()
    };
    assert!(opened(&sandbox) > 0.8 && opened(&changed) < 0.0);
}

#[test]
fn a_group_never_trains_on_its_own_songs() {
    let sandbox = study("groups = 'albums.csv'\n[models.m]\nna = 1");
    sandbox.write("albums.csv", "song,album\nsong000,first\nsong003,first\n");
    let simulated = || {
        sandbox
            .run("plot . fit --song song000")
            .lines()
            .filter(|line| line.contains(",simulated,"))
            .map(|line| line.split(',').nth(3).unwrap().parse::<f32>().unwrap())
            .collect::<Vec<_>>()
    };
    let (before, other) = (simulated(), sandbox.read("ratings/song001.csv"));
    sandbox.write("ratings/song003.csv", &other);
    assert!(before == simulated() && !before.is_empty());
    sandbox.write("ratings/song002.csv", &other);
    assert_ne!(before, simulated());
}

#[test]
fn comments_at_the_end_stay_with_their_table() {
    let sandbox = Sandbox::new();
    let text = format!("format = 1\n{TABLES}\n# sealed = 0.2\n");
    let opened = Workspace::open(&sandbox.write("workspace.toml", &text)).unwrap();
    save_model(&opened, "new", &ModelSpec::of(&structure("na = 2"))).unwrap();
    assert!(
        sandbox
            .read("workspace.toml")
            .starts_with(&format!("{text}\n[models.new]\n"))
    );
}

#[test]
fn saving_keeps_comments_order_and_edits_made_outside() {
    let sandbox = Sandbox::new();
    let text = format!(
        "# my study\n{TABLES}\n[models.b] # best\nna = 1 # enough\nnf = 3\nfamily = 'arx'\n\n[models.a]\nna = 3\n"
    )
    .replace("nf = 3\n", "ridge = 2\n");
    let opened = Workspace::open(&sandbox.write("workspace.toml", &text)).unwrap();
    sandbox.write(
        "workspace.toml",
        text.replace("na = 3", "na = 4 # changed outside"),
    );
    let model = ModelSpec::of(&structure(
        "na = 2; nk = { fast = [0, 3] }; transform = { loud = 'log' }",
    ));
    let saved = save_model(&opened, "b", &model).unwrap();
    assert_contains(
        &sandbox.read("workspace.toml"),
        &[
            "# my study",
            "[models.b] # best\nna = 2 # enough\nfamily = 'arx'\n",
            "na = 4 # changed outside",
            "format = 1",
        ],
    );
    assert_eq!(
        (saved.workspace.manifest.models.first(), saved.name.as_str()),
        (Some((&"b".to_owned(), &model)), "b")
    );

    let saved = save_model(&opened, "a", &model).unwrap();
    assert_eq!(
        (saved.name.as_str(), saved.workspace.manifest.models.len()),
        ("a-2", 3)
    );
    assert_contains(
        &sandbox.read("workspace.toml"),
        &["na = 4 # changed outside"],
    );
}

#[test]
fn a_read_only_workspace_is_left_as_it_was() {
    let sandbox = study("");
    let (path, before) = (
        sandbox.path("workspace.toml"),
        sandbox.read("workspace.toml"),
    );
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    assert_contains(
        &sandbox.error("scan --na 1 --nb 1 --nk 1 --save-as x"),
        &["workspace.toml", "read-only"],
    );
    assert_eq!(sandbox.read("workspace.toml"), before);
}

#[test]
fn the_cache_is_never_stale_and_heals() {
    let sandbox = Sandbox::new();
    let level = |options: &str| {
        column(
            &sandbox.run(&format!(
                "features a.wav --set dynamics,tonalness {options}"
            )),
            "dynamics",
        )[0]
        .round()
    };
    let path = sandbox.write_wav("a.wav", 8000, sine(440.0, 0.1, 8000, 1.0));
    assert_eq!(
        (level("--no-cache"), sandbox.files(".home").len()),
        (74.0, 0)
    );
    assert_eq!(
        (
            level(""),
            level("--full-scale-db 84"),
            sandbox.files(".home").len()
        ),
        (74.0, 64.0, 2)
    );
    for entry in sandbox.files(".home") {
        let mut bytes = std::fs::read(&entry).unwrap();
        bytes.iter_mut().skip(60).for_each(|byte| *byte ^= 1);
        std::fs::write(entry, bytes).unwrap();
    }
    assert_eq!(level(""), 74.0);
    assert_eq!(
        sandbox.run("features a.wav --set audio"),
        sandbox.run("features a.wav --set audio --no-cache")
    );

    let modified = path.metadata().unwrap().modified().unwrap();
    sandbox.write_wav("a.wav", 8000, sine(440.0, 1.0, 8000, 1.0));
    std::fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(level(""), 94.0);
}

#[test]
fn init_pairs_files_by_name_and_lists_the_rest() {
    let table = "time,valence\n0,1\n1,2\n";
    let cases: [(&[&str], &[&str]); 4] = [
        (
            &[
                "Audio/One.WAV",
                "Audio/two.flac",
                "Audio/3.mp3",
                "r/one.csv",
                "r/TWO.txt",
                "r/four.csv",
                "mid/one.mid",
            ],
            &[
                "Audio/{song}.*",
                "mid/{song}.mid",
                "r/{song}.*",
                "2 of 4",
                "not used: four",
                "predicted: 3",
            ],
        ),
        (
            &[
                "one.wav",
                "two.wav",
                "one_p1.csv",
                "one_p2.csv",
                "two_p1.csv",
                "one.beats",
            ],
            &["{song}_{rater}.csv", "{song}.beats", "2 of 2"],
        ),
        (
            &[
                "a/one.wav",
                "a/two.wav",
                "r/ann/one.csv",
                "r/bo/one.csv",
                "r/bo/two.csv",
                "notes/x.csv",
            ],
            &["r/{rater}/{song}.csv", "no pattern matches: notes/x.csv"],
        ),
        (
            &[
                "ratings/one.csv",
                "ratings/two.csv",
                "features/one.csv",
                "features/two.csv",
            ],
            &["features/{song}.csv", "ratings/{song}.csv", "2 of 2"],
        ),
    ];
    for (files, expected) in cases {
        let sandbox = Sandbox::new();
        files.iter().for_each(|file| {
            _ = sandbox.write(
                file,
                if file.starts_with("features") {
                    table.replace("valence", "pitch")
                } else {
                    table.to_owned()
                },
            )
        });
        assert_contains(&sandbox.run("init ."), expected);
        assert_contains(&sandbox.error("init ."), &["already exists"]);
    }
}

#[test]
fn the_templates_are_valid_and_say_where_their_data_come_from() {
    for (name, text) in TEMPLATES {
        Workspace::from_file(TomlFile {
            path: name.into(),
            text: text.to_owned(),
        })
        .unwrap();
        assert_contains(text, &["https://"]);
    }
}
