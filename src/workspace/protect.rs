//! The files that a workspace reads, which no result is written over.

use std::path::{Path, PathBuf};

use super::pattern::Pattern;
use super::{GENERAL, MANIFEST, ModelSpec, Workspace};
use crate::error::{Error, Result};
use crate::read::FileKind;
use crate::store;

impl Workspace {
    fn patterns(&self) -> impl Iterator<Item = (&Pattern, FileKind, &'static str)> {
        let songs = &self.manifest.songs;
        let all = [
            (&songs.ratings, FileKind::Table, "ratings"),
            (&songs.features, FileKind::Table, "features"),
            (&songs.beats, FileKind::Table, "beats"),
            (&songs.audio, FileKind::Audio, "audio"),
            (&songs.midi, FileKind::Midi, "MIDI"),
        ];
        all.into_iter()
            .filter_map(|(pattern, kind, role)| Some((pattern.as_ref()?, kind, role)))
    }

    /// All that it reads, or would if they were there, each with its role.
    pub fn files(&self) -> Result<Vec<(PathBuf, &'static str)>> {
        let songs = &self.manifest.songs;
        let mut own = vec![(
            self.file.path.clone(),
            if self.is_table { "table" } else { "manifest" },
        )];
        own.extend([
            (self.order_file(), "order of listening"),
            (self.seal_file(), "seal"),
        ]);
        own.extend(
            songs
                .groups
                .iter()
                .map(|groups| (self.root.join(groups), "groups")),
        );
        own.extend(
            songs
                .raters
                .iter()
                .map(|raters| (self.root.join(raters), "raters")),
        );
        own.extend(songs.ids.iter().map(|ids| (self.root.join(ids), "ids")));
        own.extend(
            self.manifest
                .derived
                .values()
                .map(|derived| (self.root.join(&derived.model), "derived inputs")),
        );
        let priors = self
            .manifest
            .models
            .values()
            .filter_map(ModelSpec::prior_name);
        own.extend(
            priors
                .filter(|name| *name != GENERAL)
                .map(|name| (self.root.join(name), "prior")),
        );
        for (pattern, kind, role) in self.patterns() {
            own.extend(
                pattern
                    .find(&self.root, kind)?
                    .into_iter()
                    .map(|(path, _)| (path, role)),
            );
        }
        Ok(own)
    }

    /// Refuses `path` if it is, or leads to, a manifest or a file that this workspace reads.
    pub fn check_destination(&self, path: &Path) -> Result<()> {
        let in_folder = || {
            Some(
                store::folder_of(path)
                    .canonicalize()
                    .ok()?
                    .join(path.file_name()?),
            )
        };
        let Some(target) = path.canonicalize().ok().or_else(in_folder) else {
            return Ok(());
        };
        for (pattern, kind, role) in self.patterns() {
            if !target.exists() && pattern.covers(&self.root, &target, kind) {
                return Err(Error::in_file(
                    path,
                    format!("would be read as this study's {role}; choose another name"),
                ));
            }
        }
        let own = self.files()?;
        let cause = match own
            .iter()
            .find(|(path, _)| path.canonicalize().is_ok_and(|path| path == target))
        {
            Some((_, role)) => format!("holds this study's {role}"),
            None if target.ends_with(MANIFEST) && target.exists() => {
                "is the manifest of a workspace".to_owned()
            }
            None => return Ok(()),
        };
        Err(Error::in_file(
            path,
            format!("{cause}, so it is not replaced; choose another name"),
        ))
    }
}
