//! Whatever turns training songs into a model: one structure's estimator, or a search among structures.

use super::bounds::Scaling;
use super::family::{Estimator, Tuned};
use super::fitted::Fitted;
use super::folded::{FoldedData, Training};
use super::spec::Structure;
use crate::cancel::Cancel;
use crate::error::{Result, fail};

pub trait Learner: Sync {
    fn fit(&self, training: Training, cancel: &Cancel) -> Result<Fitted>;
}

pub struct StructureLearner {
    /// A model of the right shape, which each fit copies and fills in.
    blank: Fitted,
    estimator: Box<dyn Estimator>,
}

impl StructureLearner {
    pub fn new(structure: &Structure, folded: &FoldedData, cancel: &Cancel) -> Result<Self> {
        structure.check()?;
        if folded.data.rows_used() == 0 {
            fail!("no song has both music and ratings");
        }
        let mut blank = Fitted::new(
            structure,
            &folded.data.columns(),
            folded.data.rate,
            Scaling::default(),
            Vec::new(),
        )?;
        blank.level = folded.data.level.unwrap_or(blank.level);
        degrees_of_freedom(&blank, folded.all())?;
        let wiring = blank.structure.wiring(blank.rate);
        let estimator = blank.structure.spec.get().estimator(
            wiring,
            &blank.sources,
            folded.preparation(),
            cancel,
        )?;
        Ok(Self { blank, estimator })
    }

    /// Takes the `tuned` values of another fit instead of choosing its own.
    pub fn fit_with(&self, training: Training, tuned: &[Tuned], cancel: &Cancel) -> Result<Fitted> {
        cancel.check()?;
        let degrees_of_freedom = degrees_of_freedom(&self.blank, training)?;
        let scaling = training.scaling(&self.blank.sources, self.blank.structure.centre);
        let estimate = self.estimator.estimate(training, scaling, tuned, cancel)?;
        let mut model = Fitted {
            theta: estimate.theta,
            scaling: estimate.scaling,
            converged: estimate.converged,
            tuned: estimate.tuned,
            ..self.blank.clone()
        };
        if let Some((squares, hessian)) = estimate.errors {
            model.noise = squares / degrees_of_freedom;
            // Only the model of all songs is asked for standard errors.
            model.information = training
                .is_everything()
                .then(|| hessian * degrees_of_freedom);
        }
        if !model
            .theta
            .iter()
            .chain(&model.noise)
            .all(|value| value.is_finite())
        {
            fail!("the fit overflowed; rescale the inputs or lower the orders");
        }
        Ok(model)
    }
}

impl Learner for StructureLearner {
    fn fit(&self, training: Training, cancel: &Cancel) -> Result<Fitted> {
        self.fit_with(training, &[], cancel)
    }
}

/// N − d. A fit to the one-step errors needs some.
fn degrees_of_freedom(model: &Fitted, training: Training) -> Result<f64> {
    let rows: usize = training
        .songs()
        .map(|song| song.rows_after(model.skip()))
        .sum();
    let parameters = model.model.parameters();
    if rows <= parameters && model.predictor().is_some() {
        fail!(
            "{rows} usable rows are too few for {parameters} parameters; switch off inputs, or lower the orders and delays"
        );
    }
    Ok(rows as f64 - parameters as f64)
}
