//! Draws a figure as SVG. The colours are Okabe and Ito's, which colour-blind readers can tell apart.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::words::{fixed, safe, significant};
use super::{Chart, Figure, ForestRow, HeatMap, Ink, Layer, Panel, Shape};
use crate::error::{Error, Result};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 860;
const HEAD: u32 = 50;
const FOOT: u32 = 24;
const TEXT: RGBColor = RGBColor(40, 44, 52);

fn colour(ink: Ink) -> RGBColor {
    match ink {
        Ink::Faint => RGBColor(165, 170, 178),
        Ink::Data => RGBColor(0, 114, 178),
        Ink::Other => RGBColor(204, 121, 167),
        Ink::Feature => RGBColor(0, 158, 115),
        Ink::Model => RGBColor(230, 130, 0),
        Ink::Alert => RGBColor(200, 40, 20),
    }
}

fn font(size: u32, across: HPos) -> TextStyle<'static> {
    ("sans-serif", size)
        .into_font()
        .color(&TEXT)
        .pos(Pos::new(across, VPos::Center))
}

impl Figure {
    pub fn svg(&self) -> Result<String> {
        let columns = self.columns.max(1);
        let rows = self.panels.len().div_ceil(columns);
        let height = |panel: &Panel| match panel {
            Panel::Chart(chart) if chart.is_square => 420,
            Panel::Chart(_) if rows > 3 => 130,
            Panel::Chart(_) => 200,
            Panel::Map(_) => 240,
            Panel::Bars(_, bars) => 30 + 18 * bars.len() as u32,
            Panel::Forest(_, rows) => 60 + 20 * rows.len() as u32,
            Panel::Heat(names, _) => 30 + 22 * names.len() as u32,
        };
        let body = self.panels.iter().map(height).max().unwrap_or(0) * rows as u32;
        let mut svg = String::new();
        self.draw(
            &SVGBackend::with_string(&mut svg, (WIDTH, HEAD + body + FOOT)).into_drawing_area(),
            (rows, columns),
            body,
        )
        .map_err(Error::new)?;
        Ok(svg)
    }

    fn draw(&self, area: &Area, grid: (usize, usize), body_height: u32) -> Drawn {
        area.fill(&WHITE)?;
        area.draw_text(&safe(&self.title), &font(19, HPos::Left), (8, 14))?;
        let mut x = 8;
        for layer in self.legend() {
            let (ink, is_band) = (colour(layer.ink), matches!(layer.shape, Shape::Band(_)));
            match layer.shape {
                Shape::Dots => area.draw(&Circle::new((x + 11, 38), 3, ink.filled()))?,
                Shape::Line if is_dashed(layer) => {
                    area.draw(&plotters::element::DashedPathElement::new(
                        [(x, 38), (x + 22, 38)],
                        4,
                        3,
                        ink.stroke_width(2),
                    ))?
                }
                _ => area.draw(&Rectangle::new(
                    [
                        (x, if is_band { 33 } else { 37 }),
                        (x + 22, if is_band { 43 } else { 39 }),
                    ],
                    ink.mix(if is_band { 0.2 } else { 1.0 }).filled(),
                ))?,
            }
            area.draw_text(&safe(&layer.name), &font(15, HPos::Left), (x + 28, 38))?;
            x += 44 + 7 * layer.name.chars().count() as i32;
        }
        area.draw_text(
            &safe(&self.x_label),
            &font(15, HPos::Center),
            (WIDTH as i32 / 2, (HEAD + body_height + 8) as i32),
        )?;
        for (panel, cell) in self.panels.iter().zip(
            area.margin(HEAD, FOOT, 0, 0)
                .split_evenly((grid.0.max(1), grid.1)),
        ) {
            match panel {
                Panel::Chart(chart) => draw_chart(&cell, chart)?,
                Panel::Map(map) => draw_map(&cell, map)?,
                Panel::Bars(label, bars) => draw_bars(&cell, label, bars)?,
                Panel::Forest(label, rows) => draw_forest(&cell, label, rows)?,
                Panel::Heat(names, cells) => draw_heat(&cell, names, cells)?,
            }
        }
        area.present()
    }
}

fn is_dashed(layer: &Layer) -> bool {
    matches!(layer.ink, Ink::Data | Ink::Other)
}

