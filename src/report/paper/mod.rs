//! The HTML report: a summary in plain words, the results, the methods, and all that is needed to repeat the run.

mod methods;
mod record;
mod references;
mod results;
mod summary;

use self::references::References;
use super::Document;
use crate::analysis::{Dossier, OverSongs};

/// The `regressions` are those over songs, if that is what the report is about.
pub fn html(dossier: &Dossier, regressions: &[OverSongs]) -> String {
    let (mut page, mut references) = (Document::default(), References::default());
    page.section("Summary");
    summary::write(&mut page, dossier, regressions);
    results::write(&mut page, dossier, regressions, &mut references);
    page.section("Methods");
    page.texts(methods::paragraphs(dossier, regressions, &mut references));
    results::write_inputs(&mut page, dossier, regressions);
    references.write(&mut page);
    record::write(&mut page, dossier, regressions);
    page.html(&dossier.study.workspace.title())
}
