//! The line that says in plain words what the cursor is on.

use super::model::{hint, lags, setting_name, stroke_key};
use crate::explore::Session;
use crate::features::catalogue;
use crate::model::{Edit, Setting};
use crate::report::words::{clock, count};
use crate::report::{self, Plot, advice};
use crate::study::State;
use crate::tui::editor::{Row, Stroke};
use crate::tui::{Action, App, Pane};
use crate::validate::Leftover;

fn input(name: &str) -> String {
    catalogue::find(name).map_or_else(
        || format!("{name}: one of your own columns"),
        |feature| format!("{name}: {}", report::catalogue::explain(feature)),
    )
}

pub fn describe_edit(session: &Session, edit: Edit) -> String {
    let (structure, outputs) = (&session.draft.model.structure, &session.study.outputs);
    let pair = |input: usize, output: Option<usize>| {
        format!(
            "{}{}",
            structure.inputs[input].name,
            output.map_or(String::new(), |output| format!(" → {}", outputs[output]))
        )
    };
    let way = |step: isize| if step > 0 { "raised" } else { "lowered" };
    match edit {
        Edit::Toggle { input, output } => format!("toggled {}", pair(input, output)),
        Edit::Order {
            input,
            output,
            step,
        } => format!("{} the order of {}", way(step), pair(input, output)),
        Edit::Delay {
            input,
            output,
            step,
        } => format!("{} the delay of {}", way(step), pair(input, output)),
        Edit::Transform { input, to } => format!("took the {} of {}", to.name(), pair(input, None)),
        Edit::Step {
            setting: Setting::Prior,
            ..
        } => "changed the prior".to_owned(),
        Edit::Step { setting, step } => format!(
            "{} {}",
            way(step),
            setting_name(setting, structure, outputs)
        ),
    }
}

fn cell(app: &App) -> Vec<String> {
    let (session, structure, output) = (
        &app.session,
        &app.session.draft.model.structure,
        app.editor.output,
    );
    let Some(row) = app.editor.row() else {
        return vec!["no input passes the filter".to_owned()];
    };
    let (mut parts, strokes) = match row {
        Row::Group(group) => {
            let group = &app.editor.groups[group];
            let way = if app.editor.shows_all(group) {
                "folds"
            } else {
                "lists all"
            };
            return vec![format!(
                "{}: {} {way} its {}",
                group.name,
                app.look.keys.key(Action::Toggle),
                count(group.members.len(), "input")
            )];
        }
        Row::Input(index) => {
            let own = &structure.inputs[index];
            let link = output
                .map(|output| (own.links[output], &session.study.outputs[output]))
                .filter(|(link, _)| link.on);
            let of_link = link.map(|(link, output)| {
                format!(
                    "{output} follows {} of {} s before (nb = {}, nk = {})",
                    own.name,
                    lags(link, session.study.rate()),
                    link.nb,
                    link.nk
                )
            });
            let adds = if output.map_or(own.is_on(), |output| own.links[output].on) {
                "adds"
            } else {
                "would add"
            };
            let worth = hint(app, Stroke::Toggle, row, output)
                .map(|(worth, _)| format!("it {adds} {worth} to held-out R²"));
            (
                Vec::from_iter(
                    [of_link.unwrap_or_else(|| input(&own.name))]
                        .into_iter()
                        .chain(worth),
                ),
                &Stroke::ALL[1..],
            )
        }
        Row::Setting(which @ Setting::Key(key, _)) => (
            vec![format!("{key}: {}", structure.meaning_of(which))],
            &Stroke::ALL[1..3],
        ),
        Row::Setting(which) => (
            vec![structure.meaning_of(which).to_owned()],
            &Stroke::ALL[1..3],
        ),
    };
    parts.extend(strokes.iter().filter_map(|&stroke| {
        Some(format!(
            "{} gives {}",
            stroke_key(app, stroke),
            hint(app, stroke, row, output)?.0
        ))
    }));
    parts
}

