//! Trains the built-in general model, and writes its two files.
//!
//! `cargo run --release --example train-general -- DATA`, where `DATA` holds the workspaces `deam` and `vgmidi`.
//!
//! It is a `lags` model. The corpora's listeners each rated against their own kind of music, so each corpus is centred
//! on its own means, and counts by the root of its size.

use std::path::Path;
use std::sync::Arc;

use affectid::internals::features::catalogue::{self, Family as Kind};
use affectid::internals::model::families::lags::{Lags, Summary};
use affectid::internals::model::{
    Centre, Column, Family, FamilySpec, Fitted, FoldedData, Scaling, Source, Structure,
};
use affectid::internals::saved::SavedModel;
use affectid::internals::saved::general::{Blind, Version};
use affectid::internals::series::linalg::{self, Cholesky, Matrix, dot};
use affectid::internals::series::stats::{Span, mean, variance};
use affectid::internals::series::{Curves, Dataset, Folds, Recording};
use affectid::internals::store::Cache;
use affectid::internals::study::Study;
use affectid::internals::validate::ScoreSums;
use affectid::internals::workspace::{ModelSpec, Workspace};

const RATE: f64 = 1.0;
/// Those of [`Lags::brief`].
const TAUS: [f64; 2] = [3.0, 10.0];
/// Of the decays that take up how listeners settle. They are fitted, and then left out of the model.
const START_TAUS: [f64; 4] = [1.0, 3.0, 10.0, 30.0];
// Penalties on standardised coefficients, chosen on held-out songs and with each corpus left out in turn.
const CHANGE_RIDGE: f64 = 0.08;
const LEVEL_RIDGE: f64 = 0.5;
/// Harmony carries over from one kind of music to another better than timbre does.
const HARMONY_RIDGE: f64 = 0.15;
/// The weight of the difference between the corpora's means, against all differences within them.
const BETWEEN_CORPORA: f64 = 0.02;
/// Significant figures that are stored, so that the files do not depend on a processor's last bits.
const FIGURES: usize = 5;

/// One song as the two regressions see it. In each, the ratings come last.
struct Song {
    fold: usize,
    /// The impressions and the levels.
    summary: Vec<f64>,
    /// Cross-products of the lagged inputs, the decays and the ratings, each about its mean in the song.
    changes: Matrix,
}

fn open(data: &Path, corpus: &str) -> Study {
    let mut workspace = Workspace::open(&data.join(corpus)).unwrap();
    workspace.manifest.rate = RATE;
    let mut study = Study::open(workspace).unwrap();
    let all = ModelSpec::of_inputs(&["all".to_owned()]);
    study.want(&[(String::new(), all)]).unwrap();
    study.load(&Cache::default(), || ()).unwrap();
    study
}

/// With only the columns `names`.
fn narrowed(data: &Dataset, names: &[String]) -> Dataset {
    let places: Vec<usize> = names
        .iter()
        .map(|name| data.inputs.iter().position(|input| input == name).unwrap())
        .collect();
    let narrow = |song: &Arc<Recording>| {
        let mut song = Recording::clone(song);
        song.music.inputs = places
            .iter()
            .map(|&place| song.music.inputs[place].clone())
            .collect();
        Arc::new(song)
    };
    Dataset {
        inputs: names.to_vec(),
        scale: Some(Span::about(0.0, 1.0)),
        ..data.with_songs(data.songs.iter().map(narrow).collect())
    }
}

/// The bounds of all songs, with means and deviations in which each corpus counts alike. No rating enters it.
fn scaling(corpora: &[Dataset], pooled: &Dataset, sources: &[Source]) -> Scaling {
    let of = |data: &Dataset| {
        FoldedData::new(data.clone())
            .all()
            .scaling(sources, Centre::Global)
    };
    let (mut scaling, each) = (of(pooled), Vec::from_iter(corpora.iter().map(of)));
    for input in 0..sources.len() {
        let centre = mean(&Vec::from_iter(
            each.iter().map(|one| one.input_means[input]),
        ));
        let squares = each
            .iter()
            .map(|one| one.input_sds[input].powi(2) + (one.input_means[input] - centre).powi(2));
        (scaling.input_means[input], scaling.input_sds[input]) =
            (centre, mean(&Vec::from_iter(squares)).sqrt());
    }
    scaling
}

