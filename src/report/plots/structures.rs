//! Fit against size, for the scan and for the board.

use super::Scene;
use crate::report::scan::describe_point;
use crate::report::words::score;
use crate::report::{Axis, Chart, Figure, Ink, Layer, Shape};

/// Scores below this are drawn at it, so that one failure does not flatten the rest.
const FLOOR: f64 = -0.5;

fn against_size(
    scene: &Scene,
    points: &[(usize, Vec<Option<f64>>)],
    chosen: Option<usize>,
) -> Figure {
    let chosen = chosen.and_then(|index| points.get(index));
    let chart = |(output, name): (usize, &String)| {
        let place = |(parameters, r2): &(usize, Vec<Option<f64>>)| {
            Some((*parameters as f64, r2.get(output).copied()??.max(FLOOR)))
        };
        let label = chosen.map_or(format!("{name}, held-out R²"), |(_, r2)| {
            format!(
                "{name}, held-out R² {}",
                score(r2.get(output).copied().flatten())
            )
        });
        let chart = Chart::new(
            label,
            [
                Layer::new("", Ink::Model, Shape::Dots, points.iter().filter_map(place)),
                Layer::new("chosen", Ink::Alert, Shape::Dots, chosen.and_then(place)),
            ],
        );
        Chart {
            y_label: "held-out R²".to_owned(),
            ..chart
        }
    };
    Figure::new(
        "",
        Axis::new("parameters", ""),
        Scene {
            output: None,
            ..*scene
        }
        .outputs()
        .map(chart),
    )
}

pub fn scan(scene: &Scene) -> Result<Figure, String> {
    if scene.scan.is_empty() {
        return Err("no scan has been run".to_owned());
    }
    let points: Vec<_> = scene
        .scan
        .iter()
        .map(|point| (point.structure.parameters(), point.r2.clone()))
        .collect();
    let title = scene.chosen[0]
        .and_then(|index| scene.scan.get(index))
        .map(describe_point)
        .unwrap_or_default();
    Ok(Figure {
        title,
        ..against_size(scene, &points, scene.chosen[0])
    })
}

pub fn board(scene: &Scene) -> Result<Figure, String> {
    if scene.tried.is_empty() {
        return Err("nothing has been tried yet".to_owned());
    }
    Ok(against_size(scene, scene.tried, scene.chosen[1]))
}
