//! Songs simulated from known systems, by code that shares nothing with the estimators.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::model::{FoldedData, Structure};
use affectid::internals::series::stats::gaussian;
use affectid::internals::series::{Dataset, Music, Recording};
use affectid::internals::validate::{Evaluation, evaluate};

pub const INPUTS: [&str; 3] = ["loud", "fast", "idle"];
pub const OUTPUTS: [&str; 2] = ["valence", "arousal"];

pub type Signals = Vec<Vec<f64>>;

/// The value `lag` rows before `row`, or 0 before the start.
pub fn past(signal: &[f64], row: usize, lag: usize) -> f64 {
    row.checked_sub(lag).map_or(0.0, |row| signal[row])
}

/// y[t] = Σ b[k]·x[t−k] + Σ a[k]·y[t−1−k].
pub fn filter(b: &[f64], a: &[f64], x: &[f64]) -> Vec<f64> {
    let mut y = vec![0.0; x.len()];
    for row in 0..x.len() {
        y[row] = (0..b.len()).map(|k| b[k] * past(x, row, k)).sum::<f64>()
            + (0..a.len())
                .map(|k| a[k] * past(&y, row, k + 1))
                .sum::<f64>();
    }
    y
}

pub fn add(parts: &[Vec<f64>]) -> Vec<f64> {
    (0..parts[0].len())
        .map(|row| parts.iter().map(|part| part[row]).sum())
        .collect()
}

/// Songs of unequal length, every second one with a gap in its ratings. `system` gets three inputs, and two
/// correlated noises with a deviation of 0.3.
pub fn simulate(
    seed: u64,
    songs: usize,
    rows: usize,
    system: impl Fn(&Signals, &Signals) -> Signals,
) -> Dataset {
    let mut rng = fastrand::Rng::with_seed(seed);
    let song = |index: usize| {
        let rows = rows + 7 * (index % 5);
        let mut white = |scale: f64| {
            (0..rows)
                .map(|_| scale * gaussian(&mut rng))
                .collect::<Vec<f64>>()
        };
        let inputs: Signals = INPUTS
            .iter()
            .map(|_| filter(&[1.0], &[0.5], &white(1.0)))
            .collect();
        let shared = white(0.18);
        let mut outputs = system(
            &inputs,
            &OUTPUTS
                .iter()
                .map(|_| add(&[shared.clone(), white(0.24)]))
                .collect(),
        );
        if index % 2 == 1 {
            outputs
                .iter_mut()
                .for_each(|output| output[rows / 2..rows / 2 + 12].fill(f64::NAN));
        }
        Arc::new(Recording::new(
            format!("song{index:03}"),
            Music::new(rows, inputs),
            outputs,
        ))
    };
    Dataset {
        priors: Vec::new(),
        level: None,
        rate: 1.0,
        inputs: INPUTS.map(str::to_owned).to_vec(),
        outputs: OUTPUTS.map(str::to_owned).to_vec(),
        scale: None,
        songs: (0..songs).map(song).collect(),
    }
}

/// An ARX system with `na = 1` on the diagonal: `loud` moves valence after one row, and `fast` arousal after two.
pub fn plain(seed: u64, songs: usize, rows: usize) -> Dataset {
    simulate(seed, songs, rows, |u, e| {
        vec![
            filter(
                &[1.0],
                &[0.7],
                &add(&[filter(&[0.0, 0.6], &[], &u[0]), e[0].clone()]),
            ),
            filter(
                &[1.0],
                &[0.5],
                &add(&[filter(&[0.0, 0.0, -0.8], &[], &u[1]), e[1].clone()]),
            ),
        ]
    })
}

/// The same songs, with each one changed by `change`.
pub fn altered(data: &Dataset, mut change: impl FnMut(usize, &mut Recording)) -> Dataset {
    let song = |(index, song): (usize, &Arc<Recording>)| {
        let mut song = (**song).clone();
        change(index, &mut song);
        Arc::new(song)
    };
    data.with_songs(data.songs.iter().enumerate().map(song).collect())
}

pub fn folded(data: &Dataset) -> Arc<FoldedData> {
    FoldedData::new(data.clone())
}

/// From a model as a workspace would write it, with `;` between the keys.
pub fn structure(keys: &str) -> Structure {
    let spec: affectid::internals::workspace::ModelSpec =
        toml::from_str(&keys.replace(';', "\n")).unwrap();
    spec.structure(&INPUTS.map(str::to_owned), OUTPUTS.len(), &[])
        .unwrap()
}

pub fn fit(data: &Dataset, keys: &str) -> Evaluation {
    evaluate(&folded(data), &structure(keys), &Cancel::default()).unwrap()
}
