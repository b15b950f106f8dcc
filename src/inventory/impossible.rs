//! Ratings that cannot be what they seem, as only all files together show. The thresholds are conventions, not tuned.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::read::is_mean;
use crate::read::ratings::Trace;
use crate::series::Name;
use crate::series::stats::extent;

pub(super) type Placed<'a> = (&'a Path, &'a Trace);

/// Sliders overshoot their ends by up to this share of the scale.
const OVERSHOOT: f64 = 0.05;
/// Someone who never goes below 0 in this many songs where others do has no negative half to go to.
const SONGS_BELOW_ZERO: usize = 5;

fn grouped<'a>(
    traces: &[Placed<'a>],
    key: impl Fn(&'a Trace) -> &'a str,
) -> IndexMap<&'a str, Vec<Placed<'a>>> {
    let mut groups: IndexMap<&str, Vec<Placed>> = IndexMap::new();
    for &(path, trace) in traces {
        groups.entry(key(trace)).or_default().push((path, trace));
    }
    groups
}

fn range(traces: &[Placed]) -> Option<(f64, f64)> {
    let ends = traces.iter().flat_map(|(_, trace)| trace.range);
    extent(ends.flat_map(<[f64; 2]>::from))
}

fn size((low, high): (f64, f64)) -> f64 {
    low.abs().max(high.abs())
}

/// Refuses a rater whose songs follow each other on one clock.
pub(super) fn check_clock(traces: &[Placed]) -> Result<()> {
    for (rater, traces) in grouped(traces, |trace| &trace.rater) {
        let span =
            |own: &Vec<Placed<'_>>| own[0].1.samples.span().filter(|(first, last)| last > first);
        let songs = grouped(&traces, |trace| &trace.song);
        let mut spans: Vec<_> = songs
            .values()
            .filter_map(|own| Some((span(own)?, own[0])))
            .collect();
        spans.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        if spans.len() > 1 && spans.windows(2).all(|pair| pair[1].0.0 >= pair[0].0.1) {
            let ((start, _), (path, trace)) = spans[1];
            let cause = format!(
                "`{}` begins at {start} s for `{rater}`, after `{}` has ended, so one clock seems to run across the songs, \
                 and each starts at its first stamp",
                trace.song, spans[0].1.1.song
            );
            return Err(Error::in_file(path, cause)
                .doubt("ratings", "clock", "session")
                .otherwise("`clock = \"song\"`")
                .likely(spans.len() > 2));
        }
    }
    Ok(())
}

/// A mean among the raters would agree with them all.
pub(super) fn check_no_mean(traces: &[Placed]) -> Result<()> {
    let raters = grouped(traces, |trace| &trace.rater);
    let mean = raters
        .iter()
        .find(|(rater, _)| is_mean(&Name::letters(rater)))
        .filter(|_| raters.len() > 1);
    mean.map_or(Ok(()), |(rater, own)| {
        let fault = Error::at_line(
            own[0].0,
            own[0].1.line,
            format!("the rater `{rater}` seems to sum up the others"),
        );
        Err(fault.doubt("ratings", "exclude", vec![*rater]))
    })
}

pub(super) fn check_within(traces: &[Placed], [low, high]: [f64; 2]) -> Result<()> {
    let slack = OVERSHOOT * (high - low);
    for (path, trace) in traces {
        if let Some(value) = trace
            .samples
            .values()
            .find(|value| !(low - slack..=high + slack).contains(value))
        {
            let cause = format!(
                "`{}` gives `{}` a {} of {value}, outside the workspace's scale of {low} to {high}; correct it, or list it under `missing`",
                trace.rater, trace.song, trace.output
            );
            let is_furthest =
                range(&[(path, trace)]).is_some_and(|range| size(range) == value.abs());
            return Err(if is_furthest {
                Error::at_line(path, trace.line, cause)
            } else {
                Error::in_file(path, cause)
            });
        }
    }
    Ok(())
}

/// Refuses a song or a rater on another scale than most.
pub(super) fn check_one_scale(traces: &[Placed]) -> Result<()> {
    for traces in grouped(traces, |trace| &trace.output).values() {
        for (section, groups) in [
            ("ratings", grouped(traces, |trace| &trace.rater)),
            ("songs", grouped(traces, |trace| &trace.song)),
        ] {
            let mut ranges: Vec<_> = groups
                .iter()
                .filter_map(|(name, own)| Some((range(own)?, *name, own)))
                .collect();
            ranges.retain(|((low, high), ..)| high > low);
            ranges.sort_by(|a, b| size(a.0).total_cmp(&size(b.0)));
            let Some(&(usual, ..)) = ranges.get(ranges.len().saturating_sub(1) / 2) else {
                continue;
            };
            if let Some((_, name, own)) =
                ranges.iter().find(|(own, ..)| is_other_scale(*own, usual))
            {
                return Err(other_scale(
                    section,
                    name,
                    own,
                    &format!("others run from {:.2} to {:.2}", usual.0, usual.1),
                ));
            }
        }
    }
    let negative: HashSet<&String> = traces
        .iter()
        .filter(|(_, trace)| trace.range.is_some_and(|(low, _)| low < 0.0))
        .map(|(_, trace)| &trace.song)
        .collect();
    for (rater, own) in grouped(traces, |trace| &trace.rater) {
        let songs: HashSet<&String> = own
            .iter()
            .map(|(_, trace)| &trace.song)
            .filter(|song| negative.contains(song))
            .collect();
        let is_series = own
            .iter()
            .all(|(_, trace)| trace.samples.values().nth(1).is_some());
        if is_series
            && songs.len() >= SONGS_BELOW_ZERO
            && range(&own).is_some_and(|(low, high)| low > 0.0 && high > low)
        {
            return Err(other_scale(
                "ratings",
                rater,
                &own,
                &format!("others go below 0 in {} of the same songs", songs.len()),
            ));
        }
    }
    Ok(())
}

/// Ten times the usual size, as ±100 among ±1; or inside ±1 among percentages or a scale from 1.
fn is_other_scale(own: (f64, f64), usual: (f64, f64)) -> bool {
    let is_unit = |range| size(range) <= 1.0 + 2.0 * OVERSHOOT;
    let is_from_one = |range: (f64, f64)| range.0 >= 1.0 && range.1 > 2.0;
    match is_unit(own) {
        true => size(usual) > 20.0 || (is_from_one(usual) && own.0 < 0.5),
        false => size(own) > 10.0 * size(usual) || (is_unit(usual) && is_from_one(own)),
    }
}

fn other_scale(section: &'static str, name: &str, own: &[Placed], others: &str) -> Error {
    let extreme = |placed: &&Placed| range(&[**placed]).map_or(0.0, size);
    let (path, trace) = own
        .iter()
        .max_by(|a, b| extreme(a).total_cmp(&extreme(b)))
        .unwrap_or(&own[0]);
    let (low, high) = range(own).unwrap_or_default();
    let cause = format!(
        "the ratings of `{name}` run from {low:.2} to {high:.2} while {others}, so they seem to be on another scale"
    );
    Error::at_line(path, trace.line, cause)
        .doubt(section, "exclude", vec![name])
        .otherwise("rescale them; if they are right as they are, state the `scale` under [ratings]")
}
