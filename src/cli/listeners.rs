//! `affectid listeners`.

use super::arguments::Listeners;
use super::console::{Console, warn_of};
use super::loaded::Opened;
use crate::analysis::People;
use crate::cancel::Cancel;
use crate::error::{InFile, Result};
use crate::report;

pub fn listeners(arguments: &Listeners, console: &Console) -> Result<()> {
    let (opened, cancel) = (
        Opened::new(&arguments.workspace, None, console)?,
        Cancel::default(),
    );
    let people = |study, music| {
        People::new(
            study,
            music,
            arguments.by.as_deref(),
            arguments.seed,
            &cancel,
        )
        .in_file(&arguments.workspace)
    };
    if opened.study.offered.is_empty() && arguments.inputs.is_empty() && !arguments.personal {
        warn_of(opened.study.notices());
        return console.report(&report::listeners::report(
            &opened.study,
            &people(&opened.study, None)?,
        ));
    }
    opened
        .check_attribute(arguments.by.as_deref())
        .in_file(&arguments.workspace)?;
    let mut models = vec![opened.of_inputs(&arguments.inputs)];
    if arguments.personal {
        models.push(opened.model(arguments.model.as_deref())?);
    }
    let loaded = opened.load(&models, Vec::new(), console)?;
    let folded = &loaded.modelling.folded;
    let mut people = people(&loaded.study, Some((&folded.data, &loaded.models[0])))?;
    if let Some(model) = loaded.models.get(1) {
        warn_of(model.provenance.as_ref().map(|_| {
            format!(
                "`{}` was chosen on these songs, so both of its scores are flattered",
                model.name
            )
        }));
        people
            .add_personal(folded, model, &cancel)
            .in_file(&arguments.workspace)?;
    }
    console.report(&report::listeners::report(&loaded.study, &people))
}
