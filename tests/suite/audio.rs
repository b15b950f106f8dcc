//! Every format gives the same music at the same time, and damage never shifts it.

use affectid::internals::read::audio::{AudioStream, Mix};
use affectid::internals::series::stats::argmax;

use crate::support::sandbox::{fixture, sine};
use crate::support::{Sandbox, assert_contains, assert_near, column};

struct Decoded {
    samples: Vec<f32>,
    warnings: String,
}

fn decode(bytes: &[u8]) -> Result<Decoded, String> {
    let sandbox = Sandbox::new();
    let mut stream = AudioStream::open(&sandbox.write("song", bytes), Mix::Mono)
        .map_err(|error| error.to_string())?;
    let mut samples = Vec::new();
    while let Some(block) = stream.next_block().map_err(|error| error.to_string())? {
        samples.extend_from_slice(block);
    }
    Ok(Decoded {
        samples,
        warnings: stream.decoder.warnings().join("\n"),
    })
}

impl Decoded {
    fn seconds(&self) -> f64 {
        self.samples.len() as f64 / 44_100.0
    }

    fn click(&self) -> f64 {
        self.samples
            .iter()
            .position(|sample| sample.abs() > 0.45)
            .unwrap() as f64
            / 44_100.0
    }

    fn rms(&self, from: usize, to: usize) -> f64 {
        (self.samples[from..to]
            .iter()
            .map(|&sample| f64::from(sample).powi(2))
            .sum::<f64>()
            / (to - from) as f64)
            .sqrt()
    }
}

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

#[test]
fn a_click_falls_at_its_true_time_in_every_format() {
    let plain = [
        "click.flac",
        "click.mp3",
        "click.ogg",
        "click.aiff",
        "click-alac.m4a",
        "click-aac.m4a",
        "click.opus",
    ];
    let edited = [
        ("click-cut.m4a", -1.0),
        ("click-late.m4a", 1.0),
        ("click-second-track.m4a", 0.0),
    ];
    for (name, shift) in plain.map(|name| (name, 0.0)).into_iter().chain(edited) {
        let decoded = decode(&bytes_of(name)).unwrap();
        assert_near(decoded.click(), 2.0 + shift, 0.001);
        assert_near(decoded.seconds(), 3.0 + shift, 0.001);
        let tone = ((2.2 + shift) * 44_100.0) as usize;
        assert_near(decoded.rms(tone, tone + 22_050), 0.05 / 2f64.sqrt(), 0.002);
        assert_eq!(decoded.warnings, "", "{name}");
    }
    // Matroska's stamps are in whole milliseconds, and Vorbis starts within one block.
    // The second does not state its MP3 encoder's delay of 1,105 samples, so ffmpeg keeps that too.
    for (name, click) in [("click.mkv", 2.0), ("click-gap.mkv", 3.025)] {
        assert_near(decode(&bytes_of(name)).unwrap().click(), click, 0.005);
    }
}

#[test]
fn untagged_and_joined_mp3s_are_read_to_their_end() {
    // Without a tag nothing says how long the encoder's delay and padding are.
    assert_near(
        decode(&bytes_of("click-untagged.mp3")).unwrap().seconds(),
        3.0,
        0.06,
    );
    assert_near(
        decode(&bytes_of("click.mp3").repeat(3)).unwrap().seconds(),
        9.0,
        0.12,
    );
}

#[test]
fn opposed_channels_do_not_cancel_and_loudness_sums_the_channels() {
    let stereo = |sign: f32| {
        let mut bytes = wav(44_100, 2, 32, true, sine(997.0, 0.1, 44_100, 3.0));
        let start = bytes.len() - 3 * 44_100 * 8;
        for frame in bytes[start..].chunks_mut(8) {
            let right = sign * f32::from_le_bytes(frame[4..].try_into().unwrap());
            frame[4..].copy_from_slice(&right.to_le_bytes());
        }
        bytes
    };
    assert_near(
        decode(&stereo(-1.0)).unwrap().rms(4410, 88_200),
        0.1 / 2f64.sqrt(),
        0.001,
    );
    let sandbox = Sandbox::new();
    sandbox.write("a.wav", stereo(1.0));
    // In two channels a full-scale sine is 0 LUFS.
    assert_near(
        column(
            &sandbox.run("features a.wav --set dynamics --normalise -10"),
            "dynamics",
        )[1],
        84.0,
        0.05,
    );
}

#[test]
fn damage_becomes_silence_of_the_same_length_and_is_reported() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (name, length, places) in [
        ("click.mp3", 700, 10..55),
        ("click.flac", 700, 10..55),
        ("click.ogg", 20, 60..71),
    ] {
        for place in places {
            let mut bytes = bytes_of(name);
            let start = bytes.len() * place / 100;
            bytes[start..start + length].fill_with(|| if place % 2 == 0 { 0 } else { rng.u8(..) });
            let decoded = decode(&bytes).unwrap();
            assert_contains(&decoded.warnings, &["damaged audio became silence"]);
            // Damage may itself be loud, so the click is looked for after it.
            let click = decoded.samples[80_000..]
                .iter()
                .position(|sample| sample.abs() > 0.45)
                .unwrap()
                + 80_000;
            assert!(
                click.abs_diff(88_200) < 45,
                "{name} damaged at {place}% has its click at {click}"
            );
        }
    }
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    let cut = |name: &str| decode(&bytes_of(name)[..bytes_of(name).len() * 2 / 3]);
    ["click.mp3", "click.flac"]
        .into_iter()
        .for_each(|name| assert_contains(&cut(name).unwrap().warnings, &["header states 3.00 s"]));
    assert_contains(
        &cut("click.aiff").err().unwrap(),
        &["unexpected end of file"],
    );
}

