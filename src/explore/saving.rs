//! Between the draft and what outlasts it: the workspace's models, the board and the stash.

use std::path::Path;

use super::session::widened;
use super::stash::{Kept, Stash};
use super::{Draft, Entry, Session};
use crate::error::{Error, Result};
use crate::model::Structure;
use crate::workspace::{ModelSpec, save_model};

impl Session {
    pub(super) fn structure_of(&self, model: &ModelSpec) -> Result<Structure> {
        let structure = model
            .structure(&self.study.inputs, self.draft.structure.outputs())
            .map_err(|(_, cause)| Error::new(cause))?;
        Ok(widened(&structure, &self.study.inputs))
    }

    /// Whether the draft differs from the model of its name in the workspace.
    pub fn is_modified(&self) -> bool {
        !self.study.inputs.is_empty()
            && !self.structure_of(&self.saved).is_ok_and(|saved| saved.trimmed() == self.draft.structure.trimmed())
    }

    /// Saves under another name if one is given.
    pub fn save(&mut self, name: Option<&str>) -> Result<String> {
        if self.study.inputs.is_empty() || self.study.is_static {
            return Err(Error::new("there is no dynamic model to save"));
        }
        let asked = name.unwrap_or(&self.name).to_owned();
        let mut model = ModelSpec::of(&self.draft.structure).abbreviated(&self.study.inputs);
        if self.saved.input_names(&self.study.inputs).is_ok_and(|names| names == self.draft.structure.input_names()) {
            model.inputs.clone_from(&self.saved.inputs);
        }
        let saved = save_model(&self.study.workspace, &asked, &model)?;
        // Other changes to the file take effect when it is next opened, since the songs in memory follow the old one.
        (self.study.workspace.manifest.models, self.study.workspace.file) =
            (saved.workspace.manifest.models, saved.workspace.file);
        (self.name, self.saved) = (saved.name, model);
        self.on_board.into_iter().for_each(|place| self.board.entry_mut(place).name = Some(self.name.clone()));
        self.keep();
        Ok(match self.name == asked {
            true => format!("saved as `{asked}` in {}", self.study.workspace.file.path.display()),
            false => format!("`{asked}` was changed outside, so that is kept and yours is saved as `{}`", self.name),
        })
    }

    /// Opens one of the workspace's models, or a preset.
    pub fn open_model(&mut self, name: &str) -> Result<String> {
        let (name, model) = self.study.workspace.model(Some(name), &self.study.outputs)?;
        let structure = self.structure_of(&model)?;
        (self.name, self.saved) = (name, model);
        self.adopt(&structure);
        self.keep();
        Ok(format!("opened `{}`", self.name))
    }

    pub fn restore(&mut self, place: usize) -> Result<String> {
        let entry = self.board.entries[place].clone();
        self.change(Draft { structure: self.structure_of(&entry.model)?, selection: entry.selection.clone() });
        Ok(format!("restored {}", self.board.label(place)))
    }

    pub fn annotate(&mut self, place: usize, change: impl FnOnce(&mut Entry)) {
        change(self.board.entry_mut(place));
        self.keep();
    }

    pub(super) fn keep(&mut self) {
        let Some(stash) = &self.stash else { return };
        stash.keep(Kept {
            name: self.name.clone(),
            saved: self.saved.clone(),
            unsaved: self.is_modified().then(|| ModelSpec::of(&self.draft.structure)),
            selection: self.draft.selection.clone(),
            board: self.board.clone(),
            ..Kept::default()
        });
        if let Some(failure) = stash.failure() {
            self.complain(format!("edits are not being kept: {failure}"));
        }
    }

    /// Waits until the board and the edits are on disk.
    pub fn close(&mut self) -> Result<()> {
        self.stash.as_mut().map_or(Ok(()), Stash::close)
    }

    pub(super) fn recover(&mut self, folder: &Path, is_model_chosen: bool) {
        let (stash, kept) = Stash::open(folder, &self.study.workspace.file.path);
        self.stash = Some(stash);
        let kept = match kept {
            Ok(Some(kept)) => kept,
            Ok(None) => return,
            Err(error) => return self.complain(error),
        };
        self.board = kept.board;
        let model = kept.unsaved.clone().unwrap_or(kept.saved.clone());
        if kept.unsaved.is_none() && kept.selection == self.draft.selection {
            return;
        }
        let place = self.board.place(&Entry::new(model.clone(), kept.selection.clone()));
        let is_same_model = (!is_model_chosen || kept.name == self.name)
            && self
                .study
                .workspace
                .model(Some(&kept.name), &self.study.outputs)
                .is_ok_and(|(_, now)| now == kept.saved);
        match self.structure_of(&model) {
            Ok(structure) if is_same_model => {
                (self.name, self.saved) = (kept.name, kept.saved);
                self.history.record(std::mem::replace(&mut self.draft, Draft { structure, selection: kept.selection }));
                self.study.select(self.draft.selection.clone());
                self.tell("your unsaved edits are back; undo returns to the saved model");
            }
            _ => self.tell(format!(
                "your unsaved edits to `{}` are on the board as {}",
                kept.name,
                self.board.label(place)
            )),
        }
    }
}
