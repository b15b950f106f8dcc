//! The panels that are rows of names: bars, a forest plot and correlations.

use super::charts::draw_x_axis;
use super::sheet::{Anchor, Area, GREY, LINE, Sheet, Stroke, colour, fitted, width_of};
use crate::report::words::fixed;
use crate::report::{ForestRow, Ink};

/// Names that are any closer run into each other.
const MIN_ROW: f64 = 0.85 * LINE;

/// Draws the label, the names and an axis about 0. Returns the plot, and the middle of each row that there is room for.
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
    let places = names.len().min(((plot.height() / MIN_ROW) as usize).max(1));
    let mut middles = Vec::from_iter(
        (0..places).map(|row| plot.top + plot.height() * (row as f64 + 0.5) / places as f64),
    );
    if places < names.len()
        && let Some(y) = middles.pop()
    {
        let more = format!("and {} more", names.len() - middles.len());
        sheet.text((cell.left, y), Anchor::Start, &more);
    }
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
    let remark = |row: &ForestRow| row.remarks.join(", ").trim().to_owned();
    let remarks = rows
        .iter()
        .map(|row| width_of(&remark(row)))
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
            sheet.number((plot.right + 8.0, y), Anchor::Start, &remark(row));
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

#[cfg(test)]
mod tests {
    use crate::report::drawing::Size;
    use crate::report::{Figure, Panel};

    #[test]
    fn rows_that_would_overprint_are_counted_instead() {
        let bars = Vec::from_iter((0..38).map(|row| (format!("input{row}"), 1.0)));
        let figure = Figure {
            panels: vec![Panel::Bars(String::new(), bars)],
            ..Figure::default()
        };
        let svg = |height| {
            figure.svg(Size {
                width: 400.0,
                height,
            })
        };
        assert!(svg(None).contains("input37") && !svg(None).contains(" more"));
        assert!(!svg(Some(200.0)).contains("input37") && svg(Some(200.0)).contains(" more"));
    }
}
