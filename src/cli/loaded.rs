//! A study that has been measured for the models that a command is about.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::arguments::ModelChoice;
use super::console::{Console, progress};
use super::songs::loose_files;
use crate::analysis::{Modelling, NamedModel, Summary, Tried};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result};
use crate::explore::{Entry, add_to_board};
use crate::model::Input;
use crate::read::FileKind;
use crate::series::{Dataset, Name};
use crate::store::folders;
use crate::study::{Song, Study, files_in};
use crate::validate::{Evaluation, Progress};
use crate::workspace::{MANIFEST, ModelSpec, Workspace, plain_inputs};

pub struct Loaded {
    pub study: Study,
    pub modelling: Modelling,
    pub models: Vec<NamedModel>,
    pub time: Duration,
}

/// A study whose tables have been read.
pub struct Opened {
    pub study: Study,
    started: Instant,
}

impl Opened {
    pub fn new(path: &Path, rater: Option<&String>, console: &Console) -> Result<Self> {
        let started = Instant::now();
        Ok(Self {
            study: console.open(Workspace::open(path)?, rater)?,
            started,
        })
    }

    /// Also takes music that nobody has rated, in a workspace or not. The general model then gives its curves.
    pub fn or_unrated(path: &Path, rater: Option<&String>, console: &Console) -> Result<Self> {
        let mut opened = if is_loose_music(path) {
            let mut study = Study::of_loose_songs(
                path.display().to_string(),
                &loose_files(&[path.to_owned()])?,
            )?;
            study.level = console.level;
            Self {
                study,
                started: Instant::now(),
            }
        } else {
            Self::new(path, rater, console)?
        };
        opened.study.predict_if_unrated();
        if opened.study.is_unrated {
            opened.study.inputs.clear();
            console.load(&mut opened.study)?;
            Error::gather(opened.study.songs.iter().filter_map(Song::failure).cloned())?;
        }
        Ok(opened)
    }

    pub fn model(&self, name: Option<&str>) -> Result<(String, ModelSpec)> {
        self.study.model(name)
    }

    /// A mistake in its name should not have to wait for the songs to be measured.
    pub fn check_attribute(&self, name: Option<&str>) -> Result<()> {
        if let Some(name) = name {
            self.study.attributes.find(name)?;
        }
        Ok(())
    }

    /// A model of these `inputs`, or else of the plain ones.
    pub fn of_inputs(&self, inputs: &[String]) -> (String, ModelSpec) {
        let names = match (inputs, plain_inputs(&self.study.offered)) {
            ([], plain) if plain.is_empty() => vec!["all".to_owned()],
            ([], plain) => plain,
            _ => inputs.to_vec(),
        };
        ("--inputs".to_owned(), ModelSpec::of_inputs(&names))
    }

    pub fn load_inputs(self, inputs: &[String], console: &Console) -> Result<Loaded> {
        let model = self.of_inputs(inputs);
        self.load(&[model], Vec::new(), console)
    }

    /// Measures the inputs of the `models`, and those of the `others` that can be.
    pub fn load(
        self,
        models: &[(String, ModelSpec)],
        mut others: Vec<(String, ModelSpec)>,
        console: &Console,
    ) -> Result<Loaded> {
        let mut study = self.study;
        others.retain(|(_, spec)| spec.input_names(&study.offered).is_ok());
        study.want(&[models, &others].concat())?;
        let named = |study: &Study| {
            models
                .iter()
                .map(|(name, spec)| NamedModel::of(study, name, spec))
                .collect::<Result<Vec<_>>>()
        };
        // A mistake in a model should not have to wait for the songs to be measured.
        named(&study)?;
        console.load(&mut study)?;
        let modelling = Modelling::of(&study, &console.cache)?;
        Ok(Loaded {
            models: named(&study)?,
            study,
            modelling,
            time: self.started.elapsed(),
        })
    }
}

impl Loaded {
    pub fn one(choice: &ModelChoice, console: &Console) -> Result<Self> {
        let opened = Opened::new(&choice.workspace, choice.rater.as_ref(), console)?;
        let model = opened.model(choice.model.as_deref())?;
        opened.load(&[model], Vec::new(), console)
    }

    /// All songs or only the one that is named, and the inputs of the first model.
    pub fn songs_and_inputs(&self, song: Option<&str>) -> Result<(Dataset, Vec<Input>)> {
        let data = &self.modelling.folded.data;
        let mut songs = data.songs.clone();
        if let Some(name) = song {
            let names = Vec::from_iter(songs.iter().map(|song| &song.name));
            songs = vec![songs[Name::find("song", name, &names)?].clone()];
        }
        Ok((
            data.with_songs(songs),
            self.models[0].structure.trimmed().inputs,
        ))
    }

    /// Runs `work`, with a bar for any search that it begins.
    pub fn with_progress<T>(&self, work: impl FnOnce(&(dyn Fn(Progress) + Sync)) -> T) -> T {
        let bar = LazyLock::new(|| {
            progress(
                "choosing",
                self.modelling.folded.validation().folds.count() + 1,
            )
        });
        work(&|progress| {
            bar.set_position(progress.searches_done as u64);
            bar.set_message(format!("{} structures tried", progress.tried));
        })
    }

    pub fn evaluate(&self, model: &NamedModel) -> Result<Evaluation> {
        let evaluation =
            self.with_progress(|report| self.modelling.evaluate(model, &Cancel::default(), report));
        evaluation.map_err(|cause| {
            self.study.workspace.file.error(
                &["models", &model.name],
                format!("model `{}`: {cause}", model.name),
            )
        })
    }

    /// Puts the `models` on the workbench's board, so that what scripts try is counted too.
    pub fn count_tried(&self, models: &[NamedModel]) -> Tried {
        let entries = models
            .iter()
            .map(|model| Entry::of(model, self.study.selection.clone()));
        let board = add_to_board(
            folders::state().ok().as_deref(),
            &self.study.workspace.file.path,
            entries,
        );
        board.tried(&self.study)
    }

    pub fn summary<'a>(
        &'a self,
        model: &'a NamedModel,
        evaluation: &'a Evaluation,
    ) -> Result<Summary<'a>> {
        Summary::new(
            &self.study,
            model,
            evaluation,
            self.count_tried(std::slice::from_ref(model)),
            &Cancel::default(),
        )
    }
}

/// A song, or a folder of songs with no table that might hold their ratings.
fn is_loose_music(path: &Path) -> bool {
    let is_song = |path: &Path| FileKind::of(path).is_some_and(|kind| kind != FileKind::Table);
    match path.is_dir() {
        true => {
            !path.join(MANIFEST).exists()
                && files_in(path)
                    .is_ok_and(|files| files.iter().all(|file| is_song(Path::new(file))))
        }
        false => is_song(path),
    }
}

/// Before any work, refuses files that hold the study, or that two results would share.
pub fn check_destinations<'a>(
    workspace: &Path,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut targets = Vec::new();
    for path in paths {
        if !is_loose_music(workspace) {
            Workspace::open(workspace)?.check_destination(path)?;
        } else if FileKind::of(path).is_some_and(|kind| kind != FileKind::Table) {
            return Err(Error::in_file(
                path,
                "is the name of a song; choose another",
            ));
        }
        let target = std::path::absolute(path).in_file(path)?;
        if targets.contains(&target) {
            return Err(Error::in_file(
                path,
                "is named for two results; give each its own file",
            ));
        }
        targets.push(target);
    }
    Ok(())
}
