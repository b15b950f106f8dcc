//! Scores, predictions and marks stay true on the awkward data that real studies have.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::{Grade, StepOptions, graded_steps};
use affectid::internals::model::{Centre, Family, Structure};
use affectid::internals::series::stats::gaussian;
use affectid::internals::series::{Dataset, Music, Recording, in_blocks};
use affectid::internals::validate::{ScoreSums, evaluate};
use serde_json::Value;

use crate::support::sandbox::sine;
use crate::support::systems::*;
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains, assert_near, column};

/// The same songs, rated only where `is_rated(song, row)`.
fn rated_only(data: &Dataset, mut is_rated: impl FnMut(usize, usize) -> bool) -> Dataset {
    altered(data, |index, song| {
        for row in (0..song.music.rows).filter(|&row| !is_rated(index, row)) {
            song.outputs
                .iter_mut()
                .for_each(|ratings| ratings[row] = f64::NAN);
        }
        *song = Recording::new(
            &song.name,
            Music::new(song.music.rows, song.music.inputs.clone()),
            song.outputs.clone(),
        );
    })
}

fn keys(family: Family) -> String {
    format!(
        "family = '{}'; nk = {{ loud = 1, fast = 2 }}",
        family.name()
    )
}

#[test]
fn wherever_ratings_start_stop_or_break_no_family_fits_worse_than_no_inputs() {
    const CASES: u64 = 40;
    for family in Family::ALL {
        let mut answered = 0;
        for seed in 0..CASES {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (start, jitter) = (rng.usize(0..50), rng.usize(1..8));
            let (end, gap) = (rng.usize(start + 35..110), rng.usize(start..100));
            let gap = gap..gap + rng.usize(0..12);
            let data = rated_only(&plain(seed, rng.usize(2..9), 110), |song, row| {
                (start + song % jitter..end).contains(&row) && !gap.contains(&row)
            });
            // Silence and fades are wild values that only unrated rows have, and they may be all that an input shows.
            let (wild, idle) = (
                [0.0, -30.0, 1e6][seed as usize % 3],
                [1.0, 1e-6][seed as usize / 3 % 2],
            );
            let data = altered(&data, |index, song| {
                song.music.inputs[2]
                    .iter_mut()
                    .for_each(|value| *value *= idle);
                for row in (0..start / 3).chain(end + 2..song.music.rows.min(end + 6)) {
                    song.music.inputs[2][row] += wild * (1 + index) as f64;
                }
            });
            let centre = if rng.bool() {
                Centre::Global
            } else {
                Centre::Song
            };
            let structure = Structure {
                centre,
                ..structure(&keys(family))
            };
            let Ok(evaluation) = evaluate(&folded(&data), &structure, &Cancel::default()) else {
                continue;
            };
            let Ok(training) = &evaluation.training else {
                continue;
            };
            answered += 1;
            // With no inputs, the training R² is 0.
            let (fitted, held_out) = (training.sums.all_r2(), evaluation.held_out_r2());
            assert!(
                fitted.iter().all(|r2| r2.unwrap() > 0.0),
                "{family:?}, seed {seed}: {fitted:?}"
            );
            assert!(
                held_out.iter().flatten().all(|&r2| r2 > -1.0),
                "{family:?}, seed {seed}: {held_out:?}"
            );
        }
        assert!(
            answered >= CASES - 2,
            "{family:?} answered {answered} of {CASES}"
        );
    }
}

#[test]
fn ratings_that_begin_at_fifteen_seconds_score_as_well_as_whole_ones() {
    let [whole, late] = [0, 15].map(|start| {
        let r2 = |seed| {
            fit(
                &rated_only(&plain(seed, 8, 90), |_, row| row >= start),
                "family = 'lags'; nk = 1",
            )
            .held_out_r2()[0]
        };
        (0..10).map(|seed| r2(seed).unwrap() / 10.0).sum::<f64>()
    });
    assert!(whole > 0.8);
    assert_near(late, whole, 0.03);
}

