//! How all of a workspace's tables were read. Files that were read alike share one account.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use crate::error::{Error, Result, some_of};
use crate::read::{Naming, Reading, Use};
use crate::workspace::Workspace;

#[derive(Debug, Clone, Default)]
pub struct Readings(IndexMap<(&'static str, Reading), IndexSet<PathBuf>>);

impl Readings {
    pub(super) fn add(&mut self, section: &'static str, path: &Path, readings: Vec<Reading>) {
        for reading in readings {
            self.0
                .entry((section, reading))
                .or_default()
                .insert(path.to_owned());
        }
    }

    /// Each with its section of the workspace, and its files.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Reading, Vec<String>)> {
        let shown = |path: &PathBuf| path.strip_prefix(".").unwrap_or(path).display().to_string();
        self.0.iter().map(move |((section, reading), files)| {
            (*section, reading, files.iter().map(shown).collect())
        })
    }

    /// What was left out or merged without being asked for.
    pub fn notices(&self) -> Vec<String> {
        let mut files_by_note: IndexMap<String, Vec<String>> = IndexMap::new();
        for (section, reading, files) in self.iter() {
            let (attributes, role) = (
                reading.columns_used(Use::Attribute),
                if section == "ratings" {
                    "outputs"
                } else {
                    "inputs"
                },
            );
            let quoted: Vec<String> = attributes.iter().map(|name| format!("`{name}`")).collect();
            let left_out = (!quoted.is_empty())
                .then(|| format!("columns not taken as {role} ({})", some_of(&quoted)));
            for note in reading.notes.iter().cloned().chain(left_out) {
                files_by_note.entry(note).or_default().extend(files.clone());
            }
        }
        files_by_note
            .into_iter()
            .map(|(note, files)| format!("{note}: {}", some_of(&files)))
            .collect()
    }

    /// An error for each column that the workspace names and no table has.
    pub(super) fn unmatched(&self, workspace: &Workspace, naming: &Naming) -> Vec<Error> {
        let own = self
            .0
            .keys()
            .filter(|(section, _)| *section == naming.section);
        let names = own.flat_map(|(_, reading)| {
            reading
                .columns
                .iter()
                .map(|(name, _)| name)
                .chain(&reading.unused_sheets)
        });
        let known: Vec<&String> = names.collect::<IndexSet<_>>().into_iter().collect();
        let roles = [
            ("time", &naming.time),
            ("song", &naming.song),
            ("rater", &naming.rater),
        ];
        let keys = roles
            .map(|(key, name)| (key, name.as_slice()))
            .into_iter()
            .chain([("unused", &naming.unused[..])]);
        let errors = keys.flat_map(|(key, entries)| {
            workspace.unmatched(&[naming.section, key], "column", entries, &known)
        });
        if known.is_empty() {
            Vec::new()
        } else {
            errors.collect()
        }
    }
}

/// A unit that only some of the files seem to have is no setting for them all.
pub(super) fn first_doubt<T>(contents: &[Result<T>]) -> Result<()> {
    let doubt = contents
        .iter()
        .filter_map(|content| content.as_ref().err())
        .find(|error| error.is_doubt());
    match doubt.cloned() {
        Some(Error::Doubt { fault, remedy })
            if remedy.key == "time_unit" && contents.iter().any(Result::is_ok) =>
        {
            Err(Error::new(format!(
                "{fault}; `time_unit` would apply to the other files too, so name this column `time_ms`"
            )))
        }
        doubt => doubt.map_or(Ok(()), Err),
    }
}
