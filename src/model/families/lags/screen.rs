//! Where inputs are hundreds or thousands, each training set keeps for its changes only those that follow the ratings
//! most closely: sure independence screening (Fan & Lv 2008). Levels take them all.

use rayon::prelude::*;

use super::form::{Kind, LagsModel};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::folded::{Column, FoldedSums, Preparation, Training};
use crate::model::inputs::Source;
use crate::series::linalg::dot;
use crate::series::stats::finite;
use crate::series::{MEGABYTE, Memo, Recording};

/// In all, shared among the outputs. It is about as many as affectid measures itself.
const KEPT: usize = 128;
/// Inputs are compared after a lag of this many seconds, the middle of the default ones.
const TAU: f64 = 3.0;

struct Known(Memo<Source, FoldedSums>);

impl Default for Known {
    fn default() -> Self {
        Self(Memo::new(32 * MEGABYTE, FoldedSums::bytes))
    }
}

/// By input: its changes' products with each output's, and last with themselves.
pub(super) struct Screen(Vec<FoldedSums>);

impl Screen {
    pub fn new(sources: &[Source], rate: f64, data: Preparation, cancel: &Cancel) -> Result<Self> {
        let (known, outputs) = (data.cache::<Known>(), data.outputs().len());
        let of_input = |source: Source| {
            let (column, mut values) = (
                Column::Smoothed {
                    source,
                    delay: 0,
                    tau: TAU.into(),
                },
                Vec::new(),
            );
            data.sums(outputs + 1, |song: &Recording, sums: &mut [f64]| {
                values.resize(song.music.rows, 0.0);
                column.write(&mut values, song, rate, None);
                let mean = song.mean_of(&values);
                values.iter_mut().for_each(|value| *value -= mean);
                for rows in &song.segments {
                    for (sum, other) in sums.iter_mut().zip(song.outputs.iter().chain([&values])) {
                        *sum += dot(&values[rows.clone()], &other[rows.clone()]);
                    }
                }
            })
        };
        let remembered = |&source: &Source| {
            cancel
                .check()
                .map(|()| known.0.get(source, || of_input(source)))
        };
        sources
            .par_iter()
            .map(remembered)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Whether each input is kept.
    pub fn kept(&self, form: &LagsModel, training: Training) -> Vec<bool> {
        let (outputs, mut kept) = (form.kinds.len(), vec![false; self.0.len()]);
        for (output, kinds) in form.kinds.iter().enumerate() {
            let explained = |kind: &Kind| {
                let Kind::Lagged { input, tau: 0, .. } = *kind else {
                    return None;
                };
                let sums = &self.0[input];
                Some((
                    finite(sums.of(training, output).powi(2) / sums.of(training, outputs))?,
                    input,
                ))
            };
            let mut ranked: Vec<(f64, usize)> = kinds.iter().filter_map(explained).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, input) in ranked.into_iter().take(KEPT / outputs) {
                kept[input] = true;
            }
        }
        kept
    }
}
