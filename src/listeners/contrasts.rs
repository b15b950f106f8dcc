//! Differences between groups of listeners, or slopes on a number, tested by permuting the attribute over listeners.

use rayon::prelude::*;

use super::attributes::Attribute;
use super::audience::Audience;
use super::parting::{Parting, partings};
use super::responses::Response;
use super::together::Together;
use crate::effects::Estimate;
use crate::error::{Result, fail};
use crate::series::resampling::{DRAWS, Test, adjusted};
use crate::series::stats::{Paired, Span};

/// Two groups of four are the smallest whose permutations can reach p ≤ 0.05.
pub(super) const MIN_GROUP: usize = 4;
const MAX_LEVELS: usize = 8;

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
    (sums.count >= (2 * MIN_GROUP) as f64 && sums.yy > 0.0 && error.is_finite())
        .then_some((slope, error))
}

impl Comparison {
    pub fn new(
        attribute: &Attribute,
        together: &Together,
        responses: &[Response],
        seed: u64,
    ) -> Result<Self> {
        let mut measures = Vec::new();
        for response in responses {
            measures.push((
                Measure::Effect(response.input),
                response.output,
                &response.unshrunk_effects,
            ));
            measures.extend(response.delay_sd.map(|_| {
                (
                    Measure::Delay(response.input),
                    response.output,
                    &response.unshrunk_delays,
                )
            }));
        }
        measures.extend(
            together
                .habits
                .iter()
                .enumerate()
                .map(|(output, habits)| (Measure::Mean, output, &habits.offsets)),
        );
        let (audience, mut rng) = (&together.audience, fastrand::Rng::with_seed(seed));
        let (contrasts, untested) = contrasts(attribute, audience)?;
        let mut tested = Vec::new();
        for (place, contrast) in contrasts.iter().enumerate() {
            let x = Vec::from_iter(contrast.members.iter().map(|member| member.1));
            let mut shuffled = vec![x.clone(); DRAWS];
            shuffled.iter_mut().for_each(|x| rng.shuffle(x));
            let test = |&(measure, output, values): &(Measure, usize, &Vec<f64>)| {
                let y = Vec::from_iter(contrast.members.iter().map(|member| values[member.0]));
                let strength = |x: &Vec<f64>| {
                    slope(x, &y).map_or(f64::INFINITY, |(value, error)| (value / error).abs())
                };
                let (value, error) = slope(&x, &y)?;
                // A permutation that only swaps the groups must count as a tie, whatever the rounding.
                let test = Test {
                    observed: strength(&x) * (1.0 - 1e-9),
                    drawn: shuffled.iter().map(strength).collect(),
                };
                let estimate = Estimate {
                    value,
                    interval: Span::about(value, test.critical(audience.level) * error),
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
        untested.push(format!("`{name}` leaves no two groups to compare."));
    }
    let mut contrasts = Vec::new();
    for (place, (second, later)) in groups.iter().enumerate() {
        for (first, earlier) in &groups[..place] {
            let has = |panel: &crate::ratings::Panel, group: &[usize]| {
                panel
                    .raters
                    .iter()
                    .filter_map(|rater| audience.rater(&rater.name))
                    .any(|rater| group.binary_search(&rater).is_ok())
            };
            if audience
                .songs
                .iter()
                .any(|(_, panel)| has(panel, earlier) && has(panel, later))
            {
                let members = earlier
                    .iter()
                    .map(|&rater| (rater, 0.0))
                    .chain(later.iter().map(|&rater| (rater, 1.0)));
                contrasts.push(Contrast {
                    name: format!("{second} − {first}"),
                    is_slope: false,
                    members: members.collect(),
                });
            } else {
                untested.push(format!("`{first}` and `{second}` share no song, so their difference cannot be told from that of the songs."));
            }
        }
    }
    Ok((contrasts, untested))
}
