//! The music of one song, and what was measured of it.

use super::Scene;
use super::song::recording;
use crate::features::catalogue;
use crate::report::words::{clock, significant};
use crate::report::{Axis, Chart, Figure, Ink, Layer, Panel};
use crate::series::stats::{extent, quantile};

const MAX_FEATURES: usize = 4;

/// Without what lies further than three times the middle half from it (Tukey's far fence), such as a silent tail.
fn robust_range(values: &[f64]) -> Option<(f64, f64)> {
    let [lower, upper] = [0.25, 0.75].map(|share| quantile(&mut values.to_vec(), share));
    let reach = 3.0 * (upper - lower);
    extent(
        values
            .iter()
            .copied()
            .filter(|value| reach == 0.0 || (lower - reach..=upper + reach).contains(value)),
    )
}

fn chart(scene: &Scene, name: &str) -> Result<Chart, String> {
    let song = recording(scene.song()?)?;
    let place = scene.study.inputs.iter().position(|input| input == name);
    let column = place.map_or(&[][..], |input| &song.music.inputs[input]);
    if column.is_empty() {
        return Err(format!(
            "this song has no {name}, so it takes the training mean"
        ));
    }
    let transformed = scene
        .evaluation
        .and_then(|evaluation| evaluation.model.structure.input(name))
        .filter(|input| input.label() != name);
    let (label, values) = match transformed {
        Some(input) => (
            input.label(),
            input.transform.apply(column, scene.study.rate()),
        ),
        None => (
            Axis::new(
                name,
                catalogue::find(name).map_or("", |feature| feature.unit),
            )
            .label(),
            column.into(),
        ),
    };
    let now = scene
        .row()
        .and_then(|row| values.get(row.checked_sub(song.music.first_row)?));
    let reading = now
        .zip(scene.cursor)
        .map(|(value, time)| format!("{} at {}", significant(*value, 3), clock(time)));
    let line = Layer::line(
        "",
        Ink::Feature,
        scene.timed(song.music.first_row, values.iter().copied()),
    );
    Ok(Chart {
        details: Vec::from_iter(reading),
        y_range: robust_range(&values),
        ..Chart::new(label, [line])
    })
}

pub fn feature(scene: &Scene) -> Result<Figure, String> {
    let name = scene.input()?;
    Ok(scene.over_time(name, [chart(scene, name)?]))
}

/// The chosen input comes first, and then the model's others.
pub fn music(scene: &Scene) -> Result<Figure, String> {
    let files = &scene.song()?.files;
    let has_sound = files.audio.is_some() || files.midi.is_some();
    let room = scene
        .max_inputs
        .saturating_sub(has_sound.into())
        .clamp(1, MAX_FEATURES);
    let mut names = indexmap::IndexSet::<String>::from_iter(scene.input.map(str::to_owned));
    names.extend(
        scene
            .evaluation
            .iter()
            .flat_map(|evaluation| evaluation.model.structure.input_names()),
    );
    let wanted = names
        .iter()
        .take(if scene.study.is_unrated { 0 } else { room });
    let charts = Vec::from_iter(wanted.map(|name| chart(scene, name)));
    let notes = Vec::from_iter(
        charts
            .iter()
            .filter_map(|chart| chart.as_ref().err().cloned())
            .take(1),
    );
    let mut figure = scene
        .over_time("", charts.into_iter().flatten())
        .noted(notes);
    let (start, end) = scene.window.unwrap_or_else(|| scene.extent());
    if let Some(outline) = scene.outline.filter(|_| end > start) {
        figure
            .panels
            .insert(0, Panel::Music(outline.clone(), (start, end)));
    }
    if figure.panels.is_empty() && !has_sound {
        scene.check_inputs()?;
    }
    Ok(figure)
}
