//! Scores of simulations, pooled from sums per song.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{Centre, FoldedData};
use crate::series::stats::{
    Paired, USUAL_LEVEL, finite, mean_of_known, normal_width, quantile, student_width, variance,
};
use crate::series::{Curves, FoldSet, Folds, Recording};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    /// 1 − Σ error² / Σ (rating − mean)², pooled. Under song centring the mean is each song's own.
    pub r2: Option<f64>,
    /// After removing each song's mean from both curves.
    pub r2_within: Option<f64>,
    /// Of the songs' means alone. None under song centring, where they are given.
    pub r2_level: Option<f64>,
    pub rmse: Option<f64>,
    /// Per song, then averaged.
    pub r: Option<f64>,
    pub ccc: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// With fewer songs, most intervals are too wide to say anything.
const MIN_INTERVAL_SONGS: usize = 5;
/// R² runs from 0 for a constant to 1, so an interval several times that wide says nothing.
const MAX_INTERVAL_WIDTH: f64 = 4.0;

/// Why a score has no interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NoInterval {
    #[error("it needs at least {MIN_INTERVAL_SONGS} songs, or groups of songs")]
    FewSongs,
    #[error("these songs differ too much to narrow the score down")]
    TooWide,
}

/// The mean R² over the outputs that have one.
pub fn mean_r2(r2: &[Option<f64>]) -> Option<f64> {
    mean_of_known(r2.iter().flatten().copied())
}

/// Ratings (x) against simulations (y), by output and song.
#[derive(Debug, Clone)]
pub struct ScoreSums {
    pub songs: Vec<Arc<Recording>>,
    pub centre: Centre,
    /// Of the intervals.
    pub level: f64,
    sums: Vec<Vec<Paired>>,
    /// By output, for cross-validated simulations: the share of their error that training on a song would remove.
    optimism: Vec<f64>,
}

fn within_error(sums: &Paired) -> f64 {
    (sums.xx + sums.yy - 2.0 * sums.xy).max(0.0)
}

fn error(sums: &Paired) -> f64 {
    within_error(sums) + sums.count * (sums.mean_x - sums.mean_y).powi(2)
}

fn over_rated_rows(song: &Recording, output: usize, curve: &[f64]) -> Paired {
    let mut sums = Paired::default();
    for rows in &song.segments {
        sums.join(&Paired::of_slices(
            &song.outputs[output][rows.clone()],
            &curve[rows.clone()],
        ));
    }
    sums
}

impl ScoreSums {
    pub fn new(songs: Vec<Arc<Recording>>, simulations: &[Curves], centre: Centre) -> Self {
        let of_output = |output| {
            songs
                .iter()
                .zip(simulations)
                .map(|(song, curves)| over_rated_rows(song, output, &curves[output]))
                .collect()
        };
        let sums = (0..simulations.first().map_or(0, Vec::len))
            .map(of_output)
            .collect();
        Self::of_sums(songs, sums, centre)
    }

    /// A block's level could be told from its neighbours' without any music, so only change within it is scored.
    fn of_sums(songs: Vec<Arc<Recording>>, sums: Vec<Vec<Paired>>, centre: Centre) -> Self {
        let mut all = Self {
            songs,
            sums,
            centre,
            level: USUAL_LEVEL,
            optimism: Vec::new(),
        };
        if all.is_of_blocks() {
            all.centre = Centre::Song;
            for block in all.sums.iter_mut().flatten() {
                (block.mean_x, block.mean_y) = (0.0, 0.0);
            }
        }
        all
    }

    /// Of an interval over `count` songs or blocks, in standard errors.
    fn width(&self, count: f64) -> Option<f64> {
        /// Neighbouring blocks resemble each other. Tuned on unrelated synthetic ratings.
        const FOR_BLOCKS: f64 = 1.4;
        Some(
            student_width(self.level, count - 1.0)?
                * if self.is_of_blocks() { FOR_BLOCKS } else { 1.0 },
        )
    }

    pub fn is_of_blocks(&self) -> bool {
        self.songs.first().is_some_and(|song| song.piece.is_some())
    }

    /// With the blocks of each of the `pieces` joined.
    pub(super) fn by_piece(&self, pieces: &[Arc<Recording>]) -> Self {
        let mut sums = vec![vec![Paired::default(); pieces.len()]; self.outputs()];
        for (joined, blocks) in sums.iter_mut().zip(&self.sums) {
            for (block, piece) in blocks
                .iter()
                .zip(self.songs.iter().flat_map(|song| song.piece))
            {
                joined[piece].join(block);
            }
        }
        Self::of_sums(pieces.to_vec(), sums, Centre::Song)
    }

