//! Paths with `{song}`, `{rater}`, `{output}`, `{folder}` and `*`, matched without regard to case.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{InFile, Result, unknown};
use crate::read::{FileKind, Labels};
use crate::series::Name;

const PLACEHOLDERS: [&str; 4] = ["song", "rater", "output", "folder"];

#[derive(Debug, Clone, PartialEq)]
enum Piece {
    Text(String),
    /// An index into the placeholders.
    Name(usize),
    Anything,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub text: String,
    /// The folders before the first that has anything to match.
    base: PathBuf,
    parts: Vec<Vec<Piece>>,
}

type Names = [Option<String>; 4];

/// Songs of one name in several folders are told apart as `folder/song`.
fn labels([song, rater, output, folder]: Names) -> Labels {
    let in_folder = |song: String| folder.map_or(song.clone(), |folder| format!("{folder}/{song}"));
    Labels {
        song: song.map(in_folder),
        rater,
        output,
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        let slashed = text.replace('\\', "/");
        let fixed = slashed.find(['{', '*']).unwrap_or(slashed.len());
        let (base, rest) =
            slashed.split_at(slashed[..fixed].rfind('/').map_or(0, |slash| slash + 1));
        let parts = rest
            .split('/')
            .filter(|part| !part.is_empty())
            .map(pieces)
            .collect::<std::result::Result<Vec<_>, _>>()?;
        if parts.is_empty() {
            return Err(format!(
                "`{text}` names no file; write it like \"audio/{{song}}.mp3\""
            ));
        }
        if parts.iter().any(|pieces| pieces.len() > 9) {
            return Err(format!("`{text}` has too many placeholders in one name"));
        }
        Ok(Self {
            base: base.into(),
            parts,
            text,
        })
    }
}

fn pieces(mut part: &str) -> std::result::Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while !part.is_empty() {
        let (piece, rest) = if let Some(rest) = part.strip_prefix('*') {
            (Piece::Anything, rest)
        } else if let Some(opened) = part.strip_prefix('{') {
            let (name, rest) = opened.split_once('}').ok_or("a `{` is never closed")?;
            (
                Piece::Name(
                    PLACEHOLDERS
                        .iter()
                        .position(|known| *known == name)
                        .ok_or_else(|| unknown("placeholder", name, PLACEHOLDERS))?,
                ),
                rest,
            )
        } else {
            let (text, rest) = part.split_at(part.find(['{', '*']).unwrap_or(part.len()));
            (Piece::Text(text.to_owned()), rest)
        };
        pieces.push(piece);
        part = rest;
    }
    Ok(pieces)
}

/// Earlier placeholders take as much as they can.
fn matches(pieces: &[Piece], text: &str, names: &Names) -> Option<Names> {
    let Some((piece, rest)) = pieces.split_first() else {
        return text.is_empty().then(|| names.clone());
    };
    let after = |known: &str| {
        let (start, remainder) = text.split_at_checked(known.len())?;
        (Name::new(start) == Name::new(known)).then(|| matches(rest, remainder, names))?
    };
    let mut ends = (0..=text.len())
        .rev()
        .filter(|&end| text.is_char_boundary(end));
    match piece {
        Piece::Text(known) => after(known),
        Piece::Anything => ends.find_map(|end| matches(rest, &text[end..], names)),
        Piece::Name(index) => match &names[*index] {
            Some(known) => after(known),
            None => ends.filter(|&end| end > 0).find_map(|end| {
                let mut names = names.clone();
                names[*index] = Some(text[..end].to_owned());
                matches(rest, &text[end..], &names)
            }),
        },
    }
}

/// Hidden files, and the lock files that spreadsheets leave.
pub fn is_clutter(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX"
}

impl Pattern {
    /// Exactly this file, whatever characters its name has.
    pub fn literal(name: &Path) -> Self {
        let text = name.to_string_lossy().into_owned();
        Self {
            base: PathBuf::new(),
            parts: vec![vec![Piece::Text(text.clone())]],
            text,
        }
    }

    pub fn has(&self, placeholder: &str) -> bool {
        self.parts
            .iter()
            .flatten()
            .any(|piece| matches!(piece, Piece::Name(index) if PLACEHOLDERS[*index] == placeholder))
    }

