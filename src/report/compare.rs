//! What `affectid compare` and `affectid scan` print.

use serde_json::json;

use super::fit::{by_output, scores_json};
use super::words::{ABSENT, fixed, number, percent, score};
use super::{Document, Report, Table};
use crate::error::Result;
use crate::model::Structure;
use crate::series::stats::argmax;
use crate::validate::{Compared, ScanPoint, Tallies, mean_r2};

/// Songs get a column each, as in the thesis's Table 5.6, up to this many.
const MOST_SONG_COLUMNS: usize = 12;

pub struct Entry {
    pub name: String,
    pub structure: Structure,
    pub result: Result<Compared>,
}

impl Entry {
    /// Pairs each named structure with its result.
    pub fn all(names: Vec<String>, structures: Vec<Structure>, results: Vec<Result<Compared>>) -> Vec<Self> {
        let parts = names.into_iter().zip(structures).zip(results);
        parts.map(|((name, structure), result)| Self { name, structure, result }).collect()
    }

    /// 0 is blind and 1 has a fitted start.
    fn tallies(&self, kind: usize) -> Option<&Tallies> {
        Some(&self.result.as_ref().ok()?.tallies.as_ref().ok()?[kind])
    }

    fn note(&self) -> Option<String> {
        match &self.result {
            Ok(Compared { tallies: Err(reason), .. }) | Err(reason) => Some(reason.to_string()),
            Ok(compared) => (!compared.converged).then(|| "the fit did not converge".to_owned()),
        }
    }
}

pub fn comparison(entries: &[Entry], outputs: &[String], song: Option<&str>) -> Report {
    let mut document = Document::default();
    let measures: &[&str] = if song.is_some() { &["R²", "R²*", "MSE*", "band"] } else { &["R²", "R²*", "MSE*"] };
    let per_output = outputs.iter().flat_map(|output| {
        measures
            .iter()
            .enumerate()
            .map(move |(i, measure)| if i == 0 { format!("{output} {measure}") } else { (*measure).to_owned() })
    });
    let header = ["model", "centre", "parameters", "significant"]
        .map(str::to_owned)
        .into_iter()
        .chain(per_output)
        .chain(song.is_none().then(|| "FPE".to_owned()));
    let row = |entry: &Entry| {
        let compared = entry.result.as_ref().ok();
        let mut row = vec![
            entry.name.clone(),
            entry.structure.centre.name().to_owned(),
            entry.structure.parameters().to_string(),
            percent(compared.and_then(|c| c.significant_share)),
        ];
        for output in 0..outputs.len() {
            row.extend([0, 1].map(|kind| score(entry.tallies(kind).and_then(|tallies| tallies.r2(output)))));
            row.push(number(entry.tallies(1).and_then(|tallies| tallies.score(output).rmse).map(|rmse| rmse * rmse)));
            row.extend(song.map(|_| number(compared.and_then(|compared| compared.widest_band[output]))));
        }
        row.extend(song.is_none().then(|| number(compared.and_then(|compared| compared.fpe))));
        row
    };
    document.text(song.map_or("Every song held out in turn.".to_owned(), |song| {
        format!("Fitted to the other songs, and validated on {song}.")
    }));
    document.text(
        "R² is of the blind simulation. * marks scores with the start fitted to the song's own ratings, which are not blind.",
    );
    document.text(if song.is_some() {
        "The band is the widest 98% interval of the simulation."
    } else {
        "FPE is on the rows that all these models share."
    });
    document.table(Table::new(2, header, entries.iter().map(row)));
    entries
        .iter()
        .for_each(|entry| entry.note().into_iter().for_each(|note| document.text(format!("{}: {note}.", entry.name))));

    let songs = entries
        .iter()
        .find_map(|entry| entry.tallies(1))
        .map(|tallies| &tallies.songs)
        .filter(|songs| (2..=MOST_SONG_COLUMNS).contains(&songs.len()));
    for ((output, name), songs) in outputs.iter().enumerate().filter_map(|output| Some((output, songs?))) {
        document.heading(format!("R²* of {name}, song by song"));
        let row = |entry: &Entry| {
            let scores = entry.tallies(1).map(|tallies| {
                tallies.own_r2(output).into_iter().chain([tallies.r2(output)]).map(|r2| fixed(r2, 2)).collect()
            });
            [vec![entry.name.clone()], scores.unwrap_or(vec![ABSENT.to_owned(); songs.len() + 1])].concat()
        };
        document.table(Table::new(
            1,
            ["model"].into_iter().chain(songs.iter().map(|song| song.name.as_str())).chain(["all"]),
            entries.iter().map(row),
        ));
    }

    let model = |entry: &Entry| {
        let compared = entry.result.as_ref().ok();
        json!({
            "name": entry.name,
            "family": entry.structure.family,
            "centre": entry.structure.centre,
            "parameters": entry.structure.parameters(),
            "stable": compared.map(|compared| compared.is_stable),
            "converged": compared.map(|compared| compared.converged),
            "significant_share": compared.and_then(|compared| compared.significant_share),
            "fpe": compared.and_then(|compared| compared.fpe),
            "widest_band": by_output(outputs, |output| compared.and_then(|compared| compared.widest_band[output])),
            "scores": { "held_out": scores_json(outputs, entry.tallies(0)), "held_out_fitted_start": scores_json(outputs, entry.tallies(1)) },
            "note": entry.note(),
        })
    };
    Report { document, json: json!({ "validated_on": song, "models": entries.iter().map(model).collect::<Vec<_>>() }) }
}

pub fn best_point(points: &[ScanPoint]) -> Option<usize> {
    argmax(points.iter().map(|point| mean_r2(&point.r2).unwrap_or(f64::NAN)))
}

pub fn describe_point(point: &ScanPoint) -> String {
    let [na, nb, nk] = point.orders;
    format!("na {na}, nb {nb}, nk {nk}")
}

pub fn scan(points: &[ScanPoint], outputs: &[String]) -> Report {
    let mut document = Document::default();
    document.text("Held-out R² of ARX models in which each output feeds back on itself. An unstable model has none.");
    let row = |point: &ScanPoint| {
        let sizes = point.orders.into_iter().chain([point.structure.parameters()]).map(|size| size.to_string());
        sizes.chain(point.r2.iter().map(|&r2| score(r2))).collect()
    };
    document.table(Table::new(
        0,
        ["na", "nb", "nk", "parameters"].into_iter().chain(outputs.iter().map(String::as_str)),
        points.iter().map(row),
    ));
    best_point(points).into_iter().for_each(|best| {
        document.text(format!(
            "The best is {}. Having been picked from many, its score flatters it.",
            describe_point(&points[best])
        ))
    });
    let point = |point: &ScanPoint| {
        let [na, nb, nk] = point.orders;
        json!({ "na": na, "nb": nb, "nk": nk, "parameters": point.structure.parameters(), "r2": by_output(outputs, |output| point.r2[output]) })
    };
    Report { document, json: json!({ "points": points.iter().map(point).collect::<Vec<_>>() }) }
}
