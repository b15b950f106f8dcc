//! A heat map of curves over time, with two rows in each cell.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::chart::plot_area;
use crate::report::HeatMap;
use crate::report::words::significant;
use crate::tui::Look;
use crate::tui::glyphs::Glyphs;
use crate::tui::text::{clipped, span};

/// From low to high, where there are no colours or no half blocks.
const SHADES: [char; 7] = ['.', ',', '-', '=', '+', '*', '#'];

fn step<T: Copy>(steps: &[T], shade: f64) -> T {
    steps[((shade + 1.0) / 2.0 * (steps.len() - 1) as f64).round() as usize]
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
    let colours =
        Some(&theme.heat[..]).filter(|colours| !colours.is_empty() && look.glyphs != Glyphs::Ascii);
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
    let (halves, columns) = (2 * usize::from(plot.height), usize::from(plot.width));
    let shade = |top: usize, bottom: usize, column: usize| {
        let first = top * curves.len() / halves;
        map.shade(
            &curves[first..(bottom * curves.len() / halves).max(first + 1)],
            column,
            columns,
        )
    };
    for position in plot.positions() {
        let (top, column) = (
            2 * usize::from(position.y - plot.y),
            usize::from(position.x - plot.x),
        );
        let Some(colours) = colours else {
            buffer[position]
                .set_char(shade(top, top + 2, column).map_or(' ', |shade| step(&SHADES, shade)));
            continue;
        };
        match [top, top + 1]
            .map(|half| shade(half, half + 1, column).map(|shade| step(colours, shade)))
        {
            [Some(upper), lower] => buffer[position]
                .set_char('▀')
                .set_fg(upper)
                .set_bg(lower.unwrap_or(Color::Reset)),
            [None, Some(lower)] => buffer[position].set_char('▄').set_fg(lower),
            [None, None] => continue,
        };
    }
    let (mut before, gutter) = (0, plot.x - area.x);
    for (name, own) in map.groups.iter().filter(|(_, own)| !own.is_empty()) {
        let y = plot.y
            + ((before * usize::from(plot.height) + curves.len() / 2) / curves.len())
                .min(usize::from(plot.height) - 1) as u16;
        let name = name.strip_prefix("cluster ").unwrap_or(name);
        span(
            format!(
                "{:>1$}",
                clipped(name, usize::from(gutter) - 1),
                usize::from(gutter) - 1
            ),
            theme.dim,
        )
        .render(Rect::new(area.x, y, gutter, 1), buffer);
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
        let share = (time - map.x_range.0) / (map.x_range.1 - map.x_range.0);
        if (0.0..=1.0).contains(&share) {
            let style = if cursor == Some(time) {
                theme.title
            } else {
                style
            };
            buffer[(
                plot.x + (share * f64::from(plot.width - 1)).round() as u16,
                plot.y - 1,
            )]
                .set_char(glyph)
                .set_style(style);
        }
    }
    plot
}
