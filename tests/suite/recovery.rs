//! Each family finds the system that made its data, and is honest about how sure it is.

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::{self, Grade, StepOptions};
use affectid::internals::model::{Fitted, Link, Structure};
use affectid::internals::series::Dataset;
use affectid::internals::series::stats::{THESIS_LEVEL, normal_width};
use affectid::internals::validate::{self, Leftover, ScanGrid, evaluate};

use crate::support::assert_near;
use crate::support::systems::*;

fn fit_all(data: &Dataset, structure: &Structure) -> Fitted {
    evaluate(&folded(data), structure, &Cancel::default())
        .unwrap()
        .model
}

#[test]
fn arx_is_recovered_over_a_grid_of_orders_and_delays() {
    let feedbacks = [
        [[0, 0], [0, 0]],
        [[1, 0], [0, 2]],
        [[2, 2], [0, 2]],
        [[3, 1], [2, 1]],
    ];
    let links = [
        [(1, 0), (2, 3)],
        [(3, 1), (1, 0)],
        [(0, 1), (2, 5)],
        [(1, 2), (0, 1)],
    ];
    for (seed, (na, links)) in (0..).zip(
        feedbacks
            .into_iter()
            .flat_map(|na| links.map(|links| (na, links))),
    ) {
        // Output o takes input i through links[(o + i) % 2], as (nb, nk).
        let a = |to: usize, from: usize, lag: usize| if to == from { 0.4 } else { -0.15 } / (lag * lag) as f64;
        let b = |output: usize, input: usize, lag: usize| {
            0.5 + 0.3 * output as f64 - 0.9 * input as f64 + 0.1 * lag as f64
        };
        let lags = |output: usize, input: usize| {
            links[(output + input) % 2].1
                ..links[(output + input) % 2].1 + links[(output + input) % 2].0
        };
        let data = simulate(seed, 4, 400, |u, e| {
            let mut y = vec![vec![0.0; u[0].len()]; 2];
            for (row, to) in (0..u[0].len()).flat_map(|row| [(row, 0), (row, 1)]) {
                let fed_back: f64 = (0..2)
                    .flat_map(|from| (1..=na[to][from]).map(move |lag| (from, lag)))
                    .map(|(from, lag)| a(to, from, lag) * past(&y[from], row, lag))
                    .sum();
                let driven: f64 = (0..2)
                    .flat_map(|input| lags(to, input).map(move |lag| (input, lag)))
                    .map(|(input, lag)| b(to, input, lag) * past(&u[input], row, lag))
                    .sum();
                y[to][row] = fed_back + driven + 0.05 * e[to][row];
            }
            y
        });
        let mut structure = structure(&format!("inputs = ['loud', 'fast']; na = {na:?}"));
        for (input, output) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (nb, nk) = links[(output + input) % 2];
            structure.inputs[input].links[output] = Link { on: nb > 0, nb, nk };
        }
        let model = fit_all(&data, &structure);
        assert_eq!(model.theta.len(), structure.parameters());
        for (term, &value) in model.terms(&data.outputs).iter().zip(&model.theta) {
            let (output, place) = (term.output.unwrap(), |names: &[&str]| {
                names.iter().position(|name| *name == term.name)
            });
            assert_near(
                value,
                place(&INPUTS).map_or_else(
                    || a(output, place(&OUTPUTS).unwrap(), term.lag),
                    |input| b(output, input, term.lag),
                ),
                0.02,
            );
        }
    }
}

/// A family's keys, a system of that form, and its coefficients in the model's order.
type Case = (
    &'static str,
    fn(&Signals, &Signals) -> Signals,
    &'static [f64],
);

const OWN_INPUT: &str =
    "inputs = ['loud', 'fast']; nb = { loud = [1, 0], fast = [0, 1] }; nk = { loud = 1, fast = 2 }";

