//! What a workspace can say about the layout of its ratings.

use serde::Deserialize;

use crate::read::Naming;

/// What a sample's time stamp marks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stamps {
    /// The moment of the sample.
    Moment,
    /// The end of the bin that the sample averages, as in CARMA and DARMA.
    End,
    /// A change, after which the value holds, as in PAGAN.
    Change,
    /// A step up or down by the value, as in PAGAN's BTrace.
    Step,
}

/// What a song's several rows are, in a table with neither times nor raters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    Time,
    Listeners,
}

/// What headers stand for, where they are numbers or unknown names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Headers {
    Time,
    Raters,
}

/// What a workbook's sheets are named after.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sheets {
    Songs,
    Raters,
    Outputs,
}

/// What to keep where one rater rated one song several times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Passes {
    /// Each, as a rater of its own.
    Apart,
    First,
    Last,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub naming: Naming,
    pub stamps: Option<Stamps>,
    pub rows: Option<Rows>,
    pub headers: Option<Headers>,
    pub sheets: Option<Sheets>,
    pub passes: Option<Passes>,
    /// Of the grid.
    pub rate: f64,
}
