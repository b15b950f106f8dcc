//! What `affectid effects` prints.

use serde_json::{Value, json};

use super::words::{self, ABSENT, count, fixed, level, seconds, significant};
use super::{Document, Report, Table};
use crate::effects::{Effect, Effects, Estimate, Finding};
use crate::error::some_of;
use crate::features::catalogue;
use crate::series::stats::{Span, USUAL_LEVEL};

/// Beyond these, only the JSON has each song's effects.
const MAX_SONGS_LISTED: usize = 20;

pub fn range(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    format!(
        "{} to {}",
        show(estimate.interval.low),
        show(estimate.interval.high)
    )
}

pub fn size(value: f64) -> String {
    significant(value, 3)
}

pub fn p_value(p: f64) -> String {
    fixed(p, 3)
}

/// For after `p`. A resampling test cannot go below its least value.
pub fn p_is(p: f64) -> String {
    format!(
        "{} {}",
        if p < 0.0015 { '≤' } else { '=' },
        p_value(p.max(0.001))
    )
}

/// The finding, if its effect is significant. Only then has it a delay.
pub fn clear<'a>(effects: &Effects, effect: &'a Effect) -> Option<&'a Finding> {
    effect
        .finding
        .as_ref()
        .ok()
        .filter(|finding| effects.is_significant(finding.p))
}

fn one_sd(effects: &Effects, effect: &Effect) -> String {
    let &[input] = &effect.inputs[..] else {
        return "one SD".to_owned();
    };
    let unit = catalogue::find(&effects.data.inputs[input]).map_or("", |feature| feature.unit);
    format!(
        "one SD ({})",
        format!("{} {unit}", size(effects.sds[input])).trim_end()
    )
}

pub fn sentence(effects: &Effects, effect: &Effect) -> String {
    let (input, output) = (
        effects.name_of(effect),
        &effects.data.outputs[effect.output],
    );
    let finding = match &effect.finding {
        Ok(finding) => finding,
        Err(reason) => {
            return format!("The effect of {input} on {output} is unknown, since {reason}.");
        }
    };
    let (is_significant, Span { low, high }) =
        (effects.is_significant(finding.p), finding.effect.interval);
    // A fall is told by its size.
    let ends = if is_significant && high < 0.0 {
        [-high, -low]
    } else {
        [low, high]
    }
    .map(size);
    let (interval, p) = (
        format!("{} CI {} to {}", level(effects.level), ends[0], ends[1]),
        p_is(finding.p),
    );
    if !is_significant {
        return format!("No effect of {input} on {output} was found ({interval} per SD, p {p}).");
    }
    format!(
        "When {input} rises by {}, {output} {} by {} ({interval}), beginning after {} s and halfway there after {} s (p {p}, adjusted p {}{}).",
        one_sd(effects, effect),
        if finding.effect.value > 0.0 {
            "rises"
        } else {
            "falls"
        },
        size(finding.effect.value.abs()),
        seconds(finding.delay.value),
        seconds(finding.half_time.value),
        p_is(finding.p_adjusted),
        if finding.p_adjusted <= 1.0 - effects.level.max(USUAL_LEVEL) {
            ""
        } else {
            ", so it may be chance"
        },
    )
}

/// How many songs' intervals lie above 0, and below, if there are both and they are at least half of all songs.
fn opposed_songs(effect: &Effect) -> Option<[usize; 2]> {
    let songs = &effect.finding.as_ref().ok()?.by_song;
    let raised = songs
        .iter()
        .filter(|(_, own)| own.interval.low > 0.0)
        .count();
    let lowered = songs
        .iter()
        .filter(|(_, own)| own.interval.high < 0.0)
        .count();
    (raised.min(lowered) > 0 && 2 * (raised + lowered) >= songs.len()).then_some([raised, lowered])
}

