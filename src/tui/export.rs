//! Writes what is on the screen to files in the current folder. An existing file is never replaced.

use std::path::PathBuf;

use super::{App, Page, Pane};
use crate::analysis::{Dossier, Questions, Summary};
use crate::error::{Error, Result};
use crate::explore::{Priority, Session, Worker};
use crate::report::drawing::Size;
use crate::report::{matrices, paper};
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
        let mut figure = panes
            .filter(|pane| *pane != Pane::Songs)
            .find_map(|pane| self.figure(pane, [usize::MAX; 2]))
            .unwrap_or_default();
        if figure.panels.is_empty() {
            return Err(Error::new(format!(
                "there is nothing to export: {}",
                figure.note()
            )));
        }
        let paths = unused(&figure.title, ["svg", "csv"]);
        figure.cursor = None;
        store::create(&paths[0], figure.svg(Size::default()))?;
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

    /// Of the regression on its page, and elsewhere of the model if there is one.
    pub(super) fn write_report(&mut self) -> Result<String> {
        let (session, is_regressing) = (&mut self.session, self.page == Page::Regress);
        let (study, cache, tried) = (
            session.study.clone(),
            session.cache.clone(),
            session.tried.clone(),
        );
        let is_modelled =
            !(is_regressing || study.is_unrated || study.is_static || study.inputs.is_empty());
        let modelled = is_modelled
            .then(|| Ok::<_, Error>((session.settled_outcome()?, session.whole_data()?)))
            .transpose()?;
        let regression = session
            .regressor
            .found()
            .filter(|_| is_regressing && !session.regressor.job.is_running())
            .cloned();
        if session.songs_waiting() > 0 || is_regressing && regression.is_none() {
            return Err(Error::new("there is no result to report yet"));
        }
        let model = session.draft.model.clone();
        let name = regression
            .as_ref()
            .map(|found| found.asked.target_name())
            .or(is_modelled.then_some(&model.name));
        let paths = unused(&format!("report {}", name.unwrap_or_default()), ["html"]);
        let told = format!("writing {}…", paths[0].display());
        let work = move |worker: &Worker<Session>| {
            let (questions, cancel) = (Questions::default(), &worker.cancel);
            let dossier = match &modelled {
                Some((outcome, modelling)) => {
                    let summary = Summary::new(&study, &model, &outcome.evaluation, tried, cancel)?;
                    Dossier::of_model(summary, modelling, questions, &cache, cancel)?
                }
                None => Dossier::plain(&study, questions, &cache, cancel)?,
            };
            store::create(&paths[0], paper::html(&dossier, regression.as_slice()))
                .map(|()| wrote(&paths))
        };
        session.start(
            |session| &mut session.export_job,
            Priority::Background,
            work,
            Session::conclude,
        );
        Ok(told)
    }
}
