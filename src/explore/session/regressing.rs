//! Keeps the regression over songs up to date.

use crate::explore::jobs::Worker;
use crate::explore::regressor::Regressor;
use crate::explore::{Priority, Session};
use crate::regress::{Resampling, regress};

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
            let (defaults, target) = (self.study.default_predictors(&values, &[0]), 0);
            // Least squares wants several songs for each predictor.
            (self.regressor.predictors, self.regressor.target) = (
                defaults
                    .into_iter()
                    .take((values.songs.len() / 3).max(1))
                    .collect(),
                target,
            );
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
        regressor.earlier_r2 = regressor
            .result
            .as_ref()
            .and_then(|result| result.as_ref().ok()?.1.cv_r2);
        let (values, target, method) = (
            regressor.values.clone(),
            regressor.target,
            regressor.method(),
        );
        let predictors: Vec<usize> = regressor.predictors.iter().copied().collect();
        let resampling = Resampling {
            groups: self.study.groups_of(&values),
            ..Resampling::default()
        };
        let work = move |worker: &Worker<Self>| {
            let design = values.design(target, &predictors, &[])?;
            let first = (
                design.clone(),
                regress(
                    &design,
                    method,
                    &Resampling {
                        repeats: 1,
                        ..resampling.clone()
                    },
                    &worker.cancel,
                )?,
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
