//! Measured features, filed under a hash of the file's content and of everything else that they depend on.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store;
use crate::error::{InFile, Result};
use crate::features::{self, Fingerprint, Measured};

const FORMAT: u32 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub measured: Measured,
    pub fingerprint: Fingerprint,
    /// About the file itself, such as damage.
    pub warnings: Vec<String>,
}

/// The default has no folder, and keeps nothing.
#[derive(Debug, Clone, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder: Some(folder) }
    }

    /// Gives `complete` what is known of the file, which returns it with whatever was missing, and whether it added any.
    pub(super) fn entry(
        &self,
        file: &Path,
        settings: &impl Serialize,
        complete: impl FnOnce(Option<Entry>) -> Result<(Entry, bool)>,
    ) -> Result<Entry> {
        let Some(folder) = &self.folder else { return Ok(complete(None)?.0) };
        let place = || -> Result<PathBuf> {
            let mut hasher = blake3::Hasher::new();
            hasher.update(&postcard::to_stdvec(&(FORMAT, features::VERSION, settings)).in_file(file)?);
            let key = hasher.update_reader(File::open(file).in_file(file)?).in_file(file)?.finalize().to_hex();
            Ok(folder.join(&key[..2]).join(&key[2..]))
        };
        let path = place()?;
        let (entry, is_new) = complete(load(&path))?;
        // A file that changed while it was measured must not be filed under what it was before.
        if is_new && place()? == path {
            let payload = postcard::to_stdvec(&entry).in_file(file)?;
            // A cache that cannot be written only costs time.
            let _ = store::write_disposable(&path, &[blake3::hash(&payload).as_bytes(), &payload[..]].concat());
        }
        Ok(entry)
    }
}

/// None for an entry that is absent or damaged.
fn load(path: &Path) -> Option<Entry> {
    let bytes = std::fs::read(path).ok()?;
    let (checksum, payload) = bytes.split_first_chunk::<32>()?;
    (blake3::hash(payload) == *checksum).then(|| postcard::from_bytes(payload).ok())?
}
