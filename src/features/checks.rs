//! The features against published values and signals with known answers.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use realfft::RealFftPlanner;
use rustfft::num_complex::Complex;

use super::loudness::{Cochlea, ear_gain};
use super::stft::{LONG, Stft};
use super::{
    Analyser, Clock, Family, Field, Measured, Settings, catalogue, dissonance, peaks, tempo,
    tonalness,
};

const RATE: usize = 44_100;

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not {expected} ± {tolerance}"
    );
}

fn amplitude(level: f64) -> f64 {
    10f64.powf((level - 94.0) / 20.0)
}

fn hertz(pitch: f64) -> f64 {
    440.0 * ((pitch - 69.0) / 12.0).exp2()
}

/// Three seconds of `(Hz, dB SPL)` sines.
fn sines(tones: &[(f64, f64)]) -> Vec<f32> {
    let sample = |n: usize| {
        tones
            .iter()
            .map(|&(f, level)| amplitude(level) * (TAU * f * n as f64 / RATE as f64 + f).sin())
            .sum::<f64>()
    };
    (0..3 * RATE).map(|n| sample(n) as f32).collect()
}

/// Eight seconds of noise in a band, whose power density goes with f^`tilt`.
fn noise(low: f64, high: f64, level: f64, tilt: f64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(7);
    let fft = RealFftPlanner::<f64>::new().plan_fft_inverse(8 * RATE);
    let (mut spectrum, mut samples) = (fft.make_input_vec(), fft.make_output_vec());
    for bin in (low * 8.0) as usize..(high * 8.0) as usize {
        spectrum[bin] = Complex::from_polar((bin as f64).powf(tilt / 2.0), TAU * rng.f64());
    }
    fft.process(&mut spectrum, &mut samples).unwrap();
    let rms = (samples.iter().map(|x| x * x).sum::<f64>() / samples.len() as f64).sqrt();
    samples
        .iter()
        .map(|x| (x / rms * amplitude(level) / 2f64.sqrt()) as f32)
        .collect()
}

/// Notes with harmonics of amplitude 1/n, as `(Hz, dB SPL)`.
fn notes(pitches: &[f64], harmonics: usize, level: f64) -> Vec<(f64, f64)> {
    let partials = |&pitch: &f64| {
        (1..=harmonics).map(move |n| (n as f64 * hertz(pitch), level - 20.0 * (n as f64).log10()))
    };
    let mut tones: Vec<(f64, f64)> = pitches.iter().flat_map(partials).collect();
    tones.sort_by(|a, b| a.0.total_cmp(&b.0));
    tones
}

fn measure(samples: &[f32], families: &[Family]) -> Measured {
    let settings = Settings {
        field: Field::Free,
        ..Settings::default()
    };
    let mut analyser = Analyser::new(&families.iter().copied().collect(), 1.0, &settings, 0.0);
    for block in samples.chunks(10_000) {
        analyser.push(block);
    }
    analyser.finish()
}

/// The rows away from the file's ends.
fn inner_rows(samples: &[f32], name: &str) -> Vec<f64> {
    let rows = &measure(samples, &[catalogue::find(name).unwrap().family]).tracks[name].rows;
    rows[1..rows.len() - 1].to_vec()
}

fn feature(samples: &[f32], name: &str) -> f64 {
    crate::series::stats::mean(&inner_rows(samples, name))
}

fn clicks(seconds: f64, bpm_at: impl Fn(f64) -> f64) -> Vec<f32> {
    let mut samples = vec![0.0; (seconds * RATE as f64) as usize];
    let mut time = 0.3;
    while time < seconds - 0.1 {
        for n in 0..200 {
            samples[(time * RATE as f64) as usize + n] =
                0.5 * (-(n as f32) / 40.0).exp() * (n as f32 * 0.4).sin()
        }
        time += 60.0 / bpm_at(time);
    }
    samples
}

