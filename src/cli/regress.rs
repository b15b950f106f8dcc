//! `affectid regress`: one value per song.

use std::sync::Arc;

use serde_json::json;

use super::arguments::{KernelName, MethodName, Regress};
use super::console::{Console, warn};
use crate::analysis::{Asked, Dossier, OverSongs, Questions};
use crate::cancel::Cancel;
use crate::error::{Error, InFile, Result, fail, some_of};
use crate::read::Role;
use crate::read::table::Table;
use crate::regress::{Design, Kernel, Method, Resampling, SongValues, Svr};
use crate::report::drawing::Format;
use crate::report::{self, Document, Report, paper};
use crate::saved::SavedModel;
use crate::series::Name;
use crate::store;
use crate::study::Study;
use crate::workspace::{ModelSpec, Workspace, expand_inputs};

pub fn regress(arguments: &Regress, console: &Console) -> Result<()> {
    let source = &arguments.source;
    if (arguments.save.is_some() || arguments.plot.is_some()) && arguments.target.len() > 1 {
        fail!("`--save` and `--plot` are for one target");
    }
    arguments.plot.as_deref().map(Format::of).transpose()?;
    super::loaded::check_destinations(
        source,
        [&arguments.save, &arguments.plot, &arguments.report]
            .into_iter()
            .flatten(),
    )?;
    let study = measured_study(arguments, console)?;
    let values = Arc::new(study.song_values()?);
    let targets: Vec<usize> = arguments
        .target
        .iter()
        .map(|name| values.find(name).in_file(source))
        .collect::<Result<_>>()?;
    let links = columns(&study, &values, &arguments.through).in_file(source)?;
    let mut inputs = match arguments.inputs.is_empty() {
        true => default_inputs(&study, &values, &targets, &links).in_file(source)?,
        false => columns(&study, &values, &arguments.inputs).in_file(source)?,
    };
    inputs.retain(|input| !links.contains(input));
    let (folds, repeats, cancel) = (
        arguments.folds.into(),
        arguments.repeats.into(),
        Cancel::default(),
    );
    let resampling = Resampling {
        folds,
        repeats,
        seed: arguments.seed,
        groups: study.groups_of(&values),
    };
    let method = arguments.method(values.songs.len(), inputs.len());
    let of_target = |target| {
        let (values, inputs, through, resampling) = (
            values.clone(),
            inputs.clone(),
            links.clone(),
            resampling.clone(),
        );
        Asked {
            values,
            target,
            inputs,
            through,
            method,
            resampling,
        }
        .answer(&cancel)
    };
    let all: Vec<OverSongs> = targets
        .into_iter()
        .map(of_target)
        .collect::<Result<_>>()
        .in_file(source)?;
    if let Some(path) = &arguments.save {
        let OverSongs {
            asked,
            design,
            regression,
        } = &all[0];
        let trained = study.trained(
            design
                .songs
                .iter()
                .map(|&song| values.songs[song].clone())
                .collect(),
        );
        let names = design
            .names
            .iter()
            .map(|name| study.input_of_column(name))
            .collect();
        SavedModel::linear(
            regression,
            &Design {
                names,
                ..design.clone()
            },
            asked.target_name(),
            trained,
        )?
        .write(path)?;
    }
    if let Some(path) = &arguments.plot {
        arguments
            .figure
            .write(report::regress::scatter(&all[0]), path)?;
    }
    if let Some(path) = &arguments.report {
        store::write(
            path,
            paper::html(
                &Dossier::plain(&study, Questions::default(), &console.cache, &cancel)?,
                &all,
            ),
        )?;
    }
    let mut reports = Vec::from_iter(
        all.iter()
            .map(|found| report::regress::report(found, arguments.correlations)),
    );
    if reports.len() == 1 {
        return console.report(&reports[0]);
    }
    let mut joined = Report {
        document: Document::default(),
        json: json!({ "targets": Vec::from_iter(reports.iter_mut().map(|report| report.json.take())) }),
    };
    for report in reports {
        joined.document.append(report.document);
    }
    console.report(&joined)
}

impl Regress {
    fn named(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().chain(&self.through).chain(&self.target)
    }

