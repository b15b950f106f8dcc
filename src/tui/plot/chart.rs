//! One chart: its label, the ends of its y axis, its layers, and the ticks of an x axis.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::canvas::Canvas;
use crate::report::Chart;
use crate::report::words::significant;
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

/// With as many figures as fit in the gutter.
fn y_label(value: f64) -> String {
    let short = |digits| {
        Some(significant(value, digits)).map(|text| {
            if value.abs() < 1.0 {
                text.replacen("0.", ".", 1)
            } else {
                text
            }
        })
    };
    (1..=3)
        .rev()
        .filter_map(short)
        .find(|text| text.len() < GUTTER.into())
        .unwrap_or_default()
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
    let (low, high) = chart.y_bounds();
    let mut canvas = Canvas::new(plot, [chart.x_bounds(), (low, high)], look.glyphs);
    for layer in &chart.layers {
        canvas.paint(layer);
    }
    canvas.show(buffer, theme, cursor.and_then(|x| canvas.column(x)));
    for (y, value) in [(plot.bottom() - 1, low), (plot.y, high)] {
        span(
            format!("{:>1$}", y_label(value), usize::from(GUTTER) - 1),
            theme.dim,
        )
        .render(Rect::new(plot.x - GUTTER, y, GUTTER - 1, 1), buffer);
    }
    plot
}

/// Ticks at round numbers under the plot, and the axis's name from `left` on.
pub fn draw_x_axis(
    buffer: &mut Buffer,
    area: Rect,
    left: u16,
    (low, high): (f64, f64),
    name: &str,
    theme: &Theme,
) {
    let least_step = (high - low) * 7.0 / f64::from(area.width.max(8));
    let unit = 10f64.powf(least_step.log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0]
        .into_iter()
        .map(|factor| factor * unit)
        .find(|&step| step >= least_step)
        .unwrap_or(unit);
    let name = if name.chars().count() < usize::from(area.x - left) {
        format!("{name:>0$}", usize::from(area.x - left) - 1)
    } else {
        name.to_owned()
    };
    let mut free = left + name.chars().count() as u16 + 1;
    span(name, theme.dim).render(
        Rect {
            x: left,
            width: area.right() - left,
            ..area
        },
        buffer,
    );
    for tick in (0..20)
        .map(|index| ((low / step - 1e-9).ceil() + f64::from(index)) * step)
        .take_while(|tick| *tick <= high + 1e-9 * step)
    {
        let text = format!(
            "{:.*}",
            (-step.log10().floor()).clamp(0.0, 9.0) as usize,
            tick + 0.0
        );
        let centre = area.x
            + ((tick - low) / (high - low) * f64::from(area.width.saturating_sub(1))).round()
                as u16;
        let width = text.len() as u16;
        let x = centre
            .saturating_sub(width / 2)
            .min((area.right() + 1).saturating_sub(width));
        if x >= free {
            span(text, theme.dim).render(Rect::new(x, area.y, width, 1), buffer);
            free = x + width + 1;
        }
    }
}
