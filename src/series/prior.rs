//! The curves that another model gives for a study's songs, which a model of that study can start from.

use ordered_float::OrderedFloat;

use super::Name;

/// Parts of a name that turn its meaning round, as in `negative_valence`.
const OPPOSITES: [&str; 6] = ["neg", "low", "rev", "inv", "anti", "non"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Prior {
    /// `general`, or the path of a saved model.
    pub name: String,
    /// The other model's, with the width of each one's scale where that is known.
    pub outputs: Vec<String>,
    pub widths: Vec<Option<OrderedFloat<f64>>>,
}

impl Prior {
    /// What its curves are called as inputs.
    pub fn columns(&self) -> impl Iterator<Item = String> {
        self.outputs
            .iter()
            .map(|output| format!("{}:{output}", self.name))
    }

    /// The curve that is of the same thing as a study's `output`, as `valence` is of `felt_valence`.
    pub fn curve_of(&self, output: &str) -> Option<usize> {
        let ends = |curve: &String| {
            let (output, curve) = (Name::letters(output), Name::letters(curve));
            let rest = output.strip_prefix(&curve).or(output.strip_suffix(&curve));
            curve.len() > 3
                && rest.is_some_and(|rest| !OPPOSITES.iter().any(|word| rest.contains(word)))
        };
        Name::position(output, &self.outputs).or_else(|| self.outputs.iter().position(ends))
    }
}
