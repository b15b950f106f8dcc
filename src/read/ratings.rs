//! Rating tables in every layout, as one trace per song, rater and output.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::Naming;
use super::columns::{Role, is_summary};
use super::table::Table;
use crate::error::{Result, unknown};
use crate::limits;
use crate::series::Name;
use crate::series::stats::median;

/// What a sample's time stamp marks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stamps {
    /// The moment of the sample.
    Moment,
    /// The end of the bin that the sample averages, as in CARMA and DARMA.
    End,
    /// A change, after which the value holds, as in PAGAN.
    Change,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Samples {
    /// `(seconds, value)` in order of time.
    Moments(Vec<(f64, f64)>),
    /// As moments, but each value holds until the next.
    Changes(Vec<(f64, f64)>),
    /// One value per row of the grid, or a single one for the whole song.
    Untimed(Vec<f64>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    pub song: String,
    pub rater: String,
    pub output: String,
    pub samples: Samples,
}

/// What the file's place says about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    pub song: Option<String>,
    pub rater: Option<String>,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub naming: Naming,
    /// The outputs wanted; none means every rated column.
    pub outputs: Vec<String>,
    pub stamps: Option<Stamps>,
    pub rate: f64,
}

/// The rater of a table that names none, which is often a mean already.
pub const UNNAMED_RATER: &str = "all";

/// One column of ratings, and what its header says about them.
struct Rated {
    column: usize,
    rater: Option<String>,
    output: String,
    moment: Option<f64>,
}

struct Layout {
    time: Option<Vec<f64>>,
    stamps: Stamps,
    song: Option<usize>,
    rater: Option<usize>,
    output: Option<usize>,
    rated: Vec<Rated>,
    /// Names for the rows of a wide table that has none.
    unnamed_raters: Vec<String>,
}

pub fn read(path: &Path, labels: &Labels, options: &Options) -> Result<Vec<Trace>> {
    let table = Table::read(path, &options.naming)?;
    let layout = Layout::of(&table, labels, options)?;
    let media = ["multimediafile", "mediafile"].iter().find_map(|key| table.note(key)).map(super::song_name);
    let only_song = labels.song.clone().or(media).unwrap_or_else(|| super::stem(path));
    let only_rater = labels.rater.as_deref().unwrap_or(UNNAMED_RATER);

    // Rows of one song and rater nearly always come together, so names are looked up once per run of rows.
    let mut runs: IndexMap<[&str; 3], Vec<usize>> = IndexMap::new();
    let mut current = None;
    for row in 0..table.rows() {
        let name = |column: Option<usize>| column.map_or(Ok(""), |column| table.name(row, column));
        let rater = layout.unnamed_raters.get(row).map_or_else(|| name(layout.rater), |rater| Ok(rater))?;
        let key = [name(layout.song)?, rater, name(layout.output)?];
        let run = match current {
            Some((last, run)) if last == key => run,
            _ => {
                let entry = runs.entry(key);
                let run = entry.index();
                entry.or_default();
                run
            }
        };
        runs[run].push(row);
        current = Some((key, run));
    }
    if layout.time.is_none() && layout.rated[0].moment.is_none() && runs.len() < table.rows() {
        table.check_no_blank_line()?;
    }

    let mut traces = Vec::new();
    for ([song, rater, output], rows) in runs {
        let song = layout.song.map_or_else(|| only_song.clone(), |_| super::song_name(song));
        let rater = if rater.is_empty() { only_rater } else { rater };
        for columns in layout.rated.chunk_by(|a, b| a.moment.is_some() && b.moment.is_some()) {
            let output = layout.output.map_or(columns[0].output.as_str(), |_| output);
            let Some(output) = wanted_output(output, &options.outputs) else { continue };
            let rater = columns[0].rater.as_deref().unwrap_or(rater).to_owned();
            traces.push(Trace {
                song: song.clone(),
                rater,
                output,
                samples: layout.samples(&table, &rows, columns, options.rate)?,
            });
        }
    }
    Ok(traces)
}

