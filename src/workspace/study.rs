//! A workspace's songs in memory, and the data sets that are assembled from them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::iter::{ParallelBridge, ParallelIterator};
use serde::{Deserialize, Serialize};

use super::names::unmatched;
use super::{Cache, Inventory, ModelSpec, Music, Outliers, Recipe, SongFiles, Workspace, checks, groups, leaks, seal};
use crate::cancel::Cancel;
use crate::error::{Error, Result, fail};
use crate::features::{Fingerprint, catalogue, twins};
use crate::limits;
use crate::model::{Centre, Family, Structure};
use crate::ratings::{Ceiling, Consensus, Panel, Removed, ceilings, remove_outliers};
use crate::series::stats::Span;
use crate::series::{Dataset, Recording, position_of};

#[derive(Debug, Clone)]
pub enum State {
    /// Not measured yet.
    Waiting,
    /// It has only ratings.
    NoMusic,
    Failed(Error),
    Ready(Arc<Recording>),
}

#[derive(Debug, Clone)]
pub struct Song {
    pub files: Arc<SongFiles>,
    /// The first song of its group, if it has company.
    pub group: Option<String>,
    /// The chosen raters, after cleaning.
    pub panel: Arc<Panel>,
    pub removed: Removed,
    pub state: State,
    /// Each input's value for the whole song.
    pub wholes: Vec<Option<f64>>,
    pub warnings: Vec<String>,
    /// Of its audio, its MIDI and its table.
    prints: [Fingerprint; 3],
}

impl Song {
    pub fn name(&self) -> &str {
        &self.files.name
    }

    pub fn recording(&self) -> Option<&Arc<Recording>> {
        if let State::Ready(recording) = &self.state { Some(recording) } else { None }
    }
}

/// What the user has left out while exploring.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub songs_left_out: BTreeSet<String>,
    pub raters_left_out: BTreeSet<String>,
    /// The one listener who is modelled.
    pub only_rater: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Study {
    pub workspace: Workspace,
    pub recipe: Recipe,
    pub outputs: Vec<String>,
    /// Every input that the files could give.
    pub offered: Vec<String>,
    /// The columns of the songs' recordings.
    pub inputs: Vec<String>,
    /// The songs on show, in byte order of their names.
    pub songs: Vec<Song>,
    /// Nothing reads these but [`Self::open_seal`].
    sealed: Vec<Song>,
    /// Whether each rating is one value for a whole song.
    pub is_static: bool,
    pub selection: Selection,
    pub(super) file_notices: Vec<String>,
    /// Songs that were found to hold the same music, and that the workspace had not grouped.
    pub(super) twins: Vec<[String; 2]>,
    /// The columns that hold ratings.
    copies: Vec<(String, Error)>,
}

