//! Onset rates, attacks, pulse clarity and tempo estimates: the rhythmic features of Friberg et al.'s Table 8.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use multiversion::multiversion;

use super::declared::{Declared, declare};
use super::pulse::{self, FRAMES_PER_SECOND, MIN_FLUX_ONSET, PERIODS};
use super::rows::{Named, Span, deviation, ratio, sampled, within};
use super::stft::{FAST, Frame};
use super::{Clock, vector};
use crate::series::stats::{argmax, mean_of_known};

pub fn declared() -> Vec<Declared> {
    vec![
        declare("onset_strength", "dB", "the mean rise of the mel bands from frame to frame"),
        declare("onsets_flux", "1/s", "onsets per second, by spectral flux"),
        declare("onsets_hfc", "1/s", "onsets per second, by high-frequency content"),
        declare("onsets_complex", "1/s", "onsets per second, by breaks in magnitude and phase"),
        declare("event_density", "1/s", "onsets per second, by the amplitude envelope"),
        declare("attack_time", "s", "the mean time from a trough of the envelope to the next crest"),
        declare("attack_time_sd", "s", "how much the attack times differ"),
        declare("attack_slope", "1/s", "the mean steepness of attacks, relative to the song's loudest moment"),
        declare("attack_slope_sd", "1/s", "how much the attack slopes differ"),
        declare("pulse_clarity", "", "how periodic the spectral flux is, 0 to 1"),
        declare("pulse_clarity_envelope", "", "how periodic the rises of the envelope are, 0 to 1"),
        declare("tempo_autocorrelation", "BPM", "the strongest period in the autocorrelation of the flux"),
        declare("tempo_spectrum", "BPM", "the strongest frequency in the spectrum of the flux"),
        declare(
            "tempo_product",
            "BPM",
            "the strongest period in the autocorrelation and the spectrum of the flux together",
        ),
        declare("rhythmic_clarity", "", "the mean of the two pulse clarities").proxy(),
        declare("rhythmic_complexity", "bits", "the entropy of the intervals between onsets").proxy(),
        declare("speed", "octaves", "log₂(1 + flux onsets per second)").proxy(),
        declare(
            "articulation",
            "",
            "the share of the sound that lasts through the 50 ms before the next onset; near 1 is legato",
        )
        .proxy(),
    ]
}

/// Seconds around a row in which speed and articulation are judged.
pub const EVENT_CONTEXT: f64 = 2.0;

/// Real and imaginary parts, by bin.
type Split = [[f32; FAST.bins()]; 2];

/// Fourth roots of the intensities up to 8 kHz.
type Strengths = [f32; 368];

/// The onset functions besides the flux.
pub struct OnsetFunctions {
    high_frequency_content: Vec<f32>,
    complex_domain: Vec<f32>,
    /// √ of the frame's intensity.
    envelope: Vec<f32>,
    /// The share of the sound that has lasted the 50 ms up to each frame.
    kept: Vec<f32>,
    recent: Box<[Strengths; 5]>,
    frequencies: Vec<f32>,
    /// The last frame's phase as a unit vector, and the next frame as a steady sound would continue it.
    phase: Box<Split>,
    expected: Box<Split>,
}

impl Default for OnsetFunctions {
    fn default() -> Self {
        Self {
            high_frequency_content: Vec::new(),
            complex_domain: Vec::new(),
            envelope: Vec::new(),
            kept: Vec::new(),
            recent: Box::new([[0.0; _]; _]),
            frequencies: FAST.frequencies(),
            phase: Box::new([[0.0; _]; 2]),
            expected: Box::new([[0.0; _]; 2]),
        }
    }
}

impl OnsetFunctions {
    pub fn add(&mut self, frame: &Frame) {
        let audible = f32::from(frame.is_audible());
        let surprise = surprise(frame, &mut self.phase, &mut self.expected);
        // Two frames must pass before a phase can be continued.
        self.complex_domain.push(if self.envelope.len() < 2 {
            0.0
        } else {
            audible * surprise
        });
        self.high_frequency_content
            .push(audible * vector::dot(frame.intensity, &self.frequencies));
        let oldest = self.kept.len() % self.recent.len();
        self.kept
            .push(share_kept(frame.intensity, &mut self.recent[oldest]));
        self.envelope.push(audible * frame.total.sqrt());
    }

