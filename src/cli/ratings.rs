//! The commands about raters, and about one value per song.

use super::arguments::{KernelName, MethodName, Ratings, Regress};
use super::console::{Console, warn_of};
use crate::analysis::Listeners;
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result};
use crate::regress::{self, Design, Kernel, Method, Resampling, Svr};
use crate::report;
use crate::report::regress::Regressed;
use crate::report::rows::{self, SongRows};
use crate::saved::SavedModel;
use crate::series::Name;
use crate::study::{Song, Study};
use crate::workspace::{ModelSpec, Workspace, expand_inputs};

pub fn agreement(arguments: &Ratings, console: &Console) -> Result<()> {
    let mut workspace = Workspace::open(&arguments.workspace)?;
    workspace.manifest.ratings.outliers = arguments.outliers.unwrap_or(workspace.manifest.ratings.outliers);
    let study = Study::open(workspace)?;
    if study.panels().is_empty() {
        return Err(study.why_unrated());
    }
    warn_of(study.notices());
    if !arguments.consensus {
        return console.report(&report::ratings::report(&study, &Listeners::of(&study))?);
    }
    let rows = |song: &Song| SongRows {
        song: song.name().to_owned(),
        times: (!study.is_static).then(|| (0..song.panel.rows()).map(|row| row as f64 / study.rate()).collect()),
        columns: (0..study.outputs.len()).map(|output| song.panel.consensus(output, study.consensus())).collect(),
    };
    let songs: Vec<SongRows> = study.chosen().filter(|song| song.panel.rows() > 0).map(rows).collect();
    if console.json {
        console.json(&rows::as_json(&study.outputs, &songs))
    } else {
        console.bytes(rows::as_csv(&study.outputs, &songs).as_bytes())
    }
}

pub fn regress(arguments: &Regress, console: &Console) -> Result<()> {
    let source = &arguments.source;
    super::loaded::check_destinations(source, &arguments.save)?;
    let mut study = Study::open(Workspace::open(source)?)?;
    let is_rated = |name: &&String| Name::position(name, &study.outputs).is_some();
    let named = || arguments.inputs.iter().chain(&arguments.through).chain([&arguments.target]);
    let measured =
        named().filter(|name| !is_rated(name) && !study.workspace.is_table).map(|name| study.input_of_column(name));
    let mut wanted = vec![("--inputs".to_owned(), ModelSpec::of_inputs(&measured.collect::<Vec<_>>()))];
    if arguments.inputs.is_empty() && !study.offered.is_empty() {
        wanted.push(("--inputs".to_owned(), ModelSpec::supplied()));
    }
    study.want(&wanted)?;
    console.load(&mut study)?;

    let values = study.song_values()?;
    let target = values.find(&arguments.target).in_file(source)?;
    let columns = |name: &String| match (values.find(name), expand_inputs(std::slice::from_ref(name), &study.inputs)) {
        (Ok(column), _) => Ok(vec![column]),
        (Err(_), Ok(members)) => members.iter().map(|input| values.find(&study.column_of_input(input))).collect(),
        (Err(error), Err(_)) => Err(Error::in_file(source, error)),
    };
    let all_columns =
        |names: &[String]| Ok::<_, Error>(names.iter().map(columns).collect::<Result<Vec<_>>>()?.concat());
    let links = all_columns(&arguments.through)?;
    let mut inputs = if arguments.inputs.is_empty() {
        study.default_predictors(&values, target)
    } else {
        all_columns(&arguments.inputs)?
    };
    inputs.retain(|input| !links.contains(input));
    let design = values.design(target, &inputs, &links).in_file(source)?;
    let kernel = if arguments.kernel == KernelName::Rbf { Kernel::Rbf } else { Kernel::Polynomial(arguments.degree) };
    let method = match arguments.method {
        MethodName::Ols => Method::Ols,
        MethodName::Pls => Method::Pls(arguments.components),
        MethodName::Svr => {
            Method::Svr(Svr { kernel, cost: arguments.cost, gamma: arguments.gamma, epsilon: arguments.epsilon })
        }
    };
    let resampling = Resampling {
        folds: arguments.folds.into(),
        repeats: arguments.repeats.into(),
        seed: arguments.seed,
        groups: study.groups_of(&values),
    };
    let regression = regress::regress(&design, method, &resampling, &Cancel::default()).in_file(source)?;
    let regressed = Regressed {
        values: &values,
        target,
        inputs: &inputs,
        design: &design,
        method,
        resampling: &resampling,
        regression: &regression,
    };
    console.report(&regressed.report(arguments.correlations))?;
    let Some(path) = &arguments.save else { return Ok(()) };
    let trained = study.trained(design.songs.iter().map(|&song| values.songs[song].clone()).collect());
    let design = Design { names: design.names.iter().map(|name| study.input_of_column(name)).collect(), ..design };
    SavedModel::linear(&regression, &design, &values.names[target], trained)?.write(path)
}
