//! The tables of values over time that `features` and `predict` print.

use serde_json::{Map, Value, json};

use super::words::number_cell;
use super::{Axis, Chart, Figure, Ink, Layer, Table};
use crate::series::Music;
use crate::store::tables::{csv, text_cell};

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

/// The header, then the rows, with names as `name` writes them.
fn cells<'a>(
    names: &'a [String],
    songs: &'a [SongRows],
    name: fn(&str) -> String,
) -> impl Iterator<Item = Vec<String>> {
    let has_times = songs.iter().all(|song| song.times.is_some());
    let header = ["song", "time"]
        .into_iter()
        .take(1 + usize::from(has_times))
        .chain(names.iter().map(String::as_str))
        .map(name)
        .collect();
    let rows = songs.iter().flat_map(move |song| {
        (0..song.times.as_ref().map_or(1, Vec::len)).map(move |row| {
            let values = song.times.iter().chain(&song.columns).map(|column| {
                column
                    .get(row)
                    .copied()
                    .map(number_cell)
                    .unwrap_or_default()
            });
            [name(&song.song)].into_iter().chain(values).collect()
        })
    });
    [header].into_iter().chain(rows)
}

pub fn as_csv(names: &[String], songs: &[SongRows]) -> String {
    csv(cells(names, songs, text_cell))
}

pub fn as_table(names: &[String], songs: &[SongRows]) -> Table {
    let mut rows = cells(names, songs, str::to_owned);
    Table::new(1, rows.next().unwrap_or_default(), rows)
}

/// Predictions of the `outputs`, whose columns may be followed by the two ends of each one's band.
pub fn as_figure(outputs: &[String], songs: &[SongRows]) -> Figure {
    if songs.iter().any(|song| song.times.is_none()) {
        let bars = |(output, name): (usize, &String)| {
            let own = songs
                .iter()
                .filter_map(|song| Some((song.song.clone(), *song.columns[output].first()?)));
            super::Panel::Bars(name.clone(), own.filter(|bar| bar.1.is_finite()).collect())
        };
        return Figure {
            panels: outputs.iter().enumerate().map(bars).collect(),
            ..Figure::new("", Axis::new("predicted", ""), [])
        };
    }
    let chart = |song: &SongRows, output: usize| {
        let times = || song.times.iter().flatten().copied();
        let ends = song
            .columns
            .get(outputs.len() + 2 * output..)
            .filter(|ends| ends.len() >= 2);
        let edges = ends
            .into_iter()
            .flat_map(|ends| times().zip(&ends[0]).zip(&ends[1]));
        let layers = [
            Layer::band(
                "band",
                Ink::Model,
                edges.map(|((time, &low), &high)| (time, low, high)),
            ),
            Layer::line(
                "predicted",
                Ink::Model,
                times().zip(song.columns[output].iter().copied()),
            ),
        ];
        Chart {
            y_label: outputs[output].clone(),
            ..Chart::new(&song.song, layers)
        }
    };
    let mut charts = Vec::from_iter(
        songs
            .iter()
            .flat_map(|song| (0..outputs.len()).map(move |output| chart(song, output))),
    );
    Chart::share_axes(&mut charts, outputs.len());
    Figure {
        columns: if songs.len() > 1 { outputs.len() } else { 1 },
        ..Figure::new("", Axis::time(), charts)
    }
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
