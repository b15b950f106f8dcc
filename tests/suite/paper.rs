//! The report, and tables and figures for a paper.

use crate::support::sandbox::{TABLES, sine};
use crate::support::systems::{altered, plain};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains};

fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &plain(1, 8, 60),
        "[models.\"my $model\"]\nna = 1\nnb = 2\ninputs = ['loud', 'fast']",
    );
    sandbox
}

/// What lies between two marks.
fn between<'a>(text: &'a str, from: &str, to: &str) -> &'a str {
    text.split_once(from).unwrap().1.split_once(to).unwrap().0
}

#[test]
fn the_report_opens_with_the_findings_and_the_honest_score() {
    let sandbox = study();
    sandbox.run("search --save-as found");
    sandbox.run("report --model found -o report.html");
    let (page, fit) = (
        sandbox.read("report.html"),
        sandbox.json("fit --model found"),
    );
    let score = format!(
        "R² = {:.2}",
        fit["scores"]["held_out"]["arousal"]["r2"].as_f64().unwrap()
    );
    let summary = between(&page, "<h2>Summary", "<h2>");
    assert_contains(
        summary,
        &[
            "3 listeners rated",
            "When loud rises",
            &score,
            "A search chose the model",
            "Figure 1.",
            "Figure 2.",
        ],
    );
    let sections = Vec::from_iter(
        page.split("<h2>")
            .skip(1)
            .map(|rest| rest.split_once('<').unwrap().0),
    );
    assert_eq!(
        sections,
        [
            "Summary",
            "Effects",
            "Listeners",
            "The model and its diagnostics",
            "Methods",
            "References",
            "To repeat this run"
        ]
    );
    assert_contains(
        between(&page, "<h2>Methods", "<h2>"),
        &[
            "each piece was held out in turn",
            "repeated inside each fold",
        ],
    );
    assert!(!page.contains("the thesis"));
}

#[test]
fn every_work_that_is_cited_is_listed_and_no_other() {
    let sandbox = study();
    sandbox.run("report -o report.html");
    let page = sandbox.read("report.html");
    let (before, references) = (
        page.split_once("<h2>References").unwrap().0,
        between(&page, "<h2>References", "<h2>"),
    );
    let all = "Aljanaki Ferreira Friberg Hemerik Korhonen Schubert Upham Westfall";
    assert!(references.contains("Korhonen, M. D. (2004)"));
    for author in all.split(' ') {
        assert_eq!(
            before.contains(author),
            references.contains(author),
            "{author}"
        );
    }
}

#[test]
fn the_record_repeats_the_report_and_notices_a_changed_file() {
    let sandbox = study();
    sandbox.run("report --raters ann,bo --level 0.9 --inputs loud -o first.html");
    let page = sandbox.read("first.html");
    let line = between(between(&page, "<h2>To repeat", "</pre>"), "<pre>", "\n");
    let words = shlex::split(line).unwrap();
    assert!(
        sandbox
            .command("")
            .args(&words[1..])
            .output()
            .unwrap()
            .status
            .success(),
        "{line}"
    );
    assert!(page == sandbox.read("report.html"), "{line}");
    let checksum = blake3::hash(sandbox.read("ratings/song003.csv").as_bytes());
    assert_contains(&page, &[&format!("{checksum}  ratings/song003.csv")]);
}

#[test]
fn ratings_alone_unrated_songs_and_regressions_have_reports() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 12, 40), "");
    sandbox.run("regress . --target valence --inputs loud,fast --method pls --report pls.html --plot pls.svg");
    assert_contains(
        &sandbox.read("pls.html"),
        &[
            "Over 12 pieces, 2 inputs",
            "partial least squares",
            "--method pls",
        ],
    );
    assert_contains(&sandbox.read("pls.svg"), &["rated valence"]);
    sandbox.write("workspace.toml", "[songs]\nratings = 'ratings/{song}.csv'");
    sandbox.run("report -o ratings.html");
    assert_contains(
        &sandbox.read("ratings.html"),
        &["3 listeners rated valence and arousal", "<svg"],
    );

    sandbox.write_wav("music/tone.wav", 44_100, sine(440.0, 0.3, 44_100, 6.0));
    sandbox.run("report music -o unrated.html");
    assert_contains(
        &sandbox.read("unrated.html"),
        &["Nobody has rated this music", "Aljanaki, A.", "tone.wav"],
    );
    sandbox.run("predict general music --bands --plot tone.svg");
    assert_contains(
        &sandbox.read("tone.svg"),
        &["predicted", "band", "time (s)"],
    );
    sandbox.run("plot music/tone.wav music -o music.svg");
    assert_contains(&sandbox.read("music.svg"), &["8 kHz"]);
    assert_contains(
        &sandbox.error("report music -o music/tone.wav"),
        &["is the name of a song"],
    );
}

