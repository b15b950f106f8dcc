//! A data set dealt into folds, with everything that one fit can leave for the next.
//!
//! An estimator never holds the data. It gets a [`Preparation`], which computes things by fold or by song but does not
//! show them, and a [`Training`], which is the only key to those things and opens just its own folds.

mod columns;
mod data;
mod gram;
mod products;
mod training;

pub use columns::Column;
pub use data::FoldedData;
pub use gram::Gram;
pub use training::{BySong, FoldedGram, FoldedSums, Preparation, Training};
