//! Effects, delays, blocks of time and the time-series tests, on systems whose answers are known.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::time_series::{dickey_fuller, granger};
use affectid::internals::effects::{Effects, Estimate, StepOptions, estimate_steps};
use affectid::internals::series::grid::Curve;
use affectid::internals::series::stats::{mean, normal_width};
use affectid::internals::series::{Blur, Dataset, Recording};

use crate::support::systems::{add, altered, filter, fit, folded, plain, simulate, structure};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near};

/// `loud` raises valence by 1 after two rows, through a lag of 3 s. Arousal is unrelated, and both have slow noise.
fn late(seed: u64, songs: usize, noise: f64) -> Dataset {
    let pole = (-1.0_f64 / 3.0).exp();
    simulate(seed, songs, 140, |u, e| {
        vec![
            add(&[
                filter(&[0.0, 0.0, 1.0 - pole], &[pole], &u[0]),
                filter(&[noise], &[0.9], &e[0]),
            ]),
            filter(&[1.0], &[0.95], &e[1]),
        ]
    })
}

fn effects(data: &Dataset) -> Effects {
    Effects::new(data, &structure("").inputs, 0, &Cancel::default()).unwrap()
}

fn holds(estimate: Estimate, truth: f64) -> bool {
    (estimate.interval.low..=estimate.interval.high).contains(&truth)
}

#[test]
fn the_delay_does_not_grow_with_the_noise_and_intervals_hold_the_truth() {
    let (mut held, mut studies) = (0, 0);
    for (songs, noise) in [(1, 0.05), (1, 0.7), (4, 0.05), (4, 1.5), (8, 2.0)] {
        let mut delays = Vec::new();
        for seed in 0..12 {
            let effects = effects(&late(seed, songs, noise));
            let found = effects.all[0].finding.as_ref().unwrap();
            held += usize::from(
                holds(found.effect, effects.sds[0])
                    && holds(found.delay, 2.0)
                    && holds(found.half_time, 2.0 + 3.0 * 2_f64.ln()),
            );
            studies += 1;
            delays.push(found.delay.value);
        }
        assert_near(mean(&delays), 2.0, 0.2);
    }
    assert!(10 * held >= 9 * studies, "{held} of {studies}");
}

#[test]
fn unrelated_ratings_seldom_have_an_effect_and_the_interval_agrees_with_p() {
    let mut significant = Vec::new();
    for seed in 0..80 {
        for effect in &effects(&late(seed, [1, 4][seed as usize % 2], 1.0)).all[1..] {
            let found = effect.finding.as_ref().unwrap();
            assert_eq!(found.p > 0.05, holds(found.effect, 0.0), "{found:?}");
            assert!(found.p_adjusted >= found.p);
            significant.push(f64::from(found.p <= 0.05));
        }
    }
    assert!(mean(&significant) <= 0.08, "{}", mean(&significant));
}

#[test]
fn opposed_effects_of_correlated_inputs_keep_their_delays() {
    let (pole, mut held) = ((-1.0_f64 / 3.0).exp(), 0);
    for seed in 0..20 {
        let mixed =
            |u: &[Vec<f64>]| add(&[filter(&[0.85], &[], &u[0]), filter(&[0.53], &[], &u[1])]);
        let data = simulate(seed, 6, 140, |u, e| {
            let late = |gain: f64, input: &[f64]| {
                filter(&[0.0, 0.0, 0.0, gain * (1.0 - pole)], &[pole], input)
            };
            vec![
                add(&[
                    late(1.0, &u[0]),
                    late(-1.0, &mixed(u)),
                    filter(&[0.5], &[0.9], &e[0]),
                ]),
                e[1].clone(),
            ]
        });
        let effects = effects(&altered(&data, |_, song| {
            song.music.inputs[1] = mixed(&song.music.inputs)
        }));
        for (input, gain) in [(0, 1.0), (1, -1.0)] {
            let found = effects.all[input].finding.as_ref().unwrap();
            held += usize::from(
                holds(found.delay, 3.0) && holds(found.effect, gain * effects.sds[input]),
            );
        }
    }
    assert!(held >= 36, "{held} of 40");
}

