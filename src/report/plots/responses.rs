//! Step and frequency responses.

use std::collections::BTreeSet;

use ordered_float::OrderedFloat;

use super::scene::{Scene, place_in};
use crate::effects::StepEstimate;
use crate::model::{Fitted, Source};
use crate::report::words::{self, seconds, significant};
use crate::report::{Axis, Chart, Figure, Ink, Layer};
use crate::series::stats::{THESIS_LEVEL, normal_width};
use crate::validate::{Evaluation, frequency_response};

/// Seconds of a model's response that are drawn.
const SECONDS: f64 = 20.0;

/// From A to D.
const GRADES: [&str; 4] = [
    "beyond doubt, with a sharp delay",
    "significant among all tests",
    "significant alone",
    "no significant effect",
];

fn stable_model<'a>(scene: &Scene<'a>) -> Result<&'a Fitted, String> {
    let evaluation = scene.evaluation()?;
    evaluation
        .training
        .as_ref()
        .map(|_| &evaluation.model)
        .map_err(ToString::to_string)
}

/// Of the input as the model takes it, within songs.
fn standard_deviation(scene: &Scene, name: &str) -> f64 {
    let of_evaluation = |evaluation: &Evaluation| {
        let source = Source {
            input: evaluation
                .folded
                .data
                .columns()
                .iter()
                .position(|column| column == name)?,
            transform: evaluation
                .model
                .structure
                .input(name)
                .map(|input| input.transform)
                .unwrap_or_default(),
        };
        Some(evaluation.folded.within_sd(source))
    };
    scene.evaluation.and_then(of_evaluation).unwrap_or(f64::NAN)
}

/// How many rows of a model's response are drawn.
fn rows_drawn(model: &Fitted, place: usize) -> usize {
    let delays = model.structure.inputs[place]
        .links
        .iter()
        .map(|link| link.nk);
    ((SECONDS * model.rate) as usize).clamp(16, 200) + delays.max().unwrap_or(0)
}

/// One chart per output on show.
fn charts(scene: &Scene, input: &str, with_input: bool) -> Vec<Chart> {
    let model = stable_model(scene)
        .ok()
        .and_then(|model| Some((model, place_in(model, input)?)));
    let modelled = model.map(|(model, place)| {
        let rows = rows_drawn(model, place);
        (
            model.step_response(place, rows),
            model.step_standard_error(place, rows),
        )
    });
    let (level, sd) = (
        scene.study.level.unwrap_or(THESIS_LEVEL),
        standard_deviation(scene, input),
    );
    let (width, level) = (normal_width(level), words::level(level));
    let line = |name: &str, ink, values: &[f64]| {
        Layer::line(
            name,
            ink,
            scene.timed(0, values.iter().map(|value| sd * value)),
        )
    };
    let band = |name: &str, ink, values: &[f64], errors: &[f64]| {
        let edges = |(time, (value, error)): (f64, (&f64, &f64))| {
            (
                time,
                sd * (value - width * error),
                sd * (value + width * error),
            )
        };
        Layer::band(
            name,
            ink,
            scene.timed(0, values.iter().zip(errors)).map(edges),
        )
    };
    let chart = |(output, name): (usize, &String)| {
        let data = scene
            .steps
            .iter()
            .find(|step| step.input == input && step.output == *name);
        let mut layers = Vec::from_iter(data.map(|step| {
            band(
                &format!("{level} band"),
                Ink::Data,
                &step.response,
                &step.sd,
            )
        }));
        if let Some((values, errors)) = &modelled
            && (scene.show_bands || data.is_none())
        {
            layers.push(band(
                &format!("model's {level}"),
                Ink::Model,
                &values[output],
                &errors[output],
            ));
        }
        layers.extend(data.map(|step| line("data", Ink::Data, &step.response)));
        layers.extend(
            modelled
                .iter()
                .map(|(values, _)| line("model", Ink::Model, &values[output])),
        );
        let found = |step: &StepEstimate| {
            let delay = step
                .delay
                .map(|rows| format!("delay {} s", seconds(rows as f64 / scene.study.rate())));
            Vec::from_iter(
                delay
                    .into_iter()
                    .chain(step.grade.map(|grade| format!("grade {grade}"))),
            )
        };
        let label = if with_input {
            format!("{input} → {name}")
        } else {
            name.clone()
        };
        let chart = Chart {
            details: data.map(found).unwrap_or_default(),
            y_label: "per SD".to_owned(),
            ..Chart::new(label, layers)
        };
        let (low, high) = chart.y_bounds();
        Chart {
            y_range: Some((low.min(0.0), high.max(0.0))),
            ..chart
        }
    };
    scene.outputs().map(chart).collect()
}

