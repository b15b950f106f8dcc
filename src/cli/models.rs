//! The commands that fit dynamic models.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::arguments::{self, ModelChoice};
use super::console::{Console, progress, tell, warn};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result, fail, unknown};
use crate::features::catalogue;
use crate::model::{self, Bench, Structure};
use crate::report::compare::Entry;
use crate::report::fit::Fit;
use crate::report::{self, Plot, Scene};
use crate::validate::{self, ScanGrid, StepOptions, evaluate};
use crate::workspace::{ModelSpec, SavedModel, Selection, Study, Workspace, add_model, presets, save_model, store};

/// A study that has been measured for some models.
struct Loaded {
    study: Study,
    bench: Arc<Bench>,
    models: Vec<(String, Structure)>,
    time: Duration,
}

impl Loaded {
    /// `choose` gives the models, and then any others whose inputs should be measured if they can be.
    fn new(
        path: &Path,
        rater: Option<&String>,
        console: &Console,
        choose: impl FnOnce(&Study) -> Result<[Vec<(String, ModelSpec)>; 2]>,
    ) -> Result<Self> {
        let started = Instant::now();
        let mut study = Study::open(Workspace::open(path)?)?;
        if let Some(rater) = rater {
            let known = study.raters();
            if !known.contains(rater) {
                return Err(Error::in_file(path, unknown("rater", rater, known)));
            }
            study.select(Selection { only_rater: Some(rater.clone()), ..Selection::default() });
        }
        Self::of(study, started, console, choose)
    }

    fn of(
        mut study: Study,
        started: Instant,
        console: &Console,
        choose: impl FnOnce(&Study) -> Result<[Vec<(String, ModelSpec)>; 2]>,
    ) -> Result<Self> {
        let [specs, mut wanted] = choose(&study)?;
        wanted.retain(|(_, spec)| spec.input_names(&study.offered).is_ok());
        study.want(&[specs.clone(), wanted].concat())?;
        // A mistake in a model should not have to wait for the songs to be measured.
        specs.iter().try_for_each(|(name, spec)| study.structure(name, spec).map(drop))?;
        console.load(&mut study);
        let bench = Arc::new(Bench::new(study.dataset()?.into()));
        let models =
            specs.iter().map(|(name, spec)| Ok((name.clone(), study.structure(name, spec)?))).collect::<Result<_>>()?;
        Ok(Self { study, bench, models, time: started.elapsed() })
    }

    fn one(choice: &ModelChoice, console: &Console) -> Result<Self> {
        Self::new(&choice.workspace, choice.rater.as_ref(), console, |study| {
            Ok([vec![chosen(study, choice.model.as_deref())?], Vec::new()])
        })
    }

    fn evaluate(&self) -> Result<validate::Evaluation> {
        let (name, structure) = &self.models[0];
        evaluate(&self.bench, structure, &Cancel::default())
            .map_err(|cause| self.study.workspace.file.error(&["models", name], format!("model `{name}`: {cause}")))
    }
}

fn chosen(study: &Study, name: Option<&str>) -> Result<(String, ModelSpec)> {
    study.workspace.model(name, &study.outputs)
}

/// Before any work, refuses files that hold the study, or that two results would share.
pub fn check_destinations<'a>(workspace: &Path, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let mut targets = Vec::new();
    for path in paths {
        Workspace::open(workspace)?.check_destination(path)?;
        let target = std::path::absolute(path).in_file(path)?;
        if targets.contains(&target) {
            return Err(Error::in_file(path, "is named for two results; give each its own file"));
        }
        targets.push(target);
    }
    Ok(())
}

pub fn fit(arguments: &arguments::Fit, console: &Console) -> Result<()> {
    check_destinations(&arguments.model.workspace, arguments.save.iter().chain(&arguments.export))?;
    let loaded = Loaded::one(&arguments.model, console)?;
    let (evaluation, study) = (loaded.evaluate()?, &loaded.study);
    let model = &evaluation.model;
    let sealed = arguments
        .open_seal
        .then(|| validate::validate_on(model, &study.open_seal()?))
        .transpose()?
        .map(|[blind, _]| blind);
    let mut report = Fit {
        name: &loaded.models[0].0,
        study,
        evaluation: &evaluation,
        ceilings: &study.ceilings(),
        load_time: loaded.time,
        sealed,
    }
    .report()?;
    if arguments.equations {
        report.document.heading("Equations");
        report.document.code(report::equations::lines(model, &study.outputs));
    }
    if console.json {
        report.json["warnings"].as_array().into_iter().flatten().filter_map(|warning| warning.as_str()).for_each(warn);
    }
    console.report(&report)?;
    arguments
        .save
        .iter()
        .try_for_each(|path| SavedModel::dynamic(model, &loaded.bench.data, &study.recipe).write(path))?;
    arguments.export.iter().try_for_each(|path| store::write(path, report::matrices::mat_file(model, &study.outputs)))
}

