//! Which songs belong together, and which are sealed away until a final score.

use std::collections::{HashMap, HashSet};

use super::Workspace;
use super::manifest::Sealed;
use crate::error::{Result, unknown};
use crate::read::song_table;

/// Whether `name` is `pattern`, in which one `*` may stand for any text.
fn is_named(name: &str, pattern: &str) -> bool {
    let (name, pattern) = (name.to_lowercase(), pattern.to_lowercase());
    pattern
        .split_once('*')
        .map_or(name == pattern, |(start, end)| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)))
}

/// The songs that the entries name. One that names none is an error, since a misspelt seal protects nothing.
fn named(workspace: &Workspace, keys: &[&str], entries: &[String], songs: &[&str]) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for entry in entries {
        let before = found.len();
        found.extend((0..songs.len()).filter(|&song| is_named(songs[song], entry)));
        if found.len() == before && !workspace.manifest.songs.exclude.contains(entry) {
            return Err(workspace.file.error(keys, unknown("song", entry, songs)));
        }
    }
    Ok(found)
}

pub(super) fn groups(workspace: &Workspace, songs: &[&str]) -> Result<Vec<Option<String>>> {
    let mut groups = vec![None; songs.len()];
    if let Some(path) = &workspace.manifest.songs.groups {
        let listed: HashMap<String, String> = song_table::groups(&workspace.root.join(path))?
            .into_iter()
            .map(|(song, group)| (song.to_lowercase(), group))
            .collect();
        groups = songs.iter().map(|song| listed.get(&song.to_lowercase()).cloned()).collect();
        if groups.iter().all(Option::is_none) {
            return Err(workspace
                .file
                .error(&["songs", "groups"], format!("{} names none of these songs", path.display())));
        }
    }
    for (group, entries) in &workspace.manifest.groups {
        for song in named(workspace, &["groups", group], entries, songs)? {
            if let Some(other) = groups[song].replace(group.clone()).filter(|other| other != group) {
                return Err(workspace
                    .file
                    .error(&["groups", group], format!("`{}` is also in the group `{other}`", songs[song])));
            }
        }
    }
    Ok(groups)
}

/// A share is drawn by a hash of each name, so adding songs never unseals one. A sealed song seals its group.
pub(super) fn sealed(workspace: &Workspace, songs: &[&str], groups: &[Option<String>]) -> Result<Vec<bool>> {
    let chosen: HashSet<usize> = match &workspace.manifest.songs.sealed {
        None => HashSet::new(),
        Some(Sealed::Songs(entries)) => named(workspace, &["songs", "sealed"], entries, songs)?.into_iter().collect(),
        Some(Sealed::Share(share)) => {
            let draw = |name: &str| {
                let [a, b, ..] = *blake3::hash(name.to_lowercase().as_bytes()).as_bytes();
                f64::from(u16::from_be_bytes([a, b])) / 65_536.0
            };
            (0..songs.len()).filter(|&song| draw(groups[song].as_deref().unwrap_or(songs[song])) < *share).collect()
        }
    };
    let chosen_groups: HashSet<&String> = chosen.iter().filter_map(|&song| groups[song].as_ref()).collect();
    Ok((0..songs.len())
        .map(|song| chosen.contains(&song) || groups[song].as_ref().is_some_and(|group| chosen_groups.contains(group)))
        .collect())
}
