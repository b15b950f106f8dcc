//! What `affectid compare` prints.

use serde_json::json;

use super::scores::{by_output, scores_json};
use super::words::{ABSENT, fixed, held_out, level, number, percent, score};
use super::{Document, Report, Table, origin};
use crate::analysis::{Compared, Measures, Origin};
use crate::series::stats::THESIS_LEVEL;
use crate::validate::{Criteria, ScoreSums, Validated};

/// Songs get a column each, as in the thesis's Table 5.6, up to this many.
const MAX_SONG_COLUMNS: usize = 12;

fn scores(entry: &Compared) -> Option<&Validated> {
    entry.measures.as_ref().ok()?.scores.as_ref().ok()
}

fn blind(entry: &Compared) -> Option<&ScoreSums> {
    Some(&scores(entry)?.blind)
}

fn fitted_start(entry: &Compared) -> Option<&ScoreSums> {
    scores(entry)?.fitted_start.as_ref()
}

fn note(entry: &Compared) -> Option<String> {
    match &entry.measures {
        Ok(Measures {
            scores: Err(reason),
            ..
        })
        | Err(reason) => Some(reason.to_string()),
        Ok(measures) => (!measures.converged).then(|| "the fit did not converge".to_owned()),
    }
}

pub fn comparison(
    entries: &[Compared],
    outputs: &[String],
    song: Option<&str>,
    band_level: Option<f64>,
) -> Report {
    let is_blocked = entries
        .iter()
        .find_map(blind)
        .is_some_and(ScoreSums::is_of_blocks);
    let mut document = Document::default();
    let measures: &[&str] = if song.is_some() {
        &["R²", "R²*", "MSE*", "band"]
    } else {
        &["R²", "R²*", "MSE*"]
    };
    let per_output = outputs.iter().flat_map(|output| {
        measures.iter().enumerate().map(move |(i, measure)| {
            if i == 0 {
                format!("{output} {measure}")
            } else {
                (*measure).to_owned()
            }
        })
    });
    let header = ["model", "centre", "parameters", "significant"]
        .map(str::to_owned)
        .into_iter()
        .chain(per_output)
        .chain(
            ["FPE", "AIC", "BIC"]
                .map(str::to_owned)
                .into_iter()
                .filter(|_| song.is_none()),
        );
    let row = |entry: &Compared| {
        let compared = entry.measures.as_ref().ok();
        let mut row = vec![
            origin::label(&entry.model).map_or(entry.model.name.clone(), |label| {
                format!("{} ({label})", entry.model.name)
            }),
            entry.model.structure.centre.name().to_owned(),
            entry.model.structure.parameters().to_string(),
            percent(compared.and_then(|c| c.significant_share)),
        ];
        for output in 0..outputs.len() {
            row.extend(
                [blind(entry), fitted_start(entry)]
                    .map(|sums| score(sums.and_then(|sums| sums.r2(output)))),
            );
            row.push(number(
                fitted_start(entry)
                    .and_then(|sums| sums.score(output).rmse)
                    .map(|rmse| rmse * rmse),
            ));
            row.extend(
                song.map(|_| number(compared.and_then(|compared| compared.widest_band[output]))),
            );
        }
        if song.is_none() {
            let Criteria { fpe, aic, bic } = compared
                .map(|compared| compared.criteria)
                .unwrap_or_default();
            row.push(number(fpe));
            row.extend(
                [aic, bic]
                    .map(|value| value.map_or(ABSENT.to_owned(), |value| format!("{value:.1}"))),
            );
        }
        row
    };
    document.text(
        song.map_or(
            if is_blocked {
                "Blocks of time are held out, so the scores are of change within a piece."
            } else {
                "Every song is held out once, with its fold."
            }
            .to_owned(),
            |song| format!("Fitted to the other songs, and validated on {song}."),
        ),
    );
    document.text(
        "R² is of the blind simulation. * marks scores with the start fitted to the song's own ratings, which are not blind.",
    );
    document.text(if song.is_some() {
        format!(
            "The band is the widest {} interval of the simulation.",
            level(band_level.unwrap_or(THESIS_LEVEL))
        )
    } else {
        "FPE, AIC and BIC are on the rows that all these models share. `lags` has no likelihood."
            .to_owned()
    });
    document.table(Table::new(2, header, entries.iter().map(row)));
    for entry in entries {
        let (name, origin) = (&entry.model.name, entry.model.origin());
        if let Origin::Chosen(by) = origin {
            let by = by.name();
            document.text(format!("{name}: a {by} chose it, so the {by} was repeated without each song that is scored. Its terms were selected, so their significance is no test."));
        }
        document.texts(
            origin::warning(&entry.model)
                .into_iter()
                .chain(note(entry))
                .map(|note| format!("{name}: {note}.")),
        );
    }

    let songs = entries
        .iter()
        .find_map(fitted_start)
        .map(|sums| &sums.songs)
        .filter(|songs| (2..=MAX_SONG_COLUMNS).contains(&songs.len()));
    for ((output, name), songs) in outputs
        .iter()
        .enumerate()
        .filter_map(|output| Some((output, songs?)))
    {
        document.heading(format!("R²* of {name}, song by song"));
        let row = |entry: &Compared| {
            let scores = fitted_start(entry).map(|sums| {
                sums.own_r2(output)
                    .into_iter()
                    .chain([sums.r2(output)])
                    .map(|r2| fixed(r2, 2))
                    .collect()
            });
            [
                vec![entry.model.name.clone()],
                scores.unwrap_or(vec![ABSENT.to_owned(); songs.len() + 1]),
            ]
            .concat()
        };
        document.table(Table::new(
            1,
            ["model"]
                .into_iter()
                .chain(songs.iter().map(|song| song.name.as_str()))
                .chain(["all"]),
            entries.iter().map(row),
        ));
    }

    let model = |entry: &Compared| {
        let compared = entry.measures.as_ref().ok();
        json!({
            "name": entry.model.name,
            "family": entry.model.structure.family(),
            "centre": entry.model.structure.centre,
            "parameters": entry.model.structure.parameters(),
            "stable": compared.map(|compared| compared.is_stable),
            "converged": compared.map(|compared| compared.converged),
            "significant_share": compared.and_then(|compared| compared.significant_share),
            "fpe": compared.and_then(|compared| compared.criteria.fpe),
            "aic": compared.and_then(|compared| compared.criteria.aic),
            "bic": compared.and_then(|compared| compared.criteria.bic),
            "widest_band": by_output(outputs, |output| compared.and_then(|compared| compared.widest_band[output])),
            "scores": { "held_out": scores_json(outputs, blind(entry)), "held_out_fitted_start": scores_json(outputs, fitted_start(entry)) },
            "chosen": origin::chosen_json(&entry.model, None),
            "flattered": entry.model.is_flattered(),
            "note": note(entry),
        })
    };
    Report {
        document,
        json: json!({ "validated_on": song, "validation": held_out(is_blocked), "models": entries.iter().map(model).collect::<Vec<_>>() }),
    }
}
