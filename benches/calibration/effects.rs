//! The tests and intervals of `effects`, `steps` and `series`, and validation on blocks of time.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::time_series::SongTests;
use affectid::internals::effects::{
    Effects, Estimate, Finding, Grade, StepEstimate, StepOptions, graded_steps,
};
use affectid::internals::error::Result;
use affectid::internals::model::{Family, Structure};
use affectid::internals::series::stats::mean;
use affectid::internals::series::{Dataset, Music, Recording};
use fastrand::Rng;
use rayon::prelude::*;

use crate::{Draw, Rate, Table, open, wander};

const PERCEPTUAL: [&str; 9] = [
    "speed",
    "rhythmic_clarity",
    "rhythmic_complexity",
    "articulation",
    "dynamics",
    "modality",
    "pitch",
    "harmonic_complexity",
    "brightness",
];
const MAX_FALSE_EFFECTS: f64 = 0.07;
const MIN_COVERAGE: f64 = 0.9;
/// Of the simulated input, in seconds.
const DELAY: usize = 2;
const TAU: f64 = 2.7;

fn effects(data: &Dataset) -> Option<Effects> {
    Effects::new(
        data,
        &Structure::new(Family::Arx, &data.inputs, 1).inputs,
        0,
        &Cancel::default(),
    )
    .ok()
}

fn findings(draw: &Draw) -> Vec<Finding> {
    effects(&draw.folded.data)
        .into_iter()
        .flat_map(|effects| effects.all)
        .flat_map(|effect| effect.finding)
        .collect()
}

fn steps(draw: &Draw, is_hit: fn(&StepEstimate) -> bool) -> Rate {
    let steps = graded_steps(
        &draw.folded,
        &draw.structure(Family::Arx),
        StepOptions::default(),
        &Cancel::default(),
    );
    Rate::of(
        steps
            .unwrap_or_default()
            .iter()
            .map(|step| Some(is_hit(step))),
    )
}

/// Two minutes of each song, in which the first input has a gain of 1. The second is related to it, and acts too.
fn simulated(songs: usize, noise: f64, seed: u64) -> Dataset {
    const UNHEARD: usize = 40;
    let (mut rng, rows, pole) = (Rng::with_seed(seed), UNHEARD + 120, (-1.0 / TAU).exp());
    let song = |index: usize| {
        let [first, own, idle, slow, quick] =
            [0.8, 0.8, 0.8, 0.9, 0.0].map(|pole| wander(&mut rng, rows, pole));
        let second: Vec<f64> = first
            .iter()
            .zip(own)
            .map(|(first, own)| 0.5 * first + 0.87 * own)
            .collect();
        let (mut ratings, mut lags) = (vec![0.0; rows], [0.0; 2]);
        for row in DELAY..rows {
            lags = [
                pole * lags[0] + (1.0 - pole) * first[row - DELAY],
                0.4 * lags[1] + 0.6 * second[row],
            ];
            ratings[row] = lags[0] - 0.5 * lags[1] + noise * (slow[row] + 0.15 * quick[row]);
        }
        let music = Music::new(
            rows - UNHEARD,
            [first, second, idle]
                .map(|input| input[UNHEARD..].to_vec())
                .to_vec(),
        );
        Arc::new(Recording::new(
            index.to_string(),
            music,
            vec![ratings[UNHEARD..].to_vec()],
        ))
    };
    Dataset {
        rate: 1.0,
        inputs: ["first", "second", "idle"].map(str::to_owned).to_vec(),
        outputs: vec!["rating".to_owned()],
        songs: (0..songs).map(song).collect(),
        ..Dataset::default()
    }
}

/// Returns the least coverage of the effect and the delay.
fn recovery() -> f64 {
    println!("\nsimulated, with a delay of {DELAY} s: 95% intervals that hold the truth");
    println!("songs  noise  effect  delay  half time  by song  found  mean delay  idle found");
    let mut least: f64 = 1.0;
    for (songs, noise) in [1, 4, 8, 40]
        .into_iter()
        .flat_map(|songs| [0.03, 0.5, 2.5].map(|noise| (songs, noise)))
    {
        let one = |seed| {
            let effects = effects(&simulated(songs, noise, seed)).unwrap();
            let [first, idle] = [0, 2].map(|input| effects.all[input].finding.clone().unwrap());
            let holds = |estimate: Estimate, truth: f64| {
                f64::from((estimate.interval.low..=estimate.interval.high).contains(&truth))
            };
            let by_song = mean(&Vec::from_iter(
                first
                    .by_song
                    .iter()
                    .map(|&(_, own)| holds(own, effects.sds[0])),
            ));
            let (is_found, half_time) = (
                f64::from(first.p <= 0.05),
                DELAY as f64 + TAU * std::f64::consts::LN_2,
            );
            [
                holds(first.effect, effects.sds[0]),
                holds(first.delay, DELAY as f64),
                holds(first.half_time, half_time),
                by_song,
                is_found,
                is_found * first.delay.value,
                f64::from(idle.p <= 0.05),
            ]
        };
        let draws: Vec<[f64; 7]> = (0..if songs < 20 { 400 } else { 100 })
            .into_par_iter()
            .map(one)
            .collect();
        let [effect, delay, half, by_song, found, delays, idle] = std::array::from_fn(|part| {
            100.0 * mean(&Vec::from_iter(draws.iter().map(|draw| draw[part])))
        });
        println!(
            "{songs:5} {noise:6} {effect:7.1} {delay:6.1} {half:10.1} {by_song:8.1} {found:6.1} {:11.2} {idle:11.1}",
            delays / found
        );
        least = least.min(effect.min(delay) / 100.0);
    }
    least
}

