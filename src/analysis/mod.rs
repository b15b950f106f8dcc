//! Puts a study, a model and its validation together, for the commands and the screen alike. Whatever they show is
//! computed here or above, so that every place shows the same number.

mod comparison;
mod dossier;
mod listeners;
mod modelling;
mod named;
mod over_songs;
mod people;
mod summary;

pub use comparison::{Compared, Measures, compare};
pub use dossier::{Dossier, Modelled, Questions};
pub use listeners::Listeners;
pub use modelling::{Modelling, Scope};
pub use named::{Background, NamedModel, Origin, Tried};
pub use over_songs::{Asked, OverSongs};
pub use people::{People, Responses};
pub use summary::Summary;
