//! How one effect scatters: over blocks of time, which gives its uncertainty, and over the songs.

use super::profile::{Point, Profile};
use super::sign_flip::Blocks;
use crate::series::linalg::{add_scaled, dot};
use crate::series::stats::finite;

/// The gain in one song, with the delay and the time constant of all.
#[derive(Debug, Clone, Copy)]
pub(super) struct SongGain {
    pub song: usize,
    pub gain: f64,
    pub variance: f64,
    pub degrees_of_freedom: f64,
    /// Its share of the pooled gain.
    pub weight: f64,
}

pub(super) struct Scatter {
    pub songs: Vec<SongGain>,
    /// The variance of the pooled gain over what white, even noise would give it.
    pub inflation: f64,
    pub degrees_of_freedom: f64,
    /// Of the songs' true gains.
    pub variance_between: Option<f64>,
}

impl Scatter {
    /// At the dynamics of the point `best`.
    pub fn new(blocks: &Blocks, profile: &Profile, best: Point) -> Self {
        let process = profile.partial.process;
        let (sample, freedom) = (process.sample, process.degrees_of_freedom());
        let (column, mut errors) = (
            profile.partial.column(best.dynamics),
            profile.partial.rest.clone(),
        );
        add_scaled(&mut errors, -best.gain, &column);
        let (white, count) = (
            profile.variance() / best.squares,
            blocks.count.max(2) as f64,
        );
        let (sums, sizes) = (blocks.sums(&column, &errors), blocks.sums(&column, &column));
        // A block that holds much of the input has drawn the fit toward itself (MacKinnon & White 1985).
        let unbiased = sums
            .iter()
            .zip(&sizes)
            .map(|(sum, size)| sum * sum / (1.0 - size / best.squares).max(0.1));
        let inflation = (unbiased.sum::<f64>()
            / best.squares.powi(2)
            / white
            / blocks.retained(&column, &profile.partial.others))
        .max(1.0);
        let degrees_of_freedom =
            (best.squares.powi(2) / dot(&sizes, &sizes)).clamp(2.0, count) - 1.0;

        let mut songs = Vec::new();
        for (song, places) in sample.songs() {
            let (column, errors) = (&column[places.clone()], &mut errors[places]);
            let squares = dot(column, column);
            // In a song that lacks the input, only the other inputs' traces are left of it.
            if sample.changes_in(profile.partial.signal, song)
                && squares > 1e-4 * best.squares * column.len() as f64 / sample.rows() as f64
            {
                let own = dot(column, errors) / squares;
                add_scaled(errors, -own, column);
                let gain = best.gain + own;
                let share = column.len() as f64 / sample.rows() as f64;
                let degrees_of_freedom = (share * freedom - 1.0).max(1.0);
                let variance = dot(errors, errors) / degrees_of_freedom / squares;
                songs.push(SongGain {
                    song,
                    gain,
                    variance,
                    degrees_of_freedom,
                    weight: squares / best.squares,
                });
            }
        }

        // The blocks show what imperfect whitening and uneven noise add, but each song's gain has used some up.
        let sums = blocks.sums(&column, &errors);
        let spare_blocks = blocks.count.saturating_sub(songs.len()) as f64;
        let by_songs: f64 = songs
            .iter()
            .map(|song| song.weight.powi(2) * song.variance)
            .sum();
        let by_blocks =
            dot(&sums, &sums) / best.squares.powi(2) * blocks.count as f64 / spare_blocks;
        let excess = finite(by_blocks / by_songs).unwrap_or(1.0).max(1.0);
        for song in &mut songs {
            song.variance *= excess;
        }
        Self {
            variance_between: variance_between(&songs),
            songs,
            inflation,
            degrees_of_freedom,
        }
    }
}

/// By the method of moments, with the weights that the pooled gain has (DerSimonian & Kacker 2007).
fn variance_between(songs: &[SongGain]) -> Option<f64> {
    let sum = |term: &dyn Fn(&SongGain) -> f64| songs.iter().map(term).sum::<f64>();
    let total = sum(&|song| song.weight);
    let pooled = sum(&|song| song.weight * song.gain) / total;
    let unshared = |song: &SongGain| song.weight * (1.0 - song.weight / total);
    let excess =
        sum(&|song| song.weight * (song.gain - pooled).powi(2) - unshared(song) * song.variance);
    finite(excess / sum(&unshared))
        .filter(|_| songs.len() > 1)
        .map(|variance| variance.max(0.0))
}
