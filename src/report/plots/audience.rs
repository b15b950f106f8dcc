//! Plots of how the listeners of one song differ, and where they move together.

use std::collections::HashSet;

use super::Scene;
use crate::listeners::{Direction, Moment, Order, Together};
use crate::report::words::{clock, level, significant};
use crate::report::{Chart, Figure, HeatMap, Ink, Layer, Panel, Shape};
use crate::series::stats::{Span, finite, mean, quantile, student_width, variance};

/// The groups that get a curve, in order.
const INKS: [Ink; 4] = [Ink::Data, Ink::Other, Ink::Third, Ink::Faint];
/// Fewer listeners than these make no group, since their mean has no interval worth drawing.
const MIN_MEMBERS: usize = 3;
/// The colours run up to this quantile of the song's ratings, and down as far.
const COLOURED: f64 = 0.97;

/// The song's place among the audience's, and its listeners in groups.
struct View<'a> {
    together: &'a Together,
    song: usize,
    /// Of those who rated the song. If they do not fall into two or more, there is one, which has no name.
    groups: Vec<(String, Vec<usize>)>,
    /// Such as `by training`.
    sorting: String,
}

impl<'a> View<'a> {
    fn new(scene: &Scene<'a>) -> Result<Self, String> {
        let together = scene
            .together
            .ok_or("comparing the listeners…")?
            .as_ref()
            .map_err(ToString::to_string)?;
        let song = together
            .audience
            .song(scene.song()?.name())
            .ok_or("this song is unrated, or left out")?;
        let (mut groups, name) = (
            scene.order.groups(together, &scene.study.attributes),
            scene.order.name(&scene.study.attributes),
        );
        let has_groups = groups.len() > 1;
        let raters = &together.audience.songs[song].1.raters;
        let present = HashSet::<&String>::from_iter(raters.iter().map(|rater| &rater.name));
        for (_, members) in &mut groups {
            members.retain(|&member| present.contains(&together.audience.raters[member]));
        }
        let is_large = |(name, members): &&(String, Vec<usize>)| {
            !name.is_empty() && members.len() >= MIN_MEMBERS
        };
        let is_grouped = groups.iter().filter(is_large).count() > 1;
        if is_grouped {
            for (name, _) in groups.iter_mut().filter(|(name, _)| name.is_empty()) {
                *name = "others".to_owned();
            }
        } else {
            let everyone = groups.into_iter().flat_map(|(_, members)| members);
            groups = vec![(String::new(), everyone.collect())];
        }
        let sorting = match scene.order {
            Order::Cluster if !has_groups => "no clusters found".to_owned(),
            order if is_grouped || order == Order::Name => format!("by {name}"),
            _ => format!("too few to group by {name}"),
        };
        Ok(Self {
            together,
            song,
            groups,
            sorting,
        })
    }

    /// Those of the `members` who rated the song, in their order.
    fn curves(&self, members: &[usize], output: usize) -> Vec<&'a [f64]> {
        let all = self.together.audience.curves(self.song, output);
        members
            .iter()
            .filter_map(|member| Some(all.iter().find(|(rater, _)| rater == member)?.1))
            .collect()
    }

    fn moments(&self, output: usize) -> impl Iterator<Item = &'a Moment> {
        self.together
            .moments()
            .filter(move |(piece, _)| (piece.song, piece.output) == (self.song, output))
            .map(|(_, moment)| moment)
    }
}