fn driven(u: &Signals, output: usize, a: &[f64]) -> Vec<f64> {
    if output == 0 {
        filter(&[0.0, 0.6], a, &u[0])
    } else {
        filter(&[0.0, 0.0, -0.8], a, &u[1])
    }
}

fn each_output(output: impl Fn(usize) -> [Vec<f64>; 2]) -> Signals {
    (0..2).map(|index| add(&output(index))).collect()
}

const CASES: [Case; 5] = [
    (
        "family = 'arx'; na = [[1, 0], [0, 1]]",
        |u, e| each_output(|o| [driven(u, o, &[0.7]), filter(&[1.0], &[0.7], &e[o])]),
        &[0.7, 0.6, 0.7, -0.8],
    ),
    (
        "family = 'armax'; na = [[1, 0], [0, 1]]",
        |u, e| each_output(|o| [driven(u, o, &[0.7]), filter(&[1.0, 0.4], &[0.7], &e[o])]),
        &[0.7, 0.6, 0.4, 0.7, -0.8, 0.4],
    ),
    (
        "family = 'oe'",
        |u, e| each_output(|o| [driven(u, o, &[0.9, -0.3]), e[o].clone()]),
        &[0.9, -0.3, 0.6, 0.9, -0.3, -0.8],
    ),
    (
        "family = 'bj'; nf = 1",
        |u, e| each_output(|o| [driven(u, o, &[0.4]), filter(&[1.0, 0.3], &[0.8], &e[o])]),
        &[0.4, 0.6, 0.8, 0.3, 0.4, -0.8, 0.8, 0.3],
    ),
    (
        "family = 'schubert'",
        |u, e| each_output(|o| [driven(u, o, &[]), filter(&[1.0], &[1.5, -0.5], &e[o])]),
        &[0.6, 0.5, -0.8, 0.5],
    ),
];

/// Fits many data sets: the estimates must average to the truth, and 98% intervals must cover at about that rate.
fn check_recovery(keys: &str, system: fn(&Signals, &Signals) -> Signals, truth: &[f64]) {
    // One song takes the thesis's formula, and more take the jackknife over their folds.
    for (songs, rows) in [(1, 1200), (4, 300), (30, 40)] {
        let trials = 900 / truth.len();
        let (mut covered, mut means) = (0, vec![0.0; truth.len()]);
        for seed in 0..trials as u64 {
            let model = fit_all(&simulate(seed, songs, rows, system), &structure(keys));
            assert!(
                model.converged && model.theta.len() == truth.len(),
                "{keys}, seed {seed}"
            );
            for (index, sd) in model.standard_errors().into_iter().enumerate() {
                covered += usize::from(
                    (model.theta[index] - truth[index]).abs()
                        <= normal_width(THESIS_LEVEL) * sd.unwrap(),
                );
                means[index] += model.theta[index] / trials as f64;
            }
        }
        let coverage = covered as f64 / (trials * truth.len()) as f64;
        assert!(
            (0.95..0.997).contains(&coverage),
            "{keys}, {songs} songs: {coverage}"
        );
        means
            .iter()
            .zip(truth)
            .for_each(|(&mean, &truth)| assert_near(mean, truth, 0.03));
    }
}

#[test]
fn polynomial_families_are_recovered_and_their_intervals_cover() {
    CASES.into_iter().for_each(|(keys, system, truth)| {
        check_recovery(&format!("{keys}; {OWN_INPUT}"), system, truth)
    });
}

/// Two states seen directly, a direct term for `loud`, and `fast` two rows late.
fn state_space(u: &Signals, e: &Signals) -> Signals {
    let (mut x, mut y) = ([0.0; 2], vec![Vec::new(); 2]);
    for row in 0..u[0].len() {
        let (loud, fast) = (u[0][row], past(&u[1], row, 1));
        y[0].push(x[0] + 0.2 * loud + e[0][row]);
        y[1].push(x[1] - 0.1 * loud + e[1][row]);
        x = [
            0.7 * x[0] + 0.2 * x[1] + 0.6 * loud + 0.1 * fast + 0.6 * e[0][row],
            -0.1 * x[0] + 0.6 * x[1] - 0.8 * fast + 0.1 * e[0][row] + 0.5 * e[1][row],
        ];
    }
    y
}

