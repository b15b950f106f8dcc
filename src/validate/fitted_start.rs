//! A score that is not blind: each song's initial state is fitted to that song's own ratings.

use crate::model::Fitted;
use crate::series::linalg::{add_scaled, least_squares};
use crate::series::{Curves, Recording};

/// Adds to each simulation the free response that best fits the song's ratings.
pub(super) fn adjust<'a>(
    model: &Fitted,
    songs: impl Iterator<Item = (&'a Recording, &'a Curves)> + Clone,
) -> Vec<Curves> {
    let modes = model.modes();
    let (outputs, states) = modes.c.shape();
    let longest = songs
        .clone()
        .map(|(song, _)| song.music.rows)
        .max()
        .unwrap_or(0);
    let mut responses = vec![vec![Vec::with_capacity(longest); outputs]; states];
    for response in modes.free_responses().take(longest) {
        for state in 0..states {
            for output in 0..outputs {
                responses[state][output].push(response[(output, state)]);
            }
        }
    }
    // Outputs on different scales must count alike.
    let weights: Vec<f64> = (0..outputs)
        .map(|o| {
            Some(model.noise[(o, o)])
                .filter(|&v| v > 0.0)
                .map_or(1.0, |v| v.sqrt().recip())
        })
        .collect();
    let adjust = |(song, simulated): (&Recording, &Curves)| {
        // The state that is fitted is the one at the first rated row.
        let first = song.segments.first().map_or(0, |segment| segment.start);
        let stacked = |value: &dyn Fn(usize, usize) -> f64| {
            let mut column = Vec::with_capacity(outputs * song.music.rows);
            for output in 0..outputs {
                column.extend(song.used().map(|row| weights[output] * value(output, row)));
            }
            column
        };
        let columns: Vec<Vec<f64>> = responses
            .iter()
            .map(|response| stacked(&|output, row| response[output][row - first]))
            .collect();
        let state = least_squares(
            &columns,
            &stacked(&|output, row| song.outputs[output][row] - simulated[output][row]),
        );
        let mut curves = simulated.clone();
        for (response, size) in responses.iter().zip(state) {
            for (curve, response) in curves.iter_mut().zip(response) {
                add_scaled(&mut curve[first..], size, response);
            }
        }
        curves
    };
    songs.map(adjust).collect()
}
