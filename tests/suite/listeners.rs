//! Listeners' effects, groups, clusters and shared moments, on simulated people.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::Estimate;
use affectid::internals::listeners::{
    Audience, Cell, Comparison, Crossed, Direction, Measure, Songs, Together, personal_models,
    songs_in_common,
};
use affectid::internals::model::FoldedData;
use affectid::internals::series::grid::Curve;
use affectid::internals::series::stats::{Paired, gaussian, mean};
use fastrand::Rng;

use crate::support::crowd::{Crowd, Person, attribute, shifted};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near};

fn usual(seed: u64, listeners: usize, songs: usize, noise: f64) -> Crowd {
    let mut rng = Rng::with_seed(seed);
    let people = (0..listeners).map(|_| Person::usual(&mut rng)).collect();
    Crowd::new(&mut rng, people, songs, noise, |_, _| true)
}

/// Every second listener has a gain that is 1 greater, a delay that is 2 s longer, and an offset of 1.
fn two_kinds(seed: u64, songs: usize) -> Crowd {
    let mut rng = Rng::with_seed(seed);
    let person = |number: usize| Person {
        gain: (1 + number % 2) as f64 + 0.1 * gaussian(&mut rng),
        delay: 1 + 2 * (number % 2),
        offset: (number % 2) as f64,
    };
    let people = (0..24).map(person).collect();
    Crowd::new(&mut rng, people, songs, 0.5, |_, _| true)
}

fn together(audience: &Audience) -> Together {
    Together::new(audience.clone(), 0, &Cancel::default()).unwrap()
}

fn holds(estimate: Estimate, truth: f64) -> bool {
    (estimate.interval.low..=estimate.interval.high).contains(&truth)
}

#[test]
fn gains_and_delays_are_recovered_even_if_listeners_heard_different_songs() {
    // A study's listeners share the error of its time constant, so bias and coverage are over studies.
    let (mut held, mut biases) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for (seed, (songs, share)) in (0..).zip([(1, 1), (6, 1), (12, 3)].repeat(4)) {
        let mut rng = Rng::with_seed(seed);
        let people = (0..30).map(|_| Person::usual(&mut rng)).collect();
        let crowd = Crowd::new(&mut rng, people, songs, 0.4, |listener, song| {
            (listener + song) % 12 < 12 / share
        });
        let (responses, sd) = crowd.responses();
        let pairs = |found: &[Option<Estimate>], truth: &dyn Fn(&Person) -> f64| {
            Vec::from_iter(
                found
                    .iter()
                    .zip(&crowd.people)
                    .map(|(found, person)| (found.unwrap(), truth(person))),
            )
        };
        let both = [
            pairs(&responses[0].effects, &|person| sd * person.gain),
            pairs(&responses[0].delays, &|person| person.delay as f64),
        ];
        for ((pairs, held), biases) in both.iter().zip(&mut held).zip(&mut biases) {
            let sums = Paired::of(pairs.iter().map(|(found, truth)| (found.value, *truth)));
            assert!(sums.r().unwrap() > 0.9, "{songs}: {pairs:?}");
            held.extend(
                pairs
                    .iter()
                    .map(|(found, truth)| f64::from(holds(*found, *truth))),
            );
            biases.push(sums.mean_x - sums.mean_y);
        }
        assert_near(responses[0].sd, 0.3, 0.1);
        assert_near(responses[0].delay_sd, 0.8, 0.25);
        assert!(responses[1].sd < 0.1 && responses[1].delay_sd.is_none());
    }
    for biases in biases {
        assert_near(mean(&biases), 0.0, 0.06);
    }
    assert!(
        held.iter().all(|held| mean(held) >= 0.9),
        "{:?}",
        held.map(|held| mean(&held))
    );
}

#[test]
fn noisy_listeners_are_drawn_toward_the_group() {
    let mut rng = Rng::with_seed(3);
    let crowd = Crowd::new(
        &mut rng,
        vec![
            Person {
                gain: 1.0,
                delay: 2,
                offset: 0.0
            };
            30
        ],
        4,
        2.0,
        |_, _| true,
    );
    let response = crowd.responses().0.remove(0);
    assert!(
        response
            .effects
            .iter()
            .flatten()
            .all(|own| (own.value - response.mean).abs() < 0.12),
        "{response:?}"
    );
    assert!(
        response
            .delays
            .iter()
            .flatten()
            .filter(|own| (own.value - 2.0).abs() < 0.3)
            .count()
            >= 28
    );
}

