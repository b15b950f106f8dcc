//! R² of the ratings' changes from row to row, which is what Schubert (2004) reports.

use serde::Serialize;

use super::evaluation::Evaluation;
use crate::series::stats::{Paired, finite};

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Differences {
    /// Schubert's own: on the training songs, with all past ratings known.
    pub one_step: Option<f64>,
    /// Of the blind simulation.
    pub held_out: Option<f64>,
}

impl Evaluation {
    pub fn differences(&self, output: usize) -> Differences {
        let r2 = |error: &dyn Fn(usize, usize, f64) -> f64| {
            let pairs = self
                .folded
                .data
                .songs
                .iter()
                .enumerate()
                .flat_map(|(index, song)| {
                    let change =
                        move |row: usize| song.outputs[output][row] - song.outputs[output][row - 1];
                    song.segments_after(1)
                        .flatten()
                        .map(move |row| (change(row), error(index, row, change(row))))
                });
            let sums = Paired::of(pairs);
            finite(1.0 - (sums.yy + sums.count * sums.mean_y.powi(2)) / sums.xx)
        };
        let blind = |curves: &[crate::series::Curves]| {
            r2(&|song, row, change| {
                change - (curves[song][output][row] - curves[song][output][row - 1])
            })
        };
        Differences {
            one_step: self
                .model
                .predictor()
                .and_then(|_| r2(&|song, row, _| self.residuals.by_song[song][output][row])),
            held_out: self
                .held_out
                .as_ref()
                .ok()
                .and_then(|simulated| blind(&simulated.curves)),
        }
    }
}
