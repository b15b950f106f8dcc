//! One open workspace. `state` holds it, and each other file adds one kind of thing that can be done with it.

mod analysing;
mod choosing;
mod editing;
mod estimating;
mod hinting;
mod loading;
mod regressing;
mod saving;
mod state;

pub use state::Session;
