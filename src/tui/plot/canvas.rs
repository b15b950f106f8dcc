//! Dots on a grid of cells. Whatever is not finite, or lies outside the bounds, is left undrawn.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::report::{Ink, Layer, Shape};
use crate::tui::glyphs::Glyphs;
use crate::tui::theme::Theme;

#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    dots: u8,
    ink: Option<Ink>,
    is_point: bool,
    /// Whether two curves pass through it.
    is_shared: bool,
    band: Option<Ink>,
}

/// What an empty cell inside a band shows.
pub fn shading(theme: &Theme, ink: Ink) -> char {
    match (theme.band(ink).bg, ink) {
        (Some(_), _) => ' ',
        (None, Ink::Model) => '·',
        (None, _) => '░',
    }
}

pub struct Canvas {
    area: Rect,
    glyphs: Glyphs,
    bounds: [(f64, f64); 2],
    cells: Vec<Cell>,
    /// Faint bars are results and not background, so they are drawn as clearly as dim text.
    has_bars: bool,
}

impl Canvas {
    pub fn new(area: Rect, bounds: [(f64, f64); 2], glyphs: Glyphs) -> Self {
        Self {
            area,
            glyphs,
            bounds,
            has_bars: false,
            cells: vec![Cell::default(); area.area() as usize],
        }
    }

    /// The last dot across, and down.
    fn reach(&self) -> (f64, f64) {
        let (across, down) = self.glyphs.resolution();
        (
            (usize::from(self.area.width) * across) as f64 - 1.0,
            (usize::from(self.area.height) * down) as f64 - 1.0,
        )
    }

