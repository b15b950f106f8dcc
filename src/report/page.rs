//! The HTML report: one model's results, with all that is needed to repeat them.

use super::compare::{self, Entry};
use super::fit::Fit;
use super::words::{count, number, score};
use super::{Block, Document, Plot, Scene, Table, equations, ratings, steps};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::features;
use crate::model::Structure;
use crate::validate::{self, StepOptions};
use crate::workspace::{ModelSpec, Selection, presets};

/// The presets that the thesis takes on to its Table 5.6, with the ARX models of Table 5.4.
const COMPARED_PRESETS: [&str; 9] =
    ["PSS2_1", "ARX44_2", "ARX33_2", "ARX22_2", "ARX11_2", "ARX11S_1", "ARX11S_2", "ARX21S_1", "ARX21S_2"];
const MOST_SONGS_DRAWN: usize = 6;

pub fn html(fit: &Fit, cancel: &Cancel) -> Result<String> {
    let Fit { study, evaluation, .. } = fit;
    let (bench, model) = (&evaluation.bench, &evaluation.model);
    let estimated =
        validate::estimate_steps(bench, &model.structure, StepOptions::default(), cancel).unwrap_or_default();
    let mut scene = Scene {
        evaluation: Some(evaluation),
        steps: &estimated,
        interpolated: study.interpolated_share(),
        show_bands: true,
        ..Scene::new(study)
    };
    let mut page = fit.report()?.document;
    let coefficients = page
        .blocks
        .iter()
        .rposition(|block| matches!(block, Block::Heading(_)))
        .map_or(Vec::new(), |at| page.blocks.split_off(at));
    page.blocks.extend([Plot::Autocorrelation, Plot::Poles].map(|plot| Block::Figure(plot.figure(&scene))));

    page.heading("Songs");
    for song in write_songs(&mut page, fit) {
        scene.song = song;
        page.blocks.push(Block::Figure(Plot::Fit.figure(&scene)));
    }
    page.heading("The model");
    page.code(equations::lines(model, &study.outputs));
    page.blocks.extend(coefficients);
    page.heading("Step responses");
    page.blocks.push(Block::Figure(Plot::StepGrid.figure(&Scene { most_inputs: 24, ..scene })));
    if !estimated.is_empty() {
        page.blocks.extend(steps::report(&estimated, study.rate()).document.blocks);
    }
    write_comparison(&mut page, fit, cancel);
    page.heading("Ratings");
    page.blocks.extend(ratings::report(study, fit.ceilings)?.document.blocks);
    write_settings(&mut page, fit);
    cancel.check()?;
    page.html(&format!("{}: model {}", study.workspace.title(), fit.name))
}

/// Returns the songs to draw, by their place in the study: the best fitted, the worst, and some between.
fn write_songs(page: &mut Document, fit: &Fit) -> Vec<usize> {
    let Some(shown) = fit.evaluation.shown() else { return Vec::new() };
    let (tallies, outputs) = (&shown.tallies, &fit.study.outputs);
    let by_output: Vec<_> = (0..outputs.len())
        .map(|output| (tallies.song_r2(output), tallies.song_r(output), tallies.song_rmse(output)))
        .collect();
    let misfits = tallies.song_misfits();
    let mut order: Vec<usize> = (0..tallies.songs.len()).collect();
    order.sort_by(|&a, &b| misfits[a].total_cmp(&misfits[b]));
    let drawn = order.len().min(MOST_SONGS_DRAWN);
    page.text(format!(
        "R² within says how well a song's changes are followed: a flat line gets 0. RMSE also counts the error of its \
         level, and gives the order. The figures show {}, from the best fitted to the worst.",
        count(drawn, "song")
    ));
    let row = |&song: &usize| {
        let cells = by_output.iter().flat_map(|(r2, r, rmse)| [score(r2[song]), score(r[song]), number(rmse[song])]);
        [tallies.songs[song].name.clone()].into_iter().chain(cells).collect()
    };
    let header = outputs.iter().flat_map(|name| [format!("{name} R² within"), "r".to_owned(), "RMSE".to_owned()]);
    page.table(Table::new(1, ["song".to_owned()].into_iter().chain(header), order.iter().map(row)));
    (0..drawn)
        .filter_map(|rank| {
            fit.study.song_index(&tallies.songs[order[rank * (order.len() - 1) / (drawn - 1).max(1)]].name)
        })
        .collect()
}

fn write_comparison(page: &mut Document, fit: &Fit, cancel: &Cancel) {
    let study = fit.study;
    let own = study
        .workspace
        .manifest
        .models
        .iter()
        .filter(|(name, _)| *name != fit.name)
        .map(|(name, spec)| (name.clone(), spec.clone()));
    let thesis = COMPARED_PRESETS
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), presets::spec(name, &study.outputs).ok()?)));
    let others = own.chain(thesis).filter_map(|(name, spec)| Some((name.clone(), study.structure(&name, &spec).ok()?)));
    let (names, structures): (Vec<String>, Vec<Structure>) =
        [(fit.name.to_owned(), (*fit.evaluation.model.structure).clone())].into_iter().chain(others).unzip();
    let results = validate::compare(&fit.evaluation.bench, &structures, None, cancel, || ());
    let entries = Entry::all(names, structures, results);
    page.heading("Comparison with the workspace's models and the thesis's");
    page.blocks.extend(compare::comparison(&entries, &study.outputs, None).document.blocks);
}

fn write_settings(page: &mut Document, fit: &Fit) {
    let study = fit.study;
    page.heading("To repeat this run");
    page.text(format!(
        "affectid {}, features of version {}. Songs are dealt into folds by name, and nothing depends on chance.",
        env!("CARGO_PKG_VERSION"),
        features::VERSION
    ));
    page.text("Put this model in the workspace, and run `affectid report` with `--model` and its name:");
    let name = toml_edit::Key::new(fit.name);
    page.code([vec![format!("[models.{name}]")], ModelSpec::of(&fit.evaluation.model.structure).lines()].concat());
    let settings = toml::to_string(&study.recipe.settings).unwrap_or_default();
    page.text(format!(
        "The rate is {} Hz and the consensus is the {}. The feature settings, defaults included:",
        study.rate(),
        study.consensus().name()
    ));
    page.code(settings.lines().take_while(|line| !line.is_empty()).map(str::to_owned).collect());
    if study.selection != Selection::default() {
        page.text("Chosen in the workbench:");
        page.code(toml::to_string(&study.selection).unwrap_or_default().lines().map(str::to_owned).collect());
    }
    page.text("The workspace:");
    page.code(study.workspace.file.text.lines().map(str::to_owned).collect());
    study.notices().into_iter().for_each(|notice| page.text(format!("Notice: {notice}.")));
}
