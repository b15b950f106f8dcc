//! What `affectid series` prints.

use serde_json::json;

use super::words::{ABSENT, count, fixed, p_value};
use super::{Document, Report, Table};
use crate::effects::time_series::{SeriesTest, SongTests};
use crate::series::Dataset;

fn cells(names: &[&String], tests: &[Option<SeriesTest>; 2]) -> Vec<String> {
    let of_test = |test: &Option<SeriesTest>| {
        [
            fixed(test.map(|test| test.statistic), 2),
            p_value(test.map(|test| test.p)),
        ]
    };
    names
        .iter()
        .copied()
        .cloned()
        .chain(tests.iter().flat_map(of_test))
        .collect()
}

pub fn report(data: &Dataset, songs: &[SongTests], lags: usize, is_differenced: bool) -> Report {
    let (mut stationarity, mut granger) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
    for (song, tests) in data.songs.iter().map(|song| &song.name).zip(songs) {
        for (series, tests) in data
            .outputs
            .iter()
            .chain(&data.inputs)
            .zip(&tests.stationarity)
        {
            stationarity.0.push(cells(&[song, series], tests));
            stationarity.1.push(json!({ "song": song, "series": series, "levels": tests[0], "differences": tests[1] }));
        }
        for (output, by_input) in data.outputs.iter().zip(&tests.granger) {
            for (input, tests) in data.inputs.iter().zip(by_input) {
                granger.0.push(cells(&[song, input, output], tests));
                granger.1.push(json!({ "song": song, "input": input, "output": output, "forward": tests[0], "backward": tests[1] }));
            }
        }
    }
    let mut document = Document::default();
    document.text(format!("Each test is of one song's longest unbroken stretch of ratings. {ABSENT} marks a series that is too short or never changes."));
    document
        .heading("Stationarity: the augmented Dickey-Fuller test, with a constant and lags by AIC");
    document.text(
        "A small p says that the series is stationary. A large one does not show that it is not.",
    );
    document.table(Table::new(
        2,
        ["song", "series", "t", "p", "differenced t", "p"],
        stationarity.0,
    ));
    document.heading(format!(
        "Granger tests on the {}, with {}",
        if is_differenced {
            "differences"
        } else {
            "series themselves"
        },
        count(lags, "lag")
    ));
    document.text(format!(
        "A small p says that the input's past helps to predict the rating. Inputs are tested one by one, and p is not adjusted for the {}.",
        count(2 * granger.0.len(), "test")
    ));
    document.table(Table::new(
        3,
        ["song", "input", "output", "F", "p", "backward F", "p"],
        granger.0,
    ));
    Report {
        document,
        json: json!({ "differenced": is_differenced, "stationarity": stationarity.1, "granger": granger.1 }),
    }
}
