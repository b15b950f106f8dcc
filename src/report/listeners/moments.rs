//! Where the listeners move together, and how well they agree song by song.

use serde_json::{Value, json};

use super::add_table;
use crate::analysis::People;
use crate::listeners::{MIN_LISTENERS, Moment, Piece, WINDOW_SECONDS};
use crate::report::effects::p_value;
use crate::report::words::{self, ABSENT, clock, fixed, percent, seconds};
use crate::report::{Document, Table};
use crate::series::stats::mean_of_known;
use crate::study::Study;

fn changes(causes: &[(String, f64)]) -> String {
    Vec::from_iter(
        causes
            .iter()
            .map(|(input, change)| format!("{input} {change:+.1}")),
    )
    .join(", ")
}

/// `causes` are the inputs that changed just before it.
pub fn sentence(moment: &Moment, output: &str, causes: &[(String, f64)]) -> String {
    let after = if causes.is_empty() {
        String::new()
    } else {
        format!(", after {} SD", changes(causes))
    };
    format!(
        "{}  {} {} in {output} (p {}){after}",
        clock(moment.peak),
        percent(moment.share),
        moment.direction,
        p_value(moment.p)
    )
}

pub(super) fn write(document: &mut Document, json: &mut Value, study: &Study, people: &People) {
    let (together, audience) = (&people.together, &people.together.audience);
    let names = |piece: &Piece| {
        [
            audience.songs[piece.song].0.clone(),
            study.outputs[piece.output].clone(),
        ]
    };
    let (coordination, icc) = (
        |piece: &Piece| {
            piece
                .activity
                .as_ref()
                .map(|activity| (activity.coordination, activity.p))
                .unzip()
        },
        |piece: &Piece, kind: usize| piece.reliability.icc.map(|both| both[kind]),
    );
    let row = |piece: &Piece| {
        let ((score, p), own) = (coordination(piece), &piece.reliability);
        let sd = mean_of_known(own.spread.iter().copied())
            .map_or(ABSENT.to_owned(), |sd| words::significant(sd, 3));
        names(piece)
            .into_iter()
            .chain([
                own.raters.to_string(),
                fixed(own.alpha, 3),
                fixed(icc(piece, 0), 3),
                fixed(icc(piece, 1), 3),
                sd,
                fixed(score, 2),
                p.map_or(ABSENT.to_owned(), p_value),
            ])
            .collect()
    };
    document.heading("Agreement, song by song");
    document.text(format!("SD is between listeners at one time. Coordination is 1 for listeners who move independently, and takes {MIN_LISTENERS} of them."));
    add_table(
        document,
        Table::new(
            2,
            [
                "song",
                "output",
                "raters",
                "α",
                "ICC(2,1)",
                "ICC(2,k)",
                "SD",
                "coordination",
                "p",
            ],
            together.pieces.iter().map(row),
        ),
    );

    let moments = || together.moments().zip(&people.causes);
    let row = |((piece, moment), causes): ((&Piece, &Moment), &Vec<_>)| {
        let times = [moment.start, moment.end, moment.peak].map(seconds);
        let causes = people.responses.as_ref().map(|_| changes(causes));
        names(piece)
            .into_iter()
            .chain([moment.direction.to_string()])
            .chain(times)
            .chain([percent(moment.share), p_value(moment.p)])
            .chain(causes)
            .collect()
    };
    document.heading("Moments when listeners move together");
    if people.causes.is_empty() {
        document.text("None were found.");
    } else {
        document.text(format!("The share moves by 2.5% of the scale within {WINDOW_SECONDS} s of the peak. p allows for every time in one song and output."));
        let header = [
            "song", "output", "", "from, s", "to, s", "peak", "share", "p",
        ]
        .into_iter()
        .chain(
            people
                .responses
                .as_ref()
                .map(|_| "changed just before, in SD"),
        );
        add_table(document, Table::new(3, header, moments().map(row)));
    }

    json["songs"] = Value::from_iter(together.pieces.iter().map(|piece| {
        let ([song, output], (score, p), own) = (names(piece), coordination(piece), &piece.reliability);
        json!({ "song": song, "output": output, "raters": own.raters, "alpha": own.alpha, "icc": icc(piece, 0), "icc_k": icc(piece, 1), "coordination": score, "p": p, "sd": own.spread })
    }));
    json["moments"] = Value::from_iter(moments().map(|((piece, moment), causes)| {
        let ([song, output], changes) = (names(piece), Value::from_iter(causes.iter().map(|(input, change)| json!({ "input": input, "change": change }))));
        json!({
            "song": song, "output": output, "start": moment.start, "end": moment.end, "peak": moment.peak,
            "direction": moment.direction, "share": moment.share, "p": moment.p, "changes": changes,
        })
    }));
}