fn song(
    recording: &Recording,
    fold: usize,
    sources: &[Source],
    scaling: &Scaling,
    has_start: bool,
) -> Song {
    let music = &recording.music;
    let impressions = (0..sources.len())
        .map(|input| Summary::of(&music.inputs[input], music, scaling, input).impression);
    let levels = recording
        .outputs
        .iter()
        .map(|ratings| recording.mean_of(ratings));
    let lagged = sources.iter().flat_map(|&source| {
        TAUS.map(|tau| Column::Smoothed {
            source,
            delay: 0,
            tau: tau.into(),
        })
    });
    let decays = [None, Some(0), Some(1)].into_iter().flat_map(|level_of| {
        START_TAUS.map(|tau| Column::Decay {
            tau: tau.into(),
            level_of,
        })
    });
    let ratings = [0, 1].map(|output| Column::Output { output, lag: 0 });
    let centred = |column: Column| {
        let mut values = vec![0.0; music.rows];
        if has_start || !matches!(column, Column::Decay { .. }) {
            column.write(&mut values, recording, RATE, None);
        }
        let centre = recording.mean_of(&values);
        Vec::from_iter(recording.used().map(|row| values[row] - centre))
    };
    Song {
        fold,
        summary: impressions.chain(levels).collect(),
        changes: linalg::products(&Vec::from_iter(
            lagged.chain(decays).chain(ratings).map(centred),
        )),
    }
}

/// By output: the ridge regression of the last two columns on the others.
fn solve(products: &Matrix, penalty: impl Fn(usize) -> f64) -> [Vec<f64>; 2] {
    let size = products.nrows() - 2;
    let penalised = Matrix::from_fn(size, size, |i, j| {
        products[(i, j)] + if i == j { penalty(i) } else { 0.0 }
    });
    let factor = Cholesky::new(penalised);
    [0, 1].map(|output| factor.solve(&linalg::column(products, size + output)[..size]))
}

/// `corpora` has each one's songs, and how many rows they have.
fn fit(
    corpora: &[(Vec<Song>, usize)],
    left_out: Option<usize>,
    names: &[String],
    scaling: &Scaling,
) -> Version {
    let (inputs, size) = (names.len(), corpora[0].0[0].changes.nrows());
    let total: f64 = corpora
        .iter()
        .map(|(songs, _)| (songs.len() as f64).sqrt())
        .sum();
    let (mut changes, mut levels) = (
        Matrix::zeros(size, size),
        Matrix::zeros(inputs + 2, inputs + 2),
    );
    let (mut means, mut variances) = (Vec::new(), vec![0.0; inputs]);
    for (songs, rows) in corpora {
        let weight = (songs.len() as f64).sqrt() / total;
        let songs: Vec<&Song> = songs
            .iter()
            .filter(|song| Some(song.fold) != left_out)
            .collect();
        for song in &songs {
            changes += &song.changes * (weight / *rows as f64);
        }
        let mut columns: Vec<Vec<f64>> = (0..inputs + 2)
            .map(|column| songs.iter().map(|song| song.summary[column]).collect())
            .collect();
        means.push(Vec::from_iter(columns.iter().map(|column| mean(column))));
        for (sum, column) in variances.iter_mut().zip(&columns) {
            *sum += variance(column) / corpora.len() as f64;
        }
        for (column, centre) in columns.iter_mut().zip(&means[means.len() - 1]) {
            column.iter_mut().for_each(|value| *value -= centre);
        }
        levels += linalg::products(&columns) * (weight / songs.len() as f64);
    }
    let apart = Matrix::from_fn(inputs + 2, 1, |column, _| {
        means[0][column] - means[means.len() - 1][column]
    });
    levels += &apart * apart.transpose() * BETWEEN_CORPORA;
    let centre = Vec::from_iter(
        (0..inputs + 2).map(|column| means[0][column].midpoint(means[means.len() - 1][column])),
    );

    let of_changes = solve(&changes, |column| {
        scaling
            .input_sds
            .get(column / TAUS.len())
            .map_or(1e-9, |sd| CHANGE_RIDGE * sd * sd)
    });
    let of_levels = solve(&levels, |input| {
        (variances[input] + 1e-4)
            * if catalogue::aspect_of(&names[input]) == "harmony" {
                HARMONY_RIDGE
            } else {
                LEVEL_RIDGE
            }
    });
    let mut version = Version {
        output_means: Vec::new(),
        coefficients: Vec::new(),
        model: Default::default(),
    };
    for output in 0..2 {
        let (lagged, starts_and_carry) = (
            &of_changes[output][..inputs * TAUS.len()],
            [0.0; 3 * TAUS.len() + 1],
        );
        version
            .coefficients
            .extend([lagged, &starts_and_carry, &of_levels[output]].concat());
        version
            .output_means
            .push(centre[inputs + output] - dot(&of_levels[output], &centre[..inputs]));
    }
    version
}

