//! Fits ARX by least squares, and the other forms by refining the nearest ARX model.

use std::collections::HashMap;

use super::form::{Coefficient, Kind, Orders, Polynomial, own_feedback};
use super::least_squares::LeastSquares;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::bounds::Scaling;
use crate::model::family::{Estimate, Estimator, Tuned};
use crate::model::folded::{Preparation, Training};
use crate::model::inputs::{Centre, Source, Wiring};
use crate::model::linear::{Predictor, minimise};
use crate::model::signals::RatedSignals;

/// What each pass multiplies the poles of an unstable start by. Any factor a little below 1 would do.
const POLE_SHRINKAGE: f64 = 0.95;

pub(super) struct PolynomialEstimator {
    arx: Polynomial,
    least_squares: LeastSquares,
    /// None if ARX itself is the form.
    refined: Option<Polynomial>,
    sources: Vec<Source>,
    centre: Centre,
}

impl PolynomialEstimator {
    /// With a `ridge`, the fit is by least squares alone.
    pub fn new(
        orders: Orders,
        ridge: Option<f64>,
        wiring: Wiring,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let na = orders
            .na
            .clone()
            .unwrap_or_else(|| own_feedback(wiring.outputs, orders.nf));
        let arx = Polynomial::new(
            Orders {
                na: Some(na),
                ..Orders::default()
            },
            wiring,
        );
        Ok(Self {
            least_squares: LeastSquares::new(
                &arx,
                ridge.unwrap_or(0.0),
                sources,
                wiring.centre,
                data,
                cancel,
            )?,
            refined: ridge.is_none().then(|| Polynomial::new(orders, wiring)),
            arx,
            sources: sources.to_vec(),
            centre: wiring.centre,
        })
    }

    /// The ARX coefficients, with their feedback given to the filter `feedback`, and F drawn inside the unit circle.
    fn start(&self, form: &Polynomial, arx_theta: &[f64], feedback: Kind) -> Vec<f64> {
        let known: HashMap<&Coefficient, &f64> =
            self.arx.coefficients.iter().zip(arx_theta).collect();
        let value = |&c: &Coefficient| {
            let kind = if c.kind == feedback {
                Kind::Rating(c.output)
            } else {
                c.kind
            };
            known
                .get(&Coefficient { kind, ..c })
                .map(|&&value| value)
                .filter(|value| value.is_finite())
                .unwrap_or(0.0)
        };
        let mut theta: Vec<f64> = form.coefficients.iter().map(value).collect();
        while !form.is_stable(&theta) {
            for (c, value) in form
                .coefficients
                .iter()
                .zip(&mut theta)
                .filter(|(c, _)| c.kind == Kind::Response)
            {
                *value *= POLE_SHRINKAGE.powi(c.lag as i32);
            }
        }
        theta
    }
}

impl Estimator for PolynomialEstimator {
    fn estimate(
        &self,
        training: Training,
        scaling: Scaling,
        _: &[Tuned],
        cancel: &Cancel,
    ) -> Result<Estimate> {
        let arx = self.least_squares.solve(training, cancel)?;
        let Some(form) = &self.refined else {
            return Ok(Estimate::by_prediction_error(arx, scaling));
        };
        let songs: Vec<RatedSignals> = training
            .songs()
            .map(|song| {
                RatedSignals::new(song, &self.sources, self.centre, &scaling, training.rate())
            })
            .collect();
        let mut best = minimise(
            form,
            &songs,
            self.start(form, &arx.theta, Kind::Response),
            training.is_everything(),
            cancel,
        )?;
        // With both F and D, the ARX feedback may belong to either.
        if form.orders.nf > 0 && form.orders.nd > 0 {
            let other = minimise(
                form,
                &songs,
                self.start(form, &arx.theta, Kind::Disturbance),
                training.is_everything(),
                cancel,
            )?;
            if other.squares.determinant() < best.squares.determinant() {
                best = other;
            }
        }
        Ok(Estimate::by_prediction_error(best, scaling))
    }
}
