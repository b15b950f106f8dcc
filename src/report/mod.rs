//! Results as text, JSON, CSV, SVG and HTML. Figures are described once here, and drawn by the terminal and by SVG alike.

pub mod advice;
pub mod catalogue;
pub mod check;
pub mod compare;
mod document;
pub mod effects;
pub mod equations;
mod figure;
pub mod fit;
mod html;
pub mod listeners;
pub mod matrices;
pub mod origin;
pub mod page;
mod plots;
pub mod ratings;
pub mod regress;
pub mod rows;
pub mod scan;
pub mod scores;
pub mod search;
pub mod steps;
mod svg;
pub mod time_series;
pub mod words;

pub use document::{Block, Document, Table};
pub use figure::{Chart, Figure, ForestRow, HeatMap, Ink, Layer, Panel, Shape};
pub use plots::{Plot, Scene};

/// A command's result in both of its forms.
pub struct Report {
    pub document: Document,
    pub json: serde_json::Value,
}
