//! What `affectid steps` prints.

use serde_json::json;

use super::words::{self, ABSENT, number, significant};
use super::{Document, Report, Table};
use crate::effects::StepEstimate;
use crate::series::Dataset;
use crate::series::stats::{THESIS_LEVEL, USUAL_LEVEL};

pub fn report(steps: &[StepEstimate], data: &Dataset) -> Report {
    let mut document = Document::default();
    let last = steps.first().map_or(0, |step| step.response.len() - 1);
    document.text(format!(
        "The response to a rise of one unit, {} s later, with its standard error (SE). Delays are in rows, as is where the band first leaves out 0.",
        last as f64 / data.rate
    ));
    if steps.iter().any(|step| step.grade.is_some()) {
        document.text(format!(
            "Delays are those of `affectid effects`. Grade C is an effect that is significant at {}, and D is none.",
            words::level(data.level.unwrap_or(USUAL_LEVEL))
        ));
        document.text("B also stays significant among all these pairs, and its band leaves out 0. A also has a delay that is known to within a row or a second.");
    }
    let row = |step: &StepEstimate| {
        let [delay, leaves] = [step.delay, step.leaves_zero()]
            .map(|row| row.map_or(ABSENT.to_owned(), |row| row.to_string()));
        let band = step.sd[last].is_finite().then(|| {
            format!(
                "{} to {}",
                significant(step.low[last], 3),
                significant(step.high[last], 3)
            )
        });
        vec![
            step.input.clone(),
            step.output.clone(),
            delay,
            step.grade
                .map_or(ABSENT.to_owned(), |grade| grade.to_string()),
            number(step.response[last]),
            significant(step.sd[last], 3),
            band.unwrap_or(ABSENT.to_owned()),
            leaves,
        ]
    };
    let band = format!("{} band", words::level(data.level.unwrap_or(THESIS_LEVEL)));
    document.table(Table::new(
        2,
        [
            "input", "output", "delay", "grade", "response", "SE", &band, "leaves 0",
        ],
        steps.iter().map(row),
    ));
    Report {
        document,
        json: json!({ "steps": steps }),
    }
}
