//! A folder of songs and ratings: its manifest, its cache, the data set assembled from it, and what is saved in it.

mod cache;
mod checks;
pub mod folders;
mod groups;
mod init;
mod inventory;
mod leaks;
mod manifest;
mod model_spec;
mod music;
mod names;
mod panels;
mod pattern;
pub mod presets;
mod protect;
mod save;
mod saved_model;
mod seal;
mod song_values;
pub mod store;
mod study;
pub mod tables;
mod toml_file;

pub use cache::Cache;
pub use init::{TEMPLATES, init};
pub use inventory::{Inventory, SongFiles};
pub use manifest::{MANIFEST, Manifest, Outliers, Workspace};
pub use model_spec::{ModelSpec, expand_inputs};
pub use music::{Music, Recipe};
pub use pattern::Pattern;
pub use save::{Saved, add_model, save_model, set_ratings_pattern};
pub use saved_model::SavedModel;
pub use study::{Selection, Song, State, Study};
pub use toml_file::TomlFile;
