//! What is said of how a model was chosen, wherever its score is shown.

use serde_json::{Value, json};

use super::scores::by_output;
use super::words::{count, score};
use crate::analysis::{NamedModel, Origin, Tried};
use crate::error::some_of;
use crate::series::Prior;
use crate::validate::Evaluation;
use crate::workspace::{Chooser, GENERAL, digest};

/// Inputs whose counts are spelt out.
const MAX_INPUTS_LISTED: usize = 12;

/// A word or two for beside the score.
pub fn label(model: &NamedModel) -> Option<String> {
    match model.origin() {
        Origin::ByHand => None,
        Origin::Chosen(_) if model.is_flattered() => Some("FLATTERED by picked inputs".to_owned()),
        Origin::Chosen(by) => Some(format!("nested {}", by.name())),
        Origin::EditedAfter(by) => Some(format!("FLATTERED by a {}", by.name())),
        Origin::Unrecorded => Some("maybe FLATTERED".to_owned()),
    }
}

/// Whose ratings the built-in model learnt from.
pub const GENERAL_CREDIT: &str = "learnt from the listeners of DEAM (Aljanaki, Yang & Soleymani 2017) and VGMIDI (Ferreira & Whitehead 2019)";

pub fn of_prior(prior: &Prior) -> String {
    match prior.name.as_str() {
        GENERAL => format!("It corrects the prior `general`, which {GENERAL_CREDIT}."),
        name => format!("It corrects the prior `{name}`."),
    }
}

/// Why the held-out score may not be quoted.
pub fn warning(model: &NamedModel) -> Option<String> {
    match model.origin() {
        Origin::Chosen(by) if model.is_flattered() => Some(format!(
            "the {}'s inputs were picked after {} had been tried on these songs. Nesting does not cover that, \
             so the held-out score is flattered unless you had fixed the inputs beforehand",
            by.name(),
            count(model.picked_after()?, "structure")
        )),
        Origin::ByHand | Origin::Chosen(_) => None,
        Origin::EditedAfter(by) => Some(format!(
            "this model came from a {0} of all these songs but is not the {0}'s own choice, so its held-out score is \
             flattered; quote that of a model as the {0} left it",
            by.name()
        )),
        Origin::Unrecorded => Some(
            "if a search found this model, that was not recorded and its held-out score is flattered; \
             search again, or rename a model of your own"
                .to_owned(),
        ),
    }
}

/// Whether the score's interval lies above that of no inputs; none where either is missing.
pub(super) fn beats_no_inputs(evaluation: &Evaluation, output: usize) -> Option<bool> {
    let (gain, interval) = evaluation
        .held_out_sums()?
        .gain_over(&evaluation.no_inputs()?, output)?;
    Some(gain > 0.0 && interval?.low > 0.0)
}

/// For a model as a search or a scan left it.
pub fn of_choice(model: &NamedModel, evaluation: &Evaluation) -> Vec<String> {
    let (Some(provenance), Some(choices)) = (&model.provenance, &evaluation.choices) else {
        return Vec::new();
    };
    let (by, outputs) = (provenance.by.name(), &evaluation.folded.data.outputs);
    let mut lines = vec![format!(
        "A {by} chose this model from {}. The score is nested: the whole {by} was repeated inside each fold.",
        count(provenance.tried, "structure")
    )];
    if digest(&choices.on_all) != provenance.structure {
        lines.push(format!(
            "On today's data, which the score is for, the {by} would choose another model."
        ));
    }
    let unbeaten =
        (0..outputs.len()).filter(|&output| beats_no_inputs(evaluation, output) == Some(false));
    let unbeaten: Vec<&str> = unbeaten.map(|output| outputs[output].as_str()).collect();
    if !unbeaten.is_empty() {
        lines.push(format!(
            "For {}, the {by} does not beat a model with no inputs by more than chance.",
            some_of(&unbeaten)
        ));
    }
    if let Some(prior) = &provenance.prior {
        let kept = choices
            .without_fold
            .iter()
            .filter(|chosen| chosen.prior.is_some());
        lines.push(format!(
            "{} of the {} folds kept the prior `{prior}`.",
            kept.count(),
            choices.without_fold.len()
        ));
    }
    let counts = choices.input_counts();
    if provenance.by == Chooser::Search && !counts.is_empty() {
        let mut listed: Vec<String> = counts
            .iter()
            .take(MAX_INPUTS_LISTED)
            .map(|(input, folds)| format!("{input} {folds}"))
            .collect();
        listed.extend(
            (counts.len() > listed.len())
                .then(|| format!("and {} more in the JSON", counts.len() - listed.len())),
        );
        lines.push(format!(
            "How many of the {} folds chose each input: {}.",
            choices.without_fold.len(),
            listed.join(", ")
        ));
    }
    lines
}

/// The score that a choice would have if the choosing were forgotten.
pub fn of_selection(evaluation: &Evaluation) -> Option<Vec<String>> {
    let sums = evaluation
        .choices
        .as_ref()
        .and(evaluation.own_sums.as_ref())?;
    Some(sums.all_r2().into_iter().map(score).collect())
}

/// For a model that is, in the end, the user's own choice.
pub fn of_tries(origin: Origin, tried: &Tried, has_seal: bool) -> Option<String> {
    if matches!(origin, Origin::Chosen(_)) || tried.by_hand() + tried.by_program() < 2 {
        return None;
    }
    let by_program = if tried.by_program() == 0 {
        String::new()
    } else {
        format!(", and {} by search or scan", tried.by_program())
    };
    Some(format!(
        "Tried on these songs: {} by hand{by_program}. The best of several scores too well. For a final score, {}.",
        count(tried.by_hand(), "structure"),
        if has_seal {
            "open the seal"
        } else {
            "put songs that no model has met under `sealed` in [songs]"
        }
    ))
}

/// `null` unless the model is as a search or a scan left it.
pub fn chosen_json(model: &NamedModel, evaluation: Option<&Evaluation>) -> Value {
    let (Origin::Chosen(by), Some(provenance)) = (model.origin(), &model.provenance) else {
        return Value::Null;
    };
    let mut chosen = json!({ "by": by, "tried": provenance.tried });
    if let Some((evaluation, choices)) =
        evaluation.and_then(|evaluation| Some((evaluation, evaluation.choices.as_ref()?)))
    {
        chosen["folds"] = json!(choices.without_fold.len());
        chosen["folds_by_input"] = Value::from_iter(choices.input_counts());
        chosen["would_choose_again"] = json!(digest(&choices.on_all) == provenance.structure);
        chosen["beats_no_inputs"] = by_output(&evaluation.folded.data.outputs, |output| {
            beats_no_inputs(evaluation, output)
        });
    }
    chosen
}
