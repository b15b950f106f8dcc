//! How a study's files were read, as `affectid check` and `affectid init` print it.

use indexmap::IndexMap;
use serde_json::{Value, json};
use strum::VariantArray;

use super::words::count;
use super::{Document, Report, Table};
use crate::error::some_of;
use crate::inventory::SongFiles;
use crate::read::{Reading, Use};
use crate::study::{Song, Study};

/// Beyond these, the text gives only a count, and the JSON has them all.
const SHOWN_COLUMNS: usize = 16;
const SHOWN_SONGS: usize = 12;

/// `unmatched` are the files in the folder that the workspace does not read.
pub fn report(study: &Study, unmatched: &[String]) -> Report {
    let (mut document, songs) = (Document::default(), &study.workspace.manifest.songs);
    let keys = [
        ("audio", &songs.audio),
        ("midi", &songs.midi),
        ("features", &songs.features),
        ("beats", &songs.beats),
        ("ratings", &songs.ratings),
    ];
    let patterns = keys
        .into_iter()
        .filter_map(|(key, pattern)| Some(format!("{key:10} {}", pattern.as_ref()?.text)));
    if !study.workspace.is_table {
        document.heading("Patterns");
        document.code(patterns.collect());
    }
    document.blocks.extend(reading(study).blocks);
    let mut notices = study.notices();
    notices.extend(
        (!unmatched.is_empty())
            .then(|| format!("files that no pattern matches: {}", some_of(unmatched))),
    );
    if !notices.is_empty() {
        document.heading("Notices");
        document.texts(notices.clone());
    }
    let table = |(section, reading, files): (&str, &Reading, Vec<String>)| {
        let column =
            |(name, used): &(String, Use)| json!({ "name": name, "role": <&str>::from(used) });
        let columns: Vec<Value> = reading.columns.iter().map(column).collect();
        json!({ "section": section, "files": files, "columns": columns, "layout": reading.facts, "notes": reading.notes })
    };
    let song = |song: &Song| {
        let raters: Vec<&String> = song
            .files
            .panel
            .raters
            .iter()
            .map(|rater| &rater.name)
            .collect();
        json!({ "song": song.name(), "raters": raters, "rated": rated_span(study, song), "music": music(&song.files), "group": song.group })
    };
    let json = json!({
        "outputs": study.outputs,
        "tables": Vec::from_iter(study.readings.iter().map(table)),
        "songs": Vec::from_iter(study.songs.iter().map(song)),
        "excluded": study.excluded,
        "unmatched": unmatched,
        "notices": notices,
    });
    Report { document, json }
}

/// The tables with their columns' roles, then the songs that came of them.
pub fn reading(study: &Study) -> Document {
    let mut document = Document::default();
    for (section, reading, files) in study.readings.iter() {
        let kind = if section == "ratings" {
            "Ratings"
        } else {
            "Features"
        };
        document.heading(format!(
            "{kind} in {}: {}",
            count(files.len(), "file"),
            some_of(&files)
        ));
        let roles = Use::VARIANTS
            .iter()
            .filter_map(|&used| role_line(reading, used));
        document.code(
            roles
                .chain(
                    reading
                        .facts
                        .iter()
                        .map(|fact| format!("{:10} {fact}", "layout")),
                )
                .collect(),
        );
    }
    let paired = study
        .songs
        .iter()
        .filter(|song| song.files.has_music() && !song.panel.raters.is_empty())
        .count();
    let outputs = if study.outputs.is_empty() {
        String::new()
    } else {
        format!(" · {}", listed(&study.outputs))
    };
    document.heading(format!(
        "{paired} of {} songs have both music and ratings{outputs}",
        study.songs.len()
    ));
    let row = |song: &Song| {
        let rated = match rated_span(study, song) {
            Some([from, to]) => format!("{from:.1} to {to:.1} s"),
            None => if song.panel.raters.is_empty() {
                "no"
            } else {
                "as a whole"
            }
            .to_owned(),
        };
        vec![
            song.name().to_owned(),
            music(&song.files).join(", "),
            song.files.panel.raters.len().to_string(),
            rated,
        ]
    };
    document.table(Table::new(
        2,
        ["song", "music", "raters", "rated"],
        study.songs.iter().take(SHOWN_SONGS).map(row),
    ));
    let more = study.songs.len().saturating_sub(SHOWN_SONGS);
    document.texts((more > 0).then(|| format!("`affectid check --json` lists the other {more}.")));
    let mut groups: IndexMap<&String, Vec<&str>> = IndexMap::new();
    for song in &study.songs {
        if let Some(group) = &song.group {
            groups.entry(group).or_default().push(song.name());
        }
    }
    let together = groups.values().take(SHOWN_SONGS);
    document.texts(together.map(|songs| format!("In one fold: {}", some_of(songs))));
    document.texts(
        (!study.excluded.is_empty()).then(|| format!("Excluded: {}", some_of(&study.excluded))),
    );
    document
}

fn listed(names: &[impl AsRef<str>]) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match names[..] {
        [first, second, .., last] if names.len() > SHOWN_COLUMNS => {
            format!("{first}, {second} … {last} ({} in all)", names.len())
        }
        _ => names.join(", "),
    }
}

fn role_line(reading: &Reading, used: Use) -> Option<String> {
    let names = reading
        .columns_used(used)
        .into_iter()
        .map(|name| if name.is_empty() { "(no name)" } else { name });
    let names: Vec<&str> = names.collect();
    (!names.is_empty()).then(|| format!("{:10} {}", <&str>::from(used), listed(&names)))
}

fn music(song: &SongFiles) -> Vec<&'static str> {
    let kinds = [
        ("audio", song.audio.is_some()),
        ("midi", song.midi.is_some()),
        ("beats", song.beats.is_some()),
        ("features", !song.table.is_empty()),
    ];
    kinds
        .into_iter()
        .filter(|(_, has)| *has)
        .map(|(kind, _)| kind)
        .collect()
}

/// In seconds from the start of the audio.
fn rated_span(study: &Study, song: &Song) -> Option<[f64; 2]> {
    let curves = song
        .files
        .panel
        .raters
        .iter()
        .flat_map(|rater| &rater.curves)
        .filter(|curve| !curve.values.is_empty());
    let first = curves
        .map(|curve| curve.first_known())
        .min()
        .filter(|_| !study.is_static)?;
    Some([first, song.files.panel.rows()].map(|row| row as f64 / study.rate()))
}