#[test]
fn loudness_of_tones_matches_the_standard() {
    let mut cases = vec![
        (vec![(100.0, 50.0)], 0.345),
        (vec![(1500.0, 60.0), (1600.0, 60.0), (1700.0, 60.0)], 6.35),
        (vec![(1000.0, 60.0), (1600.0, 60.0), (2400.0, 60.0)], 12.62),
        (
            (1..=10).map(|n| (100.0 * f64::from(n), 30.0)).collect(),
            1.99,
        ),
    ];
    cases.extend(
        [
            (20.0, 0.142),
            (40.0, 0.997),
            (60.0, 4.166),
            (80.0, 15.98),
            (100.0, 70.36),
        ]
        .map(|(db, sone)| (vec![(1000.0, db)], sone)),
    );
    cases.extend(
        [(20.0, 0.35), (40.0, 1.8), (60.0, 7.1), (80.0, 27.5)]
            .map(|(db, sone)| (vec![(3000.0, db)], sone)),
    );
    for (tones, sone) in cases {
        let frequencies: Vec<f64> = tones.iter().map(|tone| tone.0).collect();
        let heard: Vec<f32> = tones
            .iter()
            .map(|&(f, db)| (10f64.powf(db / 10.0) * ear_gain(f, Field::Free)) as f32)
            .collect();
        assert_near(
            Cochlea::new(&frequencies).hear(&heard).sone,
            sone,
            0.03 * sone,
        );
        assert_near(feature(&sines(&tones), "loudness_max"), sone, 0.07 * sone);
    }
}

#[test]
fn loudness_of_noise_matches_the_standard() {
    let cases = [
        (950.0, 1050.0, 60.0, 0.0, 4.25),
        (500.0, 1500.0, 60.0, 0.0, 8.02),
        (500.0, 1500.0, 70.0, 0.0, 14.29),
        (50.0, 15_000.0, 37.56, -1.0, 3.62),
        (50.0, 15_000.0, 57.56, -1.0, 16.0),
        (50.0, 15_000.0, 77.56, -1.0, 49.28),
    ];
    for (low, high, level, tilt, sone) in cases {
        let phon = feature(&noise(low, high, level, tilt), "loudness");
        assert!(
            (super::loudness::phon(0.93 * sone)..super::loudness::phon(1.07 * sone))
                .contains(&phon),
            "{sone} sone read {phon} phon"
        );
    }
}

#[test]
fn a_kilohertz_tone_reads_its_level_in_phon() {
    for level in [20.0, 40.0, 60.0, 80.0, 100.0] {
        assert_near(feature(&sines(&[(1000.0, level)]), "loudness"), level, 1.0);
    }
}

#[test]
fn sharpness_and_width() {
    for (low, high, acum) in [
        (920.0, 1080.0, 1.0),
        (2320.0, 2700.0, 1.78),
        (3700.0, 4400.0, 2.82),
    ] {
        assert_near(
            feature(&noise(low, high, 60.0, 0.0), "sharpness"),
            acum,
            0.06 * acum,
        );
    }
    assert_near(
        feature(&sines(&[(1000.0, 60.0)]), "timbral_width"),
        0.5,
        0.02,
    );
    assert!(feature(&noise(50.0, 15_000.0, 60.0, -1.0), "timbral_width") > 0.85);
}

#[test]
fn dissonance_of_listed_chords() {
    let cases: [(&[f64], usize, f64); 5] = [
        (&[60.0, 61.0], 1, 0.499),
        (&[69.0, 70.0], 1, 0.491),
        (&[60.0, 61.0], 11, 0.484),
        (&[60.0, 64.0, 67.0], 11, 0.120),
        (&[60.0, 63.0, 67.0], 11, 0.130),
    ];
    for (pitches, harmonics, expected) in cases {
        let components: Vec<_> = notes(pitches, harmonics, 94.0)
            .iter()
            .map(|&(f, db)| (f as f32, amplitude(db) as f32))
            .collect();
        assert_near(dissonance::hutchinson_knopoff(&components), expected, 0.002);
    }
}

#[test]
fn dissonance_peaks_where_the_curves_do() {
    type Partials = [(f32, f32)];
    let peak = |measure: &dyn Fn(&Partials) -> f64| {
        let at = |tenths: i32| {
            (
                f64::from(tenths) / 10.0,
                measure(&[(1000.0, 1.0), (1000.0 + tenths as f32 / 10.0, 1.0)]),
            )
        };
        (1..1000)
            .map(at)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap()
    };
    let (apart, height) = peak(&dissonance::hutchinson_knopoff);
    assert_near(apart, 38.8, 0.5);
    assert_near(height, 0.5, 1e-4);
    let (apart, height) = peak(&|pair| dissonance::pair_sum(pair, dissonance::sethares_curve));
    assert_near(apart, 36.5, 0.5);
    assert_near(height, 0.1808, 1e-4);
}

