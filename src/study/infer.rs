//! Works out a workspace's patterns from the names of the files in a folder.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use crate::error::{Error, InFile, Result};
use crate::read::table::Table;
use crate::read::{self, FileKind, Naming};
use crate::series::Name;
use crate::workspace::{FORMAT, is_clutter};

pub const KEYS: [&str; 5] = ["audio", "midi", "features", "beats", "ratings"];
/// Deeper than any layout that a pattern can describe well.
const MAX_DEPTH: usize = 6;
const WORD_BREAKS: [char; 5] = ['/', '_', '-', ' ', '.'];

/// Paths from the folder, with forward slashes.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = walkdir::WalkDir::new(folder).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_clutter(&entry.file_name().to_string_lossy())) {
        let entry = entry.in_file(folder)?;
        if entry.file_type().is_file() && FileKind::of(entry.path()).is_some() {
            let parts = entry.path().strip_prefix(folder).unwrap_or(entry.path()).iter();
            files.push(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
    }
    Ok(files)
}

/// The text of a first `workspace.toml`.
pub fn manifest(folder: &Path, files: &[String]) -> Result<String> {
    if files.is_empty() {
        return Err(Error::in_file(folder, "holds no audio, MIDI or tables"));
    }
    let music = files.iter().map(Path::new).filter(|file| FileKind::of(file) != Some(FileKind::Table));
    let folder = Folder { path: folder, songs: music.map(|file| Name::new(&read::stem(file))).collect() };
    let keys: Vec<Option<&str>> = files.iter().map(|file| folder.key_of(file)).collect();
    let mut text = format!("format = {FORMAT}\nrate = 1.0  # rows per second\n\n[songs]\n");
    for key in KEYS {
        let own = files.iter().zip(&keys).filter(|(_, of)| **of == Some(key)).map(|(file, _)| file.as_str());
        let for_new_ratings = (key == "ratings").then(|| "ratings/{song}/{rater}.csv".to_owned());
        if let Some(pattern) = folder.pattern_for(key, own).or(for_new_ratings) {
            text += &format!("{key} = {}\n", toml::Value::from(pattern));
        }
    }
    text += "# audio_start = 0.0  # the ratings' time at the audio's first sample\n";
    Ok(text + "# sealed = 0.2       # keep a share of the songs back for a final score\n")
}

struct Folder<'a> {
    path: &'a Path,
    /// Those that have audio or MIDI.
    songs: HashSet<Name>,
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
    fn table(&self, file: &str) -> Result<Table> {
        Table::read(&self.path.join(file), &Naming::default())
    }

    /// The path without its extension, with placeholders for a song's name and for `valence` or `arousal`.
    fn template(&self, file: &str) -> String {
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let by_song = replace_words(stem, &self.songs, "{song}");
        replace_words(&by_song, &["valence", "arousal"].map(Name::new).into(), "{output}")
    }

    /// Which of the [`KEYS`] a file belongs under, judged by its path and, for a table, its header.
    fn key_of(&self, file: &str) -> Option<&'static str> {
        let (words, lower) = (self.template(file).to_lowercase(), file.to_lowercase());
        let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
        match FileKind::of(Path::new(file))? {
            FileKind::Audio => return Some("audio"),
            FileKind::Midi => return Some("midi"),
            FileKind::Table if says(&["beat"]) || lower.ends_with(".beats") => return Some("beats"),
            FileKind::Table if says(&["readme", "licen", "listening-order"]) => return None,
            FileKind::Table if says(&["feat", "smile"]) => return Some("features"),
            FileKind::Table => {}
        }
        let Ok(table) = self.table(file) else { return Some("ratings") };
        let is_rising = table.times(0, None).is_ok_and(|times| times.is_sorted_by(|a, b| a < b));
        let is_list_of_times = is_rising && !table.has_header && !lower.ends_with(".csv");
        if table.header.iter().any(|name| Name::letters(name) == "frameindex") {
            Some("features")
        } else if is_list_of_times && !says(&["rating", "annot", "{output}", "{rater}"]) {
            Some("beats")
        } else {
            (0..table.header.len()).any(|column| table.is_numeric(column)).then_some("ratings")
        }
    }

    /// The pattern that covers most of the files of one key.
    fn pattern_for<'a>(&self, key: &str, files: impl Iterator<Item = &'a str>) -> Option<String> {
        let mut by_layout: IndexMap<Layout, (Vec<String>, Vec<&str>)> = IndexMap::new();
        for file in files {
            let template = match key {
                "audio" | "midi" => format!("{}{{song}}", &file[..file.rfind('/').map_or(0, |slash| slash + 1)]),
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
        let (layout, (templates, files)) =
            by_layout.into_iter().max_by_key(|(layout, (_, files))| (says_something(layout), files.len()))?;

        // Of the parts of the path that vary, the first is the song if nothing else names it, and the next the rater.
        let may_be_songs = layout.song_at.is_none() && (files.len() > 1 || self.songs.is_empty());
        let mut needs_song = may_be_songs && !self.table(files[0]).is_ok_and(|table| table.names_songs());
        let mut needs_rater = key == "ratings";
        let mut parts = Vec::new();
        for depth in 0..=layout.folders {
            let texts: Vec<&str> = templates.iter().filter_map(|template| template.split('/').nth(depth)).collect();
            let varies = texts.iter().any(|text| !text.eq_ignore_ascii_case(texts[0]));
            let is_lone_file = depth == layout.folders && files.len() == 1 && !layout.names_output;
            parts.push(if needs_song && (varies || is_lone_file) {
                needs_song = false;
                "{song}".to_owned()
            } else if varies {
                merge(&texts, if std::mem::take(&mut needs_rater) { "{rater}" } else { "*" })
            } else {
                texts[0].to_owned()
            });
        }
        let extension = |file: &str| file.rsplit_once('.').unwrap_or_default().1.to_lowercase();
        let is_one_format = files.iter().all(|file| extension(file) == extension(files[0]));
        Some(format!("{}.{}", parts.join("/"), if is_one_format { extension(files[0]) } else { "*".to_owned() }))
    }
}

/// Puts `placeholder` in place of the longest run of whole words that is one of the `known`.
fn replace_words(text: &str, known: &HashSet<Name>, placeholder: &str) -> String {
    let breaks = || text.match_indices(WORD_BREAKS).map(|(at, _)| at);
    let mut runs = Vec::new();
    for start in [0].into_iter().chain(breaks().map(|at| at + 1)) {
        runs.extend(breaks().chain([text.len()]).filter(|&end| end > start).map(|end| start..end));
    }
    runs.retain(|run| known.contains(&Name::new(&text[run.clone()])));
    match runs.into_iter().max_by_key(|run| (run.len(), Reverse(run.start))) {
        Some(run) => format!("{}{placeholder}{}", &text[..run.start], &text[run.end..]),
        None => text.to_owned(),
    }
}

/// One text that covers all of `texts`, with `placeholder` for the part in which they differ.
fn merge(texts: &[&str], placeholder: &str) -> String {
    let first = texts[0];
    let breaks = || first.match_indices(WORD_BREAKS).map(|(at, _)| at);
    let start =
        breaks().map(|at| &first[..=at]).rfind(|start| texts.iter().all(|text| text.starts_with(start))).unwrap_or("");
    let end = breaks()
        .map(|at| &first[at..])
        .find(|end| texts.iter().all(|text| text.len() > start.len() + end.len() && text.ends_with(end)))
        .unwrap_or("");
    format!("{start}{placeholder}{end}")
}
