//! A model with its coefficients: what it simulates, predicts and responds.

use nalgebra::Complex;

use super::lags::Lags;
use super::pem::{Predictor, Rows};
use super::polynomial::Polynomial;
use super::signals::Signals;
use super::state_space::StateSpace;
use super::system::eigenvalues;
use super::{Centre, Family, Input, Scaling, Source, Structure, System, Withheld};
use crate::error::Result;
use crate::series::Recording;
use crate::series::linalg::Matrix;
use crate::series::stats::mean;

/// A column of values per output.
pub type Curves = Vec<Vec<f64>>;

/// What one coefficient multiplies.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// None for a term of a state equation.
    pub output: Option<usize>,
    pub name: String,
    pub lag: usize,
    /// The structure's input that it belongs to.
    pub input: Option<usize>,
}

#[derive(Debug, Clone)]
pub(super) enum Form {
    Polynomial(Polynomial),
    StateSpace(StateSpace),
    Lags(Lags),
}

impl Form {
    pub fn new(structure: &Structure) -> Self {
        match structure.family {
            Family::Ss => Self::StateSpace(StateSpace::new(structure)),
            Family::Lags => Self::Lags(Lags::new(structure)),
            _ => Self::Polynomial(Polynomial::new(structure)),
        }
    }

    /// `lags` has none: it predicts by simulating.
    pub fn predictor(&self) -> Option<&dyn Predictor> {
        match self {
            Self::Polynomial(form) => Some(form),
            Self::StateSpace(form) => Some(form),
            Self::Lags(_) => None,
        }
    }
}

impl Structure {
    /// As [`Fitted::skip`].
    pub fn skip(&self) -> usize {
        Form::new(&self.trimmed()).predictor().map_or(0, Predictor::skip)
    }
}

#[derive(Debug, Clone)]
pub struct Fitted {
    /// Trimmed.
    pub structure: std::sync::Arc<Structure>,
    pub rate: f64,
    pub scaling: Scaling,
    pub theta: Vec<f64>,
    /// Λ, the covariance of the one-step errors; for `lags`, of the errors on held-out songs.
    pub noise: Matrix,
    /// Vectors whose outer products add up to the covariance of `theta`; none if it was not estimated.
    pub spread: Vec<Vec<f64>>,
    pub withheld: Option<Withheld>,
    /// The coefficients whose terms are constant, or repeat others.
    pub undetermined: Vec<usize>,
    /// By output: half the width of the band that holds 98% of a new song's ratings.
    pub held_out_band: Option<Vec<f64>>,
    pub converged: bool,
    /// For `lags`, by output: the ridge of the changes and that of the level.
    pub ridges: Vec<[f64; 2]>,
    pub(super) form: std::sync::Arc<Form>,
    /// Where each input is among the columns of the songs to be simulated.
    pub(super) sources: Vec<Option<Source>>,
}

impl Fitted {
    /// A model for songs whose columns are `inputs`, with no noise or uncertainty yet.
    pub fn new(structure: Structure, inputs: &[String], rate: f64, scaling: Scaling, theta: Vec<f64>) -> Result<Self> {
        Ok(Self {
            sources: Source::resolve(&structure, inputs)?.into_iter().map(Some).collect(),
            form: Form::new(&structure).into(),
            noise: Matrix::zeros(structure.outputs(), structure.outputs()),
            structure: structure.into(),
            rate,
            scaling,
            theta,
            spread: Vec::new(),
            withheld: None,
            undetermined: Vec::new(),
            held_out_band: None,
            converged: true,
            ridges: Vec::new(),
        })
    }

    /// In the order of `theta`.
    pub fn terms(&self, outputs: &[String]) -> Vec<Term> {
        let inputs: Vec<String> = self.structure.inputs.iter().map(Input::label).collect();
        match &*self.form {
            Form::Polynomial(form) => form.terms(&inputs, outputs),
            Form::StateSpace(form) => form.terms(&inputs),
            Form::Lags(form) => form.terms(&inputs, outputs),
        }
    }

    /// Rows at the start of each segment that have no residual.
    pub fn skip(&self) -> usize {
        self.form.predictor().map_or(0, Predictor::skip)
    }