pub fn heat(scene: &Scene) -> Result<Figure, String> {
    let view = View::new(scene)?;
    let audience = &view.together.audience;
    let panel = |(output, name): (usize, &String)| {
        let groups = Vec::from_iter(view.groups.iter().map(|(group, members)| {
            (
                group.clone(),
                Vec::from_iter(
                    view.curves(members, output)
                        .into_iter()
                        .map(<[f64]>::to_vec),
                ),
            )
        }));
        let mut ratings = Vec::from_iter(
            groups
                .iter()
                .flat_map(|(_, curves)| curves)
                .flatten()
                .copied()
                .filter_map(finite),
        );
        let used = Span::of(&[1.0 - COLOURED, COLOURED].map(|share| quantile(&mut ratings, share)));
        Panel::Map(HeatMap {
            label: name.clone(),
            rate: audience.rate,
            is_high_pale: false,
            x_range: scene.window.unwrap_or_else(|| scene.extent()),
            range: if used.width() > 0.0 {
                used
            } else {
                audience.scales[output]
                    .join(Span::about(ratings.first().copied().unwrap_or(0.0), 1.0))
            },
            marks: view
                .moments(output)
                .map(|moment| (moment.peak, moment.direction == Direction::Rise))
                .collect(),
            groups,
        })
    };
    let title = format!("{} · {}", audience.songs[view.song].0, view.sorting);
    Ok(Figure {
        panels: scene.outputs().map(panel).collect(),
        ..scene.over_time(title, [])
    })
}

pub fn groups(scene: &Scene) -> Result<Figure, String> {
    let view = View::new(scene)?;
    let audience = &view.together.audience;
    let rows = audience.songs[view.song].1.rows();
    let chart = |(output, name): (usize, &String)| {
        let (mut bands, mut lines) = (Vec::new(), Vec::new());
        let named = view
            .groups
            .iter()
            .filter(|(group, members)| group.is_empty() || members.len() >= MIN_MEMBERS);
        for ((group, members), ink) in named.zip(INKS) {
            let curves = view.curves(members, output);
            let widths = Vec::from_iter((0..=curves.len()).map(|count| {
                student_width(audience.level, count as f64 - 1.0).unwrap_or(f64::NAN)
                    / (count as f64).sqrt()
            }));
            let summary = |row: usize| {
                let values =
                    Vec::from_iter(curves.iter().filter_map(|curve| finite(*curve.get(row)?)));
                (
                    mean(&values),
                    widths[values.len()] * variance(&values).sqrt(),
                )
            };
            let points = Vec::from_iter(scene.timed(0, (0..rows).map(summary)));
            bands.push(Layer::band(
                "",
                ink,
                points
                    .iter()
                    .map(|&(time, (mean, half))| (time, mean - half, mean + half)),
            ));
            let label = format!(
                "{} ({})",
                if group.is_empty() { "all" } else { group },
                curves.len()
            );
            lines.push(Layer::line(
                label,
                ink,
                points.iter().map(|&(time, (mean, _))| (time, mean)),
            ));
        }
        let chart = Chart {
            favours_lines: scene.window.is_some(),
            ..Chart::new(name, bands.into_iter().chain(lines))
        };
        let (floor, piece) = (
            chart.y_bounds().0,
            view.together
                .pieces
                .iter()
                .find(|piece| (piece.song, piece.output) == (view.song, output)),
        );
        let spread = piece
            .zip(scene.row())
            .and_then(|(piece, row)| finite(*piece.reliability.spread.get(row)?));
        let marks = Layer::new(
            "shared moment",
            Ink::Alert,
            Shape::Dots,
            view.moments(output).map(|moment| (moment.peak, floor)),
        );
        let y_range = Some(chart.y_bounds());
        Chart {
            details: Vec::from_iter(spread.zip(scene.cursor).map(|(sd, time)| {
                format!(
                    "SD between listeners {} at {}",
                    significant(sd, 2),
                    clock(time)
                )
            })),
            y_range,
            layers: [chart.layers, vec![marks]].concat(),
            ..chart
        }
    };
    let (song, level) = (&audience.songs[view.song].0, level(audience.level));
    let title = match view.groups.len() {
        1 => format!("{song} · everyone's mean, with its {level} interval"),
        _ => format!("{song} · {} · means with {level} intervals", view.sorting),
    };
    Ok(scene.over_time(title, scene.outputs().map(chart)))
}
