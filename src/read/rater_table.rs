//! A table with one row per rater, and their attributes.

use std::collections::HashMap;
use std::path::Path;

use super::codes::Codes;
use super::columns::{Role, is_rating_name};
use super::table::Table;
use super::{Naming, number};
use crate::error::Result;
use crate::series::Name;

pub struct RaterTable {
    /// Each with their line in the file.
    pub raters: Vec<(String, usize)>,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    /// By row; none for a gap.
    pub texts: Vec<Option<String>>,
    /// By row, if every cell is a number or a gap.
    pub numbers: Option<Vec<f64>>,
}

fn rater_column(table: &Table) -> Option<usize> {
    let find = |role: fn(&str) -> Role| {
        table
            .header
            .iter()
            .position(|name| role(name) == Role::Rater)
    };
    find(Role::of).or_else(|| find(Role::hinted))
}

/// Whether a table names each rater once, and holds no songs, times or ratings.
pub fn is_rater_table(table: &Table) -> bool {
    let is_of_ratings = |name: &String| {
        is_rating_name(name)
            || number::looks_numeric(name)
            || !matches!(Role::of(name), Role::Value | Role::Rater | Role::Unused)
    };
    let is_named = is_named_for_raters(table.path());
    table.has_header
        && (is_named || rater_column(table).is_some())
        && !table.header.iter().any(is_of_ratings)
        && table.rows() > 1
        && (is_named || RaterTable::of(table, Some(&[])).is_ok())
}

pub fn is_named_for_raters(path: &Path) -> bool {
    Name::letters(&super::stem(path))
        .strip_suffix('s')
        .is_some_and(|one| Role::hinted(one) == Role::Rater)
}

impl RaterTable {
    /// Of the ratings' `missing` codes, those that cannot be values here are gaps here too.
    pub fn read(path: &Path, missing: Option<&[f64]>) -> Result<Self> {
        Self::of(&Table::read(path, &Naming::default())?, missing)
    }

    /// The raters are in the column whose header says so, or else in the first.
    fn of(table: &Table, missing: Option<&[f64]>) -> Result<Self> {
        let others = |key: usize| {
            (0..table.header.len()).filter(move |&column| {
                column != key && Role::of(&table.header[column]) != Role::Unused
            })
        };
        let key = rater_column(table)
            .or(others(usize::MAX).next())
            .unwrap_or(0);
        if !table.has_header || others(key).next().is_none() {
            return Err(table.header_error(
                "a table of raters needs a header, with `rater` and at least one attribute",
            ));
        }
        let (mut raters, mut lines) = (Vec::new(), HashMap::new());
        for row in 0..table.rows() {
            let name = table.name(row, key)?;
            if let Some(first) = lines.insert(Name::new(name), table.line(row)) {
                return Err(table.error(
                    row,
                    format!("the rater `{name}` is here twice, first on line {first}"),
                ));
            }
            raters.push((name.to_owned(), table.line(row)));
        }
        let column = |column: usize| {
            // `none` is an answer, as in training = none.
            let is_gap = |text: &str| number::is_gap(text) && !text.eq_ignore_ascii_case("none");
            let text = |row: usize| {
                (!is_gap(table.text(row, column)))
                    .then(|| table.name(row, column).map(str::to_owned))
                    .transpose()
            };
            let mut texts: Vec<Option<String>> =
                (0..table.rows()).map(text).collect::<Result<_>>()?;
            let numbers = table.numbers(column).ok().filter(|numbers| {
                numbers
                    .iter()
                    .zip(&texts)
                    .all(|(number, text)| number.is_finite() == text.is_some())
            });
            if let Some(numbers) = &numbers {
                let mut codes = Codes::default();
                codes.numbers("", table, (0..table.rows()).map(|row| (row, column)))?;
                for (code, _) in codes.foreign(false) {
                    let rows =
                        Vec::from_iter((0..table.rows()).filter(|&row| numbers[row] == *code));
                    let Some(missing) = missing else {
                        let cause = format!(
                            "{code} under `{}` seems to mean a gap; leave the cell empty, or write `missing = []` under [ratings] if it is a value",
                            table.header[column]
                        );
                        return Err(table.error(rows[0], cause));
                    };
                    for row in rows.into_iter().filter(|_| missing.contains(code)) {
                        texts[row] = None;
                    }
                }
            }
            Ok(Column {
                name: table.header[column].clone(),
                texts,
                numbers,
            })
        };
        Ok(Self {
            raters,
            columns: others(key).map(column).collect::<Result<_>>()?,
        })
    }
}
