//! Writes a first `workspace.toml` from the files in a folder.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::manifest::FORMAT;
use super::pattern::is_clutter;
use super::{Inventory, MANIFEST, Study, TomlFile, Workspace, checks, store};
use crate::error::{Error, InFile, Result, unknown};
use crate::read::table::Table;
use crate::read::{self, FileKind, Naming};
use crate::series::name_key;

pub const TEMPLATES: [(&str, &str); 4] = [
    ("deam", include_str!("../../workspaces/deam.toml")),
    ("pmemo", include_str!("../../workspaces/pmemo.toml")),
    ("vgmidi", include_str!("../../workspaces/vgmidi.toml")),
    ("korhonen", include_str!("../../workspaces/korhonen.toml")),
];

const KEYS: [&str; 5] = ["audio", "midi", "features", "beats", "ratings"];

/// Returns what was matched and what could not be paired, a line each. It never replaces a workspace.
pub fn init(folder: &Path, template: Option<&str>) -> Result<Vec<String>> {
    let path = folder.join(MANIFEST);
    if path.exists() {
        return Err(Error::in_file(&path, "already exists; edit it, or move it away first"));
    }
    let files = list(folder)?;
    let text = match template {
        Some(name) => {
            let known = TEMPLATES.iter().find(|template| template.0 == name.to_lowercase());
            known
                .ok_or_else(|| Error::new(unknown("template", name, TEMPLATES.map(|template| template.0))))?
                .1
                .to_owned()
        }
        None => infer(folder, &files)?,
    };
    let workspace = Workspace::from_file(TomlFile { path: path.clone(), text })?;
    store::create(&path, &workspace.file.text)?;
    let mut lines = vec![format!("wrote {}", path.display())];
    lines.extend(
        describe(workspace, &files).unwrap_or_else(|error| vec![format!("it needs an edit before it opens: {error}")]),
    );
    Ok(lines)
}

/// Paths from the folder, with forward slashes.
fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = walkdir::WalkDir::new(folder).max_depth(6).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_clutter(&entry.file_name().to_string_lossy())) {
        let entry = entry.in_file(folder)?;
        if entry.file_type().is_file() && FileKind::of(entry.path()).is_some() {
            files.push(
                entry
                    .path()
                    .strip_prefix(folder)
                    .unwrap_or(entry.path())
                    .iter()
                    .map(|part| part.to_string_lossy())
                    .collect::<Vec<_>>()
                    .join("/"),
            );
        }
    }
    Ok(files)
}

/// Which of the [`KEYS`] a file belongs under, judged by its path and, for a table, its header.
fn key_of(folder: &Path, file: &str, songs: &HashSet<String>) -> Option<&'static str> {
    let path = Path::new(file);
    let words = with_placeholders(file, songs).to_lowercase();
    match FileKind::of(path)? {
        FileKind::Audio => return Some("audio"),
        FileKind::Midi => return Some("midi"),
        FileKind::Table if words.contains("beat") || file.to_lowercase().ends_with(".beats") => return Some("beats"),
        FileKind::Table if ["readme", "licen", "listening-order"].iter().any(|word| words.contains(word)) => {
            return None;
        }
        FileKind::Table if ["feat", "smile"].iter().any(|word| words.contains(word)) => return Some("features"),
        FileKind::Table => {}
    }
    let Ok(table) = Table::read(&folder.join(file), &Naming::default()) else { return Some("ratings") };
    let says_rated = ["rating", "annot", "{output}", "{rater}"].iter().any(|word| words.contains(word));
    let only_times = || {
        !table.has_header
            && table.times(0, None).is_ok_and(|times| times.is_sorted_by(|a, b| a < b))
            && !file.to_lowercase().ends_with(".csv")
    };
    match () {
        () if table.header.iter().any(|name| name_key(name) == "frameindex") => Some("features"),
        () if !says_rated && only_times() => Some("beats"),
        () => (0..table.header.len()).any(|column| table.is_numeric(column)).then_some("ratings"),
    }
}

/// The path without its extension, with a song's name and `valence` or `arousal` replaced where they stand as words.
fn with_placeholders(file: &str, songs: &HashSet<String>) -> String {
    let replace = |text: &str, is_known: &dyn Fn(&str) -> bool, placeholder: &str| {
        let is_break = |at: usize| text[at..].starts_with(['/', '_', '-', ' ', '.']);
        let breaks: Vec<usize> = text.char_indices().map(|(at, _)| at).filter(|&at| is_break(at)).collect();
        let (starts, ends) =
            ([0].into_iter().chain(breaks.iter().map(|at| at + 1)), || breaks.iter().copied().chain([text.len()]));
        let spans = starts.flat_map(|start| ends().filter(move |&end| end > start).map(move |end| start..end));
        let longest = spans
            .filter(|span| is_known(&text[span.clone()].to_lowercase()))
            .max_by_key(|span| (span.len(), std::cmp::Reverse(span.start)));
        longest.map_or(text.to_owned(), |span| format!("{}{placeholder}{}", &text[..span.start], &text[span.end..]))
    };
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    replace(
        &replace(stem, &|name| songs.contains(name), "{song}"),
        &|name| ["valence", "arousal"].contains(&name),
        "{output}",
    )
}

/// One text that covers all of `texts`, with `placeholder` for the part in which they differ.
fn merge(texts: &[&str], placeholder: &str) -> String {
    let first = texts[0];
    if texts.iter().all(|text| text.eq_ignore_ascii_case(first)) {
        return first.to_owned();
    }
    let breaks = || first.match_indices(['_', '-', ' ', '.']).map(|(at, _)| at);
    let start =
        breaks().map(|at| &first[..=at]).rfind(|start| texts.iter().all(|text| text.starts_with(start))).unwrap_or("");
    let end = breaks()
        .map(|at| &first[at..])
        .find(|end| texts.iter().all(|text| text.len() > start.len() + end.len() && text.ends_with(end)))
        .unwrap_or("");
    format!("{start}{placeholder}{end}")
}

