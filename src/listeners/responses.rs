//! Each listener's effect and delay for each input, drawn toward the group's as far as they are uncertain.
//!
//! All listeners hear the same music, so they share whatever the inputs miss. Whether an input has an effect is
//! therefore left to the consensus, whose uncertainty is added to every listener's.

use std::sync::Arc;

use rayon::prelude::*;

use super::audience::{Audience, at};
use super::crossed::{Cell, Crossed, Songs, deviations};
use super::delays::{self, Delays};
use crate::cancel::Cancel;
use crate::effects::{
    Dynamics, Effects, Estimate, Finding, Individual, PartGain, narrowed, seconds_of,
};
use crate::error::Result;
use crate::model::Input;
use crate::series::stats::{Span, argmax, mean_of_known, student_width};
use crate::series::{Dataset, Recording};

/// Listeners who heard fewer songs have them cut into this many parts in all, whose scatter shows their noise.
const MIN_PARTS: usize = 6;
/// The consensus blurs different delays into a longer lag, so these shares of its time constant are tried.
const TAU_SHARES: [f64; 10] = [0.1, 0.3, 0.45, 0.55, 0.65, 0.75, 0.87, 1.0, 1.15, 1.35];
/// Each round searches every input's delay with the others as the round before left them.
const ROUNDS: usize = 2;

/// Of one input and one output. Its lists are by listener.
#[derive(Debug, Clone)]
pub struct Response {
    pub input: usize,
    pub output: usize,
    /// That of the consensus.
    pub finding: Finding,
    pub mean: f64,
    pub effects: Vec<Option<Estimate>>,
    pub sd: f64,
    /// In seconds; only where the consensus shows an effect.
    pub delays: Vec<Option<Estimate>>,
    pub delay_sd: Option<f64>,
    /// For comparing groups; NaN where unknown.
    pub(super) unshrunk_effects: Vec<f64>,
    pub(super) unshrunk_delays: Vec<f64>,
    /// Half a row, in seconds.
    pub(super) resolution: f64,
}

/// One listener's curve as the only output of a song, wherever the consensus is used.
pub(super) fn own_recording(song: &Recording, curve: &[f64], output: usize) -> Recording {
    let rating = |row: usize| {
        if song.outputs[output][row].is_finite() {
            at(curve, song.music.first_row + row)
        } else {
            f64::NAN
        }
    };
    let ratings = vec![(0..song.music.rows).map(rating).collect()];
    Recording {
        blur: song.blur.clone(),
        ..Recording::new(&song.name, song.music.clone(), ratings)
    }
}

struct Timing {
    /// By listener, of every input.
    dynamics: Vec<Vec<Dynamics>>,
    /// By input, if it has an effect.
    delays: Vec<Option<Delays>>,
}

struct Estimator<'a> {
    audience: &'a Audience,
    data: &'a Dataset,
    inputs: &'a [Input],
    effects: &'a Effects,
    output: usize,
    cancel: &'a Cancel,
}

