//! One value per song: least squares, partial least squares and support vector regression, cross-validated.

mod cross_validation;
mod ols;
mod pls;
mod svr;
mod table;

pub use cross_validation::{Method, Regression, Resampling, fold_assignments, regress};
pub use ols::TermStatistics;
pub use svr::{Kernel, Svr};
pub use table::{Design, SongValues, significance_marks};
