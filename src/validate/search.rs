//! The learner that searches its training songs for a structure, and fits that.

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
use rayon::prelude::*;
use strum::VariantArray;

use super::cross_validate::InnerValidation;
use super::moves::{self, Move, Round};
use super::scores::{ScoreSums, mean_r2};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Fitted, FoldedData, Learner, Structure, Training};

/// Two scores this close are alike, and the smaller model wins. It is the last digit that is printed.
const ALIKE: f64 = 0.001;
/// The gain in R² that an input must bring to a growing model, where the best of many is taken. Tuned on draws of
/// 6 and 12 pieces from VGMIDI, and on the demo.
const WORTH_AN_INPUT: f64 = 0.02;
/// A round whose moves keep being accepted is repeated at most this often, to bound the time.
const MAX_REPEATS: usize = 3;
/// Inputs that forward selection tries at once. It is fixed, so that the result does not depend on the threads.
const BATCH: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// In all the searches so far.
    pub tried: usize,
    /// There is one search on all songs, and one inside each fold.
    pub searches_done: usize,
    /// The best structure on all songs, each time that it changes.
    pub best: Option<Structure>,
}

pub struct Search<'a> {
    inner: InnerValidation<'a>,
    without_inputs: Structure,
    initial_candidates: Vec<Structure>,
    seed: Option<Structure>,
    bare_lags: Structure,
    max_inputs: Option<usize>,
    /// Related inputs, by their places.
    groups: Vec<Vec<usize>>,
    tried: AtomicUsize,
    tried_on_all: AtomicUsize,
    searches_done: AtomicUsize,
    report: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Clone)]
struct Candidate {
    structure: Structure,
    sums: ScoreSums,
}

impl<'a> Search<'a> {
    /// Searches over the inputs that are on in `base`, under its centring, with and without its prior.
    /// `group_of` names the kind of an input;
    /// where inputs are many, those of one kind are tried together.
    pub fn new(
        folded: &'a FoldedData,
        base: &Structure,
        max_inputs: Option<usize>,
        group_of: impl Fn(&str) -> String,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (input, name) in base.input_names().iter().enumerate() {
            groups.entry(group_of(name)).or_default().push(input);
        }
        Self {
            inner: InnerValidation::new(folded),
            without_inputs: moves::without_inputs(base),
            initial_candidates: moves::initial_candidates(base, &folded.data),
            seed: moves::seed(base, &folded.data),
            bare_lags: moves::bare_lags(base),
            max_inputs,
            groups: groups.into_values().collect(),
            tried: 0.into(),
            tried_on_all: 0.into(),
            searches_done: 0.into(),
            report,
        }
    }

    /// How many structures the search on all songs has tried.
    pub fn tried(&self) -> usize {
        self.tried_on_all.load(Ordering::Relaxed)
    }

    fn tell(&self, best: Option<&Structure>) {
        let [tried, searches_done] =
            [&self.tried, &self.searches_done].map(|count| count.load(Ordering::Relaxed));
        (self.report)(Progress {
            tried,
            searches_done,
            best: best.map(Structure::trimmed),
        });
    }
}

impl Learner for Search<'_> {
    fn fit(&self, training: Training, cancel: &Cancel) -> Result<Fitted> {
        let chosen = Run {
            search: self,
            training,
            cancel,
        }
        .choose()?;
        self.searches_done.fetch_add(1, Ordering::Relaxed);
        // A choice that turns out unstable on the whole training set predicts nothing.
        self.inner
            .fit(&chosen, training, cancel)
            .or_else(|_| self.inner.fit(&self.without_inputs, training, cancel))
    }
}

/// One search of one training set.
struct Run<'a> {
    search: &'a Search<'a>,
    training: Training<'a>,
    cancel: &'a Cancel,
}

