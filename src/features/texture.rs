//! How the sound moves within five registers.

use super::catalogue::{Declared, declare};
use super::mel::{BANDS, MelBands};
use super::rows::{RowTallies, deviation};
use super::stft::Frame;
use super::{Clock, Track};

/// Each spans eight mel bands.
const REGISTERS: [(&str, &str); 5] = [
    ("bass", "below 500 Hz"),
    ("low", "from 500 Hz to 1.2 kHz"),
    ("mid", "from 1.2 to 2.4 kHz"),
    ("high", "from 2.4 to 4.4 kHz"),
    ("treble", "from 4.4 to 8 kHz"),
];
const COUNT: usize = REGISTERS.len();

pub fn declared() -> Vec<Declared> {
    let per_register = |name: &'static str, meaning: &'static str| {
        REGISTERS.map(|(register, range)| declare(format!("{name}_{register}"), "dB", format!("{meaning} {range}")))
    };
    [
        per_register("level", "the mean level of the mel bands"),
        per_register("swing", "how much the level varies within the row,"),
        per_register("rise", "the mean rise from frame to frame"),
        per_register("punch", "how unevenly the rises come,"),
        per_register("contrast", "how far neighbouring bands differ in level"),
    ]
    .concat()
}

pub struct TextureRows(RowTallies<{ 5 * COUNT }>);

impl TextureRows {
    pub fn new(rate: f64) -> Self {
        Self(RowTallies::new(rate))
    }

    pub fn add(&mut self, frame: &Frame, mel: &MelBands) {
        if !frame.is_audible() {
            return self.0.add_silence(frame.time);
        }
        const WIDTH: usize = BANDS / COUNT;
        let (levels, changes) = (mel.levels(), mel.changes());
        let mut values = [0.0; 5 * COUNT];
        for register in 0..COUNT {
            let mean = |value: &dyn Fn(usize) -> f32| {
                f64::from((register * WIDTH..).take(WIDTH).map(value).sum::<f32>()) / WIDTH as f64
            };
            let (level, rise) = (mean(&|band| levels[band]), mean(&|band| changes[band].max(0.0)));
            let contrast = mean(&|band| (levels[band] - levels[band.saturating_sub(1)]).abs());
            for (kind, value) in [level, level * level, rise, rise * rise, contrast].into_iter().enumerate() {
                values[kind * COUNT + register] = value;
            }
        }
        self.0.add(frame.time, true, values);
    }

    pub fn finish(self, clock: Clock) -> Vec<Track> {
        self.0.tracks::<{ 5 * COUNT }>(clock, |row| {
            let means = row.means();
            std::array::from_fn(|i| if i / COUNT % 2 == 1 { deviation(means[i - COUNT], means[i]) } else { means[i] })
        })
    }
}
