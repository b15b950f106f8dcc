//! Which songs belong together: those that the workspace says do, and those that hold the same music.

use std::collections::HashMap;

use super::Workspace;
use super::checks::some_of;
use super::names::{is_named, unmatched};
use crate::error::{Error, Result, unknown};
use crate::read::song_table;

/// Each song's group in the workspace's table and lists. These may also name the `excluded` songs.
pub(super) fn declared(workspace: &Workspace, songs: &[&str], excluded: &[String]) -> Result<Vec<Option<String>>> {
    let known: Vec<&str> = songs.iter().copied().chain(excluded.iter().map(String::as_str)).collect();
    let (mut memberships, mut errors) = (Vec::new(), Vec::new());
    if let Some(path) = workspace.manifest.songs.groups.as_ref().map(|path| workspace.root.join(path)) {
        let places: HashMap<String, usize> = known.iter().map(|song| song.to_lowercase()).zip(0..).collect();
        let mut strangers = Vec::new();
        for (song, group) in song_table::groups(&path)? {
            match places.get(&song.to_lowercase()) {
                Some(&place) => memberships.push((place, group)),
                None => strangers.push(song),
            }
        }
        if let Some((first, others)) = strangers.split_first() {
            let others = if others.is_empty() { String::new() } else { format!("; also unknown: {}", some_of(others)) };
            errors.push(Error::in_file(&path, unknown("song", first, &known) + &others));
        }
    }
    for (group, entries) in &workspace.manifest.groups {
        errors.extend(unmatched(workspace, &["groups", group], "song", entries, &known));
        let members = (0..songs.len()).filter(|&song| entries.iter().any(|entry| is_named(songs[song], entry)));
        memberships.extend(members.map(|song| (song, group.clone())));
    }
    Error::gather(errors)?;

    // `Album` and `album` are one group, under the first spelling.
    let mut spellings = HashMap::new();
    let mut groups = vec![None; songs.len()];
    for (song, group) in memberships.into_iter().filter(|(song, _)| *song < songs.len()) {
        let group = spellings.entry(group.to_lowercase()).or_insert(group);
        if let Some(other) = groups[song].replace(group.clone()).filter(|other| other != group) {
            let cause = format!("`{}` is in the group `{group}`, and also in the group `{other}`", songs[song]);
            return Err(workspace.file.error(&["groups", group], cause));
        }
    }
    Ok(groups)
}

/// For each of `count` things, the first of those that a chain of `pairs` links it to.
pub(super) fn first_linked(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut parents: Vec<usize> = (0..count).collect();
    let root = |parents: &mut [usize], mut place: usize| {
        while parents[place] != place {
            parents[place] = parents[parents[place]];
            place = parents[place];
        }
        place
    };
    for (a, b) in pairs {
        let (a, b) = (root(&mut parents, a), root(&mut parents, b));
        parents[a.max(b)] = a.min(b);
    }
    (0..count).map(|place| root(&mut parents, place)).collect()
}
