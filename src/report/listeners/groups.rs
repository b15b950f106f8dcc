//! The differences between groups of listeners.

use serde_json::{Value, json};

use super::add_table;
use crate::analysis::People;
use crate::listeners::{Comparison, Contrast, Difference, Measure};
use crate::report::effects::{p_value, range, size};
use crate::report::words::{count, fixed, level, seconds};
use crate::report::{Document, Table};
use crate::study::Study;

fn heading(comparison: &Comparison, contrast: &Contrast) -> String {
    let with = |value: f64| {
        contrast
            .members
            .iter()
            .filter(|member| member.1 == value)
            .count()
    };
    if contrast.is_slope {
        format!(
            "Slopes {}, over {}",
            contrast.name,
            count(contrast.members.len(), "listener")
        )
    } else {
        format!(
            "By {}: {}, with {} and {} listeners",
            comparison.by,
            contrast.name,
            with(1.0),
            with(0.0)
        )
    }
}

pub(super) fn write(document: &mut Document, json: &mut Value, study: &Study, people: &People) {
    for key in [
        "groups",
        "group_delays",
        "group_means",
        "group_curves",
        "untested",
    ] {
        json[key] = json!([]);
    }
    let (Some(comparison), audience) = (&people.comparison, &people.together.audience) else {
        return;
    };
    let input = |measure: Measure| match measure {
        Measure::Effect(input) | Measure::Delay(input) => Some(
            &people
                .responses
                .iter()
                .flatten()
                .next()?
                .effects
                .data
                .inputs[input],
        ),
        Measure::Mean => None,
    };
    for (place, contrast) in comparison.contrasts.iter().enumerate() {
        let mut differences = Vec::from_iter(
            comparison
                .differences
                .iter()
                .filter(|difference| difference.contrast == place),
        );
        differences.sort_by(|a, b| (a.p_adjusted + a.p).total_cmp(&(b.p_adjusted + b.p)));
        let row = |&&Difference {
                       measure,
                       output,
                       estimate,
                       p,
                       p_adjusted,
                       ..
                   }: &&Difference| {
            let show = |value: f64| match measure {
                Measure::Delay(_) if !contrast.is_slope => fixed(value, 2),
                _ => size(value),
            };
            let what = match (measure, input(measure)) {
                (Measure::Delay(_), Some(input)) => format!("delay after {input}, s"),
                (_, Some(input)) => format!("effect of {input}"),
                (_, None) => "mean rating".to_owned(),
            };
            vec![
                study.outputs[output].clone(),
                what,
                show(estimate.value),
                range(estimate, show),
                p_value(p),
                p_value(p_adjusted),
            ]
        };
        document.heading(heading(comparison, contrast));
        let clear = differences
            .iter()
            .filter(|difference| audience.is_significant(difference.p_adjusted))
            .count();
        document.text(format!(
            "Significant after adjusting for {}: {clear} of {}.",
            count(comparison.differences.len(), "test"),
            differences.len()
        ));
        let header = [
            "output",
            "measure",
            if contrast.is_slope {
                "slope"
            } else {
                "difference"
            },
            &format!("{} CI", level(audience.level)),
            "p",
            "adjusted",
        ];
        document.table(Table::new(2, header, differences.iter().map(row)));

        let partings = Vec::from_iter(
            comparison
                .partings
                .iter()
                .filter(|parting| parting.contrast == place),
        );
        if partings.is_empty() {
            document.text("The curves were not found to part at any time.");
            continue;
        }
        document.text("Where the curves part. p allows for every time in one song and output, and not for the other songs.");
        let rows = partings.iter().map(|one| {
            vec![
                audience.songs[one.song].0.clone(),
                study.outputs[one.output].clone(),
                seconds(one.start),
                seconds(one.end),
                size(one.difference),
                p_value(one.p),
            ]
        });
        add_table(
            document,
            Table::new(
                2,
                ["song", "output", "from, s", "to, s", header[2], "p"],
                rows,
            ),
        );
    }
    if !comparison.untested.is_empty() {
        document.heading("Not tested");
        document.texts(comparison.untested.clone());
    }

    let as_json = |one: &Difference| {
        json!({
            "by": comparison.by, "contrast": comparison.contrasts[one.contrast].name, "input": input(one.measure), "output": study.outputs[one.output],
            "difference": one.estimate.value, "low": one.estimate.interval.low, "high": one.estimate.interval.high, "p": one.p, "p_adjusted": one.p_adjusted,
        })
    };
    let listed = |is_listed: fn(Measure) -> bool| {
        Value::from_iter(
            comparison
                .differences
                .iter()
                .filter(|one| is_listed(one.measure))
                .map(as_json),
        )
    };
    json["groups"] = listed(|measure| matches!(measure, Measure::Effect(_)));
    json["group_delays"] = listed(|measure| matches!(measure, Measure::Delay(_)));
    json["group_means"] = listed(|measure| measure == Measure::Mean);
    json["group_curves"] = Value::from_iter(comparison.partings.iter().map(|one| {
        json!({
            "by": comparison.by, "contrast": comparison.contrasts[one.contrast].name, "song": audience.songs[one.song].0, "output": study.outputs[one.output],
            "start": one.start, "end": one.end, "difference": one.difference, "p": one.p,
        })
    }));
    json["untested"] = json!(comparison.untested);
}
