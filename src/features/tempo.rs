//! Tempo from beats, whether tracked or from a beat file.

use super::declared::{Declared, declare};
use super::rows::Named;
use super::{Clock, Track};
use crate::series::grid::interpolate;
use crate::series::stats::median;

pub(super) fn declared() -> Vec<Declared> {
    vec![
        declare(
            "tempo",
            "BPM",
            "beats per minute, tracked or from a beat file; per song, the median",
        )
        .thesis("BPM"),
    ]
}

/// The tempo that a beat file gives.
pub fn from_beats(beats: &[f64], clock: Clock) -> Track {
    from_intervals(beats, &intervals(beats), clock)
}

/// As from a beat file, but with a median over five beats against single slips.
pub(super) fn tracked(beats: &[f64], clock: Clock) -> Named {
    let raw = intervals(beats);
    let filtered = |i: usize| {
        median(&mut [0, 1, 2, 3, 4].map(|k| raw[(i + k).saturating_sub(2).min(raw.len() - 1)]))
    };
    vec![(
        "tempo".to_owned(),
        from_intervals(
            beats,
            &(0..raw.len()).map(filtered).collect::<Vec<_>>(),
            clock,
        ),
    )]
}

fn intervals(beats: &[f64]) -> Vec<f64> {
    beats.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn from_intervals(beats: &[f64], intervals: &[f64], clock: Clock) -> Track {
    if intervals.is_empty() {
        return Track::default();
    }
    let midpoints: Vec<f64> = beats
        .windows(2)
        .map(|pair| pair[0].midpoint(pair[1]))
        .collect();
    let mut tempi: Vec<f64> = intervals.iter().map(|interval| 60.0 / interval).collect();
    let rows = (0..clock.rows())
        .map(|row| interpolate(&midpoints, &tempi, (row as f64 + 0.5) / clock.rate))
        .collect();
    Track {
        rows,
        whole: Some(median(&mut tempi)),
    }
}
