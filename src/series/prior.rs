//! The curves that another model gives for a study's songs, which a model of that study can start from.

use ordered_float::OrderedFloat;

use super::Name;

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
            curve.len() > 3 && (output.starts_with(&curve) || output.ends_with(&curve))
        };
        Name::position(output, &self.outputs).or_else(|| self.outputs.iter().position(ends))
    }
}
