//! The one-step errors of the polynomial form, e = (D/C)·(A y − (B/F) u), and their derivatives.

use std::ops::Range;

use multiversion::multiversion;

use super::filters::{LANES, difference, recurse, recurse_backwards, whiten};
use super::form::{Coefficient, Kind, Polynomial, add_lagged};
use crate::model::linear::{Predictor, Rows, System, spectral_radius, weighted_errors};
use crate::model::signals::RatedSignals;
use crate::series::filter::flush;
use crate::series::linalg::{Matrix, add_scaled, dot};

/// One output of one song on its way from the inputs to the errors.
struct Pass<'a> {
    form: &'a Polynomial,
    rated: &'a RatedSignals<'a>,
    /// The output's own places in θ.
    places: Range<usize>,
    /// From lag 1 on.
    f: Vec<f64>,
    d: Vec<f64>,
    inverse_c: Vec<f64>,
    /// (B/F) u, and what that leaves of A y, for every row.
    response: Vec<f64>,
    disturbance: Vec<f64>,
    /// Of the rows that are predicted.
    errors: Vec<f64>,
}

fn one_lane(signal: &mut [f64]) -> &mut [[f64; 1]] {
    signal.as_chunks_mut().0
}

impl<'a> Pass<'a> {
    fn of_each_output(form: &'a Polynomial, theta: &[f64], rated: &'a RatedSignals) -> Vec<Self> {
        let drives = form.drive(theta, &rated.signals).into_iter().enumerate();
        drives
            .map(|(output, drive)| Self::new(form, theta, rated, output, drive))
            .collect()
    }

    fn new(
        form: &'a Polynomial,
        theta: &[f64],
        rated: &'a RatedSignals,
        output: usize,
        mut response: Vec<f64>,
    ) -> Self {
        let first = |output: usize| form.coefficients.partition_point(|c| c.output < output);
        let places = first(output)..first(output + 1);
        let (mut f, mut d, mut inverse_c) = (Vec::new(), Vec::new(), Vec::new());
        let mut disturbance = rated.outputs[output].clone();
        for (c, &value) in form.coefficients[places.clone()]
            .iter()
            .zip(&theta[places.clone()])
        {
            match c.kind {
                Kind::Response => f.push(value),
                Kind::Disturbance => d.push(value),
                Kind::Innovation => inverse_c.push(-value),
                Kind::Rating(from) => {
                    add_lagged(&mut disturbance, -value, &rated.outputs[from], c.lag)
                }
                Kind::Input(_) => {}
            }
        }
        recurse(one_lane(&mut response), &f);
        add_scaled(&mut disturbance, -1.0, &response);
        if form.orders.is_differenced {
            difference(one_lane(&mut disturbance));
        }
        let mut errors = Vec::with_capacity(disturbance.len());
        for segment in rated.song.segments_after(form.skip) {
            whiten(
                &mut errors,
                one_lane(&mut disturbance),
                segment,
                &d,
                &inverse_c,
            );
        }
        Self {
            form,
            rated,
            places,
            f,
            d,
            inverse_c,
            response,
            disturbance,
            errors: errors.into_flattened(),
        }
    }

    fn coefficients(&self) -> impl Iterator<Item = (usize, Coefficient)> {
        self.places
            .clone()
            .map(|place| (place, self.form.coefficients[place]))
    }

    /// Each segment's rows, with their places among the errors.
    fn segments(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.rated
            .song
            .segments_after(self.form.skip)
            .scan(0, |end, rows| {
                *end += rows.len();
                Some((rows.clone(), *end - rows.len()..*end))
            })
    }

    /// What a coefficient of A, B or F multiplies; none for one of the noise.
    fn signal(&self, kind: Kind) -> Option<&[f64]> {
        match kind {
            Kind::Rating(from) => Some(&self.rated.outputs[from]),
            Kind::Input(input) => Some(self.rated.signals.input(input)),
            Kind::Response => Some(&self.response),
            Kind::Disturbance | Kind::Innovation => None,
        }
    }

    /// ψ = −∂e/∂θ: each coefficient's own signal, through the filters that it passes on its way to e.
    fn append_sensitivities(&self, columns: &mut [Vec<f64>]) {
        let mut signals = Vec::new();
        for (place, c) in self.coefficients() {
            if let Some(signal) = self.signal(c.kind) {
                signals.push((place, signal, c.lag));
                continue;
            }
            let column = &mut columns[place];
            for (rows, places) in self.segments() {
                let start = column.len();
                if c.kind == Kind::Disturbance {
                    column
                        .extend_from_slice(&self.disturbance[rows.start - c.lag..rows.end - c.lag]);
                } else {
                    column.resize(start + rows.len(), 0.0);
                    add_lagged(&mut column[start..], 1.0, &self.errors[places], c.lag);
                }
                recurse(one_lane(&mut column[start..]), &self.inverse_c);
            }
        }
        append_filtered(self, &signals, columns);
    }

