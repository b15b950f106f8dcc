//! The model editor's cursor, and the edit that a key means where it stands.

use super::list::{Scroll, passes};
use crate::features::catalogue;
use crate::model::{Cell, Edit, Setting, Structure};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Row {
    /// A row of `na` is named by its first cell.
    Setting(Setting),
    Input(usize),
}

/// What a key does to a cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stroke {
    #[default]
    Toggle,
    Order(isize),
    Delay(isize),
}

impl Stroke {
    pub const ALL: [Self; 5] = [
        Self::Toggle,
        Self::Order(1),
        Self::Order(-1),
        Self::Delay(1),
        Self::Delay(-1),
    ];

    pub fn next(self) -> Self {
        Self::ALL
            .into_iter()
            .cycle()
            .skip_while(|stroke| *stroke != self)
            .nth(1)
            .unwrap_or_default()
    }

    /// With no output, the edit is for all of them; for `na`, it is then the output's feedback on itself.
    pub fn edit(self, row: Row, output: Option<usize>) -> Option<Edit> {
        Some(match (row, self) {
            (Row::Input(input), Self::Toggle) => Edit::Toggle { input, output },
            (Row::Input(input), Self::Order(step)) => Edit::Order {
                input,
                output,
                step,
            },
            (Row::Input(input), Self::Delay(step)) => Edit::Delay {
                input,
                output,
                step,
            },
            (Row::Setting(_), Self::Delay(_)) => return None,
            (Row::Setting(setting), stroke) => {
                let setting = match setting {
                    Setting::Key(name, Cell::Feedback { from, .. }) => Setting::Key(
                        name,
                        Cell::Feedback {
                            to: output.unwrap_or(from),
                            from,
                        },
                    ),
                    other => other,
                };
                Edit::Step {
                    setting,
                    step: if let Self::Order(step) = stroke {
                        step
                    } else {
                        1
                    },
                }
            }
        })
    }
}

#[derive(Debug, Default)]
pub struct Editor {
    pub rows: Vec<Row>,
    pub scroll: Scroll,
    /// The output whose column the cursor is in; none for the names.
    pub output: Option<usize>,
    /// Matches names, sets and families; `on` matches the inputs in use.
    pub filter: String,
    /// The stroke whose hints the cells show.
    pub hinted: Stroke,
    /// The input last under the cursor, which the plots are about.
    pub input: Option<String>,
}

impl Editor {
    pub fn row(&self) -> Option<Row> {
        self.rows.get(self.scroll.cursor).copied()
    }

    /// Lists the rows anew, and keeps the cursor on the same setting or input.
    pub fn refresh(&mut self, structure: &Structure) {
        let place = |name: &String| {
            structure
                .inputs
                .iter()
                .position(|input| input.name == *name)
        };
        let held = match self.row() {
            Some(Row::Setting(setting)) => Some(Row::Setting(setting)),
            _ => self.input.as_ref().and_then(place).map(Row::Input),
        };
        let is_listed = |&index: &usize| {
            let input = &structure.inputs[index];
            let kinds = || {
                catalogue::find(&input.name)
                    .into_iter()
                    .flat_map(|feature| {
                        catalogue::SETS
                            .into_iter()
                            .filter(|set| feature.is_in(set))
                            .chain([feature.family.title()])
                    })
            };
            if self.filter == "on" {
                input.is_on()
            } else {
                passes(&self.filter, &input.name) || kinds().any(|kind| kind == self.filter)
            }
        };
        let settings = [Setting::Family, Setting::Centre]
            .into_iter()
            .chain(structure.settings())
            .filter(|setting| {
                !matches!(setting, Setting::Key(_, Cell::Feedback { to: 1.., .. }))
                    && self.filter.is_empty()
            });
        self.rows = settings
            .map(Row::Setting)
            .chain(
                (0..structure.inputs.len())
                    .filter(is_listed)
                    .map(Row::Input),
            )
            .collect();
        let first_input = || {
            self.rows
                .iter()
                .position(|row| matches!(row, Row::Input(_)))
        };
        let is_setting = matches!(held, Some(Row::Setting(_))) && self.filter.is_empty();
        self.scroll.cursor = self
            .rows
            .iter()
            .position(|row| Some(*row) == held)
            .or_else(|| is_setting.then_some(0))
            .or_else(first_input)
            .unwrap_or(0);
        self.scroll.set_length(self.rows.len());
        self.note_input(structure);
    }

    pub fn note_input(&mut self, structure: &Structure) {
        if let Some(Row::Input(input)) = self.row() {
            self.input = Some(structure.inputs[input].name.clone());
        }
    }

    pub fn step_column(&mut self, step: isize, outputs: usize) {
        self.output = self
            .output
            .map_or(0, |output| output + 1)
            .saturating_add_signed(step)
            .min(outputs)
            .checked_sub(1);
    }
}
