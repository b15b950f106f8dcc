//! `workspace.toml`: what it may say, how its models are written, and saving into it.

mod input_sets;
mod manifest;
mod model_spec;
mod models;
mod pattern;
pub mod presets;
mod protect;
mod provenance;
mod save;
mod supplied;
mod tables;

pub use input_sets::{Inputs, expand_inputs};
pub use manifest::{FORMAT, MANIFEST, Outliers, Sealed, Workspace};
pub use model_spec::{GENERAL, ModelSpec, NO_PRIOR, find_prior};
pub use pattern::{Pattern, is_clutter};
pub use provenance::{Chooser, Provenance, digest};
pub use save::{Saved, add_model, save_model, set_ratings_pattern};
pub use supplied::{plain_inputs, supplied};
