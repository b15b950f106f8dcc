//! What `affectid fit` prints.

use std::time::Duration;

use serde_json::{Value, json};

use super::scores::{Headline, by_output, scores_json};
use super::words::{self, count, number, percent, score};
use super::{Document, Report, Table, advice, origin, scores};
use crate::analysis::{Origin, Summary};
use crate::model::Term;
use crate::series::stats::normal_width;
use crate::validate::{Criteria, Differences, Leftover, ScoreSums};

/// Pairs of collinear inputs that are named.
const MAX_PAIRS: usize = 6;

/// `sealed` are the sealed songs' sums, if the seal was opened.
pub fn report(summary: &Summary, sealed: Option<&ScoreSums>, load_time: Duration) -> Report {
    let (mut document, study) = (Document::default(), summary.study);
    write_description(&mut document, summary);
    write_held_out(&mut document, summary);
    document.texts(origin::of_tries(
        summary.model.origin(),
        &summary.tried,
        study.sealed_count() > 0,
    ));
    if let Some(sealed) = sealed {
        document.append(scores::sealed(
            sealed,
            summary.evaluation,
            &summary.ceilings,
        ));
    } else if study.sealed_count() > 0 {
        document.text(format!(
            "Sealed and not used: {}. `--open-seal` scores them.",
            count(study.sealed_count(), "song")
        ));
    }
    write_other_scores(&mut document, summary);
    write_diagnostics(&mut document, summary);
    write_coefficients(&mut document, summary);
    Report {
        document,
        json: as_json(summary, sealed, load_time),
    }
}

pub fn warnings(summary: &Summary) -> Vec<String> {
    let mut warnings = advice::warnings(summary.model, summary.evaluation);
    let pairs: Vec<String> = summary
        .collinear
        .iter()
        .take(MAX_PAIRS)
        .map(|([a, b], r)| format!("{a} and {b} (r {})", score(*r)))
        .collect();
    if !pairs.is_empty() {
        warnings.push(format!(
            "nearly collinear, so their coefficients mean little one by one: {}",
            pairs.join("; ")
        ));
    }
    warnings
}

pub(super) fn write_description(document: &mut Document, summary: &Summary) {
    let Summary {
        model, evaluation, ..
    } = *summary;
    let (structure, data) = (&evaluation.model.structure, &evaluation.folded.data);
    document.text(format!(
        "Model {}: {}, {}, centre = \"{}\".",
        model.name,
        structure.family().name(),
        count(structure.parameters(), "parameter"),
        structure.centre.name()
    ));
    document.texts(structure.prior.as_ref().map(origin::of_prior));
    document.text(format!(
        "{}, {} at {} Hz, {} of ratings interpolated.",
        count(data.songs.len(), "song"),
        count(evaluation.samples(), "row"),
        data.rate,
        percent(summary.interpolated)
    ));
    document.texts(
        warnings(summary)
            .iter()
            .map(|warning| format!("Warning: {warning}.")),
    );
}

pub(super) fn write_other_scores(document: &mut Document, summary: &Summary) {
    let (evaluation, data) = (summary.evaluation, &summary.evaluation.folded.data);
    if let Ok(training) = &evaluation.training {
        let cells = |sums: &ScoreSums| sums.all_r2().into_iter().map(score).collect();
        let others = [
            (
                "held out from the fit, but not from the choice",
                origin::of_selection(evaluation),
            ),
            (
                "held out, start fitted to the song's ratings",
                summary.fitted_start.as_ref().map(cells),
            ),
            ("training songs", Some(cells(&training.sums))),
        ];
        let rows = others
            .into_iter()
            .filter_map(|(label, cells)| Some([vec![label.to_owned()], cells?].concat()));
        document.table(Table::new(
            1,
            ["R² that is not blind"]
                .into_iter()
                .chain(data.outputs.iter().map(String::as_str)),
            rows,
        ));
    }
}

