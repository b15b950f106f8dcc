//! Every plot, as a function of what is being looked at.

mod diagnostics;
mod listeners;
mod responses;
mod song;
mod structures;

use super::Figure;
use crate::model::Fitted;
use crate::validate::{Evaluation, ScanPoint, StepEstimate};
use crate::workspace::{Song, Study};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Plot {
    /// A song's ratings, with the simulation over them
    Fit,
    /// One input over a song
    Feature,
    /// What each input adds to the simulation at one moment
    Contributions,
    /// The step response of one input: the model's over the data's
    Step,
    /// The step responses of all pairs
    StepGrid,
    /// The gain of one input by frequency
    Frequency,
    /// The residuals' autocorrelation
    Autocorrelation,
    /// The residuals' correlation with one input
    CrossCorrelation,
    /// The poles, on the unit circle
    Poles,
    /// The singular values that suggest a state-space order
    SingularValues,
    /// Every rater's curve, with mean, median and what was removed
    Raters,
    /// A song's path over the plane of the first two outputs
    Plane,
    /// Fit against parameters over the scan's grid
    Scan,
    /// Fit against parameters of the structures tried
    #[value(skip)]
    Board,
}

/// What is being looked at, and the results that are at hand.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub study: &'a Study,
    pub evaluation: Option<&'a Evaluation>,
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
    /// For the grid of step responses, which begins at `input` if it cannot show all.
    pub most_inputs: usize,
    pub interpolated: f64,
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
            other: None,
            song: 0,
            input: None,
            output: None,
            rater: None,
            cursor: None,
            window: None,
            show_bands: false,
            residuals_of_song: false,
            most_inputs: usize::MAX,
            interpolated: 0.0,
            steps: &[],
            singular_values: &[],
            scan: &[],
            tried: &[],
            chosen: [None; 2],
        }
    }

    fn song(&self) -> Result<&'a Song, String> {
        self.study.songs.get(self.song).ok_or_else(|| "no song is on show".to_owned())
    }

    fn evaluation(&self) -> Result<&'a Evaluation, String> {
        self.evaluation.ok_or_else(|| "no model has been fitted".to_owned())
    }

    fn input(&self) -> Result<&'a str, String> {
        self.input.ok_or_else(|| "there are no inputs".to_owned())
    }

    fn outputs(&self) -> impl Iterator<Item = (usize, &'a String)> + Clone + use<'a> {
        let only = self.output;
        self.study.outputs.iter().enumerate().filter(move |(output, _)| only.is_none_or(|only| only == *output))
    }
}

/// The place of an input among a model's own.
fn place_in(model: &Fitted, input: &str) -> Option<usize> {
    model.structure.inputs.iter().position(|own| own.name == input)
}

type Draw = fn(&Scene) -> Result<Figure, String>;

impl Plot {
    pub fn title(self) -> &'static str {
        self.declared().0
    }

    fn declared(self) -> (&'static str, Draw) {
        match self {
            Self::Fit => ("Fit", song::fit),
            Self::Feature => ("Feature", song::feature),
            Self::Contributions => ("Contributions", song::contributions),
            Self::Step => ("Step", responses::step),
            Self::StepGrid => ("Steps", responses::grid),
            Self::Frequency => ("Frequency", responses::frequency),
            Self::Autocorrelation => ("Residual ACF", diagnostics::autocorrelation),
            Self::CrossCorrelation => ("Residuals", diagnostics::cross_correlation),
            Self::Poles => ("Poles", diagnostics::poles),
            Self::SingularValues => ("Singular values", diagnostics::singular_values),
            Self::Raters => ("Raters", listeners::raters),
            Self::Plane => ("Plane", listeners::plane),
            Self::Scan => ("Scan", structures::scan),
            Self::Board => ("Fit against size", structures::board),
        }
    }

    /// A figure without panels says why in its note. Each plot gives only the part of its title that varies.
    pub fn figure(self, scene: &Scene) -> Figure {
        let (title, draw) = self.declared();
        match draw(scene) {
            Ok(figure) if figure.title.is_empty() => Figure { title: title.to_owned(), ..figure },
            Ok(figure) => Figure { title: format!("{title} · {}", figure.title), ..figure },
            Err(reason) => Figure::empty(title, reason),
        }
    }
}
