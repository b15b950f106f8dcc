//! The loop of edit, look and decide: edits, undo, the board, hints and background jobs. It knows no terminal.

mod analyses;
mod autosave;
mod board;
mod change;
mod effort;
mod hints;
mod history;
mod jobs;
mod outcome;
mod regressor;
mod session;

pub use autosave::add_to_board;
pub use board::Entry;
pub use change::changes;
pub use jobs::{Priority, Update, Worker, Workers};
pub use outcome::Outcome;
pub use session::Session;