#[test]
fn groups_and_clusters_are_recovered() {
    let crowd = two_kinds(1, 6);
    let (found, (responses, sd)) = (together(&crowd.audience), crowd.responses());
    let comparison = Comparison::new(
        &attribute(&crowd.audience, &[0.0, 1.0].repeat(12)),
        &found,
        &responses,
        0,
    )
    .unwrap();
    for (measure, truth) in [
        (Measure::Effect(0), sd),
        (Measure::Delay(0), 2.0),
        (Measure::Mean, 1.0),
        (Measure::Effect(1), 0.0),
    ] {
        let difference = comparison
            .differences
            .iter()
            .find(|difference| difference.measure == measure)
            .unwrap();
        assert_near(difference.estimate.value, truth, 0.15);
        assert_eq!(difference.p_adjusted <= 0.05, truth > 0.0, "{difference:?}");
    }
    assert!(
        comparison
            .partings
            .iter()
            .filter(|parting| parting.difference > 0.0)
            .count()
            > 6
    );
    assert_eq!(
        found.clusters.members,
        [0, 1].map(|first| Vec::from_iter((first..24).step_by(2)))
    );
    assert_near(found.lags[1].unwrap() - found.lags[0].unwrap(), 2.0, 0.6);
    assert!(
        found.habits[0].movements[1].unwrap() > 1.1 && found.habits[0].movements[0].unwrap() < 0.9
    );
}

#[test]
fn a_slope_is_per_unit() {
    let crowd = usual(2, 30, 4, 0.3);
    let ages = Vec::from_iter(
        crowd
            .people
            .iter()
            .map(|person| 40.0 + 10.0 * person.offset),
    );
    let comparison = Comparison::new(
        &attribute(&crowd.audience, &ages),
        &together(&crowd.audience),
        &[],
        0,
    )
    .unwrap();
    assert_near(comparison.differences[0].estimate.value, 0.1, 0.01);
}

#[test]
fn shuffled_labels_and_shifted_curves_show_nothing() {
    let (mut differences, mut curves, mut moments, mut coordinated) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for seed in 0..60 {
        let (crowd, mut rng) = (
            usual(seed, 20, [1, 4][seed as usize % 2], 0.7),
            Rng::with_seed(1000 + seed),
        );
        let (found, apart, responses) = (
            together(&crowd.audience),
            together(&shifted(&crowd.audience, &mut rng)),
            crowd.responses().0,
        );
        // One labelling's songs and measures go together, so a rate needs many labellings.
        for draw in 0..8 {
            let mut labels = [0.0, 0.0, 1.0, 0.0, 1.0].repeat(4);
            rng.shuffle(&mut labels);
            let labels = attribute(&crowd.audience, &labels);
            let comparison = Comparison::new(&labels, &found, &responses, 8 * seed + draw).unwrap();
            for difference in &comparison.differences {
                assert_eq!(
                    difference.p > 0.05,
                    holds(difference.estimate, 0.0),
                    "{difference:?}"
                );
                differences.push(f64::from(difference.p <= 0.05));
            }
            for piece in &found.pieces {
                curves.push(f64::from(
                    comparison
                        .partings
                        .iter()
                        .any(|parting| parting.song == piece.song),
                ));
            }
        }
        for piece in &apart.pieces {
            let activity = piece.activity.as_ref().unwrap();
            moments.push(f64::from(!activity.moments.is_empty()));
            coordinated.push(f64::from(activity.p <= 0.05));
        }
        assert!(apart.clusters.members.is_empty(), "{seed}");
    }
    let rates = [differences, curves, moments, coordinated].map(|outcomes| mean(&outcomes));
    assert!(rates.iter().all(|rate| *rate <= 0.07), "{rates:?}");
}