    pub fn at_level(self, level: Option<f64>) -> Self {
        Self {
            level: level.unwrap_or(self.level),
            ..self
        }
    }

    /// Of a model with no inputs, on held-out songs. It gives each the mean that centring leaves it.
    pub fn without_inputs(folded: &FoldedData, centre: Centre) -> Self {
        let training = |song: usize| {
            folded
                .folds
                .all()
                .without(FoldSet::only(folded.folds.of_song[song]))
        };
        Self::of_means(folded, folded.data.songs.clone(), centre, training)
    }

    /// Of that model on these same songs, which lie outside `folded`.
    pub fn of_training_mean(&self, folded: &FoldedData) -> Self {
        Self::of_means(folded, self.songs.clone(), self.centre, |_| {
            folded.folds.all()
        })
    }

    fn of_means(
        folded: &FoldedData,
        songs: Vec<Arc<Recording>>,
        centre: Centre,
        training: impl Fn(usize) -> FoldSet,
    ) -> Self {
        let of_song = |output: usize, (index, song): (usize, &Arc<Recording>)| {
            let sums = over_rated_rows(song, output, &vec![0.0; song.music.rows]);
            Paired {
                mean_y: if centre == Centre::Song {
                    sums.mean_x
                } else {
                    folded.all().within(training(index)).output_mean(output)
                },
                ..sums
            }
        };
        let of_output = |output| {
            songs
                .iter()
                .enumerate()
                .map(|song| of_song(output, song))
                .collect()
        };
        let sums = (0..folded.data.outputs.len()).map(of_output).collect();
        Self::of_sums(songs, sums, centre)
    }

    /// Marks these as cross-validated, given the same songs' sums under the model that was fitted to them all.
    pub fn cross_validated(mut self, training: &Self) -> Self {
        let optimism = |output: usize| {
            finite(1.0 - training.totals(output).0 / self.totals(output).0).unwrap_or(0.0)
        };
        self.optimism = (0..self.outputs())
            .map(|output| optimism(output).max(0.0))
            .collect();
        self
    }

    /// Both sets of songs together.
    pub fn join(mut self, other: Self) -> Self {
        self.songs.extend(other.songs);
        for (sums, more) in self.sums.iter_mut().zip(other.sums) {
            sums.extend(more);
        }
        self
    }

    pub fn bytes(&self) -> usize {
        self.songs.len() * (size_of::<Arc<Recording>>() + self.outputs() * size_of::<Paired>())
    }

    pub fn outputs(&self) -> usize {
        self.sums.len()
    }

