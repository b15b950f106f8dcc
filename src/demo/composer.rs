//! Six short pieces, each a chord sequence played with a mood that changes from section to section.

use crate::series::grid::interpolate;

pub const SECONDS: f64 = 64.0;

pub struct Piece {
    pub name: &'static str,
    tonic: u8,
    /// How slowly the overtones fall away, 0 to 1.
    pub brightness: f64,
    /// Per section of 8 s: `M` for major and `m` for minor, then speed, dynamics and register from 0 to 9.
    sections: [&'static str; 4],
}

pub const PIECES: [Piece; 6] = [
    Piece {
        name: "aubade",
        tonic: 62,
        brightness: 0.45,
        sections: ["mmMMMmMM", "12357532", "12468643", "34567765"],
    },
    Piece {
        name: "chase",
        tonic: 57,
        brightness: 0.7,
        sections: ["mmmMmmMm", "68957998", "57948996", "45673468"],
    },
    Piece {
        name: "elegy",
        tonic: 55,
        brightness: 0.35,
        sections: ["mmmMMmmm", "10123410", "23157821", "22345321"],
    },
    Piece {
        name: "jig",
        tonic: 60,
        brightness: 0.6,
        sections: ["MMmMMmMM", "78569489", "64376298", "67548677"],
    },
    Piece {
        name: "lullaby",
        tonic: 65,
        brightness: 0.3,
        sections: ["MMmmMMMM", "21342110", "32542310", "56457654"],
    },
    Piece {
        name: "tempest",
        tonic: 53,
        brightness: 0.65,
        sections: ["MmmmMmmM", "25894973", "27993895", "53246325"],
    },
];

/// What the music is doing at one moment. All but the mode run from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub struct Mood {
    pub is_major: bool,
    pub speed: f64,
    pub dynamics: f64,
    pub register: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Note {
    /// 0 is the melody, 1 the chords and 2 the bass.
    pub voice: u8,
    pub pitch: u8,
    pub velocity: u8,
    pub start: f64,
    pub length: f64,
}

impl Piece {
    pub fn mood(&self, time: f64) -> Mood {
        let section = (time / 8.0).clamp(0.0, 7.0) as usize;
        // Each section holds its value, and reaches the next in 2 s.
        let glide = |row: usize| {
            let value =
                |section: usize| f64::from(self.sections[row].as_bytes()[section] - b'0') / 9.0;
            interpolate(
                &[0.0, 2.0],
                &[value(section.saturating_sub(1)), value(section)],
                time - 8.0 * section as f64,
            )
        };
        Mood {
            is_major: self.sections[0].as_bytes()[section] == b'M',
            speed: glide(1),
            dynamics: glide(2),
            register: glide(3),
        }
    }

    pub fn compose(&self, rng: &mut fastrand::Rng) -> Vec<Note> {
        let mut notes = Vec::new();
        let (mut time, mut melody) = (0.0, 7);
        for step in 0.. {
            let mood = self.mood(time);
            let interval = 0.5 * (-1.6 * mood.speed).exp2();
            if time + 2.0 * interval > SECONDS {
                break;
            }
            let scale = if mood.is_major {
                [0, 2, 4, 5, 7, 9, 11]
            } else {
                [0, 2, 3, 5, 7, 8, 10]
            };
            let pitch = |degree: usize| self.tonic + 12 * (degree / 7) as u8 + scale[degree % 7];
            let root = [0, 3, 0, 4][step / 8 % 4];
            let held = 1.0 - 0.4 * mood.speed;
            let mut play = |voice: u8, pitch: u8, steps: f64, softer: f64| {
                let velocity = (45.0 + 75.0 * mood.dynamics - softer + 6.0 * rng.f64()) as u8;
                notes.push(Note {
                    voice,
                    pitch,
                    velocity,
                    start: time,
                    length: (steps * interval * held).min(SECONDS - time),
                });
            };
            play(0, pitch(melody), 1.0, 0.0);
            if step % 2 == 0 {
                for third in [0, 2, 4] {
                    play(1, pitch((root + third) % 7), 2.0, 12.0);
                }
            }
            if step % 4 == 0 {
                play(2, pitch(root) - 12, 4.0, 5.0);
            }
            // The melody wanders among the notes of the chord, near the section's register.
            let aim = 5.0 + 9.0 * mood.register + 5.0 * (rng.f64() - 0.5);
            let chord_tones = (3..18).filter(|degree| {
                [0, 2, 4].contains(&((degree + 7 - root) % 7)) && *degree != melody
            });
            melody = chord_tones
                .min_by_key(|&degree| ((degree as f64 - aim).abs() * 100.0) as usize)
                .unwrap_or(melody);
            time += interval;
        }
        notes
    }
}
