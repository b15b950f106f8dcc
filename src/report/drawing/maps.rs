//! Shades over time: the listeners' ratings, and the music. Each has one hue, so that it reads the same in grey.

use super::charts::AXIS;
use super::sheet::{Anchor, Area, BLACK, LINE, Sheet, colour, fitted, width_of};
use crate::features::Outline;
use crate::report::words::significant;
use crate::report::{HeatMap, Ink};

const SHADES: usize = 16;
/// Beyond these, time and listeners are averaged.
const MAX_COLUMNS: f64 = 400.0;
const MAX_ROWS: usize = 200;

/// `shade` gives a row and a column a value from 0 to 1.
fn fill(
    sheet: &mut Sheet,
    plot: Area,
    [rows, columns]: [usize; 2],
    ink: Ink,
    shade: impl Fn(usize, usize) -> Option<f64>,
) {
    let mut by_shade = vec![Vec::new(); SHADES + 1];
    for row in 0..rows {
        let steps = Vec::from_iter(
            (0..columns).map(|column| Some((shade(row, column)? * SHADES as f64).round() as usize)),
        );
        let [top, bottom] =
            [rows - row, rows - row - 1].map(|edge| plot.y(edge as f64, (0.0, rows as f64)));
        let mut start = 0;
        for run in steps.chunk_by(|a, b| a == b) {
            let [left, right] =
                [start, start + run.len()].map(|edge| plot.x(edge as f64, (0.0, columns as f64)));
            if let Some(step) = run[0] {
                by_shade[step].push(Area {
                    left,
                    top,
                    right,
                    bottom,
                });
            }
            start += run.len();
        }
    }
    for (step, areas) in by_shade.into_iter().enumerate().skip(1) {
        sheet.rectangles(areas, colour(ink), step as f64 / SHADES as f64);
    }
}

pub fn ratings(sheet: &mut Sheet, cell: Area, map: &HeatMap) -> Area {
    /// The palest rating still differs from a gap.
    const PALEST: f64 = 0.06;
    const KEY: f64 = 40.0;
    let (curves, (start, end)) = (map.curves(), map.x_bounds());
    let names = map
        .groups
        .iter()
        .map(|(name, _)| width_of(name))
        .fold(0.0, f64::max)
        .min(cell.width() / 4.0);
    let plot = cell.inner([LINE + 4.0 + names, LINE + 9.0, 6.0, 3.0]);
    let (rows, columns) = (
        curves.len().min(MAX_ROWS),
        ((end - start) * map.rate).clamp(1.0, MAX_COLUMNS) as usize,
    );
    let ink =
        |shade: f64| PALEST + (1.0 - PALEST) * if map.is_high_pale { 1.0 - shade } else { shade };
    fill(sheet, plot, [rows, columns], Ink::Data, |row, column| {
        let own = &curves[row * curves.len() / rows..(row + 1) * curves.len() / rows];
        map.shade(own, column, columns).map(ink)
    });
    sheet.upright_text(
        (cell.left + LINE / 2.0, plot.top.midpoint(plot.bottom)),
        "listeners",
    );

    let (y, [low, high]) = (
        cell.top + LINE / 2.0 + 2.0,
        [map.range.low, map.range.high].map(|end| significant(end, 2)),
    );
    let right = plot.right - width_of(&high) - 3.0;
    let key = Area {
        left: right - KEY,
        top: y - 3.0,
        right,
        bottom: y + 3.0,
    };
    fill(sheet, key, [1, SHADES], Ink::Data, |_, column| {
        Some(ink(column as f64 / (SHADES - 1) as f64))
    });
    sheet.number((key.left - 3.0, y), Anchor::End, &low);
    sheet.number((key.right + 3.0, y), Anchor::Start, &high);
    sheet.text(
        (plot.left, y),
        Anchor::Start,
        &fitted(&map.label, key.left - width_of(&low) - plot.left),
    );

    let mut top = plot.top;
    for (name, own) in map.groups.iter().filter(|(_, own)| !own.is_empty()) {
        let height = plot.height() * own.len() as f64 / curves.len() as f64;
        sheet.line([(plot.left - 3.0, top), (plot.right, top)], AXIS);
        sheet.text(
            (plot.left - 3.0, top + height / 2.0),
            Anchor::End,
            &fitted(name, names),
        );
        top += height;
    }
    for &(time, is_rise) in map
        .marks
        .iter()
        .filter(|mark| (start..=end).contains(&mark.0))
    {
        let (x, y, tip) = (
            plot.x(time, (start, end)),
            plot.top - 3.5,
            if is_rise { -2.2 } else { 2.2 },
        );
        sheet.polygon(
            [(x - 2.5, y - tip), (x + 2.5, y - tip), (x, y + tip)],
            BLACK,
            1.0,
        );
    }
    plot
}

pub fn music(
    sheet: &mut Sheet,
    cell: Area,
    gutter: f64,
    outline: &Outline,
    window: (f64, f64),
) -> Area {
    let plot = cell.inner([gutter, 5.0, 6.0, 3.0]);
    let size = [
        outline.rows(),
        ((window.1 - window.0) * Outline::RATE).clamp(1.0, MAX_COLUMNS) as usize,
    ];
    fill(sheet, plot, size, Ink::Feature, |row, column| {
        Some(outline.shade([row, column], size, window))
    });
    sheet.upright_text(
        (cell.left + LINE / 2.0, plot.top.midpoint(plot.bottom)),
        outline.axis,
    );
    for (y, end) in [plot.top + 3.0, plot.bottom - 3.0]
        .into_iter()
        .zip(&outline.ends)
    {
        sheet.text((plot.left - 3.0, y), Anchor::End, end);
    }
    plot
}
