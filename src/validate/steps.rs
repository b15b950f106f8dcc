//! Step responses from the data alone, by correlation analysis over random subsets of the inputs.
//!
//! Each output is regressed on many lags of the inputs, after both have passed the filter that whitens the
//! regression's own errors. The running sum of those coefficients is the step response.

use rayon::prelude::*;
use serde::Serialize;

use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Bench, Centre, Column, Moments, Source, Structure};
use crate::series::linalg::{Factor, Matrix, dot, quadratic_form};
use crate::series::stats::{median, z98_among};

/// Up to this many inputs are used all together.
const TOGETHER: usize = 6;
const SUBSET_SIZES: [usize; 3] = [6, 9, 12];
const LEAST_SUBSETS: usize = 20;
const WHITENING_ORDER: usize = 3;

/// Grade A must be this many times less likely by chance than B.
const A_OVER_B: usize = 100;

/// By the share of subsets that agree in sign and, within one row, in delay: 90%, 75%, 50%, or fewer. Subsets share
/// their data, so they agree on accidents too: B also needs a response that is significant at 98% among all lags
/// and pairs, and A one at 99.98%.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

/// One subset's view of one pair.
struct View {
    response: Vec<f64>,
    sd: Vec<f64>,
    /// The delay, and whether the response rises there.
    onset: Option<(usize, bool)>,
    /// The largest value of the impulse response, in standard errors.
    strength: f64,
}

/// For the structure's inputs that are on, input by input.
pub fn estimate_steps(
    bench: &Bench,
    structure: &Structure,
    options: StepOptions,
    cancel: &Cancel,
) -> Result<Vec<StepEstimate>> {
    let structure = structure.trimmed();
    let sources = Source::resolve(&structure, &bench.data.inputs)?;
    let outputs = bench.data.outputs.len();
    let subsets = subsets(sources.len(), options.seed);
    let widest = subsets.iter().map(Vec::len).max().unwrap_or(0);
    let rows = |lags: usize| bench.data.rows_after(lags + WHITENING_ORDER);
    let is_affordable = |&lags: &usize| rows(lags) > 2 * widest * (lags + 1) + 10;
    let default = || (2..=15).rev().filter(is_affordable).find(|&lags| 2 * rows(lags) >= bench.data.rows_used());
    let Some(lags) = options.lags.map_or_else(default, |lags| Some(lags).filter(is_affordable)).filter(|_| widest > 0)
    else {
        fail!("step responses need inputs, and more rated rows than these songs have");
    };

    let reach = lags + WHITENING_ORDER;
    let moments = |subset: &[usize]| {
        let ratings =
            (0..outputs).flat_map(|output| (0..=WHITENING_ORDER).map(move |lag| Column::Output { output, lag }));
        let inputs = subset.iter().flat_map(|&input| (0..=reach).map(move |lag| (input, lag)));
        let columns: Vec<Column> =
            ratings.chain(inputs.map(|(input, lag)| Column::Input { source: sources[input], lag })).collect();
        Ok(Moments::new(bench, &columns, Centre::Song, reach, cancel)?.over(bench, bench.folds.all()))
    };
    // While they are few, all inputs are multiplied once and the subsets only look their products up.
    if sources.len() * reach < 1000 {
        moments(&(0..sources.len()).collect::<Vec<_>>())?;
    }
    let analyse = |subset: &Vec<usize>| {
        let products = moments(subset)?;
        let at = |a: usize, b: usize| products.at(a, b);
        Ok((0..outputs)
            .map(|output| regress(&at, products.rows, outputs, output, subset.len(), lags))
            .collect::<Vec<_>>())
    };
    let views: Vec<Vec<Vec<View>>> = subsets.par_iter().map(analyse).collect::<Result<_>>()?;
    let pairs = (0..sources.len()).flat_map(|input| (0..outputs).map(move |output| (input, output)));
    let combine = |(input, output): (usize, usize)| {
        let seen = subsets
            .iter()
            .zip(&views)
            .filter_map(|(subset, views)| Some(&views[output][subset.iter().position(|&i| i == input)?]));
        let (seen, tests): (Vec<&View>, usize) = (seen.collect(), lags * sources.len() * outputs);
        summarise(structure.inputs[input].name.clone(), bench.data.outputs[output].clone(), &seen, tests)
    };
    Ok(pairs.map(combine).collect())
}

/// Inputs are dealt from shuffled decks, so that each is in about as many subsets as any other.
fn subsets(inputs: usize, seed: u64) -> Vec<Vec<usize>> {
    if inputs <= TOGETHER {
        return vec![(0..inputs).collect()];
    }
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut uses = vec![0; inputs];
    let deal = |index: usize| {
        let mut deck: Vec<usize> = (0..inputs).collect();
        rng.shuffle(&mut deck);
        deck.sort_by_key(|&input| uses[input]);
        deck.truncate(SUBSET_SIZES[index % SUBSET_SIZES.len()].min(inputs - 1));
        deck.iter().for_each(|&input| uses[input] += 1);
        deck.sort_unstable();
        deck
    };
    (0..LEAST_SUBSETS.max(inputs)).map(deal).collect()
}

