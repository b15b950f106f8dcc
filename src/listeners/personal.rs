//! The group's model adapted to one listener. In each fold the model is fitted anew, and a ridge regression learns from
//! the listener's training songs how they depart from the consensus: in offset, in the size of levels and of changes,
//! in delay, and in the weight of each input.

use rayon::prelude::*;

use super::audience::{Audience, at};
use crate::cancel::Cancel;
use crate::effects::narrowed;
use crate::error::{Result, fail};
use crate::model::{Centre, FoldedData, Learner, Structure, StructureLearner};
use crate::series::filter::{pole, smooth};
use crate::series::linalg::{Cholesky, dot, products};
use crate::series::stats::{Paired, finite, mean_of_known};
use crate::series::{Curves, FoldSet, Recording};

/// How many songs' worth of evidence says that a listener is like the group: in offset, in what follows from the
/// simulation, and in an input's weight.
const PRIOR_SONGS: [f64; 3] = [2.0, 3.0, 10.0];
/// A model with more inputs keeps the group's weights.
const MAX_INPUTS: usize = 12;
/// The delay that is allowed for, and the lag through which an input is heard, in seconds.
const SECONDS: f64 = 2.0;
/// Offset, level, change and delay.
const OF_SIMULATION: usize = 4;
const MIN_SONGS: usize = 3;

/// Held-out scores against one listener's own ratings, each as the group's model's and then the personal one's.
#[derive(Debug, Clone)]
pub struct Personal {
    pub rater: usize,
    pub output: usize,
    pub songs: usize,
    /// None for a model that is given each song's mean.
    pub r2: [Option<f64>; 2],
    pub r2_within: [Option<f64>; 2],
}

/// A song as one fold's model sees it.
struct Seen<'a> {
    song: &'a Recording,
    is_held_out: bool,
    simulation: Vec<f64>,
    columns: Curves,
}

impl<'a> Seen<'a> {
    /// `heard` are the inputs through a lag, and `centre` is the simulations' mean level.
    fn new(
        song: &'a Recording,
        is_held_out: bool,
        simulation: Vec<f64>,
        heard: &Curves,
        centre: f64,
        delay: usize,
    ) -> Self {
        let (level, rows) = (song.mean_of(&simulation), 0..song.music.rows);
        let mut columns = vec![
            vec![1.0; rows.len()],
            vec![level - centre; rows.len()],
            simulation.iter().map(|value| value - level).collect(),
            rows.map(|row| simulation[row.saturating_sub(delay)] - simulation[row])
                .collect(),
        ];
        columns.extend_from_slice(heard);
        Self {
            song,
            is_held_out,
            simulation,
            columns,
        }
    }

    /// The rows that are used and that the listener rated, with the ratings.
    fn rated(&self, curve: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        self.song
            .used()
            .map(|row| (row, at(curve, self.song.music.first_row + row)))
            .filter(|(_, rating)| rating.is_finite())
    }
}

/// For each of a listener's held-out songs: their ratings paired with the group's prediction, and with their own.
fn adapt(songs: &[(&Seen, &[f64])], output: usize) -> Vec<[Paired; 2]> {
    let (held_out, training): (Vec<_>, Vec<_>) =
        songs.iter().partition(|(seen, _)| seen.is_held_out);
    let Some((first, _)) = held_out.first() else {
        return Vec::new();
    };
    let (mut columns, mut departures) = (vec![Vec::new(); first.columns.len()], Vec::new());
    for &(seen, curve) in &training {
        let rated = Vec::from_iter(seen.rated(curve));
        departures.extend(
            rated
                .iter()
                .map(|&(row, rating)| rating - seen.song.outputs[output][row]),
        );
        for (all, own) in columns.iter_mut().zip(&seen.columns) {
            all.extend(rated.iter().map(|&(row, _)| own[row]));
        }
    }
    let mut gram = products(&columns);
    for place in 0..columns.len() {
        let prior = PRIOR_SONGS[usize::from(place > 0) + usize::from(place >= OF_SIMULATION)];
        gram[(place, place)] *= 1.0 + prior / training.len().max(1) as f64;
    }
    let weights = Cholesky::new(gram).solve(&Vec::from_iter(
        columns.iter().map(|column| dot(column, &departures)),
    ));
    let score = |&(seen, curve): &(&Seen, &[f64])| {
        let own = |row: usize| {
            seen.columns
                .iter()
                .zip(&weights)
                .map(|(column, weight)| weight * column[row])
                .sum::<f64>()
        };
        [0.0, 1.0].map(|share| {
            Paired::of(
                seen.rated(curve)
                    .map(|(row, rating)| (rating, seen.simulation[row] + share * own(row))),
            )
        })
    };
    held_out
        .iter()
        .map(score)
        .filter(|[sums, _]| sums.count > 0.0)
        .collect()
}

