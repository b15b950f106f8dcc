//! Writes what is on the screen to files in the current folder. An existing file is never replaced.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{App, Pane};
use crate::error::{Error, Result};
use crate::explore::{Outcome, Priority};
use crate::report::fit::Fit;
use crate::report::{matrices, page};
use crate::workspace::{SavedModel, store};

/// Paths with these extensions, named after `title`, of which none exists yet.
fn unused<const N: usize>(title: &str, extensions: [&str; N]) -> [PathBuf; N] {
    let words: Vec<&str> =
        title.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").to_lowercase().chars().take(60).collect();
    let numbered = |number: usize| {
        extensions.map(|extension| {
            PathBuf::from(if number == 1 {
                format!("{stem}.{extension}")
            } else {
                format!("{stem}-{number}.{extension}")
            })
        })
    };
    (1..).map(numbered).find(|paths| !paths.iter().any(|path| path.exists())).unwrap_or_else(|| numbered(1))
}

fn wrote(paths: &[PathBuf]) -> String {
    format!("wrote {}", paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and "))
}

impl App {
    pub(super) fn export_plot(&self) -> Result<String> {
        let panes = [self.focus, self.shared].into_iter().chain(self.page.panes());
        let figure = panes
            .filter(|pane| *pane != Pane::Songs)
            .find_map(|pane| self.figure(pane, usize::MAX))
            .unwrap_or_default();
        if figure.panels.is_empty() {
            return Err(Error::new(format!("there is nothing to export: {}", figure.note)));
        }
        let paths = unused(&figure.title, ["svg", "csv"]);
        store::create(&paths[0], figure.svg()?)?;
        store::create(&paths[1], figure.csv())?;
        Ok(wrote(&paths))
    }

    fn settled_outcome(&self) -> Result<Arc<Outcome>> {
        let is_settled = !self.session.fit.is_running() && self.session.songs_waiting() == 0;
        self.session
            .outcome
            .clone()
            .filter(|_| is_settled)
            .ok_or_else(|| Error::new("the model has not been fitted to all songs yet"))
    }

    pub(super) fn export_model(&self) -> Result<String> {
        let (evaluation, study) = (self.settled_outcome()?.evaluation.clone(), &self.session.study);
        let paths = unused(&format!("model {}", self.session.draft.name), ["json", "mat"]);
        SavedModel::dynamic(&evaluation.model, &evaluation.bench.data, &study.recipe).write(&paths[0])?;
        store::create(&paths[1], matrices::mat_file(&evaluation.model, &study.outputs))?;
        Ok(wrote(&paths))
    }

    pub(super) fn write_report(&mut self) -> Result<String> {
        let (outcome, study, name) =
            (self.settled_outcome()?, self.session.study.clone(), self.session.draft.name.clone());
        let paths = unused(&format!("report {name}"), ["html"]);
        let told = format!("writing {}…", paths[0].display());
        self.session.start(
            |session| &mut session.errand,
            Priority::Background,
            move |worker| {
                let fit = Fit {
                    name: &name,
                    study: &study,
                    evaluation: &outcome.evaluation,
                    ceilings: &study.ceilings(),
                    load_time: Duration::ZERO,
                    sealed: None,
                };
                store::create(&paths[0], page::html(&fit, &worker.cancel)?).map(|()| wrote(&paths))
            },
            crate::explore::Session::conclude,
        );
        Ok(told)
    }
}
