//! The user's own folders, as each system lays them out.

use std::path::PathBuf;

use directories::ProjectDirs;

use crate::error::{Error, Result};

fn project() -> Result<ProjectDirs> {
    ProjectDirs::from("", "", "affectid")
        .ok_or_else(|| Error::new("there is no home folder; set HOME"))
}

/// Measured features, which can always be made again.
pub fn cache() -> Result<PathBuf> {
    Ok(project()?.cache_dir().to_owned())
}

/// Settings, keys and themes.
pub fn config() -> Result<PathBuf> {
    Ok(project()?.config_dir().to_owned())
}

/// Boards, unsaved edits and the demo.
pub fn state() -> Result<PathBuf> {
    let project = project()?;
    Ok(project
        .state_dir()
        .unwrap_or(project.data_local_dir())
        .to_owned())
}
