//! Writes a first `workspace.toml` from the files in a folder.

use std::path::Path;

use super::Study;
use super::infer::{self, KEYS};
use crate::error::{Error, Result, some_of};
use crate::inventory::{Inventory, SongFiles};
use crate::series::Name;
use crate::store;
use crate::store::TomlFile;
use crate::workspace::{MANIFEST, Pattern, Workspace};

pub const TEMPLATES: [(&str, &str); 4] = [
    ("deam", include_str!("../../workspaces/deam.toml")),
    ("pmemo", include_str!("../../workspaces/pmemo.toml")),
    ("vgmidi", include_str!("../../workspaces/vgmidi.toml")),
    ("korhonen", include_str!("../../workspaces/korhonen.toml")),
];

/// Returns what was matched and what could not be paired, a line each. It never replaces a workspace.
pub fn init(folder: &Path, template: Option<&str>) -> Result<Vec<String>> {
    let path = folder.join(MANIFEST);
    if path.exists() {
        return Err(Error::in_file(&path, "already exists; edit it, or move it away first"));
    }
    let files = infer::list(folder)?;
    let text = match template {
        Some(name) => TEMPLATES[Name::find("template", name, &TEMPLATES.map(|(name, _)| name))?].1.to_owned(),
        None => infer::manifest(folder, &files)?,
    };
    let workspace = Workspace::from_file(TomlFile { path: path.clone(), text })?;
    store::create(&path, &workspace.file.text)?;
    let mut lines = vec![format!("wrote {}", path.display())];
    lines.extend(
        describe(workspace, &files).unwrap_or_else(|error| vec![format!("it needs an edit before it opens: {error}")]),
    );
    Ok(lines)
}

fn describe(workspace: Workspace, files: &[String]) -> Result<Vec<String>> {
    let matched = Inventory::with_ratings(&workspace)?.files;
    let unused: Vec<&String> = files.iter().filter(|file| !matched.contains(&workspace.root.join(file))).collect();
    let study = Study::open(workspace)?;
    let songs = &study.workspace.manifest.songs;
    type Has = fn(&SongFiles) -> bool;
    let kinds: [(_, Has); 5] = [
        (&songs.audio, |song| song.audio.is_some()),
        (&songs.midi, |song| song.midi.is_some()),
        (&songs.features, |song| !song.table.is_empty()),
        (&songs.beats, |song| song.beats.is_some()),
        (&songs.ratings, |song| !song.panel.raters.is_empty()),
    ];
    let count = |has: Has| study.songs.iter().filter(|song| has(&song.files)).count();
    let line = |(key, (pattern, has)): (&str, (&Option<Pattern>, _))| {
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
    lines.extend((!unused.is_empty()).then(|| format!("files that no pattern matches: {}", some_of(&unused))));
    Ok(lines)
}
