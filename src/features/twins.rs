//! Finds the songs that hold the same music, in time that grows with their landmarks and not with their pairs.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Fingerprint;

/// A landmark is compared with this many later ones of its hash. Copies beyond them are linked through each other.
const MAX_COMPARED: usize = 32;
/// Two songs are twins when, at one offset, this many different landmarks agree, and this share of those in their
/// overlap. Cuts of one recording agree in a third or more.
const MIN_LANDMARKS: usize = 10;
const MIN_SHARE: f64 = 0.15;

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
    let mut index = Vec::new();
    let (mut pairs, mut first_with_digest) = (Vec::new(), HashMap::new());
    for (song, print) in prints.iter().enumerate() {
        let postings = print.landmarks.iter();
        index.extend(postings.map(|mark| Posting {
            hash: mark.hash,
            song: song as u32,
            time: mark.time,
        }));
        let first = *first_with_digest.entry(print.digest).or_insert(song);
        if first != song && print.digest != 0 {
            pairs.push((first, song));
        }
    }
    index.par_sort_unstable();
    // By song: the time of each landmark that a later song shares, and where those songs begin in the index.
    let mut shared: Vec<Vec<(u32, usize)>> = vec![Vec::new(); prints.len()];
    let mut end = 0;
    for run in index.chunk_by(|a, b| (a.hash, a.song) == (b.hash, b.song)) {
        end += run.len();
        if index.get(end).is_some_and(|next| next.hash == run[0].hash) {
            shared[run[0].song as usize].extend(run.iter().map(|posting| (posting.time, end)));
        }
    }
    pairs.par_extend(
        shared
            .par_iter()
            .enumerate()
            .flat_map_iter(|(song, shared)| {
                let mut votes = Vec::new();
                for &(time, start) in shared {
                    for other in index[start..]
                        .iter()
                        .take(MAX_COMPARED)
                        .take_while(|other| other.hash == index[start].hash)
                    {
                        votes.push(Vote {
                            song: other.song,
                            offset: i64::from(other.time) - i64::from(time),
                            hash: other.hash,
                        });
                    }
                }
                votes.sort_unstable();
                let by_song = votes.chunk_by(|a, b| a.song == b.song);
                let alike = by_song
                    .filter(|votes| are_twins(prints[song], prints[votes[0].song as usize], votes));
                alike
                    .map(|votes| (song, votes[0].song as usize))
                    .collect::<Vec<_>>()
            }),
    );
    pairs
}

/// `votes` are in order of their offsets. A cut need not begin on a frame, so three adjacent offsets count as one.
fn are_twins(first: &Fingerprint, second: &Fingerprint, votes: &[Vote]) -> bool {
    let mut rest = votes;
    while rest.len() >= MIN_LANDMARKS {
        let offset = rest[0].offset;
        let agreeing = &rest[..rest.partition_point(|vote| vote.offset <= offset + 2)];
        rest = &rest[rest.partition_point(|vote| vote.offset == offset)..];
        if agreeing.len() < MIN_LANDMARKS {
            continue;
        }
        let mut hashes: Vec<u32> = agreeing.iter().map(|vote| vote.hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        let overlap = overlapping(first, second, offset).min(overlapping(second, first, -offset));
        if hashes.len() >= MIN_LANDMARKS && agreeing.len() as f64 >= MIN_SHARE * overlap as f64 {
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