#[test]
fn groups_are_compared_only_on_songs_that_they_heard_alike() {
    let mut rng = Rng::with_seed(1);
    let people = (0..16).map(|_| Person::usual(&mut rng)).collect();
    let crowd = Crowd::new(&mut rng, people, 6, 0.5, |listener, song| {
        if listener < 8 {
            song < 4
        } else {
            song >= 2 || listener == 8
        }
    });
    let common = |values: Vec<f64>| {
        songs_in_common(&attribute(&crowd.audience, &values), &crowd.audience).unwrap()
    };
    assert_eq!(common([[0.0; 8], [1.0; 8]].concat()), [2, 3]);
    assert_eq!(common((0..16).map(f64::from).collect()), [2, 3]);
    assert_eq!(common([0.0, 1.0].repeat(8)).len(), 6);
}

#[test]
fn a_small_varied_group_does_not_part_from_a_large_steady_one() {
    let parts = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let person = |number: usize| {
            let spread = if number < 6 { 2.0 } else { 1.0 };
            Person {
                gain: 1.0 + 0.2 * spread * gaussian(&mut rng),
                delay: 2,
                offset: spread * gaussian(&mut rng),
            }
        };
        let people = (0..20).map(person).collect();
        let audience = Crowd::new(&mut rng, people, 1, 0.3, |_, _| true).audience;
        let groups = attribute(&audience, &[vec![1.0; 6], vec![0.0; 14]].concat());
        f64::from(
            !Comparison::new(&groups, &together(&audience), &[], seed)
                .unwrap()
                .partings
                .is_empty(),
        )
    };
    let rate = mean(&Vec::from_iter((0..200).map(parts)));
    assert!(rate <= 0.09, "{rate}");
}

#[test]
fn listeners_who_stop_early_are_no_cluster() {
    for seed in 0..5 {
        let mut audience = usual(seed, 16, 3, 0.5).audience;
        for (_, panel) in &mut audience.songs {
            for (number, rater) in Arc::make_mut(panel).raters.iter_mut().enumerate() {
                let rising = rater.curves[0]
                    .values
                    .iter()
                    .zip(0..)
                    .map(|(value, row)| value + 0.1 * f64::from(row));
                rater.curves[0] =
                    Curve::measured(rising.take(if number < 8 { 60 } else { 120 }).collect());
            }
        }
        assert!(together(&audience).clusters.members.is_empty(), "{seed}");
    }
}

#[test]
fn listeners_who_differ_by_degrees_are_one_cluster() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let people = (0..30)
            .map(|_| Person {
                delay: 2,
                ..Person::usual(&mut rng)
            })
            .collect();
        assert!(
            together(&Crowd::new(&mut rng, people, 4, 0.3, |_, _| true).audience)
                .clusters
                .members
                .is_empty(),
            "{seed}"
        );
    }
}

#[test]
fn a_shared_jump_is_a_moment() {
    let mut rng = Rng::with_seed(5);
    let mut audience = Crowd::new(
        &mut rng,
        vec![
            Person {
                gain: 0.0,
                delay: 0,
                offset: 0.0
            };
            20
        ],
        1,
        0.05,
        |_, _| true,
    )
    .audience;
    audience.scales[0].high = 10.0;
    for rater in &mut Arc::make_mut(&mut audience.songs[0].1).raters[..15] {
        rater.curves[0].values[61..]
            .iter_mut()
            .for_each(|value| *value -= 2.0);
    }
    let found = together(&audience);
    let [(_, moment)] = Vec::from_iter(found.moments())[..] else {
        panic!("{found:?}")
    };
    assert_eq!(
        (
            moment.direction,
            moment.start,
            moment.end,
            moment.share,
            moment.p
        ),
        (Direction::Fall, 59.0, 62.0, 0.75, 0.001)
    );
}

