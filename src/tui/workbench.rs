//! The workbench's loop: it sleeps until something happens, takes all that has queued up, and draws once.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Look;
use super::app::{App, Request};
use super::pictures::{Graphics, cell_in_pixels};
use super::terminal::{self, Event, Mouse, Terminal};
use crate::error::Result;
use crate::explore::{Session, Workers};
use crate::store::Cache;
use crate::study::Study;

/// The pause between frames that show only progress or playback.
const PROGRESS_PAUSE: Duration = Duration::from_millis(100);
/// How long a frame waits for the refit that a key began, so that a quick fit needs no stale frame first.
const REFIT_WAIT: Duration = Duration::from_millis(25);

pub fn run(
    study: Study,
    model: Option<&str>,
    cache: Cache,
    state: Option<&Path>,
    look: Look,
) -> Result<()> {
    let queue = terminal::queue();
    let sender = queue.0.clone();
    let workers = Workers::new(rayon::current_num_threads(), move |update| {
        drop(sender.send(Event::Update(update)))
    })?;
    let mut app = App::new(Session::open(study, model, cache, state, workers)?, look);
    let mut terminal = Terminal::open(
        if app.look.mouse {
            Mouse::Buttons
        } else {
            Mouse::Off
        },
        app.look.graphics == Graphics::Auto && cell_in_pixels().is_some(),
        queue,
    )?;
    let (mut due, mut drawn) = (Some(Instant::now()), Instant::now());
    'running: loop {
        if due.is_some_and(|due| due <= Instant::now()) {
            if !terminal.draw(|frame| app.render(frame)) {
                break;
            }
            drawn = Instant::now();
            due = app.is_playing().then(|| drawn + PROGRESS_PAUSE);
        }
        for event in terminal.wait(due) {
            let now = Instant::now();
            let wanted = match event {
                Event::Quit => break 'running,
                Event::Input(input) => match app.input(&input) {
                    Request::Quit => break 'running,
                    Request::Nothing => None,
                    Request::Suspend => {
                        terminal.suspend();
                        None
                    }
                    Request::Draw => Some(if app.session.fit.is_running() {
                        now + REFIT_WAIT
                    } else {
                        now
                    }),
                },
                Event::Update(update) => {
                    let is_progress = update.is_progress;
                    update.apply(&mut app.session).then_some(if is_progress {
                        now.max(drawn + PROGRESS_PAUSE)
                    } else {
                        now
                    })
                }
                Event::Suspend => {
                    terminal.suspend();
                    None
                }
                Event::ShowsPictures(support) => {
                    (app.look.graphics, app.pictures.max_pixels) =
                        (support.graphics, support.max_pixels);
                    Some(now)
                }
                Event::Resumed => {
                    app.pictures.forget();
                    terminal.resume();
                    Some(now)
                }
            };
            due = due.into_iter().chain(wanted).min();
        }
    }
    drop(terminal);
    app.session.close()
}
