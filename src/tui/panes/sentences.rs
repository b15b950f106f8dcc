//! The effects in plain words.

use crate::analysis::Origin;
use crate::report::effects::findings;
use crate::tui::App;

pub fn text(app: &App) -> (String, Vec<String>) {
    let (session, estimating) = (&app.session, &app.session.analyses.effects);
    let mut lines = Vec::new();
    if let (Some(Ok(effects)), false) = (&estimating.result, estimating.job.is_running()) {
        lines = findings(effects);
        if session.draft.model.origin() != Origin::ByHand || session.tried.by_hand() > 1 {
            lines.push("p holds for inputs that were fixed beforehand, and not for those kept because they did well.".to_owned());
        }
    }
    ("Findings".to_owned(), lines)
}
