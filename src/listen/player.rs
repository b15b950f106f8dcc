//! Plays a song from some moment on, and knows which moment is being heard. Dropping it stops the sound.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::sound::Output;
use crate::cancel::Cancel;
use crate::error::{Error, Result, contain, fail};
use crate::read::audio::{AudioStream, Mix, SAMPLE_RATE};

/// Samples written at a time: 10 ms of stereo.
const CHUNK: usize = 2 * SAMPLE_RATE / 100;

#[derive(Debug)]
struct Position {
    /// The moment that was heard at an instant; none until sound begins.
    heard: Option<(f64, Instant)>,
    /// The clock may not run past what has been handed to the device.
    written: f64,
    /// The latest moment reported, since a device's estimates jitter.
    reported: f64,
    /// The song's length, once its end has been written.
    end: Option<f64>,
    failure: Option<Error>,
}

#[derive(Debug)]
pub struct Player {
    position: Arc<Mutex<Position>>,
    stop: Cancel,
}

fn lock(position: &Mutex<Position>) -> MutexGuard<'_, Position> {
    position.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_local() -> Result<()> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if (is_set("SSH_CONNECTION") || is_set("SSH_TTY")) && !is_set("PULSE_SERVER") {
        fail!("there is no sound over SSH, unless PULSE_SERVER names a forwarded sound server");
    }
    Ok(())
}

/// Why sound cannot be played here, if it cannot.
pub fn check_sound() -> Result<()> {
    check_local().and_then(|()| Output::open().map(drop))
}

impl Player {
    pub fn start(path: &Path, from: f64) -> Result<Self> {
        check_local()?;
        let stream = AudioStream::open(path, Mix::Stereo)?;
        let player = Self::at(Position {
            heard: None,
            written: from,
            reported: from,
            end: None,
            failure: None,
        });
        let (position, stop) = (player.position.clone(), player.stop.clone());
        std::thread::spawn(move || {
            let failure = contain(|| play(stream, from, &position, &stop)).err();
            lock(&position).failure = failure;
        });
        Ok(player)
    }

    /// Runs on a clock, without sound.
    pub fn muted(from: f64, end: f64) -> Self {
        Self::at(Position {
            heard: Some((from, Instant::now())),
            written: end,
            reported: from,
            end: Some(end),
            failure: None,
        })
    }

    fn at(position: Position) -> Self {
        Self {
            position: Arc::new(position.into()),
            stop: Cancel::default(),
        }
    }

    /// Seconds into the song, which never go back, and whether that is its end.
    pub fn position(&self) -> Result<(f64, bool)> {
        let mut position = lock(&self.position);
        position.failure.clone().map_or(Ok(()), Err)?;
        let now = position
            .heard
            .map_or(0.0, |(seconds, at)| seconds + at.elapsed().as_secs_f64());
        position.reported = position.reported.max(now.min(position.written));
        Ok((
            position.reported,
            position.end.is_some_and(|end| position.reported >= end),
        ))
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

fn play(
    mut stream: AudioStream,
    from: f64,
    position: &Mutex<Position>,
    stop: &Cancel,
) -> Result<()> {
    let mut output = Output::open()?;
    let seconds = |samples: usize| samples as f64 / (2 * SAMPLE_RATE) as f64;
    // Decoding up to the start, and not seeking, keeps the time the same as the features have it.
    let (first, mut passed) = (2 * (from * SAMPLE_RATE as f64) as usize, 0);
    while let Some(block) = stream.next_block()? {
        stop.check()?;
        let skipped = first.saturating_sub(passed).min(block.len());
        passed += skipped;
        for chunk in block[skipped..].chunks(CHUNK) {
            stop.check()?;
            let waiting = output.write(chunk)?;
            passed += chunk.len();
            let mut position = lock(position);
            (position.written, position.heard) = (
                seconds(passed),
                Some((seconds(passed) - waiting, Instant::now())),
            );
        }
    }
    lock(position).end = Some(seconds(passed));
    // Silence pushes the last of the song out of the device's buffer.
    for chunks in 1..=100 {
        stop.check()?;
        let waiting = output.write(&[0.0; CHUNK])?;
        lock(position).heard = Some((seconds(passed + chunks * CHUNK) - waiting, Instant::now()));
    }
    Ok(())
}
