//! Plots of the raters themselves.

use super::song::simulation;
use super::{Scene, predicted};
use crate::ratings::{Consensus, Rater};
use crate::report::words::count;
use crate::report::{Axis, Chart, Figure, Ink, Layer, Shape};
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
        if let [_] = &all[..] {
            let rated = song.panel.consensus(output, scene.study.consensus());
            let gone = Layer::new("removed", Ink::Alert, Shape::Dots, removed(&all[0]));
            return Chart::new(
                name,
                [Layer::line("rated", Ink::Data, scene.timed(0, rated)), gone],
            );
        }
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
        layers.extend([Consensus::Mean, Consensus::Median].map(|rule| {
            let ink = if rule == scene.study.consensus() {
                Ink::Data
            } else {
                Ink::Third
            };
            Layer::line(
                rule.name(),
                ink,
                scene.timed(0, song.panel.consensus(output, rule)),
            )
        }));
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
        figure.noted([note])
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
    let now = match predicted {
        Some(_) => predicted::cursor_row(scene).and_then(|row| simulated.get(row)),
        None => scene.row().and_then(|row| rated.get(row)),
    }
    .copied();
    let predictions = scene.study.songs.iter().flat_map(|song| &song.prediction);
    let levels =
        Vec::from_iter(predictions.map(|one| (mean(&one.curves[across]), mean(&one.curves[up]))));
    // Both axes have one scale, and fit the paths.
    let points = || {
        rated
            .iter()
            .chain(&simulated)
            .chain(&levels)
            .filter(|point| point.1.is_finite())
    };
    let (x, y) = extent(points().map(|point| point.0))
        .zip(extent(points().map(|point| point.1)))
        .ok_or("nobody has rated this song")?;
    let half = 0.55 * (x.1 - x.0).max(y.1 - y.0);
    let [x_range, y_range] =
        [x, y].map(|(low, high)| (low.midpoint(high) - half, low.midpoint(high) + half));
    let middle = scene
        .study
        .workspace
        .manifest
        .ratings
        .scale
        .map_or(0.0, |[low, high]| low.midpoint(high));
    let layers = [
        Layer::line(
            "",
            Ink::Faint,
            [
                (x_range.0, middle),
                (x_range.1, middle),
                (middle, f64::NAN),
                (middle, y_range.0),
                (middle, y_range.1),
            ],
        ),
        Layer::new("all songs", Ink::Faint, Shape::Dots, levels),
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
        Axis::new(&outputs[across], ""),
        [Chart {
            x_range: Some(x_range),
            y_range: Some(y_range),
            is_square: true,
            ..Chart::new(&outputs[up], layers)
        }],
    ))
}
