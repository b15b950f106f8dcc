//! The state of a listener's sitting.

use ratatui::layout::Rect;

use super::Look;
use crate::error::Error;
use crate::listen::{Player, Recorder, Sitting};

pub const TUTORIAL_PAGES: usize = 3;

/// A song that has been begun.
pub struct Hearing {
    pub recorder: Recorder,
    /// None while paused.
    pub player: Option<Player>,
    pub position: f64,
    pub length: f64,
}

pub struct Rating {
    pub sitting: Sitting,
    pub look: Look,
    pub is_muted: bool,
    /// The tutorial's page, until it is over.
    pub tutorial: Option<usize>,
    /// Across and up, from −1 to 1.
    pub pointer: [f64; 2],
    pub hearing: Option<Hearing>,
    pub problem: Option<Error>,
    pub screen: Rect,
}