impl Run<'_> {
    /// None for a structure that cannot be fitted or is unstable.
    fn score(&self, structure: Structure) -> Option<Candidate> {
        let sums = self
            .search
            .inner
            .score(&structure, self.training, self.cancel);
        self.search.tried.fetch_add(1, Ordering::Relaxed);
        self.search
            .tried_on_all
            .fetch_add(self.training.is_everything().into(), Ordering::Relaxed);
        self.search.tell(None);
        Some(Candidate {
            sums: sums?,
            structure,
        })
    }

    fn score_each(&self, moves: &[Move], structure: &Structure) -> Vec<Option<Candidate>> {
        moves
            .par_iter()
            .map(|step| self.score(step.apply(structure, None)?))
            .collect()
    }

    fn choose(&self) -> Result<Structure> {
        let Some(mut baseline) = self.score(self.search.without_inputs.clone()) else {
            self.cancel.check()?;
            fail!("these songs have too few rated rows to search");
        };
        // Few songs can seldom show that a prior helps, so it stands until they show that it does not.
        if self.search.bare_lags.prior.is_some()
            && let Some(prior) = self.score(self.search.bare_lags.clone())
            && accepted_gain(&baseline, &prior, None).is_none()
        {
            baseline = prior;
        }
        let is_shown = self.training.is_everything();
        let best = match self.search.max_inputs {
            Some(limit) => self
                .select_inputs(limit)
                .map(|best| self.refine(best, &[], is_shown)),
            None => self
                .open(&baseline)
                .map(|best| self.refine(best, &self.search.groups, is_shown)),
        };
        let best = best
            .transpose()?
            .filter(|best| accepted_gain(best, &baseline, None).is_some());
        Ok(best.unwrap_or(baseline).structure)
    }

    /// Forward selection. An input's gain seldom grows as others come in, so only those whose last gain was the
    /// greatest are tried again (Minoux 1978).
    fn select_inputs(&self, limit: usize) -> Option<Candidate> {
        let mut best = self.score(self.search.bare_lags.clone())?;
        let mut waiting: Vec<(f64, Move)> = moves::additions(&best.structure)
            .into_iter()
            .map(|step| (f64::INFINITY, step))
            .collect();
        for _ in 0..limit {
            waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut leader: Option<(f64, usize, Candidate)> = None;
            for (batch, steps) in waiting.chunks_mut(BATCH).enumerate() {
                if steps[0].0 <= leader.as_ref().map_or(ALIKE, |leader| leader.0) {
                    break;
                }
                let tried: Vec<_> = steps
                    .par_iter()
                    .map(|(_, step)| self.score(step.apply(&best.structure, None)?))
                    .collect();
                for (place, candidate) in tried.into_iter().enumerate() {
                    let value = candidate
                        .as_ref()
                        .map_or(0.0, |candidate| gain(candidate, &best, None).value);
                    steps[place].0 = value;
                    if value > leader.as_ref().map_or(ALIKE, |leader| leader.0) {
                        leader =
                            candidate.map(|candidate| (value, batch * BATCH + place, candidate));
                    }
                }
            }
            let Some((_, place, candidate)) = leader else {
                break;
            };
            waiting.remove(place);
            best = candidate;
        }
        Some(Candidate {
            structure: best.structure.trimmed(),
            ..best
        })
    }

    /// The smallest of the best first structures.
    fn open(&self, baseline: &Candidate) -> Option<Candidate> {
        let mut candidates: Vec<Candidate> = self
            .search
            .initial_candidates
            .par_iter()
            .filter_map(|structure| self.score(structure.clone()))
            .collect();
        candidates.extend(
            self.search
                .seed
                .as_ref()
                .and_then(|seed| self.grow(seed, baseline)),
        );
        let mean =
            |candidate: &Candidate| mean_r2(&candidate.sums.all_r2()).unwrap_or(f64::NEG_INFINITY);
        let top = candidates
            .iter()
            .map(mean)
            .fold(f64::NEG_INFINITY, f64::max);
        candidates.retain(|candidate| mean(candidate) >= top - ALIKE);
        candidates
            .into_iter()
            .min_by_key(|candidate| candidate.structure.parameters())
    }

    /// Takes `best` through all the rounds of moves.
    fn refine(
        &self,
        mut best: Candidate,
        groups: &[Vec<usize>],
        is_shown: bool,
    ) -> Result<Candidate> {
        for &round in Round::VARIANTS {
            if is_shown {
                self.search.tell(Some(&best.structure));
            }
            let repeats = if round == Round::Drop { 1 } else { MAX_REPEATS };
            for _ in 0..repeats {
                let Some(better) = self.improve(&best, &round.moves(&best.structure, groups))
                else {
                    break;
                };
                best = better;
            }
            self.cancel.check()?;
        }
        Ok(best)
    }

    /// Gives each output the input that helps it most, for as long as the gain clears about one standard error.
    /// The result is refined at once, so that it meets the other candidates with its delays right.
    fn grow(&self, seed: &Structure, baseline: &Candidate) -> Option<Candidate> {
        let mut grown: Option<Candidate> = None;
        for _ in 0..MAX_REPEATS {
            let (structure, so_far) = grown
                .as_ref()
                .map_or((seed, baseline), |grown| (&grown.structure, grown));
            let moves = moves::additions(structure);
            let tried = self.score_each(&moves, structure);
            let mut next = structure.clone();
            for output in 0..structure.outputs {
                let sure_gains = moves.iter().zip(&tried).filter_map(|(step, candidate)| {
                    let Gain { value, half_width } =
                        gain(candidate.as_ref()?, so_far, Some(output));
                    Some((value - half_width / 2.0, step))
                });
                let best = sure_gains
                    .filter(|(gain, _)| *gain > WORTH_AN_INPUT)
                    .max_by(|a, b| a.0.total_cmp(&b.0));
                next = best
                    .and_then(|(_, step)| step.apply(&next, Some(output)))
                    .unwrap_or(next);
            }
            let Some(better) = (next != *structure).then(|| self.score(next)).flatten() else {
                break;
            };
            grown = Some(better);
        }
        self.refine(grown?, &self.search.groups, false).ok()
    }

    /// Tries every move alone, then takes up the accepted ones one after another, the best first.
    fn improve(&self, current: &Candidate, moves: &[Move]) -> Option<Candidate> {
        let outputs = current.structure.outputs;
        // Each move's gain, and the outputs that it is limited to.
        let mut promising: Vec<(f64, &Move, Option<Vec<usize>>)> = Vec::new();
        for (step, candidate) in moves.iter().zip(self.score_each(moves, &current.structure)) {
            let Some(candidate) = candidate else { continue };
            let (helped, gains): (Vec<usize>, Vec<f64>) = (0..outputs)
                .filter_map(|o| Some((o, accepted_gain(&candidate, current, Some(o))?)))
                .unzip();
            let is_indivisible = || {
                (0..outputs).all(|output| step.apply(&current.structure, Some(output)).is_none())
            };
            if helped.len() == outputs || is_indivisible() {
                promising.extend(
                    accepted_gain(&candidate, current, None).map(|gain| (gain, step, None)),
                );
            } else if !helped.is_empty() {
                promising.push((
                    gains.iter().sum::<f64>() / outputs as f64,
                    step,
                    Some(helped),
                ));
            }
        }
        promising.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut best: Option<Candidate> = None;
        for (_, step, helped) in promising {
            best = self
                .take_up(step, helped, best.as_ref().unwrap_or(current), current)
                .or(best);
        }
        best
    }

    /// The move on top of those taken `so_far`, as a whole or for those of the `helped` outputs that it still helps.
    fn take_up(
        &self,
        step: &Move,
        helped: Option<Vec<usize>>,
        so_far: &Candidate,
        start: &Candidate,
    ) -> Option<Candidate> {
        // Judging against the round's start as well keeps small losses from adding up.
        let helps = |next: &Candidate, output: Option<usize>| {
            accepted_gain(next, so_far, output).is_some()
                && gain(next, start, output).value >= -ALIKE
        };
        let Some(mut helped) = helped else {
            return self
                .score(step.apply(&so_far.structure, None)?)
                .filter(|next| helps(next, None));
        };
        loop {
            let mut structure = so_far.structure.clone();
            helped.retain(|&output| {
                step.apply(&structure, Some(output))
                    .map(|next| structure = next)
                    .is_some()
            });
            let count = helped.len();
            let next = (count > 0).then(|| self.score(structure))??;
            helped.retain(|&output| helps(&next, Some(output)));
            if helped.len() == count {
                return Some(next);
            }
        }
    }
}

/// In R², with the half-width of its 95% interval over songs.
struct Gain {
    value: f64,
    half_width: f64,
}

/// For one output, or the mean of all.
fn gain(new: &Candidate, old: &Candidate, output: Option<usize>) -> Gain {
    let outputs = output.map_or(0..new.structure.outputs, |output| output..output + 1);
    let (count, mut total, mut variance) = (outputs.len() as f64, 0.0, 0.0);
    for (gain, interval) in outputs.filter_map(|output| new.sums.gain_over(&old.sums, output)) {
        total += gain;
        variance += interval.map_or(0.0, |interval| {
            ((interval.high - interval.low) / 2.0).powi(2)
        });
    }
    Gain {
        value: total / count,
        half_width: variance.sqrt() / count,
    }
}

/// The gain, if it is worth taking. The low end of its interval is what counts, since among many tries some gain by chance.
/// A smaller model then only has to score alike; any other must score better.
fn accepted_gain(new: &Candidate, old: &Candidate, output: Option<usize>) -> Option<f64> {
    let Gain { value, half_width } = gain(new, old, output);
    let needed = if new.structure.parameters() < old.structure.parameters() {
        -ALIKE
    } else {
        ALIKE
    };
    (value - half_width >= needed).then_some(value)
}
