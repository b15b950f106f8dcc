//! Tests on one song's series, as Dean & Bailes (2010) use them. They follow statsmodels' `adfuller` and
//! `grangercausalitytests`.

use statrs::distribution::{ContinuousCDF, FisherSnedecor, Normal};

use crate::series::linalg::{Cholesky, add_scaled, dot, products};
use crate::series::stats::{finite, mean};
use crate::series::{Dataset, Recording};

/// A test needs this many rows beyond its coefficients.
const MIN_DEGREES_OF_FREEDOM: usize = 8;

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct SeriesTest {
    pub statistic: f64,
    pub p: f64,
    pub lags: usize,
    pub rows: usize,
}

/// Least squares with a constant.
struct Regression {
    squares: f64,
    /// Of the first column.
    t: f64,
    degrees_of_freedom: usize,
}

impl Regression {
    /// None if the rows are too few, or a column is constant or repeats others.
    fn new(target: &[f64], columns: &[&[f64]]) -> Option<Self> {
        let centred = |values: &[f64]| {
            let centre = mean(values);
            Vec::from_iter(values.iter().map(|value| value - centre))
        };
        let (mut errors, columns) = (
            centred(target),
            Vec::from_iter(columns.iter().map(|column| centred(column))),
        );
        let degrees_of_freedom = target
            .len()
            .checked_sub(columns.len() + 1)
            .filter(|&left| left >= MIN_DEGREES_OF_FREEDOM)?;
        let factor = Cholesky::new(products(&columns));
        if (0..columns.len()).any(|column| factor.is_dependent(column)) {
            return None;
        }
        let weights = factor.solve(&Vec::from_iter(
            columns.iter().map(|column| dot(column, &errors)),
        ));
        for (column, weight) in columns.iter().zip(&weights) {
            add_scaled(&mut errors, -weight, column);
        }
        let squares = dot(&errors, &errors);
        let t =
            weights[0] / (squares / degrees_of_freedom as f64 * factor.inverse()[(0, 0)]).sqrt();
        Some(Self {
            squares,
            t,
            degrees_of_freedom,
        })
    }
}

fn differences(series: &[f64]) -> Vec<f64> {
    series.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The series 1 to `lags` rows earlier, for its rows from `first` on.
fn past(series: &[f64], lags: usize, first: usize) -> impl Iterator<Item = &[f64]> {
    (1..=lags).map(move |lag| &series[first - lag..series.len() - lag])
}

/// The augmented Dickey-Fuller test with a constant, its lags chosen by AIC. A small p speaks for stationarity.
pub fn dickey_fuller(series: &[f64]) -> Option<SeriesTest> {
    // Schwert's (1989) rule.
    let most = ((12.0 * (series.len() as f64 / 100.0).powf(0.25)).ceil() as usize)
        .min((series.len() / 2).checked_sub(2)?);
    let changes = differences(series);
    let fit = |lags: usize, first: usize| {
        let columns = Vec::from_iter(
            [&series[first..changes.len()]]
                .into_iter()
                .chain(past(&changes, lags, first)),
        );
        Regression::new(&changes[first..], &columns)
    };
    let aic = |lags: usize| {
        Some((
            (changes.len() - most) as f64 * fit(lags, most)?.squares.ln() + 2.0 * lags as f64,
            lags,
        ))
    };
    let (_, lags) = (0..=most)
        .filter_map(aic)
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let t = finite(fit(lags, lags)?.t)?;
    // MacKinnon's (1994) response surface.
    let z = match t {
        ..-18.83 => f64::NEG_INFINITY,
        ..=-1.61 => 2.1659 + t * (1.4412 + t * 0.038269),
        ..=2.74 => 1.7339 + t * (0.93202 + t * (-0.12745 - t * 0.010368)),
        _ => f64::INFINITY,
    };
    Some(SeriesTest {
        statistic: t,
        p: Normal::standard().cdf(z),
        lags,
        rows: changes.len() - lags,
    })
}

/// The F test of whether the past of `cause` tells more of `effect` than its own past does.
pub fn granger(cause: &[f64], effect: &[f64], lags: usize) -> Option<SeriesTest> {
    let target = effect.get(lags..)?;
    let own = Regression::new(target, &Vec::from_iter(past(effect, lags, lags)))?;
    let both = Regression::new(
        target,
        &Vec::from_iter(past(effect, lags, lags).chain(past(cause, lags, lags))),
    )?;
    let [added, left] = [lags, both.degrees_of_freedom].map(|count| count as f64);
    let statistic = finite((own.squares - both.squares).max(0.0) / added / (both.squares / left))?;
    Some(SeriesTest {
        statistic,
        p: FisherSnedecor::new(added, left).ok()?.sf(statistic),
        lags,
        rows: target.len(),
    })
}

/// Of one song's longest unbroken stretch of ratings.
pub struct SongTests {
    /// The outputs, then the inputs: of the series and of its differences.
    pub stationarity: Vec<[Option<SeriesTest>; 2]>,
    /// By output and input: from the input to the output, and the other way.
    pub granger: Vec<Vec<[Option<SeriesTest>; 2]>>,
}

impl SongTests {
    pub fn of_all(data: &Dataset, lags: usize, is_differenced: bool) -> Vec<Self> {
        use rayon::prelude::*;
        data.songs
            .par_iter()
            .map(|song| Self::new(song, lags, is_differenced))
            .collect()
    }

    fn new(song: &Recording, lags: usize, is_differenced: bool) -> Self {
        let rows = song
            .segments
            .iter()
            .max_by_key(|rows| rows.len())
            .cloned()
            .unwrap_or_default();
        let cut = |column: &Vec<f64>| {
            column
                .get(rows.clone())
                .map_or(vec![0.0; rows.len()], <[f64]>::to_vec)
        };
        let levels: Vec<Vec<f64>> = song
            .outputs
            .iter()
            .chain(&song.music.inputs)
            .map(cut)
            .collect();
        let changes: Vec<Vec<f64>> = levels.iter().map(|series| differences(series)).collect();
        let (outputs, inputs) =
            if is_differenced { &changes } else { &levels }.split_at(song.outputs.len());
        let both_ways = |output: &Vec<f64>| {
            inputs
                .iter()
                .map(|input| [granger(input, output, lags), granger(output, input, lags)])
                .collect()
        };
        Self {
            stationarity: levels
                .iter()
                .zip(&changes)
                .map(|(levels, changes)| [dickey_fuller(levels), dickey_fuller(changes)])
                .collect(),
            granger: outputs.iter().map(both_ways).collect(),
        }
    }
}
