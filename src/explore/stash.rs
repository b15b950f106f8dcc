//! Keeps a workspace's board and unsaved edits in the user's state folder, as they happen.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};

use super::Board;
use crate::error::{Error, InFile, Result};
use crate::workspace::{ModelSpec, Selection, store};

const FORMAT: u32 = 1;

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
pub struct Stash {
    sender: Option<Sender<Kept>>,
    writer: Option<JoinHandle<()>>,
    failure: Arc<Mutex<Option<Error>>>,
}

fn read(path: &Path) -> Result<Kept> {
    let kept: Kept = serde_json::from_str(&crate::read::text(path)?).in_file(path)?;
    if kept.format > FORMAT { Err(Error::in_file(path, "was written by a newer affectid")) } else { Ok(kept) }
}

impl Stash {
    /// Also returns what was kept. A file that cannot be read is moved aside, never overwritten.
    pub fn open(folder: &Path, workspace: &Path) -> (Self, Result<Option<Kept>>) {
        let workspace = workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned());
        let path = folder
            .join("boards")
            .join(format!("{}.json", &blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex()[..24]));
        let kept = path.exists().then(|| read(&path)).transpose().map_err(|error| {
            let aside = (1..)
                .map(|number| path.with_extension(format!("unread-{number}")))
                .find(|aside| !aside.exists())
                .unwrap_or_default();
            let _ = std::fs::rename(&path, &aside);
            Error::new(format!("the board starts empty, and the old one is now {}: {error}", aside.display()))
        });
        let (sender, receiver) = channel::<Kept>();
        let failure = Arc::new(Mutex::new(None));
        let report = Arc::clone(&failure);
        let writer = std::thread::spawn(move || {
            let mut file = File { path, last_written: String::new(), foreign: Board::default() };
            while let Ok(first) = receiver.recv() {
                let kept = Kept {
                    format: FORMAT,
                    workspace: workspace.display().to_string(),
                    ..receiver.try_iter().last().unwrap_or(first)
                };
                *report.lock().unwrap_or_else(PoisonError::into_inner) = file.write(kept).err();
            }
        });
        (Self { sender: Some(sender), writer: Some(writer), failure }, kept)
    }

    pub fn keep(&self, kept: Kept) {
        if let Some(sender) = &self.sender {
            let _ = sender.send(kept);
        }
    }

    /// Why the last write failed.
    pub fn failure(&self) -> Option<Error> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Waits for the last write.
    pub fn close(&mut self) -> Result<()> {
        self.sender = None;
        self.writer.take().map(JoinHandle::join);
        self.failure().map_or(Ok(()), Err)
    }
}

impl Drop for Stash {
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
            let unsaved = other.unsaved.map(|model| super::Entry::new(model, other.selection).into());
            let mut own = kept.board.clone();
            let count = own.entries.len();
            self.foreign.entries =
                other.board.entries.into_iter().chain(unsaved).filter(|entry| own.place(entry) >= count).collect();
        }
        self.foreign.entries.iter().for_each(|entry| _ = kept.board.place(entry));
        self.last_written = serde_json::to_string(&kept).in_file(&self.path)?;
        store::write(&self.path, &self.last_written)
    }
}
