//! Which songs belong together: those that the workspace says do, and those that hold the same music.

use std::collections::HashMap;
use std::sync::Arc;

use super::song::{Song, State};
use super::songs::Study;
use crate::error::{Error, Result, some_of, unknown};
use crate::features::{Fingerprint, twins};
use crate::read::song_table;
use crate::series::Name;
use crate::workspace::Workspace;

/// Each song's group in the workspace's table and lists. These may also name the `excluded` songs.
pub(super) fn declared(
    workspace: &Workspace,
    songs: &[&str],
    excluded: &[String],
) -> Result<Vec<Option<String>>> {
    let known: Vec<&str> = songs
        .iter()
        .copied()
        .chain(excluded.iter().map(String::as_str))
        .collect();
    let (mut memberships, mut errors) = (Vec::new(), Vec::new());
    if let Some(path) = workspace
        .manifest
        .songs
        .groups
        .as_ref()
        .map(|path| workspace.root.join(path))
    {
        let places: HashMap<Name, usize> =
            known.iter().map(|song| Name::new(song)).zip(0..).collect();
        let mut strangers = Vec::new();
        for (song, group) in song_table::groups(&path, workspace.manifest.has_folders())? {
            match places.get(&Name::new(&song)) {
                Some(&place) => memberships.push((place, group)),
                None => strangers.push(song),
            }
        }
        if let Some((first, others)) = strangers.split_first() {
            let others = if others.is_empty() {
                String::new()
            } else {
                format!("; also unknown: {}", some_of(others))
            };
            errors.push(Error::in_file(
                &path,
                unknown("song", first, &known) + &others,
            ));
        }
    }
    for (group, entries) in &workspace.manifest.groups {
        errors.extend(workspace.unmatched(&["groups", group], "song", entries, &known));
        let members = (0..songs.len()).filter(|&song| Name::new(songs[song]).is_among(entries));
        memberships.extend(members.map(|song| (song, group.clone())));
    }
    Error::gather(errors)?;

    // `Album` and `album` are one group, under the first spelling.
    let mut spellings = HashMap::new();
    let mut groups = vec![None; songs.len()];
    for (song, group) in memberships
        .into_iter()
        .filter(|(song, _)| *song < songs.len())
    {
        let group = spellings.entry(Name::new(&group)).or_insert(group);
        if let Some(other) = groups[song]
            .replace(group.clone())
            .filter(|other| other != group)
        {
            let cause = format!(
                "`{}` is in the group `{group}`, and also in the group `{other}`",
                songs[song]
            );
            return Err(workspace.file.error(&["groups", group], cause));
        }
    }
    Ok(groups)
}

/// For each of `count` things, the first of those that a chain of `pairs` links it to.
fn first_linked(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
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

/// The names of songs that hold the same music.
pub type Twins = Vec<[String; 2]>;

/// The fingerprints must be of one kind, and in order of their songs' names.
pub(super) fn twins_among<'a>(songs: impl Iterator<Item = (&'a str, &'a Fingerprint)>) -> Twins {
    let (names, prints): (Vec<&str>, Vec<&Fingerprint>) = songs.unzip();
    let named = |(a, b): (usize, usize)| [a, b].map(|song| names[song].to_owned());
    twins(&prints).into_iter().map(named).collect()
}

impl Study {
    /// Joins the groups of the `twins`, and seals every song that shares a group with a sealed one.
    pub fn regroup(&mut self, twins: Twins) {
        let (open, sealed) = (
            std::mem::take(&mut self.songs),
            std::mem::take(&mut self.sealed),
        );
        let mut all: Vec<(Song, bool)> = open.into_iter().map(|song| (song, false)).collect();
        all.extend(sealed.into_iter().map(|song| (song, true)));
        all.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        let place = |name: &str| all.binary_search_by(|(song, _)| song.name().cmp(name)).ok();
        let mut pairs: Vec<(usize, usize)> = twins
            .iter()
            .filter_map(|[a, b]| place(a).zip(place(b)))
            .collect();
        for &(a, b) in &pairs {
            let (a, b) = (&all[a].0, &all[b].0);
            if a.group.is_none() || a.group != b.group {
                self.twins.insert([a, b].map(|song| song.name().to_owned()));
            }
        }
        let mut first_of_group = HashMap::new();
        for (place, (song, _)) in all.iter().enumerate() {
            pairs.extend(
                song.group
                    .as_ref()
                    .map(|group| (*first_of_group.entry(group).or_insert(place), place)),
            );
        }
        let firsts = first_linked(all.len(), pairs);
        let (mut names, mut is_sealed) = (vec![None; all.len()], vec![false; all.len()]);
        for (place, &first) in firsts.iter().enumerate() {
            is_sealed[first] |= all[place].1;
            if place != first {
                names[first] = Some(all[first].0.name().to_owned());
            }
        }
        for ((mut song, _), first) in all.into_iter().zip(firsts) {
            song.group.clone_from(&names[first]);
            if let State::Ready(recording) = &mut song.state
                && recording.group != song.group
            {
                Arc::make_mut(recording).group.clone_from(&song.group);
            }
            if is_sealed[first] {
                self.sealed.push(song)
            } else {
                self.songs.push(song)
            }
        }
    }
}
