//! Fits one structure to any set of folds.

use rayon::prelude::*;

use super::arx::Arx;
use super::fitted::{Fitted, Form};
use super::lags_estimator::LagsEstimator;
use super::pem::{self, Predictor, Solution};
use super::polynomial::{Kind, Polynomial};
use super::signals::Signals;
use super::subspace::Subspace;
use super::{Bench, Family, Ridge, Scaling, Source, Structure};
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::series::FoldSet;
use crate::series::linalg::{Factor, Matrix};

enum Method<'a> {
    Arx(Arx),
    Lags(Box<LagsEstimator<'a>>),
    /// Prediction-error refinement of the ARX model with this form.
    FromArx(Arx, Polynomial),
    FromSubspace(Subspace),
}

pub struct Estimator<'a> {
    pub bench: &'a Bench,
    /// A model of the right shape, which each fit copies and fills in.
    blank: Fitted,
    sources: Vec<Source>,
    method: Method<'a>,
    cancel: &'a Cancel,
}

impl<'a> Estimator<'a> {
    pub fn new(bench: &'a Bench, structure: &Structure, cancel: &'a Cancel) -> Result<Self> {
        let structure = structure.trimmed();
        structure.check()?;
        if bench.data.rows_used() == 0 {
            fail!("no song has both music and ratings");
        }
        let sources = Source::resolve(&structure, &bench.data.inputs)?;
        let blank = Fitted::new(structure, &bench.data.inputs, bench.data.rate, Scaling::default(), Vec::new())?;
        check_rows(&blank, bench, bench.folds.all())?;
        let (structure, centre) = (&*blank.structure, blank.structure.centre);
        let method = match (&*blank.form, structure.ridge) {
            (Form::Lags(_), _) => Method::Lags(LagsEstimator::new(bench, structure, &sources, cancel)?.into()),
            (Form::StateSpace(form), _) => Method::FromSubspace(Subspace::new(bench, form, &sources, centre, cancel)?),
            (Form::Polynomial(form), Ridge::Fixed(ridge)) if structure.family == Family::Arx => {
                Method::Arx(Arx::new(bench, form, &sources, centre, ridge, cancel)?)
            }
            (Form::Polynomial(_), _) => {
                let start = Polynomial::new(&nearest_arx(structure));
                Method::FromArx(Arx::new(bench, &start, &sources, centre, 0.0, cancel)?, start)
            }
        };
        Ok(Self { bench, blank, sources, method, cancel })
    }

    /// A model that has seen nothing outside `training`. It has no uncertainty yet.
    pub fn fit(&self, training: FoldSet) -> Result<Fitted> {
        Ok(self.solve(training)?.0)
    }

    /// The model of all songs, with the covariance P = [Σ ψ Λ⁻¹ ψᵀ]⁻¹ if its family has that formula.
    /// [`Fitted::settle_uncertainty`] decides whether it holds.
    pub fn fit_all(&self) -> Result<Fitted> {
        let (mut model, solution) = self.solve(self.bench.folds.all())?;
        if let Some((solution, freedom)) = solution {
            let factor = Factor::new(solution.curvature * freedom);
            model.undetermined = (0..model.theta.len()).filter(|&i| factor.is_dependent(i)).collect();
            model.spread = factor.inverse_roots();
        }
        Ok(model)
    }

    /// The coefficients of the models without each fold. Those of `lags` are fitted again with the ridges of `model`,
    /// since a change of ridge moves every coefficient by far more than its standard error.
    pub fn jackknife_fits(&self, model: &Fitted, fold_models: &[Fitted]) -> Result<Vec<Vec<f64>>> {
        let fit = |(fold, known): (usize, &Fitted)| match &self.method {
            Method::Lags(estimator) => {
                let training = self.bench.folds.all().without(FoldSet::only(fold));
                let scaling = self.bench.scaling(&self.sources, model.structure.centre, training);
                Ok(estimator.estimate(training, &scaling, Some(&model.ridges), self.cancel)?.theta)
            }
            _ => Ok(known.theta.clone()),
        };
        fold_models.par_iter().enumerate().map(fit).collect()
    }

