//! `workspace.toml`: what it may say, and opening it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::{ModelSpec, Pattern, TomlFile, presets, store};
use crate::error::{Error, Result, unknown};
use crate::features::Settings;
use crate::limits;
use crate::ratings::Consensus;
use crate::read::ratings::Stamps;
use crate::read::{FileKind, Naming, TimeUnit};

pub const MANIFEST: &str = "workspace.toml";
pub(super) const FORMAT: u32 = 1;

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
    pub exclude: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a list of songs, or a share such as 0.2")]
pub enum Sealed {
    Share(f64),
    Songs(Vec<String>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
    pub stamps: Option<Stamps>,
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
    pub fn naming(&self) -> Naming {
        Naming { columns: self.columns.clone(), time_unit: self.time_unit }
    }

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
                ratings: Some(Pattern::literal(path.file_name().unwrap_or_default().as_ref())),
                ..Songs::default()
            };
            let manifest = Manifest { title: Some(crate::read::stem(path)), songs, ..Manifest::default() };
            let file = TomlFile { path: path.to_owned(), text: String::new() };
            return Ok(Self { file, root: store::folder_of(path).to_owned(), manifest, is_table: true });
        }
        if path.is_dir() && !path.join(MANIFEST).exists() {
            return Err(Error::in_file(
                path,
                format!("has no {MANIFEST}; `affectid init` can write one for the files in it"),
            ));
        }
        if path.is_file() && FileKind::of(path).is_some() {
            return Err(Error::in_file(path, "is a song, not a workspace; `affectid features` measures single songs"));
        }
        Self::from_file(TomlFile::read(&if path.is_dir() { path.join(MANIFEST) } else { path.to_owned() })?)
    }

    pub fn from_file(file: TomlFile) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u32>,
        }
        if let Some(format) = file.parse::<Versioned>()?.format.filter(|&format| format > FORMAT) {
            return Err(file.error(
                &["format"],
                format!("format {format} was written by a newer affectid; this one reads up to {FORMAT}"),
            ));
        }
        let workspace =
            Self { manifest: file.parse()?, root: store::folder_of(&file.path).to_owned(), file, is_table: false };
        workspace.check()?;
        Ok(workspace)
    }

    fn check(&self) -> Result<()> {
        let Manifest { rate, outputs, songs, ratings, features, models, .. } = &self.manifest;
        limits::check_rate(*rate).map_err(|cause| self.file.error(&["rate"], cause))?;
        let repeats = (1..outputs.len()).any(|i| crate::series::position_of(&outputs[i], &outputs[..i]).is_some());
        let lacks_song = |pattern: &Option<Pattern>| {
            pattern.as_ref().is_some_and(|pattern| pattern.has("rater") || pattern.has("output"))
        };
        let faults: [(&[&str], bool, &str); 10] = [
            (&["outputs"], repeats, "`outputs` names one output twice"),
            (
                &["songs", "audio_start"],
                !(0.0..=limits::SONG_SECONDS).contains(&songs.audio_start.abs()),
                "`audio_start` must be within 12 hours of 0",
            ),
            (
                &["songs", "sealed"],
                matches!(songs.sealed, Some(Sealed::Share(share)) if !(0.0..1.0).contains(&share)),
                "a sealed share must be from 0 to below 1",
            ),
            (
                &["ratings", "region"],
                !(0.0..=limits::SONG_SECONDS).contains(&ratings.region_seconds()),
                "`region` must be from 0 s to 12 hours",
            ),
            (
                &["ratings", "skip"],
                !(0.0..=limits::SONG_SECONDS).contains(&ratings.skip),
                "`skip` must be from 0 s to 12 hours",
            ),
            (
                &["ratings", "scale"],
                ratings.scale.is_some_and(|[low, high]| !(low < high && (high - low) < limits::MAGNITUDE)),
                "`scale` must be the lowest rating, then the highest",
            ),
            (&["songs", "audio"], lacks_song(&songs.audio), "only `ratings` may use {rater} or {output}"),
            (&["songs", "midi"], lacks_song(&songs.midi), "only `ratings` may use {rater} or {output}"),
            (&["songs", "features"], lacks_song(&songs.features), "only `ratings` may use {rater} or {output}"),
            (&["songs", "beats"], lacks_song(&songs.beats), "only `ratings` may use {rater} or {output}"),
        ];
        if let Some((keys, _, cause)) = faults.into_iter().find(|fault| fault.1) {
            return Err(self.file.error(keys, cause));
        }
        if let Some((key, cause)) = features.fault() {
            return Err(self.file.error(&["features", key], cause));
        }
        models.iter().try_for_each(|(name, spec)| spec.check_keys().map_err(|fault| self.model_error(name, fault)))
    }

    pub fn title(&self) -> String {
        let folder = || Some(self.root.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned());
        self.manifest.title.clone().or_else(folder).unwrap_or_else(|| "workspace".to_owned())
    }

    /// Where `affectid rate` records the order of listening, and Rule 3 reads it.
    pub fn order_file(&self) -> PathBuf {
        self.root.join(self.manifest.ratings.order.as_deref().unwrap_or(Path::new("listening-order.csv")))
    }

    /// The named model or preset; without a name the first model, or the one that the workbench supplies.
    pub fn model(&self, name: Option<&str>, outputs: &[String]) -> Result<(String, ModelSpec)> {
        let models = &self.manifest.models;
        let Some(name) = name else {
            return Ok(models.first().map_or_else(
                || ("default".to_owned(), ModelSpec::supplied()),
                |(name, spec)| (name.clone(), spec.clone()),
            ));
        };
        if let Some(spec) = models.get(name) {
            return Ok((name.to_owned(), spec.clone()));
        }
        match presets::names().into_iter().find(|preset| preset.eq_ignore_ascii_case(name)) {
            Some(preset) => Ok((preset.clone(), presets::spec(&preset, outputs)?)),
            None if name == "default" => Ok((name.to_owned(), ModelSpec::supplied())),
            None => Err(Error::in_file(
                &self.file.path,
                unknown("model", name, models.keys().cloned().chain(presets::names())),
            )),
        }
    }

    /// `name`, with a number added if a model has it already.
    pub fn unused_name(&self, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        names.find(|name| !self.manifest.models.contains_key(name)).unwrap_or_default()
    }

    pub(super) fn model_error(&self, name: &str, (key, cause): super::model_spec::Fault) -> Error {
        self.file.error(&["models", name, key], format!("model `{name}`: {cause}"))
    }
}
