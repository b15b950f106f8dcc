//! Streams an audio file at 44,100 Hz, keeping its time true across damage.

use std::path::{Path, PathBuf};

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::mp3_gaps::Mp3Gaps;
use super::resample::Resampler;
use super::riff::RepairedFile;
use crate::error::{Error, InFile, Result, contain, fail};
use crate::limits;

pub const SAMPLE_RATE: usize = 44_100;

/// Float files may exceed ±1, but a sample this large is not sound.
const LARGEST_SAMPLE: f32 = 1e5;
const BLOCK_FRAMES: usize = 16_384;
const CONVERT: &str = "convert it with `ffmpeg -i INPUT OUTPUT.flac`";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mix {
    /// The average of all channels.
    Mono = 1,
    /// Interleaved left and right; any other number of channels is averaged into both.
    Stereo = 2,
}

pub struct AudioStream {
    path: PathBuf,
    format: Box<dyn FormatReader>,
    track: Track,
    mp3_gaps: Option<Mp3Gaps>,
    mix: Mix,
    /// The rate of the decoded buffers, once one has been seen.
    rate: Option<u32>,
    resampler: Option<Resampler>,
    planes: Vec<Vec<f32>>,
    mixed: Vec<f32>,
    /// Frames delivered or owed so far, at the file's own rate.
    frames: u64,
    /// Frames of silence that stand for damage: where the first began, and how many in all.
    damage: Option<(u64, u64)>,
    /// Frames of silence still to deliver before `planes`.
    owed_silence: u64,
    planes_waiting: bool,
    cut_short: bool,
    ended: bool,
}

struct Track {
    id: u32,
    decoder: Box<dyn AudioDecoder>,
    declared_rate: u32,
    declared_frames: Option<u64>,
    /// Frames in one unit of the container's time stamps.
    frames_per_tick: f64,
    next_stamp: Option<i64>,
    is_aac: bool,
}

impl Track {
    fn of(format: &dyn FormatReader) -> Result<Self> {
        let Some(track) = format.default_track(TrackType::Audio) else { fail!("holds no audio track") };
        let Some(codec) = track.codec_params.as_ref().and_then(|params| params.audio()) else {
            fail!("its codec is unknown; {CONVERT}")
        };
        if codec.codec == CODEC_ID_OPUS {
            fail!("the codec is Opus, which cannot be decoded here; {CONVERT}");
        }
        let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &AudioDecoderOptions::default());
        let decoder = decoder.map_err(|fault| Error::new(format!("cannot be decoded ({fault}); {CONVERT}")))?;
        let declared_rate = codec.sample_rate.unwrap_or(SAMPLE_RATE as u32);
        if !limits::SAMPLE_RATE.contains(&declared_rate) {
            fail!("its sample rate of {declared_rate} Hz is outside the limit of {:?}", limits::SAMPLE_RATE);
        }
        let tick = |base: symphonia::core::units::TimeBase| f64::from(base.numer.get()) / f64::from(base.denom.get());
        Ok(Self {
            id: track.id,
            decoder,
            declared_rate,
            declared_frames: track.num_frames,
            frames_per_tick: track.time_base.map_or(1.0, |base| tick(base) * f64::from(declared_rate)),
            next_stamp: None,
            is_aac: codec.codec == CODEC_ID_AAC,
        })
    }
}

impl AudioStream {
    pub fn open(path: &Path, mix: Mix) -> Result<Self> {
        contain(|| Self::probe(path, mix)).in_file(path)
    }

