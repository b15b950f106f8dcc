//! Recognises the songs that a model has learnt from.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::{Fingerprint, Landmark, PrintIndex};
use crate::series::Name;

/// Of one song's audio and its MIDI. The music cannot be made again from it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Sketch(pub [Fingerprint; 2]);

impl Sketch {
    /// Notes lose nothing to encoding, so fewer of their landmarks will do.
    pub fn of([audio, midi]: [&Fingerprint; 2]) -> Self {
        Self([audio.sketch(3), midi.sketch(8)])
    }
}

/// The digest, then each landmark's short hash and the time since the one before.
type Packed = (u64, Vec<([u8; 3], u32)>);

fn short_hash(mark: &Landmark) -> [u8; 3] {
    let [low, middle, high, _] = mark.hash.to_le_bytes();
    [low, middle, high]
}

fn pack(print: &Fingerprint) -> Packed {
    let mut before = 0;
    let step = |mark: &Landmark| {
        (
            short_hash(mark),
            mark.time - std::mem::replace(&mut before, mark.time),
        )
    };
    (print.digest, print.landmarks.iter().map(step).collect())
}

fn unpack((digest, steps): Packed) -> Fingerprint {
    let mut time = 0_u32;
    let landmark = |([low, middle, high], step): ([u8; 3], u32)| {
        time = time.saturating_add(step);
        Landmark {
            hash: u32::from_le_bytes([low, middle, high, 0]),
            time,
        }
    };
    Fingerprint {
        digest,
        landmarks: steps.into_iter().map(landmark).collect(),
    }
}

/// As it would come back from a file.
fn as_stored(print: &Fingerprint) -> Fingerprint {
    unpack(pack(print))
}

impl From<Sketch> for String {
    fn from(sketch: Sketch) -> Self {
        BASE64_STANDARD.encode(
            postcard::to_stdvec(&sketch.0.each_ref().map(pack)).expect("these are plain numbers"),
        )
    }
}

impl TryFrom<String> for Sketch {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let bytes = BASE64_STANDARD.decode(text).map_err(Error::new)?;
        let packed: [Packed; 2] = postcard::from_bytes(&bytes).map_err(Error::new)?;
        Ok(Self(packed.map(unpack)))
    }
}

/// What a song can be known by.
#[derive(Debug, Clone, Copy)]
pub struct Identity<'a> {
    /// Of a rated song only. It catches cuts that share no sound, and a mere namesake loses little.
    pub name: Option<&'a str>,
    /// Of its audio and its MIDI.
    pub prints: [&'a Fingerprint; 2],
    /// Of its files and its ratings.
    pub digests: &'a [u64],
}

#[derive(Debug)]
pub(super) struct KnownSongs {
    names: HashMap<String, usize>,
    indexes: [PrintIndex; 2],
}

impl KnownSongs {
    pub fn new(names: &[String], sketches: &[Sketch]) -> Self {
        Self {
            names: names
                .iter()
                .map(|name| Name::letters(name))
                .zip(0..)
                .collect(),
            indexes: [0, 1].map(|kind| {
                PrintIndex::new(
                    sketches
                        .iter()
                        .map(|sketch| as_stored(&sketch.0[kind]))
                        .collect(),
                )
            }),
        }
    }

    /// The places of the songs that hold this music, or else of the one that has its name.
    pub fn find(&self, song: Identity) -> Vec<usize> {
        let mut found = [0, 1]
            .map(|kind| self.indexes[kind].find(&as_stored(song.prints[kind])))
            .concat();
        if let (Some(name), true) = (song.name, found.is_empty()) {
            found.extend(self.names.get(&Name::letters(name)));
        }
        found
    }
}