    pub fn finish(self, flux: &[f32], clock: Clock, preferred_bpm: f64) -> Named {
        let (limited, envelope_rises) = (pulse::limit_flux(flux), rises(&self.envelope));
        let frames = [
            pulse::pick_onsets(&limited, MIN_FLUX_ONSET),
            pulse::pick_onsets(&rises(&self.high_frequency_content), 0.0),
            pulse::pick_onsets(&self.complex_domain, 0.0),
            pulse::pick_onsets(&envelope_rises, 0.0),
        ];
        let times = frames.each_ref().map(|frames| {
            frames
                .iter()
                .map(|&frame| seconds(frame))
                .collect::<Vec<f64>>()
        });
        let onsets = |function: usize, span: &Span| within(&times[function], span, |&time| time);
        let names = [
            "onset_strength",
            "onsets_flux",
            "onsets_hfc",
            "onsets_complex",
            "event_density",
        ];
        let rates = clock.tracks(0.0, names, |span| {
            let strength = mean_of_known(
                sampled(flux, FRAMES_PER_SECOND, &span)
                    .iter()
                    .map(|&rise| rise.into()),
            );
            let rate = |function| onsets(function, &span).len() as f64 / clock.length(&span);
            [strength.unwrap_or(0.0), rate(0), rate(1), rate(2), rate(3)]
        });
        let holds = holds(&self.kept, &frames[0]);
        let feel = clock.tracks(EVENT_CONTEXT, ["speed", "articulation"], |span| {
            let held = mean_of_known(
                within(&holds, &span, |hold| hold.0)
                    .iter()
                    .map(|hold| hold.1),
            );
            [
                pulse::speed(onsets(0, &span).len(), &span),
                held.unwrap_or(f64::NAN),
            ]
        });
        [
            rates,
            attack_tracks(&self.envelope, &frames[3], clock),
            pulse_tracks([&limited, &envelope_rises], clock, preferred_bpm),
            clock.tracks(pulse::CONTEXT, ["rhythmic_complexity"], |span| {
                [pulse::interval_entropy(onsets(0, &span))]
            }),
            feel,
        ]
        .concat()
    }
}

fn seconds(frames: usize) -> f64 {
    frames as f64 / FRAMES_PER_SECOND
}

fn rises(function: &[f32]) -> Vec<f32> {
    (0..function.len())
        .map(|n| (function[n] - function[n.saturating_sub(1)]).max(0.0))
        .collect()
}

/// Σ|X − expected X|, and the expectation for the next frame: the same magnitude, the phase advancing as it just did.
#[multiversion(targets("x86_64+avx2"))]
fn surprise(frame: &Frame, phase: &mut Split, expected: &mut Split) -> f32 {
    let mut distances = [0.0; FAST.bins()];
    let spectrum = frame.spectrum.map(|part| &part[..FAST.bins()]);
    for k in 0..FAST.bins() {
        let (re, im) = (spectrum[0][k], spectrum[1][k]);
        distances[k] = ((re - expected[0][k]).powi(2) + (im - expected[1][k]).powi(2)).sqrt();
        let scale = 1.0 / (re * re + im * im + 1e-20).sqrt();
        let (unit_re, unit_im) = (re * scale, im * scale);
        let (turn_re, turn_im) = (
            unit_re * phase[0][k] + unit_im * phase[1][k],
            unit_im * phase[0][k] - unit_re * phase[1][k],
        );
        (expected[0][k], expected[1][k]) =
            (re * turn_re - im * turn_im, re * turn_im + im * turn_re);
        (phase[0][k], phase[1][k]) = (unit_re, unit_im);
    }
    vector::sum(&distances[1..])
}

fn attack_tracks(envelope: &[f32], onsets: &[usize], clock: Clock) -> Named {
    let loudest = f64::from(envelope.iter().copied().fold(0.0, f32::max));
    let attack = |&onset: &usize| {
        let trough = (1..=onset)
            .rev()
            .find(|&n| envelope[n - 1] >= envelope[n])
            .unwrap_or(0);
        let crest = (onset..envelope.len() - 1)
            .find(|&n| envelope[n + 1] <= envelope[n])
            .unwrap_or(envelope.len() - 1);
        let time = seconds(crest - trough);
        [
            seconds(onset),
            time,
            ratio(
                f64::from(envelope[crest] - envelope[trough]) / loudest,
                time,
            ),
        ]
    };
    let attacks: Vec<[f64; 3]> = onsets.iter().map(attack).collect();
    clock.tracks(
        0.0,
        [
            "attack_time",
            "attack_time_sd",
            "attack_slope",
            "attack_slope_sd",
        ],
        |span| {
            let attacks = within(&attacks, &span, |attack| attack[0]);
            let moment = |i: usize, power| {
                attacks
                    .iter()
                    .map(|attack| attack[i].powi(power))
                    .sum::<f64>()
                    / attacks.len() as f64
            };
            let spread = |i| {
                if attacks.is_empty() {
                    f64::NAN
                } else {
                    deviation(moment(i, 1), moment(i, 2))
                }
            };
            [moment(1, 1), spread(1), moment(2, 1), spread(2)]
        },
    )
}

