//! Shades over time, with two rows in each cell: the listeners' ratings, and the music.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::chart::{draw_y_label, plot_area};
use crate::features::Outline;
use crate::report::HeatMap;
use crate::report::words::significant;
use crate::tui::Look;
use crate::tui::glyphs::Glyphs;
use crate::tui::text::span;

/// From low to high, where there are no colours or no half blocks.
const SHADES: [char; 7] = ['.', ',', '-', '=', '+', '*', '#'];

fn step<T: Copy>(steps: &[T], shade: f64) -> T {
    steps[(shade * (steps.len() - 1) as f64).round() as usize]
}

fn usable<'a>(colours: &'a [Color], look: &Look) -> Option<&'a [Color]> {
    Some(colours).filter(|colours| !colours.is_empty() && look.glyphs != Glyphs::Ascii)
}

/// `shade` takes a row, how many rows there are, and a column. It gives a value from 0 to 1.
fn fill(
    buffer: &mut Buffer,
    plot: Rect,
    colours: Option<&[Color]>,
    shade: impl Fn(usize, usize, usize) -> Option<f64>,
) {
    let rows = usize::from(plot.height);
    for position in plot.positions() {
        let (row, column) = (
            usize::from(position.y - plot.y),
            usize::from(position.x - plot.x),
        );
        let Some(colours) = colours else {
            buffer[position]
                .set_char(shade(row, rows, column).map_or(' ', |shade| step(&SHADES, shade)));
            continue;
        };
        match [2 * row, 2 * row + 1]
            .map(|half| shade(half, 2 * rows, column).map(|shade| step(colours, shade)))
        {
            [Some(upper), lower] => buffer[position]
                .set_char('▀')
                .set_fg(upper)
                .set_bg(lower.unwrap_or(Color::Reset)),
            [None, Some(lower)] => buffer[position].set_char('▄').set_fg(lower),
            [None, None] => continue,
        };
    }
}

pub fn draw_music(
    buffer: &mut Buffer,
    area: Rect,
    outline: &Outline,
    window: (f64, f64),
    cursor: Option<f64>,
    look: &Look,
) -> Rect {
    /// What is fainter is left blank.
    const SILENT: f64 = 0.07;
    let (theme, plot) = (look.theme(), plot_area(area));
    if plot.is_empty() {
        return plot;
    }
    fill(
        buffer,
        plot,
        usable(&theme.music, look),
        |row, rows, column| {
            // A cell holds the strongest of much, so its shade is squared to keep it from glaring.
            Some(outline.shade([row, column], [rows, plot.width.into()], window))
                .filter(|shade| *shade > SILENT)
                .map(|shade| shade * shade)
        },
    );
    for (row, end) in [0, plot.height - 1].into_iter().zip(&outline.ends) {
        draw_y_label(buffer, plot, row, end, theme);
    }
    if let Some(x) = cursor.and_then(|time| column_at(plot, window, time)) {
        for y in plot.top()..plot.bottom() {
            buffer[(x, y)]
                .set_char('┊')
                .set_style(Style::reset().patch(theme.dim));
        }
    }
    plot
}

fn column_at(plot: Rect, (start, end): (f64, f64), time: f64) -> Option<u16> {
    let share = (time - start) / (end - start);
    (0.0..=1.0)
        .contains(&share)
        .then(|| plot.x + (share * f64::from(plot.width - 1)).round() as u16)
}

/// Returns the area of the map itself.
pub fn draw(
    buffer: &mut Buffer,
    area: Rect,
    map: &HeatMap,
    cursor: Option<f64>,
    look: &Look,
) -> Rect {
    let (theme, curves, head) = (look.theme(), map.curves(), 2.min(area.height - 1));
    let plot = plot_area(Rect {
        y: area.y + head,
        height: area.height - head,
        ..area
    });
    if plot.is_empty() || curves.is_empty() {
        return plot;
    }
    let colours = usable(&theme.heat, look);
    let key = match colours {
        Some(colours) => colours
            .iter()
            .map(|&colour| span(" ", Style::new().bg(colour)))
            .collect(),
        None => vec![span(String::from_iter(SHADES), Style::new())],
    };
    let [low, high] = [map.range.low, map.range.high]
        .map(|end| span(format!(" {} ", significant(end, 2)), theme.dim));
    Line::from_iter(
        [span(format!(" {} ", map.label), Style::new()), low]
            .into_iter()
            .chain(key)
            .chain([high]),
    )
    .render(
        Rect {
            height: head.min(1),
            ..area
        },
        buffer,
    );

    // Where the curves outnumber the half rows, neighbours are averaged.
    fill(buffer, plot, colours, |row, rows, column| {
        let first = row * curves.len() / rows;
        map.shade(
            &curves[first..((row + 1) * curves.len() / rows).max(first + 1)],
            column,
            plot.width.into(),
        )
    });
    let mut before = 0;
    for (name, own) in map
        .groups
        .iter()
        .filter(|(name, own)| !name.is_empty() && !own.is_empty())
    {
        let y = plot.y
            + ((before * usize::from(plot.height) + curves.len() / 2) / curves.len())
                .min(usize::from(plot.height) - 1) as u16;
        let name = name.strip_prefix("cluster ").unwrap_or(name);
        draw_y_label(buffer, plot, y - plot.y, name, theme);
        buffer[(plot.x - 1, y)].set_char('┌').set_style(theme.dim);
        before += own.len();
    }
    let marks = map
        .marks
        .iter()
        .map(|&(time, is_rise)| (time, if is_rise { '▲' } else { '▼' }, theme.alert));
    for (time, glyph, style) in cursor
        .map(|time| (time, '┊', theme.title))
        .into_iter()
        .chain(marks)
        .filter(|_| head == 2)
    {
        if let Some(x) = column_at(plot, map.x_range, time) {
            buffer[(x, plot.y - 1)]
                .set_char(glyph)
                .set_style(if cursor == Some(time) {
                    theme.title
                } else {
                    style
                });
        }
    }
    plot
}
