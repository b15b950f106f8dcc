//! Simulated listeners whose gains and delays are known. The calibration benchmark uses them too.

use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::effects::Effects;
use affectid::internals::listeners::{Attribute, Audience, Response, responses};
use affectid::internals::model::{Family, Structure};
use affectid::internals::ratings::{Consensus, Panel, Rater};
use affectid::internals::series::filter::{pole, smooth};
use affectid::internals::series::grid::Curve;
use affectid::internals::series::stats::gaussian;
use affectid::internals::series::{Dataset, Music, Recording};
use fastrand::Rng;

const ROWS: usize = 120;

/// How a listener's rating follows `loud`, whose standard deviation is 1. Nobody follows `idle`.
#[derive(Debug, Clone, Copy)]
pub struct Person {
    pub gain: f64,
    pub delay: usize,
    pub offset: f64,
}

impl Person {
    /// One of a single population.
    pub fn usual(rng: &mut Rng) -> Self {
        Self {
            gain: 1.0 + 0.3 * gaussian(rng),
            delay: rng.usize(1..4),
            offset: 0.5 * gaussian(rng),
        }
    }
}

pub struct Crowd {
    pub people: Vec<Person>,
    pub audience: Audience,
    /// The music, with the mean ratings.
    pub data: Dataset,
}

fn wander(rng: &mut Rng, pole: f64, sd: f64) -> Vec<f64> {
    let mut state = gaussian(rng);
    let next = |_| {
        state = pole * state + (1.0 - pole * pole).sqrt() * gaussian(rng);
        sd * state
    };
    (0..ROWS).map(next).collect()
}

impl Crowd {
    /// `hears` says whether a listener rated a song. All share half as much noise as each has alone.
    pub fn new(
        rng: &mut Rng,
        people: Vec<Person>,
        songs: usize,
        noise: f64,
        hears: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let (mut panels, mut recordings) = (Vec::new(), Vec::new());
        for song in 0..songs {
            let (inputs, shared) = (
                vec![wander(rng, 0.6, 1.0), wander(rng, 0.6, 1.0)],
                wander(rng, 0.9, 0.5 * noise),
            );
            let mut heard = inputs[0].clone();
            smooth(&mut heard, pole(2.0, 1.0));
            let mut panel = Panel::default();
            for (number, person) in people
                .iter()
                .enumerate()
                .filter(|(number, _)| hears(*number, song))
            {
                let own = wander(rng, 0.9, noise);
                let rating = |row: usize| {
                    person.offset
                        + person.gain * row.checked_sub(person.delay).map_or(0.0, |row| heard[row])
                        + shared[row]
                        + own[row]
                };
                panel.raters.push(Rater {
                    name: format!("p{number:03}"),
                    curves: vec![Curve::measured((0..ROWS).map(rating).collect())],
                    heard_first: false,
                });
            }
            let name = format!("song{song:02}");
            recordings.push(Arc::new(Recording::new(
                &name,
                Music::new(ROWS, inputs),
                vec![panel.consensus(0, Consensus::Mean)],
            )));
            panels.push((name, Arc::new(panel)));
        }
        let (inputs, outputs) = (
            vec!["loud".to_owned(), "idle".to_owned()],
            vec!["arousal".to_owned()],
        );
        let data = Dataset {
            rate: 1.0,
            inputs,
            outputs,
            priors: Vec::new(),
            scale: None,
            level: None,
            songs: recordings,
        };
        Self {
            people,
            audience: Audience::new(panels, 1, None, 1.0, 0.95),
            data,
        }
    }

    /// Those to `loud` and to `idle`, and the standard deviation of `loud` in these songs.
    pub fn responses(&self) -> (Vec<Response>, f64) {
        let (inputs, cancel) = (
            Structure::new(Family::Arx, &self.data.inputs, 1).inputs,
            Cancel::default(),
        );
        let effects = Effects::new(&self.data, &inputs, 0, &cancel).unwrap();
        (
            responses(&self.audience, &self.data, &inputs, &effects, &cancel).unwrap(),
            effects.sds[0],
        )
    }
}

/// With the values in the order of the listeners.
pub fn attribute(audience: &Audience, values: &[f64]) -> Attribute {
    let named = || audience.raters.iter().cloned().zip(values.iter().copied());
    Attribute {
        name: "group".to_owned(),
        texts: named()
            .map(|(rater, value)| (rater, value.to_string()))
            .collect(),
        numbers: named().collect(),
    }
}

/// With every curve moved round in time at random, so that nobody moves with anybody.
pub fn shifted(audience: &Audience, rng: &mut Rng) -> Audience {
    let mut shifted = audience.clone();
    for rater in shifted
        .songs
        .iter_mut()
        .flat_map(|(_, panel)| &mut Arc::make_mut(panel).raters)
    {
        for values in rater
            .curves
            .iter_mut()
            .map(|curve| &mut curve.values)
            .filter(|values| !values.is_empty())
        {
            let rows = rng.usize(..values.len());
            values.rotate_left(rows);
        }
    }
    shifted
}
