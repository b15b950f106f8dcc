//! The effects of some of a study's inputs.

use std::sync::Arc;

use super::effect::{Effect, Finding};
use super::estimate::{Grid, estimate};
use super::held_out::add_gains;
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::limits;
use crate::model::{FoldedData, Input, Source};
use crate::series::stats::{USUAL_LEVEL, mean};
use crate::series::{Dataset, Music, Recording};

/// Rows × delays beyond which rows are averaged, though never to fewer than the second number in a second.
const MAX_WORK: f64 = 400_000.0;
const MIN_RATE: f64 = 2.0;
/// Rows are also averaged where many are interpolated from one rating to the next, since straight lines have no noise.
const MAX_ROWS_PER_SAMPLE: f64 = 2.0;

#[derive(Debug, Clone)]
pub struct Effects {
    /// Its inputs are those that were asked for, after their transforms, and its rows those that were used.
    pub data: Arc<Dataset>,
    /// The study's rows in each of those.
    pub rows_averaged: usize,
    pub grid: Grid,
    pub level: f64,
    /// Of each input within songs.
    pub sds: Vec<f64>,
    /// Output by output, each with its inputs and then its groups.
    pub all: Vec<Effect>,
    /// Whether `r2_gain` is of blocks within the pieces.
    pub is_blocked: bool,
}

/// The study with only these `inputs`, and with each `factor` rows averaged into one.
pub fn narrowed(data: &Dataset, inputs: &[Input], factor: usize) -> Result<Dataset> {
    let sources = Source::resolve(inputs, &data.inputs)?;
    let narrow = |song: &Arc<Recording>| {
        let averaged = |values: &[f64]| values.chunks(factor).map(mean).collect::<Vec<f64>>();
        let columns = sources
            .iter()
            .map(|source| averaged(&source.of(&song.music, data.rate)))
            .collect();
        let music = Music {
            first_row: song.music.first_row / factor,
            ..Music::new(song.music.rows.div_ceil(factor), columns)
        };
        let outputs = song
            .outputs
            .iter()
            .map(|ratings| averaged(ratings))
            .collect();
        Arc::new(Recording {
            group: song.group.clone(),
            blur: song.blur.averaged(factor),
            ..Recording::new(&song.name, music, outputs)
        })
    };
    let songs = data
        .songs
        .iter()
        .map(narrow)
        .filter(|song| song.rows_used() > 0)
        .collect();
    Ok(Dataset {
        rate: data.rate / factor as f64,
        inputs: inputs.iter().map(Input::label).collect(),
        priors: Vec::new(),
        ..data.with_songs(songs)
    })
}

impl Effects {
    /// Without what they add to the held-out score.
    pub fn new(data: &Dataset, inputs: &[Input], seed: u64, cancel: &Cancel) -> Result<Self> {
        if data.songs.is_empty() {
            fail!("effects need songs with both music and ratings");
        } else if inputs.is_empty() {
            fail!("effects need inputs");
        } else if inputs.len() > limits::EFFECT_INPUTS {
            fail!(
                "the effects of {} inputs cannot be told apart; the limit is {}",
                inputs.len(),
                limits::EFFECT_INPUTS
            );
        }
        let work = (data.rows_used() * (Grid::new(data).max_delay + 1)) as f64;
        let spacings = Vec::from_iter(data.songs.iter().map(|song| song.blur.spacing()));
        let for_speed = (work / MAX_WORK).sqrt().ceil().min(data.rate / MIN_RATE);
        let rows_averaged = for_speed
            .max(mean(&spacings) / MAX_ROWS_PER_SAMPLE)
            .max(1.0) as usize;
        let (level, data) = (
            data.level.unwrap_or(USUAL_LEVEL),
            narrowed(data, inputs, rows_averaged)?,
        );
        if data.songs.is_empty() {
            fail!("no song has an unbroken stretch of ratings");
        }
        let grid = Grid::new(&data);
        let (all, sds) = estimate(&data, rows_averaged, &grid, level, seed, cancel)?;
        Ok(Self {
            data: data.into(),
            rows_averaged,
            grid,
            level,
            sds,
            all,
            is_blocked: false,
        })
    }

    pub fn with_gains(mut self, cancel: &Cancel) -> Result<Self> {
        let folded = FoldedData::new(Dataset::clone(&self.data));
        self.is_blocked = folded.blocks().is_some();
        add_gains(
            &mut self.all,
            folded.validation(),
            &self.grid,
            self.level,
            cancel,
        )?;
        Ok(self)
    }

    pub fn is_significant(&self, p: f64) -> bool {
        p <= 1.0 - self.level
    }

    /// One output's effects, with the strongest evidence first.
    pub fn ranked(&self, output: usize) -> Vec<&Effect> {
        let mut effects: Vec<&Effect> = self
            .all
            .iter()
            .filter(|effect| effect.output == output)
            .collect();
        let rank = |effect: &Effect| {
            effect
                .finding
                .as_ref()
                .map_or((2.0, 0.0), |&Finding { p, strength, .. }| (p, -strength))
        };
        effects.sort_by(|a, b| {
            rank(a)
                .partial_cmp(&rank(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        effects
    }

    /// Its input, or its group's.
    pub fn name_of(&self, effect: &Effect) -> String {
        let name = |input: &usize| match effect.reversed.contains(input) {
            true => format!("{} reversed", self.data.inputs[*input]),
            false => self.data.inputs[*input].clone(),
        };
        Vec::from_iter(effect.inputs.iter().map(name)).join(" & ")
    }
}
