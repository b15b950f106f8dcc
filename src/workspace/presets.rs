//! The model structures of Korhonen (2004), section 5.2, under the thesis's names.

use super::ModelSpec;
use crate::error::{Error, Result, fail};
use crate::features::catalogue;
use crate::model::{Centre, Family, Structure};
use crate::series::Name;

/// Table 5.2: the delays to valence and to arousal, in the order of the set `thesis`.
const DELAYS: [[usize; 18]; 2] = [
    [1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 2, 1, 0, 1, 1, 1, 2],
    [1, 1, 0, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1, 1],
];
/// The inputs that the models marked S leave out.
const LEFT_OUT: [&str; 3] = ["tonal_dissonance_hk", "centroid_sd", "rolloff_sd"];

/// Everything is given for valence, then arousal.
struct Preset {
    name: String,
    family: Family,
    /// A state-space model's order, or `nb`.
    order: usize,
    na: [[usize; 2]; 2],
    /// None means those of Table 5.2.
    delays: Option<[usize; 2]>,
    is_reduced: bool,
}

/// Of these keys, a family takes those that it has.
#[derive(serde::Serialize)]
struct Orders {
    na: Vec<Vec<usize>>,
    order: usize,
}

fn all() -> Vec<Preset> {
    let arx = |name, na, nb, delays, is_reduced| Preset {
        name,
        family: Family::Arx,
        order: nb,
        na,
        delays,
        is_reduced,
    };
    let mut presets = Vec::new();
    for order in (1..=4).rev() {
        for (index, delays) in (1..).zip([Some([1, 1]), Some([0, 0]), None]) {
            presets.push(Preset {
                family: Family::Ss,
                ..arx(
                    format!("PSS{order}_{index}"),
                    [[0; 2]; 2],
                    order,
                    delays,
                    false,
                )
            });
        }
    }
    presets.extend(
        (1..=4)
            .rev()
            .map(|n| arx(format!("ARX{n}{n}_2"), [[n; 2]; 2], n, None, false)),
    );
    for (valence, index) in [1, 3]
        .into_iter()
        .flat_map(|valence| (1..=4).map(move |index| (valence, index)))
    {
        // The thesis does not give `nb` for these; it follows from the parameter counts of its Table 5.5.
        let nb = if valence == 1 && index <= 2 { 1 } else { 2 };
        presets.push(arx(
            format!("ARXA3V{valence}_{index}"),
            [[valence, 0], [0, 3]],
            nb,
            (index < 4).then_some([index, 1]),
            false,
        ));
    }
    presets.extend((1..=3).map(|n| arx(format!("ARX{n}1S_1"), [[n; 2]; 2], 1, None, true)));
    presets.extend((1..=3).map(|n| arx(format!("ARX{n}1S_2"), [[n, n], [0, n]], 1, None, true)));
    presets
}

pub fn names() -> Vec<String> {
    all().into_iter().map(|preset| preset.name).collect()
}

/// For outputs that are valence, arousal or both, in any order.
pub fn spec(name: &str, outputs: &[String]) -> Result<ModelSpec> {
    let Some(preset) = all().into_iter().find(|preset| preset.name == name) else {
        fail!("there is no preset `{name}`")
    };
    let Some(axes) = outputs
        .iter()
        .map(|output| Name::position(output, &["valence", "arousal"]))
        .collect::<Option<Vec<usize>>>()
    else {
        fail!(
            "the thesis's presets are for valence and arousal, but the outputs here are {}",
            outputs.join(", ")
        );
    };
    let names: Vec<String> = catalogue::set("thesis")
        .unwrap_or_default()
        .iter()
        .map(|feature| feature.name.clone())
        .collect();
    let mut structure = Structure {
        centre: Centre::Song,
        ..Structure::new(preset.family, &names, outputs.len())
    };
    let na: Vec<Vec<usize>> = axes
        .iter()
        .map(|&to| axes.iter().map(|&from| preset.na[to][from]).collect())
        .collect();
    structure.set_keys(
        &toml::Table::try_from(Orders {
            na,
            order: preset.order,
        })
        .map_err(Error::new)?,
    )?;
    for (index, input) in structure.inputs.iter_mut().enumerate() {
        for (link, &axis) in input.links.iter_mut().zip(&axes) {
            link.on = !(preset.is_reduced && LEFT_OUT.contains(&input.name.as_str()));
            link.nb = preset.order.min(preset.family.traits().max_nb);
            link.nk = preset
                .delays
                .map_or(DELAYS[axis][index], |delays| delays[axis]);
        }
    }
    structure.share_links();
    Ok(ModelSpec::of(&structure))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameter_counts_are_the_thesis_s() {
        let offered: Vec<String> = catalogue::all()
            .iter()
            .map(|feature| feature.name.clone())
            .collect();
        let counts = [
            ("ARX11_2", 40),
            ("ARX22_2", 80),
            ("ARX33_2", 120),
            ("ARX44_2", 160),
            ("ARX11S_1", 34),
            ("ARX21S_1", 38),
            ("ARX11S_2", 33),
            ("ARX21S_2", 36),
            ("ARX31S_2", 39),
            ("ARXA3V1_1", 40),
            ("ARXA3V1_2", 40),
            ("ARXA3V1_3", 76),
            ("ARXA3V1_4", 76),
            ("ARXA3V3_1", 78),
            ("ARXA3V3_2", 78),
            ("ARXA3V3_3", 78),
            ("ARXA3V3_4", 78),
            ("PSS1_3", 36),
            ("PSS2_1", 44),
            ("PSS2_2", 80),
            ("PSS2_3", 58),
            ("PSS4_3", 102),
        ];
        for (name, count) in counts {
            let spec = spec(name, &["valence".to_owned(), "arousal".to_owned()]).unwrap();
            assert_eq!(
                spec.structure(&offered, 2, &[]).unwrap().parameters(),
                count,
                "{name}"
            );
        }
    }

    #[test]
    fn outputs_are_matched_by_name() {
        let lines = spec("ARX21S_2", &["Arousal".to_owned(), "valence".to_owned()])
            .unwrap()
            .lines()
            .join("\n");
        assert!(
            lines.contains("na = [[2, 0], [2, 2]]") && lines.contains("tempo = [1, 2]"),
            "{lines}"
        );
    }
}
