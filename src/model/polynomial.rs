//! ARX, ARMAX, output-error, Box-Jenkins and Schubert's model, as one form: A y = (B/F) u + (C/D) e.
//!
//! Every coefficient is kept as it stands on the right of y[t] = Σ value · term[t − lag] + e[t].

use std::ops::Range;

use super::fitted::{Curves, Term};
use super::pem::{Predictor, Rows};
use super::signals::Signals;
use super::system::{System, Tap, flush, spectral_radius};
use super::{Family, Structure};
use crate::series::linalg::add_scaled;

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

#[derive(Debug, Clone, Copy)]
pub(super) struct Coefficient {
    pub output: usize,
    pub kind: Kind,
    pub lag: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Polynomial {
    /// Output by output.
    pub coefficients: Vec<Coefficient>,
    pub outputs: usize,
    inputs: usize,
    /// Whether the disturbance is differenced before its filter.
    differenced: bool,
    /// Rows of disturbance that one prediction needs before it.
    disturbance_lags: usize,
    skip: usize,
}

/// `(lag, value)` terms of one output's own past.
type OwnTaps = Vec<(usize, f64)>;

/// x[t] += Σ value · x[t − lag], in place.
fn recurse(signal: &mut [f64], taps: &[(usize, f64)]) {
    for row in 1..if taps.is_empty() { 0 } else { signal.len() } {
        let past: f64 = taps.iter().filter(|(lag, _)| *lag <= row).map(|&(lag, value)| value * signal[row - lag]).sum();
        signal[row] += past;
    }
    if !taps.is_empty() {
        signal.iter_mut().for_each(|value| *value = flush(*value));
    }
}

/// target[t] += value · source[t − lag].
fn add_lagged(target: &mut [f64], value: f64, source: &[f64], lag: usize) {
    let lag = lag.min(target.len());
    add_scaled(&mut target[lag..], value, source);
}

impl Polynomial {
    pub fn new(structure: &Structure) -> Self {
        let order = |key: &str, value: usize| if structure.family.has(key) { value } else { 0 };
        let differenced = structure.family == Family::Schubert;
        let nd = if differenced { 1 } else { order("nd", structure.nd) };
        let mut coefficients = Vec::new();
        for output in 0..structure.outputs() {
            let mut add =
                |kind, lags: Range<usize>| coefficients.extend(lags.map(|lag| Coefficient { output, kind, lag }));
            structure.na[output]
                .iter()
                .enumerate()
                .for_each(|(from, &na)| add(Kind::Rating(from), 1..order("na", na) + 1));
            add(Kind::Response, 1..order("nf", structure.nf) + 1);
            structure.inputs.iter().enumerate().for_each(|(i, input)| add(Kind::Input(i), input.links[output].lags()));
            add(Kind::Disturbance, 1..nd + 1);
            add(Kind::Innovation, 1..order("nc", structure.nc) + 1);
        }
        let is_signal = |c: &&Coefficient| !matches!(c.kind, Kind::Disturbance | Kind::Innovation);
        let disturbance_lags = nd + usize::from(differenced);
        let skip = coefficients.iter().filter(is_signal).map(|c| c.lag).max().unwrap_or(0) + disturbance_lags;
        Self {
            coefficients,
            outputs: structure.outputs(),
            inputs: structure.inputs.len(),
            differenced,
            disturbance_lags,
            skip,
        }
    }

    pub fn terms(&self, inputs: &[String], outputs: &[String]) -> Vec<Term> {
        let term = |&Coefficient { output, kind, lag }: &Coefficient| {
            let (name, input) = match kind {
                Kind::Rating(from) => (outputs[from].clone(), None),
                Kind::Response => (outputs[output].clone(), None),
                Kind::Input(input) => (inputs[input].clone(), Some(input)),
                Kind::Innovation => ("noise".to_owned(), None),
                Kind::Disturbance => ("disturbance".to_owned(), None),
            };
            Term { output: Some(output), name, lag, input }
        };
        self.coefficients.iter().map(term).collect()
    }

