//! How much the listeners differ, and each of them.

use serde_json::{Value, json};

use super::add_table;
use crate::analysis::{People, Responses};
use crate::effects::Estimate;
use crate::listeners::{Personal, Response, Together};
use crate::report::effects::{p_value, range, size};
use crate::report::words::{ABSENT, count, fixed, level, score, significant};
use crate::report::{Document, Table};
use crate::series::stats::{finite, mean_of_known};
use crate::study::Study;

/// The effects that are listed listener by listener, for each output.
const MAX_LISTED: usize = 2;

pub(super) fn write(document: &mut Document, json: &mut Value, study: &Study, people: &People) {
    (json["listeners"], json["variation"], json["personal"]) = (json!([]), json!([]), json!([]));
    document.heading("How much listeners differ");
    match &people.responses {
        Some(Ok(responses)) if !responses.all.is_empty() => {
            write_responses(document, json, study, &people.together, responses)
        }
        Some(Ok(_)) => {
            document.text("Too few listeners rated the same music for effects of their own.")
        }
        Some(Err(error)) => document.text(format!("There are no effects: {error}.")),
        None => document.text("Effects and delays need the music."),
    }
    write_habits(document, json, study, &people.together);
    write_clusters(document, json, &people.together);
    if let Some((model, all)) = &people.personal {
        write_personal(document, json, study, &people.together, model, all);
    }
}

fn write_responses(
    document: &mut Document,
    json: &mut Value,
    study: &Study,
    together: &Together,
    Responses { effects, all }: &Responses,
) {
    let (raters, mut ranked) = (&together.audience.raters, Vec::from_iter(all));
    let names = |one: &Response| (&effects.data.inputs[one.input], &study.outputs[one.output]);
    ranked.sort_by(|a, b| {
        a.output
            .cmp(&b.output)
            .then(a.finding.p.total_cmp(&b.finding.p))
            .then(b.finding.strength.total_cmp(&a.finding.strength))
    });
    let row = |one: &&Response| {
        let (input, output) = names(one);
        vec![
            output.clone(),
            input.clone(),
            p_value(one.finding.p),
            one.delay_sd.map_or(ABSENT.to_owned(), |_| size(one.mean)),
            size(one.sd),
            one.finding.sd_between_songs.map_or(ABSENT.to_owned(), size),
            fixed(one.delay_sd, 1),
        ]
    };
    document.text("Effects are per SD of the input. p is that of the effect on the consensus, and only where that is significant is there a mean effect. It is of the listeners one by one, with their own delays, so it differs somewhat. The SDs are of true values, with the noise taken out.");
    document.table(Table::new(
        2,
        [
            "output",
            "input",
            "p",
            "mean effect",
            "SD of listeners",
            "SD of songs",
            "SD of delays, s",
        ],
        ranked.iter().map(row),
    ));
    for (output, name) in study.outputs.iter().enumerate() {
        let clear = Vec::from_iter(
            ranked
                .iter()
                .filter(|one| one.output == output && one.delay_sd.is_some())
                .take(MAX_LISTED),
        );
        if clear.is_empty() {
            continue;
        }
        let cell = |estimate: Option<Estimate>, show: fn(f64) -> String| {
            estimate.map_or(ABSENT.to_owned(), |own| {
                format!("{} ({})", show(own.value), range(own, show))
            })
        };
        let row = |(rater, name): (usize, &String)| {
            let cells = clear.iter().flat_map(|one| {
                [
                    cell(one.effects[rater], |value| significant(value, 2)),
                    cell(one.delays[rater], |value| fixed(value, 1)),
                ]
            });
            [name.clone()].into_iter().chain(cells).collect()
        };
        document.heading(format!("Each listener's clearest effects on {name}, shrunk toward the group, with {} intervals", level(effects.level)));
        let header = ["rater"]
            .into_iter()
            .chain(clear.iter().flat_map(|one| [names(one).0, "delay, s"]));
        add_table(
            document,
            Table::new(1, header, raters.iter().enumerate().map(row)),
        );
    }

    let of_rater = |(rater, one): (usize, &Response)| {
        let (effect, delay, (input, output)) = (one.effects[rater], one.delays[rater], names(one));
        json!({
            "rater": raters[rater], "input": input, "output": output,
            "effect": effect.map(|own| own.value), "low": effect.map(|own| own.interval.low), "high": effect.map(|own| own.interval.high),
            "delay": delay.map(|own| own.value), "delay_low": delay.map(|own| own.interval.low), "delay_high": delay.map(|own| own.interval.high),
        })
    };
    json["listeners"] = (0..raters.len())
        .flat_map(|rater| all.iter().map(move |one| (rater, one)))
        .map(of_rater)
        .collect();
    json["variation"] = Value::from_iter(all.iter().map(|one| {
        json!({ "input": names(one).0, "output": names(one).1, "effect": one.mean, "sd_listeners": one.sd, "sd_songs": one.finding.sd_between_songs, "sd_delays": one.delay_sd })
    }));
}

