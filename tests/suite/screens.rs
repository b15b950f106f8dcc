//! What the screens show. After a deliberate change, `INSTA_UPDATE=always cargo test` renews the snapshots.

use affectid::internals::tui::{Look, LookOptions, Page};
use ratatui::style::Color;

use crate::support::systems::plain;
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains};

fn open() -> (Sandbox, Workbench) {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &plain(1, 8, 60),
        "[models.mine]\nna = 1\ninputs = ['loud', 'fast']",
    );
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("j ] C 6 end v 1 k . . .");
    (sandbox, workbench)
}

/// The time that a fit took is the one thing that varies.
fn steady(screen: String) -> String {
    let line = |line: &str| {
        line.split_once(" · fitted in")
            .map_or(line.to_owned(), |(before, _)| {
                before.replace(['─', '━'], "")
            })
    };
    screen.lines().map(|text| line(text) + "\n").collect()
}

#[test]
fn every_pane_at_both_sizes() {
    let (_sandbox, mut workbench) = open();
    for (number, page) in (1..).zip(Page::ALL) {
        workbench.press(&number.to_string());
        insta::assert_snapshot!(
            format!("{}-160x48", page.name()),
            steady(workbench.screen(160, 48))
        );
        let mut turns = String::new();
        for pane in page
            .panes()
            .into_iter()
            .filter(|&pane| page.is_shared(pane))
        {
            workbench.app.set_focus(pane);
            turns += &steady(workbench.screen(80, 24));
        }
        insta::assert_snapshot!(format!("{}-80x24", page.name()), turns);
    }
}

#[test]
fn any_size_can_be_drawn() {
    let (_sandbox, mut workbench) = open();
    let sizes = [0, 1, 39, 40, 41, 57, 119, 120]
        .into_iter()
        .flat_map(|width| [0, 1, 11, 12, 13, 17, 36].map(|height| (width, height)));
    let views = (1..).zip(Page::ALL).flat_map(|(number, page)| {
        (0..page.panes().len()).map(move |tabs| format!("{number}{}", " tab".repeat(tabs)))
    });
    for keys in views.chain(["z", "?", "esc :", "esc /"].map(str::to_owned)) {
        workbench.press(&keys);
        for (width, height) in sizes.clone() {
            let is_too_small = workbench.screen(width, height).contains("too small");
            assert_eq!(
                is_too_small,
                (width < 40 || height < 12) && width > 1 && height > 0,
                "{keys} at {width}×{height}"
            );
        }
    }
}

#[test]
fn random_keys_never_break_the_screen() {
    let (_sandbox, mut workbench) = open();
    let keys: Vec<&str> = "space + - ] [ A t f c a i d O u U m esc n w o x L . > < enter P v tab z 1 2 3 4 5 6 7 8 b y g T j j k h l end home / ! r".split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(6);
    for step in 0..600 {
        workbench.press_quickly(keys[rng.usize(..keys.len())]);
        if step % 10 == 0 {
            workbench.settle();
        }
        let screen = workbench.screen(rng.u16(40..170), rng.u16(12..50));
        assert!(
            !screen.contains("NaN") && !screen.contains("internal failure"),
            "{screen}"
        );
    }
}

#[test]
fn ascii_and_monochrome_lose_no_meaning() {
    let (_sandbox, mut workbench) = open();
    workbench.press("g g T T T");
    for page in 1..=8 {
        workbench.press(&page.to_string());
        let screen = workbench.screen(160, 48);
        assert!(
            screen.is_ascii(),
            "{:?}",
            screen.chars().find(|c| !c.is_ascii())
        );
        assert!(
            workbench
                .frame(160, 48)
                .content
                .iter()
                .all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset)
        );
    }
    workbench.press("1");
    assert_contains(
        &workbench.screen(160, 48),
        &["*** simulated", "ooo rated", ":: + 1 SE"],
    );
}

#[test]
fn a_zoomed_plot_is_a_picture_only_where_one_can_be_shown() {
    let (_sandbox, mut workbench) = open();
    workbench.press("tab tab z");
    assert!(!workbench.screen(100, 30).contains('\x1b'));
    for (name, escape) in [
        ("sixel", "\x1bP"),
        ("kitty", "\x1b_G"),
        ("iterm2", "\x1b]1337;File"),
    ] {
        let pictures = clap::ValueEnum::from_str(name, false).ok();
        workbench.app.look = Look::load(
            &LookOptions {
                pictures,
                ..LookOptions::default()
            },
            None,
        )
        .unwrap();
        assert!(workbench.screen(100, 30).contains(escape), "{name}");
        workbench.press("?");
        assert!(!workbench.screen(100, 30).contains('\x1b'), "{name}");
        workbench.press("esc");
    }
}

