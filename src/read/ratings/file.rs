//! One file of ratings: its sheets, their rows by song and rater, and the traces in those rows.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::layout::Layout;
use super::options::{Options, Sheets, Stamps};
use super::rated::wanted_output;
use super::samples::Samples;
use super::{passes, sheets, untimed};
use crate::error::Result;
use crate::read::columns::Role;
use crate::read::roles::is_pagan;
use crate::read::table::Table;
use crate::read::{self, Codes, Labels, Reading, Use};
use crate::series::Name;
use crate::series::stats::{argmax, extent};

/// The rater of a table that names none, which is often a mean already.
const UNNAMED_RATER: &str = "all";

#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    pub song: String,
    pub rater: String,
    pub output: String,
    pub samples: Samples,
    /// Its least and greatest values.
    pub range: Option<(f64, f64)>,
    /// Of its value that is furthest from 0.
    pub line: usize,
}

#[derive(Debug, Default)]
pub struct RatingFile {
    pub traces: Vec<Trace>,
    pub readings: Vec<Reading>,
    pub codes: Codes,
}

pub fn read(path: &Path, labels: &Labels, options: &Options) -> Result<RatingFile> {
    let sheets = Table::sheets(path, &options.naming)?;
    let named_after = sheets::named_after(&sheets, labels, options)?;
    let mut file = RatingFile::default();
    for table in &sheets {
        let name = |kind| {
            table
                .sheet()
                .filter(|_| named_after == Some(kind))
                .map(str::to_owned)
        };
        let of_sheet = Labels {
            song: name(Sheets::Songs),
            rater: name(Sheets::Raters),
            output: name(Sheets::Outputs),
        };
        file.add(table, &of_sheet.or(labels).or(table.labels()), options)?;
    }
    Ok(file)
}

/// The rows of each song, rater and output, under the first spelling of their names.
fn rows_by_names<'a>(table: &'a Table, layout: &Layout) -> Result<Vec<([&'a str; 3], Vec<usize>)>> {
    let [song, rater, output] =
        [Role::Song, Role::Rater, Role::Output].map(|role| layout.roles.find(role));
    let (mut groups, mut current) = (IndexMap::new(), None);
    for row in 0..table.rows() {
        let name = |column: Option<usize>| column.map(|column| table.name(row, column)).transpose();
        let names = [name(song)?, name(rater)?, name(output)?];
        // Such rows nearly always come together, so names are looked up once for each run of them.
        let group = match current {
            Some((last, group)) if last == names => group,
            _ => {
                let entry = groups.entry(names.map(|name| name.map(Name::new)));
                let group = entry.index();
                entry.or_insert((names.map(Option::unwrap_or_default), Vec::new()));
                group
            }
        };
        groups[group].1.push(row);
        current = Some((names, group));
    }
    Ok(groups.into_values().collect())
}

/// PAGAN 1.5 writes a video's length after its name, as in `calm - 20.015`.
fn without_length(name: &str) -> &str {
    name.rsplit_once(" - ")
        .filter(|(_, end)| end.contains('.') && end.parse::<f64>().is_ok())
        .map_or(name, |(start, _)| start)
}

impl RatingFile {
    fn add(&mut self, table: &Table, labels: &Labels, options: &Options) -> Result<()> {
        let (layout, naming) = (Layout::of(table, labels, options)?, table.naming);
        let media = ["multimediafile", "mediafile"]
            .iter()
            .find_map(|key| table.note(key));
        let only_song = labels
            .song
            .clone()
            .or(media.map(|file| naming.song_name(file)))
            .unwrap_or_else(|| read::stem(table.path()));
        let groups = rows_by_names(table, &layout)?;
        let by_listener = untimed::is_row_per_listener(
            table,
            &layout,
            &Vec::from_iter(groups.iter().map(|(_, rows)| &rows[..])),
            labels,
            options,
        )?;
        let (first_trace, is_pagan, mut is_averaged) = (self.traces.len(), is_pagan(table), false);
        for ([song, rater, output], rows) in groups {
            let song = if song.is_empty() {
                only_song.clone()
            } else {
                naming.song_name(if is_pagan { without_length(song) } else { song })
            };
            let rater = if rater.is_empty() {
                labels.rater.as_deref().unwrap_or(UNNAMED_RATER)
            } else {
                rater
            };
            let parts = if by_listener {
                rows.iter().map(|&row| vec![row]).collect()
            } else {
                passes::split(table, &layout, rows, labels, options.passes)?
            };
            for (part, rows) in (1..).zip(parts) {
                is_averaged |= layout.stamps != Stamps::Change
                    && layout
                        .times
                        .as_ref()
                        .is_some_and(|times| passes::shares_stamps(&rows, times));
                for rated in &layout.rated {
                    let output = if output.is_empty() {
                        &rated.output
                    } else {
                        output
                    };
                    let Some(output) = wanted_output(output, &naming.outputs) else {
                        continue;
                    };
                    let rater = match rated.rater.as_deref().unwrap_or(rater) {
                        _ if by_listener => format!("row {part}"),
                        rater if part > 1 => format!("{rater} ({part})"),
                        rater => rater.to_owned(),
                    };
                    let cells = rows
                        .iter()
                        .flat_map(|&row| rated.columns.iter().map(move |&column| (row, column)));
                    let values = self.codes.numbers(&output, table, cells)?;
                    let furthest =
                        argmax(values.iter().map(|value| value.abs().max(0.0))).unwrap_or(0);
                    let line = table.line(rows[furthest / rated.columns.len()]);
                    let samples = Samples::of(values, table, &layout, rated, &rows, options)?;
                    self.traces.push(Trace {
                        song: rated.song.as_ref().unwrap_or(&song).clone(),
                        rater,
                        output,
                        range: extent(samples.values()),
                        samples,
                        line,
                    });
                }
            }
        }
        let mut reading = layout.roles.reading(table, Use::Output);
        reading.facts = facts(&layout, by_listener, &self.traces[first_trace..]);
        reading.notes.extend(
            is_averaged
                .then(|| "rows of one rater that have the same time are averaged".to_owned()),
        );
        self.readings.push(reading);
        Ok(())
    }
}

fn facts(layout: &Layout, by_listener: bool, traces: &[Trace]) -> Vec<String> {
    let is_series = |trace: &Trace| trace.samples.values().nth(1).is_some();
    let is_untimed = layout.times.is_none() && !layout.is_wide();
    let outputs: HashSet<&String> = layout.rated.iter().map(|rated| &rated.output).collect();
    let facts = [
        (layout.is_wide(), "each column is a moment"),
        (
            layout.rated[0].rater.is_some() && outputs.len() == 1,
            "each column is a rater",
        ),
        (
            layout.rated[0].rater.is_some() && outputs.len() > 1,
            "each column is one rater's output",
        ),
        (
            layout.rated[0].song.is_some(),
            "each column is one song's output",
        ),
        (
            by_listener,
            "each row is a listener, numbered within the song",
        ),
        (
            is_untimed && traces.iter().any(is_series),
            "there are no times, so each row is the next moment",
        ),
        (layout.ends.is_some(), "each row is an episode"),
        (layout.stamps == Stamps::End, "a stamp ends its bin"),
        (
            layout.stamps == Stamps::Change,
            "a value holds until the next stamp",
        ),
        (
            layout.stamps == Stamps::Step,
            "each value is a step up or down",
        ),
    ];
    facts
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, fact)| fact.to_owned())
        .collect()
}
