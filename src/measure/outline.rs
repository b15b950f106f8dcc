//! A song's files into a picture of its music.

use crate::cancel::Cancel;
use crate::error::Result;
use crate::features::{Outline, Spectrogram};
use crate::inventory::SongFiles;
use crate::read::audio::{AudioStream, Mix};
use crate::{limits, read};

/// A piano roll if the song has MIDI, or else a spectrogram; none if it has only tables.
pub fn outline(song: &SongFiles, cancel: &Cancel) -> Result<Option<Outline>> {
    if let Some(path) = &song.midi {
        let score = read::midi::read(path)?;
        limits::check_length(score.seconds, 0.0)?;
        if let Some(roll) = Outline::of_score(&score) {
            return Ok(Some(roll));
        }
    }
    let Some(path) = &song.audio else {
        return Ok(None);
    };
    let (mut stream, mut spectrogram) =
        (AudioStream::open(path, Mix::Mono)?, Spectrogram::default());
    while let Some(samples) = stream.next_block()? {
        cancel.check()?;
        spectrogram.push(samples);
    }
    Ok(Some(spectrogram.finish()))
}