fn draw_chart(area: &Area, chart: &Chart) -> Drawn {
    let ((left, right), (low, high)) = (chart.x_bounds(), chart.y_bounds());
    let (width, height) = area.dim_in_pixel();
    let side = if chart.is_square {
        (width + 44).saturating_sub(height + 60) / 2
    } else {
        0
    };
    area.draw_text(
        &safe(&chart.caption()),
        &font(15, HPos::Left),
        (side as i32 + 60, 9),
    )?;
    let mut builder = ChartBuilder::on(area);
    let pad = if chart.is_square {
        0.0
    } else {
        0.04 * (high - low)
    };
    builder
        .margin_top(20)
        .margin_left(side)
        .margin_right(side + 12)
        .x_label_area_size(24)
        .y_label_area_size(60);
    let mut axes = builder.build_cartesian_2d(left..right, low - pad..high + pad)?;
    let label = |value: &f64| {
        significant(
            if value.abs() < 1e-9 * (high - low) {
                0.0
            } else {
                *value
            },
            4,
        )
        .parse::<f64>()
        .map_or(String::new(), super::rows::number_cell)
    };
    axes.configure_mesh()
        .x_labels(8)
        .y_labels(5)
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.06))
        .axis_style(colour(Ink::Faint))
        .label_style(("sans-serif", 14).into_font().color(&TEXT))
        .x_label_formatter(&label)
        .y_label_formatter(&label)
        .draw()?;
    for layer in &chart.layers {
        let ink = colour(layer.ink);
        let places: Vec<usize> = (0..layer.points.len()).collect();
        let is_shown = |&index: &usize| {
            layer.points[index].1.is_finite() && (left..=right).contains(&layer.points[index].0)
        };
        for run in places
            .chunk_by(|a, b| is_shown(a) == is_shown(b))
            .filter(|run| is_shown(&run[0]))
        {
            let points = run.iter().map(|&index| layer.points[index]);
            let stroke = ink.stroke_width(if layer.ink == Ink::Faint { 1 } else { 2 });
            match &layer.shape {
                Shape::Line if is_dashed(layer) => axes.draw_series(DashedLineSeries::new(
                    points,
                    if layer.ink == Ink::Data { 6 } else { 2 },
                    2,
                    stroke,
                ))?,
                Shape::Line => axes.draw_series(LineSeries::new(points, stroke))?,
                Shape::Dots => axes.draw_series(points.map(|point| {
                    Circle::new(
                        point,
                        if layer.ink == Ink::Alert { 5 } else { 3 },
                        ink.mix(0.8).filled(),
                    )
                }))?,
                Shape::Bars => axes.draw_series(
                    points.map(|(x, y)| PathElement::new([(x, 0.0), (x, y)], ink.stroke_width(6))),
                )?,
                Shape::Band(upper) => {
                    let outline: Vec<(f64, f64)> = points
                        .chain(
                            run.iter()
                                .rev()
                                .map(|&index| (layer.points[index].0, upper[index])),
                        )
                        .collect();
                    axes.draw_series([Polygon::new(outline, ink.mix(0.16).filled())])?
                }
            };
        }
    }
    Ok(())
}

fn draw_map(area: &Area, map: &HeatMap) -> Drawn {
    /// Beyond these, rows of time are averaged.
    const MAX_COLUMNS: f64 = 250.0;
    let (curves, (start, end)) = (
        map.curves(),
        (map.x_range.0, map.x_range.1.max(map.x_range.0 + 1.0)),
    );
    let (top, columns) = (
        curves.len().max(1) as f64,
        ((end - start) * map.rate).clamp(1.0, MAX_COLUMNS) as usize,
    );
    let caption = format!(
        "{}: blue is {}, and orange {}",
        safe(&map.label),
        significant(map.range.low, 2),
        significant(map.range.high, 2)
    );
    area.draw_text(&caption, &font(15, HPos::Left), (110, 9))?;
    let mut builder = ChartBuilder::on(area);
    builder
        .margin_top(30)
        .margin_right(12)
        .margin_left(110)
        .x_label_area_size(24);
    let mut axes = builder.build_cartesian_2d(start..end, 0.0..top)?;
    axes.configure_mesh()
        .disable_mesh()
        .x_label_formatter(&|time| super::rows::number_cell(*time))
        .label_style(("sans-serif", 14).into_font().color(&TEXT))
        .draw()?;
    let time = |column: usize| start + (end - start) * column as f64 / columns as f64;
    for (curve, row) in curves.iter().zip(0..) {
        let y = top - f64::from(row);
        axes.draw_series((0..columns).filter_map(|column| {
            let shade = map.shade(&[curve], column, columns)?;
            let ink = colour(if shade < 0.0 { Ink::Data } else { Ink::Model }).mix(shade.abs());
            Some(Rectangle::new(
                [(time(column), y), (time(column + 1), y - 1.0)],
                ink.filled(),
            ))
        }))?;
    }
    let (mut y, origin) = (top, area.get_base_pixel());
    let pixel = |point: (f64, f64)| {
        (
            axes.backend_coord(&point).0 - origin.0,
            axes.backend_coord(&point).1 - origin.1,
        )
    };
    for (name, curves) in map.groups.iter().filter(|(_, curves)| !curves.is_empty()) {
        area.draw(&PathElement::new(
            [pixel((start, y)), pixel((end, y))],
            TEXT,
        ))?;
        area.draw_text(
            &safe(name),
            &font(14, HPos::Right),
            (104, pixel((start, y - curves.len() as f64 / 2.0)).1),
        )?;
        y -= curves.len() as f64;
    }
    for &(time, is_rise) in map
        .marks
        .iter()
        .filter(|mark| (start..=end).contains(&mark.0))
    {
        area.draw_text(
            if is_rise { "▲" } else { "▼" },
            &font(12, HPos::Center),
            (pixel((time, top)).0, 23),
        )?;
    }
    Ok(())
}

