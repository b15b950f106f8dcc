//! What a co-author reads first.

use crate::analysis::{Dossier, Modelled, OverSongs, People};
use crate::effects::Effects;
use crate::model::Centre;
use crate::report::effects::{clear, sentence};
use crate::report::words::{count, fixed, interval, level, listed, percent};
use crate::report::{Document, advice, origin};
use crate::series::stats::{argmax, mean};
use crate::study::Study;

/// Effects that get a sentence here, for each output.
const MAX_FINDINGS: usize = 3;

pub(super) fn write(page: &mut Document, dossier: &Dossier, regressions: &[OverSongs]) {
    let study = dossier.study;
    if study.is_unrated {
        return page.texts(predictions(study));
    } else if regressions.is_empty() || !study.workspace.is_table {
        page.text(ratings(dossier));
    }
    page.texts(study.whose_ratings());
    page.texts(regressions.iter().map(regression));
    if let Some(modelled) = &dossier.modelled {
        page.texts(modelled.effects.as_ref().ok().map(findings));
        page.text(scores(modelled));
        let warnings = advice::warnings(modelled.summary.model, modelled.summary.evaluation);
        page.texts(
            warnings
                .iter()
                .map(|warning| format!("Warning: {warning}.")),
        );
    }
    if let Ok(people) = &dossier.people {
        page.text(listeners(people));
    }
    if !study.notices().is_empty() {
        page.text(format!(
            "The record at the end has {} about the files.",
            count(study.notices().len(), "notice")
        ));
    }
}

fn ratings(dossier: &Dossier) -> String {
    let (study, agreements) = (dossier.study, &dossier.listeners.agreements);
    let (outputs, pieces) = (listed(&study.outputs), count(study.panels().len(), "piece"));
    let when = if study.is_static {
        "once"
    } else {
        "from moment to moment"
    };
    let alphas = study
        .outputs
        .iter()
        .zip(agreements)
        .filter_map(|(name, found)| Some(format!("{} for {name}", fixed(found.alpha?, 2))));
    match (
        agreements.iter().map(|found| found.raters).max(),
        Vec::from_iter(alphas),
    ) {
        (Some(raters @ 2..), alphas) if !alphas.is_empty() => format!(
            "{raters} listeners rated {outputs} {when} in {pieces}. Over all pieces, the reliability of their mean (Cronbach's α) is {}.{}",
            listed(&alphas),
            within_pieces(dossier)
        ),
        _ => format!("The data are ratings of {outputs}, made {when} in {pieces}."),
    }
}

/// α is mostly of the differences between pieces, which effects and moments do not use.
fn within_pieces(dossier: &Dossier) -> String {
    /// Below this, most of the change is the listeners' own noise.
    const LOW: f64 = 0.5;
    let all = dossier
        .study
        .outputs
        .iter()
        .zip(&dossier.listeners.ceilings);
    let known = Vec::from_iter(all.filter_map(|(name, ceiling)| Some((name, ceiling.within?))));
    if known.is_empty() || dossier.study.is_static {
        return String::new();
    }
    let values = Vec::from_iter(
        known
            .iter()
            .map(|(name, within)| format!("{} for {name}", fixed(*within, 2))),
    );
    let low = Vec::from_iter(
        known
            .iter()
            .filter(|(_, within)| *within < LOW)
            .map(|(name, _)| name),
    );
    let warning = if low.is_empty() {
        String::new()
    } else {
        format!(
            ", so the listeners share little of the change in {}",
            listed(&low)
        )
    };
    format!(
        " That of the change within pieces (split-half) is {}{warning}.",
        listed(&values)
    )
}

