//! One value per song.

use affectid::internals::cancel::Cancel;
use affectid::internals::regress::{
    Kernel, Method, Regression, Resampling, SongValues, Svr, regress,
};
use affectid::internals::series::stats::gaussian;

use crate::support::{Sandbox, assert_contains, assert_near};

const SVR: Method = Method::Svr(Svr {
    kernel: Kernel::Rbf,
    cost: None,
    gamma: None,
    epsilon: 0.1,
});

/// Column 0 is `target` of three inputs, plus noise.
fn values(songs: usize, noise: f64, target: impl Fn([f64; 3]) -> f64) -> SongValues {
    let mut rng = fastrand::Rng::with_seed(4);
    let rows: Vec<[f64; 4]> = (0..songs)
        .map(|_| std::array::from_fn(|_| gaussian(&mut rng)))
        .map(|[e, a, b, c]| [target([a, b, c]) + noise * e, a, b, 1e3 * c])
        .collect();
    let columns = (0..4)
        .map(|column| rows.iter().map(|row| row[column]).collect())
        .collect();
    SongValues {
        songs: (0..songs).map(|song| song.to_string()).collect(),
        names: ["y", "a", "b", "c"].map(str::to_owned).to_vec(),
        columns,
    }
}

fn run(values: &SongValues, method: Method) -> Regression {
    regress(
        &values.design(0, &[1, 2, 3], &[]).unwrap(),
        method,
        &Resampling {
            repeats: 2,
            ..Resampling::default()
        },
        &Cancel::default(),
    )
    .unwrap()
}

#[test]
fn least_squares_follows_by_hand() {
    // With orthogonal inputs, y = 2a + b + e has R² = 5/6, sr = β = 2/√6 for a, and t = √20 on 5 degrees of freedom.
    let sandbox = Sandbox::new();
    let sign = |row: i32, bit: i32| 1 - 2 * (row >> bit & 1);
    let rows: String = (0..8)
        .map(|row| {
            format!(
                "{},{},{}\n",
                sign(row, 0),
                sign(row, 1),
                2 * sign(row, 0) + sign(row, 1) + sign(row, 2)
            )
        })
        .collect();
    sandbox.write("t.csv", format!("a,b,y\n{rows}1,NA,7\n"));
    let result = sandbox.json("regress t.csv --target Y");
    assert_near(&result["r2"], 5.0 / 6.0, 1e-12);
    assert_near(&result["adjusted_r2"], 1.0 - 7.0 / 30.0, 1e-12);
    ["beta", "sr"]
        .into_iter()
        .for_each(|key| assert_near(&result["terms"][0][key], 2.0 / 6f64.sqrt(), 1e-12));
    assert_near(&result["terms"][0]["p"], 0.006566, 1e-6);
    assert_contains(
        &sandbox.run("regress t.csv --target y"),
        &["missing value: 1 song"],
    );
}

#[test]
fn pls_with_every_component_is_least_squares() {
    let values = values(40, 0.5, |[a, b, _]| a - b);
    assert_near(
        run(&values, Method::Pls(Some(3))).cv_r2,
        run(&values, Method::Ols).cv_r2.unwrap(),
        1e-9,
    );
}

#[test]
fn kernels_find_what_a_line_cannot() {
    let values = values(120, 0.1, |[a, b, _]| a * b);
    assert!(
        run(&values, Method::Ols).cv_r2.unwrap() < 0.1 && run(&values, SVR).cv_r2.unwrap() > 0.75
    );
    assert!(
        run(&values, Method::Svr(Svr::tuned(Kernel::Polynomial(2))))
            .cv_r2
            .unwrap()
            > 0.97
    );
}

#[test]
fn a_song_s_own_value_cannot_change_its_prediction() {
    let before = values(30, 1.0, |[a, ..]| a);
    let mut after = before.clone();
    after.columns[0][7] = 1e3;
    for method in [Method::Ols, Method::Pls(None), SVR] {
        assert_eq!(
            run(&before, method).predicted[7],
            run(&after, method).predicted[7]
        );
    }
}

#[test]
fn a_chain_predicts_its_links_instead_of_reading_them() {
    let mut values = values(200, 1.0, |[a, ..]| a);
    values.push("emotion", values.columns[0].clone());
    let design = values.design(4, &[1, 2], &[0]).unwrap();
    let [chain, direct] = [design, values.design(4, &[1, 2], &[]).unwrap()].map(|design| {
        regress(
            &design,
            Method::Ols,
            &Resampling::default(),
            &Cancel::default(),
        )
        .unwrap()
    });
    // The link is the target itself, so reading it would score 1.
    assert_near(chain.cv_r2, direct.cv_r2.unwrap(), 1e-9);
    assert_near(chain.terms[0].beta, 1.0, 1e-9);
}

#[test]
fn ratings_of_whole_songs_give_agreement_and_a_model_to_reuse() {
    let sandbox = Sandbox::new();
    let heard = (0..12).flat_map(|song| {
        (0..6)
            .filter(move |rater| (song + rater) % 3 > 0)
            .map(move |rater| (song, rater))
    });
    sandbox.write(
        "rated.csv",
        "song,rater,speed\n".to_owned()
            + &heard
                .map(|(song, rater)| format!("s{song},r{rater},{}\n", 2 * song + 1))
                .collect::<String>(),
    );
    sandbox.write(
        "measured.csv",
        "song,notes\n".to_owned()
            + &(0..12)
                .map(|song| format!("s{song},{song}\n"))
                .collect::<String>(),
    );
    sandbox.write(
        "workspace.toml",
        "[songs]\nratings = 'rated.csv'\nfeatures = 'measured.csv'",
    );
    let agreement = &sandbox.json("ratings")["outputs"]["speed"];
    assert_eq!(
        (
            &agreement["raters"],
            agreement["without_rater"].as_array().unwrap().len()
        ),
        (&6.into(), 6)
    );
    assert_near(&agreement["mean_r"], 1.0, 1e-12);
    assert_near(
        &sandbox.json("regress . --target speed --save speed.json")["cv_r2"],
        1.0,
        1e-9,
    );
    assert_contains(&sandbox.error("fit"), &["affectid regress"]);

    sandbox.write("new.csv", "time,notes\n0,3\n1,10\n");
    sandbox.write(
        "other.toml",
        "[songs]\nfeatures = 'new.csv'\n[derived.speed]\nmodel = 'speed.json'",
    );
    let speeds = crate::support::column(&sandbox.run("features other.toml --set speed"), "speed");
    speeds
        .into_iter()
        .zip([7.0, 21.0])
        .for_each(|(speed, expected)| assert_near(speed, expected, 1e-9));
}
