//! Results that can be made again, filed under a hash of everything that they depend on.

use std::path::PathBuf;

use blake3::Hash;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic::write_disposable;

/// The default has no folder, and keeps nothing.
#[derive(Debug, Clone, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn at(folder: PathBuf) -> Self {
        Self {
            folder: Some(folder),
        }
    }

    pub fn is_on(&self) -> bool {
        self.folder.is_some()
    }

    fn path(&self, key: Hash) -> Option<PathBuf> {
        let key = key.to_hex();
        Some(self.folder.as_ref()?.join(&key[..2]).join(&key[2..]))
    }

    /// None for an entry that is absent or damaged.
    pub fn load<T: DeserializeOwned>(&self, key: Hash) -> Option<T> {
        let bytes = std::fs::read(self.path(key)?).ok()?;
        let (checksum, payload) = bytes.split_first_chunk::<32>()?;
        (blake3::hash(payload) == *checksum).then(|| postcard::from_bytes(payload).ok())?
    }

    /// A cache that cannot be written only costs time.
    pub fn keep(&self, key: Hash, value: &impl Serialize) {
        if let (Some(path), Ok(payload)) = (self.path(key), postcard::to_stdvec(value)) {
            let _ = write_disposable(
                &path,
                &[blake3::hash(&payload).as_bytes(), &payload[..]].concat(),
            );
        }
    }
}
