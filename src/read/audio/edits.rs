//! Which stretches of a track are played, and when: an MP4's edit list, or another container's delay.

use std::collections::VecDeque;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;

use re_mp4::{BoxHeader, BoxType, MoovBox, ReadBox, skip_box};

use super::CONVERT;
use crate::error::{Error, Result, fail};

/// In seconds.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    Silence(f64),
    /// Of the decoded track.
    Play(Range<f64>),
}

/// The whole of a track whose first sample is at `start`, which is negative for an encoder's priming.
pub fn starting_at(start: f64) -> VecDeque<Edit> {
    [
        Edit::Silence(start.max(0.0)),
        Edit::Play((-start).max(0.0)..f64::INFINITY),
    ]
    .into()
}

/// What an MP4 says of its tracks that the demuxer does not pass on.
pub struct Movie(MoovBox);

impl Movie {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path).map_err(Error::new)?);
        let mut find = || -> re_mp4::Result<MoovBox> {
            loop {
                match BoxHeader::read(&mut file)? {
                    BoxHeader {
                        name: BoxType::MoovBox,
                        size,
                    } => return MoovBox::read_box(&mut file, size),
                    BoxHeader { size, .. } => skip_box(&mut file, size.max(8))?,
                }
            }
        };
        find().map(Self).map_err(|cause| {
            Error::new(format!("its edit list cannot be read ({cause}); {CONVERT}"))
        })
    }

    pub fn is_enabled(&self, track: u32) -> bool {
        self.0
            .traks
            .iter()
            .any(|trak| trak.tkhd.track_id == track && trak.tkhd.flags & 1 == 1)
    }

    /// ISO/IEC 14496-12, section 8.6.6.
    pub fn edits(&self, track: u32) -> Result<VecDeque<Edit>> {
        let trak = self.0.traks.iter().find(|trak| trak.tkhd.track_id == track);
        let list = trak
            .and_then(|trak| trak.edts.as_ref()?.elst.as_ref())
            .filter(|list| !list.entries.is_empty());
        let Some((trak, list)) = trak.zip(list) else {
            return Ok(starting_at(0.0));
        };
        let (mut edits, mut played) = (VecDeque::new(), 0.0);
        for entry in &list.entries {
            let length = entry.segment_duration as f64 / f64::from(self.0.mvhd.timescale.max(1));
            if [u32::MAX.into(), u64::MAX].contains(&entry.media_time) {
                edits.push_back(Edit::Silence(length));
                continue;
            }
            let start = entry.media_time as f64 / f64::from(trak.mdia.mdhd.timescale.max(1));
            // Lengths are rounded to the movie's coarser clock, so neighbours may overlap a little.
            if start < played - 0.01 || entry.media_rate != 1 {
                fail!("its edit list repeats, reorders or slows the sound; {CONVERT}");
            }
            // A fragmented file does not know its length.
            played = if length == 0.0 {
                f64::INFINITY
            } else {
                start + length
            };
            edits.push_back(Edit::Play(start..played));
        }
        Ok(edits)
    }
}
