//! Curves, bands and dots between two axes.

use super::sheet::{
    Anchor, Area, BLACK, GREY, LINE, PALE, Sheet, Stroke, colour, fitted, width_of,
};
use crate::report::axis::ticks;
use crate::report::{Chart, Figure, Ink, Layer, Panel, Shape};

pub const AXIS: Stroke = Stroke::solid(BLACK, 0.5);
/// The lines of a legend take these in turn.
const DASHES: [&str; 4] = ["none", "4 1.5", "1.2 1.2", "5 1.2 1.2 1.2"];
/// The least room for a tick, across and up.
const TICK_ROOM: [f64; 2] = [36.0, 17.0];

/// The room for the y axes, which all of a figure's charts share.
pub fn gutter(figure: &Figure) -> f64 {
    let widest = |panel: &Panel| match panel {
        Panel::Chart(chart) => ticks(chart.y_bounds(), 6)
            .iter()
            .map(|tick| width_of(&tick.1))
            .fold(0.0, f64::max),
        Panel::Music(..) => width_of("8 kHz"),
        _ => 0.0,
    };
    LINE + 7.0 + figure.panels.iter().map(widest).fold(0.0, f64::max)
}

pub fn stroke(layer: &Layer, figure: &Figure) -> Stroke {
    let legend = figure.legend();
    let mut lines = legend
        .iter()
        .filter(|other| other.shape == Shape::Line && other.ink != Ink::Faint);
    Stroke {
        colour: colour(layer.ink),
        width: if layer.ink == Ink::Faint { 0.5 } else { 1.2 },
        dashes: DASHES[lines
            .position(|other| other.name == layer.name)
            .unwrap_or(0)
            % DASHES.len()],
    }
}

/// The ratings' is the darker, also in grey.
pub fn band_opacity(ink: Ink) -> f64 {
    if ink == Ink::Data { 0.24 } else { 0.14 }
}

pub fn draw_dot(sheet: &mut Sheet, (x, y): (f64, f64), ink: Ink) {
    if ink == Ink::Alert {
        sheet.polygon(
            [(x - 3.0, y), (x, y - 3.0), (x + 3.0, y), (x, y + 3.0)],
            colour(ink),
            1.0,
        );
    } else {
        sheet.circle((x, y), 1.3, colour(ink), true);
    }
}

/// Returns the area between the axes.
pub fn draw(sheet: &mut Sheet, cell: Area, gutter: f64, chart: &Chart, figure: &Figure) -> Area {
    let (y_label, caption) = match chart.y_label.as_str() {
        "" => (chart.label.as_str(), chart.details.join(", ")),
        label => (
            label,
            [std::slice::from_ref(&chart.label), &chart.details]
                .concat()
                .join(", "),
        ),
    };
    let is_cramped = width_of(&caption) > cell.width() - gutter && !chart.y_label.is_empty();
    let caption = if is_cramped {
        chart.label.clone()
    } else {
        caption
    };
    let head = if caption.is_empty() && chart.sections.is_empty() {
        5.0
    } else {
        LINE + 3.0
    };
    let mut plot = cell.inner([gutter, head, 6.0, 3.0]);
    let (across, mut up) = (chart.x_bounds(), chart.y_bounds());
    if chart.is_square {
        let spare = (plot.width() - plot.height()) / 2.0;
        plot = plot.inner([spare.max(0.0), (-2.0 * spare).max(0.0), spare.max(0.0), 0.0]);
    } else {
        let pad = 0.04 * (up.1 - up.0);
        up = (up.0 - pad, up.1 + pad);
    }
    sheet.text(
        (plot.left, plot.top - LINE / 2.0),
        Anchor::Start,
        &fitted(&caption, cell.right - plot.left),
    );
    sheet.upright_text(
        (
            plot.left - gutter + LINE / 2.0,
            plot.top.midpoint(plot.bottom),
        ),
        &fitted(y_label, cell.height() + 4.0),
    );
    for (value, label) in ticks(up, ((plot.height() / TICK_ROOM[1]) as usize + 1).min(6)) {
        let (y, grid) = (plot.y(value, up), if value == 0.0 { GREY } else { PALE });
        sheet.line([(plot.left, y), (plot.right, y)], Stroke::solid(grid, 0.4));
        sheet.line([(plot.left - 2.0, y), (plot.left, y)], AXIS);
        sheet.number((plot.left - 4.0, y), Anchor::End, &label);
    }
    for (place, (start, [name, short])) in chart.sections.iter().enumerate() {
        let end = chart
            .sections
            .get(place + 1)
            .map_or(across.1, |next| next.0);
        let [left, right] = [*start, end].map(|x| plot.x(x, across));
        sheet.line(
            [(left, plot.top), (left, plot.bottom)],
            Stroke::solid(GREY, 0.4),
        );
        sheet.text(
            (left.midpoint(right), plot.top - LINE / 2.0),
            Anchor::Middle,
            if width_of(name) <= right - left {
                name
            } else {
                short
            },
        );
    }
    sheet.line([(plot.left, plot.top), (plot.left, plot.bottom)], AXIS);
    for layer in &chart.layers {
        let place = |(x, y): (f64, f64)| (plot.x(x, across), plot.y(y, up));
        let is_inside = |&&(x, y): &&(f64, f64)| {
            (across.0..=across.1).contains(&x) && (up.0..=up.1).contains(&y)
        };
        if layer.shape == Shape::Dots {
            for &point in layer.points.iter().filter(is_inside) {
                draw_dot(sheet, place(point), layer.ink);
            }
        } else {
            sheet.clipped(plot, |sheet| {
                draw_layer(sheet, layer, stroke(layer, figure), place)
            });
        }
    }
    plot
}

