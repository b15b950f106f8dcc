//! A continuous recording in BIDS has no header: a JSON sidecar gives its columns and its clock.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::delimited;
use crate::error::{Error, InFile, Result};
use crate::read::cells::Cells;
use crate::read::{self, Labels};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Sidecar {
    sampling_frequency: f64,
    start_time: f64,
    columns: Vec<String>,
}

pub fn may_have_sidecar(path: &Path) -> bool {
    read::stem(path).contains("task-") || path.with_extension("json").exists()
}

/// Without a sidecar, `text` is an ordinary table.
pub fn read(path: &Path, text: &str) -> Result<Cells> {
    let samples = delimited::parse(path, text)?;
    let Some(sidecar) = sidecar(path)? else {
        return Ok(samples);
    };
    let mut cells = Cells::with_header(&[&["seconds".to_owned()], &sidecar.columns[..]].concat());
    // Those who unpack a recording often add the header.
    let has_header = samples.rows() > 0 && samples.row(0).eq(&sidecar.columns);
    for row in usize::from(has_header)..samples.rows() {
        let sample = samples.line(row) - 1 - usize::from(has_header);
        let time = (sidecar.start_time + sample as f64 / sidecar.sampling_frequency).to_string();
        cells.push(
            samples.line(row),
            [time.as_str()].into_iter().chain(samples.row(row)),
        );
    }
    let stem = read::stem(path);
    let entity = |key: &str| {
        stem.split('_')
            .find_map(|part| Some(part.strip_prefix(key)?.to_owned()))
    };
    cells.labels = Labels {
        song: entity("task-"),
        rater: entity("sub-"),
        output: None,
    };
    Ok(cells)
}

/// By BIDS's inheritance, every JSON file here or above whose name has only parts of this one's applies, and the
/// nearest has the last word.
fn sidecar(path: &Path) -> Result<Option<Sidecar>> {
    /// Up from `sub-01/ses-1/func`.
    const FOLDERS: usize = 4;
    let (stem, path) = (read::stem(path), std::path::absolute(path).in_file(path)?);
    let applies = |file: &PathBuf| {
        read::extension(file) == "json"
            && read::stem(file)
                .split('_')
                .all(|part| stem.split('_').any(|own| own == part))
    };
    let beside = path
        .ancestors()
        .skip(1)
        .take(FOLDERS)
        .flat_map(Path::read_dir)
        .flatten()
        .flatten();
    let mut files: Vec<PathBuf> = beside.map(|entry| entry.path()).filter(applies).collect();
    files.sort_by_key(|file| (file.components().count(), file.as_os_str().len()));
    let mut keys = serde_json::Map::new();
    for file in &files {
        keys.append(&mut serde_json::from_str(&read::text(file)?).in_file(file)?);
    }
    let Some(nearest) = files.last().filter(|_| keys.contains_key("Columns")) else {
        return Ok(None);
    };
    let sidecar: Sidecar = serde_json::from_value(keys.into()).in_file(nearest)?;
    if sidecar.sampling_frequency <= 0.0 {
        return Err(Error::in_file(
            nearest,
            "`SamplingFrequency` must be above 0",
        ));
    }
    Ok(Some(sidecar))
}
