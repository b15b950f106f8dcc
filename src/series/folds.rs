//! Folds of whole songs.

use std::collections::HashMap;

use super::Dataset;

/// Leaving out one song at a time is affordable up to here. Beyond it, the customary ten folds.
const MAX_SINGLE_SONG_FOLDS: usize = 20;
const FOLDS: usize = 10;

/// A choice of folds, such as those that a model is trained on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FoldSet(u32);

impl FoldSet {
    pub fn only(fold: usize) -> Self {
        Self(1 << fold)
    }

    pub fn contains(self, fold: usize) -> bool {
        self.0 >> fold & 1 == 1
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..32).filter(move |&fold| self.contains(fold))
    }
}

impl FromIterator<usize> for FoldSet {
    fn from_iter<I: IntoIterator<Item = usize>>(folds: I) -> Self {
        Self(folds.into_iter().fold(0, |set, fold| set | 1 << fold))
    }
}

#[derive(Debug, Clone)]
pub struct Folds {
    /// The fold of each song.
    pub of_song: Vec<usize>,
    /// The songs of each fold.
    pub members: Vec<Vec<usize>>,
}

impl Folds {
    /// One fold per song up to 20 songs; above that the i-th goes to fold i mod 10. A group counts as one song.
    pub fn deal(data: &Dataset) -> Self {
        let units = Self::units(data.songs.iter().map(|song| song.group.as_deref()));
        let count = units.iter().max().map_or(0, |last| last + 1);
        let folds = if count <= MAX_SINGLE_SONG_FOLDS {
            count
        } else {
            FOLDS
        };
        let of_song: Vec<usize> = units.iter().map(|unit| unit % folds).collect();
        let mut members = vec![Vec::new(); folds];
        for (song, &fold) in of_song.iter().enumerate() {
            members[fold].push(song);
        }
        Self { of_song, members }
    }

    /// Numbers the independent units, in order of appearance: a group, or a song that has none.
    pub fn units<'a>(groups: impl Iterator<Item = Option<&'a str>>) -> Vec<usize> {
        let mut numbers = HashMap::new();
        let number = |(song, group): (usize, Option<&'a str>)| {
            let next = numbers.len();
            *numbers.entry(group.ok_or(song)).or_insert(next)
        };
        groups.enumerate().map(number).collect()
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn all(&self) -> FoldSet {
        (0..self.count()).collect()
    }

    pub fn songs(&self, set: FoldSet) -> impl Iterator<Item = usize> + Clone + '_ {
        set.iter()
            .flat_map(|fold| self.members[fold].iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::Recording;

    fn deal(songs: usize, group: impl Fn(usize) -> Option<String>) -> Folds {
        let songs = (0..songs)
            .map(|i| {
                Recording {
                    group: group(i),
                    ..Recording::default()
                }
                .into()
            })
            .collect();
        Folds::deal(&Dataset {
            songs,
            ..Dataset::default()
        })
    }

    #[test]
    fn twenty_songs_get_a_fold_each_and_more_get_ten() {
        assert_eq!(deal(20, |_| None).of_song, (0..20).collect::<Vec<_>>());
        assert_eq!(
            deal(21, |_| None).of_song,
            (0..21).map(|i| i % 10).collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_group_stays_in_one_fold() {
        let folds = deal(6, |i| (i % 2 == 1).then(|| "album".to_owned()));
        assert_eq!(folds.of_song, [0, 1, 2, 1, 3, 1]);
    }
}
