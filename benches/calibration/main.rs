//! How often marks, grades, bands and intervals keep their word, from one song up.
//!
//! `cargo bench --bench calibration -- DATA/vgmidi` draws small studies from synthetic noise and from that workspace.
//! It fails if any family marks more than 5% of its input terms on unrelated ratings, or if the effects miss their
//! rates. With `--effects` it checks only those. With `--listeners` it checks the tests about listeners instead, on the
//! ratings of any workspaces.

mod effects;
mod listeners;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use affectid::internals::cancel::Cancel;
use affectid::internals::error::Result;
use affectid::internals::model::{Centre, Family, FoldedData, Structure};
use affectid::internals::series::stats::{THESIS_LEVEL, gaussian, normal_width};
use affectid::internals::series::{Dataset, Music, Recording};
use affectid::internals::store::{Cache, folders};
use affectid::internals::study::Study;
use affectid::internals::validate::{self, Evaluation, ScoreSums};
use affectid::internals::workspace::{ModelSpec, Workspace};
use fastrand::Rng;
use rayon::prelude::*;

const INPUTS: [&str; 4] = ["loudness", "speed", "modality", "pitch"];
const SIZES: [usize; 5] = [1, 2, 4, 8, 40];
const MAX_FALSE_MARKS: f64 = 0.05;

/// Cases that came out one way, of those that were answered, of all.
#[derive(Debug, Clone, Copy, Default)]
struct Rate {
    hits: usize,
    answered: usize,
    cases: usize,
}

impl Rate {
    fn of(outcomes: impl IntoIterator<Item = Option<bool>>) -> Self {
        let one = |outcome: Option<bool>| Self {
            hits: usize::from(outcome == Some(true)),
            answered: usize::from(outcome.is_some()),
            cases: 1,
        };
        outcomes
            .into_iter()
            .map(one)
            .fold(Self::default(), Self::join)
    }

    fn join(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            answered: self.answered + other.answered,
            cases: self.cases + other.cases,
        }
    }

    /// The share of `base`, and in brackets the share that was withheld.
    fn cell(self, base: usize) -> String {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        match (
            self.answered,
            percent(self.cases - self.answered, self.cases),
        ) {
            (0, _) => "withheld".to_owned(),
            (_, ..0.5) => format!("{:.1}", percent(self.hits, base)),
            (_, withheld) => format!("{:.1} ({withheld:.0})", percent(self.hits, base)),
        }
    }
}

/// A slow signal about a level of its own.
fn wander(rng: &mut Rng, rows: usize, pole: f64) -> Vec<f64> {
    let (level, mut state) = (gaussian(rng), gaussian(rng));
    let next = |_| {
        state = pole * state + (1.0 - pole * pole).sqrt() * gaussian(rng);
        level + state
    };
    (0..rows).map(next).collect()
}

fn synthetic_noise() -> Dataset {
    let mut rng = Rng::with_seed(1);
    let song = |index: usize| {
        let rows = rng.usize(60..140);
        let inputs = [0.5, 0.8, 0.9, 0.95]
            .map(|pole| wander(&mut rng, rows, pole))
            .to_vec();
        let outputs = [0.9, 0.97]
            .map(|pole| wander(&mut rng, rows, pole))
            .to_vec();
        Arc::new(Recording::new(
            index.to_string(),
            Music::new(rows, inputs),
            outputs,
        ))
    };
    let (inputs, outputs) = (
        INPUTS.map(str::to_owned).to_vec(),
        vec!["x".to_owned(), "y".to_owned()],
    );
    Dataset {
        priors: Vec::new(),
        level: None,
        rate: 1.0,
        inputs,
        outputs,
        scale: None,
        songs: (0..1000).map(song).collect(),
    }
}

fn open(path: &Path, inputs: &[&str]) -> Result<Dataset> {
    let mut study = Study::open(Workspace::open(path)?)?;
    study.want(&[(
        String::new(),
        ModelSpec::of_inputs(&Vec::from_iter(
            inputs.iter().map(|&input| input.to_owned()),
        )),
    )])?;
    study.load(&Cache::at(folders::cache()?), || ())?;
    study.dataset()
}

