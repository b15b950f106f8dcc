//! Rating, feature and beat tables in every layout, and as people save them.

use crate::support::sandbox::{TABLES, sine};
use crate::support::{Sandbox, assert_contains, assert_near, column};

const CLEAN: &str = "time,valence,arousal\n0,0.5,-0.25\n1,0.75,0\n2,-1,1.5\n";
const CONSENSUS: &str = "song,time,valence,arousal\na,0,0.5,-0.25\na,1,0.75,0\na,2,-1,1.5\n";

fn sandbox_with(manifest: &str, files: &[(&str, &[u8])]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("workspace.toml", manifest);
    files
        .iter()
        .for_each(|(name, contents)| _ = sandbox.write(name, contents));
    sandbox
}

fn one_table(contents: impl AsRef<[u8]>, settings: &str) -> Sandbox {
    sandbox_with(
        &format!("[songs]\nratings = '{{song}}.*'\n[ratings]\n{settings}"),
        &[("a.csv", contents.as_ref())],
    )
}

#[test]
fn a_table_as_people_save_it_gives_the_same_result() {
    let variants = [
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   "),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', ",,\n,,,,\n"),
        format!("\u{feff}{CLEAN}"),
        format!("My study, spring\nRaters,30\n\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("# exported\n{CLEAN}# end\n"),
        CLEAN.replace("time,valence,arousal", " Time (s) , VALENCE,Arousal "),
        ",time,valence,arousal\n0,0,0.5,-0.25\n1,1,0.75,0\n2,2,-1,1.5\n".to_owned(),
        "\"time\",\"valence\",\"arousal\"\n\"1\",0,0.5,-0.25\n\"2\",1,0.75,0\n\"3\",2,-1,1.5\n".to_owned(),
        "time_ms,valence,arousal\n0,0.5,-0.25\n1000,0.75,0\n2000,-1,1.5\n".to_owned(),
        "time,valence,arousal\n0:02,-1,1.5\n00:00,0.5,−0.25\n0:00:01,7.5e-1,0\n".to_owned(),
        "time,valence,arousal,remark\n0,\"0,5\",\"-0,25\",nice\n1,\"0,75\",0,\n2,-1,\"1,5\",\"so, so\"\n".to_owned(),
        "valence,arousal\n0.5,-0.25\n0.75,0\n-1,1.5".to_owned(),
        "arousal,time,valence\n-0.25,0,0.5\n0,1,0.75\n1.5,2,-1\n".to_owned(),
        format!("{CLEAN}0.5,NA,\n1.5,,n/a\n"),
        "time,dimension,value\n0,valence,0.5\n1,valence,0.75\n2,valence,-1\n0,arousal,-0.25\n1,arousal,0\n2,arousal,1.5\n".to_owned(),
    ];
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(CLEAN.replace(',', "\t").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    for variant in variants.iter().map(String::as_bytes).chain([&utf16[..]]) {
        assert_eq!(
            one_table(variant, "").run("ratings --consensus"),
            CONSENSUS,
            "{}",
            String::from_utf8_lossy(variant)
        );
    }
}

#[test]
fn a_spreadsheet_gives_the_same_result() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet().write(0, 0, "My study").unwrap();
    sheet
        .write_row(2, 1, ["Time (s)", "Valence", "Arousal"])
        .unwrap()
        .write_row_matrix(
            3,
            1,
            [[0.0, 0.5, -0.25], [1.0, 0.75, 0.0], [2.0, -1.0, 1.5]],
        )
        .unwrap();
    let sandbox = sandbox_with(
        "[songs]\nratings = '{song}.xlsx'",
        &[("a.xlsx", &book.save_to_buffer().unwrap())],
    );
    assert_eq!(sandbox.run("ratings --consensus"), CONSENSUS);
}

#[test]
fn a_doubtful_table_gives_its_file_line_and_cause() {
    let cases = [
        (
            "time,valence\n0,1\n\n1,high\n2,3\n",
            ["line 4", "`high` in column `valence` is not a number"],
        ),
        ("time,valence\n0,x1\n1,2\n2,3\n", ["line 2", "`x1`"]),
        ("valence\n1\n2\n\n3\n", ["line 4", "blank line"]),
        ("time,valence\n0,1\n1,0,5\n2,1\n", ["line 3", "3 cells"]),
        (
            "time,valence\n0,\"1,234\"\n1,7\n",
            ["line 2", "decimal comma or a thousands separator"],
        ),
        ("time;valence\n0;0,5\n1;0.25\n", ["line 3", "decimal mark"]),
        ("time,valence,Valence\n0,1,2\n", ["line 1", "two columns"]),
        ("time,valence\n0,1\n,2\n", ["line 3", "time is missing"]),
        ("time,valence\n0,1\n90000,2\n", ["line 3", "time_unit"]),
        ("time,valence\n0,1e99\n1,2\n", ["line 2", "limit"]),
        ("valence\nabout 1\n2\n3\n", ["line 2", "not a number"]),
        ("valence\n#DIV/0!\n2\n3\n", ["line 2", "not a number"]),
        (
            "time_ms;valence\n0;1\n1.500;2\n",
            ["line 3", "thousands separator"],
        ),
        (
            "rater,time,valence\nx,0,1\nx,1,2\nTotal,1,3\n",
            ["line 4", "summary"],
        ),
        ("0,0.5\n1,0.75\n", ["line 1", "no header"]),
    ];
    for (table, [line, cause]) in cases {
        assert_contains(
            &one_table(table, "").error("ratings"),
            &["a.csv", line, cause],
        );
    }
}

#[test]
fn the_workspace_can_name_columns_and_the_time_unit() {
    let sandbox = one_table(
        "0,0.5,-0.25\n1000,0.75,0\n2000,-1,1.5\n",
        "columns = ['time', 'valence', 'arousal']\ntime_unit = 'ms'",
    );
    assert_eq!(sandbox.run("ratings --consensus"), CONSENSUS);
}

#[test]
fn raters_may_have_a_column_a_row_or_a_file_each() {
    type Files<'a> = &'a [(&'a str, &'a [u8])];
    let layouts: [(&str, Files); 6] = [
        (
            "{output}/{song}.csv",
            &[(
                "valence/a.csv",
                b"sample_0ms,sample_1000ms\n1,4\n2,5\n9,6\n",
            )],
        ),
        (
            "{song}_{output}.csv",
            &[("a_valence.csv", b"time,1,2,3,Mean\n0,1,2,9,4\n1,4,5,6,5\n")],
        ),
        (
            "{output}/{song}.csv",
            &[(
                "valence/a.csv",
                b"WorkerId, sample_0ms, sample_1000ms\nx, 1, 4\ny, 2, 5\nz, 9, 6\n",
            )],
        ),
        (
            "{song}/{rater}.csv",
            &[
                ("a/x.csv", b"t,valence\n0,1\n1,4\n"),
                ("a/y.CSV", b"t,valence\n0,2\n1,5\n"),
                ("A/z.csv", b"t,valence\n0,9\n1,6\n"),
            ],
        ),
        (
            "all.csv",
            &[(
                "all.csv",
                b"song,rater,time,valence\na,x,0,1\na,y,0,2\na,z,0,9\na,x,1,4\na,y,1,5\na,z,1,6\n",
            )],
        ),
        (
            "{song}.csv",
            &[("a.csv", b"rater,valence\nx,1\nx,4\ny,2\ny,5\nz,9\nz,6\n")],
        ),
    ];
    for (pattern, files) in layouts {
        let sandbox = sandbox_with(&format!("[songs]\nratings = '{pattern}'"), files);
        assert_eq!(
            sandbox.run("ratings --consensus").to_lowercase(),
            "song,time,valence\na,0,2\na,1,5\n",
            "{pattern}"
        );
        assert_eq!(sandbox.json("ratings")["outputs"]["valence"]["raters"], 3);
    }
}

#[test]
fn deam_s_and_pmemo_s_layouts_keep_their_times() {
    let manifest =
        |pattern: &str| format!("rate = 2\n[songs]\nratings = '{pattern}'\naudio_start = 15");
    let wide = |cells: &str| {
        format!("song_id,sample_15000ms,sample_15500ms,sample_16000ms\n7,{cells},\n").into_bytes()
    };
    let deam = sandbox_with(
        &manifest("{output}.csv"),
        &[("arousal.csv", &wide("3,4")), ("valence.csv", &wide("1,2"))],
    );
    let pmemo = sandbox_with(
        &manifest("x.csv"),
        &[("x.csv", b"musicId,frameTime,Valence(mean),Arousal(mean),Arousal(std)\n7.0,15,1,3,9\n7.0,15.5,2,4,9\n")],
    );
    [deam, pmemo].iter().for_each(|sandbox| {
        assert_eq!(
            sandbox.run("ratings --consensus"),
            "song,time,valence,arousal\n7,0,1,3\n7,0.5,2,4\n"
        )
    });
}

#[test]
fn carma_and_darma_stamp_the_end_of_each_bin() {
    let old = "Filename,Lower Label,Upper Label,Minimum Value,Midpoint Value,Maximum Value,Number of Steps,Second,Rating\n\
               C:\\films\\a.avi,low,high,-100,0,100,9,1,10\nC:\\films\\a.avi,low,high,-100,0,100,9,2,20\n";
    let notes = "Time of Rating,01/02/2020 10:00,,\nMultimedia File,a.mp4,,\nMinimum Value,-100,,\nNumber of Steps,9,,\n";
    let current =
        format!("{notes}Second,Rating,,\n%%%%%%,%%%%%%,,\n0.5,8,,\n1,12,,\n1.5,20,,\n2,20,,\n");
    let darma = format!(
        "{notes}Second,Valence,Arousal,B\n%%%%%%,%%%%%%,%%%%%%,%%%%%%\n1,10,5,0\n2,20,6,1\n"
    );
    for (table, expected) in [
        (old, "rating\na,0,10\na,1,20\n"),
        (&current, "rating\na,0,10\na,1,20\n"),
        (&darma, "valence,arousal\na,0,10,5\na,1,20,6\n"),
    ] {
        let sandbox = sandbox_with(
            "[songs]\nratings = '{rater}.csv'",
            &[("x.csv", table.as_bytes())],
        );
        assert_eq!(
            sandbox.run("ratings --consensus"),
            format!("song,time,{expected}")
        );
    }
}

#[test]
fn pagan_s_values_hold_until_the_next_change() {
    let log = "OriginalName,DatabaseName,Participant,ExternalPID,SessionID,Timestamp,VideoTime,Value\n\
               a,d,p,e,s,1600000000000,0,-10\na,d,p,e,s,1600000030000,30000,50\na,d,p,e,s,1600000020500,20500,50\n";
    let sandbox = sandbox_with(
        "outputs = ['arousal']\n[songs]\nratings = 'log.csv'",
        &[("log.csv", log.as_bytes())],
    );
    assert_eq!(
        column(&sandbox.run("ratings --consensus"), "arousal"),
        [vec![-10.0; 20], vec![20.0], vec![50.0; 9]].concat()
    );
}

#[test]
fn feature_tables_go_on_the_grid_and_hold_through_gaps() {
    let tables = [
        "name;frameIndex;frameTime;pitch\n'unknown';0;0.0;1.0e+00\n'unknown';1;0.5;3.0e+00\n'unknown';2;1.0;nan\n'unknown';3;2.0;6.0e+00\n",
        "file,start,end,pitch\na.wav,0 days 00:00:00,0 days 00:00:01,2\na.wav,0 days 00:00:01,0 days 00:00:02,2\na.wav,0 days 00:00:02,0 days 00:00:03,6\n",
        "pitch\n2,0\nNA\n6,0\n",
    ];
    for table in tables {
        assert_eq!(
            sandbox_with(TABLES, &[("features/a.csv", table.as_bytes())]).run("features ."),
            "song,time,pitch\na,0,2\na,1,2\na,2,6\n",
            "{table}"
        );
    }
    let late = sandbox_with(TABLES, &[("features/a.csv", b"time,pitch\n15,1\n16,2\n")]);
    assert_eq!(late.run("features ."), "song,time,pitch\na,15,1\na,16,2\n");
}

#[test]
fn beat_files_replace_tracking() {
    let sandbox = Sandbox::new();
    sandbox.write_wav("a.wav", 8000, sine(440.0, 0.1, 8000, 2.0));
    for beats in [
        "0.5\n1.25\n2\n",
        "# taps\n0.5\t0.5\tdb,3/4\n\n1.25\t1.25\tb\n2\t2\tb\n",
        "0.5,1.1\n1.25,1.2\n2.0,1.3\n",
        "TIME,LABEL\n0.5,a\n1.25,b\n2,c\n",
        "0,5\t0,5\t\n1,25\t1,25\t\n",
        "0.5\t0.5\t\"slow\n1.25\t1.25\t\n2\t2\t\n",
        "0.5\t0.5\t\n\\\t100\t2000\n1.25\t1.25\t\n\\\t100\t2000\n",
    ] {
        sandbox.write("beats.txt", beats);
        column(
            &sandbox.run("features a.wav --set tempo --beats beats.txt"),
            "tempo",
        )
        .into_iter()
        .for_each(|tempo| assert_near(tempo, 80.0, 1e-9));
    }
    sandbox.write("beats.txt", "FRAME,LABEL\n4000,1\n10000,2\n");
    assert_contains(
        &sandbox.error("features a.wav --beats beats.txt"),
        &["sample frames"],
    );
    sandbox.write("beats.txt", "1\n3\n2\n");
    assert_contains(
        &sandbox.error("features a.wav --beats beats.txt"),
        &["beats.txt, line 3", "not after"],
    );
}