/// Whether the rates are kept. `paths` are the workspaces among the `sources`.
pub fn check(sources: &[(String, Dataset)], paths: &[String]) -> Result<bool> {
    let mut holds = recovery() >= MIN_COVERAGE;
    let table = |data, is_mismatched| Table {
        data,
        is_mismatched,
        counts_withheld: true,
        draws: 400,
    };
    let significant =
        |draw: &Draw| Rate::of(findings(draw).iter().map(|finding| Some(finding.p <= 0.05)));
    for (name, data) in sources {
        let wrong = table(data, true);
        wrong.heading(&format!("{name}, wrong music, four inputs"));
        wrong.row("effect 5%", significant);
        wrong.row("grade A, B", |draw| {
            steps(draw, |step| {
                step.grade <= Some(Grade::B) && step.grade.is_some()
            })
        });
        wrong.row("step band 2%", |draw| {
            steps(draw, |step| {
                step.low.last() > Some(&0.0) || step.high.last() < Some(&0.0)
            })
        });
        wrong.row("Granger 5%", |draw| {
            let tests = SongTests::of_all(&draw.folded.data, 4, true)
                .into_iter()
                .flat_map(|song| song.granger.concat());
            Rate::of(tests.map(|[forward, _]| Some(forward?.p <= 0.05)))
        });
        wrong.row("skill 2.5%", |draw| {
            let sums = draw
                .evaluate(Family::Arx)
                .filter(|_| draw.folded.blocks().is_some())
                .and_then(|fit| fit.held_out_sums().cloned());
            Rate::of([0, 1].map(|output| Some(sums.as_ref()?.interval(output).ok()?.low > 0.0)))
        });
        wrong.row("ΔR² 2.5%", |draw| {
            let all = effects(&draw.folded.data)
                .and_then(|effects| effects.with_gains(&Cancel::default()).ok());
            Rate::of(
                all.iter()
                    .flat_map(|effects| &effects.all)
                    .map(|effect| Some(effect.r2_gain?.1?.low > 0.0)),
            )
        });
    }
    let real: Vec<Dataset> = paths
        .iter()
        .map(|path| open(path.as_ref(), &PERCEPTUAL))
        .collect::<Result<_>>()?;
    for (path, data) in paths.iter().zip(&real) {
        let (wrong, right) = (table(data, true), table(data, false));
        wrong.heading(&format!("{path}, the nine perceptual inputs"));
        holds &= wrong.row("wrong: 5%", significant) <= MAX_FALSE_EFFECTS;
        wrong.row("any adjusted", |draw| {
            Rate::of([Some(
                findings(draw)
                    .iter()
                    .any(|finding| finding.p_adjusted <= 0.05),
            )])
        });
        // Alone, with dynamics and modality, and among all nine.
        for (label, inputs) in [
            ("speed of 1", &[0][..]),
            ("speed of 3", &[0, 4, 5]),
            ("speed of 9", &[0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ] {
            right.row(label, |draw| {
                let (data, names) = (
                    &draw.folded.data,
                    Vec::from_iter(inputs.iter().map(|&input| PERCEPTUAL[input].to_owned())),
                );
                let found = Effects::new(
                    data,
                    &Structure::new(Family::Arx, &names, 1).inputs,
                    0,
                    &Cancel::default(),
                );
                let of_arousal = found
                    .into_iter()
                    .flat_map(|effects| effects.all)
                    .filter(|effect| effect.output == 1 && effect.inputs == [0]);
                Rate::of(of_arousal.map(|effect| {
                    effect
                        .finding
                        .ok()
                        .map(|finding| finding.p <= 0.05 && finding.effect.value > 0.0)
                }))
            });
        }
    }
    Ok(holds)
}
