//! A cursor in a list that scrolls.

use std::ops::Range;

/// Rows kept in view beyond the cursor.
const MARGIN: usize = 2;

#[derive(Debug, Clone, Copy, Default)]
pub struct Scroll {
    pub cursor: usize,
    pub offset: usize,
    /// Rows in view.
    pub height: usize,
    pub length: usize,
}

impl Scroll {
    pub fn step(&mut self, rows: isize) {
        self.cursor = self
            .cursor
            .saturating_add_signed(rows)
            .min(self.length.saturating_sub(1));
    }

    pub fn set_length(&mut self, length: usize) {
        self.length = length;
        self.step(0);
    }

    /// Scrolls as little as keeps the cursor in view.
    pub fn fit(&mut self, height: usize) {
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        let least = (self.cursor + margin + 1).saturating_sub(height);
        self.offset = self
            .offset
            .max(least)
            .min(self.cursor.saturating_sub(margin))
            .min(self.length.saturating_sub(height));
        self.height = height;
    }

    /// For text, which has no cursor and scrolls with every step.
    pub fn fit_text(&mut self, lines: usize, height: usize) {
        self.set_length(lines.saturating_sub(height) + 1);
        (self.offset, self.height) = (self.cursor, height);
    }

    pub fn shown(&self) -> Range<usize> {
        self.offset.min(self.length)..(self.offset + self.height).min(self.length)
    }

    /// As `12/140`, if not all is in view.
    pub fn position(&self) -> String {
        if self.length > self.height {
            format!("{}/{}", self.cursor + 1, self.length)
        } else {
            String::new()
        }
    }
}

/// Whether every word of the filter is in the text.
pub fn passes(filter: &str, text: &str) -> bool {
    filter.is_empty() || {
        let text = text.to_lowercase();
        filter
            .to_lowercase()
            .split_whitespace()
            .all(|word| text.contains(word))
    }
}
