//! Files in, plain values out.

pub mod audio;
pub mod beats;
mod cells;
mod columns;
pub mod feature_table;
pub mod midi;
mod number;
pub mod ratings;
pub mod song_table;
pub mod table;

use std::path::Path;

pub use columns::{Naming, TimeUnit};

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
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "wav" | "wave" | "flac" | "mp3" | "ogg" | "oga" | "opus" | "aif" | "aiff" | "aifc" | "m4a" | "aac"
            | "caf" | "mka" => Some(Self::Audio),
            "mp4" | "m4v" | "mov" | "mkv" | "webm" => Some(Self::Audio),
            "mid" | "midi" | "smf" | "kar" => Some(Self::Midi),
            "csv" | "tsv" | "txt" | "dat" | "xlsx" | "beats" | "lab" => Some(Self::Table),
            _ => None,
        }
    }
}

/// The file's name without its folder or extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A song's name from a cell that may hold the path of its media file, written on any system.
fn song_name(cell: &str) -> String {
    let cell = cell.trim_matches('\'');
    let file = Path::new(cell.rsplit(['/', '\\']).next().unwrap_or(cell));
    let is_video = |extension: &str| ["avi", "wmv", "mpg"].contains(&extension.to_lowercase().as_str());
    let is_media = matches!(FileKind::of(file), Some(FileKind::Audio | FileKind::Midi))
        || file.extension().and_then(|extension| extension.to_str()).is_some_and(is_video);
    // A column of numbers that has been through floating point says 12.0 for song 12.
    let whole = cell.strip_suffix(".0").filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    if is_media { stem(file) } else { whole.unwrap_or(cell).to_owned() }
}

fn check_size(path: &Path) -> Result<()> {
    if path.metadata().in_file(path)?.len() > limits::FILE_BYTES {
        return Err(Error::in_file(path, format!("is larger than the limit of {} MB", limits::FILE_BYTES >> 20)));
    }
    Ok(())
}

fn bytes(path: &Path) -> Result<Vec<u8>> {
    check_size(path)?;
    std::fs::read(path).in_file(path)
}

/// UTF-8, or UTF-16 with a byte-order mark.
pub fn text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&bytes(path)?).0.into_owned())
}