/// `(seconds, share kept)` just before each onset that comes within 0.8 s of the last.
/// Detached notes are dying away there, and joined ones are not.
fn holds(kept: &[f32], onsets: &[usize]) -> Vec<(f64, f64)> {
    let is_joined = |pair: &&[usize]| (7..=80).contains(&(pair[1] - pair[0]));
    onsets
        .windows(2)
        .filter(is_joined)
        .map(|pair| (seconds(pair[0]), kept[pair[1] - 3].into()))
        .collect()
}

/// The share of the partials' strength in `earlier` that is still there, which then takes its place.
#[multiversion(targets("x86_64+avx2"))]
fn share_kept(intensity: &[f32], earlier: &mut Strengths) -> f32 {
    let mut now: Strengths = [0.0; _];
    for (strength, intensity) in now.iter_mut().zip(intensity) {
        *strength = intensity.sqrt().sqrt();
    }
    let share = vector::sum_pairs(&now, earlier, |a, b| if a < b { a } else { b })
        / vector::sum(earlier).max(1e-9);
    *earlier = now;
    share
}

/// Rows take the 8 s around them; the whole song takes all of it at once.
fn pulse_tracks(functions: [&[f32]; 2], clock: Clock, preferred_bpm: f64) -> Named {
    let preference = pulse::preference(preferred_bpm);
    let of_flux = |signal: &[f32]| {
        let (rho, magnitudes) = (pulse::autocorrelation(signal), period_magnitudes(signal));
        let rho_at = |i: usize| rho[PERIODS.start() + i];
        let best = |score: &dyn Fn(usize) -> f32| {
            let index = argmax((0..preference.len()).map(|i| f64::from(score(i) * preference[i])));
            index
                .filter(|_| rho[0] > 0.0)
                .map_or(f64::NAN, |index| 60.0 / seconds(PERIODS.start() + index))
        };
        [
            pulse::clarity(&rho),
            best(&rho_at),
            best(&|i| magnitudes[i]),
            best(&|i| rho_at(i) * magnitudes[i]),
        ]
    };
    let of_envelope = |signal: &[f32]| pulse::clarity(&pulse::autocorrelation(signal));
    let names = [
        "pulse_clarity",
        "pulse_clarity_envelope",
        "tempo_autocorrelation",
        "tempo_spectrum",
        "tempo_product",
        "rhythmic_clarity",
    ];
    let join = |([flux, a, b, c], envelope): ([f64; 4], f64)| {
        [flux, envelope, a, b, c, flux.midpoint(envelope)]
    };
    let [flux, envelope] = functions.map(pulse::emphasise);
    let local: Vec<[f64; 6]> = pulse::per_second(&flux, of_flux)
        .into_iter()
        .zip(pulse::per_second(&envelope, of_envelope))
        .map(join)
        .collect();
    let rows: Vec<[f64; 6]> = (0..clock.rows())
        .map(|row| pulse::mean_over(&local, &clock.span(row, 0.0)))
        .collect();
    super::rows::transpose(names, &rows, join((of_flux(&flux), of_envelope(&envelope))))
}

/// The magnitude of the signal's spectrum at one cycle per period, for each of the [`PERIODS`].
#[multiversion(targets("x86_64+avx2"))]
fn period_magnitudes(signal: &[f32]) -> Vec<f32> {
    /// Whole cycles of cosine and sine, at least 800 frames of them.
    static CYCLES: LazyLock<Vec<[Vec<f32>; 2]>> = LazyLock::new(|| {
        let wave = |period: usize, shape: fn(f64) -> f64| {
            let cycle: Vec<f32> = (0..period)
                .map(|n| shape(TAU * n as f64 / period as f64) as f32)
                .collect();
            cycle.repeat(800_usize.div_ceil(period))
        };
        PERIODS
            .map(|period| [wave(period, f64::cos), wave(period, f64::sin)])
            .collect()
    });
    let mut magnitudes = Vec::with_capacity(CYCLES.len());
    for [cosine, sine] in CYCLES.iter() {
        let (mut re, mut im) = (0.0, 0.0);
        for stretch in signal.chunks(cosine.len()) {
            (re, im) = (
                re + vector::dot(stretch, cosine),
                im + vector::dot(stretch, sine),
            );
        }
        magnitudes.push(f32::hypot(re, im));
    }
    magnitudes
}
