//! The tables of values over time that `features` and `predict` print.

use serde_json::{Map, Value, json};

use crate::series::Music;
use crate::store::tables::{csv, text_cell};

/// Every digit, so that reading it back gives the same number; empty for a gap.
pub fn number_cell(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => String::new(),
        size if size == 0.0 || (1e-5..1e15).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// Named columns of one song.
pub struct SongRows {
    pub song: String,
    /// The start of each row; none for one value per song.
    pub times: Option<Vec<f64>>,
    /// Empty where the song lacks a column.
    pub columns: Vec<Vec<f64>>,
}

impl SongRows {
    pub fn over_time(song: &str, music: &Music, rate: f64, columns: Vec<Vec<f64>>) -> Self {
        Self {
            song: song.to_owned(),
            times: Some((0..music.rows).map(|row| music.time(row, rate)).collect()),
            columns,
        }
    }
}

pub fn as_csv(names: &[String], songs: &[SongRows]) -> String {
    let has_times = songs.iter().all(|song| song.times.is_some());
    let header = ["song", "time"]
        .into_iter()
        .take(1 + usize::from(has_times))
        .chain(names.iter().map(String::as_str))
        .map(text_cell)
        .collect();
    let rows = songs.iter().flat_map(|song| {
        (0..song.times.as_ref().map_or(1, Vec::len)).map(|row| {
            let values = song.times.iter().chain(&song.columns).map(|column| {
                column
                    .get(row)
                    .copied()
                    .map(number_cell)
                    .unwrap_or_default()
            });
            [text_cell(&song.song)].into_iter().chain(values).collect()
        })
    });
    csv([header].into_iter().chain(rows))
}

pub fn as_json(names: &[String], songs: &[SongRows]) -> Value {
    let of_song = |song: &SongRows| {
        let value = |column: &Vec<f64>| {
            if song.times.is_some() && !column.is_empty() {
                json!(column)
            } else {
                json!(column.first())
            }
        };
        let columns: Map<String, Value> = names
            .iter()
            .cloned()
            .zip(song.columns.iter().map(value))
            .collect();
        json!({ "song": song.song, "time": song.times, "values": columns })
    };
    json!({ "songs": songs.iter().map(of_song).collect::<Vec<_>>() })
}
