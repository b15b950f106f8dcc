//! The lists of songs, raters and columns that a workspace names.

use super::Workspace;
use crate::error::{Error, unknown};

/// Whether `name` is `pattern`, in any case. One `*` may stand for any text.
pub(super) fn is_named(name: &str, pattern: &str) -> bool {
    let (name, pattern) = (name.to_lowercase(), pattern.to_lowercase());
    pattern
        .split_once('*')
        .map_or(name == pattern, |(start, end)| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)))
}

/// An error for each of the `entries` under `keys` that names none of the `known`. A misspelt name would otherwise
/// leave in what should be out, or apart what should be together.
pub(super) fn unmatched(
    workspace: &Workspace,
    keys: &[&str],
    kind: &str,
    entries: &[String],
    known: &[impl AsRef<str>],
) -> Vec<Error> {
    let is_known = |entry: &String| known.iter().any(|name| is_named(name.as_ref(), entry));
    let error = |entry: &String| workspace.file.error(keys, unknown(kind, entry, known));
    entries.iter().filter(|entry| !is_known(entry)).map(error).collect()
}
