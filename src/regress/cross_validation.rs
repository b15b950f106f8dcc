//! Repeated k-fold cross-validation, with all scaling and tuning inside the folds.

use rayon::prelude::*;

use super::table::{Design, Scale, Split};
use super::{Kernel, Svr, TermStatistics, ols, pls};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::limits;
use crate::series::Folds;
use crate::series::linalg::{add_scaled, least_squares};
use crate::series::stats::{Paired, argmax, finite, mean, variance};

/// The customary number for an inner cross-validation.
const TUNING_FOLDS: usize = 5;
const MAX_TUNED_COMPONENTS: usize = 10;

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
        Self {
            folds: 10,
            repeats: 50,
            seed: 0,
            groups: Vec::new(),
        }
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
    /// Least squares predicts well only with some ten songs for each input.
    pub fn suited(songs: usize, inputs: usize) -> Self {
        if songs >= 10 * inputs || inputs < 2 {
            Self::Ols
        } else {
            Self::Pls(None)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ols => "ols",
            Self::Pls(_) => "pls",
            Self::Svr(Svr {
                kernel: Kernel::Rbf,
                ..
            }) => "svr",
            Self::Svr(_) => "svr-poly",
        }
    }

    fn choices(self, inputs: usize) -> usize {
        match self {
            Self::Ols | Self::Pls(Some(_)) => 1,
            Self::Pls(None) => inputs.min(MAX_TUNED_COMPONENTS),
            Self::Svr(svr) => svr.choices(inputs).len(),
        }
    }

    /// The weight of each input under some of the choices, for the methods that have weights.
    fn weights(self, split: &Split, choices: std::ops::Range<usize>) -> Vec<Vec<f64>> {
        match self {
            Self::Ols => vec![least_squares(&split.inputs, &split.target)],
            Self::Pls(Some(components)) => {
                pls::weights(split, components).split_off(components - 1)
            }
            Self::Pls(None) => pls::weights(split, choices.end).split_off(choices.start),
            Self::Svr(_) => Vec::new(),
        }
    }

    /// The test rows' predictions, in the target's units, under some of the choices.
    fn predict(self, split: &Split, choices: std::ops::Range<usize>) -> Vec<Vec<f64>> {
        let mut predictions = match self {
            Self::Svr(svr) => svr.predict(split, &svr.choices(split.inputs.len())[choices]),
            _ => self
                .weights(split, choices)
                .iter()
                .map(|weights| split.predict(weights))
                .collect(),
        };
        for value in predictions.iter_mut().flatten() {
            *value = split.target_scale.mean + split.target_scale.sd * *value;
        }
        predictions
    }

    /// The choice with the least error in an inner cross-validation of the `training` rows.
    fn tune(
        self,
        inputs: &[Vec<f64>],
        target: &[f64],
        training: &[usize],
        units: &[usize],
        cancel: &Cancel,
    ) -> Result<usize> {
        let mut errors = vec![0.0; self.choices(inputs.len())];
        for fold in 0..if errors.len() > 1 { TUNING_FOLDS } else { 0 } {
            cancel.check()?;
            let (test, inner): (Vec<usize>, Vec<usize>) = training
                .iter()
                .partition(|&&row| units[row] % TUNING_FOLDS == fold);
            if test.is_empty() || inner.len() < 2 {
                continue;
            }
            let predictions =
                self.predict(&Split::new(inputs, target, &inner, &test), 0..errors.len());
            for (error, predicted) in errors.iter_mut().zip(predictions) {
                *error += test
                    .iter()
                    .zip(predicted)
                    .map(|(&row, value)| (target[row] - value).powi(2))
                    .sum::<f64>();
            }
        }
        Ok(argmax(errors.iter().map(|error| -error)).unwrap_or(0))
    }

    /// Tunes and fits on `training`. In a chain this method predicts each link, and least squares goes on from those.
    fn predict_target(
        self,
        design: &Design,
        training: &[usize],
        test: &[usize],
        units: &[usize],
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        let direct = |target: &[f64]| {
            let choice = self.tune(&design.inputs, target, training, units, cancel)?;
            let split = Split::new(&design.inputs, target, training, test);
            Ok(self.predict(&split, choice..choice + 1).swap_remove(0))
        };
        if design.links.is_empty() {
            return direct(&design.target);
        }
        // The test songs' own ratings of the links are replaced by predictions, which stand after all the real rows.
        let links: Vec<Vec<f64>> = design
            .links
            .iter()
            .map(|(_, rated)| Ok([rated.clone(), direct(rated)?].concat()))
            .collect::<Result<_>>()?;
        let target = [design.target.clone(), vec![0.0; test.len()]].concat();
        let predicted: Vec<usize> = (design.target.len()..target.len()).collect();
        let split = Split::new(&links, &target, training, &predicted);
        Ok(Self::Ols.predict(&split, 0..1).swap_remove(0))
    }

    fn describe(self, choice: usize, inputs: usize) -> String {
        match self {
            Self::Ols => String::new(),
            Self::Pls(components) => match components.unwrap_or(choice + 1) {
                1 => "1 component".to_owned(),
                more => format!("{more} components"),
            },
            Self::Svr(svr) => {
                let (gamma, cost) = svr.choices(inputs)[choice];
                format!("C {cost}, γ {gamma:.4}, ε {}", svr.epsilon)
            }
        }
    }
}

