//! Draws a figure for a page: as SVG, and from that as PDF or pixels. Text keeps its size in points whatever the
//! figure's, and nothing rests on colour alone.

mod charts;
mod formats;
mod layout;
mod maps;
mod sheet;
mod tables;

pub use formats::{Format, pixels};
pub use layout::Size;
