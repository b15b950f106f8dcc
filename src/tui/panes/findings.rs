//! What a search or a comparison has found, in words.

use std::sync::Arc;

use crate::analysis::NamedModel;
use crate::explore::{Outcome, Session, changes};
use crate::report::search::size;
use crate::report::words::{count, interval, signed};
use crate::report::{advice, origin};
use crate::tui::{Action, App};
use crate::validate::{Progress, ScanGrid};

pub fn notices(session: &Session) -> Vec<String> {
    let of_fit = |outcome: &Arc<Outcome>| advice::warnings(&outcome.model, &outcome.evaluation);
    let mut warnings = session.outcome.as_ref().map(of_fit).unwrap_or_default();
    let withheld = session
        .evaluation()
        .and_then(|evaluation| evaluation.model.withheld);
    warnings.extend(
        withheld.map(|reason| format!("standard errors, stars and bands are withheld: {reason}")),
    );
    let all: Vec<String> = session
        .notices
        .iter()
        .chain(&warnings)
        .map(|notice| format!("  •  {notice}"))
        .collect();
    let doubts = if all.is_empty() {
        vec!["Nothing is doubtful about these files.".to_owned()]
    } else {
        all
    };
    [
        doubts,
        vec![String::new()],
        crate::report::check::reading(&session.study).lines(),
    ]
    .concat()
}

pub fn scan_status(app: &App) -> String {
    let (analyses, points) = (&app.session.analyses, ScanGrid::default().size());
    match analyses.scan.job.is_running() {
        true => format!(
            "scanning: {} of {points}; {} cancels",
            analyses.scan.done,
            app.look.keys.key(Action::Cancel)
        ),
        false => format!(
            "{} scans {points} ARX models of these inputs",
            app.look.keys.key(Action::Scan)
        ),
    }
}

pub fn text(app: &App) -> (String, Vec<String>) {
    let (session, keys) = (&app.session, &app.look.keys);
    let search = &session.analyses.search;
    if search.job.is_running() {
        let Progress {
            tried,
            searches_done,
            best,
        } = &search.progress;
        let searches = session.modelling.as_ref().map_or(0, |modelling| {
            modelling.folded.validation().folds.count() + 1
        });
        let cancel = keys.key(Action::Cancel);
        let mut lines = vec![format!(
            "{} tried; {searches_done} of {searches} searches done. {cancel} cancels.",
            count(*tried, "structure")
        )];
        lines.extend(
            best.iter()
                .flat_map(|best| [String::new(), format!("Best so far: {}.", size(best))]),
        );
        return ("Search · running".to_owned(), lines);
    }
    if let Some(other) = &session.analyses.comparison.with {
        return (
            format!("Against {}", other.name),
            comparison(session, other),
        );
    }
    if let Some(outcome) = session
        .outcome
        .as_ref()
        .filter(|outcome| outcome.evaluation.choices.is_some())
    {
        let lines = origin::of_choice(&outcome.model, &outcome.evaluation);
        return (
            format!("Chosen · {}", size(&outcome.model.structure)),
            lines,
        );
    }
    let origin = session.draft.model.origin();
    let mut lines = Vec::from_iter(origin::of_tries(
        origin,
        &session.tried,
        session.study.sealed_count() > 0,
    ));
    lines.push(format!(
        "{} searches for a model, and scores the search itself on held-out songs.",
        keys.key(Action::Search)
    ));
    lines.push(format!(
        "{} sets an entry of the board beside the model being edited.",
        keys.key(Action::Compare)
    ));
    ("Search and compare".to_owned(), lines)
}

fn comparison(session: &Session, other: &NamedModel) -> Vec<String> {
    let sums = [
        session.evaluation(),
        session.analyses.comparison.evaluation.as_ref(),
    ]
    .map(|fit| fit?.held_out_sums());
    let (study, structure) = (&session.study, &session.draft.model.structure);
    let differences = changes(&other.structure, structure, &study.outputs, study.rate());
    let gain = |(output, name): (usize, &String)| match sums[0]
        .zip(sums[1])
        .and_then(|(now, then)| now.gain_over(then, output))
    {
        Some((gain, range)) => format!(
            "{name} {} ({}): {}",
            signed(gain),
            interval(range, 3),
            advice::on_gain(range)
        ),
        None => format!("{name}: no pair of like scores"),
    };
    session
        .study
        .outputs
        .iter()
        .enumerate()
        .map(gain)
        .chain(
            [other, &session.draft.model]
                .into_iter()
                .filter_map(|model| Some(format!("{}: {}", model.name, origin::label(model)?))),
        )
        .chain([String::new()])
        .chain(if differences.is_empty() {
            vec!["The structures are the same.".to_owned()]
        } else {
            differences
        })
        .collect()
}
