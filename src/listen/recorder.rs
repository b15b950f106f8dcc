//! Writes one song's ratings as they come. Until the song has ended they are in a file that ends in
//! `.partial`, which no workspace reads.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::Sitting;
use super::sitting::Destination;
use crate::error::{InFile, Result};
use crate::inventory::SongFiles;
use crate::store::{self, tables};

/// Ten samples to a row at the default rate.
const MIN_SAMPLES_PER_SECOND: f64 = 10.0;

#[derive(Debug)]
pub struct Recorder {
    drafts: Vec<(Destination, PathBuf, File)>,
    root: PathBuf,
    audio_start: f64,
    samples_per_second: f64,
    samples: usize,
}

impl Recorder {
    pub fn begin(sitting: &Sitting, song: &SongFiles) -> Result<Self> {
        sitting.note_order(song)?;
        let song = &song.name;
        let draft = |destination: Destination| {
            let folder = store::folder_of(&destination.path);
            std::fs::create_dir_all(folder).in_file(folder)?;
            // An earlier attempt's file is kept too.
            let names =
                (1..).map(|attempt| format!("{}.{attempt}.partial", destination.path.display()));
            let path = names
                .map(PathBuf::from)
                .find(|path| !path.exists())
                .unwrap_or_default();
            let mut file = File::create_new(&path).in_file(&path)?;
            file.write_all(tables::csv([destination.header.clone()]).as_bytes())
                .in_file(&path)?;
            Ok((destination, path, file))
        };
        let manifest = &sitting.workspace.manifest;
        Ok(Self {
            drafts: sitting
                .destinations(song)?
                .into_iter()
                .map(draft)
                .collect::<Result<_>>()?,
            root: sitting.workspace.root.clone(),
            audio_start: manifest.songs.audio_start,
            samples_per_second: MIN_SAMPLES_PER_SECOND.max(manifest.rate),
            samples: 0,
        })
    }

    /// Records `values` for every sample up to the playback `position`.
    pub fn advance(&mut self, position: f64, values: [f64; 2]) -> Result<()> {
        let (first, per_second) = (self.samples, self.samples_per_second);
        self.samples = first.max((position * per_second).ceil() as usize);
        for (destination, path, file) in &mut self.drafts {
            let row = |sample: usize| {
                let numbers = [self.audio_start + sample as f64 / per_second]
                    .into_iter()
                    .chain(destination.axes.iter().map(|&axis| values[axis]));
                destination
                    .names
                    .iter()
                    .map(|name| tables::text_cell(name))
                    .chain(numbers.map(|number| format!("{number:.4}")))
                    .collect()
            };
            file.write_all(tables::csv((first..self.samples).map(row)).as_bytes())
                .in_file(path)?;
            if first / per_second as usize != self.samples / per_second as usize {
                file.sync_data().in_file(path)?;
            }
        }
        Ok(())
    }

    /// Moves the ratings to where the workspace reads them, after any that are there.
    pub fn finish(self) -> Result<()> {
        let _lock = store::lock(&self.root);
        for (destination, path, _) in self.drafts {
            let text = crate::read::text(&path)?;
            let kept = |error| {
                crate::error::Error::new(format!(
                    "{error}; the ratings are safe in {}",
                    path.display()
                ))
            };
            match destination.names.is_empty() {
                true => store::create(&destination.path, &text),
                false => tables::append_rows(
                    &destination.path,
                    &destination.header,
                    text.split_once('\n').map_or("", |(_, rows)| rows),
                ),
            }
            .map_err(kept)?;
            std::fs::remove_file(&path).in_file(&path)?;
        }
        Ok(())
    }
}
