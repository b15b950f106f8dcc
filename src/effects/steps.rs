//! Step responses from the data alone, by correlation analysis over random subsets of the inputs.
//!
//! Each output is regressed on many lags of the inputs, after both have passed the filter that whitens the
//! regression's own errors. The running sum of those coefficients is the step response.

use rayon::prelude::*;
use serde::Serialize;

use super::analysis::narrowed;
use super::delays::{delays, grade};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Centre, Column, Family, Fitted, FoldedData, Gram, Source, Structure};
use crate::series::grid::interpolate;
use crate::series::linalg::{Cholesky, Matrix, add_scaled, column, quadratic_form};
use crate::series::stats::{THESIS_LEVEL, median, normal_width};

/// The sizes of the thesis's subsets, and how many it draws. Up to the smallest size, inputs are used all together.
const SUBSET_SIZES: [usize; 3] = [6, 9, 12];
const MIN_SUBSETS: usize = 20;
/// Rows of response by default, and the seconds that they should cover, unless that is more than this share of a song.
/// Listeners take about 8 s to settle.
const DEFAULT_LAGS: usize = 15;
const DEFAULT_SECONDS: f64 = 15.0;
const SHARE_OF_SONG: f64 = 0.4;
/// The order of the whitening filter, and how often it is estimated again. Tuned on simulated systems.
const WHITENING_ORDER: usize = 3;
const WHITENING_PASSES: usize = 3;
/// The shifts of a signal that the filter combines.
const SHIFTS: usize = WHITENING_ORDER + 1;
/// Up to this many columns are multiplied all at once, so that the subsets only look their products up.
const MAX_SHARED_COLUMNS: usize = 1000;
/// The formula takes the noise to be white and even. Tuned so that the bands keep their level on VGMIDI with the wrong
/// music, and on unrelated synthetic ratings.
const CAUTION: f64 = 1.15;

/// C is a significant effect. B also stays so among all pairs, and shows in the band. A is also beyond doubt, with a sharp delay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
pub enum Grade {
    A,
    B,
    C,
    D,
}

#[derive(Debug, Clone, Serialize)]
pub struct StepEstimate {
    pub input: String,
    pub output: String,
    /// From row 0, per unit of the input.
    pub response: Vec<f64>,
    /// Its standard error, and its band.
    pub sd: Vec<f64>,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    /// In rows.
    pub delay: Option<usize>,
    pub grade: Option<Grade>,
}

impl StepEstimate {
    fn new(input: &str, output: &str, response: Vec<f64>, sd: Vec<f64>, level: f64) -> Self {
        let width = normal_width(level);
        let [low, high] = [-width, width].map(|side| {
            response
                .iter()
                .zip(&sd)
                .map(|(value, sd)| value + side * sd)
                .collect()
        });
        Self {
            input: input.to_owned(),
            output: output.to_owned(),
            response,
            sd,
            low,
            high,
            delay: None,
            grade: None,
        }
    }

    /// Whether the band leaves out 0 on the side of this `effect`, and the response ends on that side.
    pub fn shows(&self, effect: f64) -> bool {
        let beyond = |(low, high): (&f64, &f64)| low * effect > 0.0 && high * effect > 0.0;
        self.low.iter().zip(&self.high).any(beyond)
            && self.response.last().is_some_and(|last| last * effect > 0.0)
    }

