//! The songs in the order on show, and which one is chosen.

use std::sync::{Arc, Weak};

use super::list::{Scroll, passes};
use crate::explore::{Outcome, Session};
use crate::series::stats::mean;

#[derive(Debug, Default)]
pub struct SongList {
    /// Places in the study.
    pub order: Vec<usize>,
    pub scroll: Scroll,
    pub chosen: usize,
    pub filter: String,
    /// 0 is by name; then for each output its worst first, and its best first.
    sort: usize,
    ordered_for: Option<Basis>,
}

/// All that the order depends on.
#[derive(Debug, PartialEq)]
struct Basis {
    filter: String,
    sort: usize,
    songs: usize,
    songs_waiting: usize,
    is_loaded: bool,
    outcome: Option<Same>,
}

/// Equal only to itself.
#[derive(Debug)]
struct Same(Weak<Outcome>);

impl PartialEq for Same {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// A song's held-out R² for one output; without ratings, its predicted level.
pub fn score(session: &Session, song: usize, output: usize) -> Option<f64> {
    if let Some(prediction) = &session.study.songs[song].prediction {
        return Some(mean(&prediction.curves[output]));
    }
    let outcome = session.outcome.as_ref()?;
    *outcome.song_r2[output].get(
        outcome
            .evaluation
            .folded
            .data
            .song_index(session.study.songs[song].name())?,
    )?
}

impl SongList {
    /// The output that the songs are sorted by, and whether the best come first.
    pub fn sorted_by(&self) -> Option<(usize, bool)> {
        self.sort
            .checked_sub(1)
            .map(|sort| (sort / 2, sort % 2 == 1))
    }

    pub fn next_sort(&mut self, outputs: usize) {
        self.sort = (self.sort + 1) % (1 + 2 * outputs);
    }

    fn reorder(&mut self, session: &Session) {
        let songs = &session.study.songs;
        self.order = (0..songs.len())
            .filter(|&song| passes(&self.filter, songs[song].name()))
            .collect();
        if let Some((output, is_best_first)) = self.sorted_by() {
            let key = |song: usize| {
                score(session, song, output)
                    .map_or(f64::INFINITY, |r2| if is_best_first { -r2 } else { r2 })
            };
            let mut keyed: Vec<(f64, usize)> =
                self.order.iter().map(|&song| (key(song), song)).collect();
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            self.order = keyed.into_iter().map(|(_, song)| song).collect();
        }
    }

    pub fn refresh(&mut self, session: &Session) {
        let basis = Some(Basis {
            filter: self.filter.clone(),
            sort: self.sort,
            songs: session.study.songs.len(),
            songs_waiting: session.songs_waiting(),
            is_loaded: session.data_digest.is_some(),
            outcome: session.outcome.as_ref().map(Arc::downgrade).map(Same),
        });
        if self.ordered_for != basis {
            self.ordered_for = basis;
            self.reorder(session);
        }
        self.scroll.cursor = self
            .order
            .iter()
            .position(|&song| song == self.chosen)
            .unwrap_or(0);
        self.scroll.set_length(self.order.len());
        self.step(0);
    }

    pub fn step(&mut self, rows: isize) {
        self.scroll.step(rows);
        self.chosen = self
            .order
            .get(self.scroll.cursor)
            .copied()
            .unwrap_or(self.chosen);
    }
}
