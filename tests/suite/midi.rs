//! MIDI features on files whose answers follow by hand.

use affectid::internals::features::{self, Clock, Family, Measured, PartLabel, Settings};
use affectid::internals::read::midi;

use crate::support::{Sandbox, assert_contains, assert_near};

/// Ticks from the start, at 100 to a beat, and the event's bytes.
type Event = (u32, Vec<u8>);

fn note(channel: u8, pitch: u8, velocity: u8, start: u32, length: u32) -> [Event; 2] {
    [
        (start, vec![0x90 | channel, pitch, velocity]),
        (start + length, vec![0x90 | channel, pitch, 0]),
    ]
}

fn tempo(tick: u32, microseconds: u32) -> Event {
    (
        tick,
        [&[0xff, 0x51, 3], &microseconds.to_be_bytes()[1..]].concat(),
    )
}

/// Every track ends at tick 800, which is 4 s at the default tempo.
fn file(tracks: &[Vec<Event>]) -> Vec<u8> {
    let mut bytes = [
        b"MThd",
        &[
            0,
            0,
            0,
            6,
            0,
            u8::from(tracks.len() > 1),
            0,
            tracks.len() as u8,
            0,
            100,
        ][..],
    ]
    .concat();
    for track in tracks {
        let mut events = [track.clone(), vec![(800, vec![0xff, 0x2f, 0])]].concat();
        events.sort_by_key(|event| event.0);
        let (mut body, mut now) = (Vec::new(), 0);
        for (tick, event) in events {
            let delta = tick - std::mem::replace(&mut now, tick);
            body.extend(
                [0x80 | (delta >> 7) as u8, (delta & 0x7f) as u8]
                    .into_iter()
                    .chain(event),
            );
        }
        bytes.extend([b"MTrk", &(body.len() as u32).to_be_bytes()[..], &body].concat());
    }
    bytes
}

fn measure(tracks: &[Vec<Event>], settings: &Settings) -> Measured {
    let score = midi::parse(&file(tracks)).unwrap();
    features::measure_score(
        &score,
        &[Family::Voices, Family::Score].into(),
        Clock {
            rate: 1.0,
            seconds: score.seconds,
        },
        settings,
    )
}

/// Eight staccato melody notes, four legato chords, two long bass notes, and a snare and a hi-hat.
fn band() -> Vec<Vec<Event>> {
    vec![
        (0..8)
            .flat_map(|i| note(0, 72 + 2 * (i % 2) as u8, 127, 100 * i, 25))
            .collect(),
        (0..4)
            .flat_map(|i| {
                [60, 64, 67].map(|pitch| note(1, pitch, 100, 100 * i + u32::from(pitch - 60), 100))
            })
            .flatten()
            .collect(),
        (0..2).flat_map(|i| note(2, 36, 64, 400 * i, 400)).collect(),
        [
            note(9, 38, 127, 50, 10),
            note(9, 42, 127, 50, 10),
            note(9, 42, 127, 250, 10),
            note(9, 42, 1, 350, 10),
        ]
        .concat(),
    ]
}

#[test]
fn the_paper_s_features_by_voice() {
    let measured = measure(&band(), &Settings::default());
    let level = |velocity: f64| 40.0 * (velocity / 127.0 * 100.0 / 127.0).log10();
    let expected = [
        ("nps_mel", 2.0),
        ("nps_acc", 1.0),
        ("nps_bas", 0.5),
        ("nps_dru", 0.5),
        ("nps_dru_tom", 0.25),
        ("nps_dru_rest", 0.5),
        ("nps_all", 2.5),
        ("sl_mel", level(127.0)),
        ("sl_bas", level(64.0)),
        ("f0_mel", 73.0),
        ("f0_bas", 36.0),
        ("f0_all", (8.0 * 73.0 + 4.0 * 191.0 + 2.0 * 36.0) / 22.0),
        ("art_mel", 0.25),
        ("art_acc", 1.0),
        ("art_all", (7.0 * 0.25 + 9.0) / 16.0),
        ("ann_tempo", 2.0),
    ];
    expected
        .into_iter()
        .for_each(|(name, value)| assert_near(measured.tracks[name].whole, value, 1e-9));
    // The bass's notes are 2 s apart, which is a rest and not articulation.
    assert_eq!(
        (
            measured.tracks["art_bas"].whole,
            measured.tracks["art_bas"].rows.len()
        ),
        (None, 0)
    );
    assert_eq!(measured.tracks["nps_acc"].rows, [2.0, 2.0, 0.0, 0.0]);
    assert_eq!(measured.tracks["f0_acc"].rows, [191.0 / 3.0; 4]);
}

