//! The effects as a forest plot.

use super::Scene;
use crate::effects::Effect;
use crate::report::effects::{clear, p_value};
use crate::report::words::{level, seconds, significant};
use crate::report::{Axis, Figure, ForestRow, Ink, Panel};

pub fn effects(scene: &Scene) -> Result<Figure, String> {
    scene.check_inputs()?;
    let effects = scene
        .effects
        .ok_or("estimating…")?
        .as_ref()
        .map_err(ToString::to_string)?;
    let row = |effect: &Effect| {
        let finding = effect.finding.as_ref().ok()?;
        let delay = clear(effects, effect)
            .map(|finding| format!("after {} s", seconds(finding.delay.value)));
        let numbers = [
            format!("{:>8}", significant(finding.effect.value, 2)),
            format!("p {}", p_value(finding.p)),
        ];
        Some(ForestRow {
            name: effects.name_of(effect),
            value: finding.effect.value,
            interval: finding.effect.interval,
            ink: if delay.is_some() {
                Ink::Model
            } else {
                Ink::Faint
            },
            remarks: numbers.into_iter().chain(delay).collect(),
            is_firm: effects.is_significant(finding.p_adjusted),
        })
    };
    let panel = |(output, name): (usize, &String)| {
        Panel::Forest(
            name.clone(),
            effects.ranked(output).into_iter().filter_map(row).collect(),
        )
    };
    let all = Scene {
        output: scene
            .output
            .filter(|_| scene.study.outputs.len() > scene.max_inputs.min(3)),
        ..*scene
    };
    Ok(Figure {
        panels: all.outputs().map(panel).collect(),
        x_axis: Axis::new("change in the rating per SD", ""),
        ..Figure::empty(
            format!("per SD, with {} intervals", level(effects.level)),
            "a filled mark stays significant among all tests",
        )
    })
}
