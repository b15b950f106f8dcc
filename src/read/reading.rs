//! The account of how a table was read.

use std::collections::HashSet;

use strum::{IntoStaticStr, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Use {
    Time,
    Song,
    Rater,
    /// Names each row's output.
    Dimension,
    Output,
    Input,
    /// Left out on affectid's judgement, so the user is told.
    Attribute,
    Unused,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Reading {
    pub columns: Vec<(String, Use)>,
    /// Those that the workspace leaves out.
    pub unused_sheets: Vec<String>,
    /// How the layout was understood.
    pub facts: Vec<String>,
    /// What was left out or merged.
    pub notes: Vec<String>,
}

impl Reading {
    /// With these columns as attributes.
    pub fn without(&self, outputs: &HashSet<String>) -> Self {
        let mut reading = self.clone();
        for (_, used) in reading
            .columns
            .iter_mut()
            .filter(|(name, used)| *used == Use::Output && outputs.contains(name))
        {
            *used = Use::Attribute;
        }
        reading
    }

    pub fn columns_used(&self, used: Use) -> Vec<&str> {
        self.columns
            .iter()
            .filter(|column| column.1 == used)
            .map(|(name, _)| name.as_str())
            .collect()
    }
}
