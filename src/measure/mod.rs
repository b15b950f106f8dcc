//! Measures one song's files, through the cache, into columns on one grid.

mod cached;
mod files;
mod inputs;
mod tracks;

pub use tracks::Tracks;
