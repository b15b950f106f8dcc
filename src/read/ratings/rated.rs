//! Which columns hold ratings, of what, and by whom.

use super::options::{Headers, Options};
use crate::error::{Result, some_of, unknown};
use crate::read::columns::{
    RATER_WORDS, Role, is_mean, is_rating_name, is_spread, is_summary, words,
};
use crate::read::roles::Roles;
use crate::read::table::Table;
use crate::read::{self, Labels};
use crate::series::Name;

/// The columns of one trace, and what their headers say about it.
pub struct Rated {
    pub columns: Vec<usize>,
    /// In a wide table, the time of each column.
    pub moments: Vec<f64>,
    pub song: Option<String>,
    pub rater: Option<String>,
    pub output: String,
}

impl Rated {
    fn new(column: usize, rater: Option<String>, output: String) -> Self {
        Self {
            columns: vec![column],
            moments: Vec::new(),
            song: None,
            rater,
            output,
        }
    }
}

/// The output's name as the workspace spells it; none if the workspace does not want it.
pub fn wanted_output(name: &str, outputs: &[String]) -> Option<String> {
    let key = Name::letters(name);
    if outputs.is_empty() {
        // PMEmo writes `Arousal(mean)`.
        let bare = name
            .to_lowercase()
            .replace(' ', "")
            .strip_suffix("(mean)")
            .map(Name::letters);
        let is_usual = ["valence", "arousal", "rating", "value"].contains(&key.as_str());
        return Some(bare.unwrap_or(if is_usual { key } else { name.to_owned() }));
    }
    let place = Name::position(name, outputs)
        .or_else(|| Name::position(key.strip_suffix("mean")?, outputs));
    place.map(|index| outputs[index].clone())
}

/// Columns of values that hold no ratings become attributes, or unused if the workspace lists its outputs.
pub fn find(
    table: &Table,
    roles: &mut Roles,
    labels: &Labels,
    options: &Options,
    is_timed: bool,
) -> Result<Vec<Rated>> {
    let wanted = labels
        .output
        .as_ref()
        .map_or(&table.naming.outputs[..], std::slice::from_ref);
    let only_output = (wanted.len() == 1).then(|| wanted[0].clone());
    let values = roles.all(Role::Value);
    let mut rated = Vec::from_iter(wide(table, roles, labels, only_output.clone())?);
    let is_by_rater = options.headers == Some(Headers::Raters);
    let is_rater_known = labels.rater.is_some() || roles.find(Role::Rater).is_some();
    if rated.is_empty() && (is_timed || labels.song.is_some() || is_by_rater) && !is_rater_known {
        rated = numbered_raters(table, &values, wanted);
    }
    if rated.is_empty()
        && is_rater_known
        && !is_timed
        && labels.song.is_none()
        && roles.find(Role::Song).is_none()
    {
        rated = songs_in_headers(table, &values, wanted);
    }
    if rated.is_empty() && !is_by_rater {
        rated = named_outputs(table, &values, wanted, is_timed);
    }
    if rated.is_empty()
        && (only_output.is_some() || roles.find(Role::Output).is_some() || is_by_rater)
    {
        let columns = raters_or_mean(table, &values);
        let names: Vec<&str> = columns
            .iter()
            .map(|&column| table.header[column].as_str())
            .collect();
        let names_outputs = names
            .iter()
            .any(|name| ["valence", "arousal"].contains(&Name::letters(name).as_str()));
        // Two names beside a time are more often two axes than two people.
        let may_be_axes = is_rater_known
            || table.has_ruled_header
            || (names.len() == 2 && labels.output.is_none());
        if names.len() > 1
            && may_be_axes
            && !is_by_rater
            && !names_outputs
            && roles.find(Role::Output).is_none()
        {
            let cause = format!(
                "no column is named `{}`, and {} seem to be the outputs",
                wanted[0],
                some_of(&names)
            );
            return Err(table
                .header_error(cause)
                .doubt("", "outputs", names)
                .otherwise("`headers = \"raters\"` under [ratings] if they are raters"));
        }
        if !names_outputs && (columns.len() == 1 || roles.find(Role::Rater).is_none()) {
            let output = only_output.unwrap_or_else(|| "rating".to_owned());
            let by_rater =
                |&column: &usize| (columns.len() > 1).then(|| table.header[column].clone());
            rated = columns
                .iter()
                .map(|column| Rated::new(*column, by_rater(column), output.clone()))
                .collect();
        }
    }
    let mut is_rated = vec![false; roles.0.len()];
    for &column in rated.iter().flat_map(|rated| &rated.columns) {
        is_rated[column] = true;
    }
    for column in roles
        .all(Role::Value)
        .into_iter()
        .filter(|&column| !is_rated[column])
    {
        roles.0[column] = if table.naming.outputs.is_empty() {
            Role::Attribute
        } else {
            Role::Unused
        };
    }
    match (rated.is_empty(), wanted.first()) {
        (false, _) => Ok(rated),
        (true, Some(output)) => Err(table.header_error(unknown(
            "column",
            output,
            values.iter().map(|&c| &table.header[c]),
        ))),
        (true, None) => Err(table.header_error("no column holds ratings as numbers")),
    }
}