    fn solve(&self, training: FoldSet) -> Result<(Fitted, Option<(Solution, f64)>)> {
        self.cancel.check()?;
        let freedom = check_rows(&self.blank, self.bench, training)?;
        let scaling = self.bench.scaling(&self.sources, self.blank.structure.centre, training);
        let mut model = Fitted { scaling, ..self.blank.clone() };
        let solution = match &self.method {
            Method::Lags(estimator) => {
                let estimate = estimator.estimate(training, &model.scaling, None, self.cancel)?;
                (model.theta, model.scaling, model.ridges) = (estimate.theta, estimate.scaling, estimate.ridges);
                return Ok((model, None));
            }
            Method::Arx(arx) => arx.solve(self.bench, training, self.cancel)?,
            Method::FromSubspace(subspace) => {
                self.refine(&model, training, vec![subspace.estimate(self.bench, training)?])?
            }
            Method::FromArx(arx, start) => {
                let Form::Polynomial(form) = &*model.form else { unreachable!("only polynomial forms start from ARX") };
                self.refine(
                    &model,
                    training,
                    starts(form, start, &arx.solve(self.bench, training, self.cancel)?.theta),
                )?
            }
        };
        if !solution.theta.iter().chain(&solution.squares).all(|value| value.is_finite()) {
            fail!("the fit overflowed; rescale the inputs or lower the orders");
        }
        (model.theta, model.noise, model.converged) =
            (solution.theta.clone(), &solution.squares / freedom, solution.converged);
        Ok((model, Some((solution, freedom))))
    }

    /// The best of the refinements of several starts.
    fn refine(&self, model: &Fitted, training: FoldSet, starts: Vec<Vec<f64>>) -> Result<Solution> {
        let predictor = model.form.predictor().expect("every iterative family has a predictor");
        let songs: Vec<Signals> = self.bench.songs(training).map(|song| model.signals(song)).collect();
        let refine = |start| pem::minimise(predictor, &songs, model.structure.outputs(), start, self.cancel);
        let solutions = starts.into_iter().map(refine).collect::<Result<Vec<_>>>()?;
        let loss = |solution: &Solution| Matrix::determinant(&solution.squares);
        Ok(solutions.into_iter().min_by(|a, b| loss(a).total_cmp(&loss(b))).expect("there is at least one start"))
    }
}

/// The rows that a fit has beyond its parameters, N − d. Only `lags`, with its ridge, can do without any.
fn check_rows(model: &Fitted, bench: &Bench, training: FoldSet) -> Result<f64> {
    let rows: usize = bench.songs(training).map(|song| song.rows_after(model.skip())).sum();
    let parameters = model.structure.parameters();
    if rows <= parameters && model.structure.family != Family::Lags {
        fail!(
            "{rows} usable rows are too few for {parameters} parameters; switch off inputs, or lower the orders and delays"
        );
    }
    Ok(rows as f64 - parameters as f64)
}

fn nearest_arx(structure: &Structure) -> Structure {
    let own_order = if structure.family.has("nf") { structure.nf } else { 0 };
    let na = if structure.family.has("na") {
        structure.na.clone()
    } else {
        Structure::own_feedback(structure.outputs(), own_order)
    };
    Structure { family: Family::Arx, na, ..structure.clone() }
}

/// Where to begin the refinement: from the ARX coefficients, with any unstable denominator drawn inside the unit circle.
/// A model with a noise filter of its own also begins with the ARX feedback given to that filter.
fn starts(form: &Polynomial, arx: &Polynomial, arx_theta: &[f64]) -> Vec<Vec<f64>> {
    let known: std::collections::HashMap<_, _> =
        arx.coefficients.iter().zip(arx_theta).map(|(c, &value)| ((c.output, c.kind, c.lag), value)).collect();
    let start = |feeds: Kind| {
        let value = |c: &super::polynomial::Coefficient| {
            let kind = if c.kind == feeds { Kind::Rating(c.output) } else { c.kind };
            known.get(&(c.output, kind, c.lag)).copied().filter(|value| value.is_finite()).unwrap_or(0.0)
        };
        let mut theta: Vec<f64> = form.coefficients.iter().map(value).collect();
        while !form.is_stable(&theta) {
            let feedback = form.coefficients.iter().zip(&mut theta).filter(|(c, _)| c.kind == Kind::Response);
            feedback.for_each(|(c, value)| *value *= 0.95_f64.powi(c.lag as i32));
        }
        theta
    };
    let has = |kind: Kind| form.coefficients.iter().any(|c| c.kind == kind);
    let feeds = [Kind::Response, Kind::Disturbance]
        .into_iter()
        .take(1 + usize::from(has(Kind::Response) && has(Kind::Disturbance)));
    feeds.map(start).collect()
}
