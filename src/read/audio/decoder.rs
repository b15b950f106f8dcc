//! Decodes a file's audio track at its own rate, keeping its time true across edits and damage.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::Duration;

use super::CONVERT;
use super::codec::{Block, Codec};
use super::edits::{self, Edit, Movie};
use super::mp3_gaps::Mp3Gaps;
use super::riff::RepairedFile;
use crate::error::{Error, InFile, Result, contain, fail};
use crate::limits;

/// Float files may exceed ±1, but a sample this large is not sound.
const LARGEST_SAMPLE: f32 = 1e5;
/// Long silences are delivered in pieces of this many frames.
const SILENT_FRAMES: f64 = 16_384.0;

/// Seconds by which a packet of unstated length may be late without a gap: more than Vorbis's longest block.
const UNTIMED_JITTER: f64 = 0.2;

pub struct Decoder {
    path: PathBuf,
    format: Box<dyn FormatReader>,
    track: Track,
    mp3_gaps: Option<Mp3Gaps>,
    /// Those still to come. Matroska's follow from its first time stamp.
    edits: Option<VecDeque<Edit>>,
    /// The first stamp of any track, at which a Matroska file begins to play.
    first_stamp: Option<i64>,
    /// Decoded, and waiting behind any silence that stands for damage.
    decoded: Block,
    is_waiting: bool,
    owed_silence: f64,
    /// Seconds of the track that have been edited, and seconds that have been delivered.
    passed: f64,
    pub seconds: f64,
    delivered: Block,
    /// Seconds of silence that stand for damage: where the first began, and how many in all.
    damage: Option<(f64, f64)>,
    cut_short: bool,
    ended: bool,
}

struct Track {
    id: u32,
    parameters: AudioCodecParameters,
    codec: Codec,
    /// An MP3's other decoders, each for one rate and number of channels.
    spare_codecs: Vec<Codec>,
    /// Seconds in one unit of the container's time stamps.
    tick: f64,
    /// In ticks.
    length: Option<u64>,
    priming: f64,
    next_stamp: Option<i64>,
}

impl Track {
    fn of(format: &dyn FormatReader, movie: Option<&Movie>) -> Result<Self> {
        let mut audio = format
            .tracks()
            .iter()
            .filter(|track| track.track_type() == Some(TrackType::Audio));
        let enabled = movie.and_then(|movie| audio.find(|track| movie.is_enabled(track.id)));
        let Some(track) = enabled.or(format.default_track(TrackType::Audio)) else {
            fail!("holds no audio track that is known; {CONVERT}")
        };
        let Some(parameters) = track
            .codec_params
            .as_ref()
            .and_then(|parameters| parameters.audio())
        else {
            fail!("its codec is unknown; {CONVERT}")
        };
        let codec = Codec::new(parameters)?;
        let rate = f64::from(codec.rate().unwrap_or(1));
        Ok(Self {
            id: track.id,
            tick: track.time_base.map_or(1.0 / rate, |base| {
                f64::from(base.numer.get()) / f64::from(base.denom.get())
            }),
            length: track
                .num_frames
                .filter(|_| movie.is_none())
                .or(track.duration.map(Duration::get)),
            // The other decoders drop their own.
            priming: track
                .delay
                .filter(|_| parameters.codec == CODEC_ID_OPUS)
                .map_or(0.0, |frames| f64::from(frames) / rate),
            parameters: parameters.clone(),
            codec,
            spare_codecs: Vec::new(),
            next_stamp: None,
        })
    }

    /// MP3s that were joined may differ in rate or channels, which a decoder keeps for life.
    fn decode_otherwise(
        &mut self,
        packet: &Packet,
        block: &mut Block,
        is_trusted: bool,
    ) -> Result<bool> {
        let known = self.spare_codecs.len();
        self.spare_codecs.extend(
            is_trusted
                .then(|| Codec::new(&self.parameters))
                .transpose()?,
        );
        for spare in &mut self.spare_codecs {
            if spare.decode(packet, block)? {
                std::mem::swap(spare, &mut self.codec);
                return Ok(true);
            }
        }
        self.spare_codecs.truncate(known);
        Ok(false)
    }
}

impl Decoder {
    pub fn open(path: &Path) -> Result<Self> {
        contain(|| Self::probe(path)).in_file(path)
    }