/// The expected values are those of statsmodels 0.15's MixedLM, by REML.
#[test]
fn variance_components_agree_with_statsmodels() {
    let value = |rater: usize, song: usize| {
        (rater * rater % 7) as f64 / 3.0
            + (song * song % 5) as f64
            + ((rater * 31 + song * 17).pow(2) % 23) as f64 / 10.0
    };
    let cells = (0..12)
        .flat_map(|rater| (0..7).map(move |song| (rater, song)))
        .filter(|(rater, song)| (rater + 2 * song) % 5 != 0);
    let cells = Vec::from_iter(cells.map(|(rater, song)| Cell {
        rater,
        song,
        value: value(rater, song),
        weight: 1.0,
    }));
    let turned = Vec::from_iter(cells.iter().map(|cell| Cell {
        rater: cell.song,
        song: cell.rater,
        ..*cell
    }));
    let (fit, turned) = (
        Crossed::fit(&cells, 12, Songs::Random).unwrap(),
        Crossed::fit(&turned, 7, Songs::Random).unwrap(),
    );
    for (found, expected) in [fit.mean, fit.raters[3].0]
        .into_iter()
        .chain(fit.variances)
        .zip([2.94761, 0.0191, 0.24265, 2.78681, 0.3005])
    {
        assert_near(found, expected, 1e-3);
    }
    assert_near(turned.variances[0], fit.variances[1], 1e-3);
}

/// Shrout and Fleiss's (1979) table 2, with pingouin's values for it.
#[test]
fn the_icc_is_shrout_and_fleiss_s() {
    let sandbox = Sandbox::new();
    let table = [
        [9, 2, 5, 8],
        [6, 1, 3, 2],
        [8, 4, 6, 8],
        [7, 1, 2, 6],
        [10, 5, 6, 9],
        [6, 2, 4, 7],
    ];
    let rows = (0..4).flat_map(|rater| {
        (0..6).map(move |time| format!("p{rater},{time},{}\n", table[time][rater]))
    });
    sandbox.write(
        "song.csv",
        "rater,time,tension\n".to_owned() + &String::from_iter(rows),
    );
    let song = sandbox.json("listeners song.csv")["songs"][0].clone();
    for (key, expected) in [("icc", 0.289764), ("icc_k", 0.620051), ("alpha", 0.909316)] {
        assert_near(&song[key], expected, 1e-5);
    }
}

#[test]
fn a_personal_model_gains_on_songs_that_it_never_saw() {
    let scores = |crowd: &Crowd| {
        let structure = affectid::internals::model::Structure::new(
            affectid::internals::model::Family::Lags,
            &crowd.data.inputs,
            1,
        );
        personal_models(
            &crowd.audience,
            &FoldedData::new(crowd.data.clone()),
            &structure,
            &Cancel::default(),
        )
        .unwrap()
    };
    let gain = |crowd: &Crowd| {
        mean(&Vec::from_iter(
            scores(crowd)
                .iter()
                .map(|one| one.r2[1].unwrap() - one.r2[0].unwrap()),
        ))
    };
    assert!(gain(&two_kinds(2, 8)) > 0.2);
    // These differ only by noise, which a model that saw its held-out song would learn.
    let alike = Crowd::new(
        &mut Rng::with_seed(1),
        vec![
            Person {
                gain: 1.0,
                delay: 2,
                offset: 0.0
            };
            24
        ],
        4,
        1.5,
        |_, _| true,
    );
    assert!((-0.06..0.0).contains(&gain(&alike)), "{}", gain(&alike));
}

/// Without a workspace file.
fn folder(crowd: &Crowd) -> Sandbox {
    let sandbox = Sandbox::new();
    for ((name, panel), song) in crowd.audience.songs.iter().zip(&crowd.data.songs) {
        let features = (0..song.music.rows).map(|row| {
            format!(
                "{row},{},{}\n",
                song.music.inputs[0][row], song.music.inputs[1][row]
            )
        });
        sandbox.write(
            &format!("features/{name}.csv"),
            "time,loud,idle\n".to_owned() + &String::from_iter(features),
        );
        let ratings = panel.raters.iter().flat_map(|rater| {
            rater.curves[0]
                .values
                .iter()
                .enumerate()
                .map(|(row, value)| format!("{},{row},{value}\n", rater.name))
        });
        sandbox.write(
            &format!("ratings/{name}.csv"),
            "rater,time,arousal\n".to_owned() + &String::from_iter(ratings),
        );
    }
    let row = |(number, name): (usize, &String)| {
        format!(
            "{name},{},{},{}\n",
            ["none", "Some", "none", "some"][number % 4],
            20 + number,
            if number < 2 { "left" } else { "right" }
        )
    };
    sandbox.write(
        "people.csv",
        "Participant,training,age,hand\n".to_owned()
            + &String::from_iter(crowd.audience.raters.iter().enumerate().map(row)),
    );
    sandbox
}

