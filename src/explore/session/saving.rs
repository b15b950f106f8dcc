//! Between the draft and what outlasts it: the workspace's models, the board and the autosave.

use std::path::Path;

use super::Session;
use super::state::Draft;
use crate::analysis::NamedModel;
use crate::error::{Error, Result};
use crate::explore::autosave::{Autosave, Kept};
use crate::explore::board::Entry;
use crate::workspace::{ModelSpec, Saved, save_model};

impl Session {
    pub(super) fn model_of(&self, name: &str, spec: &ModelSpec) -> Result<NamedModel> {
        let structure = spec.structure(
            &self.study.inputs,
            self.draft.model.structure.outputs,
            &self.study.priors,
        )?;
        Ok(NamedModel {
            name: name.to_owned(),
            structure: self.study.widened(&structure),
            provenance: spec.chosen.clone(),
        })
    }

    /// Whether the workspace, or a preset, has this very model under its name.
    fn is_saved(&self, model: &NamedModel) -> bool {
        let saved = self
            .definition(&model.name)
            .and_then(|saved| self.model_of(&model.name, &saved).ok());
        saved.is_some_and(|saved| saved.structure.trimmed() == model.structure.trimmed())
    }

    /// How the workspace, or a preset, defines the model of this name.
    fn definition(&self, name: &str) -> Option<ModelSpec> {
        self.study.model(Some(name)).ok().map(|(_, model)| model)
    }

    /// Whether the draft differs from the model of its name in the workspace.
    pub fn is_modified(&self) -> bool {
        !self.study.inputs.is_empty() && !self.study.is_unrated && !self.is_saved(&self.draft.model)
    }

    /// Saves under another name if one is given.
    pub fn save(&mut self, name: Option<&str>) -> Result<String> {
        if self.study.inputs.is_empty() || self.study.is_static || self.study.is_unrated {
            return Err(Error::new("there is no dynamic model to save"));
        }
        let asked = name.unwrap_or(&self.draft.model.name).to_owned();
        let mut model = self.draft.model.spec().abbreviated(&self.study.inputs);
        if let Some(saved) = self.definition(&self.draft.model.name)
            && saved
                .input_names(&self.study.inputs)
                .is_ok_and(|names| names == self.draft.model.structure.input_names())
        {
            model.inputs = saved.inputs;
        }
        let Saved { name, workspace } = save_model(&self.study.workspace, &asked, &model)?;
        // Other changes to the file take effect when it is next opened, since the songs in memory follow the old one.
        // That goes for the other models too, so that one which was changed outside is still seen to have been.
        self.study
            .workspace
            .manifest
            .models
            .insert(name.clone(), model);
        self.study.workspace.file = workspace.file;
        // The steps that led here now belong to the model that they were saved as.
        let before = std::mem::replace(&mut self.draft.model.name, name.clone());
        for draft in self
            .history
            .states_mut()
            .filter(|draft| draft.model.name == before)
        {
            draft.model.name.clone_from(&name);
        }
        if let Some(place) = self.on_board {
            self.board.entry_mut(place).name = Some(name.clone());
        }
        self.keep();
        Ok(match name == asked {
            true => format!(
                "saved as `{asked}` in {}",
                self.study.workspace.file.path.display()
            ),
            false => format!(
                "`{asked}` was changed outside, so that is kept and yours is saved as `{name}`"
            ),
        })
    }

    /// Opens one of the workspace's models, or a preset.
    pub fn open_model(&mut self, name: &str) -> Result<String> {
        let (name, model) = self.study.model(Some(name))?;
        self.turn_to(self.model_of(&name, &model)?);
        Ok(format!("opened `{}`", self.draft.model.name))
    }

    /// A step of the model that is open comes back as that. Any other entry comes back under its own name, or under
    /// a new one if saving it would replace a different model.
    pub fn restore(&mut self, place: usize) -> Result<String> {
        let entry = self.board.entries[place].clone();
        let own_name = entry
            .name
            .as_deref()
            .or(entry.tried_as.as_deref())
            .unwrap_or("restored");
        let (mut model, open) = (
            self.model_of(own_name, &entry.model)?,
            &self.draft.model.name,
        );
        if !self.is_saved(&model) {
            let is_step = own_name == open || entry.tried_as.as_ref() == Some(open);
            model.name = if is_step {
                open.clone()
            } else {
                self.study.workspace.unused_name(own_name)
            };
        }
        self.change(Draft {
            model,
            selection: entry.selection.clone(),
        });
        Ok(format!(
            "restored {} as `{}`",
            self.board.label(place),
            self.draft.model.name
        ))
    }

    pub fn annotate(&mut self, place: usize, change: impl FnOnce(&mut Entry)) {
        change(self.board.entry_mut(place));
        self.keep();
    }

    pub(super) fn keep(&mut self) {
        let Some(autosave) = &self.autosave else {
            return;
        };
        autosave.keep(Kept {
            name: self.draft.model.name.clone(),
            saved: self.definition(&self.draft.model.name).unwrap_or_default(),
            unsaved: self.is_modified().then(|| self.draft.model.spec()),
            selection: self.draft.selection.clone(),
            board: self.board.clone(),
            ..Kept::default()
        });
        if let Some(failure) = autosave.failure() {
            self.complain(format!("edits are not being kept: {failure}"));
        }
    }

    /// Waits until the board and the edits are on disk.
    pub fn close(&mut self) -> Result<()> {
        self.autosave.as_mut().map_or(Ok(()), Autosave::close)
    }

    pub(super) fn recover(&mut self, folder: &Path, is_model_chosen: bool) {
        let (autosave, kept) = Autosave::open(folder, &self.study.workspace.file.path);
        self.autosave = Some(autosave);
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
        let place = self
            .board
            .place(&Entry::new(model.clone(), kept.selection.clone()));
        let is_same_model = (!is_model_chosen || kept.name == self.draft.model.name)
            && self.definition(&kept.name).unwrap_or_default() == kept.saved;
        match self.model_of(&kept.name, &model) {
            Ok(model) if is_same_model => {
                let draft = Draft {
                    model,
                    selection: kept.selection,
                };
                self.history
                    .record(std::mem::replace(&mut self.draft, draft));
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