    fn probe(path: &Path) -> Result<Self> {
        let source = MediaSourceStream::new(
            Box::new(RepairedFile::open(path).map_err(Error::new)?),
            Default::default(),
        );
        let format = symphonia::default::get_probe().probe(
            &Hint::new(),
            source,
            Default::default(),
            Default::default(),
        );
        let format = format.map_err(|fault| {
            Error::new(format!(
                "is not a readable audio or video file ({fault}); {CONVERT}"
            ))
        })?;
        let container = format.format_info().short_name;
        let movie = (container == "isomp4")
            .then(|| Movie::read(path))
            .transpose()?;
        let track = Track::of(format.as_ref(), movie.as_ref())?;
        let edits = match movie {
            Some(movie) => Some(movie.edits(track.id)?),
            None => (container != "matroska").then(|| edits::starting_at(-track.priming)),
        };
        Ok(Self {
            path: path.to_owned(),
            mp3_gaps: (container == "mp3")
                .then(|| Mp3Gaps::open(path))
                .transpose()
                .map_err(Error::new)?,
            format,
            track,
            edits,
            first_stamp: None,
            decoded: Block::default(),
            is_waiting: false,
            owed_silence: 0.0,
            passed: 0.0,
            seconds: 0.0,
            delivered: Block::default(),
            damage: None,
            cut_short: false,
            ended: false,
        })
    }

    /// The track's length as its header states it. An untagged MP3's is only a guess from its first frames.
    pub fn declared_seconds(&self) -> Option<f64> {
        let is_stated = self.mp3_gaps.as_ref().is_none_or(Mp3Gaps::has_length_tag);
        self.track
            .length
            .filter(|_| is_stated)
            .map(|ticks| ticks as f64 * self.track.tick)
    }

    /// The next samples, or none at the end.
    pub fn next_block(&mut self) -> Result<Option<&Block>> {
        let has_more = contain(|| self.advance()).in_file(&self.path)?;
        Ok(has_more.then_some(&self.delivered))
    }

