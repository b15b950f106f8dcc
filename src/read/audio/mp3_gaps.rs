//! Notices MP3 frames that the demuxer passed over.
//!
//! MP3 frames carry no time stamp, so a frame with a damaged header simply vanishes and everything after
//! it comes early. Following the packets through the file's bytes shows where, and about how much, was lost.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

pub struct Mp3Gaps {
    file: BufReader<File>,
    window: Vec<u8>,
    has_length_tag: bool,
    packets: u64,
    packet_bytes: u64,
    /// Bytes since the last frame that was known to be one.
    lost_bytes: usize,
}

impl Mp3Gaps {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = BufReader::new(File::open(path)?);
        Ok(Self {
            file,
            window: Vec::new(),
            has_length_tag: false,
            packets: 0,
            packet_bytes: 0,
            lost_bytes: 0,
        })
    }

    /// Whether a Xing, Info or VBRI frame before the music states its length.
    pub fn has_length_tag(&self) -> bool {
        self.has_length_tag
    }

    /// Moves on to this packet. Returns whether it follows a frame or a tag directly, and so can be trusted to be one.
    pub fn reach(&mut self, packet: &[u8]) -> io::Result<bool> {
        let skipped = self.skip_to(packet)?;
        let holds = |tags: &[&[u8]]| {
            tags.iter()
                .any(|tag| skipped.windows(tag.len()).any(|bytes| bytes == *tag))
        };
        if self.packets == 0 {
            self.has_length_tag = holds(&[b"Xing", b"Info", b"VBRI"]);
        // Files joined end to end have tags between them, and no music is missing there.
        } else if !(skipped.starts_with(b"ID3")
            || skipped.starts_with(b"TAG")
            || holds(&[b"Xing", b"Info"]))
        {
            self.lost_bytes += skipped.len();
        }
        Ok(self.lost_bytes == 0)
    }

    /// The frames lost before the packet just reached: exact at a constant bit rate, and otherwise an estimate from
    /// the mean frame size. None if the packet is itself only damage that happened to look like a header.
    pub fn frames_lost_before(&mut self, packet: &[u8], is_decodable: bool) -> Option<u64> {
        if self.lost_bytes > 0 && !is_decodable {
            self.lost_bytes += packet.len();
            return None;
        }
        let lost = std::mem::take(&mut self.lost_bytes) as f64 * self.packets as f64
            / self.packet_bytes.max(1) as f64;
        self.packets += 1;
        self.packet_bytes += packet.len() as u64;
        Some(lost.round() as u64)
    }

    /// Reads past `packet`, and returns the bytes that came before it.
    fn skip_to(&mut self, packet: &[u8]) -> io::Result<Vec<u8>> {
        self.window.resize(packet.len(), 0);
        self.file.read_exact(&mut self.window)?;
        let mut skipped = Vec::new();
        if self.window != packet {
            let mut window = VecDeque::from(self.window.clone());
            while !window.iter().eq(packet) {
                let mut next = [0];
                self.file.read_exact(&mut next)?;
                skipped.extend(window.pop_front());
                window.push_back(next[0]);
            }
        }
        Ok(skipped)
    }
}
