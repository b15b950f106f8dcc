//! Lays a figure out: its title, its legend, and its panels in a grid.

use std::str::FromStr;

use super::sheet::{Anchor, Area, CHARACTER, LINE, Sheet, colour, fitted, width_of};
use super::{charts, maps, tables};
use crate::report::{Figure, Panel, Shape};

const POINTS_PER_MM: f64 = 72.0 / 25.4;
/// In points, as are all lengths here.
const MARGIN: f64 = 3.0;
const MIN_COLUMN: f64 = 155.0;
/// The ticks and the name of an x axis.
const FOOT: f64 = 2.0 * LINE + 2.0;

/// In points. Without a height, a figure takes what its panels need.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    pub width: f64,
    pub height: Option<f64>,
}

impl Default for Size {
    /// Both columns of a journal's page.
    fn default() -> Self {
        Self {
            width: 170.0 * POINTS_PER_MM,
            height: None,
        }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    /// From millimetres, as in `85` or `85x60`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let length = |text: &str| match text.parse::<f64>() {
            Ok(mm @ 30.0..=500.0) => Ok(mm * POINTS_PER_MM),
            _ => Err(
                "write a width in millimetres such as 85, or a width and a height such as 85x60, each from 30 to 500",
            ),
        };
        let (width, height) = text
            .split_once('x')
            .map_or((text, None), |(width, height)| (width, Some(height)));
        Ok(Self {
            width: length(width)?,
            height: height.map(length).transpose()?,
        })
    }
}

fn natural_height(panel: &Panel, width: f64, rows: usize) -> f64 {
    match panel {
        Panel::Chart(chart) if chart.is_square => width.min(240.0) - FOOT,
        Panel::Chart(_) if rows == 1 => (0.5 * width).clamp(90.0, 170.0),
        Panel::Chart(_) | Panel::Music(..) => (0.22 * width).clamp(68.0, 105.0),
        Panel::Map(_) => 120.0,
        Panel::Bars(_, bars) => LINE * (bars.len() + 3) as f64,
        Panel::Forest(_, rows) => LINE * (rows.len() + 3) as f64,
        Panel::Heat(names, _) => 14.0 * (names.len() + 1) as f64,
    }
}

impl Figure {
    pub fn svg(&self, size: Size) -> String {
        let mut sheet = Sheet::default();
        let mut top = self.draw_head(&mut sheet, size.width);
        let columns = self
            .columns
            .clamp(1, ((size.width / MIN_COLUMN) as usize).max(1));
        let (width, rows) = (
            (size.width - 2.0 * MARGIN) / columns as f64,
            self.panels.chunks(columns),
        );
        let of_row = |row: &[Panel]| {
            row.iter()
                .map(|panel| natural_height(panel, width, rows.len()))
                .fold(0.0, f64::max)
        };
        let heights = Vec::from_iter(rows.clone().map(of_row));
        let foot = match self.panels.first() {
            Some(Panel::Chart(_) | Panel::Map(_) | Panel::Music(..)) => FOOT,
            Some(Panel::Forest(..) | Panel::Bars(..)) => LINE,
            Some(Panel::Heat(..)) | None => 0.0,
        };
        let (natural, rest) = (heights.iter().sum::<f64>(), top + foot + MARGIN);
        let height = size.height.unwrap_or(natural + rest);
        let gutter = charts::gutter(self);
        for (row, (panels, wanted)) in rows.zip(&heights).enumerate() {
            let bottom = top + wanted / natural * (height - rest).max(LINE);
            for (column, panel) in panels.iter().enumerate() {
                let left = MARGIN + column as f64 * width;
                let cell = Area {
                    left,
                    top,
                    right: left + width,
                    bottom,
                };
                let (plot, bounds) = match panel {
                    Panel::Chart(chart) => (
                        charts::draw(&mut sheet, cell, gutter, chart, self),
                        Some(chart.x_bounds()),
                    ),
                    Panel::Map(map) => (maps::ratings(&mut sheet, cell, map), Some(map.x_bounds())),
                    Panel::Music(outline, window) => (
                        maps::music(&mut sheet, cell, gutter, outline, *window),
                        Some(*window),
                    ),
                    Panel::Bars(label, bars) => (tables::bars(&mut sheet, cell, label, bars), None),
                    Panel::Forest(label, rows) => {
                        (tables::forest(&mut sheet, cell, label, rows), None)
                    }
                    Panel::Heat(names, cells) => {
                        (tables::heat(&mut sheet, cell, names, cells), None)
                    }
                };
                let is_lowest = row * columns + column + columns >= self.panels.len();
                if let Some(bounds) = bounds {
                    charts::draw_x_axis(&mut sheet, plot, bounds, is_lowest, self.cursor);
                }
                if is_lowest {
                    let label = fitted(&self.x_axis.label(), width);
                    let half = width_of(&label) / 2.0;
                    let middle = plot
                        .left
                        .midpoint(plot.right)
                        .min(cell.right - half)
                        .max(cell.left + half);
                    sheet.text((middle, plot.bottom + 1.75 * LINE), Anchor::Middle, &label);
                }
            }
            top = bottom;
        }
        sheet.finish(size.width, height)
    }

    /// The title and the legend. Returns where they end.
    fn draw_head(&self, sheet: &mut Sheet, width: f64) -> f64 {
        const SAMPLE: f64 = 16.0;
        let mut top = MARGIN;
        let characters = ((width - 2.0 * MARGIN) / (1.1 * CHARACTER)) as usize;
        for line in textwrap::wrap(&self.title, characters)
            .iter()
            .filter(|line| !line.is_empty())
        {
            sheet.title((MARGIN, top + LINE / 2.0), line);
            top += LINE + 1.0;
        }
        let mut left = f64::INFINITY;
        for layer in self.legend() {
            let name = fitted(&layer.name, width - 2.0 * MARGIN - SAMPLE - 4.0);
            let needed = SAMPLE + 4.0 + width_of(&name);
            if left + needed > width - MARGIN {
                (left, top) = (MARGIN, top + LINE);
            }
            let (y, right) = (top - LINE / 2.0, left + SAMPLE);
            match layer.shape {
                Shape::Line | Shape::Bars => {
                    sheet.line([(left, y), (right, y)], charts::stroke(layer, self))
                }
                Shape::Dots => charts::draw_dot(sheet, (left + SAMPLE / 2.0, y), layer.ink),
                Shape::Band(_) => sheet.rectangles(
                    [Area {
                        left,
                        top: y - 3.0,
                        right,
                        bottom: y + 3.0,
                    }],
                    colour(layer.ink),
                    charts::band_opacity(layer.ink),
                ),
            }
            sheet.text((right + 4.0, y), Anchor::Start, &name);
            left += needed + 6.0;
        }
        top
    }
}
