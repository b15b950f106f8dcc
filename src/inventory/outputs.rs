//! Which of the rated columns are a study's outputs.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::impossible::Placed;
use crate::error::{Error, Result, some_of, unknown};
use crate::read::is_rating_name;
use crate::series::Name;
use crate::workspace::Workspace;

/// The traces of each output, under its first spelling.
fn by_output<'a>(traces: &[Placed<'a>]) -> Vec<(&'a String, Vec<Placed<'a>>)> {
    let mut outputs: IndexMap<String, (&String, Vec<Placed>)> = IndexMap::new();
    for &(path, trace) in traces {
        outputs
            .entry(Name::letters(&trace.output))
            .or_insert((&trace.output, Vec::new()))
            .1
            .push((path, trace));
    }
    outputs.into_values().collect()
}

/// Columns that never change within a song, or only count its rows, beside others that do change.
pub(super) fn bookkeeping(traces: &[Placed]) -> HashSet<String> {
    let steps_by = |traces: &[Placed], step: f64, least: usize| {
        let is_regular = |(_, trace): &Placed| {
            let values = trace.samples.values();
            values
                .clone()
                .zip(values.skip(1))
                .all(|(value, next)| next - value == step)
        };
        traces.iter().all(is_regular)
            && traces
                .iter()
                .any(|(_, trace)| trace.samples.values().nth(least - 1).is_some())
    };
    let outputs = by_output(traces);
    let is_kept = |name: &str, traces: &[Placed]| {
        is_rating_name(&Name::letters(name))
            || !(steps_by(traces, 0.0, 3) || steps_by(traces, 1.0, 10))
    };
    let dropped: Vec<_> = outputs
        .iter()
        .filter(|(name, traces)| !is_kept(name, traces))
        .collect();
    let spellings = dropped
        .iter()
        .flat_map(|(_, traces)| traces)
        .map(|(_, trace)| trace.output.clone());
    if dropped.len() < outputs.len() {
        spellings.collect()
    } else {
        HashSet::new()
    }
}

/// The workspace's own list, or else every rated column as first met; but valence comes first, so that
/// a model means the same whichever way round a table has it and arousal.
pub(super) fn chosen(workspace: &Workspace, traces: &[Placed]) -> Result<Vec<String>> {
    let (outputs, declared) = (by_output(traces), &workspace.manifest.outputs);
    let mut found: Vec<String> = outputs
        .iter()
        .map(|(name, _)| String::clone(name))
        .collect();
    if let Some(missing) = declared
        .iter()
        .find(|name| !found.is_empty() && !found.contains(name))
    {
        let cause = format!(
            "no rating table has it: {}",
            unknown("output", missing, &found)
        );
        return Err(workspace.file.error(&["outputs"], cause));
    }
    if !declared.is_empty() {
        return Ok(declared.clone());
    }
    // A song without one of the outputs is not fitted, so a stray column would cost all the others.
    let songs_of = |traces: &[Placed<'_>]| {
        Vec::from_iter(
            traces
                .iter()
                .map(|(_, trace)| trace.song.clone())
                .collect::<IndexSet<_>>(),
        )
    };
    let most = outputs
        .iter()
        .map(|(_, traces)| songs_of(traces).len())
        .max()
        .unwrap_or(0);
    if let Some((name, traces)) = outputs
        .iter()
        .find(|(_, traces)| 2 * songs_of(traces).len() < most)
    {
        let cause = format!(
            "`{name}` is rated only for {}, and may be a stray column",
            some_of(&songs_of(traces))
        );
        found.retain(|output| output != *name);
        return Err(Error::in_file(traces[0].0, cause).doubt("", "outputs", found));
    }
    found.sort_by_key(|name| name != "valence");
    Ok(found)
}
