//! Writes what is on the screen to files in the current folder. An existing file is never replaced.

use std::path::PathBuf;

use super::{App, Pane};
use crate::analysis::{Dossier, Summary};
use crate::error::{Error, Result};
use crate::explore::{Priority, Session};
use crate::report::{matrices, page};
use crate::store;
use crate::validate::Evaluation;

/// Paths with these extensions, named after `title`, of which none exists yet.
fn unused<const N: usize>(title: &str, extensions: [&str; N]) -> [PathBuf; N] {
    let words: Vec<&str> = title
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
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
    (1..)
        .map(numbered)
        .find(|paths| !paths.iter().any(|path| path.exists()))
        .unwrap_or_else(|| numbered(1))
}

fn wrote(paths: &[PathBuf]) -> String {
    format!(
        "wrote {}",
        paths
            .iter()
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
            .join(" and ")
    )
}

impl App {
    pub(super) fn export_plot(&self) -> Result<String> {
        let panes = [self.focus, self.shared]
            .into_iter()
            .chain(self.page.panes());
        let figure = panes
            .filter(|pane| *pane != Pane::Songs)
            .find_map(|pane| self.figure(pane, usize::MAX))
            .unwrap_or_default();
        if figure.panels.is_empty() {
            return Err(Error::new(format!(
                "there is nothing to export: {}",
                figure.note
            )));
        }
        let paths = unused(&figure.title, ["svg", "csv"]);
        store::create(&paths[0], figure.svg()?)?;
        store::create(&paths[1], figure.csv())?;
        Ok(wrote(&paths))
    }

    pub(super) fn export_model(&self) -> Result<String> {
        let (outcome, study) = (self.session.settled_outcome()?, &self.session.study);
        let Evaluation { model, folded, .. } = &outcome.evaluation;
        let paths = unused(
            &format!("model {}", self.session.draft.model.name),
            ["json", "mat"],
        );
        study
            .saved_model(model, outcome.model.provenance.clone(), &folded.data)
            .write(&paths[0])?;
        store::create(&paths[1], matrices::mat_file(model, &study.outputs)?)?;
        Ok(wrote(&paths))
    }

    pub(super) fn write_report(&mut self) -> Result<String> {
        let session = &mut self.session;
        let (outcome, modelling) = (session.settled_outcome()?, session.whole_data()?);
        let (study, model, tried) = (
            session.study.clone(),
            session.draft.model.clone(),
            session.tried.clone(),
        );
        let paths = unused(&format!("report {}", model.name), ["html"]);
        let told = format!("writing {}…", paths[0].display());
        session.start(
            |session| &mut session.export_job,
            Priority::Background,
            move |worker| {
                let summary =
                    Summary::new(&study, &model, &outcome.evaluation, tried, &worker.cancel)?;
                let dossier = Dossier::new(summary, &modelling, &worker.cancel)?;
                store::create(&paths[0], page::html(&dossier)?).map(|()| wrote(&paths))
            },
            Session::conclude,
        );
        Ok(told)
    }
}
