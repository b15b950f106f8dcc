//! A TOML file whose errors name their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::error::{Error, Result, unknown};

#[derive(Debug, Clone, Default)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: crate::read::text(path)? })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.error_at(error.span().map(|span| span.start), reword(error.message())))
    }

    /// An error about the deepest of the nested `keys` that the file has.
    pub fn error(&self, keys: &[&str], cause: impl Display) -> Error {
        let document = toml_edit::Document::parse(self.text.as_str()).ok();
        let mut table = document.as_ref().and_then(|document| document.as_item().as_table_like());
        let mut offset = None;
        for key in keys {
            let Some((key, item)) = table.and_then(|table| table.get_key_value(key)) else { break };
            (offset, table) = (key.span().map(|span| span.start).or(offset), item.as_table_like());
        }
        self.error_at(offset, cause)
    }

    fn error_at(&self, offset: Option<usize>, cause: impl Display) -> Error {
        match offset {
            Some(offset) => Error::at_line(
                &self.path,
                1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
                cause,
            ),
            None => Error::in_file(&self.path, cause),
        }
    }
}

/// The parser lists every name that it knows; the nearest is more use.
fn reword(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next() {
        Some(name) if message.starts_with("unknown field") => unknown("key", name, names),
        Some(name) if message.starts_with("unknown variant") => {
            format!("`{name}` is not one of {}", names.collect::<Vec<_>>().join(", "))
        }
        _ => message.trim().replace('\n', "; "),
    }
}
