//! A TOML file whose errors name their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_value::DeserializerError;

use crate::error::{Error, Result, unknown};

#[derive(Debug, Clone, Default)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            text: crate::read::text(path)?,
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let misspelt = error
                .span()
                .and_then(|span| self.misspelling::<T>(self.text.get(span)?));
            let cause = misspelt.unwrap_or_else(|| error.message().trim().replace('\n', "; "));
            self.error_at(error.span().map(|span| span.start), cause)
        })
    }

    /// What to say if the `word` that the parser stopped at is an unknown key or choice. The parser's own message
    /// lists every key that it knows, where the nearest is more use.
    fn misspelling<T: DeserializeOwned>(&self, word: &str) -> Option<String> {
        let (tree, word) = (
            toml::from_str::<serde_value::Value>(&self.text).ok()?,
            word.trim_matches(['"', '\'']),
        );
        match tree.deserialize_into::<T>().err()? {
            DeserializerError::UnknownField(key, known) if key == word => {
                Some(unknown("key", word, known))
            }
            DeserializerError::UnknownVariant(choice, known) if choice == word => {
                Some(format!("`{word}` is not one of {}", known.join(", ")))
            }
            _ => None,
        }
    }

    /// An error about the deepest of the nested `keys` that the file has.
    pub fn error(&self, keys: &[&str], cause: impl Display) -> Error {
        let document = toml_edit::Document::parse(self.text.as_str()).ok();
        let mut table = document
            .as_ref()
            .and_then(|document| document.as_item().as_table_like());
        let mut offset = None;
        for key in keys {
            let Some((key, item)) = table.and_then(|table| table.get_key_value(key)) else {
                break;
            };
            (offset, table) = (
                key.span().map(|span| span.start).or(offset),
                item.as_table_like(),
            );
        }
        self.error_at(offset, cause)
    }

    fn error_at(&self, offset: Option<usize>, cause: impl Display) -> Error {
        match offset {
            Some(offset) => Error::at_line(
                &self.path,
                1 + self
                    .text
                    .bytes()
                    .take(offset)
                    .filter(|&byte| byte == b'\n')
                    .count(),
                cause,
            ),
            None => Error::in_file(&self.path, cause),
        }
    }
}
