//! Whether the one-step errors are white, and free of the inputs. No lag crosses a gap or a song's end.

use std::ops::RangeInclusive;

use super::Evaluation;
use crate::model::Family;
use crate::series::linalg::dot;
use crate::series::stats::{Z98, chi_squared_p, finite, mean_of_known, z98_among};

/// The longest lag examined, in rows.
pub const LAGS: usize = 25;

#[derive(Debug, Clone, Default)]
pub struct Correlogram {
    pub lags: Vec<isize>,
    pub values: Vec<f64>,
    /// Half the width of the 98% band around 0.
    pub band: f64,
    /// For an autocorrelation, the Ljung-Box statistic and its p.
    pub ljung_box: Option<(f64, f64)>,
}

impl Correlogram {
    pub fn outside(&self) -> usize {
        self.values.iter().filter(|value| value.abs() > self.band).count()
    }

    /// The lag and value of the largest correlation, if it stands out even among so many lags.
    pub fn standout(&self) -> Option<(isize, f64)> {
        let largest = self.lags.iter().zip(&self.values).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        (largest.1.abs() > self.band * z98_among(self.lags.len()) / Z98).then_some((*largest.0, *largest.1))
    }
}

/// Unbroken stretches of one signal, less the mean of them all.
struct Stretches(Vec<Vec<f64>>);

impl Stretches {
    /// `signal` gives a song's column; a song that lacks it counts as being at the mean.
    fn new<S: AsRef<[f64]>>(evaluation: &Evaluation, only: Option<usize>, signal: impl Fn(usize) -> S) -> Self {
        let songs =
            evaluation.bench.data.songs.iter().enumerate().filter(|(song, _)| only.is_none_or(|only| only == *song));
        let mut stretches = Vec::new();
        for (index, song) in songs {
            let column = signal(index);
            let of_rows = |rows: std::ops::Range<usize>| {
                column.as_ref().get(rows.clone()).map_or(vec![f64::NAN; rows.len()], <[f64]>::to_vec)
            };
            stretches.extend(song.segments_after(evaluation.model.skip()).map(of_rows));
        }
        let centre = mean_of_known(stretches.iter().flatten().copied()).unwrap_or(0.0);
        stretches.iter_mut().flatten().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - centre });
        Self(stretches)
    }

    /// How many pairs of rows are `lag` apart.
    fn pairs(&self, lag: usize) -> f64 {
        self.0.iter().map(|stretch| stretch.len().saturating_sub(lag)).sum::<usize>() as f64
    }

    /// The correlation of self[t] with other[t − lag].
    fn correlate(&self, other: &Self, lags: RangeInclusive<isize>) -> Vec<f64> {
        let product = |late: &Self, early: &Self, lag: usize| {
            late.0.iter().zip(&early.0).map(|(a, b)| dot(&a[lag.min(a.len())..], b)).sum::<f64>()
        };
        let scale = product(self, self, 0).sqrt() * product(other, other, 0).sqrt();
        let at = |lag: isize| {
            if lag < 0 { product(other, self, lag.unsigned_abs()) } else { product(self, other, lag as usize) }
        };
        lags.map(|lag| finite(at(lag) / scale).unwrap_or(0.0)).collect()
    }

    fn reach(&self) -> isize {
        LAGS.min(self.0.iter().map(Vec::len).max().unwrap_or(0) / 2) as isize
    }
}

fn residuals(evaluation: &Evaluation, output: usize, song: Option<usize>) -> Stretches {
    Stretches::new(evaluation, song, |song| &evaluation.residuals[song][output])
}

/// Of all songs, or of one.
pub fn autocorrelation(evaluation: &Evaluation, output: usize, song: Option<usize>) -> Correlogram {
    let errors = residuals(evaluation, output, song);
    let (rows, reach) = (errors.pairs(0), errors.reach());
    let values = errors.correlate(&errors, 1..=reach);
    let statistic: f64 = (1..).zip(&values).map(|(lag, r)| rows * (rows + 2.0) * r * r / errors.pairs(lag)).sum();
    let structure = &evaluation.model.structure;
    let noise_parameters = match structure.family {
        Family::Arx => structure.na[output][output],
        Family::Armax => structure.na[output][output] + structure.nc,
        Family::Bj => structure.nc + structure.nd,
        Family::Ss => 2 * structure.order.div_ceil(structure.outputs()),
        Family::Schubert => 1,
        Family::Oe | Family::Lags => 0,
    };
    let ljung_box = chi_squared_p(statistic, reach as f64 - noise_parameters as f64).map(|p| (statistic, p));
    Correlogram { lags: (1..=reach).collect(), values, band: Z98 / rows.max(1.0).sqrt(), ljung_box }
}

/// With one of the data set's inputs, in the model or not. At a positive lag the input comes first.
pub fn cross_correlation(evaluation: &Evaluation, output: usize, input: usize) -> Correlogram {
    let errors = residuals(evaluation, output, None);
    against(evaluation, &errors, &errors.correlate(&errors, 1..=errors.reach()), input)
}

fn against(evaluation: &Evaluation, errors: &Stretches, error_acf: &[f64], input: usize) -> Correlogram {
    let (data, structure) = (&evaluation.bench.data, &evaluation.model.structure);
    let transform = structure.input(&data.inputs[input]).map(|input| input.transform).unwrap_or_default();
    let inputs = Stretches::new(evaluation, None, |song| {
        let mut values = transform.apply(&data.songs[song].inputs[input], data.rate).into_owned();
        if structure.centre == crate::model::Centre::Song && !values.is_empty() {
            let centre = data.songs[song].mean_of(&values);
            values.iter_mut().for_each(|value| *value -= centre);
        }
        values
    });
    let reach = errors.reach();
    // Bartlett's formula, since both series are autocorrelated.
    let inflation = 1.0 + 2.0 * dot(error_acf, &inputs.correlate(&inputs, 1..=reach));
    let band = Z98 * (inflation.max(0.05) / errors.pairs(0).max(1.0)).sqrt();
    Correlogram {
        lags: (-reach..=reach).collect(),
        values: errors.correlate(&inputs, -reach..=reach),
        band,
        ljung_box: None,
    }
}

/// The model's input that is most clearly left in an output's residuals: its index in the data set, and the lag.
pub fn strongest_leftover(evaluation: &Evaluation, output: usize) -> Option<(usize, isize)> {
    let errors = residuals(evaluation, output, None);
    let error_acf = errors.correlate(&errors, 1..=errors.reach());
    let inputs = evaluation
        .bench
        .data
        .inputs
        .iter()
        .enumerate()
        .filter(|(_, name)| evaluation.model.structure.input(name).is_some());
    let leftovers = inputs.filter_map(|(input, _)| {
        let correlogram = against(evaluation, &errors, &error_acf, input);
        correlogram.standout().map(|(lag, value)| (input, lag, value.abs() / correlogram.band))
    });
    leftovers.max_by(|a, b| a.2.total_cmp(&b.2)).map(|(input, lag, _)| (input, lag))
}