fn units(design: &Design, resampling: &Resampling) -> Vec<usize> {
    Folds::units(
        design
            .songs
            .iter()
            .map(|&song| resampling.groups.get(song).and_then(Option::as_deref)),
    )
}

/// The fold of each of the design's songs, in each repeat.
pub fn fold_assignments(design: &Design, resampling: &Resampling) -> Vec<Vec<usize>> {
    let units = units(design, resampling);
    let mut rng = fastrand::Rng::with_seed(resampling.seed);
    let mut folds: Vec<usize> = (0..units.iter().max().map_or(0, |last| last + 1))
        .map(|unit| unit % resampling.folds)
        .collect();
    let repeat = |_| {
        rng.shuffle(&mut folds);
        units.iter().map(|&unit| folds[unit]).collect()
    };
    (0..resampling.repeats).map(repeat).collect()
}

pub fn regress(
    design: &Design,
    method: Method,
    resampling: &Resampling,
    cancel: &Cancel,
) -> Result<Regression> {
    let (songs, inputs) = (design.target.len(), design.inputs.len());
    match method {
        Method::Pls(Some(components)) if !(1..=inputs).contains(&components) => {
            fail!("PLS takes from 1 to {inputs} components here, not {components}")
        }
        Method::Svr(_) if songs > limits::SVR_SONGS => {
            fail!(
                "{songs} songs are beyond the limit of {} for SVR",
                limits::SVR_SONGS
            )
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
            let (test, training): (Vec<usize>, Vec<usize>) =
                (0..songs).partition(|&row| folds[row] == fold);
            let predictions = method.predict_target(design, &training, &test, &units, cancel)?;
            for (&row, value) in test.iter().zip(predictions) {
                predicted[row] = value;
            }
        }
        Ok(predicted)
    };
    let repeats: Vec<Vec<f64>> = fold_assignments(design, resampling)
        .par_iter()
        .map(held_out)
        .collect::<Result<_>>()?;
    let r2 = |predicted: &Vec<f64>| {
        let error: f64 = predicted
            .iter()
            .zip(&design.target)
            .map(|(a, b)| (a - b).powi(2))
            .sum();
        1.0 - error / (variance(&design.target) * (songs - 1) as f64)
    };
    let scores: Vec<f64> = repeats.iter().map(r2).collect();
    let squared: Vec<f64> = repeats
        .iter()
        .map(|predicted| {
            Paired::of_slices(predicted, &design.target)
                .r()
                .unwrap_or(0.0)
                .powi(2)
        })
        .collect();
    let mut predicted = vec![0.0; songs];
    for repeat in repeats.iter() {
        add_scaled(&mut predicted, 1.0 / repeats.len() as f64, repeat);
    }

    let rows: Vec<usize> = (0..songs).collect();
    let training_r2 = finite(r2(
        &method.predict_target(design, &rows, &rows, &units, cancel)?
    ));
    // A chain is described by its last stage.
    let (method, (names, columns)) = match design.links.is_empty() {
        true => (method, (design.names.clone(), design.inputs.clone())),
        false => (Method::Ols, design.links.iter().cloned().unzip()),
    };
    let (all, choice) = (
        Split::new(&columns, &design.target, &rows, &rows),
        method.tune(&columns, &design.target, &rows, &units, cancel)?,
    );
    let betas = method.weights(&all, choice..choice + 1).pop();
    let plain = |(input, name): (usize, &String)| TermStatistics {
        name: name.clone(),
        beta: betas.as_ref().map(|betas| betas[input]),
        sr: None,
        p: None,
    };
    let (adjusted_r2, terms) = if method == Method::Ols {
        ols::statistics(&all, &names)
    } else {
        (None, names.iter().enumerate().map(plain).collect())
    };
    Ok(Regression {
        r2: training_r2,
        adjusted_r2: adjusted_r2.filter(|_| design.links.is_empty()),
        cv_r2: finite(mean(&scores)),
        cv_r2_sd: finite(variance(&scores).sqrt()),
        cv_r_squared: finite(mean(&squared)),
        settings: method.describe(choice, inputs),
        terms,
        predicted,
    })
}

impl Regression {
    /// The intercept and a weight per input in the data's own units, for the methods that are linear.
    pub fn equation(&self, design: &Design) -> Option<(f64, Vec<f64>)> {
        let target = Scale::of(&design.target);
        let scales: Vec<Scale> = design
            .inputs
            .iter()
            .map(|column| Scale::of(column))
            .collect();
        let weight = |(term, scale): (&TermStatistics, &Scale)| {
            finite(term.beta.unwrap_or(0.0) * target.sd / scale.sd).unwrap_or(0.0)
        };
        let weights: Vec<f64> = self.terms.iter().zip(&scales).map(weight).collect();
        let intercept = target.mean
            - weights
                .iter()
                .zip(&scales)
                .map(|(weight, scale)| weight * scale.mean)
                .sum::<f64>();
        (design.links.is_empty() && self.terms.iter().any(|term| term.beta.is_some()))
            .then_some((intercept, weights))
    }
}