/// A sentence for each significant effect, and what limits them.
pub fn findings(effects: &Effects) -> Vec<String> {
    let (mut lines, mut absent) = (Vec::new(), Vec::new());
    for (output, name) in effects.data.outputs.iter().enumerate() {
        let ranked = effects.ranked(output);
        let (unclear, others): (Vec<&Effect>, _) = ranked
            .iter()
            .partition(|effect| effect.finding.is_ok() && clear(effects, effect).is_none());
        lines.extend(others.iter().map(|effect| sentence(effects, effect)));
        let names: Vec<String> = unclear
            .iter()
            .map(|effect| effects.name_of(effect))
            .collect();
        absent.extend((!names.is_empty()).then(|| {
            format!(
                "No effect on {name} was found for {}.",
                if names.len() > 4 {
                    some_of(&names)
                } else {
                    words::listed(&names)
                }
            )
        }));
        absent.extend(unclear.iter().filter_map(|effect| {
            let [raised, lowered] = opposed_songs(effect)?;
            Some(format!("But the songs differ: {} raises {name} in {raised} of them, and lowers it in {lowered}.", effects.name_of(effect)))
        }));
    }
    lines.append(&mut absent);
    for group in effects
        .all
        .iter()
        .filter(|effect| effect.output == 0 && effect.inputs.len() > 1)
    {
        lines.push(format!(
            "{} change nearly alike. Where neither has an effect of its own, go by their effect together.",
            effects.name_of(group)
        ));
    }
    let longest = effects.grid.taus[effects.grid.taus.len() - 1];
    let is_slow = |effect: &&Effect| {
        clear(effects, effect).is_some_and(|finding| {
            finding.dynamics.tau >= longest
                || finding.dynamics.delay >= effects.grid.max_delay.max(1)
        })
    };
    let pair = |effect: &Effect| {
        format!(
            "{} → {}",
            effects.name_of(effect),
            effects.data.outputs[effect.output]
        )
    };
    let slow: Vec<String> = effects.all.iter().filter(is_slow).map(pair).collect();
    if !slow.is_empty() {
        lines.push(format!("As slow as can be measured here, so the effect may be larger and later than its intervals say: {}.", some_of(&slow)));
    }
    lines
}

fn table(effects: &Effects, output: usize) -> Table {
    let row = |effect: &Effect| {
        let mut cells = vec![effects.name_of(effect)];
        if let Ok(finding) = &effect.finding {
            let timed = |time: Estimate| {
                clear(effects, effect).map_or(ABSENT.to_owned(), |_| {
                    format!("{} ({})", seconds(time.value), range(time, seconds))
                })
            };
            let (gain, interval) = effect.r2_gain.unzip();
            cells.extend([
                size(finding.effect.value),
                range(finding.effect, size),
                timed(finding.delay),
                timed(finding.half_time),
            ]);
            cells.extend([
                p_value(finding.p),
                p_value(finding.p_adjusted),
                words::score(gain),
                words::interval(interval.flatten(), 3),
            ]);
        }
        cells.resize(9, ABSENT.to_owned());
        cells
    };
    let interval = format!("{} CI", level(effects.level));
    let header = [
        "input",
        "effect",
        &interval,
        "delay, s",
        "half time, s",
        "p",
        "adjusted",
        "ΔR²",
        &interval,
    ];
    Table::new(1, header, effects.ranked(output).into_iter().map(row))
}

fn write_songs(document: &mut Document, effects: &Effects, output: usize) {
    let found: Vec<(&Effect, &Finding)> = effects
        .ranked(output)
        .into_iter()
        .filter(|effect| clear(effects, effect).is_some() || opposed_songs(effect).is_some())
        .filter_map(|effect| Some((effect, effect.finding.as_ref().ok()?)))
        .collect();
    let songs = &effects.data.songs;
    if found.is_empty() || songs.len() < 2 {
        return;
    }
    let row = |label: &str, cell: &dyn Fn(&Finding) -> Option<String>| {
        let cells = found
            .iter()
            .map(|(_, finding)| cell(finding).unwrap_or(ABSENT.to_owned()));
        [label.to_owned()]
            .into_iter()
            .chain(cells)
            .collect::<Vec<_>>()
    };
    let mut rows = Vec::new();
    for (place, song) in songs
        .iter()
        .enumerate()
        .filter(|_| songs.len() <= MAX_SONGS_LISTED)
    {
        rows.push(row(&song.name, &|finding| {
            let &(_, own) = finding.by_song.iter().find(|(song, _)| *song == place)?;
            Some(format!(
                "{} ({})",
                size(own.value),
                range(own, |end| significant(end, 2))
            ))
        }));
    }
    rows.push(row("songs with its sign", &|finding| {
        let agreeing = finding
            .by_song
            .iter()
            .filter(|(_, own)| own.value * finding.effect.value > 0.0);
        Some(format!("{} of {}", agreeing.count(), finding.by_song.len()))
    }));
    rows.push(row("SD between songs", &|finding| {
        finding.sd_between_songs.map(size)
    }));
    let header = ["song by song".to_owned()]
        .into_iter()
        .chain(found.iter().map(|(effect, _)| effects.name_of(effect)));
    document.table(Table::new(1, header, rows));
}

