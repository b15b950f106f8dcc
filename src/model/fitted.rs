//! A model with its coefficients: what it simulates, predicts and responds.

use std::borrow::Cow;
use std::sync::Arc;

use nalgebra::Complex;

use super::bounds::Scaling;
use super::family::{Description, Model, Names, Term, Tuned};
use super::inputs::{Centre, Input, Source};
use super::linear::{LinearModel, Predictor, Rows, System, eigenvalues, spectral_radius};
use super::signals::{RatedSignals, Signals};
use super::spec::Structure;
use crate::error::{Error, Result};
use crate::series::linalg::Matrix;
use crate::series::stats::{THESIS_LEVEL, mean};
use crate::series::{Curves, Music, Recording};

/// Why a model's coefficients have no standard errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    #[error("the model is unstable")]
    Unstable,
    #[error("this family takes them from held-out songs, and has none")]
    NoFormula,
    #[error("there are no held-out songs, and the errors are too correlated for the formula")]
    CorrelatedErrors,
    #[error("there are no held-out songs, and no input acts clearly enough for the formula")]
    NoClearInput,
}

#[derive(Debug, Clone)]
pub struct Fitted {
    /// Trimmed, and with the curves of any prior as its last inputs.
    pub structure: Arc<Structure>,
    pub rate: f64,
    pub scaling: Scaling,
    pub theta: Vec<f64>,
    /// Λ, the covariance of the one-step errors; without a predictor, of the errors on held-out songs.
    pub noise: Matrix,
    /// Vectors whose outer products add up to the covariance of `theta`; none if it was not estimated.
    pub covariance_factor: Vec<Vec<f64>>,
    pub withheld: Option<Withheld>,
    /// The coefficients whose terms are constant, or repeat others.
    pub undetermined: Vec<usize>,
    /// Of its marks and bands.
    pub level: f64,
    /// By output: half the width of the band that holds that share of a new song's ratings.
    pub held_out_band: Option<Vec<f64>>,
    pub converged: bool,
    pub tuned: Vec<Tuned>,
    /// Fisher's information Σ ψ Λ⁻¹ ψᵀ, until the covariance is settled.
    pub(super) information: Option<Matrix>,
    pub(super) model: Arc<dyn Model>,
    /// Where each input is among the columns of the songs to be simulated.
    pub(super) sources: Vec<Source>,
}

impl Fitted {
    /// A model for songs whose columns are `inputs`, with no noise or uncertainty yet.
    pub fn new(
        structure: &Structure,
        inputs: &[String],
        rate: f64,
        scaling: Scaling,
        theta: Vec<f64>,
    ) -> Result<Self> {
        let structure = structure.wired();
        Ok(Self {
            sources: Source::resolve(&structure.inputs, inputs)?,
            model: structure.spec.get().model(structure.wiring(rate)),
            noise: Matrix::zeros(structure.outputs, structure.outputs),
            structure: structure.into(),
            rate,
            scaling,
            theta,
            covariance_factor: Vec::new(),
            withheld: None,
            undetermined: Vec::new(),
            level: THESIS_LEVEL,
            held_out_band: None,
            converged: true,
            tuned: Vec::new(),
            information: None,
        })
    }

    fn labels(&self) -> Vec<String> {
        self.structure.inputs.iter().map(Input::label).collect()
    }

    /// In the order of `theta`.
    pub fn terms(&self, outputs: &[String]) -> Vec<Term> {
        self.model.terms(Names {
            inputs: &self.labels(),
            outputs,
        })
    }

    pub fn describe(&self, outputs: &[String]) -> Description {
        self.model.describe(
            &self.theta,
            Names {
                inputs: &self.labels(),
                outputs,
            },
            &self.scaling,
        )
    }

    pub fn linear(&self) -> Option<&dyn LinearModel> {
        self.model.linear()
    }

    pub fn predictor(&self) -> Option<&dyn Predictor> {
        self.linear()?.predictor()
    }

    /// Rows at the start of each segment that have no residual.
    pub fn skip(&self) -> usize {
        self.predictor().map_or(0, Predictor::skip)
    }

