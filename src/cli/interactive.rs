//! The two commands that take over the terminal.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::arguments::{Rate, Workbench};
use super::console::{Console, tell};
use super::songs::loose_files;
use crate::error::{Error, Result};
use crate::listen::{Sitting, check_sound};
use crate::read::FileKind;
use crate::store::folders;
use crate::study::{Study, files_in};
use crate::tui::{self, Look, LookOptions, check_terminal};
use crate::workspace::{MANIFEST, Workspace};

fn look(options: &LookOptions) -> Result<Look> {
    Look::load(options, folders::config().ok().as_deref())
}

pub fn workbench(arguments: &Workbench, console: &Console) -> Result<()> {
    if let Some(path) = arguments.paths.iter().find(|path| !path.exists()) {
        return Err(Error::in_file(
            path,
            "is neither a workspace, a song nor a command; see `affectid --help`",
        ));
    }
    check_terminal()?;
    let (look, state) = (look(&arguments.look)?, folders::state());
    let workspace = match &arguments.paths[..] {
        [] if Path::new(MANIFEST).exists() => Some(PathBuf::from(".")),
        [] => {
            let folder = state.clone()?.join("demo");
            crate::demo::write(&folder)?;
            Some(folder)
        }
        [path] if path.is_dir() => {
            if !path.join(MANIFEST).exists()
                && files_in(path)?.iter().any(|file| is_table(Path::new(file)))
            {
                offer_init(path)?;
            }
            path.join(MANIFEST).exists().then(|| path.clone())
        }
        [path] if is_table(path) || FileKind::of(path).is_none() => Some(path.clone()),
        _ => None,
    };
    let (mut study, state) = match workspace {
        Some(path) => (console.open(Workspace::open(&path)?, None)?, state.ok()),
        None => {
            let title = if let [path] = &arguments.paths[..] {
                path.display().to_string()
            } else {
                "songs".to_owned()
            };
            (
                Study::of_loose_songs(title, &loose_files(&arguments.paths)?)?,
                None,
            )
        }
    };
    study.level = console.level;
    tui::workbench(
        study,
        arguments.model.as_deref(),
        console.cache.clone(),
        state.as_deref(),
        look,
    )
}

fn is_table(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Table)
}

/// Whether the answer is empty or begins with a y.
fn ask(question: &str) -> bool {
    let (mut answer, _) = (
        String::new(),
        write!(
            std::io::stderr(),
            "{} [Y/n] ",
            crate::report::words::safe(question)
        ),
    );
    std::io::stdin()
        .read_line(&mut answer)
        .is_ok_and(|read| read > 0 && (answer.trim().is_empty() || answer.starts_with(['y', 'Y'])))
}

fn offer_init(folder: &Path) -> Result<()> {
    if ask(&format!(
        "{} has no {MANIFEST}. Write one for the files in it, as `affectid init` does?",
        folder.display()
    )) {
        for line in super::ratings::init(folder, None)?.iter() {
            tell(line);
        }
    }
    Ok(())
}

pub fn rate(arguments: &Rate) -> Result<()> {
    let (workspace, look) = (
        Workspace::open(&arguments.workspace)?,
        look(&arguments.look)?,
    );
    check_terminal()?;
    if !arguments.mute {
        check_sound().map_err(|cause| {
            Error::new(format!(
                "{cause}; `--mute` rates on a clock, for music that is played elsewhere"
            ))
        })?;
    }
    let sitting = Sitting::open(workspace, &arguments.rater, &arguments.axes, arguments.mute)?;
    if sitting.remaining.is_empty() {
        tell(&format!(
            "{} has already rated every song; nothing is overwritten.",
            arguments.rater
        ));
    } else {
        tell(&tui::rate(
            sitting,
            look,
            arguments.mute,
            !arguments.no_tutorial,
        )?);
    }
    Ok(())
}