    /// The matching files in order of their paths.
    pub fn find(&self, root: &Path, kind: FileKind) -> Result<Vec<(PathBuf, Labels)>> {
        let mut found = vec![(root.join(&self.base), Names::default())];
        for pieces in &self.parts {
            let mut deeper = Vec::new();
            for (folder, names) in found.iter().filter(|(folder, _)| folder.is_dir()) {
                for entry in folder.read_dir().in_file(folder)? {
                    let name = entry.in_file(folder)?.file_name();
                    let text = name.to_string_lossy();
                    deeper.extend(
                        matches(pieces, &text, names)
                            .filter(|_| !is_clutter(&text))
                            .map(|names| (folder.join(&name), names)),
                    );
                }
            }
            found = deeper;
        }
        found.retain(|(path, _)| !path.is_dir() && self.takes(path, kind));
        found.sort();
        Ok(found
            .into_iter()
            .map(|(path, names)| (path, labels(names)))
            .collect())
    }

    /// Where a new table with these labels belongs; none if a `*` leaves that open anywhere but in the extension.
    pub fn place(&self, root: &Path, labels: &Labels) -> Option<PathBuf> {
        let in_folder = labels
            .song
            .as_deref()
            .and_then(|song| song.split_once('/'))
            .filter(|_| self.has("folder"));
        let song = in_folder.map(|(_, song)| song).or(labels.song.as_deref());
        let names = [
            song,
            labels.rater.as_deref(),
            labels.output.as_deref(),
            in_folder.map(|(folder, _)| folder),
        ];
        let mut path = root.join(&self.base);
        for (depth, pieces) in self.parts.iter().enumerate() {
            let text = |(place, piece): (usize, &Piece)| match piece {
                Piece::Text(text) => Some(text.clone()),
                Piece::Name(index) => names[*index].map(str::to_owned),
                Piece::Anything => (depth + 1 == self.parts.len() && place + 1 == pieces.len())
                    .then(|| "csv".to_owned()),
            };
            path.push(
                pieces
                    .iter()
                    .enumerate()
                    .map(text)
                    .collect::<Option<String>>()?,
            );
        }
        Some(path)
    }

    /// Whether a file written with these labels would be read back with the same ones.
    pub fn reads_back(&self, given: &Labels) -> bool {
        let Some(path) = self.place(Path::new(""), given) else {
            return false;
        };
        let agrees = |read: Names| labels(read).or(given) == *given;
        self.names_in(path.strip_prefix(&self.base).unwrap_or(&path))
            .is_some_and(agrees)
    }

    /// Whether [`Self::find`] would take a file at this canonical path.
    pub fn covers(&self, root: &Path, path: &Path, kind: FileKind) -> bool {
        let below = root
            .join(&self.base)
            .canonicalize()
            .ok()
            .and_then(|base| path.strip_prefix(base).ok());
        below.and_then(|below| self.names_in(below)).is_some() && self.takes(path, kind)
    }

    /// What the placeholders stand for in a path below the base, if it matches.
    fn names_in(&self, path: &Path) -> Option<Names> {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        if parts.len() != self.parts.len() || parts.iter().any(|part| is_clutter(part)) {
            return None;
        }
        self.parts
            .iter()
            .zip(&parts)
            .try_fold(Names::default(), |names, (pieces, text)| {
                matches(pieces, text, &names)
            })
    }

    /// A `*` at the end takes only extensions of the `kind` that is wanted.
    fn takes(&self, path: &Path, kind: FileKind) -> bool {
        self.parts[self.parts.len() - 1].last() != Some(&Piece::Anything)
            || FileKind::of(path) == Some(kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(part: &str, text: &str) -> Option<Names> {
        matches(&pieces(part).unwrap(), text, &Names::default())
    }

    #[test]
    fn placeholders_take_names_whatever_the_case_around_them() {
        assert_eq!(
            names("{song}_{rater}.csv", "no_1_ann.CSV"),
            Some([Some("no_1".into()), Some("ann".into()), None, None])
        );
        assert_eq!(
            names("{song}.*", "op. 9.flac"),
            Some([Some("op. 9".into()), None, None, None])
        );
        assert_eq!(names("{song}.csv", "song.csv.partial"), None);
    }

    #[test]
    fn a_rater_whose_name_would_be_misread_is_noticed() {
        let pattern = Pattern::try_from("r/{song}_{rater}.csv".to_owned()).unwrap();
        let labels = |rater: &str| Labels {
            song: Some("a".into()),
            rater: Some(rater.into()),
            output: None,
        };
        assert!(
            pattern.reads_back(&labels("p1"))
                && !pattern.reads_back(&labels("p_1"))
                && !pattern.reads_back(&labels("../p"))
        );
    }
}