/// What the grades of these inputs mean.
fn key_to_grades(scene: &Scene, inputs: &[String]) -> String {
    let steps = scene
        .steps
        .iter()
        .filter(|step| inputs.contains(&step.input));
    let grades = BTreeSet::from_iter(steps.filter_map(|step| step.grade));
    Vec::from_iter(
        grades
            .into_iter()
            .map(|grade| format!("grade {grade}: {}", GRADES[grade as usize])),
    )
    .join("; ")
}

fn after_a_step() -> Axis {
    Axis::new("time after a rise of one SD", "s")
}

pub fn step(scene: &Scene) -> Result<Figure, String> {
    let input = scene.input()?;
    let in_model = stable_model(scene).and_then(|model| {
        place_in(model, input).ok_or(format!("switch {input} on to see its response"))
    });
    if !scene.steps.iter().any(|step| step.input == input) {
        in_model?;
    }
    Ok(Figure::new(
        format!("{input}, per SD"),
        after_a_step(),
        charts(scene, input, false),
    ))
}

/// The model's inputs, by how far it lets one standard deviation of each move the ratings.
fn ranked_inputs(scene: &Scene) -> Result<Vec<String>, String> {
    let model = &scene.evaluation()?.model;
    let strength = |name: &String| {
        let responses =
            place_in(model, name).map(|place| model.step_response(place, rows_drawn(model, place)));
        let ends = responses
            .iter()
            .flatten()
            .filter_map(|response| response.last());
        OrderedFloat(-standard_deviation(scene, name) * ends.map(|end| end.abs()).sum::<f64>())
    };
    let mut inputs = model.structure.input_names();
    inputs.retain(|name| scene.study.inputs.contains(name));
    inputs.sort_by_cached_key(strength);
    Ok(inputs)
}

pub fn grid(scene: &Scene) -> Result<Figure, String> {
    let (inputs, columns) = (ranked_inputs(scene)?, scene.study.outputs.len());
    if inputs.is_empty() {
        return Err("the model has no inputs".to_owned());
    }
    let count = scene.max_inputs.clamp(1, inputs.len());
    let first = scene.first_input.min(inputs.len() - count);
    let all = Scene {
        output: None,
        ..*scene
    };
    let mut charts = Vec::from_iter(
        inputs[first..first + count]
            .iter()
            .flat_map(|input| charts(&all, input, true)),
    );
    Chart::share_axes(&mut charts, columns);
    let title = match count < inputs.len() {
        true => format!(
            "per SD, strongest first: {} to {} of {}",
            first + 1,
            first + count,
            inputs.len()
        ),
        false => "per SD, strongest first".to_owned(),
    };
    Ok(Figure {
        columns,
        ..Figure::new(title, after_a_step(), charts)
    }
    .noted([key_to_grades(scene, &inputs[first..first + count])]))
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
        let chart = Chart::new(
            format!("{name}, gain in dB"),
            [Layer::line("", Ink::Model, gains)],
        );
        charts.push(Chart {
            y_label: "gain (dB)".to_owned(),
            ..chart
        });
    }
    Ok(Figure::new(input, Axis::new("frequency", "log₁₀ Hz"), charts).noted(notes))
}
