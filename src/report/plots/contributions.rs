//! What each input adds to a simulation: over time, and at one moment.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::song::{model_of, recording};
use super::{Scene, predicted};
use crate::features::catalogue;
use crate::model::{Fitted, Input};
use crate::report::words::{clock, significant};
use crate::report::{Axis, Chart, Figure, Ink, Layer, Panel};
use crate::series::linalg::add_scaled;
use crate::series::stats::{extent, mean, variance};
use crate::series::{Curves, Recording};

/// The inputs that get a line of their own take these.
const INKS: [Ink; 3] = [Ink::Feature, Ink::Other, Ink::Third];

/// Below this share of the variance of an output's largest part, a line would only crowd the zero.
const MIN_SHARE: f64 = 0.1;

/// A simulation as a base and a part for each input.
struct Parts<'a> {
    model: &'a Fitted,
    song: Cow<'a, Recording>,
    labels: Vec<String>,
    base: Curves,
    parts: Vec<Curves>,
}

impl<'a> Parts<'a> {
    fn new(scene: &Scene<'a>) -> Result<Self, String> {
        let (model, song, label): (_, _, fn(&Input) -> String) = if scene.study.is_unrated {
            // Its hundred inputs overlap, so only their kinds can be told apart.
            let (prediction, model) = predicted::of(scene)?;
            let song = Recording::new("", prediction.music.clone(), Vec::new());
            (model, Cow::Owned(song), |input| {
                catalogue::aspect_of(&input.name).to_owned()
            })
        } else {
            let song = recording(scene.song()?)?;
            (
                model_of(scene, scene.evaluation()?, song)?.0,
                Cow::Borrowed(song),
                Input::label,
            )
        };
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (place, input) in model.structure.inputs.iter().enumerate() {
            groups.entry(label(input)).or_default().push(place);
        }
        let (labels, groups): (Vec<String>, Vec<Vec<usize>>) = groups.into_iter().unzip();
        let (base, parts) = model.contributions(&song, &groups);
        Ok(Self {
            model,
            song,
            labels,
            base,
            parts,
        })
    }
}

pub fn drivers(scene: &Scene) -> Result<Figure, String> {
    let Parts {
        model,
        song,
        labels,
        parts,
        ..
    } = Parts::new(scene)?;
    if parts.is_empty() {
        return Err("the model has no inputs".to_owned());
    }
    // A tail that nobody rated is often silence, and its swing would flatten all the rest.
    let rated = match song.rows_used() {
        0 | 1 => Vec::from_iter(0..song.music.rows),
        _ => Vec::from_iter(song.used()),
    };
    let where_rated = |values: &[f64]| Vec::from_iter(rated.iter().map(|&row| values[row]));
    let variance = |values: &[f64]| variance(&where_rated(values));
    // One ranking for all outputs, so that a colour is one input throughout.
    let mut shares = vec![0.0; parts.len()];
    for (output, _) in scene.outputs() {
        let own = Vec::from_iter(parts.iter().map(|part| variance(&part[output])));
        add_scaled(
            &mut shares,
            own.iter().sum::<f64>().max(f64::MIN_POSITIVE).recip(),
            &own,
        );
    }
    let mut order = Vec::from_iter(0..parts.len());
    order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    let (named, others) = order.split_at(order.len().min(INKS.len()));
    let line = |name: &str, ink, values: &[f64]| {
        let centre = mean(&where_rated(values));
        Layer::line(
            name,
            ink,
            values
                .iter()
                .enumerate()
                .map(|(row, value)| (song.music.time(row, model.rate), value - centre)),
        )
    };
    let chart = |(output, name): (usize, &String)| {
        let mut rest = vec![0.0; song.music.rows];
        for &input in others {
            add_scaled(&mut rest, 1.0, &parts[input][output]);
        }
        let most = parts
            .iter()
            .map(|part| variance(&part[output]))
            .fold(0.0, f64::max);
        let mut lines = Vec::new();
        for (&input, ink) in named.iter().zip(INKS) {
            if variance(&parts[input][output]) >= MIN_SHARE * most {
                lines.push(line(&labels[input], ink, &parts[input][output]));
            } else {
                add_scaled(&mut rest, 1.0, &parts[input][output]);
            }
        }
        let rest = (lines.len() < parts.len()).then(|| line("the rest", Ink::Faint, &rest));
        lines.extend(rest);
        let heights = lines
            .iter()
            .flat_map(|line| rated.iter().map(|&row| line.points[row]));
        let (start, end) = scene.window.unwrap_or_else(|| scene.extent());
        Chart {
            y_range: extent(
                heights
                    .filter(|point| (start..=end).contains(&point.0))
                    .map(|point| point.1),
            ),
            ..Chart::new(name, lines)
        }
    };
    Ok(scene.over_time(
        "what each input adds, about its mean in this song",
        scene.outputs().map(chart),
    ))
}

pub fn contributions(scene: &Scene) -> Result<Figure, String> {
    let Parts {
        model,
        song,
        labels,
        base,
        parts,
    } = Parts::new(scene)?;
    let row = ((scene.cursor.unwrap_or(0.0) * model.rate + 1e-6) as usize)
        .saturating_sub(song.music.first_row)
        .min(song.music.rows - 1);
    let simulated = model.simulate(&song);
    let mut has_bars = false;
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
        has_bars |= !bars.is_empty();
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
    let title = format!("at {}", clock(song.music.time(row, model.rate)));
    Ok(Figure {
        columns: panels.len(),
        panels,
        ..Figure::new(title, Axis::new("what it adds to the rating", ""), [])
    }
    .noted((!has_bars).then_some("no input has acted yet; choose a later time")))
}
