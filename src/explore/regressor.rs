//! Exploring one value per song: a target, predictors to toggle, and a method.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::jobs::Job;
use crate::analysis::OverSongs;
use crate::error::Result;
use crate::regress::{Kernel, Method, SongValues, Svr};

#[derive(Debug, Default)]
pub struct Regressor {
    pub job: Job,
    /// Whether anyone has looked, since until then nothing is computed.
    pub(super) is_wanted: bool,
    pub values: Arc<SongValues>,
    pub target: usize,
    pub predictors: BTreeSet<usize>,
    method: usize,
    pub result: Option<Result<OverSongs>>,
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

    /// With the method that suits them.
    pub(super) fn begin_with(&mut self, predictors: Vec<usize>, songs: usize) {
        self.method = if Method::suited(songs, predictors.len()) == Method::Ols {
            0
        } else {
            3
        };
        (self.predictors, self.target) = (predictors.into_iter().collect(), 0);
    }

    pub fn found(&self) -> Option<&OverSongs> {
        self.result.as_ref()?.as_ref().ok()
    }

    pub fn toggle(&mut self, column: usize) {
        if column != self.target && !self.predictors.remove(&column) {
            self.predictors.insert(column);
        }
    }

    pub fn toggle_all(&mut self) {
        let all = (0..self.values.names.len()).filter(|&column| column != self.target);
        self.predictors = if self.predictors.is_empty() {
            all.collect()
        } else {
            BTreeSet::new()
        };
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
            self.method
                .saturating_add_signed(step)
                .clamp(3, 3 + self.predictors.len())
        };
    }
}
