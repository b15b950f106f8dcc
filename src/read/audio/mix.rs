//! Mixes channels down by their layout.

use std::f32::consts::FRAC_1_SQRT_2;

use symphonia::core::audio::{Channels, Position};

/// The channels are opposed where their difference has this many times the power of their sum: 6 dB, which is
/// a correlation below −0.6. A convention, not tuned.
const OPPOSED: f32 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Speaker {
    Left,
    Right,
    Centre,
    LeftSurround,
    RightSurround,
    LowFrequency,
    /// One of this many channels without a layout, or the only one.
    Among(usize),
}

impl Speaker {
    pub fn unnamed(count: usize) -> Vec<Self> {
        if count == 2 {
            vec![Self::Left, Self::Right]
        } else {
            vec![Self::Among(count); count]
        }
    }

    pub fn layout(channels: &Channels) -> Vec<Self> {
        let speaker = |position: Position| match position {
            Position::FRONT_LEFT | Position::FRONT_LEFT_CENTER => Self::Left,
            Position::FRONT_RIGHT | Position::FRONT_RIGHT_CENTER => Self::Right,
            Position::REAR_LEFT | Position::SIDE_LEFT => Self::LeftSurround,
            Position::REAR_RIGHT | Position::SIDE_RIGHT => Self::RightSurround,
            Position::LFE1 | Position::LFE2 => Self::LowFrequency,
            _ => Self::Centre,
        };
        match channels {
            Channels::Positioned(positions) if channels.count() > 2 => {
                positions.iter().map(speaker).collect()
            }
            _ => Self::unnamed(channels.count()),
        }
    }

    /// Into left and right, after ITU-R BS.775.
    fn gains(self) -> [f32; 2] {
        match self {
            Self::Left => [1.0, 0.0],
            Self::Right => [0.0, 1.0],
            Self::Centre => [FRAC_1_SQRT_2; 2],
            Self::LeftSurround => [FRAC_1_SQRT_2, 0.0],
            Self::RightSurround => [0.0, FRAC_1_SQRT_2],
            Self::LowFrequency => [0.0; 2],
            Self::Among(count) => [1.0 / count as f32; 2],
        }
    }
}

/// Appends the `planes` to the left and right `sides`.
pub fn add_stereo(sides: &mut [Vec<f32>; 2], speakers: &[Speaker], planes: &[Vec<f32>]) {
    for (index, side) in sides.iter_mut().enumerate() {
        let start = side.len();
        side.resize(start + planes[0].len(), 0.0);
        for (gain, plane) in speakers
            .iter()
            .map(|speaker| speaker.gains()[index])
            .zip(planes)
            .filter(|(gain, _)| *gain > 0.0)
        {
            for (sum, sample) in side[start..].iter_mut().zip(plane) {
                *sum += gain * sample;
            }
        }
    }
}

/// Averages left and right. Where they oppose each other, one is turned over first, as two ears do not cancel.
#[derive(Default)]
pub struct Folder {
    /// The right channel's sign; none before the first sound.
    sign: Option<f32>,
}

impl Folder {
    pub fn fold(&mut self, [left, right]: &[Vec<f32>; 2], mono: &mut Vec<f32>) {
        // Every seventh frame is plenty to tell.
        let power = |sign: f32| {
            left.iter()
                .zip(right)
                .step_by(7)
                .map(|(a, b)| (a + sign * b).powi(2))
                .sum::<f32>()
        };
        let (sum, difference, before) = (power(1.0), power(-1.0), self.sign);
        if difference > OPPOSED * sum {
            self.sign = Some(-1.0);
        } else if sum > difference {
            self.sign = Some(1.0);
        }
        // A change is faded in, so that it makes no click.
        let sign = self.sign.unwrap_or(1.0);
        let (from, step) = before.map_or((sign, 0.0), |from| {
            (from, (sign - from) / left.len() as f32)
        });
        mono.extend(
            (0..left.len() as i32)
                .zip(left.iter().zip(right))
                .map(|(i, (a, b))| (a + (from + step * i as f32) * b) / 2.0),
        );
    }
}