pub fn steps(arguments: &arguments::Steps, console: &Console) -> Result<()> {
    let ModelChoice { workspace, model, rater } = &arguments.model;
    let loaded = Loaded::new(workspace, rater.as_ref(), console, |study| {
        let given = (!arguments.inputs.is_empty())
            .then(|| Ok(("--inputs".to_owned(), ModelSpec::of_inputs(&arguments.inputs))));
        Ok([vec![given.unwrap_or_else(|| chosen(study, model.as_deref()))?], Vec::new()])
    })?;
    let lags = arguments.lags.map(usize::from);
    let steps = if model.is_some() {
        let evaluation = loaded.evaluate()?;
        evaluation.training.as_ref().err().into_iter().for_each(|reason| warn(&reason.to_string()));
        report::steps::of_model(&evaluation.model, &loaded.study.outputs, lags.unwrap_or(60))
    } else {
        validate::estimate_steps(
            &loaded.bench,
            &loaded.models[0].1,
            StepOptions { seed: arguments.seed, lags },
            &Cancel::default(),
        )
        .in_file(workspace)?
    };
    console.report(&report::steps::report(&steps, loaded.study.rate()))
}

pub fn compare(arguments: &arguments::Compare, console: &Console) -> Result<()> {
    let loaded = Loaded::new(&arguments.workspace, None, console, |study| {
        let mut names = if arguments.models.is_empty() {
            study.workspace.manifest.models.keys().cloned().collect()
        } else {
            arguments.models.clone()
        };
        names.extend(presets::names().into_iter().filter(|_| arguments.presets));
        let models = if names.is_empty() {
            Ok(vec![chosen(study, None)?])
        } else {
            names.iter().map(|name| chosen(study, Some(name))).collect()
        };
        Ok([models?, Vec::new()])
    })?;
    let data = &loaded.bench.data;
    let song = arguments.validate_on.as_ref().map(|name| {
        let song = data.songs.iter().find(|song| song.name.eq_ignore_ascii_case(name));
        song.ok_or_else(|| {
            Error::in_file(&arguments.workspace, unknown("song", name, data.songs.iter().map(|song| &song.name)))
        })
    });
    let song = song.transpose()?;
    let bench = song.map_or(loaded.bench.clone(), |song| {
        let others = data
            .songs
            .iter()
            .filter(|other| other.name != song.name && (song.group.is_none() || other.group != song.group));
        Arc::new(Bench::new(data.with_songs(others.cloned().collect()).into()))
    });
    let (names, structures): (Vec<String>, Vec<Structure>) = loaded.models.iter().cloned().unzip();
    let bar = progress("fitting", structures.len());
    let results = validate::compare(&bench, &structures, song, &Cancel::default(), || bar.inc(1));
    drop(bar);
    let entries = Entry::all(names, structures, results);
    console.report(&report::compare::comparison(&entries, &data.outputs, song.map(|song| song.name.as_str())))
}

pub fn scan(arguments: &arguments::Scan, console: &Console) -> Result<()> {
    let loaded = Loaded::one(&arguments.model, console)?;
    let ScanGrid { na, nb, nk } = ScanGrid::default();
    let grid = ScanGrid {
        na: arguments.na.clone().unwrap_or(na),
        nb: arguments.nb.clone().unwrap_or(nb),
        nk: arguments.nk.clone().unwrap_or(nk),
    };
    let bar = progress("fitting", grid.points());
    let points = validate::scan(&loaded.bench, &loaded.models[0].1, &grid, &Cancel::default(), || bar.inc(1))?;
    drop(bar);
    console.report(&report::compare::scan(&points, &loaded.study.outputs))?;
    if let Some(name) = &arguments.save_as {
        let Some(best) = report::compare::best_point(&points) else {
            fail!("no point of the scan has a held-out score, so none was saved")
        };
        let save = if arguments.replace { save_model } else { add_model };
        let saved = save(
            &loaded.study.workspace,
            name,
            &ModelSpec::of(&points[best].structure).abbreviated(&loaded.study.offered),
        )?;
        tell(&format!("saved as `{}`", saved.name));
    }
    Ok(())
}

