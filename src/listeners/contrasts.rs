//! Differences between groups of listeners, or slopes on a number, tested by permuting the attribute over listeners.

use std::collections::HashSet;

use rayon::prelude::*;

use super::attributes::Attribute;
use super::audience::Audience;
use super::parting::{Parting, partings};
use super::responses::Response;
use super::together::Together;
use crate::effects::Estimate;
use crate::error::{Result, fail};
use crate::series::resampling::{DRAWS, Test, adjusted};
use crate::series::stats::{Paired, Span, extent, median};

/// Two groups of four are the smallest whose permutations can reach p ≤ 0.05.
pub(super) const MIN_GROUP: usize = 4;
const MAX_LEVELS: usize = 8;
/// A permutation that only swaps the groups must count as a tie, whatever the rounding.
const TIE: f64 = 1.0 - 1e-9;
/// How many times as likely one group may be as another to have heard a song. A convention.
const MAX_IMBALANCE: f64 = 1.7;

#[derive(Debug, Clone)]
pub struct Contrast {
    /// Such as `yes − no`, or `per unit of age`.
    pub name: String,
    pub is_slope: bool,
    /// Listeners' numbers, each with 0 or 1 for their group, or with their quantity.
    pub members: Vec<(usize, f64)>,
}

/// What is compared; an effect and a delay are of an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Effect(usize),
    Delay(usize),
    Mean,
}

#[derive(Debug, Clone)]
pub struct Difference {
    pub contrast: usize,
    pub measure: Measure,
    pub output: usize,
    pub estimate: Estimate,
    pub p: f64,
    pub p_adjusted: f64,
}

#[derive(Debug, Clone)]
pub struct Comparison {
    pub by: String,
    pub contrasts: Vec<Contrast>,
    pub differences: Vec<Difference>,
    pub partings: Vec<Parting>,
    /// Who was left out, or what was not tested, and why.
    pub untested: Vec<String>,
}

/// The slope of y on x, and its standard error by MacKinnon and White's HC2, which for two groups is Welch's.
fn slope(x: &[f64], y: &[f64]) -> Option<(f64, f64)> {
    let pairs = || {
        x.iter()
            .copied()
            .zip(y.iter().copied())
            .filter(|(_, y)| y.is_finite())
    };
    let sums = Paired::of(pairs());
    let slope = sums.xy / sums.xx;
    let squares = pairs().map(|(x, y)| {
        let (x, y) = (x - sums.mean_x, y - sums.mean_y);
        (x * (y - slope * x)).powi(2) / (1.0 - 1.0 / sums.count - x * x / sums.xx).max(1e-9)
    });
    let error = squares.sum::<f64>().sqrt() / sums.xx;
    (sums.count >= (2 * MIN_GROUP) as f64
        && sums.yy > 1e-20 * sums.mean_y.powi(2)
        && error.is_finite())
    .then_some((slope, error))
}

/// One number for each listener.
struct Measured<'a> {
    measure: Measure,
    output: usize,
    values: &'a [f64],
    /// All listeners' values may be too small or too great by a factor in this range, and are known only this finely.
    factor: Span,
    resolution: f64,
}

fn measures<'a>(together: &'a Together, responses: &'a [Response]) -> Vec<Measured<'a>> {
    let exact = |measure, output, values| Measured {
        measure,
        output,
        values,
        factor: Span::about(1.0, 0.0),
        resolution: 0.0,
    };
    let mut all = Vec::new();
    for response in responses {
        let Response {
            input,
            output,
            resolution,
            ..
        } = *response;
        let shared = response.finding.effect;
        let mut effects = exact(
            Measure::Effect(input),
            output,
            &response.unshrunk_effects[..],
        );
        if response.delay_sd.is_some() {
            // The listeners share a time constant, which sets the size of all their gains.
            effects.factor = Span::of(
                &[shared.interval.low, shared.interval.high].map(|end| end / shared.value),
            );
        }
        all.push(effects);
        all.extend(response.delay_sd.map(|_| Measured {
            resolution,
            ..exact(Measure::Delay(input), output, &response.unshrunk_delays)
        }));
    }
    all.extend(
        together
            .habits
            .iter()
            .enumerate()
            .map(|(output, habits)| exact(Measure::Mean, output, &habits.offsets)),
    );
    all
}

