//! The commands that fit dynamic models.

use std::time::Instant;

use super::arguments;
use super::console::{Console, progress, tell, warn, warn_of};
use super::loaded::{Loaded, Opened, check_destinations};
use crate::analysis::{Background, Origin, Scope};
use crate::cancel::Cancel;
use crate::error::{InFile, Result, fail};
use crate::series::Name;
use crate::validate::{self, Progress, ScanGrid, best_point};
use crate::workspace::{GENERAL, Inputs, ModelSpec, NO_PRIOR, add_model, presets, save_model};
use crate::{analysis, report, store};

pub fn fit(arguments: &arguments::Fit, console: &Console) -> Result<()> {
    check_destinations(
        &arguments.model.workspace,
        arguments.save.iter().chain(&arguments.export),
    )?;
    let loaded = Loaded::one(&arguments.model, console)?;
    let (study, model) = (&loaded.study, &loaded.models[0]);
    let evaluation = loaded.evaluate(model)?;
    let (summary, fitted) = (loaded.summary(model, &evaluation)?, &evaluation.model);
    let sealed = arguments
        .open_seal
        .then(|| model.score_on_sealed(fitted, study))
        .transpose()?;
    let mut report = report::fit::report(&summary, sealed.as_ref(), loaded.time);
    if arguments.equations {
        report.document.heading("Equations");
        report
            .document
            .code(report::equations::lines(fitted, &study.outputs));
    }
    if console.json {
        warn_of(report::fit::warnings(&summary));
    }
    console.report(&report)?;
    if let Some(path) = &arguments.save {
        study
            .saved_model(fitted, model.provenance.clone(), &evaluation.folded.data)
            .write(path)?;
    }
    if let Some(path) = &arguments.export {
        store::write(path, report::matrices::mat_file(fitted, &study.outputs)?)?;
    }
    Ok(())
}

pub fn compare(arguments: &arguments::Compare, console: &Console) -> Result<()> {
    let opened = Opened::new(&arguments.workspace, None, console)?;
    let mut names = arguments.models.clone();
    if names.is_empty() {
        names.extend(opened.study.workspace.manifest.models.keys().cloned());
    }
    if arguments.presets {
        names.extend(presets::names());
    }
    let mut specs = names
        .iter()
        .map(|name| opened.model(Some(name)))
        .collect::<Result<Vec<_>>>()?;
    if specs.is_empty() {
        specs.push(opened.model(None)?);
    }
    let loaded = opened.load(&specs, Vec::new(), console)?;
    let data = &loaded.modelling.folded.data;
    let songs: Vec<&String> = data.songs.iter().map(|song| &song.name).collect();
    let song = arguments
        .validate_on
        .as_ref()
        .map(|name| Name::find("song", name, &songs))
        .transpose();
    let song = song
        .in_file(&arguments.workspace)?
        .map(|song| &data.songs[song]);
    let bar = progress("fitting", specs.len());
    let compared = analysis::compare(
        &loaded.modelling,
        &loaded.models,
        song,
        &Cancel::default(),
        || bar.inc(1),
    );
    drop(bar);
    let mut report = report::compare::comparison(
        &compared,
        &data.outputs,
        song.map(|song| song.name.as_str()),
        console.level,
    );
    let tried = loaded.count_tried(&loaded.models);
    report.document.texts(report::origin::of_tries(
        Origin::ByHand,
        &tried,
        loaded.study.sealed_count() > 0,
    ));
    console.report(&report)
}

pub fn scan(arguments: &arguments::Scan, console: &Console) -> Result<()> {
    let loaded = Loaded::one(&arguments.model, console)?;
    let (study, base, thesis) = (&loaded.study, &loaded.models[0], ScanGrid::default());
    let grid = ScanGrid {
        na: arguments.na.unwrap_or(thesis.na),
        nb: arguments.nb.unwrap_or(thesis.nb),
        nk: arguments.nk.unwrap_or(thesis.nk),
    };
    let bar = progress("fitting", grid.size());
    let points = validate::scan(
        &loaded.modelling.folded,
        &base.structure,
        grid,
        &Cancel::default(),
        || bar.inc(1),
    )?;
    drop(bar);
    let is_blocked = loaded.modelling.folded.blocks().is_some();
    let Some((name, best)) = arguments.save_as.as_ref().zip(best_point(&points)) else {
        console.report(&report::scan::report(
            &points,
            &study.outputs,
            is_blocked,
            None,
        ))?;
        if arguments.save_as.is_some() {
            fail!("no point of the scan has a held-out score, so none was saved");
        }
        return Ok(());
    };
    let model = base.scanned(
        name,
        grid,
        &points,
        best,
        &Background::new(study, &loaded.count_tried(&loaded.models)),
    );
    let evaluation = loaded.evaluate(&model)?;
    console.report(&report::scan::report(
        &points,
        &study.outputs,
        is_blocked,
        Some(&loaded.summary(&model, &evaluation)?),
    ))?;
    let save = if arguments.replace {
        save_model
    } else {
        add_model
    };
    let saved = save(
        &study.workspace,
        name,
        &model.spec().abbreviated(&study.offered),
    )?;
    tell(&format!("saved as `{}`", saved.name));
    Ok(())
}

pub fn search(arguments: &arguments::Search, console: &Console) -> Result<()> {
    let names = if arguments.inputs.is_empty() {
        &["all".to_owned()][..]
    } else {
        &arguments.inputs
    };
    let mut opened = Opened::new(&arguments.workspace, None, console)?;
    // Those who say which inputs a model may have do not expect it to hear a hundred more.
    let is_free = arguments.inputs.is_empty() && arguments.max_inputs.is_none();
    let prior = match &arguments.prior {
        Some(name) => Some(name.clone()).filter(|name| name != NO_PRIOR),
        None => (is_free && opened.study.has_sound() && !opened.study.is_static)
            .then(|| GENERAL.to_owned()),
    };
    prior
        .iter()
        .try_for_each(|name| opened.study.open_prior(name))?;
    let mut on_offer = ModelSpec::of_inputs(names);
    on_offer.prior.clone_from(&prior);
    let loaded = opened.load(&[("--inputs".to_owned(), on_offer)], Vec::new(), console)?;
    let scope = Scope {
        inputs: Inputs::Many(names.to_vec()),
        centre: arguments.centre,
        prior,
        max_inputs: arguments.max_inputs.map(Into::into),
    };
    let (workspace, started) = (&loaded.study.workspace, Instant::now());
    let name = arguments
        .save_as
        .clone()
        .unwrap_or_else(|| workspace.unused_name("found"));
    let before = Background::new(&loaded.study, &loaded.count_tried(&[]));
    let search = |report: &(dyn Fn(Progress) + Sync)| {
        loaded
            .modelling
            .search(&name, scope, &before, &Cancel::default(), report)
    };
    let found = loaded.with_progress(search).in_file(&arguments.workspace)?;
    let (evaluation, time) = (loaded.evaluate(&found)?, started.elapsed());
    let save = if arguments.replace {
        save_model
    } else {
        add_model
    };
    let saved = (!arguments.no_save)
        .then(|| save(workspace, &name, &found.spec()))
        .transpose();
    // The result is printed even if it could not be saved, and then with its structure.
    let saved_as = saved
        .as_ref()
        .ok()
        .and_then(|saved| Some(saved.as_ref()?.name.as_str()));
    console.report(&report::search::report(
        &loaded.summary(&found, &evaluation)?,
        saved_as,
        time,
    ))?;
    match saved {
        Err(error) if arguments.save_as.is_none() => warn(&error.to_string()),
        saved => drop(saved?),
    }
    Ok(())
}
