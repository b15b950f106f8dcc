//! Between the draft and what outlasts it: the workspace's models, the board and the stash.

use std::path::Path;

use super::session::widened;
use super::stash::{Kept, Stash};
use super::{Draft, Entry, Session};
use crate::error::{Error, Result};
use crate::model::Structure;
use crate::workspace::{ModelSpec, Saved, save_model};

impl Session {
    pub(super) fn structure_of(&self, model: &ModelSpec) -> Result<Structure> {
        let structure = model
            .structure(&self.study.inputs, self.draft.structure.outputs())
            .map_err(|(_, cause)| Error::new(cause))?;
        Ok(widened(&structure, &self.study.inputs))
    }

    /// How the workspace, or a preset, defines the model of this name.
    fn definition(&self, name: &str) -> Option<ModelSpec> {
        self.study.workspace.model(Some(name), &self.study.outputs).ok().map(|(_, model)| model)
    }

    /// Whether the draft differs from the model of its name in the workspace.
    pub fn is_modified(&self) -> bool {
        let saved = self.definition(&self.draft.name).and_then(|saved| self.structure_of(&saved).ok());
        !self.study.inputs.is_empty() && saved.is_none_or(|saved| saved.trimmed() != self.draft.structure.trimmed())
    }

    /// Saves under another name if one is given.
    pub fn save(&mut self, name: Option<&str>) -> Result<String> {
        if self.study.inputs.is_empty() || self.study.is_static {
            return Err(Error::new("there is no dynamic model to save"));
        }
        let asked = name.unwrap_or(&self.draft.name).to_owned();
        let mut model = ModelSpec::of(&self.draft.structure).abbreviated(&self.study.inputs);
        if let Some(saved) = self.definition(&self.draft.name)
            && saved.input_names(&self.study.inputs).is_ok_and(|names| names == self.draft.structure.input_names())
        {
            model.inputs = saved.inputs;
        }
        let Saved { name, workspace } = save_model(&self.study.workspace, &asked, &model)?;
        // Other changes to the file take effect when it is next opened, since the songs in memory follow the old one.
        // That goes for the other models too, so that one which was changed outside is still seen to have been.
        self.study.workspace.manifest.models.insert(name.clone(), model);
        self.study.workspace.file = workspace.file;
        // The steps that led here now belong to the model that they were saved as.
        let before = std::mem::replace(&mut self.draft.name, name.clone());
        self.history.states_mut().filter(|draft| draft.name == before).for_each(|draft| draft.name.clone_from(&name));
        self.on_board.into_iter().for_each(|place| self.board.entry_mut(place).name = Some(name.clone()));
        self.keep();
        Ok(match name == asked {
            true => format!("saved as `{asked}` in {}", self.study.workspace.file.path.display()),
            false => format!("`{asked}` was changed outside, so that is kept and yours is saved as `{name}`"),
        })
    }

    /// Opens one of the workspace's models, or a preset.
    pub fn open_model(&mut self, name: &str) -> Result<String> {
        let (name, model) = self.study.workspace.model(Some(name), &self.study.outputs)?;
        self.adopt_as(name, &self.structure_of(&model)?);
        Ok(format!("opened `{}`", self.draft.name))
    }

    /// An entry that has a name comes back under it, and any other as a step of the model that is open.
    pub fn restore(&mut self, place: usize) -> Result<String> {
        let entry = self.board.entries[place].clone();
        let structure = self.structure_of(&entry.model)?;
        let is_saved_as = |name: &str| {
            let saved = self.definition(name).and_then(|saved| self.structure_of(&saved).ok());
            saved.is_some_and(|saved| saved == structure)
        };
        let name = match &entry.name {
            Some(name) if is_saved_as(name) || *name == self.draft.name => name.clone(),
            Some(name) if !is_saved_as(&self.draft.name) => self.study.workspace.unused_name(name),
            _ => self.draft.name.clone(),
        };
        self.change(Draft { name, structure, selection: entry.selection.clone() });
        Ok(format!("restored {}", self.board.label(place)))
    }

    pub fn annotate(&mut self, place: usize, change: impl FnOnce(&mut Entry)) {
        change(self.board.entry_mut(place));
        self.keep();
    }

    pub(super) fn keep(&mut self) {
        let Some(stash) = &self.stash else { return };
        stash.keep(Kept {
            name: self.draft.name.clone(),
            saved: self.definition(&self.draft.name).unwrap_or_default(),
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
        let is_same_model = (!is_model_chosen || kept.name == self.draft.name)
            && self.definition(&kept.name).unwrap_or_default() == kept.saved;
        match self.structure_of(&model) {
            Ok(structure) if is_same_model => {
                let draft = Draft { name: kept.name, structure, selection: kept.selection };
                self.history.record(std::mem::replace(&mut self.draft, draft));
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
