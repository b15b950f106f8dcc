//! Writes a first `workspace.toml` from the files in a folder.

use std::path::Path;

use indexmap::IndexSet;

use super::Study;
use super::draft::Draft;
use super::infer;
use crate::error::{Error, Remedy, Result};
use crate::read::Use;
use crate::series::Name;
use crate::store;
use crate::store::TomlFile;
use crate::workspace::{MANIFEST, Workspace};

pub const TEMPLATES: [(&str, &str); 4] = [
    ("deam", include_str!("../../workspaces/deam.toml")),
    ("pmemo", include_str!("../../workspaces/pmemo.toml")),
    ("vgmidi", include_str!("../../workspaces/vgmidi.toml")),
    ("korhonen", include_str!("../../workspaces/korhonen.toml")),
];

/// Returns the workspace, and the files in its folder. It never replaces a workspace.
pub fn init(folder: &Path, template: Option<&str>) -> Result<(Workspace, Vec<String>)> {
    let path = folder.join(MANIFEST);
    if path.exists() {
        return Err(Error::in_file(
            &path,
            "already exists; edit it, or move it away first",
        ));
    }
    let files = infer::files_in(folder)?;
    let workspace = |text: String| {
        Workspace::from_file(TomlFile {
            path: path.clone(),
            text,
        })
    };
    let text = match template {
        Some(name) => TEMPLATES[Name::find("template", name, &TEMPLATES.map(|(name, _)| name))?]
            .1
            .to_owned(),
        None => {
            let mut draft = infer::draft(folder, &files)?;
            // Each remedy may uncover the next doubt.
            loop {
                match Study::open(workspace(draft.text())?) {
                    Err(Error::Doubt { remedy, .. })
                        if remedy.is_likely && !draft.has(remedy.section, remedy.key) =>
                    {
                        let Remedy {
                            section,
                            key,
                            value,
                            ..
                        } = *remedy;
                        draft.set(
                            section,
                            key,
                            format!("{value}  # a guess from the values: check it"),
                        );
                    }
                    Err(_) => break,
                    Ok(study) => break add_roles(&mut draft, &study),
                }
            }
            draft.text()
        }
    };
    let workspace = workspace(text)?;
    store::create(&path, &workspace.file.text)?;
    Ok((workspace, files))
}

/// Writes down the roles on which all tables agree, so that they can be seen and corrected.
fn add_roles(draft: &mut Draft, study: &Study) {
    if !study.outputs.is_empty() {
        draft.set(
            "",
            "outputs",
            toml::Value::from(study.outputs.clone()).to_string(),
        );
    }
    for (section, used) in [
        ("ratings", Use::Time),
        ("ratings", Use::Song),
        ("ratings", Use::Rater),
        ("feature_tables", Use::Time),
        ("feature_tables", Use::Song),
    ] {
        let own = study.readings.iter().filter(|reading| reading.0 == section);
        let names: IndexSet<Vec<&str>> = own
            .map(|(_, reading, _)| reading.columns_used(used))
            .collect();
        if let [names] = &Vec::from_iter(names)[..]
            && let [name] = names[..]
            && !name.is_empty()
            && !draft.has(section, used.into())
        {
            draft.set(section, used.into(), toml::Value::from(name).to_string());
        }
    }
}

impl Study {
    /// Those of the folder's `files` that no pattern matches.
    pub fn unmatched(&self, files: &[String]) -> Vec<String> {
        let (root, songs) = (&self.workspace.root, &self.workspace.manifest.songs);
        let named = [
            songs.groups.as_ref().map(|groups| root.join(groups)),
            songs.raters.as_ref().map(|raters| root.join(raters)),
            Some(self.workspace.order_file()),
        ];
        let is_read = |path| self.matched.contains(&path) || named.contains(&Some(path));
        files
            .iter()
            .filter(|file| !is_read(root.join(file)))
            .cloned()
            .collect()
    }
}