/// The pattern that covers most of the files of one key.
fn pattern_for(
    key: &str,
    files: &[&String],
    songs: &HashSet<String>,
    has_song_column: impl Fn(&str) -> bool,
) -> Option<String> {
    let mut shapes: IndexMap<_, Vec<(String, &str)>> = IndexMap::new();
    for file in files {
        let is_music = matches!(key, "audio" | "midi");
        let own_name = || format!("{}{{song}}", &file[..file.rfind('/').map_or(0, |slash| slash + 1)]);
        let template = if is_music { own_name() } else { with_placeholders(file, songs) };
        let shape = (
            template.matches('/').count(),
            template.split('/').position(|part| part.contains("{song}")),
            template.contains("{output}"),
        );
        shapes.entry(shape).or_default().push((template, file.as_str()));
    }
    let ((depth, song_at, by_output), members) = shapes
        .into_iter()
        .max_by_key(|((_, song_at, by_output), members)| (song_at.is_some() || *by_output, members.len()))?;
    let mut placeholders = Vec::new();
    if song_at.is_none() && (members.len() > 1 || songs.is_empty()) && !has_song_column(members[0].1) {
        placeholders.push("{song}");
    }
    placeholders.extend((key == "ratings").then_some("{rater}"));
    let mut placeholders = placeholders.into_iter();
    let mut part = |index: usize| {
        let texts: Vec<&str> = members.iter().filter_map(|(template, _)| template.split('/').nth(index)).collect();
        let varies = texts.iter().any(|text| !text.eq_ignore_ascii_case(texts[0]));
        let is_lone_song = index == depth && song_at.is_none() && !by_output && songs.is_empty() && members.len() == 1;
        match () {
            () if is_lone_song => placeholders.next().filter(|next| *next == "{song}").unwrap_or(texts[0]).to_owned(),
            () if !varies => texts[0].to_owned(),
            () => match placeholders.next().unwrap_or("*") {
                "{song}" => "{song}".to_owned(),
                placeholder => merge(&texts, placeholder),
            },
        }
    };
    let stem = (0..=depth).map(&mut part).collect::<Vec<_>>().join("/");
    let extensions: HashSet<String> =
        members.iter().filter_map(|(_, file)| Some(file.rsplit_once('.')?.1.to_lowercase())).collect();
    Some(format!("{stem}.{}", extensions.iter().next().filter(|_| extensions.len() == 1).map_or("*", String::as_str)))
}

fn infer(folder: &Path, files: &[String]) -> Result<String> {
    if files.is_empty() {
        return Err(Error::in_file(folder, "holds no audio, MIDI or tables"));
    }
    let music = files.iter().map(Path::new).filter(|file| FileKind::of(file) != Some(FileKind::Table));
    let songs: HashSet<String> = music.map(|file| read::stem(file).to_lowercase()).collect();
    let keys: Vec<Option<&str>> = files.iter().map(|file| key_of(folder, file, &songs)).collect();
    let has_song_column =
        |file: &str| Table::read(&folder.join(file), &Naming::default()).is_ok_and(|table| table.names_songs());
    let mut text = format!("format = {FORMAT}\nrate = 1.0  # rows per second\n\n[songs]\n");
    for key in KEYS {
        let own: Vec<&String> =
            files.iter().zip(&keys).filter(|(_, of)| **of == Some(key)).map(|(file, _)| file).collect();
        let for_new_ratings = (key == "ratings").then(|| "ratings/{song}/{rater}.csv".to_owned());
        if let Some(pattern) = pattern_for(key, &own, &songs, has_song_column).or(for_new_ratings) {
            text += &format!("{key} = {}\n", toml::Value::from(pattern));
        }
    }
    Ok(
        text + "# audio_start = 0.0  # the ratings' time at the audio's first sample\n# sealed = 0.2       # keep a share of the songs back for a final score\n"
    )
}

fn describe(workspace: Workspace, files: &[String]) -> Result<Vec<String>> {
    let matched = Inventory::with_ratings(&workspace)?.files;
    let unused: Vec<&String> = files.iter().filter(|file| !matched.contains(&workspace.root.join(file))).collect();
    let study = Study::open(workspace)?;
    let songs = &study.workspace.manifest.songs;
    type Has = fn(&super::SongFiles) -> bool;
    let kinds: [(_, Has); 5] = [
        (&songs.audio, |song| song.audio.is_some()),
        (&songs.midi, |song| song.midi.is_some()),
        (&songs.features, |song| !song.table.is_empty()),
        (&songs.beats, |song| song.beats.is_some()),
        (&songs.ratings, |song| !song.panel.raters.is_empty()),
    ];
    let count = |has: Has| study.songs.iter().filter(|song| has(&song.files)).count();
    let line = |(key, (pattern, has)): (&str, (&Option<super::Pattern>, _))| {
        Some(format!("{key:9}{:5} songs  {}", count(has), pattern.as_ref()?.text))
    };
    let mut lines: Vec<String> = KEYS.into_iter().zip(kinds).filter_map(line).collect();
    let paired = count(|song| song.has_music() && !song.panel.raters.is_empty());
    lines.push(format!(
        "{paired} of {} songs have both music and ratings{}",
        study.songs.len(),
        study.outputs.iter().map(|output| format!(" · {output}")).collect::<String>()
    ));
    lines.extend(study.notices());
    lines.extend((!unused.is_empty()).then(|| format!("files that no pattern matches: {}", checks::some_of(&unused))));
    Ok(lines)
}
