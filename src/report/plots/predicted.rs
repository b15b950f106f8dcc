//! The general model's curves for a song that nobody has rated.

use super::Scene;
use super::song::recording;
use crate::measure::Prediction;
use crate::model::Fitted;
use crate::report::words::{fixed, level};
use crate::report::{Chart, Figure, Ink, Layer};
use crate::series::stats::Span;

/// A tenth of the scale, so that a steady song looks steady.
const MIN_HEIGHT: f64 = 0.2;

pub(super) fn of<'a>(scene: &Scene<'a>) -> Result<(&'a Prediction, &'a Fitted), String> {
    let song = scene.song()?;
    recording(song)?;
    let prediction = song
        .prediction
        .as_ref()
        .ok_or("this song has neither audio nor MIDI")?;
    let model = prediction
        .model
        .fitted()
        .ok()
        .flatten()
        .ok_or("the general model is damaged")?;
    Ok((prediction, model))
}

/// The row of the prediction that the cursor is in.
pub(super) fn cursor_row(scene: &Scene) -> Option<usize> {
    let (prediction, model) = of(scene).ok()?;
    ((scene.cursor? * model.rate + 1e-6) as usize).checked_sub(prediction.music.first_row)
}

pub(super) fn curves(scene: &Scene) -> Result<Figure, String> {
    let (Prediction { music, curves, .. }, model) = of(scene)?;
    let at_level = model.at_level(scene.study.level.unwrap_or(model.level));
    let bands = at_level
        .band(music, curves, false)
        .ok()
        .filter(|_| scene.show_bands);
    let times = || (0..music.rows).map(|row| music.time(row, model.rate));
    let chart = |(output, name): (usize, &String)| {
        let edges = bands.iter().flat_map(|bands| times().zip(&bands[output]));
        let now = cursor_row(scene).and_then(|row| curves[output].get(row));
        let layers = [
            Layer::band(
                format!("{} band", level(at_level.level)),
                Ink::Model,
                edges.map(|(time, band)| (time, band.low, band.high)),
            ),
            Layer::line(
                "predicted",
                Ink::Model,
                times().zip(curves[output].iter().copied()),
            ),
        ];
        let span = Span::of(&curves[output]);
        let span = span.join(Span::about(span.low.midpoint(span.high), MIN_HEIGHT / 2.0));
        Chart {
            y_range: bands.is_none().then_some((span.low, span.high)),
            details: Vec::from_iter(now.map(|&value| fixed(value, 2))),
            ..Chart::new(name, layers)
        }
    };
    Ok(scene.over_time(scene.song()?.name(), scene.outputs().map(chart)))
}
