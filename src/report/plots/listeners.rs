//! Plots of the raters themselves.

use super::song::simulation;
use super::{Scene, predicted};
use crate::ratings::{Consensus, Rater};
use crate::report::words::count;
use crate::report::{Chart, Figure, Ink, Layer, Shape};
use crate::series::stats::{extent, mean};

pub fn raters(scene: &Scene) -> Result<Figure, String> {
    let song = scene.song()?;
    if song.files.panel.raters.is_empty() {
        return Err("nobody has rated this song".to_owned());
    }
    let chart = |(output, name): (usize, &String)| {
        let curve = |rater: &Rater| scene.timed(0, rater.curves[output].values.clone());
        let removed = |rater: &Rater| {
            let kept = song
                .panel
                .raters
                .iter()
                .find(|kept| kept.name == rater.name);
            let is_removed = |row: usize| {
                kept.is_none_or(|kept| kept.curves[output].at(row).is_nan())
                    && scene.study.selection.only_rater.is_none()
                    && row as f64
                        >= scene.study.workspace.manifest.ratings.skip * scene.study.rate()
            };
            curve(rater)
                .enumerate()
                .filter(|(row, _)| is_removed(*row))
                .map(|(_, point)| point)
                .collect::<Vec<_>>()
        };
        let all = &song.files.panel.raters;
        let mut layers: Vec<Layer> = all
            .iter()
            .map(|rater| Layer::line("", Ink::Faint, curve(rater)))
            .collect();
        layers.push(Layer::new(
            "removed",
            Ink::Alert,
            Shape::Dots,
            all.iter().flat_map(removed),
        ));
        layers.extend(
            all.iter()
                .filter(|rater| Some(rater.name.as_str()) == scene.rater)
                .map(|rater| Layer::line(&rater.name, Ink::Other, curve(rater))),
        );
        layers.extend(
            [
                (Consensus::Mean, Ink::Data),
                (Consensus::Median, Ink::Model),
            ]
            .map(|(rule, ink)| {
                Layer::line(
                    rule.name(),
                    ink,
                    scene.timed(0, song.panel.consensus(output, rule)),
                )
            }),
        );
        Chart::new(name, layers)
    };
    let removed = &song.removed;
    let note = format!(
        "cleaning removed {} and {}",
        count(removed.samples, "sample"),
        count(removed.curves.len(), "whole curve")
    );
    let figure = scene.over_time(
        format!(
            "{} · {}",
            song.name(),
            count(song.panel.raters.len(), "rater")
        ),
        scene.outputs().map(chart),
    );
    Ok(if removed.samples + removed.curves.len() > 0 {
        figure.noted(note)
    } else {
        figure
    })
}

pub fn plane(scene: &Scene) -> Result<Figure, String> {
    let (song, outputs) = (scene.song()?, &scene.study.outputs);
    let [across, up] = scene
        .study
        .plane_axes()
        .ok_or("a plane needs two outputs")?;
    let path = |x: Vec<f64>, y: Vec<f64>| {
        x.into_iter()
            .zip(y)
            .map(|(x, y)| (x, if x.is_finite() { y } else { f64::NAN }))
            .collect::<Vec<_>>()
    };
    let [x, y] = [across, up].map(|output| song.panel.consensus(output, scene.study.consensus()));
    let rated = path(x, y);
    let predicted = predicted::of(scene).ok();
    let simulated = predicted
        .map(|(prediction, _)| prediction.curves.clone())
        .or_else(|| simulation(scene, scene.evaluation, song))
        .map(|curves| path(curves[across].clone(), curves[up].clone()))
        .unwrap_or_default();
    let ratings = song
        .panel
        .raters
        .iter()
        .flat_map(|rater| [across, up].map(|output| &rater.curves[output].values))
        .flatten()
        .copied();
    let seen = || {
        extent(ratings.chain(simulated.iter().flat_map(|&(x, y)| [x, y]))).map(|(low, high)| {
            if low < 0.0 {
                (low.min(-high), high.max(-low))
            } else {
                (low, high)
            }
        })
    };
    let range = scene
        .study
        .workspace
        .manifest
        .ratings
        .scale
        .map(<(f64, f64)>::from)
        .or(predicted.map(|_| (-1.0, 1.0)))
        .or_else(seen);
    let now = match predicted {
        Some(_) => predicted::cursor_row(scene).and_then(|row| simulated.get(row)),
        None => scene.row().and_then(|row| rated.get(row)),
    }
    .copied();
    let (low, high) = range.ok_or("nobody has rated this song")?;
    let middle = low.midpoint(high);
    let predictions = scene.study.songs.iter().flat_map(|song| &song.prediction);
    let levels = predictions.map(|one| (mean(&one.curves[across]), mean(&one.curves[up])));
    let layers = [
        Layer::line(
            "",
            Ink::Faint,
            [
                (low, middle),
                (high, middle),
                (middle, f64::NAN),
                (middle, low),
                (middle, high),
            ],
        ),
        Layer::new("all songs", Ink::Data, Shape::Dots, levels),
        Layer::line("rated", Ink::Data, rated.clone()),
        Layer::line(
            if predicted.is_some() {
                "predicted"
            } else {
                "simulated"
            },
            Ink::Model,
            simulated,
        ),
        Layer::new("now", Ink::Alert, Shape::Dots, now),
    ];
    Ok(Figure::new(
        "",
        &outputs[across],
        [Chart {
            x_range: range,
            y_range: range,
            is_square: true,
            ..Chart::new(&outputs[up], layers)
        }],
    ))
}
