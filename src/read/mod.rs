//! Files in, plain values out.

pub mod audio;
pub mod beats;
mod cells;
mod clock;
mod codes;
mod columns;
mod container;
pub mod feature_table;
mod header;
pub mod midi;
mod naming;
mod number;
pub mod rater_table;
pub mod ratings;
mod reading;
mod roles;
pub mod song_table;
pub mod table;
mod time_column;

use std::path::Path;

pub use codes::Codes;
pub use columns::{Role, is_mean, is_rating_name, is_spread, words};
pub use naming::{Clock, Labels, Naming, TimeUnit};
pub use reading::{Reading, Use};

use crate::error::{Error, InFile, Result};
use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Audio,
    Midi,
    Table,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "wav" | "wave" | "flac" | "mp3" | "ogg" | "oga" | "opus" | "aif" | "aiff" | "aifc"
            | "m4a" | "aac" | "caf" | "mka" => Some(Self::Audio),
            "mp4" | "m4v" | "mov" | "mkv" | "webm" => Some(Self::Audio),
            "mid" | "midi" | "smf" | "kar" => Some(Self::Midi),
            "csv" | "tsv" | "txt" | "dat" | "beats" | "lab" | "arff" | "npy" => Some(Self::Table),
            "gz" => Self::of(&path.with_extension("")).filter(|kind| *kind == Self::Table),
            kind if container::WORKBOOKS.contains(&kind) => Some(Self::Table),
            _ => None,
        }
    }
}

/// Whether a table at this path is delimited text, to which rows can be added.
pub fn is_delimited(path: &Path) -> bool {
    !container::WORKBOOKS
        .iter()
        .chain(&["gz", "npy", "arff"])
        .any(|kind| *kind == extension(path))
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// The file's name without its folder or extension.
pub fn stem(path: &Path) -> String {
    let unpacked = if extension(path) == "gz" {
        &path.with_extension("")
    } else {
        path
    };
    unpacked
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn too_large(path: &Path) -> Error {
    Error::in_file(
        path,
        format!(
            "is larger than the limit of {} MB",
            limits::FILE_BYTES >> 20
        ),
    )
}

fn check_size(path: &Path) -> Result<()> {
    if path.metadata().in_file(path)?.len() > limits::FILE_BYTES {
        Err(too_large(path))
    } else {
        Ok(())
    }
}

fn bytes(path: &Path) -> Result<Vec<u8>> {
    check_size(path)?;
    std::fs::read(path).in_file(path)
}

/// UTF-8, or UTF-16 with a byte-order mark.
fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn text(path: &Path) -> Result<String> {
    Ok(decoded(&bytes(path)?))
}
