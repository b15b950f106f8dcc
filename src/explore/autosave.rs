//! Keeps a workspace's board and unsaved edits in the user's state folder, as they happen.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};

use super::board::{Board, Entry};
use crate::error::{Error, InFile, Result};
use crate::store;
use crate::study::Selection;
use crate::workspace::{ModelSpec, Provenance};

/// Format 1 does not say how a model was chosen, or which data a score is of.
const FORMAT: u32 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    pub format: u32,
    pub workspace: String,
    /// The model that was open, and how the workspace defined it then.
    pub name: String,
    pub saved: ModelSpec,
    pub unsaved: Option<ModelSpec>,
    pub selection: Selection,
    pub board: Board,
}

/// Writes on a thread of its own, always the newest state. Dropping it waits for the last write.
pub struct Autosave {
    sender: Option<Sender<Kept>>,
    writer: Option<JoinHandle<()>>,
    failure: Arc<Mutex<Option<Error>>>,
}

fn read(path: &Path) -> Result<Kept> {
    let mut kept: Kept = serde_json::from_str(&crate::read::text(path)?).in_file(path)?;
    if kept.format > FORMAT {
        return Err(Error::in_file(path, "was written by a newer affectid"));
    }
    // In format 1, only its name shows that an entry is a search's.
    for entry in kept
        .board
        .entries
        .iter_mut()
        .filter(|_| kept.format == 1)
        .map(Arc::make_mut)
    {
        if matches!(entry.name.as_deref(), Some("found" | "best so far")) {
            if let Some(model) = kept.unsaved.as_mut().filter(|model| **model == entry.model) {
                model.chosen = Some(Provenance::unknown_search(0));
            }
            (entry.model.chosen, entry.is_flattered) = (Some(Provenance::unknown_search(0)), true);
        }
    }
    Ok(kept)
}

/// The board's file, and the workspace's full path.
fn locate(folder: &Path, workspace: &Path) -> (PathBuf, String) {
    let workspace = workspace
        .canonicalize()
        .unwrap_or_else(|_| workspace.to_owned());
    let hash = blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex();
    (
        folder.join("boards").join(format!("{}.json", &hash[..24])),
        workspace.display().to_string(),
    )
}

/// For a command: adds to the workspace's board in the state `folder`, and returns the board. One that cannot be read
/// or written is left as it is.
pub fn add_to_board(
    folder: Option<&Path>,
    workspace: &Path,
    entries: impl IntoIterator<Item = Entry>,
) -> Board {
    let place = folder.map(|folder| locate(folder, workspace));
    let _lock = place
        .as_ref()
        .and_then(|(path, _)| store::lock(store::folder_of(path)));
    let old = place
        .as_ref()
        .filter(|(path, _)| path.exists())
        .map(|(path, _)| read(path))
        .transpose();
    let mut kept = old.clone().ok().flatten().unwrap_or_default();
    let before = kept.board.clone();
    for entry in entries {
        kept.board.place(&entry);
    }
    if let Some((path, workspace)) = place.filter(|_| old.is_ok() && kept.board != before) {
        (kept.format, kept.workspace) = (FORMAT, workspace);
        let _ = store::write(&path, serde_json::json!(kept).to_string());
    }
    kept.board
}

impl Autosave {
    /// Also returns what was kept. A file that cannot be read is moved aside, never overwritten.
    pub fn open(folder: &Path, workspace: &Path) -> (Self, Result<Option<Kept>>) {
        let (path, workspace) = locate(folder, workspace);
        let kept = path
            .exists()
            .then(|| read(&path))
            .transpose()
            .map_err(|error| {
                let aside = (1..)
                    .map(|number| path.with_extension(format!("unread-{number}")))
                    .find(|aside| !aside.exists())
                    .unwrap_or_default();
                let _ = std::fs::rename(&path, &aside);
                Error::new(format!(
                    "the board starts empty, and the old one is now {}: {error}",
                    aside.display()
                ))
            });
        let (sender, receiver) = channel::<Kept>();
        let failure = Arc::new(Mutex::new(None));
        let report = Arc::clone(&failure);
        let writer = std::thread::spawn(move || {
            let mut file = File {
                path,
                last_written: String::new(),
                foreign: Board::default(),
            };
            while let Ok(first) = receiver.recv() {
                let kept = Kept {
                    format: FORMAT,
                    workspace: workspace.clone(),
                    ..receiver.try_iter().last().unwrap_or(first)
                };
                *report.lock().unwrap_or_else(PoisonError::into_inner) = file.write(kept).err();
            }
        });
        (
            Self {
                sender: Some(sender),
                writer: Some(writer),
                failure,
            },
            kept,
        )
    }

    pub fn keep(&self, kept: Kept) {
        if let Some(sender) = &self.sender {
            let _ = sender.send(kept);
        }
    }

    /// Why the last write failed.
    pub fn failure(&self) -> Option<Error> {
        self.failure
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Waits for the last write.
    pub fn close(&mut self) -> Result<()> {
        self.sender = None;
        self.writer.take().map(JoinHandle::join);
        self.failure().map_or(Ok(()), Err)
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

struct File {
    path: PathBuf,
    last_written: String,
    /// What another workbench on the same workspace has tried meanwhile.
    foreign: Board,
}

impl File {
    fn write(&mut self, mut kept: Kept) -> Result<()> {
        let _lock = store::lock(store::folder_of(&self.path));
        if std::fs::read_to_string(&self.path).is_ok_and(|text| text != self.last_written)
            && let Ok(other) = read(&self.path)
        {
            let unsaved = other
                .unsaved
                .map(|model| Entry::new(model, other.selection).into());
            let mut own = kept.board.clone();
            let count = own.entries.len();
            self.foreign.entries = other
                .board
                .entries
                .into_iter()
                .chain(unsaved)
                .filter(|entry| own.place(entry) >= count)
                .collect();
        }
        for entry in &self.foreign.entries {
            _ = kept.board.place(entry);
        }
        self.last_written = serde_json::to_string(&kept).in_file(&self.path)?;
        store::write(&self.path, &self.last_written)
    }
}