pub fn search(arguments: &arguments::Search, console: &Console) -> Result<()> {
    let loaded = Loaded::new(&arguments.workspace, None, console, |_| {
        let inputs = if arguments.inputs.is_empty() { &["all".to_owned()][..] } else { &arguments.inputs };
        Ok([vec![("--inputs".to_owned(), ModelSpec::of_inputs(inputs))], Vec::new()])
    })?;
    let Loaded { study, bench, .. } = &loaded;
    let base = study.search_base(arguments.centre);
    let (bar, started) = (progress("searching", bench.folds.count() + 1), Instant::now());
    let show = |progress: validate::Progress| {
        bar.set_position(progress.searches.0 as u64);
        bar.set_message(format!("{} structures tried", progress.tried));
    };
    let found =
        validate::search(bench, &base, catalogue::kind_of, &Cancel::default(), &show).in_file(&arguments.workspace)?;
    bar.finish_and_clear();
    let name = arguments.save_as.clone().unwrap_or_else(|| study.workspace.unused_name("found"));
    let save = if arguments.replace { save_model } else { add_model };
    let saved =
        (!arguments.no_save).then(|| save(&study.workspace, &name, &ModelSpec::of(&found.structure))).transpose();
    // The result is printed even if it could not be saved, and then with its structure.
    let saved_as = saved.as_ref().ok().and_then(|saved| Some(saved.as_ref()?.name.as_str()));
    console.report(&report::search::report(&found, bench, &study.ceilings(), saved_as, started.elapsed()))?;
    match saved {
        Err(error) if arguments.save_as.is_none() => warn(&error.to_string()),
        saved => drop(saved?),
    }
    Ok(())
}

pub fn report(choice: &ModelChoice, output: &PathBuf, console: &Console) -> Result<()> {
    check_destinations(&choice.workspace, [output])?;
    let loaded = Loaded::new(&choice.workspace, choice.rater.as_ref(), console, |study| {
        let own = study.workspace.manifest.models.clone().into_iter();
        Ok([
            vec![chosen(study, choice.model.as_deref())?],
            own.chain([("thesis".to_owned(), ModelSpec::of_inputs(&["thesis".to_owned()]))]).collect(),
        ])
    })?;
    let study = &loaded.study;
    let fit = Fit {
        name: &loaded.models[0].0,
        study,
        evaluation: &loaded.evaluate()?,
        ceilings: &study.ceilings(),
        load_time: loaded.time,
        sealed: None,
    };
    store::write(output, report::page::html(&fit, &Cancel::default())?)
}

pub fn plot(arguments: &arguments::PlotArguments, console: &Console) -> Result<()> {
    check_destinations(&arguments.workspace, &arguments.output)?;
    let (plot, cancel) = (arguments.plot, Cancel::default());
    let (started, opened) = (Instant::now(), Study::open(Workspace::open(&arguments.workspace)?)?);
    let modelled;
    let (study, loaded) = if plot == Plot::Raters || opened.offered.is_empty() {
        (&opened, None)
    } else {
        let drawn = arguments
            .input
            .iter()
            .map(|input| ("--input".to_owned(), ModelSpec::of_inputs(std::slice::from_ref(input))));
        modelled = Loaded::of(opened, started, console, |study| {
            Ok([[chosen(study, arguments.model.as_deref())?].into_iter().chain(drawn).collect(), Vec::new()])
        })?;
        (&modelled.study, Some(&modelled))
    };
    let evaluation = loaded.map(Loaded::evaluate).transpose()?;
    let (mut steps, mut singular_values, mut scan) = (Vec::new(), Vec::new(), Vec::new());
    if let Some(Loaded { bench, models, .. }) = loaded {
        match plot {
            Plot::Step | Plot::StepGrid => {
                steps =
                    validate::estimate_steps(bench, &models[0].1, StepOptions::default(), &cancel).unwrap_or_default()
            }
            Plot::SingularValues => singular_values = model::singular_values(bench, &models[0].1, &cancel)?,
            Plot::Scan => scan = validate::scan(bench, &models[0].1, &ScanGrid::default(), &cancel, || ())?,
            _ => {}
        }
    }
    let song = |name: &String| {
        study
            .song_index(name)
            .ok_or_else(|| Error::new(unknown("song", name, study.songs.iter().map(|song| song.name()))))
    };
    let first_input = loaded.and_then(|loaded| loaded.models.last()?.1.inputs.first());
    let figure = plot.figure(&Scene {
        evaluation: evaluation.as_ref(),
        song: arguments.song.as_ref().map_or(Ok(0), song)?,
        input: first_input.map(|input| input.name.as_str()),
        cursor: arguments.time,
        show_bands: true,
        interpolated: study.interpolated_share(),
        steps: &steps,
        singular_values: &singular_values,
        scan: &scan,
        ..Scene::new(study)
    });
    if figure.panels.is_empty() {
        return Err(Error::in_file(&arguments.workspace, &figure.note));
    }
    match &arguments.output {
        Some(path) if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) => {
            store::write(path, figure.csv())
        }
        Some(path) => store::write(path, figure.svg()?),
        None => console.bytes(figure.csv().as_bytes()),
    }
}
