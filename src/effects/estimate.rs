//! Every input's effect on every output, with its intervals and tests.

use rayon::prelude::*;

use super::effect::{Effect, Estimate, Finding, Undetermined};
use super::groups::{Subject, subjects};
use super::process::{ENTANGLED, Process};
use super::profile::{Partial, Profile};
use super::sample::{Dynamics, Sample, Settling};
use super::sign_flip::Blocks;
use super::songs::{Scatter, SongGain};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::series::linalg::dot;
use crate::series::resampling::{Test, adjusted};
use crate::series::stats::{Span, normal_width, student_p, student_width};
use crate::series::{Dataset, Recording};

/// The longest delay and time constant that are searched, in seconds. Listeners take about 8 s to settle
/// (Schubert 2013). Short songs allow only a share of their length.
const MAX_DELAY: f64 = 10.0;
const MAX_TAU: f64 = 20.0;
const SHARE_OF_SONG: f64 = 0.2;
/// The grid's time constants grow by this factor.
const TAU_STEP: f64 = 1.6;
/// From this correlation on, one input could stand in for another.
const RELATED: f64 = 0.8;
/// From this many standard errors on, an input's time constant is refined before the others are judged beside it.
const CLEAR: f64 = 6.0;
/// The ratings' settling is fitted where that leaves less than this share of the noise. Real ratings are only
/// somewhat more restless at their start.
const SETTLING_MATTERS: f64 = 0.7;
/// The profile's intervals are this much too narrow in noisy studies. Tuned on simulated ones.
const SEARCHED: f64 = 1.12;
/// The songs' gains get dynamics of their own if those explain this many variances more, and half a variance a song.
const DIFFERENT: f64 = 25.0;
/// The test does not say which sign it found, so p is at least this share of the profile's, which does.
const SHARE_OF_PROFILE_P: f64 = 0.3;
const MIN_DEGREES_OF_FREEDOM: f64 = 10.0;

/// What is searched, which suits the songs' length.
#[derive(Debug, Clone)]
pub struct Grid {
    pub max_delay: usize,
    pub taus: Vec<f64>,
}

impl Grid {
    pub fn new(data: &Dataset) -> Self {
        let reach = SHARE_OF_SONG * data.rows_used() as f64 / data.songs.len() as f64 / data.rate;
        let longest = MAX_TAU.min(2.0 * reach);
        let shorter = std::iter::successors(Some(longest), |tau| Some(tau / TAU_STEP));
        let mut taus: Vec<f64> = shorter
            .take_while(|tau| tau * data.rate > 0.4)
            .chain([0.0])
            .collect();
        taus.reverse();
        Self {
            max_delay: (MAX_DELAY.min(reach) * data.rate).round() as usize,
            taus,
        }
    }
}

struct Estimator<'a> {
    sample: &'a Sample,
    blocks: Blocks,
    level: f64,
}

