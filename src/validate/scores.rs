//! Scores of simulations, pooled from sums per song.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{Bench, Centre, Curves};
use crate::series::stats::{Paired, finite, mean_of_known, student_width};
use crate::series::{FoldSet, Folds, Recording};

/// How often an interval over songs covers the score of all songs like these.
const COVERAGE: f64 = 0.95;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    /// 1 − Σ error² / Σ (rating − mean)², pooled. Under song centring the mean is each song's own.
    pub r2: Option<f64>,
    /// After removing each song's mean from both curves.
    pub r2_within: Option<f64>,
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

/// The mean R² over the outputs that have one.
pub fn mean_r2(r2: &[Option<f64>]) -> Option<f64> {
    mean_of_known(r2.iter().flatten().copied())
}

/// Ratings (x) against simulations (y), by output and song.
#[derive(Debug, Clone)]
pub struct Tallies {
    pub songs: Vec<Arc<Recording>>,
    centre: Centre,
    sums: Vec<Vec<Paired>>,
}

fn within_error(sums: &Paired) -> f64 {
    (sums.xx + sums.yy - 2.0 * sums.xy).max(0.0)
}

fn error(sums: &Paired) -> f64 {
    within_error(sums) + sums.count * (sums.mean_x - sums.mean_y).powi(2)
}

impl Tallies {
    pub fn new(songs: Vec<Arc<Recording>>, simulations: &[Curves], centre: Centre) -> Self {
        let of_song = |output: usize, song: &Recording, curves: &Curves| {
            Paired::of(song.used().map(|row| (song.outputs[output][row], curves[output][row])))
        };
        let of_output =
            |output| songs.iter().zip(simulations).map(|(song, curves)| of_song(output, song, curves)).collect();
        Self { sums: (0..simulations.first().map_or(0, Vec::len)).map(of_output).collect(), songs, centre }
    }

    /// Of a model with no inputs, on held-out songs. It gives each the mean that centring leaves it.
    pub fn without_inputs(bench: &Bench, centre: Centre) -> Self {
        let training = |song: usize| bench.folds.all().without(FoldSet::only(bench.folds.of_song[song]));
        Self::of_means(bench, bench.data.songs.clone(), centre, training)
    }

    /// Of that model on these same songs, which lie outside `bench`.
    pub fn of_training_mean(&self, bench: &Bench) -> Self {
        Self::of_means(bench, self.songs.clone(), self.centre, |_| bench.folds.all())
    }

    fn of_means(
        bench: &Bench,
        songs: Vec<Arc<Recording>>,
        centre: Centre,
        training: impl Fn(usize) -> FoldSet,
    ) -> Self {
        let of_song = |output: usize, (index, song): (usize, &Arc<Recording>)| {
            let sums = Paired::of(song.used().map(|row| (song.outputs[output][row], 0.0)));
            Paired {
                mean_y: if centre == Centre::Song { sums.mean_x } else { bench.output_mean(output, training(index)) },
                ..sums
            }
        };
        let of_output = |output| songs.iter().enumerate().map(|song| of_song(output, song)).collect();
        Self { sums: (0..bench.data.outputs.len()).map(of_output).collect(), songs, centre }
    }

    /// Both sets of songs together.
    pub fn join(mut self, other: Self) -> Self {
        self.songs.extend(other.songs);
        self.sums.iter_mut().zip(other.sums).for_each(|(sums, more)| sums.extend(more));
        self
    }

    pub fn outputs(&self) -> usize {
        self.sums.len()
    }

