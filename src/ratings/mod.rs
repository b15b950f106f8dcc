//! Listeners' curves: cleaning, consensus and agreement.

mod agreement;
mod alpha;
mod ceiling;
mod outliers;

pub use agreement::{Agreement, agreements, raters_off_scale};
pub use alpha::Alpha;
pub use ceiling::{Ceiling, ceilings};
pub use outliers::{Removed, remove_outliers};
use serde::{Deserialize, Serialize};

use crate::series::grid::Curve;
use crate::series::stats::{Span, mean, mean_of_known, median};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Consensus {
    #[default]
    Median,
    Mean,
}

impl Consensus {
    pub fn name(self) -> &'static str {
        if self == Self::Median {
            "median"
        } else {
            "mean"
        }
    }

    /// Reorders `values`; NaN for none.
    pub fn of(self, values: &mut [f64]) -> f64 {
        if self == Self::Median {
            median(values)
        } else {
            mean(values)
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Rater {
    pub name: String,
    /// One per output; empty for an output that this rater did not rate.
    pub curves: Vec<Curve>,
    /// Whether this was the first song that the rater heard.
    pub heard_first: bool,
}

/// Everyone who rated one song.
#[derive(Debug, Clone, Default)]
pub struct Panel {
    pub raters: Vec<Rater>,
}

impl Panel {
    pub fn rows(&self) -> usize {
        self.raters
            .iter()
            .flat_map(|rater| &rater.curves)
            .map(|curve| curve.values.len())
            .max()
            .unwrap_or(0)
    }

    /// Applies `summarise` to the ratings of each row, of which there may be none.
    pub fn per_row<T>(&self, output: usize, mut summarise: impl FnMut(&mut [f64]) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.raters.len());
        let row = |row| {
            values.clear();
            values.extend(
                self.raters
                    .iter()
                    .map(|rater| rater.curves[output].at(row))
                    .filter(|value| value.is_finite()),
            );
            summarise(&mut values)
        };
        (0..self.rows()).map(row).collect()
    }

    /// The range that the raters used.
    pub fn span(&self, output: usize) -> Span {
        self.raters
            .iter()
            .map(|rater| Span::of(&rater.curves[output].values))
            .fold(Span::default(), Span::join)
    }

    /// Of ratings that are one value for the whole song.
    pub fn whole(&self, output: usize, rule: Consensus) -> f64 {
        let values = self.raters.iter().map(|rater| rater.curves[output].at(0));
        rule.of(&mut Vec::from_iter(
            values.filter(|value| value.is_finite()),
        ))
    }

    pub fn consensus(&self, output: usize, rule: Consensus) -> Vec<f64> {
        self.per_row(output, |values| rule.of(values))
    }
}

/// The share of the raters' rows that had no sample of their own.
pub fn interpolated_share(panels: &[std::sync::Arc<Panel>]) -> f64 {
    let curves = panels
        .iter()
        .flat_map(|panel| &panel.raters)
        .flat_map(|rater| &rater.curves);
    let known = curves
        .flat_map(|curve| curve.values.iter().zip(&curve.interpolated))
        .filter(|(value, _)| value.is_finite());
    mean_of_known(known.map(|(_, &is_interpolated)| f64::from(is_interpolated))).unwrap_or(0.0)
}

#[cfg(test)]
pub(crate) fn panel_of(curves: impl IntoIterator<Item = Vec<f64>>) -> Panel {
    let rater = |(i, values)| Rater {
        name: format!("r{i:02}"),
        curves: vec![Curve::measured(values)],
        heard_first: false,
    };
    Panel {
        raters: curves.into_iter().enumerate().map(rater).collect(),
    }
}