    /// In dots from the top left.
    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let ([(left, right), (low, high)], reach) = (self.bounds, self.reach());
        (
            (x - left) / (right - left) * reach.0,
            (high - y) / (high - low) * reach.1,
        )
    }

    /// The cell's column for `x`, if it is in view.
    pub fn column(&self, x: f64) -> Option<u16> {
        let across = self.place((x, 0.0)).0.round();
        (0.0..=self.reach().0)
            .contains(&across)
            .then(|| (across as usize / self.glyphs.resolution().0) as u16)
    }

    fn cell(&mut self, (x, y): (f64, f64)) -> Option<(&mut Cell, u8)> {
        let ((x, y), reach, (across, down)) = (
            (x.round(), y.round()),
            self.reach(),
            self.glyphs.resolution(),
        );
        let (x, y) = ((0.0..=reach.0).contains(&x) && (0.0..=reach.1).contains(&y))
            .then_some((x as usize, y as usize))?;
        Some((
            &mut self.cells[y / down * usize::from(self.area.width) + x / across],
            1 << (y % down * across + x % across),
        ))
    }

    /// The row for `y`, if it is in view.
    pub fn row(&self, y: f64) -> Option<u16> {
        let down = self.place((0.0, y)).1.round();
        (0.0..=self.reach().1)
            .contains(&down)
            .then(|| (down as usize / self.glyphs.resolution().1) as u16)
    }

    /// A cell has one colour, so where curves meet it takes neither's. What is faint gives way.
    fn mark(&mut self, place: (f64, f64), ink: Ink, is_point: bool) {
        if let Some((cell, dot)) = self.cell(place) {
            let (kept, is_shared) = match cell.ink {
                Some(Ink::Faint) if ink != Ink::Faint => (0, false),
                Some(other) if ink == Ink::Faint && other != ink => return,
                other => (
                    cell.dots,
                    cell.is_shared || other.is_some_and(|other| other != ink),
                ),
            };
            *cell = Cell {
                dots: kept | dot,
                ink: Some(ink),
                is_point,
                is_shared,
                band: cell.band,
            };
        }
    }

    /// The dots from one place up to another, as far as they lie in view across.
    fn between(
        &self,
        from: (f64, f64),
        to: (f64, f64),
    ) -> impl Iterator<Item = (f64, f64)> + use<> {
        let reach = self.reach();
        let along = |share: f64| {
            (
                from.0 + share * (to.0 - from.0),
                (from.1 + share * (to.1 - from.1)).clamp(-reach.1 - 9.0, 2.0 * reach.1 + 9.0),
            )
        };
        let share_at = |x: f64| {
            if to.0 == from.0 {
                f64::from(x > from.0)
            } else {
                ((x - from.0) / (to.0 - from.0)).clamp(0.0, 1.0)
            }
        };
        let shares = [share_at(-1.0), share_at(reach.0 + 1.0)];
        let (start, end) = (
            along(shares[0].min(shares[1])),
            along(shares[0].max(shares[1])),
        );
        let steps = (end.0 - start.0)
            .abs()
            .max((end.1 - start.1).abs())
            .ceil()
            .max(1.0);
        let is_drawn = shares[0] != shares[1] && (start.0 + start.1 + end.0 + end.1).is_finite();
        (0..if is_drawn { steps as usize + 1 } else { 0 })
            .map(move |step| step as f64 / steps)
            .map(move |share| {
                (
                    start.0 + share * (end.0 - start.0),
                    start.1 + share * (end.1 - start.1),
                )
            })
    }

    pub fn paint(&mut self, layer: &Layer, theme: &Theme) {
        let places: Vec<(f64, f64)> = layer
            .points
            .iter()
            .map(|&point| self.place(point))
            .collect();
        match &layer.shape {
            Shape::Dots => {
                for place in places {
                    self.mark(place, layer.ink, true);
                }
            }
            Shape::Bars => {
                self.has_bars = true;
                let zero = self.place((0.0, 0.0)).1;
                for (x, y) in places {
                    for place in self.between((x, zero), (x, y)) {
                        self.mark(place, layer.ink, false);
                    }
                }
            }
            Shape::Line => self.stroke(&places, layer.ink, theme.dashes(layer.ink)),
            Shape::Band(upper) => {
                let tops: Vec<f64> = upper.iter().map(|&y| self.place((0.0, y)).1).collect();
                for i in 1..places.len() {
                    self.fill(
                        [(places[i - 1], tops[i - 1]), (places[i], tops[i])],
                        layer.ink,
                    );
                }
            }
        }
    }

    fn stroke(&mut self, places: &[(f64, f64)], ink: Ink, dashes: &[bool]) {
        let pattern = if self.glyphs == Glyphs::Ascii {
            &[true]
        } else {
            dashes
        };
        let (mut count, mut last) = (0, None);
        for (index, &to) in places.iter().enumerate() {
            // A point after a gap is drawn by itself.
            let from = index
                .checked_sub(1)
                .map(|before| places[before])
                .filter(|from| from.1.is_finite())
                .unwrap_or(to);
            for place in self.between(from, to) {
                let dot = Some((place.0.round(), place.1.round()));
                if std::mem::replace(&mut last, dot) != dot {
                    if pattern[count % pattern.len()] {
                        self.mark(place, ink, false);
                    }
                    count += 1;
                }
            }
        }
    }

    /// Shades, between two `(bottom place, top)` edges, the cells whose middles the band covers.
    fn fill(&mut self, [(from, from_top), (to, to_top)]: [((f64, f64), f64); 2], ink: Ink) {
        let (across, down) = self.glyphs.resolution();
        let middle = |cell: u16, size: usize| (f64::from(cell) + 0.5) * size as f64 - 0.5;
        let first = (from.0 / across as f64 - 1.0).max(0.0) as u16;
        for column in (first..self.area.width)
            .take_while(|&column| middle(column, across) <= to.0 + 0.5)
            .filter(|&column| middle(column, across) >= from.0 - 0.5)
        {
            let share = ((middle(column, across) - from.0) / (to.0 - from.0)).clamp(0.0, 1.0);
            let (top, bottom) = (
                from_top + share * (to_top - from_top),
                from.1 + share * (to.1 - from.1),
            );
            let thin = (down as f64 - (bottom - top)).max(0.0) / 2.0;
            for row in (0..self.area.height)
                .filter(|&row| (top - thin..bottom + thin).contains(&middle(row, down)))
            {
                self.cells[usize::from(row) * usize::from(self.area.width) + usize::from(column)]
                    .band = Some(ink);
            }
        }
    }

    /// Empty cells show the time cursor's column, and the row of 0.
    pub fn show(&self, buffer: &mut Buffer, theme: &Theme, cursor: Option<u16>, zero: Option<u16>) {
        for (position, cell) in self.area.positions().zip(&self.cells) {
            let background = cell.band.and_then(|ink| theme.band(ink).bg);
            let (character, style) = match (cell.ink, cell.band) {
                (Some(ink), _) if cell.is_point => (self.glyphs.dot(ink), theme.ink(ink)),
                (Some(ink), _) => (
                    self.glyphs.character(cell.dots, ink),
                    if cell.is_shared {
                        theme.both
                    } else if ink == Ink::Faint && self.has_bars {
                        theme.dim
                    } else {
                        theme.ink(ink)
                    },
                ),
                _ if cursor == Some(position.x - self.area.x) => ('┊', theme.dim),
                _ if zero == Some(position.y - self.area.y) && self.glyphs != Glyphs::Ascii => {
                    ('┈', theme.border)
                }
                (None, Some(ink)) => (shading(theme, ink), theme.band(ink)),
                (None, None) => continue,
            };
            buffer[position]
                .set_char(character)
                .set_style(background.map_or(style, |colour| style.bg(colour)));
        }
    }
}