#[test]
fn ratings_that_are_interpolated_keep_the_size_of_their_effect() {
    let mut shares = Vec::new();
    for seed in 0..10 {
        let sparse = altered(&late(seed, 8, 0.5), |_, song| {
            let sampled = |ratings: &Vec<f64>| {
                let samples = (0..ratings.len())
                    .step_by(4)
                    .map(|row| (row as f64, ratings[row]));
                Curve::from_samples(&Vec::from_iter(samples), 1.0)
            };
            let curves = Vec::from_iter(song.outputs.iter().map(sampled));
            let rows = |curve: &Curve| (0..song.music.rows).map(|row| curve.at(row)).collect();
            *song = Recording {
                blur: Blur::of(&curves),
                ..Recording::new(
                    &song.name,
                    song.music.clone(),
                    curves.iter().map(rows).collect(),
                )
            };
        });
        let effects = effects(&sparse);
        shares.push(effects.all[0].finding.as_ref().unwrap().effect.value / effects.sds[0]);
    }
    assert_near(mean(&shares), 1.0, 0.12);
}

#[test]
fn effects_that_cancel_over_the_songs_are_seen_in_each() {
    let effects = effects(&altered(&late(4, 6, 0.5), |song, recording| {
        let sign = [1.0, -1.0][song % 2];
        recording.music.inputs[0]
            .iter_mut()
            .for_each(|value| *value *= sign);
    }));
    let found = effects.all[0].finding.as_ref().unwrap();
    assert!(
        found
            .by_song
            .iter()
            .all(|&(song, own)| holds(own, [1.0, -1.0][song % 2] * effects.sds[0])),
        "{found:?}"
    );
    assert_near(found.sd_between_songs, 1.1 * effects.sds[0], 0.35);
}

#[test]
fn averaged_rows_keep_a_delay_that_lies_between_them() {
    let pole = (-1.0_f64 / 20.0).exp();
    let mut data = simulate(6, 12, 2000, |u, e| {
        let (weights, slow) = (
            [vec![0.0; 13], vec![1.0 - pole]].concat(),
            filter(&[0.3], &[0.95], &u[0]),
        );
        vec![
            add(&[
                filter(&weights, &[pole], &slow),
                filter(&[0.05], &[0.98], &e[0]),
            ]),
            e[1].clone(),
        ]
    });
    data = altered(&Dataset { rate: 10.0, ..data }, |_, song| {
        song.music.inputs[0] = filter(&[0.3], &[0.95], &song.music.inputs[0])
    });
    let effects = effects(&data);
    let found = effects.all[0].finding.as_ref().unwrap();
    assert!(effects.rows_averaged > 2);
    assert_near(found.effect.value / effects.sds[0], 1.0, 0.04);
    assert_near(found.delay.value, 1.3, 0.08);
}

#[test]
fn a_song_without_the_input_has_no_effect_of_its_own() {
    let data = altered(&late(3, 4, 0.5), |song, recording| {
        if song == 1 {
            recording.music.inputs[0].fill(2.0);
        }
    });
    let songs = effects(&data).all[0]
        .finding
        .as_ref()
        .unwrap()
        .by_song
        .clone();
    assert_eq!(
        Vec::from_iter(songs.iter().map(|(song, _)| *song)),
        [0, 2, 3]
    );
}