    pub(super) fn music<'a>(&self, song: &'a Recording) -> Signals<'a> {
        Signals::of_music(song, &self.sources, &self.structure, &self.scaling, self.rate)
    }

    pub(super) fn signals<'a>(&self, song: &'a Recording) -> Signals<'a> {
        self.music(song).with_ratings(&self.structure)
    }

    /// The song's values of one of the model's inputs, after its transform; empty if the song lacks it.
    pub fn input<'a>(&self, input: usize, song: &'a Recording) -> std::borrow::Cow<'a, [f64]> {
        self.sources[input].map(|source| source.of(song, self.rate)).unwrap_or_default()
    }

    pub(super) fn run(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut curves = match &*self.form {
            Form::Polynomial(form) => form.simulate(theta, signals),
            Form::StateSpace(form) => form.simulate(theta, signals),
            Form::Lags(form) => form.simulate(theta, signals),
        };
        curves
            .iter_mut()
            .zip(&signals.offsets)
            .for_each(|(curve, offset)| curve.iter_mut().for_each(|value| *value += offset));
        curves
    }

    /// The outputs from the music alone, inside the scale. Under song centring they are changes about 0.
    pub fn predict(&self, song: &Recording) -> Curves {
        let mut curves = self.run(&self.theta, &self.music(song));
        for (curve, bounds) in curves.iter_mut().zip(self.scaling.bounds.iter().flat_map(|all| &all.outputs)) {
            curve.iter_mut().for_each(|value| *value = bounds.scale.clamp(*value));
        }
        curves
    }

    /// The prediction as it is scored.
    pub fn simulate(&self, song: &Recording) -> Curves {
        self.placed(self.predict(song), song)
    }

    /// Under song centring, a rated song's mean is given. It is the mean of the rated rows, whereas the changes are
    /// about the mean of all the music, so the difference between those two is allowed for.
    fn placed(&self, mut curves: Curves, song: &Recording) -> Curves {
        if self.structure.centre == Centre::Song && song.rows_used() > 0 {
            for (curve, ratings) in curves.iter_mut().zip(&song.outputs) {
                let shift = song.mean_of(ratings) - (song.mean_of(curve) - mean(curve));
                curve.iter_mut().for_each(|value| *value += shift);
            }
        }
        curves
    }

    /// The simulation with every input at its mean, and what each input adds to that, before the scale is applied.
    pub fn contributions(&self, song: &Recording) -> (Curves, Vec<Curves>) {
        let with_only = |kept: Option<usize>| {
            let sources: Vec<_> =
                self.sources.iter().enumerate().map(|(input, source)| source.filter(|_| Some(input) == kept)).collect();
            let signals = Signals::of_music(song, &sources, &self.structure, &self.scaling, self.rate);
            self.placed(self.run(&self.theta, &signals), song)
        };
        let base = with_only(None);
        let added = |input| {
            let curves = with_only(Some(input)).into_iter().zip(&base);
            curves.map(|(curve, base)| curve.iter().zip(base).map(|(with, without)| with - without).collect()).collect()
        };
        let parts = (0..self.sources.len()).map(added).collect();
        (base, parts)
    }

    /// The one-step errors for every row of the song, with NaN where there is none.
    pub fn residuals(&self, song: &Recording) -> Curves {
        let outputs = self.structure.outputs();
        let mut residuals = vec![vec![f64::NAN; song.rows]; outputs];
        let predicted = || song.segments_after(self.skip()).flatten();
        match self.form.predictor() {
            Some(predictor) => {
                let mut rows = Rows::new(outputs, 0);
                predictor.predict(&self.theta, &self.signals(song), &mut rows);
                (0..outputs)
                    .for_each(|o| predicted().zip(&rows.errors[o]).for_each(|(row, &error)| residuals[o][row] = error));
            }
            None => {
                let simulated = self.simulate(song);
                (0..outputs).for_each(|o| {
                    predicted().for_each(|row| residuals[o][row] = song.outputs[o][row] - simulated[o][row])
                });
            }
        }
        residuals
    }

    pub(super) fn step_with(&self, theta: &[f64], input: usize, rows: usize) -> Curves {
        let song = Recording::new("", rows, Vec::new(), Vec::new());
        let signals = Signals::step(&song, self.sources.len(), input, self.rate);
        match &*self.form {
            Form::Lags(form) => form.respond(theta, &signals),
            _ => self.run(theta, &signals),
        }
    }

    /// The outputs after one input rises by one of its units in row 0.
    pub fn step_response(&self, input: usize, rows: usize) -> Curves {
        self.step_with(&self.theta, input, rows)
    }

    /// The feedback alone: its A holds the poles, and its free responses are what an initial state can add.
    pub fn modes(&self) -> System {
        match &*self.form {
            Form::Polynomial(form) => form.modes(&self.theta),
            Form::StateSpace(form) => form.matrices(&self.theta).system,
            Form::Lags(form) => form.modes(self.rate),
        }
    }

    /// From centred inputs to centred outputs, delays included.
    pub fn system(&self) -> System {
        match &*self.form {
            Form::Polynomial(form) => form.system(&self.theta),
            Form::StateSpace(form) => form.system(&self.theta),
            Form::Lags(form) => form.system(&self.theta, self.rate),
        }
    }

    /// For `lags`, the named parts that [`Self::system`] leaves out.
    pub fn level_matrices(&self) -> Vec<(&'static str, Matrix)> {
        if let Form::Lags(form) = &*self.form { form.level_matrices(&self.theta) } else { Vec::new() }
    }

    /// From the one-step errors to the outputs.
    pub fn noise_system(&self) -> System {
        let outputs = self.structure.outputs();
        match &*self.form {
            Form::Polynomial(form) => form.noise_system(&self.theta),
            Form::StateSpace(form) => form.noise_system(&self.theta),
            Form::Lags(_) => {
                System::from_taps(outputs, outputs, &[], &(0..outputs).map(|o| (o, o, 0, 1.0)).collect::<Vec<_>>())
            }
        }
    }

    /// Largest first.
    pub fn poles(&self) -> Vec<Complex<f64>> {
        let mut poles = eigenvalues(&self.modes().a).unwrap_or_default();
        poles.sort_by(|a, b| b.norm().total_cmp(&a.norm()).then(b.im.total_cmp(&a.im)));
        poles
    }

    pub fn is_stable(&self) -> bool {
        self.structure.family == Family::Lags || super::system::spectral_radius(&self.modes().a) < 1.0
    }
}
