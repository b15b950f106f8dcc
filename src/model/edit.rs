//! Single steps from one structure to another. The editor, the hints and the search all take these.

use super::families::Family;
use super::inputs::{Centre, Link, Transform};
use super::keys::{Cell, Key, Value, stepped};
use super::spec::Structure;
use crate::limits;

/// A value of the structure that does not belong to one input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Setting {
    Family,
    Centre,
    Prior,
    Key(&'static str, Cell),
}

/// An input is an index into [`Structure::inputs`]. No output means all of them. A step is +1 or −1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Edit {
    Toggle {
        input: usize,
        output: Option<usize>,
    },
    Order {
        input: usize,
        output: Option<usize>,
        step: isize,
    },
    Delay {
        input: usize,
        output: Option<usize>,
        step: isize,
    },
    Transform {
        input: usize,
        to: Transform,
    },
    Step {
        setting: Setting,
        step: isize,
    },
}

impl Structure {
    fn cells(&self, is_wanted: impl Fn(&Value, Cell) -> bool) -> Vec<Setting> {
        let mut settings = Vec::new();
        for key in self.spec.clone().get_mut().keys() {
            let cells = key
                .cells()
                .into_iter()
                .filter(|&cell| is_wanted(&key.value, cell));
            settings.extend(cells.map(|cell| Setting::Key(key.name, cell)));
        }
        settings
    }

    /// The prior, if there is any to choose, and the cells of the family's own keys that have an effect.
    pub fn settings(&self) -> Vec<Setting> {
        let prior = (!self.priors_on_offer.is_empty()).then_some(Setting::Prior);
        let cells = self.cells(|value, _| {
            self.centre == Centre::Global
                || !matches!(
                    value,
                    Value::Ridge {
                        is_of_level: true,
                        ..
                    }
                )
        });
        prior.into_iter().chain(cells).collect()
    }

    /// Those that are worth a search's time: not single time constants, nor what the estimator chooses itself.
    pub fn coarse_settings(&self) -> Vec<Setting> {
        self.cells(|value, cell| {
            !matches!(value, Value::Ridge { .. }) && !matches!(cell, Cell::TimeConstant(_))
        })
    }

    fn read_key<T: Default>(&self, name: &str, read: impl Fn(&Key) -> T) -> T {
        self.spec
            .clone()
            .get_mut()
            .keys()
            .iter()
            .find(|key| key.name == name)
            .map(read)
            .unwrap_or_default()
    }

    pub fn value_of(&self, setting: Setting) -> String {
        match setting {
            Setting::Family => self.family().name().to_owned(),
            Setting::Centre => self.centre.name().to_owned(),
            Setting::Prior => self
                .prior
                .as_ref()
                .map_or("none", |prior| &prior.name)
                .to_owned(),
            Setting::Key(name, cell) => self.read_key(name, |key| key.text(cell)),
        }
    }

    pub fn title_of(&self, key: &str) -> &'static str {
        self.read_key(key, |key| key.title)
    }

    pub fn meaning_of(&self, setting: Setting) -> &'static str {
        match (setting, self.centre) {
            (Setting::Family, _) => self.family().traits().meaning,
            (Setting::Centre, Centre::Global) => {
                "the training means are removed, so a song's level is modelled too"
            }
            (Setting::Centre, Centre::Song) => {
                "each song's means are removed, so only change within a song is modelled"
            }
            (Setting::Prior, _) => {
                "a model from other songs, which these ratings correct or overrule"
            }
            (Setting::Key(_, Cell::TimeConstant(_)), _) => {
                "seconds in which this lag follows 63% of a step"
            }
            (Setting::Key(name, _), _) => self.read_key(name, |key| key.meaning),
        }
    }

    /// The structure after `edit`; none if the edit changes nothing.
    pub fn edited(&self, edit: Edit) -> Option<Self> {
        let mut next = self.clone();
        match edit {
            Edit::Toggle { input, output } => {
                let links = next.links(input, output);
                let on = !links.iter().any(|link| link.on);
                for link in links {
                    link.on = on;
                }
            }
            Edit::Order {
                input,
                output,
                step,
            } => {
                for link in next.links(input, output) {
                    let nb = stepped(link.lags().len(), step, 0, self.family().traits().max_nb);
                    (link.on, link.nb) = (nb > 0, if nb > 0 { nb } else { link.nb });
                }
            }
            Edit::Delay {
                input,
                output,
                step,
            } => {
                for link in next.links(input, output) {
                    link.nk = stepped(link.nk, step, 0, limits::DELAY);
                }
            }
            Edit::Transform { input, to } => next.inputs[input].transform = to,
            Edit::Step {
                setting: Setting::Family,
                step,
            } => {
                let place = (self.family() as isize + step).rem_euclid(Family::ALL.len() as isize);
                next = self.as_family(Family::ALL[place as usize]);
            }
            Edit::Step {
                setting: Setting::Centre,
                ..
            } => {
                next.centre = if self.centre == Centre::Global {
                    Centre::Song
                } else {
                    Centre::Global
                }
            }
            Edit::Step {
                setting: Setting::Prior,
                step,
            } => {
                let choices: Vec<_> = [None]
                    .into_iter()
                    .chain(self.priors_on_offer.iter().map(Some))
                    .collect();
                let place = choices
                    .iter()
                    .position(|&choice| choice == self.prior.as_ref())?;
                next.prior = choices
                    [(place as isize + step).rem_euclid(choices.len() as isize) as usize]
                    .cloned();
            }
            Edit::Step {
                setting: Setting::Key(name, cell),
                step,
            } => next
                .spec
                .get_mut()
                .keys()
                .iter_mut()
                .find(|key| key.name == name)?
                .step(cell, step),
        }
        (next != *self).then_some(next)
    }

    fn links(&mut self, input: usize, output: Option<usize>) -> &mut [Link] {
        let is_shared = self.family().traits().shares_links;
        let links = &mut self.inputs[input].links;
        match output {
            Some(output) if !is_shared => &mut links[output..=output],
            _ => links,
        }
    }
}
