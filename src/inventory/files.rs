//! Each song's files and tables.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::panels;
use crate::error::{Error, Result, contain, some_of};
use crate::features::{Fingerprint, PartLabel, catalogue};
use crate::ratings::Panel;
use crate::read::ratings::Labels;
use crate::read::{self, FileKind, Naming, feature_table};
use crate::saved::Recipe;
use crate::series::Name;
use crate::workspace::{Pattern, Workspace};

#[derive(Debug, Clone, Default)]
pub struct SongFiles {
    pub name: String,
    pub audio: Option<PathBuf>,
    pub midi: Option<PathBuf>,
    pub beats: Option<PathBuf>,
    /// The user's own columns from row 0, and the row at which their table begins.
    pub table: Vec<(String, Vec<f64>)>,
    pub table_start: usize,
    pub panel: Panel,
    /// Why the song cannot be used, as far as is known before measuring it.
    pub fault: Option<Error>,
}

impl SongFiles {
    pub fn has_column(&self, name: &str) -> bool {
        self.table.iter().any(|(column, _)| column == name)
    }

    /// A table beside a recording may hold what many songs share, so it identifies only a song without one.
    pub fn table_print(&self) -> Fingerprint {
        let is_alone = self.audio.is_none() && self.midi.is_none();
        Fingerprint::of_table(if is_alone { &self.table } else { &[] })
    }

    pub fn has_music(&self) -> bool {
        self.audio.is_some() || self.midi.is_some() || self.beats.is_some() || !self.table.is_empty()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    songs: BTreeMap<Name, SongFiles>,
    /// The user's own columns, as first spelt.
    pub columns: Vec<String>,
    pub outputs: Vec<String>,
    pub is_static: bool,
    /// Every file that a pattern matched.
    pub files: HashSet<PathBuf>,
    pub notices: Vec<String>,
    /// The songs that `exclude` took out.
    pub excluded: Vec<String>,
    /// Names in the workspace that match nothing.
    pub unmatched: Vec<Error>,
}

impl Inventory {
    /// `rate` is that of the feature tables' rows.
    pub fn of_music(workspace: &Workspace, rate: f64) -> Result<Self> {
        let (songs, tables) = (&workspace.manifest.songs, &workspace.manifest.feature_tables);
        let mut inventory = Self::default();
        type Slot = fn(&mut SongFiles) -> &mut Option<PathBuf>;
        let kinds: [(_, _, _, Slot); 3] = [
            ("audio", &songs.audio, FileKind::Audio, |song| &mut song.audio),
            ("midi", &songs.midi, FileKind::Midi, |song| &mut song.midi),
            ("beats", &songs.beats, FileKind::Table, |song| &mut song.beats),
        ];
        for (key, pattern, kind, place) in kinds {
            for (path, labels) in inventory.find(workspace, key, pattern.as_ref(), kind)? {
                inventory.add_file(&labels.song.unwrap_or_else(|| read::stem(&path)), path, place);
            }
        }
        let files = inventory.find(workspace, "features", songs.features.as_ref(), FileKind::Table)?;
        inventory.add_tables(&files, &Naming { columns: tables.columns.clone(), time_unit: tables.time_unit }, rate)?;
        inventory.drop_unused_columns(workspace);
        inventory.check_voices(workspace)?;
        inventory.exclude(workspace);
        Ok(inventory)
    }

    pub fn with_ratings(workspace: &Workspace) -> Result<Self> {
        let manifest = &workspace.manifest;
        let mut inventory = Self::of_music(workspace, manifest.rate)?;
        let mut files = inventory.find(workspace, "ratings", manifest.songs.ratings.as_ref(), FileKind::Table)?;
        let is_wanted =
            |output: &String| manifest.outputs.is_empty() || Name::position(output, &manifest.outputs).is_some();
        files.retain(|(_, labels)| labels.output.as_ref().is_none_or(is_wanted));
        let panels = panels::read(workspace, &files)?;
        (inventory.outputs, inventory.is_static) = (panels.outputs, panels.is_static);
        inventory.unmatched.extend(panels.unmatched);
        for (name, panel) in panels.songs {
            let song = inventory.song(&name);
            match panel {
                Ok(panel) => song.panel = panel,
                Err(error) => song.fault = Some(error),
            }
        }
        inventory.exclude(workspace);
        Ok(inventory)
    }