    /// Adds Σ ψ·`weighted` by running the filters backwards, once for all coefficients.
    fn add_descent(&self, mut weighted: Vec<f64>, descent: &mut [f64]) {
        let mut adjoint = vec![0.0; self.response.len()];
        for (rows, places) in self.segments() {
            let (weighted, errors) = (&mut weighted[places.clone()], &self.errors[places]);
            recurse_backwards(weighted, &self.inverse_c);
            add_scaled(&mut adjoint[rows.start..], 1.0, weighted);
            for (lag, d) in (1..).zip(&self.d) {
                add_scaled(&mut adjoint[rows.start - lag..], -d, weighted);
            }
            for (place, c) in self.coefficients() {
                descent[place] += match c.kind {
                    Kind::Innovation => dot(&weighted[c.lag.min(errors.len())..], errors),
                    Kind::Disturbance => dot(weighted, &self.disturbance[rows.start - c.lag..]),
                    // The forms with A have no D.
                    Kind::Rating(from) => {
                        dot(weighted, &self.rated.outputs[from][rows.start - c.lag..])
                    }
                    Kind::Input(_) | Kind::Response => continue,
                };
            }
        }
        if self.form.orders.is_differenced {
            for row in 1..adjoint.len() {
                adjoint[row - 1] -= adjoint[row];
            }
        }
        recurse_backwards(&mut adjoint, &self.f);
        for (place, c) in self.coefficients() {
            if let (Kind::Input(_) | Kind::Response, Some(signal)) = (c.kind, self.signal(c.kind)) {
                descent[place] += dot(&adjoint[c.lag.min(adjoint.len())..], signal);
            }
        }
    }
}

/// Appends each `(place, signal, lag)` to its column, after 1/F, any difference and D/C.
#[multiversion(targets("x86_64+avx2"))]
fn append_filtered(pass: &Pass<'_>, signals: &[(usize, &[f64], usize)], columns: &mut [Vec<f64>]) {
    let rows = pass.response.len();
    let (mut lanes, mut white) = (Vec::new(), Vec::with_capacity(rows));
    for batch in signals.chunks(LANES) {
        lanes.clear();
        lanes.resize(rows, [0.0; LANES]);
        for (lane, &(_, signal, lag)) in batch.iter().enumerate() {
            for (row, &value) in lanes[lag.min(rows)..].iter_mut().zip(signal) {
                row[lane] = value;
            }
        }
        recurse(&mut lanes, &pass.f);
        if pass.form.orders.is_differenced {
            difference(&mut lanes);
        }
        white.clear();
        for (segment, _) in pass.segments() {
            whiten(&mut white, &lanes, segment, &pass.d, &pass.inverse_c);
        }
        for value in white.as_flattened_mut() {
            *value = flush(*value);
        }
        for (lane, &(place, ..)) in batch.iter().enumerate() {
            columns[place].extend(white.iter().map(|row| row[lane]));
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
        let mut inverse_c = self.own_taps(theta, Kind::Innovation);
        for tap in &mut inverse_c {
            tap.value = -tap.value;
        }
        [self.own_taps(theta, Kind::Response), inverse_c]
            .iter()
            .all(|taps| spectral_radius(&System::from_taps(self.outputs, 0, taps, &[]).a) < 1.0)
    }

    fn predict(&self, theta: &[f64], rated: &RatedSignals, rows: &mut Rows) {
        for (pass, errors) in Pass::of_each_output(self, theta, rated)
            .iter()
            .zip(&mut rows.errors)
        {
            errors.extend_from_slice(&pass.errors);
            if !rows.sensitivities.is_empty() {
                pass.append_sensitivities(&mut rows.sensitivities);
            }
        }
    }

    fn add_descent(
        &self,
        theta: &[f64],
        rated: &RatedSignals,
        weight: &Matrix,
        descent: &mut [f64],
    ) {
        let passes = Pass::of_each_output(self, theta, rated);
        let errors: Vec<&[f64]> = passes.iter().map(|pass| &*pass.errors).collect();
        for (pass, weighted) in passes.iter().zip(weighted_errors(&errors, weight)) {
            pass.add_descent(weighted, descent);
        }
    }
}
