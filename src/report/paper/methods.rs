//! The methods, written from the settings that were used.

use indexmap::IndexSet;

use super::references::{
    ACTIVITY, DEAM, FRIBERG, KORHONEN, LJUNG, References, SIGN_FLIPS, STEP_DOWN, VGMIDI,
};
use crate::analysis::{Dossier, OverSongs, People, Summary};
use crate::effects::Effects;
use crate::features::catalogue::{self, Feature};
use crate::model::Centre;
use crate::regress::{Kernel, Method};
use crate::report::words::{count, level, listed, percent, seconds};
use crate::series::grid::MAX_BRIDGED_GAP;
use crate::series::resampling::DRAWS;
use crate::study::Study;
use crate::workspace::{GENERAL, Outliers};

/// More inputs are counted, and not named.
const MAX_NAMED: usize = 12;

pub(super) fn paragraphs(
    dossier: &Dossier,
    regressions: &[OverSongs],
    cite: &mut References,
) -> Vec<String> {
    let study = dossier.study;
    let mut all = vec![vec![format!(
        "All analyses were made with affectid {}.",
        env!("CARGO_PKG_VERSION")
    )]];
    if study.is_unrated {
        all[0].push(format!("Its built-in model predicted the curves from features of the audio, or of the MIDI where there is no audio. It {}.", general(cite)));
    } else if regressions.is_empty() || !study.workspace.is_table {
        all[0].extend(ratings(dossier, cite));
    }
    all.push(features(study, &inputs(dossier, regressions), cite));
    if let Some(modelled) = &dossier.modelled {
        all.extend(
            modelled
                .effects
                .as_ref()
                .ok()
                .map(|found| effects(found, cite)),
        );
        all.push(model(&modelled.summary, cite));
    }
    all.extend(
        regressions
            .first()
            .map(|regressed| regression(regressed, cite)),
    );
    all.extend(
        dossier
            .people
            .as_ref()
            .ok()
            .map(|people| listeners(people, cite)),
    );
    all.iter()
        .filter(|sentences| !sentences.is_empty())
        .map(|sentences| sentences.join(" "))
        .collect()
}

/// Of the effects, the model and the regressions.
pub(super) fn inputs(dossier: &Dossier, regressions: &[OverSongs]) -> IndexSet<String> {
    let mut names = IndexSet::new();
    if let Some(modelled) = &dossier.modelled {
        names.extend(
            modelled
                .effects
                .iter()
                .flat_map(|effects| effects.data.inputs.clone()),
        );
        names.extend(modelled.summary.model.structure.input_names());
    }
    for regressed in regressions {
        names.extend(regressed.asked.inputs.iter().map(|&column| {
            dossier
                .study
                .input_of_column(&regressed.asked.values.names[column])
        }));
    }
    names
}

fn named(inputs: &[String]) -> String {
    match inputs.len() {
        1..=MAX_NAMED => listed(inputs),
        inputs => count(inputs, "feature"),
    }
}

fn general(cite: &mut References) -> String {
    format!(
        "was learnt from the listeners of DEAM {} and VGMIDI {}",
        cite.aside(DEAM),
        cite.aside(VGMIDI)
    )
}

fn ratings(dossier: &Dossier, cite: &mut References) -> Vec<String> {
    let (study, settings) = (dossier.study, &dossier.study.workspace.manifest.ratings);
    let mut sentences = Vec::from_iter(
        settings
            .scale
            .map(|[low, high]| format!("The rating scale ran from {low} to {high}.")),
    );
    if !study.is_static {
        let bridged = match dossier.listeners.interpolated {
            0.0 => String::new(),
            share => format!(
                ", and gaps of up to {MAX_BRIDGED_GAP} s were interpolated ({} of values)",
                percent(share)
            ),
        };
        sentences.push(format!(
            "Each listener's ratings were averaged at {} Hz{bridged}.",
            study.rate()
        ));
        sentences.extend(
            (settings.skip > 0.0)
                .then(|| format!("The first {} s of each piece were left out.", settings.skip)),
        );
    }
    sentences.extend(
        (!settings.exclude.is_empty())
            .then(|| format!("These raters were excluded: {}.", listed(&settings.exclude))),
    );
    if settings.outliers == Outliers::Korhonen {
        let [samples, curves] = study.chosen().fold([0, 0], |[samples, curves], song| {
            [
                samples + song.removed.samples,
                curves + song.removed.curves.len(),
            ]
        });
        sentences.push(format!(
            "The outlier rules of {} removed {} and {}.",
            cite.named(KORHONEN),
            count(samples, "value"),
            count(curves, "whole curve")
        ));
    }
    let raters = || study.panels().into_iter().map(|panel| panel.raters.len());
    if let Some((fewest, most @ 2..)) = raters().min().zip(raters().max()) {
        let range = if fewest == most {
            most.to_string()
        } else {
            format!("{fewest} to {most}")
        };
        sentences.push(format!(
            "Each piece had {range} listeners, who were combined by their {}.",
            study.consensus().name()
        ));
    }
    let left_out = study.excluded.len() + study.selection.songs_left_out.len();
    sentences.extend((left_out > 0).then(|| format!("We left out {}.", count(left_out, "piece"))));
    sentences.extend((study.sealed_count() > 0).then(|| {
        format!(
            "We sealed {}, which played no part here.",
            count(study.sealed_count(), "piece")
        )
    }));
    sentences
}

