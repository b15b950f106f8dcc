//! What `affectid regress` prints, and its two figures.

use serde_json::{Value, json};

use super::words::{count, fixed, p_value, score};
use super::{Axis, Chart, Document, Figure, Ink, Layer, Panel, Report, Shape, Table};
use crate::analysis::OverSongs;
use crate::regress::{Method, SongValues, fold_assignments, significance_marks};
use crate::series::stats::{Paired, extent};

const STARS: &str = "* p < 0.05, ** p < 0.01, *** p < 0.001";

/// The lower triangle, as the paper prints it.
pub fn write_correlations(
    document: &mut Document,
    values: &SongValues,
    columns: &[usize],
) -> Value {
    let (pairs, names): (_, Vec<&String>) = (
        values.correlations(columns),
        columns
            .iter()
            .map(|&column| &values.names[column])
            .collect(),
    );
    document.heading(format!("Correlations ({STARS})"));
    let cell = |pair: &Paired| format!("{}{:3}", fixed(pair.r(), 2), significance_marks(pair.p()));
    let rows = (1..names.len()).map(|row| {
        [names[row].clone()]
            .into_iter()
            .chain(pairs[row][..row].iter().map(cell))
            .collect()
    });
    document.table(Table::new(
        1,
        [""].into_iter()
            .chain(names[..names.len() - 1].iter().map(|name| name.as_str())),
        rows,
    ));
    let matrix = |value: fn(&Paired) -> Option<f64>| {
        pairs
            .iter()
            .map(|row| row.iter().map(value).collect())
            .collect::<Vec<Vec<_>>>()
    };
    json!({ "names": names, "r": matrix(Paired::r), "p": matrix(Paired::p) })
}

/// `paired` takes two of the `columns`.
pub fn heat_map(
    values: &SongValues,
    columns: &[usize],
    paired: impl Fn(usize, usize) -> Paired,
) -> Figure {
    let cell = |pair: Paired| (pair.r(), significance_marks(pair.p()));
    let row = |&a: &usize| columns.iter().map(|&b| cell(paired(a, b))).collect();
    let cells = columns.iter().map(row).collect();
    let names = columns
        .iter()
        .map(|&column| values.names[column].clone())
        .collect();
    Figure {
        panels: vec![Panel::Heat(names, cells)],
        ..Figure::empty("Correlations", STARS)
    }
}

pub fn scatter(found: &OverSongs) -> Figure {
    let (
        OverSongs {
            design, regression, ..
        },
        target,
    ) = (found, found.asked.target_name());
    let range = extent(design.target.iter().chain(&regression.predicted).copied());
    let diagonal = Layer::line(
        "perfect",
        Ink::Faint,
        range
            .into_iter()
            .flat_map(|(low, high)| [(low, low), (high, high)]),
    );
    let songs = Layer::new(
        "songs",
        Ink::Model,
        Shape::Dots,
        design
            .target
            .iter()
            .copied()
            .zip(regression.predicted.iter().copied()),
    );
    let chart = Chart {
        x_range: range,
        y_range: range,
        is_square: true,
        ..Chart::new("predicted", [diagonal, songs])
    };
    Figure::new(
        format!("Predicted against rated · {target}"),
        Axis::new(format!("rated {target}"), ""),
        [chart],
    )
    .noted(["each song is predicted by models that never saw it"])
}

pub fn report(found: &OverSongs, with_correlations: bool) -> Report {
    let OverSongs {
        asked,
        design,
        regression,
    } = found;
    let (values, resampling) = (&*asked.values, &asked.resampling);
    let (target, left_out) = (
        &values.names[asked.target],
        values.songs.len() - design.songs.len(),
    );
    let mut document = Document::default();
    let settings = if regression.settings.is_empty() {
        String::new()
    } else {
        format!(" ({})", regression.settings)
    };
    document.heading(format!(
        "{target} on {} by {}{settings}, {}.",
        count(design.inputs.len(), "input"),
        asked.method.name(),
        count(design.songs.len(), "song")
    ));
    if !design.links.is_empty() {
        document
                .text("A chain: the inputs predict the terms below, and least squares goes on from those predictions.");
    }
    if left_out > 0 {
        document.text(format!(
            "Left out for a missing value: {}.",
            count(left_out, "song")
        ));
    }
    let scores = [
        (
            format!(
                "held-out R² ({} folds, {} times)",
                resampling.folds, resampling.repeats
            ),
            regression.cv_r2,
        ),
        (
            "  its deviation over the repeats".to_owned(),
            regression.cv_r2_sd,
        ),
        (
            "held-out r², as in Friberg et al. (2014)".to_owned(),
            regression.cv_r_squared,
        ),
        ("R² on the training songs".to_owned(), regression.r2),
        ("adjusted R²".to_owned(), regression.adjusted_r2),
    ];
    document.table(Table::new(
        1,
        ["score", ""],
        scores.map(|(name, value)| vec![name, score(value)]),
    ));
    let row = |term: &crate::regress::TermStatistics| {
        vec![
            term.name.clone(),
            score(term.beta),
            score(term.sr),
            p_value(term.p),
            format!("{:3}", significance_marks(term.p)),
        ]
    };
    document.table(Table::new(
        1,
        ["term", "β", "sr", "p", ""],
        regression.terms.iter().map(row),
    ));
    if regression
        .terms
        .iter()
        .any(|term| !significance_marks(term.p).is_empty())
    {
        document.text(format!("{STARS}."));
    }
    if regression.terms.iter().any(|term| term.p.is_none()) {
        document.text(match asked.method {
                Method::Ols => "A term has no statistics if it is constant or collinear with those above it, or if songs are too few.",
                Method::Pls(_) => "Only least squares has an adjusted R², semipartial correlations and p.",
                Method::Svr(_) => "A kernel model has no coefficients.",
            });
    }
    let correlations = with_correlations.then(|| {
        write_correlations(
            &mut document,
            values,
            &[&[asked.target], &asked.inputs[..]].concat(),
        )
    });
    let prediction = |(row, &song): (usize, &usize)| json!({ "song": values.songs[song], "rated": design.target[row], "predicted": regression.predicted[row] });
    let json = json!({
        "target": target,
        "method": asked.method.name(),
        "settings": regression.settings,
        "songs": design.songs.len(),
        "left_out": left_out,
        "r2": regression.r2,
        "adjusted_r2": regression.adjusted_r2,
        "cv_r2": regression.cv_r2,
        "cv_r2_sd": regression.cv_r2_sd,
        "cv_r_squared": regression.cv_r_squared,
        "terms": regression.terms,
        "correlations": correlations,
        "predictions": design.songs.iter().enumerate().map(prediction).collect::<Vec<_>>(),
        "folds": fold_assignments(design, resampling),
    });
    Report { document, json }
}
