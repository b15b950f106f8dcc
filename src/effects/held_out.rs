//! What each input adds to the held-out R² within songs. Delays and time constants are searched anew in each fold.

use std::sync::Arc;

use rayon::prelude::*;

use super::effect::Effect;
use super::estimate::Grid;
use super::process::Process;
use super::sample::{Sample, Settling, response};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Centre, FoldedData};
use crate::series::linalg::{Cholesky, add_scaled, dot, products};
use crate::series::{Curves, FoldSet, Recording};
use crate::validate::ScoreSums;

/// Shorter blocks of a piece leave the search for delays too little, and its score is then mostly noise.
const MIN_BLOCK_ROWS: usize = 25;

/// Sets the `r2_gain` of the `effects`, unless there is too little to hold out.
pub(super) fn add_gains(
    effects: &mut [Effect],
    folded: &FoldedData,
    grid: &Grid,
    level: f64,
    cancel: &Cancel,
) -> Result<()> {
    let is_short_block =
        |song: &Arc<Recording>| song.piece.is_some() && song.rows_used() < MIN_BLOCK_ROWS;
    if folded.folds.count() < 2 || folded.data.songs.iter().any(is_short_block) {
        return Ok(());
    }
    // The first leaves nothing out.
    let subjects = effects.iter().take_while(|effect| effect.output == 0);
    let left_out: Vec<Vec<usize>> = [Vec::new()]
        .into_iter()
        .chain(subjects.map(|effect| effect.inputs.clone()))
        .collect();
    let of_fold = |fold| {
        cancel
            .check()
            .map(|()| score_fold(folded, FoldSet::only(fold), grid, &left_out))
    };
    let by_fold: Vec<Vec<ScoreSums>> = (0..folded.folds.count())
        .into_par_iter()
        .map(of_fold)
        .collect::<Result<_>>()?;
    let join = |all: Vec<ScoreSums>, fold: Vec<ScoreSums>| {
        all.into_iter()
            .zip(fold)
            .map(|(all, fold)| all.join(fold))
            .collect()
    };
    let mut sums = by_fold.into_iter().reduce(join).unwrap_or_default();
    let whole = sums.remove(0).at_level(Some(level));
    for (effect, without) in effects.iter_mut().zip(sums.iter().cycle()) {
        effect.r2_gain = whole
            .gain_over(without, effect.output)
            .filter(|_| effect.finding.is_ok());
    }
    Ok(())
}

/// For each set of inputs that is `left_out`.
fn score_fold(
    folded: &FoldedData,
    fold: FoldSet,
    grid: &Grid,
    left_out: &[Vec<usize>],
) -> Vec<ScoreSums> {
    let training: Vec<&Recording> = folded
        .songs(folded.folds.all().without(fold))
        .map(|song| &**song)
        .collect();
    let (sample, songs) = (
        Sample::new(&training, folded.data.rate, grid.max_delay, Settling::Noise),
        Vec::from_iter(folded.songs(fold).cloned()),
    );
    let inputs = 0..sample.inputs.len();
    // By what is left out, and by song.
    let mut curves: Vec<Vec<Curves>> = vec![vec![Vec::new(); songs.len()]; left_out.len()];
    for output in 0..sample.outputs.len() {
        let process = Process::fit(&sample, &grid.taus, output);
        let (gram, right) = (
            products(&process.columns),
            Vec::from_iter(
                process
                    .columns
                    .iter()
                    .map(|column| dot(column, &process.target)),
            ),
        );
        let respond = |song: &Recording| {
            Vec::from_iter(
                inputs
                    .clone()
                    .map(|input| response(song, input, process.dynamics[input], sample.rate)),
            )
        };
        let responses: Vec<Curves> = songs.iter().map(|song| respond(song)).collect();
        for (left_out, curves) in left_out.iter().zip(&mut curves) {
            let kept: Vec<usize> = inputs
                .clone()
                .filter(|input| !left_out.contains(input) && sample.sds[*input] > 0.0)
                .collect();
            let factor = Cholesky::new(gram.select_rows(&kept).select_columns(&kept));
            let gains = factor.solve(&Vec::from_iter(kept.iter().map(|&input| right[input])));
            for ((song, responses), curves) in songs.iter().zip(&responses).zip(curves) {
                let mut curve = vec![0.0; song.music.rows];
                for (&input, gain) in kept.iter().zip(&gains) {
                    add_scaled(&mut curve, gain / sample.sds[input], &responses[input]);
                }
                let level = song.mean_of(&song.outputs[output]) - song.mean_of(&curve);
                curves.push(curve.iter().map(|change| level + change).collect());
            }
        }
    }
    curves
        .iter()
        .map(|curves| ScoreSums::new(songs.clone(), curves, Centre::Song))
        .collect()
}
