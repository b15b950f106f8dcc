//! Single steps from one structure to another. The editor, the hints and the search all take these.

use super::{Centre, Family, Link, Ridge, Structure, Transform};
use crate::limits;

const TAU_CHOICES: [&[f64]; 6] = [
    &[3.0],
    &[1.0, 3.0],
    &[1.0, 3.0, 10.0],
    &[1.0, 3.0, 10.0, 30.0],
    &[3.0, 10.0, 30.0, 100.0],
    &[0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
];
const RIDGE_CHOICES: [f64; 12] = [0.0, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0];

/// A value of the structure that does not belong to one input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    Family,
    Centre,
    /// How many past values of output `from` enter output `to`.
    Na {
        to: usize,
        from: usize,
    },
    Nf,
    Nc,
    Nd,
    Order,
    Taus,
    /// Scales one time constant.
    Tau(usize),
    Ridge,
    LevelRidge,
}

/// An input is an index into [`Structure::inputs`]. No output means all of them. A step is +1 or −1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edit {
    Toggle { input: usize, output: Option<usize> },
    Order { input: usize, output: Option<usize>, step: isize },
    Delay { input: usize, output: Option<usize>, step: isize },
    Transform { input: usize, to: Transform },
    Step { setting: Setting, step: isize },
}

fn stepped(value: usize, step: isize, least: usize, most: usize) -> usize {
    value.saturating_add_signed(step).clamp(least, most)
}

impl Structure {
    /// The settings that this family has, in the editor's order.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings = vec![Setting::Family, Setting::Centre];
        for key in self.family.keys() {
            match *key {
                "na" => settings.extend(
                    (0..self.outputs()).flat_map(|from| (0..self.outputs()).map(move |to| Setting::Na { to, from })),
                ),
                "nf" => settings.push(Setting::Nf),
                "nc" => settings.push(Setting::Nc),
                "nd" => settings.push(Setting::Nd),
                "order" => settings.push(Setting::Order),
                "taus" => settings.extend([Setting::Taus].into_iter().chain((0..self.taus.len()).map(Setting::Tau))),
                "ridge" => settings.push(Setting::Ridge),
                "level_ridge" if self.centre == Centre::Global => settings.push(Setting::LevelRidge),
                _ => {}
            }
        }
        settings
    }

    /// The structure after `edit`; none if the edit changes nothing.
    pub fn edited(&self, edit: Edit) -> Option<Self> {
        let mut next = self.clone();
        let most_nb = self.family.most_nb();
        match edit {
            Edit::Toggle { input, output } => {
                let links = next.links(input, output);
                let on = !links.iter().any(|link| link.on);
                links.iter_mut().for_each(|link| link.on = on);
            }
            Edit::Order { input, output, step } => {
                for link in next.links(input, output) {
                    let nb = stepped(link.lags().len(), step, 0, most_nb);
                    (link.on, link.nb) = (nb > 0, if nb > 0 { nb } else { link.nb });
                }
            }
            Edit::Delay { input, output, step } => {
                next.links(input, output)
                    .iter_mut()
                    .for_each(|link| link.nk = stepped(link.nk, step, 0, limits::DELAY));
            }
            Edit::Transform { input, to } => next.inputs[input].transform = to,
            Edit::Step { setting, step } => next.step(setting, step),
        }
        (next != *self).then_some(next)
    }

    /// The states of a state-space model are shared, so its inputs cannot differ between outputs.
    fn links(&mut self, input: usize, output: Option<usize>) -> &mut [Link] {
        let links = &mut self.inputs[input].links;
        match output.filter(|_| self.family != Family::Ss) {
            Some(output) => &mut links[output..=output],
            None => links,
        }
    }

    fn step(&mut self, setting: Setting, step: isize) {
        let order = |value: &mut usize, least| *value = stepped(*value, step, least, limits::ORDER);
        match setting {
            Setting::Family => {
                let place = Family::ALL.iter().position(|family| *family == self.family).unwrap_or(0) as isize;
                *self = self.as_family(Family::ALL[(place + step).rem_euclid(Family::ALL.len() as isize) as usize]);
            }
            Setting::Centre => self.centre = if self.centre == Centre::Global { Centre::Song } else { Centre::Global },
            Setting::Na { to, from } => order(&mut self.na[to][from], 0),
            Setting::Nf => order(&mut self.nf, 0),
            Setting::Nc => order(&mut self.nc, 0),
            Setting::Nd => order(&mut self.nd, 0),
            Setting::Order => order(&mut self.order, 1),
            Setting::Taus => {
                let place = TAU_CHOICES.iter().position(|taus| *taus == self.taus);
                let next = place.map_or(3, |place| stepped(place, step, 0, TAU_CHOICES.len() - 1));
                self.taus = TAU_CHOICES[next].to_vec();
            }
            Setting::Tau(index) => {
                let mut round = (-1..3)
                    .flat_map(|power| [10.0, 15.0, 20.0, 30.0, 50.0, 70.0].map(|x| x * 10f64.powi(power + 1) / 100.0));
                let tau = self.taus[index];
                let next = if step > 0 { round.find(|&next| next > tau) } else { round.rfind(|&next| next < tau) };
                self.taus[index] = next.filter(|next| !self.taus.contains(next)).unwrap_or(tau);
            }
            Setting::Ridge => self.ridge = step_ridge(self.ridge, step, self.family == Family::Lags),
            Setting::LevelRidge => self.level_ridge = step_ridge(self.level_ridge, step, true),
        }
    }

    /// The same inputs in another family. Orders and delays that were left at their defaults take the new defaults.
    pub fn as_family(&self, family: Family) -> Self {
        let (old, new) = (self.family.default_link(), family.default_link());
        let defaults = Self::new(family, &[""; 0], self.outputs());
        let mut next = Self { family, ridge: defaults.ridge, ..self.clone() };
        for input in &mut next.inputs {
            for link in &mut input.links {
                link.nb = if link.nb == old.nb { new.nb } else { link.nb.min(family.most_nb()) };
            }
            if self.inputs.iter().flat_map(|input| &input.links).all(|link| link.nk == old.nk) {
                input.links.iter_mut().for_each(|link| link.nk = new.nk);
            }
        }
        next.share_links();
        next
    }

    /// Gives each input of a state-space model one link for all outputs, with the shortest of its delays.
    pub fn share_links(&mut self) {
        for input in self.inputs.iter_mut().filter(|_| self.family == Family::Ss) {
            let nk = input.links.iter().filter(|link| link.on).map(|link| link.nk).min();
            let shared = Link { on: nk.is_some(), nb: 1, nk: nk.unwrap_or(input.links[0].nk) };
            input.links.fill(shared);
        }
    }
}

/// Where it is allowed, `auto` comes below 0.
fn step_ridge(ridge: Ridge, step: isize, allows_auto: bool) -> Ridge {
    let next = match ridge {
        Ridge::Auto => (step > 0).then_some(0.1),
        Ridge::Fixed(weight) if step > 0 => {
            Some(RIDGE_CHOICES.into_iter().find(|&next| next > weight).unwrap_or(weight))
        }
        Ridge::Fixed(weight) => RIDGE_CHOICES.into_iter().rfind(|&next| next < weight),
    };
    next.map_or(if allows_auto { Ridge::Auto } else { ridge }, Ridge::Fixed)
}