/// The output's name as the workspace spells it; none if the workspace does not want it.
fn wanted_output(name: &str, outputs: &[String]) -> Option<String> {
    let key = Name::letters(name);
    // PMEmo writes `Arousal(mean)` and `Arousal(std)`.
    let bare = name.to_lowercase().replace(' ', "").strip_suffix("(mean)").map(Name::letters);
    if !outputs.is_empty() {
        return Name::position(name, outputs)
            .or_else(|| Name::position(&bare?, outputs))
            .map(|index| outputs[index].clone());
    }
    let is_usual = ["valence", "arousal", "rating", "value"].contains(&key.as_str());
    let is_spread = name.to_lowercase().ends_with("(std)");
    (!is_spread).then(|| bare.unwrap_or(if is_usual { key } else { name.to_owned() }))
}

impl Layout {
    fn of(table: &Table, labels: &Labels, options: &Options) -> Result<Self> {
        let mut roles = table.roles()?;
        let named = |key: &str| table.header.iter().position(|name| Name::letters(name) == key);
        let mut stamps = Stamps::Moment;
        if named("videotime").is_some() {
            stamps = Stamps::Change;
            // PAGAN's other time is the wall clock.
            if let Some(column) = named("timestamp") {
                roles[column] = Role::Ignored;
            }
        } else if table.has_ruled_header || named("numberofsteps").is_some() {
            stamps = Stamps::End;
            // After DARMA's time and two axes comes the joystick's button.
            for role in roles.iter_mut().skip(3).filter(|_| table.has_ruled_header) {
                *role = Role::Ignored;
            }
        }
        let mut times = roles.iter().enumerate().filter_map(|(column, role)| Some((column, role.time_unit()?)));
        let time = times.next();
        if let (Some((first, _)), Some((second, _))) = (time, times.next()) {
            let (first, second) = (&table.header[first], &table.header[second]);
            return Err(table.header_error(format!(
                "both `{first}` and `{second}` could be the time; name the `columns` in the workspace"
            )));
        }
        let find = |role: Role| roles.iter().position(|other| *other == role);
        let mut layout = Self {
            time: time.map(|(column, unit)| table.times(column, unit)).transpose()?,
            stamps: options.stamps.unwrap_or(stamps),
            song: find(Role::Song).filter(|_| labels.song.is_none()),
            rater: find(Role::Rater),
            output: find(Role::Output),
            rated: Vec::new(),
            unnamed_raters: Vec::new(),
        };
        layout.find_rated(table, &roles, labels, &options.outputs)?;
        Ok(layout)
    }