pub(super) fn write_tables(document: &mut Document, effects: &Effects) {
    let data = &effects.data;
    document.heading("Findings");
    document.texts(findings(effects));
    for (output, name) in data.outputs.iter().enumerate() {
        document.heading(format!("Effects on {name}"));
        document.table(table(effects, output));
        write_songs(document, effects, output);
    }
    document.heading("How to read this");
    document.text("An effect is the lasting change in the rating after a lasting rise of one within-song standard deviation (SD).");
    document.text(match data.songs.len() {
        1 => "Intervals and p are for this piece, and say nothing of others.",
        _ => "Intervals and p are for these songs. For an effect that was found, the SD between songs says how others may differ.",
    });
    document.text(format!(
        "p allows for the search of delays up to {} s, and the adjusted p also for all {} tests. A later effect goes unseen. Without an effect there is no delay.",
        seconds(effects.grid.max_delay as f64 / data.rate),
        effects.all.iter().filter(|effect| effect.finding.is_ok()).count()
    ));
    document.text(
        match effects.all.iter().any(|effect| effect.r2_gain.is_some()) {
            true if effects.is_blocked => {
                "ΔR² is what the input adds to R² within held-out blocks of a piece."
            }
            true => "ΔR² is what the input adds to R² within held-out songs.",
            false => "There is no ΔR², since there is too little to hold out.",
        },
    );
}

pub fn report(effects: &Effects) -> Report {
    let (mut document, data) = (Document::default(), &effects.data);
    document.text(format!(
        "The effects of {} within {}, estimated together on {} at {} Hz.",
        count(data.inputs.len(), "input"),
        count(data.songs.len(), "song"),
        count(data.rows_used(), "row"),
        seconds(data.rate)
    ));
    write_tables(&mut document, effects);
    let listed = |is_group: bool| {
        Vec::from_iter(
            effects
                .all
                .iter()
                .filter(|effect| is_group == (effect.inputs.len() > 1))
                .map(|effect| as_json(effects, effect)),
        )
    };
    let json = json!({ "level": effects.level, "songs": data.songs.len(), "validation": words::held_out(effects.is_blocked), "effects": listed(false), "groups": listed(true) });
    Report { document, json }
}

fn as_json(effects: &Effects, effect: &Effect) -> Value {
    let (finding, timed) = (effect.finding.as_ref().ok(), clear(effects, effect));
    let [size, delay, half_time] = [
        |of: &Finding| of.effect,
        |of: &Finding| of.delay,
        |of: &Finding| of.half_time,
    ]
    .map(|part| finding.map(part));
    let (low, high) = (
        |of: Option<Estimate>| of.map(|of| of.interval.low),
        |of: Option<Estimate>| of.map(|of| of.interval.high),
    );
    let in_song = |&(song, own): &(usize, Estimate)| json!({ "song": effects.data.songs[song].name, "effect": own.value, "low": own.interval.low, "high": own.interval.high });
    let (gain, interval) = effect.r2_gain.unzip();
    let mut all = json!({
        "input": effects.name_of(effect),
        "output": effects.data.outputs[effect.output],
        "effect": size.map(|size| size.value), "low": low(size), "high": high(size),
        "p": finding.map(|finding| finding.p), "p_adjusted": finding.map(|finding| finding.p_adjusted),
        "delay": timed.map(|finding| finding.delay.value), "delay_low": low(delay), "delay_high": high(delay),
        "half_time": timed.map(|finding| finding.half_time.value), "half_time_low": low(half_time), "half_time_high": high(half_time),
        "r2_gain": gain, "r2_gain_low": interval.flatten().map(|ends| ends.low), "r2_gain_high": interval.flatten().map(|ends| ends.high),
        "sd_between_songs": finding.and_then(|finding| finding.sd_between_songs),
        "by_song": Vec::from_iter(finding.iter().flat_map(|finding| &finding.by_song).map(in_song)),
        "finding": sentence(effects, effect),
    });
    match effect.inputs[..] {
        [input] => all["input_sd"] = json!(effects.sds[input]),
        _ => {
            all["inputs"] = Value::from_iter(
                effect
                    .inputs
                    .iter()
                    .map(|&input| effects.data.inputs[input].as_str()),
            )
        }
    }
    all
}
