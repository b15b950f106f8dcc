//! The commands about the tables and the raters.

use std::path::Path;

use super::arguments::Ratings;
use super::console::{Console, warn_of};
use crate::analysis::Listeners;
use crate::error::{Error, Result};
use crate::report;
use crate::report::rows::SongRows;
use crate::study::{Song, Study};
use crate::workspace::Workspace;

/// Returns what to tell the user.
pub fn init(folder: &Path, template: Option<&str>) -> Result<Vec<String>> {
    let (workspace, files) = crate::study::init(folder, template)?;
    let mut lines = vec![format!("wrote {}", workspace.file.path.display())];
    match Study::open(workspace) {
        Ok(study) => lines.extend(
            report::check::report(&study, &study.unmatched(&files))
                .document
                .lines(),
        ),
        Err(error) => lines.push(format!("it needs an edit before it opens: {error}")),
    }
    Ok(lines)
}

pub fn check(path: &Path, console: &Console) -> Result<()> {
    let study = Study::open(Workspace::open(path)?)?;
    let files = if study.workspace.is_table {
        Vec::new()
    } else {
        crate::study::files_in(&study.workspace.root)?
    };
    console.report(&report::check::report(&study, &study.unmatched(&files)))?;
    Error::gather(study.songs.iter().filter_map(Song::failure).cloned())
}

pub fn agreement(arguments: &Ratings, console: &Console) -> Result<()> {
    let mut workspace = Workspace::open(&arguments.workspace)?;
    workspace.manifest.ratings.outliers = arguments
        .outliers
        .unwrap_or(workspace.manifest.ratings.outliers);
    let study = console.open(workspace, None)?;
    if study.panels().is_empty() {
        return Err(study.why_unrated());
    }
    warn_of(study.notices());
    if !arguments.consensus {
        return console.report(&report::ratings::report(&study, &Listeners::of(&study))?);
    }
    let rows = |song: &Song| SongRows {
        song: song.name().to_owned(),
        times: (!study.is_static).then(|| {
            (0..song.panel.rows())
                .map(|row| row as f64 / study.rate())
                .collect()
        }),
        columns: (0..study.outputs.len())
            .map(|output| song.panel.consensus(output, study.consensus()))
            .collect(),
    };
    let songs: Vec<SongRows> = study
        .chosen()
        .filter(|song| song.panel.rows() > 0)
        .map(rows)
        .collect();
    console.rows(&study.outputs, &songs)
}