impl Study {
    /// Reads the tables. The songs then wait to be measured for all that is offered, or what [`Self::want`] narrows it to.
    pub fn open(workspace: Workspace) -> Result<Self> {
        let (mut recipe, mut inventory) = (Recipe::of(&workspace)?, Inventory::with_ratings(&workspace)?);
        let offered = inventory.offered(&recipe);
        let files = inventory.take_songs();
        let Inventory { columns, outputs, is_static, notices: file_notices, excluded, unmatched: mut errors, .. } =
            inventory;
        if files.is_empty() {
            return Err(file_notices.first().map_or(
                Error::in_file(&workspace.file.path, "names no songs; add patterns under [songs]"),
                Error::new,
            ));
        }
        let names: Vec<&str> = files.iter().map(|song| song.name.as_str()).collect();
        let known: Vec<&str> = names.iter().copied().chain(excluded.iter().map(String::as_str)).collect();
        errors.extend(unmatched(&workspace, &["songs", "exclude"], "song", &workspace.manifest.songs.exclude, &known));
        let groups = groups::declared(&workspace, &names, &excluded).unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        });
        Error::gather(errors)?;
        leaks::check_derived(&workspace, &recipe, &names, &outputs)?;
        let is_sealed = seal::chosen(&workspace, &files, &groups, &excluded)?;
        let copies = leaks::copied_columns(&workspace, &files, &columns, &outputs, is_static);
        recipe.own_columns = columns;
        let mut study = Self {
            inputs: offered.clone(),
            songs: Vec::new(),
            sealed: Vec::new(),
            selection: Selection::default(),
            workspace,
            recipe,
            outputs,
            offered,
            is_static,
            file_notices,
            copies,
            twins: Vec::new(),
        };
        for ((files, group), is_sealed) in files.into_iter().zip(groups).zip(is_sealed) {
            let state = files
                .fault
                .clone()
                .map_or(if files.has_music() { State::Waiting } else { State::NoMusic }, State::Failed);
            let (panel, removed) = study.clean(&files.panel);
            // A table beside a recording may hold what many songs share, so it identifies only a song without one.
            let mut prints = <[Fingerprint; 3]>::default();
            if files.audio.is_none() && files.midi.is_none() {
                prints[2] = Fingerprint::of_table(&files.table);
            }
            let (wholes, warnings) = Default::default();
            let song = Song { files: files.into(), group, panel, removed, state, wholes, warnings, prints };
            if is_sealed { study.sealed.push(song) } else { study.songs.push(song) }
        }
        study.regroup();
        // Tables are whole from the start, so they need not be compared again.
        study.songs.iter_mut().chain(&mut study.sealed).for_each(|song| song.prints = Default::default());
        Ok(study)
    }

    /// Joins the groups of songs that hold the same music, as far as they have been measured, and seals every song
    /// that shares a group with a sealed one.
    pub fn regroup(&mut self) {
        let (open, sealed) = (std::mem::take(&mut self.songs), std::mem::take(&mut self.sealed));
        let mut all: Vec<(Song, bool)> = open.into_iter().map(|song| (song, false)).collect();
        all.extend(sealed.into_iter().map(|song| (song, true)));
        all.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        let of_kind = |kind: usize| twins(&all.iter().map(|(song, _)| &song.prints[kind]).collect::<Vec<_>>());
        let mut pairs: Vec<(usize, usize)> = (0..3).flat_map(of_kind).collect();
        for &(a, b) in &pairs {
            let (a, b) = (&all[a].0, &all[b].0);
            if a.group.is_none() || a.group != b.group {
                self.twins.push([a, b].map(|song| song.name().to_owned()));
            }
        }
        let mut first_of_group = HashMap::new();
        for (place, (song, _)) in all.iter().enumerate() {
            pairs.extend(song.group.as_ref().map(|group| (*first_of_group.entry(group).or_insert(place), place)));
        }
        let firsts = groups::first_linked(all.len(), pairs);
        let (mut names, mut is_sealed) = (vec![None; all.len()], vec![false; all.len()]);
        for (place, &first) in firsts.iter().enumerate() {
            is_sealed[first] |= all[place].1;
            if place != first {
                names[first] = Some(all[first].0.name().to_owned());
            }
        }
        for ((mut song, _), first) in all.into_iter().zip(firsts) {
            song.group.clone_from(&names[first]);
            if let State::Ready(recording) = &mut song.state
                && recording.group != song.group
            {
                Arc::make_mut(recording).group.clone_from(&song.group);
            }
            if is_sealed[first] { self.sealed.push(song) } else { self.songs.push(song) }
        }
    }

    /// Refuses a column that holds the ratings, if it is among the inputs.
    pub(super) fn check_inputs(&self) -> Result<()> {
        let used = self.copies.iter().filter(|(column, _)| self.inputs.contains(column));
        Error::gather(used.map(|(_, error)| error.clone()))
    }

    pub fn rate(&self) -> f64 {
        self.recipe.rate
    }

    /// Ratings of whole songs are averaged, as in Friberg et al., unless the workspace says otherwise.
    pub fn consensus(&self) -> Consensus {
        self.workspace.manifest.ratings.consensus.unwrap_or(if self.is_static {
            Consensus::Mean
        } else {
            Consensus::Median
        })
    }

    /// The outputs that go across and up: valence and arousal if they are there, and otherwise the first two.
    pub fn plane_axes(&self) -> Option<[usize; 2]> {
        let named = position_of("valence", &self.outputs).zip(position_of("arousal", &self.outputs));
        named.map(Into::into).or((self.outputs.len() > 1).then_some([0, 1]))
    }

    fn clean(&self, panel: &Panel) -> (Arc<Panel>, Removed) {
        let Selection { raters_left_out, only_rater, .. } = &self.selection;
        let is_chosen =
            |name: &String| only_rater.as_ref().map_or(!raters_left_out.contains(name), |only| only == name);
        let mut panel = Panel { raters: panel.raters.iter().filter(|rater| is_chosen(&rater.name)).cloned().collect() };
        let ratings = &self.workspace.manifest.ratings;
        // A row that begins before the skip has ended holds some of the settling.
        let skipped = if self.is_static { 0 } else { (ratings.skip * self.rate() - 1e-9).ceil() as usize };
        for curve in panel.raters.iter_mut().flat_map(|rater| &mut rater.curves) {
            curve.values.iter_mut().take(skipped).for_each(|value| *value = f64::NAN);
        }
        let region = (ratings.region_seconds() * self.rate()).round() as usize;
        let removed = if ratings.outliers == Outliers::Korhonen {
            remove_outliers(&mut panel, region)
        } else {
            Removed::default()
        };
        (panel.into(), removed)
    }

    /// Narrows what will be measured to the inputs of these models.
    pub fn want(&mut self, models: &[(String, ModelSpec)]) -> Result<()> {
        let mut wanted = BTreeSet::new();
        for (name, spec) in models {
            wanted.extend(
                spec.input_names(&self.offered)
                    .map_err(|fault| self.explain(self.workspace.model_error(name, fault)))?,
            );
        }
        self.inputs = self.offered.iter().filter(|input| wanted.contains(*input)).cloned().collect();
        Ok(())
    }

    fn first_failure(&self) -> Option<Error> {
        self.songs
            .iter()
            .find_map(|song| if let State::Failed(error) = &song.state { Some(error.clone()) } else { None })
    }

    /// A missing input is more often due to a file that failed than to the model, so that comes first.
    fn explain(&self, error: Error) -> Error {
        let is_usable = |song: &Song| matches!(song.state, State::Waiting | State::Ready(_));
        if self.songs.iter().any(is_usable) {
            error
        } else {
            self.first_failure().or(self.file_notices.first().map(Error::new)).unwrap_or(error)
        }
    }

    pub fn why_unrated(&self) -> Error {
        let unmatched = || self.file_notices.last().map(Error::new);
        self.first_failure()
            .or_else(unmatched)
            .unwrap_or_else(|| Error::in_file(&self.workspace.file.path, "no song has ratings"))
    }

    pub fn structure(&self, name: &str, spec: &ModelSpec) -> Result<Structure> {
        if self.outputs.is_empty() {
            return Err(self.why_unrated());
        }
        spec.structure(&self.inputs, self.outputs.len())
            .map_err(|fault| self.explain(self.workspace.model_error(name, fault)))
    }

    /// The sealed songs come first, so that a copy of one is known for what it is as soon as it arrives.
    pub fn waiting(&self) -> Vec<Arc<SongFiles>> {
        self.sealed
            .iter()
            .chain(&self.songs)
            .filter(|song| matches!(song.state, State::Waiting))
            .map(|song| song.files.clone())
            .collect()
    }

    /// Measures all waiting songs on the current thread pool.
    pub fn load(&mut self, cache: &Cache, on_song: impl Fn() + Sync) {
        let (waiting, study) = (self.waiting(), std::sync::Mutex::new(&mut *self));
        let lock = || study.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let (recipe, inputs) = {
            let study = lock();
            (study.recipe.clone(), study.inputs.clone())
        };
        waiting.iter().par_bridge().for_each(|files| {
            let music = recipe.measure(files, &inputs, cache, &Cancel::default());
            lock().receive(&files.name, music);
            on_song();
        });
        self.finish_loading();
    }

    pub fn receive(&mut self, name: &str, music: Result<Music>) {
        let (rule, outputs, rate, is_static) = (self.consensus(), self.outputs.len(), self.rate(), self.is_static);
        let lists = [&mut self.songs, &mut self.sealed].into_iter();
        let Some(song) = lists
            .filter_map(|songs| {
                songs.binary_search_by(|song| song.name().cmp(name)).ok().map(|place| &mut songs[place])
            })
            .next()
        else {
            return;
        };
        song.state = match music.and_then(|music| checks::time_scale(&song.files, &music, rate).map(|()| music)) {
            Err(error) => State::Failed(error),
            Ok(mut music) => {
                song.wholes = self.inputs.iter().map(|input| music.whole(input)).collect();
                let columns =
                    self.inputs.iter().map(|input| music.tracks.swap_remove(input).unwrap_or_default().rows).collect();
                let unrated = Recording {
                    first_row: music.first_row,
                    group: song.group.clone(),
                    ..Recording::new(name, music.rows, columns, Vec::new())
                };
                (song.warnings, song.prints[0], song.prints[1]) = (music.warnings, music.audio_print, music.midi_print);
                let none = Panel::default();
                State::Ready(with_ratings(unrated, if is_static { &none } else { &song.panel }, rule, outputs).into())
            }
        };
    }

    /// Once all songs are in.
    pub fn finish_loading(&mut self) {
        self.regroup();
        self.songs.iter_mut().chain(&mut self.sealed).for_each(|song| song.prints = Default::default());
        self.drop_absent_inputs();
    }

    /// An input that no song has is no longer offered.
    fn drop_absent_inputs(&mut self) {
        let recordings = || self.songs.iter().filter_map(Song::recording);
        let kept: Vec<bool> =
            (0..self.inputs.len()).map(|input| recordings().any(|song| !song.inputs[input].is_empty())).collect();
        if kept.iter().all(|&kept| kept) {
            return;
        }
        fn keep<T>(values: &mut Vec<T>, kept: &[bool]) {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        }
        keep(&mut self.inputs, &kept);
        for song in self.songs.iter_mut().chain(&mut self.sealed) {
            keep(&mut song.wholes, &kept);
            if let State::Ready(recording) = &mut song.state {
                keep(&mut Arc::make_mut(recording).inputs, &kept);
            }
        }
    }

    pub fn select(&mut self, selection: Selection) {
        let same_raters = (&selection.raters_left_out, &selection.only_rater)
            == (&self.selection.raters_left_out, &self.selection.only_rater);
        self.selection = selection;
        if same_raters {
            return;
        }
        let (mut songs, mut sealed) = (std::mem::take(&mut self.songs), std::mem::take(&mut self.sealed));
        for song in songs.iter_mut().chain(&mut sealed) {
            (song.panel, song.removed) = self.clean(&song.files.panel);
            if let (State::Ready(recording), false) = (&mut song.state, self.is_static) {
                *recording =
                    with_ratings((**recording).clone(), &song.panel, self.consensus(), self.outputs.len()).into();
            }
        }
        (self.songs, self.sealed) = (songs, sealed);
    }

    pub fn song_index(&self, name: &str) -> Option<usize> {
        self.songs.binary_search_by(|song| song.name().cmp(name)).ok()
    }

    /// Everyone who rated a song on show, in order.
    pub fn raters(&self) -> Vec<String> {
        let names: BTreeSet<&String> =
            self.songs.iter().flat_map(|song| &song.files.panel.raters).map(|rater| &rater.name).collect();
        names.into_iter().cloned().collect()
    }

    /// The songs that are neither sealed nor left out.
    pub fn chosen(&self) -> impl Iterator<Item = &Song> + Clone {
        self.songs.iter().filter(|song| !self.selection.songs_left_out.contains(song.name()))
    }

    /// The raters of the chosen songs; where there is music, only of songs that a model can use.
    pub fn panels(&self) -> Vec<Arc<Panel>> {
        let is_modelled = |song: &Song| song.recording().is_some_and(|song| song.rows_used() > 0);
        let any_modelled = self.chosen().any(is_modelled);
        self.chosen()
            .filter(|song| !song.panel.raters.is_empty() && (is_modelled(song) || !any_modelled))
            .map(|song| song.panel.clone())
            .collect()
    }

    pub fn interpolated_share(&self) -> f64 {
        crate::ratings::interpolated_share(&self.panels())
    }

    /// By output.
    pub fn ceilings(&self) -> Vec<Ceiling> {
        ceilings(&self.panels(), self.outputs.len(), self.consensus())
    }

    /// The chosen songs that have both music and ratings.
    pub fn dataset(&self) -> Result<Dataset> {
        let path = self.workspace.file.path.display();
        if self.is_static {
            fail!(
                "{path}: each song has a single rating, so there is nothing dynamic to model; use `affectid regress`"
            );
        }
        if self.outputs.len() > limits::OUTPUTS {
            fail!(
                "{path}: {} outputs are beyond the limit of {}; list those that you want under `outputs`",
                self.outputs.len(),
                limits::OUTPUTS
            );
        }
        self.check_inputs()?;
        let songs = rated(self.chosen());
        if songs.is_empty() && self.open_seal().is_ok() {
            let cause = "every rated song is sealed, itself or through its group; seal fewer";
            return Err(self.workspace.file.error(&["songs", "sealed"], cause));
        }
        if songs.is_empty() {
            return Err(self.first_failure().unwrap_or_else(|| {
                Error::new(format!("{path}: no song has both music and ratings at the same times"))
            }));
        }
        let scale = self.workspace.manifest.ratings.scale.map(|[low, high]| Span { low, high });
        Ok(Dataset { rate: self.rate(), inputs: self.inputs.clone(), outputs: self.outputs.clone(), scale, songs })
    }

    /// Changes whenever the songs on show, their ratings or the settings that scores rest on do.
    pub fn digest(&self) -> String {
        let manifest = &self.workspace.manifest;
        let mut hasher = blake3::Hasher::new();
        let versions = (env!("CARGO_PKG_VERSION"), crate::features::VERSION);
        let ratings = (
            manifest.ratings.consensus,
            manifest.ratings.outliers,
            manifest.ratings.region,
            manifest.ratings.scale,
            manifest.ratings.skip,
        );
        hasher.update(format!("{:?}", (versions, self.rate(), &self.outputs, &self.inputs, ratings)).as_bytes());
        let mut numbers: Vec<f64> = Vec::new();
        for song in &self.songs {
            numbers.clear();
            numbers.extend(song.wholes.iter().flatten());
            numbers.extend(song.files.table.iter().flat_map(|(_, values)| values));
            for rater in &song.files.panel.raters {
                hasher.update(rater.name.as_bytes()).update(&[rater.heard_first.into()]);
                numbers.extend(rater.curves.iter().flat_map(|curve| &curve.values));
            }
            hasher.update(format!("{:?}", (song.name(), &song.group)).as_bytes());
            hasher.update(&numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    pub fn sealed_count(&self) -> usize {
        self.sealed.len()
    }

    /// The sealed songs, for a final score.
    pub fn open_seal(&self) -> Result<Vec<Arc<Recording>>> {
        Some(rated(self.sealed.iter())).filter(|songs| !songs.is_empty()).ok_or_else(|| {
            Error::in_file(&self.workspace.file.path, "no rated song is sealed; list some under `sealed` in [songs]")
        })
    }

    /// What a search starts from: all inputs but those that never vary, or name a key or a pitch class.
    pub fn search_base(&self, centre: Centre) -> Structure {
        let varies = |input: usize| {
            let mut values = self.chosen().filter_map(Song::recording).flat_map(|song| &song.inputs[input]);
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let is_telling = |(input, name): &(usize, &String)| {
            varies(*input) && catalogue::find(name).is_none_or(|feature| !feature.is_detail)
        };
        let inputs: Vec<&String> = self.inputs.iter().enumerate().filter(is_telling).map(|(_, name)| name).collect();
        Structure { centre, ..Structure::new(Family::Lags, &inputs, self.outputs.len()) }
    }
}

fn rated<'a>(songs: impl Iterator<Item = &'a Song>) -> Vec<Arc<Recording>> {
    songs.filter_map(Song::recording).filter(|song| song.rows_used() > 0).cloned().collect()
}

/// If the ratings are one row longer than the music, its last row is repeated, as in the thesis.
fn with_ratings(music: Recording, panel: &Panel, rule: Consensus, outputs: usize) -> Recording {
    let Recording { name, group, first_row, music_rows, mut inputs, .. } = music;
    let rows = music_rows + usize::from(panel.rows() == first_row + music_rows + 1);
    for column in inputs.iter_mut().filter(|column| !column.is_empty()) {
        column.resize(rows, column[music_rows - 1]);
    }
    let ratings = |output| {
        panel
            .consensus(output, rule)
            .into_iter()
            .skip(first_row)
            .chain(std::iter::repeat(f64::NAN))
            .take(rows)
            .collect()
    };
    Recording {
        group,
        first_row,
        music_rows,
        raters: panel.raters.len(),
        ranges_rated: (0..outputs).map(|output| panel.span(output)).collect(),
        ..Recording::new(name, rows, inputs, (0..outputs).map(ratings).collect())
    }
}
