//! A plot as data, with nothing of how it is drawn.

use std::sync::Arc;

use super::Axis;
use super::words::number_cell;
use crate::features::Outline;
use crate::series::stats::{Span, extent, mean_of_known};
use crate::store::tables::{csv, text_cell};

/// What a layer stands for. A theme gives each its colour, and each also has its own stroke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    /// Limits, single raters and other background.
    Faint,
    /// What was rated or estimated from the data.
    Data,
    /// A second curve to set against the others.
    Other,
    Third,
    /// What was measured of the music.
    Feature,
    Model,
    /// What was removed or stands out.
    Alert,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Line,
    Dots,
    /// From 0.
    Bars,
    /// The area up to these values.
    Band(Vec<f64>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// Empty for a layer that the legend leaves out.
    pub name: String,
    pub ink: Ink,
    pub shape: Shape,
    /// A y that is not finite is a gap.
    pub points: Vec<(f64, f64)>,
}

impl Layer {
    pub fn new(
        name: impl Into<String>,
        ink: Ink,
        shape: Shape,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self {
            name: name.into(),
            ink,
            shape,
            points: points.into_iter().collect(),
        }
    }

    pub fn line(
        name: impl Into<String>,
        ink: Ink,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self::new(name, ink, Shape::Line, points)
    }

    /// From `(x, low, high)`.
    pub fn band(
        name: impl Into<String>,
        ink: Ink,
        points: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        let (points, upper): (Vec<_>, _) = points
            .into_iter()
            .map(|(x, low, high)| ((x, low), high))
            .unzip();
        Self::new(name, ink, Shape::Band(upper), points)
    }

