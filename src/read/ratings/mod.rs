//! Rating tables in every layout, as one trace per song, rater and output.

mod file;
mod layout;
mod options;
mod passes;
mod rated;
mod samples;
mod sheets;
mod untimed;

pub use file::{RatingFile, Trace, read};
pub use options::{Headers, Options, Passes, Rows, Sheets, Stamps};
pub use samples::Samples;
