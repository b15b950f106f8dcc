//! Which songs are sealed away until a final score.

use crate::error::{Error, Result};
use crate::inventory::SongFiles;
use crate::series::Name;
use crate::store;
use crate::workspace::{Sealed, Workspace};

/// A number from 0 to 1 that depends on the name alone, so that adding songs never unseals one.
fn draw(name: &str) -> f64 {
    let [a, b, ..] = *blake3::hash(name.to_lowercase().as_bytes()).as_bytes();
    f64::from(u16::from_be_bytes([a, b])) / 65_536.0
}

/// The songs that are sealed in their own right. Each also seals its group.
pub(super) fn chosen(
    workspace: &Workspace,
    songs: &[SongFiles],
    groups: &[Option<String>],
    excluded: &[String],
) -> Result<Vec<bool>> {
    match &workspace.manifest.songs.sealed {
        Some(Sealed::Songs(entries)) => {
            let known: Vec<&String> = songs
                .iter()
                .map(|song| &song.name)
                .chain(excluded)
                .collect();
            Error::gather(workspace.unmatched(&["songs", "sealed"], "song", entries, &known))?;
            Ok(songs
                .iter()
                .map(|song| Name::new(&song.name).is_among(entries))
                .collect())
        }
        Some(Sealed::Share(share)) if *share > 0.0 => by_share(workspace, songs, groups, *share),
        _ => Ok(vec![false; songs.len()]),
    }
}

/// A song is drawn by its own name or by its group's. Where that seals no rated song, the nearest miss is sealed,
/// and recorded so that it stays sealed when songs are added.
fn by_share(
    workspace: &Workspace,
    songs: &[SongFiles],
    groups: &[Option<String>],
    share: f64,
) -> Result<Vec<bool>> {
    let path = workspace.seal_file();
    let recorded = if path.exists() {
        crate::read::text(&path)?
    } else {
        String::new()
    };
    let is_sealed = |(song, group): (&SongFiles, &Option<String>)| {
        [&song.name]
            .into_iter()
            .chain(group)
            .any(|name| draw(name) < share)
            || recorded
                .lines()
                .any(|line| Name::new(line) == Name::new(&song.name))
    };
    let mut sealed: Vec<bool> = songs.iter().zip(groups).map(is_sealed).collect();
    let any_music = songs.iter().any(SongFiles::has_music);
    let can_be_scored =
        |song: &SongFiles| !song.panel.raters.is_empty() && song.has_music() == any_music;
    let candidates: Vec<usize> = (0..songs.len())
        .filter(|&song| can_be_scored(&songs[song]))
        .collect();
    if candidates.len() < 2 || candidates.iter().any(|&song| sealed[song]) {
        return Ok(sealed);
    }
    let nearest = candidates
        .into_iter()
        .min_by(|&a, &b| draw(&songs[a].name).total_cmp(&draw(&songs[b].name)));
    let song = nearest.expect("there are at least two candidates");
    let lines: String = recorded
        .lines()
        .chain([songs[song].name.as_str()])
        .map(|line| format!("{line}\n"))
        .collect();
    store::write(&path, lines).map_err(|cause| {
        let line = format!(
            "sealed = [{}]",
            toml::Value::from(songs[song].name.as_str())
        );
        workspace.file.error(
            &["songs", "sealed"],
            format!("{share} draws no rated song, so write {line}; {cause}"),
        )
    })?;
    sealed[song] = true;
    Ok(sealed)
}
