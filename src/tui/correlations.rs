//! The correlations on the page of regressions. They are over all songs, so each is worked out only once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::plot;
use crate::explore::Session;
use crate::regress::SongValues;
use crate::report::{self, Figure};
use crate::series::stats::Paired;

/// Of a matrix that is exported.
const MAX_COLUMNS: usize = 200;

#[derive(Default)]
pub struct Correlations {
    values: Arc<SongValues>,
    /// By the two columns, in order.
    known: RefCell<HashMap<[usize; 2], Paired>>,
}

impl Correlations {
    pub fn refresh(&mut self, Session { regressor, .. }: &Session) {
        if !Arc::ptr_eq(&self.values, &regressor.values) {
            self.values = regressor.values.clone();
            self.known.get_mut().clear();
        }
    }

    pub fn between(&self, a: usize, b: usize) -> Paired {
        let columns = &self.values.columns;
        let mut known = self.known.borrow_mut();
        *known
            .entry([a.min(b), a.max(b)])
            .or_insert_with(|| Paired::of_slices(&columns[a], &columns[b]))
    }

    /// Of the target, and as many of the predictors as fit in these cells.
    pub fn figure(
        &self,
        Session { regressor, .. }: &Session,
        [width, height]: [usize; 2],
    ) -> Figure {
        let target = (regressor.target < self.values.names.len()).then_some(regressor.target);
        let all = Vec::from_iter(
            target
                .into_iter()
                .chain(regressor.predictors.iter().copied()),
        );
        let matrix = plot::Matrix::fitted(all.len().min(MAX_COLUMNS), [width, height]);
        let mut figure = report::regress::heat_map(&self.values, &all[..matrix.count], |a, b| {
            self.between(a, b)
        });
        if matrix.count < all.len() {
            figure.title += &format!(" · the first {} of {}", matrix.count, all.len());
        }
        if !matrix.has_marks() {
            figure.notes.clear();
        }
        figure
    }
}
