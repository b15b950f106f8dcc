//! Finds a workspace's files and pairs them by song. It reads the tables, but no audio or MIDI.

mod files;
mod panels;

pub use files::{Inventory, SongFiles};
