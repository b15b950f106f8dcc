//! Judges models: held-out scores, residuals, and choices among structures.

mod choice;
mod cross_validate;
mod differences;
mod evaluation;
mod fitted_start;
mod frequency;
mod moves;
mod residuals;
mod scan;
mod scores;
mod search;

pub use choice::Choices;
pub use cross_validate::{Validated, held_out_r2, validate_on};
pub use differences::Differences;
pub use evaluation::{Evaluation, evaluate};
pub use frequency::frequency_response;
pub use residuals::{Correlogram, Criteria, Leftover, Residuals};
pub use scan::{Scan, ScanGrid, ScanPoint, best_point, scan};
pub use scores::{Interval, Score, ScoreSums, mean_r2};
pub use search::{Progress, Search};
