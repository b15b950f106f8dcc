//! The built-in workspace. Its six pieces and their listeners are synthetic, and go through the same
//! files and the same code as a user's.

mod composer;
mod listeners;
mod synthesiser;

use std::path::Path;

use rayon::prelude::*;

use crate::error::{InFile, Result};
use crate::store;
use crate::workspace::{MANIFEST, Workspace};

const WORKSPACE: &str = r#"# Six synthetic pieces, rated by simulated listeners. No person heard them.
format = 1
title = "demo (synthetic)"

[songs]
audio = "audio/{song}.wav"
midi = "midi/{song}.mid"
ratings = "ratings/{song}.csv"
raters = "raters.csv"

[ratings]
scale = [-1, 1]

[models.first]
family = "arx"
inputs = ["loudness", "sharpness", "modality"]
na = [[1, 0], [0, 1]]
nb = 1
nk = 1
"#;

pub fn is_demo(workspace: &Workspace) -> bool {
    workspace.manifest.title.as_deref() == Some("demo (synthetic)")
}

/// Writes the demo into `folder`, unless it is there already. The manifest comes last, so a folder that has one is whole.
pub fn write(folder: &Path) -> Result<()> {
    if folder.join(MANIFEST).exists() {
        return Ok(());
    }
    composer::PIECES
        .par_iter()
        .enumerate()
        .try_for_each(|(index, piece)| {
            let mut rng = fastrand::Rng::with_seed(index as u64);
            let notes = piece.compose(&mut rng);
            let path = |kind: &str, extension: &str| {
                folder
                    .join(kind)
                    .join(format!("{}.{extension}", piece.name))
            };
            store::write(
                &path("audio", "wav"),
                synthesiser::wav(&notes, piece).in_file(&path("audio", "wav"))?,
            )?;
            store::write(
                &path("midi", "mid"),
                synthesiser::midi(&notes).in_file(&path("midi", "mid"))?,
            )?;
            store::write(&path("ratings", "csv"), listeners::table(piece, &mut rng))
        })?;
    store::write(&folder.join("raters.csv"), listeners::attributes())?;
    store::write(&folder.join(MANIFEST), WORKSPACE)
}
