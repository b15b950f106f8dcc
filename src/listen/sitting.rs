//! One listener's sitting: which songs remain, in which order, and where their ratings go.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result, fail};
use crate::inventory::{Inventory, SongFiles};
use crate::read::Labels;
use crate::read::audio::{AudioStream, Mix};
use crate::read::ratings::Stamps;
use crate::read::{TimeUnit, midi, song_table};
use crate::series::Name;
use crate::series::stats::extent;
use crate::store;
use crate::store::tables;
use crate::workspace::{Pattern, Workspace, set_ratings_pattern};

const DEFAULT_PATTERN: &str = "ratings/{song}/{rater}.csv";

#[derive(Debug)]
pub struct Sitting {
    pub(super) workspace: Workspace,
    pattern: Pattern,
    pub rater: String,
    /// The output that goes across, and the one that goes up if there is one.
    pub axes: Vec<String>,
    pub scale: [f64; 2],
    /// In this rater's order.
    pub remaining: Vec<Arc<SongFiles>>,
    pub done: usize,
}

/// A file that part of a rating goes to.
#[derive(Debug)]
pub(super) struct Destination {
    pub path: PathBuf,
    pub header: Vec<String>,
    /// The cells before the time, for what the path does not say.
    pub names: Vec<String>,
    pub axes: Vec<usize>,
}