/// The ratings of one song on the music of another.
fn mismatch(music: &Recording, rated: &Recording) -> Arc<Recording> {
    let cut = |ratings: &Vec<f64>| {
        (0..music.music.rows)
            .map(|row| ratings.get(row).copied().unwrap_or(f64::NAN))
            .collect()
    };
    let song = Recording::new(
        &music.name,
        Music::new(music.music.rows, music.music.inputs.clone()),
        rated.outputs.iter().map(cut).collect(),
    );
    Arc::new(Recording {
        raters: rated.raters,
        ranges_rated: rated.ranges_rated.clone(),
        ..song
    })
}

/// One random study, with songs that it has not seen. Every second one is centred by song.
struct Draw {
    folded: Arc<FoldedData>,
    unseen: Vec<Arc<Recording>>,
    centre: Centre,
}

impl Draw {
    fn new(data: &Dataset, songs: usize, seed: u64, is_mismatched: bool) -> Self {
        let mut order = data.songs.clone();
        Rng::with_seed(seed).shuffle(&mut order);
        let (drawn, others) = order.split_at(songs);
        let mismatched = || {
            drawn
                .iter()
                .zip(others)
                .map(|(music, rated)| mismatch(music, rated))
                .collect()
        };
        let study = data.with_songs(if is_mismatched {
            mismatched()
        } else {
            drawn.to_vec()
        });
        Self {
            folded: FoldedData::new(study),
            unseen: others.iter().take(400).cloned().collect(),
            centre: if seed.is_multiple_of(2) {
                Centre::Global
            } else {
                Centre::Song
            },
        }
    }

    fn structure(&self, family: Family) -> Structure {
        Structure {
            centre: self.centre,
            ..Structure::new(
                family,
                &INPUTS.map(str::to_owned),
                self.folded.data.outputs.len(),
            )
        }
    }

    fn evaluate(&self, family: Family) -> Option<Evaluation> {
        validate::evaluate(&self.folded, &self.structure(family), &Cancel::default()).ok()
    }

    fn marks(&self, family: Family) -> Rate {
        let Some(Evaluation { model, .. }) = self.evaluate(family) else {
            return Rate::default();
        };
        let terms = model
            .terms(&self.folded.data.outputs)
            .into_iter()
            .zip(model.marks());
        Rate::of(
            terms
                .filter(|(term, _)| term.input.is_some())
                .map(|(_, mark)| mark),
        )
    }

    /// Whether the model's step responses leave out 0 after ten rows.
    fn step_bands(&self, family: Family) -> Rate {
        let Some(Evaluation { model, .. }) = self.evaluate(family) else {
            return Rate::default();
        };
        let pairs = (0..INPUTS.len()).flat_map(|input| {
            model
                .step_response(input, 10)
                .into_iter()
                .zip(model.step_standard_error(input, 10))
        });
        Rate::of(pairs.map(|(response, sd)| {
            sd[9]
                .is_finite()
                .then(|| response[9].abs() > normal_width(THESIS_LEVEL) * sd[9])
        }))
    }

    fn bands(&self, family: Family) -> Rate {
        let Some(Evaluation { model, .. }) = self.evaluate(family) else {
            return Rate::default();
        };
        let of_song = |song: &Arc<Recording>| {
            let bands = model.band(&song.music, &model.simulate(song), false).ok();
            let rows = song
                .used()
                .flat_map(|row| (0..song.outputs.len()).map(move |output| (output, row)));
            Rate::of(rows.map(|(output, row)| {
                let band = bands.as_ref()?[output][row];
                Some((band.low..=band.high).contains(&song.outputs[output][row]))
            }))
        };
        self.unseen
            .iter()
            .take(40)
            .map(of_song)
            .fold(Rate::default(), Rate::join)
    }