pub(super) fn write_held_out(document: &mut Document, summary: &Summary) {
    let Summary {
        model, evaluation, ..
    } = *summary;
    let label = origin::label(model).map_or(String::new(), |label| format!(" ({label})"));
    document.heading(format!(
        "Held-out {}, blind simulation of {}{label}",
        words::held_out(evaluation.is_blocked()),
        words::centring(model.structure.centre, evaluation.is_blocked())
    ));
    if let Err(reason) = &evaluation.held_out {
        document.text(format!("There is no held-out score: {reason}."));
    }
    Headline::of(summary).write(document, &summary.study.outputs);
    document.texts(origin::of_choice(model, evaluation));
}

pub(super) fn write_diagnostics(document: &mut Document, summary: &Summary) {
    let (evaluation, model) = (summary.evaluation, &summary.evaluation.model);
    let Criteria { fpe, aic, bic } = summary.criteria;
    let criteria = aic.zip(bic).map_or(String::new(), |(aic, bic)| {
        format!(", AIC {aic:.1}, BIC {bic:.1}")
    });
    let fpe = fpe.map_or("needs more rows than parameters".to_owned(), number);
    document.heading("Diagnostics");
    document.text(format!(
        "FPE {fpe}{criteria}. Poles: {}.",
        advice::on_poles(model)
    ));
    for (output, name) in summary.study.outputs.iter().enumerate() {
        let acf = evaluation.residuals.autocorrelation(output);
        document.text(format!(
            "Residuals of {name}: {} ({} of {} lags outside the {} band, Ljung-Box p {}).",
            advice::on_autocorrelation(acf, model.structure.family()),
            acf.outside(),
            acf.lags.len(),
            words::level(acf.level),
            words::p_value(acf.ljung_box.map(|test| test.1))
        ));
        let Differences { one_step, held_out } = summary.differences[output];
        let one_step = one_step.map_or(String::new(), |r2| {
            format!(
                "; {} one step ahead on the training songs, as in Schubert (2004)",
                score(r2)
            )
        });
        document.text(format!(
            "R² of the differences of {name}: {} held out and blind{one_step}.",
            score(held_out)
        ));
        if let Some(Leftover { input, lag }) = &summary.leftovers[output] {
            document.text(format!("For {name}, {}.", advice::on_leftover(input, *lag)));
        }
    }
    document.texts(advice::on_interpolation(summary.interpolated).map(|note| note + "."));
    for (output, name) in summary.study.outputs.iter().enumerate() {
        let own = model.tuned.iter().filter(|tuned| tuned.output == output);
        let values: Vec<String> = own
            .map(|tuned| format!("{} = {}", tuned.key, words::significant(tuned.value, 2)))
            .collect();
        if !values.is_empty() {
            document.text(format!("For {name}, {}.", values.join(" and ")));
        }
    }
}

pub(super) fn write_coefficients(document: &mut Document, summary: &Summary) {
    let (model, outputs) = (&summary.evaluation.model, &summary.study.outputs);
    let (standard_errors, marks) = (model.standard_errors(), model.marks());
    let is_selected = summary.model.origin() != Origin::ByHand;
    document.heading("Coefficients");
    document.text(format!(
        "{}. `--equations` writes it out.",
        model.structure.family().traits().formula
    ));
    if let Some(reason) = model.withheld {
        document.text(format!("Standard errors and marks are withheld: {reason}."));
    } else if model.structure.is_reduced() {
        document.text("Each fit screens this many inputs, so their terms get no standard error or star. Those that it left out are not listed.");
    } else {
        let (level, width) = (words::level(model.level), normal_width(model.level));
        let share = percent(model.significant_share());
        document.text(match is_selected {
            true => format!(
                "{share} lie beyond {width:.2} standard errors (SE). These terms were selected on the same songs, so a star is no test of one."
            ),
            false => format!("* marks the {share} that are significant at {level}: beyond {width:.2} standard errors (SE)."),
        });
        if !is_selected && summary.tried.by_hand() + summary.tried.by_program() > 1 {
            document.text(
                "That holds for a model fixed beforehand, and not for the best of those tried.",
            );
        }
        if model
            .structure
            .inputs
            .len()
            .checked_sub(1)
            .is_some_and(|last| model.is_anchored(last))
        {
            document.text("The prior's gains are drawn toward a start that is fixed beforehand, so they get no standard error or star. The other terms only correct it.");
        } else if standard_errors.contains(&None) {
            document
                .text("A coefficient has no standard error where the data do not determine it.");
        }
    }
    let star = if is_selected { "* selected" } else { "*" };
    let row = |(i, term): (usize, Term)| {
        vec![
            term.output
                .map_or("state", |output| &outputs[output])
                .to_owned(),
            term.name,
            term.lag.to_string(),
            words::significant(model.theta[i], 6),
            words::significant(standard_errors[i].unwrap_or(f64::NAN), 3),
            if marks[i] == Some(true) { star } else { "" }.to_owned(),
        ]
    };
    let is_reduced = model.structure.is_reduced();
    let terms = model.terms(outputs).into_iter().enumerate();
    document.table(Table::new(
        2,
        ["output", "term", "lag", "value", "SE", ""],
        terms
            .filter(|&(i, _)| !is_reduced || model.theta[i] != 0.0)
            .map(row),
    ));
}