impl Estimator<'_> {
    /// `work` gets each listener who rated enough, with their number and those of their songs.
    fn for_each<T: Send>(
        &self,
        work: impl Fn(usize, &Individual, &[usize]) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        let mut recordings = vec![None; self.audience.songs.len()];
        for song in &self.data.songs {
            self.audience
                .song(&song.name)
                .into_iter()
                .for_each(|place| recordings[place] = Some(song));
        }
        let of_rater = |(rater, curves): (usize, Vec<(usize, &[f64])>)| {
            self.cancel.check()?;
            let own = curves.iter().filter_map(|&(song, curve)| {
                Some(Arc::new(own_recording(
                    recordings[song]?,
                    curve,
                    self.output,
                )))
            });
            let own = narrowed(
                &self.data.with_songs(own.collect()),
                self.inputs,
                self.effects.rows_averaged,
            )?;
            let songs = Vec::from_iter(own.songs.iter().map(|song| &**song));
            let numbers = Vec::from_iter(
                songs
                    .iter()
                    .filter_map(|song| self.audience.song(&song.name)),
            );
            Ok(Individual::new(&songs, self.effects)
                .map(|individual| work(rater, &individual, &numbers)))
        };
        self.audience
            .by_rater(self.output)
            .into_par_iter()
            .enumerate()
            .map(of_rater)
            .collect()
    }

    fn finding(&self, input: usize) -> Option<&Finding> {
        let is_own = |effect: &&crate::effects::Effect| {
            effect.output == self.output && effect.inputs == [input]
        };
        self.effects.all.iter().find(is_own)?.finding.as_ref().ok()
    }

    fn dynamics(&self) -> Result<Timing> {
        let (grid, inputs) = (&self.effects.grid, 0..self.inputs.len());
        let clear = |input: usize| {
            Some(
                self.finding(input)
                    .filter(|finding| self.effects.is_significant(finding.p))?
                    .dynamics,
            )
        };
        let of_group = Vec::from_iter(
            inputs
                .clone()
                .map(|input| clear(input).unwrap_or(Dynamics::usual(&grid.taus))),
        );
        let searched = Vec::from_iter(inputs.clone().filter_map(|input| {
            Some((
                input,
                clear(input)
                    .map(|own| TAU_SHARES.map(|share| share * own.tau))?
                    .to_vec(),
            ))
        }));
        let (mut dynamics, mut all) = (
            vec![of_group; self.audience.raters.len()],
            Vec::from_iter(inputs.map(|_| None)),
        );
        for _ in (0..ROUNDS).take(searched.len()) {
            let likelihoods = self.for_each(|rater, individual, _| {
                individual.likelihoods(&dynamics[rater], &searched)
            })?;
            for (place, (input, taus)) in searched.iter().enumerate() {
                let evidence = |tau: usize| {
                    likelihoods
                        .iter()
                        .flatten()
                        .map(|own| delays::ln_total(&own[place][tau]))
                        .sum::<f64>()
                };
                let tau = argmax((0..taus.len()).map(evidence)).unwrap_or(0);
                let at_tau = Vec::from_iter(
                    likelihoods
                        .iter()
                        .map(|own| own.as_ref().map(|own| &own[place][tau][..])),
                );
                let found = Delays::new(&at_tau, grid.max_delay + 1, self.effects.data.rate);
                for (own, chances) in dynamics.iter_mut().zip(&found.posteriors) {
                    let delay = chances
                        .as_ref()
                        .map_or(0.0, |chances| delays::mean_and_variance(chances).0);
                    own[*input] = Dynamics::new(delay.round() as usize, taus[tau]);
                }
                all[*input] = Some(found);
            }
        }
        Ok(Timing {
            dynamics,
            delays: all,
        })
    }

    fn responses(&self) -> Result<Vec<Response>> {
        let (Timing { dynamics, delays }, raters) = (self.dynamics()?, self.audience.raters.len());
        let heard: usize = self
            .audience
            .songs
            .iter()
            .map(|(_, panel)| panel.raters.len())
            .sum();
        let parts = (MIN_PARTS * raters).div_ceil(heard.max(1));
        let gains = self.for_each(|rater, individual, songs| {
            (individual.gains(&dynamics[rater], parts), songs.to_vec())
        })?;
        let usual_noise =
            mean_of_known(gains.iter().flatten().map(|((_, noise), _)| *noise)).unwrap_or(0.0);
        let of_input = |(input, delays): (usize, Option<Delays>)| {
            let mut cells = Vec::new();
            for (rater, own) in gains.iter().enumerate() {
                let Some(((gains, noise), songs)) = own else {
                    continue;
                };
                // Half of the noise is everyone's, so that a listener who hardly moved does not outweigh the rest.
                let cell = |gain: &PartGain| Cell {
                    rater,
                    song: songs[gain.song] * parts + gain.part,
                    value: gain.gain,
                    weight: gain.squares / (noise + usual_noise),
                };
                cells.extend(
                    gains[input]
                        .iter()
                        .map(cell)
                        .filter(|cell| cell.weight.is_finite()),
                );
            }
            self.response(input, &cells, delays)
        };
        Ok(delays
            .into_par_iter()
            .enumerate()
            .filter_map(of_input)
            .collect())
    }

    fn response(&self, input: usize, cells: &[Cell], delays: Option<Delays>) -> Option<Response> {
        let (finding, raters, rate) = (
            self.finding(input)?.clone(),
            self.audience.raters.len(),
            self.effects.data.rate,
        );
        let (fit, unshrunk) = (
            Crossed::fit(cells, raters, Songs::Fixed)?,
            deviations(cells, raters),
        );
        let known = unshrunk.iter().filter(|value| value.is_finite()).count() as f64;
        let width = student_width(self.effects.level, known - 1.0)?;
        let mut weights = vec![0.0; raters];
        let usual_weight = mean_of_known(cells.iter().map(|cell| cell.weight))?;
        cells
            .iter()
            .for_each(|cell| weights[cell.rater] += cell.weight / usual_weight);
        let effect = |rater: usize| {
            let ((deviation, variance), noise) =
                (fit.raters[rater], fit.variances[2] / weights[rater]);
            // How far to shrink is itself an estimate (Morris 1983).
            let shrinkage = noise / (noise + fit.variances[0]);
            let doubt = 2.0 * shrinkage * (noise + shrinkage * unshrunk[rater].powi(2))
                / (known - 3.0).max(1.0);
            let value = fit.mean + deviation;
            doubt.is_finite().then(|| {
                with_shared(
                    value,
                    Span::about(value, width * (variance + doubt).sqrt()),
                    finding.effect,
                )
            })
        };
        let seconds = |rows: f64| seconds_of(rows, rate, self.effects.rows_averaged);
        let delay = |rater: usize| {
            let chances = delays.as_ref()?.posteriors[rater].as_ref()?;
            let Span { low, high } = delays::interval(chances, self.effects.level);
            let mut delay = with_shared(
                seconds(delays::mean_and_variance(chances).0),
                Span {
                    low: seconds(low),
                    high: seconds(high),
                },
                finding.delay,
            );
            delay.interval.low = delay.interval.low.max(0.0);
            Some(delay)
        };
        Some(Response {
            input,
            output: self.output,
            mean: fit.mean,
            resolution: 0.5 / rate,
            effects: (0..raters).map(effect).collect(),
            sd: fit.variances[0].sqrt(),
            delays: (0..raters).map(delay).collect(),
            delay_sd: delays.as_ref().map(|delays| delays.sd / rate),
            unshrunk_effects: unshrunk
                .iter()
                .map(|deviation| fit.mean + deviation)
                .collect(),
            unshrunk_delays: delays
                .iter()
                .flat_map(|delays| &delays.unshrunk)
                .map(|rows| rows / rate)
                .collect(),
            finding,
        })
    }
}

/// Widens a listener's own interval by the uncertainty of the consensus.
fn with_shared(value: f64, own: Span, shared: Estimate) -> Estimate {
    let below = (value - own.low).hypot(shared.value - shared.interval.low);
    let above = (own.high - value).hypot(shared.interval.high - shared.value);
    Estimate {
        value,
        interval: Span {
            low: value - below,
            high: value + above,
        },
    }
}

/// The `effects` are those of the `inputs` on the consensus in `data`. Pairs that the ratings cannot settle are left out.
pub fn responses(
    audience: &Audience,
    data: &Dataset,
    inputs: &[Input],
    effects: &Effects,
    cancel: &Cancel,
) -> Result<Vec<Response>> {
    let of_output = |output| {
        Estimator {
            audience,
            data,
            inputs,
            effects,
            output,
            cancel,
        }
        .responses()
    };
    Ok((0..data.outputs.len())
        .into_par_iter()
        .map(of_output)
        .collect::<Result<Vec<_>>>()?
        .concat())
}
