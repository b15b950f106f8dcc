//! Opens a study from its workspace's tables.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::song::{Song, State};
use super::songs::{Selection, Study};
use super::{groups, leaks, seal};
use crate::error::{Error, Result};
use crate::inventory::{Inventory, SongFiles};
use crate::saved::Recipe;
use crate::workspace::Workspace;

impl Study {
    /// Reads the tables. The songs then wait to be measured for all that is offered, or what [`Self::want`] narrows it to.
    pub fn open(workspace: Workspace) -> Result<Self> {
        let (recipe, inventory) = (
            Recipe::of(&workspace)?,
            Inventory::with_ratings(&workspace)?,
        );
        Self::of(workspace, recipe, inventory)
    }

    /// Of audio and MIDI files that no workspace names.
    pub fn of_loose_songs(title: String, paths: &[PathBuf]) -> Result<Self> {
        let recipe = Recipe::default();
        let inventory = Inventory::of_files(paths, recipe.rate)?;
        Self::of(Workspace::of_loose_songs(title), recipe, inventory)
    }

    fn of(workspace: Workspace, mut recipe: Recipe, mut inventory: Inventory) -> Result<Self> {
        let offered = inventory.offered(&recipe);
        let files = inventory.take_songs();
        let Inventory {
            columns,
            outputs,
            is_static,
            notices: file_notices,
            excluded,
            mut errors,
            readings,
            files: matched,
            ..
        } = inventory;
        if files.is_empty() {
            return Err(file_notices.first().map_or(
                Error::in_file(
                    &workspace.file.path,
                    "names no songs; add patterns under [songs]",
                ),
                Error::new,
            ));
        }
        let names: Vec<&str> = files.iter().map(|song| song.name.as_str()).collect();
        let known: Vec<&str> = names
            .iter()
            .copied()
            .chain(excluded.iter().map(String::as_str))
            .collect();
        errors.extend(workspace.unmatched(
            &["songs", "exclude"],
            "song",
            &workspace.manifest.songs.exclude,
            &known,
        ));
        let groups = groups::declared(&workspace, &names, &excluded).unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        });
        Error::gather(errors)?;
        let is_sealed = seal::chosen(&workspace, &files, &groups, &excluded)?;
        let copies = leaks::copied_columns(&workspace, &files, &columns, &outputs, is_static);
        let prints: Vec<_> = files.par_iter().map(SongFiles::table_print).collect();
        let twins = groups::twins_among(names.iter().copied().zip(&prints));
        (recipe.own_columns, recipe.identifies) = (columns, true);
        let mut study = Self {
            inputs: offered.clone(),
            songs: Vec::new(),
            sealed: Vec::new(),
            selection: Selection::default(),
            workspace,
            recipe,
            outputs,
            offered,
            is_static,
            file_notices,
            readings: readings.into(),
            matched: matched.into(),
            excluded,
            copies,
            twins: BTreeSet::new(),
            priors: Vec::new(),
            is_unrated: false,
            level: None,
            attributes: Default::default(),
        };
        for ((files, group), is_sealed) in files.into_iter().zip(groups).zip(is_sealed) {
            let state = files.fault.clone().map_or(
                if files.has_music() {
                    State::Waiting
                } else {
                    State::NoMusic
                },
                State::Failed,
            );
            let (panel, removed) = study.clean(&files.panel);
            let (digests, wholes, warnings) = (files.rating_digests(), Vec::new(), Vec::new());
            let song = Song {
                files: files.into(),
                group,
                panel,
                removed,
                state,
                wholes,
                warnings,
                prints: Default::default(),
                digests,
                prediction: None,
            };
            if is_sealed {
                study.sealed.push(song)
            } else {
                study.songs.push(song)
            }
        }
        study.attributes = study.read_attributes()?.into();
        study.regroup(twins);
        study.open_priors();
        study.check_derived()?;
        Ok(study)
    }
}
