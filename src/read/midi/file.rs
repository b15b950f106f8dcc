//! Reads a MIDI file's events, with the small faults that players accept.

use std::path::Path;

use midly::{EventIter, Format, MetaMessage, Timing, TrackEvent, TrackEventKind};

use super::performance::Performance;
use super::score::Score;
use crate::error::{Error, InFile, Result, fail};

pub fn read(path: &Path) -> Result<Score> {
    parse(&crate::read::bytes(path)?).in_file(path)
}

pub fn parse(bytes: &[u8]) -> Result<Score> {
    let (header, tracks) =
        midly::parse(bytes).map_err(|cause| Error::new(format!("is not a MIDI file ({cause})")))?;
    if header.format == Format::Sequential {
        fail!("is MIDI format 2, a set of separate patterns; save it as format 0 or 1");
    }
    let mut events = Vec::new();
    let mut names = Vec::new();
    for (track, reader) in tracks.enumerate() {
        let reader = reader
            .map_err(|cause| Error::new(format!("track {} is damaged ({cause})", track + 1)))?;
        let (mut rest, mut status, mut tick, mut name) = (reader.unread(), None, 0, None);
        while let unread @ 1.. = rest.len() {
            let Some(event) = next_event(&mut rest, &mut status) else {
                fail!(
                    "track {} cannot be read past tick {tick}, {unread} bytes before its end; export it again",
                    track + 1
                )
            };
            tick += u64::from(event.delta.as_int());
            events.push((tick, track, event.kind));
            match event.kind {
                TrackEventKind::Meta(MetaMessage::TrackName(text)) => name = name.or(Some(text)),
                TrackEventKind::Meta(MetaMessage::EndOfTrack) => break,
                _ => {}
            }
        }
        names.push(
            String::from_utf8_lossy(name.unwrap_or_default())
                .trim()
                .to_owned(),
        );
    }
    check_complete(bytes, names.len())?;
    events.sort_by_key(|(tick, ..)| *tick);

    let mut performance = Performance::new(names);
    let mut last_tick = 0;
    for (tick, track, event) in events {
        let ticks_per_second = match header.timing {
            Timing::Metrical(ticks_per_beat) => {
                f64::from(ticks_per_beat.as_int()) * performance.beats_per_second()
            }
            Timing::Timecode(frames, ticks_per_frame) => {
                f64::from(frames.as_f32()) * f64::from(ticks_per_frame)
            }
        };
        if ticks_per_second == 0.0 {
            fail!("its header gives a time division of zero");
        }
        performance.wait((tick - last_tick) as f64 / ticks_per_second);
        last_tick = tick;
        performance.play(track, event);
    }
    performance.finish()
}

/// Unlike the standard, players keep the running `status` across other events, and take a controller above 127.
fn next_event<'a>(rest: &mut &'a [u8], status: &mut Option<u8>) -> Option<TrackEvent<'a>> {
    let mut reader = EventIter::new(rest);
    *reader.running_status_mut() = *status;
    if let Some(Ok(event)) = reader.next() {
        (*rest, *status) = (reader.unread(), reader.running_status().or(*status));
        return Some(event);
    }
    let after_delta = rest.iter().position(|&byte| byte < 0x80)? + 1;
    let has_status = *rest.get(after_delta)? >= 0x80;
    let own = if has_status {
        rest[after_delta]
    } else {
        (*status)?
    };
    let (event, after) = rest
        .split_at_checked(after_delta + usize::from(has_status) + 2)
        .filter(|_| own >> 4 == 0xb)?;
    let mended = [&event[..after_delta], &[own, event[event.len() - 2], 127]].concat();
    (*rest, *status) = (after, Some(own));
    Some(EventIter::new(&mended).next()?.ok()?.to_static())
}

/// The parser ends quietly where a file is cut off, so the chunks' stated sizes are checked here.
fn check_complete(bytes: &[u8], tracks_read: usize) -> Result<()> {
    if !bytes.starts_with(b"MThd") {
        return Ok(());
    }
    let declared = usize::from(u16::from_be_bytes([bytes[10], bytes[11]]));
    let mut end = 0;
    for _ in 0..=declared {
        let size = bytes
            .get(end + 4..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |size| u32::from_be_bytes(*size));
        end = end.saturating_add(8 + size as usize);
    }
    if tracks_read < declared || end > bytes.len() {
        fail!(
            "is cut short or damaged: it does not hold the whole of the {declared} tracks that it declares"
        );
    }
    Ok(())
}
