//! What a model is before it has seen data: its family, inputs, orders and delays.

use super::families::{Family, FamilySpec};
use super::folded::FoldedData;
use super::inputs::{Centre, Input, Link, Transform, Wiring};
use super::keys::Value;
use crate::cancel::Cancel;
use crate::error::{Error, Result, fail};
use crate::limits;
use crate::series::Prior;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Structure {
    pub spec: FamilySpec,
    pub centre: Centre,
    pub inputs: Vec<Input>,
    pub outputs: usize,
    /// The model that it starts from.
    pub prior: Option<Prior>,
    /// Those that the editor steps through.
    pub priors_on_offer: Vec<Prior>,
    /// The other families that it has been, oldest first. Their keys come back when it turns to them again.
    pub earlier: Vec<FamilySpec>,
}

impl Structure {
    /// The family's defaults, with every one of `inputs` on.
    pub fn new(family: Family, inputs: &[String], outputs: usize) -> Self {
        let links = vec![family.traits().default_link; outputs];
        let input = |name: &String| Input {
            name: name.clone(),
            transform: Transform::None,
            links: links.clone(),
        };
        let inputs = inputs.iter().map(input).collect();
        Self {
            spec: family.defaults(outputs),
            centre: Centre::Global,
            inputs,
            outputs,
            prior: None,
            priors_on_offer: Vec::new(),
            earlier: Vec::new(),
        }
    }

    pub fn family(&self) -> Family {
        self.spec.family()
    }

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn input_names(&self) -> Vec<String> {
        self.inputs
            .iter()
            .filter(|input| input.is_on())
            .map(|input| input.name.clone())
            .collect()
    }

    pub fn links_mut(&mut self) -> impl Iterator<Item = &mut Link> {
        self.inputs.iter_mut().flat_map(|input| &mut input.links)
    }

    /// Without whatever has no effect, so that two structures that give one model are equal.
    pub fn trimmed(&self) -> Self {
        let curves: Vec<String> = self.prior.iter().flat_map(Prior::columns).collect();
        let is_own = |input: &&Input| input.is_on() && !curves.contains(&input.name);
        let mut trimmed = Self {
            spec: self.spec.clone(),
            inputs: self.inputs.iter().filter(is_own).cloned().collect(),
            prior: self.prior.clone(),
            priors_on_offer: Vec::new(),
            earlier: Vec::new(),
            ..*self
        };
        let off = Link {
            on: false,
            ..self.family().traits().default_link
        };
        for link in trimmed.links_mut().filter(|link| !link.on) {
            *link = off;
        }
        trimmed
    }

    /// Trimmed, and with the prior's curves as its last inputs. They are late already, so they get no delay.
    pub(super) fn wired(&self) -> Self {
        let mut wired = self.trimmed();
        let link = Link {
            nk: 0,
            ..self.family().traits().default_link
        };
        for name in self.prior.iter().flat_map(Prior::columns) {
            wired.inputs.push(Input {
                name,
                transform: Transform::None,
                links: vec![link; self.outputs],
            });
        }
        wired
    }

    /// With an entry for each of `names`, in their order; those that it did not have are off.
    pub fn widened(&self, names: &[String]) -> Self {
        let own: std::collections::HashMap<_, _> = self
            .inputs
            .iter()
            .map(|input| (&input.name, input))
            .collect();
        let mut inputs = Self::new(self.family(), names, self.outputs).inputs;
        for input in &mut inputs {
            match own.get(&input.name) {
                Some(known) => input.clone_from(known),
                None => {
                    for link in &mut input.links {
                        link.on = false;
                    }
                }
            }
        }
        Self {
            inputs,
            ..self.clone()
        }
    }