#[test]
fn a_table_of_raters_among_the_ratings_is_no_song() {
    let sandbox = study();
    sandbox.write("ratings/raters.csv", "rater,age\nann,20\nbo,30\ncy,40");
    sandbox.write(
        "workspace.toml",
        format!("{TABLES}raters = 'ratings/raters.csv'"),
    );
    sandbox.run("check");
    assert_eq!(sandbox.warnings("plot . fit -o fit.svg"), "");
}

#[test]
fn a_figure_has_the_format_of_its_name_and_the_size_that_was_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &altered(&plain(1, 4, 60), |_, song| {
            song.name = format!("<b>&{}", song.name)
        }),
        "",
    );
    let file = |name: &str| {
        sandbox.run(&format!("plot . fit --size 127x63.5 -o {name}"));
        std::fs::read(sandbox.path(name)).unwrap()
    };
    let pdf = String::from_utf8_lossy(&file("fit.pdf")).into_owned();
    assert!(
        pdf.starts_with("%PDF")
            && pdf.contains("/MediaBox [0 0 360 180]")
            && pdf.contains("/FontFile")
    );
    let png = png::Decoder::new(std::io::Cursor::new(file("fit.PNG")))
        .read_info()
        .unwrap();
    assert_eq!(
        (png.info().size(), png.info().pixel_dims.unwrap().xppu),
        ((3000, 1500), 23_622)
    );
    assert_contains(
        &String::from_utf8(file("fit.svg")).unwrap(),
        &["width=\"360.00pt\"", "&lt;b&gt;&amp;song000", "time (s)"],
    );
    sandbox.run("plot . effects --inputs fast --title Mine -o effects.svg");
    let effects = sandbox.read("effects.svg");
    assert!(
        effects.contains(">Mine<") && effects.contains(">fast<") && !effects.contains(">loud<")
    );
    assert_contains(
        &sandbox.error("plot . fit -o fit.jpg"),
        &[".svg, .pdf, .png or .csv"],
    );
}

#[test]
fn any_table_can_be_had_in_three_formats() {
    let sandbox = study();
    assert_contains(
        &sandbox.error("effects --format csv"),
        &["--table", "1 (Effects on valence: input)"],
    );
    let csv = sandbox.run("effects --format csv --table 1");
    assert!(
        csv.starts_with("input,effect,95% CI,\"delay, s\"") && csv.lines().count() == 4,
        "{csv}"
    );
    assert_contains(
        &sandbox.run("fit --format markdown"),
        &["## Coefficients", "| output | term |"],
    );
    assert_contains(
        &sandbox.run("compare --format latex"),
        &["\\toprule", "my \\$model &"],
    );
    assert!(
        sandbox
            .run("ratings --consensus --format markdown")
            .starts_with("| song | time |")
    );
}

#[test]
fn the_editor_folds_groups_sorts_by_worth_and_the_board_says_what_changed() {
    let (sandbox, mut data) = (Sandbox::new(), plain(1, 8, 60));
    data.inputs
        .extend((0..30).map(|number| format!("spare{number}")));
    let mut rng = fastrand::Rng::with_seed(1);
    let data = altered(&data, |_, song| {
        let rows = song.music.rows;
        song.music
            .inputs
            .extend((0..30).map(|_| Vec::from_iter((0..rows).map(|_| rng.f64()))));
    });
    sandbox.write_study(&data, "[models.mine]\nna = 1\nnb = 2\ninputs = ['idle']");
    let mut workbench = Workbench::open(&sandbox);
    let screen = workbench.screen(160, 48);
    assert!(
        screen.contains("your own columns 1/33") && !screen.contains("spare0"),
        "{screen}"
    );
    workbench.press("k space");
    assert_contains(&workbench.screen(160, 48), &["□ spare0"]);
    workbench.press("space");
    assert!(!workbench.screen(160, 48).contains("■ idle"));
    workbench.press("O space ] 6");
    assert_contains(
        &workbench.screen(160, 48),
        &["#2 + loud", "#3 loud 1 s later"],
    );
}
