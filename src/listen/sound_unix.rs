//! Sound through PulseAudio (which PipeWire also speaks) or ALSA. Their libraries are loaded at run time,
//! so building needs neither.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

use crate::error::{Error, Result, fail};
use crate::read::audio::SAMPLE_RATE;

/// Seconds of sound that wait in the system's buffer.
const BUFFER: f64 = 0.08;

type Handle = *mut c_void;

/// An open stream of interleaved stereo.
pub struct Output {
    library: Library,
    handle: Handle,
    is_pulse: bool,
}

/// Calls a C function of `library` by name.
macro_rules! call {
    ($library:expr, $name:literal, ($($argument:expr => $type:ty),*) -> $result:ty) => {
        // SAFETY: each use states the signature that the library's header gives, and passes only pointers
        // to live values, or the handle that the same library returned.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> $result>($name).map(|function| function($($argument),*)) }.map_err(Error::new)
    };
}

fn load(name: &str) -> Result<Library> {
    // SAFETY: these system libraries have no initialisers with preconditions.
    unsafe { Library::new(name) }.map_err(Error::new)
}

impl Output {
    pub fn open() -> Result<Self> {
        Self::pulse().or_else(|_| Self::alsa()).map_err(|_| {
            Error::new("no sound device answers, through PulseAudio, PipeWire or ALSA")
        })
    }

    fn pulse() -> Result<Self> {
        #[repr(C)]
        struct SampleSpec(c_int, u32, u8);
        const PLAYBACK: c_int = 1;
        const FLOAT32: c_int = if cfg!(target_endian = "little") { 5 } else { 6 };
        let library = load("libpulse-simple.so.0")?;
        let spec = SampleSpec(FLOAT32, SAMPLE_RATE as u32, 2);
        // Of the buffer's five sizes only the target length is set.
        let sizes = [
            u32::MAX,
            (BUFFER * SAMPLE_RATE as f64) as u32 * 8,
            u32::MAX,
            u32::MAX,
            u32::MAX,
        ];
        let name = c"affectid".as_ptr();
        let handle = call!(library, "pa_simple_new", (
            null() => *const c_char, name => *const c_char, PLAYBACK => c_int, null() => *const c_char, name => *const c_char,
            &spec => *const SampleSpec, null() => *const c_void, &sizes => *const [u32; 5], null_mut() => *mut c_int
        ) -> Handle)?;
        if handle.is_null() {
            fail!("no PulseAudio server");
        }
        Ok(Self {
            library,
            handle,
            is_pulse: true,
        })
    }

    fn alsa() -> Result<Self> {
        const FLOAT32: c_int = if cfg!(target_endian = "little") {
            14
        } else {
            15
        };
        const INTERLEAVED: c_int = 3;
        // ALSA would otherwise print its complaints over the screen.
        extern "C" fn ignore() {}
        let library = load("libasound.so.2")?;
        call!(library, "snd_lib_error_set_handler", (ignore => extern "C" fn()) -> c_int)?;
        let mut handle = null_mut();
        if call!(library, "snd_pcm_open", (&mut handle => *mut Handle, c"default".as_ptr() => *const c_char, 0 => c_int, 0 => c_int) -> c_int)?
            < 0
        {
            fail!("no ALSA device");
        }
        let output = Self {
            library,
            handle,
            is_pulse: false,
        };
        let status = call!(output.library, "snd_pcm_set_params", (
            handle => Handle, FLOAT32 => c_int, INTERLEAVED => c_int, 2 => c_uint, SAMPLE_RATE as c_uint => c_uint, 1 => c_int,
            (BUFFER * 1e6) as c_uint => c_uint
        ) -> c_int)?;
        if status < 0 {
            Err(Error::new("the ALSA device refuses the format"))
        } else {
            Ok(output)
        }
    }

    /// Blocks until there is room, and returns the seconds of sound that are written but not yet heard.
    pub fn write(&mut self, mut samples: &[f32]) -> Result<f64> {
        const STOPPED: &str = "the sound device stopped answering";
        let (library, handle) = (&self.library, self.handle);
        if self.is_pulse {
            let status = call!(library, "pa_simple_write", (handle => Handle, samples.as_ptr() => *const f32, size_of_val(samples) => usize, null_mut() => *mut c_int) -> c_int)?;
            let microseconds = call!(library, "pa_simple_get_latency", (handle => Handle, null_mut() => *mut c_int) -> u64)?;
            return if status < 0 || microseconds == u64::MAX {
                Err(Error::new(STOPPED))
            } else {
                Ok(microseconds as f64 / 1e6)
            };
        }
        while !samples.is_empty() {
            let frames = call!(library, "snd_pcm_writei", (handle => Handle, samples.as_ptr() => *const f32, (samples.len() / 2) as c_ulong => c_ulong) -> c_long)?;
            if frames < 0
                && call!(library, "snd_pcm_recover", (handle => Handle, frames as c_int => c_int, 1 => c_int) -> c_int)?
                    < 0
            {
                fail!("{STOPPED}");
            }
            samples = &samples[2 * frames.max(0) as usize..];
        }
        let mut frames: c_long = 0;
        call!(library, "snd_pcm_delay", (handle => Handle, &mut frames => *mut c_long) -> c_int)?;
        Ok(frames.max(0) as f64 / SAMPLE_RATE as f64)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let _ = match self.is_pulse {
            true => call!(self.library, "pa_simple_free", (self.handle => Handle) -> ()),
            false => {
                call!(self.library, "snd_pcm_close", (self.handle => Handle) -> c_int).map(drop)
            }
        };
    }
}
