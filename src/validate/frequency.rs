//! The frequency response of a model, from its impulse response.

use std::f64::consts::TAU;

use nalgebra::Complex;

use crate::model::Fitted;

/// Enough for a smooth curve on a terminal.
const POINTS: usize = 80;
/// The slowest frequency shown, in cycles per row.
const SLOWEST: f64 = 0.002;

/// `(Hz, response by output)` at frequencies evenly spaced in the logarithm, up to half the rate. The model must be stable.
pub fn frequency_response(model: &Fitted, input: usize) -> Vec<(f64, Vec<Complex<f64>>)> {
    let slowest_pole = model.poles().first().map_or(0.0, |pole| pole.norm());
    let rows = (1e-5_f64.ln() / slowest_pole.ln()).clamp(0.0, 20_000.0) as usize
        + crate::limits::DELAY
        + crate::limits::ORDER;
    let steps = model.step_response(input, rows);
    let at = |point: usize| {
        let cycles = SLOWEST * (0.5 / SLOWEST).powf(point as f64 / (POINTS - 1) as f64);
        let turn = Complex::from_polar(1.0, -TAU * cycles);
        let impulse = |step: &[f64], row: usize| {
            step[row] - row.checked_sub(1).map_or(0.0, |before| step[before])
        };
        let transform = |step: &Vec<f64>| {
            (0..rows)
                .rev()
                .fold(Complex::ZERO, |sum, row| sum * turn + impulse(step, row))
        };
        (cycles * model.rate, steps.iter().map(transform).collect())
    };
    (0..POINTS).map(at).collect()
}
