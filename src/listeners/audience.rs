//! Everyone's curves, with one numbering of the listeners.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::ratings::Panel;
use crate::series::stats::Span;

/// Rows that are closer than this, in seconds, tell nothing new about a listener.
const FINEST: f64 = 0.5;

#[derive(Debug, Clone)]
pub struct Audience {
    pub rate: f64,
    pub level: f64,
    /// By output: the declared scale, or else the range that was used.
    pub scales: Vec<Span>,
    /// In order.
    pub raters: Vec<String>,
    /// In order of their names.
    pub songs: Vec<(String, Arc<Panel>)>,
}

impl Audience {
    pub fn new(
        songs: Vec<(String, Arc<Panel>)>,
        outputs: usize,
        scale: Option<Span>,
        rate: f64,
        level: f64,
    ) -> Self {
        let raters: BTreeSet<&String> = songs
            .iter()
            .flat_map(|(_, panel)| &panel.raters)
            .map(|rater| &rater.name)
            .collect();
        let used = |output| {
            songs
                .iter()
                .map(|(_, panel)| panel.span(output))
                .fold(Span::default(), Span::join)
        };
        Self {
            rate,
            level,
            scales: (0..outputs)
                .map(|output| scale.unwrap_or_else(|| used(output)))
                .collect(),
            raters: raters.into_iter().cloned().collect(),
            songs,
        }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    pub fn rater(&self, name: &str) -> Option<usize> {
        self.raters
            .binary_search_by(|rater| rater.as_str().cmp(name))
            .ok()
    }

    pub fn song(&self, name: &str) -> Option<usize> {
        self.songs
            .binary_search_by(|song| song.0.as_str().cmp(name))
            .ok()
    }

    /// Of those who rated this song and output, with their numbers. A curve may end early, and have gaps.
    pub fn curves(&self, song: usize, output: usize) -> Vec<(usize, &[f64])> {
        let rated = self.songs[song].1.raters.iter().filter(|rater| {
            rater.curves[output]
                .values
                .iter()
                .any(|value| value.is_finite())
        });
        rated
            .filter_map(|rater| Some((self.rater(&rater.name)?, &rater.curves[output].values[..])))
            .collect()
    }

    /// For each listener, their curves with the songs' numbers.
    pub(super) fn by_rater(&self, output: usize) -> Vec<Vec<(usize, &[f64])>> {
        let mut all = vec![Vec::new(); self.raters.len()];
        for song in 0..self.songs.len() {
            for (rater, curve) in self.curves(song, output) {
                all[rater].push((song, curve));
            }
        }
        all
    }

    /// Every `(song, output)`.
    pub(super) fn pairs(&self) -> Vec<(usize, usize)> {
        (0..self.songs.len())
            .flat_map(|song| (0..self.outputs()).map(move |output| (song, output)))
            .collect()
    }

    /// The rows of a song that are worth telling apart.
    pub(super) fn rows(&self, song: usize) -> Vec<usize> {
        (0..self.songs[song].1.rows())
            .step_by(((FINEST * self.rate) as usize).max(1))
            .collect()
    }

    /// At least one.
    pub(super) fn rows_in(&self, seconds: f64) -> usize {
        ((seconds * self.rate).round() as usize).max(1)
    }

    pub fn is_significant(&self, p: f64) -> bool {
        p <= 1.0 - self.level
    }
}

/// NaN beyond the curve's end.
pub(super) fn at(curve: &[f64], row: usize) -> f64 {
    curve.get(row).copied().unwrap_or(f64::NAN)
}
