//! The figures and tables of a report. What few readers need is folded away.

use super::references::{References, SCHUBERT};
use crate::analysis::{Dossier, Modelled, Origin, OverSongs, People, Summary};
use crate::features::catalogue;
use crate::listeners::Order;
use crate::report::regress;
use crate::report::words::{count, fixed, number, score};
use crate::report::{
    Document, Figure, Plot, Scene, Table, compare, effects, equations, fit, listeners, ratings,
    steps,
};
use crate::series::stats::{Span, argmax, mean};
use crate::study::Study;

const MAX_SONGS_DRAWN: usize = 12;
const MAX_INPUTS_DRAWN: usize = 6;

fn titled(title: impl Into<String>, figure: Figure) -> Figure {
    Figure {
        title: title.into(),
        ..figure
    }
}

pub(super) fn write(
    page: &mut Document,
    dossier: &Dossier,
    regressions: &[OverSongs],
    references: &mut References,
) {
    let (study, modelled) = (dossier.study, dossier.modelled.as_ref());
    let together = dossier
        .people
        .as_ref()
        .map(|people| people.together.clone())
        .map_err(Clone::clone);
    let by = dossier
        .questions
        .by
        .as_ref()
        .and_then(|by| Order::named(by, &study.attributes).ok());
    let scene = Scene {
        evaluation: modelled.map(|modelled| modelled.summary.evaluation),
        steps: modelled.map_or(&[], |modelled| &modelled.steps),
        effects: modelled.map(|modelled| &modelled.effects),
        together: Some(&together),
        order: by.unwrap_or(Order::first(&study.attributes)),
        interpolated: dossier.listeners.interpolated,
        max_inputs: MAX_INPUTS_DRAWN,
        ..Scene::new(study)
    };
    if study.is_unrated {
        return write_predictions(page, &scene);
    }
    if let Some(modelled) = modelled {
        write_headlines(page, modelled, &scene);
        page.section("Effects");
        match &modelled.effects {
            Ok(found) => effects::write_tables(page, found),
            Err(error) => page.text(format!("There are no effects: {error}.")),
        }
    } else if !study.is_static && regressions.is_empty() {
        page.figure(titled(
            format!("The listeners' {} ratings", study.consensus().name()),
            Plot::Pieces.figure(&scene),
        ));
    }
    for regressed in regressions {
        let target = regressed.asked.target_name();
        page.section(format!("Mean {target} over the pieces"));
        page.figure(titled(
            format!("Predicted against rated {target}"),
            regress::scatter(regressed),
        ));
        page.append(regress::report(regressed, false).document);
    }
    if regressions.is_empty()
        || dossier
            .listeners
            .agreements
            .iter()
            .any(|found| found.raters > 1)
    {
        write_listeners(page, dossier, &scene);
    }
    if let Some(modelled) = modelled {
        if modelled
            .summary
            .differences
            .iter()
            .any(|differences| differences.one_step.is_some())
        {
            references.named(SCHUBERT);
        }
        write_model(page, modelled, &scene);
    }
}

fn write_headlines(page: &mut Document, modelled: &Modelled, scene: &Scene) {
    fit::write_held_out(page, &modelled.summary);
    page.text("“No inputs” is the score of a model that ignores the music, and the ceiling is what the listeners' own disagreement allows. r and the concordance (CCC) are found within each piece, and then averaged.");
    if let Ok(found) = &modelled.effects {
        let title = format!(
            "The effect of a lasting rise of one standard deviation (SD) in each feature, with its {} interval",
            crate::report::words::level(found.level)
        );
        page.figure(titled(title, Plot::Effects.figure(scene)));
    }
    let title = match modelled.summary.evaluation {
        evaluation if evaluation.held_out.is_err() => {
            "The ratings, and the simulation of a model that was fitted to them"
        }
        evaluation if evaluation.is_blocked() => {
            "The ratings, and the simulation of held-out blocks, each placed at its rated mean"
        }
        evaluation if evaluation.model.structure.centre == crate::model::Centre::Song => {
            "The ratings, and the simulation of each piece by a model that had not seen it, placed at its rated mean"
        }
        _ => "The ratings, and the simulation of each piece by a model that had not seen it",
    };
    page.figure(titled(title, Plot::Pieces.figure(scene)));
}

/// The place in the study of the song whose listeners move together most.
fn most_coordinated(study: &Study, people: &People) -> Option<usize> {
    let pieces = &people.together.pieces;
    let best = argmax(pieces.iter().map(|piece| {
        piece
            .activity
            .as_ref()
            .map_or(0.0, |activity| activity.coordination)
    }))?;
    study.song_index(&people.together.audience.songs[pieces[best].song].0)
}

