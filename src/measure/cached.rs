//! What is known of a file, filed under a hash of its content and of the settings.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::{InFile, Result};
use crate::features::{self, Family, Measured};
use crate::store::Cache;

/// Raised when [`Entry`] changes.
const FORMAT: u32 = 3;
/// Of a file system's clock, which is FAT's. A file that is younger could change again and keep its stamp.
const COARSEST_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub measured: Measured,
    /// About the file itself, such as damage.
    pub warnings: Vec<String>,
}

/// What the file system says of a file, which changes whenever its content does.
#[derive(PartialEq, Serialize)]
struct Stamp {
    length: u64,
    modified: SystemTime,
    /// On Unix: the device, the inode and its last change, which no program can set back.
    inode: [i64; 4],
}

fn stamp_of(file: &Path) -> Result<Stamp> {
    let metadata = file.metadata().in_file(file)?;
    #[cfg(unix)]
    let inode = {
        use std::os::unix::fs::MetadataExt;
        [
            metadata.dev() as i64,
            metadata.ino() as i64,
            metadata.ctime(),
            metadata.ctime_nsec(),
        ]
    };
    #[cfg(not(unix))]
    let inode = [0; 4];
    Ok(Stamp {
        length: metadata.len(),
        modified: metadata.modified().in_file(file)?,
        inode,
    })
}

/// The file is read only if its stamp is new.
fn content_hash(cache: &Cache, file: &Path, stamp: &Stamp) -> Result<[u8; 32]> {
    let place = std::path::absolute(file).in_file(file)?;
    let key = blake3::hash(
        &postcard::to_stdvec(&(place.as_os_str().as_encoded_bytes(), stamp)).in_file(file)?,
    );
    if let Some(known) = cache.load(key) {
        return Ok(known);
    }
    let hash = blake3::Hasher::new()
        .update_reader(File::open(file).in_file(file)?)
        .in_file(file)?
        .finalize();
    if stamp
        .modified
        .elapsed()
        .is_ok_and(|age| age > COARSEST_TICK)
        && stamp_of(file)? == *stamp
    {
        cache.keep(key, hash.as_bytes());
    }
    Ok(hash.into())
}

/// BLAKE3 of the file, as `b3sum` prints it.
pub fn checksum(cache: &Cache, file: &Path) -> Result<String> {
    Ok(
        blake3::Hash::from(content_hash(cache, file, &stamp_of(file)?)?)
            .to_hex()
            .to_string(),
    )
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
    let (stamp, settings) = (
        stamp_of(file)?,
        postcard::to_stdvec(&(FORMAT, features::VERSION, settings)).in_file(file)?,
    );
    let key = blake3::keyed_hash(&content_hash(cache, file, &stamp)?, &settings);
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
    if stamp_of(file)? == stamp {
        cache.keep(key, &entry);
    }
    Ok(entry)
}
