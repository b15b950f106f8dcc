//! affectid finds out how music moves its listeners.
//!
//! Data flows one way: each module below imports only from those above it.

pub mod error;

pub mod cancel;
pub mod limits;

pub mod series;

pub mod read;

pub mod features;

pub mod ratings;

pub mod model;

pub mod validate;

pub mod regress;

pub mod workspace;

pub mod demo;

pub mod explore;

pub mod listen;

pub mod report;

pub mod tui;

pub mod cli;