    /// Each song's share of Σ error² and of Σ (rating − mean)².
    fn shares(&self, output: usize) -> impl Iterator<Item = (f64, f64)> + '_ {
        let mut all = Paired::default();
        self.sums[output].iter().for_each(|song| all.join(song));
        let is_global = f64::from(self.centre == Centre::Global);
        self.sums[output]
            .iter()
            .map(move |song| (error(song), song.xx + is_global * song.count * (song.mean_x - all.mean_x).powi(2)))
    }

    fn totals(&self, output: usize) -> (f64, f64) {
        self.shares(output).fold((0.0, 0.0), |total, song| (total.0 + song.0, total.1 + song.1))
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
        Score {
            r2: self.r2(output),
            r2_within: finite(1.0 - total(within_error) / total(|song| song.xx)),
            rmse: finite((total(error) / total(|song| song.count)).sqrt()),
            r: mean_of_known(self.song_r(output).into_iter().flatten()),
            ccc: mean_of_known(sums.iter().filter_map(Paired::concordance)),
        }
    }

    /// Each song's R²: its mean squared error against the variance of all songs' ratings. Weighted by rows, these
    /// average to the pooled score, and a song with a flat rating does not get an absurd one.
    pub fn song_r2(&self, output: usize) -> Vec<Option<f64>> {
        let variance = self.totals(output).1 / self.sums[output].iter().map(|song| song.count).sum::<f64>();
        self.sums[output].iter().map(|song| finite(1.0 - error(song) / song.count / variance)).collect()
    }

    /// Each song's correlation of simulation and rating.
    pub fn song_r(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output].iter().map(Paired::r).collect()
    }

    /// Each song's R² against its own variance, as the thesis's Table 5.6 has it.
    pub fn own_r2(&self, output: usize) -> Vec<Option<f64>> {
        self.sums[output].iter().map(|song| finite(1.0 - error(song) / song.xx)).collect()
    }

    /// How much leaving out each song would move the share of variation that is error, to first order.
    fn influences(&self, output: usize) -> Vec<f64> {
        let (error, variation) = self.totals(output);
        self.shares(output).map(|song| (song.0 - error / variation * song.1) / variation).collect()
    }

    /// The half-width of a 95% interval, with a group of songs counting as one.
    fn half_width(&self, influences: &[f64]) -> Option<f64> {
        let units = Folds::units(self.songs.iter().map(|song| song.group.as_deref()));
        let mut by_unit = vec![0.0; units.iter().max()? + 1];
        units.iter().zip(influences).for_each(|(&unit, influence)| by_unit[unit] += influence);
        let count = by_unit.len() as f64;
        finite(
            student_width(COVERAGE, count - 1.0)?
                * (by_unit.iter().map(|x| x * x).sum::<f64>() * count / (count - 1.0)).sqrt(),
        )
    }

    /// The 95% interval of R² over songs. It is symmetric in the logarithm of the error, so it stays below 1.
    pub fn interval(&self, output: usize) -> Option<Interval> {
        let unexplained = 1.0 - self.r2(output)?;
        let factor = finite((self.half_width(&self.influences(output))? / unexplained).exp())?;
        Some(Interval { low: 1.0 - unexplained * factor, high: 1.0 - unexplained / factor })
    }

    /// How much more this explains than `other`, with its paired 95% interval; none unless both scored the same thing.
    pub fn gain_over(&self, other: &Self, output: usize) -> Option<(f64, Option<Interval>)> {
        let same_songs = self.songs.iter().map(|song| &song.name).eq(other.songs.iter().map(|song| &song.name));
        if !same_songs || self.centre != other.centre {
            return None;
        }
        let gain = self.r2(output)? - other.r2(output)?;
        let differences: Vec<f64> =
            self.influences(output).iter().zip(other.influences(output)).map(|(a, b)| a - b).collect();
        Some((gain, self.half_width(&differences).map(|half| Interval { low: gain - half, high: gain + half })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tallies(centre: Centre) -> Tallies {
        let song = |name: &str, ratings: Vec<f64>| Arc::new(Recording::new(name, 3, Vec::new(), vec![ratings]));
        let songs = vec![song("a", vec![0.0, 2.0, f64::NAN]), song("b", vec![4.0, 6.0, 8.0])];
        Tallies::new(songs, &[vec![vec![1.0, 3.0, 99.0]], vec![vec![5.0, 6.0, 7.0]]], centre)
    }

    #[test]
    fn scores_follow_by_hand() {
        let near = |found: Option<f64>, expected: f64| assert!((found.unwrap() - expected).abs() < 1e-12, "{found:?}");
        let score = tallies(Centre::Global).score(0);
        near(score.r2, 1.0 - 4.0 / 40.0);
        near(score.r2_within, 1.0 - 2.0 / 10.0);
        near(score.rmse, 0.8_f64.sqrt());
        near(score.r, 1.0);
        near(score.ccc, (4.0 / 6.0 + 0.8) / 2.0);
        near(tallies(Centre::Song).r2(0), 1.0 - 4.0 / 10.0);
    }
}
