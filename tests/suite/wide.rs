//! Hundreds of inputs, which each fit reduces for itself.

use affectid::internals::cancel::Cancel;
use affectid::internals::model::{Family, Structure};
use affectid::internals::series::Dataset;
use affectid::internals::series::stats::gaussian;
use affectid::internals::validate::{Evaluation, evaluate};

use crate::support::systems::{altered, folded, plain};
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains};

/// Every tenth column is a noisy copy of one of the three inputs, and the rest are noise.
fn embedded(data: &Dataset) -> Dataset {
    const COLUMNS: usize = 500;
    let mut rng = fastrand::Rng::with_seed(4);
    let embedded = altered(data, |_, song| {
        let column = |column: usize| {
            let gain = f64::from(column.is_multiple_of(10));
            let copied = song.music.inputs[column % 3].iter();
            copied
                .map(|value| gain * value + 0.5 * gaussian(&mut rng))
                .collect()
        };
        song.music.inputs = (0..COLUMNS).map(column).collect();
    });
    Dataset {
        inputs: (0..COLUMNS).map(|column| format!("e{column}")).collect(),
        ..embedded
    }
}

fn fit(data: &Dataset) -> Evaluation {
    let structure = Structure::new(Family::Lags, &data.inputs, 2);
    evaluate(&folded(data), &structure, &Cancel::default()).unwrap()
}

#[test]
fn the_columns_that_matter_are_found_without_the_held_out_ratings() {
    let data = embedded(&plain(1, 5, 100));
    let found = fit(&data);
    assert!(
        found.held_out_r2()[0].unwrap() > 0.4,
        "{:?}",
        found.held_out_r2()
    );
    let terms = found.model.terms(&data.outputs).into_iter();
    assert!(
        terms
            .zip(found.model.marks())
            .all(|(term, mark)| term.input.is_none() || mark.is_none())
    );

    let changed = fit(&altered(&data, |index, song| {
        if index == 0 {
            song.outputs[0] = song.music.inputs[7]
                .iter()
                .map(|value| 50.0 * value)
                .collect();
        }
    }));
    assert_eq!(
        found.held_out.unwrap().curves[0],
        changed.held_out.unwrap().curves[0]
    );
}

#[test]
fn screening_finds_no_skill_in_unrelated_ratings() {
    let (music, rated) = (embedded(&plain(1, 5, 100)), plain(2, 5, 100));
    let data = altered(&music, |index, song| {
        song.outputs = rated.songs[index].outputs.clone()
    });
    assert!(fit(&data).held_out_r2().iter().all(|r2| r2.unwrap() < 0.02));
}

#[test]
fn the_default_takes_them_and_a_slow_fit_shows_a_provisional_curve() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&embedded(&plain(1, 5, 100)), "");
    let mut workbench = Workbench::open(&sandbox);
    assert!(workbench.r2()[0].unwrap() > 0.4, "{:?}", workbench.r2());
    workbench.press_quickly("c");
    workbench.wait_for(|session| session.provisional.is_some());
    assert_contains(&workbench.screen(120, 36), &["provisional"]);
    workbench.settle();
    assert!(!workbench.screen(120, 36).contains("provisional"));
}

#[test]
fn no_width_is_refused_between_the_whole_and_the_reduced() {
    for (inputs, outputs) in [(390, 2), (400, 2), (300, 3), (100, 8), (10_000, 1)] {
        let names = Vec::from_iter((0..inputs).map(|input| format!("e{input}")));
        Structure::new(Family::Lags, &names, outputs)
            .check()
            .unwrap();
    }
}

#[test]
fn a_regression_with_more_inputs_than_songs_is_by_pls() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&embedded(&plain(1, 12, 30)), "");
    assert_contains(
        &sandbox.run("regress . --target valence --repeats 1"),
        &["by pls"],
    );
}
