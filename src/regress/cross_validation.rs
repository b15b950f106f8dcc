//! Repeated k-fold cross-validation, with all scaling and tuning inside the folds.

use rayon::prelude::*;

use super::table::{Design, Split};
use super::{Kernel, Svr, TermStatistics, ols, pls};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::limits;
use crate::series::Folds;
use crate::series::linalg::{add_scaled, least_squares};
use crate::series::stats::{Paired, argmax, finite, mean, variance};

const TUNING_FOLDS: usize = 5;
const MOST_TUNED_COMPONENTS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Ols,
    /// With this many components, or as many as the training songs favour.
    Pls(Option<usize>),
    Svr(Svr),
}

#[derive(Debug, Clone)]
pub struct Resampling {
    pub folds: usize,
    pub repeats: usize,
    pub seed: u64,
    /// By song of the table; a group stays in one fold.
    pub groups: Vec<Option<String>>,
}

impl Default for Resampling {
    fn default() -> Self {
        Self { folds: 10, repeats: 50, seed: 0, groups: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub struct Regression {
    /// On the training songs.
    pub r2: Option<f64>,
    /// Least squares only.
    pub adjusted_r2: Option<f64>,
    /// 1 − Σ error² / Σ (target − mean)² over all held-out songs, averaged over the repeats.
    pub cv_r2: Option<f64>,
    pub cv_r2_sd: Option<f64>,
    /// The squared correlation of held-out predictions with the target, which is what Friberg et al. report.
    pub cv_r_squared: Option<f64>,
    pub terms: Vec<TermStatistics>,
    /// What tuning chose on all songs, in words.
    pub settings: String,
    /// Each song's held-out prediction, averaged over the repeats.
    pub predicted: Vec<f64>,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ols => "ols",
            Self::Pls(_) => "pls",
            Self::Svr(Svr { kernel: Kernel::Rbf, .. }) => "svr",
            Self::Svr(_) => "svr-poly",
        }
    }

    fn choices(self, inputs: usize) -> usize {
        match self {
            Self::Ols | Self::Pls(Some(_)) => 1,
            Self::Pls(None) => inputs.min(MOST_TUNED_COMPONENTS),
            Self::Svr(svr) => svr.choices(inputs).len(),
        }
    }

    /// The weight of each input under some of the choices, for the methods that have weights.
    fn weights(self, split: &Split, choices: std::ops::Range<usize>) -> Vec<Vec<f64>> {
        match self {
            Self::Ols => vec![least_squares(&split.inputs, &split.target)],
            Self::Pls(Some(components)) => pls::weights(split, components).split_off(components - 1),
            Self::Pls(None) => pls::weights(split, choices.end).split_off(choices.start),
            Self::Svr(_) => Vec::new(),
        }
    }

    /// The test rows' predictions, in the target's units, under some of the choices.
    fn predict(self, split: &Split, choices: std::ops::Range<usize>) -> Vec<Vec<f64>> {
        let mut predictions = match self {
            Self::Svr(svr) => svr.predict(split, &svr.choices(split.inputs.len())[choices]),
            _ => self.weights(split, choices).iter().map(|weights| split.predict(weights)).collect(),
        };
        predictions
            .iter_mut()
            .flatten()
            .for_each(|value| *value = split.target_scale.mean + split.target_scale.sd * *value);
        predictions
    }

    /// The choice with the least error in an inner cross-validation of the `training` rows.
    fn tune(self, design: &Design, training: &[usize], units: &[usize]) -> usize {
        let mut errors = vec![0.0; self.choices(design.inputs.len())];
        for fold in 0..if errors.len() > 1 { TUNING_FOLDS } else { 0 } {
            let (test, inner): (Vec<usize>, Vec<usize>) =
                training.iter().partition(|&&row| units[row] % TUNING_FOLDS == fold);
            if test.is_empty() || inner.len() < 2 {
                continue;
            }
            let predictions = self.predict(&Split::new(&design.inputs, &design.target, &inner, &test), 0..errors.len());
            for (error, predicted) in errors.iter_mut().zip(predictions) {
                *error +=
                    test.iter().zip(predicted).map(|(&row, value)| (design.target[row] - value).powi(2)).sum::<f64>();
            }
        }
        argmax(errors.iter().map(|error| -error)).unwrap_or(0)
    }

    fn describe(self, choice: usize, inputs: usize) -> String {
        match self {
            Self::Ols => String::new(),
            Self::Pls(components) => format!("{} components", components.unwrap_or(choice + 1)),
            Self::Svr(svr) => {
                let (gamma, cost) = svr.choices(inputs)[choice];
                format!("C {cost}, γ {gamma:.4}, ε {}", svr.epsilon)
            }
        }
    }
}

fn units(design: &Design, resampling: &Resampling) -> Vec<usize> {
    Folds::units(design.songs.iter().map(|&song| resampling.groups.get(song).and_then(Option::as_deref)))
}

/// The fold of each of the design's songs, in each repeat.
pub fn fold_assignments(design: &Design, resampling: &Resampling) -> Vec<Vec<usize>> {
    let units = units(design, resampling);
    let mut rng = fastrand::Rng::with_seed(resampling.seed);
    let mut folds: Vec<usize> =
        (0..units.iter().max().map_or(0, |last| last + 1)).map(|unit| unit % resampling.folds).collect();
    let repeat = |_| {
        rng.shuffle(&mut folds);
        units.iter().map(|&unit| folds[unit]).collect()
    };
    (0..resampling.repeats).map(repeat).collect()
}

pub fn regress(design: &Design, method: Method, resampling: &Resampling, cancel: &Cancel) -> Result<Regression> {
    let (songs, inputs) = (design.target.len(), design.inputs.len());
    match method {
        Method::Pls(Some(components)) if !(1..=inputs).contains(&components) => {
            fail!("PLS takes from 1 to {inputs} components here, not {components}")
        }
        Method::Svr(_) if songs > limits::SVR_SONGS => {
            fail!("{songs} songs are beyond the limit of {} for SVR", limits::SVR_SONGS)
        }
        _ => {}
    }
    let units = units(design, resampling);
    if units.iter().all(|&unit| unit == 0) {
        fail!("one group of songs leaves nothing to hold out");
    }
    let held_out = |folds: &Vec<usize>| {
        let mut predicted = vec![0.0; songs];
        for fold in 0..=folds.iter().copied().max().unwrap_or(0) {
            cancel.check()?;
            let (test, training): (Vec<usize>, Vec<usize>) = (0..songs).partition(|&row| folds[row] == fold);
            let choice = method.tune(design, &training, &units);
            let predictions =
                method.predict(&Split::new(&design.inputs, &design.target, &training, &test), choice..choice + 1);
            test.iter().zip(&predictions[0]).for_each(|(&row, &value)| predicted[row] = value);
        }
        Ok(predicted)
    };
    let repeats: Vec<Vec<f64>> =
        fold_assignments(design, resampling).par_iter().map(held_out).collect::<Result<_>>()?;
    let r2 = |predicted: &Vec<f64>| {
        let error: f64 = predicted.iter().zip(&design.target).map(|(a, b)| (a - b).powi(2)).sum();
        1.0 - error / (variance(&design.target) * (songs - 1) as f64)
    };
    let scores: Vec<f64> = repeats.iter().map(r2).collect();
    let squared: Vec<f64> = repeats
        .iter()
        .map(|predicted| Paired::of_slices(predicted, &design.target).r().unwrap_or(0.0).powi(2))
        .collect();
    let mut predicted = vec![0.0; songs];
    repeats.iter().for_each(|repeat| add_scaled(&mut predicted, 1.0 / repeats.len() as f64, repeat));

    let rows: Vec<usize> = (0..songs).collect();
    let (all, choice) = (Split::new(&design.inputs, &design.target, &rows, &rows), method.tune(design, &rows, &units));
    let betas = method.weights(&all, choice..choice + 1).pop();
    let plain = |(input, name): (usize, &String)| TermStatistics {
        name: name.clone(),
        beta: betas.as_ref().map(|betas| betas[input]),
        sr: None,
        p: None,
    };
    let (adjusted_r2, terms) = if method == Method::Ols {
        ols::statistics(&all, &design.names)
    } else {
        (None, design.names.iter().enumerate().map(plain).collect())
    };
    Ok(Regression {
        r2: finite(r2(&method.predict(&all, choice..choice + 1)[0])),
        cv_r2: finite(mean(&scores)),
        cv_r2_sd: finite(variance(&scores).sqrt()),
        cv_r_squared: finite(mean(&squared)),
        settings: method.describe(choice, inputs),
        adjusted_r2,
        terms,
        predicted,
    })
}
