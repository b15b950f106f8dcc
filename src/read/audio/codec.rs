//! Turns a track's packets into samples.

use opus_pure::OpusDecoder;
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as Fault;
use symphonia::core::packet::Packet;

use super::CONVERT;
use super::mix::Speaker;
use crate::error::{Error, Result, fail};

/// RFC 6716: Opus is decoded at this rate, in packets of up to 120 ms.
const OPUS_RATE: u32 = 48_000;
const MAX_OPUS_FRAMES: usize = 5760;

/// Samples by channel, at the file's own rate.
#[derive(Debug, Clone, Default)]
pub struct Block {
    pub rate: u32,
    pub speakers: Vec<Speaker>,
    pub planes: Vec<Vec<f32>>,
}

impl Block {
    pub fn frames(&self) -> usize {
        self.planes.first().map_or(0, Vec::len)
    }
}

pub enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus(Box<OpusDecoder>, Vec<f32>),
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        let undecodable = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot be decoded ({cause}); {CONVERT}"))
        };
        if parameters.codec != CODEC_ID_OPUS {
            let decoder = symphonia::default::get_codecs()
                .make_audio_decoder(parameters, &AudioDecoderOptions::default());
            return decoder
                .map(Self::Symphonia)
                .map_err(|fault| undecodable(&fault));
        }
        // RFC 7845, section 5.1. MP4 keeps the same header with version 0, and big-endian.
        let Some(&[version, channels, .., gain_a, gain_b, 0]) = parameters
            .extra_data
            .as_ref()
            .and_then(|head| head.get(8..19))
        else {
            fail!("holds Opus with more than two channels; {CONVERT}")
        };
        let mut decoder = OpusDecoder::new(OPUS_RATE as i32, channels.into())
            .map_err(|cause| undecodable(&cause))?;
        decoder.gain_q8 = if version == 0 {
            i16::from_be_bytes
        } else {
            i16::from_le_bytes
        }([gain_a, gain_b])
        .into();
        Ok(Self::Opus(
            decoder.into(),
            vec![0.0; MAX_OPUS_FRAMES * usize::from(channels)],
        ))
    }

    /// None where only decoding shows it.
    pub fn rate(&self) -> Option<u32> {
        match self {
            Self::Symphonia(decoder) => decoder.codec_params().sample_rate.filter(|&rate| rate > 0),
            Self::Opus(..) => Some(OPUS_RATE),
        }
    }

    /// Whether the packet was sound; if it is damaged, `block` is left as it was.
    pub fn decode(&mut self, packet: &Packet, block: &mut Block) -> Result<bool> {
        match self {
            Self::Symphonia(decoder) => match decoder.decode(packet) {
                Ok(buffer) => {
                    buffer.copy_to_vecs_planar(&mut block.planes);
                    block.rate = buffer.spec().rate();
                    block.speakers = Speaker::layout(buffer.spec().channels());
                }
                Err(Fault::DecodeError(_) | Fault::IoError(_)) => return Ok(false),
                Err(fault) => fail!("cannot be decoded ({fault}); {CONVERT}"),
            },
            Self::Opus(decoder, samples) => {
                let Ok(frames) = decoder.decode(&packet.data, MAX_OPUS_FRAMES, samples) else {
                    return Ok(false);
                };
                let (channels, kept) = (
                    decoder.channels(),
                    frames.saturating_sub(packet.trim_end.get() as usize),
                );
                let plane = |channel| {
                    samples
                        .iter()
                        .skip(channel)
                        .step_by(channels)
                        .take(kept)
                        .copied()
                        .collect()
                };
                *block = Block {
                    rate: OPUS_RATE,
                    speakers: Speaker::unnamed(channels),
                    planes: (0..channels).map(plane).collect(),
                };
            }
        }
        Ok(true)
    }
}
