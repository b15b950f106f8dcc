//! Finds a structure, and scores the finding: the whole search is repeated inside each fold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::held_out::{hold_out, tally};
use super::moves::{self, Move};
use super::{Tallies, mean_r2};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::{Bench, Estimator, Memo, Structure};
use crate::series::FoldSet;

/// Two scores this close are alike, and the smaller model wins.
const ALIKE: f64 = 0.001;
/// The gain in R² that an input must bring to a growing model, where the best of many is taken.
const WORTH_AN_INPUT: f64 = 0.02;
/// A round whose moves keep being accepted is repeated at most this often.
const MOST_REPEATS: usize = 3;

#[derive(Debug, Clone)]
pub struct Found {
    /// What the search chose when it could use all songs.
    pub structure: Structure,
    /// Each fold's songs, simulated by what the search chose and fitted without them.
    pub nested: Tallies,
    /// The chosen structure on the folds that chose it, which flatters it.
    pub own_r2: Vec<Option<f64>>,
    pub tried: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Progress {
    pub tried: usize,
    /// Searches finished, and how many there are: one on all songs and one inside each fold.
    pub searches: (usize, usize),
    /// The best structure on all songs, with its score on the folds that chose it, each time that it changes.
    pub best: Option<(Structure, Vec<Option<f64>>)>,
}

struct Searcher<'a> {
    bench: &'a Bench,
    base: &'a Structure,
    groups: Vec<Vec<usize>>,
    /// By structure and training set: the tallies of each fold outside it. Searches that differ in one fold ask
    /// for the same fits, so they share them.
    scored: Memo<(String, FoldSet), Arc<Vec<Option<Tallies>>>>,
    tried: AtomicUsize,
    finished: AtomicUsize,
    report: &'a (dyn Fn(Progress) + Sync),
    cancel: &'a Cancel,
}

#[derive(Clone)]
struct Candidate {
    structure: Structure,
    tallies: Tallies,
}

/// Searches over the inputs that are on in `base`, under its centring. `group_of` names the kind of an input;
/// where inputs are many, those of one kind are tried together.
pub fn search(
    bench: &Bench,
    base: &Structure,
    group_of: impl Fn(&str) -> String,
    cancel: &Cancel,
    report: &(dyn Fn(Progress) + Sync),
) -> Result<Found> {
    let folds = &bench.folds;
    if folds.count() < 3 {
        fail!("a search needs at least three songs, or groups of songs, to hold out");
    }
    let mut groups: indexmap::IndexMap<String, Vec<usize>> = indexmap::IndexMap::new();
    base.input_names()
        .iter()
        .enumerate()
        .for_each(|(input, name)| groups.entry(group_of(name)).or_default().push(input));
    let (tried, finished) = Default::default();
    let searcher = Searcher {
        bench,
        base,
        groups: groups.into_values().collect(),
        scored: Memo::default(),
        tried,
        finished,
        report,
        cancel,
    };

    let chosen = searcher.choose(folds.all())?;
    let inside = |fold: usize| {
        let training = folds.all().without(FoldSet::only(fold));
        let score = |structure: &Structure| {
            let (model, simulations) = hold_out(&Estimator::new(bench, structure, cancel)?, training, fold)?;
            Ok(tally(bench, fold, &model, &simulations))
        };
        // A choice that turns out unstable on the whole training set predicts nothing, and is scored as such.
        score(&searcher.choose(training)?.structure)
            .or_else(|_: crate::error::Error| score(&moves::without_inputs(base)))
    };
    let nested = (0..folds.count()).into_par_iter().map(inside).collect::<Result<Vec<_>>>()?;
    Ok(Found {
        nested: nested.into_iter().reduce(Tallies::join).expect("there are at least three folds"),
        own_r2: chosen.tallies.all_r2(),
        structure: chosen.structure.trimmed(),
        tried: searcher.tried.into_inner(),
    })
}