    fn probe(path: &Path, mix: Mix) -> Result<Self> {
        let file = RepairedFile::open(path).map_err(Error::new)?;
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        let format = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|fault| {
                Error::new(format!("is not a readable WAV, FLAC, MP3, Ogg, AIFF or M4A file ({fault})"))
            })?;
        let is_mp3 = format.format_info().short_name == "mp3";
        let stream = Self {
            path: path.to_owned(),
            track: Track::of(format.as_ref())?,
            mp3_gaps: is_mp3.then(|| Mp3Gaps::open(path)).transpose().map_err(Error::new)?,
            format,
            mix,
            rate: None,
            resampler: None,
            planes: Vec::new(),
            mixed: Vec::new(),
            frames: 0,
            damage: None,
            owed_silence: 0,
            planes_waiting: false,
            cut_short: false,
            ended: false,
        };
        limits::check_length(stream.declared_seconds().unwrap_or(0.0), 0.0)?;
        Ok(stream)
    }

    /// The length that the header states, which only decoding can confirm.
    pub fn declared_seconds(&self) -> Option<f64> {
        self.track.declared_frames.map(|frames| frames as f64 / f64::from(self.track.declared_rate))
    }

    /// The next samples, or none at the end.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        if self.ended {
            return Ok(None);
        }
        contain(|| self.fill()).in_file(&self.path)?;
        match &mut self.resampler {
            Some(resampler) => resampler.convert(&self.mixed, self.ended).map(Some).in_file(&self.path),
            None => Ok(Some(&self.mixed)),
        }
    }

    /// What a user should know about this file, once it has been read to its end.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some((first, length)) = self.damage {
            let (first, length) = (self.seconds(first), self.seconds(length));
            warnings.push(format!("{length:.2} s of damaged audio became silence, first at {first:.2} s"));
        }
        let (seconds, declared) = (self.seconds(self.frames), self.declared_seconds());
        // Without a length in its header, an MP3's declared length is a guess from the first frames.
        let trusted = declared.filter(|_| self.mp3_gaps.as_ref().is_none_or(Mp3Gaps::has_length_tag));
        match trusted {
            Some(declared) if declared - seconds > 0.1 => {
                warnings.push(format!("the audio ends at {seconds:.2} s, but its header states {declared:.2} s"));
            }
            _ if self.cut_short && trusted.is_none() => {
                warnings.push(format!("the audio breaks off at {seconds:.2} s"))
            }
            _ => {}
        }
        if self.track.is_aac && self.track.declared_rate <= 24_000 {
            warnings.push(format!("low-rate AAC may be HE-AAC, whose upper band is not decoded; {CONVERT}"));
        }
        warnings
    }

    fn seconds(&self, frames: u64) -> f64 {
        frames as f64 / f64::from(self.rate.unwrap_or(self.track.declared_rate))
    }

    fn fill(&mut self) -> Result<()> {
        self.mixed.clear();
        let block = BLOCK_FRAMES * self.mix as usize;
        while self.mixed.len() < block && !self.ended {
            if self.owed_silence > 0 {
                let frames = self.owed_silence.min(BLOCK_FRAMES as u64);
                self.mixed.resize(self.mixed.len() + frames as usize * self.mix as usize, 0.0);
                self.owed_silence -= frames;
            } else if std::mem::take(&mut self.planes_waiting) {
                self.mix_planes()?;
            } else {
                self.read_packet()?;
                limits::check_length(self.seconds(self.frames), 0.0)?;
            }
        }
        if self.ended && self.rate.is_none() {
            fail!("holds no audio that can be decoded");
        }
        Ok(())
    }

    fn read_packet(&mut self) -> Result<()> {
        match self.format.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track.id => return self.decode(&packet),
            Ok(Some(_)) => {}
            Ok(None) => self.ended = true,
            // A chained Ogg stream starts over with new headers.
            Err(Fault::ResetRequired) => self.track = Track::of(self.format.as_ref())?,
            Err(Fault::IoError(cause)) if cause.kind() != std::io::ErrorKind::UnexpectedEof => fail!("{cause}"),
            Err(_) => (self.ended, self.cut_short) = (true, true),
        }
        Ok(())
    }

    fn decode(&mut self, packet: &Packet) -> Result<()> {
        let decoded = match self.track.decoder.decode(packet) {
            Ok(buffer) => {
                buffer.copy_to_vecs_planar(&mut self.planes);
                Some((buffer.spec().rate(), buffer.frames()))
            }
            Err(Fault::DecodeError(_) | Fault::IoError(_)) => None,
            Err(fault) => fail!("cannot be decoded at {:.2} s ({fault}); {CONVERT}", self.seconds(self.frames)),
        };
        let ticks = packet.dur.get() + packet.trim_start.get() + packet.trim_end.get();
        let skipped_ticks = match &mut self.mp3_gaps {
            Some(gaps) => gaps
                .frames_lost_before(&packet.data, decoded.is_some())
                .map_err(Error::new)?
                .map(|frames| frames * ticks),
            None => Some(
                self.track.next_stamp.map_or(0, |expected| packet.pts.get().saturating_sub(expected).max(0) as u64),
            ),
        };
        let Some(skipped_ticks) = skipped_ticks else { return Ok(()) };
        self.track.next_stamp = Some(packet.pts.get().saturating_add_unsigned(ticks));
        let frames_per_tick = self.track.frames_per_tick;
        let in_frames = |ticks: u64| (ticks as f64 * frames_per_tick).round() as u64;
        // Containers that stamp in milliseconds jitter by less than a packet.
        if skipped_ticks > ticks / 2 && ticks > 0 {
            self.replace_with_silence(in_frames(skipped_ticks));
        }
        match decoded {
            Some((_, 0)) => {}
            Some((rate, frames)) => {
                self.adopt_rate(rate)?;
                self.frames += frames as u64;
                self.planes_waiting = true;
            }
            None => self.replace_with_silence(in_frames(packet.dur.get())),
        }
        Ok(())
    }

    fn adopt_rate(&mut self, rate: u32) -> Result<()> {
        match self.rate.replace(rate) {
            Some(earlier) if earlier != rate => fail!("its sample rate changes from {earlier} to {rate} Hz; {CONVERT}"),
            None if rate as usize != SAMPLE_RATE => {
                self.resampler = Some(Resampler::new(rate as usize, SAMPLE_RATE, self.mix as usize)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn replace_with_silence(&mut self, frames: u64) {
        self.damage.get_or_insert((self.frames, 0)).1 += frames;
        self.owed_silence += frames;
        self.frames += frames;
    }

    fn mix_planes(&mut self) -> Result<()> {
        let start = self.mixed.len();
        if let (Mix::Stereo, [left, right]) = (self.mix, &self.planes[..]) {
            self.mixed.extend(left.iter().zip(right).flat_map(|(&left, &right)| [left, right]));
        } else if let [first, others @ ..] = &mut self.planes[..] {
            for other in others.iter() {
                for (sum, sample) in first.iter_mut().zip(other) {
                    *sum += sample;
                }
            }
            let gain = 1.0 / (others.len() + 1) as f32;
            match self.mix {
                Mix::Mono => self.mixed.extend(first.iter().map(|sum| sum * gain)),
                Mix::Stereo => self.mixed.extend(first.iter().flat_map(|sum| [sum * gain; 2])),
            }
        }
        if !self.mixed[start..].iter().fold(true, |sound, sample| sound & (sample.abs() <= LARGEST_SAMPLE)) {
            fail!("a sample before {:.2} s is not finite, or far beyond full scale", self.seconds(self.frames));
        }
        Ok(())
    }
}
