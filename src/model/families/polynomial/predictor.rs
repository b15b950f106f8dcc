//! The one-step errors of the polynomial form, e = (D/C)·(A y − (B/F) u), and their derivatives.

use std::ops::Range;

use super::form::{Kind, Polynomial, add_lagged};
use crate::model::linear::{Predictor, Rows, System, Tap, spectral_radius};
use crate::model::signals::RatedSignals;
use crate::series::filter::flush;
use crate::series::linalg::add_scaled;

/// x[t] += Σ value · x[t − lag], in place.
fn recurse(signal: &mut [f64], taps: &[Tap]) {
    if taps.is_empty() {
        return;
    }
    for row in 1..signal.len() {
        let past: f64 = taps
            .iter()
            .filter(|tap| tap.lag <= row)
            .map(|tap| tap.value * signal[row - tap.lag])
            .sum();
        signal[row] += past;
    }
    for value in signal {
        *value = flush(*value);
    }
}

fn negated(taps: Vec<Tap>) -> Vec<Tap> {
    taps.into_iter()
        .map(|tap| Tap {
            value: -tap.value,
            ..tap
        })
        .collect()
}

/// Appends (D/C)·`signal` over `rows`, taking the signal `lag` rows earlier. The filter starts afresh in each segment.
fn whiten(
    target: &mut Vec<f64>,
    signal: &[f64],
    rows: Range<usize>,
    lag: usize,
    d: &[Tap],
    inverse_c: &[Tap],
) {
    let start = target.len();
    target.extend_from_slice(&signal[rows.start - lag..rows.end - lag]);
    for tap in d {
        add_scaled(
            &mut target[start..],
            -tap.value,
            &signal[rows.start - lag - tap.lag..],
        );
    }
    recurse(&mut target[start..], inverse_c);
}

impl Polynomial {
    fn difference(&self, signal: &mut [f64]) {
        if self.orders.is_differenced {
            for row in (1..signal.len()).rev() {
                signal[row] -= signal[row - 1];
            }
        }
    }
}

impl Predictor for Polynomial {
    fn skip(&self) -> usize {
        self.skip
    }

    fn noise_parameters(&self, output: usize) -> usize {
        self.orders.na.as_ref().map_or(0, |na| na[output][output]) + self.orders.nc + self.orders.nd
    }

    fn sensitivities(&self) -> Vec<(usize, usize)> {
        self.coefficients
            .iter()
            .enumerate()
            .map(|(parameter, c)| (parameter, c.output))
            .collect()
    }

    fn is_stable(&self, theta: &[f64]) -> bool {
        let filters = [
            self.own_taps(theta, Kind::Response),
            negated(self.own_taps(theta, Kind::Innovation)),
        ];
        filters
            .iter()
            .all(|taps| spectral_radius(&System::from_taps(self.outputs, 0, taps, &[]).a) < 1.0)
    }

    fn predict(&self, theta: &[f64], rated: &RatedSignals, rows: &mut Rows) {
        let (signals, segments) = (&rated.signals, rated.song.segments_after(self.skip));
        for (output, mut response) in self.drive(theta, signals).into_iter().enumerate() {
            let own = || {
                self.coefficients
                    .iter()
                    .enumerate()
                    .filter(|(_, c)| c.output == output)
            };
            let [f, d, c] = [Kind::Response, Kind::Disturbance, Kind::Innovation].map(|kind| {
                let tap = |(i, lag)| Tap {
                    to: output,
                    from: output,
                    lag,
                    value: theta[i],
                };
                own()
                    .filter(|(_, c)| c.kind == kind)
                    .map(|(i, c)| tap((i, c.lag)))
                    .collect::<Vec<_>>()
            });
            let inverse_c = negated(c);
            recurse(&mut response, &f);
            let mut disturbance: Vec<f64> = rated.outputs[output]
                .iter()
                .zip(&response)
                .map(|(y, w)| y - w)
                .collect();
            for (parameter, c) in own() {
                if let Kind::Rating(from) = c.kind {
                    add_lagged(
                        &mut disturbance,
                        -theta[parameter],
                        &rated.outputs[from],
                        c.lag,
                    );
                }
            }
            self.difference(&mut disturbance);
            let first = rows.errors[output].len();
            for segment in segments.clone() {
                whiten(
                    &mut rows.errors[output],
                    &disturbance,
                    segment,
                    0,
                    &d,
                    &inverse_c,
                );
            }
            if rows.sensitivities.is_empty() {
                continue;
            }

            // ψ = −∂e/∂θ: the coefficient's own signal, through the filters that it passes on its way to e.
            let (mut filtered, mut filtered_for) = (Vec::new(), None);
            for (parameter, c) in own() {
                let target = &mut rows.sensitivities[parameter];
                let (signal, d): (&[f64], &[Tap]) = match c.kind {
                    Kind::Rating(from) => (&rated.outputs[from], &d),
                    Kind::Disturbance => (&disturbance, &[]),
                    Kind::Input(input) if f.is_empty() && !self.orders.is_differenced => {
                        (signals.input(input), &d)
                    }
                    Kind::Input(_) | Kind::Response => {
                        if filtered_for.replace(c.kind) != Some(c.kind) {
                            let own = if let Kind::Input(input) = c.kind {
                                signals.input(input)
                            } else {
                                &response
                            };
                            own.clone_into(&mut filtered);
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
                for segment in segments.clone() {
                    whiten(target, signal, segment, c.lag, d, &inverse_c);
                }
            }
        }
    }
}
