//! The rows that effects are estimated on, laid end to end so that a delay is only an offset.

use std::ops::Range;

use crate::series::filter::{add_decay, pole, smooth};
use crate::series::linalg::{add_scaled, dot, least_squares};
use crate::series::{Folds, Recording};

/// The order of the autoregressive noise. More changed nothing on VGMIDI or on simulated systems.
pub(super) const NOISE_ORDER: usize = 3;
/// Seconds at a song's start that are never used. All songs begin alike, and so do all ratings.
const START_SECONDS: f64 = 5.0;
/// The time constants, in seconds, of the decays that take up a stretch's settling.
const SETTLING_TAUS: [f64; 2] = [3.0, 12.0];
/// Those of the decays that all songs share, once there are enough for such a trend to pass for an effect.
const COMMON_TAUS: [f64; 3] = [3.0, 10.0, 40.0];
const SONGS_WITH_A_COMMON_START: usize = 10;
/// Inputs are compared after a lag of this many seconds.
const HEARING_TAU: f64 = 2.0;
/// Whitening leaves at least this share of a constant, so that a slow input keeps its sign.
const MIN_DC_GAIN: f64 = 0.01;
/// A column that keeps less than this share of its squares repeats those that were taken out of it.
pub(super) const DEPENDENT: f64 = 1e-9;

/// How an input acts: after `delay` rows, through a first-order lag of `tau` seconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Dynamics {
    pub delay: usize,
    /// Of a row more. Only averaged rows have delays between them.
    pub fraction: f64,
    pub tau: f64,
}

impl Dynamics {
    pub fn new(delay: usize, tau: f64) -> Self {
        Self {
            delay,
            fraction: 0.0,
            tau,
        }
    }
}

/// A delay in rows that each hold `averaged` of the study's. A lag begins half a row early, which longer rows make up for.
pub fn seconds_of(delay: f64, rate: f64, averaged: usize) -> f64 {
    (delay - 0.5 + 0.5 / averaged as f64).max(0.0) / rate
}

/// What is made of the ratings' way from wherever they began. The music before the start is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Settling {
    /// It counts as noise.
    Noise,
    /// No row is used before the longest delay has passed, and each stretch gets decays of its own. That is exact
    /// enough for the cleanest data, but takes slow effects with it.
    Fitted,
}

/// Unbroken rated rows of one song.
pub(super) struct Stretch {
    pub song: usize,
    /// Songs of one group have one unit.
    pub unit: usize,
    /// Its place in a signal, and in a column.
    rows: Range<usize>,
    pub places: Range<usize>,
    /// Its mean and its settling, orthonormal.
    nuisance: Vec<Vec<f64>>,
}

/// A *signal* has a value for every row of music. A *column* has one for each row that is used, with the noise
/// whitened and the stretches' nuisance taken out.
pub(super) struct Sample {
    pub rate: f64,
    /// The study's rows in each of these.
    pub rows_averaged: usize,
    pub max_delay: usize,
    songs: Vec<Range<usize>>,
    pub stretches: Vec<Stretch>,
    /// What all songs' starts have in common, as orthonormal columns.
    common: Vec<Vec<f64>>,
    /// Signals about each song's mean. The inputs are in units of `sds`.
    pub inputs: Vec<Vec<f64>>,
    pub outputs: Vec<Vec<f64>>,
    /// Of each input within songs, over the rated rows.
    pub sds: Vec<f64>,
    /// Of the inputs.
    pub correlations: Vec<Vec<f64>>,
}

/// Takes the orthonormal `basis` out of `column`.
pub(super) fn project_out(column: &mut [f64], basis: &[Vec<f64>]) {
    for direction in basis {
        add_scaled(column, -dot(column, direction), direction);
    }
}

/// By Gram and Schmidt, without the columns that repeat earlier ones.
pub(super) fn orthonormal(columns: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for mut column in columns {
        let before = dot(&column, &column);
        project_out(&mut column, &basis);
        let after = dot(&column, &column);
        if after > DEPENDENT * before {
            basis.push(column.iter().map(|value| value / after.sqrt()).collect());
        }
    }
    basis
}

/// About its mean over the rated rows; 0 where it is unknown, or constant but for rounding.
fn deviations(values: &[f64], song: &Recording) -> Vec<f64> {
    let centre = if values.is_empty() {
        0.0
    } else {
        song.mean_of(values)
    };
    let deviation = |row: usize| {
        values
            .get(row)
            .map(|value| value - centre)
            .filter(|x| x.abs() > 1e-12 * centre.abs())
    };
    (0..song.music.rows)
        .map(|row| deviation(row).unwrap_or(0.0))
        .collect()
}

/// One input through these dynamics, for a song outside the sample.
pub(super) fn response(song: &Recording, input: usize, dynamics: Dynamics, rate: f64) -> Vec<f64> {
    let mut values = [
        vec![0.0; dynamics.delay],
        deviations(&song.music.inputs[input], song),
    ]
    .concat();
    values.truncate(song.music.rows);
    song.blur.apply(&mut values);
    smooth(&mut values, pole(dynamics.tau, rate));
    values
}