    fn find_rated(&mut self, table: &Table, roles: &[Role], labels: &Labels, outputs: &[String]) -> Result<()> {
        let only_output = labels.output.clone().or_else(|| (outputs.len() == 1).then(|| outputs[0].clone()));
        for (column, role) in roles.iter().enumerate() {
            if let Role::Moment(moment) = *role {
                let output = only_output.clone().unwrap_or_else(|| super::stem(table.path()));
                self.rated.push(Rated { column, rater: None, output, moment: Some(moment) });
            }
        }
        if !self.rated.is_empty() {
            if self.song.is_none() && self.rater.is_none() && self.output.is_none() && table.rows() > 1 {
                // The rows of a wide table are songs or raters, whatever its first column is called.
                let names = roles.iter().position(|role| matches!(role, Role::Value | Role::Ignored));
                match (names, &labels.song) {
                    (Some(_), Some(_)) => self.rater = names,
                    (Some(_), None) => self.song = names,
                    (None, Some(_)) => {
                        self.unnamed_raters = (1..=table.rows()).map(|row| format!("row {row}")).collect()
                    }
                    (None, None) => return Err(table.header_error("no column says which song a row belongs to")),
                }
            }
            return Ok(());
        }

        let values: Vec<usize> = (0..roles.len()).filter(|&column| roles[column] == Role::Value).collect();
        let wanted = labels.output.as_ref().map_or(outputs, std::slice::from_ref);
        let is_wanted = |&column: &usize| {
            wanted_output(&table.header[column], wanted).is_some() && (!wanted.is_empty() || table.is_numeric(column))
        };
        let rated =
            |column: usize, rater, output: &str| Rated { column, rater, output: output.to_owned(), moment: None };
        self.rated =
            values.iter().copied().filter(is_wanted).map(|column| rated(column, None, &table.header[column])).collect();
        if self.rated.is_empty() && (only_output.is_some() || self.output.is_some()) {
            // No header names the output, so the columns are its raters.
            let numeric = values.iter().copied().filter(|&column| table.is_numeric(column));
            let (summaries, raters): (Vec<usize>, Vec<usize>) =
                numeric.partition(|&column| is_summary(&table.header[column]));
            // Raters come before their own mean, and a mean before the deviation beside it.
            let is_mean = |column: &usize| !Name::letters(&table.header[*column]).starts_with('s');
            let columns =
                if raters.is_empty() { summaries.into_iter().filter(is_mean).take(1).collect() } else { raters };
            let names_outputs =
                columns.iter().any(|&c| ["valence", "arousal"].contains(&Name::letters(&table.header[c]).as_str()));
            if !names_outputs && (columns.len() == 1 || self.rater.is_none()) {
                let rater = |column: usize| (columns.len() > 1).then(|| table.header[column].clone());
                let output = only_output.as_deref().unwrap_or_default();
                self.rated = columns.iter().map(|&column| rated(column, rater(column), output)).collect();
            }
        }
        match (self.rated.is_empty(), wanted.first()) {
            (false, _) => Ok(()),
            (true, Some(output)) => {
                Err(table.header_error(unknown("column", output, values.iter().map(|&c| &table.header[c]))))
            }
            (true, None) => Err(table.header_error("no column holds ratings")),
        }
    }

    fn samples(&self, table: &Table, rows: &[usize], columns: &[Rated], rate: f64) -> Result<Samples> {
        if columns[0].moment.is_some() && rows.len() > 1 {
            return Err(table.error(rows[1], "repeats the song and rater of an earlier row"));
        }
        let is_timed = self.time.is_some() || columns[0].moment.is_some();
        let mut samples = Vec::with_capacity(rows.len() * columns.len());
        for (index, &row) in rows.iter().enumerate() {
            for rated in columns {
                let time = rated.moment.or(self.time.as_ref().map(|times| times[row])).unwrap_or(index as f64 / rate);
                limits::check_length(time, rate).map_err(|cause| {
                    table.error(
                        row,
                        format!("{cause}; if the times are milliseconds, set `time_unit = \"ms\"` under [ratings]"),
                    )
                })?;
                samples.push((time, table.number(row, rated.column)?));
            }
        }
        if !is_timed {
            return Ok(Samples::Untimed(samples.into_iter().map(|(_, value)| value).collect()));
        }
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(match self.stamps {
            Stamps::Moment => Samples::Moments(samples),
            Stamps::Change => Samples::Changes(samples),
            Stamps::End => Samples::Moments(at_bin_centres(samples, rate)),
        })
    }
}

/// A bin longer than a row stands for each of the rows that it covers.
fn at_bin_centres(samples: Vec<(f64, f64)>, rate: f64) -> Vec<(f64, f64)> {
    let mut steps: Vec<f64> = samples.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|step| *step > 0.0).collect();
    let bin = if steps.is_empty() { 1.0 / rate } else { median(&mut steps) };
    let parts = (bin * rate).round().max(1.0);
    let split = |(end, value): (f64, f64)| {
        (0..parts as usize).map(move |part| (end - bin + bin * (part as f64 + 0.5) / parts, value))
    };
    samples.into_iter().flat_map(split).collect()
}