fn write_habits(document: &mut Document, json: &mut Value, study: &Study, together: &Together) {
    let (raters, by_output) = (&together.audience.raters, || {
        study.outputs.iter().zip(&together.habits)
    });
    document.heading("Mean ratings, and the use of the scale");
    for (output, [listeners, songs, rest]) in
        by_output().filter_map(|(output, habits)| Some((output, habits.sds?.map(size))))
    {
        document.text(format!("Mean {output} has an SD of {listeners} between listeners and {songs} between songs, and {rest} is left."));
    }
    document.text("Lag is the seconds behind the other listeners. Offset and movement are against the average listener on the same songs.");
    let row = |(rater, name): (usize, &String)| {
        let cells = together.habits.iter().flat_map(|habits| {
            let used = habits.ranges[rater];
            [
                finite(habits.offsets[rater]).map_or(ABSENT.to_owned(), size),
                fixed(habits.movements[rater], 2),
                finite(used.width()).map_or(ABSENT.to_owned(), |_| {
                    format!(
                        "{} to {}",
                        significant(used.low, 2),
                        significant(used.high, 2)
                    )
                }),
            ]
        });
        [name.clone(), fixed(together.lags[rater], 1)]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let header = study.outputs.iter().flat_map(|output| {
        [
            format!("{output} offset"),
            "movement".to_owned(),
            "range".to_owned(),
        ]
    });
    add_table(
        document,
        Table::new(
            1,
            ["rater".to_owned(), "lag".to_owned()]
                .into_iter()
                .chain(header),
            raters.iter().enumerate().map(row),
        ),
    );

    let of_rater = |(rater, name): (usize, &String)| {
        by_output().map(move |(output, habits)| {
            json!({
                "rater": name, "output": output, "offset": habits.offsets[rater], "movement": habits.movements[rater],
                "low": habits.ranges[rater].low, "high": habits.ranges[rater].high, "lag": together.lags[rater],
            })
        }).collect::<Vec<_>>()
    };
    json["habits"] = raters.iter().enumerate().flat_map(of_rater).collect();
    json["mean_ratings"] = Value::from_iter(by_output().map(|(output, habits)| {
        let sd = |part: usize| habits.sds.map(|sds| sds[part]);
        json!({ "output": output, "sd_listeners": sd(0), "sd_songs": sd(1), "sd_rest": sd(2) })
    }));
}

fn write_clusters(document: &mut Document, json: &mut Value, together: &Together) {
    let (clusters, raters) = (&together.clusters, &together.audience.raters);
    let names = Vec::from_iter(
        clusters
            .members
            .iter()
            .map(|members| Vec::from_iter(members.iter().map(|&rater| raters[rater].as_str()))),
    );
    document.heading("Clusters");
    document.text(match clusters.p {
        None => "Clusters take ten listeners who rated the same songs.".to_owned(),
        Some(p) if names.is_empty() => format!("No clusters were found: the listeners differ by degrees, as far as can be told (p = {}).", p_value(p)),
        Some(p) => format!("The listeners' curves fall into {} (p = {}).", count(names.len(), "cluster"), p_value(p)),
    });
    document.texts(
        names
            .iter()
            .zip(1..)
            .map(|(names, number)| format!("{number}: {}", names.join(", "))),
    );
    (json["clusters"], json["clusters_p"]) = (json!(names), json!(clusters.p));
}

fn write_personal(
    document: &mut Document,
    json: &mut Value,
    study: &Study,
    together: &Together,
    model: &str,
    all: &[Personal],
) {
    document.heading(format!(
        "Personal models: `{model}` adapted to each listener, on their held-out songs"
    ));
    if all.is_empty() {
        return document.text("No listener rated three songs.");
    }
    for (output, name) in study.outputs.iter().enumerate() {
        let own = || all.iter().filter(|one| one.output == output);
        let is_within = own().all(|one| one.r2[0].is_none());
        let scores = || own().map(|one| if is_within { one.r2_within } else { one.r2 });
        let [group, personal] =
            [0, 1].map(|model| score(mean_of_known(scores().filter_map(|both| both[model]))));
        let (better, kind) = (
            scores()
                .filter(|[group, personal]| personal > group)
                .count(),
            if is_within { " within songs" } else { "" },
        );
        document.text(format!("For {name}, mean R²{kind} goes from {group} to {personal}, and rises for {better} of {}.", count(own().count(), "listener")));
    }
    let names = |one: &Personal| {
        [
            together.audience.raters[one.rater].clone(),
            study.outputs[one.output].clone(),
        ]
    };
    let row = |one: &Personal| {
        names(one)
            .into_iter()
            .chain([one.songs.to_string()])
            .chain(one.r2.into_iter().chain(one.r2_within).map(score))
            .collect()
    };
    add_table(
        document,
        Table::new(
            2,
            [
                "rater",
                "output",
                "songs",
                "R² group",
                "personal",
                "within: group",
                "personal",
            ],
            all.iter().map(row),
        ),
    );
    json["personal"] = Value::from_iter(all.iter().map(|one| {
        json!({
            "rater": names(one)[0], "output": names(one)[1], "songs": one.songs,
            "group": { "r2": one.r2[0], "r2_within": one.r2_within[0] }, "own": { "r2": one.r2[1], "r2_within": one.r2_within[1] },
        })
    }));
}
