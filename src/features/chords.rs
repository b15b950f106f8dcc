//! Chords, intervals and scale from the notes that sound, whether read from MIDI or estimated from audio.

use super::Clock;
use super::declared::{Declared, declare};
use super::key::{self, BLOCKS_PER_SECOND, Chroma, largest};
use super::rows::{Named, Span, sampled};
use crate::series::stats::mean_of_known;

/// Seconds around a row in which its key is judged.
const KEY_CONTEXT: f64 = 8.0;
/// Seconds whose notes are heard as one chord, so that broken chords count.
const CHORD_SECONDS: f64 = 1.0;

pub fn declared() -> Vec<Declared> {
    let intervals = [
        "semitones",
        "whole tones",
        "minor thirds",
        "major thirds",
        "fourths and fifths",
        "tritones",
    ];
    let mut all: Vec<Declared> = (1..)
        .zip(intervals)
        .map(|(class, name)| {
            declare(
                format!("interval_{class}"),
                "",
                format!("the share of {name} among the notes heard together"),
            )
        })
        .collect();
    all.extend([
        declare(
            "chord_mode",
            "",
            "how much better a major triad fits the notes than a minor one",
        ),
        declare(
            "chord_clarity",
            "",
            "how well the best major or minor triad fits the notes",
        ),
        declare(
            "modality",
            "",
            "major (positive) against minor, from the key profiles and the chords of 8 s",
        )
        .proxy(),
        declare(
            "tonal_stability",
            "",
            "how well the notes of 8 s fit one key",
        ),
        declare(
            "diatonicity",
            "",
            "the share of the notes of 8 s that one major scale holds",
        ),
    ]);
    all
}

/// The best sum of `chroma` over a pattern of steps, in any transposition.
fn best_fit(chroma: &Chroma, steps: &[usize]) -> f64 {
    largest(&std::array::from_fn::<f64, 12, _>(|root| {
        steps.iter().map(|step| chroma[(root + step) % 12]).sum()
    }))
}

/// Six interval classes, then the triads' mode and fit; NaN in silence.
fn sonority(chroma: &Chroma) -> [f64; 8] {
    if *chroma == [0.0; 12] {
        return [f64::NAN; 8];
    }
    let pairs = |class: usize| {
        (0..12)
            .map(|low| chroma[low] * chroma[(low + class) % 12])
            .sum::<f64>()
            * if class == 6 { 1.0 } else { 2.0 }
    };
    // Roots of the shares favour a triad whose three notes all sound over one loud note.
    let roots = chroma.map(|share| (share / 3.0).sqrt());
    let (major, minor) = (best_fit(&roots, &[0, 4, 7]), best_fit(&roots, &[0, 3, 7]));
    [
        pairs(1),
        pairs(2),
        pairs(3),
        pairs(4),
        pairs(5),
        pairs(6),
        major - minor,
        major.max(minor),
    ]
}

pub fn tracks(blocks: &[Chroma], clock: Clock) -> Named {
    let around = |block: usize| {
        let middle = (block as f64 + 0.5) / BLOCKS_PER_SECOND;
        sonority(&key::sum_over(
            blocks,
            &(middle - CHORD_SECONDS / 2.0..middle + CHORD_SECONDS / 2.0),
        ))
    };
    let sonorities: Vec<[f64; 8]> = (0..blocks.len()).map(around).collect();
    let mean = |span: &Span, i: usize| {
        mean_of_known(
            sampled(&sonorities, BLOCKS_PER_SECOND, span)
                .iter()
                .map(|values| values[i]),
        )
        .unwrap_or(f64::NAN)
    };
    let in_key = clock.tracks(
        KEY_CONTEXT,
        ["modality", "tonal_stability", "diatonicity"],
        |span| {
            let chroma = key::sum_over(blocks, &span);
            if chroma == [0.0; 12] {
                return [f64::NAN; 3];
            }
            let [major, minor] = key::key_correlations(&chroma).map(|keys| largest(&keys));
            [
                major - minor + 2.0 * mean(&span, 6),
                major.max(minor),
                best_fit(&chroma, &[0, 2, 4, 5, 7, 9, 11]),
            ]
        },
    );
    let names = [
        "interval_1",
        "interval_2",
        "interval_3",
        "interval_4",
        "interval_5",
        "interval_6",
        "chord_mode",
        "chord_clarity",
    ];
    [
        clock.tracks(0.0, names, |span| std::array::from_fn(|i| mean(&span, i))),
        in_key,
    ]
    .concat()
}
