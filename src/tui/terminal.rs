//! Takes the terminal over and gives it back, whatever happens in between.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    KeyEventKind,
};
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute, style};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::pictures::Support;
use crate::error::{Error, Result, fail};
use crate::explore::{Session, Update};

pub enum Event {
    Input(event::Event),
    Update(Update<Session>),
    /// The terminal has answered that it does.
    #[cfg_attr(not(unix), allow(dead_code))]
    ShowsPictures(Support),
    /// A signal asks for it, or the terminal has gone.
    Quit,
    #[cfg_attr(not(unix), allow(dead_code))]
    Suspend,
    #[cfg_attr(not(unix), allow(dead_code))]
    Resumed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mouse {
    Off,
    /// Clicks, drags and the wheel.
    Buttons,
    Motion,
}

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn check_terminal() -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        fail!(
            "this needs a terminal (over SSH, use `ssh -t`); for scripts there are `affectid fit`, `affectid features` and more: see `affectid --help`"
        );
    }
    Ok(())
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = disable_raw_mode();
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            style::ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
    }
}

type Backend = CrosstermBackend<BufWriter<Stdout>>;

fn take(mouse: Mouse) -> io::Result<ratatui::Terminal<Backend>> {
    enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    // A frame goes out in one write, so that a slow link never shows half of it.
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    execute!(out, EnterAlternateScreen, Clear(ClearType::All))?;
    // Pasted text then arrives as text and not as keys. Older Windows consoles cannot do this.
    let _ = execute!(out, EnableBracketedPaste);
    if mouse != Mouse::Off {
        execute!(out, EnableMouseCapture)?;
    }
    if mouse == Mouse::Buttons && cfg!(unix) {
        // Mere motion would send a stream of bytes over the link for nothing.
        write!(out, "\x1b[?1003l\x1b[?1002h")?;
    }
    ratatui::Terminal::new(CrosstermBackend::new(out))
}

pub struct Terminal {
    /// Never dropped: its own clean-up prints when the terminal has gone, and [`restore`] does the same work.
    screen: std::mem::ManuallyDrop<ratatui::Terminal<Backend>>,
    mouse: Mouse,
    events: Receiver<Event>,
}

/// The queue that input, signals and background results share.
pub fn queue() -> (Sender<Event>, Receiver<Event>) {
    channel()
}

impl Terminal {
    pub fn open(
        mouse: Mouse,
        #[cfg_attr(not(unix), allow(unused))] asks_for_pictures: bool,
        (sender, events): (Sender<Event>, Receiver<Event>),
    ) -> Result<Self> {
        check_terminal()?;
        // The theme has already answered NO_COLOR, and the library's own answer would also drop bold and reverse.
        style::force_color_output(true);
        let (screen_thread, next_hook) = (std::thread::current().id(), std::panic::take_hook());
        std::panic::set_hook(Box::new(move |panic| {
            // A worker's panic is shown as a failed job, and must not dismantle the screen.
            if std::thread::current().id() == screen_thread {
                next_hook(panic);
            }
        }));
        #[cfg(unix)]
        watch(sender.clone()).map_err(Error::new)?;
        let screen = take(mouse).map_err(|cause| {
            restore();
            Error::new(format!("the terminal cannot be used: {cause}"))
        })?;
        #[cfg(unix)]
        let asked = asks_for_pictures.then(super::answers::Asked::send);
        // This thread is never joined, since it may spin for ever once the terminal has gone.
        std::thread::spawn(move || {
            #[cfg(unix)]
            if let Some(Ok(asked)) = asked {
                let pass_on = |key| drop(sender.send(Event::Input(event::Event::Key(key))));
                if let Some(support) = asked.listen(pass_on) {
                    let _ = sender.send(Event::ShowsPictures(support));
                }
            }
            while let Ok(input) = event::read() {
                if !matches!(&input, event::Event::Key(key) if key.kind == KeyEventKind::Release)
                    && sender.send(Event::Input(input)).is_err()
                {
                    return;
                }
            }
            let _ = sender.send(Event::Quit);
        });
        Ok(Self {
            screen: std::mem::ManuallyDrop::new(screen),
            mouse,
            events,
        })
    }

    /// Sleeps until an event or the deadline, and returns all that have arrived.
    pub fn wait(&self, deadline: Option<Instant>) -> Vec<Event> {
        let first = match deadline {
            Some(deadline) => self
                .events
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok(),
            None => Some(self.events.recv().unwrap_or(Event::Quit)),
        };
        first.into_iter().chain(self.events.try_iter()).collect()
    }

    /// Whether the terminal is still there.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> bool {
        self.screen.draw(draw).is_ok()
    }

    /// Returns when the shell continues the program.
    pub fn suspend(&mut self) {
        #[cfg(unix)]
        {
            restore();
            let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
        }
    }

    /// Takes the terminal again, since a shell may have changed its mode and contents.
    pub fn resume(&mut self) {
        let _ = disable_raw_mode();
        if let Ok(screen) = take(self.mouse) {
            self.screen = std::mem::ManuallyDrop::new(screen);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Turns signals and the loss of the terminal into events, without relying on the input thread.
#[cfg(unix)]
fn watch(sender: Sender<Event>) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, poll};
    use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

    // If the main thread is stuck writing to a link that has stalled, the program still ends.
    fn quit(sender: &Sender<Event>) {
        let _ = sender.send(Event::Quit);
        std::thread::sleep(std::time::Duration::from_secs(3));
        let _ = disable_raw_mode();
        signal_hook::low_level::exit(1);
    }
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT])?;
    let for_signals = sender.clone();
    std::thread::spawn(move || {
        for signal in &mut signals {
            match signal {
                SIGTSTP => drop(for_signals.send(Event::Suspend)),
                SIGCONT => drop(for_signals.send(Event::Resumed)),
                _ => quit(&for_signals),
            }
        }
    });
    std::thread::spawn(move || {
        // With no events asked for, only a hang-up or an error wakes this.
        let mut input = [PollFd::from_borrowed_fd(
            rustix::stdio::stdin(),
            PollFlags::empty(),
        )];
        while poll(&mut input, None) == Err(rustix::io::Errno::INTR) {}
        if input[0]
            .revents()
            .intersects(PollFlags::HUP | PollFlags::ERR)
        {
            quit(&sender);
        }
    });
    Ok(())
}
