//! What changes from one structure to another, in words.

use crate::model::{Input, Structure};
use crate::workspace::ModelSpec;

/// A phrase for each change. Both structures list the same inputs.
pub fn changes(from: &Structure, to: &Structure, outputs: &[String], rate: f64) -> Vec<String> {
    let [old, new] = [from, to].map(|structure| ModelSpec::of(structure).table());
    let keys = new
        .keys()
        .chain(old.keys().filter(|key| !new.contains_key(*key)));
    let is_changed = |key: &&String| {
        !["inputs", "nb", "nk", "transform"].contains(&key.as_str())
            && old.get(*key) != new.get(*key)
    };
    let shown = |value: Option<&toml::Value>| {
        value.map_or("default".to_owned(), |value| {
            value.to_string().replace('"', "")
        })
    };
    let mut phrases = Vec::from_iter(
        keys.filter(is_changed)
            .map(|key| format!("{key} → {}", shown(new.get(key)))),
    );
    for (old, new) in from.inputs.iter().zip(&to.inputs) {
        phrases.extend(of_input(old, new, outputs, rate));
    }
    phrases
}

fn of_input(old: &Input, new: &Input, outputs: &[String], rate: f64) -> Vec<String> {
    let name = new.label();
    if old.transform != new.transform && old.is_on() && new.is_on() {
        return vec![format!("{} → {name}", old.label())];
    }
    let of_output = |output: usize| {
        let (old, new) = (old.links[output], new.links[output]);
        let seconds = (100.0 * new.nk.abs_diff(old.nk) as f64 / rate).round() / 100.0;
        match (old.on, new.on) {
            (false, false) => None,
            (false, true) => Some(format!("+ {name}")),
            (true, false) => Some(format!("- {name}")),
            _ if new.nk > old.nk => Some(format!("{name} {seconds} s later")),
            _ if new.nk < old.nk => Some(format!("{name} {seconds} s earlier")),
            _ => (new.nb != old.nb).then(|| format!("{name} in {} terms", new.nb)),
        }
    };
    let phrases = Vec::from_iter((0..outputs.len()).map(of_output));
    if phrases.iter().all(|phrase| *phrase == phrases[0]) {
        return Vec::from_iter(phrases[0].clone());
    }
    phrases
        .into_iter()
        .zip(outputs)
        .filter_map(|(phrase, output)| Some(format!("{} for {output}", phrase?)))
        .collect()
}
