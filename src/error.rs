//! The one error type: a sentence for the user that names the file, the place and the cause.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// A newer request made this work pointless.
    Cancelled,
    Message(String),
    /// Mistakes that are best corrected together.
    Several(Vec<Error>),
}

impl Error {
    pub fn new(cause: impl Display) -> Self {
        Self::Message(cause.to_string())
    }

    /// Fails with all the `errors`, if there are any.
    pub fn gather(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let errors: Vec<Self> = errors.into_iter().flat_map(Self::into_parts).collect();
        if errors.is_empty() { Ok(()) } else { Err(Self::Several(errors)) }
    }

    pub fn into_parts(self) -> Vec<Self> {
        if let Self::Several(errors) = self { errors } else { vec![self] }
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    pub fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::new(format!("{}, line {line}: {cause}", path.display()))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => f.write_str("cancelled"),
            Self::Message(message) => f.write_str(message),
            Self::Several(errors) => f.write_str(&errors.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")),
        }
    }
}

impl std::error::Error for Error {}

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
    match known.into_iter().min_by_key(|other| strsim::damerau_levenshtein(&typed, &other.as_ref().to_lowercase())) {
        Some(nearest) => format!("unknown {kind} `{name}`; the nearest is `{}`", nearest.as_ref()),
        None => format!("unknown {kind} `{name}`; there is none to choose from"),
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
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        fail!("internal failure: {}", text.unwrap_or("no cause given"))
    })
}

/// Whether a panic on this thread will be reported by [`contain`], so that a panic hook should keep quiet.
pub fn is_contained() -> bool {
    CONTAINING.get()
}
