//! Atomic writes: a reader, or a crash, finds the old file or the new one and never a part.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A draft is hidden, so that no pattern matches it, and has this prefix and six random characters for its name.
const DRAFT_PREFIX: &str = ".affectid-";
const DRAFT_LETTERS: usize = 6;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces the file that `path` is or leads to, keeping its owner and permissions. Anything else, such as a pipe or
/// a device, is written to as it is.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let replace = || {
        let old = match fs::metadata(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?),
        };
        let Some(target) =
            follow_links(path)?.filter(|_| old.as_ref().is_none_or(Metadata::is_file))
        else {
            return File::options()
                .append(true)
                .open(path)?
                .write_all(contents.as_ref());
        };
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "the file is read-only",
            ));
        }
        let draft = draft(&target, contents.as_ref())?;
        if let Some(old) = &old {
            keep_owner(draft.as_file(), old);
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        sync_folder(&target);
        Ok(())
    };
    replace().map_err(|cause| not_written(path, &cause))
}

/// Fails if the file exists.
pub fn create(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let create = || {
        let draft = draft(path, contents.as_ref())?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(path)?;
        sync_folder(path);
        Ok(())
    };
    create().map_err(|cause| not_written(path, &cause))
}

/// Does not wait for the disk, so it suits only what can be checked and made again.
pub fn write_disposable(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || Ok(draft(path, contents)?.persist(path).map(drop)?);
    write().map_err(|cause| not_written(path, &cause))
}

/// Keeps other affectid processes from changing files in `folder` until the result is dropped,
/// on systems that can lock a folder.
pub fn lock(folder: &Path) -> Option<File> {
    File::open(folder)
        .ok()
        .filter(|handle| handle.lock().is_ok())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn not_written(path: &Path, cause: &io::Error) -> Error {
    Error::in_file(
        path,
        format!("was not written, and nothing was changed: {cause}"),
    )
}

/// Where a chain of links ends, whether or not a file is there yet. None if it passes through a process's open
/// descriptors, as standard output does: what such a link reads is no path to write to.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = folder_of(&path);
        if folder
            .canonicalize()
            .is_ok_and(|folder| folder.starts_with("/proc") || folder.starts_with("/dev/fd"))
        {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(path.read_link()?);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Only root may give a file away, so anyone else keeps at least its group.
#[cfg(unix)]
fn keep_owner(draft: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(draft, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(draft, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}

/// Makes a renaming outlast a power cut. The file is in place already, and not every system can do this.
fn sync_folder(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// A file beside the target, which stays locked for as long as its writer lives.
fn draft(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    clear_leftovers(folder);
    loop {
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .rand_bytes(DRAFT_LETTERS)
            .make_in(folder, create)?;
        // Where files cannot be locked, none is cleared up either.
        let _ = draft.as_file().lock();
        // Another process may have taken it for a leftover just before it was locked.
        if draft.path().exists() {
            draft.as_file_mut().write_all(contents)?;
            return Ok(draft);
        }
    }
}

/// Removes the drafts of writers that were killed.
fn clear_leftovers(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let letters = name
            .to_str()
            .and_then(|name| name.strip_prefix(DRAFT_PREFIX))
            .unwrap_or_default();
        if letters.len() == DRAFT_LETTERS
            && letters.bytes().all(|letter| letter.is_ascii_alphanumeric())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(leftover) = File::open(entry.path())
            && leftover.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