#[test]
fn steps_at_a_high_rate_cover_the_whole_response() {
    let pole = (-1.0_f64 / 20.0).exp();
    let data = simulate(5, 4, 1200, |u, e| {
        let weights = [vec![0.0; 30], vec![1.0 - pole]].concat();
        vec![
            add(&[
                filter(&weights, &[pole], &u[0]),
                filter(&[0.02], &[0.98], &e[0]),
            ]),
            e[1].clone(),
        ]
    });
    let data = folded(&Dataset { rate: 10.0, ..data });
    let steps = estimate_steps(
        &data,
        &structure(""),
        StepOptions::default(),
        &Cancel::default(),
    )
    .unwrap();
    assert_eq!(steps[0].response.len(), 141);
    assert_near(steps[0].response[15], 0.0, 0.1);
    assert_near(steps[0].response[140], 1.0, 0.2);
}

fn study(data: &Dataset, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(data, more);
    sandbox
}

#[test]
fn the_command_states_each_finding() {
    let sandbox = study(&late(1, 6, 0.5), "");
    let result = sandbox.json("effects");
    let (loud, idle) = (&result["effects"][0], &result["effects"][2]);
    assert_eq!(
        (&loud["input"], &loud["output"], &loud["delay"]),
        (&"loud".into(), &"valence".into(), &2.0.into())
    );
    assert_near(&loud["effect"], loud["input_sd"].as_f64().unwrap(), 0.15);
    assert!(
        loud["r2_gain_low"].as_f64().unwrap() > 0.2
            && loud["by_song"].as_array().unwrap().len() == 6
    );
    assert!(idle["delay"].is_null() && idle["r2_gain"].as_f64().unwrap() < 0.02);
    assert_contains(
        &sandbox.run("effects"),
        &[
            "When loud rises by one SD",
            "beginning after 2 s",
            "No effect on arousal",
        ],
    );
    let width = |level: &str| {
        let loud = &sandbox.json(&format!("effects --level {level}"))["effects"][0];
        loud["high"].as_f64().unwrap() - loud["low"].as_f64().unwrap()
    };
    assert!(width("0.99") > 1.3 * width("0.8"));
    assert_eq!(
        sandbox.json("effects --song song001")["validation"],
        "blocks"
    );
    assert_contains(&sandbox.error("effects --song song01"), &["unknown song"]);
}

#[test]
fn inputs_that_cannot_be_told_apart_are_a_group() {
    let twins = |difference: f64| {
        altered(&late(2, 6, 1.0), |_, song| {
            let [loud, _, idle] = &mut song.music.inputs[..] else {
                unreachable!()
            };
            idle.iter_mut()
                .zip(loud)
                .for_each(|(idle, loud)| *idle = difference * *idle - *loud);
        })
    };
    for difference in [0.0, 0.02] {
        let result = study(&twins(difference), "").json("effects");
        let group = &result["groups"][0];
        assert_eq!(
            (&group["inputs"], &group["delay"]),
            (&serde_json::json!(["loud", "idle"]), &2.0.into())
        );
        assert!(group["p"].as_f64().unwrap() < 0.01 && group["low"].as_f64().unwrap() > 0.5);
        assert!(
            result["effects"][2]["p"].as_f64().is_none_or(|p| p > 0.05),
            "{}",
            result["effects"][2]
        );
    }
}

#[test]
fn songs_that_differ_show_it() {
    let data = altered(&late(3, 8, 0.3), |index, song| {
        song.outputs[0]
            .iter_mut()
            .for_each(|rating| *rating *= [0.5, 1.5][index % 2]);
    });
    let [alike, apart] =
        [&late(3, 8, 0.3), &data].map(|data| effects(data).all[0].finding.clone().unwrap());
    assert!(alike.sd_between_songs.unwrap() < 0.1);
    assert_near(apart.sd_between_songs, 0.6, 0.12);
    assert!(apart.by_song[1].1.interval.low > apart.by_song[0].1.interval.high);
}

