//! Plots along one song's time axis.

use std::sync::OnceLock;

use super::{Scene, predicted};
use crate::model::{Centre, Fitted};
use crate::ratings::Consensus;
use crate::report::words::{clock, level, significant};
use crate::report::{Axis, Chart, Figure, Ink, Layer};
use crate::series::stats::{THESIS_LEVEL, variance};
use crate::series::{Curves, Recording};
use crate::study::{Song, State};
use crate::validate::Evaluation;

impl Scene<'_> {
    /// Seconds of the song that have music, or ratings if it has no music.
    pub fn extent(&self) -> (f64, f64) {
        let (rate, song) = (self.study.rate(), self.song().ok());
        let music = song.and_then(Song::recording).map(|song| {
            (
                song.music.time(0, rate),
                song.music.time(song.music.rows - 1, rate),
            )
        });
        music.unwrap_or((
            0.0,
            song.map_or(0, |song| song.panel.rows().saturating_sub(1)) as f64 / rate,
        ))
    }

    pub(super) fn over_time(
        &self,
        title: impl Into<String>,
        charts: impl IntoIterator<Item = Chart>,
    ) -> Figure {
        let x_range = Some(self.window.unwrap_or_else(|| self.extent()));
        Figure {
            cursor: self.cursor,
            ..Figure::new(
                title,
                Axis::time(),
                charts.into_iter().map(|chart| Chart { x_range, ..chart }),
            )
        }
    }

    /// Values from `first_row` on, with their times.
    pub(super) fn timed<T>(
        &self,
        first_row: usize,
        values: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = (f64, T)> {
        let rate = self.study.rate();
        (first_row..).map(move |row| row as f64 / rate).zip(values)
    }

    /// The cursor's row, counted from the audio's start.
    pub(super) fn row(&self) -> Option<usize> {
        self.cursor
            .map(|time| (time * self.study.rate() + 1e-6) as usize)
    }
}

pub(super) fn recording(song: &Song) -> Result<&Recording, String> {
    match &song.state {
        State::Ready(recording) => Ok(recording),
        State::Waiting => Err("this song is still being measured".to_owned()),
        State::NoMusic => Err("this song has ratings but no music".to_owned()),
        State::Failed(error) => Err(error.to_string()),
    }
}

/// The model that simulates this song, and whether it was trained on it.
pub(super) fn model_of<'a>(
    scene: &Scene,
    evaluation: &'a Evaluation,
    song: &Recording,
) -> Result<(&'a Fitted, bool), String> {
    evaluation.training.as_ref().map_err(ToString::to_string)?;
    if evaluation.folded.data.inputs != scene.study.inputs {
        return Err("the model is being fitted".to_owned());
    }
    Ok(evaluation
        .folded
        .data
        .song_index(&song.name)
        .map_or((&evaluation.model, false), |index| {
            (evaluation.model_for(index), evaluation.held_out.is_err())
        }))
}

pub(super) fn simulation(
    scene: &Scene,
    evaluation: Option<&Evaluation>,
    song: &Song,
) -> Option<Curves> {
    let recording = song.recording()?;
    let (evaluation, (model, _)) = (evaluation?, model_of(scene, evaluation?, recording).ok()?);
    let blocks = evaluation
        .held_out
        .as_ref()
        .ok()
        .filter(|_| evaluation.is_blocked());
    let in_blocks = blocks
        .zip(evaluation.folded.data.song_index(song.name()))
        .map(|(blocks, song)| blocks.curves[song].clone());
    Some(in_blocks.unwrap_or_else(|| model.simulate(recording)))
}

/// Of the consensus of these ratings. That of a median is √(π/2) times a mean's, if they are normal.
fn standard_error(ratings: &[f64], rule: Consensus) -> f64 {
    let factor = if rule == Consensus::Median {
        std::f64::consts::FRAC_PI_2
    } else {
        1.0
    };
    (factor * variance(ratings) / ratings.len() as f64).sqrt()
}

