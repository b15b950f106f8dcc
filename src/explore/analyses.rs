//! The slower questions about the data and the model, with their answers so far.

use std::sync::{Arc, OnceLock};

use super::jobs::Job;
use crate::analysis::{Listeners, NamedModel};
use crate::effects::{Delay, Effects, StepEstimate};
use crate::error::Result;
use crate::features::Outline;
use crate::listeners::Together;
use crate::model::{Input, Structure};
use crate::saved::SavedModel;
use crate::validate::{Correlogram, Evaluation, Leftover, Progress, ScanPoint};

#[derive(Default)]
pub struct Searching {
    pub job: Job,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Scanning {
    pub job: Job,
    pub done: usize,
    pub points: Vec<ScanPoint>,
    /// The model whose inputs were scanned.
    pub(super) base: Option<NamedModel>,
}

/// A model from the board, fitted to today's data to set beside the draft. Its name is its label there.
#[derive(Default)]
pub struct Comparison {
    pub job: Job,
    pub with: Option<NamedModel>,
    pub evaluation: Option<Evaluation>,
}

/// The effects of the draft's inputs. They are estimated only while someone looks at them, or waits for their delays.
#[derive(Default)]
pub struct Estimating {
    pub job: Job,
    pub(super) is_wanted: bool,
    pub(super) adopts_delays: bool,
    /// Those that the results are, or will be, about.
    pub(super) inputs: Option<Vec<Input>>,
    /// The last result, which is stale while the job runs.
    pub result: Option<Result<Effects>>,
    pub(super) delays: Option<Vec<Delay>>,
}

/// How the listeners differ, which is worked out only while someone looks.
#[derive(Default)]
pub struct Comparing {
    pub job: Job,
    pub(super) is_wanted: bool,
    pub result: Option<Result<Together>>,
}

/// The picture of one song's music.
#[derive(Default)]
pub struct Outlining {
    pub job: Job,
    pub(super) song: Option<usize>,
    pub outline: Option<Arc<Outline>>,
}

#[derive(Default)]
pub struct Analyses {
    pub music: Outlining,
    pub together: Comparing,
    pub(super) listeners_job: Job,
    pub listeners: Listeners,
    pub steps_job: Job,
    pub steps: Vec<StepEstimate>,
    /// The inputs that `steps` is, or will be, about.
    pub(super) stepped: Option<Structure>,
    pub effects: Estimating,
    pub(super) diagnosis_job: Job,
    /// Whether anyone is looking at the singular values and leftovers.
    pub(super) wants_diagnosis: bool,
    /// The input whose correlation with the residuals someone is looking at.
    pub(super) correlated: Option<String>,
    /// An input's name, and that correlation by output. The last one stays on show until the next is in.
    pub cross_correlation: (String, Vec<Correlogram>),
    /// The outcome's model with its inputs' ranges in all songs, once a plot has needed them.
    pub saved: OnceLock<SavedModel>,
    pub singular_values: Vec<f64>,
    /// By output.
    pub leftovers: Vec<Option<Leftover>>,
    pub scan: Scanning,
    pub search: Searching,
    pub comparison: Comparison,
}
