//! Finds a workspace's files and pairs them by song. It reads the tables, but measures no music.

mod files;
mod panels;

pub use files::{Inventory, SongFiles};
