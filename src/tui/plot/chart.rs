//! One chart: its label, its layers, and the ticks of its axes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use crate::report::axis::ticks;
use crate::report::{Axis, Chart};
use crate::tui::Look;
use crate::tui::text::{clipped, span};
use crate::tui::theme::Theme;

/// The same for every chart, so that the time axes of different panes line up.
const GUTTER: u16 = 7;

pub fn plot_area(area: Rect) -> Rect {
    let gutter = GUTTER.min(area.width);
    Rect {
        x: area.x + gutter,
        width: (area.width - gutter).saturating_sub(1),
        ..area
    }
}

/// In the gutter, beside the `row` of the `plot`.
pub fn draw_y_label(buffer: &mut Buffer, plot: Rect, row: u16, text: &str, theme: &Theme) {
    let room = usize::from(GUTTER) - 1;
    span(format!("{:>room$}", clipped(text, room)), theme.dim).render(
        Rect::new(plot.x - GUTTER, plot.y + row, GUTTER - 1, 1),
        buffer,
    );
}

/// Returns the area of the plot itself.
pub fn draw(
    buffer: &mut Buffer,
    area: Rect,
    chart: &Chart,
    cursor: Option<f64>,
    look: &Look,
) -> Rect {
    let theme = look.theme();
    let label_rows = u16::from(!chart.label.is_empty() && area.height > 1);
    let mut plot = plot_area(Rect {
        y: area.y + label_rows,
        height: area.height - label_rows,
        ..area
    });
    if chart.is_square {
        // A cell is about twice as tall as it is wide.
        let width = plot.width.min(2 * plot.height);
        plot = Rect {
            x: plot.x + (plot.width - width) / 2,
            width,
            height: width.div_ceil(2),
            ..plot
        };
    }
    let (name, room) = (&chart.label, usize::from(area.width.saturating_sub(1)));
    let mut details = String::new();
    for detail in &chart.details {
        if name.chars().count() + details.chars().count() + 2 + detail.chars().count() > room {
            break;
        }
        details += &format!("  {detail}");
    }
    let label = [
        span(format!(" {}", clipped(name, room)), Style::new()),
        span(details, theme.dim),
    ];
    Line::from(label.to_vec()).render(
        Rect {
            height: label_rows,
            ..area
        },
        buffer,
    );
    if plot.is_empty() {
        return plot;
    }
    let bounds = chart.y_bounds();
    let mut canvas = Canvas::new(plot, [chart.x_bounds(), bounds], look.glyphs);
    for layer in &chart.layers {
        canvas.paint(layer, theme);
    }
    let zero = canvas
        .row(0.0)
        .filter(|_| !chart.is_square && plot.height > 2);
    canvas.show(buffer, theme, cursor.and_then(|x| canvas.column(x)), zero);
    for (value, text) in ticks(bounds, (usize::from(plot.height) / 2 + 1).min(7)) {
        let text = if text.len() < GUTTER.into() {
            text
        } else {
            text.replacen("0.", ".", 1)
        };
        if let Some(row) = canvas.row(value).filter(|_| text.len() < GUTTER.into()) {
            draw_y_label(buffer, plot, row, &text, theme);
        }
    }
    plot
}

/// Ticks under the plot, and at their end the axis's unit or name, which may reach as far as `right`.
pub fn draw_x_axis(
    buffer: &mut Buffer,
    area: Rect,
    right: u16,
    (low, high): (f64, f64),
    axis: &Axis,
    theme: &Theme,
) {
    let name = clipped(
        if axis.unit.is_empty() {
            &axis.name
        } else {
            axis.unit
        },
        usize::from(area.width / 2 + right - area.right()),
    );
    let (mut free, end) = (
        area.x.saturating_sub(2),
        right
            .saturating_sub(name.width() as u16)
            .min(area.right() + 1),
    );
    span(name, theme.dim).render(Rect::new(end, area.y, right - end, 1), buffer);
    for (tick, text) in ticks((low, high), usize::from(area.width / 7) + 1) {
        let centre = area.x
            + ((tick - low) / (high - low) * f64::from(area.width.saturating_sub(1))).round()
                as u16;
        let width = text.len() as u16;
        let x = centre.saturating_sub(width / 2);
        if x >= free && x + width < end {
            span(text, theme.dim).render(Rect::new(x, area.y, width, 1), buffer);
            free = x + width + 1;
        }
    }
}
