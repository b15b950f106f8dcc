//! Fitted models as files, and the recipe by which one's inputs are made.

mod model;
mod recipe;

pub use model::{DerivedInput, SavedModel, Trained};
pub use recipe::Recipe;