#[test]
fn one_track_of_channels_equals_a_track_for_each() {
    assert_eq!(
        measure(&[band().concat()], &Settings::default()),
        measure(&band(), &Settings::default())
    );
}

#[test]
fn labels_come_before_guesses() {
    let mut settings = Settings::default();
    (settings.voices.melody, settings.voices.bass) = (
        vec![PartLabel::Track(3)],
        vec![PartLabel::Name("channel 1".to_owned())],
    );
    let measured = measure(&band(), &settings);
    assert_eq!(
        [
            measured.tracks["f0_mel"].whole,
            measured.tracks["f0_bas"].whole
        ],
        [Some(36.0), Some(73.0)]
    );
}

#[test]
fn tempo_changes_count_on_any_track() {
    let tracks = [
        (0..8).flat_map(|i| note(0, 60, 100, 100 * i, 50)).collect(),
        vec![tempo(400, 1_000_000)],
    ];
    let measured = measure(&tracks, &Settings::default());
    assert_eq!(
        measured.tracks["nps_all"].rows,
        [2.0, 2.0, 1.0, 1.0, 1.0, 1.0]
    );
    assert_eq!(
        measured.tracks["ann_tempo"].rows,
        [2.0, 2.0, 1.0, 1.0, 1.0, 1.0]
    );
    assert_near(measured.tracks["ann_tempo"].whole, 7.5 / 5.5, 1e-9);
}

#[test]
fn the_pedal_holds_notes_until_it_is_lifted_or_they_are_struck_again() {
    let pedal = vec![(0, vec![0xb0, 64, 127]), (300, vec![0xb0, 64, 0])];
    let notes = [
        note(0, 60, 100, 0, 10),
        note(0, 64, 100, 100, 10),
        note(0, 60, 100, 200, 10),
        note(0, 67, 100, 400, 10),
    ];
    let score = midi::parse(&file(&[[pedal, notes.concat()].concat()])).unwrap();
    score
        .notes
        .iter()
        .zip([1.0, 1.5, 1.5, 2.05])
        .for_each(|(note, end)| assert_near(note.end, end, 1e-9));
}

#[test]
fn triads_give_mode_intervals_and_harmonic_change() {
    let chord = |pitches: [u8; 3], start| {
        pitches
            .map(|pitch| note(0, pitch, 100, start, 400))
            .concat()
    };
    let measured = measure(
        &[[chord([60, 64, 67], 0), chord([57, 60, 64], 400)].concat()],
        &Settings::default(),
    );
    let rows = |name: &str| &measured.tracks[name].rows;
    assert_eq!(rows("midi_key"), &[0.0, 0.0, 21.0, 21.0]);
    assert_near(rows("midi_key_clarity")[0], 0.83, 0.01);
    assert!(rows("midi_mode")[0] > 0.0 && rows("midi_mode")[3] < 0.0);
    [0.0, 0.0, 2.0 / 9.0, 2.0 / 9.0, 2.0 / 9.0, 0.0]
        .into_iter()
        .zip(1..)
        .for_each(|(share, class)| {
            assert_near(rows(&format!("midi_interval_{class}"))[0], share, 1e-9)
        });
    // G becomes A, a third of the weight: by two fifths, by half a turn of minor thirds, and by a third of a turn at radius ½.
    let distance = (1.0_f64 + 4.0 + 0.75).sqrt() / 3.0;
    [0.0, 0.0, distance / 4.0, 0.0]
        .into_iter()
        .zip(rows("midi_harmonic_change"))
        .for_each(|(expected, &change)| assert_near(change, expected, 1e-9));
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    let whole = file(&band());
    for length in 14..whole.len() {
        assert_contains(
            &midi::parse(&whole[..length]).unwrap_err().to_string(),
            &["track"],
        );
    }
}

fn notes_of(tracks: &[Vec<Event>]) -> Vec<midi::Note> {
    midi::parse(&file(tracks)).unwrap().notes
}

fn control(tick: u32, controller: u8, value: u8) -> Event {
    (tick, vec![0xb0, controller, value])
}