impl Sample {
    pub fn new(songs: &[&Recording], rate: f64, max_delay: usize, settling: Settling) -> Self {
        let (inputs, outputs) = (songs[0].music.inputs.len(), songs[0].outputs.len());
        let mut sample = Self {
            rate,
            rows_averaged: 1,
            max_delay,
            songs: Vec::new(),
            stretches: Vec::new(),
            common: Vec::new(),
            inputs: vec![Vec::new(); inputs],
            outputs: vec![Vec::new(); outputs],
            sds: vec![0.0; inputs],
            correlations: Vec::new(),
        };
        let units = Folds::units(songs.iter().map(|song| song.group.as_deref()));
        for (index, song) in songs.iter().enumerate() {
            // A gap before each song keeps a delay from reaching into the one before it.
            let start = sample.songs.last().map_or(0, |before| before.end) + max_delay;
            for signal in sample.inputs.iter_mut().chain(&mut sample.outputs) {
                signal.resize(start, 0.0);
            }
            sample.songs.push(start..start + song.music.rows);
            for (input, values) in song.music.inputs.iter().enumerate() {
                let mut values = deviations(values, song);
                sample.sds[input] += song.used().map(|row| values[row].powi(2)).sum::<f64>();
                // Interpolated ratings cannot follow quick changes, which would pass for a weak effect.
                song.blur.apply(&mut values);
                sample.inputs[input].extend(values);
            }
            for (signal, ratings) in sample.outputs.iter_mut().zip(&song.outputs) {
                signal.extend(deviations(ratings, song));
            }
            for segment in &song.segments {
                let (first, taus) = match settling {
                    Settling::Noise => (max_delay.min((START_SECONDS * rate) as usize), &[][..]),
                    Settling::Fitted => (max_delay + NOISE_ORDER, &SETTLING_TAUS[..]),
                };
                let first = first.max(segment.start + NOISE_ORDER);
                sample.add_stretch(
                    index,
                    units[index],
                    start + first..start + segment.end,
                    taus,
                );
            }
        }
        let decay = |tau: f64| {
            let mut signal = vec![0.0; sample.outputs[0].len()];
            for (song, rows) in songs.iter().zip(&sample.songs) {
                add_decay(&mut signal[rows.clone()], 1.0, tau, &song.music, rate);
            }
            sample.column(&signal, 0)
        };
        if songs.len() >= SONGS_WITH_A_COMMON_START {
            sample.common = orthonormal(
                COMMON_TAUS
                    .map(decay)
                    .into_iter()
                    .filter(|column| dot(column, column) > DEPENDENT),
            );
        }
        for (input, (sd, signal)) in sample.sds.iter_mut().zip(&mut sample.inputs).enumerate() {
            let having = songs
                .iter()
                .filter(|song| !song.music.inputs[input].is_empty());
            *sd = (*sd
                / having
                    .map(|song| song.rows_used() - 1)
                    .sum::<usize>()
                    .max(1) as f64)
                .sqrt();
            for value in signal.iter_mut().filter(|_| *sd > 0.0) {
                *value /= *sd;
            }
        }
        sample.correlations = sample.heard_correlations();
        sample
    }

    fn add_stretch(&mut self, song: usize, unit: usize, rows: Range<usize>, taus: &[f64]) {
        if rows.len() < 2 * (1 + taus.len()) {
            return;
        }
        let decay = |tau: f64| {
            (0..rows.len())
                .map(|row| (-(row as f64) / (tau * self.rate)).exp())
                .collect()
        };
        let nuisance = orthonormal(
            [f64::INFINITY]
                .into_iter()
                .chain(taus.iter().copied())
                .map(decay),
        );
        let places = self.rows()..self.rows() + rows.len();
        self.stretches.push(Stretch {
            song,
            unit,
            rows,
            places,
            nuisance,
        });
    }

    /// `(song, part, places)`, with each song's music cut into `count` parts.
    pub fn parts(&self, count: usize) -> Vec<(usize, usize, Range<usize>)> {
        let mut parts = Vec::new();
        for Stretch {
            song, rows, places, ..
        } in &self.stretches
        {
            let music = &self.songs[*song];
            let edge = |part: usize| {
                places.start
                    + (music.start + part * music.len() / count).clamp(rows.start, rows.end)
                    - rows.start
            };
            parts.extend((0..count).map(|part| (*song, part, edge(part)..edge(part + 1))));
        }
        parts
    }

    pub fn changes_in(&self, signal: &[f64], song: usize) -> bool {
        signal[self.songs[song].clone()]
            .iter()
            .any(|&value| value != 0.0)
    }

