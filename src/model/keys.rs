//! A family's own keys. One declaration serves the workspace, the checks, the editor, the hints and the search.

use ordered_float::OrderedFloat;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::limits;

pub type Number = OrderedFloat<f64>;

/// The sets of time constants that the editor steps through, in seconds and half a decade apart.
const TAU_SETS: [&[f64]; 6] = [
    &[3.0],
    &[1.0, 3.0],
    &[1.0, 3.0, 10.0],
    DEFAULT_TAUS,
    &[3.0, 10.0, 30.0, 100.0],
    &[0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
];
/// Tuned on VGMIDI and DEAM.
pub const DEFAULT_TAUS: &[f64] = &[1.0, 3.0, 10.0, 30.0];
/// The round numbers that the editor steps one time constant, or a ridge, through.
const ROUND_TAUS: [f64; 24] = [
    0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0, 50.0,
    70.0, 100.0, 150.0, 200.0, 300.0, 500.0, 700.0,
];
const ROUND_RIDGES: [f64; 12] = [
    0.0, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0,
];

/// The penalty per row on the squared coefficients of standardised inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ridge {
    /// Chosen from the training songs.
    Auto,
    Fixed(Number),
}

pub struct Key<'a> {
    pub name: &'static str,
    /// What the editor calls it.
    pub title: &'static str,
    pub meaning: &'static str,
    pub value: Value<'a>,
}

