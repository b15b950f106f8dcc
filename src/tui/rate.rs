//! `affectid rate`: a listener moves a pointer while the music plays.

use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, MouseEvent};
use ratatui::layout::Rect;

use super::rating::{Hearing, Rating, TUTORIAL_PAGES};
use super::terminal::{self, Event, Mouse, Terminal};
use super::{Action, Look, rate_view};
use crate::error::{Error, Result};
use crate::listen::{Player, Recorder, Sitting};
use crate::report::words::count;

/// How often samples are written while the pointer rests.
const TICK: Duration = Duration::from_millis(100);
/// Presses of an arrow key from the centre to an edge.
const KEY_STEPS: f64 = 10.0;

impl Rating {
    /// Records the pointer up to the moment being heard. It comes before every change of the pointer.
    fn advance(&mut self) -> Result<()> {
        let Some(hearing) = &mut self.hearing else {
            return Ok(());
        };
        let Some(heard) = hearing.player.as_ref().map(Player::position) else {
            return Ok(());
        };
        let (position, has_ended) = match heard {
            Ok(heard) => heard,
            Err(error) => {
                (hearing.player, self.problem) = (None, Some(error));
                return Ok(());
            }
        };
        let [low, high] = self.sitting.scale;
        hearing.position = position;
        hearing.recorder.advance(
            position,
            self.pointer
                .map(|share| low.midpoint(high) + share * (high - low) / 2.0),
        )?;
        if let Some(hearing) = self.hearing.take_if(|_| has_ended) {
            hearing.recorder.finish()?;
            self.sitting.remaining.remove(0);
            (self.sitting.done, self.pointer) = (self.sitting.done + 1, [0.0; 2]);
        }
        Ok(())
    }

    fn pause(&mut self) -> bool {
        self.hearing
            .as_mut()
            .and_then(|hearing| hearing.player.take())
            .is_some()
    }

    /// What the space bar does.
    fn proceed(&mut self) -> Result<()> {
        self.problem = None;
        if let Some(page) = self.tutorial {
            (self.tutorial, self.pointer) = (
                Some(page + 1).filter(|&next| next < TUTORIAL_PAGES),
                [0.0; 2],
            );
            return Ok(());
        }
        let Some(song) = self
            .sitting
            .remaining
            .first()
            .cloned()
            .filter(|_| !self.pause())
        else {
            return Ok(());
        };
        let hearing = match &mut self.hearing {
            Some(hearing) => hearing,
            None => match Sitting::length(&song) {
                Ok(length) => self.hearing.insert(Hearing {
                    recorder: Recorder::begin(&self.sitting, &song)?,
                    player: None,
                    position: 0.0,
                    length,
                }),
                // One song that cannot be read must not hold up the rest.
                Err(error) => {
                    self.sitting.remaining.remove(0);
                    self.problem = Some(Error::new(format!("this song is passed over: {error}")));
                    return Ok(());
                }
            },
        };
        hearing.player = Some(match song.audio.as_ref().filter(|_| !self.is_muted) {
            Some(path) => Player::start(path, hearing.position)?,
            None => Player::muted(hearing.position, hearing.length),
        });
        Ok(())
    }

    fn nudge(&mut self, axis: usize, sign: f64) {
        let value = &mut self.pointer[axis.min(self.sitting.axes.len() - 1)];
        *value = ((*value * KEY_STEPS).round() + sign).clamp(-KEY_STEPS, KEY_STEPS) / KEY_STEPS;
    }

    fn point_at(&mut self, mouse: MouseEvent) {
        let field = rate_view::field(self.screen, self.sitting.axes.len());
        let share = |at: u16, start: u16, size: u16| {
            (2.0 * (f64::from(at) - f64::from(start)) / f64::from(size.max(2) - 1) - 1.0)
                .clamp(-1.0, 1.0)
        };
        let up = if self.sitting.axes.len() == 2 {
            -share(mouse.row, field.y, field.height)
        } else {
            0.0
        };
        self.pointer = [share(mouse.column, field.x, field.width), up];
    }
}

/// Returns what to tell the user at the end.
pub fn run(sitting: Sitting, look: Look, is_muted: bool, has_tutorial: bool) -> Result<String> {
    let mut terminal = Terminal::open(
        if look.mouse {
            Mouse::Motion
        } else {
            Mouse::Off
        },
        false,
        terminal::queue(),
    )?;
    let tutorial = has_tutorial.then_some(0);
    let mut rating = Rating {
        sitting,
        look,
        is_muted,
        tutorial,
        pointer: [0.0; 2],
        hearing: None,
        problem: None,
        screen: Rect::default(),
    };
    'running: while terminal.draw(|frame| {
        rating.screen = frame.area();
        rate_view::draw(frame.buffer_mut(), &rating);
    }) {
        let is_playing = rating
            .hearing
            .as_ref()
            .is_some_and(|hearing| hearing.player.is_some());
        let events = terminal.wait(is_playing.then(|| Instant::now() + TICK));
        rating.advance()?;
        for event in events {
            let action = match event {
                Event::Quit => Some(Action::Quit),
                Event::Suspend => Some(Action::Suspend),
                Event::Input(Input::Key(key))
                    if key.code == KeyCode::Enter && rating.tutorial.is_some() =>
                {
                    Some(Action::Toggle)
                }
                Event::Input(Input::Key(key)) => rating.look.keys.action(key),
                Event::Input(Input::Mouse(mouse)) => {
                    rating.point_at(mouse);
                    None
                }
                Event::Resumed => {
                    terminal.resume();
                    None
                }
                Event::Input(_) | Event::Update(_) | Event::ShowsPictures(_) => None,
            };
            match action {
                Some(Action::Quit) => break 'running,
                Some(Action::Toggle) => rating.proceed()?,
                Some(Action::Left) => rating.nudge(0, -1.0),
                Some(Action::Right) => rating.nudge(0, 1.0),
                Some(Action::Down) => rating.nudge(1, -1.0),
                Some(Action::Up) => rating.nudge(1, 1.0),
                Some(Action::Suspend) => {
                    rating.pause();
                    terminal.suspend();
                }
                _ => {}
            }
        }
    }
    let Sitting {
        rater,
        done,
        remaining,
        ..
    } = &rating.sitting;
    let unfinished = if rating.hearing.is_some() {
        " The unfinished song is kept as a .partial file, and will start over."
    } else {
        ""
    };
    Ok(match remaining.len() {
        0 => format!(
            "{rater} has rated {}, and none remains.",
            count(*done, "song")
        ),
        left => format!(
            "{rater} has rated {} of {}; the same command resumes.{unfinished}",
            done,
            count(done + left, "song")
        ),
    })
}