fn features(study: &Study, inputs: &IndexSet<String>, cite: &mut References) -> Vec<String> {
    let is_own =
        |name: &&String| study.workspace.is_table || study.recipe.own_columns.contains(name);
    let measured: Vec<&Feature> = inputs
        .iter()
        .filter(|name| !is_own(name))
        .filter_map(|name| catalogue::find(name))
        .collect();
    let (midi, settings) = (
        measured
            .iter()
            .filter(|feature| feature.family.is_midi())
            .count(),
        &study.recipe.settings,
    );
    let mut sentences = Vec::new();
    if measured.len() > midi {
        let normalised = settings.normalise.map_or(String::new(), |lufs| {
            format!(" after bringing each piece to {lufs} LUFS,")
        });
        sentences.push(format!(
            "We measured {} of the audio,{normalised} taking a full-scale sine to be {} dB SPL in a {} field.",
            count(measured.len() - midi, "feature"),
            settings.full_scale_db,
            <&str>::from(settings.field)
        ));
    }
    sentences
        .extend((midi > 0).then(|| format!("We measured {} of the MIDI.", count(midi, "feature"))));
    let own = inputs.iter().filter(is_own).count();
    sentences
        .extend((own > 0).then(|| format!("The study's own tables gave {}.", count(own, "input"))));
    if measured.iter().any(|feature| feature.is_proxy) {
        sentences.push(format!("The perceptual features are formulas that stand in for those that listeners rated in {}; they have not been checked against listeners.", cite.named(FRIBERG)));
    }
    if measured.iter().any(|feature| feature.label.is_some()) {
        sentences.push(format!(
            "The psychoacoustic features follow {}.",
            cite.named(KORHONEN)
        ));
    }
    sentences
}

fn effects(effects: &Effects, cite: &mut References) -> Vec<String> {
    let (data, grid) = (&effects.data, &effects.grid);
    vec![
        format!(
            "The effects of {} were estimated together at {} Hz, each through a delay of up to {} s, a first-order lag of up to {} s and a gain, with a mean for each piece and autoregressive noise.",
            named(&data.inputs),
            seconds(data.rate),
            seconds(grid.max_delay as f64 / data.rate),
            seconds(grid.taus[grid.taus.len() - 1]),
        ),
        "An effect is the lasting change in the rating after a rise of one within-piece SD."
            .to_owned(),
        format!(
            "P values are from a sign-flip test on blocks of time {}, with {DRAWS} draws that each repeat the search for the delay. They were adjusted for {} by the step-down method of {}.",
            cite.aside(SIGN_FLIPS),
            count(
                effects
                    .all
                    .iter()
                    .filter(|effect| effect.finding.is_ok())
                    .count(),
                "test"
            ),
            cite.named(STEP_DOWN)
        ),
        format!(
            "The {} intervals are from the profile likelihood, with the noise as those blocks show it, and are about these pieces.",
            level(effects.level)
        ),
    ]
}