    /// Of a wired structure.
    pub(super) fn wiring(&self, rate: f64) -> Wiring<'_> {
        Wiring {
            centre: self.centre,
            inputs: &self.inputs,
            prior: self.prior.as_ref(),
            outputs: self.outputs,
            rate,
        }
    }

    /// The free dynamic coefficients, counted as the thesis does: no means.
    pub fn parameters(&self) -> usize {
        self.spec.get().model(self.wired().wiring(1.0)).parameters()
    }

    /// The family's own keys, as a workspace writes them. A penalty of the usual size is left out.
    pub fn keys(&self) -> toml::Table {
        let (mut spec, mut defaults) = (self.spec.clone(), self.family().defaults(self.outputs));
        let mut table = toml::Table::new();
        for (key, default) in spec.get_mut().keys().iter().zip(defaults.get_mut().keys()) {
            let is_optional = matches!(
                key.value,
                Value::Penalty(_)
                    | Value::Ridge {
                        is_of_level: true,
                        ..
                    }
            );
            if !is_optional || key.get() != default.get() {
                table.insert(key.name.to_owned(), key.get());
            }
        }
        table
    }

    /// Sets those of the family's own keys that are `given`.
    pub fn set_keys(&mut self, given: &toml::Table) -> Result<()> {
        for mut key in self.spec.get_mut().keys() {
            if let Some(value) = given.get(key.name) {
                key.set(value)?;
            }
        }
        Ok(())
    }

    /// Refuses links and sizes that are beyond the stated limits. The family's own keys are checked as they are set.
    pub fn check(&self) -> Result<()> {
        let (family, max_nb) = (self.family(), self.family().traits().max_nb);
        for link in self.inputs.iter().flat_map(|input| &input.links) {
            for (key, value, limit) in [("nb", link.nb, max_nb), ("nk", link.nk, limits::DELAY)] {
                if value > limit {
                    let cause = format!(
                        "`{key}` is {value}, beyond the limit of {limit} for {}",
                        family.name()
                    );
                    return Err(Error::at_key(key, cause));
                }
            }
        }
        let inputs = self.inputs_on();
        if inputs > limits::INPUTS {
            fail!("{inputs} inputs are beyond the limit of {}", limits::INPUTS);
        }
        if !self.is_reduced() && self.parameters() > limits::PARAMETERS {
            let advice = if self.is_too_wide() {
                "; `lags` takes this many inputs"
            } else {
                ""
            };
            fail!(
                "{} parameters are beyond the limit of {}{advice}",
                self.parameters(),
                limits::PARAMETERS
            );
        }
        Ok(())
    }

    fn inputs_on(&self) -> usize {
        self.inputs.iter().filter(|input| input.is_on()).count()
    }

    fn is_too_wide(&self) -> bool {
        limits::is_too_wide(self.inputs_on(), || self.parameters())
    }

    /// Whether its inputs are so many that each fit reduces them.
    pub fn is_reduced(&self) -> bool {
        self.spec.get().traits().reduces_inputs && self.is_too_wide()
    }

    /// The singular values by which a state-space order is chosen, for these inputs.
    pub fn singular_values(&self, folded: &FoldedData, cancel: &Cancel) -> Result<Vec<f64>> {
        let structure = Self {
            prior: None,
            ..self.as_family(Family::Ss).trimmed()
        };
        let FamilySpec::Ss(spec) = &structure.spec else {
            unreachable!("it has just become one")
        };
        spec.singular_values(structure.wiring(folded.data.rate), folded, cancel)
    }

    /// In a family whose outputs share their links, gives each input one link, with the shortest of its delays.
    pub fn share_links(&mut self) {
        if !self.family().traits().shares_links {
            return;
        }
        for input in &mut self.inputs {
            let nk = input
                .links
                .iter()
                .filter(|link| link.on)
                .map(|link| link.nk)
                .min();
            let shared = Link {
                on: nk.is_some(),
                nb: 1,
                nk: nk.unwrap_or(input.links[0].nk),
            };
            input.links.fill(shared);
        }
    }

    /// The same inputs in another family. Links that were left at their defaults take the new defaults, and a key
    /// keeps the value that it last had, but for a penalty, which means another thing in each family.
    pub fn as_family(&self, family: Family) -> Self {
        let mut next = Self {
            spec: family.defaults(self.outputs),
            ..self.clone()
        };
        next.earlier.push(self.spec.clone());
        for mut earlier in next.earlier.clone() {
            let is_same_family = earlier.family() == family;
            for known in earlier.get_mut().keys() {
                let carries = is_same_family
                    || !matches!(known.value, Value::Penalty(_) | Value::Ridge { .. });
                for mut key in next
                    .spec
                    .get_mut()
                    .keys()
                    .into_iter()
                    .filter(|key| carries && key.name == known.name)
                {
                    // A value that this family cannot take leaves its default.
                    let _ = key.set(&known.get());
                }
            }
        }
        next.earlier.retain(|earlier| earlier.family() != family);

        let (old, new) = (self.family().traits().default_link, family.traits());
        let has_default_delays = next.links_mut().all(|link| link.nk == old.nk);
        for link in next.links_mut() {
            link.nb = if link.nb == old.nb {
                new.default_link.nb
            } else {
                link.nb.min(new.max_nb)
            };
            link.nk = if has_default_delays {
                new.default_link.nk
            } else {
                link.nk
            };
        }
        next.share_links();
        next
    }
}
