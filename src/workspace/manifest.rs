//! `workspace.toml`: what it may say, and opening it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::{ModelSpec, Pattern};
use crate::error::{Error, Result, unknown};
use crate::features::Settings;
use crate::ratings::Consensus;
use crate::read::ratings::{Headers, Passes, Rows, Sheets, Stamps};
use crate::read::{Clock, FileKind, TimeUnit};
use crate::series::Name;
use crate::store::TomlFile;
use crate::{limits, store};

pub const MANIFEST: &str = "workspace.toml";
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    /// Shown in place of the folder's name.
    pub title: Option<String>,
    /// Rows per second.
    pub rate: f64,
    /// None means every rated column.
    pub outputs: Vec<String>,
    pub songs: Songs,
    pub ratings: Ratings,
    pub features: Settings,
    pub feature_tables: FeatureTables,
    /// Songs that must stay in one fold, by the group's name.
    pub groups: IndexMap<String, Vec<String>>,
    pub derived: IndexMap<String, Derived>,
    pub models: IndexMap<String, ModelSpec>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format: FORMAT,
            title: None,
            rate: 1.0,
            outputs: Vec::new(),
            songs: Songs::default(),
            ratings: Ratings::default(),
            features: Settings::default(),
            feature_tables: FeatureTables::default(),
            groups: IndexMap::new(),
            derived: IndexMap::new(),
            models: IndexMap::new(),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Songs {
    pub audio: Option<Pattern>,
    pub midi: Option<Pattern>,
    pub features: Option<Pattern>,
    pub beats: Option<Pattern>,
    pub ratings: Option<Pattern>,
    /// The ratings' time at the audio's first sample.
    pub audio_start: f64,
    pub sealed: Option<Sealed>,
    /// A table of songs and their groups.
    pub groups: Option<PathBuf>,
    /// A table of the raters and their attributes.
    pub raters: Option<PathBuf>,
    /// A table of music files and the ids by which the ratings know them.
    pub ids: Option<PathBuf>,
    pub exclude: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a list of songs, or a share such as 0.2"
)]
pub enum Sealed {
    Share(f64),
    Songs(Vec<String>),
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outliers {
    #[default]
    Keep,
    Korhonen,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ratings {
    pub consensus: Option<Consensus>,
    pub outliers: Outliers,
    /// Seconds for which a rater must stray before Rule 1 applies.
    pub region: Option<f64>,
    /// A table of raters and songs, in the order in which they were heard.
    pub order: Option<PathBuf>,
    pub exclude: Vec<String>,
    pub columns: Option<Vec<String>>,
    pub time_unit: Option<TimeUnit>,
    pub time: Option<String>,
    pub song: Option<String>,
    pub rater: Option<String>,
    pub unused: Vec<String>,
    pub missing: Option<Vec<f64>>,
    pub clock: Option<Clock>,
    pub rate: Option<f64>,
    pub stamps: Option<Stamps>,
    pub rows: Option<Rows>,
    pub headers: Option<Headers>,
    pub sheets: Option<Sheets>,
    pub passes: Option<Passes>,
    /// The ends of the rating scale.
    pub scale: Option<[f64; 2]>,
    /// Seconds at each song's start that are neither fitted nor scored.
    pub skip: f64,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureTables {
    pub columns: Option<Vec<String>>,
    pub time_unit: Option<TimeUnit>,
    pub time: Option<String>,
    pub song: Option<String>,
    pub missing: Option<Vec<f64>>,
    pub clock: Option<Clock>,
    pub rate: Option<f64>,
    pub transposed: bool,
    /// Columns that are not inputs.
    pub unused: Vec<String>,
}

/// An input that is the output of a saved model.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Derived {
    pub model: PathBuf,
    pub output: Option<String>,
}

impl Ratings {
    /// The default is the thesis's.
    pub fn region_seconds(&self) -> f64 {
        self.region.unwrap_or(20.0)
    }
}

#[derive(Debug, Clone)]
pub struct Workspace {
    pub file: TomlFile,
    pub root: PathBuf,
    pub manifest: Manifest,
    /// Whether this is a single table, opened as if a workspace named it as its ratings.
    pub is_table: bool,
}

impl Workspace {
    /// Takes a folder, its manifest, or a table of ratings.
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_file() && FileKind::of(path) == Some(FileKind::Table) {
            let songs = Songs {
                ratings: Some(Pattern::literal(
                    path.file_name().unwrap_or_default().as_ref(),
                )),
                ..Songs::default()
            };
            let manifest = Manifest {
                title: Some(crate::read::stem(path)),
                songs,
                ..Manifest::default()
            };
            let file = TomlFile {
                path: path.to_owned(),
                text: String::new(),
            };
            return Ok(Self {
                file,
                root: store::folder_of(path).to_owned(),
                manifest,
                is_table: true,
            });
        }
        if path.is_dir() && !path.join(MANIFEST).exists() {
            return Err(Error::in_file(
                path,
                format!("has no {MANIFEST}; `affectid init` can write one for the files in it"),
            ));
        }
        if path.is_file() && FileKind::of(path).is_some() {
            return Err(Error::in_file(
                path,
                "is a song, not a workspace; `affectid predict general` and `affectid features` take single songs",
            ));
        }
        Self::from_file(TomlFile::read(&if path.is_dir() {
            path.join(MANIFEST)
        } else {
            path.to_owned()
        })?)
    }

    /// For songs that were named one by one. It has no file, so nothing can be saved in it.
    pub fn of_loose_songs(title: String) -> Self {
        Self {
            file: TomlFile {
                path: PathBuf::from(&title),
                text: String::new(),
            },
            root: PathBuf::new(),
            manifest: Manifest {
                title: Some(title),
                ..Manifest::default()
            },
            is_table: false,
        }
    }

    pub fn from_file(file: TomlFile) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u32>,
        }
        if let Some(format) = file
            .parse::<Versioned>()?
            .format
            .filter(|&format| format > FORMAT)
        {
            return Err(file.error(
                &["format"],
                format!(
                    "format {format} was written by a newer affectid; this one reads up to {FORMAT}"
                ),
            ));
        }
        let workspace = Self {
            manifest: file.parse()?,
            root: store::folder_of(&file.path).to_owned(),
            file,
            is_table: false,
        };
        workspace.check()?;
        Ok(workspace)
    }

    fn check(&self) -> Result<()> {
        let Manifest {
            rate,
            outputs,
            songs,
            ratings,
            features,
            models,
            ..
        } = &self.manifest;
        limits::check_rate(*rate).map_err(|cause| self.file.error(&["rate"], cause))?;
        let repeats =
            (1..outputs.len()).any(|i| Name::position(&outputs[i], &outputs[..i]).is_some());
        let require = |holds: bool, keys: &[&str], cause: &str| {
            if holds {
                Ok(())
            } else {
                Err(self.file.error(keys, cause))
            }
        };
        let is_time = |seconds: f64| (0.0..=limits::SONG_SECONDS).contains(&seconds);
        require(!repeats, &["outputs"], "`outputs` names one output twice")?;
        require(
            is_time(songs.audio_start.abs()),
            &["songs", "audio_start"],
            "`audio_start` must be within 12 hours of 0",
        )?;
        if let Some(Sealed::Share(share)) = &songs.sealed {
            require(
                (0.0..1.0).contains(share),
                &["songs", "sealed"],
                "a sealed share must be from 0 to below 1",
            )?;
        }
        for (key, seconds) in [("region", ratings.region_seconds()), ("skip", ratings.skip)] {
            require(
                is_time(seconds),
                &["ratings", key],
                &format!("`{key}` must be from 0 s to 12 hours"),
            )?;
        }
        for (section, rate) in [
            ("ratings", ratings.rate),
            ("feature_tables", self.manifest.feature_tables.rate),
        ] {
            require(
                rate.is_none_or(|rate| rate > 0.0 && rate.is_finite()),
                &[section, "rate"],
                "`rate` must be above 0",
            )?;
        }
        let is_scale = ratings
            .scale
            .is_none_or(|[low, high]| low < high && high - low < limits::MAGNITUDE);
        require(
            is_scale,
            &["ratings", "scale"],
            "`scale` must be the lowest rating, then the highest",
        )?;
        for (key, pattern) in [
            ("audio", &songs.audio),
            ("midi", &songs.midi),
            ("features", &songs.features),
            ("beats", &songs.beats),
        ] {
            let is_by_song = pattern
                .iter()
                .all(|pattern| !pattern.has("rater") && !pattern.has("output"));
            require(
                is_by_song,
                &["songs", key],
                "only `ratings` may use {rater} or {output}",
            )?;
        }
        if let Err(Error::Key { key, cause }) = features.check() {
            return Err(self.file.error(&["features", &key], cause));
        }
        models.iter().try_for_each(|(name, spec)| {
            spec.check_keys()
                .map_err(|fault| self.model_error(name, fault))
        })
    }

    pub fn title(&self) -> String {
        let folder = || {
            Some(
                self.root
                    .canonicalize()
                    .ok()?
                    .file_name()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        self.manifest
            .title
            .clone()
            .or_else(folder)
            .unwrap_or_else(|| "workspace".to_owned())
    }

    /// Where `affectid rate` records the order of listening, and Rule 3 reads it.
    pub fn order_file(&self) -> PathBuf {
        self.root.join(
            self.manifest
                .ratings
                .order
                .as_deref()
                .unwrap_or(Path::new("listening-order.csv")),
        )
    }

    /// Where a song is recorded that was sealed although the share did not draw it.
    pub fn seal_file(&self) -> PathBuf {
        self.file.path.with_extension("sealed")
    }

    /// Places an error in one of the models, at its key if it has one.
    pub fn model_error(&self, name: &str, error: Error) -> Error {
        let key = if let Error::Key { key, .. } = &error {
            key
        } else {
            "family"
        };
        self.file
            .error(&["models", name, key], format!("model `{name}`: {error}"))
    }

    /// An error for each of the `entries` under `keys` that names none of the `known`. A misspelt name would otherwise
    /// leave in what should be out, or apart what should be together.
    pub fn unmatched(
        &self,
        keys: &[&str],
        kind: &str,
        entries: &[String],
        known: &[impl AsRef<str>],
    ) -> Vec<Error> {
        let is_known = |entry: &String| {
            known
                .iter()
                .any(|name| Name::new(name.as_ref()).matches(entry))
        };
        let error = |entry: &String| self.file.error(keys, unknown(kind, entry, known));
        entries
            .iter()
            .filter(|entry| !is_known(entry))
            .map(error)
            .collect()
    }
}
