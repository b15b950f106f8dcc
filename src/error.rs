//! The one error type. Each displays as a sentence for the user that names the file, the place and the cause.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A newer request made this work pointless.
    #[error("cancelled")]
    Cancelled,
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: String },
    #[error("{}, line {line}: {cause}", path.display())]
    AtLine {
        path: PathBuf,
        line: usize,
        cause: String,
    },
    /// A key of a table, for whoever knows which file the table came from to turn into a line.
    #[error("{cause}")]
    Key { key: String, cause: String },
    /// What a file seems to hold, and the line of the workspace that would say so.
    #[error("{fault}; {remedy}")]
    Doubt {
        fault: Box<Error>,
        remedy: Box<Remedy>,
    },
    #[error("the model is unstable: it has a pole of modulus {modulus:.4}")]
    Unstable { modulus: f64 },
    #[error("without fold {}, {cause}", fold + 1)]
    WithoutFold { fold: usize, cause: Box<Error> },
    /// Mistakes that are best corrected together.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("; "))]
    Several(Vec<Error>),
    /// A panic that was contained.
    #[error("internal failure: {0}")]
    Internal(String),
    /// A cause that nothing but the user acts on.
    #[error("{0}")]
    Message(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Remedy {
    /// Empty for a key at the top.
    pub section: &'static str,
    pub key: &'static str,
    pub value: toml::Value,
    /// Whether the evidence is good enough for a first draft of a workspace, which its owner then reads.
    pub is_likely: bool,
    /// What to write if the file is not what it seems.
    pub otherwise: Option<&'static str>,
}

impl Display for Remedy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            section,
            key,
            value,
            otherwise,
            ..
        } = self;
        let place = if section.is_empty() {
            "at the top of".to_owned()
        } else {
            format!("under [{section}] in")
        };
        write!(
            formatter,
            "if so, add `{key} = {value}` {place} the workspace"
        )?;
        otherwise.map_or(Ok(()), |otherwise| {
            write!(formatter, ", or else {otherwise}")
        })
    }
}

impl Error {
    pub fn doubt(
        self,
        section: &'static str,
        key: &'static str,
        value: impl Into<toml::Value>,
    ) -> Self {
        let remedy = Remedy {
            section,
            key,
            value: value.into(),
            is_likely: false,
            otherwise: None,
        };
        Self::Doubt {
            fault: self.into(),
            remedy: remedy.into(),
        }
    }

    pub fn likely(mut self, is_likely: bool) -> Self {
        if let Self::Doubt { remedy, .. } = &mut self {
            remedy.is_likely = is_likely;
        }
        self
    }

    pub fn otherwise(mut self, advice: &'static str) -> Self {
        if let Self::Doubt { remedy, .. } = &mut self {
            remedy.otherwise = Some(advice);
        }
        self
    }

    /// A doubt is about a kind of file, so it stops the run where a fault in one file only leaves its song out.
    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::Doubt { .. })
    }

    pub fn new(cause: impl Display) -> Self {
        Self::Message(cause.to_string())
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::InFile {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }

    pub fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::AtLine {
            path: path.to_owned(),
            line,
            cause: cause.to_string(),
        }
    }

    pub fn at_key(key: &str, cause: impl Display) -> Self {
        Self::Key {
            key: key.to_owned(),
            cause: cause.to_string(),
        }
    }

    /// Fails with all the `errors`, if there are any.
    pub fn gather(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let errors: Vec<Self> = errors.into_iter().flat_map(Self::into_parts).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Self::Several(errors))
        }
    }

    pub fn into_parts(self) -> Vec<Self> {
        if let Self::Several(errors) = self {
            errors
        } else {
            vec![self]
        }
    }
}

/// Returns early with a formatted message.
macro_rules! fail {
    ($($argument:tt)*) => { return Err($crate::error::Error::Message(format!($($argument)*))) };
}
pub(crate) use fail;

/// Names the file that a failure is about.
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::in_file(path, cause))
    }
}

/// The sentence for a name that is not among the `known`, with the nearest that is.
pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let typed = name.to_lowercase();
    match known
        .into_iter()
        .min_by_key(|other| strsim::damerau_levenshtein(&typed, &other.as_ref().to_lowercase()))
    {
        Some(nearest) => format!(
            "unknown {kind} `{name}`; the nearest is `{}`",
            nearest.as_ref()
        ),
        None => format!("unknown {kind} `{name}`; there is none to choose from"),
    }
}

/// A few of the names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 4;
    let shown = names
        .iter()
        .take(SHOWN)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    if names.len() > SHOWN {
        format!("{shown} and {} more", names.len() - SHOWN)
    } else {
        shown
    }
}

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic in `work` into an error, so that one file or job cannot end the program.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = CONTAINING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(outer);
    outcome.unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("no cause given").to_owned()))
    })
}

/// Whether a panic on this thread will be reported by [`contain`], so that a panic hook should keep quiet.
pub fn is_contained() -> bool {
    CONTAINING.get()
}
