//! Renders notes as a WAV file, with a plucked tone of six partials, and as a MIDI file.

use std::f32::consts::TAU;
use std::io::Cursor;

use midly::{Format, Header, MetaMessage, MidiMessage, Smf, Timing, TrackEvent, TrackEventKind};
use rustfft::num_complex::Complex32;

use super::composer::{Note, Piece, SECONDS};

const SAMPLE_RATE: f32 = 22_050.0;
const RELEASE_SECONDS: f32 = 0.03;
/// At MIDI's default tempo of two beats a second, a tick is a millisecond.
const TICKS_PER_BEAT: u16 = 500;

pub fn wav(notes: &[Note], piece: &Piece) -> hound::Result<Vec<u8>> {
    let mut samples = vec![0.0_f32; (SECONDS as f32 * SAMPLE_RATE) as usize];
    for note in notes {
        let frequency = 440.0 * ((f32::from(note.pitch) - 69.0) / 12.0).exp2();
        let strength = f32::from(note.velocity) / 127.0;
        let overtone_share = piece.brightness as f32 * (0.6 + 0.5 * strength);
        let mut partials: [Complex32; 6] = std::array::from_fn(|k| {
            (0.07 * strength * strength * overtone_share.powi(k as i32)).into()
        });
        let turns: [Complex32; 6] = std::array::from_fn(|k| {
            let hertz = (k + 1) as f32 * frequency;
            let decay = if 2.0 * hertz < SAMPLE_RATE {
                (-(1.0 + 0.7 * k as f32) / SAMPLE_RATE).exp()
            } else {
                0.0
            };
            Complex32::from_polar(decay, TAU * hertz / SAMPLE_RATE)
        });
        let length = note.length as f32 + RELEASE_SECONDS;
        let sounding = samples[(note.start as f32 * SAMPLE_RATE) as usize..]
            .iter_mut()
            .take((length * SAMPLE_RATE) as usize);
        for (index, sample) in sounding.enumerate() {
            let time = index as f32 / SAMPLE_RATE;
            partials = std::array::from_fn(|k| partials[k] * turns[k]);
            *sample += (time / 0.004)
                .min((length - time) / RELEASE_SECONDS)
                .min(1.0)
                * partials.iter().map(|partial| partial.im).sum::<f32>();
        }
    }
    let mut file = Cursor::new(Vec::new());
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: SAMPLE_RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::new(&mut file, format)?;
    samples
        .iter()
        .try_for_each(|sample| writer.write_sample((sample * 32_767.0) as i16))?;
    writer.finalize()?;
    Ok(file.into_inner())
}

pub fn midi(notes: &[Note]) -> std::io::Result<Vec<u8>> {
    let tick = |seconds: f64| (seconds * 1000.0).round() as u32;
    let event = |note: &Note, velocity: u8| TrackEventKind::Midi {
        channel: note.voice.into(),
        message: MidiMessage::NoteOn {
            key: note.pitch.into(),
            vel: velocity.into(),
        },
    };
    let releases = notes
        .iter()
        .map(|note| (tick(note.start + note.length), event(note, 0)));
    let mut timed: Vec<_> = releases
        .chain(
            notes
                .iter()
                .map(|note| (tick(note.start), event(note, note.velocity))),
        )
        .collect();
    timed.push((tick(SECONDS), TrackEventKind::Meta(MetaMessage::EndOfTrack)));
    timed.sort_by_key(|(tick, _)| *tick);
    let mut now = 0;
    let track = timed
        .into_iter()
        .map(|(tick, kind)| TrackEvent {
            delta: (tick - std::mem::replace(&mut now, tick)).into(),
            kind,
        })
        .collect();
    let mut bytes = Vec::new();
    Smf {
        header: Header::new(Format::SingleTrack, Timing::Metrical(TICKS_PER_BEAT.into())),
        tracks: vec![track],
    }
    .write_std(&mut bytes)?;
    Ok(bytes)
}