    pub fn upper(&self) -> &[f64] {
        if let Shape::Band(upper) = &self.shape {
            upper
        } else {
            &[]
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Chart {
    pub label: String,
    /// For a page; empty if the label says it.
    pub y_label: String,
    /// Where each stretch of the x axis begins, with its name, and a short one for where that does not fit.
    pub sections: Vec<(f64, [String; 2])>,
    /// Readings that follow the label, each shown whole or not at all.
    pub details: Vec<String>,
    /// From back to front.
    pub layers: Vec<Layer>,
    /// Where none is given, the extent of the layers.
    pub x_range: Option<(f64, f64)>,
    pub y_range: Option<(f64, f64)>,
    /// Whether one unit is as long across as it is up.
    pub is_square: bool,
    /// Whether a band may run off the chart, sooner than flatten the lines.
    pub favours_lines: bool,
}

/// Always finite and in order, whatever the values.
fn usable(range: Option<(f64, f64)>) -> (f64, f64) {
    let (low, high) = range.map_or((0.0, 1.0), |(low, high)| {
        (low.clamp(-1e150, 1e150), high.clamp(-1e150, 1e150))
    });
    let pad = if high - low > 1e-9 * high.abs().max(1e-100) {
        0.0
    } else {
        (0.1 * high.abs()).max(0.5)
    };
    (low - pad, high + pad)
}

impl Chart {
    pub fn new(label: impl Into<String>, layers: impl IntoIterator<Item = Layer>) -> Self {
        Self {
            label: label.into(),
            layers: layers.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Gives the charts of a grid one x axis, and those of each column one y axis, so that they can be compared.
    pub fn share_axes(charts: &mut [Self], columns: usize) {
        let x_range = extent(
            charts
                .iter()
                .flat_map(|chart| <[f64; 2]>::from(chart.x_bounds())),
        );
        for column in 0..columns {
            let y_range = extent(
                charts
                    .iter()
                    .skip(column)
                    .step_by(columns)
                    .flat_map(|chart| <[f64; 2]>::from(chart.y_bounds())),
            );
            for chart in charts.iter_mut().skip(column).step_by(columns) {
                (chart.x_range, chart.y_range) = (x_range, y_range);
            }
        }
    }

    pub fn caption(&self) -> String {
        [std::slice::from_ref(&self.label), &self.details]
            .concat()
            .join("  ")
    }

    pub fn x_bounds(&self) -> (f64, f64) {
        usable(self.x_range.or_else(|| {
            extent(
                self.layers
                    .iter()
                    .flat_map(|layer| &layer.points)
                    .map(|point| point.0),
            )
        }))
    }

    /// Of what lies within the x bounds.
    pub fn y_bounds(&self) -> (f64, f64) {
        let (left, right) = self.x_bounds();
        let of_layer = |layer: &Layer| {
            let shown = layer
                .points
                .iter()
                .enumerate()
                .filter(|(_, point)| (left..=right).contains(&point.0));
            let other_end = |index: usize| {
                layer
                    .upper()
                    .get(index)
                    .copied()
                    .or((layer.shape == Shape::Bars).then_some(0.0))
            };
            extent(
                shown
                    .flat_map(|(index, point)| [Some(point.1), other_end(index)])
                    .flatten(),
            )
        };
        let of_layers = |with_bands: bool| {
            let layers = self
                .layers
                .iter()
                .filter(|layer| with_bands || layer.upper().is_empty());
            extent(layers.filter_map(of_layer).flat_map(<[f64; 2]>::from))
        };
        let limited = of_layers(true)
            .zip(of_layers(false))
            .filter(|_| self.favours_lines)
            .map(|(all, (low, high))| {
                let margin = (0.08 * (high - low)).max(0.04 * (all.1 - all.0));
                (all.0.max(low - margin), all.1.min(high + margin))
            });
        usable(self.y_range.or(limited).or_else(|| of_layers(true)))
    }
}

/// An estimate with its interval.
#[derive(Debug, Clone, PartialEq)]
pub struct ForestRow {
    pub name: String,
    pub value: f64,
    pub interval: Span,
    pub ink: Ink,
    /// Whether it stays significant among all tests.
    pub is_firm: bool,
    /// The most useful first, for where not all fit.
    pub remarks: Vec<String>,
}

impl ForestRow {
    /// An axis that holds 0 and every interval.
    pub fn bounds(rows: &[Self]) -> (f64, f64) {
        usable(extent(
            rows.iter()
                .flat_map(|row| [row.interval.low, 0.0, row.interval.high]),
        ))
    }
}

/// Curves as rows of colour over time.
#[derive(Debug, Clone, PartialEq)]
pub struct HeatMap {
    pub label: String,
    /// Named groups of curves, which begin at 0 s and have `rate` values a second.
    pub groups: Vec<(String, Vec<Vec<f64>>)>,
    pub rate: f64,
    pub x_range: (f64, f64),
    /// The values of the two strongest colours.
    pub range: Span,
    /// On a page, where otherwise the high end has the most ink.
    pub is_high_pale: bool,
    /// Times, each with whether it is a rise.
    pub marks: Vec<(f64, bool)>,
}

impl HeatMap {
    pub fn curves(&self) -> Vec<&[f64]> {
        self.groups
            .iter()
            .flat_map(|(_, curves)| curves)
            .map(Vec::as_slice)
            .collect()
    }

    pub fn x_bounds(&self) -> (f64, f64) {
        usable(Some(self.x_range))
    }

    /// From 0 to 1: the mean of `curves` over one of `columns` equal shares of the time on show.
    pub fn shade(&self, curves: &[&[f64]], column: usize, columns: usize) -> Option<f64> {
        let (start, end) = self.x_range;
        let row = |column: usize| {
            ((start + (end - start) * column as f64 / columns as f64) * self.rate + 0.5) as usize
        };
        let rows = row(column)..row(column + 1).max(row(column) + 1);
        let mean = mean_of_known(
            curves
                .iter()
                .flat_map(|curve| rows.clone().filter_map(|row| curve.get(row).copied())),
        )?;
        Some(((mean - self.range.low) / self.range.width()).clamp(0.0, 1.0))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Panel {
    Map(HeatMap),
    /// With the seconds on show.
    Music(Arc<Outline>, (f64, f64)),
    /// A label, and estimates on one axis about 0.
    Forest(String, Vec<ForestRow>),
    Chart(Chart),
    /// A label, and named values.
    Bars(String, Vec<(String, f64)>),
    /// Names, and their correlations with significance marks.
    Heat(Vec<String>, Vec<Vec<(Option<f64>, &'static str)>>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    pub title: String,
    /// What it suggests in plain words, the most useful first; or why it is empty.
    pub notes: Vec<String>,
    pub x_axis: Axis,
    /// Row by row.
    pub panels: Vec<Panel>,
    /// Panels side by side; 0 counts as 1.
    pub columns: usize,
    /// Where on the x axis the time cursor is, in a figure that follows it.
    pub cursor: Option<f64>,
}

impl Figure {
    pub fn new(
        title: impl Into<String>,
        x_axis: Axis,
        charts: impl IntoIterator<Item = Chart>,
    ) -> Self {
        Self {
            title: title.into(),
            x_axis,
            panels: charts.into_iter().map(Panel::Chart).collect(),
            ..Self::default()
        }
    }

    pub fn empty(title: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::new(title, Axis::default(), []).noted([reason.into()])
    }

    pub fn noted(self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let notes = notes
            .into_iter()
            .map(Into::into)
            .filter(|note| !note.is_empty());
        Self {
            notes: notes.collect(),
            ..self
        }
    }

    pub fn note(&self) -> String {
        self.notes.join("; ")
    }

    /// Each named layer once: lines and dots from the back, and then bands.
    pub fn legend(&self) -> Vec<&Layer> {
        let mut legend: Vec<&Layer> = Vec::new();
        for panel in &self.panels {
            let Panel::Chart(chart) = panel else { continue };
            for layer in chart.layers.iter().filter(|layer| {
                !layer.name.is_empty() && layer.points.iter().any(|point| point.1.is_finite())
            }) {
                legend.extend(
                    (!legend.iter().any(|known| known.name == layer.name)).then_some(layer),
                );
            }
        }
        legend.sort_by_key(|layer| !layer.upper().is_empty());
        legend
    }

    /// Every number in the figure, one per line.
    pub fn csv(&self) -> String {
        let mut rows = vec![
            ["panel", "series", "x", "y", "y_upper"]
                .map(str::to_owned)
                .to_vec(),
        ];
        let mut add = |panel: &str, series: &str, numbers: [f64; 3]| {
            rows.push(
                [panel, series]
                    .map(text_cell)
                    .into_iter()
                    .chain(numbers.map(number_cell))
                    .collect(),
            )
        };
        for panel in &self.panels {
            match panel {
                Panel::Chart(chart) => {
                    let caption = chart.caption();
                    for (index, layer) in chart.layers.iter().enumerate() {
                        let is_its_line = |line: &&Layer| {
                            !layer.upper().is_empty()
                                && line.ink == layer.ink
                                && !line.name.is_empty()
                        };
                        let name = match chart.layers.iter().find(is_its_line) {
                            _ if !layer.name.is_empty() => layer.name.clone(),
                            Some(line) => format!("{}, interval", line.name),
                            None => format!("layer {}", index + 1),
                        };
                        let upper =
                            |index: usize| layer.upper().get(index).copied().unwrap_or(f64::NAN);
                        for (index, &(x, y)) in layer.points.iter().enumerate() {
                            add(&caption, &name, [x, y, upper(index)]);
                        }
                    }
                }
                Panel::Map(map) => {
                    for (group, curves) in &map.groups {
                        for (curve, number) in curves.iter().zip(1..) {
                            let name = format!("{group} {number}");
                            curve.iter().enumerate().for_each(|(row, &value)| {
                                add(
                                    &map.label,
                                    name.trim(),
                                    [row as f64 / map.rate, value, f64::NAN],
                                )
                            });
                        }
                    }
                }
                Panel::Music(..) => {}
                Panel::Forest(label, rows) => {
                    for ForestRow {
                        name,
                        value,
                        interval,
                        ..
                    } in rows
                    {
                        add(label, name, [f64::NAN, *value, f64::NAN]);
                        add(
                            label,
                            &format!("{name}, interval"),
                            [f64::NAN, interval.low, interval.high],
                        );
                    }
                }
                Panel::Bars(label, bars) => {
                    for (name, value) in bars.iter() {
                        add(label, name, [f64::NAN, *value, f64::NAN]);
                    }
                }
                Panel::Heat(names, cells) => {
                    for (row, cells) in names.iter().zip(cells) {
                        for (column, cell) in names.iter().zip(cells) {
                            add(
                                row,
                                column,
                                [f64::NAN, cell.0.unwrap_or(f64::NAN), f64::NAN],
                            )
                        }
                    }
                }
            }
        }
        csv(rows)
    }
}