    fn taps(&self, theta: &[f64], source: impl Fn(&Coefficient) -> Option<usize>) -> Vec<Tap> {
        self.coefficients
            .iter()
            .zip(theta)
            .filter_map(|(c, &value)| Some((c.output, source(c)?, c.lag, value)))
            .collect()
    }

    fn own_taps(&self, theta: &[f64], output: usize, kind: Kind) -> OwnTaps {
        let own = self.coefficients.iter().zip(theta).filter(|(c, _)| c.output == output && c.kind == kind);
        own.map(|(c, &value)| (c.lag, value)).collect()
    }

    fn feedback(&self, theta: &[f64]) -> Vec<Tap> {
        self.taps(theta, |c| match c.kind {
            Kind::Rating(from) => Some(from),
            Kind::Response => Some(c.output),
            _ => None,
        })
    }

    /// B u, for every row.
    fn drive(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut drive = vec![vec![0.0; signals.rows()]; self.outputs];
        for (c, &value) in self.coefficients.iter().zip(theta) {
            if let Kind::Input(input) = c.kind {
                add_lagged(&mut drive[c.output], value, signals.input(input), c.lag);
            }
        }
        drive
    }

    pub fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut curves = self.drive(theta, signals);
        let feedback = self.feedback(theta);
        let by_output: Vec<&[Tap]> = feedback.chunk_by(|a, b| a.0 == b.0).collect();
        for row in 1..signals.rows() {
            for taps in &by_output {
                // The nearest lags come last, so that the rest of the sum need not wait for the row before.
                let known = taps.iter().rev().filter(|tap| tap.2 <= row);
                let output = taps[0].0;
                curves[output][row] = known
                    .fold(curves[output][row], |sum, &(_, from, lag, value)| sum + value * curves[from][row - lag]);
            }
        }
        curves
    }

    /// Only the feedback, whose poles decide stability.
    pub fn modes(&self, theta: &[f64]) -> System {
        System::from_taps(self.outputs, 0, &self.feedback(theta), &[])
    }

    pub fn system(&self, theta: &[f64]) -> System {
        let forward = self.taps(theta, |c| if let Kind::Input(input) = c.kind { Some(input) } else { None });
        System::from_taps(self.outputs, self.inputs, &self.feedback(theta), &forward)
    }

    /// From innovations to outputs.
    pub fn noise_system(&self, theta: &[f64]) -> System {
        let own = |kind: Kind| self.taps(theta, |c| (c.kind == kind).then_some(c.output));
        let mut feedback = self.taps(theta, |c| if let Kind::Rating(from) = c.kind { Some(from) } else { None });
        feedback.extend(own(Kind::Disturbance));
        if self.differenced {
            // (1 − q⁻¹)·D
            let shifted: Vec<Tap> =
                feedback.iter().map(|&(to, from, lag, value)| (to, from, lag + 1, -value)).collect();
            feedback.extend(shifted.into_iter().chain((0..self.outputs).map(|output| (output, output, 1, 1.0))));
        }
        let forward: Vec<Tap> =
            (0..self.outputs).map(|output| (output, output, 0, 1.0)).chain(own(Kind::Innovation)).collect();
        System::from_taps(self.outputs, self.outputs, &feedback, &forward)
    }

    fn difference(&self, signal: &mut [f64]) {
        if self.differenced {
            (1..signal.len()).rev().for_each(|row| signal[row] -= signal[row - 1]);
        }
    }

    /// Appends (D/C)·`signal` over `rows`, taking the signal `lag` rows earlier. The filter starts afresh in each segment.
    fn whiten(
        &self,
        target: &mut Vec<f64>,
        signal: &[f64],
        rows: &Range<usize>,
        lag: usize,
        d: &OwnTaps,
        inverse_c: &OwnTaps,
    ) {
        let start = target.len();
        target.extend_from_slice(&signal[rows.start - lag..rows.end - lag]);
        d.iter()
            .for_each(|&(back, value)| add_scaled(&mut target[start..], -value, &signal[rows.start - lag - back..]));
        recurse(&mut target[start..], inverse_c);
    }
}

