//! How far the listeners agree, and so how much of their ratings a model could explain.

use std::sync::Arc;

use crate::ratings::{self, Agreement, Ceiling, Consensus, Panel};
use crate::study::Study;

#[derive(Debug, Clone, Default)]
pub struct Listeners {
    /// By output.
    pub agreements: Vec<Agreement>,
    pub ceilings: Vec<Ceiling>,
    /// The share of rows.
    pub interpolated: f64,
}

impl Listeners {
    pub fn of(study: &Study) -> Self {
        Self::new(&study.panels(), study.outputs.len(), study.consensus())
    }

    pub fn new(panels: &[Arc<Panel>], outputs: usize, rule: Consensus) -> Self {
        Self {
            agreements: ratings::agreements(panels, outputs),
            ceilings: ratings::ceilings(panels, outputs, rule),
            interpolated: ratings::interpolated_share(panels),
        }
    }
}