#[test]
fn steps_take_their_delays_and_grades_from_the_effects() {
    let steps = study(&late(4, 8, 1.0), "").json("steps")["steps"].clone();
    assert_eq!(
        (&steps[0]["delay"], &steps[0]["grade"]),
        (&2.into(), &"A".into())
    );
    assert!(steps[0]["low"][6].as_f64().unwrap() > 0.0);
    assert!((1..6).all(|pair| steps[pair]["grade"] != "A" && steps[pair]["grade"] != "B"));
}

#[test]
fn the_page_follows_the_editor_and_one_key_adopts_the_delays() {
    let sandbox = study(&late(5, 5, 0.5), "[models.first]\nnk = 0\n");
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("8");
    assert_contains(
        &workbench.screen(140, 40),
        &["Effects · per SD", "●", "after 2 s", "When loud rises"],
    );
    workbench.press("d");
    assert_eq!(
        workbench.app.session.draft.model.structure.inputs[0].links[0].nk,
        2
    );
    workbench.press("space");
    assert!(!workbench.screen(140, 40).contains("When loud rises"));
}

fn random_walks(seed: u64, songs: usize) -> Dataset {
    let walks = simulate(seed, songs, 200, |_, e| {
        e.iter()
            .map(|steps| filter(&[1.0], &[1.0], steps))
            .collect()
    });
    altered(&walks, |_, song| {
        for input in &mut song.music.inputs {
            *input = filter(&[1.0], &[1.0], input);
        }
    })
}

#[test]
fn blocks_show_no_skill_on_unrelated_random_walks() {
    for (songs, keys) in [
        (1, "family = 'lags'"),
        (2, "family = 'lags'"),
        (1, "na = 1"),
        (2, "family = 'schubert'"),
    ] {
        let scores = (0..30)
            .flat_map(|seed| fit(&random_walks(seed, songs), keys).held_out_r2())
            .flatten()
            .collect::<Vec<f64>>();
        assert!(
            scores.len() > 20 && mean(&scores) < 0.0,
            "{songs}, {keys}: {}",
            mean(&scores)
        );
    }
}

#[test]
fn a_block_s_simulation_owes_nothing_to_its_own_ratings() {
    let data = plain(1, 1, 300);
    // The first block has 36 rows, and the gap after it 8.
    let changed = altered(&data, |_, song| {
        for (output, rows) in [(0, 0..36), (1, 36..44)] {
            song.outputs[output][rows]
                .iter_mut()
                .for_each(|rating| *rating *= -3.0);
        }
    });
    let [before, after] = [&data, &changed].map(|data| {
        fit(data, "na = 1; nb = 2")
            .held_out
            .unwrap()
            .curves
            .remove(0)
            .remove(0)
    });
    assert_near(after[20] - after[5], before[20] - before[5], 1e-9);
    assert!((after[110] - after[100] - before[110] + before[100]).abs() > 1e-3);
    assert!(
        before[..36].iter().all(|value| value.is_finite())
            && before.iter().filter(|value| value.is_nan()).count() >= 6 * 8
    );
}

#[test]
fn one_piece_is_scored_hinted_scanned_and_searched() {
    let sandbox = study(&plain(2, 1, 300), "[models.first]\nna = 1\nnb = 2\n");
    assert_contains(
        &sandbox.run("fit"),
        &["Held-out blocks", "within a piece", "95% over blocks"],
    );
    for command in [
        "fit",
        "search --no-save",
        "scan --na 1 --nb 1-2 --nk 1-2 --save-as scanned",
    ] {
        let r2 = &sandbox.json(command)["scores"]["held_out"]["arousal"]["r2"];
        assert!(r2.as_f64().unwrap() > 0.8, "{command}: {r2}");
        assert_contains(&sandbox.run(command), &["within a piece"]);
    }
    sandbox.run("report -o report.html");
    let mut workbench = Workbench::open(&sandbox);
    assert_contains(
        &workbench.screen(140, 40),
        &["held-out blocks", "to held-out R²"],
    );
    workbench.press("w");
}

