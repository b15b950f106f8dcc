//! What `affectid steps` prints.

use serde_json::json;

use super::words::{ABSENT, number, significant};
use super::{Document, Report, Table};
use crate::validate::StepEstimate;

pub fn grade(step: &StepEstimate) -> String {
    step.grade
        .map_or(ABSENT.to_owned(), |grade| format!("{grade:?}"))
}

pub fn report(steps: &[StepEstimate], rate: f64) -> Report {
    let mut document = Document::default();
    let seconds = steps.first().map_or(0, |step| step.response.len() - 1) as f64 / rate;
    document.text(format!("The response to a rise of one unit, {seconds} s later. Delays are in rows; a pair without a significant response has none."));
    if steps.iter().any(|step| step.grade.is_some()) {
        document.text(
            "The grade is the share of input subsets that agree: A 90%, B 75%, C 50%, otherwise D.",
        );
        document
            .text("B also needs a response beyond chance among all these pairs (98%), and A one far beyond (99.98%).");
    }
    let row = |step: &StepEstimate| {
        let delay = step
            .delay
            .map_or(ABSENT.to_owned(), |delay| delay.to_string());
        vec![
            step.input.clone(),
            step.output.clone(),
            delay,
            grade(step),
            number(step.response.last().copied()),
            significant(step.sd[step.sd.len() - 1], 3),
        ]
    };
    document.table(Table::new(
        2,
        ["input", "output", "delay", "grade", "response", "sd"],
        steps.iter().map(row),
    ));
    Report {
        document,
        json: json!({ "steps": steps }),
    }
}
