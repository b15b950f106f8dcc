//! The coefficients of `lags`, with its simulation, matrices and equations.

use super::impression::Summary;
use crate::model::bounds::Scaling;
use crate::model::family::{Description, Equation, Model, Names, Term, at};
use crate::model::inputs::{Centre, Wiring};
use crate::model::keys::Number;
use crate::model::linear::{LinearModel, Predictor, System, Tap};
use crate::model::signals::Signals;
use crate::series::filter::{add_decay, pole, smooth};
use crate::series::linalg::{Matrix, add_scaled};
use crate::series::{Curves, Prior};

/// A time constant is an index into `taus`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Lagged {
        input: usize,
        delay: usize,
        tau: usize,
    },
    /// The changes of one of the prior's curves.
    PriorChange {
        input: usize,
    },
    /// A decay, alone or times the level of an output.
    Start {
        tau: usize,
        level_of: Option<usize>,
    },
    /// The share of the lags' settled response that carries over into the level.
    Carry,
    /// The level of one of the prior's curves.
    PriorLevel {
        input: usize,
    },
    Impression {
        input: usize,
    },
}

#[derive(Debug, Clone)]
pub(super) struct LagsModel {
    /// By output, the changes first. θ takes them in this order.
    pub kinds: Vec<Vec<Kind>>,
    pub taus: Vec<Number>,
    pub has_level: bool,
    pub rate: f64,
    inputs: usize,
    pub prior: Option<Prior>,
}

impl LagsModel {
    pub fn new(taus: &[Number], wiring: Wiring) -> Self {
        let has_level = wiring.centre == Centre::Global;
        let own = wiring.inputs.len() - wiring.prior.map_or(0, |prior| prior.outputs.len());
        let curves = own..wiring.inputs.len();
        let of_output = |output: usize| {
            let links = wiring.inputs[..own]
                .iter()
                .map(|input| input.links[output])
                .enumerate()
                .filter(|(_, link)| link.on);
            let mut kinds = Vec::new();
            for (input, link) in links.clone() {
                kinds.extend((0..taus.len()).map(|tau| Kind::Lagged {
                    input,
                    delay: link.nk,
                    tau,
                }));
            }
            kinds.extend(curves.clone().map(|input| Kind::PriorChange { input }));
            for level_of in [None]
                .into_iter()
                .chain((0..wiring.outputs).filter(|_| has_level).map(Some))
            {
                kinds.extend((0..taus.len()).map(|tau| Kind::Start { tau, level_of }));
            }
            if has_level {
                kinds.push(Kind::Carry);
                kinds.extend(curves.clone().map(|input| Kind::PriorLevel { input }));
                kinds.extend(links.map(|(input, _)| Kind::Impression { input }));
            }
            kinds
        };
        let kinds = (0..wiring.outputs).map(of_output).collect();
        Self {
            kinds,
            taus: taus.to_vec(),
            has_level,
            rate: wiring.rate,
            inputs: wiring.inputs.len(),
            prior: wiring.prior.cloned(),
        }
    }

    /// Each coefficient's output, kind and value.
    fn coefficients(&self, theta: &[f64]) -> impl Iterator<Item = (usize, Kind, f64)> {
        let all = self
            .kinds
            .iter()
            .enumerate()
            .flat_map(|(output, kinds)| kinds.iter().map(move |&kind| (output, kind)));
        all.zip(theta)
            .map(|((output, kind), &value)| (output, kind, value))
    }

    fn term(&self, output: usize, kind: Kind, names: Names) -> Term {
        let (name, lag, input) = match kind {
            Kind::Lagged { input, delay, tau } => (
                format!("{}~{}s", names.inputs[input], self.taus[tau]),
                delay,
                Some(input),
            ),
            Kind::Start {
                tau,
                level_of: None,
            } => (format!("start~{}s", self.taus[tau]), 0, None),
            Kind::Start {
                tau,
                level_of: Some(level),
            } => (
                format!("start~{}s*{}", self.taus[tau], names.outputs[level]),
                0,
                None,
            ),
            Kind::Carry => ("carry~level".to_owned(), 0, None),
            Kind::PriorChange { input } => {
                (format!("{}~change", names.inputs[input]), 0, Some(input))
            }
            Kind::Impression { input } | Kind::PriorLevel { input } => {
                (format!("{}~level", names.inputs[input]), 0, Some(input))
            }
        };
        Term {
            output: Some(output),
            name,
            lag,
            input,
        }
    }