#[test]
fn arimax_recovers_a_regression_of_differences() {
    let data = simulate(3, 6, 200, |u, e| {
        let noise = |steps: &Vec<f64>| filter(&[1.0], &[1.0], &filter(&[1.0, 0.4], &[0.5], steps));
        vec![
            add(&[filter(&[0.0, 0.8], &[], &u[0]), noise(&e[0])]),
            noise(&e[1]),
        ]
    });
    let [right, plain] =
        ["family = 'arimax'", "family = 'arimax'; nc = 0; nd = 0"].map(|keys| fit(&data, keys));
    let terms = right.model.terms(&data.outputs);
    let of_loud = terms.iter().position(|term| term.input == Some(0)).unwrap();
    assert_near(right.model.theta[of_loud], 0.8, 0.02);
    assert!(right.residuals.criteria(3).bic < plain.residuals.criteria(3).bic);
    assert!(
        right.differences(0).one_step > right.differences(0).held_out
            && right.differences(0).held_out > Some(0.7)
    );
}

/// The expected values are statsmodels 0.15's, for these very series.
#[test]
fn the_time_series_tests_agree_with_statsmodels() {
    let noise = |step: usize| {
        Vec::from_iter((1..=150).map(|t: usize| (t * t * step % 101) as f64 / 101.0 - 0.5))
    };
    let input = filter(&[1.0], &[0.6], &noise(37));
    let rating = filter(
        &[1.0],
        &[0.9],
        &add(&[filter(&[0.0, 0.2], &[], &input), noise(59)]),
    );
    let (unit_root, causal) = (
        dickey_fuller(&rating).unwrap(),
        granger(&input, &rating, 3).unwrap(),
    );
    assert_eq!(unit_root.lags, 9);
    for (found, expected) in [
        (unit_root.statistic, -4.2109304),
        (unit_root.p, 0.0006314),
        (causal.statistic, 7.2259675),
        (causal.p, 0.0001524),
    ] {
        assert_near(found, expected, 1e-6);
    }
    let mut data = plain(0, 1, 150);
    (data.outputs, data.songs[0]) = (
        vec!["y".to_owned()],
        Arc::new(affectid::internals::series::Recording::new(
            "a",
            affectid::internals::series::Music::new(150, vec![input; 3]),
            vec![rating],
        )),
    );
    let sandbox = study(&data, "[models.first]\ninputs = ['loud']\nna = 2\nnb = 2\n");
    let fit = sandbox.json("fit");
    assert_near(&fit["aic"], 47.92194, 1e-4);
    assert_near(&fit["bic"], 62.90800, 1e-4);
    assert_near(
        &sandbox.json("series --undifferenced --lags 3")["granger"][0]["forward"]["p"],
        causal.p,
        1e-9,
    );
}

#[test]
fn the_level_sets_every_interval() {
    let sandbox = study(&plain(3, 30, 60), "[models.first]\nna = 1\n");
    assert_contains(
        &sandbox.run("fit --level 0.9 --save model.json"),
        &[
            "90% over songs",
            "the 90% band",
            "significant at 90%: beyond 1.64 standard errors",
        ],
    );
    let [narrow, wide] = [0.9, 0.99].map(|level| sandbox.json(&format!("fit --level {level}")));
    let interval = |fit: &serde_json::Value| {
        fit["context"]["valence"]["interval"]["low"]
            .as_f64()
            .unwrap()
    };
    assert!(interval(&wide) < interval(&narrow) && wide["scores"] == narrow["scores"]);
    let band = |options: &str| {
        let rows = sandbox.run(&format!(
            "predict model.json features/song000.csv --bands {options}"
        ));
        crate::support::column(&rows, "valence_high")[0]
            - crate::support::column(&rows, "valence")[0]
    };
    assert_near(
        band("--level 0.5") / band(""),
        normal_width(0.5) / normal_width(0.9),
        1e-6,
    );
    assert_contains(&sandbox.error("fit --level 95"), &["such as 0.95"]);
}