fn study() -> Sandbox {
    let sandbox = folder(&two_kinds(3, 4));
    sandbox.run("init");
    sandbox
}

#[test]
fn the_command_reports_it_all_and_the_manual_lists_its_keys() {
    let sandbox = study();
    assert_contains(
        &sandbox.read("workspace.toml"),
        &["raters = \"people.csv\""],
    );
    let result = sandbox.json("listeners --by training --personal --raters age>=20,age<43");
    let (group, listener) = (&result["groups"][0], &result["listeners"][2]);
    assert_eq!(
        (&group["contrast"], &group["input"], &listener["rater"]),
        (&"none − Some".into(), &"loud".into(), &"p001".into())
    );
    assert_near(&group["difference"], -1.0, 0.2);
    assert_near(&listener["delay"], 3.0, 0.2);
    assert!(
        result["moments"]
            .as_array()
            .unwrap()
            .iter()
            .any(|moment| moment["changes"][0]["input"] == "loud")
    );
    crate::manual::assert_listed(&result);
    assert_contains(
        &sandbox.run("listeners --by hand"),
        &["Too small to test", "`left` has 2", "fall into 2 clusters"],
    );
    assert_contains(
        &sandbox.error("listeners --by trainig"),
        &["the nearest is `training`"],
    );
    for plot in ["heat", "groups"] {
        sandbox.run(&format!("plot . {plot} --by training -o {plot}.svg"));
        assert_contains(
            &sandbox.read(&format!("{plot}.svg")),
            &["by training", "Some"],
        );
    }
}

#[test]
fn every_command_takes_a_subset_and_says_which() {
    let sandbox = study();
    for command in [
        "fit",
        "effects",
        "ratings",
        "compare",
        "steps",
        "search --no-save",
    ] {
        let line = format!("{command} --raters training=some,age<26");
        assert_eq!(
            sandbox.json(&line)["subset"],
            serde_json::json!(["p001", "p003", "p005"]),
            "{command}"
        );
        assert_contains(
            &sandbox.warnings(&line),
            &["Only 3 of the 24 raters (training=some,age<26)"],
        );
    }
    let effect = |raters: &str| {
        sandbox.json(&format!("effects {raters}"))["effects"][0]["effect"]
            .as_f64()
            .unwrap()
    };
    assert_near(
        effect("--raters training!=none") / effect("--rater p000,p002,P004"),
        2.0,
        0.4,
    );
    assert_contains(&sandbox.error("fit --raters age>99"), &["no rater meets"]);
    assert_contains(
        &sandbox.error("fit --raters training>2"),
        &["needs numbers", "has `"],
    );
}

#[test]
fn a_table_with_unknown_missing_or_doubled_raters_is_refused() {
    let sandbox = study();
    let table = sandbox.read("people.csv");
    for (changed, message) in [
        (table.replace("p003,", "p03,"), "the nearest is `p003`"),
        (
            table.clone() + "p900,none,3,left\n",
            "`p900` has no ratings",
        ),
        (
            table.replace("p005,Some,25,right\n", ""),
            "has no row for p005",
        ),
        (
            table.clone() + "P001,none,3,left\n",
            "`P001` is here twice, first on line 3",
        ),
    ] {
        sandbox.write("people.csv", changed);
        assert_contains(&sandbox.error("listeners"), &["people.csv", message]);
    }
}

#[test]
fn the_page_sorts_takes_subsets_and_goes_to_moments() {
    let sandbox = study();
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("3");
    assert_contains(
        &workbench.screen(140, 40),
        &[
            "Listeners · song00 · by training",
            "▀",
            "Some (12)",
            "Moments",
        ],
    );
    workbench.press("o o");
    assert_contains(
        &workbench.screen(140, 40),
        &["too few to group by hand", "everyone's mean", "all (24)"],
    );
    workbench.press("o M");
    assert_contains(
        &workbench.screen(140, 48),
        &["by cluster", "cluster 2 (12)", "▸ 0:"],
    );
    workbench.press("W a g e < 3 0 enter");
    assert_contains(
        &workbench.screen(140, 40),
        &["only age<30", "Only 10 of the 24"],
    );
}