#[test]
fn skipped_seconds_are_neither_fitted_nor_scored() {
    let data = plain(1, 5, 60);
    let unsettled = altered(&data, |_, song| song.outputs[0][..8].fill(50.0));
    let [skipped, absent] = [
        (&unsettled, "[ratings]\nskip = 8"),
        (&rated_only(&data, |_, row| row >= 8), ""),
    ]
    .map(|(data, more)| {
        let sandbox = Sandbox::new();
        sandbox.write_study(data, more);
        sandbox.json("fit")
    });
    assert_eq!(skipped["samples"], data.rows_used() - 5 * 8);
    for part in ["scores", "context", "model"] {
        assert_eq!(skipped[part], absent[part]);
    }
}

/// Songs with levels of their own, rated from −1 to 1.
fn on_a_scale(seed: u64, songs: usize) -> Dataset {
    altered(&plain(seed, songs, 60), |index, song| {
        let level = (index * 3 % 7) as f64 / 2.0 - 1.5;
        song.music.inputs[0]
            .iter_mut()
            .for_each(|value| *value += level);
        song.outputs[0]
            .iter_mut()
            .for_each(|value| *value += 2.0 * level);
        song.outputs
            .iter_mut()
            .flatten()
            .for_each(|value| *value = 0.4 * (*value / 6.0).tanh());
    })
}

#[test]
fn strange_music_stays_inside_the_scale_and_gets_a_wider_band() {
    let far = Sandbox::new();
    far.write_study(
        &altered(&on_a_scale(2, 2), |index, song| {
            song.music.inputs[0]
                .iter_mut()
                .for_each(|u| *u += 500.0 * index as f64)
        }),
        "",
    );
    for family in Family::ALL {
        for scale in ["", "[ratings]\nscale = [-1, 1]\n"] {
            let sandbox = Sandbox::new();
            sandbox.write_study(
                &on_a_scale(1, 8),
                &format!("{scale}[models.m]\n{}", keys(family).replace(';', "\n")),
            );
            sandbox.run("fit --save model.json");
            far.write("model.json", sandbox.read("model.json"));
            let [usual, strange] = [0, 1].map(|song| {
                let csv = far.run(&format!(
                    "predict model.json features/song00{song}.csv --bands"
                ));
                let [value, low, high] =
                    ["valence", "valence_low", "valence_high"].map(|name| column(&csv, name));
                assert!(value.iter().all(|value| value.abs() <= 1.0), "{family:?}");
                assert!(
                    scale.is_empty() || low.iter().chain(&high).all(|edge| edge.abs() <= 1.0),
                    "{family:?}"
                );
                high[30] - low[30]
            });
            assert!(
                usual < 0.8 && strange > 2.0 * usual,
                "{family:?}: {usual} and {strange}"
            );
        }
    }
}

#[test]
fn one_song_far_from_the_others_does_not_ruin_the_score() {
    let data = altered(&on_a_scale(1, 6), |index, song| {
        song.music
            .inputs
            .iter_mut()
            .flatten()
            .for_each(|value| *value -= 300.0 * f64::from(index == 2))
    });
    for family in Family::ALL {
        let Ok(held_out) = fit(&data, &keys(family)).held_out else {
            continue;
        };
        let (low, high) =
            affectid::internals::series::stats::extent(held_out.curves[2].concat()).unwrap();
        assert!(-0.4 < low && high < 0.4, "{family:?}: {low} to {high}");
    }
}

