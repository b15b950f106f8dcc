//! Fitted models as files, the built-in one, and the recipe by which a model's inputs are made.

pub mod general;
mod known;
mod model;
mod prior;
mod recipe;

pub use known::{Identity, Sketch};
pub use model::{DerivedInput, SavedModel, Trained};
pub use prior::{Offer, PriorModel};
pub use recipe::Recipe;
