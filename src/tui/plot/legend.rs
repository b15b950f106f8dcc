//! The legend on a pane's border.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::canvas::shading;
use crate::report::words::shortened;
use crate::report::{Figure, Ink, Layer, Panel, Shape};
use crate::tui::Look;
use crate::tui::text::span;

const MIN_NAME_WIDTH: usize = 5;
/// Names are cut no shorter than this for the sake of a band or an overlap.
const GOOD_NAME_WIDTH: usize = 13;

/// What a layer looks like, and its name.
type Entry<'a> = (Span<'static>, &'a str);

fn entry<'a>(layer: &'a Layer, look: &Look) -> Entry<'a> {
    let (theme, ink) = (look.theme(), layer.ink);
    let sample = match layer.shape {
        Shape::Band(_) => span(shading(theme, ink).to_string().repeat(2), theme.band(ink)),
        Shape::Dots => span(look.glyphs.dot(ink).to_string(), theme.ink(ink)),
        Shape::Line | Shape::Bars => {
            span(look.glyphs.sample(ink, theme.dashes(ink)), theme.ink(ink))
        }
    };
    (sample, &layer.name)
}

/// The colour that a cell takes where curves meet, if a chart has several.
fn overlap(figure: &Figure, look: &Look) -> Option<Entry<'static>> {
    let is_curve = |layer: &&Layer| {
        layer.shape == Shape::Line
            && layer.ink != Ink::Faint
            && layer.points.iter().any(|point| point.1.is_finite())
    };
    let has_several = |panel: &Panel| matches!(panel, Panel::Chart(chart) if chart.layers.iter().filter(is_curve).count() > 1);
    let style = look.theme().both;
    (style.fg.is_some() && figure.panels.iter().any(has_several)).then(|| {
        (
            span(look.glyphs.sample(Ink::Model, &[true]), style),
            "overlap",
        )
    })
}

/// With `name_width`, the samples are cut short too.
fn line(entries: &[Entry], name_width: Option<usize>, look: &Look) -> Line<'static> {
    let mut line = Line::default();
    for (sample, name) in entries {
        if !line.spans.is_empty() {
            line.push_span(span("  ", Style::new()));
        }
        let (cells, name) = name_width.map_or((usize::MAX, (*name).to_owned()), |width| {
            (2, shortened(name, width))
        });
        line.push_span(span(
            String::from_iter(sample.content.chars().take(cells)),
            sample.style,
        ));
        line.push_span(span(format!(" {name}"), look.theme().dim));
    }
    line
}

/// Every curve is named, if need be briefly. Bands and the colour of overlaps follow as far as they fit in `width`.
pub fn legend(figure: &Figure, look: &Look, width: usize) -> Line<'static> {
    let layers = figure.legend();
    let curves = layers.partition_point(|layer| layer.upper().is_empty());
    let entries = Vec::from_iter(
        layers
            .iter()
            .map(|layer| entry(layer, look))
            .chain(overlap(figure, look)),
    );
    let longest = entries.iter().map(|entry| entry.1.len()).max().unwrap_or(0);
    let forms = |count: usize, min: usize| {
        let brief = (min..=longest.min(width).max(min)).rev().map(Some);
        [None]
            .into_iter()
            .chain(brief)
            .map(move |names| (count, names))
    };
    let with_more = (curves + 1..=entries.len())
        .rev()
        .flat_map(|count| forms(count, GOOD_NAME_WIDTH));
    let fewer = (0..curves).rev().map(|count| (count, Some(MIN_NAME_WIDTH)));
    with_more
        .chain(forms(curves, MIN_NAME_WIDTH))
        .chain(fewer)
        .map(|(count, names)| line(&entries[..count], names, look))
        .find(|line| line.width() <= width)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Axis, Chart};
    use crate::tui::LookOptions;

    #[test]
    fn long_names_are_cut_before_a_curve_is_left_out() {
        let look = Look::load(&LookOptions::default(), None).unwrap();
        let names = [
            "tonal_dissonance_hk",
            "timbral_width",
            "the rest",
            "loudness",
        ];
        let layers = names.map(|name| Layer::line(name, Ink::Data, [(0.0, 0.0)]));
        let figure = Figure::new("", Axis::time(), [Chart::new("", layers)]);
        let text = legend(&figure, &look, 52).to_string();
        assert!(
            text.contains("tona…") && text.ends_with("loudness"),
            "{text}"
        );
    }
}
