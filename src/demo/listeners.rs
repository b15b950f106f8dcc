//! Simulated listeners: each follows the piece's mood late, sluggishly, and with a wandering error of their own.

use super::composer::{Piece, SECONDS};
use crate::series::stats::gaussian;

const LISTENERS: usize = 24;

/// Every second listener is "trained", and so is quicker and makes more of the mode.
fn is_trained(listener: usize) -> bool {
    listener.is_multiple_of(2)
}

/// The table of their attributes. Age plays no part in their ratings.
pub fn attributes() -> String {
    let mut rng = fastrand::Rng::with_seed(0);
    let row = |listener| {
        format!(
            "simulated-{listener:02},synthetic-{},{}\n",
            if is_trained(listener) {
                "trained"
            } else {
                "untrained"
            },
            rng.u8(19..66)
        )
    };
    "rater,group,age\n".to_owned() + &String::from_iter((1..=LISTENERS).map(row))
}

/// Their ratings as CSV, once a second.
pub fn table(piece: &Piece, rng: &mut fastrand::Rng) -> String {
    let mut text = "rater,time,valence,arousal\n".to_owned();
    // What moves everyone alike but is not in the sound, so that no model can be perfect.
    let mut shared = [0.0; 2];
    let unheard: Vec<[f64; 2]> = (0..SECONDS as usize)
        .map(|_| *wander(&mut shared, 0.07, rng))
        .collect();
    for listener in 1..=LISTENERS {
        let mut own = fastrand::Rng::with_seed(listener as u64);
        let (late, of_mode) = if is_trained(listener) {
            (0.0, 0.55)
        } else {
            (1.2, 0.25)
        };
        let (delay, keep, gain) = (
            late + 0.6 * own.f64(),
            0.6 + 0.15 * own.f64(),
            0.85 + 0.2 * own.f64(),
        );
        let (mut position, mut error) = ([0.0; 2], [0.0; 2]);
        for (second, unheard) in unheard.iter().enumerate() {
            let mood = piece.mood(second as f64 - delay);
            let valence = if mood.is_major { of_mode } else { -of_mode }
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
