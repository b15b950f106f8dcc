//! The two commands that take over the terminal.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::arguments::{Rate, Workbench};
use super::console::{Console, tell};
use crate::error::{Error, Result};
use crate::listen::{Sitting, check_sound};
use crate::store::folders;
use crate::study::Study;
use crate::tui::{self, Look, LookOptions, check_terminal};
use crate::workspace::{MANIFEST, Workspace};

fn look(options: &LookOptions) -> Result<Look> {
    Look::load(options, folders::config().ok().as_deref())
}

pub fn workbench(arguments: &Workbench, console: &Console) -> Result<()> {
    if let Some(path) = arguments.workspace.as_ref().filter(|path| !path.exists()) {
        return Err(Error::in_file(
            path,
            "is neither a workspace nor a command; see `affectid --help`",
        ));
    }
    check_terminal()?;
    let (look, state) = (look(&arguments.look)?, folders::state());
    let path = match &arguments.workspace {
        Some(path) => path.clone(),
        None if Path::new(MANIFEST).exists() => PathBuf::from("."),
        None => {
            let folder = state.clone()?.join("demo");
            crate::demo::write(&folder)?;
            folder
        }
    };
    if path.is_dir() && !path.join(MANIFEST).exists() {
        offer_init(&path)?;
    }
    tui::workbench(
        Study::open(Workspace::open(&path)?)?,
        arguments.model.as_deref(),
        console.cache.clone(),
        state.ok().as_deref(),
        look,
    )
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