    /// The song's values of each of the model's inputs, after its transform; empty if the song lacks it.
    pub fn inputs<'a>(&self, music: &'a Music) -> Vec<Cow<'a, [f64]>> {
        self.sources
            .iter()
            .map(|source| source.of(music, self.rate))
            .collect()
    }

    pub(super) fn signals<'a>(&'a self, music: &'a Music, raw: Vec<Cow<'a, [f64]>>) -> Signals<'a> {
        let by_song = self.structure.spec.get().traits().centres_inputs_by_song;
        Signals::new(
            music,
            raw,
            if by_song {
                Centre::Song
            } else {
                self.structure.centre
            },
            &self.scaling,
        )
    }

    /// Before the scale is applied.
    pub(super) fn run(&self, theta: &[f64], signals: &Signals) -> Curves {
        let mut curves = self.model.simulate(theta, signals);
        if self.structure.centre == Centre::Global {
            for (curve, &mean) in curves.iter_mut().zip(&self.scaling.output_means) {
                shift(curve, mean);
            }
        }
        curves
    }

    /// The outputs from the music alone, inside the scale. Under song centring they are changes about 0.
    pub fn predict(&self, music: &Music) -> Curves {
        let mut curves = self.run(&self.theta, &self.signals(music, self.inputs(music)));
        for (curve, bounds) in curves
            .iter_mut()
            .zip(self.scaling.bounds.iter().flat_map(|all| &all.outputs))
        {
            for value in curve {
                *value = bounds.scale.clamp(*value);
            }
        }
        curves
    }

    /// The prediction as it is scored.
    pub fn simulate(&self, song: &Recording) -> Curves {
        self.placed(self.predict(&song.music), song)
    }

    /// Under song centring, a rated song's mean is given. It is the mean of the rated rows, whereas the changes are
    /// about the mean of all the music, so the difference between those two is allowed for.
    fn placed(&self, mut curves: Curves, song: &Recording) -> Curves {
        if self.structure.centre == Centre::Song && song.rows_used() > 0 {
            for (curve, ratings) in curves.iter_mut().zip(&song.outputs) {
                let level = song.mean_of(ratings) - (song.mean_of(curve) - mean(curve));
                shift(curve, level);
            }
        }
        curves
    }

    /// The simulation with every input at its mean, and what each of the `groups` of inputs adds to that, before the
    /// scale is applied.
    pub fn contributions(&self, song: &Recording, groups: &[Vec<usize>]) -> (Curves, Vec<Curves>) {
        let inputs = self.inputs(&song.music);
        let with_only = |kept: &[usize]| {
            let mut only = vec![Cow::default(); inputs.len()];
            for &input in kept {
                only[input] = Cow::Borrowed(&*inputs[input]);
            }
            self.placed(
                self.run(&self.theta, &self.signals(&song.music, only)),
                song,
            )
        };
        let base = with_only(&[]);
        let parts = groups
            .iter()
            .map(|group| difference(&with_only(group), &base))
            .collect();
        (base, parts)
    }

    /// The one-step errors for every row of the song, or else those of its `simulation`, with NaN where there is none.
    pub fn residuals(&self, song: &Recording, simulation: &Curves) -> Curves {
        let errors = match self.predictor() {
            Some(predictor) => {
                let mut rows = Rows::new(self.structure.outputs, 0);
                let signals = RatedSignals::new(
                    song,
                    &self.sources,
                    self.structure.centre,
                    &self.scaling,
                    self.rate,
                );
                predictor.predict(&self.theta, &signals, &mut rows);
                rows.errors
            }
            None => song.errors(simulation),
        };
        let mut residuals = vec![vec![f64::NAN; song.music.rows]; errors.len()];
        for (residuals, errors) in residuals.iter_mut().zip(errors) {
            for (row, error) in song.segments_after(self.skip()).flatten().zip(errors) {
                residuals[row] = error;
            }
        }
        residuals
    }

    pub(super) fn step_with(&self, theta: &[f64], input: usize, rows: usize) -> Curves {
        self.model.respond(
            theta,
            &Signals::step(&Music::new(rows, Vec::new()), &self.scaling, input),
        )
    }

    /// The outputs after one input rises by one of its units in row 0.
    pub fn step_response(&self, input: usize, rows: usize) -> Curves {
        self.step_with(&self.theta, input, rows)
    }

    /// As [`LinearModel::modes`]; none for a model that is not linear.
    pub fn modes(&self) -> System {
        let none = || System::from_taps(self.structure.outputs, 0, &[], &[]);
        self.linear()
            .map_or_else(none, |linear| linear.modes(&self.theta))
    }

    /// Largest first.
    pub fn poles(&self) -> Vec<Complex<f64>> {
        let mut poles = eigenvalues(&self.modes().a).unwrap_or_default();
        poles.sort_by(|a, b| b.norm().total_cmp(&a.norm()).then(b.im.total_cmp(&a.im)));
        poles
    }

    pub fn check_stable(&self) -> Result<()> {
        let modulus = spectral_radius(&self.modes().a);
        if modulus < 1.0 {
            Ok(())
        } else {
            Err(Error::Unstable { modulus })
        }
    }

    pub fn is_stable(&self) -> bool {
        self.check_stable().is_ok()
    }
}

fn shift(curve: &mut [f64], by: f64) {
    for value in curve {
        *value += by;
    }
}

pub(super) fn difference(curves: &Curves, others: &Curves) -> Curves {
    curves
        .iter()
        .zip(others)
        .map(|(curve, other)| curve.iter().zip(other).map(|(a, b)| a - b).collect())
        .collect()
}
