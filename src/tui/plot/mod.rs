//! Draws a figure in character cells.

mod canvas;
mod chart;
mod heat_map;
mod legend;
mod tables;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

pub use self::legend::legend;
pub use self::tables::Matrix;
use super::Look;
use super::text::{span, wrap, write_lines};
use crate::report::{Figure, Panel};

/// Rows that one chart of a grid needs.
pub const MIN_CHART_ROWS: usize = 5;

/// How far along the x axis of a one-column figure in `area` the cell at `x` is, from 0 to 1.
pub fn share_across(area: Rect, x: u16) -> f64 {
    let plot = chart::plot_area(area);
    (f64::from(x.saturating_sub(plot.x)) / f64::from(plot.width.max(2) - 1)).min(1.0)
}

pub fn draw(buffer: &mut Buffer, area: Rect, figure: &Figure, look: &Look) {
    // Only whole notes are shown.
    let (mut note, room) = (
        Vec::new(),
        if figure.panels.is_empty() {
            area.height
        } else {
            area.height / 3
        },
    );
    for lines in figure
        .notes
        .iter()
        .map(|note| wrap(note, area.width.saturating_sub(2).into()))
    {
        if note.len() + lines.len() <= room.into() || figure.panels.is_empty() {
            note.extend(lines);
        }
    }
    let note_rows = if figure.panels.is_empty() {
        room
    } else {
        note.len() as u16
    };
    let [body, note_area] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(note_rows)]).areas(area);
    write_lines(
        buffer,
        note_area,
        note.into_iter()
            .map(|line| span(format!(" {line}"), look.theme().dim).into()),
    );

    // Side by side needs room for names; otherwise the panels are stacked.
    let columns = figure.columns.clamp(1, usize::from(area.width / 25).max(1));
    let rows = figure.panels.len().div_ceil(columns);
    let has_axis = matches!(
        figure.panels.first(),
        Some(Panel::Chart(_) | Panel::Map(_) | Panel::Music(..))
    ) && body.height > 3;
    let [charts, axis] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(has_axis.into())]).areas(body);
    let across = |area: Rect| {
        Layout::horizontal(vec![Constraint::Fill(1); columns])
            .spacing(1)
            .split(area)
            .to_vec()
    };
    let cells: Vec<Rect> = Layout::vertical(vec![Constraint::Fill(1); rows])
        .split(charts)
        .iter()
        .flat_map(|row| across(*row))
        .collect();
    for (index, (panel, cell)) in figure
        .panels
        .iter()
        .zip(cells)
        .enumerate()
        .filter(|(_, (_, cell))| !cell.is_empty())
    {
        let with_axis = |buffer: &mut Buffer, plot: Rect, bounds| {
            if index + columns >= figure.panels.len() && has_axis && !plot.is_empty() {
                chart::draw_x_axis(
                    buffer,
                    Rect {
                        y: axis.y,
                        height: 1,
                        ..plot
                    },
                    cell.right(),
                    bounds,
                    &figure.x_axis,
                    look.theme(),
                );
            }
        };
        match panel {
            Panel::Chart(own) => {
                let plot = chart::draw(buffer, cell, own, figure.cursor, look);
                with_axis(buffer, plot, own.x_bounds());
            }
            Panel::Map(map) => {
                let plot = heat_map::draw(buffer, cell, map, figure.cursor, look);
                with_axis(buffer, plot, map.x_bounds());
            }
            Panel::Music(outline, window) => {
                let plot =
                    heat_map::draw_music(buffer, cell, outline, *window, figure.cursor, look);
                with_axis(buffer, plot, *window);
            }
            Panel::Bars(label, bars) => tables::bars(buffer, cell, label, bars, look.theme()),
            Panel::Forest(label, rows) => tables::forest(buffer, cell, label, rows, look.theme()),
            Panel::Heat(names, cells) => tables::heat(buffer, cell, names, cells, look.theme()),
        }
    }
}
