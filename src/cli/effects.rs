//! The commands that ask what the inputs do, without choosing a model.

use super::arguments::{self, InputChoice, ModelChoice};
use super::console::{Console, warn, warn_of};
use super::loaded::Opened;
use crate::cancel::Cancel;
use crate::effects::time_series::SongTests;
use crate::effects::{Effects, StepOptions, graded_steps, model_steps, narrowed};
use crate::error::{Error, InFile, Result};
use crate::model::Input;
use crate::report;
use crate::series::Dataset;
use crate::workspace::{ModelSpec, plain_inputs};

impl InputChoice {
    /// The chosen songs and inputs.
    fn load(&self, console: &Console) -> Result<(Dataset, Vec<Input>)> {
        let opened = Opened::new(&self.workspace, self.rater.as_ref(), console)?;
        let loaded = opened.load_inputs(&self.inputs, console)?;
        loaded
            .songs_and_inputs(self.song.as_deref())
            .in_file(&self.workspace)
    }
}

pub fn effects(arguments: &arguments::Effects, console: &Console) -> Result<()> {
    let ((data, inputs), cancel) = (arguments.choice.load(console)?, Cancel::default());
    let effects = Effects::new(&data, &inputs, arguments.seed, &cancel)
        .and_then(|effects| effects.with_gains(&cancel));
    console.report(&report::effects::report(
        &effects.in_file(&arguments.choice.workspace)?,
    ))
}

pub fn series(arguments: &arguments::Series, console: &Console) -> Result<()> {
    let (data, inputs) = arguments.choice.load(console)?;
    let (data, lags, is_differenced) = (
        narrowed(&data, &inputs, 1)?,
        arguments.lags.into(),
        !arguments.undifferenced,
    );
    if data.songs.iter().any(|song| song.blur.spacing() > 1.1) {
        warn(
            "many ratings are interpolated, which these tests take for data; set `rate` to the ratings' own",
        );
    }
    let tests = SongTests::of_all(&data, lags, is_differenced);
    console.report(&report::time_series::report(
        &data,
        &tests,
        lags,
        is_differenced,
    ))
}

pub fn steps(arguments: &arguments::Steps, console: &Console) -> Result<()> {
    let ModelChoice {
        workspace,
        model: name,
        rater,
    } = &arguments.model;
    let opened = Opened::new(workspace, rater.as_ref(), console)?;
    let (label, spec) = match &arguments.inputs[..] {
        [] => {
            let (label, mut spec) = opened.model(name.as_deref())?;
            if name.is_none()
                && spec
                    .input_names(&opened.study.offered)
                    .is_ok_and(|inputs| inputs.is_empty())
            {
                spec = ModelSpec::of_inputs(&plain_inputs(&opened.study.offered));
            }
            (label, spec)
        }
        inputs => ("--inputs".to_owned(), ModelSpec::of_inputs(inputs)),
    };
    if let Some(chosen) = &spec.chosen {
        warn(&format!(
            "a {} selected this model on the same songs, so bands and grades are too sure of it",
            chosen.by.name()
        ));
    }
    let loaded = opened.load(&[(label, spec.chosen_by(None))], Vec::new(), console)?;
    let (model, lags) = (&loaded.models[0], arguments.lags.map(usize::from));
    let steps = if name.is_some() {
        let evaluation = loaded.evaluate(model)?;
        warn_of(evaluation.training.as_ref().err().map(Error::to_string));
        model_steps(&evaluation.model, &loaded.study.outputs, lags.unwrap_or(60))
    } else {
        let options = StepOptions {
            seed: arguments.seed,
            lags,
        };
        graded_steps(
            &loaded.modelling.folded,
            &model.structure,
            options,
            &Cancel::default(),
        )
        .in_file(workspace)?
    };
    console.report(&report::steps::report(
        &steps,
        &loaded.modelling.folded.data,
    ))
}
