//! Step responses from the data alone, by correlation analysis over random subsets of the inputs.
//!
//! Each output is regressed on many lags of the inputs, after both have passed the filter that whitens the
//! regression's own errors. The running sum of those coefficients is the step response.

use rayon::prelude::*;
use serde::Serialize;

use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Centre, Column, Fitted, FoldedData, Gram, Source, Structure};
use crate::series::linalg::{Cholesky, Matrix, add_scaled, column, dot, quadratic_form};
use crate::series::stats::{median, z98_among};

/// The sizes of the thesis's subsets, and how many it draws. Up to the smallest size, inputs are used all together.
const SUBSET_SIZES: [usize; 3] = [6, 9, 12];
const MIN_SUBSETS: usize = 20;
/// Rows of response by default. Listeners take about 8 s to settle.
const DEFAULT_LAGS: usize = 15;
/// The order of the whitening filter, and how often it is estimated again. Tuned on simulated systems.
const WHITENING_ORDER: usize = 3;
const WHITENING_PASSES: usize = 3;
/// The shifts of a signal that the filter combines.
const SHIFTS: usize = WHITENING_ORDER + 1;
/// Up to this many columns are multiplied all at once, so that the subsets only look their products up.
const MAX_SHARED_COLUMNS: usize = 1000;
/// Noise-free data has no standard error. There, a tap below this share of the response is rounding.
const ROUNDING: f64 = 1e-7;
/// Grade A must be this many times less likely by chance than B.
const A_OVER_B: usize = 100;

/// By the share of subsets that agree in sign and, within one row, in delay: 90%, 75%, 50%, or fewer. Subsets share
/// their data, so they agree on accidents too: B also needs a response that is significant at 98% among all lags
/// and pairs, and A one at 99.98%.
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
    pub sd: Vec<f64>,
    /// The first lag whose impulse response is significant at 98%, allowing for the number of lags.
    pub delay: Option<usize>,
    pub grade: Option<Grade>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct StepOptions {
    pub seed: u64,
    /// Rows of response; by default 15, or fewer where the songs are short.
    pub lags: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Onset {
    delay: usize,
    rises: bool,
}

/// One pair's response in one subset.
struct Response {
    step: Vec<f64>,
    sd: Vec<f64>,
    onset: Option<Onset>,
    /// The largest value of the impulse response, in standard errors.
    strength: f64,
}

/// For the structure's inputs that are on, input by input.
pub fn estimate_steps(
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
            steps.push(summarise(
                &input.name,
                name,
                &seen,
                lags * inputs.len() * outputs,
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
        let roots = regression.factor.inverse_roots();
        let of_input = |input: usize| {
            let first = input * taps;
            let impulse = &regression.weights[first..][..self.lags];
            // Of the sum of the taps from one lag to another.
            let standard_error = |from: usize, to: usize| {
                let sums = roots
                    .iter()
                    .map(|root| root[first + from..=first + to].iter().sum::<f64>().powi(2));
                (regression.variance * sums.sum::<f64>()).sqrt()
            };
            let (lags, rounding) = (0..self.lags, ROUNDING * dot(impulse, impulse).sqrt());
            let is_clear = |&lag: &usize| {
                impulse[lag].abs() > (z98_among(self.lags) * standard_error(lag, lag)).max(rounding)
            };
            Response {
                step: lags
                    .clone()
                    .map(|lag| impulse[..=lag].iter().sum())
                    .collect(),
                sd: lags.clone().map(|lag| standard_error(0, lag)).collect(),
                strength: lags
                    .clone()
                    .map(|lag| impulse[lag].abs() / standard_error(lag, lag))
                    .fold(0.0, f64::max),
                onset: lags.clone().find(is_clear).map(|delay| Onset {
                    delay,
                    rises: impulse[delay] > 0.0,
                }),
            }
        };
        (0..self.inputs).map(of_input).collect()
    }
}

/// The median over subsets. `tests` is the number of taps among which chance has to be allowed for.
fn summarise(input: &str, output: &str, responses: &[&Response], tests: usize) -> StepEstimate {
    let middle = |value: &dyn Fn(&Response) -> f64| {
        median(&mut responses.iter().map(|one| value(one)).collect::<Vec<_>>())
    };
    let mut onsets: Vec<Onset> = responses
        .iter()
        .filter_map(|response| response.onset)
        .collect();
    onsets.sort_unstable();
    // Between two delays the thesis takes the lesser.
    let delay = (2 * onsets.len() >= responses.len()).then(|| onsets[(onsets.len() - 1) / 2].delay);
    onsets.retain(|onset| delay.is_some_and(|delay| delay.abs_diff(onset.delay) <= 1));
    let rising = onsets.iter().filter(|onset| onset.rises).count();
    let share = rising.max(onsets.len() - rising) as f64 / responses.len() as f64;
    let strength = middle(&|response| response.strength);
    let grade = match share {
        0.9.. if strength > z98_among(A_OVER_B * tests) => Grade::A,
        0.75.. if strength > z98_among(tests) => Grade::B,
        0.5.. => Grade::C,
        _ => Grade::D,
    };
    let lags = 0..responses[0].step.len();
    StepEstimate {
        input: input.to_owned(),
        output: output.to_owned(),
        response: lags
            .clone()
            .map(|lag| middle(&|response| response.step[lag]))
            .collect(),
        sd: lags
            .map(|lag| middle(&|response| response.sd[lag]))
            .collect(),
        delay,
        grade: Some(grade),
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
                input: input.name.clone(),
                output: output.clone(),
                response,
                sd,
                delay,
                grade: None,
            });
        }
    }
    steps
}

/// The structure with every delay that the data showed.
pub fn adopt_delays(
    structure: &Structure,
    steps: &[StepEstimate],
    outputs: &[String],
) -> Structure {
    let mut adopted = structure.clone();
    for step in steps {
        let input = adopted
            .inputs
            .iter_mut()
            .find(|input| input.name == step.input);
        if let (Some(input), Some(output), Some(delay)) = (
            input,
            outputs.iter().position(|name| *name == step.output),
            step.delay,
        ) {
            input.links[output].nk = delay;
        }
    }
    adopted.share_links();
    adopted
}