    /// Loose files, of which those with one name are one song.
    pub fn of_files(paths: &[PathBuf], rate: f64) -> Result<Self> {
        let mut inventory = Self::default();
        let (mut tables, mut recordings) = (Vec::new(), HashMap::<_, HashSet<_>>::new());
        let key = |path: &PathBuf| Name::new(&read::stem(path));
        for path in paths.iter().filter(|path| !matches!(FileKind::of(path), Some(FileKind::Midi | FileKind::Table))) {
            recordings.entry(key(path)).or_default().insert(path);
        }
        for path in paths {
            match FileKind::of(path) {
                Some(FileKind::Midi) => inventory.add_file(&read::stem(path), path.clone(), |song| &mut song.midi),
                Some(FileKind::Table) => tables.push((path.clone(), Labels::default())),
                _ => {
                    // Two recordings of one name are told apart by their paths.
                    let name =
                        if recordings[&key(path)].len() > 1 { path.display().to_string() } else { read::stem(path) };
                    inventory.add_file(&name, path.clone(), |song| &mut song.audio);
                }
            }
        }
        inventory.add_tables(&tables, &Naming::default(), rate)?;
        Ok(inventory)
    }

    /// In byte order of their names.
    pub fn take_songs(&mut self) -> Vec<SongFiles> {
        let mut songs: Vec<SongFiles> = std::mem::take(&mut self.songs).into_values().collect();
        songs.sort_by(|a, b| a.name.cmp(&b.name));
        songs
    }

    /// Every input that these files could give: the user's own, then derived ones, then the catalogue's.
    pub fn offered(&self, recipe: &Recipe) -> Vec<String> {
        let any = |file: fn(&SongFiles) -> &Option<PathBuf>| self.songs.values().any(|song| file(song).is_some());
        let (audio, midi, beats) = (any(|song| &song.audio), any(|song| &song.midi), any(|song| &song.beats));
        let measured = catalogue::all().iter().filter(|feature| {
            if feature.family.is_midi() { midi } else { audio || (beats && feature.name == "tempo") }
        });
        let names = self
            .columns
            .iter()
            .chain(recipe.derived.iter().map(|derived| &derived.name))
            .chain(measured.map(|feature| &feature.name));
        names.cloned().collect::<IndexSet<_>>().into_iter().collect()
    }

    fn song(&mut self, name: &str) -> &mut SongFiles {
        self.songs.entry(Name::new(name)).or_insert_with(|| SongFiles { name: name.to_owned(), ..SongFiles::default() })
    }

    fn exclude(&mut self, workspace: &Workspace) {
        let entries = &workspace.manifest.songs.exclude;
        let taken = self.songs.extract_if(.., |name, _| name.is_among(entries));
        self.excluded.extend(taken.map(|(_, song)| song.name));
    }

    /// A label that names nothing would leave its voice to be guessed.
    fn check_voices(&self, workspace: &Workspace) -> Result<()> {
        let lists = workspace.manifest.features.voices.lists();
        let mut unmet: Vec<(&str, &PartLabel)> =
            lists.iter().flat_map(|(voice, labels)| labels.iter().map(|label| (*voice, label))).collect();
        let mut scores = self.songs.values().filter_map(|song| read::midi::read(song.midi.as_ref()?).ok());
        let mut parts = IndexSet::new();
        while !unmet.is_empty()
            && let Some(score) = scores.next()
        {
            unmet.retain(|(_, label)| !score.parts.iter().any(|part| label.names(part)));
            parts.extend(score.parts.iter().map(|part| format!("{} `{}`", part.track, part.name)));
        }
        let Some((voice, label)) = unmet.first().filter(|_| !parts.is_empty()) else { return Ok(()) };
        let cause = format!("no song has a track `{label}`; the tracks are {}", some_of(&Vec::from_iter(parts)));
        Err(workspace.file.error(&["features", "voices", voice], cause))
    }

