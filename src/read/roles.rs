//! A role for each column: from the workspace, or else from its header and its cells.

use std::collections::HashSet;

use super::columns::Role;
use super::table::Table;
use super::{Labels, Reading, Use, time_column};
use crate::error::Result;
use crate::series::Name;

#[derive(Debug, Clone)]
pub struct Roles(pub Vec<Role>);

impl Roles {
    /// `labels` are the roles that the file's path fills.
    pub fn of(table: &Table, labels: &Labels) -> Result<Self> {
        if !table.has_header {
            let mut names = vec!["time".to_owned()];
            names.extend((1..table.header.len()).map(|column| format!("column{column}")));
            let fault = table.error(
                0,
                "there is no header, and the columns may be these, under your own names",
            );
            return Err(table.naming.doubt(fault, "columns", names));
        }
        let naming = table.naming;
        let outputs: HashSet<String> = naming
            .outputs
            .iter()
            .map(|name| Name::letters(name))
            .collect();
        let is_unused = |name: &str| Name::new(name).is_among(&naming.unused);
        let by_header = |name: &String| {
            if is_unused(name) {
                Role::Unused
            } else {
                Role::of(name)
            }
        };
        let mut roles = Self(table.header.iter().map(by_header).collect());
        let mut seen = HashSet::new();
        for (name, role) in table.header.iter().zip(&roles.0) {
            if *role != Role::Unused && !seen.insert(name.to_lowercase()) {
                return Err(table.header_error(format!("two columns are named `{name}`")));
            }
        }
        let is_open = |roles: &Self, column: usize| {
            roles.0[column] == Role::Value
                && !outputs.contains(&Name::letters(&table.header[column]))
        };
        for (role, named, label) in [
            (Role::Song, &naming.song, &labels.song),
            (Role::Rater, &naming.rater, &labels.rater),
        ] {
            let is_hinted = |&column: &usize| {
                let is_measure = || {
                    (0..table.rows()).any(|row| {
                        table
                            .number(row, column)
                            .is_ok_and(|value| value.fract().abs() > 0.0)
                    })
                };
                is_open(&roles, column)
                    && Role::hinted(&table.header[column]) == role
                    && !is_measure()
            };
            let hinted: Vec<usize> = (0..roles.0.len()).filter(is_hinted).collect();
            // A name says more than a number.
            let likeliest = hinted
                .iter()
                .copied()
                .min_by_key(|&column| table.is_numeric(column));
            let chosen = column_named(table, named)
                .or(roles.find(role))
                .or(likeliest.filter(|_| label.is_none()));
            for column in roles.all(role).into_iter().chain(hinted) {
                let varies = table.first_change(column).is_some();
                roles.0[column] = if varies {
                    Role::Attribute
                } else {
                    Role::Unused
                };
            }
            if let Some(column) = chosen {
                roles.0[column] = role;
            }
        }
        // PAGAN's other time is the wall clock.
        let time = column_named(table, &naming.time)
            .or(Name::position("VideoTime", &table.header).filter(|_| is_pagan(table)));
        if let Some(time) = time {
            let unit = roles.0[time].time_unit().flatten();
            for role in roles.0.iter_mut().filter(|role| role.time_unit().is_some()) {
                *role = Role::Unused;
            }
            roles.0[time] = Role::Time(unit);
        } else {
            let open: Vec<usize> = (0..roles.0.len())
                .filter(|&column| is_open(&roles, column))
                .collect();
            time_column::choose(table, &mut roles.0, &open, labels)?;
        }
        Ok(roles)
    }

    pub fn find(&self, role: Role) -> Option<usize> {
        self.0.iter().position(|other| *other == role)
    }

    pub fn all(&self, role: Role) -> Vec<usize> {
        (0..self.0.len())
            .filter(|&column| self.0[column] == role)
            .collect()
    }

    pub fn time(&self) -> Option<usize> {
        self.0.iter().position(|role| role.time_unit().is_some())
    }

    /// The column of values whose header suggests this role.
    pub fn hinted(&self, table: &Table, role: Role) -> Option<usize> {
        self.all(Role::Value)
            .into_iter()
            .find(|&column| Role::hinted(&table.header[column]) == role)
    }

    /// The account of the table, in which values are `used` so.
    pub fn reading(&self, table: &Table, used: Use) -> Reading {
        let as_used = |role: &Role| match role {
            Role::Time(_) | Role::Start | Role::End | Role::Duration => Use::Time,
            Role::Song => Use::Song,
            Role::Rater => Use::Rater,
            Role::Output => Use::Dimension,
            Role::Moment(_) | Role::Value => used,
            Role::Attribute => Use::Attribute,
            Role::Pass | Role::Unused => Use::Unused,
        };
        let columns = table
            .header
            .iter()
            .cloned()
            .zip(self.0.iter().map(as_used))
            .collect();
        Reading {
            columns,
            ..table.reading()
        }
    }
}

fn column_named(table: &Table, name: &Option<String>) -> Option<usize> {
    Name::position(name.as_ref()?, &table.header)
}

pub fn is_pagan(table: &Table) -> bool {
    ["OriginalName", "VideoTime"]
        .iter()
        .all(|name| Name::position(name, &table.header).is_some())
}
