//! affectid finds out how music moves its listeners. Its interface is its commands, their JSON and its files: this
//! library is internal, and changes freely.
//!
//! Data flows one way: each module below imports only from those above it.

mod error;

mod cancel;

mod limits;

mod series;

mod read;

mod features;

mod ratings;

mod model;

mod validate;

mod effects;

mod listeners;

mod regress;

mod store;

mod workspace;

mod saved;

mod inventory;

mod measure;

mod study;

mod analysis;

mod demo;

mod explore;

mod listen;

mod report;

mod tui;

mod cli;

pub use cli::main;

/// The layers, for the project's own tests and benchmarks.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($layer:ident)*) => { $(pub mod $layer { pub use crate::$layer::*; })* };
    }
    open!(error cancel series read features ratings model validate effects regress store workspace);
    open!(listeners saved study analysis demo explore report tui);
}