#[test]
fn intervals_rank_by_dissonance() {
    let dyads = [1.0, 2.0, 6.0, 4.0, 5.0, 7.0, 12.0].map(|step| {
        measure(
            &sines(&notes(&[69.0, 69.0 + step], 6, 70.0)),
            &[Family::Tones],
        )
    });
    let falls = |name: &str, order: &[usize]| {
        order.is_sorted_by(|&a, &b| dyads[a].tracks[name].rows[1] > dyads[b].tracks[name].rows[1])
    };
    for model in ["hk", "sethares"] {
        assert!(
            falls(&format!("tonal_dissonance_{model}"), &[0, 1, 2, 3, 4, 5, 6]),
            "{model}"
        );
        assert!(
            falls(&format!("spectral_dissonance_{model}"), &[0, 5, 6]),
            "{model}"
        );
    }
}

#[test]
fn tonalness_of_chords() {
    let cases: [(&[f64], usize, [f64; 3], _); 5] = [
        (&[60.0, 64.0, 67.0], 11, [0.6157, 0.3100, 2.8439], Some(0.1)),
        (&[40.0, 54.0, 67.0], 11, [0.5374, 0.4470, 2.2205], None),
        (&[60.0, 61.0, 62.0], 11, [0.0055, 0.0007, 1.2936], None),
        (&[60.0], 11, [0.9578, 1.0818, 1.8129], Some(0.01)),
        (&[69.0], 1, [0.4854, 0.0647, 1.2936], Some(0.01)),
    ];
    for (pitches, harmonics, expected, audio_tolerance) in cases {
        let tones = notes(pitches, harmonics, 60.0);
        let peaks = tones.iter().map(|&(f, db)| peaks::Peak {
            frequency: f as f32,
            intensity: 10f64.powf(db / 10.0) as f32,
        });
        let listed = tonalness::of_tones(peaks.map(|peak| (peak.pitch(), peak.intensity)));
        let heard = measure(&sines(&tones), &[Family::Tones]);
        let values = [
            ("pure_tonalness", listed.pure),
            ("tonalness", listed.complex),
            ("multiplicity", listed.multiplicity),
        ];
        for ((name, value), expected) in values.into_iter().zip(expected) {
            assert_near(value, expected, 0.001);
            if let Some(share) = audio_tolerance {
                assert_near(heard.tracks[name].rows[1], expected, share * expected);
            }
        }
    }
}

#[test]
fn a_sine_is_recovered() {
    for frequency in [220.0, 997.3, 1000.0, 3333.0] {
        let mut found = Vec::new();
        Stft::new(LONG, 94.0).push(&sines(&[(frequency, 70.0)]), false, |frame| {
            found = peaks::find_tones(frame.intensity)
        });
        assert_eq!(found.len(), 1);
        assert_near(found[0].peak.frequency.into(), frequency, 0.3);
        assert_near(
            10.0 * f64::from(found[0].peak.intensity).log10(),
            70.0,
            0.15,
        );
    }
    let sine = sines(&[(1000.0, 88.0)]);
    for (name, expected, tolerance) in [
        ("centroid", 1000.0, 1.0),
        ("zcr", 1000.0, 1.0),
        ("rms", 0.3544, 1e-3),
        ("dynamics", 88.0, 0.01),
    ] {
        assert_near(feature(&sine, name), expected, tolerance);
    }
}

#[test]
fn white_noise_has_a_flat_spectrum() {
    let white = measure(
        &noise(1.0, 22_049.0, 70.0, 0.0),
        &[Family::Marsyas, Family::Spectrum],
    );
    let cases = [
        ("centroid_mean", 11_025.0, 0.01),
        ("rolloff_mean", 18_740.0, 0.01),
        ("flux_mean", 0.43, 0.046),
        ("spectral_spread", 22_050.0 / 12f64.sqrt(), 0.01),
        ("spectral_kurtosis", 1.8, 0.01),
        ("brightness_3000", 1.0 - 3000.0 / 22_050.0, 0.01),
        ("rolloff_95", 0.95 * 22_050.0, 0.01),
        // The geometric over the arithmetic mean of Rayleigh-distributed magnitudes.
        ("spectral_flatness", 0.8455, 0.01),
    ];
    for (name, expected, share) in cases {
        assert_near(
            white.tracks[name].whole.unwrap(),
            expected,
            share * expected,
        );
    }
}

