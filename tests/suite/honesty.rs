//! A held-out score never sees the held-out ratings, and does not depend on what came before it.

use affectid::internals::cancel::Cancel;
use affectid::internals::model::{Family, Structure};
use affectid::internals::series::Dataset;
use affectid::internals::validate::{Choices, Evaluation, ScoreSums, Search, evaluate};

use crate::support::assert_near;
use crate::support::systems::*;

#[test]
fn under_song_centring_only_the_song_s_mean_rating_is_given() {
    let data = plain(1, 5, 60);
    let changed = altered(&data, |index, song| {
        song.outputs
            .iter_mut()
            .filter(|_| index == 2)
            .for_each(|output| output.reverse())
    });
    for keys in ["centre = 'song'", "centre = 'song'; family = 'lags'"] {
        let [before, after] = [&data, &changed].map(|data| {
            fit(data, keys)
                .held_out
                .unwrap()
                .curves
                .swap_remove(2)
                .concat()
        });
        before
            .iter()
            .zip(after)
            .for_each(|(&before, after)| assert_near(after, before, 1e-12));
    }
}

#[test]
fn a_held_out_simulation_is_that_of_a_model_fitted_to_the_other_songs_alone() {
    let data = plain(8, 23, 50);
    let (held, others): (Vec<_>, Vec<_>) = data
        .songs
        .iter()
        .cloned()
        .enumerate()
        .partition(|(index, _)| index % 10 == 4);
    let [held, others] =
        [held, others].map(|songs| songs.into_iter().map(|(_, song)| song).collect::<Vec<_>>());
    for keys in [
        "na = [[2, 1], [0, 1]]; nk = { fast = [0, 2] }",
        "family = 'lags'; ridge = 0.1",
        "family = 'oe'",
    ] {
        let (all, without) = (
            fit(&data, keys),
            fit(&data.with_songs(others.clone()), keys).model,
        );
        let simulated = all.held_out.unwrap().curves.swap_remove(14).concat();
        simulated
            .iter()
            .zip(without.simulate(&held[1]).concat())
            .for_each(|(&a, b)| assert_near(a, b, 1e-5));
    }
}

#[test]
fn a_result_does_not_depend_on_the_fits_before_it() {
    let (data, cancel) = (plain(2, 22, 40), Cancel::default());
    let tried = [
        "inputs = ['idle']",
        "na = 1; nk = 2; nb = 2",
        "family = 'lags'; inputs = ['fast']",
        "",
        "family = 'ss'",
        "family = 'lags'",
        "nk = 0",
    ];
    let shared = folded(&data);
    for keys in tried {
        assert_eq!(
            evaluate(&shared, &structure(keys), &cancel)
                .unwrap()
                .held_out
                .unwrap()
                .curves,
            fit(&data, keys).held_out.unwrap().curves,
            "{keys}"
        );
    }
}

#[test]
fn the_interval_over_songs_covers_the_score_of_all_songs() {
    let model = fit(&plain(0, 10, 100), "na = 1").model;
    let sums = |data: &Dataset| {
        ScoreSums::new(
            data.songs.clone(),
            &data
                .songs
                .iter()
                .map(|song| model.simulate(song))
                .collect::<Vec<_>>(),
            Default::default(),
        )
    };
    let truth = sums(&plain(1, 3000, 40)).r2(0).unwrap();
    let covered = (2..302)
        .filter_map(|seed| sums(&plain(seed, 25, 40)).interval(0).ok())
        .filter(|interval| (interval.low..interval.high).contains(&truth))
        .count();
    assert!((273..297).contains(&covered), "{covered} of 300");
}

/// The model that a search finds, with its nested score.
fn searched(data: &Dataset) -> Evaluation {
    let (folded, cancel) = (folded(data), Cancel::default());
    let search = Search::new(
        &folded,
        &Structure::new(Family::Lags, &data.inputs, 2),
        None,
        str::to_owned,
        &drop,
    );
    let choices = Choices::of(&search, &folded, &cancel).unwrap();
    evaluate(&folded, &choices.on_all, &cancel)
        .unwrap()
        .nested(Ok(choices), &cancel)
        .unwrap()
}

#[test]
fn a_search_on_ratings_unrelated_to_the_music_reports_no_skill() {
    for seed in 0..4 {
        let found = searched(&simulate(seed, 24, 40, |_, e| {
            e.iter()
                .map(|noise| filter(&[1.0], &[0.95], noise))
                .collect()
        }));
        assert!(
            found.held_out_r2().iter().all(|r2| r2.unwrap() < 0.02),
            "{:?}",
            found.held_out_r2()
        );
    }
}

#[test]
fn a_search_finds_the_inputs_that_matter_and_drops_the_one_that_does_not() {
    let data = plain(5, 24, 60);
    let (found, truth) = (
        searched(&data),
        fit(&data, "na = 1; nk = { fast = 2 }").held_out_r2(),
    );
    assert_eq!(found.model.structure.input_names(), ["loud", "fast"]);
    (0..2)
        .for_each(|output| assert_near(found.held_out_r2()[output], truth[output].unwrap(), 0.02));
}

#[test]
fn with_few_songs_a_search_picks_the_inputs_that_matter_out_of_many() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut data = plain(7, 6, 60);
    data.inputs.extend((0..40).map(|i| format!("noise{i}")));
    for song in data.songs.iter_mut().map(std::sync::Arc::make_mut) {
        let rows = song.music.rows;
        song.music
            .inputs
            .extend((0..40).map(|_| (0..rows).map(|_| rng.f64()).collect()));
    }
    let found = searched(&data);
    assert_eq!(found.model.structure.input_names(), ["loud", "fast"]);
    assert!(
        found.held_out_r2().iter().all(|r2| r2.unwrap() > 0.7),
        "{:?}",
        found.held_out_r2()
    );
}

#[test]
fn a_fold_s_ratings_cannot_change_what_the_search_simulates_for_it() {
    let data = plain(6, 6, 50);
    // Mirroring keeps the song's spread, so equal simulations show as an exactly mirrored correlation.
    let mirrored = altered(&data, |index, song| {
        song.outputs
            .iter_mut()
            .flatten()
            .filter(|_| index == 0)
            .for_each(|value| *value = -*value)
    });
    let [before, after] = [&data, &mirrored]
        .map(|data| searched(data).held_out_sums().unwrap().song_r(0)[0].unwrap());
    assert_near(after, -before, 1e-12);
}
