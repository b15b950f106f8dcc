//! Simulated listeners: each follows the piece's mood late, sluggishly, and with a wandering error of their own.

use super::composer::{Piece, SECONDS};
use crate::series::stats::gaussian;

const LISTENERS: usize = 12;

/// Their ratings as CSV, once a second.
pub fn table(piece: &Piece, rng: &mut fastrand::Rng) -> String {
    let mut text = "rater,time,valence,arousal\n".to_owned();
    // What moves everyone alike but is not in the sound, so that no model can be perfect.
    let mut shared = [0.0; 2];
    let unheard: Vec<[f64; 2]> = (0..SECONDS as usize)
        .map(|_| *wander(&mut shared, 0.07, rng))
        .collect();
    for listener in 1..=LISTENERS {
        let (delay, keep, gain) = (
            0.3 + rng.f64(),
            0.55 + 0.25 * rng.f64(),
            0.7 + 0.5 * rng.f64(),
        );
        let (mut position, mut error) = ([0.0; 2], [0.0; 2]);
        for (second, unheard) in unheard.iter().enumerate() {
            let mood = piece.mood(second as f64 - delay);
            let valence = if mood.is_major { 0.4 } else { -0.4 }
                + 0.45 * (mood.register - 0.5)
                + 0.2 * (mood.speed - 0.5);
            let arousal = 0.8 * (mood.speed - 0.5) + 0.75 * (mood.dynamics - 0.5);
            wander(&mut error, 0.11, rng);
            for (axis, felt) in [valence, arousal].into_iter().enumerate() {
                position[axis] = (keep * position[axis]
                    + (1.0 - keep) * (gain * felt + unheard[axis] + error[axis]))
                    .clamp(-1.0, 1.0);
            }
            text += &format!(
                "simulated-{listener:02},{second},{:.3},{:.3}\n",
                position[0], position[1]
            );
        }
    }
    text
}

fn wander<'a>(values: &'a mut [f64; 2], step: f64, rng: &mut fastrand::Rng) -> &'a [f64; 2] {
    for value in values.iter_mut() {
        *value = 0.88 * *value + step * gaussian(rng);
    }
    values
}