fn as_json(summary: &Summary, sealed: Option<&ScoreSums>, load_time: Duration) -> Value {
    let Summary {
        study, evaluation, ..
    } = *summary;
    let (model, outputs) = (&evaluation.model, &study.outputs);
    let mut scores = json!({
        "held_out": scores_json(outputs, evaluation.held_out_sums()),
        "held_out_fitted_start": scores_json(outputs, summary.fitted_start.as_ref()),
        "training": scores_json(outputs, evaluation.training.as_ref().ok().map(|training| &training.sums)),
    });
    if sealed.is_some() {
        scores["sealed"] = scores_json(outputs, sealed);
    }
    let standard_errors = model.standard_errors();
    let coefficient = |(i, term): (usize, Term)| {
        let output = term.output.map(|output| &outputs[output]);
        json!({ "output": output, "term": term.name, "lag": term.lag, "value": model.theta[i], "sd": standard_errors[i] })
    };
    let residuals = |output: usize| {
        let acf = evaluation.residuals.autocorrelation(output);
        let (statistic, p) = acf.ljung_box.unzip();
        json!({ "acf": acf.values, "band": acf.band, "ljung_box": statistic, "p": p })
    };
    json!({
        "model": {
            "name": summary.model.name,
            "family": model.structure.family(),
            "centre": model.structure.centre,
            "prior": model.structure.prior.as_ref().map(|prior| &prior.name),
            "parameters": model.theta.len(),
            "stable": model.is_stable(),
            "converged": model.converged,
            "significant_share": model.significant_share(),
            "no_standard_errors": model.withheld.map(|reason| reason.to_string()),
            "poles": model.poles().iter().map(|pole| json!({ "re": pole.re, "im": pole.im })).collect::<Vec<_>>(),
            "noise_covariance": model.noise.column_iter().map(|column| column.iter().copied().collect()).collect::<Vec<Vec<f64>>>(),
            "coefficients": model.terms(outputs).into_iter().enumerate().map(coefficient).collect::<Vec<_>>(),
        },
        "chosen": origin::chosen_json(summary.model, Some(evaluation)),
        "flattered": summary.model.is_flattered(),
        "tried": { "by_hand": summary.tried.by_hand(), "by_program": summary.tried.by_program() },
        "songs": evaluation.folded.data.songs.len(),
        "samples": evaluation.samples(),
        "interpolated": summary.interpolated,
        "fpe": summary.criteria.fpe,
        "aic": summary.criteria.aic,
        "bic": summary.criteria.bic,
        "differences": by_output(outputs, |output| summary.differences[output]),
        "validation": words::held_out(evaluation.is_blocked()),
        "seconds": { "load": load_time.as_secs_f64(), "fit": evaluation.fit_time.as_secs_f64(), "validate": evaluation.validation_time.as_secs_f64() },
        "scores": scores,
        "context": Headline::of(summary).json(outputs),
        "no_held_out_score": evaluation.held_out.as_ref().err().map(ToString::to_string),
        "residuals": by_output(outputs, residuals),
        "warnings": warnings(summary),
        "notices": study.notices(),
        "same_music": study.twins,
    })
}
