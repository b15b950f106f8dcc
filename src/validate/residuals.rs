//! Whether the one-step errors are white, and free of the inputs. No lag crosses a gap or a song's end.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::model::{Centre, Fitted, Structure};
use crate::series::linalg::{Matrix, add_products, dot};
use crate::series::stats::{chi_squared_p, finite, mean_of_known, normal_width};
use crate::series::{Curves, Dataset};

/// The longest lag examined, in rows. A convention: the Ljung-Box test is usually given 20 to 30.
const LAGS: usize = 25;
/// An estimated variance inflation can fall below 0, so it is kept at this or more.
const MIN_INFLATION: f64 = 0.05;

#[derive(Debug, Clone, Default)]
pub struct Correlogram {
    pub lags: Vec<isize>,
    pub values: Vec<f64>,
    pub level: f64,
    /// Half the width of the band around 0.
    pub band: f64,
    /// For an autocorrelation, the Ljung-Box statistic and its p.
    pub ljung_box: Option<(f64, f64)>,
}

impl Correlogram {
    pub fn outside(&self) -> usize {
        self.values
            .iter()
            .filter(|value| value.abs() > self.band)
            .count()
    }

    /// The lag and value of the largest correlation, if it stands out even among so many lags.
    pub fn standout(&self) -> Option<(isize, f64)> {
        let largest = self
            .lags
            .iter()
            .zip(&self.values)
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let among_all = normal_width(1.0 - (1.0 - self.level) / self.lags.len() as f64);
        (largest.1.abs() > self.band * among_all / normal_width(self.level))
            .then_some((*largest.0, *largest.1))
    }
}

/// Unbroken stretches of one signal, less the mean of them all.
struct Stretches(Vec<Vec<f64>>);

impl Stretches {
    /// `signal` gives a song's column; a song that lacks it counts as being at the mean.
    fn new<S: AsRef<[f64]>>(
        residuals: &Residuals,
        only: Option<usize>,
        signal: impl Fn(usize) -> S,
    ) -> Self {
        let songs = residuals
            .data
            .songs
            .iter()
            .enumerate()
            .filter(|(song, _)| only.is_none_or(|only| only == *song));
        let mut stretches = Vec::new();
        for (index, song) in songs {
            let column = signal(index);
            for rows in song.segments_after(residuals.skip) {
                stretches.push(
                    column
                        .as_ref()
                        .get(rows.clone())
                        .map_or(vec![f64::NAN; rows.len()], <[f64]>::to_vec),
                );
            }
        }
        let centre = mean_of_known(stretches.iter().flatten().copied()).unwrap_or(0.0);
        for value in stretches.iter_mut().flatten() {
            *value = if value.is_nan() { 0.0 } else { *value - centre };
        }
        Self(stretches)
    }

    /// How many pairs of rows are `lag` apart.
    fn pairs(&self, lag: usize) -> f64 {
        self.0
            .iter()
            .map(|stretch| stretch.len().saturating_sub(lag))
            .sum::<usize>() as f64
    }

    /// The correlation of self[t] with other[t − lag].
    fn correlate(&self, other: &Self, lags: RangeInclusive<isize>) -> Vec<f64> {
        let product = |late: &Self, early: &Self, lag: usize| {
            late.0
                .iter()
                .zip(&early.0)
                .map(|(a, b)| dot(&a[lag.min(a.len())..], b))
                .sum::<f64>()
        };
        let scale = product(self, self, 0).sqrt() * product(other, other, 0).sqrt();
        let at = |lag: isize| {
            if lag < 0 {
                product(other, self, lag.unsigned_abs())
            } else {
                product(self, other, lag as usize)
            }
        };
        lags.map(|lag| finite(at(lag) / scale).unwrap_or(0.0))
            .collect()
    }

    fn reach(&self) -> isize {
        LAGS.min(self.0.iter().map(Vec::len).max().unwrap_or(0) / 2) as isize
    }
}

/// The lower, the better the model.
#[derive(Debug, Clone, Copy, Default)]
pub struct Criteria {
    /// Akaike's final prediction error, (N + d)/(N − d) · det Λ.
    pub fpe: Option<f64>,
    /// From the Gaussian likelihood of the one-step errors, with Λ among the parameters.
    pub aic: Option<f64>,
    pub bic: Option<f64>,
}

/// One of the model's inputs that is clearly left in an output's residuals.
#[derive(Debug, Clone, PartialEq)]
pub struct Leftover {
    pub input: String,
    /// Positive if the input comes first.
    pub lag: isize,
}

/// The one-step errors of the model of all songs.
#[derive(Debug)]
pub struct Residuals {
    /// NaN where there is none.
    pub by_song: Vec<Curves>,
    data: Arc<Dataset>,
    structure: Arc<Structure>,
    /// Rows at the start of each segment that have none.
    pub skip: usize,
    parameters: usize,
    has_likelihood: bool,
    level: f64,
    /// By output.
    noise_parameters: Vec<usize>,
    autocorrelations: Vec<OnceLock<Correlogram>>,
}