#[test]
fn large_cover_art_and_chained_streams_are_read_through() {
    let mut rng = fastrand::Rng::with_seed(1);
    let picture: Vec<u8> = b"\0image/jpeg\0\x03\0"
        .iter()
        .copied()
        .chain(std::iter::repeat_with(|| rng.u8(..)).take(300_000))
        .collect();
    let frame = [
        b"APIC",
        &(picture.len() as u32).to_be_bytes()[..],
        &[0, 0],
        &picture,
    ]
    .concat();
    let size = [21, 14, 7, 0].map(|shift| (frame.len() >> shift & 0x7f) as u8);
    assert_near(
        decode(&[b"ID3\x03\0\0", &size[..], &frame, &bytes_of("click.mp3")].concat())
            .unwrap()
            .click(),
        2.0,
        0.001,
    );
    assert_near(
        decode(&bytes_of("click.ogg").repeat(2)).unwrap().seconds(),
        6.0,
        0.03,
    );
}

fn wav(
    rate: u32,
    channels: u16,
    bits: u16,
    is_float: bool,
    samples: impl Iterator<Item = f32>,
) -> Vec<u8> {
    let sample_format = if is_float {
        hound::SampleFormat::Float
    } else {
        hound::SampleFormat::Int
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(
        &mut file,
        hound::WavSpec {
            channels,
            sample_rate: rate,
            bits_per_sample: bits,
            sample_format,
        },
    )
    .unwrap();
    for sample in samples.flat_map(|sample| std::iter::repeat_n(sample, channels.into())) {
        if is_float {
            writer.write_sample(sample)
        } else {
            writer.write_sample((f64::from(sample) * 2f64.powi(i32::from(bits) - 1)).round() as i32)
        }
        .unwrap();
    }
    writer.finalize().unwrap();
    file.into_inner()
}

#[test]
fn depth_channels_and_rate_do_not_change_the_level_or_the_time() {
    for (rate, channels, bits, is_float) in [
        (44_100, 1, 8, false),
        (48_000, 2, 16, false),
        (96_000, 2, 24, false),
        (11_025, 1, 32, false),
        (22_051, 2, 32, true),
    ] {
        let samples = sine(440.0, 0.2, rate, 1.0)
            .enumerate()
            .map(|(n, sample)| if n == rate as usize / 2 { 0.99 } else { sample });
        let decoded = decode(&wav(rate, channels, bits, is_float, samples)).unwrap();
        assert_eq!(decoded.samples.len(), 44_100);
        assert_near(decoded.rms(4410, 17_640), 0.2 / 2f64.sqrt(), 0.001);
        assert_near(
            argmax(decoded.samples.iter().map(|&sample| sample.into())).unwrap() as f64,
            22_050.0,
            2.5,
        );
    }
}

#[test]
fn surround_channels_are_mixed_by_their_layout() {
    // BS.775: each side takes its front channel, and the centre and its surround at −3 dB. The LFE is left out.
    let decoded = decode(&wav(44_100, 6, 24, false, sine(440.0, 0.2, 44_100, 1.0))).unwrap();
    assert_near(
        decoded.rms(4410, 17_640),
        (1.0 + 2f64.sqrt()) * 0.2 / 2f64.sqrt(),
        0.001,
    );
}

#[test]
fn wrong_sizes_in_a_wav_header_are_mended() {
    let good = wav(44_100, 1, 16, false, sine(440.0, 0.4, 44_100, 0.5));
    let whole = good.len() as u32 - 8;
    for (riff, data) in [
        (0, 0),
        (u32::MAX, u32::MAX),
        (whole - 8, whole - 36),
        (36, 0),
    ] {
        let mut bytes = good.clone();
        bytes[4..8].copy_from_slice(&riff.to_le_bytes());
        bytes[40..44].copy_from_slice(&data.to_le_bytes());
        assert_eq!(
            decode(&bytes).unwrap().samples,
            decode(&good).unwrap().samples
        );
    }
}

#[test]
fn what_cannot_be_read_gives_its_cause() {
    let refusal = |bytes: &[u8]| decode(bytes).err().unwrap();

    assert_contains(
        &refusal(&wav(44_100, 1, 32, true, [0.0, f32::NAN].into_iter())),
        &["not finite"],
    );
    assert_contains(
        &refusal(&wav(44_100, 1, 16, false, std::iter::empty())),
        &["no audio"],
    );
    assert_contains(
        &refusal(&wav(7, 1, 16, false, [0.0].into_iter())),
        &["7 Hz"],
    );
    assert_contains(
        &refusal(b"ID3\x04\0\xff\x7f\x7f\x7f\x7f 23 bytes of no sound"),
        &["not a readable"],
    );
}

#[test]
fn calibration_and_normalisation_set_the_level() {
    let sandbox = Sandbox::new();
    sandbox.write_wav("a.wav", 48_000, sine(997.0, 0.1, 48_000, 3.0));
    let level = |options: &str| {
        column(
            &sandbox.run(&format!("features a.wav --set dynamics {options}")),
            "dynamics",
        )[1]
    };
    assert_near(level(""), 74.0, 0.01);
    assert_near(level("--full-scale-db 100"), 80.0, 0.01);
    // BS.1770 defines a full-scale sine at 997 Hz in one channel as −3.01 LUFS.
    assert_near(level("--normalise -13.01"), 84.0, 0.05);
}
