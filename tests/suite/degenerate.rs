//! Seeded property tests: whatever comes in, the result is an answer or a message, never a panic or a NaN.

use std::sync::Arc;

use affectid::internals::analysis::{Listeners, Modelling, NamedModel, Summary};
use affectid::internals::cancel::Cancel;
use affectid::internals::effects::{StepOptions, graded_steps};
use affectid::internals::model::{Centre, Family, Structure};
use affectid::internals::read::{self, Naming};
use affectid::internals::regress::{Kernel, Method, Resampling, SongValues, Svr, regress};
use affectid::internals::report::{Plot, Scene};
use affectid::internals::series::{Dataset, Music, Recording};
use affectid::internals::store::Cache;
use affectid::internals::study::Study;
use affectid::internals::validate::evaluate;
use affectid::internals::workspace::Workspace;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::Sandbox;
use crate::support::sandbox::{TABLES, fixture};
use crate::support::systems::{folded, plain};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2004),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A panic that was contained is still a fault.
#[track_caller]
fn is_answer<T>(result: affectid::internals::error::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| assert!(!error.to_string().contains("internal failure"), "{error}"))
        .ok()
}

fn table_text() -> impl Strategy<Value = String> {
    let cells = [
        "",
        "0",
        "1",
        "2",
        "-1",
        "0.5",
        "0,5",
        "1e30",
        "1e-300",
        "NA",
        "inf",
        "1:30",
        ":",
        "time",
        "rater",
        "song",
        "valence",
        "sample_500ms",
        "VideoTime",
        "%%%%%%",
        "\"",
        "#",
        "é\u{1b}",
        "start",
        "end",
        "Second",
        "dimension",
    ];
    (
        prop::collection::vec(prop::collection::vec(select(cells.to_vec()), 0..5), 0..8),
        select(vec![",", ";", "\t", " "]),
        select(vec!["", "time,valence\n"]),
    )
        .prop_map(|(rows, separator, header)| {
            header.to_owned()
                + &rows
                    .iter()
                    .map(|row| row.join(separator) + "\n")
                    .collect::<String>()
        })
}

/// Columns that are constant, collinear, huge, tiny or noisy.
fn column(kind: u8, rows: usize, seed: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    let value = |row: usize| match kind {
        0 => 0.0,
        1 => 0.1,
        2 => row as f64,
        3 => 1e30 * (rng.f64() - 0.5),
        4 => 1e-200 * rng.f64(),
        5 => f64::from(row == 3),
        6 => 1.5_f64.powi(row as i32),
        _ => rng.f64(),
    };
    (0..rows).map(value).collect()
}