impl Predictor for Polynomial {
    fn skip(&self) -> usize {
        self.skip
    }

    fn sensitivities(&self) -> Vec<(usize, usize)> {
        self.coefficients.iter().enumerate().map(|(parameter, c)| (parameter, c.output)).collect()
    }

    fn is_stable(&self, theta: &[f64]) -> bool {
        let taps = |kind: Kind, sign: f64| -> Vec<Tap> {
            self.taps(theta, |c| (c.kind == kind).then_some(c.output))
                .into_iter()
                .map(|(o, _, lag, value)| (o, o, lag, sign * value))
                .collect()
        };
        [taps(Kind::Response, 1.0), taps(Kind::Innovation, -1.0)]
            .iter()
            .all(|taps| spectral_radius(&System::from_taps(self.outputs, 0, taps, &[]).a) < 1.0)
    }

    fn predict(&self, theta: &[f64], signals: &Signals, rows: &mut Rows) {
        let segments = signals.song.segments_after(self.skip);
        let none = OwnTaps::new();
        for (output, mut response) in self.drive(theta, signals).into_iter().enumerate() {
            let [f, d, c] =
                [Kind::Response, Kind::Disturbance, Kind::Innovation].map(|kind| self.own_taps(theta, output, kind));
            let inverse_c: OwnTaps = c.iter().map(|&(lag, value)| (lag, -value)).collect();
            let own = || self.coefficients.iter().enumerate().filter(|(_, c)| c.output == output);
            recurse(&mut response, &f);
            let mut disturbance: Vec<f64> = signals.output(output).iter().zip(&response).map(|(y, w)| y - w).collect();
            for (parameter, c) in own() {
                if let Kind::Rating(from) = c.kind {
                    add_lagged(&mut disturbance, -theta[parameter], signals.output(from), c.lag);
                }
            }
            self.difference(&mut disturbance);
            let first = rows.errors[output].len();
            segments
                .clone()
                .for_each(|segment| self.whiten(&mut rows.errors[output], &disturbance, &segment, 0, &d, &inverse_c));
            if rows.sensitivities.is_empty() {
                continue;
            }

            // ψ = −∂e/∂θ: the coefficient's own signal, through the filters that it passes on its way to e.
            let (mut filtered, mut filtered_for) = (Vec::new(), None);
            for (parameter, c) in own() {
                let target = &mut rows.sensitivities[parameter];
                let (signal, d): (&[f64], _) = match c.kind {
                    Kind::Rating(from) => (signals.output(from), &d),
                    Kind::Disturbance => (&disturbance, &none),
                    Kind::Input(input) if f.is_empty() && self.disturbance_lags == 0 => (signals.input(input), &d),
                    Kind::Input(_) | Kind::Response => {
                        if filtered_for.replace(c.kind) != Some(c.kind) {
                            filtered.clear();
                            filtered.extend_from_slice(if let Kind::Input(input) = c.kind {
                                signals.input(input)
                            } else {
                                &response
                            });
                            recurse(&mut filtered, &f);
                            self.difference(&mut filtered);
                        }
                        (&filtered, &d)
                    }
                    Kind::Innovation => {
                        let mut errors = &rows.errors[output][first..];
                        for segment in segments.clone() {
                            let start = target.len();
                            target.resize(start + segment.len(), 0.0);
                            add_lagged(&mut target[start..], 1.0, errors, c.lag);
                            recurse(&mut target[start..], &inverse_c);
                            errors = &errors[segment.len()..];
                        }
                        continue;
                    }
                };
                segments.clone().for_each(|segment| self.whiten(target, signal, &segment, c.lag, d, &inverse_c));
            }
        }
    }
}
