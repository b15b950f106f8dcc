//! The rows of the PsySound features that need no ear model: centroid, dissonance and tonalness.

use super::declared::{Declared, declare};
use super::rows::{Named, RowSums, ratio};
use super::stft::{Frame, LONG};
use super::{Clock, dissonance, peaks, tonalness, vector};

pub fn declared() -> Vec<Declared> {
    vec![
        declare(
            "centroid",
            "Hz",
            "the centre of gravity of the power spectrum",
        )
        .thesis("Centroid"),
        declare(
            "spectral_dissonance_hk",
            "",
            "roughness of the whole spectrum, after Hutchinson & Knopoff",
        )
        .thesis("SDiss(H&K)"),
        declare(
            "spectral_dissonance_sethares",
            "",
            "roughness of the whole spectrum, after Sethares",
        )
        .thesis("SDiss(S)"),
        declare(
            "tonal_dissonance_hk",
            "",
            "roughness among the tones, after Hutchinson & Knopoff",
        )
        .thesis("TDiss(H&K)"),
        declare(
            "tonal_dissonance_sethares",
            "",
            "roughness among the tones, after Sethares",
        )
        .thesis("TDiss(S)"),
        declare("tonalness", "", "how clearly the tones fuse into one pitch").thesis("CTonal"),
        declare(
            "multiplicity",
            "tones",
            "how many tones a listener would notice at once",
        )
        .thesis("Mult"),
        declare("pure_tonalness", "", "how audible the single partials are"),
        declare(
            "virtual_pitch",
            "MIDI pitch",
            "the pitch of the most audible complex tone",
        ),
    ]
}

pub struct ToneRows {
    frequencies: Vec<f32>,
    sums: RowSums<11>,
}

impl ToneRows {
    pub fn new(rate: f64) -> Self {
        Self {
            frequencies: LONG.frequencies(),
            sums: RowSums::new(rate),
        }
    }

    pub fn add(&mut self, frame: &Frame) {
        if !frame.is_audible() {
            return self.sums.add_silence(frame.time);
        }
        let tones = peaks::find_tones(frame.intensity);
        let [spectral_hk, spectral_sethares] =
            dissonance::of_spectrum(&peaks::compact(frame.intensity));
        let [tonal_hk, tonal_sethares] = dissonance::of_tones(&tones);
        let tonal = tonalness::of_tones(
            tones
                .iter()
                .map(|tone| (tone.peak.pitch(), tone.peak.intensity)),
        );
        let values = [
            vector::dot(frame.intensity, &self.frequencies).into(),
            frame.total.into(),
            spectral_hk,
            spectral_sethares,
            tonal_hk,
            tonal_sethares,
            tonal.complex,
            tonal.multiplicity,
            tonal.pure,
            tonal.pitch.unwrap_or(0) as f64,
            tonal.pitch.is_some().into(),
        ];
        self.sums.add(frame.time, true, values);
    }

    pub fn finish(self, clock: Clock) -> Named {
        let names = [
            "centroid",
            "spectral_dissonance_hk",
            "spectral_dissonance_sethares",
            "tonal_dissonance_hk",
            "tonal_dissonance_sethares",
            "tonalness",
            "multiplicity",
            "pure_tonalness",
            "virtual_pitch",
        ];
        self.sums.tracks(clock, names, |row| {
            let [
                moment,
                power,
                a,
                b,
                c,
                d,
                complex,
                multiplicity,
                pure,
                pitch,
                pitched,
            ] = row.means();
            [
                ratio(moment, power),
                a,
                b,
                c,
                d,
                complex,
                multiplicity,
                pure,
                pitch / pitched,
            ]
        })
    }
}
