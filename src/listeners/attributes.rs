//! What is known of the raters, such as their training or age, and subsets by it.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Result, fail};
use crate::series::Name;

#[derive(Debug, Clone, Default)]
pub struct Attribute {
    pub name: String,
    /// By rater, unless their cell is empty. Values that differ only in case have one spelling.
    pub texts: BTreeMap<String, String>,
    /// Empty unless all the values are numbers.
    pub numbers: BTreeMap<String, f64>,
}

impl Attribute {
    /// Its distinct values, in order.
    pub fn levels(&self) -> Vec<&str> {
        let mut all = Vec::from_iter(self.texts.iter().map(|(rater, text)| {
            (
                self.numbers.get(rater).copied().unwrap_or(0.0),
                text.as_str(),
            )
        }));
        all.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
        all.dedup();
        all.into_iter().map(|(_, text)| text).collect()
    }

    /// Numbers that take only two values stand for two groups.
    pub fn is_quantity(&self) -> bool {
        !self.numbers.is_empty() && self.levels().len() > 2
    }

    fn passing(&self, relation: &str, wanted: &str) -> Result<BTreeSet<String>> {
        if matches!(relation, "=" | "!=") {
            let levels = self.levels();
            let level = |typed: &str| {
                let number = typed
                    .trim()
                    .parse::<f64>()
                    .ok()
                    .filter(|_| !self.numbers.is_empty());
                let typed = number.map_or(typed.trim().to_owned(), |number| number.to_string());
                Ok(levels[Name::find(&format!("value of `{}`", self.name), &typed, &levels)?])
            };
            let wanted: Vec<&str> = wanted.split('|').map(level).collect::<Result<_>>()?;
            let passing = self
                .texts
                .iter()
                .filter(|(_, text)| wanted.contains(&text.as_str()) == (relation == "="));
            return Ok(passing.map(|(rater, _)| rater.clone()).collect());
        }
        let Ok(bound) = wanted.trim().parse::<f64>() else {
            fail!("`{relation}` needs a number after it, and not `{wanted}`");
        };
        if self.numbers.is_empty() {
            let word = self
                .texts
                .iter()
                .find(|(_, text)| !text.parse().is_ok_and(f64::is_finite));
            let cell = word.map_or(String::new(), |(rater, text)| {
                format!(", but {rater} has `{text}`")
            });
            fail!(
                "`{relation}` needs numbers in the column `{}`{cell}",
                self.name
            );
        }
        let passes = |value: f64| {
            if value == bound {
                relation.ends_with('=')
            } else {
                (value < bound) == relation.starts_with('<')
            }
        };
        Ok(self
            .numbers
            .iter()
            .filter(|(_, value)| passes(**value))
            .map(|(rater, _)| rater.clone())
            .collect())
    }
}

#[derive(Debug, Clone, Default)]
pub struct Attributes(pub Vec<Attribute>);

impl Attributes {
    pub fn find(&self, name: &str) -> Result<&Attribute> {
        if self.0.is_empty() {
            fail!(
                "`{name}` needs a table of the raters' attributes; name it as `raters` under [songs]"
            );
        }
        Ok(&self.0[Name::find(
            "attribute",
            name,
            &Vec::from_iter(self.0.iter().map(|attribute| &attribute.name)),
        )?])
    }

    /// Those of the `raters` whom a list such as `p01,p02` or `training=yes,age<30` chooses: any of its names who meets
    /// all of its conditions.
    pub fn choose(&self, list: &str, raters: &[String]) -> Result<BTreeSet<String>> {
        if let Some(place) = Name::position(list, raters) {
            return Ok([raters[place].clone()].into());
        }
        let (mut named, mut chosen) =
            (BTreeSet::new(), BTreeSet::from_iter(raters.iter().cloned()));
        for term in list.split(',').map(str::trim) {
            let relation = ["!=", "<=", ">=", "=", "<", ">"]
                .into_iter()
                .find_map(|relation| Some((relation, term.split_once(relation)?)));
            match relation {
                Some((relation, (name, wanted))) => {
                    chosen = &chosen & &self.find(name.trim())?.passing(relation, wanted)?
                }
                None => named.extend([raters[Name::find("rater", term, raters)?].clone()]),
            }
        }
        chosen.retain(|rater| named.is_empty() || named.contains(rater));
        if chosen.is_empty() {
            fail!("no rater meets `{list}`");
        }
        Ok(chosen)
    }
}