fn song(app: &App) -> String {
    let study = &app.session.study;
    let Some(song) = study.songs.get(app.songs.chosen) else {
        return String::new();
    };
    let facts = match &song.state {
        State::Ready(_) if study.is_unrated => {
            return [song.name()]
                .into_iter()
                .chain(song.warnings.iter().map(String::as_str))
                .collect::<Vec<_>>()
                .join("; ");
        }
        State::Failed(error) => return error.to_string(),
        State::Ready(recording) => format!(
            "{}, {} used, ",
            clock(
                recording
                    .music
                    .time(recording.music.heard_rows, study.rate())
            ),
            count(recording.rows_used(), "row")
        ),
        State::Waiting | State::NoMusic => String::new(),
    };
    format!(
        "{}: {facts}{}{}",
        song.name(),
        count(song.panel.raters.len(), "rater"),
        song.warnings
            .first()
            .map_or(String::new(), |warning| format!("; {warning}"))
    )
}

/// The most useful part first.
pub fn explain(app: &App) -> Vec<String> {
    match app.focus {
        Pane::Model => cell(app),
        Pane::Board => [
            "● edited, ○ compared, ★ pinned, ! flattered",
            "`song`, `part` score other things",
            "`refit`: not yet scored on these data",
        ]
        .map(str::to_owned)
        .to_vec(),
        _ => vec![pane(app)],
    }
}

fn pane(app: &App) -> String {
    let (session, key) = (&app.session, |action| app.look.keys.key(action));
    let leftover = session
        .analyses
        .leftovers
        .iter()
        .zip(&session.study.outputs)
        .find_map(|(leftover, output)| Some((leftover.as_ref()?, output)));
    match app.focus {
        Pane::Verdict | Pane::Plot(Plot::Fit) if session.study.is_unrated => format!("predicted from the music alone; {} shows where listeners' ratings could lie", key(Action::Bands)),
        Pane::Model | Pane::Board | Pane::Verdict => String::new(),
        Pane::Sentences | Pane::Plot(Plot::Effects) => format!("what a lasting rise of one standard deviation (SD) does to the rating; {} adopts the delays", key(Action::AdoptDelays)),
        Pane::Plot(Plot::Fit) if session.evaluation().is_some_and(|fit| fit.is_blocked()) => "the simulation is blind: each block comes from the music, by a model that never saw its ratings".to_owned(),
        Pane::Songs => song(app),
        Pane::Plot(Plot::Feature | Plot::Music) if !session.study.is_unrated => app.editor.input.as_deref().map(input).unwrap_or_default(),
        Pane::Plot(Plot::Autocorrelation | Plot::CrossCorrelation) => {
            match leftover {
                Some((Leftover { input, lag }, output)) => format!("for {output}, {}", advice::on_leftover(input, *lag)),
                None => format!(
                    "a good model leaves errors inside the band; {} shows this song's alone",
                    key(Action::SongResiduals)
                ),
            }
        }
        Pane::Plot(Plot::Step | Plot::StepGrid) => {
            format!("what follows a rise of one standard deviation; {} adopts the data's delays", key(Action::AdoptDelays))
        }
        Pane::Plot(Plot::Fit) => {
            "the simulation is blind: it comes from the music, by a model that never saw this song".to_owned()
        }
        Pane::Plot(Plot::Scan) => format!("arrows choose a point, and {} adopts it", key(Action::Choose)),
        Pane::Plot(plot) => strum::EnumMessage::get_documentation(&plot).unwrap_or_default().to_lowercase(),
        Pane::Scores => {
            "R² is 1 for a perfect simulation and 0 for a constant; the ceiling is the raters' own reliability"
                .to_owned()
        }
        Pane::Findings => {
            "a gain is more than chance if its interval leaves out 0".to_owned()
        }
        Pane::Raters | Pane::Agreement => {
            "r is a rater's correlation with the others; α is their mean's reliability".to_owned()
        }
        Pane::Moments => "more listeners move within 2 s than chance would have anywhere in the song".to_owned(),
        Pane::Equations => "the model of all songs, in the data's own units".to_owned(),
        Pane::Predictors => session
            .regressor
            .values
            .names
            .get(app.scroll(Pane::Predictors).cursor)
            .and_then(|name| catalogue::find(name))
            .map_or(
                "r is alone, and β beside the others; sr² is the R² that is lost without it".to_owned(),
                |feature| input(&feature.name),
            ),
        Pane::Predicted | Pane::Correlations | Pane::RegressionScores => {
            "scaling and tuning happen inside the folds".to_owned()
        }
    }
}
