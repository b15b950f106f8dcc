//! The layouts and containers that the field saves, each against values that follow by hand.

use std::io::Write;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::support::sandbox::sine;
use crate::support::{Sandbox, assert_contains, column};

pub fn folder(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, contents) in files {
        sandbox.write(name, contents);
    }
    sandbox
}

fn consensus(table: &str) -> String {
    folder(&[("a.csv", table)]).run("ratings a.csv --consensus")
}

/// A header, and a line for each of `0..count`.
pub fn lines(header: &str, count: usize, line: impl FnMut(usize) -> String) -> String {
    [header.to_owned()]
        .into_iter()
        .chain((0..count).map(line))
        .collect::<Vec<_>>()
        .join("\n")
        + "\n"
}

#[test]
fn times_come_in_many_forms() {
    for table in [
        "song,0,0.5,1,1.5\na,1,3,4,6\n",
        "Stück,0,0.5,1,1.5\na,1,3,4,6\nb,,,,\n",
        "Time,Song_time,a\n09:00:00,0,1\n09:00:00,0.5,3\n09:00:01,1,4\n09:00:01,1.5,6\n",
        "time,a\n1970-01-01 00:00:00.000,2\n1970-01-01T00:00:01Z,5\n",
        "song,time,a\na,0,2\nA,1,5\n",
        "time,a\n0 days,2\n0 days 00:00:01,5\n",
        "start,end,a\n0,0.5,1\n0.5,1,3\n1,2,5\n",
        "onset,duration,a\n1,1,5\n0,1,2\n",
        "onset,duration,a\n0,0,2\n1,n/a,5\n",
        "time,a,a_sd,age,trial\n0,1,9,30,4\n0.5,3,8,30,4\n1,5,7,30,4\n",
    ] {
        assert_eq!(consensus(table), "song,time,a\na,0,2\na,1,5\n", "{table}");
    }
    assert_eq!(
        consensus("start,end,a\n0,1,2\n2,3,5\n"),
        "song,time,a\na,0,2\na,1,\na,2,5\n"
    );
}

#[test]
fn numbered_columns_are_raters() {
    assert_eq!(
        consensus("time,rating1,rating2,rating3\n0,1,2,9\n1,4,5,6\n"),
        "song,time,rating\na,0,2\na,1,5\n"
    );
    let both = "time,valence_p1,arousal_p1,valence_p2,arousal_p2\n0,1,5,3,7\n1,2,6,4,8\n";
    assert_eq!(
        consensus(both),
        "song,time,valence,arousal\na,0,2,6\na,1,3,7\n"
    );
    assert_contains(
        &consensus("time,valence_felt,valence_heard\n0,1,2\n1,2,1\n"),
        &["valence_felt,valence_heard"],
    );
}

#[test]
fn a_survey_has_its_songs_in_its_headers() {
    let table =
        "ResponseId,Duration (in seconds),calm_valence,storm_valence\nR_1,80,1,4\nR_2,95,3,6\n";
    assert_eq!(consensus(table), "song,valence\ncalm,2\nstorm,5\n");
}

