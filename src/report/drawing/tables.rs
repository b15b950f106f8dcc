//! The panels that are rows of names: bars, a forest plot and correlations.

use super::charts::draw_x_axis;
use super::sheet::{Anchor, Area, GREY, LINE, Sheet, Stroke, colour, fitted, width_of};
use crate::report::words::fixed;
use crate::report::{ForestRow, Ink};

/// Draws the label, the names and an axis about 0. Returns the plot, and the middle of each row.
fn frame(
    sheet: &mut Sheet,
    cell: Area,
    label: &str,
    names: &[&str],
    bounds: (f64, f64),
    right: f64,
) -> (Area, Vec<f64>) {
    let room = names
        .iter()
        .map(|name| width_of(name))
        .fold(0.0, f64::max)
        .min(0.42 * cell.width());
    let plot = cell.inner([room + 6.0, LINE + 4.0, right + 8.0, LINE + 2.0]);
    sheet.title(
        (cell.left, cell.top + LINE / 2.0 + 2.0),
        &fitted(label, cell.width() / 1.1),
    );
    let middles = Vec::from_iter(
        (0..names.len())
            .map(|row| plot.top + plot.height() * (row as f64 + 0.5) / names.len() as f64),
    );
    for (name, &y) in names.iter().zip(&middles) {
        sheet.text((plot.left - 5.0, y), Anchor::End, &fitted(name, room));
    }
    sheet.line(
        [plot.top, plot.bottom].map(|y| (plot.x(0.0, bounds), y)),
        Stroke::solid(GREY, 0.5),
    );
    draw_x_axis(sheet, plot, bounds, true, None);
    (plot, middles)
}

pub fn bars(sheet: &mut Sheet, cell: Area, label: &str, bars: &[(String, f64)]) -> Area {
    let reach = bars
        .iter()
        .map(|bar| bar.1.abs())
        .reduce(f64::max)
        .unwrap_or(1.0);
    let (names, bounds) = (
        Vec::from_iter(bars.iter().map(|bar| bar.0.as_str())),
        (-reach, reach),
    );
    let (plot, middles) = frame(sheet, cell, label, &names, bounds, 0.0);
    let bar = |((_, value), y): (&(String, f64), f64)| {
        let [left, right] = [value.min(0.0), value.max(0.0)].map(|end| plot.x(end, bounds));
        Area {
            left,
            top: y - 3.0,
            right,
            bottom: y + 3.0,
        }
    };
    sheet.rectangles(bars.iter().zip(middles).map(bar), colour(Ink::Model), 1.0);
    plot
}

pub fn forest(sheet: &mut Sheet, cell: Area, label: &str, rows: &[ForestRow]) -> Area {
    let remarks = rows
        .iter()
        .map(|row| width_of(row.remark.trim()))
        .fold(0.0, f64::max);
    let remarks = if remarks < 0.35 * cell.width() {
        remarks
    } else {
        0.0
    };
    let (names, bounds) = (
        Vec::from_iter(rows.iter().map(|row| row.name.as_str())),
        ForestRow::bounds(rows),
    );
    let (plot, middles) = frame(sheet, cell, label, &names, bounds, remarks);
    for (row, y) in rows.iter().zip(middles) {
        let (ink, x) = (colour(row.ink), |value: f64| plot.x(value, bounds));
        let width = if row.ink == Ink::Faint { 0.7 } else { 1.4 };
        sheet.line(
            [(x(row.interval.low), y), (x(row.interval.high), y)],
            Stroke::solid(ink, width),
        );
        sheet.circle((x(row.value), y), 2.2, ink, row.is_firm);
        if remarks > 0.0 {
            sheet.number((plot.right + 8.0, y), Anchor::Start, row.remark.trim());
        }
    }
    plot
}

pub fn heat(
    sheet: &mut Sheet,
    cell: Area,
    names: &[String],
    cells: &[Vec<(Option<f64>, &str)>],
) -> Area {
    let room = names
        .iter()
        .map(|name| width_of(name))
        .fold(0.0, f64::max)
        .min(0.35 * cell.width());
    let plot = cell.inner([room + 22.0, LINE, 0.0, 0.0]);
    let (width, height) = (
        (plot.width() / names.len() as f64).min(40.0),
        plot.height() / names.len() as f64,
    );
    for (row, (name, cells)) in names.iter().zip(cells).enumerate() {
        let (top, number) = (plot.top + row as f64 * height, row + 1);
        sheet.text(
            (plot.left - 4.0, top + height / 2.0),
            Anchor::End,
            &format!("{} {number}", fitted(name, room)),
        );
        sheet.text(
            (
                plot.left + (row as f64 + 0.5) * width,
                cell.top + LINE / 2.0,
            ),
            Anchor::Middle,
            &number.to_string(),
        );
        for (column, &(r, marks)) in cells.iter().enumerate() {
            let (left, size) = (plot.left + column as f64 * width, r.unwrap_or(0.0));
            let ink = colour(if size < 0.0 { Ink::Other } else { Ink::Feature });
            sheet.rectangles(
                [Area {
                    left,
                    top,
                    right: left + width - 0.5,
                    bottom: top + height - 0.5,
                }],
                ink,
                0.6 * size.abs(),
            );
            let texts = [
                format!("{}{marks}", fixed(r, 2)),
                fixed(r, 1),
                (if size < 0.0 { "-" } else { "" }).to_owned(),
            ];
            let text = texts
                .into_iter()
                .find(|text| width_of(text) <= width)
                .unwrap_or_default();
            sheet.number(
                (left + width / 2.0, top + height / 2.0),
                Anchor::Middle,
                &text,
            );
        }
    }
    plot
}