/// Pooled, and within songs.
fn r2(songs: impl Iterator<Item = Paired>) -> [Option<f64>; 2] {
    let (mut all, mut errors, mut within) = (Paired::default(), [0.0; 2], 0.0);
    for song in songs {
        all.join(&song);
        errors[0] += song.count * (song.mean_x - song.mean_y).powi(2);
        errors[1] += song.xx - 2.0 * song.xy + song.yy;
        within += song.xx;
    }
    [(errors[0] + errors[1]) / all.xx, errors[1] / within].map(|share| finite(1.0 - share))
}

/// For every listener and output with enough songs.
pub fn personal_models(
    audience: &Audience,
    folded: &FoldedData,
    structure: &Structure,
    cancel: &Cancel,
) -> Result<Vec<Personal>> {
    let data = &folded.data;
    if folded.folds.count() < MIN_SONGS {
        fail!("a personal model takes {MIN_SONGS} songs, or groups of songs");
    }
    let mut inputs = structure.trimmed().inputs;
    inputs.truncate(if inputs.len() > MAX_INPUTS {
        0
    } else {
        MAX_INPUTS
    });
    let hear = |song: &Recording, values: &Vec<f64>| {
        let centre = if values.is_empty() {
            0.0
        } else {
            song.mean_of(values)
        };
        let mut heard = Vec::from_iter(
            (0..song.music.rows).map(|row| values.get(row).map_or(0.0, |value| value - centre)),
        );
        smooth(&mut heard, pole(SECONDS, data.rate));
        heard
    };
    let heard: Vec<Curves> = narrowed(data, &inputs, 1)?
        .songs
        .iter()
        .map(|song| {
            song.music
                .inputs
                .iter()
                .map(|values| hear(song, values))
                .collect()
        })
        .collect();
    let (learner, outputs) = (
        StructureLearner::new(structure, folded, cancel)?,
        0..data.outputs.len(),
    );
    let by_rater = Vec::from_iter(outputs.clone().map(|output| audience.by_rater(output)));

    // By output and listener.
    let of_fold = |fold: usize| {
        let model = learner.fit(folded.all().without(FoldSet::only(fold)), cancel)?;
        model.check_stable()?;
        let simulations: Vec<Curves> = data.songs.iter().map(|song| model.simulate(song)).collect();
        let is_held_out = |song: usize| folded.folds.members[fold].contains(&song);
        let of_output = |output: usize| {
            let levels = data
                .songs
                .iter()
                .enumerate()
                .filter(|(place, _)| !is_held_out(*place))
                .map(|(place, song)| song.mean_of(&simulations[place][output]));
            let (centre, mut seen) = (
                mean_of_known(levels).unwrap_or(0.0),
                Vec::from_iter(audience.songs.iter().map(|_| None)),
            );
            for (place, song) in data.songs.iter().enumerate() {
                if let Some(number) = audience.song(&song.name) {
                    seen[number] = Some(Seen::new(
                        song,
                        is_held_out(place),
                        simulations[place][output].clone(),
                        &heard[place],
                        centre,
                        audience.rows_in(SECONDS),
                    ));
                }
            }
            let of_rater = |curves: &Vec<(usize, &[f64])>| {
                adapt(
                    &Vec::from_iter(
                        curves
                            .iter()
                            .filter_map(|&(song, curve)| Some((seen[song].as_ref()?, curve))),
                    ),
                    output,
                )
            };
            Vec::from_iter(by_rater[output].iter().map(of_rater))
        };
        Ok(Vec::from_iter(outputs.clone().map(of_output)))
    };
    let by_fold: Vec<_> = (0..folded.folds.count())
        .into_par_iter()
        .map(of_fold)
        .collect::<Result<_>>()?;
    let personal = |(rater, output): (usize, usize)| {
        let songs: Vec<&[Paired; 2]> = by_fold
            .iter()
            .flat_map(|fold| &fold[output][rater])
            .collect();
        let scores = [0, 1].map(|model| r2(songs.iter().map(|song| song[model])));
        (songs.len() >= MIN_SONGS).then(|| Personal {
            rater,
            output,
            songs: songs.len(),
            r2: scores.map(|[pooled, _]| pooled.filter(|_| structure.centre == Centre::Global)),
            r2_within: scores.map(|[_, within]| within),
        })
    };
    Ok((0..audience.raters.len())
        .flat_map(|rater| outputs.clone().map(move |output| (rater, output)))
        .filter_map(personal)
        .collect())
}