    fn drop_unused_columns(&mut self, workspace: &Workspace) {
        let entries = &workspace.manifest.feature_tables.unused;
        self.unmatched.extend(workspace.unmatched(&["feature_tables", "unused"], "column", entries, &self.columns));
        let is_used = |column: &String| !Name::new(column).is_among(entries);
        self.columns.retain(is_used);
        for song in self.songs.values_mut() {
            song.table.retain(|(column, _)| is_used(column));
        }
    }

    fn find(
        &mut self,
        workspace: &Workspace,
        key: &str,
        pattern: Option<&Pattern>,
        kind: FileKind,
    ) -> Result<Vec<(PathBuf, Labels)>> {
        let Some(pattern) = pattern else { return Ok(Vec::new()) };
        let songs = &workspace.manifest.songs;
        let mut files = pattern.find(&workspace.root, kind)?;
        // A table that the workspace names outright is not also some song's file.
        let others = [&songs.features, &songs.ratings]
            .into_iter()
            .flatten()
            .filter(|other| *other != pattern && !other.has("song"));
        let mut named: Vec<PathBuf> =
            others.filter_map(|other| other.place(&workspace.root, &Labels::default())).collect();
        named.extend(
            songs
                .groups
                .iter()
                .map(|groups| workspace.root.join(groups))
                .chain((!workspace.is_table).then(|| workspace.order_file())),
        );
        files.retain(|(path, _)| !named.contains(path));
        if files.is_empty() {
            self.notices.push(
                workspace.file.error(&["songs", key], format!("no file matches \"{}\"", pattern.text)).to_string(),
            );
        }
        self.files.extend(files.iter().map(|(path, _)| path.clone()));
        Ok(files)
    }

    fn add_file(&mut self, name: &str, path: PathBuf, place: fn(&mut SongFiles) -> &mut Option<PathBuf>) {
        let song = self.song(name);
        if let Some(earlier) = place(song).replace(path.clone()).filter(|earlier| *earlier != path) {
            song.fault = Some(twice(&path, &earlier.display().to_string()));
        }
    }

    fn add_tables(&mut self, files: &[(PathBuf, Labels)], naming: &Naming, rate: f64) -> Result<()> {
        let contents: Vec<_> =
            files.par_iter().map(|(path, _)| contain(|| feature_table::read(path, naming, rate))).collect();
        for ((path, labels), content) in files.iter().zip(contents) {
            let tables = match (content, &labels.song) {
                (Ok(tables), Some(song)) if tables.len() > 1 => {
                    self.song(song).fault =
                        Some(Error::in_file(path, "holds several songs; name it without {song} in the workspace"));
                    continue;
                }
                (Ok(tables), _) => tables,
                (Err(error), None) => return Err(error),
                (Err(error), Some(song)) => {
                    self.song(song).fault = Some(error);
                    continue;
                }
            };
            for mut table in tables {
                for (name, _) in &mut table.columns {
                    match self.columns.iter().find(|known| Name::new(known) == Name::new(name)) {
                        Some(known) => name.clone_from(known),
                        None => self.columns.push(name.clone()),
                    }
                }
                let song = self.song(&labels.song.clone().or(table.song).unwrap_or_else(|| read::stem(path)));
                song.table_start = table.first_row;
                if !std::mem::replace(&mut song.table, table.columns).is_empty() {
                    song.fault = Some(twice(path, "another table"));
                }
            }
        }
        Ok(())
    }
}

fn twice(path: &Path, other: &str) -> Error {
    Error::in_file(path, format!("belongs to the same song as {other}; keep one, or narrow the pattern"))
}