fn write_listeners(page: &mut Document, dossier: &Dossier, scene: &Scene) {
    let study = dossier.study;
    page.section("Listeners");
    page.table(ratings::agreement_table(&study.outputs, &dossier.listeners));
    page.text("α is the reliability of the listeners' mean, and sd is how far they lie apart. The ceilings are the R² that a perfect model could expect.");
    if let Ok(people) = &dossier.people {
        if let Some(song) = most_coordinated(study, people) {
            let (scene, name) = (Scene { song, ..*scene }, study.songs[song].name());
            let title = format!(
                "Every listener in {name}, the piece in which they move together most, by {}",
                scene.order.name(&study.attributes)
            );
            page.figure(
                titled(title, Plot::Heat.figure(&scene))
                    .noted(["triangles mark shared rises and falls"]),
            );
            if people.comparison.is_some() {
                page.figure(Plot::Groups.figure(&scene));
            }
        }
        let [groups, individuals, moments] =
            listeners::parts(study, people, &mut serde_json::json!({}));
        page.append(groups);
        page.fold("How the listeners differ, and each of them", |page| {
            page.append(individuals)
        });
        page.fold("Agreement in each piece, and shared moments", |page| {
            page.append(moments)
        });
    }
    if let Ok(report) = ratings::report(study, &dossier.listeners) {
        page.fold(
            "Cleaning, and each listener's agreement with the others",
            |page| page.append(report.document),
        );
    }
}

fn write_model(page: &mut Document, modelled: &Modelled, scene: &Scene) {
    let (summary, study) = (&modelled.summary, scene.study);
    page.section("The model and its diagnostics");
    fit::write_description(page, summary);
    page.figure(titled(
        "The autocorrelation of the residuals",
        Plot::Autocorrelation.figure(scene),
    ));
    page.fold("Information criteria, residuals and poles", |page| {
        fit::write_other_scores(page, summary);
        fit::write_diagnostics(page, summary);
        page.figure(Plot::Poles.figure(scene));
    });
    page.fold("Piece by piece", |page| {
        for song in write_songs(page, summary) {
            page.figure(Plot::Fit.figure(&Scene {
                song,
                show_bands: true,
                ..*scene
            }));
        }
    });
    page.fold("Step responses", |page| {
        if summary.model.origin() != Origin::ByHand {
            page.text("This model was selected on the same songs, so these bands and grades are too sure of it.");
        }
        page.figure(Plot::StepGrid.figure(scene));
        if !modelled.steps.is_empty() {
            page.append(steps::report(&modelled.steps, &summary.evaluation.folded.data).document);
        }
    });
    page.fold("Equations and coefficients", |page| {
        page.code(equations::lines(&summary.evaluation.model, &study.outputs));
        fit::write_coefficients(page, summary);
    });
    page.fold(
        "Comparison with the workspace's other models, and those of Korhonen (2004)",
        |page| {
            page.append(
                compare::comparison(&modelled.comparison, &study.outputs, None, study.level)
                    .document,
            );
        },
    );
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

fn write_predictions(page: &mut Document, scene: &Scene) {
    let study = scene.study;
    let songs = || {
        study
            .songs
            .iter()
            .enumerate()
            .filter_map(|(place, song)| Some((place, song, song.prediction.as_ref()?)))
    };
    page.figure(titled(
        "What the general model predicts",
        Plot::Pieces.figure(scene),
    ));
    let header = study.outputs.iter().flat_map(|name| {
        [
            format!("mean {name}"),
            "least".to_owned(),
            "greatest".to_owned(),
        ]
    });
    let rows = songs().map(|(_, song, prediction)| {
        let cells = prediction
            .curves
            .iter()
            .flat_map(|curve| [mean(curve), Span::of(curve).low, Span::of(curve).high]);
        [song.name().to_owned()]
            .into_iter()
            .chain(cells.map(|value| fixed(value, 2)))
            .collect()
    });
    page.table(Table::new(
        1,
        ["piece".to_owned()].into_iter().chain(header),
        rows,
    ));
    for (_, song, prediction) in songs() {
        let doubts = prediction.model.doubts(&Vec::from_iter(
            prediction.music.inputs.iter().map(Vec::as_slice),
        ));
        page.texts(
            doubts
                .iter()
                .map(|doubt| format!("Warning: {}: {doubt}.", song.name())),
        );
    }
    page.fold(
        format!(
            "Piece by piece, with the bands in which ratings could lie; up to {MAX_SONGS_DRAWN}"
        ),
        |page| {
            for (song, ..) in songs().take(MAX_SONGS_DRAWN) {
                page.figure(Plot::Fit.figure(&Scene {
                    song,
                    show_bands: true,
                    ..*scene
                }));
                page.figure(Plot::Drivers.figure(&Scene { song, ..*scene }));
            }
        },
    );
}

/// What the measured features are.
pub(super) fn write_inputs(page: &mut Document, dossier: &Dossier, regressions: &[OverSongs]) {
    let features = Vec::from_iter(
        super::methods::inputs(dossier, regressions)
            .into_iter()
            .filter_map(|name| catalogue::find(&name)),
    );
    if !features.is_empty() {
        let rows = features.iter().map(|feature| {
            vec![
                feature.name.clone(),
                feature.unit.to_owned(),
                feature.meaning.clone(),
            ]
        });
        page.fold("What each feature measures", |page| {
            page.table(Table::new(3, ["feature", "unit", "meaning"], rows))
        });
    }
}