fn model(summary: &Summary, cite: &mut References) -> Vec<String> {
    let (evaluation, structure) = (summary.evaluation, &summary.model.structure);
    let (family, validation) = (structure.family(), evaluation.folded.validation());
    let inputs = match structure.input_names() {
        names if names.is_empty() => "no inputs of its own".to_owned(),
        names => format!("{} as inputs", named(&names)),
    };
    let mut sentences = vec![format!(
        "Following {}, we predicted the ratings by system identification {}. The model is of the family “{}” ({}), with {inputs} and {}.",
        cite.named(KORHONEN),
        cite.aside(LJUNG),
        family.name(),
        family.traits().meaning,
        count(structure.parameters(), "parameter")
    )];
    sentences.extend((structure.centre == Centre::Song).then(|| {
        "Each piece's means were removed, so only change within pieces is modelled.".to_owned()
    }));
    sentences.extend(
        structure
            .prior
            .as_ref()
            .map(|prior| match prior.name.as_str() {
                GENERAL => format!("It corrects a general model that {}.", general(cite)),
                name if summary.study.rests_on_general(name) => format!(
                    "It corrects the earlier model {name}, which rests on a general model that {}.",
                    general(cite)
                ),
                name => format!("It corrects the earlier model {name}, in the pieces that this did not learn from."),
            }),
    );
    sentences.extend(structure.is_reduced().then(|| {
        "For the change within pieces, each fit kept the inputs that correlated most with its own training ratings.".to_owned()
    }));
    if evaluation.held_out.is_ok() {
        let (folds, units) = (validation.folds.count(), validation.data.songs.len());
        let held_out = match evaluation.is_blocked() {
            true => {
                format!("{folds} blocks of time, with gaps between them, were held out in turn")
            }
            false if folds == units => "each piece was held out in turn".to_owned(),
            false => format!("the pieces were held out in {folds} folds"),
        };
        sentences.push(format!("For the scores, {held_out} and simulated from the music alone. R² is pooled over all held-out values."));
    }
    if let (Some(chosen), Some(_)) = (&summary.model.provenance, &evaluation.choices) {
        sentences.push(format!(
            "A {0} chose the model from {1}, and the whole {0} was repeated inside each fold.",
            chosen.by.name(),
            count(chosen.tried, "structure")
        ));
    }
    sentences
}

fn regression(regressed: &OverSongs, cite: &mut References) -> Vec<String> {
    let method = match regressed.asked.method {
        Method::Ols => "least squares".to_owned(),
        Method::Pls(_) => "partial least squares".to_owned(),
        Method::Svr(svr) => match svr.kernel {
            Kernel::Rbf => "support vector regression with a radial kernel".to_owned(),
            Kernel::Polynomial(degree) => {
                format!("support vector regression with a polynomial kernel of degree {degree}")
            }
        },
    };
    let names = |columns: &[usize]| {
        named(&Vec::from_iter(
            columns
                .iter()
                .map(|&column| regressed.asked.values.names[column].clone()),
        ))
    };
    let through = if regressed.asked.through.is_empty() {
        String::new()
    } else {
        format!(
            ", through predictions of {},",
            names(&regressed.asked.through)
        )
    };
    vec![
        format!(
            "As in {}, one value for each piece was regressed on {}{through} by {method}.",
            cite.named(FRIBERG),
            names(&regressed.asked.inputs)
        ),
        format!(
            "The held-out R² is the mean of {} of a cross-validation in {} folds, with any scaling and tuning inside the folds.",
            count(regressed.asked.resampling.repeats, "repeat"),
            regressed
                .asked
                .resampling
                .folds
                .min(regressed.design.songs.len())
        ),
    ]
}

fn listeners(people: &People, cite: &mut References) -> Vec<String> {
    let mut sentences = vec!["Raters of one name were taken to be one person.".to_owned()];
    if people
        .together
        .pieces
        .iter()
        .any(|piece| piece.activity.is_some())
    {
        sentences.push(format!(
            "Shared moments are from activity analysis {}: the number of listeners who move by 2.5% of the scale within 2 s, against {DRAWS} random circular shifts of their curves, with the error held over each piece and output.",
            cite.aside(ACTIVITY)
        ));
    }
    if matches!(people.responses, Some(Ok(_))) {
        sentences.push(
            "Each listener's effects were shrunk toward the group's by a mixed model.".to_owned(),
        );
    }
    if let Some(comparison) = &people.comparison {
        sentences.push(format!("Differences by {} were tested with {DRAWS} permutations over the listeners, and adjusted as in {}.", comparison.by, cite.named(STEP_DOWN)));
    }
    sentences
}
