//! The real binary in a pseudo-terminal, whose screen a terminal emulator keeps.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use super::Sandbox;
use super::sandbox::BINARY;

/// Generous, since it only bounds a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Pty {
    /// None once the terminal has been closed.
    master: Option<(Box<dyn MasterPty + Send>, File)>,
    child: Box<dyn Child + Send + Sync>,
    pub emulator: vt100::Parser,
    pub bytes_read: usize,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

impl Pty {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::shell(sandbox, &format!("exec \"$0\" {arguments}"))
    }

    /// In `script`, `$0` is the binary.
    pub fn shell(sandbox: &Sandbox, script: &str) -> Self {
        let pair = native_pty_system().openpty(size(120, 36)).unwrap();
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script, BINARY]);
        command.cwd(sandbox.path(""));
        ["NO_COLOR", "SSH_CONNECTION", "SSH_TTY", "PULSE_SERVER"]
            .into_iter()
            .for_each(|name| command.env_remove(name));
        [("TERM", "xterm-256color"), ("LC_ALL", "C.UTF-8")]
            .into_iter()
            .for_each(|(name, value)| command.env(name, value));
        sandbox
            .environment()
            .into_iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        // SAFETY: the master is open, and the descriptor is only borrowed to be duplicated.
        #[allow(unsafe_code)]
        let file = unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) }
            .try_clone_to_owned()
            .unwrap()
            .into();
        Self {
            master: Some((pair.master, file)),
            child,
            emulator: vt100::Parser::new(36.try_into().unwrap(), 120.try_into().unwrap(), 0),
            bytes_read: 0,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.master
            .as_mut()
            .unwrap()
            .1
            .write_all(keys.as_bytes())
            .unwrap();
    }

    /// Reads what comes within `time`.
    pub fn watch(&mut self, time: Duration) {
        let (deadline, mut buffer) = (Instant::now() + time, [0; 1 << 16]);
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let read = self.master.as_mut().and_then(|(_, file)| {
                let is_ready = poll(
                    &mut [PollFd::new(&*file, PollFlags::IN)],
                    Some(&Timespec::try_from(left).unwrap()),
                )
                .is_ok_and(|ready| ready > 0);
                is_ready.then(|| file.read(&mut buffer).ok())?
            });
            match read {
                Some(count @ 1..) => {
                    self.emulator.process(&buffer[..count]);
                    self.bytes_read += count;
                }
                _ => std::thread::sleep(deadline.saturating_duration_since(Instant::now())),
            }
        }
    }

    pub fn screen(&self) -> String {
        self.emulator.screen().contents()
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) {
            assert!(
                started.elapsed() < PATIENCE,
                "gave up waiting at:\n{}",
                self.screen()
            );
            self.watch(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(|pty| pty.screen().contains(text));
    }

    /// The exit code.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        self.wait_until(|pty| pty.child.try_wait().unwrap().is_some());
        self.watch(Duration::from_millis(50));
        self.child.wait().unwrap().exit_code()
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.emulator.screen_mut().set_size(
            rows.max(2).try_into().unwrap(),
            columns.max(2).try_into().unwrap(),
        );
        self.master
            .as_ref()
            .unwrap()
            .0
            .resize(size(columns, rows))
            .unwrap();
    }

    pub fn hang_up(&mut self) {
        self.master = None;
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
    }

    /// Whether the terminal is as a shell needs it.
    pub fn marks_pastes(&self) -> bool {
        self.emulator.screen().bracketed_paste()
    }

    pub fn is_restored(&self) -> bool {
        let (screen, modes) = (
            self.emulator.screen(),
            rustix::termios::tcgetattr(&self.master.as_ref().unwrap().1)
                .unwrap()
                .local_modes,
        );
        let is_cooked =
            modes.contains(rustix::termios::LocalModes::ICANON | rustix::termios::LocalModes::ECHO);
        is_cooked
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