const STATE_SPACE: &str = "family = 'ss'; inputs = ['loud', 'fast']; nk = { loud = 0, fast = 2 }";

#[test]
fn a_state_space_model_is_recovered_and_its_intervals_cover() {
    check_recovery(
        STATE_SPACE,
        state_space,
        &[
            0.7, 0.2, -0.1, 0.6, 0.6, 0.1, 0.0, -0.8, 0.2, -0.1, 0.6, 0.0, 0.1, 0.5,
        ],
    );
}

#[test]
fn singular_values_fall_after_the_true_order() {
    let values = structure(STATE_SPACE)
        .singular_values(
            &folded(&simulate(1, 5, 400, state_space)),
            &Cancel::default(),
        )
        .unwrap();
    assert!(
        values[1] > 5.0 * values[2] && values[0] < 3.0 * values[1],
        "{values:?}"
    );
}

fn lagged(u: &Signals, e: &Signals) -> Signals {
    let lag = |gain: f64, tau: f64, input: &[f64]| {
        filter(
            &[gain * (1.0 - (-1.0 / tau).exp())],
            &[(-1.0 / tau).exp()],
            input,
        )
    };
    let slow_noise = |output: usize| filter(&[0.2], &[0.8], &e[output]);
    vec![
        add(&[lag(1.0, 3.0, &u[0]), lag(-2.0, 10.0, &u[1]), slow_noise(0)]),
        add(&[lag(1.5, 10.0, &u[0]), slow_noise(1)]),
    ]
}

#[test]
fn lags_are_recovered_and_their_intervals_cover() {
    let truth = [
        ("loud~3s", 0, 1.0),
        ("loud~10s", 0, 0.0),
        ("fast~10s", 0, -2.0),
        ("loud~10s", 1, 1.5),
        ("idle~3s", 1, 0.0),
    ];
    let mut covered = 0;
    for seed in 0..60 {
        let evaluation = fit(
            &simulate(seed, 30, 200, lagged),
            "family = 'lags'; taus = [3, 10]; ridge = 0",
        );
        let (model, terms) = (
            &evaluation.model,
            evaluation.model.terms(&evaluation.folded.data.outputs),
        );
        assert!(
            evaluation.held_out_r2().iter().all(|r2| r2.unwrap() > 0.93),
            "{:?}",
            evaluation.held_out_r2()
        );
        for (name, output, value) in truth {
            let index = terms
                .iter()
                .position(|term| term.name == name && term.output == Some(output))
                .unwrap();
            assert_near(model.theta[index], value, 0.15);
            covered += usize::from(
                (model.theta[index] - value).abs()
                    <= normal_width(THESIS_LEVEL) * model.standard_errors()[index].unwrap(),
            );
        }
    }
    assert!((285..300).contains(&covered), "{covered} of 300");
}

#[test]
fn lags_learn_whether_listeners_start_at_the_centre_or_settled() {
    for from_centre in [0.0, 1.0] {
        let data = altered(&plain(3, 40, 50), |index, song| {
            let level = (index * 7 % 11) as f64 / 5.0 - 1.0;
            song.music.inputs[0]
                .iter_mut()
                .for_each(|value| *value = level + 0.05 * *value);
            for output in &mut song.outputs {
                (1..).zip(output).for_each(|(time, value)| {
                    *value =
                        0.02 * *value + level * (1.0 - from_centre * (-f64::from(time) / 3.0).exp())
                });
            }
        });
        let evaluation = fit(&data, "family = 'lags'; inputs = ['loud']");
        // Song 3 has the level 1.
        let curve = &evaluation.held_out.as_ref().unwrap().curves[3][0];
        assert_near(curve[0], 1.0 - from_centre * (-1.0 / 3.0_f64).exp(), 0.2);
        assert_near(curve[45], 1.0, 0.2);
    }
}

