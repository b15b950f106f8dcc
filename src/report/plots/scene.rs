//! What the plots are drawn from.

use std::sync::{Arc, OnceLock};

use crate::effects::{Effects, StepEstimate};
use crate::features::Outline;
use crate::listeners::{Order, Together};
use crate::model::Fitted;
use crate::saved::SavedModel;
use crate::study::{Song, Study};
use crate::validate::{Correlogram, Evaluation, ScanPoint};

/// What is being looked at, and the results that are at hand.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub study: &'a Study,
    pub evaluation: Option<&'a Evaluation>,
    /// A quick fit whose curve stands in until the next evaluation has come.
    pub provisional: Option<&'a Fitted>,
    /// A second model to draw beside the first, with its name.
    pub other: Option<(&'a str, &'a Evaluation)>,
    /// Among the study's songs.
    pub song: usize,
    pub input: Option<&'a str>,
    /// None means all of them.
    pub output: Option<usize>,
    pub rater: Option<&'a str>,
    /// Seconds from the audio's start.
    pub cursor: Option<f64>,
    /// The stretch of the song on show.
    pub window: Option<(f64, f64)>,
    pub show_bands: bool,
    pub residuals_of_song: bool,
    /// How many charts there is room for, one above the other, and the rank of the first in the grid of step responses.
    pub max_inputs: usize,
    pub first_input: usize,
    /// Of the song.
    pub outline: Option<&'a Arc<Outline>>,
    pub interpolated: f64,
    pub effects: Option<&'a crate::error::Result<Effects>>,
    pub together: Option<&'a crate::error::Result<Together>>,
    pub order: Order,
    /// The name of an input, and its correlation with each output's residuals. If none, it is worked out on the spot.
    pub cross_correlation: Option<&'a (String, Vec<Correlogram>)>,
    /// Where to keep the evaluation's model from one figure to the next, since its ranges are over all songs.
    pub saved: Option<&'a OnceLock<SavedModel>>,
    pub steps: &'a [StepEstimate],
    pub singular_values: &'a [f64],
    pub scan: &'a [ScanPoint],
    /// The parameters and the held-out R² by output of each structure tried.
    pub tried: &'a [(usize, Vec<Option<f64>>)],
    /// The chosen point of the scan, and that of the structures tried.
    pub chosen: [Option<usize>; 2],
}

impl<'a> Scene<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self {
            study,
            evaluation: None,
            provisional: None,
            other: None,
            song: 0,
            input: None,
            output: None,
            rater: None,
            cursor: None,
            window: None,
            show_bands: false,
            residuals_of_song: false,
            max_inputs: usize::MAX,
            first_input: 0,
            outline: None,
            interpolated: 0.0,
            effects: None,
            together: None,
            order: Order::Name,
            cross_correlation: None,
            saved: None,
            steps: &[],
            singular_values: &[],
            scan: &[],
            tried: &[],
            chosen: [None; 2],
        }
    }

    pub(super) fn song(&self) -> Result<&'a Song, String> {
        self.study
            .songs
            .get(self.song)
            .ok_or_else(|| "no song is on show".to_owned())
    }

    pub(super) fn check_inputs(&self) -> Result<(), String> {
        if self.study.inputs.is_empty() {
            return Err(
                "there are no inputs: these ratings come without music or features".to_owned(),
            );
        }
        Ok(())
    }

    pub fn evaluation(&self) -> Result<&'a Evaluation, String> {
        self.check_inputs()?;
        self.evaluation
            .ok_or_else(|| "no model has been fitted".to_owned())
    }

    pub(super) fn input(&self) -> Result<&'a str, String> {
        self.check_inputs()?;
        self.input.ok_or_else(|| "there are no inputs".to_owned())
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = (usize, &'a String)> + Clone + use<'a> {
        let only = self.output;
        self.study
            .outputs
            .iter()
            .enumerate()
            .filter(move |(output, _)| only.is_none_or(|only| only == *output))
    }
}

/// The place of an input among a model's own.
pub(super) fn place_in(model: &Fitted, input: &str) -> Option<usize> {
    model
        .structure
        .inputs
        .iter()
        .position(|own| own.name == input)
}
