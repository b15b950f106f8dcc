//! Measures a score for the same harmony and rhythm features as audio has.

use super::declared::{Declared, declare};
use super::key::{BLOCKS_PER_SECOND, Chroma};
use super::onsets::EVENT_CONTEXT;
use super::pulse::{self, FRAMES_PER_SECOND};
use super::rows::{Named, deviation, sampled, transpose, within};
use super::voices::{self, Played, mean_in};
use super::{Clock, chords, key};

pub(super) fn declared() -> Vec<Declared> {
    let own = vec![
        declare("speed", "octaves", "log₂(1 + onsets per second)").proxy(),
        declare(
            "articulation",
            "",
            "duration over the interval to the next onset, at most 1 for each note",
        )
        .proxy(),
        declare("dynamics", "dB", "the mean level of the notes").proxy(),
        declare("pitch", "MIDI pitch", "the mean pitch of the notes").proxy(),
        declare(
            "brightness",
            "MIDI pitch",
            "the pitch of the notes' mean frequency, in which high notes count most",
        )
        .proxy(),
        declare(
            "pitch_spread",
            "semitones",
            "the standard deviation of the notes' pitches",
        ),
        declare("polyphony", "notes", "how many notes sound at once"),
        declare(
            "rhythmic_clarity",
            "",
            "how periodic the onsets are, 0 to 1",
        )
        .proxy(),
        declare(
            "rhythmic_complexity",
            "bits",
            "the entropy of the intervals between onsets",
        )
        .proxy(),
    ];
    [own, key::declared(), chords::declared()]
        .concat()
        .into_iter()
        .map(Declared::for_midi)
        .collect()
}

/// Seconds for which each pitch class sounds, by block.
fn chroma_blocks(pitched: &[Played], clock: Clock) -> Vec<Chroma> {
    let mut blocks = vec![
        [0.0; 12];
        Clock {
            rate: BLOCKS_PER_SECOND,
            ..clock
        }
        .rows()
    ];
    for note in pitched {
        let (from, to) = (note.start * BLOCKS_PER_SECOND, note.end * BLOCKS_PER_SECOND);
        for block in from as usize..(to.ceil() as usize).min(blocks.len()) {
            let share = to.min(block as f64 + 1.0) - from.max(block as f64);
            // Less is rounding in the tick arithmetic, which must not fill a rest.
            if share > 1e-6 {
                blocks[block][usize::from(note.pitch % 12)] += share;
            }
        }
    }
    blocks
}

fn pulse_clarity(notes: &[Played], clock: Clock) -> Named {
    let mut counts = vec![
        0.0_f32;
        Clock {
            rate: FRAMES_PER_SECOND,
            ..clock
        }
        .rows()
    ];
    for note in notes {
        if let Some(count) = counts.get_mut((note.start * FRAMES_PER_SECOND).round() as usize) {
            *count += 1.0;
        }
    }
    let emphasised = pulse::emphasise(&counts.into_iter().map(f32::sqrt).collect::<Vec<_>>());
    let clarity = |signal: &[f32]| [pulse::clarity(&pulse::autocorrelation(signal))];
    let local = pulse::per_second(&emphasised, clarity);
    transpose(
        ["rhythmic_clarity"],
        &(0..clock.rows())
            .map(|row| pulse::mean_over(&local, &clock.span(row, 0.0)))
            .collect::<Vec<_>>(),
        clarity(&emphasised),
    )
}

pub(super) fn tracks(notes: &[Played], clock: Clock) -> Named {
    let pitched: Vec<Played> = notes.iter().copied().filter(Played::is_pitched).collect();
    let onsets = voices::onsets(notes.iter().map(|note| note.start));
    let blocks = chroma_blocks(&pitched, clock);
    let feel = clock.tracks(EVENT_CONTEXT, ["speed", "articulation"], |span| {
        let speed = pulse::speed(within(&onsets, &span, |&time| time).len(), &span);
        [
            speed,
            mean_in(&pitched, &span, |note| note.articulation.clamp(0.0, 1.0)),
        ]
    });
    let sound = clock.tracks(
        0.0,
        [
            "dynamics",
            "pitch",
            "brightness",
            "pitch_spread",
            "polyphony",
        ],
        |span| {
            let level = mean_in(notes, &span, |note| note.level);
            let [pitch, square] = [1, 2]
                .map(|power| mean_in(&pitched, &span, |note| f64::from(note.pitch).powi(power)));
            let centroid = 12.0
                * mean_in(&pitched, &span, |note| {
                    (f64::from(note.pitch) / 12.0).exp2()
                })
                .log2();
            let sounding = sampled(&blocks, BLOCKS_PER_SECOND, &span);
            let spread = if pitch.is_nan() {
                f64::NAN
            } else {
                deviation(pitch, square)
            };
            [
                level,
                pitch,
                centroid,
                spread,
                sounding.as_flattened().iter().sum::<f64>() / sounding.len() as f64,
            ]
        },
    );
    let complexity = clock.tracks(pulse::CONTEXT, ["rhythmic_complexity"], |span| {
        [pulse::interval_entropy(within(&onsets, &span, |&time| {
            time
        }))]
    });
    [
        feel,
        sound,
        pulse_clarity(notes, clock),
        complexity,
        key::tracks(&blocks, clock, f64::NAN),
        chords::tracks(&blocks, clock),
    ]
    .into_iter()
    .flatten()
    .map(|(name, track)| (format!("midi_{name}"), track))
    .collect()
}
