//! All songs in one panel.

use super::Scene;
use super::song::simulation;
use crate::report::{Axis, Chart, Figure, Ink, Layer, Shape};
use crate::series::stats::{extent, mean_of_known};
use crate::study::Song;

/// More would leave each too little room for its curve and its name.
const MAX_CURVES: usize = 12;

/// By output, the points of a song's consensus and of its model.
struct Piece<'a> {
    name: &'a str,
    rated: Vec<Vec<(f64, f64)>>,
    modelled: Vec<Vec<(f64, f64)>>,
}

impl<'a> Piece<'a> {
    fn new(scene: &Scene, song: &'a Song) -> Self {
        let outputs = 0..scene.study.outputs.len();
        let rated = |output| {
            scene
                .timed(0, song.panel.consensus(output, scene.study.consensus()))
                .collect()
        };
        let (simulated, first_row) = (
            simulation(scene, scene.evaluation, song),
            song.recording().map_or(0, |song| song.music.first_row),
        );
        let modelled = |output: usize| match (&song.prediction, &simulated) {
            (Some(own), _) => (0..)
                .map(|row| own.music.time(row, own.model.rate))
                .zip(own.curves[output].clone())
                .collect(),
            (None, Some(curves)) => scene.timed(first_row, curves[output].clone()).collect(),
            (None, None) => Vec::new(),
        };
        Self {
            name: song.name(),
            rated: outputs.clone().map(rated).collect(),
            modelled: outputs.map(modelled).collect(),
        }
    }

    /// The seconds that are rated, or else those that are predicted.
    fn extent(&self) -> Option<(f64, f64)> {
        let of = |curves: &[Vec<(f64, f64)>]| {
            extent(
                curves
                    .iter()
                    .flatten()
                    .filter(|point| point.1.is_finite())
                    .map(|point| point.0),
            )
        };
        of(&self.rated).or_else(|| of(&self.modelled))
    }

    /// The means of the ratings and of the model, over the same seconds.
    fn means(&self, output: usize) -> [f64; 2] {
        let (start, end) = self.extent().unwrap_or_default();
        [&self.rated, &self.modelled].map(|curves| {
            let inside = curves[output]
                .iter()
                .filter(|point| (start..=end).contains(&point.0));
            mean_of_known(inside.map(|point| point.1)).unwrap_or(f64::NAN)
        })
    }
}

pub fn pieces(scene: &Scene) -> Result<Figure, String> {
    let mut pieces = Vec::from_iter(scene.study.chosen().map(|song| Piece::new(scene, song)));
    pieces.retain(|piece| piece.extent().is_some());
    let is_modelled = pieces
        .iter()
        .any(|piece| piece.modelled.iter().any(|curve| !curve.is_empty()));
    match pieces.len() {
        0 => Err("no song has a curve".to_owned()),
        1..=MAX_CURVES => Ok(in_turn(scene, &pieces)),
        _ if is_modelled && !scene.study.is_unrated => Ok(against_each_other(scene, &pieces)),
        _ => in_the_plane(scene, &pieces, is_modelled),
    }
}

fn in_turn(scene: &Scene, pieces: &[Piece]) -> Figure {
    let chart = |(output, name): (usize, &String)| {
        let (mut sections, mut lines, mut place) = (Vec::new(), [Vec::new(), Vec::new()], 0.0);
        for (piece, number) in pieces.iter().zip(1..) {
            let (start, end) = piece.extent().unwrap_or_default();
            for (line, curves) in lines.iter_mut().zip([&piece.rated, &piece.modelled]) {
                let inside = curves[output]
                    .iter()
                    .filter(|point| (start..=end).contains(&point.0));
                line.extend(inside.map(|(time, value)| (place + time - start, *value)));
                line.push((place + end - start, f64::NAN));
            }
            sections.push((
                place,
                if output == 0 {
                    [format!("{number} {}", piece.name), number.to_string()]
                } else {
                    Default::default()
                },
            ));
            place += end - start + 1.0 / scene.study.rate();
        }
        let [rated, modelled] = lines;
        let model = if scene.study.is_unrated {
            "predicted"
        } else {
            "simulated"
        };
        Chart {
            sections,
            ..Chart::new(
                name,
                [
                    Layer::line("rated", Ink::Data, rated),
                    Layer::line(model, Ink::Model, modelled),
                ],
            )
        }
    };
    Figure::new(
        "",
        Axis::new("time, one piece after another", "s"),
        scene.outputs().map(chart),
    )
    .noted([Vec::from_iter(
        pieces
            .iter()
            .zip(1..)
            .map(|(piece, number)| format!("{number}: {}", piece.name)),
    )
    .join("; ")])
}

fn against_each_other(scene: &Scene, pieces: &[Piece]) -> Figure {
    let chart = |(output, name): (usize, &String)| {
        let points = Vec::from_iter(
            pieces
                .iter()
                .map(|piece| <(f64, f64)>::from(piece.means(output))),
        );
        let range = extent(points.iter().flat_map(|&(x, y)| [x, y]));
        let diagonal = Layer::line(
            "",
            Ink::Faint,
            range
                .into_iter()
                .flat_map(|(low, high)| [(low, low), (high, high)]),
        );
        Chart {
            y_label: "simulated mean".to_owned(),
            x_range: range,
            y_range: range,
            is_square: true,
            ..Chart::new(
                name,
                [diagonal, Layer::new("", Ink::Model, Shape::Dots, points)],
            )
        }
    };
    let figure = Figure::new("", Axis::new("rated mean", ""), scene.outputs().map(chart));
    Figure {
        columns: figure.panels.len().min(3),
        ..figure
    }
    .noted(["each dot is a piece"])
}

fn in_the_plane(scene: &Scene, pieces: &[Piece], is_modelled: bool) -> Result<Figure, String> {
    let [across, up] = scene
        .study
        .plane_axes()
        .ok_or("so many songs need two outputs, or a model")?;
    let point = |piece: &Piece| {
        <(f64, f64)>::from([across, up].map(|output| piece.means(output)[usize::from(is_modelled)]))
    };
    let dots = Layer::new(
        "",
        if is_modelled { Ink::Model } else { Ink::Data },
        Shape::Dots,
        pieces.iter().map(point),
    );
    let [x, y] = [across, up].map(|output| format!("mean {}", scene.study.outputs[output]));
    Ok(Figure::new(
        "",
        Axis::new(x, ""),
        [Chart {
            is_square: true,
            ..Chart::new(y, [dots])
        }],
    )
    .noted(["each dot is a piece"]))
}
