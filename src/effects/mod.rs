//! Which inputs move the ratings within songs, how strongly and how late.

mod analysis;
mod delays;
mod effect;
mod estimate;
mod groups;
mod held_out;
mod individual;
mod process;
mod profile;
mod sample;
mod sign_flip;
mod songs;
mod steps;
pub mod time_series;

pub use analysis::{Effects, narrowed};
pub use delays::{Delay, adopt_delays, delays, grade};
pub use effect::{Effect, Estimate, Finding};
pub use individual::{Individual, PartGain};
pub use sample::{Dynamics, seconds_of};
#[cfg(feature = "internals")]
pub use steps::Grade;
pub use steps::{StepEstimate, StepOptions, estimate_steps, graded_steps, model_steps};
