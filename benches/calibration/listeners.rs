//! How often the tests and intervals about listeners keep their word.

#[path = "../../tests/suite/support/crowd.rs"]
mod crowd;

use std::path::Path;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::Estimate;
use affectid::internals::error::Result;
use affectid::internals::listeners::{Audience, Comparison, Measure, Together};
use affectid::internals::study::Study;
use affectid::internals::workspace::Workspace;
use fastrand::Rng;
use rayon::prelude::*;

use self::crowd::{Crowd, Person, attribute, shifted};
use super::Rate;

const DRAWS: u64 = 200;
const MAX_FALSE: f64 = 0.07;

fn together(audience: Audience, seed: u64) -> Together {
    Together::new(audience, seed, &Cancel::default()).unwrap()
}

fn print_row<const N: usize>(
    label: &str,
    draw: impl Fn(u64) -> [Rate; N] + Sync + Send,
) -> [Rate; N] {
    let join = |a: [Rate; N], b: [Rate; N]| std::array::from_fn(|place| a[place].join(b[place]));
    let rates = (0..DRAWS)
        .into_par_iter()
        .map(draw)
        .reduce(|| [Rate::default(); N], join);
    println!(
        "{label:28}{}",
        String::from_iter(rates.map(|rate| format!("{:>12}", rate.cell(rate.answered))))
    );
    rates
}

/// Half of the listeners have a gain that is 0.3 greater, and a delay that is 1 s longer.
fn coverage(seed: u64, songs: usize, noise: f64) -> [Rate; 4] {
    let mut rng = Rng::with_seed(seed);
    let person = |number: usize| {
        let usual = Person::usual(&mut rng);
        Person {
            gain: usual.gain + 0.3 * (number % 2) as f64,
            delay: usual.delay + number % 2,
            ..usual
        }
    };
    let people = (0..30).map(person).collect();
    let crowd = Crowd::new(&mut rng, people, songs, noise, |_, _| true);
    let (responses, sd) = crowd.responses();
    let comparison = Comparison::new(
        &attribute(&crowd.audience, &[0.0, 1.0].repeat(15)),
        &together(crowd.audience.clone(), seed),
        &responses,
        seed,
    )
    .unwrap();
    let holds = |found: Option<Estimate>, truth: f64| {
        found.map(|found| (found.interval.low..=found.interval.high).contains(&truth))
    };
    let of_groups = |measure: Measure| {
        Some(
            comparison
                .differences
                .iter()
                .find(|difference| difference.measure == measure)?
                .estimate,
        )
    };
    [
        Rate::of(
            responses[0]
                .effects
                .iter()
                .zip(&crowd.people)
                .map(|(&own, person)| holds(own, sd * person.gain)),
        ),
        Rate::of(
            responses[0]
                .delays
                .iter()
                .zip(&crowd.people)
                .map(|(&own, person)| holds(own, person.delay as f64)),
        ),
        Rate::of([holds(of_groups(Measure::Effect(0)), 0.3 * sd)]),
        Rate::of([holds(of_groups(Measure::Delay(0)), 1.0)]),
    ]
}

/// On `songs` of the audience's, with a third of the listeners labelled at random.
fn false_findings(seed: u64, all: &Audience, songs: usize) -> [Rate; 5] {
    let (mut rng, mut chosen) = (Rng::with_seed(1000 + seed), all.songs.clone());
    rng.shuffle(&mut chosen);
    chosen.truncate(songs);
    chosen.sort_by(|a, b| a.0.cmp(&b.0));
    let audience = Audience::new(chosen, all.outputs(), None, all.rate, all.level);
    let mut labels =
        Vec::from_iter((0..audience.raters.len()).map(|rater| f64::from(rater % 3 == 0)));
    rng.shuffle(&mut labels);
    let (apart, labelled) = (
        together(shifted(&audience, &mut rng), seed),
        attribute(&audience, &labels),
    );
    let comparison = Comparison::new(&labelled, &together(audience, seed), &[], seed).unwrap();
    let activities = || apart.pieces.iter().map(|piece| piece.activity.as_ref());
    [
        Rate::of(
            comparison
                .differences
                .iter()
                .map(|difference| Some(difference.p <= 0.05)),
        ),
        Rate::of(apart.pieces.iter().map(|piece| {
            Some(
                comparison
                    .partings
                    .iter()
                    .any(|parting| (parting.song, parting.output) == (piece.song, piece.output)),
            )
        })),
        Rate::of(activities().map(|activity| Some(!activity?.moments.is_empty()))),
        Rate::of(activities().map(|activity| Some(activity?.p <= 0.05))),
        Rate::of([Some(!apart.clusters.members.is_empty())]),
    ]
}

/// Returns whether the false findings are few enough.
pub fn check(workspaces: &[impl AsRef<Path>]) -> Result<bool> {
    println!(
        "\n30 simulated listeners: 95% intervals that hold the truth\n{:28}{:>12}{:>12}{:>12}{:>12}",
        "", "effect", "delay", "groups'", "groups'"
    );
    for (songs, noise) in [(1, 0.5), (1, 1.5), (6, 0.5), (6, 3.0)] {
        print_row(&format!("{songs} songs, noise {noise}"), |seed| {
            coverage(seed, songs, noise)
        });
    }
    let mut holds = true;
    for path in workspaces {
        let audience = Study::open(Workspace::open(path.as_ref())?)?.audience()?;
        println!(
            "\n{}: shuffled labels, and shifted curves, at 5%",
            path.as_ref().display()
        );
        println!(
            "{:28}{:>12}{:>12}{:>12}{:>12}{:>12}",
            "", "means", "curves", "moments", "coordinated", "clusters"
        );
        for songs in [1, 6] {
            let rates = print_row(&format!("{songs} songs"), |seed| {
                false_findings(seed, &audience, songs)
            });
            holds &= rates
                .iter()
                .all(|rate| rate.hits as f64 <= MAX_FALSE * rate.answered as f64);
        }
    }
    Ok(holds)
}
