//! Pairs files by song.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{Readings, SongFiles, panels};
use crate::error::{Error, Result, some_of};
use crate::features::{PartLabel, catalogue};

use crate::read::{self, FileKind, Labels, Naming, song_table};
use crate::saved::Recipe;
use crate::series::Name;
use crate::workspace::{Pattern, Workspace};

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    pub(super) songs: BTreeMap<Name, SongFiles>,
    /// The user's own columns, as first spelt.
    pub columns: Vec<String>,
    pub outputs: Vec<String>,
    pub is_static: bool,
    /// Every file that a pattern matched.
    pub files: HashSet<PathBuf>,
    pub notices: Vec<String>,
    /// The songs that `exclude` took out.
    pub excluded: Vec<String>,
    /// What must be put right before a study opens, such as names in the workspace that match nothing.
    pub errors: Vec<Error>,
    pub readings: Readings,
    /// Where a table gives them.
    id_by_file: HashMap<Name, String>,
    ids: HashSet<Name>,
}

impl Inventory {
    /// `rate` is that of the feature tables' rows.
    pub fn of_music(workspace: &Workspace, rate: f64) -> Result<Self> {
        let (manifest, songs) = (&workspace.manifest, &workspace.manifest.songs);
        let mut inventory = Self::default();
        if let Some(path) = songs.ids.as_ref().map(|path| workspace.root.join(path)) {
            for (file, id) in song_table::ids(&path, manifest.has_folders())? {
                inventory.ids.insert(Name::new(&id));
                inventory.id_by_file.insert(Name::new(&file), id);
            }
            inventory.files.insert(path);
        }
        type Slot = fn(&mut SongFiles) -> &mut Option<PathBuf>;
        let kinds: [(_, _, _, Slot); 3] = [
            ("audio", &songs.audio, FileKind::Audio, |song| {
                &mut song.audio
            }),
            ("midi", &songs.midi, FileKind::Midi, |song| &mut song.midi),
            ("beats", &songs.beats, FileKind::Table, |song| {
                &mut song.beats
            }),
        ];
        for (key, pattern, kind, place) in kinds {
            for (path, labels) in inventory.find(workspace, key, pattern.as_ref(), kind)? {
                inventory.add_file(
                    &labels.song.unwrap_or_else(|| read::stem(&path)),
                    path,
                    place,
                );
            }
        }
        let files = inventory.find(
            workspace,
            "features",
            songs.features.as_ref(),
            FileKind::Table,
        )?;
        let naming = manifest.feature_naming();
        inventory.add_tables(&files, &naming, rate)?;
        inventory
            .errors
            .extend(inventory.readings.unmatched(workspace, &naming));
        inventory.check_voices(workspace)?;
        inventory.check_ids(workspace);
        inventory.exclude(workspace);
        Ok(inventory)
    }