impl Estimator<'_> {
    /// The columns of all other inputs. A related one is also there with the subject's own dynamics, since it might
    /// have taken those if the subject had not.
    fn others(&self, process: &Process, members: &[usize]) -> Vec<Vec<f64>> {
        let mut columns = Vec::new();
        for other in (0..process.columns.len()).filter(|other| !members.contains(other)) {
            columns.push(process.columns[other].clone());
            let related = members
                .iter()
                .filter(|&&member| self.sample.correlations[member][other].abs() > RELATED);
            columns.extend(related.map(|&member| {
                process.column(&self.sample.inputs[other], process.dynamics[member])
            }));
        }
        columns
    }

    /// For each correlated input with dynamics of its own, the columns next to them. They stand for what is uncertain
    /// about its delay and time constant.
    fn neighbours(&self, process: &Process, members: &[usize]) -> Vec<Vec<f64>> {
        let (sample, mut columns) = (self.sample, Vec::new());
        for other in (0..process.columns.len()).filter(|other| !members.contains(other)) {
            let is_entangled =
                |&member: &usize| sample.correlations[member][other].abs() > ENTANGLED;
            if process.has_own_dynamics(other) && members.iter().any(is_entangled) {
                let Dynamics { delay, tau, .. } = process.dynamics[other];
                let near = [
                    (delay.saturating_sub(1), tau),
                    (sample.max_delay.min(delay + 1), tau),
                    (delay, tau * TAU_STEP),
                ];
                columns.extend(near.map(|(delay, tau)| {
                    process.column(&sample.inputs[other], Dynamics::new(delay, tau))
                }));
            }
        }
        columns
    }

    fn fit<'a>(&'a self, taus: &'a [f64], output: usize) -> Process<'a> {
        let mut process = Process::fit(self.sample, taus, output);
        for input in 0..process.columns.len() {
            if process.rough_strength(input) > CLEAR {
                let mut others = process.columns.clone();
                others.remove(input);
                let best =
                    Profile::new(Partial::new(&process, &self.sample.inputs[input], others)).best();
                process.set_dynamics(input, best.dynamics);
                process.refit();
            }
        }
        process
    }

    fn find(
        &self,
        process: &Process,
        subject: &Subject,
    ) -> std::result::Result<(Finding, Test), Undetermined> {
        let Subject {
            members, signal, ..
        } = subject;
        let own = process.column(signal, process.dynamics[members[0]]);
        if dot(&process.target, &process.target) == 0.0 {
            return Err(Undetermined::ConstantRatings);
        } else if dot(&own, &own) == 0.0 {
            return Err(Undetermined::ConstantInput);
        }
        let profile = Profile::new(Partial::new(process, signal, self.others(process, members)));
        let (best, variance) = (profile.best(), profile.variance());
        if profile
            .partial
            .column(process.dynamics[members[0]])
            .iter()
            .all(|&value| value == 0.0)
            || best.explained() == 0.0
        {
            return Err(Undetermined::Repeats);
        }
        let slow = process.leaving(self.blocks.slow_share(self.sample));
        let test = self
            .blocks
            .test(&Partial::new(&slow, signal, self.others(&slow, members)));
        let scatter = Scatter::new(&self.blocks, &profile, best);

        // The interval is the profile's, and is made to hold 0 just when p is not significant.
        let strength = (best.explained() / (variance * scatter.inflation)).sqrt();
        // Few blocks leave the whitening uncertain too. Tuned on simulated studies of one song.
        let caution = 1.0 + 2.0 / self.blocks.count as f64;
        let of_profile = student_p(strength / caution, scatter.degrees_of_freedom).unwrap_or(1.0);
        let p = test.p().max(SHARE_OF_PROFILE_P * of_profile);
        let mut width =
            student_width(self.level, scatter.degrees_of_freedom).unwrap_or(f64::INFINITY);
        width *= caution;
        if p > 1.0 - self.level {
            let equivalent = strength * normal_width(self.level) / normal_width(1.0 - p);
            width = width.max(equivalent.clamp(1.001 * strength, (1.05 * strength).max(width)));
        }
        let is_significant = p <= 1.0 - self.level;
        if is_significant {
            width = (SEARCHED * width).min(width.midpoint(strength.max(width)));
        }
        let slack = width * width * variance * scatter.inflation;
        let mut region = profile.region(slack, is_significant);
        if is_significant {
            region.gain = away_from_zero(region.gain, best.gain, p, self.level);
        }
        let neighbours = self.neighbours(process, members);
        if is_significant && !neighbours.is_empty() {
            let others = [self.others(process, members), neighbours].concat();
            let loose = Profile::new(Partial::new(process, signal, others)).region(slack, true);
            (region.delay, region.half_time) = (
                region.delay.join(loose.delay),
                region.half_time.join(loose.half_time),
            );
        }

        // Effects that cancel over the songs leave the pooled dynamics to chance.
        let (apart, explained) = profile.song_by_song;
        let at_best: f64 = scatter
            .songs
            .iter()
            .map(|song| song.gain * song.gain * song.weight * best.squares)
            .sum();
        let songs_differ =
            explained - at_best > (DIFFERENT + scatter.songs.len() as f64 / 2.0) * variance;
        let fixed = width * (variance * scatter.inflation / best.squares).sqrt();
        let scatter = if songs_differ {
            Scatter::new(&self.blocks, &profile, apart)
        } else {
            scatter
        };
        let in_song = |song: &SongGain| {
            let own = student_width(self.level, song.degrees_of_freedom).unwrap_or(f64::INFINITY)
                * song.variance.sqrt();
            // The dynamics are those of all songs, and so is the part of the interval that they cause.
            let of_dynamics = |side: f64| match songs_differ {
                // They are only those of the grid, and half of its step changes a gain about this much.
                true => (TAU_STEP.sqrt() - 1.0) * song.gain,
                false => (side * side - fixed * fixed).max(0.0).sqrt(),
            };
            let [below, above] = [best.gain - region.gain.low, region.gain.high - best.gain]
                .map(|side| own.hypot(of_dynamics(side)));
            (
                song.song,
                Estimate {
                    value: song.gain,
                    interval: Span {
                        low: song.gain - below,
                        high: song.gain + above,
                    },
                },
            )
        };
        let [delay, half_time] = self.sample.times(best.dynamics);
        let finding = Finding {
            effect: Estimate {
                value: best.gain,
                interval: region.gain,
            },
            delay: Estimate {
                value: delay,
                interval: region.delay,
            },
            half_time: Estimate {
                value: half_time,
                interval: region.half_time,
            },
            dynamics: best.dynamics,
            p,
            p_adjusted: p,
            strength,
            by_song: scatter.songs.iter().map(in_song).collect(),
            sd_between_songs: scatter.variance_between.map(f64::sqrt),
        };
        Ok((finding, test))
    }
}

