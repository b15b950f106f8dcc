//! A workspace's songs in memory, and the data sets that are assembled from them.

mod checks;
mod datasets;
mod draft;
mod groups;
mod infer;
mod init;
mod leaks;
mod loading;
mod measuring;
mod opening;
mod priors;
mod raters;
mod seal;
mod song;
mod song_values;
mod songs;

pub use groups::Twins;
pub use infer::files_in;
#[cfg(feature = "internals")]
pub use init::TEMPLATES;
pub use init::init;
pub use song::{Song, State};
pub use songs::{Selection, Study};