    /// A row per output. `start` has a block of one column per time constant for the plain decays, then one for each level.
    fn level_matrices(&self, theta: &[f64]) -> Vec<(&'static str, Matrix)> {
        let (taus, outputs) = (self.taus.len(), self.kinds.len());
        let [mut gain, mut impression, mut offset, mut carry, mut start] = [
            self.inputs,
            self.inputs,
            self.inputs,
            1,
            taus * (1 + outputs),
        ]
        .map(|columns| Matrix::zeros(outputs, columns));
        for (output, kind, value) in self.coefficients(theta) {
            match kind {
                Kind::Lagged { input, .. } => gain[(output, input)] += value,
                Kind::Impression { input } => impression[(output, input)] = value,
                Kind::PriorLevel { input } => offset[(output, input)] = value,
                Kind::PriorChange { .. } => {}
                Kind::Carry => carry[(output, 0)] = value,
                Kind::Start { tau, level_of } => {
                    start[(output, tau + taus * level_of.map_or(0, |of| of + 1))] = value
                }
            }
        }
        let taus = Matrix::from_fn(taus, 1, |tau, _| *self.taus[tau]);
        vec![
            ("taus", taus),
            ("gain", gain),
            ("impression", impression),
            ("offset", offset),
            ("carry", carry),
            ("start", start),
        ]
    }
}

impl Model for LagsModel {
    fn parameters(&self) -> usize {
        self.kinds.iter().map(Vec::len).sum()
    }

    fn terms(&self, names: Names) -> Vec<Term> {
        let of_output = |output: usize| {
            self.kinds[output]
                .iter()
                .map(move |&kind| self.term(output, kind, names))
        };
        (0..self.kinds.len()).flat_map(of_output).collect()
    }

    /// The lags alone. By linearity the inputs are summed first and each sum is smoothed once.
    fn respond(&self, theta: &[f64], signals: &Signals) -> Curves {
        let (rows, taus) = (signals.rows(), self.taus.len());
        let mut sums = vec![vec![0.0; rows]; self.kinds.len() * taus];
        let mut curves = vec![vec![0.0; rows]; self.kinds.len()];
        for (output, kind, value) in self.coefficients(theta).filter(|&(.., value)| value != 0.0) {
            if let Kind::Lagged { input, delay, tau } = kind {
                add_scaled(
                    &mut sums[output * taus + tau][delay.min(rows)..],
                    value,
                    signals.input(input),
                );
            } else if let Kind::PriorChange { input } = kind {
                add_scaled(&mut curves[output], value, signals.input(input));
            }
        }
        for (index, sum) in sums.iter_mut().enumerate() {
            smooth(sum, pole(*self.taus[index % taus], self.rate));
            add_scaled(&mut curves[index / taus], 1.0, sum);
        }
        curves
    }

    fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let (music, scaling) = (signals.music, signals.scaling);
        let mut curves = self.respond(theta, signals);
        let mut levels = vec![0.0; curves.len()];
        if self.has_level {
            let summaries: Vec<Summary> = (0..self.inputs)
                .map(|input| Summary::of(&signals.raw[input], music, scaling, input))
                .collect();
            let mut settled: Vec<f64> = curves.iter().map(|curve| music.mean_of(curve)).collect();
            for (output, kind, value) in self.coefficients(theta) {
                match kind {
                    Kind::Lagged { input, .. } => {
                        settled[output] += value * summaries[input].offset
                    }
                    Kind::Carry => levels[output] += value * settled[output],
                    Kind::Impression { input } => {
                        levels[output] += value * summaries[input].impression
                    }
                    Kind::PriorLevel { input } => levels[output] += value * summaries[input].offset,
                    Kind::Start { .. } | Kind::PriorChange { .. } => {}
                }
            }
        }
        let mut starts = vec![vec![0.0; self.taus.len()]; curves.len()];
        for (output, kind, value) in self.coefficients(theta) {
            if let Kind::Start { tau, level_of } = kind {
                starts[output][tau] +=
                    value * level_of.map_or(1.0, |of| scaling.output_means[of] + levels[of]);
            }
        }
        for ((curve, level), starts) in curves.iter_mut().zip(levels).zip(starts) {
            for (gain, tau) in starts.into_iter().zip(&self.taus) {
                add_decay(curve, gain, **tau, music, self.rate);
            }
            let shift = level - music.mean_of(curve);
            for value in curve {
                *value += shift;
            }
        }
        curves
    }

    fn describe(&self, theta: &[f64], names: Names, scaling: &Scaling) -> Description {
        let paragraph = |(output, name): (usize, &String)| {
            let (mut changes, mut level) = (
                Vec::new(),
                vec![(scaling.output_means[output], String::new())],
            );
            for (_, kind, value) in self.coefficients(theta).filter(|&(of, ..)| of == output) {
                let term = self.term(output, kind, names);
                match kind {
                    Kind::Lagged { .. } | Kind::PriorChange { .. } | Kind::Start { .. } => {
                        changes.push((value, at(&term.name, term.lag)))
                    }
                    Kind::Carry | Kind::PriorLevel { .. } | Kind::Impression { .. } => {
                        level.push((value, term.name))
                    }
                }
            }
            let given = || Equation::new("level", Vec::new(), Some("the song's mean rating"));
            vec![
                Equation::new(
                    at(name, 0),
                    Vec::new(),
                    Some("level + change[t] - mean(change)"),
                ),
                Equation::new("change[t]", changes, None),
                if self.has_level {
                    Equation::new("level", level, None)
                } else {
                    given()
                },
            ]
        };
        Description {
            legend: Some(
                "u~3s is u less its mean in the song, through a lag of 3 s; start~3s is exp(-t/3 s).",
            ),
            equations: names.outputs.iter().enumerate().map(paragraph).collect(),
            matrices: self.level_matrices(theta),
        }
    }

    fn linear(&self) -> Option<&dyn LinearModel> {
        Some(self)
    }
}

/// The lags alone, as [`Model::respond`] runs them.
impl LinearModel for LagsModel {
    /// One state per output and time constant.
    fn modes(&self, _: &[f64]) -> System {
        let (taus, outputs) = (self.taus.len(), self.kinds.len());
        let (states, pole) = (outputs * taus, |state: usize| {
            pole(*self.taus[state % taus], self.rate)
        });
        System {
            a: Matrix::from_fn(states, states, |i, j| if i == j { pole(i) } else { 0.0 }),
            b: Matrix::zeros(states, self.inputs),
            c: Matrix::from_fn(outputs, states, |output, state| {
                f64::from(state / taus == output)
            }),
            d: Matrix::zeros(outputs, self.inputs),
        }
    }

    fn system(&self, theta: &[f64]) -> System {
        let (mut system, mut delayed) = (self.modes(theta), Vec::new());
        for (output, kind, value) in self.coefficients(theta) {
            if let Kind::PriorChange { input } = kind {
                system.d[(output, input)] += value;
            }
            let Kind::Lagged { input, delay, tau } = kind else {
                continue;
            };
            let (state, pole) = (
                output * self.taus.len() + tau,
                pole(*self.taus[tau], self.rate),
            );
            let mut value = value * (1.0 - pole);
            if delay == 0 {
                system.d[(output, input)] += value;
                value *= pole;
            }
            delayed.push(Tap {
                to: state,
                from: input,
                lag: delay.saturating_sub(1),
                value,
            });
        }
        system.with_delayed(&delayed)
    }

    fn noise_system(&self, _: &[f64]) -> System {
        let outputs = self.kinds.len();
        System::from_taps(
            outputs,
            outputs,
            &[],
            &Tap::identity(outputs, 0).collect::<Vec<_>>(),
        )
    }

    fn predictor(&self) -> Option<&dyn Predictor> {
        None
    }
}
