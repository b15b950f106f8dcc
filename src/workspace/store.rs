//! Atomic writes: a reader, or a crash, finds the old file or the new one and never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Replaces the file, keeping its permissions and any link that leads to it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let replace = || {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let old = fs::metadata(&target).ok();
        // A pipe or a device, such as /dev/stdout, is written to and not replaced.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, &contents);
        }
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let draft = draft(&target, contents.as_ref())?;
        old.map(|old| draft.as_file().set_permissions(old.permissions())).transpose()?;
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|cause| not_written(path, &cause))
}

/// Fails if the file exists.
pub fn create(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let create = || {
        let draft = draft(path, contents.as_ref())?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    create().map_err(|cause| not_written(path, &cause))
}

/// Does not wait for the disk, so it suits only what can be checked and made again.
pub fn write_disposable(path: &Path, contents: &[u8]) -> Result<()> {
    draft(path, contents)
        .and_then(|draft| draft.persist(path).map(drop).map_err(|failure| failure.error))
        .map_err(|cause| not_written(path, &cause))
}

/// Keeps other affectid processes from changing files in `folder` until the result is dropped,
/// on systems that can lock a folder.
pub fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|handle| handle.lock().is_ok())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn not_written(path: &Path, cause: &io::Error) -> Error {
    Error::in_file(path, format!("was not written, and nothing was changed: {cause}"))
}

/// A hidden file beside the target, which no pattern matches.
fn draft(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let mut draft = tempfile::Builder::new().prefix(".affectid-").make_in(folder_of(path), create)?;
    draft.as_file_mut().write_all(contents)?;
    Ok(draft)
}
