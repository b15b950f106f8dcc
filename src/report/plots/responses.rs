//! Step and frequency responses.

use super::scene::{Scene, place_in};
use crate::effects::StepEstimate;
use crate::model::Fitted;
use crate::report::words::{self, significant};
use crate::report::{Chart, Figure, Ink, Layer};
use crate::series::stats::{THESIS_LEVEL, normal_width};
use crate::validate::frequency_response;

/// Seconds of a model's response that are drawn.
const SECONDS: f64 = 30.0;

fn stable_model<'a>(scene: &Scene<'a>) -> Result<&'a Fitted, String> {
    let evaluation = scene.evaluation()?;
    evaluation
        .training
        .as_ref()
        .map(|_| &evaluation.model)
        .map_err(ToString::to_string)
}

/// One chart per output on show.
fn charts(scene: &Scene, input: &str, with_input: bool) -> Vec<Chart> {
    let estimated = |output: &str| {
        scene
            .steps
            .iter()
            .find(|step| step.input == input && step.output == output)
    };
    let model = stable_model(scene)
        .ok()
        .and_then(|model| Some((model, place_in(model, input)?)));
    let longest_delay = model.map_or(0, |(model, place)| {
        model.structure.inputs[place]
            .links
            .iter()
            .map(|link| link.nk)
            .max()
            .unwrap_or(0)
    });
    let rows = ((SECONDS * scene.study.rate()) as usize).clamp(16, 120) + longest_delay;
    let modelled = model.map(|(model, place)| {
        (
            model.step_response(place, rows),
            model.step_standard_error(place, rows),
        )
    });
    let level = scene.study.level.unwrap_or(THESIS_LEVEL);
    let (width, level) = (normal_width(level), words::level(level));
    let band = |name: &str, ink, values: &[f64], sds: &[f64]| {
        Layer::band(
            name,
            ink,
            scene
                .timed(0, values.iter().zip(sds))
                .map(|(time, (value, sd))| (time, value - width * sd, value + width * sd)),
        )
    };
    let chart = |(output, name): (usize, &String)| {
        let data = estimated(name);
        let mut layers = vec![Layer::line("", Ink::Faint, scene.timed(0, vec![0.0; rows]))];
        layers.extend(data.map(|step| band(&level, Ink::Data, &step.response, &step.sd)));
        layers.extend(
            modelled
                .iter()
                .filter(|(_, sds)| (scene.show_bands || data.is_none()) && !sds[output][0].is_nan())
                .map(|(values, sds)| {
                    band(
                        &format!("model's {level}"),
                        Ink::Model,
                        &values[output],
                        &sds[output],
                    )
                }),
        );
        layers.extend(
            data.map(|step| Layer::line("data", Ink::Data, scene.timed(0, step.response.clone()))),
        );
        layers.extend(modelled.iter().map(|(values, _)| {
            Layer::line("model", Ink::Model, scene.timed(0, values[output].clone()))
        }));
        let found = |step: &StepEstimate| {
            let delay = step.delay.map_or("no delay found".to_owned(), |delay| {
                format!("delay {delay}")
            });
            step.grade
                .map_or(Vec::new(), |grade| vec![format!("grade {grade}"), delay])
        };
        let pair = if with_input {
            format!("{input} → {name}")
        } else {
            name.clone()
        };
        Chart {
            details: data.map(found).unwrap_or_default(),
            ..Chart::new(pair, layers)
        }
    };
    scene.outputs().map(chart).collect()
}

pub fn step(scene: &Scene) -> Result<Figure, String> {
    let input = scene.input()?;
    let in_model = stable_model(scene).and_then(|model| {
        place_in(model, input).ok_or(format!("switch {input} on to see its response"))
    });
    if !scene.steps.iter().any(|step| step.input == input) {
        in_model?;
    }
    Ok(Figure::new(input, "s", charts(scene, input, false)))
}

pub fn grid(scene: &Scene) -> Result<Figure, String> {
    let inputs = scene.evaluation()?.model.structure.input_names();
    if inputs.is_empty() {
        return Err("the model has no inputs".to_owned());
    }
    let order = |name: &str| scene.study.inputs.iter().position(|input| input == name);
    let at_cursor = inputs
        .iter()
        .position(|input| order(input) >= scene.input.and_then(order))
        .unwrap_or(inputs.len() - 1);
    let first = at_cursor / scene.max_inputs.max(1) * scene.max_inputs.max(1);
    let shown = &inputs[first
        ..inputs
            .len()
            .min(first.saturating_add(scene.max_inputs.max(1)))];
    let all = Scene {
        output: None,
        ..*scene
    };
    let title = if shown.len() < inputs.len() {
        format!(
            "inputs {} to {} of {}",
            first + 1,
            first + shown.len(),
            inputs.len()
        )
    } else {
        "all pairs".to_owned()
    };
    Ok(Figure {
        columns: scene.study.outputs.len(),
        ..Figure::new(
            title,
            "s",
            shown.iter().flat_map(|input| charts(&all, input, true)),
        )
    })
}

pub fn frequency(scene: &Scene) -> Result<Figure, String> {
    let (input, model) = (scene.input()?, stable_model(scene)?);
    let response = frequency_response(
        model,
        place_in(model, input).ok_or(format!("switch {input} on to see its response"))?,
    );
    let mut notes = Vec::new();
    let mut charts = Vec::new();
    for (output, name) in scene.outputs() {
        let gains: Vec<(f64, f64)> = response
            .iter()
            .map(|(hertz, values)| (hertz.log10(), 20.0 * values[output].norm().log10()))
            .collect();
        let peak = gains
            .iter()
            .map(|gain| gain.1)
            .fold(f64::NEG_INFINITY, f64::max);
        let edge = gains.iter().rposition(|gain| gain.1 > peak - 3.0);
        notes.extend(edge.map(|edge| match edge + 1 == gains.len() {
            true => format!("{name} follows even the fastest changes"),
            false => format!(
                "{name} follows swings slower than {} s",
                significant(1.0 / response[edge].0, 2)
            ),
        }));
        charts.push(Chart::new(
            format!("{name}, gain in dB"),
            [Layer::line("", Ink::Model, gains)],
        ));
    }
    Ok(Figure::new(input, "log₁₀ Hz", charts).noted(notes.join("; ")))
}
