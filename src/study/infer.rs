//! Works out a workspace's patterns from the names of the files in a folder.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::draft::Draft;
use crate::error::{Error, InFile, Result};
use crate::read::rater_table::{is_named_for_raters, is_rater_table};
use crate::read::table::Table;
use crate::read::{self, FileKind, Naming, song_table};
use crate::series::Name;
use crate::workspace::is_clutter;

const KEYS: [&str; 5] = ["audio", "midi", "features", "beats", "ratings"];
/// Deeper than any layout that a pattern can describe well.
const MAX_DEPTH: usize = 6;
const WORD_BREAKS: [char; 5] = ['/', '_', '-', ' ', '.'];

/// Paths from the folder, with forward slashes.
pub fn files_in(folder: &Path) -> Result<Vec<String>> {
    let entries = walkdir::WalkDir::new(folder)
        .max_depth(MAX_DEPTH)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| {
        entry.depth() == 0 || !is_clutter(&entry.file_name().to_string_lossy())
    }) {
        let entry = entry.in_file(folder)?;
        if entry.file_type().is_file() && FileKind::of(entry.path()).is_some() {
            let parts = entry
                .path()
                .strip_prefix(folder)
                .unwrap_or(entry.path())
                .iter();
            files.push(
                parts
                    .map(|part| part.to_string_lossy())
                    .collect::<Vec<_>>()
                    .join("/"),
            );
        }
    }
    Ok(files)
}

/// With the patterns under `[songs]`.
pub fn draft(path: &Path, files: &[String]) -> Result<Draft> {
    if files.is_empty() {
        return Err(Error::in_file(path, "holds no audio, MIDI or tables"));
    }
    let of_kind = |kind| {
        files
            .iter()
            .filter(move |file| FileKind::of(Path::new(file)) == Some(kind))
    };
    let in_folders = [FileKind::Audio, FileKind::Midi]
        .into_iter()
        .any(|kind| has_namesakes(of_kind(kind)));
    let naming = Naming {
        has_folders: in_folders,
        ..Naming::default()
    };
    let songs = of_kind(FileKind::Audio)
        .chain(of_kind(FileKind::Midi))
        .map(|file| Name::new(&naming.song_name(file)))
        .collect();
    let mut folder = Folder {
        path,
        songs,
        naming,
    };
    let mut keys: Vec<Option<&str>> = files.iter().map(|file| folder.key_of(file)).collect();
    let says = |file: &str, is_word: fn(&str) -> bool| {
        read::words(&folder.template(file))
            .iter()
            .any(|word| is_word(word))
    };
    let has_means = files.iter().any(|file| says(file, read::is_mean));
    for (file, key) in files.iter().zip(&mut keys) {
        key.take_if(|key| *key == "ratings" && has_means && says(file, read::is_spread));
    }
    let mut draft = Draft::default();
    // A study's only table is its ratings, whatever else it says.
    let sources = keys.iter().filter(|key| **key == Some("ratings")).count();
    let is_beside_ratings = |&index: &usize| sources > usize::from(keys[index] == Some("ratings"));
    let tables = (0..files.len())
        .filter(|&index| FileKind::of(Path::new(&files[index])) == Some(FileKind::Table));
    let tables: Vec<usize> = tables.filter(is_beside_ratings).collect();
    if let Some((index, ids)) = tables
        .iter()
        .find_map(|&index| Some((index, folder.ids_in(&files[index])?)))
    {
        draft.set(
            "songs",
            "ids",
            toml::Value::from(files[index].as_str()).to_string(),
        );
        keys[index] = None;
        folder.songs.extend(ids);
    }
    let describes_raters = |&&index: &&usize| {
        !folder.template(&files[index]).contains("{song}")
            && folder
                .table(&files[index])
                .map_or(is_named_for_raters(files[index].as_ref()), |table| {
                    is_rater_table(&table)
                })
    };
    if let [&index] = Vec::from_iter(tables.iter().filter(describes_raters).take(2))[..] {
        draft.set(
            "songs",
            "raters",
            toml::Value::from(files[index].as_str()).to_string(),
        );
        keys[index] = None;
    }
    for key in KEYS {
        let own = files
            .iter()
            .zip(&keys)
            .filter(|(_, of)| **of == Some(key))
            .map(|(file, _)| file.as_str());
        let for_new_ratings = (key == "ratings").then(|| "ratings/{song}/{rater}.csv".to_owned());
        if let Some(pattern) = folder.pattern_for(key, own).or(for_new_ratings) {
            let is_by_folder =
                in_folders && (!draft.has("songs", "ids") || key == "audio" || key == "midi");
            let pattern = if is_by_folder {
                pattern.replace("{song}", "{folder}/{song}")
            } else {
                pattern
            };
            draft.set("songs", key, toml::Value::from(pattern).to_string());
        }
    }
    Ok(draft)
}