#[test]
fn bands_cover_held_out_songs() {
    let cases = CASES[..4]
        .iter()
        .map(|(keys, system, _)| (format!("{keys}; {OWN_INPUT}"), *system));
    for (keys, system) in cases.chain([
        (STATE_SPACE.to_owned(), state_space as _),
        ("family = 'lags'; taus = [3, 10]".to_owned(), lagged as _),
    ]) {
        let (model, unseen) = (
            fit(&simulate(1, 12, 300, system), &keys).model,
            simulate(2, 20, 300, system),
        );
        let inside = unseen.songs.iter().map(|song| {
            let band = model
                .band(&song.music, &model.simulate(song), false)
                .unwrap();
            song.used()
                .flat_map(|row| [(0, row), (1, row)])
                .filter(|&(o, row)| {
                    (band[o][row].low..=band[o][row].high).contains(&song.outputs[o][row])
                })
                .count()
        });
        assert_near(
            inside.sum::<usize>() as f64 / (2 * unseen.rows_used()) as f64,
            0.98,
            0.012,
        );
    }
}

#[test]
fn the_frequency_response_is_the_transfer_function_s() {
    let model = fit(&plain(5, 4, 150), &format!("{}; {OWN_INPUT}", CASES[0].0)).model;
    let (hertz, response) = validate::frequency_response(&model, 0).pop().unwrap();
    assert_near(hertz, 0.5, 1e-12);
    assert_near(
        response[0].norm(),
        model.theta[1] / (1.0 + model.theta[0]),
        1e-6,
    );
}

#[test]
fn a_fitted_start_recovers_what_each_song_began_with() {
    // The free response of the true pole, of another size in each song. No input explains it.
    let data = altered(&simulate(2, 6, 80, CASES[0].1), |index, song| {
        for (row, value) in song.outputs[0].iter_mut().enumerate() {
            *value += 12.0 * (index as f64 - 2.5) * 0.7_f64.powi(row as i32);
        }
    });
    let keys = format!("{}; {OWN_INPUT}", CASES[0].0);
    let undisturbed = fit(&simulate(2, 6, 80, CASES[0].1), &keys)
        .held_out_sums()
        .unwrap()
        .score(0)
        .rmse
        .unwrap();
    let evaluation = fit(&data, &keys);
    for scores in [
        evaluation.validated().unwrap(),
        validate::validate_on(&evaluation.model, &data.songs).unwrap(),
    ] {
        assert!(scores.blind.score(0).rmse.unwrap() > 5.0 * undisturbed);
        assert_near(
            scores.fitted_start.unwrap().score(0).rmse,
            undisturbed,
            0.15 * undisturbed,
        );
    }
}

#[test]
fn the_data_s_step_responses_give_the_delays() {
    let (data, base) = (plain(9, 6, 300), structure(""));
    let steps = effects::graded_steps(
        &folded(&data),
        &base,
        StepOptions::default(),
        &Cancel::default(),
    )
    .unwrap();
    assert_eq!(
        steps.iter().map(|step| step.delay).collect::<Vec<_>>(),
        [Some(1), None, None, Some(2), None, None]
    );
    assert_eq!(
        [steps[0].grade, steps[1].grade],
        [Some(Grade::A), Some(Grade::D)]
    );
    (0..15).for_each(|row| {
        assert_near(
            steps[0].response[row],
            2.0 * (1.0 - 0.7_f64.powi(row as i32)),
            4.0 * steps[0].sd[row],
        )
    });
    let delays = effects::delays(&data, &base.inputs, 0, &Cancel::default()).unwrap();
    assert_eq!(
        effects::adopt_delays(&base, &delays).inputs[1].links[1].nk,
        2
    );
}