impl Measured<'_> {
    /// About a `value`, from the `half` width that the listeners' scatter gives. It holds 0 exactly if that alone would.
    fn interval(&self, value: f64, half: f64) -> Span {
        let size = value.abs();
        let [inward, outward] = [1.0 - self.factor.low, self.factor.high - 1.0]
            .map(|share| half.hypot(share * size).max(self.resolution));
        let near = if half < size {
            (size - inward).max(0.1 * (size - half))
        } else {
            size - inward
        };
        Span::of(&[near, size + outward].map(|end| end * value.signum()))
    }
}

impl Comparison {
    pub fn impossible(attribute: &Attribute) -> Self {
        let reason = "The groups share no song that they heard about equally often, so their difference cannot be told from that of the songs.";
        Self {
            by: attribute.name.clone(),
            contrasts: Vec::new(),
            differences: Vec::new(),
            partings: Vec::new(),
            untested: vec![reason.to_owned()],
        }
    }

    pub fn new(
        attribute: &Attribute,
        together: &Together,
        responses: &[Response],
        seed: u64,
    ) -> Result<Self> {
        let measures = measures(together, responses);
        let (audience, mut rng) = (&together.audience, fastrand::Rng::with_seed(seed));
        let (contrasts, untested) = contrasts(attribute, audience)?;
        let mut tested = Vec::new();
        for (place, contrast) in contrasts.iter().enumerate() {
            let x = Vec::from_iter(contrast.members.iter().map(|member| member.1));
            let mut shuffled = vec![x.clone(); DRAWS];
            shuffled.iter_mut().for_each(|x| rng.shuffle(x));
            let test = |measured: &Measured| {
                let Measured {
                    measure,
                    output,
                    values,
                    ..
                } = *measured;
                let y = Vec::from_iter(contrast.members.iter().map(|member| values[member.0]));
                let strength = |x: &Vec<f64>| {
                    slope(x, &y).map_or(f64::INFINITY, |(value, error)| (value / error).abs())
                };
                let (value, error) = slope(&x, &y)?;
                let test = Test {
                    observed: strength(&x) * TIE,
                    drawn: shuffled.iter().map(strength).collect(),
                };
                let estimate = Estimate {
                    value,
                    interval: measured.interval(value, test.critical(audience.level) * error / TIE),
                };
                let difference = Difference {
                    contrast: place,
                    measure,
                    output,
                    estimate,
                    p: test.p(),
                    p_adjusted: 1.0,
                };
                estimate
                    .interval
                    .high
                    .is_finite()
                    .then_some((difference, test))
            };
            tested.par_extend(measures.par_iter().filter_map(test));
        }
        let among_all = adjusted(&Vec::from_iter(tested.iter().map(|(_, test)| test)));
        Ok(Self {
            by: attribute.name.clone(),
            differences: tested
                .into_iter()
                .zip(among_all)
                .map(|((difference, _), p_adjusted)| Difference {
                    p_adjusted,
                    ..difference
                })
                .collect(),
            partings: partings(audience, &contrasts, seed),
            contrasts,
            untested,
        })
    }
}

