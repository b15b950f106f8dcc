//! Times the workbench from a key to the frame that shows its result, through the same state, jobs and drawing
//! as the real screen at 120×36. Its arguments are workspaces; with none, it takes the synthetic demo.
//! `--linear` leaves out the iterative families, `--open` times only the opening, and `--cached` opens only once.

use std::cell::Cell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use affectid::internals::error::Result;
use affectid::internals::explore::{Session, Update, Workers};
use affectid::internals::model::Family;
use affectid::internals::series::stats::{median, quantile};
use affectid::internals::store::{Cache, folders};
use affectid::internals::study::Study;
use affectid::internals::tui::{Action, App, Look, LookOptions};
use affectid::internals::workspace::Workspace;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};

/// Counts what would go over the link.
#[derive(Clone, Default)]
struct Link(Rc<Cell<usize>>);

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.set(self.0.get() + bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Rig {
    app: App,
    updates: Receiver<Update<Session>>,
    terminal: Terminal<CrosstermBackend<Link>>,
    link: Link,
}

impl Rig {
    fn open(path: &Path) -> Result<Self> {
        let (sender, updates) = channel();
        let workers = Workers::new(rayon::current_num_threads(), move |update| {
            drop(sender.send(update))
        })?;
        let session = Session::open(
            Study::open(Workspace::open(path)?)?,
            None,
            Cache::at(folders::cache()?),
            None,
            workers,
        )?;
        let (link, options) = (
            Link::default(),
            TerminalOptions {
                viewport: Viewport::Fixed(Rect::new(0, 0, 120, 36)),
            },
        );
        let terminal = Terminal::with_options(CrosstermBackend::new(link.clone()), options)
            .expect("the link cannot fail");
        Ok(Self {
            app: App::new(session, Look::load(&LookOptions::default(), None)?),
            updates,
            terminal,
            link,
        })
    }

    /// Milliseconds from `started` until `is_done` and a frame has been drawn.
    fn frame_when(&mut self, started: Instant, is_done: fn(&Session) -> bool) -> f64 {
        while !is_done(&self.app.session) {
            self.updates
                .recv()
                .expect("the session holds a sender")
                .apply(&mut self.app.session);
        }
        self.terminal
            .draw(|frame| self.app.render(frame))
            .expect("the link cannot fail");
        started.elapsed().as_secs_f64() * 1e3
    }

    /// The median milliseconds of keys that edit nothing.
    fn time_idle_keys(&mut self) -> f64 {
        self.frame_when(Instant::now(), |session| !session.is_busy());
        let time = |action| {
            let started = Instant::now();
            self.app.act(action);
            self.frame_when(started, |_| true)
        };
        let keys = [Action::Down, Action::Up, Action::NextSong].repeat(10);
        median(&mut Vec::from_iter(keys.into_iter().map(time)))
    }

    /// Toggles one input after another and back, without waiting for hints, as a quick user would.
    fn time_family(&mut self, family: Family) -> String {
        let base = self.app.session.draft.model.structure.clone();
        self.app.session.adopt(base.as_family(family));
        self.frame_when(Instant::now(), |session| !session.is_busy());
        let (mut times, mut bytes, mut provisional) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..if family.is_closed_form() { 10 } else { 3 } {
            for _ in 0..2 {
                let (started, before) = (Instant::now(), self.link.0.get());
                self.app.act(Action::Toggle);
                let mut time = self.frame_when(started, |session| {
                    session.provisional.is_some() || !session.fit.is_running()
                });
                if self.app.session.fit.is_running() {
                    provisional.push(time);
                    time = self.frame_when(started, |session| !session.fit.is_running());
                }
                times.push(time);
                bytes.push((self.link.0.get() - before) as f64);
            }
            self.app.act(Action::Down);
            self.frame_when(Instant::now(), |_| true);
        }
        let (started, before) = (Instant::now(), self.link.0.get());
        self.app.act(Action::Toggle);
        self.frame_when(started, |session| !session.fit.is_running());
        let hinted = self.frame_when(started, |session| {
            !session.fit.is_running() && !session.hints.job.is_running()
        });
        let hints = match self.app.session.hints.total {
            0 => String::new(),
            total => format!(
                "; {total} hints in {hinted:.0} ms, {} bytes with them",
                self.link.0.get() - before
            ),
        };
        let sooner = match provisional.is_empty() {
            true => String::new(),
            false => format!(", provisional in {:.0} ms", median(&mut provisional)),
        };
        self.app.session.adopt(base);
        (0..times.len() / 2).for_each(|_| _ = self.app.act(Action::Up));
        format!(
            "key to frame {:.1} ms (worst {:.1}){sooner}, {:.0} bytes{hints}",
            median(&mut times),
            quantile(&mut times, 1.0),
            median(&mut bytes)
        )
    }
}

fn main() -> Result<()> {
    crossterm::style::force_color_output(true);
    let mut paths: Vec<PathBuf> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"))
        .map(PathBuf::from)
        .collect();
    if paths.is_empty() {
        paths.push(folders::state()?.join("demo"));
        affectid::internals::demo::write(&paths[0])?;
    }
    let has_flag = |flag: &str| std::env::args().any(|argument| argument == flag);
    let is_scored = |session: &Session| session.on_board.is_some() || session.failure.is_some();
    for path in paths {
        // The first opening fills the cache.
        if !has_flag("--cached") {
            Rig::open(&path)?.frame_when(Instant::now(), is_scored);
        }
        let started = Instant::now();
        let mut rig = Rig::open(&path)?;
        let (shown, scored) = (
            rig.frame_when(started, |_| true),
            rig.frame_when(started, is_scored),
        );
        let (study, inputs) = (
            &rig.app.session.study,
            rig.app.session.draft.model.structure.input_names().len(),
        );
        println!(
            "{}: {} songs, {inputs} of {} inputs on",
            study.workspace.title(),
            study.songs.len(),
            study.inputs.len()
        );
        println!("  cached: on screen in {shown:.0} ms, all songs scored in {scored:.0} ms");
        if has_flag("--open") {
            continue;
        }
        println!("  a key that edits nothing: {:.2} ms", rig.time_idle_keys());
        for family in Family::ALL
            .into_iter()
            .filter(|family| family.is_closed_form() || !has_flag("--linear"))
        {
            println!("  {:9} {}", family.name(), rig.time_family(family));
        }
    }
    Ok(())
}
