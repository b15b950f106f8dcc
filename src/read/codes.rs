//! Codes for a missing value, such as −999. Only all tables together show whether one lies outside the real values.

use indexmap::IndexMap;

use super::Naming;
use super::table::Table;
use crate::error::{Error, Result};

/// Without their signs, as SPSS's users and rating programs write them.
const USUAL: [f64; 14] = [
    77.0, 88.0, 98.0, 99.0, 99.9, 777.0, 888.0, 998.0, 999.0, 999.9, 9998.0, 9999.0, 99_999.0,
    999_999.0,
];

/// Fewer values do not show where a scale ends. A convention, not tuned.
const MIN_VALUES: usize = 30;

#[derive(Debug, Clone, Default)]
struct Seen {
    /// Of the values that are no code.
    extent: Option<(f64, f64)>,
    count: usize,
    /// The first cell of each code.
    codes: Vec<(f64, Error)>,
}

/// By the name of an output or an input.
#[derive(Debug, Clone, Default)]
pub struct Codes(IndexMap<String, Seen>);

impl Seen {
    fn widen(&mut self, low: f64, high: f64) {
        self.extent = Some(
            self.extent
                .map_or((low, high), |known| (known.0.min(low), known.1.max(high))),
        );
    }

    fn is_foreign(&self, code: f64, are_ratings: bool) -> bool {
        let Some((low, high)) = self.extent.filter(|(low, high)| high > low) else {
            return false;
        };
        let is_known_scale = are_ratings && self.count >= MIN_VALUES && low >= 0.0;
        match code {
            -1.0 => is_known_scale && (low >= 1.0 || high >= 5.0),
            9.0 => is_known_scale && (3.0..=7.0).contains(&high) && high.fract() == 0.0,
            // Further from the other values than they are from each other, or the only negative one.
            _ => {
                (code - high).max(low - code) > (high - low).max(code.abs() / 2.0)
                    || (code < 0.0 && low >= 0.0)
            }
        }
    }

    fn add_code(&mut self, code: f64, cell: impl FnOnce() -> Error) {
        if self.codes.iter().all(|(known, _)| *known != code) {
            self.codes.push((code, cell()));
        }
    }
}

impl Codes {
    /// Reads the `cells`, given as row and column, and remembers any that may be codes.
    pub fn numbers(
        &mut self,
        name: &str,
        table: &Table,
        cells: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Vec<f64>> {
        let (seen, mut values) = (self.0.entry(name.to_owned()).or_default(), Vec::new());
        for (row, column) in cells {
            let value = table.number(row, column)?;
            if [-1.0, -9.0, 9.0].contains(&value)
                || (value.abs() >= USUAL[0] && USUAL.contains(&value.abs()))
            {
                let cause = "lies outside the other values, and seems to mean a gap";
                seen.add_code(value, || table.cell_error(row, column, cause));
            } else if value.is_finite() {
                seen.widen(value, value);
                seen.count += 1;
            }
            values.push(value);
        }
        Ok(values)
    }

    pub fn join(&mut self, other: Self) {
        for (name, theirs) in other.0 {
            let seen = self.0.entry(name).or_default();
            seen.count += theirs.count;
            if let Some((low, high)) = theirs.extent {
                seen.widen(low, high);
            }
            for (code, cell) in theirs.codes {
                seen.add_code(code, || cell);
            }
        }
    }

    /// The codes that cannot be values, each with its first cell. Small codes are told only from ratings, whose scales
    /// are known kinds.
    pub fn foreign(&self, are_ratings: bool) -> Vec<&(f64, Error)> {
        let all = self
            .0
            .values()
            .flat_map(|seen| seen.codes.iter().map(move |code| (seen, code)));
        all.filter(|(seen, code)| seen.is_foreign(code.0, are_ratings))
            .map(|(_, code)| code)
            .collect()
    }

    pub fn check(&self, naming: &Naming, are_ratings: bool) -> Result<()> {
        let found = self.foreign(are_ratings);
        let (Some((_, cell)), None) = (found.first(), &naming.missing) else {
            return Ok(());
        };
        let mut codes: Vec<f64> = found.iter().map(|(code, _)| *code).collect();
        codes.sort_by(f64::total_cmp);
        codes.dedup();
        let written = |code: f64| {
            if code.fract() == 0.0 {
                toml::Value::from(code as i64)
            } else {
                code.into()
            }
        };
        Err(naming
            .doubt(
                cell.clone(),
                "missing",
                codes.into_iter().map(written).collect::<Vec<_>>(),
            )
            .otherwise("`missing = []`"))
    }
}
