//! The checks that every family must pass. A new family meets them without a line being added here.

use std::collections::HashMap;

use affectid::internals::model::{Edit, Family};
use affectid::internals::series::Dataset;
use affectid::internals::series::linalg::Matrix;
use affectid::internals::store::Cache;
use affectid::internals::study::Study;
use affectid::internals::workspace::{ModelSpec, Workspace, digest};

use crate::support::systems::*;
use crate::support::{Sandbox, assert_contains, assert_near, column};

fn keys(family: Family) -> String {
    format!(
        "family = '{}'; nk = {{ loud = 0, fast = 2, idle = 1 }}",
        family.name()
    )
}

/// A workspace whose model is of this family.
fn study(family: Family, data: &Dataset) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(
        data,
        &format!("[models.m]\n{}", keys(family).replace(';', "\n")),
    );
    sandbox
}

#[test]
fn changing_a_held_out_song_s_ratings_cannot_change_its_simulation() {
    for songs in [5, 23] {
        let data = plain(1, songs, 60);
        let changed = altered(&data, |index, song| {
            song.outputs
                .iter_mut()
                .flatten()
                .filter(|_| index == 2)
                .for_each(|value| *value = 3.0 - 0.5 * *value)
        });
        for keys in Family::ALL.map(|family| {
            format!("family = '{}'; nb = 1", family.name()).replace("'ss'; nb = 1", "'ss'")
        }) {
            let [before, after] =
                [&data, &changed].map(|data| fit(data, &keys).held_out.unwrap().curves);
            assert_eq!(before[2], after[2], "{keys}");
            assert_ne!(before[3], after[3], "{keys}");
        }
    }
}

#[test]
fn a_clear_effect_is_found_whatever_the_units() {
    let data = plain(2, 6, 120);
    let rescaled = altered(&data, |_, song| {
        for value in song.music.inputs.iter_mut().flatten() {
            *value = 1000.0 * *value + 50.0;
        }
    });
    for family in Family::ALL {
        let mut keys = keys(family).replace("loud = 0", "loud = 1");
        // It has no dynamics but its inputs' lags.
        if family == Family::Arimax {
            keys += "; nb = 5";
        }
        let [r2, again] = [&data, &rescaled].map(|data| fit(data, &keys).held_out_r2());
        for output in 0..2 {
            assert!(r2[output].unwrap() > 0.6, "{family:?}: {r2:?}");
            assert_near(again[output], r2[output].unwrap(), 0.002);
        }
    }
}

#[test]
fn every_step_of_every_key_is_written_and_read_back() {
    for family in Family::ALL {
        let base = structure(&keys(family));
        let steps = base
            .settings()
            .into_iter()
            .flat_map(|setting| [-1, 1].map(|step| Edit::Step { setting, step }));
        for edited in steps
            .filter_map(|edit| base.edited(edit))
            .chain([base.clone()])
        {
            assert_eq!(structure(&ModelSpec::of(&edited).lines().join(";")), edited);
            assert_eq!(
                digest(&edited) == digest(&base),
                edited == base,
                "{edited:?}"
            );
        }
        assert!(
            base.settings()
                .into_iter()
                .all(|setting| !base.meaning_of(setting).is_empty())
        );
    }
}

#[test]
fn every_coefficient_has_a_term_and_stands_in_the_equations() {
    let data = plain(3, 5, 80);
    for family in Family::ALL {
        let model = fit(&data, &keys(family)).model;
        assert_eq!(
            [
                model.terms(&data.outputs).len(),
                model.structure.parameters()
            ],
            [model.theta.len(); 2]
        );
        let equations = model.describe(&data.outputs).equations.concat();
        let written: Vec<f64> = equations
            .iter()
            .flat_map(|equation| &equation.terms)
            .map(|term| term.0)
            .collect();
        assert!(
            model
                .theta
                .iter()
                .all(|value| *value == 0.0 || written.contains(value)),
            "{family:?}"
        );
    }
}

#[test]
fn a_saved_model_predicts_what_was_scored() {
    for family in Family::ALL {
        let sandbox = study(family, &plain(4, 5, 60));
        assert_contains(
            &sandbox.run("fit --save m.json --equations"),
            &[family.name(), "Equations"],
        );
        let mut study = Study::open(Workspace::open(&sandbox.path("")).unwrap()).unwrap();
        study.load(&Cache::default(), || ()).unwrap();
        let simulated = fit(&study.dataset().unwrap(), &keys(family))
            .training
            .unwrap()
            .curves;
        assert_eq!(
            column(
                &sandbox.run("predict m.json features/song002.csv"),
                "arousal"
            ),
            simulated[2][1]
        );
    }
}

/// The variables of a Level 4 MAT-file, as MathWorks' "MAT-File Format" lays them out.
fn read_mat_file(mut bytes: &[u8]) -> HashMap<String, Matrix> {
    let mut variables = HashMap::new();
    while let Some((header, rest)) = bytes.split_first_chunk::<20>() {
        let [kind, rows, columns, is_complex, name_length] =
            std::array::from_fn(|i| u32::from_le_bytes(header.as_chunks().0[i]) as usize);
        let (name, rest) = rest.split_at(name_length);
        let (values, rest) = rest.split_at(8 * rows * columns);
        assert!(kind <= 1 && is_complex == 0 && name.ends_with(&[0]));
        let values = values
            .as_chunks()
            .0
            .iter()
            .map(|&value| f64::from_le_bytes(value));
        variables.insert(
            String::from_utf8(name[..name_length - 1].to_vec()).unwrap(),
            Matrix::from_iterator(rows, columns, values),
        );
        bytes = rest;
    }
    assert!(bytes.is_empty());
    variables
}

#[test]
fn the_exported_file_s_matrices_have_the_model_s_step_responses() {
    for family in Family::ALL {
        let sandbox = study(family, &plain(5, 4, 150));
        sandbox.run("fit --export m.mat");
        let file = read_mat_file(&std::fs::read(sandbox.path("m.mat")).unwrap());
        assert_eq!(
            file["family"]
                .iter()
                .map(|&code| code as u8 as char)
                .collect::<String>(),
            family.name()
        );
        let steps = sandbox.json("steps --model m --lags 30");
        let mut state = Matrix::zeros(file["A"].nrows(), 3);
        for row in 0..30 {
            let response = &file["C"] * &state + &file["D"];
            for (pair, step) in steps["steps"].as_array().unwrap().iter().enumerate() {
                assert_near(&step["response"][row], response[(pair % 2, pair / 2)], 1e-9);
            }
            state = &file["A"] * state + &file["B"];
        }
    }
}
