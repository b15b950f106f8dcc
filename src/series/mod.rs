//! Values on a time grid, with gaps, and the folds that songs are dealt into.
//!
//! Inside the program a gap is a NaN. It leaves as an empty cell or a `null`.

mod dataset;
mod folds;
pub mod grid;
pub mod linalg;
pub mod stats;

pub use dataset::{Dataset, Recording};
pub use folds::{FoldSet, Folds};

/// The form in which names are compared: case, spacing and punctuation do not count.
pub fn name_key(name: &str) -> String {
    let key: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    if key.is_empty() { name.trim().to_owned() } else { key }
}

/// The position of `name` among `names`, preferring an exact spelling.
pub fn position_of(name: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    names.iter().position(|other| other.as_ref() == name).or_else(|| {
        let key = name_key(name);
        names.iter().position(|other| name_key(other.as_ref()) == key)
    })
}
