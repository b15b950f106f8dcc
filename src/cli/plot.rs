//! `affectid plot`.

use std::path::Path;
use std::sync::Arc;

use super::arguments::{FigureOptions, PlotArguments};
use super::console::{Console, warn_of};
use super::loaded::{Opened, check_destinations};
use crate::cancel::Cancel;
use crate::effects::{Effects, StepOptions, graded_steps};
use crate::error::{Error, InFile, Result, fail};
use crate::listeners::{Order, Together};
use crate::report::drawing::Format;
use crate::report::{self, Figure, Plot, Scene};
use crate::series::Name;
use crate::validate::{self, ScanGrid};
use crate::workspace::ModelSpec;
use crate::{measure, store};

/// A page holds the step responses of about this many inputs.
const MAX_INPUTS_DRAWN: usize = 24;

impl FigureOptions {
    pub fn write(&self, mut figure: Figure, path: &Path) -> Result<()> {
        if let Some(title) = &self.title {
            figure.title.clone_from(title);
        }
        store::write(
            path,
            figure
                .file(Format::of(path)?, self.size.unwrap_or_default())
                .in_file(path)?,
        )
    }
}

pub fn plot(arguments: &PlotArguments, console: &Console) -> Result<()> {
    check_destinations(&arguments.workspace, &arguments.output)?;
    arguments.output.as_deref().map(Format::of).transpose()?;
    if !arguments.inputs.is_empty() && arguments.plot != Plot::Effects {
        fail!("`--inputs` is for the plot of effects; the others take `--model` and `--input`");
    }
    let opened = Opened::or_unrated(&arguments.workspace, None, console)?;
    let study = &opened.study;
    match arguments.plot {
        Plot::Heat | Plot::Groups => {
            let together = Together::new(study.audience()?, 0, &Cancel::default());
            let order = arguments.by.as_deref().map_or(Ok(Order::Name), |name| {
                Order::named(name, &study.attributes)
            });
            write(
                arguments,
                Scene {
                    together: Some(&together),
                    order: order.in_file(&arguments.workspace)?,
                    ..Scene::new(study)
                },
                console,
            )
        }
        plot if plot == Plot::Raters || study.offered.is_empty() || study.is_unrated => {
            write(arguments, Scene::new(study), console)
        }
        Plot::Effects => {
            let model = match &arguments.model {
                Some(name) => opened.model(Some(name))?,
                None => opened.of_inputs(&[&arguments.inputs, arguments.input.as_slice()].concat()),
            };
            warn_of(model.1.chosen.as_ref().map(|_| "these inputs were selected on the same songs, so p and the intervals are too sure of them".to_owned()));
            let loaded = opened.load(&[model], Vec::new(), console)?;
            let (data, inputs) = loaded
                .songs_and_inputs(arguments.song.as_deref())
                .in_file(&arguments.workspace)?;
            let effects = Effects::new(&data, &inputs, 0, &Cancel::default());
            write(
                arguments,
                Scene {
                    effects: Some(&effects),
                    ..Scene::new(&loaded.study)
                },
                console,
            )
        }
        _ => of_model(arguments, opened, console),
    }
}

fn of_model(arguments: &PlotArguments, opened: Opened, console: &Console) -> Result<()> {
    let mut specs = vec![opened.model(arguments.model.as_deref())?];
    if let Some(input) = &arguments.input {
        specs.push((
            "--input".to_owned(),
            ModelSpec::of_inputs(std::slice::from_ref(input)),
        ));
    }
    let (loaded, cancel) = (opened.load(&specs, Vec::new(), console)?, Cancel::default());
    let (folded, structure) = (&loaded.modelling.folded, &loaded.models[0].structure);
    warn_of(report::origin::warning(&loaded.models[0]));
    let evaluation = loaded.evaluate(&loaded.models[0])?;
    let (mut steps, mut singular_values, mut scan) = (Vec::new(), Vec::new(), Vec::new());
    match arguments.plot {
        Plot::Step | Plot::StepGrid => {
            steps =
                graded_steps(folded, structure, StepOptions::default(), &cancel).unwrap_or_default()
        }
        Plot::SingularValues => singular_values = structure.singular_values(folded, &cancel)?,
        Plot::Scan => {
            scan = validate::scan(folded, structure, ScanGrid::default(), &cancel, || ())?
        }
        _ => {}
    }
    let scene = Scene {
        evaluation: Some(&evaluation),
        input: loaded
            .models
            .last()
            .and_then(|model| Some(model.structure.inputs.first()?.name.as_str())),
        interpolated: crate::ratings::interpolated_share(&loaded.study.panels()),
        steps: &steps,
        singular_values: &singular_values,
        scan: &scan,
        ..Scene::new(&loaded.study)
    };
    write(arguments, scene, console)
}

fn write(arguments: &PlotArguments, scene: Scene, console: &Console) -> Result<()> {
    let songs = &scene.study.songs;
    let song = arguments.song.as_ref().map_or(Ok(0), |name| {
        Name::find(
            "song",
            name,
            &Vec::from_iter(songs.iter().map(|song| song.name())),
        )
    })?;
    let outline = match songs.get(song) {
        Some(song) if arguments.plot == Plot::Music => {
            measure::outline(&song.files, &Cancel::default())?.map(Arc::new)
        }
        _ => None,
    };
    let is_drawn = arguments
        .output
        .as_deref()
        .is_some_and(|path| Format::of(path).is_ok_and(|format| format != Format::Csv));
    let figure = arguments.plot.figure(&Scene {
        song,
        cursor: arguments.time,
        show_bands: true,
        outline: outline.as_ref(),
        max_inputs: if is_drawn {
            MAX_INPUTS_DRAWN
        } else {
            usize::MAX
        },
        ..scene
    });
    if figure.panels.is_empty() {
        return Err(Error::in_file(&arguments.workspace, figure.note()));
    }
    match &arguments.output {
        Some(path) => arguments.figure.write(figure, path),
        None => console.bytes(figure.csv().as_bytes()),
    }
}