impl Searcher<'_> {
    fn tell(&self, best: Option<&Candidate>) {
        (self.report)(Progress {
            tried: self.tried.load(Ordering::Relaxed),
            searches: (self.finished.load(Ordering::Relaxed), self.bench.folds.count() + 1),
            best: best.map(|best| (best.structure.trimmed(), best.tallies.all_r2())),
        });
    }

    /// Cross-validates inside `pool`; none for a structure that cannot be fitted or is unstable.
    fn score(&self, structure: Structure, pool: FoldSet) -> Option<Candidate> {
        let (bench, key) = (self.bench, format!("{:?}", structure.trimmed()));
        let estimator = std::cell::LazyCell::new(|| Estimator::new(bench, &structure, self.cancel));
        let of_fold = |fold: usize| {
            let training = pool.without(FoldSet::only(fold));
            let fit = || {
                let model = estimator
                    .as_ref()
                    .ok()
                    .and_then(|estimator| estimator.fit(training).ok())
                    .filter(|model| model.is_stable());
                let outside = |fold: usize| {
                    let model = model.as_ref().filter(|_| !training.contains(fold))?;
                    Some(tally(
                        bench,
                        fold,
                        model,
                        &bench.songs(FoldSet::only(fold)).map(|song| model.simulate(song)).collect::<Vec<_>>(),
                    ))
                };
                Arc::new((0..bench.folds.count()).map(outside).collect())
            };
            self.scored.get((key.clone(), training), fit)[fold].clone()
        };
        let tallies = pool
            .iter()
            .map(of_fold)
            .collect::<Option<Vec<_>>>()
            .and_then(|folds| folds.into_iter().reduce(Tallies::join));
        self.tried.fetch_add(1, Ordering::Relaxed);
        self.tell(None);
        Some(Candidate { tallies: tallies?, structure: structure.clone() })
    }

    /// One whole search, which reads no song outside `pool`.
    fn choose(&self, pool: FoldSet) -> Result<Candidate> {
        let Some(mut best) = self.score(moves::without_inputs(self.base), pool) else {
            self.cancel.check()?;
            fail!("these songs have too few rated rows to search");
        };
        let blind = best.clone();
        let openings: Vec<Candidate> = moves::openings(self.base, &self.bench.data)
            .into_par_iter()
            .filter_map(|opening| self.score(opening, pool))
            .chain(moves::seed(self.base, &self.bench.data).and_then(|seed| self.grow(seed, &blind, pool)))
            .collect();
        let mean = |candidate: &Candidate| mean_r2(&candidate.tallies.all_r2()).unwrap_or(f64::NEG_INFINITY);
        let top = openings.iter().map(mean).fold(f64::NEG_INFINITY, f64::max);
        if let Some(opening) = openings
            .into_iter()
            .filter(|opening| mean(opening) >= top - ALIKE)
            .min_by_key(|opening| opening.structure.parameters())
        {
            best = opening;
        }
        let best = self.refine(best, pool, pool == self.bench.folds.all())?;
        self.finished.fetch_add(1, Ordering::Relaxed);
        Ok(if merit(&best, &blind, None).is_some() { best } else { blind })
    }

    /// Takes `best` through all the rounds of moves.
    fn refine(&self, mut best: Candidate, pool: FoldSet, is_shown: bool) -> Result<Candidate> {
        for round in 0.. {
            if is_shown {
                self.tell(Some(&best));
            }
            if moves::round(round, &best.structure, &self.groups).is_none() || best.structure.inputs.is_empty() {
                break;
            }
            for _ in 0..if round == 0 { 1 } else { MOST_REPEATS } {
                let moves = moves::round(round, &best.structure, &self.groups).unwrap_or_default();
                let Some(better) = self.improve(&best, &moves, pool) else { break };
                best = better;
            }
            self.cancel.check()?;
        }
        Ok(best)
    }

    /// Gives each output the input that helps it most, for as long as the gain clears about one standard error.
    /// The result is refined at once, so that it meets the other openings with its delays right.
    fn grow(&self, seed: Structure, blind: &Candidate, pool: FoldSet) -> Option<Candidate> {
        let mut grown: Option<Candidate> = None;
        for _ in 0..MOST_REPEATS {
            let (structure, so_far) = grown.as_ref().map_or((&seed, blind), |grown| (&grown.structure, grown));
            let moves = moves::additions(structure);
            let tried: Vec<Option<Candidate>> =
                moves.par_iter().map(|step| self.score(step.apply(structure, None)?, pool)).collect();
            let mut next = structure.clone();
            for output in 0..blind.tallies.outputs() {
                let sure_gains = moves.iter().zip(&tried).filter_map(|(step, candidate)| {
                    let (gain, error) = gain(candidate.as_ref()?, so_far, Some(output));
                    Some((gain - error / 2.0, step))
                });
                let best = sure_gains.filter(|(gain, _)| *gain > WORTH_AN_INPUT).max_by(|a, b| a.0.total_cmp(&b.0));
                next = best.and_then(|(_, step)| step.apply(&next, Some(output))).unwrap_or(next);
            }
            let Some(better) = (next != *structure).then(|| self.score(next, pool)).flatten() else { break };
            grown = Some(better);
        }
        self.refine(grown?, pool, false).ok()
    }

    /// Tries every move alone, then takes up those with merit one after another, the best first.
    fn improve(&self, current: &Candidate, moves: &[Move], pool: FoldSet) -> Option<Candidate> {
        let alone = |step: &Move| self.score(step.apply(&current.structure, None)?, pool);
        let tried: Vec<Option<Candidate>> = moves.par_iter().map(alone).collect();
        let outputs = current.tallies.outputs();
        let mut promising: Vec<(f64, &Move, Option<usize>)> = Vec::new();
        for (step, candidate) in
            moves.iter().zip(&tried).filter_map(|(step, candidate)| Some((step, candidate.as_ref()?)))
        {
            let merits: Vec<Option<f64>> = (0..outputs).map(|output| merit(candidate, current, Some(output))).collect();
            if merits.iter().all(Option::is_some)
                || (0..outputs).all(|output| step.apply(&current.structure, Some(output)).is_none())
            {
                promising.extend(merit(candidate, current, None).map(|merit| (merit, step, None)));
            } else {
                promising.extend(
                    (0..outputs).filter_map(|output| Some((merits[output]? / outputs as f64, step, Some(output)))),
                );
            }
        }
        promising.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut best: Option<Candidate> = None;
        for (_, step, output) in promising {
            let so_far = best.as_ref().unwrap_or(current);
            let next = step.apply(&so_far.structure, output).and_then(|structure| self.score(structure, pool));
            // Judging against the round's start as well keeps small losses from adding up.
            let holds =
                |next: &Candidate| merit(next, so_far, output).is_some() && gain(next, current, output).0 >= -ALIKE;
            best = next.filter(holds).or(best);
        }
        best
    }
}

/// The gain in R² for one output, or the mean of all, and the half-width of its 95% interval over songs.
fn gain(new: &Candidate, old: &Candidate, output: Option<usize>) -> (f64, f64) {
    let outputs = output.map_or(0..new.tallies.outputs(), |output| output..output + 1);
    let count = outputs.len() as f64;
    let gains = outputs.filter_map(|output| new.tallies.gain_over(&old.tallies, output));
    let (total, variance) = gains.fold((0.0, 0.0), |(total, variance), (gain, interval)| {
        (total + gain, variance + interval.map_or(0.0, |interval| ((interval.high - interval.low) / 2.0).powi(2)))
    });
    (total / count, variance.sqrt() / count)
}

/// The gain, if it is worth taking. The low end of its interval is what counts, since among many tries some gain by chance.
/// A smaller model then only has to score alike; any other must score better.
fn merit(new: &Candidate, old: &Candidate, output: Option<usize>) -> Option<f64> {
    let (gain, error) = gain(new, old, output);
    let needed = if new.structure.parameters() < old.structure.parameters() { -ALIKE } else { ALIKE };
    (gain - error >= needed).then_some(gain)
}