/// The songs that all the groups heard about as often, with a number cut at its median. Only on those can listeners be
/// exchanged; on any others, groups would differ by their songs.
pub fn songs_in_common(attribute: &Attribute, audience: &Audience) -> Result<Vec<usize>> {
    let mut groups = Vec::new();
    for Contrast {
        members, is_slope, ..
    } in contrasts(attribute, audience)?.0
    {
        let middle = if is_slope {
            median(&mut Vec::from_iter(members.iter().map(|member| member.1)))
        } else {
            0.5
        };
        for side in [|a: f64, b: f64| a < b, |a: f64, b: f64| a > b] {
            groups.push(HashSet::<usize>::from_iter(
                members
                    .iter()
                    .filter(|member| side(member.1, middle))
                    .map(|member| member.0),
            ));
        }
    }
    groups.retain(|group| !group.is_empty());
    let is_common = |&song: &usize| {
        let raters = Vec::from_iter(
            audience.songs[song]
                .1
                .raters
                .iter()
                .filter_map(|rater| audience.rater(&rater.name)),
        );
        let share = |group: &HashSet<usize>| {
            raters.iter().filter(|rater| group.contains(rater)).count() as f64 / group.len() as f64
        };
        extent(groups.iter().map(share))
            .is_none_or(|(least, most)| least > 0.0 && most <= MAX_IMBALANCE * least)
    };
    Ok((0..audience.songs.len()).filter(is_common).collect())
}

/// One slope, or every pair of groups that can be tested.
fn contrasts(attribute: &Attribute, audience: &Audience) -> Result<(Vec<Contrast>, Vec<String>)> {
    let (name, raters, mut untested) = (
        &attribute.name,
        || audience.raters.iter().enumerate(),
        Vec::new(),
    );
    let unknown = Vec::from_iter(
        audience
            .raters
            .iter()
            .filter(|rater| !attribute.texts.contains_key(*rater)),
    );
    if !unknown.is_empty() {
        untested.push(format!(
            "Left out, since their `{name}` is empty: {}.",
            crate::error::some_of(&unknown)
        ));
    }
    if attribute.is_quantity() {
        let members = Vec::from_iter(
            raters().filter_map(|(rater, name)| Some((rater, *attribute.numbers.get(name)?))),
        );
        if members.len() >= 2 * MIN_GROUP {
            return Ok((
                vec![Contrast {
                    name: format!("per unit of {name}"),
                    is_slope: true,
                    members,
                }],
                untested,
            ));
        }
        untested.push(format!(
            "{} listeners are too few to test a slope; it takes {}.",
            members.len(),
            2 * MIN_GROUP
        ));
        return Ok((Vec::new(), untested));
    }
    let of_level = |level| {
        (
            level,
            Vec::from_iter(
                raters()
                    .filter(|(_, name)| {
                        attribute.texts.get(*name).is_some_and(|text| text == level)
                    })
                    .map(|(rater, _)| rater),
            ),
        )
    };
    let (groups, small): (Vec<_>, Vec<_>) = attribute
        .levels()
        .into_iter()
        .map(of_level)
        .filter(|(_, group)| !group.is_empty())
        .partition(|(_, group)| group.len() >= MIN_GROUP);
    if groups.len() > MAX_LEVELS {
        fail!(
            "`{name}` makes {} groups, and the limit is {MAX_LEVELS}",
            groups.len()
        );
    }
    if !small.is_empty() {
        let sizes = Vec::from_iter(
            small
                .iter()
                .map(|(level, group)| format!("`{level}` has {}", group.len())),
        );
        untested.push(format!(
            "Too small to test, since a group needs {MIN_GROUP} listeners: {}.",
            crate::error::some_of(&sizes)
        ));
    }
    if groups.len() < 2 {
        let words = Vec::from_iter(
            attribute
                .levels()
                .into_iter()
                .filter(|level| level.parse::<f64>().is_err()),
        );
        untested.push(match 2 * words.len() < attribute.levels().len() && !words.is_empty() {
            true => format!("`{name}` gets no slope, since not all of it is numbers: {}. Leave a cell empty for what is unknown.", crate::error::some_of(&words)),
            false => format!("`{name}` leaves no two groups to compare."),
        });
    }
    let mut contrasts = Vec::new();
    for (place, (second, later)) in groups.iter().enumerate() {
        for (first, earlier) in &groups[..place] {
            let members = earlier
                .iter()
                .map(|&rater| (rater, 0.0))
                .chain(later.iter().map(|&rater| (rater, 1.0)));
            contrasts.push(Contrast {
                name: format!("{second} − {first}"),
                is_slope: false,
                members: members.collect(),
            });
        }
    }
    Ok((contrasts, untested))
}