fn draw_bars(area: &Area, label: &str, bars: &[(String, f64)]) -> Drawn {
    let width = area.dim_in_pixel().0 as i32;
    let (zero, reach) = (width * 7 / 10, f64::from(width) / 5.0);
    let largest = bars
        .iter()
        .map(|bar| bar.1.abs())
        .fold(f64::MIN_POSITIVE, f64::max);
    area.draw_text(&safe(label), &font(15, HPos::Center), (zero, 10))?;
    for (y, (name, value)) in (30..).step_by(18).zip(bars) {
        area.draw_text(
            &format!("{}  {}", safe(name), significant(*value, 3)),
            &font(14, HPos::Right),
            (width / 2 - 8, y),
        )?;
        let ink = colour(if *value < 0.0 { Ink::Data } else { Ink::Model });
        area.draw(&Rectangle::new(
            [
                (zero, y - 6),
                (zero + (value / largest * reach) as i32, y + 6),
            ],
            ink.filled(),
        ))?;
    }
    Ok(())
}

fn draw_forest(area: &Area, label: &str, rows: &[ForestRow]) -> Drawn {
    let (width, reach) = (area.dim_in_pixel().0 as i32, ForestRow::reach(rows));
    let (zero, half, bottom) = (width / 2, width / 4, 22 + 20 * rows.len() as i32);
    let x = |value: f64| zero + ((value / reach).clamp(-1.0, 1.0) * f64::from(half)) as i32;
    area.draw_text(&safe(label), &font(16, HPos::Center), (zero, 10))?;
    let axes = [
        vec![(zero, 22), (zero, bottom)],
        vec![(zero - half, bottom), (zero + half, bottom)],
    ];
    for line in axes {
        area.draw(&PathElement::new(line, colour(Ink::Faint)))?;
    }
    for value in [-reach, 0.0, reach] {
        area.draw_text(
            &significant(value, 2),
            &font(13, HPos::Center),
            (x(value), bottom + 12),
        )?;
    }
    for (y, row) in (32..).step_by(20).zip(rows) {
        let ink = colour(row.ink);
        area.draw_text(
            &safe(&row.name),
            &font(14, HPos::Right),
            (zero - half - 12, y),
        )?;
        area.draw(&PathElement::new(
            [(x(row.interval.low), y), (x(row.interval.high), y)],
            ink.stroke_width(2),
        ))?;
        area.draw(&Circle::new(
            (x(row.value), y),
            4,
            if row.ink == Ink::Model {
                ink.filled()
            } else {
                ink.stroke_width(2)
            },
        ))?;
        area.draw_text(
            &safe(&row.remark),
            &font(14, HPos::Left),
            (zero + half + 12, y),
        )?;
    }
    Ok(())
}

fn draw_heat(area: &Area, names: &[String], cells: &[Vec<(Option<f64>, &str)>]) -> Drawn {
    const NAMES: i32 = 200;
    let width = ((area.dim_in_pixel().0 as i32 - NAMES) / names.len().max(1) as i32).clamp(2, 70);
    for (row, (name, cells)) in (0..).zip(names.iter().zip(cells)) {
        area.draw_text(
            &format!("{} {}", safe(name), row + 1),
            &font(14, HPos::Right),
            (NAMES - 8, 35 + 22 * row),
        )?;
        area.draw_text(
            &(row + 1).to_string(),
            &font(14, HPos::Center),
            (NAMES + width * row + width / 2, 12),
        )?;
        for (column, (r, marks)) in (0..).zip(cells) {
            let (x, y, size) = (NAMES + width * column, 24 + 22 * row, r.unwrap_or(0.0));
            let ink =
                colour(if size < 0.0 { Ink::Data } else { Ink::Model }).mix(0.85 * size.abs());
            area.draw(&Rectangle::new(
                [(x, y), (x + width - 1, y + 21)],
                ink.filled(),
            ))?;
            let text = if width >= 56 {
                format!("{}{marks}", fixed(*r, 2))
            } else if width >= 22 {
                fixed(*r, 1).replace("0.", ".")
            } else {
                String::new()
            };
            area.draw_text(&text, &font(13, HPos::Center), (x + width / 2, y + 11))?;
        }
    }
    Ok(())
}
