//! What a workspace, and a file's place in it, say about a table.

use std::path::Path;

use serde::Deserialize;

use super::{FileKind, extension, stem};
use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum TimeUnit {
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "min")]
    Minutes,
}

impl TimeUnit {
    pub fn to_seconds(self, time: f64) -> f64 {
        match self {
            Self::Seconds => time,
            Self::Milliseconds => time / 1000.0,
            Self::Minutes => time * 60.0,
        }
    }
}

/// What the times are counted from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Each song's start.
    Song,
    /// Some earlier moment, so that a song starts at its first stamp.
    Session,
}

/// What the file's place says about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    pub song: Option<String>,
    pub rater: Option<String>,
    pub output: Option<String>,
}

impl Labels {
    pub fn or(&self, other: &Self) -> Self {
        Self {
            song: self.song.clone().or(other.song.clone()),
            rater: self.rater.clone().or(other.rater.clone()),
            output: self.output.clone().or(other.output.clone()),
        }
    }
}

/// What the workspace says about tables that do not describe themselves.
#[derive(Debug, Clone, Default)]
pub struct Naming {
    /// The part of the workspace that says it.
    pub section: &'static str,
    /// The names of all columns, in order, in place of any header.
    pub columns: Option<Vec<String>>,
    /// The columns that play these roles.
    pub time: Option<String>,
    pub song: Option<String>,
    pub rater: Option<String>,
    /// Columns that hold values, whatever they are called.
    pub outputs: Vec<String>,
    /// Columns and sheets.
    pub unused: Vec<String>,
    /// Codes that mean a gap. Where the list is absent, not just empty, the usual codes are looked for.
    pub missing: Option<Vec<f64>>,
    pub time_unit: Option<TimeUnit>,
    pub clock: Option<Clock>,
    /// Rows per second of a table without times.
    pub rate: Option<f64>,
    /// Whether an array has a row for each feature.
    pub transposed: bool,
    /// Whether a song's name includes its folder.
    pub has_folders: bool,
}

impl Naming {
    pub fn doubt(&self, fault: Error, key: &'static str, value: impl Into<toml::Value>) -> Error {
        fault.doubt(self.section, key, value)
    }

    /// A song's name from a cell that may hold the path of its media file, written on any system.
    pub fn song_name(&self, cell: &str) -> String {
        let cell = cell.trim_matches('\'');
        let file = Path::new(cell);
        if matches!(FileKind::of(file), Some(FileKind::Audio | FileKind::Midi))
            || ["avi", "wmv", "mpg"].contains(&extension(file).as_str())
        {
            return self.file_name(cell);
        }
        // A column of numbers that has been through floating point says 12.0 for song 12.
        cell.strip_suffix(".0")
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .unwrap_or(cell)
            .to_owned()
    }

    /// The name of the song whose file is at `path`.
    pub fn file_name(&self, path: &str) -> String {
        let mut parts = path.rsplit(['/', '\\']);
        let name = stem(Path::new(parts.next().unwrap_or(path)));
        match parts.next().filter(|_| self.has_folders) {
            Some(folder) => format!("{folder}/{name}"),
            None => name,
        }
    }
}
