//! The characters that plots are drawn with.

use ratatui::buffer::Buffer;
use serde::Deserialize;

use crate::report::Ink;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Glyphs {
    #[default]
    Braille,
    /// For fonts without Braille
    Blocks,
    /// Also for the borders and marks
    Ascii,
}

impl Glyphs {
    pub fn next(self) -> Self {
        [Self::Blocks, Self::Ascii, Self::Braille][self as usize]
    }

    /// Dots in a cell, across and down.
    pub fn resolution(self) -> (usize, usize) {
        [(2, 4), (2, 2), (1, 1)][self as usize]
    }

    /// `dots` has a bit for each, row by row from the top left.
    pub fn character(self, dots: u8, ink: Ink) -> char {
        match self {
            Self::Braille => ratatui::symbols::braille::BRAILLE[usize::from(dots)],
            Self::Blocks => ratatui::symbols::pixel::QUADRANTS[usize::from(dots)],
            Self::Ascii => ['.', 'o', '+', '~', '#', '*', 'X'][ink as usize],
        }
    }

    pub fn dot(self, ink: Ink) -> char {
        match (self, ink) {
            (Self::Ascii, _) => self.character(1, ink),
            (_, Ink::Alert) => '◆',
            _ => '•',
        }
    }

    /// A short stretch of line, for a legend.
    pub fn sample(self, ink: Ink, pattern: &[bool]) -> String {
        let row = if self == Self::Braille { 2 } else { 0 };
        let dot = |x: usize| u8::from(pattern[x % pattern.len()]) << (row + x % 2);
        (0..3)
            .map(|cell| self.character(dot(2 * cell) | dot(2 * cell + 1), ink))
            .collect()
    }

    /// In ASCII, replaces the program's own symbols throughout a frame. Letters in names stay as they are.
    pub fn restrict(self, buffer: &mut Buffer) {
        const PLAIN: [(&str, char); 24] = [
            ("≤←", '<'),
            ("╭╮╰╯┼±", '+'),
            ("┏┓┗┛■█", '#'),
            ("─–−", '-'),
            ("━", '='),
            ("│┃┊▏┌", '|'),
            ("▸›→", '>'),
            ("□·…┈", '.'),
            ("░▒", ':'),
            ("▲↑", '^'),
            ("▼↓▾", 'v'),
            ("●★•", '*'),
            ("○", 'o'),
            ("◆", '@'),
            ("✗×", 'x'),
            ("²₂", '2'),
            ("Δ", 'd'),
            ("α", 'a'),
            ("β", 'b'),
            ("τ", 't'),
            ("₁", '1'),
            ("₀", '0'),
            ("γ", 'g'),
            ("ε", 'e'),
        ];
        for cell in buffer
            .content
            .iter_mut()
            .filter(|cell| self == Self::Ascii && !cell.symbol().is_ascii())
        {
            if let Some((_, plain)) = PLAIN
                .iter()
                .find(|(symbols, _)| symbols.contains(cell.symbol()))
            {
                cell.set_char(*plain);
            }
        }
    }
}
