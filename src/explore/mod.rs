//! The loop of edit, look and decide: edits, undo, the board, hints and background jobs. It knows no terminal.

mod board;
mod hints;
mod history;
mod inquiries;
mod jobs;
mod loading;
mod regressor;
mod saving;
mod session;
mod stash;

pub use board::{Board, Entry};
pub use hints::Hints;
pub use inquiries::{Comparison, Inquiries, Searching};
pub use jobs::{Job, Priority, Update, Workers};
pub use regressor::Regressor;
pub use session::{Draft, Message, Outcome, Session};
