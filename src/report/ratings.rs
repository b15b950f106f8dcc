//! What `affectid ratings` prints.

use std::collections::BTreeSet;

use serde_json::json;

use super::scores::by_output;
use super::words::{count, number, percent, score};
use super::{Document, Report, Table};
use crate::analysis::Listeners;
use crate::error::Result;
use crate::ratings::{Agreement, Ceiling};
use crate::study::Study;
use crate::workspace::Outliers;

pub fn agreement_table(outputs: &[String], listeners: &Listeners) -> Table {
    let row = |((name, found), ceiling): ((&String, &Agreement), &Ceiling)| {
        vec![
            name.clone(),
            found.raters.to_string(),
            score(found.alpha),
            score(found.mean_r),
            number(found.sd),
            score(ceiling.pooled),
            score(ceiling.within),
        ]
    };
    Table::new(
        1,
        [
            "output",
            "raters",
            "α",
            "mean r",
            "sd",
            "ceiling",
            "within songs",
        ],
        outputs
            .iter()
            .zip(&listeners.agreements)
            .zip(&listeners.ceilings)
            .map(row),
    )
}

pub fn report(study: &Study, listeners: &Listeners) -> Result<Report> {
    let (outputs, panels) = (&study.outputs, study.panels());
    let Listeners {
        agreements,
        ceilings,
        interpolated,
    } = listeners;
    let mut document = Document::default();
    let kind = if study.is_static {
        "one rating per song and rater".to_owned()
    } else {
        format!("{} of rows interpolated", percent(*interpolated))
    };
    document.text(format!(
        "{}, {kind}. The consensus is the {}.",
        count(panels.len(), "song"),
        study.consensus().name()
    ));
    document.table(agreement_table(outputs, listeners));
    if agreements.iter().any(|found| found.alpha.is_none()) {
        document.text("Agreement needs at least two raters who rated the same moments or songs.");
    }

    let samples: usize = study.chosen().map(|song| song.removed.samples).sum();
    let raters: BTreeSet<&String> = study
        .chosen()
        .flat_map(|song| &song.removed.raters)
        .collect();
    let curves: Vec<_> = study
        .chosen()
        .flat_map(|song| {
            song.removed
                .curves
                .iter()
                .map(|(rule, rater, output)| (rule, song.name(), rater, &outputs[*output]))
        })
        .collect();
    if study.workspace.manifest.ratings.outliers == Outliers::Korhonen {
        document.heading("Cleaning");
        document.text(format!(
            "Rule 1 removed {} from {}. Rules 2 and 3 removed {}.",
            count(samples, "sample"),
            count(raters.len(), "rater"),
            count(curves.len(), "whole curve")
        ));
        if !study.workspace.order_file().exists() {
            document.text("Rule 3 was not applied, because the order of listening is not known.");
        }
        if !curves.is_empty() {
            let rows = curves.iter().map(|&(rule, song, rater, output)| {
                vec![
                    song.to_owned(),
                    rater.clone(),
                    output.clone(),
                    rule.to_string(),
                ]
            });
            document.table(Table::new(3, ["song", "rater", "output", "rule"], rows));
        }
    } else if !study.is_static {
        document.text("Nothing was removed; `outliers = \"korhonen\"` under [ratings] applies the rules of Korhonen (2004).");
    }

    let mut correlations = None;
    if study.is_static && outputs.len() > 1 {
        let values = study.song_values()?;
        let columns: Vec<usize> = outputs
            .iter()
            .filter_map(|output| values.find(output).ok())
            .collect();
        correlations = Some(super::regress::write_correlations(
            &mut document,
            &values,
            &columns,
        ));
    }
    if agreements.iter().any(|found| found.raters > 2) {
        document.heading("Each rater's mean r with the others, and α without them");
        let names: BTreeSet<&String> = agreements
            .iter()
            .flat_map(|found| &found.without_rater)
            .map(|rater| &rater.rater)
            .collect();
        let row = |name: &String| {
            let own = agreements.iter().map(|found| {
                found
                    .without_rater
                    .iter()
                    .find(|rater| rater.rater == *name)
            });
            [name.clone()]
                .into_iter()
                .chain(own.flat_map(|own| {
                    [
                        score(own.and_then(|own| own.r)),
                        score(own.and_then(|own| own.alpha)),
                    ]
                }))
                .collect()
        };
        let header = ["rater".to_owned()].into_iter().chain(
            outputs
                .iter()
                .flat_map(|output| [format!("{output} r"), "α".to_owned()]),
        );
        document.table(Table::new(1, header, names.into_iter().map(row)));
    }

    let of_output = |output: usize| {
        let Agreement {
            raters,
            alpha,
            mean_r,
            sd,
            without_rater,
        } = &agreements[output];
        let Ceiling { pooled, within } = ceilings[output];
        json!({ "raters": raters, "alpha": alpha, "mean_r": mean_r, "sd": sd, "ceiling": pooled, "ceiling_within": within, "without_rater": without_rater })
    };
    let curves: Vec<_> = curves
        .iter()
        .map(|(rule, song, rater, output)| json!({ "rule": rule, "song": song, "rater": rater, "output": output }))
        .collect();
    let json = json!({
        "outputs": by_output(outputs, of_output),
        "songs": panels.len(),
        "interpolated": *interpolated,
        "removed": { "samples": samples, "raters": raters.len(), "curves": curves },
        "correlations": correlations,
    });
    Ok(Report { document, json })
}
