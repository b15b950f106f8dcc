//! The model editor's cursor, and the edit that a key means where it stands.

use indexmap::IndexMap;

use super::list::{Scroll, passes};
use crate::features::catalogue::{self, Feature};
use crate::model::{Cell, Edit, Setting, Structure};

/// More inputs than these are put in groups.
const MAX_UNGROUPED: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Row {
    /// A row of `na` is named by its first cell.
    Setting(Setting),
    /// By its place among the editor's.
    Group(usize),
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
            (Row::Group(_), _) | (Row::Setting(_), Self::Delay(_)) => return None,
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

/// Inputs of one kind.
#[derive(Debug)]
pub struct Group {
    pub name: &'static str,
    pub members: Vec<usize>,
    /// None until it is folded or unfolded: it then shows the inputs that are on, or have been.
    is_open: Option<bool>,
}

fn group_of(input: &str) -> &'static str {
    match catalogue::find(input) {
        None => "your own columns",
        Some(feature) if feature.is_proxy && feature.family.is_midi() => "perceptual, from MIDI",
        Some(feature) if feature.is_proxy => "perceptual",
        Some(feature) if feature.label.is_some() => "the thesis's",
        Some(feature) => feature.family.title(),
    }
}

#[derive(Debug, Default)]
pub struct Editor {
    pub rows: Vec<Row>,
    /// None for a short list.
    pub groups: Vec<Group>,
    /// The inputs that the groups were made of, and which of them have been on.
    known: Vec<(String, bool)>,
    /// Every input, if they are listed by their worth.
    pub by_worth: Option<Vec<usize>>,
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

    fn regroup(&mut self, structure: &Structure) {
        let names = || structure.inputs.iter().map(|input| &input.name);
        if !self.known.iter().map(|(name, _)| name).eq(names()) {
            let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
            for (input, name) in names()
                .enumerate()
                .filter(|_| structure.inputs.len() > MAX_UNGROUPED)
            {
                groups.entry(group_of(name)).or_default().push(input);
            }
            self.groups = groups
                .into_iter()
                .map(|(name, members)| Group {
                    name,
                    members,
                    is_open: None,
                })
                .collect();
            (self.known, self.by_worth) =
                (names().map(|name| (name.clone(), false)).collect(), None);
        }
        for ((_, has_been_on), input) in self.known.iter_mut().zip(&structure.inputs) {
            *has_been_on |= input.is_on();
        }
    }

    /// Those that pass the filter, in the order on show, whether their groups are folded or not.
    pub fn listed(&self, structure: &Structure) -> Vec<usize> {
        let is_listed = |&index: &usize| {
            let input = &structure.inputs[index];
            let is_of_kind = |feature: &Feature| {
                feature.is_in(&self.filter) || feature.family.title() == self.filter
            };
            match self.filter.as_str() {
                "on" => input.is_on(),
                filter => {
                    passes(filter, &input.name)
                        || catalogue::find(&input.name).is_some_and(is_of_kind)
                }
            }
        };
        let all = self
            .by_worth
            .clone()
            .unwrap_or_else(|| (0..structure.inputs.len()).collect());
        all.into_iter().filter(is_listed).collect()
    }

    fn shows(&self, group: &Group, input: usize) -> bool {
        let (name, has_been_on) = &self.known[input];
        group
            .is_open
            .unwrap_or(*has_been_on || self.input.as_ref() == Some(name))
    }

    pub fn shows_all(&self, group: &Group) -> bool {
        group.members.iter().all(|&input| self.shows(group, input))
    }

    /// Or unfolds it, if any of it is hidden.
    pub fn fold(&mut self, group: usize) {
        self.groups[group].is_open = Some(!self.shows_all(&self.groups[group]));
    }

    fn rows_of(&self, structure: &Structure) -> Vec<Row> {
        let settings = [Setting::Family, Setting::Centre]
            .into_iter()
            .chain(structure.settings());
        let is_row = |setting: &Setting| {
            !matches!(setting, Setting::Key(_, Cell::Feedback { to: 1.., .. }))
                && self.filter.is_empty()
        };
        let mut rows = Vec::from_iter(settings.filter(is_row).map(Row::Setting));
        if self.groups.is_empty() || self.by_worth.is_some() || !self.filter.is_empty() {
            rows.extend(self.listed(structure).into_iter().map(Row::Input));
            return rows;
        }
        for (place, group) in self.groups.iter().enumerate() {
            rows.push(Row::Group(place));
            rows.extend(
                group
                    .members
                    .iter()
                    .filter(|&&input| self.shows(group, input))
                    .map(|&input| Row::Input(input)),
            );
        }
        rows
    }

    /// Lists the rows anew, and keeps the cursor on the same one.
    pub fn refresh(&mut self, structure: &Structure) {
        self.regroup(structure);
        let place = |name: &String| {
            structure
                .inputs
                .iter()
                .position(|input| input.name == *name)
        };
        let held = match self.row() {
            Some(row @ (Row::Setting(_) | Row::Group(_))) => Some(row),
            _ => self.input.as_ref().and_then(place).map(Row::Input),
        };
        self.rows = self.rows_of(structure);
        let first_input = || {
            self.rows
                .iter()
                .position(|row| matches!(row, Row::Input(_)))
        };
        let is_setting = matches!(held, Some(Row::Setting(_))) && self.filter.is_empty();
        let kept = self.rows.iter().position(|row| Some(*row) == held);
        self.scroll.cursor = kept
            .or(is_setting.then_some(0))
            .or_else(first_input)
            .unwrap_or(0);
        self.scroll.set_length(self.rows.len());
        self.note_input(structure);
    }

    /// Puts the cursor on an input, even if its group is folded.
    pub fn go_to(&mut self, input: usize, structure: &Structure) {
        for group in self
            .groups
            .iter_mut()
            .filter(|group| group.members.contains(&input))
        {
            group.is_open.take_if(|is_open| !*is_open);
        }
        (self.input, self.rows) = (Some(structure.inputs[input].name.clone()), Vec::new());
        self.refresh(structure);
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
