//! The raters' attributes, and the subsets that can be taken of them.

use std::collections::{HashMap, HashSet};

use super::songs::{Selection, Study};
use crate::error::{Error, Result, some_of, unknown};
use crate::listeners::{Attribute, Attributes, Audience};
use crate::read::rater_table::{Column, RaterTable};
use crate::series::Name;
use crate::series::stats::{Span, USUAL_LEVEL};

/// `raters` has, by row, the rater's name in the ratings.
fn attribute(column: Column, raters: &[Option<&String>]) -> Attribute {
    let (mut attribute, mut spellings) = (
        Attribute {
            name: column.name,
            ..Attribute::default()
        },
        HashMap::new(),
    );
    for (row, (rater, text)) in raters.iter().zip(column.texts).enumerate() {
        let (Some(rater), Some(text)) = (*rater, text) else {
            continue;
        };
        let number = column.numbers.as_ref().map(|numbers| numbers[row]);
        let text = number.map_or_else(
            || spellings.entry(text.to_lowercase()).or_insert(text).clone(),
            |number| number.to_string(),
        );
        attribute.texts.insert(rater.clone(), text);
        attribute
            .numbers
            .extend(number.map(|number| (rater.clone(), number)));
    }
    attribute
}

impl Study {
    /// The table must have every rater, and nobody else but those who are excluded.
    pub(super) fn read_attributes(&self) -> Result<Attributes> {
        let manifest = &self.workspace.manifest;
        let rated = self
            .songs
            .iter()
            .chain(&self.sealed)
            .flat_map(|song| &song.files.panel.raters);
        let known: HashMap<Name, &String> = rated
            .map(|rater| (Name::new(&rater.name), &rater.name))
            .collect();
        let (Some(path), false) = (&manifest.songs.raters, known.is_empty()) else {
            return Ok(Attributes::default());
        };
        let path = self.workspace.root.join(path);
        let mut table = RaterTable::read(&path, manifest.ratings.missing.as_deref())?;
        // BIDS writes `sub-01` in this table for the subject `01` of its files.
        for (name, _) in &mut table.raters {
            if let Some(label) = name
                .strip_prefix("sub-")
                .filter(|_| !known.contains_key(&Name::new(name)))
            {
                *name = label.to_owned();
            }
        }
        let raters = Vec::from_iter(
            table
                .raters
                .iter()
                .map(|(name, _)| known.get(&Name::new(name)).copied()),
        );
        let listed: HashSet<&String> = raters.iter().flatten().copied().collect();
        let mut missing = Vec::from_iter(
            known
                .values()
                .copied()
                .filter(|rater| !listed.contains(rater)),
        );
        missing.sort();
        // Someone may have rated only songs that are excluded.
        let is_excused = |name: &str| {
            !self.excluded.is_empty() || Name::new(name).is_among(&manifest.ratings.exclude)
        };
        let strangers = Vec::from_iter(
            table
                .raters
                .iter()
                .filter(|(name, _)| !known.contains_key(&Name::new(name)) && !is_excused(name)),
        );
        let of_strangers = strangers.first().map(|(name, line)| {
            let others = Vec::from_iter(strangers[1..].iter().map(|(name, _)| name));
            let also = if others.is_empty() {
                String::new()
            } else {
                format!("; also without ratings: {}", some_of(&others))
            };
            let cause = if missing.is_empty() {
                format!("`{name}` has no ratings, so remove that row")
            } else {
                unknown("rater", name, &missing)
            };
            Error::at_line(&path, *line, cause + &also)
        });
        let of_missing = (!missing.is_empty()).then(|| {
            Error::in_file(
                &path,
                format!(
                    "has no row for {}; add one, with empty cells for what is unknown",
                    some_of(&missing)
                ),
            )
        });
        Error::gather(of_strangers.into_iter().chain(of_missing))?;
        Ok(Attributes(
            table
                .columns
                .into_iter()
                .map(|column| attribute(column, &raters))
                .collect(),
        ))
    }

    /// The present selection with only the raters of a `list` of names and conditions, or with all if it is empty.
    pub fn with_raters(&self, list: &str) -> Result<Selection> {
        let (all, mut selection) = (
            self.raters(),
            Selection {
                songs_left_out: self.selection.songs_left_out.clone(),
                ..Selection::default()
            },
        );
        if list.is_empty() {
            return Ok(selection);
        }
        let chosen = self.attributes.choose(list, &all)?;
        if chosen.len() == 1 {
            selection.only_rater = chosen.into_iter().next();
        } else {
            let everyone = self
                .songs
                .iter()
                .chain(&self.sealed)
                .flat_map(|song| &song.files.panel.raters);
            selection.raters_left_out = everyone
                .map(|rater| rater.name.clone())
                .filter(|rater| !chosen.contains(rater))
                .collect();
            selection.subset = Some(list.to_owned());
        }
        Ok(selection)
    }

    /// Who the results are of, unless it is everyone.
    pub fn whose_ratings(&self) -> Option<String> {
        let all = self.raters();
        let chosen = Vec::from_iter(all.iter().filter(|rater| self.selection.has_rater(rater)));
        let subset = self
            .selection
            .subset
            .as_ref()
            .map(|list| format!(" ({list})"))
            .unwrap_or_default();
        (chosen.len() < all.len()).then(|| {
            format!(
                "Only {} of the {} raters{subset}: {}.",
                chosen.len(),
                all.len(),
                some_of(&chosen)
            )
        })
    }

    /// The chosen raters of the chosen songs.
    pub fn audience(&self) -> Result<Audience> {
        if self.is_static {
            return Err(Error::in_file(
                &self.workspace.file.path,
                "each song has a single rating, and listeners are compared by their curves; use `affectid ratings`",
            ));
        }
        let rated = self.chosen().filter(|song| !song.panel.raters.is_empty());
        let songs = Vec::from_iter(rated.map(|song| (song.name().to_owned(), song.panel.clone())));
        if songs.is_empty() {
            return Err(self.why_unrated());
        }
        Ok(Audience::new(
            songs,
            self.outputs.len(),
            self.scale(),
            self.rate(),
            self.level.unwrap_or(USUAL_LEVEL),
        ))
    }

    /// As the workspace declares it.
    pub fn scale(&self) -> Option<Span> {
        self.workspace
            .manifest
            .ratings
            .scale
            .map(|[low, high]| Span { low, high })
    }
}