/// The model of all songs, and its version without each fold.
fn train(set: &str, studies: &[&Study]) -> (SavedModel, Vec<Version>) {
    let features = catalogue::set(set).unwrap().into_iter();
    // VGMIDI is piano music, so it teaches nothing about a band's voices.
    let is_taken = |name: &str, family| family != Kind::Voices || name.ends_with("_all");
    let names: Vec<String> = features
        .filter(|feature| !feature.is_detail && is_taken(&feature.name, feature.family))
        .map(|feature| feature.name.clone())
        .collect();
    let corpora: Vec<Dataset> = studies
        .iter()
        .map(|study| narrowed(&study.dataset().unwrap(), &names))
        .collect();
    let pooled =
        corpora[0].with_songs(corpora.iter().flat_map(|data| data.songs.clone()).collect());
    let structure = Structure {
        spec: FamilySpec::Lags(Lags::brief()),
        ..Structure::new(Family::Lags, &names, 2)
    };
    let sources = Source::resolve(&structure.inputs, &names).unwrap();
    let scaling = scaling(&corpora, &pooled, &sources);
    let folds: Vec<Folds> = corpora.iter().map(Folds::deal).collect();
    let mut prepared = Vec::new();
    for ((data, folds), study) in corpora.iter().zip(&folds).zip(studies) {
        let has_start = study.workspace.manifest.songs.audio_start == 0.0;
        let songs = data
            .songs
            .iter()
            .zip(&folds.of_song)
            .map(|(one, &fold)| song(one, fold, &sources, &scaling, has_start));
        prepared.push((songs.collect(), data.rows_used()));
    }
    let model = |version: &Version| {
        assert_eq!(version.coefficients.len(), structure.parameters());
        let scaling = Scaling {
            output_means: version.output_means.clone(),
            ..scaling.clone()
        };
        Fitted::new(
            &structure,
            &names,
            RATE,
            scaling,
            version.coefficients.clone(),
        )
        .unwrap()
    };
    let versions: Vec<Version> = (0..folds[0].count())
        .map(|fold| fit(&prepared, Some(fold), &names, &scaling))
        .collect();
    let blind: Vec<Fitted> = versions.iter().map(model).collect();

    // The band is that of the corpus which is predicted worst.
    let mut band = vec![0.0_f64; 2];
    for (data, folds) in corpora.iter().zip(&folds) {
        let curves: Vec<Curves> = data
            .songs
            .iter()
            .zip(&folds.of_song)
            .map(|(song, &fold)| blind[fold].simulate(song))
            .collect();
        let sums = ScoreSums::new(data.songs.clone(), &curves, Centre::Global);
        for (output, half) in sums
            .band(&curves, blind[0].level)
            .unwrap()
            .into_iter()
            .enumerate()
        {
            band[output] = band[output].max(half);
            println!(
                "{set}, {} songs, {}: band {half:.2}, {:.3?}",
                data.songs.len(),
                data.outputs[output],
                sums.score(output)
            );
        }
    }
    let mut whole = model(&fit(&prepared, None, &names, &scaling));
    whole.held_out_band = Some(band);
    (
        SavedModel::dynamic(&whole, None, &pooled, studies[0].trained(Vec::new())),
        versions,
    )
}

fn rounded(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Array(values) => values.iter_mut().for_each(rounded),
        serde_json::Value::Object(values) => values.values_mut().for_each(rounded),
        _ if value.is_f64() => {
            *value = format!("{:.*e}", FIGURES - 1, value.as_f64().unwrap())
                .parse::<f64>()
                .unwrap()
                .into()
        }
        _ => {}
    }
}

fn write(name: &str, content: impl serde::Serialize) {
    let mut value = serde_json::to_value(content).unwrap();
    rounded(&mut value);
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src/saved/general")
        .join(name);
    std::fs::write(path, format!("{value}\n")).unwrap();
}

fn main() {
    let data = std::env::args()
        .nth(1)
        .expect("name the folder that holds `deam` and `vgmidi`");
    let [deam, vgmidi] = ["deam", "vgmidi"].map(|corpus| open(Path::new(&data), corpus));
    let (models, versions): (Vec<_>, _) =
        [train("audio", &[&deam, &vgmidi]), train("midi", &[&vgmidi])]
            .into_iter()
            .unzip();
    let mut blind = Blind {
        versions,
        ..Blind::default()
    };
    for study in [&deam, &vgmidi] {
        let data = study.dataset().unwrap();
        let trained = study.trained(data.songs.iter().map(|song| song.name.clone()).collect());
        blind.songs.extend(trained.songs);
        blind.sketches.extend(trained.sketches);
        blind.fold_of_song.extend(Folds::deal(&data).of_song);
    }
    write("models.json", models);
    write("blind.json", blind);
}
