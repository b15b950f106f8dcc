//! Held-out scores as a table and as JSON, with what they should be held against.

use serde_json::{Map, Value, json};

use super::words::{self, count, number, score};
use super::{Document, Table};
use crate::analysis::Summary;
use crate::model::Centre;
use crate::ratings::Ceiling;
use crate::validate::{Evaluation, Score, ScoreSums};

/// Up to here, the songs' levels are too few to go by alone. A convention.
const FEW_SONGS: usize = 20;

/// A JSON object with a value for each output.
pub(super) fn by_output<T: serde::Serialize>(
    outputs: &[String],
    value: impl Fn(usize) -> T,
) -> Value {
    Value::Object(
        outputs
            .iter()
            .enumerate()
            .map(|(output, name)| (name.clone(), json!(value(output))))
            .collect::<Map<_, _>>(),
    )
}

pub(super) fn scores_json(outputs: &[String], sums: Option<&ScoreSums>) -> Value {
    by_output(outputs, |output| {
        sums.map_or(Score::default(), |sums| sums.score(output))
    })
}

/// A headline score with what it should be held against.
pub(super) struct Headline<'a> {
    pub sums: Option<&'a ScoreSums>,
    pub no_inputs: Option<&'a ScoreSums>,
    pub ceilings: &'a [Ceiling],
    pub centre: Centre,
}

impl<'a> Headline<'a> {
    pub fn of(summary: &'a Summary) -> Self {
        let (sums, centre) = (
            summary.evaluation.held_out_sums(),
            summary.model.structure.centre,
        );
        Self {
            sums,
            no_inputs: summary.no_inputs.as_ref(),
            // They are of whole songs.
            ceilings: if summary.evaluation.is_blocked() {
                &[]
            } else {
                &summary.ceilings
            },
            centre: sums.map_or(centre, |sums| sums.centre),
        }
    }

    fn ceiling(&self, output: usize) -> Option<f64> {
        self.ceilings
            .get(output)?
            .bound(self.centre == Centre::Song)
    }

    fn baseline(&self, output: usize) -> Option<f64> {
        self.no_inputs?.r2(output)
    }

    pub fn json(&self, outputs: &[String]) -> Value {
        by_output(
            outputs,
            |output| json!({ "interval": self.sums.and_then(|sums| sums.interval(output).ok()), "no_inputs": self.baseline(output), "ceiling": self.ceiling(output) }),
        )
    }

    pub fn write(&self, document: &mut Document, outputs: &[String]) {
        let Some(sums) = self.sums else { return };
        let row = |(output, name): (usize, &String)| {
            let Score {
                r2,
                r2_within,
                r2_level,
                rmse,
                r,
                ccc,
            } = sums.score(output);
            let context = [
                words::interval(sums.interval(output).ok(), 3),
                score(self.baseline(output)),
                score(self.ceiling(output)),
            ];
            [
                vec![name.clone(), score(r2)],
                context.to_vec(),
                vec![
                    score(r2_level),
                    score(r2_within),
                    number(rmse),
                    score(r),
                    score(ccc),
                ],
            ]
            .concat()
        };
        let interval = format!(
            "{} over {}",
            words::level(sums.level),
            words::held_out(sums.is_of_blocks())
        );
        let header = [
            "output",
            "R²",
            &interval,
            "no inputs",
            "ceiling",
            "R² level",
            "R² within",
            "RMSE",
            "r",
            "CCC",
        ];
        document.table(Table::new(1, header, outputs.iter().enumerate().map(row)));
        if let Some(reason) =
            (0..outputs.len()).find_map(|output| sums.r2(output).and(sums.interval(output).err()))
        {
            document.text(format!("Where there is no interval, {reason}."));
        }
        if self.centre == Centre::Global && sums.songs.len() <= FEW_SONGS {
            let ceilings: Vec<String> = self
                .ceilings
                .iter()
                .filter_map(|ceiling| ceiling.bound(true))
                .map(score)
                .collect();
            let bound = if ceilings.len() == outputs.len() {
                format!("; its ceiling is {}", ceilings.join(" and "))
            } else {
                String::new()
            };
            document.text(format!(
                "R² level rests on only {}, and often decides R². R² within is of the change in the songs{bound}.",
                count(sums.songs.len(), "mean")
            ));
        }
        if sums.is_of_blocks() {
            document.text(format!(
                "The songs are too few to hold out, so {} of time are, with gaps between them. Only change within a block is scored. This is within a piece, and says nothing of other music.",
                count(sums.songs.len(), "block")
            ));
        } else if (0..outputs.len()).any(|output| self.ceiling(output).is_none()) {
            document.text("A ceiling needs at least two raters of a song.");
        }
        if (0..outputs.len()).any(|output| sums.r2(output).is_none()) {
            document.text("Ratings that never vary have no R².");
        }
    }
}

/// The final score, on the songs that were sealed.
pub fn sealed(sums: &ScoreSums, evaluation: &Evaluation, ceilings: &[Ceiling]) -> Document {
    let (folded, centre) = (&evaluation.folded, evaluation.model.structure.centre);
    let (mut document, no_inputs) = (Document::default(), sums.of_training_mean(folded));
    document.heading(format!(
        "The seal is open: {}, blind simulation",
        count(sums.songs.len(), "sealed song")
    ));
    let headline = Headline {
        sums: Some(&sums.clone().at_level(folded.data.level)),
        no_inputs: Some(&no_inputs),
        ceilings,
        centre,
    };
    headline.write(&mut document, &folded.data.outputs);
    document
}