pub fn fit(scene: &Scene) -> Result<Figure, String> {
    let song = scene.song()?;
    if let State::Failed(error) = &song.state {
        return Err(error.to_string());
    }
    if scene.study.is_unrated {
        return predicted::curves(scene);
    }
    let is_rated = !song.panel.raters.is_empty();
    let first_row = song.recording().map_or(0, |song| song.music.first_row);
    let (label, simulated) = match scene.provisional {
        Some(model) => (
            "provisional",
            song.recording().map(|song| model.simulate(song)),
        ),
        None => (
            if is_rated { "simulated" } else { "predicted" },
            simulation(scene, scene.evaluation, song),
        ),
    };
    let other = scene
        .other
        .and_then(|(name, evaluation)| Some((name, simulation(scene, Some(evaluation), song)?)));
    let band = || {
        let evaluation = scene.evaluation.filter(|_| scene.provisional.is_none())?;
        let recording = song.recording()?;
        let is_training_song = evaluation.folded.data.song_index(song.name()).is_some();
        Some(
            evaluation
                .model
                .band(&recording.music, simulated.as_ref()?, is_training_song),
        )
    };
    let (bands, no_band) = match (scene.show_bands || !is_rated).then(band).flatten() {
        Some(Ok(bands)) => (Some(bands), None),
        Some(Err(reason)) => (None, Some(format!("no band: {reason}"))),
        None => (None, None),
    };
    let chart = |(output, name): (usize, &String)| {
        let rated = song.panel.consensus(output, scene.study.consensus());
        let mut layers = Vec::new();
        if let Some(bands) = &bands {
            let edges = scene
                .timed(first_row, &bands[output])
                .map(|(time, band)| (time, band.low, band.high));
            layers.push(Layer::band(
                format!("{} band", level(scene.study.level.unwrap_or(THESIS_LEVEL))),
                Ink::Model,
                edges,
            ));
        }
        if song.panel.raters.len() > 1 {
            let errors = song.panel.per_row(output, |values| {
                standard_error(values, scene.study.consensus())
            });
            let edges = scene
                .timed(0, rated.iter().zip(errors))
                .map(|(time, (value, error))| (time, value - error, value + error));
            layers.push(Layer::band("± 1 SE", Ink::Data, edges));
        }
        layers.extend(other.iter().map(|(name, curves)| {
            Layer::line(
                *name,
                Ink::Other,
                scene.timed(first_row, curves[output].clone()),
            )
        }));
        let mut details = Vec::new();
        if let Some(row) = scene.row() {
            let at_cursor = [
                ("rated", rated.get(row)),
                (
                    "model",
                    simulated
                        .as_ref()
                        .and_then(|curves| curves[output].get(row.checked_sub(first_row)?)),
                ),
            ];
            details.extend(at_cursor.into_iter().filter_map(|(what, value)| {
                Some(format!(
                    "{what} {}",
                    significant(*value.filter(|value| value.is_finite())?, 3)
                ))
            }));
        }
        if let Some(time) = scene.cursor.filter(|_| !details.is_empty()) {
            details.push(format!("at {}", clock(time)));
        }
        layers.push(Layer::line("rated", Ink::Data, scene.timed(0, rated)));
        layers.extend(simulated.iter().map(|curves| {
            Layer::line(
                label,
                Ink::Model,
                scene.timed(first_row, curves[output].clone()),
            )
        }));
        Chart {
            favours_lines: bands.is_none(),
            details,
            ..Chart::new(name, layers)
        }
    };
    let all = Scene {
        output: None,
        ..*scene
    };
    let shown = if scene.study.outputs.len() > 3 {
        scene.outputs()
    } else {
        all.outputs()
    };
    let notes = [fit_note(scene, song).unwrap_or_else(|reason| reason)]
        .into_iter()
        .chain(no_band);
    Ok(scene.over_time(song.name(), shown.map(chart)).noted(notes))
}

fn fit_note(scene: &Scene, song: &Song) -> Result<String, String> {
    if scene.provisional.is_some() {
        return Ok("provisional: fitted to a few songs, not held out".to_owned());
    }
    let Some(evaluation) = scene.evaluation else {
        return Ok(String::new());
    };
    let recording = recording(song)?;
    let (model, was_trained_on_it) = model_of(scene, evaluation, recording)?;
    if was_trained_on_it {
        return Ok("not held out: this song trained the model".to_owned());
    }
    if evaluation.folded.data.song_index(song.name()).is_some() {
        let blocks = "held-out blocks of this piece, each placed at its rated mean";
        return Ok(if evaluation.is_blocked() { blocks } else { "" }.to_owned());
    }
    let unkept = OnceLock::new();
    let saved = scene.saved.unwrap_or(&unkept).get_or_init(|| {
        scene
            .study
            .saved_model(model, None, &evaluation.folded.data)
    });
    let names = scene.study.columns();
    let columns: Vec<&[f64]> = saved
        .inputs
        .iter()
        .filter_map(|input| names.iter().position(|name| *name == input.name))
        .map(|input| &recording.music.inputs[input][..])
        .collect();
    let about_zero = (model.structure.centre == Centre::Song && recording.rows_used() == 0)
        .then(|| "change about the song's unknown mean".to_owned());
    Ok(saved
        .doubts(&columns)
        .into_iter()
        .chain(about_zero)
        .collect::<Vec<_>>()
        .join("; "))
}
