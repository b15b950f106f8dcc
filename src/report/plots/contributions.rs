//! What each input adds to a simulation at one moment.

use indexmap::IndexMap;

use super::song::{model_of, recording};
use super::{Scene, predicted};
use crate::features::catalogue;
use crate::model::{Fitted, Input};
use crate::report::words::{clock, significant};
use crate::report::{Figure, Panel};
use crate::series::Recording;

pub fn contributions(scene: &Scene) -> Result<Figure, String> {
    if scene.study.is_unrated {
        // Its hundred inputs overlap, so only their kinds can be told apart.
        let (prediction, model) = predicted::of(scene)?;
        let song = Recording::new("", prediction.music.clone(), Vec::new());
        return Ok(bars(scene, model, &song, |input| {
            catalogue::aspect_of(&input.name).to_owned()
        }));
    }
    let song = recording(scene.song()?)?;
    Ok(bars(
        scene,
        model_of(scene, scene.evaluation()?, song)?.0,
        song,
        Input::label,
    ))
}

/// Inputs that have one `label` share a bar.
fn bars(scene: &Scene, model: &Fitted, song: &Recording, label: fn(&Input) -> String) -> Figure {
    let row = ((scene.cursor.unwrap_or(0.0) * model.rate + 1e-6) as usize)
        .saturating_sub(song.music.first_row)
        .min(song.music.rows - 1);
    let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (place, input) in model.structure.inputs.iter().enumerate() {
        groups.entry(label(input)).or_default().push(place);
    }
    let (labels, groups): (Vec<String>, Vec<Vec<usize>>) = groups.into_iter().unzip();
    let ((base, parts), simulated) = (model.contributions(song, &groups), model.simulate(song));
    let panel = |(output, name): (usize, &String)| {
        let values = parts.iter().map(|part| part[output][row]);
        let (base, total) = (base[output][row], simulated[output][row]);
        let sum = base + values.clone().sum::<f64>();
        let mut bars: Vec<(String, f64)> = labels.iter().cloned().zip(values).collect();
        if (total - sum).abs() > 1e-9 * sum.abs() {
            bars.push(("(end of the scale)".to_owned(), total - sum));
        }
        bars.retain(|bar| bar.1 != 0.0);
        bars.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        Panel::Bars(
            format!(
                "{name} {} = base {} +",
                significant(total, 3),
                significant(base, 3)
            ),
            bars,
        )
    };
    let panels: Vec<Panel> = scene.outputs().map(panel).collect();
    Figure {
        columns: panels.len(),
        panels,
        ..Figure::empty(
            format!("at {}", clock(song.music.time(row, model.rate))),
            "",
        )
    }
}