pub enum Value<'a> {
    Order {
        order: &'a mut usize,
        min: usize,
    },
    /// Orders by output, then by the output that is fed back.
    Feedback(&'a mut Vec<Vec<usize>>),
    /// In seconds.
    TimeConstants(&'a mut Vec<Number>),
    /// A penalty that must be a number.
    Penalty(&'a mut Number),
    /// `is_of_level` if it has no effect under song centring.
    Ridge {
        ridge: &'a mut Ridge,
        is_of_level: bool,
    },
}

/// The part of a key that one cell of the editor shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    Whole,
    Feedback { to: usize, from: usize },
    TimeConstant(usize),
}

pub fn numbers(values: &[f64]) -> Vec<Number> {
    values.iter().copied().map(OrderedFloat).collect()
}

pub(super) fn stepped(value: usize, step: isize, min: usize, max: usize) -> usize {
    value.saturating_add_signed(step).clamp(min, max)
}

/// The nearest of the `round` numbers beyond `value`, in the direction of `step`.
fn next_round(round: &[f64], value: Number, step: isize) -> Option<Number> {
    let mut round = round.iter().copied().map(OrderedFloat);
    if step > 0 {
        round.find(|&next| next > value)
    } else {
        round.rfind(|&next| next < value)
    }
}

fn parse<T: DeserializeOwned>(value: &toml::Value) -> Option<T> {
    value.clone().try_into().ok()
}

impl<'a> Key<'a> {
    pub fn order(
        name: &'static str,
        title: &'static str,
        meaning: &'static str,
        order: &'a mut usize,
    ) -> Self {
        Self {
            name,
            title,
            meaning,
            value: Value::Order { order, min: 0 },
        }
    }

    /// As a workspace writes it.
    pub fn get(&self) -> toml::Value {
        let whole = |order: usize| toml::Value::from(order as i64);
        match &self.value {
            Value::Order { order, .. } => whole(**order),
            Value::Feedback(rows) if rows.iter().flatten().all(|&order| order == rows[0][0]) => {
                whole(rows[0][0])
            }
            Value::Feedback(rows) => rows
                .iter()
                .map(|row| row.iter().copied().map(whole).collect())
                .collect::<Vec<Vec<_>>>()
                .into(),
            Value::TimeConstants(taus) => taus.iter().map(|tau| tau.0).collect::<Vec<_>>().into(),
            Value::Penalty(OrderedFloat(weight))
            | Value::Ridge {
                ridge: Ridge::Fixed(OrderedFloat(weight)),
                ..
            } => (*weight).into(),
            Value::Ridge {
                ridge: Ridge::Auto, ..
            } => "auto".into(),
        }
    }

    /// Refuses what is beyond the stated limits or has no meaning.
    pub fn set(&mut self, given: &toml::Value) -> Result<()> {
        let (name, max) = (self.name, limits::ORDER);
        let wanted = |what: String| Error::at_key(name, format!("`{name}` must be {what}"));
        let weight = || {
            parse(given)
                .filter(|weight| limits::RIDGE.contains(weight))
                .map(OrderedFloat)
        };
        match &mut self.value {
            Value::Order { order, min } => {
                let given = parse(given).filter(|order| (*min..=max).contains(order));
                **order = given.ok_or_else(|| {
                    wanted(format!("a whole number from {min} to the limit of {max}"))
                })?;
            }
            Value::Feedback(rows) => {
                let size = rows.len();
                let is_valid = |rows: &Vec<Vec<usize>>| {
                    rows.len() == size
                        && rows
                            .iter()
                            .all(|row| row.len() == size && row.iter().all(|&na| na <= max))
                };
                let given = parse(given)
                    .map(|order| vec![vec![order; size]; size])
                    .or_else(|| parse(given));
                **rows = given.filter(is_valid).ok_or_else(|| {
                    wanted(format!("a whole number up to the limit of {max}, or {size} rows of {size} for the outputs"))
                })?;
            }
            Value::TimeConstants(taus) => {
                let (min_tau, max_tau) = limits::TAU.into_inner();
                let is_valid = |taus: &Vec<f64>| {
                    (1..=max).contains(&taus.len())
                        && taus.iter().all(|tau| limits::TAU.contains(tau))
                };
                let given = parse(given).filter(is_valid).ok_or_else(|| {
                    wanted(format!(
                        "a list of 1 to {max} time constants, each from {min_tau} to {max_tau} s"
                    ))
                })?;
                **taus = numbers(&given);
            }
            Value::Penalty(penalty) => {
                **penalty = weight().ok_or_else(|| wanted("a number from 0 to 1e9".into()))?
            }
            Value::Ridge { ridge, .. } => {
                let given = weight()
                    .map(Ridge::Fixed)
                    .or((given.as_str() == Some("auto")).then_some(Ridge::Auto));
                **ridge =
                    given.ok_or_else(|| wanted("a number from 0 to 1e9, or \"auto\"".into()))?;
            }
        }
        Ok(())
    }

    /// In the editor's order.
    pub fn cells(&self) -> Vec<Cell> {
        match &self.value {
            Value::Feedback(rows) => (0..rows.len())
                .flat_map(|from| (0..rows.len()).map(move |to| Cell::Feedback { to, from }))
                .collect(),
            Value::TimeConstants(taus) => [Cell::Whole]
                .into_iter()
                .chain((0..taus.len()).map(Cell::TimeConstant))
                .collect(),
            Value::Order { .. } | Value::Penalty(_) | Value::Ridge { .. } => vec![Cell::Whole],
        }
    }

    pub fn text(&self, cell: Cell) -> String {
        match (&self.value, cell) {
            (Value::Feedback(rows), Cell::Feedback { to, from }) => rows[to][from].to_string(),
            (Value::TimeConstants(taus), Cell::TimeConstant(index)) => format!("{} s", taus[index]),
            (Value::Feedback(_), _) => self.get().to_string(),
            (Value::TimeConstants(taus), _) => taus.len().to_string(),
            (Value::Order { order, .. }, _) => order.to_string(),
            (Value::Penalty(weight), _) => weight.to_string(),
            (
                Value::Ridge {
                    ridge: Ridge::Fixed(weight),
                    ..
                },
                _,
            ) => weight.to_string(),
            (
                Value::Ridge {
                    ridge: Ridge::Auto, ..
                },
                _,
            ) => "auto".to_owned(),
        }
    }

    pub fn step(&mut self, cell: Cell, step: isize) {
        match (&mut self.value, cell) {
            (Value::Order { order, min }, _) => {
                **order = stepped(**order, step, *min, limits::ORDER)
            }
            (Value::Feedback(rows), cell) => {
                if let Cell::Feedback { to, from } = cell {
                    rows[to][from] = stepped(rows[to][from], step, 0, limits::ORDER);
                }
            }
            (Value::TimeConstants(taus), Cell::TimeConstant(index)) => {
                let next =
                    next_round(&ROUND_TAUS, taus[index], step).filter(|next| !taus.contains(next));
                taus[index] = next.unwrap_or(taus[index]);
            }
            (Value::TimeConstants(taus), _) => {
                let place = TAU_SETS.iter().position(|set| numbers(set) == **taus);
                **taus = numbers(place.map_or(DEFAULT_TAUS, |now| {
                    TAU_SETS[stepped(now, step, 0, TAU_SETS.len() - 1)]
                }));
            }
            (Value::Penalty(weight), _) => {
                **weight = next_round(&ROUND_RIDGES, **weight, step).unwrap_or(**weight)
            }
            // `auto` comes below 0, and leads up to a middling weight.
            (Value::Ridge { ridge, .. }, _) => {
                **ridge = match **ridge {
                    Ridge::Auto if step > 0 => Ridge::Fixed(OrderedFloat(0.1)),
                    Ridge::Auto => Ridge::Auto,
                    Ridge::Fixed(weight) => match next_round(&ROUND_RIDGES, weight, step) {
                        None if step < 0 => Ridge::Auto,
                        next => Ridge::Fixed(next.unwrap_or(weight)),
                    },
                }
            }
        }
    }
}