    /// Each song's share of Σ error² and of Σ (rating − mean)².
    fn shares(&self, output: usize) -> impl Iterator<Item = (f64, f64)> + '_ {
        let mut all = Paired::default();
        for song in self.sums[output].iter() {
            all.join(song);
        }
        let is_global = f64::from(self.centre == Centre::Global);
        self.sums[output].iter().map(move |song| {
            (
                error(song),
                song.xx + is_global * song.count * (song.mean_x - all.mean_x).powi(2),
            )
        })
    }

    fn totals(&self, output: usize) -> (f64, f64) {
        self.shares(output).fold((0.0, 0.0), |total, song| {
            (total.0 + song.0, total.1 + song.1)
        })
    }

    pub fn r2(&self, output: usize) -> Option<f64> {
        let (error, variation) = self.totals(output);
        finite(1.0 - error / variation)
    }

    pub fn all_r2(&self) -> Vec<Option<f64>> {
        (0..self.outputs()).map(|output| self.r2(output)).collect()
    }

    pub fn score(&self, output: usize) -> Score {
        let sums = &self.sums[output];
        let total = |part: fn(&Paired) -> f64| sums.iter().map(part).sum::<f64>();
        let (errors, variation) = self.totals(output);
        let of_levels =
            finite(1.0 - (errors - total(within_error)) / (variation - total(|song| song.xx)));
        Score {
            r2_level: of_levels.filter(|_| self.centre == Centre::Global && sums.len() > 1),
            r2: self.r2(output),
            r2_within: finite(1.0 - total(within_error) / total(|song| song.xx)),
            rmse: finite((total(error) / total(|song| song.count)).sqrt()),
            r: mean_of_known(self.song_r(output).into_iter().flatten()),
            ccc: mean_of_known(sums.iter().filter_map(Paired::concordance)),
        }
    }

    /// How well each song's changes are followed: its own R² within. A flat line gets 0, wherever it lies.
    pub fn song_r2(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output]
            .iter()
            .map(|song| finite(1.0 - within_error(song) / song.xx))
            .collect()
    }

    /// Each song's root mean squared error, which holds the error of its level too.
    pub fn song_rmse(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output]
            .iter()
            .map(|song| finite((error(song) / song.count).sqrt()))
            .collect()
    }

    /// For ranking songs: each one's mean squared error against that of all songs, summed over the outputs.
    pub fn song_misfits(&self) -> Vec<f64> {
        let mut misfits = vec![0.0; self.songs.len()];
        for output in 0..self.outputs() {
            let pooled = self.score(output).rmse.unwrap_or(f64::NAN);
            for (misfit, rmse) in misfits.iter_mut().zip(self.song_rmse(output)) {
                *misfit += rmse
                    .and_then(|rmse| finite((rmse / pooled).powi(2)))
                    .unwrap_or(0.0);
            }
        }
        misfits
    }

    /// Each song's correlation of simulation and rating.
    pub fn song_r(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output].iter().map(Paired::r).collect()
    }

    /// Each song's R² against its own variance, as the thesis's Table 5.6 has it.
    pub fn own_r2(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output]
            .iter()
            .map(|song| finite(1.0 - error(song) / song.xx))
            .collect()
    }

    /// Ratings against simulations, by independent unit: a group, or a song that has none.
    fn units(&self) -> Vec<usize> {
        Folds::units(self.songs.iter().map(|song| song.group.as_deref()))
    }

    /// Sums one value per song over each unit.
    fn by_unit(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let units = self.units();
        let mut sums = vec![0.0; units.iter().max().map_or(0, |last| last + 1)];
        for (&unit, value) in units.iter().zip(values) {
            sums[unit] += value;
        }
        sums
    }

    /// How much leaving out each song would move the share of variation that is error, to first order.
    fn influences(&self, output: usize) -> Vec<f64> {
        let (error, variation) = self.totals(output);
        self.shares(output)
            .map(|song| (song.0 - error / variation * song.1) / variation)
            .collect()
    }

    /// The half-width of an interval, with a group of songs counting as one.
    fn half_width(&self, influences: &[f64]) -> Option<f64> {
        let by_unit = self.by_unit(influences.iter().copied());
        let count = by_unit.len() as f64;
        finite(
            self.width(count)?
                * (by_unit.iter().map(|x| x * x).sum::<f64>() * count / (count - 1.0)).sqrt(),
        )
    }

    /// The interval of R² over songs, by a jackknife of the logarithm of the share that is error. That keeps it
    /// below 1, and lets a song that decides the score alone show for what it is.
    pub fn interval(&self, output: usize) -> Result<Interval, NoInterval> {
        let (errors, variation) = (
            self.by_unit(self.sums[output].iter().map(error)),
            self.totals(output).1,
        );
        if errors.len() < MIN_INTERVAL_SONGS {
            return Err(NoInterval::FewSongs);
        }
        let rows = self.by_unit(self.sums[output].iter().map(|song| song.count));
        let variations = self.by_unit(self.shares(output).map(|song| song.1));
        let (total_error, total_rows): (f64, f64) = (errors.iter().sum(), rows.iter().sum());
        let pooled_mean = self.sums[output]
            .iter()
            .map(|song| song.count * song.mean_x)
            .sum::<f64>()
            / total_rows;
        let offsets = self.by_unit(
            self.sums[output]
                .iter()
                .map(|song| song.count * (song.mean_x - pooled_mean)),
        );
        let without = |unit: usize| {
            // The other songs vary about their own mean.
            let recentring = f64::from(self.centre == Centre::Global) * offsets[unit].powi(2)
                / (total_rows - rows[unit]);
            ((total_error - errors[unit]) / (variation - variations[unit] - recentring)).ln()
        };
        let (logs, count): (Vec<f64>, f64) = (
            (0..errors.len()).map(without).collect(),
            errors.len() as f64,
        );
        // A song also trains the other folds' models, which the jackknife does not see. With p idle parameters that
        // adds a variance of the order of p/n², and the optimism is 2p/n. Its factor of 1 was tuned on the benchmark.
        let shared_training = self.optimism.get(output).unwrap_or(&0.0) / count;
        let standard_error =
            (variance(&logs) * (count - 1.0).powi(2) / count + shared_training).sqrt();
        let factor = (self.width(count).unwrap_or(f64::NAN) * standard_error).exp();
        let unexplained = total_error / variation;
        let interval = Interval {
            low: 1.0 - unexplained * factor,
            high: 1.0 - unexplained / factor,
        };
        if interval.high - interval.low <= MAX_INTERVAL_WIDTH {
            Ok(interval)
        } else {
            Err(NoInterval::TooWide)
        }
    }

    /// By output: half the width of a band that holds the share `level` of a new song's ratings, given that these errors are held out.
    /// It is the wider of the normal band and the errors' own quantile, widened by Student's t for how few songs
    /// the RMSE rests on (Satterthwaite's rule).
    pub fn band(&self, simulations: &[Curves], level: f64) -> Option<Vec<f64>> {
        let of_output = |output: usize| {
            let squares = self.by_unit(self.sums[output].iter().map(error));
            let rows = self.by_unit(self.sums[output].iter().map(|song| song.count));
            let (count, total_rows) = (rows.len() as f64, rows.iter().sum::<f64>());
            let mean_square = squares.iter().sum::<f64>() / total_rows;
            let scatter: f64 = squares
                .iter()
                .zip(&rows)
                .map(|(squares, rows)| (squares - mean_square * rows).powi(2))
                .sum();
            let seen = 2.0 * (mean_square * total_rows).powi(2) / (scatter * count / (count - 1.0));
            // A few songs can look alike by chance. The power was tuned on the calibration benchmark.
            let degrees_of_freedom = seen.min((count - 1.0).powf(1.5)).max(1.0);
            let mut sizes = Vec::new();
            for (song, curves) in self.songs.iter().zip(simulations) {
                sizes.extend(
                    song.used()
                        .map(|row| (song.outputs[output][row] - curves[output][row]).abs()),
                );
            }
            finite(
                student_width(level, degrees_of_freedom)?
                    * mean_square
                        .sqrt()
                        .max(quantile(&mut sizes, level) / normal_width(level)),
            )
        };
        (0..self.outputs()).map(of_output).collect()
    }

    /// How much more this explains than `other`, with its paired interval; none unless both scored the same thing.
    pub fn gain_over(&self, other: &Self, output: usize) -> Option<(f64, Option<Interval>)> {
        let same_songs = self
            .songs
            .iter()
            .map(|song| &song.name)
            .eq(other.songs.iter().map(|song| &song.name));
        if !same_songs || self.centre != other.centre {
            return None;
        }
        let before = other.r2(output)?;
        let gain = self.r2(output)? - before;
        let differences: Vec<f64> = self
            .influences(output)
            .iter()
            .zip(other.influences(output))
            .map(|(a, b)| a - b)
            .collect();
        Some((
            gain,
            self.half_width(&differences).map(|half| Interval {
                low: gain - half,
                high: (gain + half).min(1.0 - before),
            }),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sums(centre: Centre) -> ScoreSums {
        let song = |name: &str, ratings: Vec<f64>| {
            Arc::new(Recording::new(
                name,
                crate::series::Music::new(3, Vec::new()),
                vec![ratings],
            ))
        };
        let songs = vec![
            song("a", vec![0.0, 2.0, f64::NAN]),
            song("b", vec![4.0, 6.0, 8.0]),
        ];
        ScoreSums::new(
            songs,
            &[vec![vec![1.0, 3.0, 99.0]], vec![vec![5.0, 6.0, 7.0]]],
            centre,
        )
    }

    #[test]
    fn scores_follow_by_hand() {
        let near = |found: Option<f64>, expected: f64| {
            assert!((found.unwrap() - expected).abs() < 1e-12, "{found:?}")
        };
        let score = sums(Centre::Global).score(0);
        near(score.r2, 1.0 - 4.0 / 40.0);
        near(score.r2_within, 1.0 - 2.0 / 10.0);
        near(score.r2_level, 1.0 - 2.0 / 30.0);
        near(score.rmse, 0.8_f64.sqrt());
        near(score.r, 1.0);
        near(score.ccc, (4.0 / 6.0 + 0.8) / 2.0);
        near(sums(Centre::Song).r2(0), 1.0 - 4.0 / 10.0);
    }
}
