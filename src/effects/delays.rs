//! The delays that the effects show, for grading step responses and for a model to adopt.

use super::analysis::Effects;
use super::steps::{Grade, StepEstimate};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Input, Structure};
use crate::series::Dataset;

/// Inputs that are too many to be estimated together go in sets of the thesis's smallest size.
const SET_SIZE: usize = 6;
/// The adjusted p that grade A needs.
const BEYOND_DOUBT: f64 = 0.002;

/// Of a pair whose effect is significant.
#[derive(Debug, Clone)]
pub struct Delay {
    pub input: String,
    pub output: usize,
    /// In the study's rows.
    pub rows: usize,
    pub effect: f64,
    /// Whether its interval reaches no further than one row, or a second, each way.
    pub is_sharp: bool,
    pub survives_adjustment: bool,
    pub is_beyond_doubt: bool,
}

impl Effects {
    /// `inputs` are those that the effects are of, in one of this many `sets`.
    pub fn delays(&self, inputs: &[Input], sets: usize) -> Vec<Delay> {
        let mut delays = Vec::new();
        for effect in &self.all {
            let (&[input], Ok(finding)) = (&effect.inputs[..], &effect.finding) else {
                continue;
            };
            let (seconds, interval) = (finding.delay.value, finding.delay.interval);
            if self.is_significant(finding.p) {
                delays.push(Delay {
                    input: inputs[input].name.clone(),
                    output: effect.output,
                    rows: (seconds * self.data.rate * self.rows_averaged as f64).round() as usize,
                    effect: finding.effect.value,
                    is_sharp: (seconds - interval.low).max(interval.high - seconds)
                        < 1.6 / self.data.rate.min(1.0),
                    is_beyond_doubt: finding.p_adjusted <= BEYOND_DOUBT,
                    survives_adjustment: self.is_significant(finding.p_adjusted * sets as f64),
                });
            }
        }
        delays
    }
}

/// From the effects of all the `inputs` together if that can be, or else of sets of them.
pub fn delays(data: &Dataset, inputs: &[Input], seed: u64, cancel: &Cancel) -> Result<Vec<Delay>> {
    if let Ok(effects) = Effects::new(data, inputs, seed, cancel) {
        return Ok(effects.delays(inputs, 1));
    }
    let mut delays = Vec::new();
    for set in inputs.chunks(SET_SIZE) {
        delays.extend(
            Effects::new(data, set, seed, cancel)?.delays(set, inputs.len().div_ceil(SET_SIZE)),
        );
    }
    Ok(delays)
}

/// Gives each of the data's `steps` its delay and grade.
pub fn grade(steps: &mut [StepEstimate], delays: &[Delay], outputs: &[String]) {
    for step in steps {
        let delay = delays
            .iter()
            .find(|delay| delay.input == step.input && outputs[delay.output] == step.output);
        step.delay = delay.map(|delay| delay.rows);
        step.grade = Some(match delay {
            None => Grade::D,
            Some(delay) if !delay.survives_adjustment || !step.shows(delay.effect) => Grade::C,
            Some(delay) if delay.is_sharp && delay.is_beyond_doubt => Grade::A,
            Some(_) => Grade::B,
        });
    }
}

pub fn adopt_delays(structure: &Structure, delays: &[Delay]) -> Structure {
    let mut adopted = structure.clone();
    for delay in delays {
        for input in adopted
            .inputs
            .iter_mut()
            .filter(|input| input.name == delay.input)
        {
            input.links[delay.output].nk = delay.rows.min(crate::limits::DELAY);
        }
    }
    adopted.share_links();
    adopted
}
