//! Finds the songs that hold the same music, in time that grows with their landmarks and not with their pairs.

use std::collections::HashMap;

use rayon::prelude::*;

use super::fingerprint::{Fingerprint, Landmark};

/// A landmark is compared with this many later ones of its hash. Copies beyond them are linked through each other.
const MAX_COMPARED: usize = 32;

/// Two songs are twins when, at one offset, this many different landmarks agree, and this share of those in their
/// overlap.
#[derive(Clone, Copy)]
struct Evidence {
    landmarks: usize,
    share: f64,
}

/// Cuts of one recording agree in a third or more.
const SURE: Evidence = Evidence {
    landmarks: 10,
    share: 0.15,
};
/// For short cuts that were badly encoded, where to miss one is worse than to err.
const LIKELY: Evidence = Evidence {
    landmarks: 5,
    share: 0.08,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Posting {
    hash: u32,
    song: u32,
    time: u32,
}

/// One landmark that a later song has too, `offset` frames further on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    song: u32,
    offset: i64,
    hash: u32,
}

/// Pairs of places in `prints`, enough to link each set of twins. The fingerprints must be of one kind.
pub fn twins(prints: &[&Fingerprint]) -> Vec<(usize, usize)> {
    let index = postings(prints.iter().copied());
    let (mut pairs, mut first_with_digest) = (Vec::new(), HashMap::new());
    for (song, print) in prints.iter().enumerate() {
        let first = *first_with_digest.entry(print.digest).or_insert(song);
        if first != song && print.digest != 0 {
            pairs.push((first, song));
        }
    }
    // By song: the time of each landmark that a later song shares, and where those songs begin in the index.
    let mut shared: Vec<Vec<(u32, u32)>> = vec![Vec::new(); prints.len()];
    let mut end = 0;
    for run in index.chunk_by(|a, b| (a.hash, a.song) == (b.hash, b.song)) {
        end += run.len();
        if index.get(end).is_some_and(|next| next.hash == run[0].hash) {
            shared[run[0].song as usize]
                .extend(run.iter().map(|posting| (posting.time, end as u32)));
        }
    }
    let later_twins = |(song, shared): (usize, &Vec<(u32, u32)>)| {
        let others = elect(prints[song], shared, &index, |other| prints[other], SURE);
        others.into_iter().map(move |other| (song, other))
    };
    pairs.par_extend(shared.par_iter().enumerate().flat_map_iter(later_twins));
    pairs
}

/// Songs that new ones are looked for among.
#[derive(Debug)]
pub struct PrintIndex {
    prints: Vec<Fingerprint>,
    postings: Vec<Posting>,
}

impl PrintIndex {
    pub fn new(prints: Vec<Fingerprint>) -> Self {
        Self {
            postings: postings(&prints),
            prints,
        }
    }

    /// The places of the songs that hold the same music as `print`.
    pub fn find(&self, print: &Fingerprint) -> Vec<usize> {
        let shared = print.landmarks.iter().filter_map(|mark| {
            let start = self
                .postings
                .partition_point(|posting| posting.hash < mark.hash);
            (self.postings.get(start)?.hash == mark.hash).then_some((mark.time, start as u32))
        });
        let shared: Vec<(u32, u32)> = shared.collect();
        let with = |needed| {
            elect(
                print,
                &shared,
                &self.postings,
                |song| &self.prints[song],
                needed,
            )
        };
        let mut songs = with(SURE);
        if songs.is_empty() {
            songs = with(LIKELY);
        }
        let is_copy = |song: &usize| print.digest != 0 && self.prints[*song].digest == print.digest;
        songs.extend((0..self.prints.len()).filter(is_copy));
        songs
    }
}

/// In order of their hashes.
fn postings<'a>(prints: impl IntoIterator<Item = &'a Fingerprint>) -> Vec<Posting> {
    let mut postings = Vec::new();
    for (song, print) in (0..).zip(prints) {
        postings.extend(
            print
                .landmarks
                .iter()
                .map(|&Landmark { hash, time }| Posting { hash, song, time }),
        );
    }
    postings.sort_unstable();
    postings
}

/// The twins of `print`. `shared` has the time of each landmark that other songs have too, and where in the `index`
/// those begin.
fn elect<'a>(
    print: &Fingerprint,
    shared: &[(u32, u32)],
    index: &[Posting],
    print_of: impl Fn(usize) -> &'a Fingerprint,
    needed: Evidence,
) -> Vec<usize> {
    let mut votes = Vec::new();
    for &(time, start) in shared {
        let start = start as usize;
        let others = index[start..].iter().take(MAX_COMPARED);
        for other in others.take_while(|other| other.hash == index[start].hash) {
            votes.push(Vote {
                song: other.song,
                offset: i64::from(other.time) - i64::from(time),
                hash: other.hash,
            });
        }
    }
    votes.sort_unstable();
    let by_song = votes
        .chunk_by(|a, b| a.song == b.song)
        .map(|votes| (votes[0].song as usize, votes));
    by_song
        .filter(|(song, votes)| are_twins(print, print_of(*song), votes, needed))
        .map(|(song, _)| song)
        .collect()
}

/// `votes` are in order of their offsets. A cut need not begin on a frame, so three adjacent offsets count as one.
fn are_twins(first: &Fingerprint, second: &Fingerprint, votes: &[Vote], needed: Evidence) -> bool {
    let mut rest = votes;
    while rest.len() >= needed.landmarks {
        let offset = rest[0].offset;
        let agreeing = &rest[..rest.partition_point(|vote| vote.offset <= offset + 2)];
        rest = &rest[rest.partition_point(|vote| vote.offset == offset)..];
        if agreeing.len() < needed.landmarks {
            continue;
        }
        let mut hashes: Vec<u32> = agreeing.iter().map(|vote| vote.hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        let overlap = overlapping(first, second, offset).min(overlapping(second, first, -offset));
        if hashes.len() >= needed.landmarks
            && agreeing.len() as f64 >= needed.share * overlap as f64
        {
            return true;
        }
    }
    false
}

/// How many of a song's landmarks fall within another song once they are moved on by `offset`.
fn overlapping(song: &Fingerprint, other: &Fingerprint, offset: i64) -> usize {
    let before = |time: i64| {
        song.landmarks
            .partition_point(|mark| i64::from(mark.time) + offset < time)
    };
    before(
        other
            .landmarks
            .last()
            .map_or(0, |last| i64::from(last.time) + 1),
    ) - before(0)
}