    /// In seconds: the delay, and the time from a step to half of the response.
    pub fn times(&self, dynamics: Dynamics) -> [f64; 2] {
        let delay = seconds_of(
            dynamics.delay as f64 + dynamics.fraction,
            self.rate,
            self.rows_averaged,
        );
        [delay, delay + dynamics.tau * std::f64::consts::LN_2]
    }

    /// The places in a column of each song that has any.
    pub fn songs(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let songs = self.stretches.chunk_by(|a, b| a.song == b.song);
        songs.map(|own| {
            (
                own[0].song,
                own[0].places.start..own[own.len() - 1].places.end,
            )
        })
    }

    /// The length of a column.
    pub fn rows(&self) -> usize {
        self.stretches.last().map_or(0, |last| last.places.end)
    }

    /// The stretches' first nuisance directions as one column, their second ones as another, and so on.
    pub fn nuisance_columns(&self) -> Vec<Vec<f64>> {
        let mut columns = Vec::new();
        for stretch in &self.stretches {
            columns.resize(
                columns.len().max(stretch.nuisance.len()),
                vec![0.0; self.rows()],
            );
            for (column, direction) in columns.iter_mut().zip(&stretch.nuisance) {
                column[stretch.places.clone()].copy_from_slice(direction);
            }
        }
        columns
    }

    fn nuisance(&self) -> usize {
        self.stretches
            .iter()
            .map(|stretch| stretch.nuisance.len())
            .sum::<usize>()
            + self.common.len()
    }

    /// What the nuisance, the noise and this many other `parameters` leave.
    pub fn degrees_of_freedom(&self, parameters: usize) -> f64 {
        self.rows() as f64 - (self.nuisance() + NOISE_ORDER + parameters) as f64
    }

    /// The signal through a lag that starts each song at rest.
    pub fn lagged(&self, signal: &[f64], tau: f64) -> Vec<f64> {
        let mut lagged = signal.to_vec();
        for rows in &self.songs {
            smooth(&mut lagged[rows.clone()], pole(tau, self.rate));
        }
        lagged
    }

    /// The column of a whitened signal, `delay` rows late.
    pub fn column(&self, signal: &[f64], delay: usize) -> Vec<f64> {
        let mut column = Vec::with_capacity(self.rows());
        for stretch in &self.stretches {
            column.extend_from_slice(&signal[stretch.rows.start - delay..stretch.rows.end - delay]);
            project_out(&mut column[stretch.places.clone()], &stretch.nuisance);
        }
        project_out(&mut column, &self.common);
        column
    }

    /// A column put back on its rows, with 0 on all others. Its product with a signal is then that with the signal's
    /// column.
    pub fn as_signal(&self, column: &[f64]) -> Vec<f64> {
        let mut signal = vec![0.0; self.outputs[0].len()];
        for stretch in &self.stretches {
            signal[stretch.rows.clone()].copy_from_slice(&column[stretch.places.clone()]);
        }
        signal
    }

    /// The correlations of the inputs, as slow listeners would hear them.
    fn heard_correlations(&self) -> Vec<Vec<f64>> {
        let columns: Vec<Vec<f64>> = self
            .inputs
            .iter()
            .map(|input| self.column(&self.lagged(input, HEARING_TAU), 0))
            .collect();
        let products = crate::series::linalg::products(&columns);
        let r =
            |a: usize, b: usize| products[(a, b)] / (products[(a, a)] * products[(b, b)]).sqrt();
        (0..columns.len())
            .map(|a| (0..columns.len()).map(|b| r(a, b)).collect())
            .collect()
    }
}

/// The filter A(q) that makes autoregressive noise white.
#[derive(Debug, Clone)]
pub(super) struct Whitening(Vec<f64>);

impl Whitening {
    pub fn of(noise: &[f64], sample: &Sample, regressors: usize) -> Self {
        let past: Vec<Vec<f64>> = (1..=NOISE_ORDER)
            .map(|lag| sample.column(noise, lag))
            .collect();
        let mut weights = least_squares(&past, &sample.column(noise, 0));
        // Every slow column that was taken out makes the noise seem quicker than it is (Kendall 1954).
        let persistence: f64 = weights.iter().sum();
        let taken = sample.nuisance() as f64 + 0.5 * regressors as f64;
        weights[0] += ((1.0 + persistence) * taken + 2.0 * persistence) / sample.rows() as f64;
        Self(weights).leaving(MIN_DC_GAIN)
    }

    /// The filter that lets at least this share of a constant pass.
    pub fn leaving(mut self, share: f64) -> Self {
        self.0[0] -= (self.0.iter().sum::<f64>() - (1.0 - share)).max(0.0);
        self
    }

    pub fn apply(&self, signal: &[f64]) -> Vec<f64> {
        let mut white = signal.to_vec();
        for (lag, weight) in (1..).zip(&self.0) {
            add_scaled(&mut white[lag..], -weight, signal);
        }
        white
    }
}
