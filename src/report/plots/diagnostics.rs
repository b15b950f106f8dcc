//! Plots that show what is wrong with a model.

use std::f64::consts::TAU;

use super::Scene;
use crate::report::words::{level, p_value};
use crate::report::{Axis, Chart, Figure, Ink, Layer, Shape, advice};
use crate::validate::Correlogram;

fn correlogram(label: String, found: &Correlogram, rate: f64) -> Chart {
    let points = |is_outside: bool| {
        let own = found
            .lags
            .iter()
            .zip(&found.values)
            .filter(move |(_, value)| (value.abs() > found.band) == is_outside);
        own.map(|(&lag, &value)| (lag as f64 / rate, value))
    };
    let ends = found.lags.first().into_iter().chain(found.lags.last());
    let band = Layer::band(
        format!("{} band", level(found.level)),
        Ink::Faint,
        ends.map(|&lag| (lag as f64 / rate, -found.band, found.band)),
    );
    let [inside, outside] = [(Ink::Faint, false), (Ink::Alert, true)]
        .map(|(ink, is_outside)| Layer::new("", ink, Shape::Bars, points(is_outside)));
    let chart = Chart::new(label, [band, inside, outside]);
    let (first, last) = chart.x_bounds();
    Chart {
        y_label: "correlation".to_owned(),
        x_range: Some((first - 0.5 / rate, last + 0.5 / rate)),
        ..chart
    }
}

pub fn autocorrelation(scene: &Scene) -> Result<Figure, String> {
    let evaluation = scene.evaluation()?;
    let name = scene
        .song()
        .ok()
        .filter(|_| scene.residuals_of_song)
        .map(|song| song.name());
    let song = name
        .map(|name| {
            evaluation
                .folded
                .data
                .song_index(name)
                .ok_or("this song has no residuals")
        })
        .transpose()?;
    let mut notes = Vec::new();
    let mut charts = Vec::new();
    for (output, name) in scene.outputs() {
        let of_song = song.map(|song| evaluation.residuals.autocorrelation_of(output, Some(song)));
        let acf = of_song
            .as_ref()
            .unwrap_or_else(|| evaluation.residuals.autocorrelation(output));
        let details = vec![
            format!("{} of {} outside", acf.outside(), acf.lags.len()),
            format!("Ljung-Box p {}", p_value(acf.ljung_box.map(|test| test.1))),
        ];
        charts.push(Chart {
            details,
            ..correlogram(name.clone(), acf, scene.study.rate())
        });
        notes.push(format!(
            "{name}: {}",
            advice::on_autocorrelation(acf, evaluation.model.structure.family())
        ));
    }
    notes.extend(advice::on_interpolation(scene.interpolated));
    Ok(Figure::new(name.unwrap_or_default(), Axis::new("lag", "s"), charts).noted(notes))
}

pub fn cross_correlation(scene: &Scene) -> Result<Figure, String> {
    let (evaluation, input) = (scene.evaluation()?, scene.input()?);
    let (name, by_output) = match scene.cross_correlation {
        Some(known) => known,
        None => {
            let place = evaluation
                .folded
                .data
                .inputs
                .iter()
                .position(|name| name == input)
                .ok_or("the model is being fitted")?;
            let outputs = 0..scene.study.outputs.len();
            let found = outputs.map(|output| evaluation.residuals.cross_correlation(output, place));
            &(input.to_owned(), found.collect())
        }
    };
    let (mut notes, mut is_clean) = (Vec::new(), true);
    let mut charts = Vec::new();
    for (output, output_name) in scene.outputs() {
        let found = by_output.get(output).ok_or("correlating…")?;
        notes.extend(
            found
                .standout()
                .map(|(lag, _)| format!("{output_name}: {}", advice::on_leftover(name, lag))),
        );
        is_clean &= 2 * found.outside() < found.lags.len();
        charts.push(correlogram(output_name.clone(), found, scene.study.rate()));
    }
    if notes.is_empty() {
        notes.push(match is_clean {
            true => format!("nothing of {name} is left in the residuals"),
            false => format!("{name} drifts with the residuals, at no lag in particular"),
        });
    }
    Ok(Figure::new(format!("against {name}"), Axis::new("lag", "s"), charts).noted(notes))
}

pub fn poles(scene: &Scene) -> Result<Figure, String> {
    let model = &scene.evaluation()?.model;
    let poles = model.poles();
    let reach = 1.05 * poles.first().map_or(1.0, |pole| pole.norm().max(1.0));
    let circle = (0..=96).map(|step| (TAU * f64::from(step) / 96.0).sin_cos());
    let dots = |name: &str, ink, is_inside: bool| {
        Layer::new(
            name,
            ink,
            Shape::Dots,
            poles
                .iter()
                .filter(|pole| (pole.norm() < 1.0) == is_inside)
                .map(|pole| (pole.re, pole.im)),
        )
    };
    let layers = [
        Layer::line("", Ink::Faint, circle),
        dots("poles", Ink::Model, true),
        dots("unstable", Ink::Alert, false),
    ];
    let chart = Chart {
        x_range: Some((-reach, reach)),
        y_range: Some((-reach, reach)),
        is_square: true,
        y_label: "imaginary part".to_owned(),
        ..Chart::new("", layers)
    };
    Ok(Figure::new("", Axis::new("real part", ""), [chart]).noted([advice::on_poles(model)]))
}

pub fn singular_values(scene: &Scene) -> Result<Figure, String> {
    let largest = *scene
        .singular_values
        .first()
        .filter(|&&largest| largest > 0.0)
        .ok_or("there are none yet")?;
    let logs = scene
        .singular_values
        .iter()
        .take(10)
        .map(|value| (value / largest).log10().max(-6.0));
    let points: Vec<(f64, f64)> = (1..).map(f64::from).zip(logs).collect();
    let chart = Chart::new(
        "log₁₀, against the largest",
        [
            Layer::line("", Ink::Faint, points.clone()),
            Layer::new("", Ink::Model, Shape::Dots, points),
        ],
    );
    Ok(Figure::new("", Axis::new("order", ""), [chart])
        .noted([advice::on_singular_values(scene.singular_values)]))
}
