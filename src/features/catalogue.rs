//! Every feature, with its unit, meaning and sets. Help, docs, the editor and CSV all read this list.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::declared::Declared;
use super::{
    chords, key, loudness, marsyas, midi, modulation, notes, onsets, spectrum, tempo, tones, voices,
};

/// Features that are computed together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Loudness,
    Tones,
    Marsyas,
    Tempo,
    Spectrum,
    Onsets,
    Key,
    Notes,
    Modulation,
    Voices,
    Score,
    /// No feature, but what a recording is known by.
    Fingerprint,
}

impl Family {
    pub fn is_midi(self) -> bool {
        matches!(self, Self::Voices | Self::Score)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Loudness => "loudness",
            Self::Tones => "dissonance and tonalness",
            Self::Marsyas => "short-time spectrum",
            Self::Tempo => "tempo",
            Self::Spectrum => "spectral shape",
            Self::Onsets => "onsets and pulse",
            Self::Key => "chroma and key",
            Self::Notes => "notes and chords",
            Self::Modulation => "modulation",
            Self::Fingerprint => "fingerprint",
            Self::Voices => "MIDI voices",
            Self::Score => "MIDI harmony and rhythm",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Feature {
    pub name: String,
    /// Empty for a pure number.
    pub unit: &'static str,
    pub meaning: String,
    /// Its name in Korhonen's thesis.
    pub label: Option<&'static str>,
    pub family: Family,
    pub is_proxy: bool,
    pub is_detail: bool,
}

pub const SETS: [&str; 4] = ["thesis", "audio", "midi", "perceptual"];

/// The thesis's labels, in the order of its tables.
const THESIS_ORDER: [&str; 18] = [
    "LN",
    "Centroid",
    "NMax",
    "S(Z&F)",
    "TW",
    "SDiss(H&K)",
    "SDiss(S)",
    "TDiss(H&K)",
    "TDiss(S)",
    "CTonal",
    "Mult",
    "MeanCentroid",
    "MeanRolloff",
    "MeanFlux",
    "StdCentroid",
    "StdRolloff",
    "StdFlux",
    "BPM",
];

/// Friberg et al.'s nine, in the order of their tables.
const PERCEPTUAL_ORDER: [&str; 9] = [
    "speed",
    "rhythmic_clarity",
    "rhythmic_complexity",
    "articulation",
    "dynamics",
    "modality",
    "pitch",
    "harmonic_complexity",
    "brightness",
];

static DECLARED: LazyLock<Vec<Feature>> = LazyLock::new(|| {
    let families = [
        (Family::Loudness, loudness::declared()),
        (Family::Tones, tones::declared()),
        (Family::Marsyas, marsyas::declared()),
        (Family::Tempo, tempo::declared()),
        (Family::Spectrum, spectrum::declared()),
        (Family::Onsets, onsets::declared()),
        (
            Family::Key,
            [key::declared_chroma(), key::declared()].concat(),
        ),
        (
            Family::Notes,
            [notes::declared(), chords::declared()].concat(),
        ),
        (Family::Modulation, modulation::declared()),
        (Family::Voices, voices::declared()),
        (Family::Score, midi::declared()),
    ];
    let features = families.into_iter().flat_map(|(family, declared)| {
        declared.into_iter().map(
            move |Declared {
                      name,
                      unit,
                      meaning,
                      label,
                      is_proxy,
                      is_detail,
                  }| Feature {
                name,
                unit,
                meaning,
                label,
                family,
                is_proxy,
                is_detail,
            },
        )
    });
    features.collect()
});

/// The thesis's features first, then the perceptual ones, then the rest by family.
pub fn all() -> &'static [&'static Feature] {
    static ORDERED: LazyLock<Vec<&Feature>> = LazyLock::new(|| {
        let mut features: Vec<&Feature> = DECLARED.iter().collect();
        features.sort_by_key(|feature| {
            let in_thesis = THESIS_ORDER
                .iter()
                .position(|label| Some(*label) == feature.label);
            let quality = PERCEPTUAL_ORDER
                .iter()
                .position(|name| *name == feature.name.trim_start_matches("midi_"));
            (
                in_thesis.unwrap_or(usize::MAX),
                !feature.is_proxy,
                feature.family.is_midi(),
                quality,
            )
        });
        features
    });
    &ORDERED
}

pub fn find(name: &str) -> Option<&'static Feature> {
    static BY_NAME: LazyLock<HashMap<&str, &Feature>> = LazyLock::new(|| {
        DECLARED
            .iter()
            .map(|feature| (feature.name.as_str(), feature))
            .collect()
    });
    BY_NAME.get(name).copied()
}

/// What a search calls the group of an input. A user's columns go by the start of their names, as openSMILE's do.
pub fn kind_of(input: &str) -> String {
    let prefix = || {
        input
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default()
    };
    find(input)
        .map_or_else(prefix, |feature| feature.family.title())
        .to_owned()
}

/// What a musician would say that a feature is about.
pub fn aspect_of(feature: &str) -> &'static str {
    const ASPECTS: [(&str, &str); 7] = [
        (
            "harmony",
            "mode modality chord interval tonal_stability diatonicity key harmonic",
        ),
        ("dissonance", "dissonance tonalness"),
        ("speed", "speed tempo onsets nps_ event_density"),
        ("rhythm", "rhythmic pulse modulation_rate"),
        (
            "articulation",
            "articulation art_ attack onset_strength silence flux",
        ),
        ("loudness", "loudness dynamics rms sl_"),
        ("pitch", "pitch f0_ polyphony multiplicity"),
    ];
    let has_word = |(_, words): &(&str, &str)| words.split(' ').any(|word| feature.contains(word));
    ASPECTS
        .into_iter()
        .find(has_word)
        .map_or("timbre", |(aspect, _)| aspect)
}

pub(super) fn of_family(family: Family) -> impl Iterator<Item = &'static Feature> + Clone {
    DECLARED
        .iter()
        .filter(move |feature| feature.family == family)
}

/// The members of one of the [`SETS`].
pub fn set(name: &str) -> Option<Vec<&'static Feature>> {
    SETS.contains(&name).then(|| {
        all()
            .iter()
            .copied()
            .filter(|feature| feature.is_in(name))
            .collect()
    })
}

impl Feature {
    pub fn is_in(&self, set: &str) -> bool {
        match set {
            "thesis" => self.label.is_some(),
            "audio" => !self.family.is_midi(),
            "midi" => self.family.is_midi(),
            "perceptual" => self.is_proxy,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_and_the_sets_are_whole() {
        let names: std::collections::HashSet<_> =
            all().iter().map(|feature| &feature.name).collect();
        assert_eq!(names.len(), all().len());
        let thesis = set("thesis").unwrap();
        assert_eq!(
            thesis
                .iter()
                .map(|feature| feature.label.unwrap())
                .collect::<Vec<_>>(),
            THESIS_ORDER
        );
        let proxies: Vec<&str> = set("perceptual")
            .unwrap()
            .iter()
            .map(|feature| feature.name.trim_start_matches("midi_"))
            .collect();
        assert_eq!(proxies, [PERCEPTUAL_ORDER, PERCEPTUAL_ORDER].concat());
    }
}