#[test]
fn rows_without_times_are_listeners_if_they_are_unrelated() {
    let mut rng = fastrand::Rng::with_seed(1);
    let votes = lines("title,pace,awe,joy", 60, |row| {
        format!("s{},{},{},{}", row / 6, row / 6, rng.u8(1..6), rng.u8(1..6))
    });
    let sandbox = folder(&[("votes.csv", &votes)]);
    assert_eq!(
        sandbox.json("check votes.csv")["songs"][0]["raters"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
    // Each song counts once, and the other rating is no input.
    let both = sandbox.json("regress votes.csv --target awe,joy");
    assert_eq!(
        [&both["targets"][0]["songs"], &both["targets"][1]["songs"]],
        [10, 10]
    );
    let terms = &sandbox.json("regress votes.csv --target awe")["terms"];
    assert!(terms.as_array().unwrap().len() == 1 && terms[0]["name"] == "pace");
    let ramps = lines("song,awe", 60, |row| {
        format!("s{},{}", row / 30, (row as f64 / 5.0).sin())
    });
    assert_eq!(column(&consensus(&ramps), "time").len(), 60);
}

#[test]
fn regress_reads_only_the_columns_that_it_is_given() {
    let table = lines("clip,players,pace,energy", 12, |row| {
        format!(
            "c{row},{},{row},{}",
            if row == 5 { "several" } else { "2" },
            2 * row
        )
    });
    let report =
        folder(&[("clips.csv", &table)]).json("regress clips.csv --target energy --inputs pace");
    assert!(report["r2"].as_f64().unwrap() > 0.999_999);
}

#[test]
fn psychopy_s_lists_are_unfolded() {
    let table = "mouse.x,mouse.time,trials.thisN,piece,participant,frameRate\n,,,,p,60\n\
                 \"[1, 3, 5]\",\"[0.0, 0.5, 1.0]\",0,a,p,60\n\"[4, 6]\",\"[0.0, 1.0]\",1,b,p,60\n";
    assert_eq!(
        consensus(table),
        "song,time,mouse.x\na,0,2\na,1,5\nb,0,4\nb,1,6\n"
    );
}

#[test]
fn pmemo_s_and_pagan_s_habits_are_known() {
    let pmemo = "musicId,frameTime,Arousal(mean)\n1,15.5,1\n1,16,3\n1,16.5,5\n1,17,5\n";
    assert!(consensus(pmemo).ends_with("1,14,\n1,15,2\n1,16,5\n"));
    let pagan =
        "OriginalName,Participant,VideoTime,Value\ncalm - 20.015,p,0,4\ncalm - 20.015,p,1000,0\n";
    assert_eq!(consensus(pagan), "song,time,value\ncalm,0,4\n");
}

#[test]
fn bids_takes_its_names_and_clock_from_the_sidecar() {
    let sandbox = folder(&[(
        "task-a_stim.json",
        r#"{"SamplingFrequency": 2, "StartTime": -0.5, "Columns": ["calm"]}"#,
    )]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"9\n1\n3\n5\n").unwrap();
    sandbox.write("sub-01/sub-01_task-a_stim.tsv.gz", packed.finish().unwrap());
    assert_eq!(
        sandbox.run("ratings sub-01/sub-01_task-a_stim.tsv.gz --consensus"),
        "song,time,calm\na,0,2\na,1,5\n"
    );
    for unpacked in ["9\n1\n3\n5\n", "calm\n9\n1\n3\n5\n"] {
        sandbox.write("sub-02_task-a_stim.tsv", unpacked);
        assert_eq!(
            sandbox.run("ratings sub-02_task-a_stim.tsv --consensus"),
            "song,time,calm\na,0,2\na,1,5\n"
        );
    }
}

#[test]
fn a_table_of_ids_may_name_feature_files() {
    let sandbox = folder(&[
        (
            "workspace.toml",
            "[songs]\nfeatures = \"f/{song}.csv\"\nids = \"ids.csv\"\n",
        ),
        ("ids.csv", "file,id\n1.csv,2\n2.csv,1\n33.csv,3\n"),
        ("f/1.csv", "time,x\n0,10\n"),
        ("f/2.csv", "time,x\n0,20\n"),
    ]);
    assert_eq!(sandbox.run("features ."), "song,time,x\n1,0,20\n2,0,10\n");
    assert_contains(
        &sandbox.warnings("features ."),
        &["ids.csv names files that were not found, for: 3"],
    );
}

#[test]
fn every_visible_sheet_is_read() {
    let mut book = Workbook::new();
    let day = (
        ExcelDateTime::from_ymd(2024, 5, 1).unwrap(),
        Format::new().set_num_format("yyyy-mm-dd"),
    );
    for (name, value) in [("ann", 1.0), ("old", 90.0), ("bob", 3.0)] {
        let sheet = book
            .add_worksheet()
            .set_name(name)
            .unwrap()
            .set_hidden(name == "old");
        sheet
            .write_row(0, 0, ["time", "valence", "date"])
            .unwrap()
            .write_row_matrix(1, 0, [[0.0, value], [1.0, value + 3.0]])
            .unwrap();
        sheet
            .write_datetime_with_format(1, 2, &day.0, &day.1)
            .unwrap();
    }
    let sandbox = folder(&[("workspace.toml", "[songs]\nratings = '{song}.xlsm'")]);
    sandbox.write("a.xlsm", book.save_to_buffer().unwrap());
    assert_eq!(
        sandbox.run("ratings --consensus"),
        "song,time,valence\na,0,2\na,1,5\n"
    );
    assert_contains(
        &sandbox.run("check"),
        &["hidden sheet `old`", "attribute  date"],
    );
}

#[test]
fn features_come_as_arff_with_units_and_as_functionals() {
    let arff = "% made up\n@relation f\n@attribute name string\n@attribute frameTime numeric\n@attribute 'rms e' numeric\n\
                @attribute class numeric\n@data\n'a, b',0,1,?\n'a, b',0.5,3,?\n";
    assert_contains(
        &folder(&[("a.csv", arff)]).run("features a.csv"),
        &["rms e", "a,0,2"],
    );
    assert_eq!(
        folder(&[("a.csv", "time,level\n0,-3.5 dB\n")]).run("features a.csv"),
        "song,time,level\na,0,-3.5\n"
    );
    for table in [
        "name;frameTime;f\n'a';0;1\n'b';0;2\n",
        "file,start,end,f\nx/a.wav,0 days,0 days 00:00:09,1\nx/b.wav,0 days,0 days 00:00:09,2\n",
    ] {
        assert_eq!(
            folder(&[("all.csv", table)]).run("features all.csv --per-song"),
            "song,f\na,1\nb,2\n"
        );
    }
}

#[test]
fn numpy_arrays_are_read_in_either_order() {
    for (order, shape, keys, values) in [
        ("False", "4, 2", "", [1, 10, 3, 30, 5, 50, 7, 70]),
        ("True", "4, 2", "", [1, 3, 5, 7, 10, 30, 50, 70]),
        (
            "False",
            "2, 4",
            "transposed = true",
            [1, 3, 5, 7, 10, 30, 50, 70],
        ),
    ] {
        let header = format!(
            "{:117}\n",
            format!("{{'descr': '<f4', 'fortran_order': {order}, 'shape': ({shape}), }}")
        );
        let data = values
            .map(|value: u8| f32::from(value).to_le_bytes())
            .concat();
        let manifest = format!("[songs]\nfeatures = '{{song}}.npy'\n[feature_tables]\n{keys}\n");
        let sandbox = folder(&[("workspace.toml", &manifest)]);
        sandbox.write(
            "a.npy",
            [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), &data].concat(),
        );
        assert_contains(&sandbox.error("features ."), &["a.npy", "`rate = "]);
        sandbox.write("workspace.toml", manifest + "rate = 2");
        assert_eq!(
            sandbox.run("features ."),
            "song,time,x1,x2\na,0,2,20\na,1,6,60\n"
        );
    }
}

#[test]
fn a_long_gap_in_a_feature_stays_a_gap() {
    let table = lines("time,x,empty", 30, |row| {
        format!("{row},{},", if (5..20).contains(&row) { "" } else { "1" })
    });
    let manifest = "[songs]\nfeatures = 'f/{song}.csv'\nratings = 'r/{song}.csv'";
    let ratings = lines("time,valence", 30, |row| format!("{row},{}", row % 4));
    let sandbox = folder(&[
        ("workspace.toml", manifest),
        ("f/a.csv", &table),
        ("r/a.csv", &ratings),
    ]);
    assert_eq!(
        column(&sandbox.run("features ."), "x")
            .iter()
            .filter(|value| value.is_nan())
            .count(),
        15
    );
    assert_contains(
        &sandbox.run("check"),
        &["gap of over 10 s in x", "no values of empty"],
    );
    sandbox.write(
        "f/a.csv",
        table.replace(",1,", ",2,").replace("3,2,", "3,1,"),
    );
    assert_eq!(sandbox.json("fit")["samples"], 15);
}

#[test]
fn init_passes_over_deviations_and_writes_the_roles() {
    let wide = |cells: &str| format!("song_id,sample_0ms,sample_1000ms\n7,{cells}\n");
    let sandbox = folder(&[
        ("valence_average.csv", &wide("2,5")),
        ("valence_std.csv", &wide("9,8")),
    ]);
    assert_contains(
        &sandbox.run("init"),
        &["no pattern matches: valence_std.csv"],
    );
    assert_contains(
        &sandbox.read("workspace.toml"),
        &["outputs = [\"valence\"]", "song = \"song_id\""],
    );
    for manifest in [
        sandbox.read("workspace.toml"),
        "[songs]\nratings = '{output}_{rater}.csv'".to_owned(),
    ] {
        sandbox.write("workspace.toml", manifest);
        assert_eq!(
            sandbox.run("ratings --consensus"),
            "song,time,valence\n7,0,2\n7,1,5\n"
        );
    }
}

#[test]
fn init_works_out_a_session_s_log() {
    let log = lines("jstime,valence,video", 12, |row| {
        format!("{},{},{}", 500 * row, row % 4, row / 4 + 1)
    });
    let sandbox = folder(&[("sub_1.csv", &log), ("sub_2.csv", &log)]);
    sandbox.write_wav("music/1.wav", 8000, sine(440.0, 0.1, 8000, 2.0));
    sandbox.run("init");
    assert!(
        sandbox
            .run("ratings --consensus")
            .ends_with("3,0,0.5\n3,1,2.5\n")
    );
    assert_eq!(sandbox.json("ratings")["outputs"]["valence"]["raters"], 2);
}

#[test]
fn init_tells_namesakes_apart_by_folder_or_by_a_table_of_ids() {
    let by_path = [("votes.csv", "file,valence\nrock/1.wav,2\npop/1.wav,5\n")];
    let by_id = [
        ("votes.csv", "track id,valence\n1,2\n101,5\n"),
        ("list.csv", "id,file\n101,rock/1.wav\n1,pop/1.wav\n"),
    ];
    for (tables, names) in [
        (&by_path[..], ["pop/1", "rock/1"]),
        (&by_id[..], ["1", "101"]),
    ] {
        let sandbox = folder(tables);
        sandbox.write_wav("music/pop/1.wav", 8000, sine(440.0, 0.1, 8000, 1.0));
        sandbox.write_wav("music/rock/1.wav", 8000, sine(440.0, 0.5, 8000, 1.0));
        assert_contains(&sandbox.run("init"), &["2 of 2 songs have both"]);
        let songs = sandbox.json("features . --set dynamics --per-song")["songs"].clone();
        assert_eq!([&songs[0]["song"], &songs[1]["song"]], names);
        let levels = column(
            &sandbox.run("features . --set dynamics --per-song"),
            "dynamics",
        );
        assert!(levels[1] > levels[0] + 13.0);
    }
}
