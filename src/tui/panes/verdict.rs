//! What the general model says of the chosen song, and how far to trust it.

use crate::report::origin::GENERAL_CREDIT;
use crate::report::words::fixed;
use crate::series::stats::mean;
use crate::tui::App;

pub fn text(app: &App) -> (String, Vec<String>) {
    let song = app.session.study.songs.get(app.songs.chosen);
    let mut lines = Vec::new();
    if let Some(prediction) = song.and_then(|song| song.prediction.as_ref()) {
        let (model, curves) = (&prediction.model, &prediction.curves);
        let levels = model
            .outputs
            .iter()
            .zip(curves)
            .map(|(name, curve)| format!("{name} {}", fixed(mean(curve), 2)));
        lines.push(format!(
            "On average {}, on scales from -1 to 1. Valence is the less certain.",
            Vec::from_iter(levels).join(" and ")
        ));
        lines.extend(model.doubts(&Vec::from_iter(
            prediction.music.inputs.iter().map(Vec::as_slice),
        )));
    }
    lines.push(format!("The model {GENERAL_CREDIT}."));
    (
        "The general model · nobody has rated these songs".to_owned(),
        lines,
    )
}
