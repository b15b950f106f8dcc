//! First-order lags and decays.

use super::dataset::Music;

/// A decay that has ended becomes 0, since subnormal numbers slow every sum that they enter.
pub fn flush(value: f64) -> f64 {
    if value.abs() < 1e-100 { 0.0 } else { value }
}

/// Of a lag with a time constant of `tau` seconds.
pub fn pole(tau: f64, rate: f64) -> f64 {
    (-1.0 / (tau * rate)).exp()
}

/// x[t] = pole·x[t−1] + (1 − pole)·u[t], in place, from rest.
pub fn smooth(signal: &mut [f64], pole: f64) {
    let mut state = 0.0;
    for value in signal.iter_mut() {
        state = pole * state + (1.0 - pole) * *value;
        *value = state;
    }
    for value in signal {
        *value = flush(*value);
    }
}

/// Adds gain · exp(−t/τ), with t from the audio's start to the end of each row.
pub fn add_decay(target: &mut [f64], gain: f64, tau: f64, music: &Music, rate: f64) {
    let (mut decay, pole) = (gain * (-music.time(0, rate) / tau).exp(), pole(tau, rate));
    for value in target {
        decay = flush(decay * pole);
        *value += decay;
    }
}