impl Residuals {
    pub(super) fn new(model: &Fitted, data: Arc<Dataset>, simulations: &[Curves]) -> Self {
        let outputs = 0..model.structure.outputs;
        Self {
            by_song: data
                .songs
                .par_iter()
                .zip(simulations)
                .map(|(song, simulation)| model.residuals(song, simulation))
                .collect(),
            data,
            structure: model.structure.clone(),
            skip: model.skip(),
            parameters: model.theta.len(),
            has_likelihood: model.predictor().is_some(),
            level: model.level,
            noise_parameters: outputs
                .clone()
                .map(|o| model.predictor().map_or(0, |one| one.noise_parameters(o)))
                .collect(),
            autocorrelations: outputs.map(|_| OnceLock::new()).collect(),
        }
    }

    /// Leaves out at least `skip` rows of each segment. Models are comparable on the same rows only, which the largest
    /// of their skips gives.
    pub fn criteria(&self, skip: usize) -> Criteria {
        let (skip, outputs) = (skip.max(self.skip), self.structure.outputs);
        let mut squares = Matrix::zeros(outputs, outputs);
        for (song, residuals) in self.data.songs.iter().zip(&self.by_song) {
            for rows in song.segments_after(skip) {
                add_products(
                    &mut squares,
                    &residuals
                        .iter()
                        .map(|column| &column[rows.clone()])
                        .collect::<Vec<_>>(),
                    0,
                );
            }
        }
        squares.fill_lower_triangle_with_upper_triangle();
        let (n, d) = (self.data.rows_after(skip) as f64, self.parameters as f64);
        let (determinant, m) = ((squares / n).determinant().max(0.0), outputs as f64);
        let deviance = n * (determinant.ln() + m * (1.0 + std::f64::consts::TAU.ln()));
        let penalised = |weight: f64| {
            finite(deviance + weight * (d + m * (m + 1.0) / 2.0))
                .filter(|_| n > d && self.has_likelihood)
        };
        Criteria {
            fpe: finite((n + d) / (n - d) * determinant * (n / (n - d)).powf(m)).filter(|_| n > d),
            aic: penalised(2.0),
            bic: penalised(n.ln()),
        }
    }

    fn stretches(&self, output: usize, song: Option<usize>) -> Stretches {
        Stretches::new(self, song, |song| &self.by_song[song][output])
    }

    /// Of all songs. It is worked out once.
    pub fn autocorrelation(&self, output: usize) -> &Correlogram {
        self.autocorrelations[output].get_or_init(|| self.autocorrelation_of(output, None))
    }

    pub fn autocorrelation_of(&self, output: usize, song: Option<usize>) -> Correlogram {
        let errors = self.stretches(output, song);
        let (rows, reach) = (errors.pairs(0), errors.reach());
        let values = errors.correlate(&errors, 1..=reach);
        let statistic: f64 = (1..)
            .zip(&values)
            .map(|(lag, r)| rows * (rows + 2.0) * r * r / errors.pairs(lag))
            .sum();
        let ljung_box = chi_squared_p(
            statistic,
            reach as f64 - self.noise_parameters[output] as f64,
        )
        .map(|p| (statistic, p));
        Correlogram {
            lags: (1..=reach).collect(),
            values,
            level: self.level,
            band: normal_width(self.level) / rows.max(1.0).sqrt(),
            ljung_box,
        }
    }

    /// With one of the data set's inputs, in the model or not. At a positive lag the input comes first.
    pub fn cross_correlation(&self, output: usize, input: usize) -> Correlogram {
        self.against(output, &self.stretches(output, None), input)
    }

    fn against(&self, output: usize, errors: &Stretches, input: usize) -> Correlogram {
        let transform = self
            .structure
            .input(&self.data.inputs[input])
            .map(|input| input.transform)
            .unwrap_or_default();
        let inputs = Stretches::new(self, None, |song| {
            let song = &self.data.songs[song];
            let values = transform.apply(&song.music.inputs[input], self.data.rate);
            let centre = if self.structure.centre == Centre::Song && !values.is_empty() {
                song.mean_of(&values)
            } else {
                0.0
            };
            values
                .iter()
                .map(|value| value - centre)
                .collect::<Vec<_>>()
        });
        let reach = errors.reach();
        // Bartlett's formula, since both series are autocorrelated.
        let inflation = 1.0
            + 2.0
                * dot(
                    &self.autocorrelation(output).values,
                    &inputs.correlate(&inputs, 1..=reach),
                );
        Correlogram {
            lags: (-reach..=reach).collect(),
            values: errors.correlate(&inputs, -reach..=reach),
            level: self.level,
            band: normal_width(self.level)
                * (inflation.max(MIN_INFLATION) / errors.pairs(0).max(1.0)).sqrt(),
            ljung_box: None,
        }
    }

    pub fn strongest_leftover(&self, output: usize) -> Option<Leftover> {
        let errors = self.stretches(output, None);
        let inputs = self
            .data
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, name)| self.structure.input(name).is_some());
        let leftovers = inputs.filter_map(|(input, name)| {
            let correlogram = self.against(output, &errors, input);
            let (lag, value) = correlogram.standout()?;
            Some((
                value.abs() / correlogram.band,
                Leftover {
                    input: name.clone(),
                    lag,
                },
            ))
        });
        leftovers
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, leftover)| leftover)
    }
}
