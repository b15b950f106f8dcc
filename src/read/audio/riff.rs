//! Presents a WAV file with the sizes in its header corrected, as players do. Other files pass unchanged.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use symphonia::core::io::MediaSource;

pub struct RepairedFile {
    file: File,
    length: u64,
    position: u64,
    /// Bytes to show in place of the file's own, by offset.
    patches: Vec<(u64, u8)>,
}

impl RepairedFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut repaired = Self {
            length: file.metadata()?.len(),
            file,
            position: 0,
            patches: Vec::new(),
        };
        // A header that cannot be walked is left for the decoder to describe.
        let _ = repaired.find_patches();
        repaired.file.rewind()?;
        Ok(repaired)
    }

    fn find_patches(&mut self) -> io::Result<()> {
        if &self.word(0)? != b"RIFF" || &self.word(8)? != b"WAVE" {
            return Ok(());
        }
        let mut offset = 12;
        loop {
            let size = u32::from_le_bytes(self.word(offset + 4)?);
            if &self.word(offset)? == b"data" {
                // A recorder that was stopped, or wrote to a pipe, leaves a placeholder for the size.
                let present = self.length - offset - 8;
                let is_placeholder =
                    size == 0 || (size >= 0x7fff_0000 && u64::from(size) > present);
                let size = if is_placeholder {
                    present
                } else {
                    u64::from(size)
                };
                self.patch(offset + 4, size);
                self.patch(4, (offset + size).max(self.length - 8));
                return Ok(());
            }
            offset += 8 + u64::from(size).next_multiple_of(2);
        }
    }

    fn word(&mut self, offset: u64) -> io::Result<[u8; 4]> {
        let mut word = [0; 4];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut word)?;
        Ok(word)
    }

    fn patch(&mut self, offset: u64, size: u64) {
        self.patches
            .extend((offset..).zip(u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes()));
    }
}

impl Read for RepairedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        for &(offset, byte) in &self.patches {
            if (self.position..self.position + count as u64).contains(&offset) {
                buffer[(offset - self.position) as usize] = byte;
            }
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for RepairedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}

impl MediaSource for RepairedFile {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
