//! Values on a time grid, with gaps, and the folds that songs are dealt into.
//!
//! Inside the program a gap is a NaN. It leaves as an empty cell or a `null`.

mod blocks;
mod blur;
mod dataset;
pub mod filter;
mod folds;
pub mod grid;
pub mod linalg;
mod memo;
mod name;
mod prior;
pub mod resampling;
pub mod stats;

pub use blocks::in_blocks;
pub use blur::Blur;
pub use dataset::{Curves, Dataset, Music, Recording};
pub use folds::{FoldSet, Folds};
pub use memo::{MEGABYTE, Memo};
pub use name::Name;
pub use prior::Prior;
