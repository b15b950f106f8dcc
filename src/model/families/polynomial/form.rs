//! The polynomial form: its coefficients, simulation, matrices and equations.
//!
//! Every coefficient is kept as it stands on the right of y[t] = Σ value · term[t − lag] + e[t].

use std::ops::Range;

use crate::model::bounds::Scaling;
use crate::model::family::{Description, Equation, Model, Names, Term, at};
use crate::model::inputs::Wiring;
use crate::model::linear::{LinearModel, Predictor, System, Tap};
use crate::model::signals::Signals;
use crate::series::Curves;
use crate::series::linalg::add_scaled;

#[derive(Debug, Clone, Default)]
pub(super) struct Orders {
    /// None in the forms that have no A.
    pub na: Option<Vec<Vec<usize>>>,
    pub nf: usize,
    pub nc: usize,
    pub nd: usize,
    /// Whether the disturbance is differenced before its filter.
    pub is_differenced: bool,
}

/// An `na` in which each output feeds back only on itself.
pub fn own_feedback(outputs: usize, order: usize) -> Vec<Vec<usize>> {
    (0..outputs)
        .map(|to| {
            (0..outputs)
                .map(|from| order * usize::from(to == from))
                .collect()
        })
        .collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A: a past rating of an output.
    Rating(usize),
    /// B.
    Input(usize),
    /// F: the past of the output's own noise-free response.
    Response,
    /// C: a past innovation.
    Innovation,
    /// D: the past of the disturbance.
    Disturbance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Coefficient {
    pub output: usize,
    pub kind: Kind,
    pub lag: usize,
}

impl Coefficient {
    fn is_of_noise(&self) -> bool {
        matches!(self.kind, Kind::Disturbance | Kind::Innovation)
    }

    fn input(&self) -> Option<usize> {
        if let Kind::Input(input) = self.kind {
            Some(input)
        } else {
            None
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Polynomial {
    /// Output by output.
    pub coefficients: Vec<Coefficient>,
    pub orders: Orders,
    pub outputs: usize,
    inputs: usize,
    /// Rows before the first that can be predicted.
    pub skip: usize,
}

/// target[t] += value · source[t − lag].
pub(super) fn add_lagged(target: &mut [f64], value: f64, source: &[f64], lag: usize) {
    let lag = lag.min(target.len());
    add_scaled(&mut target[lag..], value, source);
}

impl Polynomial {
    pub fn new(orders: Orders, wiring: Wiring) -> Self {
        let mut coefficients = Vec::new();
        for output in 0..wiring.outputs {
            let mut add = |kind, lags: Range<usize>| {
                coefficients.extend(lags.map(|lag| Coefficient { output, kind, lag }))
            };
            for (from, &na) in orders.na.iter().flat_map(|rows| &rows[output]).enumerate() {
                add(Kind::Rating(from), 1..na + 1);
            }
            add(Kind::Response, 1..orders.nf + 1);
            for (index, input) in wiring.inputs.iter().enumerate() {
                add(Kind::Input(index), input.links[output].lags());
            }
            add(Kind::Disturbance, 1..orders.nd + 1);
            add(Kind::Innovation, 1..orders.nc + 1);
        }
        let signal_lags = coefficients
            .iter()
            .filter(|c| !c.is_of_noise())
            .map(|c| c.lag)
            .max()
            .unwrap_or(0);
        let skip = signal_lags + orders.nd + usize::from(orders.is_differenced);
        Self {
            coefficients,
            orders,
            outputs: wiring.outputs,
            inputs: wiring.inputs.len(),
            skip,
        }
    }

    fn taps(&self, theta: &[f64], source: impl Fn(&Coefficient) -> Option<usize>) -> Vec<Tap> {
        let tap = |(c, &value): (&Coefficient, &f64)| {
            Some(Tap {
                to: c.output,
                from: source(c)?,
                lag: c.lag,
                value,
            })
        };
        self.coefficients
            .iter()
            .zip(theta)
            .filter_map(tap)
            .collect()
    }

    /// F, C or D, of all outputs.
    pub fn own_taps(&self, theta: &[f64], kind: Kind) -> Vec<Tap> {
        self.taps(theta, |c| (c.kind == kind).then_some(c.output))
    }

    fn feedback(&self, theta: &[f64], own: Kind) -> Vec<Tap> {
        self.taps(theta, |c| {
            if let Kind::Rating(from) = c.kind {
                Some(from)
            } else {
                (c.kind == own).then_some(c.output)
            }
        })
    }

    /// B u, for every row.
    pub fn drive(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut drive = vec![vec![0.0; signals.rows()]; self.outputs];
        for (c, &value) in self.coefficients.iter().zip(theta) {
            if let Kind::Input(input) = c.kind {
                add_lagged(&mut drive[c.output], value, signals.input(input), c.lag);
            }
        }
        drive
    }
}

impl Model for Polynomial {
    fn parameters(&self) -> usize {
        self.coefficients.len()
    }

    fn terms(&self, names: Names) -> Vec<Term> {
        let term = |c: &Coefficient| {
            let name = match c.kind {
                Kind::Rating(from) => &names.outputs[from],
                Kind::Response => &names.outputs[c.output],
                Kind::Input(input) => &names.inputs[input],
                Kind::Innovation => "noise",
                Kind::Disturbance => "disturbance",
            };
            Term {
                output: Some(c.output),
                name: name.to_owned(),
                lag: c.lag,
                input: c.input(),
            }
        };
        self.coefficients.iter().map(term).collect()
    }

    fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut curves = self.drive(theta, signals);
        let feedback = self.feedback(theta, Kind::Response);
        let by_output: Vec<&[Tap]> = feedback.chunk_by(|a, b| a.to == b.to).collect();
        for row in 1..signals.rows() {
            for taps in &by_output {
                // The nearest lags come last, so that the rest of the sum need not wait for the row before.
                let mut sum = curves[taps[0].to][row];
                for tap in taps.iter().rev().filter(|tap| tap.lag <= row) {
                    sum += tap.value * curves[tap.from][row - tap.lag];
                }
                curves[taps[0].to][row] = sum;
            }
        }
        curves
    }

    fn describe(&self, theta: &[f64], names: Names, _: &Scaling) -> Description {
        let paragraph = |(output, name): (usize, &String)| {
            let terms = |is_wanted: fn(&Coefficient) -> bool| {
                let own = self
                    .coefficients
                    .iter()
                    .zip(theta)
                    .filter(|(c, _)| c.output == output && is_wanted(c));
                let symbol = |kind: Kind| match kind {
                    Kind::Rating(from) => &names.outputs[from],
                    Kind::Input(input) => &names.inputs[input],
                    Kind::Response => "w",
                    Kind::Innovation => "e",
                    Kind::Disturbance => "v",
                };
                own.map(|(c, &value)| (value, at(symbol(c.kind), c.lag)))
                    .collect()
            };
            if self.orders.na.is_some() {
                return vec![Equation::new(at(name, 0), terms(|_| true), Some("e[t]"))];
            }
            let sum = if self.orders.is_differenced {
                "w[t] + the running sum of v"
            } else {
                "w[t] + v[t]"
            };
            vec![
                Equation::new(at(name, 0), Vec::new(), Some(sum)),
                Equation::new("w[t]", terms(|c| !c.is_of_noise()), None),
                Equation::new("v[t]", terms(Coefficient::is_of_noise), Some("e[t]")),
            ]
        };
        Description {
            equations: names.outputs.iter().enumerate().map(paragraph).collect(),
            ..Description::default()
        }
    }

    fn linear(&self) -> Option<&dyn LinearModel> {
        Some(self)
    }
}

impl LinearModel for Polynomial {
    fn modes(&self, theta: &[f64]) -> System {
        System::from_taps(self.outputs, 0, &self.feedback(theta, Kind::Response), &[])
    }

    fn system(&self, theta: &[f64]) -> System {
        let forward = self.taps(theta, Coefficient::input);
        System::from_taps(
            self.outputs,
            self.inputs,
            &self.feedback(theta, Kind::Response),
            &forward,
        )
    }

    fn noise_system(&self, theta: &[f64]) -> System {
        let mut feedback = self.feedback(theta, Kind::Disturbance);
        if self.orders.is_differenced {
            // (1 − q⁻¹)·D
            let shifted: Vec<Tap> = feedback
                .iter()
                .map(|tap| Tap {
                    lag: tap.lag + 1,
                    value: -tap.value,
                    ..*tap
                })
                .collect();
            feedback.extend(shifted.into_iter().chain(Tap::identity(self.outputs, 1)));
        }
        let forward: Vec<Tap> = Tap::identity(self.outputs, 0)
            .chain(self.own_taps(theta, Kind::Innovation))
            .collect();
        System::from_taps(self.outputs, self.outputs, &feedback, &forward)
    }

    fn predictor(&self) -> Option<&dyn Predictor> {
        Some(self)
    }
}