fn dataset() -> impl Strategy<Value = Dataset> {
    (
        prop::collection::vec((select(vec![1, 2, 5, 30, 60]), 0..4_usize), 1..5),
        prop::array::uniform4(0..10_u8),
    )
        .prop_map(|(songs, kinds)| {
            let song = |(index, (rows, gaps)): (usize, (usize, usize))| {
                let [a, b, mut x, y] =
                    std::array::from_fn(|place| column(kinds[place], rows, 4 * index + place));
                (0..rows)
                    .filter(|row| [false, false, row % 7 == 3, true][gaps])
                    .for_each(|row| x[row] = f64::NAN);
                Arc::new(Recording::new(
                    index.to_string(),
                    Music::new(rows, vec![a, b]),
                    vec![x, y],
                ))
            };
            let songs = songs
                .into_iter()
                .enumerate()
                .map(song)
                .filter(|song| song.rows_used() > 0)
                .collect();
            Dataset {
                priors: Vec::new(),
                level: None,
                rate: 1.0,
                inputs: vec!["a".into(), "b".into()],
                outputs: vec!["x".into(), "y".into()],
                scale: None,
                songs,
            }
        })
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn any_table_is_read_or_refused(text in table_text()) {
        let sandbox = Sandbox::new();
        let path = sandbox.write("t.csv", text);
        is_answer(read::beats::read(&path));
        is_answer(read::feature_table::read(&path, &Default::default(), &Naming::default(), 1.0));
        is_answer(read::table::Table::read(&path, &Naming::default()).and_then(|table| read::song_table::SongTable::of(&table)));
        if let Some(study) = is_answer(Study::open(Workspace::open(&path).unwrap())) {
            prop_assert!(study.notices().iter().all(|notice| !notice.contains("internal failure")));
            let text = is_answer(affectid::internals::report::ratings::report(&study, &Listeners::of(&study))).map(|report| report.document.lines().join("\n"));
            prop_assert!(!text.unwrap_or_default().contains("NaN"));
        }
    }

    #[test]
    fn any_damage_to_midi_is_read_or_refused(changes in prop::collection::vec((0..60_usize, any::<u8>()), 1..4)) {
        let mut bytes = b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0\x1f\0\xff\x51\x03\x07\xa1\x20\0\x90\x3c\x40\0\xb0\x40\x7f\x60\x80\x3c\0\0\x99\x26\x40\x60\x89\x26\0\0\xff\x2f\0".to_vec();
        let length = bytes.len();
        changes.into_iter().for_each(|(place, byte)| bytes[place % length] = byte);
        if let Some(score) = is_answer(read::midi::parse(&bytes)).filter(|score| score.seconds < 600.0) {
            use affectid::internals::features::{Clock, Family, measure_score};
            let measured = measure_score(&score, &[Family::Voices, Family::Score].into(), Clock { rate: 1.0, seconds: score.seconds }, &Default::default());
            prop_assert!(measured.tracks.values().flat_map(|track| track.rows.iter().chain(&track.whole)).all(|value| value.is_finite()));
        }
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn degenerate_data_give_finite_results_or_a_message(data in dataset(), family in select(Family::ALL.to_vec()), by_song: bool) {
        let (folded, cancel) = (folded(&data), Cancel::default());
        let structure = Structure { centre: if by_song { Centre::Song } else { Centre::Global }, ..Structure::new(family, &data.inputs, 2) };
        if let Some(evaluation) = is_answer(evaluate(&folded, &structure, &cancel)) {
            prop_assert!(evaluation.model.theta.iter().chain(&evaluation.model.noise).all(|value| value.is_finite()));
            // The rows between blocks of time are not simulated.
            let is_gap = |value: &f64| value.is_nan() && evaluation.is_blocked();
            prop_assert!(evaluation.shown().iter().flat_map(|shown| shown.curves.iter().flatten().flatten()).all(|value| value.is_finite() || is_gap(value)));
            prop_assert!(evaluation.residuals.autocorrelation(0).values.iter().all(|value| value.is_finite()));
            is_answer(evaluation.validated());
        }
        let steps = is_answer(graded_steps(&folded, &structure, StepOptions::default(), &cancel)).unwrap_or_default();
        prop_assert!(steps.iter().flat_map(|step| step.response.iter().chain(&step.sd)).all(|value| value.is_finite()));
    }

    #[test]
    fn degenerate_columns_regress_or_give_a_message(kinds in prop::array::uniform3(0..10_u8), songs in 1..14_usize, method in 0..4_usize) {
        let columns = (0..3).map(|place| column(kinds[place], songs, place)).collect();
        let values = SongValues { songs: vec![String::new(); songs], names: vec![String::new(); 3], columns };
        let method = [Method::Ols, Method::Pls(None), Method::Svr(Svr::tuned(Kernel::Rbf)), Method::Svr(Svr::tuned(Kernel::Polynomial(3)))][method];
        let resampling = Resampling { repeats: 1, ..Resampling::default() };
        let result = is_answer(values.design(0, &[1, 2], &[]).and_then(|design| regress(&design, method, &resampling, &Cancel::default())));
        prop_assert!(result.iter().flat_map(|result| &result.predicted).all(|value| value.is_finite()));
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn any_manifest_opens_or_is_refused(
        top in select(vec!["", "", "rate = 0.01", "rate = 7", "rate = nan", "outputs = ['arousal']", "outputs = ['']"]),
        songs in select(vec!["", "", "audio_start = -5", "audio_start = 1e4", "sealed = 0.99", "sealed = ['*']", "exclude = ['song000']", "beats = '*'"]),
        family in select(Family::ALL.to_vec()),
        keys in prop::sample::subsequence(vec!["nk = 200", "inputs = []", "centre = 'song'", "taus = [0.001, 4e4, 4e4]", "order = 9", "na = 0", "nb = [0, 1]", "ridge = 1e9", "nf = 0"], 0..3),
    ) {
        let sandbox = Sandbox::new();
        sandbox.write_study(&plain(1, 3, 40), "");
        let path = sandbox.write("workspace.toml", format!("{top}\n{TABLES}{songs}\n[models.m]\nfamily = '{}'\n{}", family.name(), keys.join("\n")));
        let text = || {
            let mut study = Study::open(Workspace::open(&path)?)?;
            study.load(&Cache::default(), || ())?;
            let model = NamedModel::of(&study, "m", &study.workspace.manifest.models[0])?;
            let evaluation = Modelling::of(&study, &Cache::default())?.evaluate(&model, &Cancel::default(), &drop)?;
            let scene = Scene { evaluation: Some(&evaluation), input: Some("loud"), cursor: Some(3.0), show_bands: true, ..Scene::new(&study) };
            let drawn = <Plot as strum::VariantArray>::VARIANTS.iter().map(|plot| plot.figure(&scene).svg(Default::default())).collect::<String>();
            let summary = Summary::new(&study, &model, &evaluation, Default::default(), &Cancel::default())?;
            Ok(affectid::internals::report::fit::report(&summary, None, Default::default()).document.lines().join("\n") + &drawn)
        };
        prop_assert!(!is_answer(text()).unwrap_or_default().contains("NaN"));
    }

    #[test]
    fn any_damage_to_audio_is_read_or_refused(name in select(vec!["click.mp3", "click.flac", "click.ogg", "click-aac.m4a", "click.aiff"]), place in 0..4000_usize, byte: u8) {
        let (sandbox, mut bytes) = (Sandbox::new(), std::fs::read(fixture(name)).unwrap());
        bytes[place] = byte;
        if let Ok(mut stream) = read::audio::AudioStream::open(&sandbox.write(name, bytes), read::audio::Mix::Mono) {
            let mut samples = 0;
            while let Ok(Some(block)) = stream.next_block() {
                samples += block.len();
                prop_assert!(block.iter().all(|sample| sample.is_finite()) && samples < 60 * 44_100);
            }
        }
    }
}