    /// The first row in which the band leaves out 0.
    pub fn leaves_zero(&self) -> Option<usize> {
        (0..self.response.len()).position(|row| self.low[row] > 0.0 || self.high[row] < 0.0)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct StepOptions {
    pub seed: u64,
    /// Rows of response; by default 15 s or 15 rows, whichever is longer, or less where the songs are short.
    pub lags: Option<usize>,
}

/// One pair's response in one subset.
struct Response {
    step: Vec<f64>,
    sd: Vec<f64>,
}

/// With the delays and grades that the effects give.
pub fn graded_steps(
    folded: &FoldedData,
    structure: &Structure,
    options: StepOptions,
    cancel: &Cancel,
) -> Result<Vec<StepEstimate>> {
    let (mut steps, data) = (
        estimate_steps(folded, structure, options, cancel)?,
        &folded.data,
    );
    let delays = delays(data, &structure.trimmed().inputs, options.seed, cancel);
    cancel.check()?;
    if let Ok(delays) = delays {
        grade(&mut steps, &delays, &data.outputs);
    }
    Ok(steps)
}

/// For the structure's inputs that are on, input by input.
pub fn estimate_steps(
    folded: &FoldedData,
    structure: &Structure,
    options: StepOptions,
    cancel: &Cancel,
) -> Result<Vec<StepEstimate>> {
    let data = &folded.data;
    let song_rows = data.rows_used() as f64 / data.songs.len() as f64;
    let factor =
        (DEFAULT_SECONDS * data.rate).min(SHARE_OF_SONG * song_rows) as usize / DEFAULT_LAGS;
    if factor < 2 || options.lags.is_some() {
        return row_by_row(folded, structure, options, cancel);
    }
    // A response that is cut short spoils all its rows, so at high rates it is estimated on averaged ones.
    let inputs = structure.trimmed().inputs;
    let averaged = narrowed(data, &inputs, factor)?;
    let plain = Structure::new(Family::Arx, &averaged.inputs, data.outputs.len());
    let steps = row_by_row(&FoldedData::new(averaged), &plain, options, cancel)?;
    let stretched = |values: &[f64]| {
        let rows = Vec::from_iter((0..values.len()).map(|lag| (lag * factor) as f64));
        Vec::from_iter(
            (0..=(values.len() - 1) * factor).map(|row| interpolate(&rows, values, row as f64)),
        )
    };
    let restored = |(place, step): (usize, &StepEstimate)| {
        let (name, level) = (
            &inputs[place / data.outputs.len()].name,
            data.level.unwrap_or(THESIS_LEVEL),
        );
        StepEstimate::new(
            name,
            &step.output,
            stretched(&step.response),
            stretched(&step.sd),
            level,
        )
    };
    Ok(steps.iter().enumerate().map(restored).collect())
}

fn row_by_row(
    folded: &FoldedData,
    structure: &Structure,
    options: StepOptions,
    cancel: &Cancel,
) -> Result<Vec<StepEstimate>> {
    let (
        Structure {
            inputs, outputs, ..
        },
        data,
    ) = (structure.trimmed(), &folded.data);
    let sources = Source::resolve(&inputs, &data.inputs)?;
    let subsets = subsets(sources.len(), options.seed);
    let widest = subsets.iter().map(Vec::len).max().unwrap_or(0);
    let rows = |lags: usize| data.rows_after(lags + WHITENING_ORDER);
    // Two rows for each regressor, and ten for the filter.
    let is_affordable = |&lags: &usize| widest > 0 && rows(lags) > 2 * widest * (lags + 1) + 10;
    let lags = match options.lags {
        Some(lags) => Some(lags).filter(is_affordable),
        None => (2..=DEFAULT_LAGS)
            .rev()
            .filter(is_affordable)
            .find(|&lags| 2 * rows(lags) >= data.rows_used()),
    };
    let Some(lags) = lags else {
        fail!("step responses need inputs, and more rated rows than these songs have")
    };

    let reach = lags + WHITENING_ORDER;
    let gram = |subset: &[usize]| {
        let mut columns = Vec::new();
        for output in 0..outputs {
            columns.extend((0..SHIFTS).map(|lag| Column::Output { output, lag }));
        }
        for &input in subset {
            columns.extend((0..=reach).map(|lag| Column::Input {
                source: sources[input],
                lag,
            }));
        }
        Ok(folded
            .preparation()
            .gram(&columns, Centre::Song, reach, cancel)?
            .of(folded.all()))
    };
    if sources.len() * reach < MAX_SHARED_COLUMNS {
        gram(&(0..sources.len()).collect::<Vec<_>>())?;
    }
    let analyse = |subset: &Vec<usize>| {
        let (gram, layout) = (
            gram(subset)?,
            Layout {
                outputs,
                inputs: subset.len(),
                lags,
            },
        );
        Ok((0..outputs)
            .map(|output| layout.responses(&gram, output))
            .collect())
    };
    // By subset, output and place in the subset.
    let responses: Vec<Vec<Vec<Response>>> =
        subsets.par_iter().map(analyse).collect::<Result<_>>()?;
    let mut steps = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for (output, name) in data.outputs.iter().enumerate() {
            let places = subsets
                .iter()
                .map(|subset| subset.iter().position(|&other| other == index));
            let seen: Vec<&Response> = places
                .zip(&responses)
                .filter_map(|(place, all)| Some(&all[output][place?]))
                .collect();
            let middle = |part: fn(&Response) -> &Vec<f64>| {
                (0..lags)
                    .map(|lag| median(&mut Vec::from_iter(seen.iter().map(|one| part(one)[lag]))))
                    .collect()
            };
            let (response, sd) = (middle(|one| &one.step), middle(|one| &one.sd));
            steps.push(StepEstimate::new(
                &input.name,
                name,
                response,
                sd,
                data.level.unwrap_or(THESIS_LEVEL),
            ));
        }
    }
    Ok(steps)
}

/// Inputs are dealt from shuffled decks, so that each is in about as many subsets as any other.
fn subsets(inputs: usize, seed: u64) -> Vec<Vec<usize>> {
    if inputs <= SUBSET_SIZES[0] {
        return vec![(0..inputs).collect()];
    }
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut uses, mut subsets) = (vec![0; inputs], Vec::new());
    for size in SUBSET_SIZES
        .into_iter()
        .cycle()
        .take(MIN_SUBSETS.max(inputs))
    {
        let mut deck: Vec<usize> = (0..inputs).collect();
        rng.shuffle(&mut deck);
        deck.sort_by_key(|&input| uses[input]);
        deck.truncate(size.min(inputs - 1));
        for &input in &deck {
            uses[input] += 1;
        }
        deck.sort_unstable();
        subsets.push(deck);
    }
    subsets
}

