//! Turns frames and events into a value per row and one for the whole song.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::series::grid::hold;
use crate::series::stats::finite;

/// One feature of one song.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// A value per row, without gaps; empty if the song lacks this feature.
    pub rows: Vec<f64>,
    /// The value for the song as a whole.
    pub whole: Option<f64>,
}

/// Tracks with their features' names.
pub(super) type Named = Vec<(String, Track)>;

/// The rows of one song.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// Rows per second.
    pub rate: f64,
    pub seconds: f64,
}

/// A stretch of a song, in seconds.
pub type Span = Range<f64>;

impl Clock {
    pub fn rows(self) -> usize {
        ((self.seconds * self.rate - 1e-9).ceil() as usize).max(1)
    }

    /// The row, widened about its middle to at least `context` seconds and moved to lie inside the song.
    pub(super) fn span(self, row: usize, context: f64) -> Span {
        let width = context.max(1.0 / self.rate);
        if context == 0.0 {
            return row as f64 / self.rate..((row + 1) as f64 / self.rate).min(self.seconds);
        }
        let start = ((row as f64 + 0.5) / self.rate - width / 2.0)
            .min(self.seconds - width)
            .max(0.0);
        start..(start + width).min(self.seconds)
    }

    /// The seconds that events in `span` are counted over. A last sliver of a row counts as a whole one,
    /// or a single note in it would make a huge rate.
    pub(super) fn length(self, span: &Span) -> f64 {
        (span.end - span.start).max(self.seconds.min(1.0 / self.rate))
    }

    /// Measures each row's span and the whole song. NaN marks a moment at which a feature is undefined.
    pub(super) fn tracks<const N: usize>(
        self,
        context: f64,
        names: [impl ToString; N],
        measure: impl Fn(Span) -> [f64; N],
    ) -> Named {
        let rows: Vec<[f64; N]> = (0..self.rows())
            .map(|row| measure(self.span(row, context)))
            .collect();
        transpose(names, &rows, measure(0.0..self.seconds))
    }
}

pub(super) fn transpose<const N: usize>(
    names: [impl ToString; N],
    rows: &[[f64; N]],
    whole: [f64; N],
) -> Named {
    let track = |i: usize| Track {
        rows: hold(rows.iter().map(|row| row[i]).collect()),
        whole: finite(whole[i]),
    };
    (0..N).map(|i| (names[i].to_string(), track(i))).collect()
}

/// The events, in order of time, that fall in `span`.
pub(super) fn within<'a, T>(events: &'a [T], span: &Span, time: impl Fn(&T) -> f64) -> &'a [T] {
    // Tick arithmetic can put a note that starts exactly on a row a hair before it.
    let before = |edge: f64| events.partition_point(|event| time(event) < edge - 1e-9);
    &events[before(span.start)..before(span.end)]
}

/// The values of an evenly sampled series that fall in `span`, or the nearest if none does.
pub(super) fn sampled<'a, T>(series: &'a [T], per_second: f64, span: &Span) -> &'a [T] {
    let index = |time: f64| ((time * per_second - 1e-6).ceil().max(0.0) as usize).min(series.len());
    let end = index(span.end).max(series.len().min(1));
    &series[index(span.start).min(end.saturating_sub(1))..end]
}

/// 0 where the denominator is.
pub(super) fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 {
        0.0
    } else {
        numerator / denominator
    }
}

/// Sums over the frames of one row.
#[derive(Debug, Clone, Copy)]
pub(super) struct FrameSums<const N: usize> {
    pub sums: [f64; N],
    /// The largest of the first values.
    pub peak: f64,
    pub frames: f64,
    /// Frames that were not silent.
    pub audible: f64,
}

impl<const N: usize> FrameSums<N> {
    const EMPTY: Self = Self {
        sums: [0.0; N],
        peak: 0.0,
        frames: 0.0,
        audible: 0.0,
    };

    /// Over the frames that were not silent.
    pub fn means(&self) -> [f64; N] {
        self.sums.map(|sum| ratio(sum, self.audible))
    }

    fn add(&mut self, other: &Self) {
        for (sum, value) in self.sums.iter_mut().zip(other.sums) {
            *sum += value;
        }
        self.peak = self.peak.max(other.peak);
        self.frames += other.frames;
        self.audible += other.audible;
    }
}

/// A standard deviation, dividing by the count, from the means of x and x².
pub(super) fn deviation(mean: f64, mean_square: f64) -> f64 {
    (mean_square - mean * mean).max(0.0).sqrt()
}

#[derive(Debug, Clone)]
pub(super) struct RowSums<const N: usize> {
    rate: f64,
    pub rows: Vec<FrameSums<N>>,
}

impl<const N: usize> RowSums<N> {
    pub fn new(rate: f64) -> Self {
        Self {
            rate,
            rows: Vec::new(),
        }
    }

    pub fn add(&mut self, time: f64, is_audible: bool, values: [f64; N]) {
        let row = (time * self.rate + 1e-9) as usize;
        self.rows
            .resize(self.rows.len().max(row + 1), FrameSums::EMPTY);
        self.rows[row].add(&FrameSums {
            sums: values,
            peak: values[0],
            frames: 1.0,
            audible: f64::from(is_audible),
        });
    }

    pub fn add_silence(&mut self, time: f64) {
        self.add(time, false, [0.0; N]);
    }

    /// A row without frames repeats the one before it.
    pub fn tracks<const M: usize>(
        &self,
        clock: Clock,
        names: [impl ToString; M],
        summarise: impl Fn(&FrameSums<N>) -> [f64; M],
    ) -> Named {
        let row = |row| {
            self.rows
                .get(row)
                .filter(|sums: &&FrameSums<N>| sums.frames > 0.0)
                .map_or([f64::NAN; M], &summarise)
        };
        let mut whole = FrameSums::EMPTY;
        for sums in &self.rows {
            whole.add(sums);
        }
        transpose(
            names,
            &(0..clock.rows()).map(row).collect::<Vec<_>>(),
            summarise(&whole),
        )
    }
}