#[test]
fn a_note_s_level_follows_expression_and_a_fade_in() {
    let level =
        |controls: &[Event]| notes_of(&[[controls, &note(0, 60, 127, 100, 100)].concat()])[0].level;
    assert_near(
        level(&[control(0, 11, 32)]) - level(&[]),
        40.0 * (32.0_f64 / 127.0).log10(),
        1e-9,
    );
    assert_near(level(&[control(0, 7, 0), control(150, 7, 127)]), 0.0, 1e-9);
    assert_near(
        level(&[control(0, 11, 32), control(50, 121, 0)]),
        level(&[]),
        1e-9,
    );
    let system_on = (50, vec![0xf0, 5, 0x7e, 0x7f, 0x09, 0x01, 0xf7]);
    assert_near(level(&[control(0, 7, 30), system_on]), level(&[]), 1e-9);
}

#[test]
fn a_reset_lifts_the_pedal_and_ports_have_their_own_channels() {
    let held = [
        &[control(0, 64, 127), control(200, 121, 0)][..],
        &note(0, 60, 100, 0, 10),
    ]
    .concat();
    assert_near(notes_of(&[held])[0].end, 1.0, 1e-9);
    let on_device =
        |name: u8, events: &[Event]| [&[(0, vec![0xff, 0x09, 1, name])], events].concat();
    let muted_elsewhere = [
        on_device(b'a', &note(0, 60, 100, 10, 90)),
        on_device(b'b', &[control(0, 7, 0)]),
    ];
    assert_eq!(notes_of(&muted_elsewhere).len(), 1);
    let pedal_elsewhere = vec![(0, vec![0xff, 0x21, 1, 1]), control(0, 64, 127)];
    assert_near(
        notes_of(&[pedal_elsewhere, note(0, 60, 100, 10, 90).to_vec()])[0].end,
        0.5,
        1e-9,
    );
}

#[test]
fn drums_may_be_on_any_channel() {
    let xg_on = (0, vec![0xf0, 8, 0x43, 0x10, 0x4c, 0, 0, 0x7e, 0, 0xf7]);
    let gs_part = (
        0,
        vec![
            0xf0, 10, 0x41, 0x10, 0x42, 0x12, 0x40, 0x11, 0x15, 2, 0x18, 0xf7,
        ],
    );
    let gm2_on = (0, vec![0xf0, 5, 0x7e, 0x7f, 9, 3, 0xf7]);
    let kit = |on: Event, bank| vec![on, control(1, 0, bank), (2, vec![0xc0, 0])];
    for (setup, is_drums) in [
        (kit(xg_on, 127), true),
        (vec![gs_part], true),
        (kit(gm2_on, 120), true),
        (vec![], false),
    ] {
        let score = midi::parse(&file(
            &[[setup, note(0, 38, 100, 10, 10).to_vec()].concat()],
        ))
        .unwrap();
        assert_eq!(score.parts[0].is_drums, is_drums);
    }
}

#[test]
fn the_small_faults_that_players_accept_are_read() {
    let on = (0, vec![0x90, 60, 100]);
    let running_status = vec![on.clone(), (10, vec![0xff, 1, 1, b'x']), (100, vec![60, 0])];
    let pan_above_127 = vec![on.clone(), control(10, 10, 128), (100, vec![0x80, 60, 0])];
    for tracks in [
        vec![running_status],
        vec![pan_above_127],
        vec![vec![on], vec![(100, vec![0x80, 60, 0])]],
    ] {
        let score = midi::parse(&file(&tracks)).unwrap();
        // The silence up to the tracks' ends is not music.
        assert_eq!(
            (score.notes.len(), score.notes[0].end, score.seconds),
            (1, 0.5, 0.5)
        );
    }
}

#[test]
fn soft_notes_count_beside_loud_ones() {
    let notes = [note(0, 60, 20, 0, 100), note(0, 60, 127, 200, 200)].concat();
    assert_eq!(
        measure(&[notes], &Settings::default()).tracks["nps_all"].rows,
        [1.0, 1.0]
    );
}

#[test]
fn a_voice_that_names_no_track_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mid", file(&band()));
    sandbox.write(
        "workspace.toml",
        "[songs]\nmidi = '{song}.mid'\n[features.voices]\nmelody = ['flute']\nbass = [3]",
    );
    assert_contains(&sandbox.error("features ."), &["line 4", "`flute`"]);
}