    /// Whether the interval of R² holds what the model scores on the unseen songs. That score is itself an estimate,
    /// so its distance is shrunk by as much as its own error adds.
    fn intervals(&self, family: Family) -> Rate {
        let Some(Evaluation {
            model,
            held_out: Ok(held_out),
            ..
        }) = self.evaluate(family)
        else {
            return Rate::of([None]);
        };
        let simulations: Vec<_> = self
            .unseen
            .iter()
            .map(|song| model.simulate(song))
            .collect();
        let truth = ScoreSums::new(self.unseen.clone(), &simulations, self.centre);
        Rate::of((0..truth.outputs()).map(|output| {
            // An interval over blocks says nothing of other songs.
            let interval = held_out
                .sums
                .interval(output)
                .ok()
                .filter(|_| !held_out.sums.is_of_blocks())?;
            let (estimate, unseen) = (1.0 - held_out.sums.r2(output)?, 1.0 - truth.r2(output)?);
            let shrinkage = (1.0 + self.folded.data.songs.len() as f64 / self.unseen.len() as f64)
                .sqrt()
                .recip();
            Some(
                (interval.low..=interval.high)
                    .contains(&(1.0 - estimate * (unseen / estimate).powf(shrinkage))),
            )
        }))
    }
}

struct Table<'a> {
    data: &'a Dataset,
    is_mismatched: bool,
    /// Whether a withheld case counts as a miss, which is right for marks: a user sees no mark.
    counts_withheld: bool,
    /// Of each size up to 8 songs; a fifth as many of 40.
    draws: u64,
}

impl Table<'_> {
    fn heading(&self, title: &str) {
        println!(
            "\n{title}\n{:12}{}",
            "songs",
            SIZES.map(|songs| format!("{songs:>12}")).concat()
        );
    }

    /// Prints a row, and returns its greatest rate.
    fn row(&self, label: &str, measure: impl Fn(&Draw) -> Rate + Sync) -> f64 {
        let rates = SIZES.map(|songs| {
            let draws = (0..if songs < 20 {
                self.draws
            } else {
                self.draws / 5
            })
                .into_par_iter();
            let rates =
                draws.map(|seed| measure(&Draw::new(self.data, songs, seed, self.is_mismatched)));
            rates.reduce(Rate::default, Rate::join)
        });
        let base = |rate: Rate| {
            if self.counts_withheld {
                rate.cases
            } else {
                rate.answered
            }
        };
        println!(
            "{label:12}{}",
            rates
                .map(|rate| format!("{:>12}", rate.cell(base(rate))))
                .concat()
        );
        rates
            .into_iter()
            .map(|rate| rate.hits as f64 / base(rate) as f64)
            .fold(0.0, f64::max)
    }

    fn by_family(&self, title: &str, measure: fn(&Draw, Family) -> Rate) -> f64 {
        self.heading(title);
        let families = Family::ALL.into_iter();
        families
            .map(|family| self.row(family.name(), |draw| measure(draw, family)))
            .fold(0.0, f64::max)
    }
}

fn main() -> Result<ExitCode> {
    let mut sources = vec![("synthetic noise".to_owned(), synthetic_noise())];
    let (flags, paths): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with("--"));
    if flags.iter().any(|flag| flag == "--listeners") {
        return Ok(ExitCode::from(u8::from(!listeners::check(&paths)?)));
    }
    for path in &paths {
        sources.push((path.clone(), open(path.as_ref(), &INPUTS)?));
    }
    println!("Percentages, with the percentage withheld in brackets.");
    let effects_hold = effects::check(&sources, &paths)?;
    if flags.iter().any(|flag| flag == "--effects") {
        return Ok(ExitCode::from(u8::from(!effects_hold)));
    }
    let mut worst: f64 = 0.0;
    for (index, (name, data)) in sources.iter().enumerate() {
        let wrong = Table {
            data,
            is_mismatched: true,
            draws: 200,
            counts_withheld: true,
        };
        worst = worst.max(wrong.by_family(
            &format!("{name}, wrong music: input terms marked at 2%"),
            Draw::marks,
        ));
        wrong.by_family(
            &format!("{name}, wrong music: model's step bands that leave out 0, at 2%"),
            Draw::step_bands,
        );
        let right = Table {
            data,
            is_mismatched: false,
            draws: 200,
            counts_withheld: false,
        };
        right.by_family(
            &format!("{name}: unseen ratings inside the 98% band"),
            Draw::bands,
        );
        right.by_family(
            &format!("{name}: 95% intervals that hold the R² on unseen songs"),
            Draw::intervals,
        );
        if index > 0 {
            let power = Table {
                counts_withheld: true,
                ..right
            };
            power.by_family(
                &format!("{name}, right music: input terms marked"),
                Draw::marks,
            );
        }
    }
    Ok(if worst <= MAX_FALSE_MARKS && effects_hold {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
