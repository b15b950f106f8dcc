//! How listeners differ, and where they move together.

mod activity;
mod attributes;
mod audience;
mod clusters;
mod contrasts;
mod crossed;
mod delays;
mod habits;
mod order;
mod parting;
mod personal;
mod reliability;
mod responses;
mod together;

pub use activity::{Direction, MIN_LISTENERS, Moment, WINDOW_SECONDS, changes_before};
pub use attributes::{Attribute, Attributes};
pub use audience::Audience;
pub use contrasts::{Comparison, Contrast, Difference, Measure, songs_in_common};
#[cfg(feature = "internals")]
pub use crossed::{Cell, Crossed, Songs};
pub use order::Order;
pub use personal::{Personal, personal_models};
pub use responses::{Response, responses};
pub use together::{Piece, Together};