fn draw_layer(
    sheet: &mut Sheet,
    layer: &Layer,
    stroke: Stroke,
    place: impl Fn((f64, f64)) -> (f64, f64),
) {
    let is_known = |&index: &usize| {
        (layer.points[index].0 + layer.points[index].1 + layer.upper().get(index).unwrap_or(&0.0))
            .is_finite()
    };
    let all = Vec::from_iter(0..layer.points.len());
    for run in all
        .chunk_by(|a, b| is_known(a) == is_known(b))
        .filter(|run| is_known(&run[0]))
    {
        let points = run.iter().map(|&index| layer.points[index]);
        match &layer.shape {
            Shape::Band(upper) => {
                let back = run
                    .iter()
                    .rev()
                    .map(|&index| (layer.points[index].0, upper[index]));
                sheet.polygon(
                    points.chain(back).map(&place),
                    stroke.colour,
                    band_opacity(layer.ink),
                );
            }
            Shape::Bars => {
                for (x, y) in points {
                    sheet.line(
                        [(x, 0.0), (x, y)].map(&place),
                        Stroke::solid(stroke.colour, 2.5),
                    );
                }
            }
            Shape::Line | Shape::Dots => sheet.line(points.map(&place), stroke),
        }
    }
}

/// Along the bottom of the `plot`, with any time cursor.
pub fn draw_x_axis(
    sheet: &mut Sheet,
    plot: Area,
    bounds: (f64, f64),
    has_labels: bool,
    cursor: Option<f64>,
) {
    sheet.line([(plot.left, plot.bottom), (plot.right, plot.bottom)], AXIS);
    for (value, label) in ticks(bounds, ((plot.width() / TICK_ROOM[0]) as usize + 1).min(10)) {
        let x = plot.x(value, bounds);
        sheet.line([(x, plot.bottom), (x, plot.bottom + 2.0)], AXIS);
        if has_labels {
            sheet.number((x, plot.bottom + 0.75 * LINE), Anchor::Middle, &label);
        }
    }
    if let Some(x) = cursor.filter(|time| (bounds.0..=bounds.1).contains(time)) {
        sheet.line(
            [plot.top, plot.bottom].map(|y| (plot.x(x, bounds), y)),
            Stroke {
                dashes: "2 2",
                ..AXIS
            },
        );
    }
}