impl Sitting {
    /// Without sound, songs that have only MIDI can be rated too.
    pub fn open(
        mut workspace: Workspace,
        rater: &str,
        axes: &[String],
        is_muted: bool,
    ) -> Result<Self> {
        if rater.is_empty()
            || rater != rater.trim()
            || rater.starts_with(['=', '+', '-', '@', '#'])
            || rater.contains(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c))
        {
            fail!(
                "`{rater}` cannot be part of a file's name; use letters, digits and hyphens for the rater"
            );
        }
        let ratings = &workspace.manifest.ratings;
        if ratings.columns.is_some()
            || ratings
                .time_unit
                .is_some_and(|unit| unit != TimeUnit::Seconds)
            || ratings
                .stamps
                .is_some_and(|stamps| stamps != Stamps::Moment)
        {
            return Err(workspace.file.error(&["ratings"], "new ratings would be misread under these `columns`, `time_unit` or `stamps`; collect them in a workspace of their own"));
        }
        if workspace.manifest.songs.ratings.is_none() {
            workspace = set_ratings_pattern(&workspace, DEFAULT_PATTERN)?;
        }
        let mut inventory = Inventory::with_ratings(&workspace)?;
        let axes = choose_axes(
            axes,
            &inventory.outputs,
            !workspace.manifest.outputs.is_empty(),
        )?;
        let mut songs = inventory.take_songs();
        let values = songs
            .iter()
            .flat_map(|song| &song.panel.raters)
            .flat_map(|rater| &rater.curves)
            .flat_map(|curve| curve.values.iter().copied());
        let scale = match (workspace.manifest.ratings.scale, extent(values)) {
            (Some(scale), _) => scale,
            (None, Some((low, high))) if low < -1.05 || high > 1.05 => {
                return Err(workspace.file.error(&["ratings"], format!("the ratings here run from {low:.2} to {high:.2}; state their `scale` under [ratings], so that new ones match")));
            }
            (None, _) => [-1.0, 1.0],
        };
        songs.retain(|song| song.audio.is_some() || (is_muted && song.midi.is_some()));
        if songs.is_empty() {
            return Err(workspace
                .file
                .error(&["songs"], "no song has audio to play"));
        }
        songs
            .iter()
            .try_for_each(|song| song.fault.clone().map_or(Ok(()), Err))?;
        let total = songs.len();
        songs.retain(|song| {
            !song
                .panel
                .raters
                .iter()
                .any(|known| known.name.to_lowercase() == rater.to_lowercase())
        });
        // Ordering by a hash shuffles differently for each rater, and alike in each of a rater's sittings.
        songs.sort_by_cached_key(|song| {
            *blake3::hash(format!("{rater}\n{}", song.name).as_bytes()).as_bytes()
        });
        let pattern = workspace
            .manifest
            .songs
            .ratings
            .clone()
            .ok_or_else(|| Error::new("the workspace has no `ratings` pattern"))?;
        let sitting = Self {
            done: total - songs.len(),
            remaining: songs.into_iter().map(Arc::new).collect(),
            rater: rater.to_owned(),
            workspace,
            pattern,
            axes,
            scale,
        };
        sitting
            .remaining
            .iter()
            .try_for_each(|song| sitting.destinations(&song.name).map(drop))?;
        Ok(sitting)
    }

    /// Refuses, before anything is recorded, what could not be saved and read back.
    pub(super) fn destinations(&self, song: &str) -> Result<Vec<Destination>> {
        let all: Vec<usize> = (0..self.axes.len()).collect();
        let destination = |axes: &[usize]| {
            let labels = Labels {
                song: Some(song.to_owned()),
                rater: Some(self.rater.clone()),
                output: Some(self.axes[axes[0]].clone()),
            };
            let refuse = |cause: String| {
                self.workspace.file.error(
                    &["songs", "ratings"],
                    format!("{cause}; a pattern such as \"{DEFAULT_PATTERN}\" always works"),
                )
            };
            let path = self
                .pattern
                .place(&self.workspace.root, &labels)
                .filter(|path| self.pattern.reads_back(&labels) && crate::read::is_delimited(path));
            let path = path.ok_or_else(|| {
                refuse(format!(
                    "ratings of `{song}` by `{}` cannot be filed under this pattern",
                    self.rater
                ))
            })?;
            let (keys, names): (Vec<&str>, Vec<String>) = [("song", song), ("rater", &self.rater)]
                .into_iter()
                .filter(|(key, _)| !self.pattern.has(key))
                .map(|(key, name)| (key, name.to_owned()))
                .unzip();
            let header: Vec<String> = keys
                .into_iter()
                .chain(["time"])
                .chain(axes.iter().map(|&axis| self.axes[axis].as_str()))
                .map(str::to_owned)
                .collect();
            if path.exists()
                && (names.is_empty()
                    || !std::fs::read_to_string(&path)
                        .is_ok_and(|text| text.lines().next() == Some(&header.join(","))))
            {
                return Err(refuse(format!(
                    "{} exists, and new ratings can be added to it only if its header is `{}`",
                    path.display(),
                    header.join(",")
                )));
            }
            Ok(Destination {
                path,
                header,
                names,
                axes: axes.to_vec(),
            })
        };
        all.chunks(if self.pattern.has("output") {
            1
        } else {
            all.len()
        })
        .map(destination)
        .collect()
    }

    /// Notes the next song in the listening order.
    pub(super) fn note_order(&self, song: &SongFiles) -> Result<()> {
        let path = self.workspace.order_file();
        let _lock = store::lock(&self.workspace.root);
        let heard = if path.exists() {
            song_table::listening_order(&path)?
        } else {
            Vec::new()
        };
        if !heard.contains(&(self.rater.clone(), song.name.clone())) {
            let position = heard
                .iter()
                .filter(|(rater, _)| *rater == self.rater)
                .count()
                + 1;
            let header = ["rater", "song", "position"].map(str::to_owned);
            tables::append_rows(
                &path,
                &header,
                &tables::csv([vec![
                    self.rater.clone(),
                    tables::text_cell(&song.name),
                    position.to_string(),
                ]]),
            )?;
        }
        Ok(())
    }

    /// Seconds, as the features will count them.
    pub fn length(song: &SongFiles) -> Result<f64> {
        let Some(path) = &song.audio else {
            return song
                .midi
                .as_deref()
                .map_or(Ok(0.0), |path| Ok(midi::read(path)?.seconds));
        };
        let (mut stream, mut samples) = (AudioStream::open(path, Mix::Mono)?, 0);
        while let Some(block) = stream.next_block()? {
            samples += block.len();
        }
        Ok(samples as f64 / crate::read::audio::SAMPLE_RATE as f64)
    }
}

fn choose_axes(asked: &[String], outputs: &[String], are_fixed: bool) -> Result<Vec<String>> {
    let usual = ["valence", "arousal"].map(str::to_owned);
    let spelt = |name: &String| Name::position(name, outputs).map(|output| outputs[output].clone());
    let axes: Vec<String> = match (asked, outputs) {
        ([], []) => usual.to_vec(),
        ([], _) => usual
            .iter()
            .map(spelt)
            .collect::<Option<_>>()
            .unwrap_or_else(|| outputs.to_vec()),
        _ if are_fixed => asked
            .iter()
            .map(|name| {
                spelt(name)
                    .ok_or_else(|| Error::new(crate::error::unknown("output", name, outputs)))
            })
            .collect::<Result<_>>()?,
        _ => asked
            .iter()
            .map(|name| spelt(name).unwrap_or(name.clone()))
            .collect(),
    };
    if axes.len() > 2 || (axes.len() == 2 && axes[0] == axes[1]) {
        fail!("a listener can follow one or two outputs at a time; choose them with `--axes`");
    }
    Ok(axes)
}
