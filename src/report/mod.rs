//! Results as text, JSON, tables, figures and a report. A figure is described once, for the terminal and the page alike.

pub mod advice;
pub mod axis;
pub mod catalogue;
pub mod check;
pub mod compare;
mod document;
pub mod drawing;
pub mod effects;
pub mod equations;
mod figure;
pub mod fit;
mod html;
mod latex;
pub mod listeners;
pub mod matrices;
pub mod origin;
pub mod paper;
mod plots;
pub mod ratings;
pub mod regress;
pub mod rows;
pub mod scan;
pub mod scores;
pub mod search;
pub mod steps;
mod tables;
pub mod time_series;
pub mod words;

pub use axis::Axis;
pub use document::{Block, Document, Table};
pub use figure::{Chart, Figure, ForestRow, HeatMap, Ink, Layer, Panel, Shape};
pub use plots::{Plot, Scene};
pub use tables::Markup;

/// A command's result in both of its forms.
pub struct Report {
    pub document: Document,
    pub json: serde_json::Value,
}
