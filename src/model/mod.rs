//! Dynamic models of outputs given inputs: their structures, estimators and simulation. It knows series, not music.

mod arx;
mod band;
mod bench;
mod bounds;
mod edit;
mod estimator;
mod fitted;
mod lags;
mod lags_estimator;
mod level;
mod memo;
mod moments;
mod pem;
mod polynomial;
mod signals;
mod state_space;
mod structure;
mod subspace;
mod system;
mod uncertainty;

pub use bench::{Bench, Source};
pub use bounds::Bounds;
pub use edit::{Edit, Setting};
pub use estimator::Estimator;
pub use fitted::{Curves, Fitted, Term};
pub use memo::Memo;
pub use moments::{Column, Moments};
pub use signals::{Scaling, Transform};
pub use structure::{Centre, Family, Input, Link, Ridge, Structure};
pub use subspace::singular_values;
pub use system::System;
pub use uncertainty::Withheld;