#[test]
fn clicks_are_tracked() {
    for (played, read) in [
        (50.0, 50.0),
        (72.0, 72.0),
        (100.0, 100.0),
        (133.0, 133.0),
        (160.0, 160.0),
        (180.0, 90.0),
    ] {
        let measured = measure(&clicks(30.0, |_| played), &[Family::Tempo, Family::Onsets]);
        for &tempo in measured.tracks["tempo"].rows.iter() {
            assert_near(tempo, read, 0.02 * read);
        }
        assert!(measured.tracks["pulse_clarity"].whole.unwrap() > 0.9);
        for name in [
            "onsets_flux",
            "onsets_hfc",
            "onsets_complex",
            "event_density",
        ] {
            assert_near(measured.tracks[name].whole.unwrap(), played / 60.0, 0.04);
        }
        assert_eq!(measured.tempo_warning, None);
    }
    for (row, tempo) in inner_rows(&clicks(40.0, |time| 90.0 + time), "tempo")
        .into_iter()
        .enumerate()
    {
        assert_near(tempo, 91.5 + row as f64, 0.02 * tempo);
    }
}

#[test]
fn a_rest_changes_the_onsets_only_where_it_is() {
    // Four soft accents a second, on a loud and steady chord.
    let chord = sines(&notes(&[48.0, 55.0, 64.0, 72.0, 91.0], 12, 75.0));
    let accented = |(n, sample): (usize, &f32)| {
        sample * (1.0 + 0.8 * (-30.0 * (n % (RATE / 4)) as f32 / RATE as f32).exp())
    };
    let music: Vec<f32> = chord.iter().enumerate().map(accented).collect();
    let beginning = music.repeat(3);
    let with_rest = [beginning.clone(), vec![0.0; 9 * RATE], beginning].concat();
    let measured = measure(&with_rest, &[Family::Onsets, Family::Tempo]);
    for row in [1, 4, 7, 19, 22] {
        assert_near(measured.tracks["onsets_flux"].rows[row], 4.0, 1.0);
    }
    assert!(
        measured.beats.len() > 20 && !measured.beats.iter().any(|beat| (9.2..17.8).contains(beat))
    );
}

#[test]
fn a_beat_file_is_interpolated_and_held() {
    let track = tempo::from_beats(
        &[1.0, 2.0, 2.5],
        Clock {
            rate: 2.0,
            seconds: 3.0,
        },
    );
    assert_eq!(track.rows, [60.0, 60.0, 60.0, 80.0, 120.0, 120.0]);
}

#[test]
fn triads_give_their_keys() {
    for (pitches, key, clarity, sign) in [
        ([60.0, 64.0, 67.0], 0.0, 0.83, 1.0),
        ([57.0, 60.0, 64.0], 21.0, 0.89, -1.0),
    ] {
        let measured = measure(
            &sines(&notes(&pitches, 1, 70.0)),
            &[Family::Key, Family::Notes],
        );
        let value = |name: &str| measured.tracks[name].rows[1];
        assert_eq!(value("key"), key);
        assert_near(value("key_clarity"), clarity, 0.01);
        assert_near(value("harmonic_complexity"), 3f64.ln() / 12f64.ln(), 0.01);
        assert!(
            ["mode", "chord_mode", "modality"]
                .iter()
                .all(|name| sign * value(name) > 0.0)
        );
    }
}

#[test]
fn silence_and_short_clips_give_finite_rows() {
    let families: BTreeSet<Family> = catalogue::set("audio")
        .unwrap()
        .iter()
        .map(|feature| feature.family)
        .collect();
    let families: Vec<Family> = families.into_iter().collect();
    for (samples, rows) in [
        (vec![0.0; 2 * RATE + 1], 3),
        (vec![0.5], 1),
        (vec![1.0; 700], 1),
        (sines(&[(440.0, 190.0)]), 3),
    ] {
        let measured = measure(&samples, &families);
        for (name, track) in &measured.tracks {
            if name == "tempo"
                || name.starts_with("tempo_")
                    && (samples[0] == 0.0 && samples[1] == 0.0 || track.rows.is_empty())
            {
                assert_eq!(*track, super::Track::default(), "{name} without a beat");
                continue;
            }
            assert!(
                track.rows.len() == rows
                    && track
                        .rows
                        .iter()
                        .chain(&track.whole)
                        .all(|value| value.is_finite()),
                "{name}"
            );
            if samples[0] == 0.0 {
                assert_eq!(
                    track.rows,
                    vec![f64::from(name == "silence_ratio"); rows],
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_family_gives_the_same_values_alone_as_with_others() {
    let samples = clicks(6.0, |_| 110.0);
    let together = measure(
        &samples,
        &[
            Family::Loudness,
            Family::Tempo,
            Family::Notes,
            Family::Onsets,
        ],
    );
    assert_eq!(
        together.tracks["tempo"],
        measure(&samples, &[Family::Tempo]).tracks["tempo"]
    );
    assert_eq!(measure(&samples, &[Family::Loudness]).tracks.len(), 4);
}
