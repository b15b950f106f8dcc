//! Songs as rows of inputs and outputs.

use std::ops::Range;
use std::sync::Arc;

use super::stats::{Span, mean};
use super::{Blur, Prior};

/// A column of values per output.
pub type Curves = Vec<Vec<f64>>;

/// One song's inputs: all that a simulation gets to see.
#[derive(Debug, Clone, Default)]
pub struct Music {
    /// The row, counted from the audio's start, at which the columns begin.
    pub first_row: usize,
    pub rows: usize,
    /// Rows before a last one that was repeated only to meet the ratings.
    pub heard_rows: usize,
    /// A column per input, without gaps; empty where the song lacks that input.
    pub inputs: Vec<Vec<f64>>,
}

impl Music {
    /// Every column that is not empty must have `rows` values.
    pub fn new(rows: usize, inputs: Vec<Vec<f64>>) -> Self {
        Self {
            first_row: 0,
            rows,
            heard_rows: rows,
            inputs,
        }
    }

    /// Only these of its rows, at their own times.
    pub fn cut(&self, rows: Range<usize>) -> Self {
        let inputs = self
            .inputs
            .iter()
            .map(|column| column.get(rows.clone()).unwrap_or_default().to_vec());
        Self {
            first_row: self.first_row + rows.start,
            ..Self::new(rows.len(), inputs.collect())
        }
    }

    /// The mean of `column` over the rows that were heard; NaN for an empty one.
    pub fn mean_of(&self, column: &[f64]) -> f64 {
        mean(&column[..self.heard_rows.min(column.len())])
    }

    /// Seconds from the audio's start to the start of `row`.
    pub fn time(&self, row: usize, rate: f64) -> f64 {
        (self.first_row + row) as f64 / rate
    }
}

/// One song from the first row of its music to the last, rated or not.
#[derive(Debug, Clone, Default)]
pub struct Recording {
    pub name: String,
    /// Songs of one group stay in one fold.
    pub group: Option<String>,
    /// If this is a block of time: the place of the song that it was cut from.
    pub piece: Option<usize>,
    pub music: Music,
    /// A column per output, with NaN where there is no rating.
    pub outputs: Vec<Vec<f64>>,
    /// The rows used: unbroken stretches in which every output is rated.
    pub segments: Vec<Range<usize>>,
    /// How many people are behind the outputs, and by output the range that they used; none if that is not known.
    pub raters: usize,
    pub ranges_rated: Vec<Span>,
    /// What interpolation has done to the outputs.
    pub blur: Blur,
}

impl Recording {
    pub fn new(name: impl Into<String>, music: Music, outputs: Curves) -> Self {
        let rated = |row: &usize| {
            !outputs.is_empty() && outputs.iter().all(|output| output[*row].is_finite())
        };
        let mut segments: Vec<Range<usize>> = Vec::new();
        for row in (0..music.rows).filter(rated) {
            match segments.last_mut() {
                Some(segment) if segment.end == row => segment.end += 1,
                _ => segments.push(row..row + 1),
            }
        }
        Self {
            name: name.into(),
            music,
            outputs,
            segments,
            ..Self::default()
        }
    }

    pub fn rows_used(&self) -> usize {
        self.segments.iter().map(Range::len).sum()
    }

    pub fn used(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.segments.iter().flat_map(Range::clone)
    }

    /// The rows used that have `lag` rows before them in their own segment.
    pub fn segments_after(&self, lag: usize) -> impl Iterator<Item = Range<usize>> + Clone + '_ {
        self.segments
            .iter()
            .map(move |segment| segment.start + lag..segment.end)
            .filter(|rows| !rows.is_empty())
    }

    /// How many rows [`Self::segments_after`] gives.
    pub fn rows_after(&self, lag: usize) -> usize {
        self.segments_after(lag).map(|rows| rows.len()).sum()
    }

    /// The mean of `column` over the rows used, or over the music in a song without ratings.
    pub fn mean_of(&self, column: &[f64]) -> f64 {
        match self.rows_used() {
            0 => self.music.mean_of(column),
            count => {
                self.segments
                    .iter()
                    .map(|rows| super::linalg::sum(&column[rows.clone()]))
                    .sum::<f64>()
                    / count as f64
            }
        }
    }

    /// By output: the ratings less `curves`, on the rows used.
    pub fn errors(&self, curves: &Curves) -> Curves {
        let errors = |(ratings, curve): (&Vec<f64>, &Vec<f64>)| {
            self.used().map(|row| ratings[row] - curve[row]).collect()
        };
        self.outputs.iter().zip(curves).map(errors).collect()
    }

    /// The range of `column` over the rows used.
    pub fn span_of(&self, column: &[f64]) -> Span {
        self.segments
            .iter()
            .map(|rows| Span::of(&column[rows.clone()]))
            .fold(Span::default(), Span::join)
    }
}

/// The songs that a model may learn from, in byte order of their names.
#[derive(Debug, Clone, Default)]
pub struct Dataset {
    /// Rows per second.
    pub rate: f64,
    pub inputs: Vec<String>,
    /// In each song's music, their curves follow the inputs.
    pub priors: Vec<Prior>,
    pub outputs: Vec<String>,
    /// The ends of the rating scale, if they were declared.
    pub scale: Option<Span>,
    /// Of every interval, if one was asked for.
    pub level: Option<f64>,
    pub songs: Vec<Arc<Recording>>,
}

impl Dataset {
    /// The names of all columns of the songs' music.
    pub fn columns(&self) -> Vec<String> {
        self.inputs
            .iter()
            .cloned()
            .chain(self.priors.iter().flat_map(Prior::columns))
            .collect()
    }

    pub fn rows_used(&self) -> usize {
        self.songs.iter().map(|song| song.rows_used()).sum()
    }

    pub fn rows_after(&self, lag: usize) -> usize {
        self.songs.iter().map(|song| song.rows_after(lag)).sum()
    }

    pub fn song_index(&self, name: &str) -> Option<usize> {
        self.songs
            .binary_search_by(|song| song.name.as_str().cmp(name))
            .ok()
    }

    /// The same columns for other songs.
    pub fn with_songs(&self, songs: Vec<Arc<Recording>>) -> Self {
        Self {
            rate: self.rate,
            inputs: self.inputs.clone(),
            priors: self.priors.clone(),
            outputs: self.outputs.clone(),
            scale: self.scale,
            level: self.level,
            songs,
        }
    }
}
