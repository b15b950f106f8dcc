//! Every plot, as a function of what is being looked at.

mod audience;
mod contributions;
mod diagnostics;
mod forest;
mod listeners;
mod music;
mod pieces;
mod predicted;
mod responses;
mod scene;
mod song;
mod structures;

use strum::{EnumMessage, IntoStaticStr, VariantArray};

pub use self::scene::Scene;
use super::Figure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Plot {
    /// A song's ratings, with the simulation over them
    Fit,
    /// All songs in one panel: one after another, or their means if they are many
    Pieces,
    /// One input over a song
    Feature,
    /// A piano roll or a spectrogram, with inputs under it
    Music,
    /// What the inputs add to the simulation over time
    Drivers,
    /// What each input adds to the simulation at one moment
    Contributions,
    /// The step response of one input: the model's over the data's
    Step,
    /// The step responses of all pairs, strongest first
    StepGrid,
    /// The effect of each input, with its interval
    Effects,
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
    /// Every rater's ratings as a heat map, with the moments that they share
    Heat,
    /// The mean curves of groups of listeners
    Groups,
    /// A song's path over the plane of the first two outputs
    Plane,
    /// Fit against parameters over the scan's grid
    Scan,
    /// Fit against parameters of the structures tried
    Board,
}

type Draw = fn(&Scene) -> Result<Figure, String>;

impl Plot {
    pub fn title(self) -> &'static str {
        self.declared().0
    }

    fn declared(self) -> (&'static str, Draw) {
        match self {
            Self::Fit => ("Fit", song::fit),
            Self::Pieces => ("All pieces", pieces::pieces),
            Self::Feature => ("Feature", music::feature),
            Self::Music => ("Music", music::music),
            Self::Drivers => ("Drivers", contributions::drivers),
            Self::Contributions => ("Contributions", contributions::contributions),
            Self::Step => ("Step", responses::step),
            Self::StepGrid => ("Steps", responses::grid),
            Self::Effects => ("Effects", forest::effects),
            Self::Frequency => ("Frequency", responses::frequency),
            Self::Autocorrelation => ("Residual ACF", diagnostics::autocorrelation),
            Self::CrossCorrelation => ("Residuals", diagnostics::cross_correlation),
            Self::Poles => ("Poles", diagnostics::poles),
            Self::SingularValues => ("Singular values", diagnostics::singular_values),
            Self::Raters => ("Raters", listeners::raters),
            Self::Heat => ("Listeners", audience::heat),
            Self::Groups => ("Groups", audience::groups),
            Self::Plane => ("Plane", listeners::plane),
            Self::Scan => ("Scan", structures::scan),
            Self::Board => ("Fit against size", structures::board),
        }
    }

    /// A figure without panels says why in its note. Each plot gives only the part of its title that varies.
    pub fn figure(self, scene: &Scene) -> Figure {
        let (mut title, draw) = self.declared();
        if self == Self::Fit && scene.study.is_unrated {
            title = "Predicted";
        }
        match draw(scene) {
            Ok(figure) if figure.title.is_empty() => Figure {
                title: title.to_owned(),
                ..figure
            },
            Ok(figure) => Figure {
                title: format!("{title} · {}", figure.title),
                ..figure
            },
            Err(reason) => Figure::empty(title, reason),
        }
    }
}