#[test]
fn themes_and_keys_come_from_the_configuration_folder() {
    let (sandbox, mut workbench) = open();
    let load = |config: &str| {
        sandbox.write("config/config.toml", config);
        Look::load(
            &LookOptions {
                color: clap::ColorChoice::Always,
                ..LookOptions::default()
            },
            Some(&sandbox.path("config")),
        )
        .map_err(|error| error.to_string())
    };
    sandbox.write("config/themes/mine.toml", "key = '#102030 bold'");
    workbench.app.look = load("theme = 'mine'\n[keys]\nundo = ['ctrl-u', 'f2']").unwrap();
    assert_eq!(workbench.frame(80, 24)[(2, 0)].fg, Color::Rgb(16, 32, 48));
    workbench.press("f2 ?");
    assert!(!workbench.app.session.is_modified());
    assert_contains(&workbench.screen(120, 50), &["ctrl-u f2"]);
    assert_contains(
        &load("[keys]\nundo = 's'").unwrap_err(),
        &["config.toml, line 2", "also bound to `save`"],
    );
    sandbox.write("config/themes/mine.toml", "\nkey = 'blurple'");
    assert_contains(&load("").unwrap_err(), &["mine.toml, line 2", "blurple"]);
}

#[test]
fn ratings_alone_are_explained_calmly() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 4, 60), "");
    sandbox.write("workspace.toml", "[songs]\nratings = 'ratings/{song}.csv'");
    let mut workbench = Workbench::open(&sandbox);
    for page in ["1", "2", "4", "5", "8"] {
        workbench.press(page);
        let screen = workbench.screen(160, 48);
        assert_contains(
            &screen,
            &["there are no inputs", "Ratings alone make no model"],
        );
        assert!(!screen.contains("estimating"), "{screen}");
    }
}

#[test]
fn what_is_going_on_stays_in_the_header_at_every_width() {
    let (_sandbox, mut workbench) = open();
    workbench.app.session.notices = vec!["a".to_owned(), "b".to_owned()];
    workbench.app.session.study.workspace.manifest.title = Some("a rather long title".to_owned());
    for width in [60, 80, 119, 120, 121, 200] {
        assert_contains(&workbench.screen(width, 36), &["! 2 notices"]);
    }
}

#[test]
fn the_residuals_follow_the_cursor() {
    let (_sandbox, mut workbench) = open();
    workbench.press("5");
    assert_contains(&workbench.screen(160, 48), &["Residuals · against loud"]);
    workbench.press("j");
    assert_contains(&workbench.screen(160, 48), &["Residuals · against fast"]);
}

#[test]
fn a_sixel_is_no_larger_than_xterm_shows() {
    let (_sandbox, mut workbench) = open();
    let options = LookOptions {
        pictures: clap::ValueEnum::from_str("sixel", false).ok(),
        ..LookOptions::default()
    };
    workbench.app.look = Look::load(&options, None).unwrap();
    workbench.press("tab tab z");
    let screen = workbench.screen(200, 70);
    let (_, raster) = screen.split_once("q\"1;1;").unwrap();
    for side in raster.split([';', '#']).take(2) {
        assert!(
            (900..=1000).contains(&side.parse::<u32>().unwrap()),
            "{side}"
        );
    }
}

#[test]
fn an_unrated_tail_does_not_set_the_axis_of_the_drivers() {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        &plain(1, 8, 60),
        "[models.mine]\nna = 1\ninputs = ['loud', 'fast']",
    );
    let rated = std::fs::read_to_string(sandbox.path("features/song000.csv")).unwrap();
    let tail = String::from_iter((60..66).map(|time| format!("{time},-1000,-1000,0\n")));
    sandbox.write("features/song000.csv", rated + &tail);
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("2 tab tab z");
    let screen = workbench.screen(100, 30);
    let tick = |line: &str| {
        String::from_iter(line.chars().skip(1).take(6))
            .trim()
            .parse::<f64>()
            .ok()
    };
    let ticks = Vec::from_iter(screen.lines().filter_map(tick));
    assert!(
        ticks.len() >= 4 && ticks.iter().all(|tick| tick.abs() < 10.0),
        "{screen}"
    );
}
