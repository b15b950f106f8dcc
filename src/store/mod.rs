//! Files that the program writes or reads for itself: atomically, in the user's folders, with names kept as text.

mod atomic;
mod cache;
pub mod folders;
pub mod tables;
mod toml_file;

pub use atomic::{create, folder_of, lock, write};
pub use cache::Cache;
pub use toml_file::TomlFile;