    /// What a user should know about this file, once it has been read to its end.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some((first, length)) = self.damage {
            warnings.push(format!(
                "{length:.2} s of damaged audio became silence, first at {first:.2} s"
            ));
        }
        match self.declared_seconds() {
            Some(declared) if self.ended && declared - self.passed > 0.1 => {
                warnings.push(format!(
                    "the audio ends at {:.2} s, but its header states {declared:.2} s",
                    self.passed
                ));
            }
            None if self.cut_short => {
                warnings.push(format!("the audio breaks off at {:.2} s", self.seconds))
            }
            _ => {}
        }
        if self.track.parameters.codec == CODEC_ID_AAC && self.decoded.rate <= 24_000 {
            warnings.push(format!(
                "low-rate AAC may be HE-AAC, whose upper band is not decoded; {CONVERT}"
            ));
        }
        warnings
    }

    /// Fills `delivered`, unless the file has ended.
    fn advance(&mut self) -> Result<bool> {
        loop {
            while !self.is_waiting && !self.ended {
                self.read_packet()?;
            }
            let (rate, owed) = (f64::from(self.decoded.rate), self.owed_silence);
            if rate == 0.0 {
                fail!("holds no audio that can be decoded");
            }
            let edits = self.edits.get_or_insert_default();
            let frames_in = |seconds: f64| (seconds * rate).round().max(0.0);
            let frames = match edits.front_mut() {
                None => return Ok(false),
                Some(Edit::Silence(seconds)) if frames_in(*seconds) > 0.0 => {
                    let frames = frames_in(*seconds).min(SILENT_FRAMES);
                    *seconds -= frames / rate;
                    self.deliver_silence(frames as usize)
                }
                Some(Edit::Play(span)) if frames_in(span.end - self.passed) > 0.0 => {
                    let is_silent = frames_in(owed) > 0.0;
                    if !is_silent && !self.is_waiting {
                        return Ok(false);
                    }
                    let at_hand = if is_silent {
                        frames_in(owed).min(SILENT_FRAMES)
                    } else {
                        self.decoded.frames() as f64
                    };
                    let end = at_hand.min(frames_in(span.end - self.passed));
                    let start = frames_in(span.start - self.passed).min(end);
                    self.passed += end / rate;
                    if is_silent {
                        self.owed_silence -= end / rate;
                        self.deliver_silence((end - start) as usize)
                    } else {
                        self.deliver(start as usize, end as usize)?
                    }
                }
                Some(_) => {
                    edits.pop_front();
                    0
                }
            };
            self.seconds += frames as f64 / rate;
            limits::check_length(self.seconds.max(self.passed), 0.0)?;
            if frames > 0 {
                return Ok(true);
            }
        }
    }

    fn deliver_silence(&mut self, frames: usize) -> usize {
        let Block { rate, speakers, .. } = &self.decoded;
        self.delivered = Block {
            rate: *rate,
            planes: vec![vec![0.0; frames]; speakers.len()],
            speakers: speakers.clone(),
        };
        frames
    }

    /// Takes the decoded frames up to `end`, and delivers those from `start`.
    fn deliver(&mut self, start: usize, end: usize) -> Result<usize> {
        self.delivered.rate = self.decoded.rate;
        self.delivered.speakers.clone_from(&self.decoded.speakers);
        self.delivered
            .planes
            .resize(self.decoded.planes.len(), Vec::new());
        for (taken, plane) in self
            .delivered
            .planes
            .iter_mut()
            .zip(&mut self.decoded.planes)
        {
            taken.clear();
            taken.extend_from_slice(&plane[start..end]);
            plane.drain(..end);
            if !taken.iter().fold(true, |sound, sample| {
                sound & (sample.abs() <= LARGEST_SAMPLE)
            }) {
                fail!(
                    "a sample before {:.2} s is not finite, or far beyond full scale",
                    self.passed
                );
            }
        }
        self.is_waiting = self.decoded.frames() > 0;
        Ok(end - start)
    }

    fn read_packet(&mut self) -> Result<()> {
        match self.format.next_packet() {
            Ok(Some(packet)) => {
                self.first_stamp.get_or_insert(packet.pts.get().max(0));
                if packet.track_id == self.track.id {
                    return self.decode(packet);
                }
            }
            Ok(None) => self.ended = true,
            // A chained Ogg stream starts over with new headers.
            Err(Fault::ResetRequired) => self.track = Track::of(self.format.as_ref(), None)?,
            Err(Fault::IoError(cause)) if cause.kind() != std::io::ErrorKind::UnexpectedEof => {
                fail!("{cause}")
            }
            Err(_) => (self.ended, self.cut_short) = (true, true),
        }
        Ok(())
    }

    fn decode(&mut self, mut packet: Packet) -> Result<()> {
        let (track, stamp) = (&mut self.track, packet.pts.get());
        let start = stamp.saturating_sub(self.first_stamp.unwrap_or(0).min(stamp.max(0)));
        self.edits
            .get_or_insert_with(|| edits::starting_at(start as f64 * track.tick));
        let mut ticks = packet.dur.get() + packet.trim_start.get() + packet.trim_end.get();
        let mut is_trusted = false;
        if let Some(gaps) = &mut self.mp3_gaps {
            is_trusted = gaps.reach(&packet.data).map_err(Error::new)?;
            ticks = packet.dur.get();
            // The demuxer trims whatever lies beyond the length that it was told or guessed. Only the encoder's
            // padding is not music, and that is at most two frames.
            if !gaps.has_length_tag() || packet.trim_end.get() > 2 * ticks {
                packet.trim_end = Duration::ZERO;
            }
        }
        let mut is_sound = track.codec.decode(&packet, &mut self.decoded)?;
        let lost_ticks = match &mut self.mp3_gaps {
            Some(gaps) => {
                is_sound =
                    is_sound || track.decode_otherwise(&packet, &mut self.decoded, is_trusted)?;
                let Some(frames) = gaps.frames_lost_before(&packet.data, is_sound) else {
                    return Ok(());
                };
                frames * ticks
            }
            None => track
                .next_stamp
                .map_or(0, |expected| stamp.saturating_sub(expected).max(0) as u64),
        };
        if is_sound && !limits::SAMPLE_RATE.contains(&self.decoded.rate) {
            fail!(
                "its sample rate of {} Hz is outside the limit of {:?}",
                self.decoded.rate,
                limits::SAMPLE_RATE
            );
        }
        // Containers that stamp in milliseconds jitter by less than a packet.
        let mut jitter = ticks / 2;
        if ticks == 0 && is_sound {
            // Matroska need not say how long a packet is, and gives laced packets one stamp.
            ticks =
                (self.decoded.frames() as f64 / f64::from(self.decoded.rate) / track.tick) as u64;
            ticks += track
                .next_stamp
                .map_or(0, |expected| expected.saturating_sub(stamp).max(0) as u64);
            jitter = (UNTIMED_JITTER / track.tick) as u64;
        }
        track.next_stamp = (ticks > 0).then(|| stamp.saturating_add_unsigned(ticks));
        let lost_ticks = if lost_ticks > jitter && ticks > 0 {
            lost_ticks
        } else {
            0
        };
        let lost = (lost_ticks + if is_sound { 0 } else { packet.dur.get() }) as f64 * track.tick;
        if lost > 0.0 {
            self.damage
                .get_or_insert((self.seconds + self.owed_silence, 0.0))
                .1 += lost;
            self.owed_silence += lost;
        }
        self.is_waiting = is_sound && self.decoded.frames() > 0;
        Ok(())
    }
}
