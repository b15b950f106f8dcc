//! Activity analysis (Upham & McAdams 2018): how many listeners rise, or fall, at once, against the same count with
//! each listener's curve shifted round in time at random.

use serde::Serialize;

use super::audience::{Audience, at};
use crate::series::Recording;
use crate::series::resampling::{DRAWS, Test, share_reaching};
use crate::series::stats::{argmax, finite, mean, variance};

/// A listener is active who moves by this share of the scale within this time. Both are Upham and McAdams's.
const THRESHOLD: f64 = 0.025;
pub const WINDOW_SECONDS: f64 = 2.0;
pub const MIN_LISTENERS: usize = 5;
/// An input's change is from the first of these stretches to the second, in seconds from the start of a moment's peak.
const BEFORE: [(f64, f64); 2] = [(-6.0, -2.0), (-1.0, 2.0)];
/// The least change that is listed, in the song's standard deviations, and the most that are.
const MIN_CHANGE: f64 = 0.75;
const MAX_CHANGES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Rise,
    Fall,
}

/// A run of windows in which more listeners move than chance would have anywhere in the song. Times are in seconds.
#[derive(Debug, Clone)]
pub struct Moment {
    pub direction: Direction,
    pub start: f64,
    pub end: f64,
    /// The start of the window in which most listeners move, with their share and its p.
    pub peak: f64,
    pub share: f64,
    pub p: f64,
}

#[derive(Debug, Clone)]
pub struct Activity {
    pub moments: Vec<Moment>,
    /// The variance over time of the counts, over what chance gives: 1 for listeners who move independently.
    pub coordination: f64,
    pub p: f64,
}

/// Who moves in one direction.
struct Events {
    /// By listener: their first window, and from there a 1 for each in which they move.
    by_listener: Vec<(usize, Vec<u16>)>,
    /// By window: the count that chance gives, and the reciprocal of its standard deviation.
    expected: Vec<f64>,
    precision: Vec<f64>,
}

impl Events {
    fn new(changes: &[Vec<f64>], is_event: impl Fn(f64) -> bool) -> Self {
        let (mut by_listener, mut expected, mut variances) = (
            Vec::new(),
            vec![0.0; changes[0].len()],
            vec![0.0_f64; changes[0].len()],
        );
        for own in changes {
            let first = own
                .iter()
                .position(|change| change.is_finite())
                .unwrap_or(0);
            let last = own
                .iter()
                .rposition(|change| change.is_finite())
                .unwrap_or(0);
            let events = Vec::from_iter(
                own[first..=last]
                    .iter()
                    .map(|&change| u16::from(is_event(change))),
            );
            let rate =
                events.iter().map(|&event| f64::from(event)).sum::<f64>() / events.len() as f64;
            for window in first..=last {
                expected[window] += rate;
                variances[window] += rate * (1.0 - rate);
            }
            by_listener.push((first, events));
        }
        Self {
            by_listener,
            expected,
            precision: variances
                .iter()
                .map(|variance| finite(variance.sqrt().recip()).unwrap_or(0.0))
                .collect(),
        }
    }

    /// With each listener moved round by a share of their length.
    fn counts(&self, shifts: &[f32]) -> Vec<u16> {
        let mut counts = vec![0_u16; self.expected.len()];
        for ((first, events), shift) in self.by_listener.iter().zip(shifts) {
            let (early, late) = events.split_at((shift * events.len() as f32) as usize);
            for (start, part) in [(*first, late), (first + late.len(), early)] {
                counts[start..]
                    .iter_mut()
                    .zip(part)
                    .for_each(|(count, event)| *count = count.saturating_add(*event));
            }
        }
        counts
    }

    fn z_scores(&self, counts: &[u16]) -> impl Iterator<Item = f64> {
        counts
            .iter()
            .zip(&self.expected)
            .zip(&self.precision)
            .map(|((&count, expected), precision)| (f64::from(count) - expected) * precision)
    }
}

