//! Exploring one value per song: a target, predictors to toggle, and a method.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Job, Priority, Session};
use crate::error::Result;
use crate::regress::{Design, Kernel, Method, Regression, Resampling, SongValues, Svr, regress};

#[derive(Debug, Default)]
pub struct Regressor {
    pub job: Job,
    /// Whether anyone has looked, since until then nothing is computed.
    is_wanted: bool,
    pub values: Arc<SongValues>,
    pub target: usize,
    pub predictors: BTreeSet<usize>,
    method: usize,
    /// With the number of repeats behind it.
    pub result: Option<Result<(Design, Regression, usize)>>,
    /// The held-out R² before the last change.
    pub earlier_r2: Option<f64>,
}

impl Regressor {
    /// The choices in turn: the tuned methods, then PLS with one component, two, and so on.
    pub fn method(&self) -> Method {
        match self.method {
            0 => Method::Ols,
            1 => Method::Svr(Svr::tuned(Kernel::Rbf)),
            2 => Method::Svr(Svr::tuned(Kernel::Polynomial(2))),
            3 => Method::Pls(None),
            place => Method::Pls(Some((place - 3).min(self.predictors.len().max(1)))),
        }
    }

    pub fn toggle(&mut self, column: usize) {
        if column != self.target && !self.predictors.remove(&column) {
            self.predictors.insert(column);
        }
    }

    pub fn set_target(&mut self, column: usize) {
        self.predictors.remove(&column);
        (self.target, self.result) = (column, None);
    }

    pub fn step_method(&mut self, step: isize) {
        self.method = (self.method.min(3) as isize + step).rem_euclid(4) as usize;
    }

    pub fn step_components(&mut self, step: isize) {
        self.method = if self.method < 3 {
            3
        } else {
            self.method.saturating_add_signed(step).clamp(3, 3 + self.predictors.len())
        };
    }
}

impl Session {
    pub fn want_regression(&mut self) {
        if !std::mem::replace(&mut self.regressor.is_wanted, true) && self.songs_waiting() == 0 {
            self.refresh_regressor();
        }
    }

    pub(super) fn refresh_regressor(&mut self) {
        if !self.regressor.is_wanted {
            return;
        }
        let values = match self.study.song_values() {
            Ok(values) => values,
            Err(error) => return self.regressor.result = Some(Err(error)),
        };
        if values.names != self.regressor.values.names {
            let (defaults, target) = (self.study.default_predictors(&values, 0), 0);
            // Least squares wants several songs for each predictor.
            (self.regressor.predictors, self.regressor.target) =
                (defaults.into_iter().take((values.songs.len() / 3).max(1)).collect(), target);
        }
        self.regress(|regressor| regressor.values = values.into());
    }

    /// Applies `change`, and regresses again: once for a quick answer, then with all the repeats.
    pub fn regress(&mut self, change: impl FnOnce(&mut Regressor)) {
        change(&mut self.regressor);
        let regressor = &mut self.regressor;
        if regressor.values.names.is_empty() {
            return;
        }
        regressor.earlier_r2 = regressor.result.as_ref().and_then(|result| result.as_ref().ok()?.1.cv_r2);
        let (values, target, method) = (regressor.values.clone(), regressor.target, regressor.method());
        let predictors: Vec<usize> = regressor.predictors.iter().copied().collect();
        let resampling = Resampling { groups: self.study.groups_of(&values), ..Resampling::default() };
        let work = move |worker: &super::jobs::Worker| {
            let design = values.design(target, &predictors, &[])?;
            let first = (
                design.clone(),
                regress(&design, method, &Resampling { repeats: 1, ..resampling.clone() }, &worker.cancel)?,
                1,
            );
            worker.progress(|session| session.regressor.result = Some(Ok(first)));
            let regression = regress(&design, method, &resampling, &worker.cancel)?;
            Ok((design, regression, resampling.repeats))
        };
        self.start(
            |session| &mut session.regressor.job,
            Priority::Refit,
            work,
            |session, result| session.regressor.result = Some(result),
        );
    }
}