#[test]
fn scores_are_those_of_what_predict_prints() {
    let data = rated_only(&on_a_scale(4, 6), |song, row| row >= 12 + song);
    let data = altered(&data, |index, song| {
        song.music.inputs[0][..5].fill(-40.0 * index as f64)
    });
    for (family, centre) in Family::ALL
        .into_iter()
        .flat_map(|family| [(family, "global"), (family, "song")])
    {
        let sandbox = Sandbox::new();
        let model = format!(
            "[models.m]\ncentre = '{centre}'\n{}",
            keys(family).replace(';', "\n")
        );
        sandbox.write_study(&data, &format!("sealed = ['song004', 'song005']\n{model}"));
        let scored =
            &sandbox.json("fit --open-seal --save model.json")["scores"]["sealed"]["valence"];
        let printed = [4, 5].map(|song| {
            vec![column(
                &sandbox.run(&format!("predict model.json features/song00{song}.csv")),
                "valence",
            )]
        });
        // Gaps of more than ten seconds stay gaps, so the study has the rows of these songs.
        let expected = ScoreSums::new(data.songs[4..].to_vec(), &printed, Centre::Global).score(0);
        assert_near(&scored["r2_within"], expected.r2_within.unwrap(), 1e-9);
        if centre == "global" {
            assert_near(&scored["r2"], expected.r2.unwrap(), 1e-9);
        }
    }
}

#[test]
fn a_song_without_a_beat_has_no_tempo() {
    let sandbox = Sandbox::new();
    sandbox.write_wav("drone.wav", 8000, sine(220.0, 0.1, 8000, 6.0));
    for options in ["", "--per-song"] {
        let csv = sandbox.run(&format!("features drone.wav --set tempo,rms {options}"));
        assert!(
            column(&csv, "tempo").iter().all(|tempo| tempo.is_nan())
                && column(&csv, "rms")[0] > 0.05,
            "{csv}"
        );
    }
}

#[test]
fn a_flat_line_gets_no_credit_in_the_song_list() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&on_a_scale(1, 7), "[models.flat]\ninputs = []\nna = 0");
    let mut workbench = Workbench::open(&sandbox);
    let scores = workbench
        .app
        .session
        .outcome
        .clone()
        .unwrap()
        .song_r2
        .concat();
    assert_eq!(scores.len(), 14);
    scores.into_iter().for_each(|r2| assert_near(r2, 0.0, 1e-9));
    assert_contains(&workbench.screen(160, 48), &["R² within", ".00   .00"]);
}

/// Slow ratings with levels of their own, which owe nothing to the music.
fn unrelated(seed: u64, songs: usize) -> Dataset {
    let mut rng = fastrand::Rng::with_seed(seed);
    let data = simulate(seed, songs, 70, |_, e| {
        e.iter()
            .map(|noise| filter(&[1.0], &[0.93], noise))
            .collect()
    });
    altered(&data, |_, song| {
        song.music.inputs = song
            .music
            .inputs
            .iter()
            .map(|input| filter(&[1.0], &[0.7], input))
            .collect();
        for signal in song.music.inputs.iter_mut().chain(&mut song.outputs) {
            let level = gaussian(&mut rng);
            signal.iter_mut().for_each(|value| *value += level);
        }
    })
}

#[test]
fn on_unrelated_ratings_no_family_marks_more_than_one_input_term_in_twenty() {
    for (family, songs) in Family::ALL
        .into_iter()
        .flat_map(|family| [1, 2, 4, 8].map(|songs| (family, songs)))
    {
        let (mut marked, mut terms, mut tested) = (0, 0, 0);
        for seed in 0..if family.is_closed_form() { 100 } else { 30 } {
            let data = unrelated(seed, songs);
            let model = fit(&data, &format!("family = '{}'", family.name())).model;
            for (_, mark) in model
                .terms(&data.outputs)
                .iter()
                .zip(model.marks())
                .filter(|(term, _)| term.input.is_some())
            {
                assert!(mark.is_some() || model.withheld.is_some() || songs < 4);
                terms += 1;
                tested += usize::from(mark.is_some());
                marked += usize::from(mark == Some(true));
            }
        }
        assert!(
            20 * marked <= terms,
            "{family:?}, {songs} songs: {marked} of {terms}"
        );
        assert!(
            songs == 1 || 2 * tested > terms,
            "{family:?}, {songs} songs: {tested} of {terms} were tested"
        );
    }
}