    pub fn with_ratings(workspace: &Workspace) -> Result<Self> {
        let manifest = &workspace.manifest;
        let mut inventory = Self::of_music(workspace, manifest.rate)?;
        let mut files = inventory.find(
            workspace,
            "ratings",
            manifest.songs.ratings.as_ref(),
            FileKind::Table,
        )?;
        let is_wanted = |output: &String| {
            manifest.outputs.is_empty() || Name::position(output, &manifest.outputs).is_some()
        };
        files.retain(|(_, labels)| labels.output.as_ref().is_none_or(is_wanted));
        inventory.drop_spreads(&mut files);
        let panels = panels::read(workspace, &files, &mut inventory.readings)?;
        (inventory.outputs, inventory.is_static) = (panels.outputs, panels.is_static);
        inventory.errors.extend(panels.errors);
        for (name, panel) in panels.songs {
            let song = inventory.song(&name);
            match panel {
                Ok(_) if !song.panel.raters.is_empty() => {
                    song.fault = Some(Error::new(format!(
                        "it is rated both as `{}` and as `{name}`",
                        song.name
                    )));
                }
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
        for path in paths
            .iter()
            .filter(|path| !matches!(FileKind::of(path), Some(FileKind::Midi | FileKind::Table)))
        {
            recordings.entry(key(path)).or_default().insert(path);
        }
        for path in paths {
            match FileKind::of(path) {
                Some(FileKind::Midi) => {
                    inventory.add_file(&read::stem(path), path.clone(), |song| &mut song.midi)
                }
                Some(FileKind::Table) => tables.push((path.clone(), Labels::default())),
                _ => {
                    // Two recordings of one name are told apart by their paths.
                    let name = if recordings[&key(path)].len() > 1 {
                        path.display().to_string()
                    } else {
                        read::stem(path)
                    };
                    inventory.add_file(&name, path.clone(), |song| &mut song.audio);
                }
            }
        }
        inventory.add_tables(
            &tables,
            &Naming {
                section: "feature_tables",
                ..Naming::default()
            },
            rate,
        )?;
        Ok(inventory)
    }

    pub fn first_fault(&self) -> Option<Error> {
        self.songs.values().find_map(|song| song.fault.clone())
    }

    /// In byte order of their names.
    pub fn take_songs(&mut self) -> Vec<SongFiles> {
        let mut songs: Vec<SongFiles> = std::mem::take(&mut self.songs).into_values().collect();
        songs.sort_by(|a, b| a.name.cmp(&b.name));
        songs
    }

    /// Every input that these files could give: the user's own, then derived ones, then the catalogue's.
    pub fn offered(&self, recipe: &Recipe) -> Vec<String> {
        let any = |file: fn(&SongFiles) -> &Option<PathBuf>| {
            self.songs.values().any(|song| file(song).is_some())
        };
        let (audio, midi, beats) = (
            any(|song| &song.audio),
            any(|song| &song.midi),
            any(|song| &song.beats),
        );
        let measured = catalogue::all().iter().filter(|feature| {
            if feature.family.is_midi() {
                midi
            } else {
                audio || (beats && feature.name == "tempo")
            }
        });
        let names = self
            .columns
            .iter()
            .chain(recipe.derived.iter().map(|derived| &derived.name))
            .chain(measured.map(|feature| &feature.name));
        names
            .cloned()
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    }

    /// By its id, or by the name of its file.
    pub(super) fn song(&mut self, name: &str) -> &mut SongFiles {
        let name = if self.ids.contains(&Name::new(name)) {
            name.to_owned()
        } else {
            self.id_of(name)
        };
        self.songs
            .entry(Name::new(&name))
            .or_insert_with(|| SongFiles {
                name,
                ..SongFiles::default()
            })
    }

    pub(super) fn id_of(&self, file: &str) -> String {
        self.id_by_file
            .get(&Name::new(file))
            .map_or(file, String::as_str)
            .to_owned()
    }

    /// A file of standard deviations beside one of means would pass for a second rater, or another output.
    fn drop_spreads(&mut self, files: &mut Vec<(PathBuf, Labels)>) {
        let says = |(path, labels): &(PathBuf, Labels), is_word: fn(&str) -> bool| {
            let stem = read::stem(path).replace(labels.song.as_deref().unwrap_or("/"), "");
            read::words(&format!(
                "{stem} {}",
                labels.rater.as_deref().unwrap_or_default()
            ))
            .iter()
            .any(|word| is_word(word))
        };
        if files.iter().any(|file| says(file, read::is_mean)) {
            let spreads = files.extract_if(.., |file| says(file, read::is_spread));
            let names: Vec<String> = spreads
                .map(|(path, _)| path.display().to_string())
                .collect();
            self.notices.extend(
                (!names.is_empty())
                    .then(|| format!("spreads, not ratings, so not read: {}", some_of(&names))),
            );
        }
    }

    fn exclude(&mut self, workspace: &Workspace) {
        let entries = &workspace.manifest.songs.exclude;
        let taken = self.songs.extract_if(.., |name, _| name.is_among(entries));
        self.excluded.extend(taken.map(|(_, song)| song.name));
    }

    /// A misspelt file would leave its song without music.
    fn check_ids(&mut self, workspace: &Workspace) {
        let is_absent = |id: &&String| !self.songs.contains_key(&Name::new(id));
        let mut absent: Vec<&String> = self.id_by_file.values().filter(is_absent).collect();
        absent.sort();
        if let (Some(table), false) = (&workspace.manifest.songs.ids, absent.is_empty()) {
            self.notices.push(format!(
                "{} names files that were not found, for: {}",
                table.display(),
                some_of(&absent)
            ));
        }
    }

    /// A label that names nothing would leave its voice to be guessed.
    fn check_voices(&self, workspace: &Workspace) -> Result<()> {
        let lists = workspace.manifest.features.voices.lists();
        let mut unmet: Vec<(&str, &PartLabel)> = lists
            .iter()
            .flat_map(|(voice, labels)| labels.iter().map(|label| (*voice, label)))
            .collect();
        let mut scores = self
            .songs
            .values()
            .filter_map(|song| read::midi::read(song.midi.as_ref()?).ok());
        let mut parts = IndexSet::new();
        while !unmet.is_empty()
            && let Some(score) = scores.next()
        {
            unmet.retain(|(_, label)| !score.parts.iter().any(|part| label.names(part)));
            parts.extend(
                score
                    .parts
                    .iter()
                    .map(|part| format!("{} `{}`", part.track, part.name)),
            );
        }
        let Some((voice, label)) = unmet.first().filter(|_| !parts.is_empty()) else {
            return Ok(());
        };
        let cause = format!(
            "no song has a track `{label}`; the tracks are {}",
            some_of(&Vec::from_iter(parts))
        );
        Err(workspace.file.error(&["features", "voices", voice], cause))
    }

    fn find(
        &mut self,
        workspace: &Workspace,
        key: &str,
        pattern: Option<&Pattern>,
        kind: FileKind,
    ) -> Result<Vec<(PathBuf, Labels)>> {
        let Some(pattern) = pattern else {
            return Ok(Vec::new());
        };
        let songs = &workspace.manifest.songs;
        let mut files = pattern.find(&workspace.root, kind)?;
        // A table that the workspace names outright is not also some song's file.
        let others = [&songs.features, &songs.ratings]
            .into_iter()
            .flatten()
            .filter(|other| *other != pattern && !other.has("song"));
        let mut named: Vec<PathBuf> = others
            .filter_map(|other| other.place(&workspace.root, &Labels::default()))
            .collect();
        named.extend(
            songs
                .groups
                .iter()
                .chain(&songs.ids)
                .chain(&songs.raters)
                .map(|table| workspace.root.join(table))
                .chain((!workspace.is_table).then(|| workspace.order_file())),
        );
        files.retain(|(path, _)| !named.contains(path));
        if files.is_empty() {
            self.notices.push(
                workspace
                    .file
                    .error(
                        &["songs", key],
                        format!("no file matches \"{}\"", pattern.text),
                    )
                    .to_string(),
            );
        }
        self.files
            .extend(files.iter().map(|(path, _)| path.clone()));
        Ok(files)
    }

    fn add_file(
        &mut self,
        name: &str,
        path: PathBuf,
        place: fn(&mut SongFiles) -> &mut Option<PathBuf>,
    ) {
        let song = self.song(&self.id_of(name));
        if let Some(earlier) = place(song)
            .replace(path.clone())
            .filter(|earlier| *earlier != path)
        {
            song.fault = Some(twice(&path, &earlier.display().to_string()));
        }
    }
}

pub(super) fn twice(path: &Path, other: &str) -> Error {
    Error::in_file(
        path,
        format!(
            "belongs to the same song as {other}; keep one, narrow the pattern, or put {{folder}} in it"
        ),
    )
}
