//! Listeners' delays, drawn toward each other: they come from a normal distribution whose mean and spread are averaged
//! over by their likelihood.

use crate::series::linalg::{add_scaled, dot, sum};
use crate::series::stats::{Span, mean_of_known};

/// The spreads that are tried, in seconds, and how many means.
const SPREADS: [f64; 9] = [0.1, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0];
const MEANS: usize = 40;
/// The spread, in seconds, that is assumed for delays that will be compared between groups.
const WIDE: f64 = 2.5;

/// All in rows.
pub(super) struct Delays {
    /// By listener: the chance of each delay.
    pub posteriors: Vec<Option<Vec<f64>>>,
    pub sd: f64,
    /// Without the pull toward the others, which would make groups seem more alike than they are.
    pub unshrunk: Vec<f64>,
}

fn normalised(mut chances: Vec<f64>) -> Vec<f64> {
    let total = sum(&chances);
    chances.iter_mut().for_each(|chance| *chance /= total);
    chances
}

/// Chances from their logarithms. None is quite 0.
fn from_logarithms(logarithms: &[f64]) -> Vec<f64> {
    let most = Span::of(logarithms).high;
    normalised(
        logarithms
            .iter()
            .map(|value| (value - most).max(-300.0).exp())
            .collect(),
    )
}

pub(super) fn ln_total(logarithms: &[f64]) -> f64 {
    let most = Span::of(logarithms).high;
    most + logarithms
        .iter()
        .map(|value| (value - most).exp())
        .sum::<f64>()
        .ln()
}

pub(super) fn mean_and_variance(chances: &[f64]) -> (f64, f64) {
    let moment = |power: i32| {
        chances
            .iter()
            .zip(0..)
            .map(|(chance, row)| chance * f64::from(row).powi(power))
            .sum::<f64>()
    };
    (moment(1), (moment(2) - moment(1).powi(2)).max(0.0))
}

/// The delays that hold the middle share `level` of the chances. Rows tell times apart only to within half a row.
pub(super) fn interval(chances: &[f64], level: f64) -> Span {
    let reaching = |share: f64| {
        (0..chances.len())
            .take_while(|&row| sum(&chances[..=row]) < share)
            .count() as f64
    };
    Span {
        low: reaching((1.0 - level) / 2.0) - 0.5,
        high: reaching((1.0 + level) / 2.0) + 0.5,
    }
}

fn posterior(prior: &[f64], likelihood: &[f64]) -> Vec<f64> {
    normalised(prior.iter().zip(likelihood).map(|(a, b)| a * b).collect())
}

impl Delays {
    /// From each listener's log likelihood of each of `count` delays.
    pub fn new(logarithms: &[Option<&[f64]>], count: usize, rate: f64) -> Self {
        let likelihoods = Vec::from_iter(logarithms.iter().map(|own| own.map(from_logarithms)));
        let normal = |mean: f64, seconds: f64| {
            from_logarithms(&Vec::from_iter(
                (0..count).map(|row| -0.5 * ((row as f64 - mean) / (seconds * rate)).powi(2)),
            ))
        };
        let means = (0..=MEANS).map(|step| (step * (count - 1)) as f64 / MEANS as f64);
        let priors: Vec<Vec<f64>> = means
            .flat_map(|mean| SPREADS.map(|spread| normal(mean, spread)))
            .collect();
        let evidence = |prior: &Vec<f64>| {
            likelihoods
                .iter()
                .flatten()
                .map(|own| dot(prior, own).ln())
                .sum::<f64>()
        };
        let weights = from_logarithms(&Vec::from_iter(priors.iter().map(evidence)));
        let likely = Vec::from_iter(
            priors
                .iter()
                .zip(weights)
                .filter(|(_, weight)| *weight > 1e-6),
        );
        let averaged = |own: &Vec<f64>| {
            let mut chances = vec![0.0; count];
            for (prior, weight) in &likely {
                add_scaled(&mut chances, *weight, &posterior(prior, own));
            }
            normalised(chances)
        };
        let over_priors = |part: fn((f64, f64)) -> f64| {
            likely
                .iter()
                .map(|(prior, weight)| weight * part(mean_and_variance(prior)))
                .sum::<f64>()
        };

        // A posterior mean moves by the share of the prior's variance that the data remove.
        let wide = normal(over_priors(|(mean, _)| mean), WIDE);
        let (centre, variance) = mean_and_variance(&wide);
        let loose = Vec::from_iter(likelihoods.iter().map(|own| {
            own.as_ref()
                .map(|own| mean_and_variance(&posterior(&wide, own)))
        }));
        let learnt = mean_of_known(loose.iter().flatten().map(|own| 1.0 - own.1 / variance))
            .unwrap_or(1.0)
            .max(0.1);
        Self {
            posteriors: likelihoods
                .iter()
                .map(|own| own.as_ref().map(averaged))
                .collect(),
            sd: over_priors(|(_, variance)| variance.sqrt()),
            unshrunk: loose
                .iter()
                .map(|own| own.map_or(f64::NAN, |own| centre + (own.0 - centre) / learnt))
                .collect(),
        }
    }
}
