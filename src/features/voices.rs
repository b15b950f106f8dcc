//! Friberg et al.'s MIDI features: note density, sound level, pitch and articulation, by voice.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Clock;
use super::declared::{Declared, declare};
use super::rows::{Named, Span, within};
use crate::read::midi::{Part, Score};
use crate::series::Name;
use crate::series::stats::mean_of_known;

/// Onsets this close to the first of a cluster count as one.
const CLUSTER_SECONDS: f64 = 0.05;
/// A longer interval to the next onset is a rest, not articulation.
const MAX_INTERVAL: f64 = 0.8;
/// Notes this many dB under the loudest are left out, such as key switches at velocity 1. The paper's 20 dB suited
/// short ringtones, and would silence every pianissimo.
const INAUDIBLE_DB: f64 = 60.0;
/// General MIDI keys of the bass drums, snares and toms.
const TOMS: [u8; 11] = [35, 36, 37, 38, 40, 41, 43, 45, 47, 48, 50];

/// A track by its number from 1, or by its name; `"channel 10"` names a channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PartLabel {
    Track(usize),
    Name(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VoiceLabels {
    pub melody: Vec<PartLabel>,
    pub accompaniment: Vec<PartLabel>,
    pub bass: Vec<PartLabel>,
    pub drums: Vec<PartLabel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Voice {
    Melody,
    Accompaniment,
    Bass,
    Drums,
}

impl PartLabel {
    pub fn names(&self, part: &Part) -> bool {
        match self {
            Self::Track(track) => *track == part.track,
            Self::Name(name) => [
                Name::letters(&part.name),
                format!("channel{}", part.channel),
            ]
            .contains(&Name::letters(name)),
        }
    }
}

impl std::fmt::Display for PartLabel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Track(track) => track.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

impl VoiceLabels {
    /// By their keys.
    pub fn lists(&self) -> [(&'static str, &[PartLabel]); 4] {
        [
            ("melody", &self.melody),
            ("accompaniment", &self.accompaniment),
            ("bass", &self.bass),
            ("drums", &self.drums),
        ]
    }

    fn voice_of(&self, part: &Part) -> Option<Voice> {
        let mut voices = self.lists().into_iter().zip([
            Voice::Melody,
            Voice::Accompaniment,
            Voice::Bass,
            Voice::Drums,
        ]);
        voices
            .find(|((_, labels), _)| labels.iter().any(|label| label.names(part)))
            .map(|(_, voice)| voice)
    }
}

/// An audible note with its place in the music.
#[derive(Debug, Clone, Copy)]
pub(super) struct Played {
    pub voice: Voice,
    pub pitch: u8,
    pub level: f64,
    pub start: f64,
    pub end: f64,
    /// Duration over the interval to the part's next onset; NaN before a rest.
    pub articulation: f64,
}

impl Played {
    pub fn is_pitched(&self) -> bool {
        self.voice != Voice::Drums
    }
}

/// Where they have no labels, the highest part is the melody and the lowest the bass.
fn assign_voices(score: &Score, labels: &VoiceLabels) -> Vec<Voice> {
    let mut pitches = vec![(0.0, 0.0); score.parts.len()];
    for note in &score.notes {
        pitches[note.part] = (
            pitches[note.part].0 + f64::from(note.pitch),
            pitches[note.part].1 + 1.0,
        )
    }
    let known = |part: &Part| {
        labels
            .voice_of(part)
            .or(part.is_drums.then_some(Voice::Drums))
    };
    let mut voices: Vec<Option<Voice>> = score.parts.iter().map(known).collect();
    let mut open: Vec<usize> = (0..voices.len())
        .filter(|&part| voices[part].is_none() && pitches[part].1 > 0.0)
        .collect();
    open.sort_by(|&a, &b| (pitches[a].0 / pitches[a].1).total_cmp(&(pitches[b].0 / pitches[b].1)));
    if labels.melody.is_empty()
        && let Some(highest) = open.pop()
    {
        voices[highest] = Some(Voice::Melody);
    }
    if labels.bass.is_empty()
        && let Some(&lowest) = open.first()
    {
        voices[lowest] = Some(Voice::Bass);
    }
    voices
        .into_iter()
        .map(|voice| voice.unwrap_or(Voice::Accompaniment))
        .collect()
}

/// The first start of each cluster among `starts`, which are in order.
pub(super) fn onsets(starts: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut onsets: Vec<f64> = starts.collect();
    onsets.dedup_by(|later, first| *later - *first <= CLUSTER_SECONDS + 1e-9);
    onsets
}

pub(super) fn played(score: &Score, labels: &VoiceLabels) -> Vec<Played> {
    let loudest = score
        .notes
        .iter()
        .map(|note| note.level)
        .fold(f64::NEG_INFINITY, f64::max);
    let audible = || {
        score
            .notes
            .iter()
            .filter(|note| note.level > loudest - INAUDIBLE_DB)
    };
    let mut starts: HashMap<usize, Vec<f64>> = HashMap::new();
    for note in audible() {
        starts.entry(note.part).or_default().push(note.start);
    }
    for starts in starts.values_mut() {
        *starts = onsets(starts.iter().copied());
    }
    let voices = assign_voices(score, labels);
    let play = |note: &crate::read::midi::Note| {
        let onsets = &starts[&note.part];
        let next = onsets.partition_point(|&onset| onset <= note.start);
        let interval = onsets
            .get(next)
            .map(|onset| onset - onsets[next - 1])
            .filter(|&gap| gap <= MAX_INTERVAL + 1e-9);
        let articulation = interval.map_or(f64::NAN, |interval| (note.end - note.start) / interval);
        Played {
            voice: voices[note.part],
            pitch: note.pitch,
            level: note.level,
            start: note.start,
            end: note.end,
            articulation,
        }
    };
    audible().map(play).collect()
}

/// The suffix, the description, the members, and how many of density, level, pitch and articulation it has.
type Group = (&'static str, &'static str, fn(&Played) -> bool, usize);

const GROUPS: [Group; 7] = [
    ("all", "all voices", |_| true, 4),
    ("mel", "the melody", |note| note.voice == Voice::Melody, 4),
    (
        "acc",
        "the accompaniment",
        |note| note.voice == Voice::Accompaniment,
        4,
    ),
    ("bas", "the bass", |note| note.voice == Voice::Bass, 4),
    ("dru", "the drums", |note| !note.is_pitched(), 2),
    (
        "dru_tom",
        "bass drum, snare and toms",
        |note| !note.is_pitched() && TOMS.contains(&note.pitch),
        1,
    ),
    (
        "dru_rest",
        "the other percussion",
        |note| !note.is_pitched() && !TOMS.contains(&note.pitch),
        1,
    ),
];

pub(super) fn declared() -> Vec<Declared> {
    let measures = [
        ("nps", "1/s", "onsets per second in"),
        ("sl", "dB", "the mean level of the notes in"),
        ("f0", "MIDI pitch", "the mean pitch of"),
        (
            "art",
            "",
            "duration over the interval to the next onset, in",
        ),
    ];
    let of_group = |(suffix, voice, _, count): Group| {
        measures
            .into_iter()
            .take(count)
            .map(move |(name, unit, meaning)| {
                declare(
                    format!("{name}_{suffix}"),
                    unit,
                    format!("{meaning} {voice}"),
                )
            })
    };
    let tempo = declare(
        "ann_tempo",
        "1/s",
        "beats per second, from the tempo map or a beat file",
    );
    GROUPS
        .into_iter()
        .flat_map(of_group)
        .chain([tempo])
        .collect()
}

/// The mean of `value` over the notes that start in `span`; NaN if it has none.
pub(super) fn mean_in(notes: &[Played], span: &Span, value: impl Fn(&Played) -> f64) -> f64 {
    mean_of_known(within(notes, span, |note| note.start).iter().map(value)).unwrap_or(f64::NAN)
}

pub(super) fn tracks(score: &Score, notes: &[Played], clock: Clock) -> Named {
    let of_group = |(suffix, _, is_member, count): Group| {
        let members: Vec<Played> = notes.iter().copied().filter(is_member).collect();
        let onsets = onsets(members.iter().map(|note| note.start));
        let names = ["nps", "sl", "f0", "art"].map(|measure| format!("{measure}_{suffix}"));
        let mut tracks = clock.tracks(0.0, names, |span| {
            let pitched = |value: fn(&Played) -> f64| {
                mean_in(&members, &span, |note| {
                    if note.is_pitched() {
                        value(note)
                    } else {
                        f64::NAN
                    }
                })
            };
            [
                within(&onsets, &span, |&time| time).len() as f64 / clock.length(&span),
                mean_in(&members, &span, |note| note.level),
                pitched(|note| note.pitch.into()),
                pitched(|note| note.articulation),
            ]
        });
        tracks.truncate(count);
        tracks
    };
    let tempo = clock.tracks(0.0, ["ann_tempo"], |span| {
        let first = score.tempi.partition_point(|(time, _)| *time <= span.start) - 1;
        let until = |change: usize| {
            score
                .tempi
                .get(change + 1)
                .map_or(span.end, |next| next.0.min(span.end))
        };
        let changes =
            (first..score.tempi.len()).take_while(|&change| score.tempi[change].0 < span.end);
        let beats: f64 = changes
            .map(|change| {
                score.tempi[change].1 * (until(change) - score.tempi[change].0.max(span.start))
            })
            .sum();
        [beats / (span.end - span.start)]
    });
    GROUPS.into_iter().flat_map(of_group).chain(tempo).collect()
}
