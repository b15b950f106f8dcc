//! The stated limits. Input beyond them is refused before any heavy work.

use std::ops::RangeInclusive;

use crate::error::{Result, fail};

pub const SONG_SECONDS: f64 = 12.0 * 3600.0;
pub const SONG_ROWS: usize = 2_000_000;
/// Rows per second.
pub const RATE: RangeInclusive<f64> = 0.01..=100.0;
/// Samples per second in an audio file.
pub const SAMPLE_RATE: RangeInclusive<u32> = 1000..=768_000;
/// Any of `na`, `nb`, `nc`, `nd`, `nf` and `order`, and the number of time constants.
pub const ORDER: usize = 30;
/// `nk`, in rows.
pub const DELAY: usize = 200;
/// A time constant, in seconds.
pub const TAU: RangeInclusive<f64> = 0.001..=SONG_SECONDS;
/// Of an interval. Beyond it, the random draws behind a test are too few.
pub const LEVEL: RangeInclusive<f64> = 0.5..=0.999;
pub const RIDGE: RangeInclusive<f64> = 0.0..=1e9;
/// Of a model that is fitted whole.
pub const PARAMETERS: usize = 4000;
/// Of a model.
pub const INPUTS: usize = 10_000;
/// Inputs whose effects are estimated together.
pub const EFFECT_INPUTS: usize = 40;
/// Rated rows × features, beyond which the workbench holds only some of the features: 200 MB.
pub const VALUES_HELD: usize = 25_000_000;
pub const OUTPUTS: usize = 32;
/// Size of a table or a MIDI file, which are read whole.
pub const FILE_BYTES: u64 = 1 << 30;
/// Size of a number in a table; fourth powers of it must stay finite.
pub const MAGNITUDE: f64 = 1e30;
/// Songs in a support vector regression, whose kernel matrix grows with their square.
pub const SVR_SONGS: usize = 5000;

/// Whether a model's inputs are too many to be fitted whole. A few dozen are never the cause of too many parameters.
pub fn is_too_wide(inputs: usize, parameters: impl FnOnce() -> usize) -> bool {
    inputs > 400 || inputs > 64 && parameters() > PARAMETERS
}

pub fn check_rate(rate: f64) -> Result<()> {
    if !RATE.contains(&rate) {
        fail!(
            "rate {rate} is outside the limit of {} to {} rows per second",
            RATE.start(),
            RATE.end()
        );
    }
    Ok(())
}

pub fn check_length(seconds: f64, rate: f64) -> Result<()> {
    if seconds > SONG_SECONDS {
        fail!(
            "{seconds:.0} s is beyond the limit of {} hours for one song",
            SONG_SECONDS / 3600.0
        );
    }
    if seconds * rate > SONG_ROWS as f64 {
        fail!(
            "{seconds:.0} s at {rate} rows per second is beyond the limit of {SONG_ROWS} rows for one song"
        );
    }
    Ok(())
}
/// Listeners, or songs, whichever are fewer, in an analysis of the listeners.
pub const CROSSED: usize = 500;