    fn method(&self, songs: usize, inputs: usize) -> Method {
        let kernel = if self.kernel == KernelName::Rbf {
            Kernel::Rbf
        } else {
            Kernel::Polynomial(self.degree)
        };
        let usual = if inputs + 1 < songs || inputs < 2 {
            MethodName::Ols
        } else {
            MethodName::Pls
        };
        match self.method.unwrap_or(usual) {
            MethodName::Ols => Method::Ols,
            MethodName::Pls => Method::Pls(self.components),
            MethodName::Svr => Method::Svr(Svr {
                kernel,
                cost: self.cost,
                gamma: self.gamma,
                epsilon: self.epsilon,
            }),
        }
    }
}

fn measured_study(arguments: &Regress, console: &Console) -> Result<Study> {
    let mut workspace = Workspace::open(&arguments.source)?;
    if workspace.is_table && !arguments.inputs.is_empty() {
        // What the other columns hold does not matter.
        let naming = workspace.manifest.rating_options().naming;
        let header = &Table::sheets(&arguments.source, &naming)?[0].header;
        let columns: Option<Vec<usize>> = arguments
            .named()
            .map(|name| Name::position(name, header))
            .collect();
        let names = columns
            .into_iter()
            .flatten()
            .map(|column| header[column].clone());
        workspace.manifest.outputs = Vec::from_iter(
            names
                .filter(|name| Role::of(name) == Role::Value)
                .collect::<indexmap::IndexSet<_>>(),
        );
    }
    let mut study = console.open(workspace, None)?;
    let prior_of = |name: &String| {
        study
            .priors
            .iter()
            .find(|prior| prior.columns().any(|column| column == *name))
    };
    let is_measured = |name: &&String| {
        !study.workspace.is_table
            && prior_of(name).is_none()
            && Name::position(name, &study.outputs).is_none()
    };
    let measured: Vec<String> = arguments
        .named()
        .filter(is_measured)
        .map(|name| study.input_of_column(name))
        .collect();
    let mut wanted = vec![("--inputs".to_owned(), ModelSpec::of_inputs(&measured))];
    for prior in arguments.named().filter_map(prior_of) {
        let mut spec = ModelSpec::of_inputs(&[]);
        spec.prior = Some(prior.name.clone());
        wanted.push(("--inputs".to_owned(), spec));
    }
    if arguments.inputs.is_empty() && !study.offered.is_empty() {
        wanted.push(("--inputs".to_owned(), ModelSpec::compact()));
    }
    study.want(&wanted)?;
    console.load(&mut study)?;
    Ok(study)
}

/// Those that are named, or are in a named set.
fn columns(study: &Study, values: &SongValues, names: &[String]) -> Result<Vec<usize>> {
    let columns = |name: &String| match values.find(name) {
        Ok(column) => Ok(vec![column]),
        Err(unknown) => {
            let members =
                expand_inputs(std::slice::from_ref(name), &study.inputs).map_err(|_| unknown)?;
            members
                .iter()
                .map(|input| values.find(&study.column_of_input(input)))
                .collect()
        }
    };
    Ok(names
        .iter()
        .map(columns)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

fn default_inputs(
    study: &Study,
    values: &SongValues,
    targets: &[usize],
    links: &[usize],
) -> Result<Vec<usize>> {
    let inputs = study.default_predictors(values, targets);
    let is_other = |column: &usize| {
        inputs.binary_search(column).is_err()
            && !targets.contains(column)
            && !links.contains(column)
    };
    let others: Vec<&String> = (0..values.names.len())
        .filter(is_other)
        .map(|column| &values.names[column])
        .collect();
    if inputs.is_empty() {
        return Err(Error::new(format!(
            "nothing here measures the music, and other ratings are inputs only if `--inputs` names them ({})",
            if others.is_empty() {
                "there are none".to_owned()
            } else {
                some_of(&others)
            }
        )));
    }
    if study.workspace.is_table && !others.is_empty() {
        warn(&format!(
            "ratings or empty columns, so inputs only if `--inputs` names them: {}",
            some_of(&others)
        ));
    }
    Ok(inputs)
}
