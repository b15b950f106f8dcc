//! Keeps the regression over songs up to date.

use crate::analysis::Asked;
use crate::explore::jobs::Worker;
use crate::explore::regressor::Regressor;
use crate::explore::{Priority, Session};
use crate::regress::Method;
use crate::workspace::plain_inputs;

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
            let mut predictors = self.study.default_predictors(&values, &[0]);
            let of_command = predictors.len();
            if !self.study.workspace.is_table {
                let plain = plain_inputs(&self.study.inputs);
                predictors.retain(|&column| {
                    plain.contains(&self.study.input_of_column(&values.names[column]))
                });
            }
            // Few songs cannot teach many predictors, but they can scale a prior's.
            let of_prior = self
                .study
                .priors
                .iter()
                .find_map(|prior| prior.columns().nth(prior.curve_of(&values.names[0])?));
            if let Some(column) = of_prior
                .and_then(|name| values.find(&name).ok())
                .filter(|_| Method::suited(values.songs.len(), predictors.len()) != Method::Ols)
            {
                predictors = vec![column];
            }
            if predictors.len() < of_command {
                self.tell(format!(
                    "this page starts from {} of the columns, and `affectid regress` from {of_command}",
                    predictors.len()
                ));
            }
            self.regressor.begin_with(predictors, values.songs.len());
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
        regressor.earlier_r2 = regressor.found().and_then(|found| found.regression.cv_r2);
        let predictors = regressor.predictors.iter().copied().collect();
        let asked = Asked::new(
            &self.study,
            regressor.values.clone(),
            regressor.target,
            predictors,
            regressor.method(),
        );
        let work = move |worker: &Worker<Self>| {
            let mut once = asked.clone();
            once.resampling.repeats = 1;
            let first = once.answer(&worker.cancel)?;
            worker.progress(|session| session.regressor.result = Some(Ok(first)));
            asked.answer(&worker.cancel)
        };
        self.start(
            |session| &mut session.regressor.job,
            Priority::Background,
            work,
            |session, result| session.regressor.result = Some(result),
        );
    }
}