/// The columns of a subset's Gram matrix: each output at every shift, then each input at every lag and shift.
struct Layout {
    outputs: usize,
    inputs: usize,
    lags: usize,
}

/// The regression of one whitened output on the whitened inputs.
struct Regression {
    /// With −1 for the output at the end, so that they give the error.
    weights: Vec<f64>,
    variance: f64,
    factor: Cholesky,
}

impl Regression {
    /// `shifted` holds the products of the signals at shift a with those at shift b, in place a · SHIFTS + b.
    fn new(shifted: &[Matrix], filter: &[f64], rows: usize) -> Self {
        let size = shifted[0].nrows() - 1;
        let mut gram = Matrix::zeros(size + 1, size + 1);
        for (place, part) in shifted.iter().enumerate() {
            add_scaled(
                gram.as_mut_slice(),
                filter[place / SHIFTS] * filter[place % SHIFTS],
                part.as_slice(),
            );
        }
        let factor = Cholesky::new(gram.view((0, 0), (size, size)).into_owned());
        let mut weights = factor.solve(&column(&gram, size)[..size]);
        weights.push(-1.0);
        let variance =
            quadratic_form(&gram, &weights).max(0.0) / rows.saturating_sub(size).max(1) as f64;
        Self {
            weights,
            variance,
            factor,
        }
    }

    /// The autoregressive filter that whitens these errors.
    fn whitening_filter(&self, shifted: &[Matrix]) -> Vec<f64> {
        let errors = Matrix::from_fn(SHIFTS, SHIFTS, |a, b| {
            quadratic_form(&shifted[a * SHIFTS + b], &self.weights)
        });
        let past = Cholesky::new(
            errors
                .view((1, 1), (WHITENING_ORDER, WHITENING_ORDER))
                .into_owned(),
        );
        [1.0]
            .into_iter()
            .chain(
                past.solve(&column(&errors, 0)[1..])
                    .into_iter()
                    .map(|value| -value),
            )
            .collect()
    }
}

impl Layout {
    /// By input. Generalised least squares, alternating between the responses and the filter that whitens their errors.
    fn responses(&self, gram: &Gram, output: usize) -> Vec<Response> {
        // One more lag than is reported takes up whatever of the response lies beyond.
        let taps = self.lags + 1;
        let first_of = |input: usize| self.outputs * SHIFTS + input * (self.lags + SHIFTS);
        let mut places: Vec<usize> = (0..self.inputs)
            .flat_map(|input| first_of(input)..first_of(input) + taps)
            .collect();
        places.push(output * SHIFTS);
        let at_shifts = |k: usize| {
            Matrix::from_fn(places.len(), places.len(), |i, j| {
                gram.at(places[i] + k / SHIFTS, places[j] + k % SHIFTS)
            })
        };
        let shifted: Vec<Matrix> = (0..SHIFTS * SHIFTS).map(at_shifts).collect();
        let mut regression = Regression::new(&shifted, &[1.0, 0.0, 0.0, 0.0], gram.rows);
        for _ in 0..WHITENING_PASSES {
            regression =
                Regression::new(&shifted, &regression.whitening_filter(&shifted), gram.rows);
        }
        // The more of the rows the taps take, the less is known of the noise.
        let caution = CAUTION * (gram.rows as f64 / (gram.rows + 1 - places.len()) as f64).sqrt();
        let roots = regression.factor.inverse_roots();
        let of_input = |input: usize| {
            let first = input * taps;
            let impulse = &regression.weights[first..][..self.lags];
            // Of the sum of the taps up to a lag.
            let standard_error = |lag: usize| {
                let sums = roots
                    .iter()
                    .map(|root| root[first..=first + lag].iter().sum::<f64>().powi(2));
                caution * (regression.variance * sums.sum::<f64>()).sqrt()
            };
            Response {
                step: (0..self.lags)
                    .map(|lag| impulse[..=lag].iter().sum())
                    .collect(),
                sd: (0..self.lags).map(standard_error).collect(),
            }
        };
        (0..self.inputs).map(of_input).collect()
    }
}

/// A model's step responses in the form of the data's. The delay is the first row that moves, and there is no grade.
pub fn model_steps(model: &Fitted, outputs: &[String], rows: usize) -> Vec<StepEstimate> {
    let mut steps = Vec::new();
    for (index, input) in model.structure.inputs.iter().enumerate() {
        let curves = model
            .step_response(index, rows)
            .into_iter()
            .zip(model.step_standard_error(index, rows));
        for ((response, sd), output) in curves.zip(outputs) {
            let delay = response.iter().position(|&value| value != 0.0);
            steps.push(StepEstimate {
                delay,
                ..StepEstimate::new(&input.name, output, response, sd, model.level)
            });
        }
    }
    steps
}
