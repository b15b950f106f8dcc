//! Judges models: held-out scores, residuals, step responses from the data, and searches over structures.

mod comparison;
mod evaluation;
mod fitted_start;
mod frequency;
mod held_out;
mod moves;
mod residuals;
mod scan;
mod scores;
mod search;
mod steps;

pub use comparison::{Compared, compare};
pub use evaluation::{Evaluation, Simulated, evaluate};
pub use frequency::frequency_response;
pub use held_out::{held_out_r2, validate_on};
pub use residuals::{Correlogram, LAGS, autocorrelation, cross_correlation, strongest_leftover};
pub use scan::{ScanGrid, ScanPoint, scan};
pub use scores::{Interval, Score, Tallies, mean_r2};
pub use search::{Found, Progress, search};
pub use steps::{Grade, StepEstimate, StepOptions, adopt_delays, estimate_steps};
