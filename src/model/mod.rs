//! Dynamic models of outputs given inputs: their structures, estimators and simulation. It knows series, not music.

mod band;
mod bounds;
mod edit;
pub mod families;
mod family;
mod fitted;
mod folded;
mod inputs;
mod keys;
mod learner;
mod linear;
mod signals;
mod spec;
mod uncertainty;

pub use bounds::{Bounds, Scaling};
pub use edit::{Edit, Setting};
pub use families::{Family, FamilySpec};
pub use family::{Equation, Term};
pub use fitted::{Fitted, Withheld};
pub use folded::{Column, FoldedData, Gram, Training};
pub use inputs::{Centre, Input, Link, Source, Transform};
pub use keys::Cell;
pub use learner::{Learner, StructureLearner};
pub use linear::System;
pub use spec::Structure;