/// Generalised least squares, alternating between the responses and the filter that whitens their errors.
fn regress(
    at: &dyn Fn(usize, usize) -> f64,
    rows: usize,
    outputs: usize,
    output: usize,
    inputs: usize,
    lags: usize,
) -> Vec<View> {
    const SHIFTS: usize = WHITENING_ORDER + 1;
    // One more lag than is reported takes up whatever of the response lies beyond.
    let (taps, size) = (lags + 1, inputs * (lags + 1));
    let column =
        |i: usize| if i == size { output * SHIFTS } else { outputs * SHIFTS + i / taps * (lags + SHIFTS) + i % taps };
    let places: Vec<usize> = (0..=size).map(column).collect();
    let shifted: Vec<Matrix> = (0..SHIFTS * SHIFTS)
        .map(|k| Matrix::from_fn(size + 1, size + 1, |i, j| at(places[i] + k / SHIFTS, places[j] + k % SHIFTS)))
        .collect();
    let solve = |filter: &[f64]| {
        let mut products = Matrix::zeros(size + 1, size + 1);
        (0..SHIFTS * SHIFTS).for_each(|k| {
            crate::series::linalg::add_scaled(
                products.as_mut_slice(),
                filter[k / SHIFTS] * filter[k % SHIFTS],
                shifted[k].as_slice(),
            )
        });
        let factor = Factor::new(products.view((0, 0), (size, size)).into_owned());
        let mut weights = factor.solve(&crate::series::linalg::column(&products, size)[..size]);
        weights.push(-1.0);
        (quadratic_form(&products, &weights).max(0.0) / rows.saturating_sub(size).max(1) as f64, weights, factor)
    };
    let mut solved = solve(&[1.0, 0.0, 0.0, 0.0]);
    for _ in 0..3 {
        let errors = Matrix::from_fn(SHIFTS, SHIFTS, |a, b| quadratic_form(&shifted[a * SHIFTS + b], &solved.1));
        let past = Factor::new(errors.view((1, 1), (WHITENING_ORDER, WHITENING_ORDER)).into_owned());
        let feedback = past.solve(&crate::series::linalg::column(&errors, 0)[1..]);
        solved = solve(&std::iter::once(1.0).chain(feedback.iter().map(|value| -value)).collect::<Vec<_>>());
    }
    let (variance, weights, factor) = solved;
    let roots = factor.inverse_roots();
    let view = |input: usize| {
        let own = input * taps..input * taps + lags;
        let deviation = |from: usize, to: usize| {
            (variance * roots.iter().map(|root| root[from..=to].iter().sum::<f64>().powi(2)).sum::<f64>()).sqrt()
        };
        // Noise-free data has no deviation, and there rounding must not pass for a response.
        let least = 1e-7 * dot(&weights[own.clone()], &weights[own.clone()]).sqrt();
        let first = own.clone().find(|&tap| weights[tap].abs() > (z98_among(lags) * deviation(tap, tap)).max(least));
        View {
            response: own.clone().map(|tap| weights[own.start..=tap].iter().sum()).collect(),
            sd: own.clone().map(|tap| deviation(own.start, tap)).collect(),
            strength: own.clone().map(|tap| weights[tap].abs() / deviation(tap, tap)).fold(0.0, f64::max),
            onset: first.map(|tap| (tap - own.start, weights[tap] > 0.0)),
        }
    };
    (0..inputs).map(view).collect()
}

fn summarise(input: String, output: String, views: &[&View], tests: usize) -> StepEstimate {
    let middle = |part: fn(&View) -> &Vec<f64>| {
        (0..views[0].response.len())
            .map(|lag| median(&mut views.iter().map(|view| part(view)[lag]).collect::<Vec<_>>()))
            .collect()
    };
    let mut onsets: Vec<(usize, bool)> = views.iter().filter_map(|view| view.onset).collect();
    onsets.sort_unstable();
    // Between two delays the thesis takes the lesser.
    let delay = (2 * onsets.len() >= views.len()).then(|| onsets[(onsets.len() - 1) / 2].0);
    let agreeing = |rises: bool| {
        onsets
            .iter()
            .filter(|onset| onset.1 == rises && delay.is_some_and(|delay| delay.abs_diff(onset.0) <= 1))
            .count()
    };
    let share = agreeing(true).max(agreeing(false)) as f64 / views.len() as f64;
    let strength = median(&mut views.iter().map(|view| view.strength).collect::<Vec<_>>());
    let grade = if share >= 0.9 && strength > z98_among(A_OVER_B * tests) {
        Grade::A
    } else if share >= 0.75 && strength > z98_among(tests) {
        Grade::B
    } else if share >= 0.5 {
        Grade::C
    } else {
        Grade::D
    };
    StepEstimate {
        input,
        output,
        response: middle(|view| &view.response),
        sd: middle(|view| &view.sd),
        delay,
        grade: Some(grade),
    }
}

/// The structure with every delay that the data showed.
pub fn adopt_delays(structure: &Structure, steps: &[StepEstimate], outputs: &[String]) -> Structure {
    let mut adopted = structure.clone();
    for step in steps {
        let input = adopted.inputs.iter_mut().find(|input| input.name == step.input);
        if let (Some(input), Some(output), Some(delay)) =
            (input, outputs.iter().position(|name| *name == step.output), step.delay)
        {
            input.links[output].nk = delay;
        }
    }
    adopted.share_links();
    adopted
}