impl Activity {
    /// None if the listeners are too few, or nobody moves.
    pub(super) fn new(audience: &Audience, song: usize, output: usize, seed: u64) -> Option<Self> {
        let (rows, window) = (audience.rows(song), audience.rows_in(WINDOW_SECONDS));
        let change = |curve: &[f64]| {
            Vec::from_iter(
                rows.iter()
                    .map(|&row| at(curve, row + window) - at(curve, row)),
            )
        };
        let changes = Vec::from_iter(
            audience
                .curves(song, output)
                .iter()
                .map(|(_, curve)| change(curve)),
        );
        if changes.len() < MIN_LISTENERS {
            return None;
        }
        let threshold = THRESHOLD * audience.scales[output].width() * (1.0 - 1e-9);
        let both =
            [1.0, -1.0].map(|sign| Events::new(&changes, |change| sign * change > threshold));
        let statistics = |shifts: &[f32]| {
            let (mut most, mut squares) = (0.0_f64, 0.0);
            for events in &both {
                for z in events.z_scores(&events.counts(shifts)) {
                    (most, squares) = (if z > most { z } else { most }, squares + z * z);
                }
            }
            (most, squares)
        };
        let (mut rng, still) = (fastrand::Rng::with_seed(seed), vec![0.0; changes.len()]);
        let (peaks, drawn): (Vec<f64>, Vec<f64>) = (0..DRAWS)
            .map(|_| statistics(&Vec::from_iter(changes.iter().map(|_| rng.f32()))))
            .unzip();
        let coordination = Test {
            observed: statistics(&still).1,
            drawn,
        };

        let (time, mut moments) = (|row: usize| row as f64 / audience.rate, Vec::new());
        for (events, direction) in both.iter().zip([Direction::Rise, Direction::Fall]) {
            let counts = events.counts(&still);
            let p = Vec::from_iter(events.z_scores(&counts).map(|z| share_reaching(&peaks, z)));
            let share = |place: usize| {
                f64::from(counts[place])
                    / changes.iter().filter(|own| own[place].is_finite()).count() as f64
            };
            let significant =
                Vec::from_iter((0..rows.len()).filter(|&place| audience.is_significant(p[place])));
            for run in significant.chunk_by(|&a, &b| rows[b] - rows[a] <= window) {
                let peak = run[argmax(run.iter().map(|&place| share(place)))?];
                moments.push(Moment {
                    direction,
                    start: time(rows[run[0]]),
                    end: time(rows[run[run.len() - 1]] + window),
                    peak: time(rows[peak]),
                    share: share(peak),
                    p: p[peak],
                });
            }
        }
        moments.sort_by(|a, b| a.start.total_cmp(&b.start));
        Some(Self {
            moments,
            coordination: finite(coordination.observed / mean(&coordination.drawn))?,
            p: coordination.p(),
        })
    }
}

/// Those `wanted` of the song's `inputs` that changed most just before a moment's peak, with the change in their standard deviations in that song.
pub fn changes_before(
    moment: &Moment,
    song: &Recording,
    inputs: &[String],
    wanted: &[String],
    rate: f64,
) -> Vec<(String, f64)> {
    let row = |seconds: f64| {
        (((moment.peak + seconds) * rate).round() as usize)
            .saturating_sub(song.music.first_row)
            .min(song.music.rows)
    };
    let change = |values: &[f64]| {
        let [before, after] = BEFORE.map(|(from, to)| values.get(row(from)..row(to)).map(mean));
        finite((after? - before?) / variance(values).sqrt())
            .filter(|change| change.abs() >= MIN_CHANGE)
    };
    let mut changes = Vec::from_iter(
        inputs
            .iter()
            .zip(&song.music.inputs)
            .filter(|(name, _)| wanted.contains(name))
            .filter_map(|(name, values)| Some((name.clone(), change(values)?))),
    );
    changes.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    changes.truncate(MAX_CHANGES);
    changes
}
