//! `affectid plot`.

use super::arguments;
use super::console::{Console, warn_of};
use super::loaded::{Loaded, Opened, check_destinations};
use crate::cancel::Cancel;
use crate::effects::{Effects, StepOptions, graded_steps};
use crate::error::{Error, InFile, Result};
use crate::listeners::{Order, Together};
use crate::report::{self, Plot, Scene};
use crate::series::Name;
use crate::store;
use crate::validate::{self, ScanGrid};
use crate::workspace::ModelSpec;

pub fn plot(arguments: &arguments::PlotArguments, console: &Console) -> Result<()> {
    check_destinations(&arguments.workspace, &arguments.output)?;
    let opened = Opened::new(&arguments.workspace, None, console)?;
    if matches!(arguments.plot, Plot::Heat | Plot::Groups) {
        let (study, path) = (&opened.study, &arguments.workspace);
        let together = Together::new(study.audience()?, 0, &Cancel::default()).in_file(path);
        let order = arguments
            .by
            .as_deref()
            .map_or(Ok(Order::Name), |name| {
                Order::named(name, &study.attributes)
            })
            .in_file(path)?;
        return write(
            arguments,
            Scene {
                together: Some(&together),
                order,
                ..Scene::new(study)
            },
            console,
        );
    }
    if arguments.plot == Plot::Raters || opened.study.offered.is_empty() {
        return write(arguments, Scene::new(&opened.study), console);
    }
    if arguments.plot == Plot::Effects && arguments.model.is_none() {
        let loaded = opened.load_inputs(&[], console)?;
        let effects = effects_of(&loaded);
        return write(
            arguments,
            Scene {
                effects: Some(&effects),
                ..Scene::new(&loaded.study)
            },
            console,
        );
    }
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
    let effects = (arguments.plot == Plot::Effects).then(|| effects_of(&loaded));
    let scene = Scene {
        effects: effects.as_ref(),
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

fn effects_of(loaded: &Loaded) -> Result<Effects> {
    Effects::new(
        &loaded.modelling.folded.data,
        &loaded.models[0].structure.trimmed().inputs,
        0,
        &Cancel::default(),
    )
}

fn write(arguments: &arguments::PlotArguments, scene: Scene, console: &Console) -> Result<()> {
    let songs: Vec<&str> = scene.study.songs.iter().map(|song| song.name()).collect();
    let song = arguments
        .song
        .as_ref()
        .map_or(Ok(0), |name| Name::find("song", name, &songs))?;
    let figure = arguments.plot.figure(&Scene {
        song,
        cursor: arguments.time,
        show_bands: true,
        ..scene
    });
    if figure.panels.is_empty() {
        return Err(Error::in_file(&arguments.workspace, &figure.note));
    }
    match &arguments.output {
        Some(path)
            if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) =>
        {
            store::write(path, figure.csv())
        }
        Some(path) => store::write(path, figure.svg()?),
        None => console.bytes(figure.csv().as_bytes()),
    }
}