fn with_outputs(path: &str) -> String {
    replace_words(
        path,
        &["valence", "arousal", "tension"].map(Name::new).into(),
        "{output}",
    )
}

/// Whether files of one name and format lie in sibling folders.
fn has_namesakes<'a>(files: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    files
        .map(Path::new)
        .any(|file| !seen.insert((file.parent().and_then(Path::parent), file.file_name())))
}

/// The path before its extension, and the extension, which may be two as in `tsv.gz`.
fn split_extension(file: &str) -> (&str, String) {
    let name = file.rfind('/').map_or(0, |slash| slash + 1);
    let (stem, extension) = file.split_at(name + read::stem(Path::new(file)).len());
    (stem, extension.trim_start_matches('.').to_lowercase())
}

struct Folder<'a> {
    path: &'a Path,
    /// Those that have audio or MIDI.
    songs: HashSet<Name>,
    naming: Naming,
}

/// What files must have in common for one pattern to cover them.
#[derive(PartialEq, Eq, Hash)]
struct Layout {
    folders: usize,
    /// The part of the path that holds a known song's name.
    song_at: Option<usize>,
    names_output: bool,
}

impl Folder<'_> {
    fn table(&self, file: &str) -> Result<Table<'_>> {
        Ok(Table::sheets(&self.path.join(file), &self.naming)?.remove(0))
    }

    /// The ids in a table that gives most of the music files one each, other than their own names.
    fn ids_in(&self, file: &str) -> Option<HashSet<Name>> {
        let pairs = song_table::ids(&self.path.join(file), self.naming.has_folders).ok()?;
        let renamed = pairs.iter().filter(|(file, id)| {
            self.songs.contains(&Name::new(file)) && Name::new(file) != Name::new(id)
        });
        let ids: HashSet<Name> = pairs.iter().map(|(_, id)| Name::new(id)).collect();
        (2 * renamed.count() > self.songs.len() && ids.len() == pairs.len()).then_some(ids)
    }

    /// The path without its extension, with placeholders for a song's name and for `valence` or `arousal`.
    fn template(&self, file: &str) -> String {
        with_outputs(&replace_words(
            split_extension(file).0,
            &self.songs,
            "{song}",
        ))
    }

    fn holds_songs(&self, file: &str) -> bool {
        self.table(file).is_ok_and(|table| {
            table
                .song_column()
                .is_some_and(|song| table.first_change(song).is_some())
        })
    }

    /// Which of the [`KEYS`] a file belongs under, judged by its path and, for a table, its header.
    fn key_of(&self, file: &str) -> Option<&'static str> {
        let (words, lower) = (self.template(file).to_lowercase(), file.to_lowercase());
        let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
        match FileKind::of(Path::new(file))? {
            FileKind::Audio => return Some("audio"),
            FileKind::Midi => return Some("midi"),
            FileKind::Table if says(&["beat"]) || lower.ends_with(".beats") => {
                return Some("beats");
            }
            FileKind::Table if says(&["readme", "licen", "listening-order"]) => return None,
            FileKind::Table if says(&["feat", "smile", "embed"]) || lower.ends_with(".npy") => {
                return Some("features");
            }
            FileKind::Table => {}
        }
        let Ok(table) = self.table(file) else {
            return Some("ratings");
        };
        let is_list_of_times = !table.has_header
            && !lower.ends_with(".csv")
            && words.contains("{song}")
            && read::beats::read(table.path()).is_ok();
        if table
            .header
            .iter()
            .any(|name| Name::letters(name) == "frameindex")
        {
            Some("features")
        } else if is_list_of_times && !says(&["rating", "annot", "{output}", "{rater}"]) {
            Some("beats")
        } else {
            (0..table.header.len())
                .any(|column| table.is_numeric(column))
                .then_some("ratings")
        }
    }

    /// The pattern that covers most of the files of one key.
    fn pattern_for<'a>(&self, key: &str, files: impl Iterator<Item = &'a str>) -> Option<String> {
        let mut by_layout: IndexMap<Layout, (Vec<String>, Vec<&str>)> = IndexMap::new();
        for file in files {
            let template = match key {
                "audio" | "midi" => {
                    let start = file
                        .rmatch_indices('/')
                        .nth(usize::from(self.naming.has_folders));
                    format!(
                        "{}{{song}}",
                        &file[..start.map_or(0, |(slash, _)| slash + 1)]
                    )
                }
                // `sub_1.csv` is not the song `1` if it holds several.
                "ratings" if self.holds_songs(file) => with_outputs(split_extension(file).0),
                _ => self.template(file),
            };
            let layout = Layout {
                folders: template.matches('/').count(),
                song_at: template.split('/').position(|part| part.contains("{song}")),
                names_output: template.contains("{output}"),
            };
            let (templates, files) = by_layout.entry(layout).or_default();
            templates.push(template);
            files.push(file);
        }
        let says_something = |layout: &Layout| layout.song_at.is_some() || layout.names_output;
        let (layout, (templates, files)) = by_layout
            .into_iter()
            .max_by_key(|(layout, (_, files))| (says_something(layout), files.len()))?;

        // Of the parts of the path that vary, the first is the song if nothing else names it, and the next the rater.
        let may_be_songs = layout.song_at.is_none() && (files.len() > 1 || self.songs.is_empty());
        let mut needs_song = may_be_songs
            && !self
                .table(files[0])
                .is_ok_and(|table| table.song_column().is_some() || table.labels().song.is_some());
        let mut needs_rater = key == "ratings"
            && !self
                .table(files[0])
                .is_ok_and(|table| table.labels().rater.is_some());
        let mut parts = Vec::new();
        for depth in 0..=layout.folders {
            let texts: Vec<&str> = templates
                .iter()
                .filter_map(|template| template.split('/').nth(depth))
                .collect();
            let varies = texts
                .iter()
                .any(|text| !text.eq_ignore_ascii_case(texts[0]));
            let is_lone_file = depth == layout.folders && files.len() == 1 && !layout.names_output;
            parts.push(if needs_song && (varies || is_lone_file) {
                needs_song = false;
                "{song}".to_owned()
            } else if varies {
                merge(
                    &texts,
                    if std::mem::take(&mut needs_rater) {
                        "{rater}"
                    } else {
                        "*"
                    },
                )
            } else {
                texts[0].to_owned()
            });
        }
        let extension = |file: &str| split_extension(file).1;
        let is_one_format = files
            .iter()
            .all(|file| extension(file) == extension(files[0]));
        Some(format!(
            "{}.{}",
            parts.join("/"),
            if is_one_format {
                extension(files[0])
            } else {
                "*".to_owned()
            }
        ))
    }
}

