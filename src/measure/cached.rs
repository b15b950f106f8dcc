//! What is known of a file, filed under a hash of its content and of the settings.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{InFile, Result};
use crate::features::{self, Family, Measured};
use crate::store::Cache;

/// Raised when [`Entry`] changes.
const FORMAT: u32 = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub measured: Measured,
    /// About the file itself, such as damage.
    pub warnings: Vec<String>,
}

/// The file's entry with all the `wanted` families, of which `measure` is asked for those that the cache lacks.
pub(super) fn cached(
    cache: &Cache,
    file: &Path,
    settings: &impl Serialize,
    wanted: impl Iterator<Item = Family>,
    measure: impl FnOnce(&BTreeSet<Family>) -> Result<Entry>,
) -> Result<Entry> {
    if !cache.is_on() {
        return measure(&wanted.collect());
    }
    let hash = || -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&postcard::to_stdvec(&(FORMAT, features::VERSION, settings)).in_file(file)?);
        Ok(hasher
            .update_reader(File::open(file).in_file(file)?)
            .in_file(file)?
            .finalize())
    };
    let key = hash()?;
    let known: Option<Entry> = cache.load(key);
    let missing: BTreeSet<Family> = wanted
        .filter(|&family| {
            !known
                .as_ref()
                .is_some_and(|entry| entry.measured.has(family))
        })
        .collect();
    let entry = match known {
        Some(entry) if missing.is_empty() => return Ok(entry),
        Some(mut entry) => {
            entry.measured.join(measure(&missing)?.measured);
            entry
        }
        None => measure(&missing)?,
    };
    // A file that changed while it was measured must not be filed under what it was before.
    if hash()? == key {
        cache.keep(key, &entry);
    }
    Ok(entry)
}
