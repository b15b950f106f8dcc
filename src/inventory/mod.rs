//! Finds a workspace's files and pairs them by song. It reads the tables, but measures no music.

mod columns;
mod files;
mod impossible;
mod outputs;
mod panels;
mod readings;
mod song_files;

pub use files::Inventory;
pub use readings::Readings;
pub use song_files::SongFiles;