/// Puts `placeholder` in place of the longest run of whole words that is one of the `known`.
fn replace_words(text: &str, known: &HashSet<Name>, placeholder: &str) -> String {
    let breaks = || text.match_indices(WORD_BREAKS).map(|(at, _)| at);
    let mut runs = Vec::new();
    for start in [0].into_iter().chain(breaks().map(|at| at + 1)) {
        runs.extend(
            breaks()
                .chain([text.len()])
                .filter(|&end| end > start)
                .map(|end| start..end),
        );
    }
    runs.retain(|run| known.contains(&Name::new(&text[run.clone()])));
    match runs
        .into_iter()
        .max_by_key(|run| (run.len(), Reverse(run.start)))
    {
        Some(run) => format!("{}{placeholder}{}", &text[..run.start], &text[run.end..]),
        None => text.to_owned(),
    }
}

/// One text that covers all of `texts`, with `placeholder` for the part in which they differ.
fn merge(texts: &[&str], placeholder: &str) -> String {
    let first = texts[0];
    let breaks = || first.match_indices(WORD_BREAKS).map(|(at, _)| at);
    let start = breaks()
        .map(|at| &first[..=at])
        .rfind(|start| texts.iter().all(|text| text.starts_with(start)))
        .unwrap_or("");
    let end = breaks()
        .map(|at| &first[at..])
        .find(|end| {
            texts
                .iter()
                .all(|text| text.len() > start.len() + end.len() && text.ends_with(end))
        })
        .unwrap_or("");
    format!("{start}{placeholder}{end}")
}
