//! Writes into `workspace.toml`, keeping the user's comments, order and any edits made since it was opened.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::manifest::FORMAT;
use super::{ModelSpec, Workspace};
use crate::error::{Error, InFile, Result};
use crate::store;
use crate::store::TomlFile;

#[derive(Debug, Clone)]
pub struct Saved {
    /// Another name than was asked for, if that model had been changed outside meanwhile.
    pub name: String,
    pub workspace: Workspace,
}

/// Applies `change` to the file as it is now, and writes it only if the result still opens.
fn rewrite(
    workspace: &Workspace,
    change: impl FnOnce(&mut DocumentMut, &Workspace) -> Result<()>,
) -> Result<Workspace> {
    let path = &workspace.file.path;
    if workspace.is_table {
        return Err(Error::in_file(
            path,
            "is a table, and only a workspace can hold models; make one with `affectid init`",
        ));
    }
    let _lock = store::lock(&workspace.root);
    let current = Workspace::from_file(TomlFile::read(path)?)?;
    let mut document: DocumentMut = current.file.text.parse().in_file(path)?;
    document
        .entry("format")
        .or_insert(toml_edit::value(i64::from(FORMAT)));
    // Comments at the end belong to the last table, so a new table goes after them.
    let ending = document.trailing().as_str().unwrap_or_default().to_owned();
    document.set_trailing("");
    let before = document.to_string();
    change(&mut document, &current)?;
    let mut text = document.to_string();
    let adds_table = text
        .strip_prefix(&before)
        .is_some_and(|added| added.trim_start().starts_with('['));
    text.insert_str(if adds_table { before.len() } else { text.len() }, &ending);
    if current.file.text.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let changed = Workspace::from_file(TomlFile {
        path: path.clone(),
        text,
    })?;
    store::write(path, &changed.file.text)?;
    Ok(changed)
}

fn table_in<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
    is_implicit: bool,
) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(is_implicit);
        parent.insert(key, Item::Table(table));
    }
    parent
        .get_mut(key)
        .and_then(Item::as_table_like_mut)
        .ok_or_else(|| Error::new(format!("`{key}` is not a table")))
}

/// Keeps the comments around a value that is replaced.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(long) = value
        .as_array_mut()
        .filter(|array| array.to_string().len() > 100)
    {
        for (i, item) in long.iter_mut().enumerate() {
            item.decor_mut()
                .set_prefix(if i % 4 == 0 { "\n    " } else { " " });
        }
        long.set_trailing_comma(true);
        long.set_trailing("\n");
    }
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

/// As [`save_model`], but it refuses to replace a different model.
pub fn add_model(workspace: &Workspace, name: &str, spec: &ModelSpec) -> Result<Saved> {
    // A scan that is run again finds the same model, after more structures have been tried.
    let differs = |model: &ModelSpec| {
        let mut model = model.clone();
        model.chosen.clone_from(&spec.chosen);
        model != *spec
    };
    if workspace.manifest.models.get(name).is_some_and(differs) {
        let cause = format!(
            "there is another model `{name}`, which is kept; choose another name, or add `--replace`"
        );
        return Err(workspace.file.error(&["models", name], cause));
    }
    save_model(workspace, name, spec)
}

pub fn save_model(workspace: &Workspace, name: &str, spec: &ModelSpec) -> Result<Saved> {
    let mut name = name.to_owned();
    let workspace = rewrite(workspace, |document, current| {
        let models = &current.manifest.models;
        if models
            .get(&name)
            .is_some_and(|now| Some(now) != workspace.manifest.models.get(&name) && now != spec)
        {
            name = current.unused_name(&name);
        }
        let (old, new) = (
            models.get(&name).map(ModelSpec::table).unwrap_or_default(),
            spec.table(),
        );
        let table = table_in(
            table_in(document.as_table_mut(), "models", true)?,
            &name,
            false,
        )?;
        for key in old.keys().filter(|key| !new.contains_key(*key)) {
            drop(table.remove(key));
        }
        for (key, value) in new
            .iter()
            .filter(|(key, value)| old.get(*key) != Some(value))
        {
            set(table, key, value.to_string().parse().map_err(Error::new)?);
        }
        Ok(())
    })?;
    Ok(Saved { name, workspace })
}

pub fn set_ratings_pattern(workspace: &Workspace, pattern: &str) -> Result<Workspace> {
    rewrite(workspace, |document, _| {
        set(
            table_in(document.as_table_mut(), "songs", false)?,
            "ratings",
            pattern.into(),
        );
        Ok(())
    })
}