#[test]
fn residuals_are_white_for_the_true_structure_and_show_a_wrong_delay() {
    let data = plain(11, 6, 300);
    let right = fit(&data, &format!("{}; {OWN_INPUT}", CASES[0].0));
    assert!(right.residuals.autocorrelation(1).ljung_box.unwrap().1 > 0.02);
    assert_eq!(right.residuals.strongest_leftover(1), None);
    let wrong = fit(&data, "na = 0; nk = 6");
    assert!(wrong.residuals.autocorrelation(0).ljung_box.unwrap().1 < 1e-6);
    assert_eq!(
        wrong.residuals.strongest_leftover(1),
        Some(Leftover {
            input: "fast".to_owned(),
            lag: 2
        })
    );
}

#[test]
fn the_scan_s_points_score_as_their_structures_do() {
    let (folded, cancel) = (folded(&plain(2, 5, 120)), Cancel::default());
    let points = validate::scan(
        &folded,
        &structure(""),
        ScanGrid {
            na: [1, 2],
            nb: [1, 1],
            nk: [0, 3],
        },
        &cancel,
        || (),
    )
    .unwrap();
    let best = |output: usize| {
        points
            .iter()
            .max_by(|a, b| a.r2[output].unwrap().total_cmp(&b.r2[output].unwrap()))
            .unwrap()
            .nk
    };
    assert_eq!((points.len(), best(0), best(1)), (8, 1, 2));
    assert_eq!(
        points[5].r2,
        evaluate(&folded, &points[5].structure, &cancel)
            .unwrap()
            .held_out_r2()
    );
}

#[test]
fn ridge_shrinks_inputs_and_collinear_ones_are_named() {
    let data = altered(&plain(4, 5, 100), |_, song| {
        song.music.inputs[2] = song.music.inputs[0]
            .iter()
            .map(|value| 3.0 * value + 1e4)
            .collect()
    });
    let evaluation = fit(&data, "na = 1");
    assert_eq!(evaluation.redundant_inputs(), ["idle"]);
    assert_near(
        evaluation.held_out_r2()[0],
        fit(&data, "na = 1; inputs = ['loud', 'fast']").held_out_r2()[0].unwrap(),
        1e-6,
    );
    let gain = |ridge: &str| {
        fit(
            &data,
            &format!("na = 0; inputs = ['loud']; ridge = {ridge}"),
        )
        .model
        .theta[0]
    };
    assert_near(gain("1"), gain("0") / 2.0, 1e-9);
}

#[test]
fn an_unstable_model_is_reported_and_not_scored() {
    let data = simulate(1, 4, 40, |u, _| {
        (0..2).map(|o| filter(&[0.0, 1.0], &[1.1], &u[o])).collect()
    });
    let evaluation = fit(&data, "na = [[1, 0], [0, 1]]");
    assert!(!evaluation.model.is_stable() && evaluation.training.is_err());
    assert!(
        evaluation
            .held_out
            .unwrap_err()
            .to_string()
            .contains("unstable")
    );
}

#[test]
fn a_song_that_lacks_an_input_takes_the_training_mean() {
    let data = altered(&plain(6, 4, 80), |_, song| {
        song.music.inputs[0]
            .iter_mut()
            .for_each(|value| *value += 50.0)
    });
    let lacking = fit(
        &altered(&data, |index, song| {
            song.music.inputs[0].truncate(if index == 0 { 0 } else { song.music.rows })
        }),
        "",
    );
    let mean = lacking.model.scaling.input_means[0];
    let filled = fit(
        &altered(&data, |index, song| {
            song.music.inputs[0]
                .iter_mut()
                .filter(|_| index == 0)
                .for_each(|value| *value = mean)
        }),
        "",
    );
    lacking
        .model
        .theta
        .iter()
        .zip(&filled.model.theta)
        .for_each(|(&a, &b)| assert_near(a, b, 1e-9));
}
