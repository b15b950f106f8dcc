//! The HTML report: one model's results, with all that is needed to repeat them.

use super::words::{count, number, score};
use super::{
    Block, Document, Plot, Scene, Table, compare, effects, equations, fit, ratings, steps,
};
use crate::analysis::{Dossier, Origin, Summary};
use crate::error::Result;
use crate::features;
use crate::study::Selection;

const MAX_SONGS_DRAWN: usize = 6;
const MAX_INPUTS_DRAWN: usize = 24;

pub fn html(dossier: &Dossier) -> Result<String> {
    let Dossier {
        summary,
        steps: estimated,
        effects: found,
        comparison,
        listeners,
    } = dossier;
    let Summary {
        study,
        model,
        evaluation,
        interpolated,
        ..
    } = *summary;
    let mut scene = Scene {
        evaluation: Some(evaluation),
        steps: estimated,
        effects: Some(found),
        interpolated,
        show_bands: true,
        ..Scene::new(study)
    };
    let mut page = fit::overview(summary, None);
    page.blocks.extend(
        [Plot::Autocorrelation, Plot::Poles].map(|plot| Block::Figure(plot.figure(&scene))),
    );

    if let Ok(found) = found {
        page.heading("Effects");
        page.blocks
            .push(Block::Figure(Plot::Effects.figure(&scene)));
        page.blocks.extend(effects::report(found).document.blocks);
    }
    page.heading("Songs");
    for song in write_songs(&mut page, summary) {
        scene.song = song;
        page.blocks.push(Block::Figure(Plot::Fit.figure(&scene)));
    }
    page.heading("The model");
    page.code(equations::lines(&evaluation.model, &study.outputs));
    fit::write_coefficients(&mut page, summary);
    page.heading("Step responses");
    if model.origin() != Origin::ByHand {
        page.text("This model was selected on the same songs, so these bands and grades are too sure of it.");
    }
    page.blocks
        .push(Block::Figure(Plot::StepGrid.figure(&Scene {
            max_inputs: MAX_INPUTS_DRAWN,
            ..scene
        })));
    if !estimated.is_empty() {
        page.blocks.extend(
            steps::report(estimated, &evaluation.folded.data)
                .document
                .blocks,
        );
    }
    page.heading("Comparison with the workspace's models and the thesis's");
    page.blocks.extend(
        compare::comparison(comparison, &study.outputs, None, study.level)
            .document
            .blocks,
    );
    page.heading("Ratings");
    page.blocks
        .extend(ratings::report(study, listeners)?.document.blocks);
    write_settings(&mut page, summary);
    page.html(&format!(
        "{}: model {}",
        study.workspace.title(),
        model.name
    ))
}

/// Returns the songs to draw, by their place in the study: the best fitted, the worst, and some between.
fn write_songs(page: &mut Document, summary: &Summary) -> Vec<usize> {
    let Some(shown) = summary.evaluation.shown() else {
        return Vec::new();
    };
    let (sums, outputs) = (shown.by_song(), &summary.study.outputs);
    let by_output: Vec<_> = (0..outputs.len())
        .map(|output| {
            (
                sums.song_r2(output),
                sums.song_r(output),
                sums.song_rmse(output),
            )
        })
        .collect();
    let misfits = sums.song_misfits();
    let mut order: Vec<usize> = (0..sums.songs.len()).collect();
    order.sort_by(|&a, &b| misfits[a].total_cmp(&misfits[b]));
    let drawn = order.len().min(MAX_SONGS_DRAWN);
    page.text(format!(
        "R² within says how well a song's changes are followed: a flat line gets 0. RMSE also counts the error of its \
         level, and gives the order. The figures show {}, from the best fitted to the worst.",
        count(drawn, "song")
    ));
    let row = |&song: &usize| {
        let cells = by_output
            .iter()
            .flat_map(|(r2, r, rmse)| [score(r2[song]), score(r[song]), number(rmse[song])]);
        [sums.songs[song].name.clone()]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let header = outputs.iter().flat_map(|name| {
        [
            format!("{name} R² within"),
            "r".to_owned(),
            "RMSE".to_owned(),
        ]
    });
    page.table(Table::new(
        1,
        ["song".to_owned()].into_iter().chain(header),
        order.iter().map(row),
    ));
    (0..drawn)
        .filter_map(|rank| {
            summary
                .study
                .song_index(&sums.songs[order[rank * (order.len() - 1) / (drawn - 1).max(1)]].name)
        })
        .collect()
}

fn write_settings(page: &mut Document, summary: &Summary) {
    let study = summary.study;
    page.heading("To repeat this run");
    page.text(format!(
        "affectid {}, features of version {}. Songs are dealt into folds by name, and every random draw has a fixed seed.",
        env!("CARGO_PKG_VERSION"),
        features::VERSION
    ));
    page.text(
        "Put this model in the workspace, and run `affectid report` with `--model` and its name:",
    );
    let name = toml_edit::Key::new(&summary.model.name);
    page.code(
        [
            vec![format!("[models.{name}]")],
            summary.model.spec().lines(),
        ]
        .concat(),
    );
    let settings = toml::to_string(&study.recipe.settings).unwrap_or_default();
    page.text(format!(
        "The rate is {} Hz and the consensus is the {}. The feature settings, defaults included:",
        study.rate(),
        study.consensus().name()
    ));
    page.code(
        settings
            .lines()
            .take_while(|line| !line.is_empty())
            .map(str::to_owned)
            .collect(),
    );
    if study.selection != Selection::default() {
        page.texts(study.whose_ratings());
        page.text("Chosen for this report:");
        page.code(
            toml::to_string(&study.selection)
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect(),
        );
    }
    page.text("The workspace:");
    page.code(
        study
            .workspace
            .file
            .text
            .lines()
            .map(str::to_owned)
            .collect(),
    );
    for notice in study.notices() {
        page.text(format!("Notice: {notice}."));
    }
}