/// Where only the test rules out 0, that end of the interval follows from its p (Altman & Bland 2011).
fn away_from_zero(interval: Span, gain: f64, p: f64, level: f64) -> Span {
    let end = gain * (1.0 - normal_width(level) / normal_width(1.0 - p)).max(0.001);
    match interval {
        Span { low: ..=0.0, high } if gain > 0.0 => Span { low: end, high },
        Span { low, high: 0.0.. } if gain < 0.0 => Span { low, high: end },
        _ => interval,
    }
}

/// For all the inputs of `data`, output by output. Returns their within-song standard deviations too.
pub fn estimate(
    data: &Dataset,
    rows_averaged: usize,
    grid: &Grid,
    level: f64,
    seed: u64,
    cancel: &Cancel,
) -> Result<(Vec<Effect>, Vec<f64>)> {
    let songs: Vec<&Recording> = data.songs.iter().map(|song| &**song).collect();
    let [mut sample, settled] = [Settling::Noise, Settling::Fitted]
        .map(|settling| Sample::new(&songs, data.rate, grid.max_delay, settling));
    let is_enough = |sample: &Sample| {
        sample.degrees_of_freedom(3 * data.inputs.len()) >= MIN_DEGREES_OF_FREEDOM
    };
    let matters = |output: usize| {
        let [plain, settled] =
            [&sample, &settled].map(|sample| Process::fit(sample, &grid.taus, output).variance());
        settled < SETTLING_MATTERS * plain
    };
    if is_enough(&settled) && (0..data.outputs.len()).into_par_iter().any(matters) {
        sample = settled;
    }
    if sample.degrees_of_freedom(3 * data.inputs.len()) < MIN_DEGREES_OF_FREEDOM {
        fail!(
            "{} usable rows are too few for the effects of {} inputs; name fewer",
            sample.rows(),
            data.inputs.len()
        );
    }
    sample.rows_averaged = rows_averaged;
    let estimator = Estimator {
        sample: &sample,
        blocks: Blocks::new(&sample, seed),
        level,
    };
    let subjects = subjects(&sample);
    let processes: Vec<Process> = (0..data.outputs.len())
        .into_par_iter()
        .map(|output| estimator.fit(&grid.taus, output))
        .collect();
    let pairs: Vec<(usize, &Subject)> = (0..processes.len())
        .flat_map(|output| subjects.iter().map(move |subject| (output, subject)))
        .collect();
    let find = |&(output, subject): &(usize, &Subject)| {
        cancel
            .check()
            .map(|()| estimator.find(&processes[output], subject))
    };
    let found: Vec<_> = pairs.par_iter().map(find).collect::<Result<_>>()?;

    let tests: Vec<&Test> = found.iter().flatten().map(|(_, test)| test).collect();
    let (count, mut among_all) = (tests.len() as f64, adjusted(&tests).into_iter());
    let mut effects = Vec::new();
    for (&(output, subject), found) in pairs.iter().zip(found) {
        let adjust = |(finding, test): (Finding, Test)| {
            // Where the profile decides p, it is adjusted by Šidák's rule.
            let of_profile = if finding.p > test.p() {
                1.0 - (1.0 - finding.p).powf(count)
            } else {
                finding.p
            };
            Finding {
                p_adjusted: of_profile.max(among_all.next().unwrap_or(1.0)),
                ..finding
            }
        };
        effects.push(Effect {
            inputs: subject.members.clone(),
            reversed: subject.reversed.clone(),
            output,
            finding: found.map(adjust),
            r2_gain: None,
        });
    }
    Ok((effects, sample.sds.clone()))
}