fn findings(effects: &Effects) -> String {
    let (mut sentences, mut without, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
    for (output, name) in effects.data.outputs.iter().enumerate() {
        let mut found = effects.ranked(output);
        found.retain(|effect| clear(effects, effect).is_some());
        let (firm, loose): (Vec<_>, Vec<_>) = found.into_iter().partition(|effect| {
            effect
                .finding
                .as_ref()
                .is_ok_and(|finding| effects.is_significant(finding.p_adjusted))
        });
        sentences.extend(
            firm.iter()
                .take(MAX_FINDINGS)
                .map(|effect| sentence(effects, effect)),
        );
        if let Some(more @ [_, ..]) = firm.get(MAX_FINDINGS..) {
            let names = Vec::from_iter(more.iter().map(|effect| effects.name_of(effect)));
            sentences.push(format!("Besides these, {name} follows {}.", listed(&names)));
        }
        without.extend(firm.is_empty().then_some(name.as_str()));
        doubtful.extend(
            loose
                .iter()
                .map(|effect| format!("{} on {name}", effects.name_of(effect))),
        );
    }
    if !without.is_empty() {
        sentences.push(format!(
            "Among {} tested, no effect on {} stays significant after adjustment, which does not show that there is none.",
            count(effects.data.inputs.len(), "feature"),
            without.join(" or ")
        ));
    }
    sentences.extend((!doubtful.is_empty()).then(|| {
        format!(
            "Significant only before adjustment, and so perhaps chance: {}.",
            listed(&doubtful)
        )
    }));
    sentences.join(" ")
}

fn scores(modelled: &Modelled) -> String {
    let (summary, evaluation) = (&modelled.summary, modelled.summary.evaluation);
    let sums = match &evaluation.held_out {
        Ok(held_out) => &held_out.sums,
        Err(reason) => return format!("The model has no held-out score: {reason}."),
    };
    let mut sentences = vec![match (evaluation.is_blocked(), sums.centre) {
        (true, _) => "A model predicted change within blocks of time that it had not seen, from the music alone. That says nothing of other pieces.",
        (false, Centre::Song) => "A model predicted the change within pieces that it had not seen, from the music alone.",
        (false, Centre::Global) => "A model predicted the ratings of pieces that it had not seen, from the music alone.",
    }
    .to_owned()];
    for (output, name) in summary.study.outputs.iter().enumerate() {
        let score = sums.score(output);
        let Some(r2) = score.r2 else { continue };
        let range = match sums.interval(output) {
            Ok(range) => format!("{} CI {}", level(sums.level), interval(Some(range), 2)),
            Err(_) => "too uncertain for an interval".to_owned(),
        };
        let within = score.r2_within.filter(|_| sums.centre == Centre::Global);
        let figures = format!(
            "R² = {}, {range}{}",
            fixed(r2, 2),
            within.map_or(String::new(), |r2| format!(
                "; within pieces, {}",
                fixed(r2, 2)
            ))
        );
        sentences.push(match origin::beats_no_inputs(evaluation, output) {
            _ if r2 < 0.005 => format!("For {name}, it did no better than a constant ({figures})."),
            Some(false) => format!("It explained {} of the variance of {name} ({figures}), which is not clearly better than ignoring the music.", percent(r2)),
            _ => format!("It explained {} of the variance of {name} ({figures}).", percent(r2)),
        });
    }
    let is_of_levels = |output: usize| {
        sums.score(output)
            .r2
            .zip(sums.score(output).r2_within)
            .is_some_and(|(all, within)| all > 0.1 && within < all / 3.0)
    };
    let of_levels = Vec::from_iter(
        summary
            .study
            .outputs
            .iter()
            .enumerate()
            .filter(|(output, _)| is_of_levels(*output))
            .map(|(_, name)| name),
    );
    sentences.extend((!of_levels.is_empty()).then(|| format!("For {}, that is mostly the differences between pieces, and not the change within them.", listed(&of_levels))));
    if let (Some(chosen), Some(_)) = (&summary.model.provenance, &evaluation.choices) {
        sentences.push(format!("A {0} chose the model, and these scores allow for that: the {0} was repeated without whatever was scored.", chosen.by.name()));
    }
    sentences.extend(origin::of_tries(
        summary.model.origin(),
        &summary.tried,
        summary.study.sealed_count() > 0,
    ));
    sentences.join(" ")
}

fn listeners(people: &People) -> String {
    let together = &people.together;
    let mut sentences = Vec::new();
    if together.pieces.iter().any(|piece| piece.activity.is_some()) {
        sentences.push(format!(
            "The listeners rose or fell together, beyond chance, at {}; any at the start of a piece are counted too.",
            count(together.moments().count(), "moment")
        ));
    }
    sentences.extend(
        together
            .clusters
            .p
            .map(|_| match together.clusters.members.len() {
                0 => "No clusters of listeners were found.".to_owned(),
                clusters => format!("The listeners fall into {clusters} clusters."),
            }),
    );
    if let Some(comparison) = &people.comparison {
        let clear = comparison
            .differences
            .iter()
            .filter(|difference| together.audience.is_significant(difference.p_adjusted));
        sentences.push(format!(
            "By {}, {} of {} were significant after adjustment.",
            comparison.by,
            clear.count(),
            count(comparison.differences.len(), "difference")
        ));
    }
    sentences.join(" ")
}

fn regression(regressed: &OverSongs) -> String {
    let (target, design) = (regressed.asked.target_name(), &regressed.design);
    let (inputs, pieces) = (
        count(design.inputs.len(), "input"),
        count(design.songs.len(), "piece"),
    );
    match regressed.regression.cv_r2 {
        Some(r2 @ 0.005..) => format!(
            "Over {pieces}, {inputs} explained {} of the variance of {target} in pieces that the regression had not seen (R² = {}).",
            percent(r2),
            fixed(r2, 2)
        ),
        Some(r2) => format!(
            "Over {pieces}, {inputs} predicted {target} in unseen pieces no better than a constant (R² = {}).",
            fixed(r2, 2)
        ),
        None => format!("The regression of {target} over {pieces} has no held-out score."),
    }
}

fn predictions(study: &Study) -> Vec<String> {
    let songs = Vec::from_iter(
        study
            .songs
            .iter()
            .filter_map(|song| Some((song.name(), song.prediction.as_ref()?))),
    );
    let mut lines = vec![format!(
        "Nobody has rated this music. A general model predicted {} for {} from the music alone, on scales from −1 to 1. These are no listeners' ratings, and valence is the less certain.",
        listed(&study.outputs),
        count(songs.len(), "piece")
    )];
    for (output, name) in study.outputs.iter().enumerate().filter(|_| songs.len() > 1) {
        let means = Vec::from_iter(
            songs
                .iter()
                .map(|(_, prediction)| mean(&prediction.curves[output])),
        );
        let [highest, lowest] = [1.0, -1.0].map(|sign| {
            let song = argmax(means.iter().map(|mean| sign * mean)).unwrap_or(0);
            format!("{} ({})", songs[song].0, fixed(means[song], 2))
        });
        lines.push(format!(
            "Mean {name} is highest in {highest} and lowest in {lowest}."
        ));
    }
    lines
}
