//! Measures one song's files, through the cache, into columns on one grid.

mod cached;
mod files;
mod inputs;
mod outline;
mod priors;
mod tracks;

pub use cached::checksum;
pub use outline::outline;
pub use priors::Prediction;
pub use tracks::Tracks;
