//! What a search or a comparison has found, in words.

use crate::explore::Session;
use crate::model::Structure;
use crate::report::advice;
use crate::report::words::{count, interval, score, signed};
use crate::tui::{Action, App};
use crate::validate::{ScanGrid, Tallies};
use crate::workspace::ModelSpec;

pub fn notices(session: &Session) -> Vec<String> {
    let mut warnings = session.evaluation().map(advice::warnings).unwrap_or_default();
    let withheld = session.evaluation().and_then(|evaluation| evaluation.model.withheld);
    warnings.extend(withheld.map(|reason| format!("standard errors, stars and bands are withheld: {reason}")));
    let all: Vec<String> = session.notices.iter().chain(&warnings).map(|notice| format!("  •  {notice}")).collect();
    if all.is_empty() { vec!["Nothing is doubtful about these files.".to_owned()] } else { all }
}

pub fn scan_status(app: &App) -> String {
    let (inquiries, points) = (&app.session.inquiries, ScanGrid::default().points());
    match inquiries.scan_job.is_running() {
        true => format!("scanning: {} of {points}; {} cancels", inquiries.scanned, app.look.keys.key(Action::Cancel)),
        false => format!("{} scans {points} ARX models of these inputs", app.look.keys.key(Action::Scan)),
    }
}

fn size(structure: &Structure) -> String {
    format!(
        "{}, {}, {}",
        structure.family.name(),
        count(structure.input_names().len(), "input"),
        count(structure.parameters(), "parameter")
    )
}

pub fn text(app: &App) -> (String, Vec<String>) {
    let (session, keys) = (&app.session, &app.look.keys);
    let (search, outputs) = (&session.inquiries.search, &session.study.outputs);
    let scores = |r2: &[Option<f64>]| {
        outputs.iter().zip(r2).map(|(name, &r2)| format!("{name} {}", score(r2))).collect::<Vec<_>>().join(", ")
    };
    if search.job.is_running() {
        let ((done, all), best) = (search.progress.searches, search.progress.best.as_ref());
        let mut lines = vec![format!(
            "{} tried; {done} of {all} searches done. {} cancels.",
            count(search.progress.tried, "structure"),
            keys.key(Action::Cancel)
        )];
        lines.extend(best.into_iter().flat_map(|(structure, r2)| {
            [
                String::new(),
                format!("Best so far: {}.", size(structure)),
                format!("On the folds that chose it: {}.", scores(r2)),
            ]
        }));
        return ("Search · running".to_owned(), lines);
    }
    if let Some((name, other)) = &session.inquiries.comparison.with {
        return (format!("Against {name}"), comparison(session, other));
    }
    let Some((found, bench, time)) = &search.found else {
        let help = [
            format!(
                "{} searches for a model, and scores the search itself on held-out songs.",
                keys.key(Action::Search)
            ),
            format!("{} sets an entry of the board beside the model being edited.", keys.key(Action::Compare)),
        ];
        return ("Search and compare".to_owned(), vec![help[0].clone(), String::new(), help[1].clone()]);
    };
    let (centre, no_inputs) = (found.structure.centre, Tallies::without_inputs(bench, found.structure.centre));
    let of_output = |(output, name): (usize, &String)| {
        let ceiling = session
            .inquiries
            .ceilings
            .get(output)
            .and_then(|ceiling| ceiling.bound(centre == crate::model::Centre::Song));
        [
            format!(
                "{name} R² {} ({})",
                score(found.nested.r2(output)),
                interval(found.nested.interval(output).ok(), 2)
            ),
            format!("  ceiling {}, no inputs {}", score(ceiling), score(no_inputs.r2(output))),
        ]
    };
    let mut lines: Vec<String> = outputs.iter().enumerate().flat_map(of_output).collect();
    lines.push("Quote these: the search was repeated inside each fold. The scores below flatter it.".to_owned());
    lines.push(format!("{}; {} tried in {:.0} s.", size(&found.structure), found.tried, time.as_secs_f64()));
    ("Search · honest score".to_owned(), lines)
}

fn comparison(session: &Session, other: &Structure) -> Vec<String> {
    let tallies = [session.evaluation(), session.inquiries.comparison.evaluation.as_deref()]
        .map(|fit| Some(&fit?.held_out.as_ref().ok()?.tallies));
    let gain = |(output, name): (usize, &String)| match tallies[0]
        .zip(tallies[1])
        .and_then(|(now, then)| now.gain_over(then, output))
    {
        Some((gain, range)) => format!("{name} {} ({}): {}", signed(gain), interval(range, 3), advice::on_gain(range)),
        None => format!("{name}: no pair of like scores"),
    };
    session
        .study
        .outputs
        .iter()
        .enumerate()
        .map(gain)
        .chain([String::new()])
        .chain(differences(other, &session.draft.structure))
        .collect()
}

/// What changes from one structure to another, a line each. Both list the same inputs.
fn differences(from: &Structure, to: &Structure) -> Vec<String> {
    let [old, new] = [from, to].map(|structure| ModelSpec::of(structure).table());
    let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
    let shown =
        |value: Option<&toml::Value>| value.map_or("–".to_owned(), |value| value.to_string().replace('"', ""));
    let is_changed =
        |key: &&String| !["inputs", "nb", "nk", "transform"].contains(&key.as_str()) && old.get(*key) != new.get(*key);
    let mut lines: Vec<String> = keys
        .filter(is_changed)
        .map(|key| format!("{key}: {} → {}", shown(old.get(key)), shown(new.get(key))))
        .collect();
    let links = |input: &crate::model::Input| {
        input
            .links
            .iter()
            .map(|link| if link.on { format!("{}@{}", link.nb, link.nk) } else { "off".to_owned() })
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (old, new) in from.inputs.iter().zip(&to.inputs) {
        lines.extend(match (old.is_on(), new.is_on()) {
            (false, true) => Some(format!("+ {}", new.label())),
            (true, false) => Some(format!("- {}", old.label())),
            (true, true) if old.transform != new.transform => Some(format!("{} → {}", old.label(), new.label())),
            _ => (links(old) != links(new)).then(|| format!("{}: {} → {}", new.name, links(old), links(new))),
        });
    }
    if lines.is_empty() { vec!["The structures are the same.".to_owned()] } else { lines }
}