/// A table with a column for each moment. Its rows are songs or raters, whatever its first column is called.
fn wide(
    table: &Table,
    roles: &mut Roles,
    labels: &Labels,
    output: Option<String>,
) -> Result<Option<Rated>> {
    let moment = |(column, role): (usize, &Role)| {
        if let Role::Moment(time) = role {
            Some((column, *time))
        } else {
            None
        }
    };
    let (columns, moments): (Vec<usize>, Vec<f64>) =
        roles.0.iter().enumerate().filter_map(moment).unzip();
    if columns.is_empty() {
        return Ok(None);
    }
    if [Role::Song, Role::Rater, Role::Output]
        .iter()
        .all(|&role| roles.find(role).is_none())
        && table.rows() > 1
    {
        match (
            roles
                .0
                .iter()
                .position(|role| matches!(role, Role::Value | Role::Unused)),
            &labels.song,
        ) {
            (Some(names), Some(_)) => roles.0[names] = Role::Rater,
            (Some(names), None) => roles.0[names] = Role::Song,
            (None, Some(_)) => {}
            (None, None) => {
                return Err(table.header_error("no column says which song a row belongs to"));
            }
        }
    }
    Ok(Some(Rated {
        columns,
        moments,
        song: None,
        rater: None,
        output: output.unwrap_or_else(|| read::stem(table.path())),
    }))
}

fn named_outputs(table: &Table, values: &[usize], wanted: &[String], is_timed: bool) -> Vec<Rated> {
    let is_rating = |column: usize| {
        let (name, words) = (&table.header[column], words(&table.header[column]));
        // Beside one value per song, `rms_std` may be a measure of the music.
        let is_of_ratings =
            is_timed || words.len() == 1 || words.iter().any(|word| is_rating_name(word));
        let is_spread = is_of_ratings && words.iter().any(|word| is_spread(word));
        // Words where ratings belong must be refused, not passed over.
        !is_spread && (table.is_numeric(column) || is_rating_name(&Name::letters(name)))
    };
    let rated = |&column: &usize| {
        Some(Rated::new(
            column,
            None,
            wanted_output(&table.header[column], wanted)?,
        ))
    };
    values
        .iter()
        .filter(|&&column| !wanted.is_empty() || is_rating(column))
        .filter_map(rated)
        .collect()
}

/// Columns such as `rating1`, `P07` and `valence_p2`, where there are at least two.
fn numbered_raters(table: &Table, values: &[usize], wanted: &[String]) -> Vec<Rated> {
    let is_person = |stem: &str| {
        ["", "p", "r", "s", "pp", "vp", "id", "rating"].contains(&stem)
            || RATER_WORDS.contains(&stem)
    };
    let usual = ["valence", "arousal", "tension"].map(str::to_owned);
    let rated = |&column: &usize| {
        let (name, key) = (&table.header[column], Name::letters(&table.header[column]));
        let without = |output: &String| {
            let letters = Name::letters(output);
            Some((
                output.clone(),
                key.strip_prefix(&letters)
                    .or(key.strip_suffix(&letters))?
                    .to_owned(),
            ))
        };
        let (output, rater) = match wanted.iter().chain(&usual).find_map(without) {
            Some(parts) => parts,
            None if wanted.len() > 1 => return None,
            None => (
                wanted
                    .first()
                    .cloned()
                    .unwrap_or_else(|| "rating".to_owned()),
                name.clone(),
            ),
        };
        let letters = Name::letters(&rater);
        let stem = letters.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered =
            stem.len() < letters.len() && is_person(stem) && Name::position(name, wanted).is_none();
        is_numbered.then_some(Rated::new(
            column,
            Some(rater),
            wanted_output(&output, wanted)?,
        ))
    };
    let found: Vec<Rated> = values.iter().filter_map(rated).collect();
    // Among raters with other names, those that are numbered must not be singled out.
    let others = values
        .iter()
        .filter(|&&c| table.is_numeric(c) && !is_summary(&table.header[c]))
        .count()
        .saturating_sub(found.len());
    let is_one_unnamed = found
        .iter()
        .all(|rated| rated.rater.as_ref() == Some(&table.header[rated.columns[0]]));
    if found.len() < 2 || (is_one_unnamed && others > 0 && !wanted.is_empty()) {
        Vec::new()
    } else {
        found
    }
}

/// A survey's columns such as `calm_valence` and `storm_valence`, where they name at least two songs.
fn songs_in_headers(table: &Table, values: &[usize], wanted: &[String]) -> Vec<Rated> {
    let is_output =
        |word: &str| is_rating_name(&word.to_lowercase()) || Name::position(word, wanted).is_some();
    let rated = |&column: &usize| {
        let name = &table.header[column];
        let splits = [
            name.rsplit_once(['_', ' ', '.']),
            name.split_once(['_', ' ', '.'])
                .map(|(output, song)| (song, output)),
        ];
        let (song, output) = splits
            .into_iter()
            .flatten()
            .find(|(song, output)| is_output(output) && !is_summary(song))?;
        Some(Rated {
            song: Some(song.to_owned()),
            ..Rated::new(column, None, wanted_output(output, wanted)?)
        })
    };
    let found: Vec<Rated> = values.iter().filter_map(rated).collect();
    let is_asked_for = values
        .iter()
        .any(|&column| Name::position(&table.header[column], wanted).is_some());
    if !is_asked_for && found.iter().any(|rated| rated.song != found[0].song) {
        found
    } else {
        Vec::new()
    }
}

/// Raters come before their own mean, and a mean before the deviation beside it.
fn raters_or_mean(table: &Table, values: &[usize]) -> Vec<usize> {
    let numeric = values
        .iter()
        .copied()
        .filter(|&column| table.is_numeric(column));
    let (summaries, raters): (Vec<usize>, Vec<usize>) =
        numeric.partition(|&column| is_summary(&table.header[column]));
    let mean = summaries
        .into_iter()
        .find(|&column| is_mean(&Name::letters(&table.header[column])));
    if raters.is_empty() {
        Vec::from_iter(mean)
    } else {
        raters
    }
}