#[test]
fn real_effects_are_still_marked() {
    for family in Family::ALL {
        let model = fit(&plain(1, 6, 80), &keys(family)).model;
        let terms = model
            .terms(&OUTPUTS.map(str::to_owned))
            .into_iter()
            .zip(model.marks());
        let marked: Vec<_> = terms
            .filter(|(_, mark)| *mark == Some(true))
            .filter_map(|(term, _)| term.input)
            .collect();
        assert!(marked.contains(&0) && marked.contains(&1), "{family:?}");
    }
}

#[test]
fn what_one_song_cannot_tell_is_withheld_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&unrelated(1, 1), "[models.m]\nfamily = 'oe'\nnf = 1");
    assert_contains(
        &sandbox.run("fit --save model.json"),
        &["marks are withheld", "too correlated"],
    );
    let model = &sandbox.json("fit")["model"];
    assert!(
        model["coefficients"]
            .as_array()
            .unwrap()
            .iter()
            .all(|term| term["sd"].is_null())
    );
    assert_eq!(model["significant_share"], Value::Null);
    // Another song does not get the band of the one that the model was fitted to, even under its name.
    sandbox.write(
        "other/song000.csv",
        sandbox
            .read("features/song000.csv")
            .replace("\n5,", "\n5,1")
            .replace("1-", "-1"),
    );
    assert_contains(
        &sandbox.warnings("predict model.json other/song000.csv --bands"),
        &["no band", "no held-out errors"],
    );
    assert!(
        column(
            &sandbox.run("predict model.json other/song000.csv --bands"),
            "valence_low"
        )[0]
        .is_nan()
    );
}

#[test]
fn intervals_of_cross_validated_scores_cover_or_are_withheld() {
    let unseen = unrelated(1000, 300);
    let cut = |song: &Arc<Recording>| {
        in_blocks(&unseen.with_songs(vec![song.clone()]))
            .unwrap()
            .songs
    };
    let blocks = unseen.with_songs(unseen.songs.iter().flat_map(cut).collect());
    for (songs, least_answered) in [(1, 100), (2, 100), (3, 0), (5, 100), (12, 290)] {
        let (mut answered, mut covered) = (0, 0);
        let unseen = if songs <= 2 { &blocks } else { &unseen };
        for seed in 0..150 {
            let evaluation = fit(&unrelated(seed, songs), "na = 1");
            let simulations: Vec<_> = unseen
                .songs
                .iter()
                .map(|song| evaluation.model.simulate(song))
                .collect();
            let truth = ScoreSums::new(unseen.songs.clone(), &simulations, Centre::Global);
            for output in 0..2 {
                let Some(interval) = evaluation
                    .held_out
                    .iter()
                    .find_map(|all| all.sums.interval(output).ok())
                else {
                    continue;
                };
                assert!(interval.low > -20.0 && interval.high < 1.0, "{interval:?}");
                answered += 1;
                covered +=
                    usize::from((interval.low..interval.high).contains(&truth.r2(output).unwrap()));
            }
        }
        assert!(
            answered >= least_answered && 100 * covered >= 92 * answered,
            "{songs} songs: {covered} of {answered}"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 3, 60), "");
    assert_contains(&sandbox.run("fit"), &["no interval", "at least 5 songs"]);
}

#[test]
fn unrelated_ratings_never_get_grade_a() {
    for seed in 0..60 {
        let folded = folded(&unrelated(seed, 4));
        let steps = graded_steps(
            &folded,
            &structure(""),
            StepOptions::default(),
            &Cancel::default(),
        );
        assert!(
            steps
                .unwrap()
                .iter()
                .all(|step| step.grade != Some(Grade::A)),
            "seed {seed}"
        );
    }
}
